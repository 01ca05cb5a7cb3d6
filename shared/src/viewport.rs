//! Between pixels and time. Times stay integers: a float would round a wall-clock time to 256 ns.

use crate::tile::MAX_LEVEL;
use crate::time::{TimeRange, Timestamp};
use std::ops::Range;

const MIN_SPAN_NS: i64 = 20;
const MIN_PINCH_PX: f64 = 10.0;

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

    pub fn ts_from_px(self, px: f64) -> Timestamp {
        let offset = self.offset_from_px(px).clamp(0, self.bounds.duration_ns());
        Timestamp(self.bounds.start.0 + offset)
    }

    pub fn range(self) -> TimeRange {
        TimeRange::new(self.bounds.start.0 + self.start, self.bounds.start.0 + self.end)
    }

    /// The offsets to label on an axis, and the one that labels count from where whole times would be too long.
    pub fn ticks(self, spacing_px: f64) -> (i64, impl Iterator<Item = i64>) {
        let step = tick_step(spacing_px * self.ns_per_px());
        let round = 1000_i64.saturating_pow(self.span().max(1).ilog(1000) + 1);
        let base = if self.start / step >= 10_000 { self.start / round * round } else { 0 };
        (base, (self.start / step..=self.end / step).map(move |index| index * step))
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

    /// The times that were under two fingers stay under them.
    pub fn pinched(self, before: [f64; 2], now: [f64; 2]) -> TimeRange {
        let [apart_before, apart_now] = [before, now].map(|[a, b]| (a - b).abs().max(MIN_PINCH_PX));
        let [middle_before, middle_now] = [before, now].map(|[a, b]| a.midpoint(b));
        let zoomed =
            Self::new(Some(self.zoomed(apart_before / apart_now, middle_before)), self.bounds, self.width);
        zoomed.panned(middle_before - middle_now)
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
    fn ticks_count_from_a_base_only_at_deep_zoom() {
        let ticks = |start, end| {
            let viewport = Viewport::new(Some(TimeRange::new(start, end)), TimeRange::new(0, EPOCH), 100.0);
            let (base, ticks) = viewport.ticks(50.0);
            (base, ticks.map(|tick| tick - base).collect::<Vec<_>>())
        };
        assert_eq!(ticks(5_000, 7_000), (0, vec![5_000, 6_000, 7_000]));
        assert_eq!(ticks(7_123_456_000, 7_123_458_000), (7_123_000_000, vec![456_000, 457_000, 458_000]));
    }

    #[test]
    fn the_view_stays_within_the_capture() {
        let bounds = TimeRange::new(EPOCH, EPOCH + 1000);
        let part = Viewport::new(Some(TimeRange::new(EPOCH + 800, EPOCH + 900)), bounds, 100.0);
        assert_eq!(part.panned(500.0), TimeRange::new(EPOCH + 900, EPOCH + 1000));
        assert_eq!(part.zoomed(50.0, 0.0), bounds);
    }
}
