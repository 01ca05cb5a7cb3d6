//! The row of tabs: in groups, with those that the capture has nothing for in a menu.

use super::availability::{is_offered, is_on_top};
use crate::features::viewer::Viewer;
use leptos::prelude::*;
use tracedock_shared::view::Panel;
use web_sys::{Event, HtmlSelectElement};

/// The most useful first, since a narrow window shows only those that fit.
const KEY_HINTS: [&str; 4] = ["? keys", "W S zoom", "A D pan", "drag to analyse"];

/// In the order shown. Within a group, tabs have the order of `Panel::ALL`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Group {
    First,
    /// How the run unfolds.
    Run,
    /// What its time adds up to.
    Totals,
    /// What was measured beside time.
    Measurements,
    Tools,
}

fn group(panel: Panel) -> Group {
    match panel {
        Panel::Overview | Panel::Verdict | Panel::Selection => Group::First,
        Panel::Kernels
        | Panel::Draws
        | Panel::Frames
        | Panel::CriticalPath
        | Panel::Ranks
        | Panel::Idle
        | Panel::Steps => Group::Run,
        Panel::Operators | Panel::Ranges | Panel::Names | Panel::Flame => Group::Totals,
        Panel::Memory | Panel::Charts | Panel::Log => Group::Measurements,
        Panel::Sql | Panel::Comments | Panel::Info => Group::Tools,
    }
}

fn tab(viewer: Viewer, panel: Panel, current: Memo<Panel>, starts_group: bool) -> AnyView {
    view! {
        <button role="tab" class:starts-group=starts_group aria-selected=move || (current.get() == panel).to_string() on:click=move |_| viewer.view.update(|view| view.open(panel))>
            {panel.title()}
            {move || viewer.comments.with(Vec::len).filter(|count| panel == Panel::Comments && *count > 0).map(|count| format!(" ({count})"))}
        </button>
    }
    .into_any()
}

fn menu(viewer: Viewer, panels: &[Panel]) -> AnyView {
    let choose = move |change: Event| {
        let menu = event_target::<HtmlSelectElement>(&change);
        if let Some(panel) = Panel::ALL.into_iter().find(|panel| panel.as_str() == menu.value()) {
            viewer.view.update(|view| view.open(panel));
        }
        menu.set_value("");
        // Keys act on the timeline again.
        let _ = menu.blur();
    };
    let option = |panel: &Panel| view! { <option value=panel.as_str()>{panel.title()}</option> };
    view! {
        <select class="more-tabs" aria-label="Panels without data" on:change=choose>
            <option value="" selected hidden>"More"</option>
            <optgroup label="Not recorded">{panels.iter().map(option).collect_view()}</optgroup>
        </select>
    }
    .into_any()
}

pub fn tabs(viewer: Viewer, current: Memo<Panel>) -> AnyView {
    let mut all: Vec<_> = Panel::ALL.into_iter().filter(|panel| !is_on_top(viewer, *panel)).collect();
    all.sort_by_key(|panel| group(*panel));
    let (offered, empty): (Vec<_>, Vec<_>) = all.into_iter().partition(|panel| is_offered(viewer, *panel));
    let groups = offered.chunk_by(|a, b| group(*a) == group(*b));
    let listed = groups
        .flat_map(|panels| panels.iter().enumerate())
        .map(|(index, panel)| tab(viewer, *panel, current, index == 0));
    let chosen_from_menu = move || {
        Some(current.get())
            .filter(|panel| !is_offered(viewer, *panel))
            .map(|panel| tab(viewer, panel, current, true))
    };
    let hint = |text: &'static str| view! { <span>{text}</span> };
    view! {
        <div class="tab-row">
            <div class="tabs" role="tablist">{listed.collect_view()}{chosen_from_menu}</div>
            {(!empty.is_empty()).then(|| menu(viewer, &empty))}
            {viewer.has_timeline().then(|| view! { <span class="key-hints">{KEY_HINTS.map(hint).into_iter().collect_view()}</span> })}
        </div>
    }
    .into_any()
}
