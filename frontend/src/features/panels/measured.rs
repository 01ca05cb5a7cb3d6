//! Counters by draw or dispatch: as a table, and one against another.

use super::charts::{name_with_unit, select_sample, stored_key, unit_of};
use super::table::{Cell, Column, Table, TableRow};
use crate::features::viewer::Viewer;
use crate::widgets::chart::Chart;
use crate::widgets::plot::{Axis, Layer, Plot, Shape};
use crate::widgets::{Remote, note};
use leptos::prelude::*;
use tracedock_shared::insight::{Draw, Point};
use tracedock_shared::report::Evidence;
use tracedock_shared::request::{DrawsRequest, ScatterRequest};
use tracedock_shared::timeline::Track;
use tracedock_shared::{Timestamp, units};

const FIRST_ROWS: usize = 1000;
const ALL_ROWS: usize = 100_000;
pub const UNTICKED_COLUMNS: usize = 6;
/// The sample's number and its name.
const LEADING_COLUMNS: usize = 2;

pub fn table(viewer: Viewer, listed: Memo<Vec<Track>>, chosen: Memo<Vec<Track>>) -> AnyView {
    let sorting = RwSignal::new(None::<(usize, bool)>);
    let limit = RwSignal::new(FIRST_ROWS);
    let draws = Remote::new(move || {
        let tracks = Some(chosen.get()).filter(|chosen| !chosen.is_empty());
        let tracks = tracks.unwrap_or_else(|| listed.read().iter().take(UNTICKED_COLUMNS).cloned().collect());
        let (column, descends) = sorting.get().unwrap_or_default();
        let counters = tracks.iter().map(Track::counter_source).collect();
        let sort = column.checked_sub(LEADING_COLUMNS);
        let request = viewer.send(DrawsRequest { counters, sort, descends, limit: limit.get() });
        async move { Ok((tracks, request.await?)) }
    });
    viewer.track_loading(draws.is_loading);
    draws.show_fading(move |(tracks, draws)| {
        let row = |draw: &Draw| {
            let track_key = tracks.first().map(|track| stored_key(viewer, &track.key));
            let sample = draw.sample as i64;
            let place = Evidence {
                track_key,
                lane: Some(0),
                ts: Some(Timestamp(sample)),
                sample: Some(sample),
                ..Evidence::default()
            };
            let values =
                draw.values.iter().zip(&tracks).map(|(value, track)| Cell::quantity(*value, unit_of(track)));
            TableRow::new(
                [Cell::Count(draw.sample), Cell::Name(draw.label.clone(), Some(place))]
                    .into_iter()
                    .chain(values),
            )
        };
        let columns = ["Sample", "Name"]
            .map(Column::new)
            .into_iter()
            .chain(tracks.iter().map(|track| Column::new(&name_with_unit(track)).with_bar()));
        let omitted = (viewer.outline().sample_count as usize).saturating_sub(draws.len());
        let table = Table::new(viewer, "draws", columns.collect(), draws.iter().map(row).collect(), sorting);
        table
            .omitting(
                omitted,
                (limit.get_untracked() < ALL_ROWS).then(|| Callback::new(move |()| limit.set(ALL_ROWS))),
            )
            .view()
    })
}

pub fn scatter(viewer: Viewer, listed: Memo<Vec<Track>>, chosen: Memo<Vec<Track>>) -> AnyView {
    let pair = Memo::new(move |_| {
        let chosen = chosen.get();
        let listed = listed.get();
        let varies = |track: &&Track| {
            track.counter.as_ref().and_then(|own| own.stats).is_some_and(|stats| stats.min < stats.max)
        };
        let mut tracks = chosen
            .iter()
            .chain(listed.iter().filter(varies).filter(|track| !chosen.contains(track)))
            .cloned();
        tracks.next().zip(tracks.next())
    });
    let points = Remote::new(move || {
        let request = pair.get().map(|(x, y)| {
            (viewer.send(ScatterRequest { x: x.counter_source(), y: y.counter_source() }), x, y)
        });
        async move {
            if let Some((request, x, y)) = request { Ok(Some((x, y, request.await?))) } else { Ok(None) }
        }
    });
    viewer.track_loading(points.is_loading);
    points.show(move |loaded| {
        let Some((x, y, points)) = loaded else {
            return note("A scatter chart needs two counters. Tick them.");
        };
        let plot = Plot {
            x: Axis::of_values(&x.name, unit_of(&x), points.iter().map(|point| point.x)),
            y: Axis::of_values("", unit_of(&y), points.iter().map(|point| point.y)),
            layers: vec![Layer {
                name: format!("{} against {}", y.name, x.name),
                shape: Shape::Dots,
                extents: points.iter().map(|point| (point.x, point.x, point.y, point.y)).collect(),
            }],
            marked: None,
            dividers: Vec::new(),
        };
        let width = plot.x.range.end - plot.x.range.start;
        let height = plot.y.range.end - plot.y.range.start;
        let points = StoredValue::new(points);
        let nearest = move |(x, y): (f64, f64)| {
            let distance = |point: &Point| ((point.x - x) / width).hypot((point.y - y) / height / 3.0);
            points.read_value().iter().copied().min_by(|a, b| distance(a).total_cmp(&distance(b)))
        };
        let marked = viewer.memo(|view| view.marked_sample);
        let plot = Memo::new(move |_| {
            let point =
                points.read_value().iter().copied().find(|point| Some(point.sample as i64) == marked.get());
            Some(Plot { marked: point.map(|point| (point.x, Some(point.y))), ..plot.clone() })
        });
        let key = y.key.clone();
        let on_click = Callback::new(move |at| {
            if let Some(point) = nearest(at) {
                select_sample(viewer, &key, point.sample as i64);
            }
        });
        let summary = Callback::new(move |at: Option<_>| {
            let text = |point: Point| {
                format!(
                    "sample {}: {} against {}",
                    point.sample,
                    units::quantity(point.y, unit_of(&y)),
                    units::quantity(point.x, unit_of(&x))
                )
            };
            at.and_then(nearest).map(text).unwrap_or_default()
        });
        view! { <div class="charts overlay"><Chart plot summary on_click/></div> }.into_any()
    })
}
