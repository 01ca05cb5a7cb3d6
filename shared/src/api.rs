//! The library's part of the HTTP API.

use crate::Timestamp;
use crate::arrangement::{Arrangement, RowName};
use crate::compare::Outcome;
use crate::report::{Evidence, PackRun, Severity, Verdict};
use crate::team::Role;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

pub const DEFAULT_PROJECT: &str = "default";

pub type Labels = BTreeMap<String, String>;

pub fn parse_label(text: &str) -> Result<(String, String), String> {
    let (name, value) =
        text.split_once('=').ok_or_else(|| format!("A label is KEY=VALUE, and {text:?} is not."))?;
    if name.trim().contains([' ', ',']) {
        return Err(format!("The key of a label has no space or comma, and {name:?} has."));
    }
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum CaptureStatus {
    #[default]
    Queued,
    Importing,
    /// The timeline can be opened; the rules are still running.
    Checking,
    Ready,
    Failed,
}

impl CaptureStatus {
    pub const ALL: [Self; 5] = [Self::Queued, Self::Importing, Self::Checking, Self::Ready, Self::Failed];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Queued => "queued",
            Self::Importing => "importing",
            Self::Checking => "checking",
            Self::Ready => "ready",
            Self::Failed => "failed",
        }
    }

    pub fn is_settled(self) -> bool {
        matches!(self, Self::Ready | Self::Failed)
    }

    pub fn has_index(self) -> bool {
        matches!(self, Self::Checking | Self::Ready)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Capture {
    pub id: String,
    pub name: String,
    pub url: String,
    pub status: CaptureStatus,
    pub format: Option<String>,
    pub verdict: Option<Verdict>,
    /// The verdict is from an earlier importer or analysis. Checking the capture again may change it.
    #[serde(default)]
    pub is_verdict_outdated: bool,
    pub error: Option<String>,
    pub project: String,
    /// Bytes uploaded.
    pub size: i64,
    pub sha256: String,
    /// Milliseconds since 1970.
    pub created_at: i64,
    /// The packs asked for by name; empty for those that apply by default.
    pub rules: Vec<String>,
    /// Packs of its verdict that do not run in the project that it was moved to. The next check must name its packs.
    #[serde(default)]
    pub packs_left_behind: Vec<String>,
    /// While importing, the percentage of the file that has been read.
    pub progress: Option<u8>,
    pub labels: Labels,
    /// Retention spares these two, and captures with comments.
    pub is_starred: bool,
    pub is_baseline: bool,
    /// For a deleted capture, when it can no longer be restored.
    pub purged_at: Option<i64>,
    /// The caller's, in its project. Null through a share link.
    pub role: Option<Role>,
    /// Whether the caller may download it.
    pub offers_original: bool,
    /// Counts the changes of its name, labels and baseline mark.
    #[serde(default)]
    pub version: i64,
    /// That of its current report.
    #[serde(default)]
    pub report_number: Option<i64>,
    /// Null until this version of tracedock has measured it.
    #[serde(default)]
    pub highlights: Option<Highlights>,
    /// Null unless it was uploaded with `--compare-with`, and through a share link.
    #[serde(default)]
    pub gate: Option<Gate>,
}

impl Capture {
    pub fn commit(&self) -> Option<&str> {
        self.labels.get("commit").map(String::as_str)
    }
}

/// A hash as people quote it. Anything else, such as a tag, stays whole.
pub fn short_commit(commit: &str) -> &str {
    const DIGITS: usize = 8;
    let is_hash = commit.len() > 12 && commit.bytes().all(|byte| byte.is_ascii_hexdigit());
    if is_hash { &commit[..DIGITS] } else { commit }
}

/// What tells a run from the others in a list. A capture whose times cannot be trusted has none here.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Highlights {
    pub device: Option<String>,
    pub rank_count: Option<usize>,
    /// In nanoseconds, as in trends. Null where the capture has no steps.
    pub step_time: Option<f64>,
    /// In percent, as in trends.
    pub busy_share: Option<f64>,
    /// The one that its report begins with.
    pub finding: Option<Finding>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Finding {
    pub severity: Severity,
    pub message: String,
}

/// How a capture compared with its baselines when it was uploaded.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Gate {
    pub verdict: Outcome,
    /// The query string of that comparison. Null where there was no baseline.
    pub query: Option<String>,
}

/// What is absent stays as it is.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields, default)]
pub struct CaptureChange {
    pub name: Option<String>,
    pub is_starred: Option<bool>,
    pub is_baseline: Option<bool>,
    /// Null removes a label.
    pub labels: BTreeMap<String, Option<String>>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct CaptureList {
    pub items: Vec<Capture>,
    pub next: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PackInfo {
    pub name: String,
    pub version: i64,
    pub description: String,
    pub builtin: bool,
    /// The project whose own it is. Null for a pack of the installation.
    pub project: Option<String>,
    /// Whether it runs by default in the project that was asked about, on the captures that it applies to.
    pub enabled: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PackVersion {
    pub version: i64,
    /// Milliseconds since 1970.
    pub created_at: i64,
}

/// One version of a pack.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PackDetails {
    #[serde(flatten)]
    pub info: PackInfo,
    pub text: String,
    /// The newest first.
    pub versions: Vec<PackVersion>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct PackSwitch {
    pub enabled: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Rerun {
    /// How many captures are being checked again.
    pub captures: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Project {
    pub name: String,
    /// Null keeps captures for ever.
    pub retention_days: Option<u16>,
    /// The caller's.
    pub role: Option<Role>,
}

/// One of the reports that a capture has had.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct ReportInfo {
    /// Counts from 1 for each capture.
    pub number: i64,
    pub created_at: i64,
    pub verdict: Verdict,
    pub packs: Vec<PackRun>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[cfg_attr(feature = "schema", schemars(rename = "{T}List"))]
pub struct List<T> {
    pub items: Vec<T>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct CheckRequest {
    /// Absent to keep the capture's packs, and empty for the default ones.
    pub rules: Option<Vec<String>>,
}

/// A remark at a time, over a span, or on one event.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct NewComment {
    pub text: String,
    pub author: Option<String>,
    /// On the capture's clock. Either this or `offset` is needed.
    pub ts: Option<Timestamp>,
    /// Nanoseconds since the start of the capture.
    pub offset: Option<i64>,
    pub dur: Option<i64>,
    pub track_key: Option<String>,
    /// With `track_key`, makes it a comment on the event of that lane that starts at `ts`.
    pub lane: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Comment {
    pub id: String,
    pub text: String,
    pub author: Option<String>,
    /// Whether the caller wrote it.
    #[serde(default)]
    pub is_own: bool,
    /// Milliseconds since 1970.
    pub created_at: i64,
    #[serde(flatten)]
    pub place: Evidence,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct CommentChange {
    pub text: String,
    /// The text that this change was made from. If the comment has another by now, the answer is 409.
    pub base_text: Option<String>,
}

/// A counter that a project computes from others.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct DerivedCounter {
    pub name: String,
    /// Such as `100 * TCC_HIT_sum / (TCC_HIT_sum + TCC_MISS_sum)`.
    pub formula: String,
    #[serde(default)]
    pub unit: String,
}

/// An arrangement of tracks that a project keeps.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SavedLayout {
    #[serde(default)]
    pub name: String,
    /// A capture that is opened with no view of its own gets this one.
    #[serde(default)]
    pub is_default: bool,
    pub tracks: Arrangement<RowName>,
    /// Counts its saves. It is ignored in a request.
    #[serde(default)]
    pub version: i64,
}

/// A view's query string, or the address that stands for it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Link {
    pub query: String,
}

/// An error, as `application/problem+json` (RFC 9457).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Problem {
    pub title: String,
    pub status: u16,
    pub detail: String,
    /// For a rule pack, the line that is at fault.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// Names a cause that a program can act on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
}

/// The `code` of a new pack whose name is taken.
pub const PACK_EXISTS: &str = "pack_exists";
/// A capture cannot be checked again until its packs are chosen again.
pub const PACK_UNAVAILABLE: &str = "pack_unavailable";

/// The `code` of a save whose `base_version` is not the current one.
pub const STALE: &str = "stale";

/// The `code` of an upload for which its project has no room.
pub const OVER_QUOTA: &str = "over_quota";
