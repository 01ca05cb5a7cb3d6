//! Each device's peak of memory, the blocks that make it up, and the blocks by which it grows.

use super::scoped::{keep_first, place_of, times_of};
use crate::timeline::{Labels, device_titles};
use foldhash::HashMap;
use std::cmp::Reverse;
use std::ops::Range;
use tracedock_capture::{Capture, CounterRole, Result, SliceKind, SliceReader, StringId, TrackId};
use tracedock_derive::{Allocation, Derived, MemorySummary, Steps};
use tracedock_shared::diagnosis::{Blocks, Memory, MemoryUse};
use tracedock_shared::report::Evidence;
use tracedock_shared::{TimeRange, Timestamp};

const LISTED: usize = 200;

/// The first time in `times` at which a counter is highest, and its value then.
fn peak_in(capture: &Capture, track: TrackId, times: &Range<i64>) -> Result<Option<(i64, i64)>> {
    let mut counter = capture.counter(track);
    let holding = counter.first_row_from(times.start.saturating_add(1))?.saturating_sub(1);
    let mut peak = None;
    for row in holding..counter.first_row_from(times.end)? {
        let (ts, value) = counter.at(row)?;
        if peak.is_none_or(|(_, bytes)| value as i64 > bytes) {
            peak = Some((ts.max(times.start), value as i64));
        }
    }
    Ok(peak)
}

/// Each summary with its counter. In an area, the peak and what is reserved are those of the area.
fn summaries(
    capture: &Capture,
    derived: &Derived,
    range: Option<TimeRange>,
) -> Result<Vec<(MemorySummary, TrackId, MemoryUse)>> {
    let manifest = capture.manifest();
    let titles: HashMap<_, _> = device_titles(manifest, &derived.devices)
        .into_iter()
        .map(|(device, title)| (device.gpu.index(), (device.rank, title)))
        .collect();
    let is_reserved = |id: &TrackId| {
        manifest
            .track(*id)
            .content
            .counter()
            .is_some_and(|spec| spec.role == Some(CounterRole::MemoryReserved))
    };
    let reserved: HashMap<_, _> =
        manifest.track_ids().filter(is_reserved).map(|id| (manifest.track(id).owner, id)).collect();
    let times = times_of(range);
    let mut all = Vec::new();
    for whole in derived.memory_summaries(capture).iter() {
        let whole = whole?;
        let Some(id) = manifest.track_id(whole.track as i64) else { continue };
        let track = manifest.track(id);
        let mut summary = whole;
        if range.is_some() {
            let Some(peak) = peak_in(capture, id, &times)? else { continue };
            (summary.peak_ts, summary.peak_bytes) = peak;
            if let Some(reserved) = reserved.get(&track.owner) {
                summary.reserved_bytes = peak_in(capture, *reserved, &times)?.map(|(_, bytes)| bytes);
            }
        }
        let shown = MemoryUse {
            key: track.key.clone(),
            title: titles.get(&summary.gpu).map_or("GPU", |(_, title)| title).to_owned(),
            peak_bytes: summary.peak_bytes,
            peak: Evidence {
                track_key: Some(track.key.clone()),
                ts: Some(Timestamp(summary.peak_ts)),
                ..Evidence::default()
            },
            reserved_bytes: summary.reserved_bytes,
            capacity_bytes: summary.capacity_bytes,
            growth_bytes: summary.growth_bytes,
            steps_left: whole.steps_left(),
        };
        all.push((summary, id, shown));
    }
    all.sort_by_key(|(summary, ..)| titles.get(&summary.gpu).map(|(rank, _)| *rank));
    Ok(all)
}

/// By the name of what took them: the count, the bytes, and the largest block.
#[derive(Default)]
struct BlockSums(HashMap<Option<StringId>, (u64, i64, Allocation)>);

impl BlockSums {
    fn add(&mut self, block: &Allocation, slices: &mut SliceReader) -> Result<()> {
        let taker = block.slice_id.map_or(Ok(None), |id| slices.by_id(id))?;
        let (count, bytes, largest) =
            self.0.entry(taker.and_then(|taker| taker.name)).or_insert((0, 0, *block));
        *count += 1;
        *bytes = bytes.saturating_add(block.bytes);
        if block.bytes > largest.bytes {
            *largest = *block;
        }
        Ok(())
    }

    fn bytes(&self) -> i64 {
        self.0.values().fold(0, |all, (_, bytes, _)| all.saturating_add(*bytes))
    }

    /// The largest, and how many are left off. A block that no operator took is shown on the counter.
    fn rows(self, counter_key: &str, slices: &mut SliceReader) -> Result<(Vec<Blocks>, usize)> {
        let mut largest: Vec<_> = self.0.into_iter().collect();
        largest.sort_unstable_by_key(|(name, (_, bytes, _))| (Reverse(*bytes), *name));
        let omitted = keep_first(&mut largest, LISTED);
        let mut rows = Vec::new();
        for (name, (count, bytes, block)) in largest {
            let taker = block.slice_id.map_or(Ok(None), |id| place_of(id, slices))?;
            rows.push(Blocks {
                label: name.map(|name| slices.capture().label(Some(name), SliceKind::Other)).transpose()?,
                count,
                bytes,
                place: taker.unwrap_or_else(|| Evidence {
                    track_key: Some(counter_key.to_owned()),
                    ts: Some(Timestamp(block.ts)),
                    ..Evidence::default()
                }),
            });
        }
        Ok((rows, omitted))
    }
}

/// The part of `times` before the last step, whose blocks may yet be freed, and the number of steps that begin in it.
fn before_last_step(capture: &Capture, counter: TrackId, times: &Range<i64>) -> Result<(Range<i64>, u64)> {
    let steps = Steps::of(capture)?;
    let own = steps.rank_of(counter).map_or(&[][..], |rank| &steps.ranks[rank].steps);
    let (Some(first), Some(last)) = (own.first(), own.last()) else { return Ok((0..0, 0)) };
    let span = times.start.max(first.ts)..times.end.min(last.ts);
    let count = own.iter().filter(|step| span.contains(&step.ts)).count();
    Ok((span, count as u64))
}

pub fn memory(capture: &Capture, range: Option<TimeRange>, device: &str) -> Result<Memory> {
    let derived = Derived::of(capture)?;
    let all = summaries(capture, &derived, range)?;
    let claim = |index: &usize| {
        let (summary, _, shown) = &all[*index];
        (shown.key == device, summary.growth_bytes.unwrap_or(0), summary.peak_bytes, Reverse(*index))
    };
    let mut blocks = derived.allocations(capture);
    let has_blocks = blocks.count() > 0;
    let Some(chosen) = (0..all.len()).max_by_key(claim) else {
        return Ok(Memory { has_blocks, ..Memory::default() });
    };
    let (summary, counter, shown) = &all[chosen];
    let (kept_times, kept_steps) = match summary.growth_bytes {
        Some(1..) => before_last_step(capture, *counter, &times_of(range))?,
        _ => (0..0, 0),
    };
    let mut slices = capture.slices();
    let mut at_peak = BlockSums::default();
    let mut kept = BlockSums::default();
    for row in 0..blocks.first_from(kept_times.end.max(summary.peak_ts.saturating_add(1)))? {
        let block = blocks.get(row)?;
        if block.gpu != summary.gpu {
            continue;
        }
        // With a coarse clock, the block that makes the peak can be freed at the same time.
        let age = summary.peak_ts - block.ts;
        if age == 0 || (age > 0 && block.dur.is_none_or(|dur| dur > age)) {
            at_peak.add(&block, &mut slices)?;
        }
        if block.dur.is_none() && kept_times.contains(&block.ts) {
            kept.add(&block, &mut slices)?;
        }
    }
    let earlier_bytes = summary.peak_bytes.saturating_sub(at_peak.bytes()).max(0);
    let (at_peak, omitted_at_peak) = at_peak.rows(&shown.key, &mut slices)?;
    let (kept, omitted_kept) = kept.rows(&shown.key, &mut slices)?;
    Ok(Memory {
        devices: all.into_iter().map(|(.., shown)| shown).collect(),
        chosen,
        at_peak,
        omitted_at_peak,
        earlier_bytes,
        kept,
        omitted_kept,
        kept_steps,
        has_blocks,
    })
}
