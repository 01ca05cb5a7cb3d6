//! The sentence at the head of a comparison.

use tracedock_shared::compare::{Change, Metric};
use tracedock_shared::text::shortened;

/// A part that holds this share of a change is most of it.
pub const MOSTLY: f64 = 0.7;

/// The total that moved, and the deepest range or else the kernel or call that holds most of that. A call
/// that waits for the GPU is an effect, and is never named.
pub fn headline(moved: &Change, changes: &[Change], is_wait: impl Fn(&String) -> bool) -> String {
    let [before, after] = moved.value_texts();
    if moved.interval.is_none() {
        return format!("{} is {before} in the baseline, and {after} in the candidate.", moved.label);
    }
    let metric = if moved.subject.metric == Metric::GpuTime { Metric::GpuTime } else { Metric::HostTime };
    let is_part = |change: &&Change| {
        change.subject.metric == metric
            && (metric == Metric::GpuTime || !is_wait(&change.subject.name))
            && !change.subject.is_total()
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
    let named = |change: &Change| format!("{} ({})", shortened(&change.label, 70), change.effect_text());
    let part =
        match (large_ranges.max_by_key(|range| range.subject.path.len()), leaves.into_iter().find(has_moved))
        {
            (Some(range), _) => format!(" Most of that is in {}.", named(range)),
            (None, Some(leaf)) if leaf.effect().abs() < MOSTLY * largest => {
                format!(" The clearest change is in {}.", named(leaf))
            }
            (None, Some(leaf)) => format!(" The largest part is {}.", named(leaf)),
            (None, None) => String::new(),
        };
    format!("{} went from {before} to {after} ({}).{part}", moved.label, moved.relative())
}
