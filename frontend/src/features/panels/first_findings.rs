//! The findings on the first screen: what speaks against the capture, and then the advice with the largest gain.

use crate::features::findings::evidence_link;
use crate::features::viewer::Viewer;
use crate::widgets::{badge, note, with_code};
use leptos::prelude::*;
use tracedock_shared::report::{Evidence, Report, RuleResult, Severity, Status};
use tracedock_shared::units;
use tracedock_shared::view::{Panel, ViewState};

const LISTED_FAILURES: usize = 2;
const LISTED_ADVICE: usize = 5;

struct Finding<'a> {
    message: &'a str,
    remedy: Option<&'a str>,
    evidence: Option<&'a Evidence>,
    gain: Option<i64>,
}

impl<'a> Finding<'a> {
    fn of(result: &'a RuleResult) -> Self {
        Self {
            message: &result.message,
            remedy: result.remedy.as_deref(),
            evidence: result.evidence.first(),
            gain: result.at_stake_ns,
        }
    }

    fn text(&self, viewer: Viewer, has_remedy: bool) -> AnyView {
        let place = self.evidence.filter(|place| !ViewState::link_to(place, Panel::Overview).is_empty());
        let link = place.map(|place| evidence_link(place, &viewer.id(), Some(viewer), "Show it".to_owned()));
        let remedy = if has_remedy { self.remedy } else { None };
        view! {
            <div>
                <p>{self.message.to_owned()}" "{link}</p>
                {remedy.map(|text| view! { <p class="note">"Try: "{with_code(text)}</p> })}
            </div>
        }
        .into_any()
    }

    fn gain(&self) -> AnyView {
        let Some(gain) = self.gain else { return badge("advice", "advice") };
        view! {
            <span class="gain" title="An estimate of how much shorter the whole run would be">
                <span class="note">"Saves "</span><strong>{units::duration(gain as f64)}</strong>
            </span>
        }
        .into_any()
    }
}

pub fn first_findings(viewer: Viewer, report: &Report) -> AnyView {
    let is_advice =
        |result: &&RuleResult| result.status == Status::Fail && result.severity == Severity::Advice;
    let (advice, others): (Vec<_>, Vec<_>) = report.unexplained().into_iter().partition(is_advice);
    let causes = report.causes.iter().map(|cause| Finding {
        message: &cause.message,
        remedy: cause.remedy.as_deref(),
        evidence: report
            .results
            .iter()
            .filter(|result| cause.explains(result))
            .find_map(|result| result.evidence.first()),
        gain: None,
    });
    let failures: Vec<_> = causes.chain(others.into_iter().map(Finding::of)).collect();
    let unlisted =
        failures.len().saturating_sub(LISTED_FAILURES) + advice.len().saturating_sub(LISTED_ADVICE);
    let failure = |(index, finding): (usize, &Finding)| finding.text(viewer, index == 0);
    let item = |(index, finding): (usize, Finding)| view! { <li>{finding.gain()}{finding.text(viewer, index == 0)}</li> };
    let items: Vec<_> =
        advice.into_iter().take(LISTED_ADVICE).map(Finding::of).enumerate().map(item).collect();
    view! {
        {failures.iter().take(LISTED_FAILURES).enumerate().map(failure).collect_view()}
        {(!items.is_empty()).then(|| view! { <ol class="advice-list" aria-label="Advice">{items}</ol> })}
        {(unlisted > 0).then(|| note(format!("And {unlisted} more.")))}
    }
    .into_any()
}
