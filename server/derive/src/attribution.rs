//! Says which call launched a piece of GPU work, and which rank and step it counts for.

use crate::steps::{Steps, Totals};
use foldhash::HashMap;
use foldhash::quality::FixedState;
use std::collections::BTreeSet;
use std::hash::BuildHasher;
use tracedock_capture::{Capture, FlowReader, Result, Slice, SliceKind, SliceReader, TrackId};

/// Indexes into `Steps::ranks` and into that rank's steps.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct StepRef {
    pub rank: usize,
    pub step: usize,
}

#[derive(Debug, Clone, Copy)]
pub struct Attribution {
    pub launch: Option<Slice>,
    pub rank: Option<usize>,
    pub step: Option<StepRef>,
    /// It was launched before the recording began, and so is no part of what was recorded.
    pub is_leftover: bool,
    /// It has no launch, although most work of its GPU has.
    pub has_lost_launch: bool,
    /// Of its name and its grid, or 0 for a copy.
    kernel_hash: i64,
}

/// Takes the work of one GPU in the order of `Work`.
pub struct Attributor<'a> {
    steps: &'a Steps,
    slices: SliceReader<'a>,
    flows: FlowReader,
    links: Option<Links>,
    /// That of the last work that had a launch.
    last_step: Option<StepRef>,
}

impl Steps {
    /// The step in which a slice on the host starts.
    pub fn step_of(&self, capture: &Capture, slice: &Slice) -> Option<StepRef> {
        let rank = self.rank_of(capture.track_of(slice))?;
        Some(StepRef { rank, step: self.ranks[rank].step_at(slice.ts)? })
    }
}

/// The grid tells a prefill from a decode step where both run the same kernels.
fn kernel_hash(capture: &Capture, work: &Slice) -> Result<i64> {
    if work.kind == SliceKind::Copy {
        return Ok(0);
    }
    let stated = capture.attributes(work)?;
    Ok(FixedState::default().hash_one((work.name, stated.grid_blocks, stated.grid_threads)) as i64)
}

/// Where a GPU's work has launches.
struct Links {
    first_ts: i64,
    queues: BTreeSet<TrackId>,
}

impl Links {
    /// On a queue with no link at all, a missing one says nothing about when the work was launched.
    fn began_after(&self, work: &Slice, queue: TrackId) -> bool {
        work.ts < self.first_ts && self.queues.contains(&queue)
    }
}

/// Launches count as recorded if half of the work from the first link on is linked, and a tenth of all work: a file may
/// link its last copy and nothing else.
fn recorded_links(capture: &Capture, lanes: &[usize]) -> Result<Option<Links>> {
    let mut queues = BTreeSet::new();
    let mut slices = capture.slices();
    let mut flows = capture.flows();
    let mut first = i64::MAX;
    let mut linked = 0;
    for &index in lanes {
        let lane = &capture.manifest().lanes[index];
        let ids = lane.first_id..lane.first_id + lane.rows();
        linked += flows.count_entering(ids.clone())?;
        if let Some(id) = flows.next_target(ids.start)?.filter(|id| ids.contains(id)) {
            first = first.min(slices.ts(index, id - ids.start)?);
            queues.insert(lane.track);
        }
    }
    let mut all = 0;
    let mut earlier = 0;
    for &index in lanes {
        all += capture.manifest().lanes[index].rows();
        earlier += slices.first_row_from(index, first)?;
    }
    let are_recorded = linked > 0 && 2 * linked >= all - earlier && 10 * linked >= all;
    Ok(if are_recorded { Some(Links { first_ts: first, queues }) } else { None })
}

impl<'a> Attributor<'a> {
    pub fn new(capture: &'a Capture, steps: &'a Steps, lanes: &[usize]) -> Result<Self> {
        let links = recorded_links(capture, lanes)?;
        Ok(Self { steps, slices: capture.slices(), flows: capture.flows(), links, last_step: None })
    }

    /// Work counts for the step that launched it, however late it runs. Work that has lost its link goes with the
    /// work before it, since the host may be steps ahead. Where links were not recorded, its own start decides.
    pub fn attribute(&mut self, work: &Slice) -> Result<Attribution> {
        let capture = self.slices.capture();
        let launch = self.flows.launch_of(work, &mut self.slices)?;
        if launch.is_none()
            && self.links.as_ref().is_some_and(|links| links.began_after(work, capture.track_of(work)))
        {
            let rank = self.steps.rank_of(capture.track_of(work));
            return Ok(Attribution {
                launch,
                rank,
                step: None,
                is_leftover: true,
                has_lost_launch: false,
                kernel_hash: 0,
            });
        }
        let step = match &launch {
            Some(launch) => {
                self.last_step = self.steps.step_of(capture, launch);
                self.last_step
            }
            None if self.links.is_some() => self.last_step,
            None => self.steps.step_of(capture, work),
        };
        let rank = step.map(|step| step.rank).or(self.steps.rank_of(capture.track_of(work)));
        let has_lost_launch = launch.is_none() && self.links.is_some();
        Ok(Attribution {
            launch,
            rank,
            step,
            is_leftover: false,
            has_lost_launch,
            kernel_hash: kernel_hash(capture, work)?,
        })
    }
}

#[derive(Clone, Copy, Default)]
struct RankEntry {
    work: Totals,
    linked: i64,
    leftover_end: Option<i64>,
}

#[derive(Clone, Copy)]
struct StepEntry {
    totals: Totals,
    /// Of the last work.
    end: i64,
    /// Equal for steps that run the same kernels, in whatever order.
    fingerprint: i64,
}

/// Adds up attributed work apart from the steps, which attribution is still reading.
pub struct Ledger {
    of_ranks: Vec<RankEntry>,
    of_steps: Vec<Vec<StepEntry>>,
}

impl Ledger {
    pub fn new(steps: &Steps) -> Self {
        let empty = StepEntry { totals: Totals::default(), end: i64::MIN, fingerprint: 0 };
        let of_steps = steps.ranks.iter().map(|rank| vec![empty; rank.steps.len()]).collect();
        Self { of_ranks: vec![RankEntry::default(); steps.ranks.len()], of_steps }
    }

    pub fn add(&mut self, work: &Slice, attribution: &Attribution) {
        match attribution.rank.map(|rank| &mut self.of_ranks[rank]) {
            Some(rank) if attribution.is_leftover => {
                rank.leftover_end = rank.leftover_end.max(Some(work.end()))
            }
            Some(rank) => {
                rank.work.add(work);
                rank.linked += i64::from(attribution.launch.is_some());
            }
            None => {}
        }
        if let Some(StepRef { rank, step }) = attribution.step {
            let StepEntry { totals, end, fingerprint } = &mut self.of_steps[rank][step];
            totals.add(work);
            *fingerprint = fingerprint.wrapping_add(attribution.kernel_hash);
            *end = work.end().max(*end);
        }
    }

    pub fn apply(self, steps: &mut Steps) {
        for ((rank, entry), of_steps) in steps.ranks.iter_mut().zip(self.of_ranks).zip(self.of_steps) {
            rank.work = entry.work;
            rank.is_linked = 2 * entry.linked >= entry.work.count;
            let mut kinds = HashMap::default();
            for (step, StepEntry { totals, end, fingerprint }) in rank.steps.iter_mut().zip(of_steps) {
                let next_kind = kinds.len() as i64;
                step.kind = *kinds.entry(fingerprint).or_insert(next_kind);
                step.work = totals;
                step.end = step.end.max(end);
            }
            rank.set_wall_times(entry.leftover_end);
        }
    }
}
