//! What the viewer knows of a capture before it asks for tiles: its tracks, but none of its events.

use crate::event::EventRef;
use crate::insight::Label;
use crate::report::Evidence;
use crate::time::{TimeRange, Timestamp};
use serde::{Deserialize, Serialize};

/// One row of slices, or one counter. It holds for one build of an index.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LaneId(pub u32);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    /// Names this build of the index in tile addresses.
    pub build: String,
    /// Absent if nothing in the capture has a time.
    pub bounds: Option<TimeRange>,
    pub groups: Vec<Group>,
    /// In the order of their numbers. Empty unless several ranks have GPU work.
    pub ranks: Vec<RankRow>,
    /// How busy all GPUs are, and all else. See `Group::activity`.
    pub activity: [LaneId; 2],
    /// Counters measured per draw or dispatch. In their tiles, the sample's number stands for time.
    pub measured: Vec<Track>,
    pub sample_count: u64,
    pub slice_count: u64,
    pub log_line_count: u64,
    /// The kinds of slice in the capture; and `sched`, `dispatch`, `draw` and `frame` where it has those, and `serialised`
    /// where kernels ran one at a time under counters.
    pub kinds: Vec<String>,
    pub metadata: Vec<(String, String)>,
    pub issues: Vec<ImportIssue>,
    pub sources: Vec<Source>,
}

impl Outline {
    pub fn has_kind(&self, kind: &str) -> bool {
        self.kinds.iter().any(|own| own == kind)
    }

    pub fn timed_tracks(&self) -> impl Iterator<Item = &Track> {
        self.groups.iter().flat_map(|group| &group.tracks)
    }

    pub fn has_stack_samples(&self) -> bool {
        self.timed_tracks().any(|track| track.shows_stacks)
    }

    pub fn track(&self, key: &str) -> Option<&Track> {
        self.timed_tracks().chain(&self.measured).find(|track| track.key == key)
    }

    /// The rank that a track or a group is folded into.
    pub fn rank_of(&self, key: &str) -> Option<&RankRow> {
        let rank = match self.groups.iter().find(|group| group.key == key) {
            Some(group) => group.rank(),
            None => self.track(key)?.rank,
        };
        self.ranks.get(rank?)
    }
}

/// The row that the tracks of one rank fold into.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RankRow {
    /// Has the rank's key and name. Its lanes are that of the busiest queue, and then that of the collectives.
    pub summary: Track,
    /// As `Group::activity`, for the GPU work on the rank's other lanes.
    pub activity: LaneId,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Group {
    pub key: String,
    pub name: String,
    /// Whether it starts collapsed.
    pub folded: bool,
    /// Its tiles are a counter's, with how many of the group's tracks were busy in each bucket.
    pub activity: LaneId,
    /// Whether its name, or those of its tracks, hold ids of processes and threads, which change from run to run.
    pub has_ids: bool,
    pub tracks: Vec<Track>,
}

impl Group {
    /// The rank that all of its tracks belong to.
    pub fn rank(&self) -> Option<usize> {
        let rank = self.tracks.first()?.rank;
        if self.tracks.iter().all(|track| track.rank == rank) { rank } else { None }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Track {
    /// The same in every import of a capture.
    pub key: String,
    pub name: String,
    pub lanes: Vec<LaneId>,
    pub count: u64,
    /// So little happens on it that it starts folded away.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub quiet: bool,
    /// Another track shows the same, so it has a row only where the view asks for it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_repeat: bool,
    /// An index into the outline's ranks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rank: Option<usize>,
    /// Its slices are the times in which a GPU did nothing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shows_gaps: bool,
    /// Its instants are samples of a call stack.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub shows_stacks: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counter: Option<CounterInfo>,
}

impl Track {
    /// What names a counter in a request.
    pub fn counter_source(&self) -> String {
        self.counter.as_ref().and_then(|counter| counter.formula.clone()).unwrap_or_else(|| self.key.clone())
    }
}

/// The result of a statement, indexed like a capture of its own.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ResultTrack {
    /// Names it in the addresses of its tiles and events.
    pub id: String,
    pub track: Track,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct CounterInfo {
    pub unit: Option<String>,
    pub description: Option<String>,
    /// A sample describes the interval that ends at its time, not the one that starts there.
    pub looks_backwards: bool,
    /// Absent if the counter has no finite sample.
    pub stats: Option<CounterStats>,
    /// The part of the hardware that it watches.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub block: Option<String>,
    /// Whether it is among the few to read first.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_key: bool,
    /// For the counter of one instance of a block, the name that all instances share.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instance_of: Option<String>,
    /// For a derived counter, which has no lane, what names it in requests in place of its key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub formula: Option<String>,
}

impl CounterInfo {
    /// One value alone is no sign of that.
    pub fn is_constant(&self, count: u64) -> bool {
        self.stats.is_none_or(|stats| stats.min == stats.max && (count > 1 || stats.max == 0.0))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct CounterStats {
    pub min: f64,
    pub max: f64,
    pub mean: f64,
}

impl CounterStats {
    /// The range of values in the whole capture, including zero, so that heights compare between views.
    pub fn scale(&self) -> (f64, f64) {
        (self.min.min(0.0), self.max.max(0.0))
    }

    pub fn share_of_scale(&self, value: f64) -> f64 {
        let (low, high) = self.scale();
        if high > low { ((value - low) / (high - low)).clamp(0.0, 1.0) } else { 0.0 }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ImportIssue {
    pub code: String,
    pub severity: String,
    pub count: u64,
    pub message: String,
}

/// One file of an upload.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub path: String,
    /// Absent for an attachment.
    pub format: Option<String>,
    pub size: u64,
}

/// A slice or a counter sample, in full.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct EventDetails {
    pub at: EventRef,
    pub label: Label,
    pub track: String,
    pub span: Option<SpanDetails>,
    pub value: Option<f64>,
    pub unit: Option<String>,
    /// Values are text, so that 64-bit integers stay exact.
    pub args: Vec<(String, String)>,
    /// What the profiler itself recommends for a dispatch, each with its title.
    pub advice: Vec<(String, String)>,
    pub related: Vec<RelatedEvent>,
}

impl EventDetails {
    pub fn range(&self) -> TimeRange {
        TimeRange { start: self.at.ts, end: self.span.as_ref().map_or(self.at.ts, |span| span.end) }
    }

    /// The related event for the first of `relations` that has one.
    pub fn relative(&self, relations: &[Relation]) -> Option<&RelatedEvent> {
        relations.iter().find_map(|relation| self.related.iter().find(|other| other.relation == *relation))
    }
}

/// The `kind` in the details of a stack sample.
pub const STACK_SAMPLE: &str = "stack sample";
/// The same of an app's frame.
pub const FRAME: &str = "frame";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SpanDetails {
    /// For a slice that never ended, the end of what is drawn.
    pub end: Timestamp,
    pub unended: bool,
    pub kind: String,
    pub category: Option<String>,
    /// Without the time of its children.
    pub self_dur: i64,
    /// What is worth picking out of the arguments, such as a kernel's grid and block.
    pub facts: Vec<(String, String)>,
    /// For a stack sample, each frame's function and module, the innermost first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stack: Vec<(Label, String)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    /// The call that launched this GPU work.
    Launch,
    FlowFrom,
    FlowTo,
    /// The innermost operator around this slice, or around its launch.
    Operator,
    /// The kernel of the rank that came last to this collective.
    LastRank,
    /// The innermost marker around this slice, or around its launch.
    Range,
    /// The forward operator whose backward pass this is a part of.
    Forward,
    /// The first call inside this slice that launches something.
    FirstLaunch,
    /// What the host did during a gap, and the work that ended it.
    Meanwhile,
    EndedBy,
    Parent,
    FirstChild,
    Previous,
    Next,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RelatedEvent {
    pub relation: Relation,
    pub label: Label,
    pub at: EventRef,
    pub end: Timestamp,
}

impl RelatedEvent {
    pub fn range(&self) -> TimeRange {
        TimeRange { start: self.at.ts, end: self.end }
    }

    pub fn place(&self) -> Evidence {
        self.at.place(self.end.0 - self.at.ts.0)
    }
}

/// What the viewer calls things, so that an export calls them the same. Each list is in the order of the ids.
pub struct TitleList {
    pub tracks: Vec<String>,
    pub gpus: Vec<String>,
}

#[cfg(test)]
pub(crate) mod fixtures {
    use super::{Group, LaneId, Outline, Track};

    /// Names serve as keys. A group in brackets starts folded, and a track in brackets is quiet.
    pub fn outline(groups: &[(&str, &[&str])]) -> Outline {
        let track = |name: &&str| Track {
            key: name.to_string(),
            name: name.to_string(),
            lanes: vec![LaneId(0)],
            quiet: name.starts_with('('),
            ..Track::default()
        };
        let group = |(name, tracks): &(&str, &[&str])| Group {
            key: name.to_string(),
            name: name.to_string(),
            folded: name.starts_with('('),
            activity: LaneId(0),
            has_ids: !name.starts_with("GPU"),
            tracks: tracks.iter().map(track).collect(),
        };
        Outline { groups: groups.iter().map(group).collect(), ..Outline::default() }
    }
}
