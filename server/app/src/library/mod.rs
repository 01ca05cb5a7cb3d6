//! What the server keeps: the database of what people made, the originals, and the indexes built from them.

mod backup;
mod captures;
mod comments;
mod comparisons;
mod database;
mod derived;
mod indexes;
mod jobs;
mod listing;
mod originals;
mod packs;
mod projects;
mod reports;
mod runner;
mod shared_indexes;
mod store;
mod sweep;
mod trends;
mod uploads;
mod verify;
mod views;

pub use backup::{Held, Location};
pub use captures::{NewCapture, no_such_capture};
pub use listing::Cursor;
pub use projects::no_such_project;
pub use store::{Store, Upload, hash_rest};
pub use uploads::Resumable;

use crate::accounts::Accounts;
use crate::metrics::Metrics;
use crate::worker::{Failure, Pool};
use anyhow::Context;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};
use tokio::sync::watch;

pub struct Settings {
    pub data: PathBuf,
    pub database: Option<String>,
    pub store: Option<String>,
    pub sql: tracedock_analysis::Limits,
    pub import: tracedock_import::Limits,
    pub import_memory_mb: u64,
    pub import_time: Duration,
    pub cache_mb: u64,
    pub undo_time: Duration,
    pub lease_time: Duration,
}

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

impl Error {
    pub fn is_for_want_of_space(&self) -> bool {
        const SQLITE_FULL: &str = "13";
        match self {
            Self::Io(error) => matches!(error.kind(), ErrorKind::StorageFull | ErrorKind::QuotaExceeded),
            Self::Database(sqlx::Error::Database(error)) => error.code().as_deref() == Some(SQLITE_FULL),
            error => matches!(error, Self::Worker(Failure::DiskFull(_))),
        }
    }
}

pub struct Library {
    pub accounts: Accounts,
    pub metrics: Metrics,
    database: sqlx::AnyPool,
    store: store::Store,
    indexes: indexes::Indexes,
    /// Set where other servers may share the store, which then holds the indexes too.
    cache_bytes: Option<u64>,
    fetching: [tokio::sync::Mutex<()>; 32],
    undo_ms: i64,
    lease_ms: i64,
    workers: Pool,
    import_limits: tracedock_import::Limits,
    answers: derived::Answers,
    /// Stays the same across restarts, so that the server knows which leases were its own.
    server_id: String,
    scratch: PathBuf,
    /// Ticks when a job is added or a capture's status changes on this server.
    changes: watch::Sender<()>,
    _lock: File,
}

pub fn now_ms() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_millis() as i64)
}

pub fn random_bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).expect("the operating system gives random numbers");
    bytes
}

/// 96 random bits.
pub fn random_id() -> String {
    hex::encode(random_bytes::<12>())
}

/// A new one is its owner's alone, since it holds the hashes of passwords.
fn make_data_folder(path: &Path) -> std::io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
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
        let data = make_data_folder(&settings.data)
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
        let scratch = fresh_folder(data.join("scratch")).with_context(unusable)?;
        // Written only once, so that a server starts on a disk that has filled up since.
        let server_id = match fs::read_to_string(&id_file).ok().filter(|id| !id.is_empty()) {
            Some(id) => id,
            None => {
                let id = random_id();
                fs::write(id_file, &id).with_context(unusable)?;
                id
            }
        };
        let database = database::connect(settings.database.as_deref(), &data).await?;
        let is_shared = settings.store.as_ref().is_some_and(|store| {
            store.starts_with("s3://")
                || settings.database.as_ref().is_some_and(|url| url.starts_with("postgres"))
        });
        let library = Self {
            accounts: Accounts::new(database.clone()),
            metrics: Metrics::new()?,
            database,
            cache_bytes: is_shared.then_some(settings.cache_mb.saturating_mul(1 << 20)),
            fetching: Default::default(),
            undo_ms: settings.undo_time.as_millis() as i64,
            lease_ms: settings.lease_time.as_millis() as i64,
            store: store::Store::open(settings.store.as_deref(), &data, &server_id)?,
            indexes: indexes::Indexes::open(data.join("indexes")).with_context(unusable)?,
            workers: Pool::new(&settings, scratch.clone()),
            import_limits: settings.import,
            answers: derived::Answers::default(),
            changes: watch::Sender::new(()),
            server_id,
            scratch,
            _lock: lock,
        };
        library
            .store
            .probe()
            .await
            .context("the store cannot be reached; check --store and the AWS_ variables")?;
        library.seed_builtin_packs().await?;
        library.release_own_leases().await?;
        Ok(Arc::new(library))
    }

    pub fn scratch(&self) -> &Path {
        &self.scratch
    }
}
