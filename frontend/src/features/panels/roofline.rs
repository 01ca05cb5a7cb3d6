//! The rates of operators or dispatches against their FLOPs per byte, under the roofs of their device. Both axes are logarithmic.

use crate::features::viewer::Viewer;
use crate::widgets::chart::Chart;
use crate::widgets::plot::{Axis, Layer, Plot, Scale, Shape};
use leptos::prelude::*;
use std::collections::BTreeMap;
use std::ops::Range;
use tracedock_shared::diagnosis::Roof;
use tracedock_shared::report::Evidence;
use tracedock_shared::units;

const RADII_PX: Range<f64> = 3.0..10.0;
/// The room around the points and the roofs' corners, in powers of ten.
const MARGIN: f64 = 0.35;
/// The room for the roofs' titles, as a share of the rest of the width.
const TITLE_ROOM: f64 = 0.2;
/// The chart is about this many times as wide as it is high.
const ASPECT: f64 = 5.0;

#[derive(Clone)]
pub struct Point {
    /// Both per second.
    pub flops: f64,
    pub bytes: f64,
    /// Decides its size.
    pub dur: i64,
    /// Points of one series have one colour.
    pub series: String,
    pub description: String,
    pub place: Option<Evidence>,
}

impl Point {
    fn x(&self) -> f64 {
        (self.flops / self.bytes).log10()
    }

    fn y(&self) -> f64 {
        (self.flops / 1e12).log10()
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
    let places = || points.iter().map(|point| (point.x(), point.y())).chain(roofs.iter().map(ridge));
    let mut x = axis("FLOPs per byte", places().map(|(x, _)| x));
    if !roofs.is_empty() {
        x.range.end += TITLE_ROOM * (x.range.end - x.range.start);
    }
    let y = axis("TFLOP/s", places().map(|(_, y)| y));
    let longest = points.iter().map(|point| point.dur).max().unwrap_or(0).max(1);
    let mut by_series = BTreeMap::<_, Vec<_>>::new();
    for point in points {
        let size = (point.dur as f64 / longest as f64).sqrt();
        let radius = (size * RADII_PX.end).max(RADII_PX.start);
        by_series.entry(point.series.clone()).or_default().push((point.x(), point.x(), point.y(), radius));
    }
    let bubbles =
        by_series.into_iter().rev().map(|(name, extents)| Layer { name, shape: Shape::Bubbles, extents });
    // From the top down, so that a title which gives way goes below its line.
    let mut roofs: Vec<_> = roofs.iter().collect();
    roofs.sort_by(|a, b| b.flops.total_cmp(&a.flops));
    let layers = bubbles.chain(roofs.into_iter().map(|roof| roof_layer(roof, &x, &y))).collect();
    Plot { x, y, layers, marked: None, dividers: Vec::new() }
}

/// `None` if no point has both rates. `hint` stands where no point is under the pointer.
pub fn roofline(
    viewer: Viewer,
    mut points: Vec<Point>,
    roofs: &[Roof],
    hint: &'static str,
) -> Option<AnyView> {
    points.retain(|point| point.x().is_finite() && point.y().is_finite());
    if points.is_empty() {
        return None;
    }
    let plot = plot(&points, roofs);
    let width = plot.x.range.end - plot.x.range.start;
    let height = plot.y.range.end - plot.y.range.start;
    let points = StoredValue::new(points);
    let nearest = move |(x, y): (f64, f64)| {
        let distance = |point: &Point| ((point.x() - x) / width).hypot((point.y() - y) / height / ASPECT);
        points.read_value().iter().min_by(|a, b| distance(a).total_cmp(&distance(b))).cloned()
    };
    let shown = Memo::new(move |_| {
        let is_shown = |point: &&Point| point.place.as_ref().is_some_and(|place| viewer.is_showing(place));
        points.try_with_value(|points| {
            points
                .iter()
                .find(is_shown)
                .cloned()
                .map(|point| (point.x(), point.y(), point.description.clone()))
        })?
    });
    let plot =
        Memo::new(move |_| Some(Plot { marked: shown.get().map(|(x, y, _)| (x, Some(y))), ..plot.clone() }));
    let on_click = Callback::new(move |at| {
        if let Some(place) = nearest(at).and_then(|point| point.place) {
            viewer.show(&place);
        }
    });
    let summary = Callback::new(move |at: Option<_>| {
        let text = at
            .and_then(nearest)
            .map(|point| point.description.clone())
            .or(shown.get().map(|(.., text)| text));
        text.unwrap_or_else(|| hint.to_owned())
    });
    Some(view! { <div class="charts overlay"><Chart plot summary on_click/></div> }.into_any())
}
