//! Finds the value of a given rank exactly, in a few passes over the values and in bounded memory.

use std::cell::Cell;

pub struct Quantile {
    low: i64,
    high: i64,
    /// How many values lie from `low` to `high`, and the wanted one's place among them.
    count: u64,
    rank: u64,
    pass: Pass,
}

enum Pass {
    Done,
    Collecting(Vec<i64>),
    Counting { shift: u32, counts: Vec<u64> },
}

/// Counts values in buckets that are each a thirty-second of their magnitude wide, and so saves a pass or two.
pub struct Sketch {
    first: usize,
    counts: Vec<Cell<u64>>,
}

const FINE_BITS: u32 = 5;

impl Sketch {
    #[inline]
    fn bucket(value: i64) -> usize {
        let shift = (value | 1).ilog2().saturating_sub(FINE_BITS);
        ((i64::from(shift) << FINE_BITS) + (value >> shift)) as usize
    }

    fn bounds(bucket: usize) -> (i64, i64) {
        let shift = (bucket >> FINE_BITS).saturating_sub(1);
        let low = ((bucket - (shift << FINE_BITS)) as i64) << shift;
        (low, low + ((1 << shift) - 1))
    }

    pub fn new(min: i64, max: i64) -> Self {
        Self {
            first: Self::bucket(min),
            counts: vec![Cell::new(0); Self::bucket(max) - Self::bucket(min) + 1],
        }
    }

    /// The count to raise for a value.
    #[inline]
    pub fn count_of(&self, value: i64) -> Option<&Cell<u64>> {
        self.counts.get(Self::bucket(value).wrapping_sub(self.first))
    }
}

impl Quantile {
    /// Narrows the candidates before the first pass, using a sketch of all the values.
    pub fn narrow(&mut self, sketch: &Sketch) {
        for (bucket, count) in (sketch.first..).zip(sketch.counts.iter().map(Cell::get)) {
            if self.rank < count {
                let (low, high) = Sketch::bounds(bucket);
                self.low = self.low.max(low);
                self.high = self.high.min(high);
                self.count = count;
                return;
            }
            self.rank -= count;
        }
    }

    /// How many values may still be the quantile. 0 once it is found.
    pub fn candidates(&self) -> u64 {
        if self.low == self.high { 0 } else { self.count }
    }

    /// `rank` counts from 0. No value may be negative.
    pub fn new(min: i64, max: i64, count: u64, rank: u64) -> Self {
        Self { low: min, high: max, count, rank, pass: Pass::Done }
    }

    /// Returns whether this pass is needed. The pass keeps at most `capacity` numbers.
    pub fn begin_pass(&mut self, capacity: usize) -> bool {
        let width = self.high.abs_diff(self.low);
        self.pass = if width == 0 {
            Pass::Done
        } else if self.count <= capacity as u64 {
            Pass::Collecting(Vec::with_capacity(self.count as usize))
        } else {
            let shift = (width.ilog2() + 1).saturating_sub(capacity.max(2).ilog2());
            Pass::Counting { shift, counts: vec![0; (width >> shift) as usize + 1] }
        };
        width > 0
    }

    #[inline]
    pub fn add(&mut self, value: i64) {
        match &mut self.pass {
            // One comparison for both bounds. Which side of a median a value lies on would be mispredicted.
            _ if value.wrapping_sub(self.low) as u64 > (self.high - self.low) as u64 => {}
            Pass::Collecting(values) => values.push(value),
            Pass::Counting { shift, counts } => counts[((value - self.low) >> *shift) as usize] += 1,
            Pass::Done => {}
        }
    }

    pub fn end_pass(&mut self) {
        match std::mem::replace(&mut self.pass, Pass::Done) {
            Pass::Collecting(mut values) if self.rank < values.len() as u64 => {
                self.low = *values.select_nth_unstable(self.rank as usize).1;
            }
            Pass::Counting { shift, counts } => {
                for (bucket, count) in (0..).zip(counts) {
                    if self.rank < count {
                        self.low += bucket << shift;
                        self.high = self.high.min(self.low.saturating_add((1 << shift) - 1));
                        self.count = count;
                        return;
                    }
                    self.rank -= count;
                }
            }
            _ => {}
        }
        self.high = self.low;
    }

    pub fn value(&self) -> i64 {
        self.low
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
            #[test]
            fn it_finds_what_sorting_would(
                mut values in prop::collection::vec(prop_oneof![0..9_i64, 0..5000_i64, 0..i64::MAX], 1..300),
                rank: prop::sample::Index,
                capacity in 0..40_usize,
                is_sketched: bool,
            ) {
                let min = *values.iter().min().unwrap();
    let max = *values.iter().max().unwrap();
    let rank = rank.index(values.len());
                let mut quantile = Quantile::new(min, max, values.len() as u64, rank as u64);
                if is_sketched {
                    let sketch = Sketch::new(min, max);
                    for value in &values {
                        sketch.count_of(*value).unwrap().update(|count| count + 1);
                    }
                    quantile.narrow(&sketch);
                }
                while quantile.begin_pass(capacity) {
                    for value in &values {
                        quantile.add(*value);
                    }
                    quantile.end_pass();
                }
                values.sort_unstable();
                prop_assert_eq!(quantile.value(), values[rank]);
            }
        }
}
