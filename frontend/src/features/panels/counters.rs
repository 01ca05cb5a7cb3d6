//! The counters: a list to choose from, beside their charts.

use super::charts::{DEBOUNCE_MS, charts, unit_of};
use super::derived_counters::DerivedCounters;
use super::table::{Cell, Column, Table};
use super::{counter_list, measured};
use crate::features::viewer::Viewer;
use crate::widgets::{Remote, choices, note};
use gloo_timers::future::TimeoutFuture;
use leptos::prelude::*;
use tracedock_shared::insight::{CounterMetrics, Scope};
use tracedock_shared::request::CountersRequest;
use tracedock_shared::timeline::{Outline, Track};
use tracedock_shared::viewport::Viewport;
use tracedock_shared::{TimeRange, units};

const OVER_TIME: &str = "time";
const BARS: &str = "bars";
const TABLE: &str = "table";
const SCATTER: &str = "scatter";

/// The counters that have samples. If several groups have some, each name starts with its group's.
fn timed_counters(outline: &Outline) -> Vec<Track> {
    let is_charted = |track: &&Track| track.counter.is_some() && track.count > 0;
    let owners: Vec<_> =
        outline.groups.iter().filter(|group| group.tracks.iter().any(|track| is_charted(&track))).collect();
    let named = owners.iter().flat_map(|group| {
        let owner = match group.name.split(" · ").next() {
            Some(name) if owners.len() > 1 => format!("{name} · "),
            _ => String::new(),
        };
        group.tracks.iter().filter(is_charted).map(move |track| {
            let mut track = Track { name: format!("{owner}{}", track.name), ..track.clone() };
            if let Some(counter) = &mut track.counter {
                counter.block.get_or_insert_with(|| group.name.clone());
            }
            track
        })
    });
    named.collect()
}

fn metrics_table(
    viewer: Viewer,
    listed: Memo<Vec<Track>>,
    is_filtered: Memo<bool>,
    range: Memo<TimeRange>,
) -> AnyView {
    let formulas = Memo::new(move |_| {
        listed.read().iter().filter_map(|track| track.counter.as_ref()?.formula.clone()).collect::<Vec<_>>()
    });
    let metrics = Remote::new(move || {
        let scope =
            Scope { range: Some(range.get()).filter(|range| *range != viewer.bounds), tracks: Vec::new() };
        let is_whole = scope.range.is_none();
        let request = viewer.send(CountersRequest { scope, formulas: formulas.get() });
        async move {
            TimeoutFuture::new(DEBOUNCE_MS).await;
            Ok((is_whole, request.await?))
        }
    });
    viewer.track_loading(metrics.is_loading);
    let sorting = RwSignal::new(None);
    metrics.show_fading(move |(is_whole, metrics)| {
        let figures = |track: &Track| {
            let source = track.counter_source();
            let own = metrics.iter().find(|own| own.key == source);
            let quantity = |read: fn(&CounterMetrics) -> f64| Cell::quantity(own.map(read), unit_of(track));
            let change = own
                .filter(|own| own.overall_mean != 0.0)
                .map(|own| (own.mean - own.overall_mean) / own.overall_mean.abs());
            let samples = Cell::Count(own.map_or(0, |own| own.samples));
            let mut cells =
                vec![quantity(|own| own.mean), quantity(|own| own.min), quantity(|own| own.max), samples];
            if !is_whole {
                cells.push(change.map_or(Cell::Empty, Cell::Change));
            }
            cells
        };
        let columns = [
            Column::new("Counter"),
            Column::new("Mean").explained("Each value counts for as long as it held"),
            Column::new("Min"),
            Column::new("Max"),
            Column::new("Samples"),
        ];
        let change = Column::new("vs all").explained("This mean against that of the whole capture");
        let columns = columns.into_iter().chain((!is_whole).then_some(change)).collect();
        Table::new(
            viewer,
            "counters",
            columns,
            counter_list::rows(&listed.read(), is_filtered.get(), figures),
            sorting,
        )
        .view()
    })
}

fn measured_table(viewer: Viewer, listed: Memo<Vec<Track>>, is_filtered: Memo<bool>) -> AnyView {
    let figures = |track: &Track| {
        let stats = track.counter.as_ref().and_then(|counter| counter.stats);
        [stats.map(|stats| stats.mean), stats.map(|stats| stats.max)]
            .map(|value| Cell::quantity(value, unit_of(track)))
            .into()
    };
    let sorting = RwSignal::new(None);
    let table = move || {
        Table::new(
            viewer,
            "counters",
            ["Counter", "Mean", "Max"].map(Column::new).into(),
            counter_list::rows(&listed.read(), is_filtered.get(), figures),
            sorting,
        )
        .view()
    };
    table.into_any()
}

#[component]
pub fn Counters(viewer: Viewer) -> impl IntoView {
    let outline = viewer.outline();
    let timed = StoredValue::new(timed_counters(&viewer.outline()));
    let mut modes = Vec::new();
    if !timed.read_value().is_empty() {
        modes.push((OVER_TIME, "Over time"));
    }
    if !outline.measured.is_empty() {
        let bars = if outline.has_kind("dispatch") { "By dispatch" } else { "By draw" };
        modes.extend([(BARS, bars), (TABLE, "Table"), (SCATTER, "Scatter")]);
    }
    let offered = modes.clone();
    let mode = viewer.memo(move |view| {
        offered.iter().find(|(mode, _)| *mode == view.chart_mode).or(offered.first()).map(|(mode, _)| *mode)
    });
    let derived = DerivedCounters::of(viewer);
    let all = Memo::new(move |_| {
        let derived = derived.tracks.get().unwrap_or_default();
        let mut all = match mode.get() {
            Some(OVER_TIME) => [derived.timed, timed.get_value()].concat(),
            _ => [derived.measured, viewer.outline().measured.clone()].concat(),
        };
        counter_list::sort(&mut all);
        all
    });
    let filter = viewer.memo(|view| view.chart_filter.clone());
    let is_filtered = Memo::new(move |_| !filter.read().trim().is_empty());
    let chosen_keys = viewer.memo(|view| view.chosen_counters.clone());
    // The counter that a rule points at comes first.
    let pointed_at =
        viewer.memo(|view| if view.selection.is_none() { view.highlighted_track.clone() } else { None });
    let listed = Memo::new(move |_| {
        let mut tracks = all.get();
        let filter = filter.get().to_lowercase();
        tracks.retain(|track| filter.split_whitespace().all(|word| track.name.to_lowercase().contains(word)));
        tracks.sort_by_key(|track| Some(&track.key) != pointed_at.read().as_ref());
        tracks
    });
    let chosen = Memo::new(move |_| {
        chosen_keys
            .read()
            .iter()
            .filter_map(|key| all.read().iter().find(|track| track.key == *key).cloned())
            .collect::<Vec<_>>()
    });
    let range =
        viewer.memo(move |view| Viewport::new(view.area.range.or(view.range), viewer.bounds, 1.0).range());
    let times = Memo::new(move |_| {
        range.get().start.0 - viewer.bounds.start.0..range.get().end.0 - viewer.bounds.start.0
    });
    let has_area = viewer.memo(|view| view.area.range.is_some());
    let hint = move || match (mode.get(), listed.with(Vec::len)) {
        (_, 0) => "No counter has that in its name.".to_owned(),
        (Some(OVER_TIME), count) => {
            format!(
                "{} over {}. Tick some to overlay them.",
                units::counted(count as u64, "counter"),
                if has_area.get() { "the area" } else { "the time in view" }
            )
        }
        (Some(TABLE), count) if count > measured::UNTICKED_COLUMNS => format!(
            "{count} counters. The table has those that are ticked, or else the first {}.",
            measured::UNTICKED_COLUMNS
        ),
        (_, count) => format!("{}. Tick some to compare them.", units::counted(count as u64, "counter")),
    };
    let set_mode =
        Callback::new(move |mode: &str| viewer.view.update(|view| view.chart_mode = mode.to_owned()));
    let content = move || {
        let Some(mode) = mode.get() else { return note("This capture has no sampled counters.") };
        untrack(|| {
            let list = if mode == OVER_TIME {
                metrics_table(viewer, listed, is_filtered, range)
            } else {
                measured_table(viewer, listed, is_filtered)
            };
            let shown = match mode {
                TABLE => measured::table(viewer, listed, chosen),
                SCATTER => measured::scatter(viewer, listed, chosen),
                _ => charts(viewer, listed, chosen, (mode == OVER_TIME).then_some(times)),
            };
            view! {
                <div class="split" class:narrow-left=mode != OVER_TIME>
                    <div>{list}</div>
                    <div tabindex="0" role="group" aria-label="Charts">{shown}</div>
                </div>
            }
            .into_any()
        })
    };
    view! {
        <div class="filling">
            <div class="toolbar">
                {(modes.len() > 1).then(|| choices("Kind of chart", modes, Signal::derive(move || mode.get().unwrap_or("").to_owned()), set_mode))}
                <input
                    type="search"
                    aria-label="Filter counters"
                    placeholder="Filter counters"
                    prop:value=filter
                    on:input=move |input| viewer.view.update(|view| view.chart_filter = event_target_value(&input))
                />
                <span class="note">{move || mode.get().map(|_| hint())}</span>
                <Show when=move || chosen.with(|chosen| !chosen.is_empty())>
                    <button on:click=move |_| viewer.view.update(|view| view.chosen_counters.clear())>"Untick all"</button>
                </Show>
                {derived.button()}
            </div>
            {content}
        </div>
    }
}
