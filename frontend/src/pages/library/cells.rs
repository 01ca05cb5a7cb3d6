//! What a row of the library says about its capture.

use super::filters::path_with;
use crate::browser;
use crate::features::captures::stamp;
use crate::router::{Router, href};
use crate::widgets::{note, outcome_badge, severity_badge, status_badge};
use leptos::prelude::*;
use tracedock_shared::api::{Capture, CaptureStatus, DEFAULT_PROJECT, Gate, Highlights};
use tracedock_shared::text::shortened;
use tracedock_shared::units;

/// These labels have columns of their own.
const PLACED_LABELS: [&str; 3] = ["branch", "commit", "device"];

/// Leads to the captures that have this label.
fn filter_link(router: Router, class: &'static str, name: &str, value: &str, text: String) -> AnyView {
    let label = format!("{name}={value}");
    let address = move |label: &str| href(&path_with(router, |_, _| false, ("label", label)));
    view! { <a class=class title=label.clone() href=move || address(&label)>{text}</a> }.into_any()
}

fn tag(router: Router, name: &str, value: &str) -> AnyView {
    if value.starts_with("https://") || value.starts_with("http://") {
        return view! { <a class="tag" href=value.to_owned() title=value.to_owned() rel="noreferrer">{format!("{name} ↗")}</a> }.into_any();
    }
    filter_link(router, "tag", name, value, shortened(&format!("{name}={value}"), 30).into_owned())
}

/// The first finding, or why there is none.
pub fn remark(capture: &Capture) -> Option<AnyView> {
    if let Some(time) = capture.purged_at {
        return Some(note(format!("It can be restored until {}.", browser::local_time(time))));
    }
    let (badge, text) = match (&capture.error, &capture.highlights) {
        (Some(error), _) => (None, error.lines().next()?),
        (_, None) if capture.status == CaptureStatus::Ready => (None, "Measuring…"),
        (_, highlights) => {
            let finding = highlights.as_ref()?.finding.as_ref()?;
            (Some(severity_badge(finding.severity, finding.severity.as_str())), finding.message.as_str())
        }
    };
    Some(view! { <p class="note remark" title=text.to_owned()>{badge}{text.to_owned()}</p> }.into_any())
}

fn name(router: Router, capture: &Capture) -> AnyView {
    let others = capture.labels.iter().filter(|(name, _)| !PLACED_LABELS.contains(&name.as_str()));
    let marks =
        [(capture.project != DEFAULT_PROJECT, capture.project.as_str()), (capture.is_baseline, "baseline")];
    let marks = marks.into_iter().filter(|(applies, _)| *applies);
    view! {
        <td class="name">
            <a href=capture.purged_at.is_none().then(|| href(&format!("/c/{}", capture.id)))>{capture.name.clone()}</a>
            {marks.map(|(_, text)| view! { <span class="tag">{text.to_owned()}</span> }).collect_view()}
            {others.map(|(name, value)| tag(router, name, value)).collect_view()}
        </td>
    }
    .into_any()
}

fn source(router: Router, capture: &Capture) -> AnyView {
    let branch = capture
        .labels
        .get("branch")
        .map(|branch| filter_link(router, "line", "branch", branch, branch.clone()));
    let commit = capture.commit().map(|commit| {
        filter_link(router, "line commit", "commit", commit, stamp(Some(commit), capture.created_at))
    });
    view! { <td class="source">{branch}{commit}</td> }.into_any()
}

/// The label goes first, since the gate and trends tell devices apart by it.
fn device(router: Router, capture: &Capture, highlights: &Highlights) -> AnyView {
    let name = match (capture.labels.get("device"), &highlights.device) {
        (Some(label), _) => Some(filter_link(router, "line", "device", label, label.clone())),
        (None, name) => name
            .clone()
            .map(|name| view! { <span class="line" title=name.clone()>{name.clone()}</span> }.into_any()),
    };
    let ranks = highlights.rank_count.filter(|count| *count > 1);
    let ranks = ranks.map(|count| view! { <span class="note">{units::counted(count as u64, "rank")}</span> });
    view! { <td class="hardware">{name}{ranks}</td> }.into_any()
}

pub fn file_facts(capture: &Capture) -> AnyView {
    let facts: Vec<_> =
        capture.format.clone().into_iter().chain([units::size(capture.size as f64)]).collect();
    view! { <span class="note file optional">{facts.join(" · ")}</span> }.into_any()
}

fn gate(gate: &Gate) -> AnyView {
    match &gate.query {
        Some(query) => {
            let badge = outcome_badge(gate.verdict, gate.verdict.word());
            view! { <a href=href(&format!("/compare?{query}")) title="Open the gate's comparison">{badge}</a> }.into_any()
        }
        None => view! { <span class="note">"No baseline"</span> }.into_any(),
    }
}

/// From the name to the age.
pub fn cells(router: Router, capture: &Capture, now_ms: Signal<f64>) -> AnyView {
    let highlights = capture.highlights.clone().unwrap_or_default();
    let created_at = capture.created_at;
    view! {
        {name(router, capture)}
        {source(router, capture)}
        {device(router, capture, &highlights)}
        <td class="number step" data-title="Step">{highlights.step_time.map(units::duration)}</td>
        <td class="number busy" data-title="GPU busy">{highlights.busy_share.map(|share| format!("{share:.1}%"))}</td>
        <td>{status_badge(capture)}</td>
        <td class="gate" data-title="Gate">{capture.gate.as_ref().map(gate)}</td>
        <td class="number note" title=browser::local_time(created_at)>{move || units::age((now_ms.get() as i64 - created_at) / 1000)}</td>
    }
    .into_any()
}
