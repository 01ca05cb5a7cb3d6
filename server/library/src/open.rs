//! Opens a library for a server.

use crate::accounts::Accounts;
use crate::answers::Answers;
use crate::library::Library;
use crate::metrics::Metrics;
use crate::random::random_id;
use crate::settings::Settings;
use crate::storage::{Indexes, Store, database, fresh_folder, make_data_folder, require_own_store};
use crate::worker::Pool;
use anyhow::Context;
use std::fs::{self, File};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use tokio::sync::watch;
use tracedock_analysis::compare::METRICS_VERSION;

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
            is_store_shared: is_shared,
            cache_bytes: settings.cache_mb.saturating_mul(1 << 20),
            bytes_since_trim: AtomicU64::new(0),
            fetching: Default::default(),
            results_version: format!("{}-{METRICS_VERSION}", settings.index_version),
            claiming: tokio::sync::Mutex::new(()),
            max_imports: settings.max_imports,
            undo_ms: settings.undo_time.as_millis() as i64,
            lease_ms: settings.lease_time.as_millis() as i64,
            store: Store::open(settings.store.as_deref(), &data, &server_id)?,
            indexes: Indexes::open(data.join("indexes"), settings.index_version).with_context(unusable)?,
            workers: Pool::new(&settings, scratch.clone()),
            import_limits: settings.import,
            answers: Answers::default(),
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
        require_own_store(&library.database, &library.store).await?;
        library.keep_reserve().await;
        library.seed_builtin_packs().await?;
        library.release_jobs().await?;
        Ok(Arc::new(library))
    }
}
