//! What ran on the GPUs: kernels, copies, fills, and graphs that were traced as a whole.

use super::ids::GlobalPid;
use super::reader::Reader;
use super::tables::{Integers, Scanner};
use crate::error::Result;
use crate::track_registry::scope_of;
use foldhash::HashMap;
use tracedock_capture::{
    Attribute, CaptureBuilder, Content, Event, FlowId, FlowRole, GpuId, Nesting, Owner, SliceKind, SourceId,
    StringId, TrackId,
};

pub const KERNELS: &str = "CUPTI_ACTIVITY_KIND_KERNEL";

/// Every query here starts with these columns.
const COMMON: [&str; 6] = ["start", "end", "globalPid", "deviceId", "streamId", "correlationId"];
const OWN: usize = COMMON.len();

/// A column that becomes an argument, and the attribute that it also stands for.
type Argument = (&'static str, Option<Attribute>);

const KERNEL_ARGS: [Argument; 11] = [
    ("gridX", Some(Attribute::GridBlocks(0))),
    ("gridY", Some(Attribute::GridBlocks(1))),
    ("gridZ", Some(Attribute::GridBlocks(2))),
    ("blockX", Some(Attribute::Block(0))),
    ("blockY", Some(Attribute::Block(1))),
    ("blockZ", Some(Attribute::Block(2))),
    ("registersPerThread", None),
    ("staticSharedMemory", None),
    ("dynamicSharedMemory", None),
    ("localMemoryPerThread", None),
    ("graphNodeId", None),
];
const COPY_ARGS: [Argument; 4] =
    [("bytes", Some(Attribute::Bytes)), ("srcDeviceId", None), ("dstDeviceId", None), ("graphNodeId", None)];
const FILL_ARGS: [Argument; 3] = [("bytes", Some(Attribute::Bytes)), ("value", None), ("graphNodeId", None)];
const GRAPH_ARGS: [Argument; 2] = [("graphId", None), ("graphExecId", None)];

/// By `copyKind`. The names made from these two lists are those that PyTorch's profiler gives.
const DIRECTIONS: [&str; 14] = [
    "Unknown",
    "HtoD",
    "DtoH",
    "HtoA",
    "AtoH",
    "AtoA",
    "AtoD",
    "DtoA",
    "DtoD",
    "HtoH",
    "PtoP",
    "Unified HtoD",
    "Unified DtoH",
    "Unified DtoD",
];
const MEMORY_KINDS: [&str; 7] =
    ["Pageable", "Pinned", "Device", "Array", "Managed", "Device Static", "Managed Static"];

fn word(words: &[&'static str], code: Option<i64>) -> &'static str {
    code.and_then(|code| words.get(usize::try_from(code).ok()?)).copied().unwrap_or("Unknown")
}

/// The correlation ids of one process. Each process counts its own.
#[derive(Clone, Copy)]
pub struct Correlations {
    pub process: GlobalPid,
    flows: FlowId,
    first_bit: usize,
}

/// Remembers which calls launched work, in a fixed amount of memory. Most calls launch nothing, and linking one
/// costs as much as storing it. Two ids may share a bit, which only links a call in vain.
pub struct Launches {
    source: SourceId,
    bits: Vec<u64>,
}

impl Launches {
    const WORDS: usize = 1 << 19;

    pub fn of(&self, process: GlobalPid) -> Correlations {
        let flows = FlowId::new((self.source, process), 0);
        Correlations { process, flows, first_bit: scope_of(process) as usize }
    }

    #[inline]
    fn place(space: Correlations, id: i64) -> (usize, u64) {
        let bit = space.first_bit.wrapping_add(id as usize);
        (bit / 64 % Self::WORDS, 1 << (bit % 64))
    }

    #[inline]
    fn add(&mut self, space: Correlations, id: i64) -> FlowId {
        let (word, mask) = Self::place(space, id);
        self.bits[word] |= mask;
        space.flows.plus(id as u64)
    }

    #[inline]
    pub fn flow_of(&self, space: Correlations, id: i64) -> Option<FlowId> {
        let (word, mask) = Self::place(space, id);
        if self.bits[word] & mask == 0 { None } else { Some(space.flows.plus(id as u64)) }
    }
}

#[derive(Clone, Copy)]
struct Stream {
    track: TrackId,
    gpu: GpuId,
    correlations: Correlations,
}

struct WorkReader<'a, 'b, 'c> {
    reader: &'a mut Reader<'b>,
    scanner: &'a mut Scanner<'c>,
    launches: Launches,
    /// By `globalPid`, `deviceId` and `streamId`.
    streams: HashMap<[i64; 3], Stream>,
}

impl Reader<'_> {
    pub fn read_work(&mut self, scanner: &mut Scanner) -> Result<Launches> {
        let launches = Launches { source: self.builder.source(), bits: vec![0; Launches::WORDS] };
        let mut work = WorkReader { reader: self, scanner, launches, streams: HashMap::default() };
        let mut has_graph_nodes = false;
        let columns = ["demangledName", "shortName", "graphNodeId"];
        work.read(KERNELS, SliceKind::Kernel, &columns, &KERNEL_ARGS, |reader, row| {
            has_graph_nodes |= row.or_zero(OWN + 2) != 0;
            reader.strings.get(row.get(OWN).or(row.get(OWN + 1)), reader.builder)
        })?;
        let mut names = HashMap::default();
        let columns = ["copyKind", "srcKind", "dstKind"];
        work.read("CUPTI_ACTIVITY_KIND_MEMCPY", SliceKind::Copy, &columns, &COPY_ARGS, |reader, row| {
            let direction = word(&DIRECTIONS, row.get(OWN));
            let [from, to] = [OWN + 1, OWN + 2].map(|column| word(&MEMORY_KINDS, row.get(column)));
            let name = || reader.builder.intern(format!("Memcpy {direction} ({from} -> {to})"));
            Some(*names.entry([direction, from, to]).or_insert_with(name))
        })?;
        let mut names = HashMap::default();
        work.read("CUPTI_ACTIVITY_KIND_MEMSET", SliceKind::Copy, &["memKind"], &FILL_ARGS, |reader, row| {
            let memory = word(&MEMORY_KINDS, row.get(OWN));
            Some(*names.entry(memory).or_insert_with(|| reader.builder.intern(format!("Memset ({memory})"))))
        })?;
        let mut names = HashMap::default();
        work.read("CUPTI_ACTIVITY_KIND_GRAPH_TRACE", SliceKind::Kernel, &[], &GRAPH_ARGS, |reader, row| {
            let graph = row.or_zero(OWN);
            Some(*names.entry(graph).or_insert_with(|| reader.builder.intern(format!("CUDA graph {graph}"))))
        })?;
        // A whole graph's time has the gaps between its nodes in it, so the two ways cannot be compared.
        if !names.is_empty() || has_graph_nodes {
            work.reader
                .builder
                .add_metadata("cuda_graph_trace", if has_graph_nodes { "node" } else { "graph" });
        }
        name_shared_streams(&work.streams, work.reader.builder);
        Ok(work.launches)
    }
}

impl WorkReader<'_, '_, '_> {
    /// `name_of` finds `name_columns` from `OWN` on.
    fn read(
        &mut self,
        table: &'static str,
        kind: SliceKind,
        name_columns: &[&str],
        arguments: &[Argument],
        mut name_of: impl FnMut(&mut Reader, Integers) -> Option<StringId>,
    ) -> Result<()> {
        let Self { reader, scanner, launches, streams } = self;
        let mut columns = [&COMMON, name_columns].concat();
        let mut keys = vec![(OWN - 1, reader.builder.intern("correlationId"), None)];
        for &(column, attribute) in arguments {
            keys.push((columns.len(), reader.builder.intern(column), attribute));
            columns.push(column);
        }
        scanner.scan(table, &columns, "", |row| {
            let key = [row.or_zero(2), row.or_zero(3), row.or_zero(4)];
            let stream = *streams.entry(key).or_insert_with(|| new_stream(reader, launches, key));
            let name = name_of(reader, row);
            for &(column, key, attribute) in &keys {
                let Some(value) = row.get(column) else { continue };
                reader.builder.args.int(key, value);
                if let Some(attribute) = attribute {
                    reader.builder.args.attribute(attribute, value);
                }
            }
            if reader.slice(stream.track, row.get(0), row.get(1), Event { name, kind, ..Event::default() })
                && let Some(id @ 1..) = row.get(OWN - 1)
            {
                reader.builder.link_last(launches.add(stream.correlations, id), FlowRole::Launched);
            }
        })
    }
}

fn new_stream(reader: &mut Reader, launches: &Launches, [process, device, number]: [i64; 3]) -> Stream {
    let process = GlobalPid::of(process);
    reader.processes_with_work.insert(process);
    let gpu = reader.devices.of_event(reader.builder, process, device);
    let name = format!("Stream {number}");
    let track = reader.builder.add_track(Some(&name), Owner::Gpu(gpu), Content::Slices(Nesting::Flat));
    Stream { track, gpu, correlations: launches.of(process) }
}

/// Where processes share a GPU, or its number, each has a stream 7 there.
fn name_shared_streams(streams: &HashMap<[i64; 3], Stream>, builder: &mut CaptureBuilder) {
    let mut sole_user = HashMap::default();
    for stream in streams.values() {
        let process = Some(stream.correlations.process);
        let user = sole_user.entry(builder.gpu_mut(stream.gpu).number).or_insert(process);
        if *user != process {
            *user = None;
        }
    }
    for stream in streams.values() {
        if sole_user[&builder.gpu_mut(stream.gpu).number].is_none()
            && let Some(name) = &mut builder.track_mut(stream.track).name
        {
            *name += &format!(" (pid {})", stream.correlations.process.pid());
        }
    }
}
