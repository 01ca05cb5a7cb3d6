//! Matches each collective's kernels across the ranks, which tells waiting from transfer.

use crate::attribution::Attribution;
use crate::knowledge::Knowledge;
use crate::rows::{Row, Rows, ScratchTable, stored_row, visit_sorted};
use crate::steps::Steps;
use foldhash::HashMap;
use std::path::Path;
use tracedock_capture::{Capture, Result, Slice, Sorter, StringId};

stored_row! {
    /// One rank's kernel of a collective. The table is sorted by `slice_id`.
    pub struct Collective {
        pub slice_id: u64,
        /// The same for all ranks of one collective.
        pub number: i64,
        /// This and `last_rank` are the numbers of ranks.
        pub rank: Option<i64>,
        pub gpu: usize,
        pub ts: i64,
        pub dur: i64,
        /// The operation, or else the kernel's name.
        pub name: Option<StringId>,
        pub group: Option<StringId>,
        pub bytes: Option<i64>,
        pub group_size: Option<i64>,
        /// What each rank must send at the least. Over the time of the transfer, that is the bus bandwidth.
        pub bus_bytes: Option<i64>,
        /// This and the fields below are `None` where no other rank's kernel could be matched.
        pub wait_dur: Option<i64>,
        pub last_rank: Option<i64>,
        pub last_slice_id: Option<u64>,
    }
}

stored_row! {
    /// A kernel that is not matched yet. Those of one collective sort next to each other.
    struct Member {
        pub step: Option<usize>,
        /// Its position among those of its series in the step, and then the series.
        pub position: i64,
        pub slice_id: u64,
        pub rank: Option<i64>,
        pub gpu: usize,
        pub ts: i64,
        pub dur: i64,
        pub bytes: Option<i64>,
        pub group_size: Option<i64>,
        pub bus_bytes: Option<i64>,
    }
}

const SERIES_BITS: u32 = 24;

/// The collectives of one name in one group, which all of its ranks run in the same order.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Series {
    name: Option<StringId>,
    group: Option<StringId>,
    /// Tells groups of one name apart.
    lowest_rank: Option<i64>,
    /// Set for a send or a receive, which is matched with nothing.
    only_gpu: Option<usize>,
}

pub(crate) struct Collectives<'a> {
    capture: &'a Capture,
    knowledge: &'a dyn Knowledge,
    /// By a group's name and one of its ranks.
    lowest_ranks: HashMap<(&'a str, i64), i64>,
    series: Vec<Series>,
    series_index: HashMap<Series, usize>,
    /// By series, step and GPU.
    counts: HashMap<(usize, Option<usize>, usize), i64>,
    members: Sorter<{ Member::COLUMNS }>,
}

impl<'a> Collectives<'a> {
    pub fn new(capture: &'a Capture, knowledge: &'a dyn Knowledge, scratch: &Path) -> Result<Self> {
        let mut lowest_ranks = HashMap::default();
        for group in &capture.manifest().groups {
            let lowest = group.ranks.iter().copied().min().unwrap_or(0);
            lowest_ranks.extend(group.ranks.iter().map(|rank| ((group.name.as_str(), *rank), lowest)));
        }
        Ok(Self {
            capture,
            knowledge,
            lowest_ranks,
            series: Vec::new(),
            series_index: HashMap::default(),
            counts: HashMap::default(),
            members: Sorter::new(scratch)?,
        })
    }

    /// Older traces describe a collective on its operator only.
    pub fn add(
        &mut self,
        gpu: usize,
        work: &Slice,
        operator: Option<&Slice>,
        attribution: &Attribution,
        steps: &Steps,
    ) -> Result<()> {
        let mut stated = self.capture.attributes(work)?;
        if let (None, Some(operator)) = (stated.collective, operator) {
            stated = self.capture.attributes(operator)?;
        }
        let rank = attribution.rank.and_then(|rank| steps.ranks[rank].number);
        let name = stated.collective.or(work.name);
        let group_name = self.capture.name(stated.group)?;
        let operation = self.capture.name(name)?;
        let is_pairwise = self.knowledge.is_point_to_point(operation);
        let series = Series {
            name,
            group: stated.group,
            lowest_rank: rank.and_then(|rank| self.lowest_ranks.get(&(group_name, rank)).copied()),
            only_gpu: if is_pairwise { Some(gpu) } else { None },
        };
        let series = *self.series_index.entry(series).or_insert_with(|| {
            self.series.push(series);
            self.series.len() - 1
        });
        // What was launched before the recording cannot be counted from a known start, so it is matched with nothing.
        let step =
            if attribution.is_leftover { None } else { Some(attribution.step.map_or(0, |at| at.step + 1)) };
        let count = self.counts.entry((series, step, gpu)).or_default();
        let member = Member {
            step,
            position: *count << SERIES_BITS | (series as i64 & ((1 << SERIES_BITS) - 1)),
            slice_id: work.id,
            rank,
            gpu,
            ts: work.ts,
            dur: work.dur,
            bytes: stated.bytes,
            group_size: stated.group_size,
            bus_bytes: stated.bytes.zip(stated.group_size).and_then(|(bytes, ranks)| {
                Some((bytes as f64 * self.knowledge.bus_factor(operation, ranks)?) as i64)
            }),
        };
        *count += 1;
        self.members.push(0, member.to_cells());
        Ok(())
    }

    pub fn finish(self, scratch: &Path) -> Result<Rows<Collective>> {
        // Where ranks disagree on how many there were, a position does not identify a collective.
        let mut agreed = HashMap::<_, Option<i64>>::default();
        for ((series, step, _), count) in self.counts {
            let known = agreed.entry((series, step)).or_insert(Some(count));
            if *known != Some(count) || step.is_none() {
                *known = None;
            }
        }
        let mut by_slice = Sorter::new(scratch)?;
        let mut number = 0;
        let mut write = |members: &[Member]| {
            let Some(first) = members.first() else { return };
            let index = (first.position & ((1 << SERIES_BITS) - 1)) as usize;
            let is_agreed = agreed.get(&(index, first.step)).is_some_and(Option::is_some);
            for matched in members.chunks(if is_agreed { members.len() } else { 1 }) {
                for row in rows_of(matched, &self.series[index], number) {
                    by_slice.push(0, row.to_cells());
                }
                number += 1;
            }
        };
        let mut members = Vec::<Member>::new();
        visit_sorted(&self.members.finish()?, 0, |member: Member| {
            if members.last().is_some_and(|last| (last.step, last.position) != (member.step, member.position))
            {
                write(&members);
                members.clear();
            }
            members.push(member);
            Ok(())
        })?;
        write(&members);

        let mut table = ScratchTable::new(scratch)?;
        visit_sorted(&by_slice.finish()?, 0, |row: Collective| {
            table.push(&row);
            Ok(())
        })?;
        table.finish()
    }
}

/// All ranks finish together, so the one that came last has the shortest kernel. That needs no common clock.
fn rows_of(members: &[Member], series: &Series, number: i64) -> impl Iterator<Item = Collective> {
    let last =
        if members.len() > 1 { members.iter().min_by_key(|member| (member.dur, member.rank)) } else { None };
    members.iter().map(move |member| Collective {
        slice_id: member.slice_id,
        number,
        rank: member.rank,
        gpu: member.gpu,
        ts: member.ts,
        dur: member.dur,
        name: series.name,
        group: series.group,
        bytes: member.bytes,
        group_size: member.group_size,
        bus_bytes: member.bus_bytes,
        wait_dur: last.map(|last| member.dur - last.dur),
        last_rank: last.and_then(|last| last.rank),
        last_slice_id: last.map(|last| last.slice_id),
    })
}
