use crate::browser;
use crate::features::timeline::state::AXIS_HEIGHT;
use crate::widgets::theme::{Theme, css};
use leptos::prelude::window;
use std::ops::Range;
use tracedock_shared::TimeRange;
use tracedock_shared::color::Rgb;
use tracedock_shared::layout::{Row, TRACK_PADDING};
use tracedock_shared::tile::Tile;
use tracedock_shared::timeline::Track;
use tracedock_shared::viewport::Viewport;
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement};

/// Draws in CSS pixels, and snaps edges to those of the screen.
pub struct Painter<'a> {
    pub(super) context: CanvasRenderingContext2d,
    pub(super) theme: &'a Theme,
    pub(super) viewport: Viewport,
    pub(super) height: f64,
    /// Screen pixels to a CSS pixel.
    pub(super) scale: f64,
    pub(super) scroll: f64,
    /// How much of the layout does not scroll.
    pub(super) fixed: f64,
}

impl<'a> Painter<'a> {
    pub fn new(
        canvas: &HtmlCanvasElement,
        theme: &'a Theme,
        viewport: Viewport,
        height: f64,
    ) -> Option<Self> {
        let context = browser::hidpi_context(canvas, viewport.width, height)?;
        if viewport.width <= 1.0 {
            return None;
        }
        context.set_font("11px system-ui, sans-serif");
        Some(Self {
            context,
            theme,
            viewport,
            height,
            scale: window().device_pixel_ratio(),
            scroll: 0.0,
            fixed: 0.0,
        })
    }

    pub fn set_fill(&self, color: Rgb, opacity: f64) {
        self.context.set_fill_style_str(&css(color, opacity));
    }

    pub fn snap(&self, px: f64) -> f64 {
        (px * self.scale).round() / self.scale
    }

    pub fn rect(&self, x: f64, y: f64, width: f64, height: f64) {
        let left = self.snap(x);
        let top = self.snap(y);
        let right = self.snap(x + width).max(left + 1.0 / self.scale);
        let bottom = self.snap(y + height).max(top + 1.0 / self.scale);
        self.context.fill_rect(left, top, right - left, bottom - top);
    }

    pub fn frame(&self, (left, width): (f64, f64), top: f64, height: f64, thickness: f64) {
        let left = left - thickness;
        let width = width + 2.0 * thickness;
        for y in [top - thickness / 2.0, top + height - thickness / 2.0] {
            self.rect(left, y, width, thickness);
        }
        for x in [left, left + width - thickness] {
            self.rect(x, top, thickness, height);
        }
    }

    pub fn polygon(&self, corners: &[(f64, f64)]) {
        self.context.begin_path();
        for (x, y) in corners {
            self.context.line_to(*x, *y);
        }
        self.context.fill();
    }

    /// `y` is the middle of the line.
    pub fn text(&self, text: &str, x: f64, y: f64) {
        let _ = self.context.fill_text(text, self.snap(x), self.snap(y + 4.0));
    }

    pub fn text_width(&self, text: &str) -> f64 {
        self.context.measure_text(text).map_or(0.0, |metrics| metrics.width())
    }

    /// Text on a background of its own, kept within the canvas.
    pub fn tag(&self, text: &str, left: f64, y: f64, background: Rgb, color: Rgb) {
        let width = self.text_width(text) + 6.0;
        let left = left.min(self.viewport.width - width).max(0.0);
        self.set_fill(background, 0.92);
        self.rect(left, y - 7.0, width, 14.0);
        self.set_fill(color, 1.0);
        self.text(text, left + 3.0, y);
    }

    /// Left and width, cut to just outside the canvas.
    pub fn extent(&self, span: TimeRange) -> (f64, f64) {
        let [left, right] = [span.start, span.end]
            .map(|ts| self.viewport.px_from_ts(ts).clamp(-8.0, self.viewport.width + 8.0));
        (left, (right - left).max(1.0))
    }

    pub fn y_of(&self, position: f64) -> f64 {
        AXIS_HEIGHT + position - if position < self.fixed { 0.0 } else { self.scroll }
    }

    pub fn top_of(&self, row: &Row) -> f64 {
        self.y_of(row.top)
    }

    pub fn across(&self, row: &Row) {
        self.rect(0.0, self.top_of(row), self.viewport.width, row.height);
    }

    /// The top and the height of a lane's slices.
    pub fn lane(&self, row: &Row, track: &Track, lane: u32) -> (f64, f64) {
        let height = row.lane_height(track);
        (
            self.top_of(row) + TRACK_PADDING + f64::from(lane) * height,
            if height > 5.0 { height - 1.0 } else { height },
        )
    }

    /// Bars for how many tracks were busy: three quarters high for one, and never none for an event.
    pub fn activity(&self, tile: &Tile, level: u8, clip: &Range<i64>, top: f64, height: f64) {
        let Tile::Counter(items) = tile else { return };
        for item in items.iter().filter(|item| item.at < clip.end && item.at + (1 << level) > clip.start) {
            let [left, right] = [item.at.max(clip.start), (item.at + (1 << level)).min(clip.end)]
                .map(|at| self.viewport.px_from_offset(at));
            let bar = (height * (1.0 - 1.0 / (1.0 + 3.0 * item.max))).max(1.5);
            self.rect(left, top + height - bar, right - left, bar);
        }
    }
}
