//! What the viewer's panels request from a capture. Each request's type names the type of its reply.

use crate::compare::Rank;
use crate::event::EventRef;
use crate::insight::{
    CounterMetrics, Draws, Idleness, LogPage, LogTarget, Match, Matches, NameTable, Overview, Point, Scope,
    SliceStats, Tree,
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
    Log(LogRequest) -> LogPage;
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
}

/// The values of counters for each draw or dispatch.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct DrawsRequest {
    /// Track keys.
    pub counters: Vec<String>,
    /// An index into `counters`. If absent, draws are sorted by their number.
    pub sort: Option<usize>,
    pub descends: bool,
    pub limit: usize,
}

/// One counter against another, by track key. The reply has at most one point for each pixel of a chart.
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
