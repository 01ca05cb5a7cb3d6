//! The tabs under the timeline.

mod availability;
mod cell;
mod charts;
mod comments;
mod console;
mod counter_list;
mod counters;
mod critical_path;
mod derived_counters;
mod details;
mod devices;
mod draws;
mod first_findings;
mod flame;
mod frame;
mod frames;
mod idle;
mod info;
mod kernels;
mod log;
mod measured;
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
mod tabs;
mod verdict;

pub use charts::envelope;

use crate::browser;
use crate::features::viewer::{SpanInput, Viewer};
use crate::widgets::note_with_code;
use availability::{is_log_on_top, is_on_top, missing_input};
use counters::Counters;
use leptos::{html, prelude::*};
use tracedock_shared::insight::Scope;
use tracedock_shared::units;
use tracedock_shared::view::Panel;
use web_sys::{KeyboardEvent, PointerEvent};

/// The least height until the panel is dragged. It also takes what the timeline's rows leave.
const DEFAULT_PERCENT: u8 = 40;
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
    let current = viewer.memo(move |view| match view.panel {
        Panel::Log if is_on_top(viewer, Panel::Log) => Panel::Verdict,
        panel if is_on_top(viewer, panel) => Panel::default(),
        panel => panel,
    });
    let has_area = viewer.memo(move |view| view.area.range.is_some() && current.get().follows_area());
    let percent = viewer.memo(|view| view.panel_percent.unwrap_or(DEFAULT_PERCENT));
    let is_automatic = viewer.memo(|view| view.panel_percent.is_none());
    let section = NodeRef::<html::Section>::new();
    let percent_of = |px: i32| {
        100.0 * f64::from(px) / window().inner_height().ok().and_then(|height| height.as_f64()).unwrap_or(1.0)
    };
    let resize = move |to: f64| {
        viewer.view.update(|view| {
            view.panel_percent = Some(to.clamp(*PERCENTS.start(), *PERCENTS.end()).round() as u8)
        })
    };
    let drag = move |pointer: PointerEvent| {
        if browser::has_captured(&pointer) {
            resize(100.0 - percent_of(pointer.client_y()));
        }
    };
    let grab = |pointer: PointerEvent| browser::capture_pointer(&pointer);
    let nudge = move |key: KeyboardEvent| {
        let now = percent_of(section.get().map_or(0, |section| section.offset_height()));
        match key.key().as_str() {
            "ArrowUp" => resize(now + 5.0),
            "ArrowDown" => resize(now - 5.0),
            _ => {}
        }
    };
    view! {
        <section class="panel" class:automatic=is_automatic node_ref=section style:height=move || format!("{}vh", percent.get()) aria-label="Panel">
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
            {tabs::tabs(viewer, current)}
            {move || (has_area.get() && percent.get() > 0).then(|| area_bar(viewer, current))}
            <div class="panel-body" class:absent=move || percent.get() == 0 role="tabpanel" tabindex="0" aria-label=move || current.get().title()>
                {move || { let panel = current.get(); untrack(|| match panel {
                    _ if let Some(remedy) = missing_input(viewer, panel) => note_with_code(remedy),
                    Panel::Overview => overview::panel(viewer),
                    Panel::Verdict => view! { <verdict::VerdictPanel viewer/> }.into_any(),
                    Panel::Selection => view! { <details::Details viewer/> }.into_any(),
                    Panel::CriticalPath => critical_path::panel(viewer),
                    Panel::Operators => operators::panel(viewer),
                    Panel::Ranks => ranks::panel(viewer),
                    Panel::Memory => memory::panel(viewer),
                    Panel::Kernels => kernels::panel(viewer),
                    Panel::Draws => draws::panel(viewer),
                    Panel::Frames => frames::panel(viewer),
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
