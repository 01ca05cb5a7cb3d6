//! What keeps a comparison from a verdict, and what a reader should bear in mind beside one.

use super::changes::{has_stall, least_share};
use super::facts;
use super::noise::mean;
use super::run_summary::{Note, RunSummary};
use std::collections::{BTreeMap, BTreeSet};
use tracedock_shared::compare::{Change, Metric, NoteCode, Outcome, Presence};
use tracedock_shared::text::shortened;
use tracedock_shared::units::{counted, duration};

/// Programs that have less of their names in common are not the same.
const MIN_LIKENESS: f64 = 0.1;
const NOTED_OUTSIDE_SHARE: f64 = 0.2;
/// A step that grew by this share is never `unchanged`, however noisy the host. The same holds for a step with its pause.
pub const NOTABLE_GROWTH: f64 = 0.15;
/// The same for late frames, in percentage points.
const NOTABLE_LATE_POINTS: f64 = 2.0;
/// A growth within noise casts no doubt on a gain unless it is this share of it.
const SHARE_OF_GAIN: f64 = 0.05;
/// A recording that starts and stops in mid-step has up to this many steps' work outside its steps.
const CUT_STEPS: f64 = 2.0;
/// Start-up varies this much from run to run.
const START_UP_NOISE: f64 = 0.25;

pub type Sides<'a> = [&'a [&'a RunSummary]; 2];

pub fn total(changes: &[Change], metric: Metric) -> Option<&Change> {
    changes.iter().find(|change| change.subject.is_total() && change.subject.metric == metric)
}

/// Missing work looks like a speed-up. Runs that all trace the host alone can be compared as such.
fn doubtful_gpu_time(all: &[&RunSummary]) -> Vec<Note> {
    let has_gpu_time =
        |summary: &RunSummary| per_step(summary, Metric::GpuTime) + summary.outside_gpu_time > 0.0;
    if !all.iter().any(|summary| has_gpu_time(summary)) {
        return Vec::new();
    }
    let note = |summary: &&RunSummary| match &summary.trust.doubt {
        Some(doubt) => Some((
            NoteCode::FailedIntegrity,
            format!("The GPU time of {} is in doubt: {doubt}", summary.run.name),
        )),
        None if has_gpu_time(summary) => None,
        None => Some((
            NoteCode::SetupDiffers,
            format!("{} has no GPU time, and another capture has.", summary.run.name),
        )),
    };
    all.iter().filter_map(note).collect()
}

/// One kernel can begin each round of an inner loop in one capture, and each replay of a graph in another.
fn other_loop(all: &[&RunSummary]) -> Option<Note> {
    const FACTOR: f64 = 2.0;
    let sizes = || all.iter().filter_map(|summary| Some((summary.unmarked_step_size?, &summary.run)));
    let (small_size, small) = sizes().min_by(|a, b| a.0.total_cmp(&b.0))?;
    let (large_size, large) = sizes().max_by(|a, b| a.0.total_cmp(&b.0))?;
    if large_size < FACTOR * small_size || (small.step_count as f64) < FACTOR * large.step_count as f64 {
        return None;
    }
    let text = format!(
        "No range marks the steps, and those that were found are of different loops: {} of {small_size:.0} kernels in {}, \
         but {} of {large_size:.0} in {}. Put a range around each step, or call the profiler's `step()`.",
        small.step_count, small.name, large.step_count, large.name
    );
    Some((NoteCode::StepsDiffer, text))
}

/// A missing rank may be the slowest. Runs that all leave out the same ranks can be compared as such.
fn unequal_omissions(all: &[&RunSummary]) -> Vec<Note> {
    if all.windows(2).all(|pair| pair[0].trust.omission == pair[1].trust.omission) {
        return Vec::new();
    }
    let note = |summary: &&RunSummary| {
        let omission = summary.trust.omission.as_ref()?;
        Some((NoteCode::FailedIntegrity, format!("{} is incomplete: {omission}", summary.run.name)))
    };
    all.iter().filter_map(note).collect()
}

/// Why no verdict can be given, whatever the times are.
pub fn obstacles(all: &[&RunSummary], changes: &[Change]) -> Vec<Note> {
    let mut notes: Vec<_> =
        facts::differences(all).into_iter().map(|text| (NoteCode::SetupDiffers, text)).collect();
    for summary in all {
        if let Some(error) = &summary.trust.error {
            notes.push((
                NoteCode::FailedIntegrity,
                format!("{} failed the integrity check: {error}", summary.run.name),
            ));
        }
    }
    notes.extend(doubtful_gpu_time(all));
    notes.extend(unequal_omissions(all));
    let steps: BTreeSet<_> =
        all.iter().map(|summary| summary.run.step.as_deref().map(|step| shortened(step, 60))).collect();
    if steps.len() > 1 {
        let names: Vec<_> = steps.iter().map(|step| step.as_deref().unwrap_or("nothing")).collect();
        let text = format!(
            "The captures repeat different things: {}. Name a step that all have with --step.",
            names.join("; ")
        );
        notes.push((NoteCode::StepsDiffer, text));
    }
    notes.extend(other_loop(all));
    let mut is_shared = BTreeMap::<_, bool>::new();
    for change in changes.iter().filter(|change| !change.subject.is_total()) {
        // A draw's counters depend on what was collected, and say nothing about the program.
        let subject = &change.subject;
        let name = if subject.kind == "draw" { subject.path.first() } else { None };
        *is_shared.entry(name.unwrap_or(&subject.name)).or_default() |= change.presence == Presence::Both;
    }
    let shared = is_shared.values().filter(|is_shared| **is_shared).count();
    if (shared as f64) < MIN_LIKENESS * is_shared.len() as f64 {
        let text = "The captures have hardly a name in common, so they seem to be of different programs.";
        notes.push((NoteCode::ProgramsDiffer, text.to_owned()));
    }
    notes
}

pub fn what_would_decide(undecided: &Change, runs: usize, threshold: f64) -> Note {
    let (Some(baseline), Some([low, high])) = (undecided.baseline, undecided.interval) else {
        let text = format!("{} is measured on one side only. Record both in the same way.", undecided.label);
        return (NoteCode::Undecided, text);
    };
    let margin = (high - low) / 2.0;
    let effect = undecided.effect().abs();
    let matters = baseline * least_share(undecided.subject.metric, threshold);
    let wanted_margin = if effect >= matters { effect } else { matters - effect };
    // From four on each side the runs' own spread counts, which is often less than what was assumed.
    let needed = (runs as f64 * (margin / wanted_margin).powi(2)).ceil().max(runs as f64 + 1.0);
    let remedy = if needed <= 20.0 {
        format!("About {needed} runs on each side would decide it")
    } else {
        "Five or more runs on each side, on a quiet machine with fixed clocks, may decide it".to_owned()
    };
    let text = format!(
        "{} changed by {}, which noise could explain. {remedy}, or a larger --threshold.",
        undecided.label,
        undecided.interval_text()
    );
    (NoteCode::Undecided, text)
}

/// Names the worst stall on the side that is slower for it.
pub fn stall(change: &Change, sides: Sides) -> Option<Note> {
    if !change.has_stalls {
        return None;
    }
    let runs = sides[usize::from(change.effect() > 0.0)].iter();
    let stalled = runs.filter_map(|summary| Some((summary, summary.total(change.subject.metric)?)));
    let (summary, total) = stalled
        .filter(|(_, total)| has_stall(total))
        .max_by(|a, b| a.1.highest().total_cmp(&b.1.highest()))?;
    let text = format!(
        "{} has a stall: {} reaches {} in one step, where {} is usual. A longer recording would show whether it recurs.",
        summary.run.name,
        change.label,
        duration(total.highest()),
        duration(total.level)
    );
    Some((NoteCode::Stall, text))
}

fn mean_of(side: &[&RunSummary], value: impl Fn(&RunSummary) -> f64) -> f64 {
    mean(side.iter().map(|summary| value(summary)))
}

fn per_step(summary: &RunSummary, metric: Metric) -> f64 {
    summary.total(metric).map_or(0.0, |total| total.per_step())
}

/// The total that grew too much for the verdict of `decisive`, which is `unchanged` or `improved`, to be said.
pub fn growing_total<'a>(changes: &'a [Change], decisive: &Change, threshold: f64) -> Option<&'a Change> {
    let contradicts = |change: &&Change| {
        let Some(baseline) = change.baseline else { return false };
        let effect = change.effect();
        let is_likely = change.has_stalls || effect >= NOTABLE_GROWTH * baseline;
        let rivals_gain =
            decisive.verdict == Outcome::Improved && effect >= -SHARE_OF_GAIN * decisive.effect();
        effect >= baseline * least_share(change.subject.metric, threshold) && (is_likely || rivals_gain)
    };
    // A few more late frames are often a large share of the baseline's.
    let has_more_late_frames = |late: &&Change| late.effect() >= NOTABLE_LATE_POINTS;
    [Metric::StepTime, Metric::GpuTime, Metric::FrameP95]
        .into_iter()
        .filter_map(|metric| total(changes, metric))
        .find(contradicts)
        .or(total(changes, Metric::LateFrames).filter(has_more_late_frames))
}

/// Time that grew where no step holds it.
pub fn growth_outside_steps(sides: Sides, threshold: f64) -> Vec<Note> {
    let mut notes = Vec::new();
    let [before, after] = sides.map(|side| mean_of(side, |summary| summary.pause));
    let [step_before, step_after] =
        sides.map(|side| mean_of(side, |summary| per_step(summary, Metric::StepTime)));
    let period = before + step_before;
    if after - before > least_share(Metric::StepTime, threshold) * period
        && after + step_after > (1.0 + NOTABLE_GROWTH) * period
    {
        let text = format!(
            "The time between steps grew from {} to {}. To compare it, put all of an iteration's work inside its marker.",
            duration(before),
            duration(after)
        );
        notes.push((NoteCode::PausesGrew, text));
    }
    let [before, after] = sides.map(|side| mean_of(side, |summary| summary.outside_gpu_time));
    let step = mean_of(sides[0], |summary| per_step(summary, Metric::GpuTime));
    let inside = step * mean_of(sides[0], |summary| summary.run.step_count as f64);
    if after - before > (CUT_STEPS * step).max(threshold * inside).max(START_UP_NOISE * before) {
        let text = format!(
            "GPU time outside the steps grew from {} to {}, and is not compared.",
            duration(before),
            duration(after)
        );
        notes.push((NoteCode::WorkOutsideSteps, text));
    }
    notes
}

/// What does not change the verdict.
pub fn remarks(sides: Sides, changes: &[Change], verdict: Outcome, threshold: f64) -> Vec<Note> {
    let all = sides.concat();
    let mut notes = Vec::new();
    if let Some(step) = total(changes, Metric::StepTime)
        && verdict == Outcome::Unchanged
        && step
            .baseline
            .is_some_and(|baseline| step.effect() >= baseline * least_share(Metric::StepTime, threshold))
    {
        let text = format!(
            "Step time is {}, which is within what a host varies by from run to run.",
            step.relative()
        );
        notes.push((NoteCode::StepTimeGrew, text));
    }
    if changes.iter().any(|change| change.subject.is_total())
        && all.iter().all(|summary| summary.run.step.is_none())
    {
        let text = "No repeating step was found, so whole captures are compared, and must be of the same length. Name one with --step.";
        notes.push((NoteCode::NoSteps, text.to_owned()));
    }
    if let Some(first) = all.first()
        && let Some(other) = all.iter().find(|other| other.run.rank_count != first.run.rank_count)
    {
        let text = format!(
            "{} has {} and {} has {}. The slowest rank of each is compared, whatever its share of the work.",
            first.run.name,
            counted(first.run.rank_count as u64, "rank"),
            other.run.name,
            other.run.rank_count
        );
        notes.push((NoteCode::RankCountsDiffer, text));
    }
    notes
}

fn outside_share(summary: &RunSummary) -> f64 {
    let inside = per_step(summary, Metric::GpuTime) * summary.run.step_count as f64;
    summary.outside_gpu_time / (inside + summary.outside_gpu_time).max(1.0)
}

pub fn share_outside_steps(all: &[&RunSummary]) -> Option<Note> {
    let most = all.iter().map(|summary| outside_share(summary)).fold(0.0, f64::max);
    let text = format!("Up to {:.0}% of GPU time is outside the steps, and is not compared.", 100.0 * most);
    if most >= NOTED_OUTSIDE_SHARE { Some((NoteCode::WorkOutsideSteps, text)) } else { None }
}

/// Work that runs long after its step cannot be counted for that step without its launch.
pub fn unmatched_work(all: &[&RunSummary]) -> Option<Note> {
    let summary =
        all.iter().find(|summary| !summary.is_linked && outside_share(summary) >= NOTED_OUTSIDE_SHARE)?;
    let text = format!(
        "{} links no launches to its GPU work, so that work cannot be matched with the steps. Record the API calls too.",
        summary.run.name
    );
    Some((NoteCode::WorkOutsideSteps, text))
}
