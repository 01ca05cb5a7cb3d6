//! The JSON that JAX and TensorFlow make of an XPlane profile. Planes are its processes, and lines its threads.

use super::dialects::{Lane, Meaning};
use super::event::RawEvent;
use memchr::memmem::find;
use tracedock_capture::{IssueKind, Role, SliceKind};

/// The exporter keeps this many events by default, and does not say that it dropped the rest.
pub const EVENT_LIMIT: u64 = 1_000_000;
pub const AT_EVENT_LIMIT: IssueKind = IssueKind::loss(
    "buffer_full",
    "The trace has exactly the million events that XLA exports by default, so later ones were dropped. \
     Raise TF_PROFILER_TRACE_VIEWER_MAX_EVENTS",
);

fn has_argument(event: &RawEvent, key_ending: &[u8]) -> bool {
    find(event.args.0, key_ending).is_some()
}

fn is_copy(event: &RawEvent) -> bool {
    !has_argument(event, b"\"kernel_details\"")
        && (has_argument(event, b"emcpy_details\"")
            || has_argument(event, b"emset_details\"")
            || event.name().starts_with(b"Memcpy")
            || event.name().starts_with(b"Memset"))
}

pub fn meaning(event: &RawEvent, plane: &str, line: &str) -> Meaning {
    let is_tpu = plane.contains("/device:TPU:");
    if !is_tpu && !plane.contains("/device:GPU:") {
        host_meaning(event)
    } else if is_tpu && line == "XLA Ops" {
        Meaning { lane: Some(Lane::NestedWork), ..Meaning::of(SliceKind::Kernel) }
    } else if line.starts_with("Stream") {
        Meaning::of(if is_copy(event) { SliceKind::Copy } else { SliceKind::Kernel })
    } else {
        // The device's other lines repeat its work by operation, module or step.
        Meaning { kind: SliceKind::Other, role: Role::Annotation, lane: Some(Lane::Annotations) }
    }
}

fn host_meaning(event: &RawEvent) -> Meaning {
    let name = event.name();
    if event.correlation.is_some() {
        // A call may bear the name of its copy, which does not say that the call blocks.
        let role = if is_copy(event) { Role::Copy } else { Role::None };
        Meaning { role, ..Meaning::of(SliceKind::Api) }
    } else if has_argument(event, b"\"step_num\"") {
        Meaning { role: Role::Step, ..Meaning::of(SliceKind::Marker) }
    } else if name.starts_with(b"$") || find(name, b"::").is_some() || has_argument(event, b"\"_src\"") {
        // A Python frame, or one of XLA's own ranges.
        Meaning::of(SliceKind::Other)
    } else {
        Meaning::of(SliceKind::Marker)
    }
}
