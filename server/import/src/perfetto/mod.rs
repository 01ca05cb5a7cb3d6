//! Perfetto's protobuf traces, read to agree with its trace processor.
//!
//! The first pass goes in file order: sequences, clocks, descriptors, track and GPU events. What depends on
//! the order in time across the whole trace (ftrace, process trees, frames) waits for the second.

mod annotation_keys;
mod annotations;
mod atrace;
mod categories;
mod clocks;
mod fast_packet;
mod frames;
mod framing;
mod ftrace;
mod gpu_counters;
mod gpu_events;
mod interned_stacks;
mod kernel;
mod legacy;
mod machines;
mod packet;
mod rocm;
mod sequence;
mod stack_samples;
mod system;
mod threads;
mod track_event;
mod tracks;

pub use gpu_counters::unit_numbers;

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
    registry: TrackRegistry,
    threads: threads::Threads,
    sequences: sequence::Sequences,
    clocks: clocks::Clocks,
    tracks: tracks::Tracks,
    gpu: gpu_events::GpuState,
    gpu_counters: gpu_counters::InlineCounters,
    categories: categories::Categories,
    queues: rocm::Queues,
    sampled: stack_samples::SampledTracks,
    attribute_keys: AttributeKeys,
    later: ftrace::TimeOrdered,
    system: system::SystemState,
    packets: packet::PacketState,
    /// 0 for the machine that recorded the trace.
    machine: u32,
    other_machines: machines::OtherMachines,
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
    let start = machines::Start::of(&context.builder);
    let mut parser = Parser::new(0, context)?;
    parser.read_packets(window, 0);
    let (others, packets) = parser.other_machines.take(&mut parser.clocks)?;
    let unix_offset = parser.finish()?;
    if let Some(packets) = packets {
        start.assign_host(0, &mut context.builder);
        for machine in others {
            let start = machines::Start::of(&context.builder);
            let mut parser = Parser::new(machine.id, context)?;
            parser.read_machine(&machine, &packets)?;
            parser.finish()?;
            start.assign_host(machine.id, &mut context.builder);
        }
    }
    Ok(ClockDomain { unix_offset, host: None })
}

impl<'a> Parser<'a> {
    fn new(machine: u32, context: &'a mut Context) -> Result<Self> {
        let builder = &mut context.builder;
        Ok(Self {
            registry: TrackRegistry::default(),
            threads: threads::Threads::new(builder),
            sequences: Default::default(),
            clocks: Default::default(),
            tracks: Default::default(),
            gpu: Default::default(),
            gpu_counters: Default::default(),
            categories: categories::Categories::new(builder),
            queues: rocm::Queues::default(),
            sampled: stack_samples::SampledTracks::new(builder),
            attribute_keys: AttributeKeys::default(),
            later: ftrace::TimeOrdered::new(builder.scratch())?,
            system: Default::default(),
            packets: packet::PacketState::new(builder.scratch())?,
            machine,
            other_machines: machines::OtherMachines::new(builder.scratch())?,
            flows: FlowId::new((builder.source(), machine), 0),
            chunk_sizes: context.chunk_sizes,
            budget: &context.budget,
            builder,
        })
    }

    /// Returns what to add to the trace's times to get Unix time.
    fn finish(mut self) -> Result<Option<i64>> {
        self.retry_deferred()?;
        self.resolve_tracks();
        self.place_sampled_frames();
        self.report_totals();
        let unix_offset = self.clocks.unix_offset();
        kernel::replay(self)?;
        Ok(unix_offset)
    }
}

impl Parser<'_> {
    fn decode<M: prost::Message + Default>(&mut self, bytes: &[u8]) -> Option<M> {
        M::decode(bytes).inspect_err(|_| self.builder.issue(MALFORMED)).ok()
    }

    fn drop_event(&mut self, reason: &str) {
        self.builder.issue_about(INVALID, reason, 1);
    }

    fn flow_space(&self, name: &str) -> FlowId {
        FlowId::new((self.builder.source(), self.machine, name), 0)
    }
}
