//! Fills an empty library from a backup. The rows go into a temporary database of the backup's own schema, and through
//! the same migrations as a live database, before they are copied.

use super::archive::{MANIFEST, OriginalCounts};
use super::location::Location;
use super::rows::{TABLES, insert, object_of};
use crate::error::ORIGINAL_LOST;
use crate::jobs;
use crate::storage::{Received, database, original_key, require_own_store};
use anyhow::{Context, Result, bail, ensure};
use futures_util::TryStreamExt;
use serde_json::Value;
use sqlx::{Any, AnyPool, AssertSqlSafe, Transaction};
use std::collections::BTreeSet;
use std::io::{self, BufRead, Read};
use std::path::Path;

const DAMAGED_ARCHIVE: &str = "it is no tar file, or is cut short";

fn schema_of(mut manifest: tar::Entry<impl Read>) -> Option<i64> {
    if manifest.path().ok()? != Path::new(MANIFEST) {
        return None;
    }
    serde_json::from_reader::<_, Value>(&mut manifest).ok()?["schema"].as_i64()
}

/// The tables that a backup of this database's schema holds.
async fn tables_of(staging: &AnyPool) -> Result<Vec<&'static str>> {
    let present: Vec<String> =
        sqlx::query_scalar("SELECT name FROM sqlite_master").fetch_all(staging).await?;
    Ok(TABLES.iter().copied().filter(|table| present.iter().any(|name| name == table)).collect())
}

async fn clear(transaction: &mut Transaction<'_, Any>, tables: &[&str]) -> Result<()> {
    for table in tables.iter().rev() {
        sqlx::query(AssertSqlSafe(format!("DELETE FROM {table}"))).execute(&mut **transaction).await?;
    }
    Ok(())
}

async fn copy_rows(staging: &AnyPool, transaction: &mut Transaction<'_, Any>) -> Result<()> {
    clear(transaction, TABLES).await?;
    for table in TABLES {
        let mut rows = sqlx::query(AssertSqlSafe(format!("SELECT * FROM {table}"))).fetch(staging);
        while let Some(row) = rows.try_next().await? {
            insert(transaction, table, object_of(&row)?).await?;
        }
    }
    let finish = "UPDATE capture SET index_build = NULL; DELETE FROM original;
        INSERT INTO original (sha256, claims, claimed_at) SELECT DISTINCT sha256, 0, 0 FROM capture";
    sqlx::raw_sql(finish).execute(&mut **transaction).await?;
    let unsettled = sqlx::query_scalar::<_, String>(
        "SELECT id FROM capture WHERE status NOT IN ('ready', 'failed') AND deleted_at IS NULL",
    );
    for id in unsettled.fetch_all(&mut **transaction).await? {
        jobs::enqueue(transaction, &id, true).await?;
    }
    Ok(())
}

impl Location {
    /// All or nothing, and only into a library that is empty.
    pub async fn restore(&self, input: impl Read) -> Result<OriginalCounts> {
        require_own_store(&self.database, &self.store).await?;
        let own_schema = self.schema_version().await?;
        let mut transaction = self.database.begin().await?;
        let used = "SELECT 1 FROM capture UNION ALL SELECT 1 FROM account UNION ALL SELECT 1 FROM pack WHERE builtin = 0 UNION ALL SELECT 1 FROM layout UNION ALL SELECT 1 FROM derived_counter LIMIT 1";
        ensure!(
            sqlx::query(used).fetch_optional(&mut *transaction).await?.is_none(),
            "this library is not empty. Restore into a new --data or --database."
        );
        let mut archive = tar::Archive::new(input);
        let mut entries = archive.entries()?;
        let manifest = entries.next().and_then(io::Result::ok).context(DAMAGED_ARCHIVE)?;
        let schema = schema_of(manifest).context("it is no backup of tracedock")?;
        ensure!(schema <= own_schema, "a newer tracedock wrote it. Restore it with that one.");

        let file = self.store.spool_file()?;
        let staging = database::create_at_version(file.path(), schema).await?;
        let counts = self.unpack(entries, &staging).await?;
        database::upgrade(&staging).await?;
        copy_rows(&staging, &mut transaction).await?;
        staging.close().await;
        transaction.commit().await?;
        Ok(counts)
    }

    /// Puts the rows into `staging`, and the originals into the store.
    async fn unpack(
        &self,
        entries: tar::Entries<'_, impl Read>,
        staging: &AnyPool,
    ) -> Result<OriginalCounts> {
        let tables = tables_of(staging).await?;
        let mut transaction = staging.begin().await?;
        clear(&mut transaction, &tables).await?;
        let mut seen = BTreeSet::new();
        let mut counts = OriginalCounts::default();
        for entry in entries {
            let mut entry = entry.ok().context(DAMAGED_ARCHIVE)?;
            let name = entry.path()?.to_string_lossy().into_owned();
            let table = tables.iter().find(|table| name == format!("tables/{table}.jsonl"));
            match (table, name.split_once('/')) {
                (Some(table), _) => {
                    for line in io::BufReader::new(entry).lines() {
                        let row =
                            serde_json::from_str(&line?).with_context(|| format!("{name} is damaged"))?;
                        insert(&mut transaction, table, row).await?;
                    }
                }
                (_, Some(("originals", sha256))) => {
                    let received = self.receive(&mut entry).await?;
                    ensure!(
                        received.sha256 == sha256,
                        "the original {sha256} in it is damaged or cut short. Copy it again"
                    );
                    self.store.put(&original_key(sha256), received.path).await?;
                    counts.count += 1;
                }
                (_, Some(("damaged", sha256))) if hex::decode(sha256).is_ok_and(|hash| hash.len() == 32) => {
                    // The store may hold a copy that has been repaired since.
                    if !self.store.has(&original_key(sha256)).await? {
                        self.store.put(&original_key(sha256), self.receive(&mut entry).await?.path).await?;
                    }
                    counts.damaged += 1;
                    counts.count += 1;
                    seen.insert(format!("originals/{sha256}"));
                }
                (_, Some(("missing", sha256))) => {
                    let fail = sqlx::query_as(
                        "UPDATE capture SET status = 'failed', verdict = NULL, error_code = $2, idempotency_key = NULL
                         WHERE sha256 = $1 RETURNING id, name",
                    );
                    counts
                        .missing
                        .extend(fail.bind(sha256).bind(ORIGINAL_LOST).fetch_all(&mut *transaction).await?);
                    seen.insert(format!("originals/{sha256}"));
                }
                (_, Some(("purged", sha256))) => {
                    let purge = sqlx::query_as("DELETE FROM capture WHERE sha256 = $1 RETURNING id, name");
                    counts.purged.extend(purge.bind(sha256).fetch_all(&mut *transaction).await?);
                }
                _ => bail!("it holds {name}, which is no part of a backup"),
            }
            seen.insert(name);
        }
        let find = sqlx::query_scalar("SELECT DISTINCT sha256 FROM capture");
        let hashes: Vec<String> = find.fetch_all(&mut *transaction).await?;
        let mut wanted: Vec<_> = tables.iter().map(|table| format!("tables/{table}.jsonl")).collect();
        wanted.extend(hashes.iter().map(|sha256| format!("originals/{sha256}")));
        if let Some(missing) = wanted.iter().find(|name| !seen.contains(*name)) {
            bail!("it is cut short, and lacks {missing}. Copy it again");
        }
        transaction.commit().await?;
        Ok(counts)
    }

    async fn receive(&self, content: &mut impl Read) -> Result<Received> {
        let mut upload = self.store.begin_upload()?;
        let mut chunk = vec![0; 1 << 20];
        while let length @ 1.. = content.read(&mut chunk)? {
            upload.write(&chunk[..length]).await?;
        }
        Ok(upload.finish().await?)
    }
}
