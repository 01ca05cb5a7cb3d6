//! The findings on the first screen: what speaks against the capture, and the advice with the largest gain.

use super::availability::shortcut;
use crate::features::findings::{Finding, evidence_link};
use crate::features::viewer::Viewer;
use crate::widgets::{badge, with_code};
use leptos::prelude::*;
use tracedock_shared::report::Report;
use tracedock_shared::units;
use tracedock_shared::view::{Panel, ViewState};

const LISTED_FAILURES: usize = 2;
const LISTED_ADVICE: usize = 5;

/// Only the first of a list has room for its remedy.
fn text(viewer: Viewer, finding: &Finding, index: usize) -> AnyView {
    let place = finding.evidence.filter(|place| !ViewState::link_to(place, Panel::Overview).is_empty());
    let link = place.map(|place| evidence_link(place, &viewer.id(), Some(viewer), "Show it".to_owned()));
    let remedy = if index == 0 { finding.remedy } else { None };
    view! {
        <div class="finding-text">
            <p>{finding.message.to_owned()}" "{link}" "{finding.copy_button(&viewer.id())}</p>
            {remedy.map(|text| view! { <p class="note">"Try: "{with_code(text)}</p> })}
        </div>
    }
    .into_any()
}

fn gain(finding: &Finding) -> AnyView {
    let Some(gain) = finding.gain else { return badge("advice", "advice") };
    view! {
        <span class="gain" title="An estimate of how much shorter the whole run would be">
            <span class="note">"Saves "</span><strong>{units::duration(gain as f64)}</strong>
        </span>
    }
    .into_any()
}

fn unlisted(viewer: Viewer, count: usize, listed: usize) -> Option<AnyView> {
    let left = count.checked_sub(listed).filter(|left| *left > 0)?;
    Some(view! { <p class="note">{format!("And {left} more. ")}{shortcut(viewer, Panel::Verdict, "All findings")}</p> }.into_any())
}

pub fn failures(viewer: Viewer, report: &Report) -> AnyView {
    let causes = report.causes.iter().map(|cause| Finding::of_cause(cause, report));
    let others = report.unexplained().into_iter().filter(|result| !result.is_advice_on_run());
    let all: Vec<_> = causes.chain(others.map(Finding::of_result)).collect();
    let listed =
        all.iter().take(LISTED_FAILURES).enumerate().map(|(index, finding)| text(viewer, finding, index));
    (listed.collect_view(), unlisted(viewer, all.len(), LISTED_FAILURES)).into_any()
}

pub fn advice(viewer: Viewer, report: &Report) -> Option<AnyView> {
    let all: Vec<_> = report
        .unexplained()
        .into_iter()
        .filter(|result| result.is_advice_on_run())
        .map(Finding::of_result)
        .collect();
    if all.is_empty() {
        return None;
    }
    let item = |(index, finding): (usize, &Finding)| view! { <li>{gain(finding)}{text(viewer, finding, index)}</li> };
    let items = all.iter().take(LISTED_ADVICE).enumerate().map(item).collect_view();
    let list = view! { <ol class="advice-list" aria-label="Advice">{items}</ol> };
    Some((list, unlisted(viewer, all.len(), LISTED_ADVICE)).into_any())
}
