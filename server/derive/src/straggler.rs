//! Finds the ranks that hold the others up.

use crate::steps::{Rank, Step, Steps};
use std::collections::BTreeMap;

/// A rank is a straggler if it is late by this share of a step.
const LEAST_DELAY: f64 = 0.1;

/// Of two values the smaller, so that of two ranks the faster is the usual one.
pub fn lower_median(values: impl Iterator<Item = i64>) -> i64 {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable();
    values.get(values.len().saturating_sub(1) / 2).copied().unwrap_or(0)
}

fn usual(rank: &Rank, time: fn(&Step) -> i64) -> i64 {
    lower_median(rank.steps.iter().map(time))
}

/// For each rank, by how much a time exceeds that of the usual rank.
fn excesses(ranks: &[&mut Rank], time: impl Fn(&Rank) -> i64) -> Vec<i64> {
    over_usual(ranks.iter().map(|rank| time(rank)).collect())
}

fn over_usual(times: Vec<i64>) -> Vec<i64> {
    let usual = lower_median(times.iter().copied());
    times.into_iter().map(|time| time.saturating_sub(usual)).collect()
}

/// Whether one rank's steps all end before another's begin. They are then separate runs, which wait for nothing.
fn run_apart(ranks: &[&mut Rank]) -> bool {
    let last_start = ranks.iter().filter_map(|rank| rank.steps.first()).map(|step| step.ts).max();
    let first_end = ranks.iter().filter_map(|rank| rank.steps.last()).map(|step| step.end).min();
    first_end < last_start
}

/// Sets `Rank::delay`. `span` is how long the GPUs worked, which stands in for a step where there is none.
/// `own_times` has each rank's steps without its waits for the others, where those are known.
pub fn mark(steps: &mut Steps, span: i64, own_times: Option<&BTreeMap<usize, Vec<i64>>>) {
    let has_steps = steps.name.is_some();
    let takes_part = |rank: &Rank| if has_steps { !rank.steps.is_empty() } else { rank.work.count > 0 };
    let (indexes, ranks): (Vec<_>, Vec<_>) =
        steps.ranks.iter_mut().enumerate().filter(|(_, rank)| takes_part(rank)).unzip();
    let own_times: Option<Vec<_>> =
        indexes.iter().map(|index| Some(lower_median(own_times?.get(index)?.iter().copied()))).collect();
    let has_collectives = ranks.iter().all(|rank| rank.work.comm_dur > 0);
    if !has_collectives && run_apart(&ranks) {
        return;
    }
    let delays = if !has_steps && has_collectives {
        excesses(&ranks, |rank| -rank.work.comm_dur)
    } else if !has_steps {
        excesses(&ranks, |rank| rank.work.gpu_dur - rank.work.comm_dur)
    } else if let Some(times) = own_times {
        over_usual(times)
    } else if has_collectives {
        // Collectives make all steps equally long. The rank that the others wait for spends least time in them.
        excesses(&ranks, |rank| usual(rank, |step| step.wall_dur - step.work.comm_dur))
    } else {
        // The others may wait on the host, so a rank is late if its step or its GPU work is longer.
        let by_step = excesses(&ranks, |rank| usual(rank, |step| step.wall_dur));
        let by_work = excesses(&ranks, |rank| usual(rank, |step| step.work.gpu_dur - step.work.comm_dur));
        by_step.into_iter().zip(by_work).map(|(step, work)| step.max(work)).collect()
    };
    let step_time = if has_steps {
        lower_median(ranks.iter().map(|rank| usual(rank, |step| step.wall_dur)))
    } else {
        span
    };
    // One rank can have the longest step and another the most work, but some rank is the one that waits.
    let least_late = delays.iter().copied().min().unwrap_or(0).max(0);
    for (rank, delay) in ranks.into_iter().zip(delays) {
        if delay > least_late && delay as f64 >= LEAST_DELAY * step_time as f64 {
            rank.delay = Some(delay);
        }
    }
}
