//! Replays one rank, event by event.

use super::clocks::{Clocks, Repair};
use super::events::{Event, EventKind, Outline};
use super::gains::Replayed;
use super::host::{Context, Host, LONG_PAUSE_NS, Phase};
use super::nodes::{HostActivity, Node, PathCause};
use super::queues::{Done, InFlight, Queues};
use crate::gaps::SHORT_GAP_NS;
use crate::knowledge::Category;
use crate::operators::Group;
use crate::steps::Rank;
use std::ops::Range;
use tracedock_capture::Result;

/// From the end of one piece of work to the start of the next, when that is ready.
const QUEUE_LATENCY_NS: i64 = 1500;
/// From a launch to the start of its work on an idle GPU.
const LAUNCH_LATENCY_NS: i64 = 5000;
/// The GPU's clock is converted to the host's, so work can seem to end a little after the wait for it.
const CLOCK_SLACK_NS: i64 = 20_000;

/// Work that starts this long after all that it is known to depend on has waited for something else.
const UNEXPLAINED_GAP_NS: i64 = 50_000;

/// A shorter pause can end with the GPU's work by chance.
const UNTRACED_WAIT_NS: i64 = 2_000_000;

/// A call in which the host may be waiting. It is replayed when the work that it launched itself is known.
#[derive(Clone, Copy)]
struct Wait {
    slice_id: u64,
    ts: i64,
    end: i64,
    /// Whether the call always waits. Otherwise the times must show that it did.
    is_certain: bool,
    skipped_by: Option<Repair>,
    /// Another thread has launched work since it began.
    is_interrupted: bool,
}

impl Wait {
    fn new(slice_id: u64, times: Range<i64>, is_certain: bool, skipped_by: Option<Repair>) -> Self {
        Self { slice_id, ts: times.start, end: times.end, is_certain, skipped_by, is_interrupted: false }
    }
}

pub struct RankReplay<'a> {
    rank: &'a Rank,
    outline: &'a Outline,
    groups: &'a mut [Group],
    /// The run, from the first step's start to the last one's end.
    times: Range<i64>,
    host: Host<'a>,
    queues: Queues,
    wait: Option<Wait>,
    follows_blocking_copy: bool,
    last_step_end: Clocks,
    step_times: Vec<Clocks>,
}

impl<'a> RankReplay<'a> {
    pub fn new(rank: &'a Rank, outline: &'a Outline, groups: &'a mut [Group], times: Range<i64>) -> Self {
        Self {
            rank,
            outline,
            groups,
            host: Host::new(&outline.threads, times.start),
            times,
            queues: Queues::default(),
            wait: None,
            follows_blocking_copy: false,
            last_step_end: Clocks::ZERO,
            step_times: Vec::new(),
        }
    }

    /// Returns the node of a piece of work. `peer_wait` is the part of a collective in which it waited for other ranks.
    pub fn add(&mut self, event: &Event, peer_wait: i64, context: &mut Context) -> Result<Option<u64>> {
        let is_work = matches!(event.kind, EventKind::Kernel | EventKind::Copy | EventKind::BlockingCopy);
        let limit = if self.rank.steps.is_empty() { self.times.end + 1 } else { self.rank.limit };
        if event.host_ts >= limit || (!is_work && event.host_ts + event.dur <= self.times.start) {
            return Ok(None);
        }
        if self.wait.is_some_and(|wait| wait.end <= event.host_ts) {
            self.finish_wait(context)?;
        }
        self.close_steps_before(event.host_ts, context)?;
        self.notice_untraced_wait(event.host_ts);
        let end = event.host_ts.saturating_add(event.dur).min(self.times.end);
        let phase = |activity| Phase { activity, slice_id: event.slice_id, end };
        match event.kind {
            EventKind::Kernel | EventKind::Copy | EventKind::BlockingCopy => {
                return self.add_work(event, peer_wait, context).map(Some);
            }
            // A call within a wait is part of it.
            _ if self.wait.is_some_and(|wait| !wait.is_interrupted) => {}
            EventKind::DataLoading => {
                self.host.enter(phase(HostActivity::DataLoading), event.host_ts, context)?
            }
            EventKind::Compile => self.host.enter(phase(HostActivity::Compiling), event.host_ts, context)?,
            EventKind::Wait | EventKind::SlowCall => {
                let is_certain = event.kind == EventKind::Wait;
                let skipped_by = if is_certain { self.repair_of_wait(event.host_ts) } else { None };
                self.wait = Some(Wait::new(event.slice_id, event.host_ts..end, is_certain, skipped_by));
            }
        }
        Ok(None)
    }

    /// Whether the step's last kernel has been launched. A wait for its result is then the step's natural end.
    fn ends_step(&self, ts: i64) -> bool {
        self.rank.step_at(ts).is_some_and(|step| ts >= self.outline.last_launches[step])
    }

    /// A framework follows a blocking copy with a wait, which is part of that copy.
    fn repair_of_wait(&mut self, ts: i64) -> Option<Repair> {
        let follows_blocking_copy = std::mem::take(&mut self.follows_blocking_copy);
        if self.host.is_compiling(ts) {
            Some(Repair::Compiling)
        } else if self.ends_step(ts) {
            None
        } else if follows_blocking_copy {
            Some(Repair::BlockingCopy)
        } else {
            self.rank.step_at(ts).map(|_| Repair::Synchronisation)
        }
    }

    fn finish_wait(&mut self, context: &mut Context) -> Result<()> {
        let Some(wait) = self.wait.take() else { return Ok(()) };
        let dur = wait.end - wait.ts;
        let slack = CLOCK_SLACK_NS + dur / 20;
        let mut done = self.queues.done_by(wait.end);
        if wait.is_certain && done.is_none_or(|done| done.end < wait.end - slack) {
            done = self.queues.done_by(wait.end + slack);
        }
        let Some(done) = done.filter(|done| wait.is_certain || done.end >= wait.ts + dur / 2) else {
            return Ok(());
        };
        self.host.advance(wait.ts, Some(wait.slice_id), context)?;
        self.host.wait_for(&done, wait.end, wait.skipped_by);
        if wait.skipped_by == Some(Repair::Synchronisation) {
            self.host.changes[Repair::Synchronisation as usize].add(dur, Some(wait.slice_id));
        }
        Ok(())
    }

    /// Some frameworks wait for the GPU in no call that is traced, as JAX does. A long pause that began far ahead of the
    /// GPU, and ends just after the GPU has run dry, is such a wait.
    fn notice_untraced_wait(&mut self, until: i64) {
        let pause = until.saturating_sub(self.host.ts);
        if pause >= UNTRACED_WAIT_NS
            && self.wait.is_none()
            && !self.host.is_in_phase()
            && let Some(all) = self.queues.all
            && (until - LONG_PAUSE_NS.min(pause / 20)..=until).contains(&all.end)
        {
            self.host.wait_for(&all, until, None);
        }
    }

    /// Replays the host up to the launch. Returns the recorded time from which the work could have run.
    fn launch(&mut self, work: &Event, call_id: u64, context: &mut Context) -> Result<i64> {
        let call_end = work.host_ts + work.call_dur;
        if work.kind == EventKind::BlockingCopy {
            let skipped_by = if self.ends_step(work.host_ts) { None } else { Some(Repair::BlockingCopy) };
            self.wait = Some(Wait::new(call_id, work.host_ts..call_end, true, skipped_by));
        }
        let mut ready = call_end.min(work.ts).max(work.host_ts);
        match self.wait {
            // Another thread launches meanwhile, so only the rest of the wait can hold anything up.
            Some(wait) if wait.slice_id != call_id && (wait.is_interrupted || wait.ts < work.host_ts) => {
                let goes_on = wait.is_certain && ready < wait.end;
                self.wait =
                    if goes_on { Some(Wait { ts: ready, is_interrupted: true, ..wait }) } else { None };
            }
            Some(wait) if wait.is_certain && work.kind == EventKind::BlockingCopy => ready = work.host_ts,
            Some(wait) if work.ts >= wait.end => self.finish_wait(context)?,
            // The work ran during its call, after other work for which the call therefore waited too.
            Some(_) if self.queues.done_by(work.ts).is_some_and(|done| done.end > work.host_ts) => {
                ready = work.host_ts
            }
            _ => {}
        }
        self.host.advance(ready, Some(call_id), context)?;
        Ok(ready)
    }

    fn add_work(&mut self, work: &Event, peer_wait: i64, context: &mut Context) -> Result<u64> {
        let ready = match work.call_id {
            Some(call_id) if work.host_ts >= self.times.start => Some(self.launch(work, call_id, context)?),
            _ => None,
        };
        self.follows_blocking_copy = work.kind == EventKind::BlockingCopy;
        self.queues.settle(work.host_ts.min(work.ts));
        let queue = self.queues.index_of(work.queue);
        let mut before = self.queues.done_by(work.ts);
        // Work may start before its predecessor on the queue ends. Where two could be the cause, the predecessor is.
        if let Some(last) = self.queues.queue(queue).last
            && last.end > work.ts - SHORT_GAP_NS
        {
            let all = before.map_or(Clocks::NEVER, |before| before.clocks);
            let overlap = (last.end - work.ts).max(0);
            before = Some(Done {
                end: last.end.min(work.ts),
                node: last.node,
                clocks: all.max(&last.clocks.plus(-overlap)),
            });
        }

        // Kernels of two queues take turns on a full GPU: the next starts when the running one has placed its last blocks.
        let waited_since = before.map_or(i64::MIN, |before| before.end).max(ready.unwrap_or(i64::MIN));
        if ready.is_some()
            && work.ts.saturating_sub(waited_since) >= UNEXPLAINED_GAP_NS
            && let Some(running) = self.queues.running_at(work.ts)
        {
            let all = before.map_or(Clocks::NEVER, |before| before.clocks);
            before = Some(Done { clocks: all.max(&running.clocks), ..running });
        }

        let (start, previous, waited_since) = self.start_of(work, ready, before);
        let cause = match work.category {
            Category::Communication => PathCause::Communication,
            _ if work.kind == EventKind::Kernel => PathCause::Compute,
            _ => PathCause::Copy,
        };
        let mut node = Node {
            ts: work.ts,
            end: work.ts + work.dur,
            slice_id: Some(work.slice_id),
            cause,
            activity: None,
            previous,
        };
        if work.ts - waited_since >= UNEXPLAINED_GAP_NS {
            // Without a launch, nothing says what the GPU waited for. Most often it is the host.
            let (cause, activity) =
                if ready.is_some() { (cause, Some(HostActivity::Queued)) } else { (PathCause::Host, None) };
            let gap = Node { ts: waited_since, end: work.ts, slice_id: None, cause, activity, previous };
            node.previous = Some(context.nodes.push(&gap));
        }
        let clocks = self.end_of(work, queue, start, peer_wait);
        let done = Done { end: node.end, node: context.nodes.push(&node), clocks };
        self.queues.push(queue, InFlight { ts: work.ts, start, done });
        Ok(done.node)
    }

    /// Work starts when it has been launched and the work before it is done. Returns that time under each repair, the node
    /// that decided it as recorded, and that node's end.
    fn start_of(&self, work: &Event, ready: Option<i64>, before: Option<Done>) -> (Clocks, Option<u64>, i64) {
        let after = |done: &Done, most: i64| done.clocks.plus((work.ts - done.end).min(most));
        match (ready, before) {
            (None, None) => (Clocks::ZERO.plus(work.ts - self.times.start), None, work.ts),
            (None, Some(done)) => (after(&done, i64::MAX), Some(done.node), done.end),
            (Some(ready), Some(done)) if done.end >= ready => {
                let launched = self.host.clocks.plus((work.ts - self.host.ts).min(LAUNCH_LATENCY_NS));
                (launched.max(&after(&done, i64::MAX)), Some(done.node), done.end)
            }
            (Some(_), done) => {
                let latency = work.ts - self.host.ts;
                let mut launched = self.host.clocks.plus(latency);
                if work.kind == EventKind::BlockingCopy {
                    launched[Repair::BlockingCopy] -= latency as f64;
                }
                let queued = done.map_or(Clocks::NEVER, |done| after(&done, QUEUE_LATENCY_NS));
                (launched.max(&queued), self.host.node, self.host.ts)
            }
        }
    }

    fn end_of(&mut self, work: &Event, queue: usize, start: Clocks, peer_wait: i64) -> Clocks {
        let dur = work.dur - peer_wait;
        let mut end = start.plus(dur);
        let is_compiling = self.host.is_compiling(work.host_ts);
        let changes = &mut self.host.changes;
        let mut shorten = |repair: Repair, saved: i64, slice_id: Option<u64>| {
            if saved > 0 {
                end[repair] -= saved as f64;
                changes[repair as usize].add(saved, slice_id);
            }
        };
        shorten(Repair::Precision, work.precision_saving.unwrap_or(0), Some(work.slice_id));
        let mut elements = None;
        if let (Some(group), EventKind::Kernel) = (work.group.map(|group| &self.groups[group]), work.kind) {
            let saved_by = |repaired: Option<i64>| {
                repaired.map_or(0, |repaired| {
                    (dur as f64 * (1.0 - repaired as f64 / group.row.gpu_dur as f64)) as i64
                })
            };
            shorten(Repair::Precision, saved_by(group.row.half_precision_dur), work.operator_id);
            shorten(Repair::Alignment, saved_by(group.row.aligned_dur), work.operator_id);
            if matches!(work.category, Category::Elementwise | Category::Reduction | Category::Copy) {
                elements = group.facts.fusable_elements;
            }
        }
        let fused = self.queues.queue(queue).chain.add(work.operator_id, elements, dur);
        shorten(Repair::Fusion, dur - fused, work.operator_id);
        if let Some(group) = work.group.map(|group| &mut self.groups[group].row) {
            group.fusable_dur = group.fusable_dur.saturating_add(dur - fused);
        }
        if work.category == Category::Communication {
            shorten(Repair::Communication, dur, Some(work.slice_id));
        }
        if work.kind == EventKind::BlockingCopy {
            shorten(Repair::BlockingCopy, dur, Some(work.slice_id));
        }
        // The compiler launches kernels in order to time them.
        if is_compiling {
            end[Repair::Compiling] -= dur as f64;
        }
        end
    }

    fn close_steps_before(&mut self, ts: i64, context: &mut Context) -> Result<()> {
        while let Some(next) = self.rank.steps.get(self.step_times.len() + 1)
            && next.ts <= ts
        {
            // A wait that reaches into the next step is not the host's own time.
            let until = self.wait.map_or(next.ts, |wait| wait.ts.min(next.ts));
            self.close_step(until, context)?;
        }
        Ok(())
    }

    fn close_step(&mut self, host_end: i64, context: &mut Context) -> Result<()> {
        let mut end = self.queues.all.map_or(Clocks::ZERO, |all| all.clocks);
        if self.rank.is_linked {
            self.notice_untraced_wait(host_end);
            self.host.advance(host_end, None, context)?;
            end = end.max(&self.host.clocks);
        }
        let end = end.max(&self.last_step_end);
        self.step_times.push(end.since(&self.last_step_end));
        self.last_step_end = end;
        Ok(())
    }

    /// Also returns the node with which the run ends.
    pub fn finish(mut self, context: &mut Context) -> Result<(Replayed, Option<u64>)> {
        self.finish_wait(context)?;
        self.close_steps_before(i64::MAX, context)?;
        let host_end = self.rank.steps.last().map_or(self.host.ts, |step| step.ts + step.dur);
        self.close_step(host_end, context)?;
        let last_node = match self.queues.all {
            Some(all) if all.end >= self.host.ts || !self.rank.is_linked => Some(all.node),
            _ => self.host.node,
        };
        Ok((Replayed { step_times: self.step_times, changes: self.host.changes }, last_node))
    }
}
