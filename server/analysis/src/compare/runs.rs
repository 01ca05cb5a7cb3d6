//! Chooses the runs that count on each side.

use super::noise::{assumed_noise, median, robust_sd};
use super::run_summary::{Note, RunSummary};
use tracedock_shared::compare::{Metric, NoteCode};
use tracedock_shared::units;

const OUTLIER_SDS: f64 = 8.0;

/// A copy of a run says nothing more about the noise between runs.
pub fn without_duplicates<'a>(side: &'a [RunSummary], notes: &mut Vec<Note>) -> Vec<&'a RunSummary> {
    let mut kept: Vec<&RunSummary> = Vec::new();
    for summary in side {
        match kept.iter().find(|known| known.fingerprint == summary.fingerprint) {
            Some(first) => {
                let text = format!(
                    "{} is the same recording as {}, and counts once.",
                    summary.run.name, first.run.name
                );
                notes.push((NoteCode::DuplicateRun, text));
            }
            None => kept.push(summary),
        }
    }
    kept
}

/// One run far from the others, such as a regression that was since reverted, would make any change look like noise.
pub fn without_outliers<'a>(baseline: Vec<&'a RunSummary>, notes: &mut Vec<Note>) -> Vec<&'a RunSummary> {
    let is_in_all = |metric: &Metric| baseline.iter().all(|summary| summary.total(*metric).is_some());
    let metric = [Metric::GpuTime, Metric::StepTime].into_iter().find(is_in_all);
    let Some(metric) = metric.filter(|_| baseline.len() >= 3) else { return baseline };
    let totals: Vec<_> = baseline.iter().filter_map(|summary| summary.total(metric)).collect();
    let levels: Vec<_> = totals.iter().map(|total| total.per_step()).collect();
    let usual = median(levels.clone());
    let assumed = totals.iter().map(|total| total.noise(assumed_noise(metric, true))).fold(0.0, f64::max);
    let reach = OUTLIER_SDS * robust_sd(&levels).max(assumed * usual);
    let mut kept = Vec::new();
    for (summary, level) in baseline.iter().zip(levels) {
        if (level - usual).abs() <= reach {
            kept.push(*summary);
            continue;
        }
        let text = format!(
            "{} is left out of the baseline: {} is {} there, and {} in the others.",
            summary.run.name,
            metric.title(),
            units::duration(level),
            units::duration(usual)
        );
        notes.push((NoteCode::RunLeftOut, text));
    }
    kept
}
