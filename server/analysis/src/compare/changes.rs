//! Matches what the runs have, and gives each difference its interval and its verdict.

use super::noise::{Difference, Spread, assumed_noise, mean, median, robust_sd, spaced};
use super::run_summary::{RunSummary, Series};
use std::collections::BTreeMap;
use tracedock_shared::compare::{Change, Metric, Outcome, Presence, Side, Subject};

/// The chance of a false rise: of each total, and of all the rows of one metric together.
const CHANCE_OF_TOTAL: f64 = 0.001;
const CHANCE_OF_ROWS: f64 = 0.002;
/// A row must also change its metric's total by this share of the threshold to matter.
pub const SHARE_OF_THRESHOLD: f64 = 0.125;
const SMALLEST_WITNESS: f64 = 0.0025;
const SMALLEST_HOST_EFFECT: f64 = 0.05;
const SMALLEST_MEMORY_EFFECT: f64 = 0.05;
/// In percentage points.
const SMALLEST_LATE_EFFECT: f64 = 1.0;
/// With this many kernels or calls, most of which a commit leaves alone, their scatter tells how noisy the machine is.
const MIN_WITNESSES: usize = 8;
/// A step in which something takes this many times its usual time has a stall.
const STALL_FACTOR: f64 = 1.5;
/// When all calls on the host change alike, the machine is the likelier cause. The noise is then taken to be such that the
/// change is this many standard errors, up to a limit beyond what was seen between identical host-bound runs.
const DRIFT_ERRORS: f64 = 1.5;
const MOST_DRIFT_NOISE: f64 = 0.2;
/// A copy shares the bus and the host's memory with whatever else the machine does.
const COPY_NOISE: f64 = 0.06;
const SHOWN_STEPS: usize = 21;

/// For each side, each run's.
type Matched<'a> = [Vec<Option<&'a Series>>; 2];

fn matched<'a>(sides: [&[&'a RunSummary]; 2]) -> BTreeMap<&'a Subject, Matched<'a>> {
    let mut all = BTreeMap::<_, Matched>::new();
    for (side, summaries) in sides.into_iter().enumerate() {
        for (run, series) in summaries
            .iter()
            .enumerate()
            .flat_map(|(run, summary)| summary.series.iter().map(move |series| (run, series)))
        {
            all.entry(&series.subject)
                .or_insert_with(|| sides.map(|summaries| vec![None; summaries.len()]))[side][run] =
                Some(series);
        }
    }
    all
}

/// A kernel that is absent took no time, but a counter or a total that is absent was not measured.
fn spreads(subject: &Subject, matched: &Matched, sides: [&[&RunSummary]; 2]) -> [Vec<Spread>; 2] {
    [0, 1].map(|side| {
        let or_none = |(series, summary): (&Option<&Series>, &&RunSummary)| {
            let none = (subject.metric != Metric::Value && !subject.is_total())
                .then(|| Spread::absent(summary.run.step_count));
            series.map(|series| series.spread.clone()).or(none)
        };
        matched[side].iter().zip(sides[side]).filter_map(or_none).collect()
    })
}

fn size(matched: &Matched) -> f64 {
    matched
        .iter()
        .map(|runs| mean(runs.iter().flatten().map(|series| series.spread.per_step().abs())))
        .fold(0.0, f64::max)
}

/// That of a difference between the sides, where one run's standard deviation is 1.
fn standard_error(matched: &Matched) -> f64 {
    matched.iter().map(|runs| 1.0 / runs.len() as f64).sum::<f64>().sqrt()
}

/// Whether no other row of its metric includes it.
pub fn is_leaf(subject: &Subject) -> bool {
    !subject.path.is_empty() && subject.kind != "marker" && !subject.is_operator()
}

/// What the rows of one metric share. Operators are a family of their own, since they hold the kernels' time again.
struct Family {
    total: f64,
    rows: usize,
    summed_size: f64,
    /// How much its unchanged rows differ between runs, as a share of their value.
    scatter: f64,
    /// The share of that scatter which is left in the total, where the rows differ independently.
    concentration: f64,
    /// The logarithm of the factor by which the usual row changed.
    drift: f64,
}

impl Family {
    fn of(metric: Metric, is_of_operators: bool, all: &BTreeMap<&Subject, Matched>) -> Self {
        let of = |metric| all.iter().filter(move |(subject, _)| subject.metric == metric);
        let total_of =
            |metric| of(metric).find(|(subject, _)| subject.is_total()).map(|(_, matched)| size(matched));
        let total = match metric {
            Metric::GpuTime => total_of(metric),
            _ => total_of(Metric::StepTime).filter(|_| metric.is_time()),
        };
        let ratio = |matched: &Matched| {
            let levels = matched.iter().map(|runs| {
                runs.iter().map(|series| Some(series.as_ref()?.spread.level)).collect::<Option<Vec<_>>>()
            });
            let [before, after] = <[_; 2]>::try_from(levels.collect::<Option<Vec<_>>>()?).ok()?;
            Some((mean(after) / mean(before)).ln()).filter(|ratio| ratio.is_finite())
        };
        let witnesses = of(metric).filter(|(subject, matched)| {
            is_leaf(subject) && total.is_some_and(|total| size(matched) >= SMALLEST_WITNESS * total)
        });
        let squared_sizes: f64 = of(metric)
            .filter(|(subject, _)| is_leaf(subject))
            .map(|(_, matched)| size(matched).powi(2))
            .sum();
        let runs = all.values().next().map_or(1.0, standard_error);
        let ratios: Vec<_> = witnesses.filter_map(|(_, matched)| ratio(matched)).collect();
        let members = || of(metric).filter(|(subject, _)| subject.is_operator() == is_of_operators);
        Self {
            total: total.unwrap_or(0.0),
            concentration: squared_sizes.sqrt() / total.unwrap_or(0.0).max(1.0),
            rows: members().count(),
            summed_size: members().map(|(_, matched)| size(matched)).sum(),
            scatter: if ratios.len() >= MIN_WITNESSES { robust_sd(&ratios) / runs } else { 0.0 },
            drift: if ratios.len() >= MIN_WITNESSES { median(ratios) } else { 0.0 },
        }
    }

    /// Bonferroni's correction, with half of the chance shared out by size, so that many small rows do not hide a large one.
    fn chance(&self, subject: &Subject, size: f64) -> f64 {
        let (evenly, has_sizes) =
            (1.0 / self.rows as f64, subject.metric.is_time() && self.summed_size > 0.0);
        let by_size = if has_sizes { size / self.summed_size } else { evenly };
        if subject.is_total() { CHANCE_OF_TOTAL } else { CHANCE_OF_ROWS * evenly.midpoint(by_size) }
    }
}

/// The smallest change of a metric that matters, as a share of its value.
pub fn least_share(metric: Metric, threshold: f64) -> f64 {
    match metric {
        Metric::GpuTime | Metric::Count | Metric::Value => threshold,
        Metric::StepTime | Metric::HostTime | Metric::IdleTime | Metric::LateFrames | Metric::FrameP95 => {
            threshold.max(SMALLEST_HOST_EFFECT)
        }
        Metric::PeakMemory => threshold.max(SMALLEST_MEMORY_EFFECT),
    }
}

/// `matters` is the smallest effect that does.
fn outcome(metric: Metric, effect: f64, [low, high]: [f64; 2], matters: f64) -> Outcome {
    let has_changed = (low > 0.0 || high < 0.0) && effect.abs() >= matters;
    if has_changed && metric != Metric::Value {
        if effect > 0.0 { Outcome::Regressed } else { Outcome::Improved }
    } else if !has_changed && -matters <= low && high <= matters {
        Outcome::Unchanged
    } else {
        Outcome::Inconclusive
    }
}

/// Whether GPU time is unchanged once collectives are left out. How long those wait is too noisy ever to be `unchanged`,
/// and shows in the step time.
pub fn is_compute_unchanged(sides: [&[&RunSummary]; 2], threshold: f64) -> bool {
    let spreads = sides.map(|side| side.iter().map(|summary| summary.compute.clone()).collect());
    let difference = Difference::new(&spreads, assumed_noise(Metric::GpuTime, true));
    let interval = difference.interval(CHANCE_OF_TOTAL);
    outcome(Metric::GpuTime, difference.effect(), interval, threshold * difference.means[0])
        == Outcome::Unchanged
}

pub fn has_stall(spread: &Spread) -> bool {
    spread.highest() > STALL_FACTOR * spread.level
}

fn side(runs: &[Option<&Series>]) -> Side {
    let mut steps: Vec<_> =
        runs.iter().flatten().flat_map(|series| series.spread.values.iter().copied()).collect();
    steps.sort_by(f64::total_cmp);
    Side {
        steps: spaced(&steps, SHOWN_STEPS),
        place: runs.first().and_then(|series| series.as_ref()?.place.clone()),
    }
}

fn change(
    subject: &Subject,
    matched: &Matched,
    family: &Family,
    sides: [&[&RunSummary]; 2],
    host_drift: f64,
    threshold: f64,
) -> Option<Change> {
    let metric = subject.metric;
    let any = matched.iter().flatten().flatten().next()?;
    let spreads = spreads(subject, matched, sides);
    let mut noise = assumed_noise(metric, subject.is_total());
    noise = if subject.is_total() {
        noise.hypot(family.scatter * family.concentration)
    } else {
        noise.max(family.scatter)
    };
    if metric == Metric::GpuTime && subject.kind == "copy" {
        noise = noise.max(COPY_NOISE);
    } else if matches!(metric, Metric::StepTime | Metric::HostTime) {
        noise =
            noise.max((host_drift.abs() / (DRIFT_ERRORS * standard_error(matched))).min(MOST_DRIFT_NOISE));
    }
    let difference = Difference::new(&spreads, noise);
    let [baseline, candidate] =
        [0, 1].map(|side| if spreads[side].is_empty() { None } else { Some(difference.means[side]) });
    let mut change = Change {
        subject: subject.clone(),
        label: any.label.clone(),
        unit: any.unit.clone(),
        baseline,
        candidate,
        interval: None,
        has_stalls: false,
        netted_under: None,
        verdict: Outcome::Inconclusive,
        presence: match matched.each_ref().map(|runs| runs.iter().any(Option::is_some)) {
            [false, _] => Presence::Appeared,
            [_, false] => Presence::Vanished,
            _ => Presence::Both,
        },
        sides: matched.each_ref().map(|runs| side(runs)),
    };
    let effect = difference.effect();
    let (Some(baseline), Some(_)) = (baseline, candidate) else {
        return Some(change).filter(|_| effect.is_finite());
    };
    let [mut low, mut high] = difference.interval(family.chance(subject, size(matched)));
    if !(low + high).is_finite() {
        return None;
    } else if metric != Metric::Value {
        // Nothing can shrink by more than all of it.
        low = low.max(-baseline);
    }
    let share = least_share(metric, threshold);
    let least = if metric == Metric::LateFrames {
        high = high.min(100.0 - baseline);
        SMALLEST_LATE_EFFECT
    } else {
        SHARE_OF_THRESHOLD * share * family.total
    };
    let matters = (share * baseline.abs()).max(least);
    change.interval = Some([low, high]);
    change.verdict = outcome(metric, effect, [low, high], matters);

    let from_stalls = effect - difference.usual_effect;
    let [slower_side, other_side] =
        [effect > 0.0, effect <= 0.0].map(|is_candidate| &spreads[usize::from(is_candidate)]);
    // A slow first step that both sides have weighs more in the shorter run, and is nothing new.
    let excess = |runs: &[Spread]| mean(runs.iter().map(Spread::excess));
    change.has_stalls = metric.is_time()
        && metric != Metric::IdleTime
        && effect.abs() >= matters
        && from_stalls * effect.signum() >= (share * family.total).max(matters)
        && slower_side.iter().any(has_stall)
        && excess(slower_side) > STALL_FACTOR * excess(other_side);
    Some(change)
}

/// `threshold` is the smallest effect that matters, as a share of a row's own value.
pub fn changes(sides: [&[&RunSummary]; 2], threshold: f64) -> Vec<Change> {
    let all = matched(sides);
    let mut families = BTreeMap::new();
    let on_host = Family::of(Metric::HostTime, false, &all);
    let host_drift = on_host.drift;
    families.insert((Metric::HostTime, false), on_host);
    let have_operators = [0, 1].map(|side| {
        all.iter()
            .any(|(subject, matched)| subject.is_operator() && matched[side].iter().any(Option::is_some))
    });
    let mut changes = Vec::new();
    for (subject, matched) in &all {
        let key = (subject.metric, subject.is_operator());
        let family = families.entry(key).or_insert_with(|| Family::of(key.0, key.1, &all));
        let Some(mut change) = change(subject, matched, family, sides, host_drift, threshold) else {
            continue;
        };
        if change.presence != Presence::Both && have_operators == [true; 2] {
            change.netted_under =
                matched.iter().flatten().flatten().find_map(|series| series.operator.clone());
        }
        changes.push(change);
    }
    changes
}
