//! How long an operator's kernels would take after a repair.

use crate::knowledge::{Peaks, Precision};

/// The shares of the peaks that good kernels reach.
const REACHABLE_COMPUTE: f64 = 0.55;
const REACHABLE_BANDWIDTH: f64 = 0.7;
/// No kernel is much shorter.
const SHORTEST_CALL_NS: f64 = 4000.0;
/// Plain fp32 kernels come closer to their peak than those for tensor cores do, by about this factor.
const FP32_EFFICIENCY_LEAD: f64 = 1.3;
/// An unaligned product is slow for that reason only if it takes this much longer than a good kernel would.
const UNALIGNED_FROM: f64 = 1.5;
/// Beyond this, something other than alignment slows the product down too.
const MOST_FROM_ALIGNMENT: f64 = 6.0;

/// The totals of some calls, and the peaks of their device in their type.
pub(crate) struct Measured {
    pub calls: f64,
    pub dur: f64,
    pub flops: f64,
    pub bytes: f64,
    pub peak_flops: f64,
    pub peak_bandwidth: f64,
}

impl Measured {
    /// The time that a good kernel would take, by the roofline.
    fn reachable(&self, peak_flops: f64, bytes: f64) -> f64 {
        let computing = self.flops / (REACHABLE_COMPUTE * peak_flops);
        let moving = bytes / (REACHABLE_BANDWIDTH * self.peak_bandwidth);
        (1e9 * computing.max(moving)).max(self.calls * SHORTEST_CALL_NS)
    }

    fn if_shorter(&self, dur: f64) -> Option<i64> {
        if dur < self.dur { Some(dur as i64) } else { None }
    }

    /// A kernel that is far from its peak, since it is small or badly shaped, stays as far from the new one.
    pub fn in_half_precision(&self, from: Precision, peak: f64) -> Option<i64> {
        let lead = if from == Precision::Fp32 { FP32_EFFICIENCY_LEAD } else { 1.0 };
        let scaled = self.dur * lead * self.peak_flops / peak;
        self.if_shorter(scaled.max(self.reachable(peak, self.bytes / 2.0)))
    }

    pub fn when_aligned(&self) -> Option<i64> {
        let reachable = self.reachable(self.peak_flops, self.bytes);
        if self.dur < UNALIGNED_FROM * reachable {
            return None;
        }
        self.if_shorter(reachable.max(self.dur / MOST_FROM_ALIGNMENT))
    }
}

/// What a 16-bit type would save of a kernel in plain fp32 whose shapes are not known. A short kernel may be bound by
/// memory or by latency, so that it would gain no more than its bytes shrink.
pub(crate) fn saved_without_shapes(dur: i64, peaks: &Peaks) -> Option<i64> {
    const COMPUTE_BOUND_FROM_NS: i64 = 100_000;
    let mut share = FP32_EFFICIENCY_LEAD * peaks.fp32? / peaks.half_precision()?;
    if dur < COMPUTE_BOUND_FROM_NS {
        share = share.max(0.5);
    }
    Some(dur - (dur as f64 * share).max(SHORTEST_CALL_NS).min(dur as f64) as i64)
}

/// Follows a run of elementwise kernels and reductions over tensors of one size. Fused, the run would read and write
/// memory about as often as its longest member does.
#[derive(Default)]
pub(crate) struct Chain {
    elements: Option<i64>,
    /// The time of the longest operator so far.
    longest: i64,
    operator: Option<u64>,
    operator_dur: i64,
}

impl Chain {
    /// Returns what would be left of a kernel's time. `elements` is `None` for work that cannot be fused.
    pub fn add(&mut self, operator: Option<u64>, elements: Option<i64>, dur: i64) -> i64 {
        if elements.is_none() {
            *self = Self::default();
            return dur;
        }
        if elements != self.elements {
            // Work on the statistics of a normalisation lies between the members of its chain.
            if elements < self.elements && dur < self.longest / 4 {
                return dur;
            }
            *self = Self { elements, ..Self::default() };
        }
        if operator != self.operator {
            self.operator = operator;
            self.operator_dur = 0;
        }
        self.operator_dur = self.operator_dur.saturating_add(dur);
        let added = (self.operator_dur - self.longest).max(0);
        self.longest += added;
        added
    }
}
