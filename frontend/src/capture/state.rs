//! What the parts of a capture's page share.

use super::address;
use crate::api;
use crate::widgets::Remote;
use leptos::prelude::*;
use std::sync::Arc;
use tracedock_shared::api::{Capture, CaptureStatus};
use tracedock_shared::report::{Evidence, Report, Severity};
use tracedock_shared::timeline::{EventDetails, Outline};
use tracedock_shared::view::{EventRef, ViewState};
use tracedock_shared::{TimeRange, units};

#[derive(Clone, Copy)]
pub struct Viewer {
    id: StoredValue<String>,
    outline: StoredValue<Arc<Outline>>,
    /// The whole capture. Empty if it has no times.
    pub bounds: TimeRange,
    pub capture: Remote<Capture>,
    pub view: RwSignal<ViewState>,
    /// `None` while the rules run.
    pub report: Remote<Option<Report>>,
    /// The evidence of all findings, in the report's order.
    pub marks: Memo<Vec<(Severity, Evidence)>>,
    pub selected: Remote<Option<EventDetails>>,
    pub notice: RwSignal<Option<String>>,
    unfinished: RwSignal<Vec<(u64, Signal<bool>)>>,
}

/// Tells scripts and tests whether all that is in view has been drawn.
pub fn announce(is_ready: bool) {
    if let Some(body) = document().body() {
        let _ = body.set_attribute("data-timeline", if is_ready { "ready" } else { "loading" });
    }
}

pub async fn event_near(id: &str, at: &EventRef, slack_ns: i64) -> api::Answer<Option<EventDetails>> {
    api::get(&format!(
        "/captures/{id}/event?track={}&lane={}&ts={}&slack={slack_ns}",
        api::encoded(&at.track),
        at.lane,
        at.ts.0
    ))
    .await
}

fn marks_of(report: &Report) -> Vec<(Severity, Evidence)> {
    let explained =
        report.causes.iter().flat_map(|cause| report.results.iter().filter(|result| cause.explains(result)));
    let marks = explained
        .chain(report.unexplained())
        .flat_map(|result| result.evidence.iter().map(|evidence| (result.severity, evidence.clone())));
    marks.filter(|(_, evidence)| evidence.url.is_some()).collect()
}

impl Viewer {
    pub fn new(id: StoredValue<String>, capture: Remote<Capture>, outline: Arc<Outline>) -> Self {
        let notice = RwSignal::new(None);
        let (view, is_address_behind) = address::view_in_address(notice);
        let is_checked = Memo::new(move |before| {
            capture.with(|capture| capture.status == CaptureStatus::Ready).or(before.copied()) == Some(true)
        });
        let pack = Memo::new(move |_| view.with(|view| view.pack.clone()));
        let report = Remote::new(move || {
            let rules = pack.get().map_or(String::new(), |pack| format!("?rules={}", api::encoded(&pack)));
            let path = is_checked.get().then(|| format!("/captures/{}/report{rules}", id.get_value()));
            async move { if let Some(path) = path { api::get(&path).await.map(Some) } else { Ok(None) } }
        });
        let selection = Memo::new(move |_| view.with(|view| view.selection.clone()));
        let selected = Remote::new(move || {
            let (id, at) = (id.get_value(), selection.get());
            async move { if let Some(at) = at { event_near(&id, &at, 0).await } else { Ok(None) } }
        });
        let marks = Memo::new(move |_| {
            report.with(|report| report.as_ref().map(marks_of)).flatten().unwrap_or_default()
        });
        let (bounds, unfinished) = (outline.bounds.unwrap_or_default(), RwSignal::new(Vec::new()));
        let viewer = Self {
            id,
            outline: StoredValue::new(outline),
            bounds,
            capture,
            view,
            report,
            marks,
            selected,
            notice,
            unfinished,
        };
        for is_busy in [is_address_behind, report.is_loading, selected.is_loading] {
            viewer.wait_for(is_busy);
        }
        Effect::new(move || {
            announce(
                unfinished.with(|parts| parts.iter().all(|(_, is_busy)| is_busy.try_get() != Some(true))),
            )
        });
        on_cleanup(|| announce(false));
        viewer
    }

    /// The page does not count as drawn while this is true, for as long as the current component lives.
    pub fn wait_for(self, is_busy: impl Into<Signal<bool>>) {
        let key = self.unfinished.with_untracked(|parts| parts.last().map_or(0, |(key, _)| key + 1));
        self.unfinished.update(|parts| parts.push((key, is_busy.into())));
        on_cleanup(move || _ = self.unfinished.try_update(|parts| parts.retain(|(own, _)| *own != key)));
    }

    pub fn id(self) -> String {
        self.id.get_value()
    }

    pub fn outline(self) -> Arc<Outline> {
        self.outline.get_value()
    }

    pub fn tile_source(self) -> String {
        format!("/captures/{}/tiles/{}", self.id(), self.outline().build)
    }

    pub fn has_timeline(self) -> bool {
        self.bounds.duration_ns() > 0 && !self.outline().groups.is_empty()
    }

    /// One part of the view, which changes far less often than the whole.
    pub fn part<T: PartialEq + Send + Sync + 'static>(
        self,
        read: impl Fn(&ViewState) -> T + Send + Sync + 'static,
    ) -> Memo<T> {
        Memo::new(move |_| self.view.with(&read))
    }

    /// As time since the start of the capture, without rounding.
    pub fn time_text(self, ts: i64) -> String {
        let offset = ts.saturating_sub(self.bounds.start.0);
        units::exact_time(offset, offset)
    }

    /// Moves the timeline to a place, and leaves the rest of the view as it is.
    pub fn show(self, evidence: &Evidence) {
        let ViewState { range, highlighted_track, marked, marked_sample, selection, .. } =
            ViewState::of_evidence(evidence);
        self.view.update(|view| {
            *view = ViewState {
                range,
                highlighted_track,
                marked,
                marked_sample,
                selection,
                top: None,
                ..std::mem::take(view)
            };
        });
    }

    pub fn is_showing(self, evidence: &Evidence) -> bool {
        let place = |view: &ViewState| {
            (view.highlighted_track.clone(), view.marked, view.marked_sample, view.selection.clone())
        };
        self.view.with(place) == place(&ViewState::of_evidence(evidence))
    }

    /// Goes to the next piece of evidence, or to the one before.
    pub fn step_through_marks(self, is_forwards: bool) {
        let marks = self.marks.get_untracked();
        let current = untrack(|| marks.iter().rposition(|(_, evidence)| self.is_showing(evidence)));
        let next = match (current, is_forwards) {
            (current, true) => current.map_or(0, |index| index + 1) % marks.len().max(1),
            (_, false) => {
                let first = untrack(|| marks.iter().position(|(_, evidence)| self.is_showing(evidence)));
                first.filter(|index| *index > 0).unwrap_or(marks.len()).saturating_sub(1)
            }
        };
        marks.get(next).into_iter().for_each(|(_, evidence)| self.show(evidence));
    }

    pub async fn event_near(self, at: &EventRef, slack_ns: i64) -> api::Answer<Option<EventDetails>> {
        event_near(&self.id(), at, slack_ns).await
    }
}
