//! A chart, drawn with plotters: on a canvas for the page, and as SVG for download.

use super::theme::Theme;
use leptos::prelude::window;
use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use plotters_canvas::CanvasBackend;
use std::ops::Range;
use tracedock_shared::color::Rgb;
use tracedock_shared::text::{one_line, shortened};
use tracedock_shared::units;
use tracedock_shared::viewport::tick_step;
use web_sys::HtmlCanvasElement;

const LEFT: f64 = 74.0;
const RIGHT: f64 = 22.0;
const TOP: f64 = 8.0;
const BOTTOM: f64 = 34.0;
const FONT_SIZE: f64 = 11.0;
const SVG_SIZE: (u32, u32) = (960, 360);
const LEGEND_LINE: u32 = 18;

#[derive(Clone, PartialEq)]
pub enum Scale {
    /// Nanoseconds since the start of the capture.
    Time,
    /// Whole numbers only.
    Count,
    Unit(Option<String>),
    /// Each value is the decimal logarithm of what it stands for.
    Logarithmic,
}

#[derive(Clone, PartialEq)]
pub struct Axis {
    pub title: String,
    pub range: Range<f64>,
    pub scale: Scale,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Line,
    /// A line, with the space below it tinted.
    Area,
    Bars,
    Dots,
    /// Dots whose radius, in pixels, is the extent's last number.
    Bubbles,
    /// A faint line with its name at its end, and not in the legend. It must come after the other layers.
    Guide,
}

/// From, to, lowest and highest.
pub type Extent = (f64, f64, f64, f64);

#[derive(Clone, PartialEq)]
pub struct Layer {
    pub name: String,
    pub shape: Shape,
    pub extents: Vec<Extent>,
}

#[derive(Clone, PartialEq)]
pub struct Plot {
    pub x: Axis,
    pub y: Axis,
    pub layers: Vec<Layer>,
    /// The bar or dot here stands out.
    pub marked: Option<(f64, Option<f64>)>,
    /// Where a line is drawn from top to bottom.
    pub dividers: Vec<f64>,
}

impl Axis {
    /// An axis that covers zero and all the values. A long unit goes into the title.
    pub fn of_values(name: &str, unit: Option<&str>, values: impl Iterator<Item = f64>) -> Self {
        let (low, high) =
            values.fold((0.0_f64, 0.0_f64), |(low, high), value| (low.min(value), high.max(value)));
        let short_unit = unit.filter(|unit| units::is_short(unit));
        let long_unit = unit.filter(|unit| !units::is_short(unit));
        let title = format!("{name} {}", long_unit.unwrap_or("")).trim().to_owned();
        Self {
            title,
            range: if high > low { low..high + (high - low) * 0.05 } else { 0.0..1.0 },
            scale: Scale::Unit(short_unit.map(str::to_owned)),
        }
    }

    fn label(&self, value: f64) -> String {
        match &self.scale {
            Scale::Count | Scale::Logarithmic if (value - value.round()).abs() > 1e-6 => String::new(),
            Scale::Count => units::grouped(value.round() as i64),
            Scale::Logarithmic => units::quantity(10_f64.powf(value.round()), None),
            Scale::Time => {
                let step = tick_step((self.range.end - self.range.start) / 50.0);
                units::exact_time((value / step as f64).round() as i64 * step, self.range.end as i64)
            }
            Scale::Unit(unit) => units::quantity(value, unit.as_deref()),
        }
    }

    /// What plotters' round numbers are multiplied by, so that bytes tick at 5 GiB and not at 5 GB.
    fn tick_unit(&self) -> f64 {
        let largest = self.range.start.abs().max(self.range.end.abs()).max(1.0);
        match &self.scale {
            Scale::Unit(Some(unit)) if units::is_binary(unit) => {
                1024_f64.powf((largest.log2() / 10.0).floor())
            }
            _ => 1.0,
        }
    }

    fn tick_range(&self) -> Range<f64> {
        self.range.start / self.tick_unit()..self.range.end / self.tick_unit()
    }

    /// How many labels to ask for, where `room` would fit.
    fn label_count(&self, room: usize) -> usize {
        match self.scale {
            Scale::Count => room.min(self.range.end as usize + 2),
            Scale::Logarithmic => (self.range.end - self.range.start) as usize + 1,
            Scale::Time | Scale::Unit(_) => room,
        }
    }

    fn at(&self, share: f64) -> f64 {
        self.range.start + share * (self.range.end - self.range.start)
    }
}

fn color([r, g, b]: Rgb) -> RGBColor {
    RGBColor(r, g, b)
}

pub fn layer_color(theme: &Theme, layer: usize) -> Rgb {
    theme.series[layer % theme.series.len()]
}

impl Plot {
    pub fn legend(&self) -> impl Iterator<Item = &Layer> {
        self.layers.iter().filter(|layer| layer.shape != Shape::Guide)
    }

    /// The values at a place on the canvas, if that is within the axes.
    pub fn at(&self, canvas: &HtmlCanvasElement, x: f64, y: f64) -> Option<(f64, f64)> {
        let across = (x - LEFT) / (f64::from(canvas.client_width()) - LEFT - RIGHT);
        let up = 1.0 - (y - TOP) / (f64::from(canvas.client_height()) - TOP - BOTTOM);
        (0.0..1.0).contains(&across).then(|| (self.x.at(across), self.y.at(up)))
    }

    pub fn draw_on(&self, canvas: HtmlCanvasElement, theme: &Theme) -> Option<()> {
        let scale = window().device_pixel_ratio();
        canvas.set_width((f64::from(canvas.client_width()) * scale) as u32);
        canvas.set_height((f64::from(canvas.client_height()) * scale) as u32);
        self.draw(&CanvasBackend::with_canvas_object(canvas)?.into_drawing_area(), theme, scale)
    }

    pub fn to_svg(&self, theme: &Theme) -> Option<String> {
        let mut svg = String::new();
        let legend_height = LEGEND_LINE * self.legend().count() as u32 + 8;
        {
            let whole = SVGBackend::with_string(&mut svg, (SVG_SIZE.0, SVG_SIZE.1 + legend_height))
                .into_drawing_area();
            whole.fill(&color(theme.background)).ok()?;
            let (legend, chart) = whole.split_vertically(legend_height);
            for (index, layer) in self.legend().enumerate() {
                let style = ("sans-serif", 13).into_font().color(&color(layer_color(theme, index)));
                let at = (LEFT as i32, (8 + LEGEND_LINE * index as u32) as i32);
                legend.draw_text(&one_line(&shortened(&layer.name, 120)), &style, at).ok()?;
            }
            self.draw(&chart, theme, 1.0)?;
        }
        Some(svg)
    }

    fn draw<B: DrawingBackend>(&self, area: &DrawingArea<B, Shift>, theme: &Theme, scale: f64) -> Option<()> {
        // plotters never finishes dividing an axis that is not finite.
        if [&self.x, &self.y].iter().any(|axis| !(axis.range.end - axis.range.start).is_normal()) {
            return None;
        }
        let px = |css: f64| (css * scale) as u32;
        let mut builder = ChartBuilder::on(area);
        builder
            .margin_top(px(TOP))
            .margin_right(px(RIGHT))
            .x_label_area_size(px(BOTTOM))
            .y_label_area_size(px(LEFT));
        let mut ticked = builder.build_cartesian_2d(self.x.tick_range(), self.y.tick_range()).ok()?;
        let mut chart = builder.build_cartesian_2d(self.x.range.clone(), self.y.range.clone()).ok()?;
        let font = ("sans-serif", FONT_SIZE * scale).into_font().color(&color(theme.faint_text));
        let x_label = |x: &f64| self.x.label(x * self.x.tick_unit());
        let y_label = |y: &f64| self.y.label(y * self.y.tick_unit());
        let x_labels = (f64::from(area.dim_in_pixel().0) / scale / 90.0) as usize;
        let mut mesh = ticked.configure_mesh();
        mesh.x_labels(self.x.label_count(x_labels));
        mesh.y_labels(self.y.label_count(4)).disable_x_mesh().max_light_lines(0);
        mesh.x_label_formatter(&x_label)
            .y_label_formatter(&y_label)
            .label_style(font.clone())
            .axis_desc_style(font.clone());
        mesh.x_desc(one_line(&self.x.title)).y_desc(one_line(&self.y.title));
        mesh.axis_style(color(theme.line)).bold_line_style(color(theme.grid)).draw().ok()?;
        let divider = |x: &f64| {
            PathElement::new(
                [(*x, self.y.range.start), (*x, self.y.range.end)],
                color(theme.fail).stroke_width(px(1.0)),
            )
        };
        chart.draw_series(self.dividers.iter().map(divider)).ok()?;
        let mut title_tops = Vec::new();
        for (index, Layer { name, shape, extents }) in self.layers.iter().enumerate() {
            let stroke = color(layer_color(theme, index));
            let color_of = |&(from, to, low, _): &Extent| {
                let is_marked =
                    self.marked.is_some_and(|(x, y)| (from..=to).contains(&x) && y.is_none_or(|y| y == low));
                if is_marked { color(theme.fail) } else { stroke }
            };
            let rectangle = |&(from, to, low, high): &Extent, style: ShapeStyle| {
                Rectangle::new([(from, low), (to, high)], style)
            };
            match shape {
                Shape::Dots => chart.draw_series(
                    extents
                        .iter()
                        .map(|dot| Circle::new((dot.0, dot.2), px(3.0), color_of(dot).mix(0.7).filled())),
                ),
                Shape::Bubbles => chart.draw_series(
                    extents
                        .iter()
                        .map(|dot| Circle::new((dot.0, dot.2), px(dot.3), color_of(dot).mix(0.6).filled())),
                ),
                Shape::Guide => {
                    // A title goes above its line, or else below, or nowhere if other titles have taken both places.
                    if let Some(end) = extents.last().map(|end| (end.0, end.2)) {
                        let (line, height) = (chart.backend_coord(&end).1, px(FONT_SIZE) as i32);
                        let is_free = |(top, _): &(i32, VPos)| {
                            title_tops.iter().all(|other: &i32| (other - top).abs() >= height)
                        };
                        if let Some((top, anchor)) =
                            [(line - height, VPos::Bottom), (line, VPos::Top)].into_iter().find(is_free)
                        {
                            title_tops.push(top);
                            let style = font.pos(Pos::new(HPos::Right, anchor));
                            chart.draw_series([Text::new(one_line(name).into_owned(), end, &style)]).ok()?;
                        }
                    }
                    let points = extents.iter().map(|point| (point.0, point.2));
                    chart.draw_series(LineSeries::new(points, color(theme.faint_text).stroke_width(px(1.0))))
                }
                Shape::Bars => {
                    // The outline keeps bars of no height or width visible.
                    let styles = |bar| {
                        [color_of(bar).filled(), color_of(bar).stroke_width(1)]
                            .map(|style| rectangle(bar, style))
                    };
                    chart.draw_series(extents.iter().flat_map(styles))
                }
                Shape::Line | Shape::Area => {
                    if *shape == Shape::Area {
                        let tint = stroke.mix(0.2).filled();
                        let below = |&(from, to, _, high): &Extent| rectangle(&(from, to, 0.0, high), tint);
                        chart.draw_series(extents.iter().map(below)).ok()?;
                    }
                    let points = extents.iter().flat_map(|&(from, to, low, high)| {
                        [(from, low), (from, high), (to, high), (to, low)]
                    });
                    chart.draw_series(LineSeries::new(points, stroke.stroke_width(px(2.0))))
                }
            }
            .ok()?;
        }
        area.present().ok()
    }
}
