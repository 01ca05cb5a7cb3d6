//! A report's causes and results, failures first.

use crate::features::viewer::Viewer;
use crate::router::href;
use crate::widgets::markdown::{copy_button, with_link};
use crate::widgets::{badge, severity_badge, with_code};
use leptos::prelude::*;
use tracedock_shared::markdown::{escaped, with_commands};
use tracedock_shared::report::{Cause, Evidence, Report, RuleResult, Status};
use tracedock_shared::units;
use tracedock_shared::view::{Panel, ViewState};
use web_sys::MouseEvent;

/// Beside a timeline, a link moves it. Elsewhere it opens the capture's page.
pub fn evidence_link(evidence: &Evidence, capture_id: &str, viewer: Option<Viewer>, text: String) -> AnyView {
    evidence_link_around(evidence, capture_id, viewer, text.into_any())
}

pub fn evidence_link_around(
    evidence: &Evidence,
    capture_id: &str,
    viewer: Option<Viewer>,
    text: AnyView,
) -> AnyView {
    let query =
        ViewState::link_to(evidence, if viewer.is_some() { Panel::Selection } else { Panel::Verdict });
    if query.is_empty() {
        return text;
    }
    let evidence = StoredValue::new(evidence.clone());
    let follow = move |click: MouseEvent| {
        let wants_new_tab = click.ctrl_key() || click.meta_key() || click.shift_key();
        if let Some(viewer) = viewer
            && !wants_new_tab
        {
            click.prevent_default();
            viewer.show(&evidence.get_value());
        }
    };
    let is_current = Memo::new(move |_| {
        viewer.is_some_and(|viewer| {
            evidence.try_with_value(|evidence| viewer.is_showing(evidence)) == Some(true)
        })
    });
    view! { <a class="evidence" class:current=is_current href=href(&format!("/c/{capture_id}?{query}")) on:click=follow>{text}</a> }.into_any()
}

/// A result, or a cause with the evidence of its first result.
pub struct Finding<'a> {
    pub label: &'static str,
    pub message: &'a str,
    pub remedy: Option<&'a str>,
    pub evidence: Option<&'a Evidence>,
    pub gain: Option<i64>,
}

impl<'a> Finding<'a> {
    pub fn of_result(result: &'a RuleResult) -> Self {
        Self {
            label: result.label(),
            message: &result.message,
            remedy: result.remedy.as_deref(),
            evidence: result.evidence.first(),
            gain: result.at_stake_ns,
        }
    }

    pub fn of_cause(cause: &'a Cause, report: &'a Report) -> Self {
        let mut explained = report.results.iter().filter(|result| cause.explains(result));
        Self {
            label: "cause",
            message: &cause.message,
            remedy: cause.remedy.as_deref(),
            evidence: explained.find_map(|result| result.evidence.first()),
            gain: None,
        }
    }

    pub fn copy_button(&self, capture_id: &str) -> AnyView {
        let gain = self.gain.map(|gain| format!(", saves {}", units::duration(gain as f64)));
        let mut text = format!("**{}{}:** {}\n", self.label, gain.unwrap_or_default(), escaped(self.message));
        text.extend(self.remedy.map(|remedy| format!("\n**Try:** {}\n", with_commands(remedy))));
        let query = self
            .evidence
            .map(|place| ViewState::link_to(place, Panel::Verdict))
            .filter(|query| !query.is_empty());
        let address = query.map(|query| {
            location().origin().unwrap_or_default() + &href(&format!("/c/{capture_id}?{query}"))
        });
        copy_button("the finding", Callback::new(move |()| with_link(&text, address.clone())))
    }
}

fn result_badge(result: &RuleResult) -> AnyView {
    match result.status {
        Status::Pass => badge("pass", result.label()),
        Status::Skip => badge("skip", result.label()),
        Status::Fail | Status::Error => severity_badge(result.severity, result.label()),
    }
}

fn remedy(text: Option<&String>) -> Option<AnyView> {
    text.map(|text| view! { <p class="remedy"><strong>"Try: "</strong>{with_code(text)}</p> }.into_any())
}

#[derive(Clone, Copy)]
struct Context<'a> {
    capture_id: &'a str,
    viewer: Option<Viewer>,
}

impl Context<'_> {
    fn result(self, result: &RuleResult, has_cause: bool) -> AnyView {
        let link =
            |evidence: &Evidence, text: String| evidence_link(evidence, self.capture_id, self.viewer, text);
        let message = result
            .evidence
            .first()
            .map_or_else(|| result.message.clone().into_any(), |first| link(first, result.message.clone()));
        let remedy = if has_cause { None } else { remedy(result.remedy.as_ref()) };
        let others = (result.evidence.len() > 1).then(|| {
            let item = |evidence: &Evidence| view! { <li>{link(evidence, evidence.message.clone().unwrap_or_default())}</li> };
            view! {
                <details>
                    <summary>{format!("Show {}", units::counted(result.evidence.len() as u64, "case"))}</summary>
                    <ol>{result.evidence.iter().map(item).collect_view()}</ol>
                </details>
            }
        });
        view! {
            <li class="result">
                {result_badge(result)}
                <div><p>{message}</p>{remedy}{others}</div>
                {result.is_finding().then(|| Finding::of_result(result).copy_button(self.capture_id))}
                <span class="rule optional">{result.full_id()}</span>
            </li>
        }
        .into_any()
    }

    fn cause(self, cause: &Cause, report: &Report) -> AnyView {
        let explained = report.results.iter().filter(|result| cause.explains(result));
        view! {
            <section class="cause">
                {Finding::of_cause(cause, report).copy_button(self.capture_id)}
                <h2>{cause.message.clone()}</h2>
                {remedy(cause.remedy.as_ref())}
                <ul class="results">{explained.map(|result| self.result(result, cause.remedy.is_some())).collect_view()}</ul>
            </section>
        }
        .into_any()
    }
}

pub fn report_view(report: &Report, capture_id: &str, viewer: Option<Viewer>) -> AnyView {
    let context = Context { capture_id, viewer };
    let has_findings = report.results.iter().any(RuleResult::is_finding);
    let rest = |(status, word): (Status, &str)| {
        let results = report.results.iter().filter(|result| result.status == status);
        (report.count(status) > 0).then(|| {
            view! {
                <details class="rest" open=status == Status::Pass && (viewer.is_none() || !has_findings)>
                    <summary>{format!("{} {word}", report.count(status))}</summary>
                    <ul class="results">{results.map(|result| context.result(result, false)).collect_view()}</ul>
                </details>
            }
        })
    };
    view! {
        <div class="report">
            {report.notes.iter().map(|note| view! { <p class="alert">{note.clone()}</p> }).collect_view()}
            {report.causes.iter().map(|cause| context.cause(cause, report)).collect_view()}
            <ul class="results">{report.unexplained().into_iter().map(|result| context.result(result, false)).collect_view()}</ul>
            {[(Status::Pass, "passed"), (Status::Skip, "skipped, as their input is absent")].map(rest).into_iter().collect_view()}
        </div>
    }
    .into_any()
}
