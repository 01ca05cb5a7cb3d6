//! The library's part of the HTTP API.

use crate::report::Verdict;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum CaptureStatus {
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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Capture {
    pub id: String,
    pub name: String,
    pub url: String,
    pub status: CaptureStatus,
    pub format: Option<String>,
    pub verdict: Option<Verdict>,
    pub error: Option<String>,
    pub project: String,
    /// Bytes uploaded.
    pub size: i64,
    pub sha256: String,
    /// Milliseconds since 1970.
    pub created_at: i64,
    /// The packs asked for by name; empty for those that apply by default.
    pub rules: Vec<String>,
    /// While importing, the percentage of the file that has been read.
    pub progress: Option<u8>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct CaptureList {
    pub items: Vec<Capture>,
    pub next: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PackInfo {
    pub name: String,
    pub version: i64,
    pub description: String,
    pub builtin: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PackList {
    pub items: Vec<PackInfo>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CheckRequest {
    #[serde(default)]
    pub rules: Vec<String>,
}

/// An error, as `application/problem+json` (RFC 9457).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub title: String,
    pub status: u16,
    pub detail: String,
}
