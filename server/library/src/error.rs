//! Why the library refused or failed.

use crate::worker::Failure;
use std::io::ErrorKind;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    Unauthorized(&'static str),
    #[error("{0}")]
    Forbidden(String),
    #[error("There were too many wrong passwords. Try again in {0} minutes.")]
    TooManyAttempts(i64),
    #[error("The identity provider failed: {0}.")]
    Provider(String),
    /// It cannot be done in the state that things are in.
    #[error("{0}")]
    Conflict(String),
    #[error("There already is a pack named {0}. Save this as its next version, or choose another name.")]
    PackExists(String),
    #[error("The capture has been imported again. Reload the page.")]
    Gone,
    #[error(transparent)]
    Worker(#[from] Failure),
    #[error("the database failed: {0}")]
    Database(#[from] sqlx::Error),
    #[error("the store of originals failed: {0}")]
    Store(#[from] object_store::Error),
    #[error("the data folder cannot be used: {0}")]
    Io(#[from] std::io::Error),
    #[error("stored data cannot be read: {0}")]
    Stored(#[from] serde_json::Error),
}

impl Error {
    pub fn is_disk_full(&self) -> bool {
        const SQLITE_FULL: &str = "13";
        match self {
            Self::Io(error) => matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded),
            Self::Database(sqlx::Error::Database(error)) => error.code().as_deref() == Some(SQLITE_FULL),
            error => matches!(error, Self::Worker(Failure::DiskFull(_))),
        }
    }
}
