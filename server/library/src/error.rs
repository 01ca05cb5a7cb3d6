//! Why the library refused or failed.

use crate::worker::Failure;
use std::io::ErrorKind;
use tracedock_shared::api::{OVER_QUOTA, PACK_EXISTS, PACK_UNAVAILABLE, STALE};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    NotFound(String),
    #[error("There is no such capture, or you may not see it. It may have been deleted.")]
    NoSuchCapture,
    #[error("There is no such project, or you are not in it.")]
    NoSuchProject,
    #[error(
        "The stored original is missing or damaged. Upload the same file again; `tracedock verify` finds any others."
    )]
    OriginalLost,
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    Unauthorized(&'static str),
    #[error("{0}")]
    Forbidden(String),
    #[error("There were too many wrong passwords. Try again in {0} minutes.")]
    TooManyAttempts(i64),
    #[error("You are at the limit of {0} unfinished imports (--max-imports). Wait for one to end.")]
    TooManyImports(u64),
    #[error("{0}")]
    OverQuota(String),
    #[error("The identity provider failed: {0}.")]
    Provider(String),
    /// It cannot be done in the state that things are in.
    #[error("{0}")]
    Conflict(String),
    /// Someone else has saved since the version that a change was made from.
    #[error("{0}")]
    Stale(String),
    #[error("There already is a pack named {0}. Save this as its next version, or choose another name.")]
    PackExists(String),
    #[error("{0}")]
    PackUnavailable(String),
    #[error("The capture has been imported again. Reload the page.")]
    Gone,
    #[error(transparent)]
    Worker(#[from] Failure),
    #[error("the database failed: {0}")]
    Database(#[from] sqlx::Error),
    #[error("the store failed: {0}")]
    Store(#[from] object_store::Error),
    #[error("the data folder cannot be used: {0}")]
    Io(#[from] std::io::Error),
    #[error("stored data cannot be read: {0}")]
    Stored(#[from] serde_json::Error),
}

/// The `error_code` of a capture that waits for its bytes to be uploaded again.
pub const ORIGINAL_LOST: &str = "original_lost";

impl Error {
    /// Names a cause that a program can act on.
    pub fn code(&self) -> Option<&'static str> {
        match self {
            Self::NoSuchCapture => Some("no_such_capture"),
            Self::NoSuchProject => Some("no_such_project"),
            Self::OriginalLost => Some(ORIGINAL_LOST),
            Self::OverQuota(_) => Some(OVER_QUOTA),
            Self::PackExists(_) => Some(PACK_EXISTS),
            Self::PackUnavailable(_) => Some(PACK_UNAVAILABLE),
            Self::Stale(_) => Some(STALE),
            _ => None,
        }
    }

    pub fn is_disk_full(&self) -> bool {
        const SQLITE_FULL: &str = "13";
        match self {
            Self::Io(error) => matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded),
            Self::Database(sqlx::Error::Database(error)) => error.code().as_deref() == Some(SQLITE_FULL),
            error => matches!(error, Self::Worker(Failure::DiskFull(_))),
        }
    }
}
