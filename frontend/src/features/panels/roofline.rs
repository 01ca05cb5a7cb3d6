//! Each operator's rate against its FLOPs per byte, under the roofs of its device. Both axes are logarithmic.

use crate::features::viewer::Viewer;
use crate::widgets::chart::Chart;
use crate::widgets::note;
use crate::widgets::plot::{Axis, Layer, Plot, Scale, Shape};
use leptos::prelude::*;
use std::collections::BTreeMap;
use std::ops::Range;
use tracedock_shared::diagnosis::{OperatorRow, Operators, Roof};
use tracedock_shared::text::shortened;
use tracedock_shared::units;

const RADII_PX: Range<f64> = 3.0..10.0;
/// The room around the points and the roofs' corners, in powers of ten.
const MARGIN: f64 = 0.35;
/// The room for the roofs' titles, as a share of the rest of the width.
const TITLE_ROOM: f64 = 0.2;
/// A row with less than one part in so many of the largest one's time is left out, or it would stretch the axes.
const NEGLIGIBLE_PART: i64 = 200;
/// The chart is about this many times as wide as it is high.
const ASPECT: f64 = 5.0;

#[derive(Clone)]
struct Point {
    x: f64,
    y: f64,
    row: OperatorRow,
}

impl Point {
    fn of(row: &OperatorRow) -> Option<Self> {
        let flops = row.rates.flops?;
        let x = (flops / row.rates.bytes?).log10();
        let y = (flops / 1e12).log10();
        if x.is_finite() && y.is_finite() { Some(Self { x, y, row: row.clone() }) } else { None }
    }

    fn describe(&self) -> String {
        let row = &self.row;
        let of_peak = row.rates.of_peak.map(|(share, _)| format!(", {:.0}% of peak", 100.0 * share));
        format!(
            "{} {} {}: {}, {} TFLOP/s{}",
            shortened(&row.label.text, 40),
            shortened(&row.shapes, 50),
            row.data_type,
            units::duration(row.gpu_dur as f64),
            units::quantity(10_f64.powf(self.y), None),
            of_peak.unwrap_or_default(),
        )
    }
}

/// Where a roof stops rising.
fn ridge(roof: &Roof) -> (f64, f64) {
    ((roof.flops / roof.bytes).log10(), (roof.flops / 1e12).log10())
}

/// It spans at least two powers of ten, so that it has two labels.
fn axis(title: &str, values: impl Iterator<Item = f64>) -> Axis {
    let (low, high) = values
        .fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| (low.min(value), high.max(value)));
    let end = high + MARGIN;
    Axis { title: title.to_owned(), range: (low - MARGIN).min(end - 2.0)..end, scale: Scale::Logarithmic }
}

fn roof_layer(roof: &Roof, x: &Axis, y: &Axis) -> Layer {
    let (ridge_x, top) = ridge(roof);
    let rise = (ridge_x - x.range.start).min(top - y.range.start);
    let corners = [(ridge_x - rise, top - rise), (ridge_x, top), (x.range.end, top)];
    Layer {
        name: format!("{}: {} TFLOP/s", roof.title, units::number((roof.flops / 1e11).round() / 10.0)),
        shape: Shape::Guide,
        extents: corners.map(|(x, y)| (x, x, y, y)).into(),
    }
}

fn plot(points: &[Point], roofs: &[Roof]) -> Plot {
    let places = || points.iter().map(|point| (point.x, point.y)).chain(roofs.iter().map(ridge));
    let mut x = axis("FLOPs per byte", places().map(|(x, _)| x));
    if !roofs.is_empty() {
        x.range.end += TITLE_ROOM * (x.range.end - x.range.start);
    }
    let y = axis("TFLOP/s", places().map(|(_, y)| y));
    let longest = points.iter().map(|point| point.row.gpu_dur).max().unwrap_or(0).max(1);
    let mut by_category = BTreeMap::<_, Vec<_>>::new();
    for point in points {
        let size = (point.row.gpu_dur as f64 / longest as f64).sqrt();
        let radius = (size * RADII_PX.end).max(RADII_PX.start);
        by_category.entry(point.row.category.clone()).or_default().push((point.x, point.x, point.y, radius));
    }
    let bubbles =
        by_category.into_iter().rev().map(|(name, extents)| Layer { name, shape: Shape::Bubbles, extents });
    let layers = bubbles.chain(roofs.iter().map(|roof| roof_layer(roof, &x, &y))).collect();
    Plot { x, y, layers, marked: None, dividers: Vec::new() }
}

pub fn roofline(viewer: Viewer, operators: &Operators) -> AnyView {
    let mut points: Vec<_> = operators.rows.iter().filter_map(Point::of).collect();
    let longest = points.first().map_or(0, |point| point.row.gpu_dur);
    points.retain(|point| point.row.gpu_dur >= longest / NEGLIGIBLE_PART);
    if points.is_empty() {
        return note(
            "The roofline shows matrix products, convolutions and attention whose shapes were recorded. None is here.",
        );
    }
    let plot = plot(&points, &operators.roofs);
    let width = plot.x.range.end - plot.x.range.start;
    let height = plot.y.range.end - plot.y.range.start;
    let points = StoredValue::new(points);
    let nearest = move |(x, y): (f64, f64)| {
        let distance = |point: &Point| ((point.x - x) / width).hypot((point.y - y) / height / ASPECT);
        points.read_value().iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).cloned()
    };
    let shown = Memo::new(move |_| {
        let is_shown =
            |point: &&Point| point.row.place.as_ref().is_some_and(|place| viewer.is_showing(place));
        points.try_with_value(|points| {
            points.iter().find(is_shown).cloned().map(|point| (point.x, point.y, point.describe()))
        })?
    });
    let plot =
        Memo::new(move |_| Some(Plot { marked: shown.get().map(|(x, y, _)| (x, Some(y))), ..plot.clone() }));
    let on_click = Callback::new(move |at| {
        if let Some(place) = nearest(at).and_then(|point| point.row.place) {
            viewer.show(&place);
        }
    });
    let summary = Callback::new(move |at: Option<_>| {
        let text = at.and_then(nearest).map(|point| point.describe()).or(shown.get().map(|(.., text)| text));
        text.unwrap_or_else(|| {
            "A point's area is its GPU time. Click one to go to its longest call.".to_owned()
        })
    });
    view! { <div class="charts overlay"><Chart plot summary on_click/></div> }.into_any()
}
