use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// Lets another thread see how much of some work is done.
#[derive(Debug, Default)]
pub struct Progress {
    done: AtomicU64,
    total: AtomicU64,
}

impl Progress {
    pub fn expect(&self, more: u64) {
        self.total.fetch_add(more, Relaxed);
    }

    #[inline]
    pub fn advance(&self, amount: u64) {
        self.done.fetch_add(amount, Relaxed);
    }

    /// `None` while nothing is expected.
    pub fn share(&self) -> Option<f64> {
        let total = Some(self.total.load(Relaxed)).filter(|total| *total > 0)?;
        Some((self.done.load(Relaxed) as f64 / total as f64).min(1.0))
    }
}

/// Lets another thread see how much a builder holds in memory.
#[derive(Debug, Default)]
pub struct Counts {
    pub tracks: AtomicU64,
    pub names: AtomicU64,
}
