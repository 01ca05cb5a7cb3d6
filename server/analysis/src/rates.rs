//! How fast operators compute and move memory, and how fast collectives transfer.

use tracedock_derive::OperatorGroup;
use tracedock_shared::diagnosis::{Bound, Rates};

/// An amount, and the nanoseconds that it took.
#[derive(Clone, Copy, Default)]
pub struct Rate {
    amount: f64,
    dur: f64,
}

impl Rate {
    pub fn add(&mut self, amount: f64, dur: i64) {
        self.amount += amount;
        self.dur += dur as f64;
    }

    pub fn per_second(self) -> Option<f64> {
        if self.dur > 0.0 { Some(1e9 * self.amount / self.dur) } else { None }
    }
}

/// Adds up calls of operators.
#[derive(Clone, Copy, Default)]
pub struct Throughput {
    flops: Rate,
    bytes: Rate,
    /// The seconds that the calls would take at their roofs.
    at_roof: Rate,
    /// The part of those seconds in which the roof is that of compute.
    at_compute_roof: f64,
}

impl Throughput {
    /// `calls` has a fraction where an area cuts a call.
    pub fn add(&mut self, group: &OperatorGroup, calls: f64, gpu_dur: i64) {
        if let Some(flops) = group.flops {
            self.flops.add(flops as f64 * calls, gpu_dur);
        }
        if let Some(bytes) = group.bytes {
            self.bytes.add(bytes as f64 * calls, gpu_dur);
        }
        if let Some((seconds, bound)) = at_roof(group) {
            self.at_roof.add(seconds * calls, gpu_dur);
            if bound == Bound::Compute {
                self.at_compute_roof += seconds * calls;
            }
        }
    }

    pub fn rates(&self) -> Rates {
        let bound =
            if 2.0 * self.at_compute_roof > self.at_roof.amount { Bound::Compute } else { Bound::Memory };
        Rates {
            flops: self.flops.per_second(),
            bytes: self.bytes.per_second(),
            of_peak: self.at_roof.per_second().map(|share| (share, bound)),
        }
    }
}

/// The seconds that one call takes at best. `None` unless every roof that could bind it is known.
fn at_roof(group: &OperatorGroup) -> Option<(f64, Bound)> {
    let seconds =
        |amount: i64, peak: Option<i64>| Some(amount as f64 / peak.filter(|peak| *peak > 0)? as f64);
    let moving = seconds(group.bytes?, group.peak_bandwidth)?;
    let computing = match group.flops {
        Some(flops) => seconds(flops, group.peak_flops)?,
        None => 0.0,
    };
    Some(if computing > moving { (computing, Bound::Compute) } else { (moving, Bound::Memory) })
}
