//! One counter, drawn with plotters.

use super::Viewer;
use crate::browser;
use crate::timeline::Theme;
use leptos::{html, prelude::Track as _, prelude::*};
use plotters::prelude::*;
use plotters_canvas::CanvasBackend;
use std::ops::Range;
use tracedock_shared::envelope::Envelope;
use tracedock_shared::tile::CounterItem;
use tracedock_shared::timeline::Track;
use tracedock_shared::view::{EventRef, Panel};
use tracedock_shared::viewport::tick_step;
use tracedock_shared::{Timestamp, units};
use web_sys::{HtmlCanvasElement, MouseEvent};

const HEIGHT: f64 = 150.0;
const LEFT: f64 = 74.0;
const RIGHT: f64 = 22.0;
const BOTTOM: f64 = 34.0;

#[derive(Clone, PartialEq)]
pub struct Series {
    pub track: Track,
    /// In nanoseconds since the start of the capture, or in samples.
    pub span: Range<i64>,
    pub level: u8,
    pub is_measured: bool,
    pub tiles: Vec<(Range<i64>, Vec<CounterItem>)>,
}

impl Series {
    fn unit(&self) -> Option<&str> {
        self.track.counter.as_ref()?.unit.as_deref()
    }

    /// Without the neighbours that each tile repeats.
    fn own_items(&self) -> impl Iterator<Item = &CounterItem> {
        self.tiles.iter().flat_map(|(span, items)| {
            items.iter().filter(|item| span.contains(&item.at) && item.max.is_finite())
        })
    }

    /// Rectangles as from, to, lowest and highest: a bar for each sample, or a column for each pixel.
    fn boxes(&self, pixels: usize, capture_length: i64) -> Vec<(f64, f64, f64, f64)> {
        if self.is_measured {
            let width = |item: &CounterItem| if item.count == 1 { 1.0 } else { (1_i64 << self.level) as f64 };
            let bar = |item: &CounterItem| {
                (
                    item.at as f64 - 0.4,
                    item.at as f64 + width(item) - 0.6,
                    item.min.min(0.0),
                    item.max.max(0.0),
                )
            };
            return self.own_items().map(bar).collect();
        }
        let ns_per_px = (self.span.end - self.span.start) as f64 / pixels as f64;
        let looks_backwards = self.track.counter.as_ref().is_some_and(|counter| counter.looks_backwards);
        let mut envelope = Envelope::new(pixels, self.span.start, ns_per_px, looks_backwards, capture_length);
        self.tiles.iter().for_each(|(span, items)| envelope.add(items, self.level, span));
        let x = |pixel: usize| self.span.start as f64 + pixel as f64 * ns_per_px;
        envelope.runs().map(|(pixels, low, high)| (x(pixels.start), x(pixels.end), low, high)).collect()
    }

    fn x_range(&self) -> Range<f64> {
        let half_bar = if self.is_measured { 0.5 } else { 0.0 };
        self.span.start as f64 - half_bar..self.span.end.max(self.span.start + 1) as f64 - half_bar
    }

    fn draw(
        &self,
        canvas: HtmlCanvasElement,
        theme: &Theme,
        marked: Option<i64>,
        capture_length: i64,
    ) -> Option<()> {
        let (scale, width) = (window().device_pixel_ratio(), f64::from(canvas.client_width()));
        let px = |css: f64| (css * scale) as u32;
        canvas.set_width(px(width));
        canvas.set_height(px(HEIGHT));
        let boxes = self.boxes(px(width - LEFT - RIGHT).max(1) as usize, capture_length);
        let (low, high) =
            boxes.iter().fold((0.0_f64, 0.0_f64), |(low, high), own| (low.min(own.2), high.max(own.3)));
        let values = if high > low { low..high + (high - low) * 0.05 } else { 0.0..1.0 };
        // plotters never finishes dividing an axis that is not finite.
        (values.end - values.start).is_normal().then_some(())?;
        let area = CanvasBackend::with_canvas_object(canvas)?.into_drawing_area();
        let mut builder = ChartBuilder::on(&area);
        builder
            .margin_top(px(8.0))
            .margin_right(px(RIGHT))
            .x_label_area_size(px(BOTTOM))
            .y_label_area_size(px(LEFT));
        let mut chart = builder.build_cartesian_2d(self.x_range(), values).ok()?;
        let color = |[r, g, b]: [u8; 3]| RGBColor(r, g, b);
        let font = ("sans-serif", 11.0 * scale).into_font().color(&color(theme.faint_text));
        let step = tick_step((self.span.end - self.span.start) as f64 / 50.0);
        let x_label = |x: &f64| match self.is_measured {
            true if (x - x.round()).abs() > 1e-6 => String::new(),
            true => units::grouped(x.round() as i64),
            false => units::exact_time((x / step as f64).round() as i64 * step, self.span.end),
        };
        let short_unit = self.unit().filter(|unit| unit.chars().count() <= 3 || *unit == "bytes");
        let y_label = |y: &f64| units::quantity(*y, short_unit);
        let mut mesh = chart.configure_mesh();
        mesh.x_labels(if self.is_measured { 8.min(self.span.end as usize + 1) } else { 4 })
            .y_labels(4)
            .disable_x_mesh()
            .max_light_lines(0);
        mesh.x_label_formatter(&x_label)
            .y_label_formatter(&y_label)
            .label_style(font.clone())
            .axis_desc_style(font);
        mesh.x_desc(if self.is_measured { "Draw or dispatch" } else { "Time" })
            .y_desc(self.unit().filter(|_| short_unit.is_none()).unwrap_or(""));
        mesh.axis_style(color(theme.line)).bold_line_style(color(theme.grid)).draw().ok()?;
        let ink = color(theme.counter);
        if self.is_measured {
            let is_marked =
                |from: f64, to: f64| marked.is_some_and(|sample| (from..to).contains(&(sample as f64)));
            let style = |from, to| if is_marked(from, to) { color(theme.fail) } else { ink };
            let bars = |filled| {
                boxes.iter().map(move |&(from, to, low, high)| {
                    Rectangle::new(
                        [(from, low), (to, high)],
                        ShapeStyle { filled, ..style(from, to).stroke_width(1) },
                    )
                })
            };
            // The outline keeps bars of no height or width visible.
            chart.draw_series(bars(true).chain(bars(false))).ok()?;
        } else {
            chart
                .draw_series(boxes.iter().map(|&(from, to, _, high)| {
                    Rectangle::new([(from, 0.0), (to, high)], ink.mix(0.2).filled())
                }))
                .ok()?;
            let points = boxes
                .iter()
                .flat_map(|&(from, to, low, high)| [(from, low), (from, high), (to, high), (to, low)]);
            chart.draw_series(LineSeries::new(points, ink.stroke_width(px(1.5)))).ok()?;
        }
        area.present().ok()
    }

    /// The sample or time under the pointer.
    fn at(&self, pointer: &MouseEvent) -> Option<i64> {
        let (width, range) =
            (f64::from(event_target::<HtmlCanvasElement>(pointer).client_width()), self.x_range());
        let share = Some((f64::from(pointer.offset_x()) - LEFT) / (width - LEFT - RIGHT))
            .filter(|share| (0.0..1.0).contains(share))?;
        Some((range.start + share * (range.end - range.start)).round() as i64)
    }

    fn summary(&self, hovered: Option<i64>) -> String {
        let value = |value| units::quantity(value, self.unit());
        let under = |sample: i64| {
            self.own_items().find(|item| {
                if item.count == 1 {
                    item.at == sample
                } else {
                    item.at >> self.level == sample >> self.level
                }
            })
        };
        match (
            hovered.filter(|_| self.is_measured).and_then(under),
            self.track.counter.as_ref().and_then(|counter| counter.stats),
        ) {
            (Some(item), _) if item.count == 1 => format!("sample {}: {}", item.at, value(item.max)),
            (Some(item), _) => format!("samples near {}: up to {}", item.at, value(item.max)),
            (None, None) => "no values".to_owned(),
            (None, Some(stats)) if stats.min == stats.max => format!("always {}", value(stats.max)),
            (None, Some(stats)) => {
                format!("overall {} to {}, mean {}", value(stats.min), value(stats.max), value(stats.mean))
            }
        }
    }
}

#[component]
pub fn Chart(viewer: Viewer, series: Memo<Option<Series>>) -> impl IntoView {
    let (canvas, resized, hovered, theme) =
        (NodeRef::<html::Canvas>::new(), Trigger::new(), RwSignal::new(None), Theme::current());
    let read = move |text: fn(&Series) -> Option<String>| series.with(|series| text(series.as_ref()?));
    let is_highlighted = viewer.part(move |view| {
        view.highlighted_track.is_some()
            && view.highlighted_track == read(|series| Some(series.track.key.clone()))
    });
    let marked = viewer.part(move |view| {
        view.marked_sample.filter(|_| view.highlighted_track.is_none() || is_highlighted.get())
    });
    browser::effect(move || {
        canvas.get().map(|canvas| browser::observe_size(&canvas, move || resized.notify()))
    });
    browser::effect(move || {
        resized.track();
        series.with(|series| {
            series.as_ref()?.draw(canvas.get()?, &theme.get(), marked.get(), viewer.bounds.duration_ns())
        })
    });
    let select = move |click: MouseEvent| {
        let Some((series, at)) = series.get().and_then(|series| series.at(&click).map(|at| (series, at)))
        else {
            return;
        };
        viewer.view.update(|view| {
            let ts = Timestamp(if series.is_measured { at } else { viewer.bounds.start.0 + at });
            (view.selection, view.panel) =
                (Some(EventRef { track: series.track.key, lane: 0, ts }), Panel::Selection);
            view.marked_sample = series.is_measured.then_some(at);
        });
    };
    view! {
        <figure class="chart" class:highlighted=is_highlighted>
            <figcaption title=move || read(|series| series.track.counter.as_ref()?.description.clone().or(Some(series.track.name.clone())))>
                <strong>{move || read(|series| Some(series.track.name.clone()))}</strong>
                <span class="note">{move || series.with(|series| Some(series.as_ref()?.summary(hovered.get())))}</span>
            </figcaption>
            <canvas
                node_ref=canvas
                role="img"
                aria-label=move || read(|series| Some(format!("Chart of {}", series.track.name)))
                style:height=format!("{HEIGHT}px")
                on:mousemove=move |pointer| hovered.set(series.with(|series| series.as_ref()?.at(&pointer)))
                on:mouseleave=move |_| hovered.set(None)
                on:click=select
            />
        </figure>
    }
}
