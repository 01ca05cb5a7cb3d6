//! How the views of a comparison name its sides, its changes and their outcomes.

use crate::browser;
use crate::features::captures::title;
use crate::widgets::outcome_badge;
use leptos::prelude::*;
use tracedock_shared::compare::{Change, Comparison, Metric, Outcome, Run};

pub const SIDES: [&str; 2] = ["Baseline", "Candidate"];

/// With its time too, where another run has the same name and commit.
pub fn run_title(run: &Run, comparison: &Comparison) -> String {
    let is_alike = |other: &Run| other.id != run.id && other.name == run.name && other.commit == run.commit;
    let created_at = run.created_at.unwrap_or(0);
    let own = title(&run.name, run.commit.as_deref(), created_at);
    if run.commit.is_some() && comparison.baseline.iter().chain(&comparison.candidate).any(is_alike) {
        format!("{own} · {}", browser::short_time(created_at))
    } else {
        own
    }
}

pub fn change_badge(change: &Change) -> AnyView {
    outcome_badge(if change.is_finding() { change.verdict } else { Outcome::Unchanged }, change.word())
}

/// Names a change in a link, briefly, and the same after a new import.
pub fn key_of(change: &Change) -> String {
    let text = format!(
        "{:?} {} {}",
        change.subject.metric == Metric::GpuTime,
        change.subject.name,
        change.subject.path.join(" ")
    );
    format!(
        "{:08x}",
        text.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
    )
}
