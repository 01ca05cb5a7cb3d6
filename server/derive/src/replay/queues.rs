//! The work that a rank has launched, for as long as later work or a wait may depend on it.

use super::clocks::Clocks;
use crate::speedups::Chain;
use foldhash::HashMap;
use std::collections::VecDeque;

/// A driver holds about a thousand launches, but a graph can have more.
const MOST_IN_FLIGHT: usize = 1 << 14;
/// Beyond this many busy queues, work is taken to depend only on its own and on the first ones.
const MOST_SEARCHED_QUEUES: usize = 64;

/// The end of a piece of work.
#[derive(Clone, Copy)]
pub struct Done {
    /// As recorded.
    pub end: i64,
    pub node: u64,
    pub clocks: Clocks,
}

pub struct InFlight {
    /// Its start as recorded, and under each repair.
    pub ts: i64,
    pub start: Clocks,
    pub done: Done,
}

/// Both: the later as recorded, and the later under each repair.
#[inline(always)]
fn join(known: &mut Option<Done>, other: &Done) {
    match known {
        None => *known = Some(*other),
        Some(known) => {
            known.clocks = known.clocks.max(&other.clocks);
            if other.end > known.end {
                known.end = other.end;
                known.node = other.node;
            }
        }
    }
}

#[derive(Default)]
pub struct Queue {
    in_flight: VecDeque<InFlight>,
    pub last: Option<Done>,
    pub chain: Chain,
}

#[derive(Default)]
pub struct Queues {
    queues: Vec<Queue>,
    index_of_track: HashMap<usize, usize>,
    /// The queues with work in flight.
    busy: Vec<usize>,
    /// All work that had ended before the host's present time.
    settled: Option<Done>,
    /// All work.
    pub all: Option<Done>,
}

impl Queues {
    pub fn index_of(&mut self, track: usize) -> usize {
        *self.index_of_track.entry(track).or_insert_with(|| {
            self.queues.push(Queue::default());
            self.queues.len() - 1
        })
    }

    pub fn queue(&mut self, index: usize) -> &mut Queue {
        &mut self.queues[index]
    }

    pub fn settle(&mut self, host_ts: i64) {
        self.busy.retain(|index| {
            let in_flight = &mut self.queues[*index].in_flight;
            while let Some(work) = in_flight.front().filter(|work| work.done.end <= host_ts) {
                join(&mut self.settled, &work.done);
                in_flight.pop_front();
            }
            !in_flight.is_empty()
        });
    }

    /// All work that had ended by a time. A capture does not say which of it was waited for, so all of it is taken to be.
    pub fn done_by(&self, ts: i64) -> Option<Done> {
        let mut all = self.settled;
        for index in &self.busy {
            let in_flight = &self.queues[*index].in_flight;
            let ended = match in_flight.back() {
                Some(last) if last.done.end <= ts => in_flight.len(),
                _ => in_flight.partition_point(|work| work.done.end <= ts),
            };
            if let Some(last) = ended.checked_sub(1) {
                join(&mut all, &in_flight[last].done);
            }
        }
        all
    }

    /// Of the work that runs at a time, that which ends first, as far as it has got by then.
    pub fn running_at(&self, ts: i64) -> Option<Done> {
        let next_of = |index: &usize| {
            let in_flight = &self.queues[*index].in_flight;
            in_flight.get(in_flight.partition_point(|work| work.done.end <= ts))
        };
        let work = self
            .busy
            .iter()
            .filter_map(next_of)
            .filter(|work| work.ts < ts)
            .min_by_key(|work| work.done.end)?;
        let share = (ts - work.ts) as f64 / (work.done.end - work.ts) as f64;
        Some(Done { end: ts, node: work.done.node, clocks: work.start.towards(&work.done.clocks, share) })
    }

    pub fn push(&mut self, index: usize, work: InFlight) {
        let done = work.done;
        join(&mut self.all, &done);
        let queue = &mut self.queues[index];
        queue.last = Some(done);
        if queue.in_flight.is_empty() {
            if self.busy.len() == MOST_SEARCHED_QUEUES {
                return;
            }
            self.busy.push(index);
        } else if queue.in_flight.len() == MOST_IN_FLIGHT {
            queue.in_flight.pop_front();
        }
        queue.in_flight.push_back(work);
    }
}
