//! How far a difference between runs can be from the truth. `docs/compare.md` gives the reasons.

use distrs::{Normal, StudentsT};
use serde::{Deserialize, Serialize};
use tracedock_shared::compare::Metric;

const TRIMMED_SHARE: f64 = 0.2;
/// The standard deviation of a normal sample that is winsorised by that share, as a share of its own.
const WINSORISED_SD: f64 = 0.642;
const KEPT_VALUES: usize = 21;
/// Runs differ by at least this share of what the steps of one run differ by.
const SHARE_OF_STEP_SD: f64 = 0.5;
/// But steps that differ by more are doing different work, as frames do, which says nothing of noise.
const MOST_FROM_STEPS: f64 = 0.02;
/// With fewer steps, they are taken to differ by `UNSEEN_STEP_SD` of their value.
const MIN_STEPS: usize = 3;
const UNSEEN_STEP_SD: f64 = 0.03;
/// With this many more runs than sides, their own spread may stand in for what is assumed.
const TRUSTED_FREEDOM: usize = 4;

/// The least by which identical runs are assumed to differ: a standard deviation, as a share of the value.
pub fn assumed_noise(metric: Metric, is_total: bool) -> f64 {
    match (metric, is_total) {
        (Metric::GpuTime, true) => 0.0025,
        (Metric::GpuTime, false) => 0.005,
        (Metric::StepTime | Metric::HostTime, true) => 0.06,
        (Metric::StepTime | Metric::HostTime, false) => 0.12,
        (Metric::IdleTime, _) => 0.5,
        (Metric::Count, _) => 0.0,
        (Metric::PeakMemory, _) => 0.005,
        (Metric::LateFrames, _) => 0.15,
        (Metric::FrameP95, _) => 0.06,
        (Metric::Value, _) => 0.01,
    }
}

/// A collective lasts until the last rank arrives, so it is as noisy as a range on the host.
const COLLECTIVE_NOISE: f64 = 0.12;

/// The steps of one run in which something occurs.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Spread {
    /// A trimmed mean: what the usual step takes.
    pub level: f64,
    mean: f64,
    /// How far the steps that were trimmed leave the mean in doubt. One stall is as large as its own doubt.
    tail_error: f64,
    pub collective_share: f64,
    sd: f64,
    present: usize,
    steps: usize,
    /// Evenly spaced from the lowest to the highest.
    pub values: Vec<f64>,
}

pub fn spaced(sorted: &[f64], count: usize) -> Vec<f64> {
    let count = count.min(sorted.len());
    (0..count).map(|index| sorted[index * (sorted.len() - 1) / (count - 1).max(1)]).collect()
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) =
        values.into_iter().fold((0.0, 0.0_f64), |(sum, count), value| (sum + value, count + 1.0));
    sum / count.max(1.0)
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).map_or(0.0, |upper| upper.midpoint(values[(values.len() - 1) / 2]))
}

/// A standard deviation that outliers do not move.
pub fn robust_sd(values: &[f64]) -> f64 {
    let middle = median(values.to_vec());
    1.4826 * median(values.iter().map(|value| (value - middle).abs()).collect())
}

fn squares(values: &[f64]) -> f64 {
    let middle = mean(values.iter().copied());
    values.iter().map(|value| (value - middle).powi(2)).sum()
}

impl Spread {
    /// `values` are those of the steps in which it occurs, of `steps` in all.
    pub fn of(mut values: Vec<f64>, steps: usize) -> Self {
        values.sort_by(f64::total_cmp);
        let count = values.len();
        let cut = ((count as f64 * TRIMMED_SHARE) as usize).max(usize::from(count >= MIN_STEPS));
        let kept = &values[cut..count - cut];
        let level = mean(kept.iter().copied());
        let winsorised: Vec<_> =
            values.iter().map(|value| value.clamp(kept[0], kept[kept.len() - 1])).collect();
        let tails: f64 = values.iter().zip(&winsorised).map(|(value, bound)| (value - bound).powi(2)).sum();
        let sd = match count {
            // Of what is rare, nothing can be expected.
            ..MIN_STEPS if 2 * count < steps => level.abs(),
            ..MIN_STEPS => (UNSEEN_STEP_SD * level.abs()).max(squares(&values).sqrt()),
            MIN_STEPS..5 => {
                robust_sd(&values).max((squares(&values[..count - 1]) / (count - 2) as f64).sqrt())
            }
            _ => (squares(&winsorised) / (count - 1) as f64).sqrt() / WINSORISED_SD,
        };
        Self {
            level,
            mean: mean(values.iter().copied()),
            tail_error: tails.sqrt() / count.max(1) as f64,
            collective_share: 0.0,
            sd,
            present: count,
            steps,
            values: spaced(&values, KEPT_VALUES),
        }
    }

    fn share(&self) -> f64 {
        self.present as f64 / self.steps.max(1) as f64
    }

    /// The plain mean over all steps, with none left out.
    pub fn per_step(&self) -> f64 {
        self.mean * self.share()
    }

    /// For values that are groups of steps, of which the last is smaller than the others.
    pub fn set_per_step(&mut self, value: f64) {
        self.mean = value / self.share();
    }

    /// What is `assumed` between runs, or more where collectives are a part of it.
    pub fn noise(&self, assumed: f64) -> f64 {
        assumed.max(COLLECTIVE_NOISE * self.collective_share)
    }

    /// By how much the steps together exceed as many usual ones.
    pub fn excess(&self) -> f64 {
        ((self.mean - self.level) * self.present as f64).max(0.0)
    }

    pub fn highest(&self) -> f64 {
        self.values.last().copied().unwrap_or(0.0)
    }

    /// A value of the whole run, which has no spread over its steps.
    pub fn exact(value: f64) -> Self {
        Self { level: value, mean: value, present: 1, steps: 1, values: vec![value], ..Self::default() }
    }

    /// The same, with its standard error.
    pub fn estimated(value: f64, error: f64) -> Self {
        Self { sd: error, ..Self::exact(value) }
    }

    pub fn absent(steps: usize) -> Self {
        Self { steps, ..Self::default() }
    }
}

/// The runs of the baseline, and those of the candidate.
pub struct Difference {
    /// The plain means.
    pub means: [f64; 2],
    /// The difference between the sides' usual steps.
    pub usual_effect: f64,
    tail_error: f64,
    /// What the difference's standard error is taken to be, before the runs are looked at.
    assumed_error: f64,
    /// The same by their steps alone, and by how they differ.
    within_error: f64,
    seen_error: f64,
    freedom: usize,
}

impl Difference {
    /// `noise` is the least by which runs differ, as a share of their value.
    pub fn new(sides: &[Vec<Spread>; 2], noise: f64) -> Self {
        let share_of = |runs: &[Spread]| mean(runs.iter().map(Spread::share));
        let steps_of = |runs: &[Spread]| runs.iter().map(|run| run.steps).sum::<usize>().max(1) as f64;
        // Something that comes every few steps fits into runs of other lengths a different number of times.
        let shares = sides.each_ref().map(|runs| share_of(runs));
        let common = share_of(&sides.concat());
        let chance =
            (common * (1.0 - common) * (1.0 / steps_of(&sides[0]) + 1.0 / steps_of(&sides[1]))).sqrt();
        let is_as_frequent = sides.iter().flatten().all(|run| run.present > 0)
            && (shares[0] - shares[1]).abs() <= 2.0 * chance;
        let weight = |run: &Spread| if is_as_frequent { common } else { run.share() };
        let within = |run: &Spread| {
            let frequency = if is_as_frequent {
                0.0
            } else {
                run.level.powi(2) * run.share() * (1.0 - run.share()) / run.steps.max(1) as f64
            };
            (weight(run) * run.sd).powi(2) / run.present.max(1) as f64 + frequency
        };
        let between = |run: &Spread| {
            let assumed = run.noise(noise) * run.level.abs();
            let by_steps = (SHARE_OF_STEP_SD * run.sd).min(MOST_FROM_STEPS * run.level.abs());
            (weight(run) * assumed.max(by_steps)).powi(2)
        };
        let error = |variance: &dyn Fn(&Spread) -> f64| {
            sides
                .iter()
                .map(|runs| mean(runs.iter().map(variance)) / runs.len().max(1) as f64)
                .sum::<f64>()
                .sqrt()
        };
        let values =
            sides.each_ref().map(|runs| runs.iter().map(|run| weight(run) * run.level).collect::<Vec<_>>());
        let freedom = (values[0].len() + values[1].len()).saturating_sub(2);
        let seen = (squares(&values[0]) + squares(&values[1])) / freedom.max(1) as f64;
        let [usual_before, usual_after] = values.map(mean);
        Self {
            means: sides.each_ref().map(|runs| mean(runs.iter().map(|run| weight(run) * run.mean))),
            usual_effect: usual_after - usual_before,
            tail_error: error(&|run| (weight(run) * run.tail_error).powi(2)),
            assumed_error: error(&|run| within(run) + between(run)),
            within_error: error(&within),
            seen_error: error(&|_| seen),
            freedom,
        }
    }

    pub fn effect(&self) -> f64 {
        self.means[1] - self.means[0]
    }

    /// The truth lies above it, or below it, with this chance. It holds the difference of the means and that of the usual
    /// steps, so neither a stall nor its absence can be trimmed away. Stalls that recur are certain enough to narrow it.
    pub fn interval(&self, chance: f64) -> [f64; 2] {
        let effect = self.effect();
        let margin = self.margin(chance);
        let with_tails = margin.hypot(Normal::ppf(1.0 - chance, 0.0, 1.0) * self.tail_error);
        let low = (effect.min(self.usual_effect) - margin).max(effect - with_tails);
        let high = (effect.max(self.usual_effect) + margin).min(effect + with_tails);
        [low, high]
    }

    /// Half the width of the interval of the usual steps' difference.
    fn margin(&self, chance: f64) -> f64 {
        let level = 1.0 - chance;
        let freedom = self.freedom as f64;
        // What they differ by beyond the assumption is itself known only roughly.
        let excess = (self.seen_error - self.assumed_error).max(0.0);
        let assumed =
            Normal::ppf(level, 0.0, 1.0) * self.assumed_error + StudentsT::ppf(level, freedom + 6.0) * excess;
        let by_runs = || StudentsT::ppf(1.0 - chance / 4.0, freedom) * self.seen_error.max(self.within_error);
        if self.freedom >= TRUSTED_FREEDOM { assumed.min(by_runs()) } else { assumed }
    }
}
