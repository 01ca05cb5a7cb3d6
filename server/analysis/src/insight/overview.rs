//! The few numbers that say what a capture, or a span of it, is about.

use super::names::{NameTotal, name_totals, with_sched};
use super::scoped::{ScopedSlices, times_of};
use super::steps::mean_step;
use crate::timeline::Titles;
use std::cmp::Reverse;
use tracedock_capture::{Capture, KindSet, Result, SliceKind};
use tracedock_derive::{Derived, activity_in, lanes_by_gpu};
use tracedock_shared::TimeRange;
use tracedock_shared::insight::{GpuUse, Overview};

const TOP: usize = 8;

fn gpus(capture: &Capture, range: Option<TimeRange>) -> Result<Vec<GpuUse>> {
    let manifest = capture.manifest();
    let lanes = lanes_by_gpu(capture);
    let mut devices = Derived::of(capture)?.devices;
    devices.sort_by_key(|device| device.rank);
    let mut gpus = Vec::new();
    for device in devices {
        let activity = match range {
            None => device.activity,
            Some(_) => activity_in(capture, &lanes[device.gpu.index()], times_of(range))?,
        };
        let mut span = range.or(manifest.bounds).unwrap_or_default();
        let leftover = if range.is_none() { device.leftover } else { None };
        if let (Some(activity), Some(_)) = (activity, leftover) {
            span.start.0 = activity.start;
        }
        gpus.push(GpuUse {
            span: span.duration_ns(),
            leftover: leftover.map_or(0, |own| own.busy()),
            title: manifest.gpu_title(device.gpu)
                + &manifest.source_label(manifest.gpus[device.gpu.index()].source),
            busy: activity.map_or(0, |own| own.busy()),
            communicating: activity.and_then(|own| own.exposed_communication()).unwrap_or(0),
            active: activity.map_or(0, |own| own.end() - own.start),
            count: activity.map_or(0, |own| own.count as u64),
            has_worked: device.activity.is_some(),
        });
    }
    Ok(gpus)
}

pub fn overview(capture: &Capture, range: Option<TimeRange>) -> Result<Overview> {
    let manifest = capture.manifest();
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
        step: if range.is_none() { mean_step(capture)? } else { None },
        gpus: gpus(capture, range)?,
        top: all
            .iter()
            .take(TOP)
            .map(|(_, total)| total.total(weight(total), &mut slices))
            .collect::<Result<_>>()?,
        is_top_on_gpu,
        top_total: all.iter().fold(0, |sum, (_, total)| weight(total).saturating_add(sum)),
    })
}
