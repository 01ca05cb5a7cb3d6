//! Keeps the view and the address bar in step.

use crate::router::{self, Router};
use crate::{api, browser};
use gloo_timers::future::TimeoutFuture;
use leptos::prelude::*;
use tracedock_shared::TimeRange;
use tracedock_shared::api::{Capture, Link, List, SavedLayout};
use tracedock_shared::timeline::Outline;
use tracedock_shared::view::ViewState;

/// Browsers limit how often the address may change, so changes of the view are debounced.
const DEBOUNCE_MS: u32 = 60;
/// Changes of one gesture that are closer together than this are one step in the history.
const STEP_MS: f64 = 700.0;

/// A longer address is copied as a short link.
const MAX_COPIED: usize = 300;
const OUTSIDE: &str = "This link points at a time outside the capture, so the nearest part is shown.";
const UNKNOWN_SHORT_LINK: &str = "This short link is damaged, so the whole capture is shown. Copy it again.";

/// The outline, once a short link has been replaced by its view, or no view by the project's default layout.
pub async fn open(capture: &Capture) -> api::Result<Outline> {
    let query = location().search().unwrap_or_default();
    let outline_path = format!("/captures/{}/outline", capture.id);
    let other = async {
        match ViewState::short_id(&query) {
            Some(id) => api::get::<Link>(&format!("/captures/{}/links/{}", capture.id, api::encoded(&id)))
                .await
                .map(|link| (link.query, None)),
            None if query.is_empty() && capture.role.is_some() => {
                let layouts =
                    api::get::<List<SavedLayout>>(&format!("/projects/{}/layouts", capture.project)).await?;
                Ok((String::new(), layouts.items.into_iter().find(|layout| layout.is_default)))
            }
            None => Ok((String::new(), None)),
        }
    };
    let (outline, other) = futures_util::future::join(api::get::<Outline>(&outline_path), other).await;
    let outline = outline?;
    let (query, layout) = other.or_else(|problem| {
        if (400..500).contains(&problem.status) { Ok(Default::default()) } else { Err(problem) }
    })?;
    let query = layout.map_or(query, |layout| {
        ViewState { tracks: layout.tracks.by_key(&outline), ..ViewState::default() }.to_query()
    });
    if !query.is_empty() {
        router::record(&format!("?{query}"), false);
    }
    Ok(outline)
}

/// The address of the view, fit for a chat message.
pub async fn link_to_copy(id: &str) -> String {
    let address = location().href().unwrap_or_default();
    let query = location().search().unwrap_or_default();
    if address.len() > MAX_COPIED
        && let Ok(short) =
            api::post::<Link>(&format!("/captures/{id}/links"), api::json(&Link { query })).await
    {
        return format!("{}?{}", address.split('?').next().unwrap_or(""), short.query);
    }
    address
}

/// What may change many times in one gesture: a zoom, a drag, or the typing of a word. Each copies those parts.
const GESTURES: [fn(&mut ViewState, &ViewState); 5] = [
    |view, other| view.range = other.range,
    |view, other| view.search.clone_from(&other.search),
    |view, other| view.tracks.filter.clone_from(&other.tracks.filter),
    |view, other| {
        (view.chart_filter, view.log_filter) = (other.chart_filter.clone(), other.log_filter.clone())
    },
    |view, other| {
        (view.panel_percent, view.tracks.heights) = (other.panel_percent, other.tracks.heights.clone())
    },
];

/// The gesture that leads from one view to the next, if one does. Any of them may scroll.
fn gesture(before: &ViewState, after: &ViewState) -> Option<usize> {
    GESTURES.iter().position(|copy| {
        let mut view = ViewState { top: after.top.clone(), ..before.clone() };
        copy(&mut view, after);
        view == *after
    })
}

/// Returns the view, and whether the address has yet to catch up with it.
pub fn view_in_address(
    notice: RwSignal<Option<String>>,
    bounds: Option<TimeRange>,
) -> (RwSignal<ViewState>, RwSignal<bool>) {
    let router = Router::get();
    let read = move || {
        let (view, error) = ViewState::from_query_lossy(&router.query());
        let is_outside = view.range.zip(bounds).is_some_and(|(range, bounds)| !range.touches(bounds));
        let short = ViewState::short_id(&router.query()).map(|_| UNKNOWN_SHORT_LINK);
        notice.set(
            error
                .map(|error| error.to_string())
                .or(short.or(is_outside.then_some(OUTSIDE)).map(str::to_owned)),
        );
        view
    };
    let view = RwSignal::new(untrack(read));
    let is_behind = RwSignal::new(false);
    let recorded = StoredValue::new(view.get_untracked());
    // The gesture that made the current entry of the history, and when.
    let last_change = StoredValue::new((None, 0.0));
    let path = untrack(|| router.path());
    Effect::watch(
        read,
        move |from_address: &ViewState, _, _| {
            recorded.set_value(from_address.clone());
            last_change.set_value((None, 0.0));
            view.set(from_address.clone());
        },
        false,
    );
    Effect::new(move || {
        let current = view.get();
        let path = path.clone();
        is_behind.set(recorded.with_value(|recorded| *recorded != current));
        if is_behind.get_untracked() {
            browser::spawn(async move {
                TimeoutFuture::new(DEBOUNCE_MS).await;
                let gesture = gesture(&recorded.read_value(), &current);
                let (last_gesture, last_time) = last_change.get_value();
                let goes_on =
                    gesture.is_some() && gesture == last_gesture && browser::now_ms() - last_time <= STEP_MS;
                router::record(&format!("{path}?{}", current.to_explicit_query()), !goes_on);
                last_change.set_value((gesture, browser::now_ms()));
                recorded.set_value(current);
                is_behind.set(false);
            });
        }
    });
    (view, is_behind)
}
