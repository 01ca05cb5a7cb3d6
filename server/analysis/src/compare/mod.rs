//! Compares captures step by step. Each is reduced to a [`RunSummary`], and only summaries meet.

mod changes;
mod counters;
mod doubts;
mod facts;
mod frames;
mod headline;
mod noise;
mod reduce;
mod run_summary;
mod runs;
mod tally;
mod trend;
mod trust;
mod verdict;

pub use facts::device_name;
pub use reduce::summarise;
pub use run_summary::{RunSummary, Series, StepChoice, other_step};
pub use trend::{BUSY_SHARE, COMPUTE_SHARE, change_points, trend_metrics};
pub use trust::Trust;
pub use verdict::{Options, compare};

/// Raise this when a metric of the same index comes out differently. Servers then compute their stored ones again.
pub const METRICS_VERSION: u32 = 6;
