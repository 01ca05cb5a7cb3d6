//! The few figures that say what a capture, or a span of it, is about.

use super::names::{Tally, tallies, with_sched};
use super::part::{Part, times_of};
use std::cmp::Reverse;
use tracedock_capture::*;
use tracedock_shared::TimeRange;
use tracedock_shared::insight::{GpuUse, Overview};

const TOP: usize = 8;

pub fn overview(capture: &Capture, range: Option<TimeRange>) -> Result<Overview> {
    let (manifest, mut gpus) = (capture.manifest(), Vec::new());
    for id in manifest.gpu_ids() {
        let used = gpu::activity(capture, id, times_of(range))?.unwrap_or_default();
        let title = manifest.gpu_title(id) + &manifest.source_label(manifest.gpus[id.index()].source);
        gpus.push(GpuUse { title, busy: used.busy, active: used.end - used.start, count: used.count as u64 });
    }
    let is_top_on_gpu = manifest.lanes.iter().any(|lane| lane.kinds.has_kernels());
    let mut part = Part::of_times(capture, range);
    if is_top_on_gpu {
        part.keep_kinds(KindSet::has_kernels);
    } else if capture.slice_count() == 0 {
        part = with_sched(part);
    }
    let mut all = tallies(&part)?;
    all.retain(|((_, kind, _), _)| {
        !is_top_on_gpu || matches!(kind, SliceKind::Kernel | SliceKind::RenderStage)
    });
    let weight = |tally: &Tally| if is_top_on_gpu { tally.sum.total_dur } else { tally.sum.self_dur };
    all.sort_unstable_by_key(|(key, tally)| (Reverse(weight(tally)), *key));
    let mut slices = capture.slices();
    Ok(Overview {
        duration: range.or(manifest.bounds).unwrap_or_default().duration_ns(),
        gpus,
        top: all
            .iter()
            .take(TOP)
            .map(|(_, tally)| tally.total(weight(tally), &mut slices))
            .collect::<Result<_>>()?,
        is_top_on_gpu,
        top_total: all.iter().fold(0, |total, (_, tally)| weight(tally).saturating_add(total)),
    })
}
