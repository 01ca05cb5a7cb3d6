//! What a comparison comes to as a whole.

use super::changes::{SHARE_OF_THRESHOLD, changes, is_compute_unchanged, is_leaf};
use super::doubts::{self, NOTABLE_GROWTH, Sides, total};
use super::headline::{MOSTLY, headline};
use super::noise::mean;
use super::run_summary::{Note, RunSummary};
use super::runs;
use std::collections::BTreeMap;
use tracedock_shared::compare::{Change, Comparison, Metric, NoteCode, Outcome, Presence};

/// Of times, and of counts and counters.
const MAX_CHANGES: [usize; 2] = [1500, 500];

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

/// Whether these rows together moved in the direction of `sign`, with no others making up for it, as they do when one
/// kernel replaces another.
fn has_net_change(rows: &[&Change], sign: f64, threshold: f64, least: f64) -> bool {
    let is_one_sided = |change: &Change| change.presence != Presence::Both;
    let has_moved = |change: &Change| matches!(change.verdict, Outcome::Regressed | Outcome::Improved);
    let moved = || rows.iter().filter(|change| is_one_sided(change) || has_moved(change));
    let margin_of = |change: &Change| change.interval.map_or(0.0, |[low, high]| (high - low) / 2.0);
    let margin = moved().map(|change| margin_of(change).powi(2)).sum::<f64>().sqrt();
    let own_least = threshold * moved().filter_map(|change| change.baseline).sum::<f64>();
    let beyond_noise = rows.iter().filter(|change| is_one_sided(change) || change.is_beyond_noise());
    sign * moved().map(|change| change.effect()).sum::<f64>() > margin.max(own_least)
        && sign * beyond_noise.map(|change| change.effect()).sum::<f64>() >= least
        && rows.iter().any(|change| has_moved(change) && sign * change.effect() > 0.0)
}

/// One slower kernel is lost in the total's noise, but not in its own, so the kernels can decide the total's verdict.
fn gpu_outcome(sides: Sides, total: &Change, changes: &[Change], threshold: f64) -> Outcome {
    let (Outcome::Unchanged | Outcome::Inconclusive, Some(baseline), Some(interval)) =
        (total.verdict, total.baseline, total.interval)
    else {
        return total.verdict;
    };
    let rows = || {
        changes.iter().filter(|change| {
            change.subject.metric == Metric::GpuTime
                && !change.subject.is_total()
                && !change.subject.is_operator()
        })
    };
    let by_position: Vec<_> = rows().filter(|change| is_leaf(&change.subject)).collect();
    let by_name: Vec<_> = rows().filter(|change| change.subject.path.is_empty()).collect();
    let least = SHARE_OF_THRESHOLD * threshold * baseline;
    let has_moved = |sign: f64| {
        [&by_position, &by_name].into_iter().any(|rows| has_net_change(rows, sign, threshold, least))
    };
    let has_collectives = sides
        .concat()
        .iter()
        .filter_map(|summary| summary.total(Metric::GpuTime))
        .any(|gpu| gpu.collective_share > 0.0);
    if interval[1] > 0.0 && has_moved(1.0) {
        Outcome::Regressed
    } else if total.effect() < 0.0 && has_moved(-1.0) {
        Outcome::Improved
    } else if has_collectives
        && !total.has_stalls
        && total.effect().abs() < NOTABLE_GROWTH * baseline
        && is_compute_unchanged(sides, threshold)
    {
        Outcome::Unchanged
    } else {
        total.verdict
    }
}

/// Leaves out counts that stayed, a name's sum over all ranges where that says nothing new, and an operator's only shape.
fn listed(mut changes: Vec<Change>) -> (Vec<Change>, usize) {
    let mut positions = BTreeMap::<_, (usize, bool)>::new();
    for change in
        changes.iter().filter(|change| change.subject.metric == Metric::GpuTime && is_leaf(&change.subject))
    {
        let (count, is_reported) = positions.entry(change.subject.name.clone()).or_default();
        (*count, *is_reported) = (*count + 1, *is_reported || change.is_finding());
    }
    let mut shape_counts = BTreeMap::<_, usize>::new();
    for change in changes.iter().filter(|change| change.subject.is_operator()) {
        if let Some(name) = change.subject.ranges().first() {
            *shape_counts.entry(name.clone()).or_default() += 1;
        }
    }
    changes.retain(|Change { subject, baseline, candidate, .. }| match subject.metric {
        Metric::Count => baseline != candidate,
        _ if subject.is_operator() => subject.ranges().first().is_none_or(|name| shape_counts[name] > 1),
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

/// Times by their effect, then counts, then counters by their relative change.
fn sort(changes: &mut [Change]) {
    let weight = |change: &Change| match change.subject.metric {
        Metric::Value => (2, f64::from(change.is_finding()) * 10.0 + change.effect().abs() / change.scale()),
        metric => (u8::from(!metric.is_time()), change.effect().abs()),
    };
    changes.sort_by(|a, b| {
        let ((a_group, a_size), (b_group, b_size)) = (weight(a), weight(b));
        a_group
            .cmp(&b_group)
            .then(b_size.total_cmp(&a_size))
            .then(a.subject.path.len().cmp(&b.subject.path.len()))
    });
}

/// The total that the verdict rests on: frames that got worse, a time that grew, or peak memory if it grew; else frames or a
/// time that improved; else GPU time, or step time without it.
fn decisive<'a>(sides: Sides, changes: &'a [Change]) -> Option<&'a Change> {
    let [before, after] = sides.map(|side| {
        mean(
            side.iter()
                .filter_map(|summary| summary.total(Metric::GpuTime))
                .map(|gpu| gpu.per_step() * gpu.collective_share),
        )
    });
    let is_waiting =
        total(changes, Metric::GpuTime).is_some_and(|gpu| (after - before) / gpu.effect() > MOSTLY);
    let totals = || {
        [Metric::GpuTime, Metric::StepTime, Metric::HostTime]
            .into_iter()
            .filter_map(|metric| total(changes, metric))
    };
    // GPU time that moved only in collectives follows some rank's step, which is then the one to explain.
    let with = |verdict| {
        totals()
            .filter(|change| change.verdict == verdict)
            .min_by_key(|change| is_waiting && change.subject.metric == Metric::GpuTime)
    };
    let grown_memory =
        total(changes, Metric::PeakMemory).filter(|memory| memory.verdict == Outcome::Regressed);
    let of_frames = |verdict| {
        let metrics = [Metric::LateFrames, Metric::FrameP95].into_iter();
        metrics.filter_map(|metric| total(changes, metric)).find(|change| change.verdict == verdict)
    };
    // Users of an app see its frames, and not its steps.
    let worse = of_frames(Outcome::Regressed).or(with(Outcome::Regressed)).or(grown_memory);
    worse.or(of_frames(Outcome::Improved)).or(with(Outcome::Improved)).or(totals().next())
}

/// The verdict and its headline. Neither `unchanged` nor `improved` is said where a plain total says otherwise.
fn judge(sides: Sides, changes: &[Change], threshold: f64, notes: &mut Vec<Note>) -> (Outcome, String) {
    let Some(mut decisive) = decisive(sides, changes) else {
        return (
            Outcome::Inconclusive,
            "The captures have no times, so only their counters are compared.".to_owned(),
        );
    };
    let mut verdict = decisive.verdict;
    if matches!(verdict, Outcome::Unchanged | Outcome::Improved)
        && let Some(growing) = doubts::growing_total(changes, decisive, threshold)
    {
        decisive = growing;
        verdict = Outcome::Inconclusive;
    }
    let step_time = total(changes, Metric::StepTime);
    if let Some(stalled) = step_time.filter(|step| step.has_stalls && verdict == Outcome::Inconclusive) {
        decisive = stalled;
    }
    let stall = step_time.into_iter().chain([decisive]).find_map(|total| doubts::stall(total, sides));
    if stall.is_none() && verdict == Outcome::Inconclusive {
        notes.push(doubts::what_would_decide(decisive, sides[0].len().min(sides[1].len()), threshold));
    }
    notes.extend(stall);
    let outside = doubts::growth_outside_steps(sides, threshold);
    if outside.is_empty() {
        notes.extend(doubts::share_outside_steps(&sides.concat()));
    } else if verdict != Outcome::Regressed {
        verdict = Outcome::Inconclusive;
    }
    notes.extend(outside);
    let unmatched = doubts::unmatched_work(&sides.concat());
    if unmatched.is_some() {
        verdict = Outcome::Inconclusive;
    }
    notes.extend(unmatched);
    let is_wait = |name: &String| sides.iter().copied().flatten().any(|summary| summary.waits.contains(name));
    (verdict, headline(decisive, changes, is_wait))
}

pub fn compare(baseline: &[RunSummary], candidate: &[RunSummary], options: Options) -> Comparison {
    let threshold = options.threshold / 100.0;
    let mut left_out = Vec::new();
    let baseline = runs::without_duplicates(baseline, &mut left_out);
    let baseline = runs::without_outliers(baseline, &mut left_out);
    let candidate = runs::without_duplicates(candidate, &mut left_out);
    let sides = [&baseline[..], &candidate[..]];

    let mut changes = changes(sides, threshold);
    sort(&mut changes);
    if let Some(index) = changes
        .iter()
        .position(|change| change.subject.is_total() && change.subject.metric == Metric::GpuTime)
    {
        changes[index].verdict = gpu_outcome(sides, &changes[index], &changes, threshold);
    }

    let mut notes = doubts::obstacles(&sides.concat(), &changes);
    let is_blocked = !notes.is_empty() && !options.ignores_differences;
    let mut reasons = Vec::new();
    let (mut verdict, mut headline) = judge(sides, &changes, threshold, &mut reasons);
    if is_blocked {
        let text = "So a change need not be the program's. Record again in the same way, or add --ignore-differences.";
        notes.push((NoteCode::Blocked, text.to_owned()));
        reasons.retain(|(code, _)| *code != NoteCode::Undecided);
        verdict = Outcome::Inconclusive;
        if let Some(broken) = sides.concat().iter().find(|summary| summary.trust.error.is_some()) {
            headline = format!("The times of {} cannot be trusted.", broken.run.name);
            reasons.clear();
        }
    }
    notes.extend(reasons);
    notes.extend(doubts::remarks(sides, &changes, verdict, threshold));
    notes.extend(left_out);

    let (note_codes, notes) = notes.into_iter().unzip();
    let (changes, omitted) = listed(changes);
    let [baseline, candidate] = sides.map(|side| side.iter().map(|summary| summary.run.clone()).collect());
    Comparison { verdict, headline, notes, note_codes, changes, omitted, baseline, candidate, url: None }
}
