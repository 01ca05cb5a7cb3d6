//! What the vendors' hardware counters mean.

mod amd;
mod blocks;
mod graphics;
mod nvidia;

pub use blocks::classify;
pub use graphics::draw_facts;

use tracedock_capture::Gpu;
use tracedock_derive::{Counters, DispatchFacts};

pub fn dispatch_facts(counters: Counters, device: Option<&Gpu>) -> DispatchFacts {
    nvidia::facts(counters).unwrap_or_else(|| amd::facts(counters, device))
}

/// The value of the first of these counters that has one.
fn first_of(counters: Counters, names: &[&str]) -> Option<f64> {
    names.iter().find_map(|name| counters(name))
}

/// Passes differ a little, so a part can exceed its whole.
fn percent(part: Option<f64>, whole: Option<f64>) -> Option<f64> {
    Some((100.0 * part? / whole.filter(|whole| *whole > 0.0)?).clamp(0.0, 100.0))
}
