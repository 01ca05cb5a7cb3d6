//! How the views of a comparison name its sides, its changes and their outcomes.

use crate::features::captures::title;
use crate::widgets::outcome_badge;
use leptos::prelude::*;
use tracedock_shared::compare::{Change, Metric, Outcome, Run};

pub const SIDES: [&str; 2] = ["Baseline", "Candidate"];

pub fn run_title(run: &Run) -> String {
    title(&run.name, run.commit.as_deref(), run.created_at.unwrap_or(0))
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
