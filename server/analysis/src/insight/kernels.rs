//! What bounds each kernel that has counters, and its dispatches on a roofline.

use super::scoped::place_of_sample;
use crate::reasons::{bound_title, kernel_reason, kernel_remedy, per_second};
use crate::timeline::Labels;
use foldhash::HashMap;
use std::collections::BTreeSet;
use tracedock_capture::{Capture, Gpu, Result, SliceKind};
use tracedock_derive::{Derived, Dispatch, Kernel};
use tracedock_shared::bottlenecks::{DispatchPoint, KernelRow, Kernels};
use tracedock_shared::diagnosis::Roof;
use tracedock_shared::insight::Named;

const MAX_ROWS: usize = 2000;
const MAX_POINTS: usize = 2000;
/// Dispatches of one kernel that differ by less than one part in so many of a power of ten share a point.
const CELLS_PER_DECADE: f64 = 50.0;

fn row(capture: &Capture, kernel: &Kernel) -> Result<KernelRow> {
    let label = capture.label(kernel.name, SliceKind::Kernel)?;
    Ok(KernelRow {
        kernel: Named { label, place: place_of_sample(capture, kernel.sample, kernel.slice_id)? },
        count: kernel.count as u64,
        dur: kernel.dur,
        room_dur: kernel.room_dur,
        bound: kernel.bound.map(|bound| bound_title(bound).to_owned()),
        reason: kernel_reason(kernel),
        remedy: kernel_remedy(kernel).map(str::to_owned),
        flops: per_second(kernel.flops, kernel.dur),
        bytes: per_second(kernel.bytes, kernel.dur),
        of_compute_peak: kernel.compute_share.map(|share| 100.0 * share),
        of_memory_peak: kernel.memory_share.map(|share| 100.0 * share),
        has_lower_limits: !(kernel.is_complete || kernel.is_stated),
        l1_hits: kernel.l1_hits,
        l2_hits: kernel.l2_hits,
        occupancy: kernel.occupancy,
    })
}

fn roof_of(dispatch: &Dispatch) -> Option<Roof> {
    let title =
        format!("{} {}", dispatch.precision?.as_str(), if dispatch.is_matrix { "matrix" } else { "vector" });
    Some(Roof { title, flops: dispatch.peak_flops?, bytes: dispatch.peak_bandwidth? })
}

/// Roofs of one height are drawn as one.
fn add_roof(roofs: &mut Vec<Roof>, roof: Roof) {
    match roofs.iter_mut().find(|known| (known.flops, known.bytes) == (roof.flops, roof.bytes)) {
        Some(known) if known.title.contains(&roof.title) => {}
        Some(known) => known.title += &format!(", {}", roof.title),
        None => roofs.push(roof),
    }
}

fn roofline(
    capture: &Capture,
    derived: &Derived,
    listed: &[Kernel],
) -> Result<(Vec<DispatchPoint>, Vec<Roof>)> {
    let rows = listed.iter().enumerate().rev().filter(|(_, kernel)| kernel.flops.is_some());
    let row_of: HashMap<_, _> = rows.map(|(row, kernel)| ((kernel.name, kernel.bound), row)).collect();
    let mut by_cell = HashMap::<_, Dispatch>::default();
    for dispatch in derived.roofline(capture).iter() {
        let dispatch = dispatch?;
        let rates = [dispatch.flops, dispatch.bytes]
            .map(|amount| per_second(amount, dispatch.dur).filter(|rate| *rate > 0.0));
        if let ([Some(flops), Some(bytes)], Some(row)) = (rates, row_of.get(&(dispatch.name, dispatch.bound)))
        {
            let cell = [flops, bytes].map(|rate| (rate.log10() * CELLS_PER_DECADE) as i64);
            let longest = by_cell.entry((*row, cell)).or_insert(dispatch);
            if dispatch.dur > longest.dur {
                *longest = dispatch;
            }
        }
    }
    let mut shown: Vec<_> = by_cell.into_iter().map(|((row, _), dispatch)| (row, dispatch)).collect();
    shown.sort_by_key(|(_, dispatch)| (std::cmp::Reverse(dispatch.dur), dispatch.sample));
    let mut points = Vec::new();
    let mut roofs = Vec::new();
    for (row, dispatch) in shown.into_iter().take(MAX_POINTS) {
        if let Some(roof) = roof_of(&dispatch) {
            add_roof(&mut roofs, roof);
        }
        points.push(DispatchPoint {
            row,
            place: place_of_sample(capture, dispatch.sample, dispatch.slice_id)?,
            dur: dispatch.dur.unwrap_or(0),
            flops: dispatch.flops.unwrap_or(0.0),
            bytes: dispatch.bytes.unwrap_or(0.0),
        });
    }
    Ok((points, roofs))
}

fn device_title(gpu: &Gpu) -> Option<String> {
    let name = gpu.name.as_ref()?;
    Some(match (&gpu.architecture, gpu.compute_units) {
        (Some(architecture), Some(units)) => format!("{name} ({architecture}, {units} compute units)"),
        _ => name.clone(),
    })
}

pub fn kernels(capture: &Capture, limit: usize, has_points: bool) -> Result<Kernels> {
    let derived = Derived::of(capture)?;
    let all = derived.kernels(capture).iter().collect::<Result<Vec<_>>>()?;
    let listed = &all[..all.len().min(limit).min(MAX_ROWS)];
    let (points, roofs) = if has_points { roofline(capture, &derived, listed)? } else { Default::default() };
    let gpus = &capture.manifest().gpus;
    let devices: BTreeSet<_> = all.iter().filter_map(|kernel| device_title(gpus.get(kernel.gpu?)?)).collect();
    Ok(Kernels {
        rows: listed.iter().map(|kernel| row(capture, kernel)).collect::<Result<_>>()?,
        omitted: all.len() - listed.len(),
        dur: all.iter().filter_map(|kernel| kernel.dur).fold(0, i64::saturating_add),
        count: all.iter().map(|kernel| kernel.count as u64).sum(),
        points,
        roofs,
        devices: devices.into_iter().collect(),
    })
}
