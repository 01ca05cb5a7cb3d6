//! A whole library as one tar file, which any kind of database and store can take back.
//!
//! It holds `backup.json`, then `tables/NAME.jsonl` with an object for each row, then `originals/SHA256`. An
//! original that no longer had that hash is `damaged/SHA256`. One that was not in the store is an empty
//! `missing/SHA256`, or `purged/SHA256` where its captures were purged after the rows were read.

use super::location::Location;
use super::rows::{TABLES, object_of};
use crate::error::Error;
use crate::storage::{hash_rest, original_key, require_own_store};
use anyhow::{Context, Result};
use futures_util::TryStreamExt;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use sqlx::AssertSqlSafe;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Seek, Write};

pub const MANIFEST: &str = "backup.json";

/// The originals in a backup.
#[derive(Default)]
pub struct OriginalCounts {
    pub count: u64,
    /// Those of `count` that no longer had their hash.
    pub damaged: u64,
    /// The id and name of each capture whose original was not in the store.
    pub missing: Vec<(String, String)>,
    /// The same for each capture that was purged while the backup was made.
    pub purged: Vec<(String, String)>,
}

impl Location {
    /// Servers may run meanwhile.
    pub async fn back_up(&self, out: impl Write) -> Result<OriginalCounts> {
        require_own_store(&self.database, &self.store).await?;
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
        let find = sqlx::query_as::<_, (String, String, String)>(
            "SELECT sha256, id, name FROM capture ORDER BY created_at",
        );
        let mut originals = BTreeMap::<String, Vec<_>>::new();
        for (sha256, id, name) in find.fetch_all(&mut *snapshot).await? {
            originals.entry(sha256).or_default().push((id, name));
        }
        snapshot.commit().await?;
        let mut counts = OriginalCounts::default();
        for (sha256, captures) in originals {
            let opened = self.open_original(&sha256).await;
            let Some(mut file) = opened.with_context(|| format!("the original {sha256} cannot be read"))?
            else {
                let still_there = sqlx::query("SELECT 1 FROM capture WHERE sha256 = $1").bind(&sha256);
                let (folder, list) = match still_there.fetch_optional(&self.database).await? {
                    Some(_) => ("missing", &mut counts.missing),
                    None => ("purged", &mut counts.purged),
                };
                list.extend(captures);
                append(&format!("{folder}/{sha256}"), 0, &mut io::empty())?;
                continue;
            };
            let is_sound = hash_rest(Sha256::new(), &mut file)? == sha256;
            counts.count += 1;
            counts.damaged += u64::from(!is_sound);
            file.rewind()?;
            let folder = if is_sound { "originals" } else { "damaged" };
            append(&format!("{folder}/{sha256}"), file.metadata()?.len(), &mut file)?;
        }
        archive.into_inner()?.flush()?;
        Ok(counts)
    }

    /// `None` if the store lacks it.
    async fn open_original(&self, sha256: &str) -> Result<Option<File>> {
        let key = original_key(sha256);
        let opened = match self.store.local_path(&key) {
            Some(path) => File::open(path),
            None => match self.store.download(&key, self.store.spool()).await {
                Err(Error::Store(object_store::Error::NotFound { .. })) => return Ok(None),
                path => File::open(path?),
            },
        };
        match opened {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            file => Ok(Some(file?)),
        }
    }
}
