//! Finds the value of a given rank exactly, in a few passes over the values and in bounded memory.

pub struct Quantile {
    low: i64,
    high: i64,
    /// How many values lie from `low` to `high`, and the wanted one's place among them.
    count: u64,
    rank: u64,
}

/// What one pass has seen of a quantile's candidates. Each thread fills its own.
#[derive(Clone)]
pub struct Tally {
    low: i64,
    /// How many numbers from `low` on are candidates.
    width: u64,
    seen: Seen,
}

#[derive(Clone)]
enum Seen {
    Values(Vec<i64>),
    Counts { shift: u32, counts: Vec<u64> },
}

/// Counts values in buckets that are each a thirty-second of their magnitude wide, and so saves a pass or two.
#[derive(Clone, Default)]
pub struct Sketch {
    first: usize,
    counts: Vec<u64>,
}

pub fn add_counts(sums: &mut [u64], counts: &[u64]) {
    for (sum, count) in sums.iter_mut().zip(counts) {
        *sum += count;
    }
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
        Self { first: Self::bucket(min), counts: vec![0; Self::bucket(max) - Self::bucket(min) + 1] }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.counts[..])
    }

    /// The default sketch counts nothing.
    #[inline]
    pub fn add(&mut self, value: i64) {
        if let Some(count) = self.counts.get_mut(Self::bucket(value).wrapping_sub(self.first)) {
            *count += 1;
        }
    }

    pub fn merge(&mut self, other: &Self) {
        add_counts(&mut self.counts, &other.counts);
    }
}

impl Tally {
    /// What each thread needs at once. The values that are collected are shared out among the threads.
    pub fn bytes(&self) -> usize {
        match &self.seen {
            Seen::Values(_) => size_of::<Self>(),
            Seen::Counts { counts, .. } => size_of::<Self>() + size_of_val(&counts[..]),
        }
    }

    #[inline]
    pub fn add(&mut self, value: i64) {
        // One comparison for both bounds. Which side of a median a value lies on would be mispredicted.
        let above_low = value.wrapping_sub(self.low) as u64;
        if above_low < self.width {
            match &mut self.seen {
                Seen::Values(values) => values.push(value),
                Seen::Counts { shift, counts } => counts[(above_low >> *shift) as usize] += 1,
            }
        }
    }

    /// Both are clones of one that was empty.
    pub fn merge(&mut self, other: &Self) {
        match (&mut self.seen, &other.seen) {
            (Seen::Values(values), Seen::Values(more)) => values.extend(more),
            (Seen::Counts { counts, .. }, Seen::Counts { counts: more, .. }) => add_counts(counts, more),
            _ => {}
        }
    }
}

impl Quantile {
    /// Narrows the candidates before the first pass, using a sketch of all the values.
    pub fn narrow(&mut self, sketch: &Sketch) {
        for (bucket, count) in (sketch.first..).zip(sketch.counts.iter().copied()) {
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
        Self { low: min, high: max, count, rank }
    }

    /// An empty tally for the next pass, which keeps at most `capacity` numbers.
    pub fn begin_pass(&self, capacity: usize) -> Tally {
        let span = self.high.abs_diff(self.low);
        let seen = if self.candidates() <= capacity as u64 {
            Seen::Values(Vec::new())
        } else {
            let shift = (span.ilog2() + 1).saturating_sub(capacity.max(2).ilog2());
            Seen::Counts { shift, counts: vec![0; (span >> shift) as usize + 1] }
        };
        Tally { low: self.low, width: if span == 0 { 0 } else { span + 1 }, seen }
    }

    pub fn end_pass(&mut self, tally: Tally) {
        match tally.seen {
            Seen::Values(mut values) if self.rank < values.len() as u64 => {
                self.low = *values.select_nth_unstable(self.rank as usize).1;
            }
            Seen::Counts { shift, counts } => {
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
        fn two_threads_find_what_sorting_would(
            mut values in prop::collection::vec(prop_oneof![0..9_i64, 0..5000_i64, 0..i64::MAX], 1..300),
            rank: prop::sample::Index,
            capacity in 0..40_usize,
            is_sketched: bool,
        ) {
            let (min, max) = (*values.iter().min().unwrap(), *values.iter().max().unwrap());
            let rank = rank.index(values.len());
            let mut quantile = Quantile::new(min, max, values.len() as u64, rank as u64);
            if is_sketched {
                let mut sketches = [(); 2].map(|()| Sketch::new(min, max));
                for (index, value) in values.iter().enumerate() {
                    sketches[index % 2].add(*value);
                }
                let [mut sketch, other] = sketches;
                sketch.merge(&other);
                quantile.narrow(&sketch);
            }
            while quantile.candidates() > 0 {
                let mut tallies = [(); 2].map(|()| quantile.begin_pass(capacity));
                for (index, value) in values.iter().enumerate() {
                    tallies[index % 2].add(*value);
                }
                let [mut tally, other] = tallies;
                tally.merge(&other);
                quantile.end_pass(tally);
            }
            values.sort_unstable();
            prop_assert_eq!(quantile.value(), values[rank]);
        }
    }
}
