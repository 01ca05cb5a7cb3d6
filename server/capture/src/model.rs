//! What a capture is made of, apart from its events.

use serde::{Deserialize, Serialize};

macro_rules! ids {
    ($($name:ident),*) => {$(
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(pub(crate) u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}
ids!(TrackId, ProcessId, ThreadId, GpuId, SourceId, HostId);

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum SliceKind {
    #[default]
    Other,
    /// A range or mark that the program itself labelled: ROCTx, NVTX, `record_function`.
    Marker,
    Api,
    Kernel,
    Copy,
    RenderStage,
}

impl SliceKind {
    pub const ALL: [Self; 6] =
        [Self::Other, Self::Marker, Self::Api, Self::Kernel, Self::Copy, Self::RenderStage];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Other => "other",
            Self::Marker => "marker",
            Self::Api => "api",
            Self::Kernel => "kernel",
            Self::Copy => "copy",
            Self::RenderStage => "render_stage",
        }
    }

    pub fn is_gpu_work(self) -> bool {
        matches!(self, Self::Kernel | Self::Copy | Self::RenderStage)
    }

    #[inline]
    pub(crate) fn from_cell(cell: i64) -> Self {
        Self::ALL.get(cell as usize & 7).copied().unwrap_or_default()
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct KindSet(u8);

impl KindSet {
    pub fn insert(&mut self, kind: SliceKind) {
        self.0 |= 1 << kind as u8;
    }

    pub fn contains(self, kind: SliceKind) -> bool {
        self.0 & 1 << kind as u8 != 0
    }

    /// Render stages count as kernels here.
    pub fn has_kernels(self) -> bool {
        self.contains(SliceKind::Kernel) || self.contains(SliceKind::RenderStage)
    }

    pub fn has_gpu_work(self) -> bool {
        SliceKind::ALL.into_iter().any(|kind| kind.is_gpu_work() && self.contains(kind))
    }
}

/// A machine.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Host {
    pub name: String,
}

/// The ranks that take part in a set of collectives.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ProcessGroup {
    pub name: String,
    pub description: Option<String>,
    pub ranks: Vec<i64>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Process {
    pub pid: i64,
    pub name: Option<String>,
    /// Its rank in a distributed job, where the file says so.
    pub rank: Option<i64>,
    pub host: Option<HostId>,
    pub source: SourceId,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Thread {
    pub tid: i64,
    pub name: Option<String>,
    pub process: Option<ProcessId>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Gpu {
    /// The number that the capture gives it: `gpu_id` in SQL.
    pub number: i64,
    pub name: Option<String>,
    /// As its compiler calls it: `gfx90a`.
    pub architecture: Option<String>,
    pub compute_units: Option<i64>,
    pub memory_bytes: Option<i64>,
    /// The rank that uses it, where the file says so.
    pub rank: Option<i64>,
    pub host: Option<HostId>,
    pub source: SourceId,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Owner {
    Global,
    Process(ProcessId),
    Thread(ThreadId),
    Gpu(GpuId),
    /// One process's share of a GPU, such as its memory there.
    ProcessOnGpu(ProcessId, GpuId),
    Cpu(u32),
}

/// How the slices of a track find their depth.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Nesting {
    /// Events of one time count in the order in which they were written.
    InOrder,
    /// Of slices that start together, the longer encloses the shorter.
    ByTime,
    /// Nothing nests, as on a GPU queue: what overlaps goes to another lane.
    Flat,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct CounterSpec {
    pub unit: Option<String>,
    pub description: Option<String>,
    /// A sample describes the interval that ends at its time.
    pub looks_backwards: bool,
    /// What sampled it, where rules need to know: `gpu-driver`, `amd-smi`.
    pub origin: Option<String>,
    pub role: Option<CounterRole>,
    /// The number by which the file says that there is no value. Such a sample is stored as NaN.
    pub no_value: Option<f64>,
    /// The part of the hardware that it watches.
    pub block: Option<String>,
    /// Stands in the viewer for a description that it lacks.
    pub block_description: Option<String>,
    /// Whether it is among the few that an engineer reads first.
    pub is_key: bool,
    /// For the counter of one instance of a block, the name that all instances share.
    pub instance_of: Option<String>,
}

/// What a counter measures, where an analysis needs to know.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum CounterRole {
    /// How long a draw or dispatch took.
    Duration,
    /// The frequency of a GPU's clock.
    GpuClock,
    /// The bytes of device memory that a program has in use.
    MemoryAllocated,
    /// The bytes that its allocator holds, in use or not.
    MemoryReserved,
}

impl CounterSpec {
    /// A stored value as the file has it.
    pub fn as_recorded(&self, value: f64) -> f64 {
        if value.is_nan() { self.no_value.unwrap_or(value) } else { value }
    }

    /// `None` unless its unit is one of time.
    pub fn ns_per_unit(&self) -> Option<f64> {
        match self.unit.as_deref()? {
            "ns" => Some(1.0),
            "us" | "µs" => Some(1e3),
            "ms" => Some(1e6),
            "s" => Some(1e9),
            _ => None,
        }
    }

    pub fn in_unit(unit: &str) -> Self {
        Self { unit: Some(unit.to_owned()).filter(|unit| !unit.is_empty()), ..Self::default() }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Content {
    Slices(Nesting),
    Counter(CounterSpec),
    /// A counter per draw or dispatch. The sample's number stands in place of a time.
    Measurement(CounterSpec),
    /// What ran on a CPU. Idle time has a track of its own, which is not drawn.
    Sched {
        idle: bool,
    },
    /// Instants at which a thread's call stack was sampled, each named after the function that ran. They are no slices.
    StackSamples,
    /// The markers of another track, repeated without what lies between them. Only the viewer sees it.
    Ranges(TrackId),
    /// The GPU work of one queue, spanned by the markers that launched it. Only the viewer sees it.
    Projection(TrackId),
    /// The gaps between a GPU's work. Only the viewer sees it.
    Idle,
}

impl Content {
    pub fn counter(&self) -> Option<&CounterSpec> {
        match self {
            Self::Counter(spec) | Self::Measurement(spec) => Some(spec),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Track {
    pub name: Option<String>,
    pub owner: Owner,
    pub content: Content,
    pub parent: Option<TrackId>,
    /// Siblings are shown in this order, then by name.
    pub order: i64,
    /// The number under which the file lists the track's GPU, where that is not the device's own. Keys are made
    /// from it, so that links hold when an importer learns which device is meant.
    pub gpu_in_file: Option<i64>,
    /// The `pid` and `tid` of a GPU's track that the file lists as a thread. Its key is that thread's.
    pub thread_in_file: Option<(i64, i64)>,
    /// The owner of a GPU's track that the file lists under a process, or under nothing. Its key is made from that.
    pub owner_in_file: Option<Owner>,
    pub source: SourceId,
}

impl Track {
    pub fn new(name: Option<String>, owner: Owner, content: Content, source: SourceId) -> Self {
        Self {
            name,
            owner,
            content,
            parent: None,
            order: 0,
            gpu_in_file: None,
            thread_in_file: None,
            owner_in_file: None,
            source,
        }
    }
}

/// One file of an upload.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Source {
    pub path: String,
    /// Absent for an attachment.
    pub format: Option<String>,
    /// Its lines are in the table `log_line`.
    pub is_log: bool,
    /// Whether the keys of its tracks include its path, to tell them from those of the upload's other files.
    pub has_path_in_keys: bool,
    pub size: u64,
    /// What was added to its times to bring them onto the capture's clock.
    pub shift_ns: i64,
    /// The numbers of its draws or dispatches.
    pub samples: std::ops::Range<u64>,
    pub sample_kind: SampleKind,
    /// The main file of the counter run of which this is a further pass.
    pub pass_of: Option<SourceId>,
}

/// What a file's counters were measured for.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SampleKind {
    /// A kernel's launch.
    #[default]
    Dispatch,
    Draw,
    /// A row of totals, or of a table that no known profiler writes.
    Other,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum MetadataValue {
    Int(i64),
    Text(String),
}

impl From<i64> for MetadataValue {
    fn from(value: i64) -> Self {
        Self::Int(value)
    }
}

impl From<&str> for MetadataValue {
    fn from(value: &str) -> Self {
        Self::Text(value.to_owned())
    }
}

impl From<String> for MetadataValue {
    fn from(value: String) -> Self {
        Self::Text(value)
    }
}

impl std::fmt::Display for MetadataValue {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Int(value) => value.fmt(out),
            Self::Text(value) => value.fmt(out),
        }
    }
}
