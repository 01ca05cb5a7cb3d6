//! The host's side of a rank's replay. Its threads are taken as one, as a framework's main and backward threads take turns.

use super::clocks::{Clocks, REPLAYS, Repair};
use super::gains::Change;
use super::nodes::{HostActivity, Node, NodeWriter, PathCause};
use super::queues::Done;
use crate::gaps::Explainer;
use tracedock_capture::{Result, Role, TrackId};

/// A framework takes less than this from one launch to the next. A longer pause is the program's own.
pub const LONG_PAUSE_NS: i64 = 500_000;

/// Up to this length, a pause that is full of the framework's own work counts as launching, since a graph removes it too.
const LONGEST_OVERHEAD_NS: i64 = 5_000_000;
/// A pause is full of that work if an operator starts this often.
const OPERATOR_INTERVAL_NS: i64 = 50_000;

/// A time in which the host loads data or compiles.
#[derive(Clone, Copy)]
pub struct Phase {
    pub activity: HostActivity,
    pub slice_id: u64,
    pub end: i64,
}

/// What the replays of all ranks write to and read from.
pub struct Context<'a> {
    pub explainer: Explainer<'a>,
    pub nodes: NodeWriter,
}

pub struct Host<'a> {
    threads: &'a [TrackId],
    /// The recorded time up to which it has been replayed.
    pub ts: i64,
    pub clocks: Clocks,
    pub node: Option<u64>,
    phase: Option<Phase>,
    pub changes: [Change; REPLAYS],
}

impl<'a> Host<'a> {
    pub fn new(threads: &'a [TrackId], ts: i64) -> Self {
        Self { threads, ts, clocks: Clocks::ZERO, node: None, phase: None, changes: Default::default() }
    }

    /// Whether it is loading data or compiling.
    pub fn is_in_phase(&self) -> bool {
        self.phase.is_some_and(|phase| phase.end > self.ts + LONG_PAUSE_NS)
    }

    pub fn is_compiling(&self, ts: i64) -> bool {
        self.phase.is_some_and(|phase| phase.activity == HostActivity::Compiling && ts < phase.end)
    }

    /// Of phases within one another, the outermost counts.
    pub fn enter(&mut self, phase: Phase, ts: i64, context: &mut Context) -> Result<()> {
        self.advance(ts, None, context)?;
        if self.phase.is_none() && phase.end > self.ts {
            self.changes[repair_of(phase.activity) as usize].add(phase.end - self.ts, Some(phase.slice_id));
            self.phase = Some(phase);
        }
        Ok(())
    }

    /// The host works until `ts`, at which it makes the call `call_id`.
    #[inline]
    pub fn advance(&mut self, ts: i64, call_id: Option<u64>, context: &mut Context) -> Result<()> {
        if let Some(phase) = self.phase {
            self.spend(ts.min(phase.end), phase.activity, Some(phase.slice_id), context);
            if ts >= phase.end {
                self.phase = None;
            }
        }
        let dur = ts.saturating_sub(self.ts);
        if dur <= 0 {
            return Ok(());
        }
        let mut activity = HostActivity::Launching;
        let mut slice_id = call_id;
        if dur >= LONG_PAUSE_NS {
            let slice = context.explainer.activity_in(self.threads, &(self.ts..ts))?;
            slice_id = slice.map(|slice| slice.id);
            activity = self.activity_of_pause(ts, slice.map(|slice| slice.role), context)?;
        }
        if repair_of(activity) != Repair::Nothing {
            self.changes[repair_of(activity) as usize].add(dur, slice_id);
        }
        self.spend(ts, activity, slice_id, context);
        Ok(())
    }

    /// `role` is that of the innermost slice that covers most of the pause.
    fn activity_of_pause(&self, end: i64, role: Option<Role>, context: &mut Context) -> Result<HostActivity> {
        let dur = end - self.ts;
        Ok(match role {
            Some(Role::Profiler) => HostActivity::Profiler,
            Some(Role::Wait | Role::BlockingCopy) => HostActivity::Queued,
            _ if dur > LONGEST_OVERHEAD_NS => HostActivity::Other,
            Some(Role::Optimizer) => HostActivity::Launching,
            _ if context.explainer.operators_in(self.threads, self.ts..end)?
                >= dur / OPERATOR_INTERVAL_NS =>
            {
                HostActivity::Launching
            }
            _ => HostActivity::Other,
        })
    }

    #[inline]
    fn spend(&mut self, end: i64, activity: HostActivity, slice_id: Option<u64>, context: &mut Context) {
        if end <= self.ts {
            return;
        }
        let dur = end - self.ts;
        self.clocks = self.clocks.plus(dur);
        let repair = repair_of(activity);
        if repair != Repair::Nothing {
            self.clocks[repair] -= dur as f64;
        }
        let activity = Some(activity);
        let node = Node { ts: self.ts, end, slice_id, cause: PathCause::Host, activity, previous: self.node };
        self.node = Some(context.nodes.push(&node));
        self.ts = end;
    }

    /// The host goes on when some work is done, except under the repair `skipped_by`.
    pub fn wait_for(&mut self, done: &Done, end: i64, skipped_by: Option<Repair>) {
        let before = self.clocks;
        self.clocks = self.clocks.max(&done.clocks);
        if let Some(repair) = skipped_by {
            self.clocks[repair] = before[repair];
        }
        if done.end > self.ts {
            self.ts = done.end.min(end).max(self.ts);
            self.node = Some(done.node);
        }
    }
}

/// The repair that takes an activity away.
fn repair_of(activity: HostActivity) -> Repair {
    match activity {
        HostActivity::Launching => Repair::Launching,
        HostActivity::DataLoading => Repair::DataLoading,
        HostActivity::Compiling => Repair::Compiling,
        HostActivity::Other => Repair::HostCode,
        HostActivity::Profiler | HostActivity::Queued => Repair::Nothing,
    }
}
