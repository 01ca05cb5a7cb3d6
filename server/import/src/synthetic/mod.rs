//! Synthetic captures, for the demo, the tests and the benchmark.

mod adreno;
mod large;
mod rocpd;

pub use crate::export::TraceWriter;
pub use crate::perfetto::proto;
pub use adreno::{DEMO_NAME, adreno, demo};
pub use large::{LargeTrace, Totals};
pub use rocpd::Rocpd;
