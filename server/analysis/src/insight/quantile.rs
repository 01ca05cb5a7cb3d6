//! Finds the value of a given rank exactly, in a few passes over the values and in bounded memory.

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

impl Quantile {
    /// `rank` counts from 0. No value may be negative.
    pub fn new(min: i64, max: i64, count: u64, rank: u64) -> Self {
        Self { low: min, high: max, count, rank, pass: Pass::Done }
    }

    /// Returns whether it needs this pass, in which it keeps at most `room` numbers.
    pub fn begin_pass(&mut self, room: usize) -> bool {
        let width = self.high.abs_diff(self.low);
        self.pass = if width == 0 {
            Pass::Done
        } else if self.count <= room as u64 {
            Pass::Collecting(Vec::with_capacity(self.count as usize))
        } else {
            let shift = (width.ilog2() + 1).saturating_sub(room.max(2).ilog2());
            Pass::Counting { shift, counts: vec![0; (width >> shift) as usize + 1] }
        };
        width > 0
    }

    #[inline]
    pub fn add(&mut self, value: i64) {
        match &mut self.pass {
            _ if value < self.low || value > self.high => {}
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
                        (self.high, self.count) =
                            (self.high.min(self.low.saturating_add((1 << shift) - 1)), count);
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
            room in 0..40_usize,
        ) {
            let (min, max, rank) = (*values.iter().min().unwrap(), *values.iter().max().unwrap(), rank.index(values.len()));
            let mut quantile = Quantile::new(min, max, values.len() as u64, rank as u64);
            while quantile.begin_pass(room) {
                values.iter().for_each(|value| quantile.add(*value));
                quantile.end_pass();
            }
            values.sort_unstable();
            prop_assert_eq!(quantile.value(), values[rank]);
        }
    }
}
