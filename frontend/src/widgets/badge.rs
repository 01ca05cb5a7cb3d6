//! Badges for verdicts and for the status of a capture.

use leptos::prelude::*;
use tracedock_shared::api::{Capture, CaptureStatus};
use tracedock_shared::compare::Outcome;
use tracedock_shared::report::{Severity, Verdict};

/// An icon and a word, so that it never rests on colour alone.
pub fn badge(tone: &'static str, word: impl Into<String>) -> AnyView {
    let icon = match tone {
        "pass" => "✓",
        "warn" => "!",
        "fail" => "✕",
        "advice" => "i",
        _ => "–",
    };
    view! { <span class=format!("badge {tone}")><span class="icon" aria-hidden="true">{icon}</span>{word.into()}</span> }.into_any()
}

pub fn verdict_badge(verdict: Verdict) -> AnyView {
    badge(verdict.as_str(), verdict.word())
}

pub fn severity_badge(severity: Severity, word: &'static str) -> AnyView {
    let tone = match severity {
        Severity::Error => "fail",
        Severity::Warning => "warn",
        Severity::Advice => "advice",
    };
    badge(tone, word)
}

pub fn outcome_badge(outcome: Outcome, word: &'static str) -> AnyView {
    match outcome {
        Outcome::Regressed => badge("fail", word),
        Outcome::Improved => badge("pass", word),
        Outcome::Inconclusive => badge("warn", word),
        Outcome::Unchanged => badge("skip", word),
    }
}

pub fn status_badge(capture: &Capture) -> AnyView {
    match (capture.status, capture.verdict, capture.progress) {
        (CaptureStatus::Ready, Some(verdict), _) => verdict_badge(verdict),
        (CaptureStatus::Failed, ..) => badge("fail", "Unreadable"),
        (CaptureStatus::Queued, ..) => badge("busy", "Queued"),
        (CaptureStatus::Importing, _, Some(percent)) => badge("busy", format!("Importing {percent}%")),
        (CaptureStatus::Importing, ..) => badge("busy", "Importing"),
        _ => badge("busy", "Checking"),
    }
}
