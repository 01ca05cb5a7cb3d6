//! Matches what the runs have, and gives each difference its interval and its verdict.

use super::noise::{Difference, assumed_noise, mean, robust_sd, spaced};
use super::{Profile, Series, Spread};
use std::collections::BTreeMap;
use tracedock_shared::compare::{Change, Metric, Outcome, Presence, Side, Subject};

/// The chance of a false rise: of each total, and of all the rows of one metric together.
const CHANCE_OF_TOTAL: f64 = 0.001;
const CHANCE_OF_ROWS: f64 = 0.002;
/// A row must also change its metric's total by this share of the threshold to matter.
pub const SHARE_OF_THRESHOLD: f64 = 0.125;
const SMALLEST_WITNESS: f64 = 0.0025;
const SMALLEST_HOST_EFFECT: f64 = 0.05;
/// With this many kernels or calls, most of which a commit leaves alone, their scatter tells how noisy the machine is.
const MIN_WITNESSES: usize = 8;
const SHOWN_STEPS: usize = 21;

/// For each side, each run's.
type Matched<'a> = [Vec<Option<&'a Series>>; 2];

fn matched(sides: [&[Profile]; 2]) -> BTreeMap<&Subject, Matched<'_>> {
    let mut all = BTreeMap::<_, Matched>::new();
    for (side, profiles) in sides.into_iter().enumerate() {
        for (run, series) in profiles
            .iter()
            .enumerate()
            .flat_map(|(run, profile)| profile.series.iter().map(move |series| (run, series)))
        {
            all.entry(&series.subject).or_insert_with(|| sides.map(|profiles| vec![None; profiles.len()]))
                [side][run] = Some(series);
        }
    }
    all
}

/// A kernel that is absent took no time, but a counter or a total that is absent was not measured.
fn spreads(subject: &Subject, matched: &Matched, sides: [&[Profile]; 2]) -> [Vec<Spread>; 2] {
    [0, 1].map(|side| {
        let or_none = |(series, profile): (&Option<&Series>, &Profile)| {
            let none = (subject.metric != Metric::Value && !subject.is_total())
                .then(|| Spread::absent(profile.run.step_count));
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

/// Whether no other row of its metric includes it.
pub fn is_leaf(subject: &Subject) -> bool {
    !subject.path.is_empty() && subject.kind != "marker"
}

/// What the rows of one metric share.
struct Family {
    total: f64,
    rows: usize,
    summed_size: f64,
    /// How much its unchanged rows differ between runs, as a share of their value.
    scatter: f64,
}

impl Family {
    fn of(metric: Metric, all: &BTreeMap<&Subject, Matched>) -> Self {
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
            let runs = (1.0 / before.len() as f64 + 1.0 / after.len() as f64).sqrt();
            Some((mean(after) / mean(before)).ln() / runs).filter(|ratio| ratio.is_finite())
        };
        let witnesses = of(metric).filter(|(subject, matched)| {
            is_leaf(subject) && total.is_some_and(|total| size(matched) >= SMALLEST_WITNESS * total)
        });
        let ratios: Vec<_> = witnesses.filter_map(|(_, matched)| ratio(matched)).collect();
        Self {
            total: total.unwrap_or(0.0),
            rows: of(metric).count(),
            summed_size: of(metric).map(|(_, matched)| size(matched)).sum(),
            scatter: if ratios.len() >= MIN_WITNESSES { robust_sd(&ratios) } else { 0.0 },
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

/// `matters` is the smallest effect that does.
fn outcome(metric: Metric, effect: f64, margin: f64, matters: f64) -> Outcome {
    match effect.abs() > margin && effect.abs() >= matters {
        true if metric == Metric::Value => Outcome::Inconclusive,
        true if effect > 0.0 => Outcome::Regressed,
        true => Outcome::Improved,
        false if effect.abs() + margin <= matters => Outcome::Unchanged,
        false => Outcome::Inconclusive,
    }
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

/// `threshold` is the smallest effect that matters, as a share of a row's own value.
pub fn changes(sides: [&[Profile]; 2], threshold: f64) -> Vec<Change> {
    let (all, mut families) = (matched(sides), BTreeMap::new());
    let change = |(&subject, matched): (&&Subject, &Matched)| {
        let (metric, any) = (subject.metric, matched.iter().flatten().flatten().next()?);
        let (family, spreads) = (
            &*families.entry(metric).or_insert_with(|| Family::of(metric, &all)),
            spreads(subject, matched, sides),
        );
        let difference =
            Difference::new(&spreads, assumed_noise(metric, subject.is_total()).max(family.scatter));
        let ([baseline, candidate], margin) =
            (difference.means, difference.margin(family.chance(subject, size(matched))));
        let own_share = if matches!(metric, Metric::GpuTime | Metric::Count | Metric::Value) {
            threshold
        } else {
            threshold.max(SMALLEST_HOST_EFFECT)
        };
        let (effect, matters) = (
            candidate - baseline,
            (own_share * baseline.abs()).max(SHARE_OF_THRESHOLD * own_share * family.total),
        );
        let presence = match matched.each_ref().map(|runs| runs.iter().any(Option::is_some)) {
            [false, _] => Presence::Appeared,
            [_, false] => Presence::Vanished,
            _ => Presence::Both,
        };
        let is_measured = spreads.iter().all(|runs| !runs.is_empty());
        (effect + margin).is_finite().then(|| Change {
            subject: subject.clone(),
            label: any.label.clone(),
            unit: any.unit.clone(),
            baseline,
            candidate,
            interval: [effect - margin, effect + margin],
            verdict: if is_measured {
                outcome(metric, effect, margin, matters)
            } else {
                Outcome::Inconclusive
            },
            presence,
            sides: matched.each_ref().map(|runs| side(runs)),
        })
    };
    all.iter().filter_map(change).collect()
}
