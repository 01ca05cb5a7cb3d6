//! Compares captures step by step. Each is reduced to a [`Profile`], and only profiles meet.

mod changes;
mod counters;
mod cycle;
mod facts;
mod noise;
mod profile;
mod tally;
mod trend;
mod verdict;

pub use noise::Spread;
pub use profile::{Profile, Series, StepChoice, other_step, profile, ranks};
pub use trend::{change_points, figures};
pub use verdict::{Options, compare};

/// Raise this when a metric of the same index comes out differently. Servers then compute their stored ones again.
pub const METRICS_VERSION: u32 = 1;
