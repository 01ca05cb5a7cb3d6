//! What the viewer knows of a capture before it asks for tiles: its tracks, but none of its events.

use crate::view::EventRef;
use crate::{TimeRange, Timestamp};
use serde::{Deserialize, Serialize};

/// One row of slices, or one counter. It holds for one build of an index.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LaneId(pub u32);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    /// Names this build of the index in tile addresses.
    pub build: String,
    /// Absent if nothing in the capture has a time.
    pub bounds: Option<TimeRange>,
    pub groups: Vec<Group>,
    /// Counters measured per draw or dispatch. In their tiles, the sample's number stands for time.
    pub measured: Vec<Track>,
    pub sample_count: u64,
    pub slice_count: u64,
    pub metadata: Vec<(String, String)>,
    pub issues: Vec<ImportIssue>,
    pub sources: Vec<Source>,
}

impl Outline {
    pub fn timed_tracks(&self) -> impl Iterator<Item = &Track> {
        self.groups.iter().flat_map(|group| &group.tracks)
    }

    pub fn track(&self, key: &str) -> Option<&Track> {
        self.timed_tracks().chain(&self.measured).find(|track| track.key == key)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Group {
    pub key: String,
    pub name: String,
    /// Whether it starts collapsed.
    pub folded: bool,
    pub tracks: Vec<Track>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Track {
    /// The same in every import of a capture.
    pub key: String,
    pub name: String,
    pub lanes: Vec<LaneId>,
    pub count: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counter: Option<CounterInfo>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CounterInfo {
    pub unit: Option<String>,
    pub description: Option<String>,
    /// A sample describes the interval that ends at its time, not the one that starts there.
    pub looks_backwards: bool,
    /// Absent if the counter has no finite sample.
    pub stats: Option<CounterStats>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct CounterStats {
    pub min: f64,
    pub max: f64,
    pub mean: f64,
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
    pub name: String,
    pub track: String,
    pub span: Option<SpanDetails>,
    pub value: Option<f64>,
    pub unit: Option<String>,
    /// Values are text, so that 64-bit integers stay exact.
    pub args: Vec<(String, String)>,
    pub related: Vec<RelatedEvent>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SpanDetails {
    /// For a slice that never ended, the end of what is drawn.
    pub end: Timestamp,
    pub unended: bool,
    pub kind: String,
    pub category: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Relation {
    Parent,
    FlowFrom,
    FlowTo,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RelatedEvent {
    pub relation: Relation,
    pub name: String,
    pub at: EventRef,
    pub end: Timestamp,
}
