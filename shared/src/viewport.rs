//! Between pixels and time. Times stay integers: a float would round a wall-clock time to 256 ns.

use crate::tile::MAX_LEVEL;
use crate::{TimeRange, Timestamp};
use std::ops::Range;

const MIN_SPAN_NS: i64 = 20;

/// The level whose buckets are between half a pixel and one pixel wide.
pub fn level_for(ns_per_px: f64) -> u8 {
    (ns_per_px.max(1.0).log2() as u8).min(MAX_LEVEL)
}

/// The least of 1, 2, 5, 10, 20… that reaches `ns`.
pub fn tick_step(ns: f64) -> i64 {
    let steps = (0..18).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_i64.pow(power)));
    steps.into_iter().find(|step| *step as f64 >= ns).unwrap_or(10_i64.pow(18))
}

/// Offsets count from the start of the capture.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Viewport {
    bounds: TimeRange,
    pub start: i64,
    pub end: i64,
    pub width: f64,
}

impl Viewport {
    pub fn new(range: Option<TimeRange>, bounds: TimeRange, width: f64) -> Self {
        let whole = Self { bounds, start: 0, end: bounds.duration_ns(), width: width.max(1.0) };
        let range = range
            .map_or(bounds, |range| whole.within_bounds(range.start.0 - bounds.start.0, range.duration_ns()));
        Self { start: range.start.0 - bounds.start.0, end: range.end.0 - bounds.start.0, ..whole }
    }

    pub fn span(self) -> i64 {
        self.end - self.start
    }

    pub fn ns_per_px(self) -> f64 {
        self.span() as f64 / self.width
    }

    pub fn level(self) -> u8 {
        level_for(self.ns_per_px())
    }

    /// The part of the capture that is in view.
    pub fn covered(self) -> Range<i64> {
        self.start.max(0)..self.end.min(self.bounds.duration_ns()).saturating_add(1)
    }

    pub fn px_from_offset(self, offset: i64) -> f64 {
        offset.saturating_sub(self.start) as f64 / self.ns_per_px()
    }

    pub fn px_from_ts(self, ts: Timestamp) -> f64 {
        self.px_from_offset(ts.0.saturating_sub(self.bounds.start.0))
    }

    pub fn offset_from_px(self, px: f64) -> i64 {
        self.start.saturating_add((px * self.ns_per_px()).round() as i64)
    }

    /// The time at `px` stays where it is.
    pub fn zoomed(self, factor: f64, px: f64) -> TimeRange {
        // Rounding away from the old span keeps a slow zoom from sticking at a few nanoseconds.
        let span =
            if factor > 1.0 { (self.span() as f64 * factor).ceil() } else { self.span() as f64 * factor }
                as i64;
        let span = span.max(MIN_SPAN_NS);
        self.within_bounds(
            self.offset_from_px(px).saturating_sub((px / self.width * span as f64).round() as i64),
            span,
        )
    }

    pub fn panned(self, px: f64) -> TimeRange {
        self.within_bounds(self.offset_from_px(px), self.span())
    }

    fn within_bounds(self, start: i64, span: i64) -> TimeRange {
        let span = span.min(self.bounds.duration_ns());
        let start = self.bounds.start.0 + start.clamp(0, self.bounds.duration_ns() - span);
        TimeRange::new(start, start + span)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EPOCH: i64 = 1_773_239_776_677_148_251;

    #[test]
    fn zooming_keeps_the_time_under_the_pointer_to_the_nanosecond() {
        let whole = Viewport::new(None, TimeRange::new(EPOCH, EPOCH + 1000), 100.0);
        assert_eq!(whole.zoomed(0.1, 30.0), TimeRange::new(EPOCH + 270, EPOCH + 370));
    }

    #[test]
    fn the_view_stays_within_the_capture() {
        let bounds = TimeRange::new(EPOCH, EPOCH + 1000);
        let part = Viewport::new(Some(TimeRange::new(EPOCH + 800, EPOCH + 900)), bounds, 100.0);
        assert_eq!(part.panned(500.0), TimeRange::new(EPOCH + 900, EPOCH + 1000));
        assert_eq!(part.zoomed(50.0, 0.0), bounds);
    }
}
