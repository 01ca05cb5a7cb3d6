//! Charts of counters, from their tiles: one for each, or the chosen ones together.

use super::counter_list::leading_count;
use crate::api::{self, TileRequest};
use crate::features::viewer::Viewer;
use crate::widgets::Remote;
use crate::widgets::chart::Chart;
use crate::widgets::plot::{Axis, Extent, Layer, Plot, Scale, Shape};
use gloo_timers::future::TimeoutFuture;
use leptos::prelude::*;
use std::ops::Range;
use tracedock_shared::envelope::Envelope;
use tracedock_shared::request::FormulaRequest;
use tracedock_shared::tile::{CounterItem, Tile, TileKey};
use tracedock_shared::timeline::Track;
use tracedock_shared::view::Panel;
use tracedock_shared::viewport::level_for;
use tracedock_shared::{EventRef, Timestamp, units};

const PAGE: usize = 24;
/// About as many as a chart has pixels.
const COLUMNS: usize = 600;
/// Charts wait for a pan or zoom to pause.
pub const DEBOUNCE_MS: u32 = 80;

#[derive(Clone, PartialEq)]
struct Series {
    track: Track,
    /// In nanoseconds since the start of the capture, or in samples.
    span: Range<i64>,
    /// A bar for each sample, or the envelope of each column of pixels.
    extents: Vec<Extent>,
}

pub fn unit_of(track: &Track) -> Option<&str> {
    track.counter.as_ref()?.unit.as_deref()
}

/// For a table, whose cells have no room for a long unit.
pub fn name_with_unit(track: &Track) -> String {
    let unit = unit_of(track).filter(|unit| !units::is_short(unit) && !unit.starts_with('/'));
    unit.map_or(track.name.clone(), |unit| format!("{} ({unit})", track.name))
}

/// `length` is the capture's, and absent for counters by draw.
async fn load(
    source: &str,
    tracks: &[Track],
    span: Range<i64>,
    length: Option<i64>,
) -> api::Result<Vec<Series>> {
    let per_column = (span.end - span.start) as f64 / COLUMNS as f64;
    let level = level_for(per_column);
    let lanes = tracks.iter().flat_map(|track| track.lanes.first().copied()).collect();
    let request = TileRequest { level, indexes: TileKey::indexes(level, span.start, span.end.max(0)), lanes };
    let batch = api::tiles(source, &request, None).await?;
    let series = |track: &Track| {
        let own = batch.tiles.iter().filter(|(key, _)| track.lanes.contains(&key.lane));
        let tiles =
            own.filter_map(
                |(key, tile)| if let Tile::Counter(items) = tile { Some((key.span(), items)) } else { None },
            );
        let extents = match length {
            Some(length) => {
                let looks_backwards = track.counter.as_ref().is_some_and(|counter| counter.looks_backwards);
                let mut envelope = Envelope::new(COLUMNS, span.start, per_column, looks_backwards, length);
                for (clip, items) in tiles {
                    envelope.add(items, level, &clip);
                }
                let x = |column: usize| span.start as f64 + column as f64 * per_column;
                envelope
                    .runs()
                    .map(|(columns, low, high)| (x(columns.start), x(columns.end), low, high))
                    .collect()
            }
            None => {
                let bar = |item: &CounterItem| {
                    let width = if item.count == 1 { 1.0 } else { (1_i64 << level) as f64 };
                    (item.at as f64 - 0.4, item.at as f64 + width - 0.6, item.min.min(0.0), item.max.max(0.0))
                };
                // Each tile repeats its neighbours' nearest.
                tiles
                    .flat_map(|(clip, items)| {
                        items.iter().filter(move |item| clip.contains(&item.at) && item.max.is_finite())
                    })
                    .map(bar)
                    .collect()
            }
        };
        Series { track: track.clone(), span: span.clone(), extents }
    };
    Ok(tracks.iter().map(series).collect())
}

/// A derived counter has no tiles.
async fn load_derived(
    viewer: Viewer,
    track: &Track,
    span: Range<i64>,
    is_measured: bool,
) -> api::Result<Series> {
    let request =
        FormulaRequest { source: track.counter_source(), span: span.clone(), columns: COLUMNS as u16 };
    let mut extents = viewer.send(request).await?;
    if is_measured {
        for (from, to, low, high) in &mut extents {
            (*from, *to, *low, *high) = (*from - 0.4, *to - 0.6, low.min(0.0), high.max(0.0));
        }
    }
    Ok(Series { track: track.clone(), span, extents })
}

/// One counter over a span of nanoseconds since the start of its capture.
pub async fn envelope(
    source: &str,
    track: &Track,
    span: Range<i64>,
    length: i64,
) -> api::Result<Vec<Extent>> {
    Ok(load(source, std::slice::from_ref(track), span, Some(length))
        .await?
        .pop()
        .map(|series| series.extents)
        .unwrap_or_default())
}

/// Counters of different units, or of far different sizes, are each shown as a share of their own peak.
fn plot(all: &[Series], is_measured: bool, marked: Option<i64>) -> Option<Plot> {
    let first = all.first()?;
    let count = all.len() as f64;
    let peak = |series: &Series| {
        series.extents.iter().fold(0.0_f64, |peak, own| peak.max(own.2.abs()).max(own.3.abs()))
    };
    let highest = all.iter().map(peak).fold(0.0, f64::max);
    let is_comparable = |series: &Series| {
        unit_of(&series.track) == unit_of(&first.track)
            && (peak(series) == 0.0 || peak(series) * 8.0 > highest)
    };
    let shares_axis = all.iter().all(is_comparable);
    let layer = |(index, series): (usize, &Series)| {
        let factor = if shares_axis || peak(series) == 0.0 { 1.0 } else { 100.0 / peak(series) };
        let extent = |&(from, to, low, high): &Extent| {
            let side_by_side = |place: usize| from + (to - from) * place as f64 / count;
            let (from, to) =
                if is_measured { (side_by_side(index), side_by_side(index + 1)) } else { (from, to) };
            (from, to, low * factor, high * factor)
        };
        let name = if shares_axis {
            series.track.name.clone()
        } else {
            format!("{} (peak {})", series.track.name, units::quantity(peak(series), unit_of(&series.track)))
        };
        let shape = if is_measured {
            Shape::Bars
        } else if all.len() == 1 {
            Shape::Area
        } else {
            Shape::Line
        };
        Layer { name, shape, extents: series.extents.iter().map(extent).collect() }
    };
    let layers: Vec<_> = all.iter().enumerate().map(layer).collect();
    let values = layers.iter().flat_map(|layer| &layer.extents).flat_map(|own| [own.2, own.3]);
    let y = if shares_axis {
        Axis::of_values("", unit_of(&first.track), values)
    } else {
        Axis::of_values("of its peak", Some("%"), values)
    };
    let (title, scale, half_bar) =
        if is_measured { ("Draw or dispatch", Scale::Count, 0.5) } else { ("Time", Scale::Time, 0.0) };
    let range =
        first.span.start as f64 - half_bar..first.span.end.max(first.span.start + 1) as f64 - half_bar;
    Some(Plot {
        x: Axis { title: title.to_owned(), range, scale },
        y,
        layers,
        marked: marked.map(|sample| (sample as f64, None)),
        dividers: Vec::new(),
    })
}

fn summary(all: &[Series], is_measured: bool, hovered: Option<f64>) -> String {
    let value = |series: &Series, value| units::quantity(value, unit_of(&series.track));
    if let Some(x) = hovered.map(|x| if is_measured { x.round() } else { x }) {
        let under = |series: &Series| {
            let own = series.extents.iter().find(|own| (own.0..=own.1).contains(&x));
            own.map_or("none".to_owned(), |own| value(series, if -own.2 > own.3 { own.2 } else { own.3 }))
        };
        let place = if is_measured { format!("sample {x}") } else { units::duration(x) };
        return format!("{place}: {}", all.iter().map(under).collect::<Vec<_>>().join(", "));
    }
    match all {
        [only] => match only.track.counter.as_ref().and_then(|counter| counter.stats) {
            None => "no values".to_owned(),
            Some(stats) if stats.min == stats.max => format!("always {}", value(only, stats.max)),
            Some(stats) if is_measured => format!(
                "{} to {}, mean {}",
                value(only, stats.min),
                value(only, stats.max),
                value(only, stats.mean)
            ),
            Some(_) => String::new(),
        },
        _ => String::new(),
    }
}

/// A derived counter has no track, so its draws are selected on that of the capture's first counter.
pub fn stored_key(viewer: Viewer, key: &str) -> String {
    let outline = viewer.outline();
    outline.track(key).or(outline.measured.first()).map_or(String::new(), |track| track.key.clone())
}

pub fn select_sample(viewer: Viewer, track: &str, sample: i64) {
    viewer.view.update(|view| {
        view.selection = Some(EventRef { track: stored_key(viewer, track), lane: 0, ts: Timestamp(sample) });
        view.marked_sample = Some(sample);
        // Beside a timeline, the charts are in the panel themselves.
        view.panel = if viewer.has_timeline() { view.panel } else { Panel::Selection };
    });
}

fn chart(viewer: Viewer, keys: Vec<String>, loaded: Remote<Vec<Series>>, is_measured: bool) -> AnyView {
    let keys = StoredValue::new(keys);
    let own = Memo::new(move |_| {
        let is_own =
            |series: &&Series| keys.try_with_value(|keys| keys.contains(&series.track.key)) == Some(true);
        loaded.with(|all| all.iter().filter(is_own).cloned().collect::<Vec<_>>()).unwrap_or_default()
    });
    let is_highlighted = viewer.memo(move |view| {
        own.with(|own| own.iter().any(|series| Some(&series.track.key) == view.highlighted_track.as_ref()))
    });
    let marked = viewer.memo(move |view| {
        let shows_mark = is_measured && (view.highlighted_track.is_none() || is_highlighted.get());
        if shows_mark { view.marked_sample } else { None }
    });
    let on_click = Callback::new(move |(x, _): (f64, f64)| {
        if is_measured {
            select_sample(viewer, &keys.get_value()[0], x.round() as i64)
        } else if viewer.outline().track(&keys.read_value()[0]).is_some() {
            viewer.view.update(|view| {
                let at = EventRef {
                    track: keys.get_value().remove(0),
                    lane: 0,
                    ts: Timestamp(viewer.bounds.start.0 + x as i64),
                };
                view.highlighted_track = Some(at.track.clone());
                view.selection = Some(at);
                view.top = None;
            })
        }
    });
    let summary = Callback::new(move |hovered: Option<(f64, f64)>| {
        summary(&own.read(), is_measured, hovered.map(|(x, _)| x))
    });
    let description = Signal::derive(move || match &own.read()[..] {
        [only] => only.track.counter.as_ref()?.description.clone(),
        _ => None,
    });
    view! { <Chart plot=Memo::new(move |_| plot(&own.read(), is_measured, marked.get())) summary on_click is_highlighted description/> }.into_any()
}

/// With no `times`, the charts are by draw.
pub fn charts(
    viewer: Viewer,
    listed: Memo<Vec<Track>>,
    chosen: Memo<Vec<Track>>,
    times: Option<Memo<Range<i64>>>,
) -> AnyView {
    let added = RwSignal::new(0);
    let limit = Memo::new(move |_| listed.with(|all| leading_count(all)).min(PAGE) + added.get());
    let is_overlay = Memo::new(move |_| chosen.with(|chosen| !chosen.is_empty()));
    let shown = Memo::new(move |_| {
        if is_overlay.get() {
            chosen.get()
        } else {
            listed.with(|all| all.iter().take(limit.get()).cloned().collect())
        }
    });
    let loaded = Remote::new(move || {
        let tracks = shown.get();
        let source = viewer.tile_source(None);
        let span = times.map_or(0..viewer.outline().sample_count as i64, |times| times.get());
        async move {
            TimeoutFuture::new(DEBOUNCE_MS).await;
            let mut loaded = Vec::new();
            let (derived, stored): (Vec<_>, Vec<_>) =
                tracks.into_iter().partition(|track| track.lanes.is_empty());
            for track in &derived {
                loaded.push(load_derived(viewer, track, span.clone(), times.is_none()).await?);
            }
            for tracks in stored.chunks(8 * PAGE) {
                loaded.extend(
                    load(&source, tracks, span.clone(), times.map(|_| viewer.bounds.duration_ns())).await?,
                );
            }
            Ok(loaded)
        }
    });
    viewer.track_loading(loaded.is_loading);
    let keys_by_chart = move || {
        let keys: Vec<_> = shown.with(|tracks| tracks.iter().map(|track| track.key.clone()).collect());
        keys.chunks(if is_overlay.get() { keys.len() } else { 1 }.max(1))
            .map(<[_]>::to_vec)
            .collect::<Vec<_>>()
    };
    let left = move || if is_overlay.get() { 0 } else { listed.with(Vec::len).saturating_sub(limit.get()) };
    view! {
        {move || loaded.failure()}
        <div class="charts" class:overlay=is_overlay>
            <For each=keys_by_chart key=Vec::clone children=move |keys| chart(viewer, keys, loaded, times.is_none())/>
        </div>
        <Show when=move || { left() > 0 }>
            <p><button on:click=move |_| added.update(|added| *added += PAGE)>{move || format!("Show more ({} left)", left())}</button></p>
        </Show>
    }
    .into_any()
}
