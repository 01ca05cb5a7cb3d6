//! A counter's lowest and highest value in each column of pixels, so that no spike is lost.

use crate::tile::CounterItem;
use std::ops::Range;

pub struct Envelope {
    columns: Vec<(f64, f64)>,
    start: i64,
    ns_per_px: f64,
    looks_backwards: bool,
    /// The last value holds until here.
    capture_length: i64,
}

impl Envelope {
    pub fn new(width: usize, start: i64, ns_per_px: f64, looks_backwards: bool, capture_length: i64) -> Self {
        Self {
            columns: vec![(f64::INFINITY, f64::NEG_INFINITY); width],
            start,
            ns_per_px,
            looks_backwards,
            capture_length,
        }
    }

    /// Adds the part of a tile that lies in `clip`.
    pub fn add(&mut self, items: &[CounterItem], level: u8, clip: &Range<i64>) {
        let end_of = |item: &CounterItem| item.at + if item.count == 1 { 0 } else { (1 << level) - 1 };
        for (index, item) in items.iter().enumerate() {
            self.cover(item.at, end_of(item), item.min, item.max, clip);
            if !self.looks_backwards {
                let until = items.get(index + 1).map_or(self.capture_length, |next| next.at);
                self.cover(end_of(item), until, item.held, item.held, clip);
            } else if let Some(before) = index.checked_sub(1) {
                self.cover(end_of(&items[before]), item.at, item.held, item.held, clip);
            }
        }
    }

    fn cover(&mut self, from: i64, to: i64, low: f64, high: f64, clip: &Range<i64>) {
        let from = from.max(clip.start);
        let to = to.min(clip.end - 1);
        let column = |offset: i64| (offset.saturating_sub(self.start) as f64 / self.ns_per_px).floor();
        if from <= to && column(to) >= 0.0 && low.is_finite() && high.is_finite() {
            let first = column(from) as usize;
            let last = column(to) as usize;
            for own in self.columns.iter_mut().take(last.saturating_add(1)).skip(first) {
                *own = (own.0.min(low), own.1.max(high));
            }
        }
    }

    /// Neighbouring columns that are alike, with their lowest and highest value.
    pub fn runs(&self) -> impl Iterator<Item = (Range<usize>, f64, f64)> {
        let runs = self.columns.chunk_by(|a, b| a == b).scan(0, |next, run| {
            Some((std::mem::replace(next, *next + run.len())..*next, run[0].0, run[0].1))
        });
        runs.filter(|(_, low, high)| low <= high)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runs(looks_backwards: bool) -> Vec<(Range<usize>, f64, f64)> {
        let sample = |at, value| CounterItem { at, count: 1, min: value, max: value, held: value };
        let mut envelope = Envelope::new(10, 0, 10.0, looks_backwards, 99);
        envelope.add(&[sample(10, 1.0), sample(50, 9.0), sample(51, 2.0)], 0, &(0..100));
        envelope.runs().collect()
    }

    #[test]
    fn a_spike_narrower_than_a_pixel_shows() {
        assert_eq!(runs(false), [(1..5, 1.0, 1.0), (5..6, 1.0, 9.0), (6..10, 2.0, 2.0)]);
    }

    #[test]
    fn a_value_that_looks_backwards_covers_the_time_before_it() {
        assert_eq!(runs(true), [(1..2, 1.0, 9.0), (2..5, 9.0, 9.0), (5..6, 2.0, 9.0)]);
    }
}
