//! The tables that say what limits dispatches, draws and frames.

use super::stored::stored_table;
use super::virtual_table::{int, interned, real, text};
use crate::reasons::{app_title, kernel_reason, kernel_remedy};
use crate::timeline::Labels;
use rusqlite::types::ValueRef;
use tracedock_capture::SliceKind;
use tracedock_derive::{Bound, Derived, Dispatch, Draw, Frame, FrameThread, Kernel, Stage, Symptom};

fn number(value: Option<f64>) -> ValueRef<'static> {
    real(value.unwrap_or(f64::NAN))
}

fn percent(share: Option<f64>) -> ValueRef<'static> {
    number(share.map(|share| 100.0 * share))
}

stored_table! {
    ROOFLINE = "roofline" from roofline sorted as Key,
    "Each dispatch whose counters give FLOPs or bytes of device memory, with its passes joined. bound is memory, compute, latency or NULL.",
    |reader, dispatch: Dispatch|
    sample INT: int(Some(dispatch.sample)),
    slice_id INT: int(dispatch.slice_id),
    name TEXT: interned(reader.capture, dispatch.name)?,
    dur INT: int(dispatch.dur),
    flops REAL: number(dispatch.flops),
    bytes REAL: number(dispatch.bytes),
    bound TEXT: text(dispatch.bound.map(Bound::as_str)),
    ugpu INT: int(dispatch.gpu),
    is_complete INT: int(Some(dispatch.is_complete)),
    compute_percent REAL: percent(dispatch.compute_share),
    memory_percent REAL: percent(dispatch.memory_share),
    l1_hit_percent REAL: number(dispatch.l1_hits),
    l2_hit_percent REAL: number(dispatch.l2_hits),
    occupancy_percent REAL: number(dispatch.occupancy),
    room_dur INT: int(dispatch.room_dur),
}

stored_table! {
    KERNEL_SUMMARY = "kernel_summary" from kernels,
    "The dispatches that have counters, by name and bound. room_dur is the most that tuning could save.",
    |reader, kernel: Kernel|
    name TEXT: interned(reader.capture, kernel.name)?,
    bound TEXT: text(kernel.bound.map(Bound::as_str)),
    count INT: int(Some(kernel.count)),
    dur INT: int(kernel.dur),
    room_dur INT: int(kernel.room_dur),
    sample INT: int(Some(kernel.sample)),
    slice_id INT: int(kernel.slice_id),
    ugpu INT: int(kernel.gpu),
    flops REAL: number(kernel.flops),
    bytes REAL: number(kernel.bytes),
    is_complete INT: int(Some(kernel.is_complete)),
    compute_percent REAL: percent(kernel.compute_share),
    memory_percent REAL: percent(kernel.memory_share),
    l1_hit_percent REAL: number(kernel.l1_hits),
    l2_hit_percent REAL: number(kernel.l2_hits),
    occupancy_percent REAL: number(kernel.occupancy),
    symptom TEXT: text(kernel.symptom.map(Symptom::as_str)),
    symptom_percent REAL: number(kernel.symptom_percent),
    title TEXT: reader.sentence(reader.capture.label(kernel.name, SliceKind::Kernel)?.text),
    reason TEXT: reader.sentence(kernel_reason(kernel)),
    remedy TEXT: text(kernel_remedy(kernel)),
}

stored_table! {
    DRAW = "draw" from draws sorted as Key,
    "Each draw of a GPA or RenderDoc table. position is the same for one draw in every frame, and stage is what limits it.",
    |reader, draw: Draw|
    sample INT: int(Some(draw.sample)),
    frame INT: int(Some(draw.frame)),
    position INT: int(Some(draw.position)),
    name TEXT: interned(reader.capture, draw.name)?,
    dur INT: int(draw.dur),
    stage TEXT: text(draw.limit.map(Stage::as_str)),
    track_id INT: int(draw.first_counter),
}

stored_table! {
    FRAME = "frame" from frames sorted as Key,
    "Each actual frame of an app's layer in Android's frame timeline. jank_type is NULL for None.",
    |reader, frame: Frame|
    slice_id INT: int(Some(frame.slice_id)),
    upid INT: int(Some(frame.process)),
    ts INT: int(Some(frame.ts)),
    dur INT: int(frame.dur.or(Some(-1))),
    expected_dur INT: int(frame.expected_dur),
    jank_type TEXT: interned(reader.capture, frame.jank_type)?,
    outcome TEXT: text(Some(frame.jank.as_str())),
    is_late INT: int(Some(frame.jank.is_late())),
    app TEXT: reader.sentence(app_title(reader.capture, frame)?),
}

stored_table! {
    FRAME_THREAD = "frame_thread" from frame_threads sorted as Key,
    "The work of the main and the render thread on each frame. frame_id is the frame's slice_id.",
    |reader, part: FrameThread|
    frame_id INT: int(Some(part.frame_id)),
    role TEXT: text(Some(part.role.as_str())),
    utid INT: int(Some(part.thread)),
    slice_id INT: int(part.slice_id),
    ts INT: int(Some(part.ts)),
    dur INT: int(Some(part.dur)),
    running_dur INT: int(part.running_dur),
    runnable_dur INT: int(part.runnable_dur),
    sleeping_dur INT: int(part.sleeping_dur),
}
