//! The sentence at the head of a comparison.

use super::changes::is_leaf;
use super::doubts::total;
use tracedock_shared::compare::{Change, Metric, Presence};
use tracedock_shared::text::shortened;

/// A part that holds this share of a change is most of it.
pub const MOSTLY: f64 = 0.7;

/// An operator that moved against the largest change is named if it moved by this share of that.
const NOTABLE_OPPOSITE: f64 = 0.25;

fn named(change: &Change) -> String {
    format!("{} ({})", shortened(&change.label, 70), change.effect_text())
}

/// Where the candidate loses most and where it gains most. `None` unless an operator holds the largest change.
fn by_operator(changes: &[Change]) -> Option<String> {
    let findings =
        || changes.iter().filter(|change| change.subject.metric == Metric::GpuTime && change.is_finding());
    // Kernels that move into a graph lose their operator, which then seems to be gone.
    let is_real = |operator: &&Change| {
        let is_its_kernel = |change: &Change| change.netted_under.as_ref() == Some(&operator.subject.name);
        operator.presence == Presence::Both || changes.iter().any(is_its_kernel)
    };
    let operators = || {
        findings()
            .filter(|change| change.subject.is_operator() && change.subject.path.is_empty())
            .filter(is_real)
    };
    let largest = operators().next()?;
    let largest_kernel = findings().find(|change| is_leaf(&change.subject)).map_or(0.0, Change::effect);
    if largest.effect().abs() < MOSTLY * largest_kernel.abs() {
        return None;
    }
    let is_opposite = |other: &&Change| -other.effect() / largest.effect() >= NOTABLE_OPPOSITE;
    let clause = |change: &Change| {
        format!("{} most in {}", if change.effect() > 0.0 { "loses" } else { "gains" }, named(change))
    };
    let opposite =
        operators().find(is_opposite).map_or(String::new(), |other| format!(", and {}", clause(other)));
    Some(format!(" The candidate {}{opposite}.", clause(largest)))
}

/// The total that moved, and the deepest range or else the operator, kernel or call that holds most of that. A call
/// that waits for the GPU is an effect, and is never named.
pub fn headline(moved: &Change, changes: &[Change], is_wait: impl Fn(&String) -> bool) -> String {
    let [before, after] = moved.value_texts();
    if moved.interval.is_none() {
        return format!("{} is {before} in the baseline, and {after} in the candidate.", moved.label);
    }
    let lead = match moved.relative().as_str() {
        "" => format!("{} went from {before} to {after}.", moved.label),
        relative => format!("{} went from {before} to {after} ({relative}).", moved.label),
    };
    if !moved.subject.metric.is_time() {
        let gpu_time = total(changes, Metric::GpuTime).map(|gpu_time| headline(gpu_time, changes, is_wait));
        return format!("{lead} {}", gpu_time.unwrap_or_default()).trim_end().to_owned();
    }
    let metric = if moved.subject.metric == Metric::GpuTime { Metric::GpuTime } else { Metric::HostTime };
    let is_part = |change: &&Change| {
        change.subject.metric == metric
            && (metric == Metric::GpuTime || !is_wait(&change.subject.name))
            && !change.subject.is_total()
            && !change.subject.is_operator()
            && change.effect() * moved.effect() > 0.0
    };
    let (ranges, leaves): (Vec<_>, Vec<_>) =
        changes.iter().filter(is_part).partition(|change| change.subject.kind == "marker");
    let has_moved = |change: &&Change| change.verdict == moved.verdict && change.is_finding();
    let largest = leaves.first().map_or(0.0, |leaf| leaf.effect().abs());
    let large_ranges = ranges
        .into_iter()
        .filter(has_moved)
        .filter(|range| range.effect().abs() >= MOSTLY * moved.effect().abs());
    let operators = if metric == Metric::GpuTime { by_operator(changes) } else { None };
    let part =
        match (large_ranges.max_by_key(|range| range.subject.path.len()), leaves.into_iter().find(has_moved))
        {
            (Some(range), _) => format!(" Most of that is in {}.", named(range)),
            (None, _) if operators.is_some() => String::new(),
            (None, Some(leaf)) if leaf.effect().abs() < MOSTLY * largest => {
                format!(" The clearest change is in {}.", named(leaf))
            }
            (None, Some(leaf)) => format!(" The largest part is {}.", named(leaf)),
            (None, None) => String::new(),
        };
    format!("{lead}{part}{}", operators.unwrap_or_default())
}
