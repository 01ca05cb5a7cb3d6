//! The tables that say why a run is slow.

use super::stored::{Reader, stored_table};
use super::virtual_table::{int, interned, real, text};
use rusqlite::types::ValueRef;
use tracedock_capture::Result;
use tracedock_derive::{
    Allocation, CategoryTotal, Collective, Derived, Gain, HostActivity, MemorySummary, OperatorCall,
    OperatorGroup, PathSegment, PathTotal, Precision, range_of,
};

fn integer(value: impl TryInto<i64>) -> ValueRef<'static> {
    int(Some(value))
}

/// A real, since the sum over a long run does not fit an integer.
fn total(of_one: Option<i64>, count: i64) -> ValueRef<'static> {
    real(of_one.map_or(f64::NAN, |of_one| of_one as f64 * count as f64))
}

stored_table! {
    OPERATOR = "operator" from operator_calls sorted as Key,
    "Each call of a framework's operator that is the innermost around a launch. gpu_dur sums the work that it launched.",
    |reader, call: OperatorCall|
    slice_id INT: integer(call.slice_id),
    name TEXT: interned(reader.capture, reader.groups.get(call.group)?.name)?,
    shapes TEXT: interned(reader.capture, reader.groups.get(call.group)?.shapes)?,
    dtype TEXT: interned(reader.capture, reader.groups.get(call.group)?.data_type)?,
    gpu_dur INT: integer(call.gpu_dur),
    flops REAL: total(reader.groups.get(call.group)?.flops, 1),
    bytes INT: int(reader.groups.get(call.group)?.bytes),
    category TEXT: text(Some(reader.groups.get(call.group)?.category.as_str())),
    work_slice_id INT: integer(call.work_slice_id),
}

stored_table! {
    OPERATOR_SUMMARY = "operator_summary" from operator_groups,
    "Totals of operator, by name, inputs and model of GPU, with that GPU's peaks per second.",
    |reader, group: OperatorGroup|
    name TEXT: interned(reader.capture, group.name)?,
    shapes TEXT: interned(reader.capture, group.shapes)?,
    dtype TEXT: interned(reader.capture, group.data_type)?,
    category TEXT: text(Some(group.category.as_str())),
    precision TEXT: text(group.precision.map(Precision::as_str)),
    ugpu INT: integer(group.gpu),
    count INT: integer(group.count),
    gpu_dur INT: integer(group.gpu_dur),
    slice_id INT: integer(group.slice_id),
    flops REAL: total(group.flops, group.count),
    bytes REAL: total(group.bytes, group.count),
    peak_flops REAL: total(group.peak_flops, 1),
    peak_bandwidth REAL: total(group.peak_bandwidth, 1),
    half_precision_flops REAL: half_precision_peak(reader, group.gpu),
    half_precision_dur INT: int(group.half_precision_dur),
    unaligned_size INT: int(group.unaligned_size),
    aligned_dur INT: int(group.aligned_dur),
    fusable_dur INT: integer(group.fusable_dur),
}

fn half_precision_peak(reader: &Reader, gpu: usize) -> ValueRef<'static> {
    let gpus = &reader.capture.manifest().gpus;
    let device = reader.derived.devices.iter().find(|device| gpus[device.gpu.index()].name == gpus[gpu].name);
    real(device.and_then(|device| device.peaks?.half_precision()).unwrap_or(f64::NAN))
}

stored_table! {
    CATEGORY_SUMMARY = "category_summary" from category_totals,
    "Each GPU's work by what it does: matrix_product, attention, convolution, elementwise, reduction, communication, copy or other.",
    |reader, total: CategoryTotal|
    ugpu INT: integer(total.gpu),
    category TEXT: text(Some(total.category.as_str())),
    count INT: integer(total.count),
    gpu_dur INT: integer(total.gpu_dur),
}

stored_table! {
    COLLECTIVE = "collective" from collectives sorted as Key,
    "Each collective's kernel on each rank. Ranks share its number. wait_dur is its duration less the shortest among them.",
    |reader, collective: Collective|
    slice_id INT: integer(collective.slice_id),
    number INT: integer(collective.number),
    rank INT: int(collective.rank),
    name TEXT: interned(reader.capture, collective.name)?,
    bytes INT: int(collective.bytes),
    group_size INT: int(collective.group_size),
    wait_dur INT: int(collective.wait_dur),
    last_rank INT: int(collective.last_rank),
    ugpu INT: integer(collective.gpu),
    ts INT: integer(collective.ts),
    dur INT: integer(collective.dur),
    group_name TEXT: interned(reader.capture, collective.group)?,
    last_slice_id INT: int(collective.last_slice_id),
    bus_bytes INT: int(collective.bus_bytes),
}

stored_table! {
    CRITICAL_PATH = "critical_path" from path sorted as Ordered,
    "The chain of work that decided the run's length, without overlap or gap. cause is compute, communication, copy or host.",
    |reader, segment: PathSegment|
    ts INT: integer(segment.ts),
    dur INT: integer(segment.dur),
    slice_id INT: int(segment.slice_id),
    rank INT: int(segment.rank),
    cause TEXT: text(Some(segment.cause.as_str())),
    activity TEXT: text(segment.activity.map(HostActivity::as_str)),
    range_id INT: range_id(reader, segment)?,
}

fn range_id(reader: &mut Reader, segment: &PathSegment) -> Result<ValueRef<'static>> {
    let range = range_of(segment, reader.derived.step_name(), &mut reader.slices)?;
    Ok(int(range.map(|range| range.id)))
}

stored_table! {
    CRITICAL_PATH_SUMMARY = "critical_path_summary" from path_totals,
    "Totals of critical_path, by rank, cause and activity.",
    |reader, total: PathTotal|
    rank INT: int(total.rank),
    cause TEXT: text(Some(total.cause.as_str())),
    activity TEXT: text(total.activity.map(HostActivity::as_str)),
    count INT: integer(total.count),
    dur INT: integer(total.dur),
}

stored_table! {
    REPAIR = "repair" from gains,
    "For each repair that would change something, an estimate of how much shorter the run would be.",
    |reader, gain: Gain|
    name TEXT: text(Some(gain.repair.as_str())),
    gain_dur INT: integer(gain.gain_dur),
    rank INT: int(gain.rank),
    count INT: integer(gain.count),
    dur INT: integer(gain.dur),
    slice_id INT: int(gain.slice_id),
}

stored_table! {
    ALLOCATION = "allocation" from allocations sorted as Ordered,
    "Each block of device memory that was taken during the recording. dur is -1 if it was never freed.",
    |reader, block: Allocation|
    ts INT: integer(block.ts),
    dur INT: integer(block.dur.unwrap_or(-1)),
    ugpu INT: integer(block.gpu),
    bytes INT: integer(block.bytes),
    slice_id INT: int(block.slice_id),
}

stored_table! {
    MEMORY_SUMMARY = "memory_summary" from memory_summaries,
    "The device memory of each process on each GPU: its peak, and how much it grows in a step.",
    |reader, memory: MemorySummary|
    ugpu INT: integer(memory.gpu),
    track_id INT: integer(memory.track),
    peak_bytes INT: integer(memory.peak_bytes),
    peak_ts INT: integer(memory.peak_ts),
    reserved_bytes INT: int(memory.reserved_bytes),
    capacity_bytes INT: int(memory.capacity_bytes),
    growth_bytes INT: int(memory.growth_bytes),
    steps_left INT: int(memory.steps_left()),
}
