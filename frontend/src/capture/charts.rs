//! A chart for each counter: over the timeline's range, or by draw or dispatch.

use super::Viewer;
use super::chart::{Chart, Series};
use crate::api::{self, TileRequest};
use crate::widgets::{Remote, note};
use gloo_timers::future::TimeoutFuture;
use leptos::prelude::*;
use std::ops::Range;
use tracedock_shared::tile::{Tile, TileKey};
use tracedock_shared::timeline::Track;
use tracedock_shared::units;
use tracedock_shared::viewport::{Viewport, level_for};

const PAGE: usize = 24;
/// About as many buckets as a chart has pixels.
const BUCKETS: f64 = 400.0;
/// Charts wait for a pan or zoom to pause.
const REST_MS: u32 = 80;

async fn load(
    source: &str,
    tracks: Vec<Track>,
    span: Range<i64>,
    is_measured: bool,
) -> api::Answer<Vec<Series>> {
    if tracks.is_empty() {
        return Ok(Vec::new());
    }
    let level = level_for((span.end - span.start) as f64 / BUCKETS);
    let lanes = tracks.iter().flat_map(|track| track.lanes.first().copied()).collect();
    let batch = api::tiles(
        source,
        &TileRequest { level, indexes: TileKey::indexes(level, span.start, span.end.max(0)), lanes },
        None,
    )
    .await?;
    let series = |track: Track| {
        let own = batch.tiles.iter().filter(|(key, _)| track.lanes.contains(&key.lane));
        let tiles = own.filter_map(|(key, tile)| {
            if let Tile::Counter(items) = tile { Some((key.span(), items.clone())) } else { None }
        });
        Series { tiles: tiles.collect(), track, span: span.clone(), level, is_measured }
    };
    Ok(tracks.into_iter().map(series).collect())
}

#[component]
pub fn Charts(viewer: Viewer) -> impl IntoView {
    let (filter, highlighted) =
        (viewer.part(|view| view.chart_filter.clone()), viewer.part(|view| view.highlighted_track.clone()));
    let (range, limit) =
        (viewer.part(move |view| Viewport::new(view.range, viewer.bounds, BUCKETS)), RwSignal::new(PAGE));
    // With whether it is measured per sample. The one that a rule points at comes first.
    let matching = Memo::new(move |_| {
        let (outline, filter, highlighted) =
            (viewer.outline(), filter.get().to_lowercase(), highlighted.get());
        let is_charted = |track: &&Track| track.counter.is_some() && track.count > 0;
        let has_several_owners =
            outline.groups.iter().filter(|group| group.tracks.iter().any(|track| is_charted(&track))).count()
                > 1;
        let timed =
            outline.groups.iter().flat_map(|group| {
                let owner = group
                    .name
                    .split(" · ")
                    .next()
                    .filter(|_| has_several_owners)
                    .map_or(String::new(), |name| format!("{name} · "));
                group.tracks.iter().filter(is_charted).map(move |track| {
                    (Track { name: format!("{owner}{}", track.name), ..track.clone() }, false)
                })
            });
        let all = outline.measured.iter().map(|track| (track.clone(), true)).chain(timed);
        let mut tracks: Vec<_> = all
            .filter(|(track, _)| {
                filter.split_whitespace().all(|word| track.name.to_lowercase().contains(word))
            })
            .collect();
        tracks.sort_by_key(|(track, _)| Some(&track.key) != highlighted.as_ref());
        tracks
    });
    let series = Remote::new(move || {
        let shown: Vec<_> = matching.with(|tracks| tracks.iter().take(limit.get()).cloned().collect());
        let (source, samples) = (viewer.tile_source(), viewer.outline().sample_count as i64);
        let span = range.get().start..range.get().end;
        async move {
            TimeoutFuture::new(REST_MS).await;
            let mut loaded = Vec::new();
            for tracks in shown.chunk_by(|a, b| a.1 == b.1).flat_map(|alike| alike.chunks(8 * PAGE)) {
                let (is_measured, tracks) =
                    (tracks[0].1, tracks.iter().map(|(track, _)| track.clone()).collect());
                loaded.extend(
                    load(&source, tracks, if is_measured { 0..samples } else { span.clone() }, is_measured)
                        .await?,
                );
            }
            Ok(loaded)
        }
    });
    viewer.wait_for(series.is_loading);
    let count = Memo::new(move |_| matching.with(Vec::len));
    let keys = move || {
        series
            .with(|all| all.iter().map(|series| series.track.key.clone()).collect::<Vec<_>>())
            .unwrap_or_default()
    };
    let chart = move |key: String| {
        let own = Memo::new(move |_| {
            series.with(|all| all.iter().find(|series| series.track.key == key).cloned()).flatten()
        });
        view! { <Chart viewer series=own/> }
    };
    let nothing = move || {
        (count.get() == 0).then(|| {
            note(if filter.with(String::is_empty) {
                "This capture has no sampled counters."
            } else {
                "No counter has that in its name."
            })
        })
    };
    view! {
        <div class="toolbar">
            <input
                type="search"
                aria-label="Filter counters"
                placeholder="Filter counters"
                prop:value=filter
                on:input=move |input| viewer.view.update(|view| view.chart_filter = event_target_value(&input))
            />
            <span class="note">{move || units::counted(count.get() as u64, "counter")}</span>
        </div>
        {move || series.failure()}
        {nothing}
        <div class="charts"><For each=keys key=String::clone children=chart/></div>
        <Show when=move || { count.get() > limit.get() }>
            <p><button on:click=move |_| limit.update(|limit| *limit += PAGE)>{move || format!("Show more ({} left)", count.get().saturating_sub(limit.get()))}</button></p>
        </Show>
    }
}
