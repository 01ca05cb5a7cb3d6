//! Moves the selection: along a lane, through flows, and from match to match.

use super::state::TimelineState;
use leptos::prelude::*;

use tracedock_shared::insight::{Match, Scope};
use tracedock_shared::layout::LANE_HEIGHT;
use tracedock_shared::request::NextMatchRequest;
use tracedock_shared::timeline::{EventDetails, Relation};
use tracedock_shared::view::{Panel, ViewState, surroundings};
use tracedock_shared::{EventRef, TimeRange};

const BAD_REQUEST: u16 = 400;
const BACKWARDS: [Relation; 7] = [
    Relation::Launch,
    Relation::FlowFrom,
    Relation::Operator,
    Relation::Forward,
    Relation::Meanwhile,
    Relation::Range,
    Relation::Parent,
];
const FORWARDS: [Relation; 3] = [Relation::FlowTo, Relation::EndedBy, Relation::FirstLaunch];

impl TimelineState {
    pub fn with_selection(self, act: impl FnOnce(Self, &EventDetails) + 'static) {
        self.queue.push(async move {
            let Some(at) = self.viewer.view.with_untracked(|view| view.selection.clone()) else { return };
            let event = match untrack(|| self.viewer.selected.get()).flatten().filter(|event| event.at == at)
            {
                Some(event) => Some(event),
                None => self.viewer.ok_or_notify(self.viewer.event_near(&at, 0).await).flatten(),
            };
            if let Some(event) = &event {
                untrack(|| act(self, event));
            }
        });
    }

    /// The server finds the event, since a crowded pixel's tile does not say which it holds.
    pub fn pick(self, at: EventRef, slack_ns: i64) {
        self.queue.push(async move {
            if let Some(event) = self.viewer.ok_or_notify(self.viewer.event_near(&at, slack_ns).await) {
                self.update_in_place(|view| {
                    match event {
                        Some(_) if view.panel == Panel::Log => {}
                        Some(_) => view.open(Panel::Selection),
                        None => view.area = Scope::default(),
                    }
                    view.selection = event.map(|event| event.at);
                    view.log_line = None;
                });
            }
        });
    }

    /// Keeps the zoom, and pans and scrolls only if it must.
    fn select(self, at: &EventRef, span: TimeRange) {
        let is_folded = self.layout.read().row_of(&at.track).is_none();
        self.update_in_place(|view| {
            view.selection = Some(at.clone());
            view.log_line = None;
            view.highlighted_track = is_folded.then(|| at.track.clone()).or(view.highlighted_track.take());
        });
        if !span.touches(self.viewport().range()) {
            self.move_to(|viewport| viewport.panned(viewport.px_from_ts(span.start) - viewport.width / 3.0));
        }
        self.reveal(at);
    }

    fn reveal(self, at: &EventRef) {
        let (lane, fixed) = self
            .layout
            .with(|layout| (layout.lane_extent(&at.track, at.lane), layout.fixed_height(self.visible())));
        if let Some(lane) = lane.filter(|lane| lane.start >= fixed) {
            let scroll = self.scroll.get().max(lane.end + LANE_HEIGHT - self.visible());
            self.scroll_to(if lane.start < scroll + fixed {
                lane.start - fixed - 2.0 * LANE_HEIGHT
            } else {
                scroll
            });
        }
    }

    pub fn step_to(self, relation: Relation) {
        self.with_selection(move |timeline, event| {
            if let Some(other) = event.relative(&[relation]) {
                timeline.select(&other.at, other.range());
            }
        });
    }

    pub fn step_through_matches(self, is_forwards: bool) {
        self.queue.push(async move {
            let (view, shown) = untrack(|| (self.viewer.view.get(), self.viewport().range()));
            let pattern = view.search;
            let ts = if is_forwards { shown.start } else { shown.end };
            if pattern.is_empty() {
                return;
            }
            let request =
                self.viewer.send(NextMatchRequest { pattern, event: view.selection, ts, is_forwards });
            let response = request.await;
            // The search field itself says what is wrong with a pattern.
            let found: Option<Match> =
                if response.as_ref().is_err_and(|problem| problem.status == BAD_REQUEST) {
                    None
                } else {
                    self.viewer.ok_or_notify(response).flatten()
                };
            let Some((at, Match { place, number })) =
                found.and_then(|found| Some((ViewState::from_evidence(&found.place).selection?, found)))
            else {
                return;
            };
            self.queue.current_match.set(Some((at.clone(), number)));
            untrack(|| self.select(&at, TimeRange::new(at.ts.0, at.ts.0 + place.dur.unwrap_or(0))));
            self.viewer.view.update(|view| view.panel = Panel::Selection);
        });
    }
}

pub fn follow_backwards(timeline: TimelineState, event: &EventDetails) {
    if let Some(other) = event.relative(&BACKWARDS) {
        timeline
            .queue
            .history
            .update_value(|history| history.push((other.at.clone(), event.at.clone(), event.range())));
        timeline.select(&other.at, other.range());
    }
}

pub fn follow_forwards(timeline: TimelineState, event: &EventDetails) {
    let came_from = timeline.queue.history.write_value().pop_if(|(led_to, ..)| *led_to == event.at);
    match came_from {
        Some((_, at, span)) => timeline.select(&at, span),
        None => {
            if let Some(other) = event.relative(&FORWARDS) {
                timeline.select(&other.at, other.range());
            }
        }
    }
}

pub fn frame(timeline: TimelineState, event: &EventDetails) {
    timeline.move_to(|_| surroundings(event.range()));
    timeline.reveal(&event.at);
}

/// Where the two lanes are too far apart for the window, the smaller track is pinned.
pub fn frame_flow(timeline: TimelineState, event: &EventDetails) {
    let ends =
        [Relation::Launch, Relation::FlowFrom, Relation::FlowTo, Relation::Meanwhile, Relation::FirstLaunch];
    let Some(other) = event.relative(&ends) else { return frame(timeline, event) };
    timeline.move_to(|_| surroundings(event.range().joined(other.range())));
    if timeline.layout.read().row_of(&other.at.track).is_none() {
        timeline.update_in_place(|view| view.highlighted_track = Some(other.at.track.clone()));
    }
    let mut both = [&other.at, &event.at];
    let are_apart = timeline.layout.with(|layout| {
        both.sort_by_key(|at| layout.row_of(&at.track).map(|row| row.height as u64));
        let fixed = layout.fixed_height(timeline.visible());
        let [a, b] = both.map(|at| layout.lane_extent(&at.track, at.lane).filter(|lane| lane.start >= fixed));
        a.zip(b).is_some_and(|(a, b)| {
            a.end.max(b.end) - a.start.min(b.start) + 3.0 * LANE_HEIGHT > timeline.visible() - fixed
        })
    });
    if are_apart {
        timeline.update_in_place(|view| view.tracks.pinned.push(both[0].track.clone()));
    }
    for at in both {
        timeline.reveal(at);
    }
}
