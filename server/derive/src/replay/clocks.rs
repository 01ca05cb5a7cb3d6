//! The times at which something would happen under each repair.

use crate::rows::coded_enum;

coded_enum! {
    /// A change to the program whose effect is estimated.
    pub enum Repair {
        /// No change. Gains are counted from this replay, so that the model's own errors cancel.
        Nothing = "nothing",
        /// fp32 products run in a 16-bit type.
        Precision = "precision",
        /// Matrices have sizes that the fast kernels take.
        Alignment = "alignment",
        /// Each chain of elementwise kernels is one kernel.
        Fusion = "fusion",
        /// The next batch is always ready.
        DataLoading = "data_loading",
        /// Nothing is compiled.
        Compiling = "compiling",
        /// Launching takes no time, as with a graph.
        Launching = "launching",
        /// The host has no other long pause between two launches.
        HostCode = "host_code",
        /// The host waits for the GPU only after the last launch of a step.
        Synchronisation = "synchronisation",
        /// Blocking copies run beside other work.
        BlockingCopy = "blocking_copy",
        /// Collectives take no time.
        Communication = "communication",
        /// The stragglers keep up with the other ranks. It compares ranks, and so has no replay of its own.
        Straggler = "straggler",
    }
}

pub const REPLAYS: usize = Repair::Straggler as usize;

/// Nanoseconds from the rank's start, for each repair. They are floats so that no file can make them overflow.
#[derive(Debug, Clone, Copy)]
pub struct Clocks(pub [f64; REPLAYS]);

impl Clocks {
    pub const NEVER: Self = Self([f64::NEG_INFINITY; REPLAYS]);
    pub const ZERO: Self = Self([0.0; REPLAYS]);

    #[inline(always)]
    pub fn plus(mut self, ns: i64) -> Self {
        for time in &mut self.0 {
            *time += ns as f64;
        }
        self
    }

    #[inline(always)]
    pub fn max(mut self, other: &Self) -> Self {
        for (time, other) in self.0.iter_mut().zip(&other.0) {
            *time = if *other > *time { *other } else { *time };
        }
        self
    }

    pub fn towards(mut self, later: &Self, share: f64) -> Self {
        for (time, later) in self.0.iter_mut().zip(&later.0) {
            *time += share * (later - *time);
        }
        self
    }

    pub fn since(mut self, earlier: &Self) -> Self {
        for (time, earlier) in self.0.iter_mut().zip(&earlier.0) {
            *time -= earlier;
        }
        self
    }
}

impl std::ops::Index<Repair> for Clocks {
    type Output = f64;

    #[inline(always)]
    fn index(&self, repair: Repair) -> &f64 {
        &self.0[repair as usize]
    }
}

impl std::ops::IndexMut<Repair> for Clocks {
    #[inline(always)]
    fn index_mut(&mut self, repair: Repair) -> &mut f64 {
        &mut self.0[repair as usize]
    }
}
