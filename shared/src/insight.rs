//! The data of the viewer's panels, with which the server replies to a `request`. All durations are nanoseconds.

use crate::event::EventRef;
use crate::report::{Evidence, LineRef};
use crate::time::{TimeRange, Timestamp};
use crate::timeline::Track;
use serde::{Deserialize, Serialize};

/// A part of a capture. A slice that crosses an edge of the range is clipped to it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scope {
    /// Absent for all times.
    pub range: Option<TimeRange>,
    /// The keys of tracks and groups. Empty for all.
    pub tracks: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum LogTarget {
    Line(LineRef),
    /// The event's own line, or else the last line before the event.
    Event(EventRef),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LogPage {
    pub lines: Vec<LogLine>,
    pub target: Option<LineRef>,
    pub page: u64,
    pub page_count: u64,
    pub match_count: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct LogLine {
    pub at: LineRef,
    pub ts: Option<Timestamp>,
    pub text: String,
}

/// A slice's name, shortened for display.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Label {
    pub text: String,
    /// The full name, if `text` is shortened.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub whole: Option<String>,
    pub color: u8,
}

impl Label {
    pub fn whole(&self) -> &str {
        self.whole.as_ref().unwrap_or(&self.text)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Named {
    pub label: Label,
    pub place: Evidence,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Total {
    pub label: Label,
    pub count: u64,
    pub dur: i64,
    /// The longest of these slices.
    pub place: Option<Evidence>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct GpuUse {
    pub title: String,
    /// What the other times are shares of.
    pub span: i64,
    /// Work that was launched before the recording began. The other times, and `span`, leave it out.
    pub leftover: i64,
    /// A union of intervals.
    pub busy: i64,
    /// The part of `busy` in which a collective ran and no other kernel did. It includes waiting for other ranks.
    pub communicating: i64,
    /// From its first work to its last.
    pub active: i64,
    pub count: u64,
    /// Anywhere in the capture, whatever span was asked for.
    pub has_worked: bool,
}

/// The steps of the slowest rank.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct MeanStep {
    pub count: u64,
    pub dur: f64,
    pub is_frame: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Overview {
    pub duration: i64,
    /// Absent for an area, and where nothing repeats.
    pub step: Option<MeanStep>,
    pub gpus: Vec<GpuUse>,
    /// Kernels and render stages by their time; in a capture with none, all slices by their self time.
    pub top: Vec<Total>,
    pub is_top_on_gpu: bool,
    /// What the shares of `top` are of.
    pub top_total: i64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct IdleGap {
    pub gpu: String,
    pub dur: i64,
    pub place: Evidence,
    pub cause: String,
    /// What the host did meanwhile.
    pub host: Option<Named>,
    /// The innermost marker around the launch of `next`.
    pub range: Option<Named>,
    pub next: Named,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Idleness {
    pub causes: Vec<Total>,
    /// Before a GPU's first work, and after its last.
    pub outside: Vec<Total>,
    /// The longest first.
    pub gaps: Vec<IdleGap>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Node {
    /// The index of an earlier node.
    pub parent: Option<usize>,
    /// An index into the tree's labels.
    pub label: usize,
    /// GPU work, as opposed to what launched it.
    pub is_work: bool,
    pub count: u64,
    /// These three include what is below the node.
    pub host: i64,
    pub gpu: i64,
    pub backward: i64,
    /// The longest of these slices.
    pub place: Option<Evidence>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Tree {
    pub labels: Vec<Label>,
    pub nodes: Vec<Node>,
    /// How many of the smallest nodes are left off. Their time is still in their parents'.
    pub omitted: usize,
}

const PATH_SEPARATOR: &str = " > ";

impl Tree {
    fn upwards(&self, node: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(node), |node| self.nodes[*node].parent)
    }

    /// Whether `node` is `range` or below it. Always true without a range.
    pub fn is_within(&self, node: usize, range: Option<usize>) -> bool {
        range.is_none_or(|range| self.upwards(node).any(|above| above == range))
    }

    /// Names a node in a link.
    pub fn path_of(&self, node: usize) -> String {
        let names: Vec<_> =
            self.upwards(node).map(|node| self.labels[self.nodes[node].label].text.as_str()).collect();
        names.into_iter().rev().collect::<Vec<_>>().join(PATH_SEPARATOR)
    }

    pub fn find(&self, path: &str) -> Option<usize> {
        let is_candidate =
            |node: &Node| !path.is_empty() && !node.is_work && path.ends_with(&self.labels[node.label].text);
        (0..self.nodes.len()).find(|node| is_candidate(&self.nodes[*node]) && self.path_of(*node) == path)
    }
}

/// The durations of the slices of one name and kind.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NameRow {
    pub label: Label,
    pub kind: String,
    pub count: u64,
    pub total: i64,
    pub self_dur: i64,
    pub min: i64,
    pub median: i64,
    pub p95: i64,
    pub max: i64,
    /// Counts in equal steps of the logarithm, from `min` to `max`.
    pub histogram: Vec<u64>,
    /// The longest of these slices.
    pub place: Option<Evidence>,
}

pub const HISTOGRAM_BINS: usize = 20;

/// Where each bin but the first begins.
pub fn histogram_edges(min: i64, max: i64) -> [i64; HISTOGRAM_BINS - 1] {
    let low = min.max(1) as f64;
    let high = max.max(1) as f64;
    std::array::from_fn(|bin| {
        ((low * (high / low).powf((bin + 1) as f64 / HISTOGRAM_BINS as f64)).ceil() as i64)
            .max(min.saturating_add(1))
    })
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct NameTable {
    /// The largest total first.
    pub rows: Vec<NameRow>,
    pub omitted: usize,
}

/// How one slice compares with the others of its name, and the GPU work that it launched.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SliceStats {
    /// All slices of the name. Absent if none of them ended.
    pub peers: Option<NameRow>,
    pub dur: i64,
    /// How many peers are longer.
    pub longer: u64,
    pub gpu: i64,
    pub backward: i64,
    /// The largest first.
    pub launched: Vec<Total>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Matches {
    pub count: u64,
    /// For each of equal parts of the capture, whether a match starts there.
    pub parts: Vec<bool>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Match {
    pub place: Evidence,
    /// Counts from 1, in time order.
    pub number: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CounterMetrics {
    pub key: String,
    pub samples: u64,
    pub min: f64,
    pub max: f64,
    /// Each value counts for as long as it held.
    pub mean: f64,
    /// The mean over the whole capture.
    pub overall_mean: f64,
}

/// What a project's derived counters are in one capture.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct DerivedTracks {
    pub timed: Vec<Track>,
    pub measured: Vec<Track>,
    /// The names of those that the capture lacks an input for, each with what it lacks.
    pub absent: Vec<(String, String)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Draw {
    pub sample: u64,
    pub label: Label,
    pub values: Vec<Option<f64>>,
}

pub type Draws = Vec<Draw>;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub sample: u64,
    pub x: f64,
    pub y: f64,
}
