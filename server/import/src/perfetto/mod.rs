//! Perfetto's protobuf traces, read to agree with its trace processor.
//!
//! The first pass goes in file order: sequences, clocks, descriptors, track and GPU events. What depends on
//! the order in time across the whole trace (ftrace, process trees, frames) waits for the second.

mod annotations;
mod atrace;
mod brief;
mod clocks;
mod frames;
mod framing;
mod ftrace;
mod gpu_counters;
mod gpu_events;
mod kernel;
mod legacy;
mod packet;
pub mod proto;
mod rocm;
mod sequence;
mod system;
mod threads;
mod track_event;
mod tracks;
mod wire;

pub use framing::is_trace;

use crate::ahead::Pace;
use crate::error::Result;
use crate::limits::Budget;
use crate::places::Places;
use crate::session::{ClockDomain, Session};
use crate::window::Window;
use tracedock_capture::{CaptureBuilder, FlowId, IssueKind};

const MALFORMED: IssueKind =
    IssueKind::loss("malformed_event", "Packets that cannot be decoded were skipped");
const INVALID: IssueKind = IssueKind::warning("invalid_event", "Events were dropped");

struct Importer<'a> {
    builder: &'a mut CaptureBuilder,
    places: Places,
    threads: threads::Threads,
    sequences: sequence::Sequences,
    clocks: clocks::Clocks,
    tracks: tracks::Tracks,
    gpu: gpu_events::GpuState,
    gpu_counters: gpu_counters::CounterTracks,
    rocm: rocm::Categories,
    later: ftrace::TimeOrdered,
    system: system::SystemState,
    packets: packet::PacketState,
    /// The space of the ids in `flow_ids`.
    flows: FlowId,
    pace: Pace,
    budget: &'a Budget,
}

pub fn import(window: &mut Window, session: &mut Session) -> Result<()> {
    let builder = &mut session.builder;
    let mut importer = Importer {
        places: Places::default(),
        threads: threads::Threads::new(builder),
        sequences: Default::default(),
        clocks: Default::default(),
        tracks: Default::default(),
        gpu: Default::default(),
        gpu_counters: Default::default(),
        rocm: rocm::Categories::new(builder),
        later: ftrace::TimeOrdered::new(builder.scratch())?,
        system: Default::default(),
        packets: packet::PacketState::new(builder.scratch())?,
        flows: FlowId::new(builder.source(), 0),
        pace: session.pace,
        budget: &session.budget,
        builder,
    };
    importer.read_packets(window, 0);
    importer.retry_deferred()?;
    importer.resolve_tracks();
    importer.report_totals();
    let unix_offset = importer.clocks.unix_offset();
    kernel::replay(importer)?;
    session.set_clock(ClockDomain { unix_offset, host: None });
    Ok(())
}

impl Importer<'_> {
    fn decode<M: prost::Message + Default>(&mut self, bytes: &[u8]) -> Option<M> {
        M::decode(bytes).inspect_err(|_| self.builder.issue(MALFORMED)).ok()
    }

    fn drop_event(&mut self, reason: &str) {
        self.builder.issue_about(INVALID, reason, 1);
    }

    fn flow_space(&self, name: &str) -> FlowId {
        FlowId::new((self.builder.source(), name), 0)
    }
}
