//! What the derived tables say about one kernel, copy or operator.

use super::labels::category_title;
use crate::rates::{Rate, Throughput};
use tracedock_capture::{Capture, Result, Role, Slice, SliceKind};
use tracedock_derive::{Classifier, Collective, Derived, OperatorCall, OperatorGroup};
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
    if let Some(collective) = derived.collectives(capture).by_slice_id(slice.id)? {
        facts = of_collective(&collective);
    } else if let Some(group) = group {
        for (title, text) in [("Shapes", group.shapes), ("Type", group.data_type)] {
            facts.push((title, text.map(|id| capture.string(id)).transpose()?.map(str::to_owned)));
        }
    }
    if slice.kind == SliceKind::Kernel {
        let category = classifier.category(slice, group.as_ref())?;
        facts.push(("Category", Some(category_title(category).to_owned())));
    }
    Ok(facts)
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
