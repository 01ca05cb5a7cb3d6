//! Finds the ranks that hold the others up.

use crate::steps::{Rank, Step, Steps};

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
    let times: Vec<_> = ranks.iter().map(|rank| time(rank)).collect();
    let usual = lower_median(times.iter().copied());
    times.into_iter().map(|time| time.saturating_sub(usual)).collect()
}

/// Sets `Rank::delay`. `span` is how long the GPUs worked, which stands in for a step where there is none.
pub fn mark(steps: &mut Steps, span: i64) {
    let has_steps = steps.name.is_some();
    let takes_part = |rank: &&mut Rank| if has_steps { !rank.steps.is_empty() } else { rank.work.count > 0 };
    let ranks: Vec<_> = steps.ranks.iter_mut().filter(takes_part).collect();
    let has_collectives = ranks.iter().all(|rank| rank.work.comm_dur > 0);
    let delays = if !has_steps && has_collectives {
        excesses(&ranks, |rank| -rank.work.comm_dur)
    } else if !has_steps {
        excesses(&ranks, |rank| rank.work.gpu_dur - rank.work.comm_dur)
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
    for (rank, delay) in ranks.into_iter().zip(delays) {
        if delay > 0 && delay as f64 >= LEAST_DELAY * step_time as f64 {
            rank.delay = Some(delay);
        }
    }
}
