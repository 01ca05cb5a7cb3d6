//! The tabs under the timeline.

use super::{Viewer, charts::Charts, console::Console, details::Details, info::Info, verdict::VerdictPanel};
use leptos::prelude::*;
use tracedock_shared::view::Panel;
use web_sys::{Element, KeyboardEvent, PointerEvent};

const DEFAULT_PERCENT: u8 = 34;
const PERCENTS: std::ops::RangeInclusive<f64> = 5.0..=80.0;

fn title(panel: Panel) -> &'static str {
    match panel {
        Panel::Verdict => "Verdict",
        Panel::Selection => "Selection",
        Panel::Charts => "Counter charts",
        Panel::Sql => "SQL",
        Panel::Info => "About this capture",
    }
}

#[component]
pub fn BottomPanel(viewer: Viewer) -> impl IntoView {
    // Without a timeline, the charts have its place.
    let is_offered = move |panel: &Panel| *panel != Panel::Charts || viewer.has_timeline();
    let current = viewer.part(move |view| Some(view.panel).filter(is_offered).unwrap_or_default());
    let percent = viewer.part(|view| view.panel_percent.unwrap_or(DEFAULT_PERCENT));
    let resize = move |to: f64| {
        viewer.view.update(|view| {
            view.panel_percent = Some(to.clamp(*PERCENTS.start(), *PERCENTS.end()).round() as u8)
        })
    };
    let drag = move |pointer: PointerEvent| {
        if event_target::<Element>(&pointer).has_pointer_capture(pointer.pointer_id()) {
            let height = window().inner_height().ok().and_then(|height| height.as_f64()).unwrap_or(1.0);
            resize(100.0 * (1.0 - f64::from(pointer.client_y()) / height));
        }
    };
    let grab = |pointer: PointerEvent| {
        drop(event_target::<Element>(&pointer).set_pointer_capture(pointer.pointer_id()))
    };
    let nudge = move |key: KeyboardEvent| match key.key().as_str() {
        "ArrowUp" => resize(f64::from(percent.get()) + 5.0),
        "ArrowDown" => resize(f64::from(percent.get()) - 5.0),
        _ => {}
    };
    let tab = move |panel: Panel| {
        view! {
            <button role="tab" aria-selected=move || (current.get() == panel).to_string() on:click=move |_| viewer.view.update(|view| view.panel = panel)>
                {title(panel)}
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
            <div class="tabs" role="tablist">{Panel::ALL.into_iter().filter(is_offered).map(tab).collect_view()}</div>
            {viewer.has_timeline().then(|| view! { <span class="key-hints optional">"W S zoom · A D pan · F frame · 0 all"</span> })}
            <div class="panel-body" role="tabpanel" tabindex="0" aria-label=move || title(current.get())>
                {move || match current.get() {
                    Panel::Verdict => view! { <VerdictPanel viewer/> }.into_any(),
                    Panel::Selection => view! { <Details viewer/> }.into_any(),
                    Panel::Charts => view! { <Charts viewer/> }.into_any(),
                    Panel::Sql => view! { <Console viewer/> }.into_any(),
                    Panel::Info => view! { <Info viewer/> }.into_any(),
                }}
            </div>
        </section>
    }
}
