//! Collectives by name, group and size, and the ranks that came last to them.

use super::path_reader::{PartSums, SegmentReader, visit_path};
use super::scoped::{keep_first, overlap_of, place_of};
use crate::rates::Rate;
use crate::timeline::Labels;
use foldhash::HashMap;
use std::cmp::Reverse;
use std::ops::Range;
use tracedock_capture::{Capture, Result, SliceKind, StringId};
use tracedock_derive::{Collective, Derived};
use tracedock_shared::diagnosis::{CollectiveRow, LastRank, PathKind};

const LISTED: usize = 500;
const PAUSES: [PathKind; 4] =
    [PathKind::DataLoading, PathKind::Compiling, PathKind::HostCode, PathKind::Profiler];

/// A name, a group, the group's size, and bytes.
type Key = (Option<StringId>, Option<StringId>, Option<i64>, Option<i64>);

#[derive(Default)]
struct Sum {
    count: u64,
    dur: i64,
    /// Waiting and transfer.
    matched: Option<(i64, i64)>,
    bus: Rate,
    /// A time and a slice.
    longest: (i64, u64),
}

#[derive(Default)]
pub struct CollectiveSums {
    by_key: HashMap<Key, Sum>,
    /// By the last rank and its kernel, the longest that another rank waited.
    waits: HashMap<(i64, u64), i64>,
}

impl CollectiveSums {
    pub fn read(capture: &Capture, derived: &Derived, times: &Range<i64>) -> Result<Self> {
        let mut sums = Self::default();
        for kernel in derived.collectives(capture).iter() {
            let kernel = kernel?;
            if times.contains(&kernel.ts) || (kernel.ts..kernel.ts + kernel.dur).contains(&times.start) {
                sums.add(&kernel, times);
            }
        }
        Ok(sums)
    }

    /// A kernel first waits and then transfers, which decides what an area has of each.
    fn add(&mut self, kernel: &Collective, times: &Range<i64>) {
        let dur = overlap_of(kernel.ts..kernel.ts + kernel.dur, times);
        let sum =
            self.by_key.entry((kernel.name, kernel.group, kernel.group_size, kernel.bytes)).or_default();
        sum.count += 1;
        sum.dur = sum.dur.saturating_add(dur);
        sum.longest = sum.longest.max((dur, kernel.slice_id));
        let Some(whole_wait) = kernel.wait_dur else { return };
        let wait = overlap_of(kernel.ts..kernel.ts + whole_wait, times);
        let transfer = dur - wait;
        let (all_wait, all_transfer) = sum.matched.get_or_insert_default();
        *all_wait = all_wait.saturating_add(wait);
        *all_transfer = all_transfer.saturating_add(transfer);
        if let Some(bytes) = kernel.bus_bytes {
            sum.bus.add(bytes as f64 * transfer as f64 / (kernel.dur - whole_wait).max(1) as f64, transfer);
        }
        if let Some(last) = kernel.last_rank.zip(kernel.last_slice_id) {
            let longest = self.waits.entry(last).or_default();
            *longest = wait.max(*longest);
        }
    }

    /// The largest, and how many are left off.
    pub fn rows(&self, capture: &Capture) -> Result<(Vec<CollectiveRow>, usize)> {
        let mut largest: Vec<_> = self.by_key.iter().collect();
        largest.sort_unstable_by_key(|(key, sum)| (Reverse(sum.dur), **key));
        let omitted = keep_first(&mut largest, LISTED);
        let mut slices = capture.slices();
        let mut rows = Vec::new();
        for (&(name, group, group_size, bytes), sum) in largest {
            rows.push(CollectiveRow {
                label: capture.label(name, SliceKind::Kernel)?,
                group: capture.name(group)?.to_owned(),
                group_size,
                bytes,
                count: sum.count,
                dur: sum.dur,
                wait_dur: sum.matched.map(|(wait, _)| wait),
                transfer_dur: sum.matched.map(|(_, transfer)| transfer),
                bus_bandwidth: sum.bus.per_second(),
                place: place_of(sum.longest.1, &mut slices)?,
            });
        }
        Ok((rows, omitted))
    }

    pub fn last_ranks(
        &self,
        capture: &Capture,
        derived: &Derived,
        times: &Range<i64>,
    ) -> Result<Vec<LastRank>> {
        if self.waits.is_empty() {
            return Ok(Vec::new());
        }
        let mut by_rank = HashMap::<i64, Sum>::default();
        for (&(rank, slice_id), &wait) in &self.waits {
            let sum = by_rank.entry(rank).or_default();
            sum.count += 1;
            sum.dur = sum.dur.saturating_add(wait);
            sum.longest = sum.longest.max((wait, slice_id));
        }
        let mut paths = HashMap::<_, PartSums>::default();
        visit_path(capture, derived, times, 0, |segment| {
            paths.entry(segment.rank).or_default().add(&segment);
            Ok(())
        })?;
        let mut reader = SegmentReader::new(capture, derived);
        let mut slices = capture.slices();
        let mut ranks = Vec::new();
        for (rank, sum) in by_rank {
            let path = paths.remove(&Some(rank)).unwrap_or_default();
            ranks.push(LastRank {
                rank,
                count: sum.count,
                wait_dur: sum.dur,
                place: place_of(sum.longest.1, &mut slices)?,
                parts: path.parts(),
                pause: path.longest(&PAUSES).map(|segment| reader.describe(&segment)).transpose()?,
            });
        }
        ranks.sort_unstable_by_key(|last| (Reverse(last.wait_dur), last.rank));
        Ok(ranks)
    }
}
