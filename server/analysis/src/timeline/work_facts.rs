//! What the derived tables say about one kernel, copy, operator or draw.

use super::labels::category_title;
use crate::rates::{Rate, Throughput};
use crate::reasons::{bound_title, draw_reason, flop_rate, per_second, stage_title};
use tracedock_capture::{Capture, Result, Role, Slice, SliceKind};
use tracedock_derive::{Classifier, Collective, Derived, Measurements, OperatorCall, OperatorGroup};
use tracedock_shared::units;

/// Titles, each with its value if that is known.
type Facts = Vec<(&'static str, Option<String>)>;

pub fn work_facts(capture: &Capture, slice: &Slice) -> Result<Facts> {
    let is_work = matches!(slice.kind, SliceKind::Kernel | SliceKind::Copy);
    if !is_work && slice.role != Role::Operator {
        return Ok(Vec::new());
    }
    let derived = Derived::of(capture)?;
    let mut classifier = Classifier::new(capture, &derived);
    if !is_work {
        return Ok(classifier.call(slice)?.map_or(Vec::new(), |(call, group)| of_call(&call, &group)));
    }
    let group = classifier.launcher(slice)?.map(|(_, group)| group);
    let mut facts = Vec::new();
    if let Some(collective) = derived.collectives(capture).by_id(slice.id)? {
        facts = of_collective(&collective);
    } else if let Some(group) = group {
        for (title, text) in [("Shapes", group.shapes), ("Type", group.data_type)] {
            facts.push((title, text.map(|id| capture.string(id)).transpose()?.map(str::to_owned)));
        }
    }
    if slice.kind == SliceKind::Kernel {
        let category = classifier.category(slice, group.as_ref())?;
        facts.push(("Category", Some(category_title(category).to_owned())));
        if let Some(dispatch) = derived.dispatch_slices(capture).by_id(slice.id)? {
            facts.extend(sample_facts(capture, &derived, dispatch.sample)?);
        }
    }
    Ok(facts)
}

/// What the counters of a draw or dispatch come to.
pub fn sample_facts(capture: &Capture, derived: &Derived, sample: u64) -> Result<Facts> {
    if let Some(draw) = derived.draws(capture).by_id(sample)? {
        let reason = draw_reason(capture, &Measurements::new(capture)?, &draw)?;
        return Ok(vec![
            ("GPU time", draw.dur.map(|dur| units::duration(dur as f64))),
            ("Limited by", draw.limit.map(|stage| format!("{} ({reason})", stage_title(Some(stage))))),
        ]);
    }
    let Some(dispatch) = derived.roofline(capture).by_id(sample)? else { return Ok(Vec::new()) };
    let percent = |value: Option<f64>| value.map(|value| units::quantity(value, Some("%")));
    let with_rate = |amount: Option<f64>, total: fn(f64) -> String, rate: fn(f64) -> String| {
        let at = per_second(amount, dispatch.dur).map(|per_second| format!(", at {}", rate(per_second)));
        Some(total(amount?) + &at.unwrap_or_default())
    };
    Ok(vec![
        ("Bound", dispatch.bound.map(|bound| bound_title(bound).to_owned())),
        ("FLOPs", with_rate(dispatch.flops, |flops| units::quantity(flops, None), flop_rate)),
        ("Of the compute peak", percent(dispatch.compute_share.map(|share| 100.0 * share))),
        ("Bytes", with_rate(dispatch.bytes, units::size, bandwidth)),
        ("Of the memory peak", percent(dispatch.memory_share.map(|share| 100.0 * share))),
        ("L1 hits", percent(dispatch.l1_hits)),
        ("L2 hits", percent(dispatch.l2_hits)),
        ("Occupancy", percent(dispatch.occupancy)),
    ])
}

fn bandwidth(bytes_per_second: f64) -> String {
    units::quantity(bytes_per_second, Some("B/s"))
}

fn of_call(call: &OperatorCall, group: &OperatorGroup) -> Facts {
    let mut throughput = Throughput::default();
    throughput.add(group, 1.0, call.gpu_dur);
    let rates = throughput.rates();
    let of_peak = rates.of_peak.map(|(share, bound)| {
        format!("{}, bound by {}", units::quantity(100.0 * share, Some("%")), bound.as_str())
    });
    let flops = group.flops.zip(rates.flops).map(|(flops, rate)| {
        format!("{}, at {} TFLOP/s", units::quantity(flops as f64, None), units::quantity(rate / 1e12, None))
    });
    let bytes = group.bytes.zip(rates.bytes);
    vec![
        ("GPU time", Some(units::duration(call.gpu_dur as f64))),
        ("FLOPs", flops),
        (
            "Bytes",
            bytes.map(|(bytes, rate)| format!("{}, at {}", units::size(bytes as f64), bandwidth(rate))),
        ),
        ("Share of peak", of_peak),
    ]
}

fn of_collective(collective: &Collective) -> Facts {
    let size = ("Size", collective.bytes.map(|bytes| units::size(bytes as f64)));
    let Some(wait_dur) = collective.wait_dur else {
        return vec![size, ("Waiting", Some("not known: no other rank's kernel matches it".to_owned()))];
    };
    let transfer_dur = collective.dur - wait_dur;
    let mut bus = Rate::default();
    if let Some(bytes) = collective.bus_bytes {
        bus.add(bytes as f64, transfer_dur);
    }
    let is_last = collective.last_slice_id == Some(collective.slice_id);
    let last_rank =
        collective.last_rank.map(|rank| format!("{rank}{}", if is_last { ", this one" } else { "" }));
    vec![
        size,
        ("Waiting", Some(units::duration(wait_dur as f64))),
        ("Transfer", Some(units::duration(transfer_dur as f64))),
        ("Bus bandwidth", bus.per_second().map(bandwidth)),
        ("Last rank", last_rank),
    ]
}
