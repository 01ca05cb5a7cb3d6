//! The few figures that say what a capture, or a span of it, is about.

use super::names::{NameTotal, name_totals, with_sched};
use super::scoped::{ScopedSlices, times_of};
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
    let mut scoped = ScopedSlices::in_range(capture, range);
    if is_top_on_gpu {
        scoped.keep_kinds(KindSet::has_kernels);
    } else if capture.slice_count() == 0 {
        scoped = with_sched(scoped);
    }
    let mut all = name_totals(&scoped)?;
    all.retain(|((_, kind, _), _)| {
        !is_top_on_gpu || matches!(kind, SliceKind::Kernel | SliceKind::RenderStage)
    });
    let weight = |total: &NameTotal| if is_top_on_gpu { total.sum.total_dur } else { total.sum.self_dur };
    all.sort_unstable_by_key(|(key, total)| (Reverse(weight(total)), *key));
    let mut slices = capture.slices();
    Ok(Overview {
        duration: range.or(manifest.bounds).unwrap_or_default().duration_ns(),
        gpus,
        top: all
            .iter()
            .take(TOP)
            .map(|(_, total)| total.total(weight(total), &mut slices))
            .collect::<Result<_>>()?,
        is_top_on_gpu,
        top_total: all.iter().fold(0, |sum, (_, total)| weight(total).saturating_add(sum)),
    })
}
