//! How the views of a comparison name its sides, its changes and their outcomes.

use crate::widgets::badge;
use leptos::prelude::*;
use tracedock_shared::compare::{Change, Metric, Outcome};

pub const SIDES: [&str; 2] = ["Baseline", "Candidate"];

pub fn outcome_badge(outcome: Outcome, word: &'static str) -> AnyView {
    match outcome {
        Outcome::Regressed => badge("fail", word),
        Outcome::Improved => badge("pass", word),
        Outcome::Inconclusive => badge("warn", word),
        Outcome::Unchanged => badge("skip", word),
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
