//! What users send is worked on in child processes, which are killed at their time or memory limit. They
//! speak one line of JSON each way.

mod child;
mod pool;

pub use child::{check, import_reporting, profile, serve_parent};
pub use pool::Pool;

use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use tracedock_analysis::Limits;
use tracedock_analysis::compare::StepChoice;
use tracedock_analysis::rules::Selection;
use tracedock_shared::query::QueryRequest;
use tracedock_shared::request::AnyRequest;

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
    /// Gives the answer, as JSON.
    Ask { index: PathBuf, question: AnyRequest },
    /// Gives what a comparison needs.
    Profile { index: PathBuf, choice: StepChoice },
    /// Gives the figures for trends.
    Figures { index: PathBuf },
    /// Indexes a statement's rows as a track.
    IndexResult { index: PathBuf, sql: String, destination: PathBuf },
    /// Writes a Perfetto trace.
    Export { index: PathBuf, destination: PathBuf },
    /// Gives the pack's name and description.
    Validate { name: String, text: String },
}

#[derive(Serialize, Deserialize)]
struct Request {
    task: Task,
    limits: Limits,
    memory_mb: u64,
    scratch: PathBuf,
}

#[derive(Serialize, Deserialize)]
enum Reply<T> {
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
    #[error("the index must be rebuilt")]
    StaleIndex,
    #[error(
        "The server's disk is too full for the index of {0}. The original is kept: make room, and check it again."
    )]
    DiskFull(String),
    #[error("{0}")]
    Internal(String),
}
