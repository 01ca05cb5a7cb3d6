//! One pool for SQLite and PostgreSQL. Every query is written once, with `$1` parameters, for both.

use super::pooler;
use anyhow::{Context, Result, bail};
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use sqlx::any::AnyPoolOptions;
use sqlx::migrate::{Migration, MigrationType, Migrator};
use sqlx::{Any, AnyPool, SqlSafeStr, Transaction};
use std::path::Path;
use std::time::Duration;

/// An upload is acknowledged once its row is committed, so commits must reach the disk. The log is written back
/// at 1 MB, which keeps it within the room that is reserved for a full disk.
const SQLITE_SETUP: &str = "PRAGMA busy_timeout = 30000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 250";

const SQLITE_RETRIES: usize = 5;

macro_rules! migrations {
    ($($name:literal),*) => {[$((
        $name,
        include_str!(concat!("../../../../migrations/sqlite/", $name, ".sql")),
        include_str!(concat!("../../../../migrations/postgres/", $name, ".sql")),
    )),*]};
}

/// Listed here, since `sqlx::migrate!` would build both drivers and their TLS a second time, for the macro.
fn migrator(is_sqlite: bool, last_version: i64) -> Migrator {
    let all = migrations![
        "0001_library",
        "0002_sharing",
        "0003_teams",
        "0004_trends",
        "0005_codes",
        "0006_metrics",
        "0007_ids",
        "0008_access",
        "0009_quotas",
        "0010_departures",
        "0011_pack_ids",
        "0012_link_makers",
        "0013_versions",
        "0014_highlights",
        "0015_derived_counters"
    ];
    let migration =
        |(version, (name, sqlite, postgres)): (i64, (&'static str, &'static str, &'static str))| {
            let description = &name["0000_".len()..];
            let sql = if is_sqlite { sqlite } else { postgres };
            Migration::new(version, description.into(), MigrationType::Simple, sql.into_sql_str(), false)
        };
    Migrator::with_migrations((1..=last_version).zip(all).map(migration).collect())
}

/// An SQLite database of an earlier schema, in which the rows of a backup are brought up to date.
pub async fn create_at_version(file: &Path, version: i64) -> Result<AnyPool> {
    let options = AnyPoolOptions::new().max_connections(1);
    let pool = options.connect(&format!("{}?mode=rwc", sqlite_url(file))).await?;
    migrator(true, version).run(&pool).await?;
    Ok(pool)
}

/// For SQLite.
pub async fn upgrade(pool: &AnyPool) -> Result<()> {
    Ok(migrator(true, i64::MAX).run(pool).await?)
}

/// The migrator's own lock belongs to a session, and a pooler may give that to another client. A transaction's is safe.
async fn upgrade_postgres(pool: &AnyPool) -> Result<()> {
    let mut lock = pool.begin().await?;
    sqlx::query("SELECT 1 FROM pg_advisory_xact_lock(hashtext('tracedock migrations'))")
        .execute(&mut *lock)
        .await?;
    let mut migrator = migrator(false, i64::MAX);
    migrator.set_locking(false);
    migrator.run(pool).await?;
    Ok(lock.commit().await?)
}

/// A transaction that runs beside no other of its kind, on any server. It is for a check that must still hold when the
/// change is made.
pub async fn begin_exclusive(pool: &AnyPool) -> sqlx::Result<Transaction<'static, Any>> {
    let mut transaction = pool.begin().await?;
    sqlx::query("UPDATE installation SET store_id = store_id").execute(&mut *transaction).await?;
    Ok(transaction)
}

fn sqlite_url(file: &Path) -> String {
    format!("sqlite:{}", percent_encode(file.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC))
}

pub async fn connect(url: Option<&str>, data: &Path) -> Result<AnyPool> {
    sqlx::any::install_default_drivers();
    let own = sqlite_url(&data.join("library.sqlite"));
    let url = url.unwrap_or(&own);
    let (url, is_sqlite) = match url.split_once(':') {
        Some(("sqlite", rest)) => {
            (if rest.contains('?') { url.to_owned() } else { format!("{url}?mode=rwc") }, true)
        }
        Some(("postgres" | "postgresql", _)) => (url.to_owned(), false),
        _ => bail!("--database requires a URL that starts with postgres:// or sqlite://"),
    };
    let options =
        AnyPoolOptions::new().acquire_timeout(Duration::from_secs(10)).after_connect(move |connection, _| {
            Box::pin(async move {
                if is_sqlite {
                    sqlx::raw_sql(SQLITE_SETUP).execute(connection).await.map(drop)
                } else {
                    Ok(())
                }
            })
        });
    // SQLite removes its log with the last connection, and with the log goes its reserved room.
    let options = if is_sqlite { options.idle_timeout(None).max_lifetime(None) } else { options };
    // The URL may hold a password, so it is not repeated.
    let attempt = async || {
        let pool = options.clone().connect(&url).await.map_err(|error| {
            let remedy =
                pooler::remedy_for(&error).unwrap_or("the database cannot be reached; check --database");
            anyhow::Error::from(error).context(remedy)
        })?;
        let outcome = if is_sqlite {
            upgrade(&pool).await
        } else {
            pooler::require_prepared_statements(&pool).await?;
            upgrade_postgres(&pool).await
        };
        outcome.context("the database cannot be brought up to date; was it written by a newer tracedock?")?;
        Ok(pool)
    };
    // Only PostgreSQL has a lock for migrations. On SQLite, the loser of a race finds the work done the next time.
    for _ in 0..if is_sqlite { SQLITE_RETRIES } else { 0 } {
        if let Ok(pool) = attempt().await {
            return Ok(pool);
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    attempt().await
}
