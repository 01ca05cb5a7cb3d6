//! What a capture is reduced to for a comparison: what each thing in it takes per step.

use super::noise::Spread;
use super::trust::Trust;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use tracedock_shared::compare::{Metric, NoteCode, Run, Subject};
use tracedock_shared::report::Evidence;
use tracedock_shared::text::shortened;

pub type Note = (NoteCode, String);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Series {
    pub subject: Subject,
    pub label: String,
    pub unit: String,
    /// On the rank where it is largest.
    pub spread: Spread,
    pub place: Option<Evidence>,
    /// For GPU work, the operator that launched its longest instance.
    pub operator: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct RunSummary {
    pub run: Run,
    /// What else could be the step.
    pub repeated: Vec<String>,
    pub series: Vec<Series>,
    /// GPU time without collectives.
    pub compute: Spread,
    /// Device, driver and clocks.
    pub facts: BTreeMap<String, String>,
    pub trust: Trust,
    /// The GPU time before the first step and after the last, on the rank that has most.
    pub outside_gpu_time: f64,
    /// The mean time between the end of a step and the start of the next, on the rank that has most.
    pub pause: f64,
    /// Whether GPU work has its launches. Without them it counts for the step in which it runs.
    pub is_linked: bool,
    /// The names of the calls in which the host only waits for the GPU.
    pub waits: BTreeSet<String>,
    /// Where no range marks the steps, how many kernels and copies are in one.
    pub unmarked_step_size: Option<f64>,
    /// Equal for two copies of one recording.
    pub fingerprint: u64,
}

impl RunSummary {
    pub fn total(&self, metric: Metric) -> Option<&Spread> {
        let is_wanted = |series: &&Series| series.subject.is_total() && series.subject.metric == metric;
        self.series.iter().find(is_wanted).map(|series| &series.spread)
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct StepChoice {
    /// Absent to find it.
    pub step: Option<String>,
    /// Leaves out the host's calls, of which there can be very many.
    pub skips_calls: bool,
}

/// The step to measure all by again, where they have found different ones but share one. It is an error if one lacks
/// the step that was asked for.
pub fn other_step(summaries: &[RunSummary], asked: Option<&String>) -> Result<Option<String>, String> {
    if let Some(asked) = asked {
        let Some(RunSummary { run, repeated, .. }) =
            summaries.iter().find(|summary| summary.run.step.as_ref() != Some(asked))
        else {
            return Ok(None);
        };
        let hint = repeated
            .first()
            .map_or(String::new(), |found| format!(" It does repeat {:?}.", shortened(found, 100)));
        return Err(format!(
            "{} has no range, call or kernel named {asked:?} to be its step.{hint}",
            run.name
        ));
    }
    let is_shared = |name: &&String| summaries.iter().all(|summary| summary.repeated.contains(name));
    let shared = summaries.first().and_then(|first| first.repeated.iter().find(is_shared));
    Ok(shared
        .filter(|shared| summaries.iter().any(|summary| summary.run.step.as_ref() != Some(shared)))
        .cloned())
}
