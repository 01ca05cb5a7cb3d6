//! The time axis, and what hangs from it: rulers and comments.

use super::painter::Painter;
use crate::features::timeline::state::AXIS_HEIGHT;
use tracedock_shared::api::Comment;
use tracedock_shared::color::Rgb;
use tracedock_shared::text::{one_line, shortened};
use tracedock_shared::{TimeRange, units};

const TICK_SPACING: f64 = 110.0;
const COMMENT_CHARS: usize = 24;

impl Painter<'_> {
    /// Paints the background and its grid, down to `bottom`.
    pub fn clear(&self, bottom: f64) {
        self.set_fill(self.theme.background, 1.0);
        self.rect(0.0, 0.0, self.viewport.width + 1.0, bottom);
        self.set_fill(self.theme.grid, 1.0);
        for tick in self.viewport.ticks(TICK_SPACING).1 {
            self.rect(self.viewport.px_from_offset(tick), 0.0, 1.0, bottom);
        }
    }

    /// Times count from the start of the capture or, at deep zoom, from a base that stands at the left.
    pub fn axis(&self) {
        self.set_fill(self.theme.background, 1.0);
        self.rect(0.0, 0.0, self.viewport.width, AXIS_HEIGHT);
        self.set_fill(self.theme.line, 1.0);
        self.rect(0.0, AXIS_HEIGHT - 1.0, self.viewport.width, 1.0);
        let (base, ticks) = self.viewport.ticks(TICK_SPACING);
        let base_text = (base > 0).then(|| format!("{} +", units::exact_time(base, base)));
        let taken = base_text.as_ref().map_or(0.0, |text| self.text_width(text) + 8.0);
        for (tick, x) in
            ticks.map(|tick| (tick, self.viewport.px_from_offset(tick))).filter(|(_, x)| *x >= taken)
        {
            self.set_fill(self.theme.line, 1.0);
            self.rect(x, 2.0, 1.0, AXIS_HEIGHT - 2.0);
            let text = units::exact_time(tick - base, self.viewport.end - base);
            if x + 5.0 + self.text_width(&text) <= self.viewport.width {
                self.set_fill(self.theme.faint_text, 1.0);
                self.text(&text, x + 5.0, 7.0);
            }
        }
        if let Some(text) = &base_text {
            self.tag(text, 0.0, 7.0, self.theme.band, self.theme.text);
        }
    }

    /// A span's edges through all tracks, and its length on the axis.
    pub fn ruler(&self, span: TimeRange, color: Rgb) {
        if !span.touches(self.viewport.range()) {
            return;
        }
        let (left, width) = self.extent(span);
        let y = AXIS_HEIGHT - 8.0;
        self.set_fill(color, 1.0);
        for x in [left, left + width - 1.0] {
            self.rect(x, y - 4.0, 1.0, self.height);
        }
        self.rect(left, y, width, 1.0);
        if span.duration_ns() > 0 {
            let text = units::duration(span.duration_ns() as f64);
            let text_width = self.text_width(&text) + 6.0;
            let text_left =
                if text_width + 8.0 < width { left + (width - text_width) / 2.0 } else { left + width + 2.0 };
            self.tag(&text, text_left, y, color, self.theme.background);
        }
    }

    /// Each has as much of its text as fits before the next.
    pub fn comments(&self, comments: &[Comment]) {
        let color = self.theme.series[4];
        let y = AXIS_HEIGHT - 8.0;
        let mut next = f64::INFINITY;
        for (comment, ts) in comments.iter().rev().filter_map(|comment| Some((comment, comment.place.ts?))) {
            let span = TimeRange::new(ts.0, ts.0.saturating_add(comment.place.dur.unwrap_or(0)));
            if span.touches(self.viewport.range()) {
                let (left, width) = self.extent(span);
                self.set_fill(color, 0.45);
                self.rect(left, AXIS_HEIGHT, 1.0, self.height);
                self.set_fill(color, 1.0);
                self.rect(left, AXIS_HEIGHT - 2.0, width, 2.0);
                let room = (((next - left) / 7.0) as usize).clamp(1, COMMENT_CHARS);
                self.tag(&shortened(&one_line(&comment.text), room), left, y, color, self.theme.background);
                next = left;
            }
        }
    }
}
