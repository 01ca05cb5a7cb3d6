//! What a library is opened with.

use std::path::PathBuf;
use std::time::Duration;

pub struct Settings {
    pub data: PathBuf,
    pub database: Option<String>,
    pub store: Option<String>,
    /// An index of any other version is rebuilt.
    pub index_version: &'static str,
    pub sql: tracedock_analysis::Limits,
    pub import: tracedock_import::Limits,
    pub import_memory_mb: u64,
    pub import_time: Duration,
    /// How many of one uploader's captures may wait or be importing.
    pub max_imports: u64,
    pub cache_mb: u64,
    pub undo_time: Duration,
    pub lease_time: Duration,
}
