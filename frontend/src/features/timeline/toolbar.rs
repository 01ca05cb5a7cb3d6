//! The fields above the timeline: the filter of tracks, the search, and the time in view.

use super::state::{Modal, TimelineState};
use crate::browser;
use crate::features::viewer::SpanInput;
use crate::widgets::choices;
use gloo_timers::future::TimeoutFuture;
use leptos::prelude::*;
use tracedock_shared::team::Role;
use tracedock_shared::units;
use web_sys::KeyboardEvent;

/// A search waits for the typing to pause.
const DEBOUNCE_MS: u32 = 150;
#[component]
fn Search(timeline: TimelineState) -> impl IntoView {
    let viewer = timeline.viewer;
    let search = timeline.viewer.memo(|view| view.search.clone());
    let draft = RwSignal::new(search.get_untracked());
    let commit = move || {
        let text = draft.get_untracked();
        viewer.view.maybe_update(|view| std::mem::replace(&mut view.search, text.clone()) != text);
    };
    viewer.track_loading(Signal::derive(move || draft.get() != search.get()));
    Effect::new(move || {
        draft.set(search.get());
        timeline.queue.current_match.set(None);
    });
    Effect::new(move || {
        draft.track();
        browser::spawn(async move {
            TimeoutFuture::new(DEBOUNCE_MS).await;
            commit();
        });
    });
    let on_key = move |key: KeyboardEvent| match key.key().as_str() {
        "Enter" => {
            commit();
            timeline.step_through_matches(!key.shift_key());
            browser::leave_field(&key);
        }
        "Escape" => browser::leave_field(&key),
        _ => {}
    };
    let selection = viewer.memo(|view| view.selection.clone());
    let count = move || {
        let count = timeline.matches.with(|found| found.as_ref().map(|(_, matches)| matches.count))??;
        Some(
            match timeline.queue.current_match.get().filter(|(at, _)| Some(at) == selection.get().as_ref()) {
                Some((_, number)) => {
                    format!("{} of {}", units::grouped(number as i64), units::grouped(count as i64))
                }
                None if count == 1 => "1 match".to_owned(),
                None => format!("{} matches", units::grouped(count as i64)),
            },
        )
    };
    view! {
        <span class="search">
            <input id="search" type="search" aria-label="Search" placeholder="Search: text, \"name\", /regex/, key=value" title="Search names and arguments (/)" spellcheck="false" bind:value=draft on:keydown=on_key/>
            <span class="stepper" class:absent=move || search.with(String::is_empty)>
                <span role="status" aria-label="Matches">{count}</span>
                <button aria-label="Previous match" title="Previous match (Shift+Enter)" on:click=move |_| timeline.step_through_matches(false)>"‹"</button>
                <button aria-label="Next match" title="Next match (Enter)" on:click=move |_| timeline.step_through_matches(true)>"›"</button>
            </span>
            {move || timeline.matches.failure()}
        </span>
    }
}

#[component]
pub fn Toolbar(timeline: TimelineState) -> impl IntoView {
    let viewer = timeline.viewer;
    let filter = timeline.viewer.memo(|view| view.tracks.filter.clone());
    let shows_path = viewer.memo(|view| view.shows_path);
    let drag_mode =
        Signal::derive(move || if timeline.drag_pans.get() { "pan" } else { "select" }.to_owned());
    let open = move |modal| move |_| timeline.modal.set(Some(modal));
    view! {
            <div class="timeline-tools">
                <span class="beside-names">
                    <input
                        id="filter"
                        type="search"
                        aria-label="Filter tracks"
                        placeholder="Filter tracks"
                        prop:value=filter
                        on:input=move |input| viewer.view.update(|view| { view.tracks.filter = event_target_value(&input);
    view.top = None; })
                        on:keydown=|key| if matches!(key.key().as_str(), "Enter" | "Escape") { browser::leave_field(&key) }
                    />
                    <button class="optional" class:absent=!viewer.has_role(Role::Viewer) title="Save or apply a layout (L)" on:click=open(Modal::Layouts)>"Layouts"</button>
                </span>
                <Search timeline/>
                <span class="actions optional">
                    <button class:absent=!viewer.outline().has_kind("kernel") || viewer.outline().has_kind("serialised") title="Light the critical path (K)" aria-pressed=move || shows_path.get().to_string() on:click=move |_| viewer.toggle_path()>"Critical path"</button>
                    <SpanInput viewer id="range" label="Time in view" span=Signal::derive(move || timeline.viewport().range()) on_enter=Callback::new(move |span| viewer.go_to(span))/>
                    <span title="What dragging does. With Shift, it does the other">
                        {choices("Dragging", vec![("select", "Select"), ("pan", "Pan")], drag_mode, Callback::new(move |mode| timeline.drag_pans.set(mode == "pan")))}
                    </span>
                    <button title="Command palette (Ctrl+K)" on:click=open(Modal::Commands)>"Commands"</button>
                    <button aria-label="Keys" title="Keys (?)" on:click=open(Modal::Keys)>"?"</button>
                </span>
            </div>
        }
}
