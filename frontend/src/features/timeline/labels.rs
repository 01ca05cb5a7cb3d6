//! The names of the rows in view, with the means to arrange them. The others are not in the page at all.

use super::state::{AXIS_HEIGHT, TimelineState};
use crate::browser;
use crate::widgets::name::{owned_parts, parted};
use leptos::prelude::*;
use std::collections::HashMap;
use tracedock_shared::arrangement::toggle;
use tracedock_shared::layout::{Item, Layout, Row, TRACK_HEIGHTS, TRACK_PADDING, natural_height};
use tracedock_shared::text::one_line;
use tracedock_shared::timeline::{Outline, Track};
use tracedock_shared::units;
use web_sys::{DragEvent, PointerEvent};

/// Rows just outside are there already when the browser scrolls ahead of us.
const MARGIN: f64 = 200.0;
const SQUEEZED_LANE: f64 = 4.0;
const STRETCH: f64 = 3.0;

/// What the labels share.
#[derive(Clone, Copy)]
struct Shared {
    /// The key of the row that is being dragged to another place.
    dragged_key: StoredValue<Option<String>>,
    /// By key, the names that begin like others, cut where they differ.
    parted_names: StoredValue<HashMap<String, Vec<String>>>,
}

impl Shared {
    fn name(self, key: &str, name: &str) -> AnyView {
        self.parted_names
            .read_value()
            .get(key)
            .map_or_else(|| one_line(name).into_owned().into_any(), |parts| parted(parts))
    }
}

/// A group is told from the other groups, and a track from the others of its group.
fn parted_names(outline: &Outline) -> HashMap<String, Vec<String>> {
    let groups: Vec<_> = outline.groups.iter().map(|group| (&group.key, &group.name)).collect();
    let tracks = outline
        .groups
        .iter()
        .map(|group| group.tracks.iter().map(|track| (&track.key, &track.name)).collect());
    let mut by_key = HashMap::new();
    for siblings in [groups].into_iter().chain(tracks) {
        let names: Vec<_> = siblings.iter().map(|(_, name)| one_line(name)).collect();
        let all_parts = owned_parts(&names.iter().map(AsRef::as_ref).collect::<Vec<_>>());
        by_key.extend(
            siblings
                .iter()
                .zip(all_parts)
                .filter(|(_, parts)| parts.len() > 1)
                .map(|((key, _), parts)| ((*key).clone(), parts)),
        );
    }
    by_key
}

#[component]
pub fn Labels(timeline: TimelineState) -> impl IntoView {
    let fixed = Memo::new(move |_| timeline.layout.read().fixed_height(timeline.visible()));
    let keys_in = move |pixels| {
        timeline.layout.read().rows_in(pixels).iter().map(|row| row.key.clone()).collect::<Vec<_>>()
    };
    let scrolling = move || {
        keys_in(
            (timeline.scroll.get() - MARGIN).max(0.0) + fixed.get()
                ..timeline.scroll.get() + timeline.visible() + MARGIN,
        )
    };
    let shared = Shared {
        dragged_key: StoredValue::new(None),
        parted_names: StoredValue::new(parted_names(&timeline.viewer.outline())),
    };
    view! {
        <div class="pinned" style:top=format!("{AXIS_HEIGHT}px") style:height=move || format!("{}px", fixed.get())>
            <For each=move || keys_in(0.0..fixed.get() - 0.5) key=String::clone children=move |key| label(timeline, key, 0.0, shared)/>
        </div>
        <div style=("--covered", move || format!("{}px", AXIS_HEIGHT + fixed.get()))>
            <For each=scrolling key=String::clone children=move |key| label(timeline, key, AXIS_HEIGHT, shared)/>
        </div>
    }
}

fn label(timeline: TimelineState, key: String, above: f64, shared: Shared) -> AnyView {
    let dragged_key = shared.dragged_key;
    let key = StoredValue::new(key);
    let row =
        Memo::new(move |_| key.try_with_value(|key| timeline.layout.read().row_of(key).cloned()).flatten());
    let is_hovered = RwSignal::new(false);
    let has_focus = RwSignal::new(false);
    let is_target = RwSignal::new(false);
    let px = move |read: fn(&Row) -> f64, more: f64| {
        move || row.with(|row| Some(format!("{}px", read(row.as_ref()?) + more)))
    };
    let content = row
        .get_untracked()
        .map(|own| untrack(|| content(timeline, &timeline.layout.read(), &own, row, shared)));
    let is_in_rank = row.get_untracked().is_some_and(|own| {
        !own.is_pinned
            && !matches!(own.item, Item::Rank { .. })
            && timeline.layout.read_untracked().rank(&own).is_some()
    });
    let on_drag_start = move |drag: DragEvent| {
        dragged_key.set_value(Some(key.get_value()));
        drag.data_transfer().map(|data| data.set_data("application/x-track", ""));
    };
    let on_drag_over = move |drag: DragEvent| {
        if dragged_key.read_value().is_some() {
            drag.prevent_default();
            is_target.set(true);
        }
    };
    let on_drop = move |drag: DragEvent| {
        drag.prevent_default();
        is_target.set(false);
        if let Some(moved) = &dragged_key.get_value() {
            move_row(timeline, moved, &key.get_value());
        }
    };
    let is_active = Memo::new(move |_| is_hovered.get() || has_focus.get());
    view! {
        <div
            class="row"
            class:target=is_target
            class:in-rank=is_in_rank
            style:top=px(|row| row.top, above)
            style:height=px(|row| row.height, 0.0)
            on:pointerenter=move |_| is_hovered.set(true)
            on:pointerleave=move |_| is_hovered.set(false)
            on:focusin=move |_| _ = has_focus.try_set(true)
            on:focusout=move |blur| _ = has_focus.try_set(blur.related_target().is_some_and(|next| {
                use wasm_bindgen::JsCast;
                blur.current_target().is_some_and(|own| own.unchecked_ref::<web_sys::Node>().contains(next.dyn_ref()))
            }))
            on:dragstart=on_drag_start
            on:dragend=move |_| dragged_key.set_value(None)
            on:dragover=on_drag_over
            on:dragleave=move |_| is_target.set(false)
            on:drop=on_drop
        >
            {content}
            {move || is_active.get().then(|| tools(timeline, row))}
        </div>
    }
    .into_any()
}

fn move_row(timeline: TimelineState, key: &str, target: &str) {
    let outline = timeline.viewer.outline();
    let scroll = timeline.scroll.get_untracked();
    timeline.viewer.view.update(|view| view.tracks.move_to(&outline, key, target));
    timeline.scroll_to(scroll);
}

pub fn toggle_fold(timeline: TimelineState, row: &Row) {
    let (Item::Rank { is_open, .. } | Item::Group { is_open, .. } | Item::Quiet { is_open, .. }) = row.item
    else {
        return;
    };
    let outline = timeline.viewer.outline();
    let is_within = |key: &mut String| match row.item {
        Item::Group { group, .. } | Item::Quiet { group, .. } => {
            outline.groups[group].tracks.iter().any(|track| track.key == *key)
        }
        _ => outline.rank_of(key).is_some_and(|rank| rank.summary.key == row.key),
    };
    timeline.update_in_place(|view| {
        view.highlighted_track.take_if(is_within);
        view.tracks.set_open(&row.key, !is_open);
    });
}

fn rank_label(timeline: TimelineState, name: &str, row: Memo<Option<Row>>) -> AnyView {
    let is_open = move || matches!(row.get().map(|row| row.item), Some(Item::Rank { is_open: true, .. }));
    let (number, file) = name.split_once(" · ").unwrap_or((name, ""));
    view! {
        <button
            class="group rank"
            title=format!("{name}\nFolded, it shows its busiest queue, and below that its collectives")
            aria-expanded=move || is_open().to_string()
            on:click=move |_| if let Some(row) = row.get() { toggle_fold(timeline, &row) }
        >
            <strong>{number.to_owned()}</strong>
            <span class="text note">{one_line(file).into_owned()}</span>
        </button>
    }
    .into_any()
}

fn content(
    timeline: TimelineState,
    layout: &Layout,
    own: &Row,
    row: Memo<Option<Row>>,
    shared: Shared,
) -> AnyView {
    if let (Item::Rank { .. }, Some(rank)) = (own.item, layout.rank(own)) {
        return rank_label(timeline, &rank.summary.name, row);
    }
    if let Some(track) = layout.track(own) {
        let origin =
            layout.rank(own).map(|rank| &rank.summary.name).or(layout.group(own).map(|group| &group.name));
        return track_label(timeline, track, if own.is_pinned { origin } else { None }, shared);
    }
    let group = layout.group(own).filter(|group| group.key == own.key);
    let is_open = move || {
        matches!(
            row.get().map(|row| row.item),
            Some(Item::Group { is_open: true, .. } | Item::Quiet { is_open: true, .. })
        )
    };
    let quiet = move || match row.get()?.item {
        Item::Quiet { count, .. } => Some(units::counted(count as u64, "quiet track")),
        _ => None,
    };
    view! {
        <button
            class="group"
            class:quiet=group.is_none()
            draggable=group.map(|_| "true")
            title=group.map(|group| group.name.clone())
            aria-expanded=move || is_open().to_string()
            on:click=move |_| if let Some(row) = row.get() { toggle_fold(timeline, &row) }
        >
            <span class="text">{group.map(|group| shared.name(&group.key, &group.name))}{quiet}</span>
            <span class="note">{group.map(|group| group.tracks.iter().filter(|track| !track.is_repeat).count())}</span>
        </button>
    }
    .into_any()
}

/// A pinned track also names the rank or the group that it is from.
fn track_label(timeline: TimelineState, track: &Track, origin: Option<&String>, shared: Shared) -> AnyView {
    let key = track.key.clone();
    let is_highlighted = timeline.viewer.memo(move |view| view.highlighted_track.as_ref() == Some(&key));
    let warning = track.counter.as_ref().and_then(|counter| match counter.stats {
        None if track.count == 0 => Some("never sampled"),
        Some(stats) if stats.min == 0.0 && stats.max == 0.0 => Some("always 0"),
        _ => None,
    });
    let noun = if track.counter.is_some() {
        "sample"
    } else if track.shows_gaps {
        "gap"
    } else {
        "slice"
    };
    let description = track.counter.as_ref().and_then(|counter| counter.description.clone());
    let title: Vec<_> =
        [track.name.clone(), units::counted(track.count, noun)].into_iter().chain(description).collect();
    view! {
        <div class="track" class:highlighted=is_highlighted class:silent=track.count == 0 tabindex="0" draggable="true" title=title.join("\n")>
            <span class="text">{shared.name(&track.key, &track.name)}</span>
            {origin.map(|name| view! { <span class="origin note">{name.to_owned()}</span> })}
            {warning.map(|warning| view! { <span class="tag">{warning}</span> })}
        </div>
    }
    .into_any()
}

fn tools(timeline: TimelineState, row: Memo<Option<Row>>) -> Option<AnyView> {
    let own = row.get_untracked().filter(|row| !matches!(row.item, Item::Quiet { .. }))?;
    let button = move |text: &'static str, title: &'static str, act: fn(TimelineState, &Row)| {
        view! { <button title=title aria-label=title on:click=move |_| if let Some(row) = row.get() { act(timeline, &row) }>{text}</button> }
    };
    let is_movable = !matches!(own.item, Item::Result(_) | Item::Rank { .. });
    let is_group = matches!(own.item, Item::Group { .. } | Item::Rank { .. });
    let moves = [
        button("↑", "Move up", |timeline, row| move_by_one(timeline, row, false)),
        button("↓", "Move down", |timeline, row| move_by_one(timeline, row, true)),
    ];
    let grabbed = StoredValue::new((0.0, 0.0));
    let grab = move |pointer: PointerEvent| {
        pointer.prevent_default();
        browser::capture_pointer(&pointer);
        grabbed.set_value((f64::from(pointer.client_y()), row.get().map_or(0.0, |row| row.height)));
    };
    let stretch = move |pointer: PointerEvent| {
        if let Some(row) = row.get()
            && browser::has_captured(&pointer)
        {
            let height = grabbed.get_value().1 + f64::from(pointer.client_y()) - grabbed.get_value().0;
            let height = height.clamp(*TRACK_HEIGHTS.start(), *TRACK_HEIGHTS.end());
            timeline.update_in_place(|view| view.tracks.set_height(&row.key, Some(height as u32)));
        }
    };
    let tools = view! {
        <span class="row-tools">
            {is_movable.then(|| moves.into_iter().collect_view())}
            {(!is_group).then(|| button("↕", "Change the height", resize))}
            {(!is_group).then(|| if own.is_pinned { button("Unpin", "Unpin", pin) } else { button("Pin", "Pin", pin) })}
            {(!own.is_pinned).then(|| button("Hide", "Hide", |timeline, row| timeline.update_in_place(|view| {
                view.highlighted_track = None;
                view.tracks.hidden.push(row.key.clone());
            })))}
        </span>
        {(!is_group).then(|| view! { <div class="resizer" on:pointerdown=grab on:pointermove=stretch/> })}
    };
    Some(tools.into_any())
}

fn move_by_one(timeline: TimelineState, row: &Row, is_down: bool) {
    let target = timeline.layout.read().neighbour(&row.key, is_down).map(|other| other.key.clone());
    if let Some(target) = &target {
        move_row(timeline, &row.key, target);
    }
}

fn pin(timeline: TimelineState, row: &Row) {
    let result = if let Item::Result(index) = row.item {
        timeline.viewer.results().into_iter().nth(index)
    } else {
        None
    };
    let scroll = timeline.scroll.get();
    timeline.viewer.view.update(|view| match result {
        Some((sql, _)) => view.tracks.sql.retain(|known| *known != sql),
        None => toggle(&mut view.tracks.pinned, &row.key),
    });
    timeline.scroll_to(scroll);
}

/// Squeezes a deep track, stretches a flat one, or goes back to its own height.
fn resize(timeline: TimelineState, row: &Row) {
    let height =
        timeline.layout.read().track(row).filter(|track| natural_height(track) == row.height).map(|track| {
            match track.lanes.len() {
                ..=2 => STRETCH * row.height,
                lanes => lanes as f64 * SQUEEZED_LANE + 2.0 * TRACK_PADDING,
            }
        });
    timeline.update_in_place(|view| view.tracks.set_height(&row.key, height.map(|height| height as u32)));
}
