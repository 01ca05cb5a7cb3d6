//! One pool for SQLite and PostgreSQL. Every query is written once, with `$1` parameters, for both.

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
        "0010_departures"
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

/// For a database from `create_at_version`.
pub async fn upgrade(pool: &AnyPool) -> Result<()> {
    Ok(migrator(true, i64::MAX).run(pool).await?)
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

fn connection_remedy(error: &sqlx::Error) -> &'static str {
    const PROTOCOL_VIOLATION: &str = "08P01";
    match error.as_database_error().and_then(|error| error.code()).as_deref() {
        // It is how PgBouncer refuses a parameter that the driver always sends.
        Some(PROTOCOL_VIOLATION) => {
            "the database refused the connection. Behind PgBouncer, set `ignore_startup_parameters = extra_float_digits` \
             and `pool_mode = session` there"
        }
        _ => "the database cannot be reached; check --database",
    }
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
            let remedy = connection_remedy(&error);
            anyhow::Error::from(error).context(remedy)
        })?;
        let outcome = migrator(is_sqlite, i64::MAX).run(&pool).await;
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
