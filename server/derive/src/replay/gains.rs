//! What each repair would gain.

use super::clocks::{Clocks, REPLAYS, Repair};
use crate::rows::stored_row;
use crate::steps::Steps;
use std::collections::BTreeMap;

stored_row! {
    pub struct Gain {
        pub repair: Repair,
        /// How much shorter the run would be.
        pub gain_dur: i64,
        /// The number of the rank that would gain most, which the fields below describe.
        pub rank: Option<i64>,
        /// How many things the repair changes, and the time that it takes out of them.
        pub count: i64,
        pub dur: i64,
        /// Where it takes out most.
        pub slice_id: Option<u64>,
    }
}

/// What one repair changes on one rank.
#[derive(Clone, Copy, Default)]
pub struct Change {
    count: i64,
    dur: i64,
    largest: i64,
    slice_id: Option<u64>,
}

impl Change {
    #[inline]
    pub fn add(&mut self, dur: i64, slice_id: Option<u64>) {
        self.count += 1;
        self.dur = self.dur.saturating_add(dur);
        if dur > self.largest || self.slice_id.is_none() {
            self.largest = dur;
            self.slice_id = slice_id;
        }
    }
}

/// A rank that runs by itself, with no time spent waiting for the others.
pub struct Replayed {
    pub step_times: Vec<Clocks>,
    pub changes: [Change; REPLAYS],
}

/// Ranks meet in each step, so a step of the job takes as long as it does on its slowest rank.
#[derive(Default)]
pub struct Gains {
    step_times: Vec<Clocks>,
    /// By rank, the time of each step with nothing repaired.
    own_times: BTreeMap<usize, Vec<i64>>,
    /// For each repair, the rank that gains most by itself, and how much.
    leaders: [Option<(f64, Gain)>; REPLAYS],
}

impl Gains {
    pub fn add(&mut self, steps: &Steps, index: usize, replayed: &Replayed) {
        let rank = &steps.ranks[index];
        let count = self.step_times.len().max(replayed.step_times.len());
        self.step_times.resize(count, Clocks::ZERO);
        self.own_times
            .insert(index, replayed.step_times.iter().map(|time| time[Repair::Nothing] as i64).collect());
        for (step, own) in replayed.step_times.iter().enumerate() {
            self.step_times[step] = self.step_times[step].max(own);
        }
        for ((repair, change), leader) in Repair::ALL.iter().zip(&replayed.changes).zip(&mut self.leaders) {
            let own = gain_in(&replayed.step_times, *repair);
            if change.count > 0 && leader.is_none_or(|(most, _)| own > most) {
                let Change { count, dur, slice_id, .. } = *change;
                *leader = Some((
                    own,
                    Gain { repair: *repair, gain_dur: 0, rank: rank.number, count, dur, slice_id },
                ));
            }
        }
    }

    /// The times that a rank's steps would take if it never waited for another.
    pub fn own_times(&self) -> &BTreeMap<usize, Vec<i64>> {
        &self.own_times
    }

    fn gain_without_stragglers(&self, steps: &Steps) -> i64 {
        let mut slowest = vec![0; self.step_times.len()];
        for (_, times) in self.own_times.iter().filter(|(index, _)| steps.ranks[**index].delay.is_none()) {
            for (slowest, own) in slowest.iter_mut().zip(times) {
                *slowest = *own.max(slowest);
            }
        }
        self.step_times
            .iter()
            .zip(slowest)
            .map(|(all, others)| all[Repair::Nothing] - others as f64)
            .sum::<f64>() as i64
    }

    /// A repair that changes nothing has no row.
    pub fn finish(self, steps: &Steps, are_waits_known: bool) -> Vec<Gain> {
        let of_job = |(_, gain): &(f64, Gain)| Gain {
            gain_dur: gain_in(&self.step_times, gain.repair) as i64,
            ..*gain
        };
        let mut gains: Vec<_> = self.leaders.iter().flatten().map(of_job).collect();
        let stragglers = steps.ranks.iter().filter_map(|rank| Some((rank.delay?, rank)));
        if let Some((delay, rank)) = stragglers.clone().max_by_key(|(delay, _)| *delay) {
            let dur = delay.saturating_mul(rank.steps.len().max(1) as i64);
            gains.push(Gain {
                repair: Repair::Straggler,
                // Where the others wait outside collectives, the replay cannot take their waiting out.
                gain_dur: if are_waits_known { self.gain_without_stragglers(steps) } else { dur },
                rank: rank.number,
                count: stragglers.count() as i64,
                dur,
                slice_id: rank.steps.iter().max_by_key(|step| step.wall_dur).and_then(|step| step.slice_id),
            });
        }
        gains
    }
}

fn gain_in(step_times: &[Clocks], repair: Repair) -> f64 {
    step_times.iter().map(|time| time[Repair::Nothing] - time[repair]).sum::<f64>().max(0.0)
}
