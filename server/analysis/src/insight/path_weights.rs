//! Finds the heaviest paths of a tree in fixed memory. Paths share buckets, so a weight may be too high but never too low.

use foldhash::quality::FixedState;
use std::hash::{BuildHasher, Hash};

const BUCKETS: usize = 1 << 22;
/// Ten times as many as a flame graph shows, to leave room for light paths that share a bucket.
const KEPT: usize = 50_000;

#[derive(Clone, Copy)]
pub struct PathKey(u64);

impl PathKey {
    pub fn root(name: impl Hash) -> Self {
        Self(0).then(name)
    }

    pub fn then(self, name: impl Hash) -> Self {
        Self(FixedState::default().hash_one((self.0, name)))
    }

    fn bucket(self) -> usize {
        self.0 as usize % BUCKETS
    }
}

pub struct PathWeights(Vec<i64>);

impl PathWeights {
    pub fn new() -> Self {
        Self(vec![0; BUCKETS])
    }

    pub fn add(&mut self, key: PathKey, weight: i64) {
        self.0[key.bucket()] = self.0[key.bucket()].saturating_add(weight);
    }

    pub fn heaviest(self) -> HeavyPaths {
        let mut used: Vec<_> = self.0.iter().copied().filter(|weight| *weight > 0).collect();
        let least = used.len().checked_sub(KEPT).map_or(0, |lighter| *used.select_nth_unstable(lighter).1);
        HeavyPaths { weights: self.0, least, room_for_ties: KEPT, path_count: used.len() }
    }
}

pub struct HeavyPaths {
    weights: Vec<i64>,
    least: i64,
    room_for_ties: usize,
    /// A lower limit.
    pub path_count: usize,
}

impl HeavyPaths {
    /// Any number of paths may weigh just as much as the lightest that is kept. The first of those are taken.
    pub fn takes(&mut self, key: PathKey, was_taken: impl FnOnce() -> bool) -> bool {
        let weight = self.weights[key.bucket()];
        if weight != self.least {
            return weight > self.least;
        }
        was_taken() || self.room_for_ties.checked_sub(1).map(|left| self.room_for_ties = left).is_some()
    }
}
