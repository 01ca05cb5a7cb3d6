//! The blocks of device memory, and how their total moves from step to step.

use crate::knowledge::Knowledge;
use crate::operators::operator_around;
use crate::rows::{Row, stored_row, visit_sorted};
use crate::steps::{Rank, Step, Steps};
use crate::straggler::lower_median;
use foldhash::HashMap;
use std::path::Path;
use tracedock_capture::{
    Capture, CounterReader, CounterRole, Extension, Owner, Result, Role, Slice, SliceKind, SliceReader,
    Sorter, TrackId,
};
use tracedock_store::{TableRef, TableWriter};

/// Fewer changes from one step's end to the next show no trend.
const LEAST_CHANGES: usize = 3;

stored_row! {
    /// A block that was taken during the recording. The table is sorted by `ts`.
    pub struct Allocation {
        pub ts: i64,
        /// `None` if it was never freed.
        pub dur: Option<i64>,
        pub gpu: usize,
        pub bytes: i64,
        /// The operator or call that took it.
        pub slice_id: Option<u64>,
    }
}

stored_row! {
    /// The memory that one process has on one GPU.
    pub struct MemorySummary {
        pub gpu: usize,
        /// The counter of allocated bytes.
        pub track: usize,
        pub peak_bytes: i64,
        pub peak_ts: i64,
        /// The most that the allocator held.
        pub reserved_bytes: Option<i64>,
        pub capacity_bytes: Option<i64>,
        /// In the median step, or 0 if it does not grow in three steps of four. `None` with too few steps.
        pub growth_bytes: Option<i64>,
    }
}

impl MemorySummary {
    /// How many more steps fit on the device, if memory goes on growing as it did.
    pub fn steps_left(&self) -> Option<i64> {
        self.capacity_bytes?.saturating_sub(self.peak_bytes).max(0).checked_div(self.growth_bytes?)
    }
}

stored_row! {
    /// Takes or frees a block. Of one time, frees sort first.
    struct Change {
        pub ts: i64,
        pub bytes: i64,
        pub gpu: usize,
        pub address: i64,
        pub slice_id: Option<u64>,
    }
}

fn taker_of(event: &Slice, slices: &mut SliceReader, knowledge: &dyn Knowledge) -> Result<Option<u64>> {
    let capture = slices.capture();
    let mut taker = None;
    let mut inner = Some(*event);
    while let Some(slice) = inner
        && let Some(operator) = operator_around(&slice, slices)?
    {
        taker = Some(operator.id);
        if !knowledge.only_allocates(capture.name(operator.name)?) {
            break;
        }
        inner = slices.parent(&operator)?;
    }
    if taker.is_some() {
        return Ok(taker);
    }
    // An event with a duration is the call itself.
    let call = if event.dur > 0 { Some(*event) } else { slices.parent(event)? };
    Ok(call.filter(|call| call.id == event.id || call.kind == SliceKind::Api).map(|call| call.id))
}

fn changes(
    capture: &Capture,
    knowledge: &dyn Knowledge,
    scratch: &Path,
) -> Result<Sorter<{ Change::COLUMNS }>> {
    let manifest = capture.manifest();
    let mut changes = Sorter::new(scratch)?;
    let mut parents = capture.slices();
    for &lane in
        capture.slice_lanes().iter().filter(|lane| manifest.lanes[**lane].roles.contains(Role::Allocation))
    {
        capture.slices().for_each(lane, 0..manifest.lanes[lane].rows(), |event| {
            if event.role != Role::Allocation {
                return Ok(());
            }
            let stated = capture.attributes(&event)?;
            if let (Some(gpu), Some(address), Some(bytes)) = (stated.device, stated.address, stated.bytes) {
                let slice_id = if bytes > 0 { taker_of(&event, &mut parents, knowledge)? } else { None };
                changes
                    .push(0, Change { ts: event.ts, bytes, gpu: gpu as usize, address, slice_id }.to_cells());
            }
            Ok(())
        })?;
    }
    Ok(changes)
}

pub(crate) fn allocations(
    capture: &Capture,
    knowledge: &dyn Knowledge,
    extension: &mut Extension,
    scratch: &Path,
) -> Result<TableRef> {
    let mut blocks = Sorter::new(scratch)?;
    let mut live = HashMap::<(usize, i64), Allocation>::default();
    // With a coarse clock, a block's free can have the time of its allocation, and so come before it here.
    let mut early_frees = Vec::<Change>::new();
    visit_sorted(&changes(capture, knowledge, scratch)?.finish()?, 0, |change: Change| {
        let Change { ts, bytes, gpu, address, slice_id } = change;
        if early_frees.first().is_some_and(|free| free.ts != ts) {
            early_frees.clear();
        }
        match live.remove(&(gpu, address)) {
            Some(block) => blocks.push(0, Allocation { dur: Some(ts - block.ts), ..block }.to_cells()),
            None if bytes <= 0 => early_frees.push(change),
            None => {}
        }
        if bytes > 0 {
            let block = Allocation { ts, dur: None, gpu, bytes, slice_id };
            let is_its_free = |free: &Change| (free.gpu, free.address, free.bytes) == (gpu, address, -bytes);
            if early_frees.iter().rev().take(64).any(is_its_free) {
                blocks.push(0, Allocation { dur: Some(0), ..block }.to_cells());
            } else {
                live.insert((gpu, address), block);
            }
        }
        Ok(())
    })?;
    let mut never_freed: Vec<_> = live.values().map(Row::to_cells).collect();
    never_freed.sort_unstable();
    never_freed.into_iter().for_each(|block| blocks.push(0, block));

    let mut table = TableWriter::default();
    blocks.finish()?.merge(&[0], |_, block| table.push(block, extension.segment()))?;
    Ok(table.finish(extension.segment()))
}

fn growth(counter: &mut CounterReader, steps: &[Step]) -> Result<Option<i64>> {
    let mut levels = Vec::new();
    for step in steps {
        if let Some(row) = counter.first_row_from(step.ts + step.dur + 1)?.checked_sub(1) {
            levels.push(counter.at(row)?.1 as i64);
        }
    }
    let changes: Vec<_> = levels.windows(2).map(|pair| pair[1].saturating_sub(pair[0])).collect();
    if changes.len() < LEAST_CHANGES {
        return Ok(None);
    }
    let rises = changes.iter().filter(|change| **change > 0).count();
    let is_steady = 4 * rises >= 3 * changes.len() && levels.last() > levels.first();
    Ok(Some(if is_steady { lower_median(changes.into_iter()) } else { 0 }))
}

fn first_time_at(counter: &mut CounterReader, value: f64) -> Result<i64> {
    for row in 0..counter.rows() {
        let (ts, own) = counter.at(row)?;
        if own == value {
            return Ok(ts);
        }
    }
    Ok(0)
}

/// Steps that hold a small part of the work are an inner loop, in which memory rightly builds up.
fn whole_steps(rank: &Rank) -> &[Step] {
    let inside = rank.steps.iter().fold(0_i64, |sum, step| sum.saturating_add(step.work.gpu_dur));
    if inside >= rank.work.gpu_dur / 2 { &rank.steps } else { &[] }
}

pub(crate) fn summaries(capture: &Capture, steps: &Steps) -> Result<Vec<MemorySummary>> {
    let manifest = capture.manifest();
    let with_role = |role| {
        manifest.track_ids().filter(move |id: &TrackId| {
            let track = manifest.track(*id);
            track.samples.count > 0 && track.content.counter().is_some_and(|spec| spec.role == Some(role))
        })
    };
    let reserved: HashMap<_, _> = with_role(CounterRole::MemoryReserved)
        .map(|id| (manifest.track(id).owner, manifest.track(id).samples.max as i64))
        .collect();
    let mut summaries = Vec::new();
    for id in with_role(CounterRole::MemoryAllocated) {
        let track = manifest.track(id);
        let (Owner::Gpu(gpu) | Owner::ProcessOnGpu(_, gpu)) = track.owner else { continue };
        let mut counter = capture.counter(id);
        let own_steps = steps.rank_of(id).map_or(&[][..], |rank| whole_steps(&steps.ranks[rank]));
        summaries.push(MemorySummary {
            gpu: gpu.index(),
            track: id.index(),
            peak_bytes: track.samples.max as i64,
            peak_ts: first_time_at(&mut counter, track.samples.max)?,
            reserved_bytes: reserved.get(&track.owner).copied(),
            capacity_bytes: manifest.gpus[gpu.index()].memory_bytes,
            growth_bytes: growth(&mut counter, own_steps)?,
        });
    }
    Ok(summaries)
}
