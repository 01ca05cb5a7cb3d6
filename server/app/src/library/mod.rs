//! What the server keeps: the database of what people made, the originals, and the indexes built from them.

mod captures;
mod comments;
mod database;
mod derived;
mod indexes;
mod jobs;
mod packs;
mod reports;
mod store;
mod views;

pub use captures::NewCapture;
pub use store::Upload;

use crate::worker::{Failure, Pool};
use anyhow::Context;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};
use tokio::sync::watch;

pub struct Settings {
    pub data: PathBuf,
    pub database: Option<String>,
    pub store: Option<String>,
    pub sql: tracedock_analysis::Limits,
    pub import_memory_mb: u64,
    pub import_time: Duration,
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Invalid(String),
    /// It cannot be done in the state that things are in.
    #[error("{0}")]
    Conflict(String),
    #[error("There already is a pack named {0}. Save this as its next version, or choose another name.")]
    PackExists(String),
    #[error("The capture has been imported anew. Reload the page.")]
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

pub struct Library {
    database: sqlx::AnyPool,
    store: store::Store,
    indexes: indexes::Indexes,
    workers: Pool,
    answers: derived::Answers,
    /// Stays the same across restarts, so that the server knows which leases were its own.
    server_id: String,
    scratch: PathBuf,
    /// Ticks when a job is added or a capture's status changes on this server.
    changes: watch::Sender<()>,
    _lock: File,
}

fn now_ms() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_millis() as i64)
}

/// 96 random bits.
fn random_id() -> String {
    let mut bytes = [0; 12];
    getrandom::fill(&mut bytes).expect("the operating system gives random numbers");
    hex::encode(bytes)
}

/// Makes the folder, and empties it of what an earlier run left.
fn fresh_folder(path: PathBuf) -> std::io::Result<PathBuf> {
    fs::create_dir_all(&path)
        .and_then(|()| fs::remove_dir_all(&path))
        .and_then(|()| fs::create_dir(&path))
        .map(|()| path)
}

impl Library {
    pub async fn open(settings: Settings) -> anyhow::Result<Arc<Self>> {
        let unusable = || {
            format!("the data folder {} cannot be used; choose another with --data", settings.data.display())
        };
        let data = fs::create_dir_all(&settings.data)
            .and_then(|()| settings.data.canonicalize())
            .with_context(unusable)?;
        let lock = File::create(data.join("lock")).with_context(unusable)?;
        if lock.try_lock().is_err() {
            anyhow::bail!(
                "another tracedock is using {}. Stop it, or choose another folder with --data.",
                data.display()
            );
        }
        let id_file = data.join("server-id");
        let server_id =
            fs::read_to_string(&id_file).ok().filter(|id| !id.is_empty()).unwrap_or_else(random_id);
        let scratch = fs::write(id_file, &server_id)
            .and_then(|()| fresh_folder(data.join("scratch")))
            .with_context(unusable)?;
        let library = Self {
            database: database::connect(settings.database.as_deref(), &data).await?,
            store: store::Store::open(settings.store.as_deref(), &data, &server_id)?,
            indexes: indexes::Indexes::open(data.join("indexes")).with_context(unusable)?,
            workers: Pool::new(&settings, scratch.clone()),
            answers: derived::Answers::default(),
            changes: watch::Sender::new(()),
            server_id,
            scratch,
            _lock: lock,
        };
        library.seed_builtin_packs().await?;
        library.release_own_leases().await?;
        Ok(Arc::new(library))
    }

    pub fn scratch(&self) -> &Path {
        &self.scratch
    }
}
