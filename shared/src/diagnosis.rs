//! The data of the panels that say why a run is slow. Durations are nanoseconds, and rates are per second.

use crate::insight::{Label, Named, Total};
use crate::report::Evidence;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Which of a device's peaks limits an operator.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Bound {
    Compute,
    Memory,
}

impl Bound {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Compute => "compute",
            Self::Memory => "memory",
        }
    }
}

/// Each rate covers the calls for which it is known.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Rates {
    pub flops: Option<f64>,
    pub bytes: Option<f64>,
    /// The time that the roofline allows at best over the time taken, and the roof that decides most of it.
    pub of_peak: Option<(f64, Bound)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OperatorRow {
    pub label: Label,
    /// This and `data_type` are empty where they were not recorded, and in a row that stands for a whole name.
    pub shapes: String,
    pub data_type: String,
    /// Set where the capture has several models of GPU.
    pub device: Option<String>,
    pub category: String,
    pub count: u64,
    pub gpu_dur: i64,
    pub rates: Rates,
    /// The longest call.
    pub place: Option<Evidence>,
}

/// The most that a device can do in one type.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Roof {
    pub title: String,
    pub flops: f64,
    pub bytes: f64,
}

/// Every list has the largest time first.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Operators {
    pub rows: Vec<OperatorRow>,
    pub omitted: usize,
    /// These add up to all GPU time.
    pub categories: Vec<Total>,
    /// The GPU time that no operator launched.
    pub unattributed: i64,
    pub roofs: Vec<Roof>,
    /// This and the fields below describe the whole capture, whatever span was asked for.
    pub has_operators: bool,
    pub has_shapes: bool,
    /// The models of GPU whose peaks are not known.
    pub unknown_devices: Vec<String>,
}

/// What a segment of the critical path is spent on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum PathKind {
    Compute,
    Communication,
    Copy,
    Queued,
    Launching,
    DataLoading,
    Compiling,
    HostCode,
    Profiler,
}

impl PathKind {
    pub const ALL: [Self; 9] = [
        Self::Compute,
        Self::Communication,
        Self::Copy,
        Self::Queued,
        Self::Launching,
        Self::DataLoading,
        Self::Compiling,
        Self::HostCode,
        Self::Profiler,
    ];

    pub fn title(self) -> &'static str {
        match self {
            Self::Compute => "Kernels",
            Self::Communication => "Communication",
            Self::Copy => "Copies",
            Self::Queued => "Waiting for the GPU",
            Self::Launching => "Host: launching",
            Self::DataLoading => "Host: loading data",
            Self::Compiling => "Host: compiling",
            Self::HostCode => "Host: other code",
            Self::Profiler => "Host: the profiler",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PathPart {
    pub kind: PathKind,
    pub count: u64,
    pub dur: i64,
    /// The longest segment. A reply that is made from the totals has none.
    pub place: Option<Evidence>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Segment {
    pub kind: PathKind,
    pub dur: i64,
    pub rank: Option<i64>,
    pub place: Evidence,
    /// The work, the call that the host was getting to, or what the host was in.
    pub slice: Option<Named>,
    pub range: Option<Named>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PathRange {
    /// Absent for what lies in no range but the step.
    pub label: Option<Label>,
    pub parts: Vec<PathPart>,
    /// The longest segment.
    pub place: Option<Evidence>,
}

/// Every list of parts is in the order of `PathKind`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CriticalPath {
    pub parts: Vec<PathPart>,
    /// This and `longest` have the largest time first.
    pub ranges: Vec<PathRange>,
    pub omitted_ranges: usize,
    pub longest: Vec<Segment>,
    /// Whether most GPU work has its launch. Otherwise the path cannot follow the host.
    pub is_linked: bool,
}

pub fn path_dur(parts: &[PathPart]) -> i64 {
    parts.iter().fold(0, |sum, part| sum.saturating_add(part.dur))
}

/// A start and an end, as offsets from the start of the capture.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct PathMark(pub i64, pub i64, pub PathKind);

/// By the key of a track. What lies on no track has the empty key.
pub type PathMarks = BTreeMap<String, Vec<PathMark>>;

/// The time of one GPU, in parts that do not overlap.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RankTime {
    pub title: String,
    pub compute: i64,
    /// With no other kernel beside it.
    pub communication: i64,
    /// With no kernel beside them.
    pub copies: i64,
    pub idle: i64,
    pub place: Evidence,
}

/// The kernels of all ranks for the collectives of one name, group and size.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CollectiveRow {
    pub label: Label,
    pub group: String,
    pub group_size: Option<i64>,
    pub bytes: Option<i64>,
    pub count: u64,
    pub dur: i64,
    /// This and the two below cover the kernels that were matched with those of other ranks.
    pub wait_dur: Option<i64>,
    pub transfer_dur: Option<i64>,
    pub bus_bandwidth: Option<f64>,
    /// The longest kernel.
    pub place: Option<Evidence>,
}

/// A rank that came last to some collectives.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LastRank {
    pub rank: i64,
    pub count: u64,
    /// The sum, over those collectives, of the longest wait in each.
    pub wait_dur: i64,
    /// Its kernel of the collective with the longest wait.
    pub place: Option<Evidence>,
    /// The critical path, where that runs on this rank.
    pub parts: Vec<PathPart>,
    /// The longest time on that path in which its host launched nothing.
    pub pause: Option<Segment>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RankReport {
    pub times: Vec<RankTime>,
    /// This and `last_ranks` have the largest time first.
    pub collectives: Vec<CollectiveRow>,
    pub omitted_collectives: usize,
    pub last_ranks: Vec<LastRank>,
    /// In the whole capture.
    pub has_collectives: bool,
}

/// The memory that one process has on one GPU.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MemoryUse {
    /// That of the counter of allocated bytes.
    pub key: String,
    pub title: String,
    pub peak_bytes: i64,
    pub peak: Evidence,
    pub reserved_bytes: Option<i64>,
    pub capacity_bytes: Option<i64>,
    /// This and `steps_left` describe the whole capture. Absent with too few steps.
    pub growth_bytes: Option<i64>,
    pub steps_left: Option<i64>,
}

/// The blocks that the operators or calls of one name took.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Blocks {
    /// Absent for blocks that were taken outside any operator.
    pub label: Option<Label>,
    pub count: u64,
    pub bytes: i64,
    /// Where the largest was taken.
    pub place: Evidence,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    pub devices: Vec<MemoryUse>,
    /// The index of the device that the fields below describe.
    pub chosen: usize,
    /// This and `kept` have the most bytes first.
    pub at_peak: Vec<Blocks>,
    pub omitted_at_peak: usize,
    /// The part of the peak that was allocated before the recording.
    pub earlier_bytes: i64,
    /// Where memory grows, the blocks that were taken before the last step and never freed.
    pub kept: Vec<Blocks>,
    pub omitted_kept: usize,
    /// The number of steps in which those were taken.
    pub kept_steps: u64,
    /// Whether the capture records single blocks, and not only their total.
    pub has_blocks: bool,
}
