//! Says which call launched a piece of GPU work, and which rank and step it counts for.

use crate::steps::{Steps, Totals};
use tracedock_capture::{Capture, FlowReader, Result, Slice, SliceReader};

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
}

/// Takes the work of one GPU in the order of `Work`.
pub struct Attributor<'a> {
    steps: &'a Steps,
    slices: SliceReader<'a>,
    flows: FlowReader,
    is_mostly_linked: bool,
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

impl<'a> Attributor<'a> {
    pub fn new(capture: &'a Capture, steps: &'a Steps, lanes: &[usize]) -> Result<Self> {
        let mut flows = capture.flows();
        let mut linked = 0;
        let mut all = 0;
        for lane in lanes.iter().map(|lane| &capture.manifest().lanes[*lane]) {
            linked += flows.count_entering(lane.first_id..lane.first_id + lane.rows())?;
            all += lane.rows();
        }
        // Where the whole capture is the step, all work is in it.
        let is_mostly_linked = steps.name.is_some() && 2 * linked >= all;
        Ok(Self { steps, slices: capture.slices(), flows, is_mostly_linked, last_step: None })
    }

    /// Work counts for the step that launched it, however late it runs. Work that has lost its link goes with the
    /// work before it, since the host may be steps ahead. Where links were not recorded, its own start decides.
    pub fn attribute(&mut self, work: &Slice) -> Result<Attribution> {
        let capture = self.slices.capture();
        let launch = self.flows.launch_of(work, &mut self.slices)?;
        let step = match &launch {
            Some(launch) => {
                self.last_step = self.steps.step_of(capture, launch);
                self.last_step
            }
            None if self.is_mostly_linked => self.last_step,
            None => self.steps.step_of(capture, work),
        };
        let rank = step.map(|step| step.rank).or(self.steps.rank_of(capture.track_of(work)));
        Ok(Attribution { launch, rank, step })
    }
}

/// Adds up attributed work apart from the steps, which attribution is still reading.
pub struct Ledger {
    of_ranks: Vec<Totals>,
    /// With the end of the last work.
    of_steps: Vec<Vec<(Totals, i64)>>,
}

impl Ledger {
    pub fn new(steps: &Steps) -> Self {
        let of_steps =
            steps.ranks.iter().map(|rank| vec![(Totals::default(), i64::MIN); rank.steps.len()]).collect();
        Self { of_ranks: vec![Totals::default(); steps.ranks.len()], of_steps }
    }

    pub fn add(&mut self, work: &Slice, attribution: &Attribution) {
        if let Some(rank) = attribution.rank {
            self.of_ranks[rank].add(work);
        }
        if let Some(StepRef { rank, step }) = attribution.step {
            let (totals, end) = &mut self.of_steps[rank][step];
            totals.add(work);
            *end = work.end().max(*end);
        }
    }

    pub fn apply(self, steps: &mut Steps) {
        for ((rank, totals), of_steps) in steps.ranks.iter_mut().zip(self.of_ranks).zip(self.of_steps) {
            rank.work = totals;
            for (step, (totals, end)) in rank.steps.iter_mut().zip(of_steps) {
                step.work = totals;
                step.end = step.end.max(end);
            }
            rank.set_wall_times();
        }
    }
}
