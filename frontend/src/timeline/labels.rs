//! The names of the rows in view. The others are not in the page at all.

use super::Stage;
use super::layout::{AXIS_HEIGHT, Layout, Row};
use leptos::prelude::*;
use tracedock_shared::timeline::Track;
use tracedock_shared::units;

/// Rows just outside are there already when the browser scrolls ahead of us.
const MARGIN: f64 = 200.0;

#[component]
pub fn Labels(stage: Stage) -> impl IntoView {
    let rows = move || {
        let (top, height) = (stage.scroll.get(), stage.size.get().1);
        stage.layout.with(|layout| {
            layout
                .rows_in(top - MARGIN..top + height + MARGIN)
                .iter()
                .map(|row| (layout.key(row).to_owned(), *row))
                .collect::<Vec<_>>()
        })
    };
    let label = move |(_, row): (String, Row)| {
        let content = stage.layout.with_untracked(|layout| {
            layout.track(&row).map_or_else(|| group(stage, layout, &row), |own| track(stage, own))
        });
        view! { <div class="row" style:top=format!("{}px", AXIS_HEIGHT + row.top) style:height=format!("{}px", row.height)>{content}</div> }
    };
    view! { <For each=rows key=|(key, row)| (key.clone(), row.top as u64) children=label/> }
}

fn group(stage: Stage, layout: &Layout, row: &Row) -> AnyView {
    let group = layout.group(row);
    let (key, own_tracks) = (
        StoredValue::new(group.key.clone()),
        group.tracks.iter().map(|track| track.key.clone()).collect::<Vec<_>>(),
    );
    let is_open = Memo::new(move |_| {
        stage.layout.with(|layout| {
            key.try_with_value(|key| layout.row_of(key).map(|row| row.is_open)).flatten() == Some(true)
        })
    });
    let toggle = move |_| {
        let (key, was_open) = (key.get_value(), is_open.get_untracked());
        stage.update_in_place(|view| {
            view.highlighted_track.take_if(|track| own_tracks.contains(track));
            let (to, from) = if was_open {
                (&mut view.closed_groups, &mut view.opened_groups)
            } else {
                (&mut view.opened_groups, &mut view.closed_groups)
            };
            from.retain(|other| *other != key);
            to.push(key);
        });
    };
    view! {
        <button class="group" title=group.name.clone() aria-expanded=move || is_open.get().to_string() on:click=toggle>
            <span class="text">{group.name.clone()}</span>
            <span class="note">{group.tracks.len()}</span>
        </button>
    }
    .into_any()
}

fn track(stage: Stage, track: &Track) -> AnyView {
    let key = track.key.clone();
    let is_highlighted = stage.viewer.part(move |view| view.highlighted_track.as_ref() == Some(&key));
    let warning = track.counter.as_ref().and_then(|counter| match counter.stats {
        None if track.count == 0 => Some("never sampled"),
        Some(stats) if stats.min == 0.0 && stats.max == 0.0 => Some("always 0"),
        _ => None,
    });
    let count = units::counted(track.count, if track.counter.is_some() { "sample" } else { "slice" });
    let description = track.counter.as_ref().and_then(|counter| counter.description.clone());
    let title: Vec<_> = [track.name.clone(), count].into_iter().chain(description).collect();
    view! {
        <div class="track" class:highlighted=is_highlighted class:silent=track.count == 0 title=title.join("\n")>
            <span class="text">{track.name.clone()}</span>
            {warning.map(|warning| view! { <span class="tag">{warning}</span> })}
        </div>
    }
    .into_any()
}
