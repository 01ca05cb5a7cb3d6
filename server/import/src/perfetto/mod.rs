//! Perfetto's protobuf traces, read to agree with its trace processor.
//!
//! The first pass goes in file order: sequences, clocks, descriptors, track and GPU events. What depends on
//! the order in time across the whole trace (ftrace, process trees, frames) waits for the second.

mod annotations;
mod atrace;
mod clocks;
mod fast_packet;
mod frames;
mod framing;
mod ftrace;
mod gpu_counters;
mod gpu_events;
mod kernel;
mod legacy;
mod packet;
mod rocm;
mod sequence;
mod system;
mod threads;
mod track_event;
mod tracks;
mod wire;

use crate::container::Member;
use crate::error::Result;
use crate::importer::{ClockDomain, Context, FileRole, Head, Importer, Trace};
use crate::limits::Budget;
use crate::parallel_decode::ChunkSizes;
use crate::track_registry::TrackRegistry;
use crate::vocabulary::AttributeKeys;
use crate::window::Window;
use tracedock_capture::{CaptureBuilder, FlowId, IssueKind};

const MALFORMED: IssueKind =
    IssueKind::loss("malformed_event", "Packets that cannot be decoded were skipped");
const INVALID: IssueKind = IssueKind::warning("invalid_event", "Events were dropped");

struct Parser<'a> {
    builder: &'a mut CaptureBuilder,
    places: TrackRegistry,
    threads: threads::Threads,
    sequences: sequence::Sequences,
    clocks: clocks::Clocks,
    tracks: tracks::Tracks,
    gpu: gpu_events::GpuState,
    gpu_counters: gpu_counters::CounterTracks,
    rocm: rocm::Categories,
    attribute_keys: AttributeKeys,
    later: ftrace::TimeOrdered,
    system: system::SystemState,
    packets: packet::PacketState,
    /// The space of the ids in `flow_ids`.
    flows: FlowId,
    chunk_sizes: ChunkSizes,
    budget: &'a Budget,
}

pub struct Perfetto;

impl Importer for Perfetto {
    fn detect(&mut self, head: Head) -> Result<Option<FileRole>> {
        Ok(framing::is_trace(head.bytes, head.is_whole_file).then_some(FileRole::Trace))
    }

    fn read(&mut self, _: Member, content: &mut Window, context: &mut Context) -> Result<Option<Trace>> {
        Ok(Some(Trace { format: "perfetto", clock: import(content, context)? }))
    }
}

fn import(window: &mut Window, context: &mut Context) -> Result<ClockDomain> {
    let builder = &mut context.builder;
    let mut parser = Parser {
        places: TrackRegistry::default(),
        threads: threads::Threads::new(builder),
        sequences: Default::default(),
        clocks: Default::default(),
        tracks: Default::default(),
        gpu: Default::default(),
        gpu_counters: Default::default(),
        rocm: rocm::Categories::new(builder),
        attribute_keys: AttributeKeys::default(),
        later: ftrace::TimeOrdered::new(builder.scratch())?,
        system: Default::default(),
        packets: packet::PacketState::new(builder.scratch())?,
        flows: FlowId::new(builder.source(), 0),
        chunk_sizes: context.chunk_sizes,
        budget: &context.budget,
        builder,
    };
    parser.read_packets(window, 0);
    parser.retry_deferred()?;
    parser.resolve_tracks();
    parser.report_totals();
    let unix_offset = parser.clocks.unix_offset();
    kernel::replay(parser)?;
    Ok(ClockDomain { unix_offset, host: None })
}

impl Parser<'_> {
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
