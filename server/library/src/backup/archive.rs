//! A whole library as one tar file, which any kind of database and store can take back.
//!
//! It holds `backup.json`, then `tables/NAME.jsonl` with an object for each row, then `originals/SHA256`. An
//! original that no longer had that hash is `damaged/SHA256`.

use super::location::Location;
use crate::jobs;
use crate::storage::{Received, hash_rest, original_key};
use anyhow::{Context, Result, bail, ensure};
use futures_util::TryStreamExt;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};
use sqlx::any::AnyRow;
use sqlx::{Any, AssertSqlSafe, Column, Row, Transaction};
use std::collections::BTreeSet;
use std::io::{self, BufRead, Read, Seek, Write};
use std::path::Path;

const MANIFEST: &str = "backup.json";
/// Each after those that it refers to.
const TABLES: [&str; 15] = [
    "project",
    "pack",
    "pack_version",
    "project_pack",
    "account",
    "member",
    "token",
    "capture",
    "label",
    "report",
    "comment",
    "share",
    "short_link",
    "layout",
    "audit",
];

/// The originals in a backup.
pub struct OriginalCounts {
    pub count: u64,
    pub damaged: u64,
}

impl Location {
    async fn schema_version(&self) -> Result<i64> {
        Ok(sqlx::query_scalar("SELECT max(version) FROM _sqlx_migrations").fetch_one(&self.database).await?)
    }

    /// Servers may run meanwhile.
    pub async fn back_up(&self, out: impl Write) -> Result<OriginalCounts> {
        let mut archive = tar::Builder::new(out);
        let mut append = |name: &str, size: u64, content: &mut dyn Read| {
            let mut header = tar::Header::new_gnu();
            header.set_size(size);
            header.set_mode(0o600);
            archive.append_data(&mut header, name, content)
        };
        let manifest = json!({ "schema": self.schema_version().await? }).to_string();
        append(MANIFEST, manifest.len() as u64, &mut manifest.as_bytes())?;
        let mut snapshot = self.database.begin().await?;
        if snapshot.backend_name() == "PostgreSQL" {
            sqlx::query("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ").execute(&mut *snapshot).await?;
        }
        for table in TABLES {
            let mut lines = io::BufWriter::new(self.store.spool_file()?);
            let mut rows = sqlx::query(AssertSqlSafe(format!("SELECT * FROM {table}"))).fetch(&mut *snapshot);
            while let Some(row) = rows.try_next().await? {
                writeln!(lines, "{}", object_of(&row)?)?;
            }
            let size = lines.stream_position()?;
            let mut file = lines.into_inner()?;
            file.rewind()?;
            append(&format!("tables/{table}.jsonl"), size, &mut file)?;
        }
        let hashes: Vec<String> =
            sqlx::query_scalar("SELECT DISTINCT sha256 FROM capture").fetch_all(&mut *snapshot).await?;
        snapshot.commit().await?;
        let mut damaged = 0;
        for sha256 in &hashes {
            let key = original_key(sha256);
            let spool = self.store.spool_file()?;
            let fetched = match self.store.local_path(&key) {
                Some(path) => std::fs::File::open(path).map_err(Into::into),
                None => self
                    .store
                    .download(&key, spool.path().parent().unwrap_or(Path::new(".")))
                    .await
                    .and_then(|path| Ok(std::fs::File::open(path)?)),
            };
            let mut file = fetched.with_context(|| format!("the original {sha256} cannot be read. Check --store; if it was just purged, run this again"))?;
            let is_sound = hash_rest(Sha256::new(), &mut file)? == *sha256;
            damaged += u64::from(!is_sound);
            file.rewind()?;
            let folder = if is_sound { "originals" } else { "damaged" };
            append(&format!("{folder}/{sha256}"), file.metadata()?.len(), &mut file)?;
        }
        archive.into_inner()?.flush()?;
        Ok(OriginalCounts { count: hashes.len() as u64, damaged })
    }

    /// All or nothing, and only into a library that is empty.
    pub async fn restore(&self, input: impl Read) -> Result<OriginalCounts> {
        let own_schema = self.schema_version().await?;
        let mut transaction = self.database.begin().await?;
        let used = "SELECT 1 FROM capture UNION ALL SELECT 1 FROM account UNION ALL SELECT 1 FROM pack WHERE builtin = 0 UNION ALL SELECT 1 FROM layout LIMIT 1";
        ensure!(
            sqlx::query(used).fetch_optional(&mut *transaction).await?.is_none(),
            "this library is not empty. Restore into a new --data or --database."
        );
        for table in TABLES.iter().rev() {
            sqlx::query(AssertSqlSafe(format!("DELETE FROM {table}"))).execute(&mut *transaction).await?;
        }
        let mut archive = tar::Archive::new(input);
        let mut seen = BTreeSet::new();
        let mut damaged = 0;
        for entry in archive.entries()? {
            let mut entry = entry.ok().context("it is no tar file, or is cut short")?;
            let name = entry.path()?.to_string_lossy().into_owned();
            let table = TABLES.into_iter().find(|table| name == format!("tables/{table}.jsonl"));
            match (table, name.split_once('/')) {
                _ if seen.is_empty() => {
                    let schema = serde_json::from_reader::<_, Value>(&mut entry)
                        .ok()
                        .filter(|_| name == MANIFEST)
                        .and_then(|manifest| manifest["schema"].as_i64());
                    ensure!(
                        schema.context("it is no backup of tracedock")? <= own_schema,
                        "a newer tracedock wrote it. Restore it with that one."
                    );
                }
                (Some(table), _) => {
                    for line in io::BufReader::new(entry).lines() {
                        insert(
                            &mut transaction,
                            table,
                            serde_json::from_str(&line?).with_context(|| format!("{name} is damaged"))?,
                        )
                        .await?;
                    }
                }
                (_, Some(("originals", sha256))) => {
                    let received = self.receive(&mut entry).await?;
                    ensure!(
                        received.sha256 == sha256,
                        "the original {sha256} in it is damaged or cut short. Copy it again"
                    );
                    self.store.put(&original_key(sha256), received.path).await?;
                }
                (_, Some(("damaged", sha256))) if hex::decode(sha256).is_ok_and(|hash| hash.len() == 32) => {
                    // The store may hold a copy that has been repaired since.
                    if !self.store.has(&original_key(sha256)).await? {
                        self.store.put(&original_key(sha256), self.receive(&mut entry).await?.path).await?;
                    }
                    damaged += 1;
                    seen.insert(format!("originals/{sha256}"));
                }
                _ => bail!("it holds {name}, which is no part of a backup"),
            }
            seen.insert(name);
        }
        let hashes: Vec<String> =
            sqlx::query_scalar("SELECT DISTINCT sha256 FROM capture").fetch_all(&mut *transaction).await?;
        let wanted = TABLES
            .iter()
            .map(|table| format!("tables/{table}.jsonl"))
            .chain(hashes.iter().map(|sha256| format!("originals/{sha256}")));
        if let Some(missing) = wanted.into_iter().find(|name| !seen.contains(name)) {
            bail!("it is cut short, and lacks {missing}. Copy it again");
        }
        let finish = "UPDATE capture SET index_build = NULL; DELETE FROM original;
            INSERT INTO original (sha256, claims, claimed_at) SELECT DISTINCT sha256, 0, 0 FROM capture";
        sqlx::raw_sql(finish).execute(&mut *transaction).await?;
        let unsettled = sqlx::query_scalar::<_, String>(
            "SELECT id FROM capture WHERE status NOT IN ('ready', 'failed') AND deleted_at IS NULL",
        );
        for id in unsettled.fetch_all(&mut *transaction).await? {
            jobs::enqueue(&mut transaction, &id, true).await?;
        }
        transaction.commit().await?;
        Ok(OriginalCounts { count: hashes.len() as u64, damaged })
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

/// Every column is a whole number or text. Nulls are left out.
fn object_of(row: &AnyRow) -> Result<Value> {
    let mut object = Map::new();
    for (index, column) in row.columns().iter().enumerate() {
        let value = match row.try_get::<Option<i64>, _>(index) {
            Ok(number) => number.map(Value::from),
            Err(_) => row.try_get::<Option<String>, _>(index)?.map(Value::from),
        };
        object.extend(value.map(|value| (column.name().to_owned(), value)));
    }
    Ok(object.into())
}

async fn insert(transaction: &mut Transaction<'_, Any>, table: &str, row: Map<String, Value>) -> Result<()> {
    let is_column = |name: &String| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    ensure!(row.keys().all(is_column), "a row of {table} in it is damaged");
    let (columns, places): (Vec<_>, Vec<_>) =
        (1..).zip(row.keys()).map(|(place, name)| (name.as_str(), format!("${place}"))).unzip();
    let statement = sqlx::query(AssertSqlSafe(format!(
        "INSERT INTO {table} ({}) VALUES ({})",
        columns.join(", "),
        places.join(", ")
    )));
    let bound = row.values().fold(statement, |statement, value| match value.as_i64() {
        Some(number) => statement.bind(number),
        None => statement.bind(value.as_str().unwrap_or_default()),
    });
    bound
        .execute(&mut **transaction)
        .await
        .with_context(|| format!("a row of {table} in it cannot be stored"))?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn every_table_is_backed_up_or_known_to_be_transient() {
        let transient = [
            "_sqlx_migrations",
            "job",
            "original",
            "password_attempt",
            "pinned_result",
            "session",
            "summary",
            "ticket",
            "upload",
            "upload_part",
        ];
        let folder = tempfile::tempdir().unwrap();
        let location = Location::open(None, None, folder.path()).await.unwrap();
        let find = sqlx::query_scalar("SELECT name FROM sqlite_master WHERE type = 'table'");
        let tables: Vec<String> = find.fetch_all(&location.database).await.unwrap();
        assert_eq!(
            tables.iter().map(String::as_str).collect::<BTreeSet<_>>(),
            TABLES.into_iter().chain(transient).collect()
        );
    }
}
