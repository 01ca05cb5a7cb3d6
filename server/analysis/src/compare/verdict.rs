//! What a comparison comes to as a whole.

use super::changes::{SHARE_OF_THRESHOLD, changes, is_leaf};
use super::noise::{assumed_noise, median, robust_sd};
use super::{Profile, facts};
use std::collections::{BTreeMap, BTreeSet};
use tracedock_shared::compare::{Change, Comparison, Metric, Outcome, Presence};
use tracedock_shared::text::shortened;
use tracedock_shared::units;

const MAX_CHANGES: [usize; 2] = [1500, 500];
/// Programs that have less of their names in common are not the same.
const MIN_LIKENESS: f64 = 0.1;
const OUTLIER_SDS: f64 = 8.0;
const NOTED_OUTSIDE_SHARE: f64 = 0.2;

#[derive(Debug, Clone, Copy)]
pub struct Options {
    /// The smallest change that matters, in percent.
    pub threshold: f64,
    /// Gives a verdict even where devices differ, or a capture cannot be trusted.
    pub ignores_differences: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { threshold: 2.0, ignores_differences: false }
    }
}

impl Options {
    pub fn parse_threshold(text: &str) -> Result<f64, String> {
        let percent = text
            .trim()
            .trim_end_matches('%')
            .parse()
            .ok()
            .filter(|percent: &f64| *percent > 0.0 && percent.is_finite());
        percent
            .ok_or_else(|| format!("The threshold is a percentage above 0, such as 2, and {text:?} is not."))
    }
}

fn total(changes: &[Change], metric: Metric) -> Option<&Change> {
    changes.iter().find(|change| change.subject.is_total() && change.subject.metric == metric)
}

/// One slower kernel is lost in the total's noise, but not in its own. It counts unless others make up for it, as they
/// do when one kernel replaces another.
fn gpu_outcome(total: &Change, changes: &[Change], threshold: f64) -> Outcome {
    let least = SHARE_OF_THRESHOLD * threshold * total.baseline;
    let of_gpu = || {
        changes.iter().filter(|change| change.subject.metric == Metric::GpuTime && !change.subject.is_total())
    };
    let by_position: Vec<_> = of_gpu().filter(|change| is_leaf(&change.subject)).collect();
    let by_name: Vec<_> = of_gpu().filter(|change| change.subject.path.is_empty()).collect();
    let has_moved = |wanted: Outcome, sign: f64| {
        let is_net = |rows: &Vec<&Change>| {
            let sum = |is_counted: &dyn Fn(&Change) -> bool, part: &dyn Fn(&Change) -> f64| {
                let counted =
                    rows.iter().filter(|change| change.presence != Presence::Both || is_counted(change));
                counted.map(|change| part(change)).sum::<f64>()
            };
            let matters = |change: &Change| matches!(change.verdict, Outcome::Regressed | Outcome::Improved);
            let margin = sum(&matters, &|change| (change.interval[1] - change.effect()).powi(2)).sqrt();
            let own_least = threshold * sum(&matters, &|change| change.baseline);
            sign * sum(&matters, &Change::effect) > margin.max(own_least)
                && sign * sum(&Change::is_beyond_noise, &Change::effect) >= least
                && rows.iter().any(|change| change.verdict == wanted)
        };
        total.interval.iter().any(|bound| sign * bound > 0.0)
            && [&by_position, &by_name].into_iter().any(is_net)
    };
    match total.verdict {
        Outcome::Regressed | Outcome::Improved => total.verdict,
        _ if total.presence != Presence::Both => Outcome::Inconclusive,
        _ if has_moved(Outcome::Regressed, 1.0) => Outcome::Regressed,
        _ if has_moved(Outcome::Improved, -1.0) => Outcome::Improved,
        undecided => undecided,
    }
}

/// Why no verdict can be given, whatever the times are.
fn obstacles(all: &[&Profile], changes: &[Change]) -> Vec<String> {
    let faults = all.iter().filter_map(|profile| {
        Some(format!("{} failed the integrity check: {}", profile.run.name, profile.fault.as_ref()?))
    });
    let mut obstacles: Vec<_> = facts::differences(all).into_iter().chain(faults).collect();
    let steps: BTreeSet<_> =
        all.iter().map(|profile| profile.run.step.as_deref().map(|step| shortened(step, 60))).collect();
    if steps.len() > 1 {
        let names: Vec<_> = steps.iter().map(|step| step.as_deref().unwrap_or("nothing")).collect();
        obstacles.push(format!(
            "The captures repeat different things: {}. Name a step that all have with --step.",
            names.join("; ")
        ));
    }
    let mut is_shared = BTreeMap::<_, bool>::new();
    for change in changes.iter().filter(|change| !change.subject.is_total()) {
        *is_shared.entry(&change.subject.name).or_default() |= change.presence == Presence::Both;
    }
    if (is_shared.values().filter(|is_shared| **is_shared).count() as f64)
        < MIN_LIKENESS * is_shared.len() as f64
    {
        obstacles.push(
            "The captures have hardly a name in common, so they seem to be of different programs.".to_owned(),
        );
    }
    obstacles
}

fn what_would_decide(undecided: &Change, runs: usize, threshold: f64) -> String {
    let (margin, effect) = ((undecided.interval[1] - undecided.interval[0]) / 2.0, undecided.effect().abs());
    let matters = undecided.baseline
        * if undecided.subject.metric == Metric::GpuTime { threshold } else { threshold.max(0.05) };
    let wanted_margin = if effect >= matters { effect } else { matters - effect };
    // From four on each side the runs' own spread counts, which is often less than what was assumed.
    let needed = (runs as f64 * (margin / wanted_margin).powi(2)).ceil().max(runs as f64 + 1.0);
    let remedy = match needed <= 20.0 {
        true => format!("About {needed} runs on each side would decide it"),
        false => {
            "Five or more runs on each side, on a quiet machine with fixed clocks, may decide it".to_owned()
        }
    };
    match undecided.presence {
        Presence::Both => format!(
            "{} changed by {}, which noise could explain. {remedy}, or a larger --threshold.",
            undecided.label,
            undecided.interval_text()
        ),
        _ => format!("{} is measured on one side only. Record both in the same way.", undecided.label),
    }
}

/// The total that moved, and the deepest range and the kernel or call that hold most of that.
fn headline(moved: &Change, verdict: Outcome, changes: &[Change]) -> String {
    let metric = if moved.subject.metric == Metric::GpuTime { Metric::GpuTime } else { Metric::HostTime };
    let parts = || {
        changes.iter().filter(|change| {
            change.subject.metric == metric
                && change.verdict == verdict
                && change.is_finding()
                && !change.subject.is_total()
        })
    };
    let ranges = parts().filter(|change| {
        change.subject.kind == "marker" && change.effect().abs() >= 0.7 * moved.effect().abs()
    });
    let (range, leaf) = (
        ranges.max_by_key(|change| change.subject.path.len()),
        parts().find(|change| change.subject.kind != "marker"),
    );
    let named =
        |change: &Change| format!("{} ({})", shortened(&change.label, 70), change.signed(change.effect()));
    let culprit = range
        .map(|range| format!(" Most of that is in {}.", named(range)))
        .or(leaf.map(|leaf| format!(" The largest part is {}.", named(leaf))));
    let (before, after) = (moved.quantity(moved.baseline), moved.quantity(moved.candidate));
    format!(
        "{} went from {before} to {after} ({}).{}",
        moved.label,
        moved.relative(),
        culprit.unwrap_or_default()
    )
}

/// Leaves out counts that stayed, and a name's sum over all ranges where that says nothing new.
fn listed(mut changes: Vec<Change>) -> (Vec<Change>, usize) {
    let mut positions = BTreeMap::<_, (usize, bool)>::new();
    for change in
        changes.iter().filter(|change| change.subject.metric == Metric::GpuTime && is_leaf(&change.subject))
    {
        let (count, is_reported) = positions.entry(change.subject.name.clone()).or_default();
        (*count, *is_reported) = (*count + 1, *is_reported || change.is_finding());
    }
    changes.retain(|Change { subject, baseline, candidate, .. }| match subject.metric {
        Metric::Count => baseline != candidate,
        _ => {
            !subject.path.is_empty()
                || subject.is_total()
                || matches!(positions.get(&subject.name), Some((2.., false)))
        }
    });
    let (before, mut room) = (changes.len(), MAX_CHANGES);
    changes.retain(|change| {
        let room = &mut room[usize::from(!change.subject.metric.is_time())];
        *room = room.saturating_sub(1);
        *room > 0 || change.subject.is_total()
    });
    let omitted = before - changes.len();
    (changes, omitted)
}

/// One run far from the others, such as a regression that was since reverted, would make any change look like noise.
fn without_outliers(baseline: &[Profile]) -> (Vec<Profile>, Vec<String>) {
    let level = |profile: &Profile, metric| {
        let total =
            profile.series.iter().find(|series| series.subject.is_total() && series.subject.metric == metric);
        total.map(|total| total.spread.per_step())
    };
    let levels = [Metric::GpuTime, Metric::StepTime].into_iter().find_map(|metric| {
        Some((metric, baseline.iter().map(|profile| level(profile, metric)).collect::<Option<Vec<_>>>()?))
    });
    let Some((metric, levels)) = levels.filter(|_| baseline.len() >= 3) else {
        return (baseline.to_vec(), Vec::new());
    };
    let middle = median(levels.clone());
    let reach = OUTLIER_SDS * robust_sd(&levels).max(assumed_noise(metric, true) * middle);
    let (kept, others): (Vec<_>, Vec<_>) =
        baseline.iter().zip(levels).partition(|(_, level)| (level - middle).abs() <= reach);
    let note = |(profile, level): (&Profile, f64)| {
        let [own, usual] = [level, middle].map(units::duration);
        format!(
            "{} is left out of the baseline: {} is {own} there, and {usual} in the others.",
            profile.run.name,
            metric.title()
        )
    };
    (kept.into_iter().map(|(profile, _)| profile.clone()).collect(), others.into_iter().map(note).collect())
}

pub fn compare(baseline: &[Profile], candidate: &[Profile], options: Options) -> Comparison {
    let (baseline, left_out) = without_outliers(baseline);
    let baseline = &baseline[..];
    let (all, threshold): (Vec<_>, _) =
        (baseline.iter().chain(candidate).collect(), options.threshold / 100.0);
    let mut changes = changes([baseline, candidate], threshold);
    let weight = |change: &Change| match change.subject.metric {
        Metric::Value => (
            2,
            f64::from(change.is_finding()) * 10.0
                + change.effect().abs()
                    / change.baseline.abs().max(change.candidate.abs()).max(f64::MIN_POSITIVE),
        ),
        metric => (u8::from(!metric.is_time()), change.effect().abs()),
    };
    changes.sort_by(|a, b| {
        weight(a)
            .0
            .cmp(&weight(b).0)
            .then(weight(b).1.total_cmp(&weight(a).1))
            .then(a.subject.path.len().cmp(&b.subject.path.len()))
    });
    let gpu = total(&changes, Metric::GpuTime).map(|gpu| (gpu, gpu_outcome(gpu, &changes, threshold)));
    let others =
        [Metric::StepTime, Metric::HostTime].into_iter().filter_map(|metric| total(&changes, metric));
    let totals: Vec<_> = gpu.into_iter().chain(others.map(|change| (change, change.verdict))).collect();
    let with = |wanted| totals.iter().find(|(_, outcome)| *outcome == wanted);
    let (mut notes, decisive) =
        (obstacles(&all, &changes), with(Outcome::Regressed).or(with(Outcome::Improved)).or(totals.first()));
    let is_blocked = !notes.is_empty() && !options.ignores_differences;
    if is_blocked {
        notes.push("So a change need not be the program's. Record again in the same way, or add --ignore-differences.".to_owned());
    }
    let (verdict, headline) = match decisive {
        Some((change, outcome)) => (*outcome, headline(change, *outcome, &changes)),
        None => (
            Outcome::Inconclusive,
            "The captures have no times, so only their counters are compared.".to_owned(),
        ),
    };
    let undecided = decisive.filter(|_| verdict == Outcome::Inconclusive && !is_blocked);
    notes.extend(
        undecided
            .map(|(change, _)| what_would_decide(change, baseline.len().min(candidate.len()), threshold)),
    );
    if decisive.is_some() && all.iter().all(|profile| profile.run.step.is_none()) {
        notes.push("No repeating step was found, so whole captures are compared, and must be of the same length. Name one with --step.".to_owned());
    }
    notes.extend(left_out);
    let outside = all.iter().map(|profile| profile.outside_share).fold(0.0, f64::max);
    notes.extend((outside >= NOTED_OUTSIDE_SHARE).then(|| {
        format!("Up to {:.0}% of GPU time is outside the steps, and is not compared.", 100.0 * outside)
    }));
    let ((changes, omitted), runs) =
        (listed(changes), |side: &[Profile]| side.iter().map(|profile| profile.run.clone()).collect());
    let verdict = if is_blocked { Outcome::Inconclusive } else { verdict };
    Comparison {
        verdict,
        headline,
        notes,
        changes,
        omitted,
        baseline: runs(baseline),
        candidate: runs(candidate),
        url: None,
    }
}
