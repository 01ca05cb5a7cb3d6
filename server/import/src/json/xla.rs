//! The JSON that JAX and TensorFlow make of an XPlane profile. Planes are its processes, and lines its threads.

use super::dialects::{Lane, Meaning};
use super::event::RawEvent;
use super::places::Place;
use crate::xla::{Details, Device, HostThread, Signs, is_tensorflow_operator};
use foldhash::HashMap;
use tracedock_capture::{CaptureBuilder, IssueKind};

/// The exporter keeps this many events by default, and does not say that it dropped the rest.
pub const EVENT_LIMIT: u64 = 1_000_000;
pub const AT_EVENT_LIMIT: IssueKind = IssueKind::loss(
    "buffer_full",
    "The trace has exactly the million events that XLA exports by default, so later ones were dropped. \
     Send the .xplane.pb beside it, or raise TF_PROFILER_TRACE_VIEWER_MAX_EVENTS",
);

#[derive(Default)]
pub struct XlaEvents {
    threads: HashMap<Place, HostThread>,
    /// Those of the last event, if it was work on a device.
    details: Option<Details>,
}

fn signs_of(event: &RawEvent) -> Signs {
    let mut signs = Signs { has_correlation: event.correlation.is_some(), ..Signs::default() };
    for (key, value) in event.args.members() {
        match key {
            b"step_num" => signs.has_step_number = true,
            b"_src" => signs.is_internal = true,
            b"hlo_op" => signs.is_operator = true,
            b"long_name" => signs.is_operator |= is_tensorflow_operator(value.bare(), event.name()),
            _ => {
                if let Some(kind) = Details::kind_of_stat(key) {
                    signs.details = Details::parse(kind, value.bare());
                }
            }
        }
    }
    signs
}

impl XlaEvents {
    pub fn meaning(&mut self, event: &RawEvent, plane: &str, line: &str) -> Meaning {
        let signs = signs_of(event);
        let Some(device) = Device::of_plane(plane) else {
            let start = event.ts_ns.unwrap_or(0);
            let span = start..start.saturating_add(event.dur_ns.unwrap_or(0));
            let thread = self.threads.entry(Place::of(event)).or_default();
            let (kind, role) = thread.meaning(event.name(), span, signs);
            self.details = None;
            return Meaning { kind, role, lane: None };
        };
        let (kind, role) = device.meaning(line, event.name(), signs);
        self.details = Some(signs.details);
        let lane = if !device.works_on(line) {
            Lane::Annotations
        } else if device.is_tpu {
            Lane::NestedWork
        } else {
            Lane::Work
        };
        Meaning { kind, role, lane: Some(lane) }
    }

    /// For the event whose meaning was asked last.
    pub fn write_attributes(&mut self, builder: &mut CaptureBuilder) {
        if let Some(details) = self.details.take() {
            details.write_attributes(builder);
        }
    }
}
