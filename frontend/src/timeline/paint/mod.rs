//! Draws one frame.

mod axis;
mod counters;
mod marks;
mod slices;

use super::Stage;
use super::layout::{AXIS_HEIGHT, LANE_HEIGHT, Layout, Row, TRACK_PADDING};
use super::theme::{Rgb, Theme, css};
use crate::browser;
use leptos::prelude::*;
use tracedock_shared::viewport::Viewport;
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement};

/// Draws in CSS pixels, and snaps edges to those of the screen.
pub struct Painter<'a> {
    context: CanvasRenderingContext2d,
    theme: &'a Theme,
    viewport: Viewport,
    height: f64,
    /// Screen pixels to a CSS pixel.
    scale: f64,
    scroll: f64,
}

impl Painter<'_> {
    fn ink(&self, color: Rgb, opacity: f64) {
        self.context.set_fill_style_str(&css(color, opacity));
    }

    fn snap(&self, px: f64) -> f64 {
        (px * self.scale).round() / self.scale
    }

    fn rect(&self, x: f64, y: f64, width: f64, height: f64) {
        let (left, top) = (self.snap(x), self.snap(y));
        let (right, bottom) = (
            self.snap(x + width).max(left + 1.0 / self.scale),
            self.snap(y + height).max(top + 1.0 / self.scale),
        );
        self.context.fill_rect(left, top, right - left, bottom - top);
    }

    fn polygon(&self, corners: &[(f64, f64)]) {
        self.context.begin_path();
        corners.iter().for_each(|(x, y)| self.context.line_to(*x, *y));
        self.context.fill();
    }

    /// `y` is the middle of the line.
    fn text(&self, text: &str, x: f64, y: f64) {
        let _ = self.context.fill_text(text, self.snap(x), self.snap(y + 4.0));
    }

    fn text_width(&self, text: &str) -> f64 {
        self.context.measure_text(text).map_or(0.0, |metrics| metrics.width())
    }

    fn top_of(&self, row: &Row) -> f64 {
        AXIS_HEIGHT + row.top - self.scroll
    }

    fn lane_top(&self, row: &Row, lane: usize) -> f64 {
        self.top_of(row) + TRACK_PADDING + lane as f64 * LANE_HEIGHT
    }

    fn backdrop(&self, layout: &Layout, rows: &[Row], highlighted: Option<&str>) {
        self.ink(self.theme.ground, 1.0);
        self.rect(0.0, 0.0, self.viewport.width + 1.0, self.height + 1.0);
        self.grid();
        for row in rows {
            if layout.track(row).is_none() || Some(layout.key(row)) == highlighted {
                if layout.track(row).is_none() {
                    self.ink(self.theme.band, 1.0)
                } else {
                    self.ink(self.theme.accent, 0.1)
                }
                self.rect(0.0, self.top_of(row), self.viewport.width, row.height);
            }
            self.ink(self.theme.grid, 1.0);
            self.rect(0.0, self.top_of(row) + row.height - 1.0, self.viewport.width, 1.0);
        }
    }
}

/// Returns whether everything in view was drawn at full detail.
pub fn draw(stage: Stage, canvas: &HtmlCanvasElement, theme: &Theme) -> Option<bool> {
    let ((width, height), scale) = (stage.size.get(), window().device_pixel_ratio());
    let pixels = ((width * scale).round() as u32, (height * scale).round() as u32);
    if (canvas.width(), canvas.height()) != pixels {
        canvas.set_width(pixels.0);
        canvas.set_height(pixels.1);
    }
    let (context, viewport, scroll) =
        (browser::context_of(canvas).filter(|_| pixels.0 > 0)?, stage.viewport(), stage.scroll.get());
    context.set_transform(scale, 0.0, 0.0, scale, 0.0, 0.0).ok()?;
    context.set_font("11px system-ui, sans-serif");
    let (painter, layout, view) = (
        Painter { context, theme, viewport, height, scale, scroll },
        stage.layout.read(),
        stage.viewer.view.read(),
    );
    let rows = layout.rows_in(scroll..scroll + height - AXIS_HEIGHT);
    painter.backdrop(&layout, rows, view.highlighted_track.as_deref());

    let (mut missing, mut slice_lanes) = (Vec::new(), Vec::new());
    for (row, track) in
        rows.iter().filter_map(|row| Some((row, layout.track(row).filter(|track| track.count > 0)?)))
    {
        for (index, lane) in track.lanes.iter().enumerate() {
            let top = painter.lane_top(row, index);
            if track.counter.is_none() && (top + LANE_HEIGHT < AXIS_HEIGHT || top > height) {
                continue;
            }
            let pieces = stage.tiles.pieces(*lane, viewport.level(), viewport.covered(), &mut missing);
            match &track.counter {
                Some(counter) => painter.counter(row, counter, &pieces, stage.viewer.bounds.duration_ns()),
                None => slice_lanes.push((top, pieces)),
            }
        }
    }
    painter.slices(&slice_lanes);
    view.marked.into_iter().for_each(|span| painter.marked_span(span));
    stage.viewer.selected.with(|event| event.as_ref().map(|event| painter.selection(&layout, event)));
    stage.viewer.marks.with(|marks| {
        painter.evidence_on_tracks(&layout, rows, marks);
        painter.axis();
        painter.evidence_on_axis(marks);
    });
    stage.tiles.fetch(viewport.level(), viewport.covered(), &missing);
    Some(missing.is_empty())
}
