//! Compares captures step by step. Each is reduced to a [`Profile`], and only profiles meet.

mod changes;
mod counters;
mod doubts;
mod facts;
mod headline;
mod noise;
mod profile;
mod reduce;
mod runs;
mod tally;
mod trend;
mod verdict;

pub use profile::{Profile, Series, StepChoice, other_step};
pub use reduce::profile;
pub use trend::{change_points, figures};
pub use verdict::{Options, compare};

/// Raise this when a metric of the same index comes out differently. Servers then compute their stored ones again.
pub const METRICS_VERSION: u32 = 2;
