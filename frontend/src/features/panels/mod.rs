//! The tabs under the timeline.

mod availability;
mod cell;
mod charts;
mod comments;
mod console;
mod counters;
mod critical_path;
mod details;
mod draws;
mod first_findings;
mod flame;
mod idle;
mod info;
mod log;
mod memory;
mod modes;
mod names;
mod operators;
mod overview;
mod ranges;
mod ranks;
mod results;
mod roofline;
mod slice_stats;
mod steps;
mod table;
mod verdict;

pub use charts::envelope;

use crate::browser;
use crate::features::viewer::{SpanInput, Viewer};
use availability::{is_log_on_top, is_offered};
use counters::Counters;
use leptos::prelude::*;
use tracedock_shared::insight::Scope;
use tracedock_shared::units;
use tracedock_shared::view::Panel;
use web_sys::{KeyboardEvent, PointerEvent};

const DEFAULT_PERCENT: u8 = 34;
const PERCENTS: std::ops::RangeInclusive<f64> = 5.0..=80.0;

/// What takes the place of a timeline that the capture lacks.
pub fn without_timeline(viewer: Viewer) -> AnyView {
    if is_log_on_top(viewer) { log::panel(viewer) } else { view! { <Counters viewer/> }.into_any() }
}

/// Says what the panel describes, and lets the area be typed or dropped.
fn area_bar(viewer: Viewer, panel: Memo<Panel>) -> AnyView {
    let area = viewer.memo(|view| view.area.clone());
    let span = Signal::derive(move || area.with(|area| area.range.unwrap_or(viewer.bounds)));
    let retime = Callback::new(move |range| viewer.set_area(Scope { range: Some(range), ..area.get() }));
    let tracks = move || {
        let count = area.with(|area| area.tracks.len());
        (count > 0 && matches!(panel.get(), Panel::Names | Panel::Flame)).then(|| {
            view! { <button title="Only the tracks that were dragged over count here" on:click=move |_| viewer.view.update(|view| view.area.tracks.clear())>"Widen to all tracks"</button> }
        })
    };
    view! {
        <div class="area-bar">
            <strong>{move || format!("Area of {}", units::duration(span.get().duration_ns() as f64))}</strong>
            <SpanInput viewer id="area" label="Times of the area" span on_enter=retime/>
            {tracks}
            <button on:click=move |_| viewer.set_area(Scope::default())>"Back to the whole capture"</button>
        </div>
    }
    .into_any()
}

#[component]
pub fn BottomPanel(viewer: Viewer) -> impl IntoView {
    let offered = StoredValue::new(
        Panel::ALL.into_iter().filter(|panel| is_offered(viewer, *panel)).collect::<Vec<_>>(),
    );
    let current = viewer.memo(move |view| {
        let otherwise = if view.panel == Panel::Log { Panel::Verdict } else { Panel::default() };
        Some(view.panel).filter(|panel| offered.read_value().contains(panel)).unwrap_or(otherwise)
    });
    let has_area = viewer.memo(move |view| view.area.range.is_some() && current.get().follows_area());
    let percent = viewer.memo(|view| view.panel_percent.unwrap_or(DEFAULT_PERCENT));
    let resize = move |to: f64| {
        viewer.view.update(|view| {
            view.panel_percent = Some(to.clamp(*PERCENTS.start(), *PERCENTS.end()).round() as u8)
        })
    };
    let drag = move |pointer: PointerEvent| {
        if browser::has_captured(&pointer) {
            let height = window().inner_height().ok().and_then(|height| height.as_f64()).unwrap_or(1.0);
            resize(100.0 * (1.0 - f64::from(pointer.client_y()) / height));
        }
    };
    let grab = |pointer: PointerEvent| browser::capture_pointer(&pointer);
    let nudge = move |key: KeyboardEvent| match key.key().as_str() {
        "ArrowUp" => resize(f64::from(percent.get()) + 5.0),
        "ArrowDown" => resize(f64::from(percent.get()) - 5.0),
        _ => {}
    };
    let tab = move |panel: Panel| {
        view! {
            <button role="tab" aria-selected=move || (current.get() == panel).to_string() on:click=move |_| viewer.view.update(|view| view.open(panel))>
                {panel.title()}
                {move || viewer.comments.with(Vec::len).filter(|count| panel == Panel::Comments && *count > 0).map(|count| format!(" ({count})"))}
            </button>
        }
    };
    view! {
        <section class="panel" style:height=move || format!("{}vh", percent.get()) aria-label="Panel">
            <div
                class="splitter"
                role="separator"
                tabindex="0"
                aria-label="Height of the panel"
                aria-valuenow=percent
                on:pointerdown=grab
                on:pointermove=drag
                on:keydown=nudge
            />
            <div class="tab-row">
                <div class="tabs" role="tablist">{offered.get_value().into_iter().map(tab).collect_view()}</div>
                {viewer.has_timeline().then(|| view! { <span class="key-hints"><span>"W S zoom · A D pan · drag to analyse · ? keys"</span></span> })}
            </div>
            {move || (has_area.get() && percent.get() > 0).then(|| area_bar(viewer, current))}
            <div class="panel-body" class:absent=move || percent.get() == 0 role="tabpanel" tabindex="0" aria-label=move || current.get().title()>
                {move || { let panel = current.get(); untrack(|| match panel {
                    Panel::Overview => overview::panel(viewer),
                    Panel::Verdict => view! { <verdict::VerdictPanel viewer/> }.into_any(),
                    Panel::Selection => view! { <details::Details viewer/> }.into_any(),
                    Panel::CriticalPath => critical_path::panel(viewer),
                    Panel::Operators => operators::panel(viewer),
                    Panel::Ranks => ranks::panel(viewer),
                    Panel::Memory => memory::panel(viewer),
                    Panel::Idle => idle::panel(viewer),
                    Panel::Ranges => ranges::panel(viewer),
                    Panel::Steps => steps::panel(viewer),
                    Panel::Names => names::panel(viewer),
                    Panel::Flame => flame::panel(viewer),
                    Panel::Charts => view! { <Counters viewer/> }.into_any(),
                    Panel::Log => log::panel(viewer),
                    Panel::Sql => view! { <console::Console viewer/> }.into_any(),
                    Panel::Comments => comments::panel(viewer),
                    Panel::Info => view! { <info::Info viewer/> }.into_any(),
                })}}
            </div>
        </section>
    }
}
