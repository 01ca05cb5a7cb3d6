//! What the parts of a capture's page share.

use super::address;
use crate::api;
use crate::widgets::Remote;
use leptos::prelude::*;

use std::sync::Arc;
use tracedock_shared::api::{Capture, CaptureStatus, Comment, List};
use tracedock_shared::insight::Scope;
use tracedock_shared::query::QueryRequest;
use tracedock_shared::report::{Evidence, Report, Severity};
use tracedock_shared::request::{AnyRequest, Request};
use tracedock_shared::team::Role;
use tracedock_shared::timeline::{EventDetails, Outline, ResultTrack};
use tracedock_shared::view::{Panel, ViewState, surroundings};
use tracedock_shared::{EventRef, TimeRange, units};

/// Each pinned statement, and its track or why it has none.
type Results = Vec<(String, api::Result<ResultTrack>)>;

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
    pub comments: Remote<Vec<Comment>>,
    pub pinned_results: Remote<Results>,
    pub notice: RwSignal<Option<String>>,
    loading_flags: RwSignal<Vec<(u64, Signal<bool>)>>,
}

/// Tells scripts and tests whether all that is in view has been drawn.
pub fn set_ready_attribute(is_ready: bool) {
    if let Some(body) = document().body() {
        let _ = body.set_attribute("data-timeline", if is_ready { "ready" } else { "loading" });
    }
}

fn event_path(id: &str, at: &EventRef, slack_ns: i64, results: Remote<Results>) -> String {
    let result = results.with(|all| {
        let result = all
            .iter()
            .filter_map(|(_, result)| result.as_ref().ok())
            .find(|result| result.track.key == at.track)?;
        Some(format!("&of={}", result.id))
    });
    let track = api::encoded(&at.track);
    let result = result.flatten().unwrap_or_default();
    format!("/captures/{id}/event?track={track}&lane={}&ts={}&slack={slack_ns}{result}", at.lane, at.ts.0)
}

pub async fn result_track(id: &str, sql: String) -> api::Result<ResultTrack> {
    api::post(&format!("/captures/{id}/results"), api::json(&QueryRequest { sql, ..QueryRequest::default() }))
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
        let (view, is_address_behind) = address::view_in_address(notice, outline.bounds);
        let viewer = Self::of_view(id, capture, outline, view, None);
        viewer.track_loading(is_address_behind);
        Self { notice, ..viewer }
    }

    /// A viewer whose view is not kept in the address. With `beside`, the page is ready once both viewers are.
    pub fn of_view(
        id: StoredValue<String>,
        capture: Remote<Capture>,
        outline: Arc<Outline>,
        view: RwSignal<ViewState>,
        beside: Option<Self>,
    ) -> Self {
        let notice = RwSignal::new(None);
        // `None` while the rules run.
        let report_number = Memo::new(move |before| {
            let current =
                |capture: &Capture| capture.report_number.filter(|_| capture.status == CaptureStatus::Ready);
            capture.with(current).or(before.copied()).flatten()
        });
        let pack = Memo::new(move |_| view.with(|view| view.pack.clone()));
        let report = Remote::new(move || {
            let rules = pack.get().map_or(String::new(), |pack| format!("?rules={}", api::encoded(&pack)));
            let path = report_number.get().map(|_| format!("/captures/{}/report{rules}", id.get_value()));
            async move { if let Some(path) = path { api::get(&path).await.map(Some) } else { Ok(None) } }
        });
        let selection = Memo::new(move |_| view.with(|view| view.selection.clone()));
        let statements = Memo::new(move |_| view.with(|view| view.tracks.sql.clone()));
        let pinned_results = Remote::new(move || {
            let pinned = statements
                .get()
                .into_iter()
                .map(move |sql| async move { (sql.clone(), result_track(&id.get_value(), sql).await) });
            async move { Ok(futures_util::future::join_all(pinned).await) }
        });
        let event_path =
            Memo::new(move |_| selection.get().map(|at| event_path(&id.get_value(), &at, 0, pinned_results)));
        let selected = Remote::new(move || {
            let path = event_path.get();
            async move { if let Some(path) = path { api::get(&path).await } else { Ok(None) } }
        });
        let comments = Remote::new(move || async move {
            Ok(api::get::<List<Comment>>(&format!("/captures/{}/comments", id.get_value())).await?.items)
        });
        let marks = Memo::new(move |_| {
            report.with(|report| report.as_ref().map(marks_of)).flatten().unwrap_or_default()
        });
        let bounds = outline.bounds.unwrap_or_default();
        let loading_flags = beside.map_or_else(RwSignal::default, |other| other.loading_flags);
        let viewer = Self {
            id,
            outline: StoredValue::new(outline),
            bounds,
            capture,
            view,
            report,
            marks,
            selected,
            comments,
            pinned_results,
            notice,
            loading_flags,
        };
        for is_busy in
            [report.is_loading, selected.is_loading, comments.is_loading, pinned_results.is_loading]
        {
            viewer.track_loading(is_busy);
        }
        Effect::new(move || {
            set_ready_attribute(
                loading_flags.with(|parts| parts.iter().all(|(_, is_busy)| is_busy.try_get() != Some(true))),
            )
        });
        on_cleanup(|| set_ready_attribute(false));
        viewer
    }

    /// The page does not count as drawn while this is true, for as long as the current component lives.
    pub fn track_loading(self, is_busy: impl Into<Signal<bool>>) {
        let key = self.loading_flags.with_untracked(|parts| parts.last().map_or(0, |(key, _)| key + 1));
        self.loading_flags.update(|parts| parts.push((key, is_busy.into())));
        on_cleanup(move || _ = self.loading_flags.try_update(|parts| parts.retain(|(own, _)| *own != key)));
    }

    /// Whether the user has at least this role in the project. A share link has none.
    pub fn has_role(self, role: Role) -> bool {
        untrack(|| self.capture.with(|capture| capture.role)).flatten() >= Some(role)
    }

    pub fn id(self) -> String {
        self.id.get_value()
    }

    pub fn outline(self) -> Arc<Outline> {
        self.outline.get_value()
    }

    pub fn tile_source(self, result: Option<&ResultTrack>) -> String {
        match result {
            Some(result) => {
                format!("/captures/{}/tiles/{}?of={}&", self.id(), self.outline().build, result.id)
            }
            None => format!("/captures/{}/tiles/{}?", self.id(), self.outline().build),
        }
    }

    /// The pinned statements that gave a track.
    pub fn results(self) -> Vec<(String, ResultTrack)> {
        let all = self.pinned_results.get().unwrap_or_default();
        all.into_iter().filter_map(|(sql, result)| Some((sql, result.ok()?))).collect()
    }

    pub fn send<R: Request>(self, request: R) -> impl Future<Output = api::Result<R::Reply>> {
        let path = format!("/captures/{}/ask", self.id());
        let request: AnyRequest = request.into();
        async move { api::post(&path, api::json(&request)).await }
    }

    /// Sends the request that `build` makes of the view, and again whenever that request changes.
    pub fn query<R>(self, build: impl Fn(&ViewState) -> R + Send + Sync + 'static) -> Remote<R::Reply>
    where
        R: Request + Clone + PartialEq + Send + Sync + 'static,
        R::Reply: Clone + PartialEq + Send + Sync,
    {
        let request = self.memo(build);
        let remote = Remote::new(move || self.send(request.get()));
        self.track_loading(remote.is_loading);
        remote
    }

    /// Shows an error as the notice at the top of the page.
    pub fn ok_or_notify<T>(self, response: api::Result<T>) -> Option<T> {
        self.notice.try_set(response.as_ref().err().map(|problem| problem.detail.clone()));
        response.ok()
    }

    /// Sets the area, and opens the Overview unless the open panel already describes areas.
    pub fn set_area(self, area: Scope) {
        let area = Some(area).filter(|area| area.range.is_some_and(|range| range.duration_ns() > 0));
        self.view.update(|view| {
            view.open(if view.panel.follows_area() || area.is_none() { view.panel } else { Panel::Overview });
            view.area = area.unwrap_or_default();
        });
    }

    pub fn toggle_path(self) {
        self.view.update(|view| view.shows_path = !view.shows_path);
    }

    /// Converts offsets from the start of the capture. Shows a notice if `start` is past its end.
    pub fn span_of(self, start: i64, end: i64) -> Option<TimeRange> {
        let origin = self.bounds.start.0;
        let length = self.bounds.duration_ns();
        self.notice.set(
            (start > length).then(|| format!("The capture ends at {}.", units::exact_time(length, length))),
        );
        (start <= length).then(|| TimeRange::new(origin + start, origin + end.min(length)))
    }

    /// A single time is marked, with some room around it.
    pub fn go_to(self, span: TimeRange) {
        self.view.update(|view| match span.duration_ns() {
            0 => {
                view.range = Some(surroundings(span));
                view.marked = Some(span);
            }
            _ => view.range = Some(span),
        });
    }

    pub fn has_timeline(self) -> bool {
        self.bounds.duration_ns() > 0 && !self.outline().groups.is_empty()
    }

    /// One part of the view, which changes far less often than the whole.
    pub fn memo<T: PartialEq + Send + Sync + 'static>(
        self,
        read: impl Fn(&ViewState) -> T + Send + Sync + 'static,
    ) -> Memo<T> {
        Memo::new(move |_| self.view.with(&read))
    }

    /// Formats a timestamp as the time since the start of the capture, without rounding.
    pub fn time_text(self, ts: i64) -> String {
        let offset = ts.saturating_sub(self.bounds.start.0);
        units::exact_time(offset, offset)
    }

    /// Moves the timeline to a place, and leaves the rest of the view as it is.
    pub fn show(self, evidence: &Evidence) {
        let ViewState { range, highlighted_track, marked, marked_sample, selection, log_line, .. } =
            ViewState::from_evidence(evidence);
        self.view.update(|view| {
            *view = ViewState {
                // A draw's number is no time.
                range: if marked_sample.is_some() && evidence.dur.is_none() { view.range } else { range },
                highlighted_track,
                marked,
                marked_sample,
                selection,
                log_line,
                top: None,
                ..std::mem::take(view)
            };
            if log_line.is_some() {
                view.open(Panel::Log);
                view.log_filter.clear();
            }
        });
    }

    pub fn is_showing(self, evidence: &Evidence) -> bool {
        let place = |view: &ViewState| {
            (
                view.highlighted_track.clone(),
                view.marked,
                view.marked_sample,
                view.selection.clone(),
                view.log_line,
            )
        };
        self.view.with(place) == place(&ViewState::from_evidence(evidence))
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
        if let Some((_, evidence)) = marks.get(next) {
            self.show(evidence);
        }
    }

    pub async fn event_near(self, at: &EventRef, slack_ns: i64) -> api::Result<Option<EventDetails>> {
        api::get(&untrack(|| event_path(&self.id(), at, slack_ns, self.pinned_results))).await
    }
}
