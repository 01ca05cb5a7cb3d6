//! What a server and its workers say to each other: one line of JSON each way.

use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use tracedock_analysis::compare::{StepChoice, Trust};
use tracedock_analysis::insight::InsightError;
use tracedock_analysis::rules::{CheckError, PackError, Selection};
use tracedock_analysis::{Limits, SqlError};
use tracedock_capture::{ChunkPlace, IndexError};
use tracedock_shared::api::Highlights;
use tracedock_shared::compare::MetricValue;
use tracedock_shared::query::QueryRequest;
use tracedock_shared::request::AnyRequest;

/// The exit status of a worker that could not allocate memory.
pub const OUT_OF_MEMORY: i32 = 12;
/// The exit status of a worker that panicked.
pub const PANICKED: i32 = 101;

#[derive(Serialize, Deserialize)]
pub struct Original {
    pub path: PathBuf,
    pub name: String,
}

#[derive(Serialize, Deserialize)]
pub enum Task {
    /// Gives the format.
    Import { original: Original, index: PathBuf, limits: tracedock_import::Limits },
    /// Gives the report.
    Check { original: Original, index: PathBuf, packs: Vec<Selection> },
    /// Gives the rows.
    Query { index: PathBuf, request: QueryRequest },
    /// Gives the reply to a panel's request, as JSON.
    Panel { index: PathBuf, request: AnyRequest },
    /// Gives what a comparison needs.
    RunSummary { index: PathBuf, choice: StepChoice },
    /// Gives a `Summary`. Without `trust`, it runs the rules that decide that.
    Metrics { index: PathBuf, trust: Option<Trust> },
    /// Indexes a statement's rows as a track.
    IndexResult { index: PathBuf, sql: String, destination: PathBuf },
    /// Writes a Perfetto trace.
    Export { index: PathBuf, destination: PathBuf },
    /// Gives the pack's name and description.
    Validate { name: String, text: String },
}

/// What trends and the list keep of a capture.
#[derive(Default, Serialize, Deserialize)]
pub struct Summary {
    pub metrics: Vec<MetricValue>,
    pub fails_integrity: bool,
    pub highlights: Highlights,
}

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub task: Task,
    pub limits: Limits,
    pub memory_mb: u64,
    pub scratch: PathBuf,
}

#[derive(Serialize, Deserialize)]
pub enum Reply<T> {
    Progress(u8),
    Done(T),
    Failed(Failure),
}

#[derive(Debug, Serialize, Deserialize, thiserror::Error)]
pub enum Failure {
    /// The file or the SQL is at fault.
    #[error("{0}")]
    Refused(String),
    #[error("line {line}: {message}")]
    Pack { line: usize, message: String },
    /// With the chunk that failed its check, if that is the cause.
    #[error("the index must be rebuilt")]
    StaleIndex(Option<ChunkPlace>),
    #[error("The server's disk is too full for the index of {0}. It is imported once there is room.")]
    DiskFull(String),
    /// It could not be started, or something outside told it to stop. Neither is the fault of the work.
    #[error("The work was interrupted: {0}. Try again.")]
    Interrupted(String),
    /// By SIGKILL from outside, which the kernel also sends when the machine has no memory left.
    #[error(
        "{0} was killed from outside. The machine or the container may have run out of memory; the system's log says."
    )]
    Killed(String),
    #[error("{0}")]
    Internal(String),
}

impl From<IndexError> for Failure {
    fn from(error: IndexError) -> Self {
        match error {
            IndexError::Mismatch(chunk) => Self::StaleIndex(Some(chunk)),
            _ if error.needs_rebuild() => Self::StaleIndex(None),
            _ => Self::Internal(error.to_string()),
        }
    }
}

impl From<SqlError> for Failure {
    fn from(error: SqlError) -> Self {
        if let SqlError::Index(error) = error { error.into() } else { Self::Refused(error.to_string()) }
    }
}

impl From<InsightError> for Failure {
    fn from(error: InsightError) -> Self {
        if let InsightError::Index(error) = error { error.into() } else { Self::Refused(error.to_string()) }
    }
}

impl From<PackError> for Failure {
    fn from(PackError { line, message }: PackError) -> Self {
        Self::Pack { line, message }
    }
}

impl From<CheckError> for Failure {
    fn from(error: CheckError) -> Self {
        if let CheckError::Index(error) = error { error.into() } else { Self::Refused(error.to_string()) }
    }
}
