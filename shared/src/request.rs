//! What the viewer's panels request from a capture. Each request's type names the type of its reply.

use crate::api::DerivedCounter;
use crate::bottlenecks::{DrawCosts, FrameDetails, Frames, Kernels};
use crate::compare::Rank;
use crate::diagnosis::{CriticalPath, Memory, Operators, PathMarks, PathPart, RankReport};
use crate::event::EventRef;
use crate::insight::{
    CounterMetrics, DerivedTracks, Draws, Idleness, LogPage, LogTarget, Match, Matches, NameTable, Overview,
    Point, Scope, SliceStats, Tree,
};
use crate::time::{TimeRange, Timestamp};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The viewer decodes a `Reply` and the server encodes one, so the two cannot disagree.
pub trait Request: Into<AnyRequest> {
    type Reply: Serialize + DeserializeOwned;
}

macro_rules! requests {
    ($($variant:ident($request:ty) -> $reply:ty;)*) => {
        /// A request as it is sent: `{"variant": {fields}}`.
        #[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        pub enum AnyRequest {
            $($variant($request),)*
        }

        $(
            impl Request for $request {
                type Reply = $reply;
            }

            impl From<$request> for AnyRequest {
                fn from(request: $request) -> Self {
                    Self::$variant(request)
                }
            }
        )*
    };
}

requests! {
    Overview(OverviewRequest) -> Overview;
    Idle(IdleRequest) -> Idleness;
    Steps(StepsRequest) -> Vec<Rank>;
    Ranges(RangesRequest) -> Tree;
    Stacks(StacksRequest) -> Tree;
    StackSamples(StackSamplesRequest) -> Tree;
    Names(NamesRequest) -> NameTable;
    SliceStats(SliceStatsRequest) -> Option<SliceStats>;
    Search(SearchRequest) -> Matches;
    NextMatch(NextMatchRequest) -> Option<Match>;
    Counters(CountersRequest) -> Vec<CounterMetrics>;
    Draws(DrawsRequest) -> Draws;
    Scatter(ScatterRequest) -> Vec<Point>;
    DerivedCounters(DerivedCountersRequest) -> DerivedTracks;
    Formula(FormulaRequest) -> Vec<(f64, f64, f64, f64)>;
    Kernels(KernelsRequest) -> Kernels;
    DrawCosts(DrawCostsRequest) -> DrawCosts;
    Frames(FramesRequest) -> Option<Frames>;
    Frame(FrameRequest) -> Option<FrameDetails>;
    Log(LogRequest) -> LogPage;
    Operators(OperatorsRequest) -> Operators;
    Ranks(RanksRequest) -> RankReport;
    Memory(MemoryRequest) -> Memory;
    CriticalPath(CriticalPathRequest) -> CriticalPath;
    PathParts(PathPartsRequest) -> Vec<PathPart>;
    PathMarks(PathMarksRequest) -> PathMarks;
}

/// How busy each GPU was, and with what.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OverviewRequest {
    pub range: Option<TimeRange>,
}

/// The gaps in the GPUs' work, and their causes.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct IdleRequest {
    pub range: Option<TimeRange>,
}

/// The steps of each rank.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StepsRequest;

/// A tree of range markers, whose leaves are the GPU work that they launched.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RangesRequest {
    pub scope: Scope,
}

/// A tree of slices, as they nest.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StacksRequest {
    pub scope: Scope,
}

/// A tree of the functions in stack samples, whose nodes have only a count.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct StackSamplesRequest {
    pub scope: Scope,
    /// Whether the roots are the functions that ran, and not the threads.
    pub is_bottom_up: bool,
}

/// Durations by name, for the `limit` names with the largest totals.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NamesRequest {
    pub scope: Scope,
    pub kind: Option<String>,
    pub pattern: String,
    pub limit: usize,
}

/// How one slice compares with the others of its name. The reply is `None` if there is no such slice.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SliceStatsRequest {
    pub slice: EventRef,
}

/// How many slices match, and where they are.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SearchRequest {
    pub pattern: String,
}

/// The match after or before `event`, or `ts` if there is no event. The search wraps around at the ends.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NextMatchRequest {
    pub pattern: String,
    pub event: Option<EventRef>,
    pub ts: Timestamp,
    pub is_forwards: bool,
}

/// The mean, minimum and maximum of each counter in the scope.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CountersRequest {
    pub scope: Scope,
    /// The sources of derived counters to add. In the reply, each stands in place of a key.
    pub formulas: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DerivedCountersRequest {
    pub counters: Vec<DerivedCounter>,
}

/// A derived counter over a span of samples, or of nanoseconds since the capture's start. The reply has at most about
/// `columns` extents: from, to, lowest and highest.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FormulaRequest {
    pub source: String,
    pub span: std::ops::Range<i64>,
    pub columns: u16,
}

/// What bounds each kernel that has counters, and the points of their roofline.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct KernelsRequest {
    pub limit: usize,
    pub has_points: bool,
}

/// The `limit` costliest draws, and a frame's time by the stage that limits them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DrawCostsRequest {
    pub limit: usize,
}

/// The frames of one app. The reply is `None` if no frame begins in the range.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FramesRequest {
    pub range: Option<TimeRange>,
    /// Its title. If none has it, the app with the most late frames.
    pub app: String,
    pub limit: usize,
}

/// The frame that is `event`, or that `event` is a part of; or else the frame `otherwise`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FrameRequest {
    pub event: Option<EventRef>,
    pub otherwise: Option<EventRef>,
}

/// The values of counters for each draw or dispatch.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DrawsRequest {
    /// Each as `Track::counter_source` gives it.
    pub counters: Vec<String>,
    /// An index into `counters`. If absent, draws are sorted by their number.
    pub sort: Option<usize>,
    pub descends: bool,
    pub limit: usize,
}

/// One counter against another, by their sources. The reply has at most one point for each pixel of a chart.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ScatterRequest {
    pub x: String,
    pub y: String,
}

/// One page of the log lines that match: `page` if it is given, and otherwise the page that holds `target`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LogRequest {
    pub pattern: String,
    pub target: Option<LogTarget>,
    pub page: Option<u64>,
}

/// GPU time by category and by operator.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct OperatorsRequest {
    pub range: Option<TimeRange>,
    /// Whether the calls of one name are one row, whatever their shapes and types.
    pub is_by_name: bool,
}

/// The time of each rank, the collectives, and who came last to them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RanksRequest {
    pub range: Option<TimeRange>,
}

/// The memory of each device, and the blocks on one of them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MemoryRequest {
    pub range: Option<TimeRange>,
    /// The key of that device. If none has it, the device that grows most, or else the one with the highest peak.
    pub device: String,
}

/// The critical path by cause and by range, and its longest segments.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CriticalPathRequest {
    pub range: Option<TimeRange>,
}

/// The critical path by cause alone. For the whole capture, that reads no segment.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PathPartsRequest {
    pub range: Option<TimeRange>,
}

/// Where the critical path lies on the tracks. A segment shorter than `resolution` stands for those just after it too.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PathMarksRequest {
    pub range: TimeRange,
    pub resolution: i64,
}
