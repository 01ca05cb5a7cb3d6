//! The state that the library's operations share. Each module adds its own operations to it.

use crate::accounts::Accounts;
use crate::answers::Answers;
use crate::metrics::Metrics;
use crate::storage::{Indexes, Store};
use crate::worker::Pool;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use tokio::sync::watch;

pub struct Library {
    pub accounts: Accounts,
    pub metrics: Metrics,
    pub(crate) database: sqlx::AnyPool,
    pub(crate) store: Store,
    pub(crate) indexes: Indexes,
    /// Set where other servers may share the store, which then holds the indexes too.
    pub(crate) is_store_shared: bool,
    pub(crate) cache_bytes: u64,
    pub(crate) bytes_since_trim: AtomicU64,
    pub(crate) fetching: [tokio::sync::Mutex<()>; 32],
    /// Names the importer and the analysis. A stored result with another version is outdated.
    pub(crate) results_version: String,
    pub(crate) claiming: tokio::sync::Mutex<()>,
    pub(crate) max_imports: u64,
    pub(crate) undo_ms: i64,
    pub(crate) lease_ms: i64,
    pub(crate) workers: Pool,
    pub(crate) import_limits: tracedock_import::Limits,
    pub(crate) answers: Answers,
    /// Stays the same across restarts, so that the server knows which leases were its own.
    pub(crate) server_id: String,
    pub(crate) scratch: PathBuf,
    /// Ticks when a job is added or a capture's status changes on this server.
    pub(crate) changes: watch::Sender<()>,
    pub(crate) _lock: File,
}

impl Library {
    pub fn scratch(&self) -> &Path {
        &self.scratch
    }
}
