//! A whole library as one tar file, which any kind of database and store can take back.
//!
//! It holds `backup.json`, then `tables/NAME.jsonl` with an object for each row, then `originals/SHA256`. An
//! original that no longer had that hash is `damaged/SHA256`.

use super::location::Location;
use super::rows::{TABLES, object_of};
use crate::storage::{hash_rest, original_key};
use anyhow::{Context, Result};
use futures_util::TryStreamExt;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use sqlx::AssertSqlSafe;
use std::io::{self, Read, Seek, Write};
use std::path::Path;

pub const MANIFEST: &str = "backup.json";

/// The originals in a backup.
pub struct OriginalCounts {
    pub count: u64,
    pub damaged: u64,
}

impl Location {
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
                writeln!(lines, "{}", Value::from(object_of(&row)?))?;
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
}
