//! Each original is stored once, under its SHA-256, for as long as a capture of any project has it.

use crate::background;
use crate::clock::{DAY_MS, now_ms};
use crate::error::{Error, ORIGINAL_LOST, Result};
use crate::library::Library;
use crate::storage::{Received, hash_rest, original_key};
use crate::worker::Original;
use bytes::Bytes;
use futures_util::stream::BoxStream;
use sha2::{Digest, Sha256};
use sqlx::AnyExecutor;
use tracedock_shared::api::Capture;

/// A claim that is older than this was a server's that died.
const CLAIM_MS: i64 = DAY_MS;

pub async fn release(database: impl AnyExecutor<'_>, sha256: &str) -> Result<()> {
    sqlx::query("UPDATE original SET claims = claims - 1 WHERE sha256 = $1")
        .bind(sha256)
        .execute(database)
        .await?;
    Ok(())
}

impl Library {
    /// It is written even if it is there already, so that the time does not tell what another project holds.
    pub(crate) async fn claim_and_store(&self, received: Received) -> Result<()> {
        let claim = sqlx::query(
            "INSERT INTO original (sha256, claims, claimed_at) VALUES ($1, 1, $2)
             ON CONFLICT (sha256) DO UPDATE SET claims = original.claims + 1, claimed_at = $2",
        );
        claim.bind(&received.sha256).bind(now_ms()).execute(&self.database).await?;
        self.store.put(&original_key(&received.sha256), received.path).await?;
        let waiting =
            sqlx::query_scalar::<_, String>("SELECT id FROM capture WHERE sha256 = $1 AND error_code = $2");
        for id in waiting.bind(&received.sha256).bind(ORIGINAL_LOST).fetch_all(&self.database).await? {
            self.try_again_if_failed(&id).await?;
        }
        Ok(())
    }

    /// The row stays locked until the file is gone, so an upload of the same bytes waits and then writes them again.
    pub(crate) async fn remove_if_unused(&self, sha256: &str) -> Result<()> {
        let mut transaction = self.database.begin().await?;
        sqlx::query("UPDATE original SET claims = claims WHERE sha256 = $1")
            .bind(sha256)
            .execute(&mut *transaction)
            .await?;
        let delete = sqlx::query(
            "DELETE FROM original WHERE sha256 = $1 AND (claims <= 0 OR claimed_at < $2)
             AND NOT EXISTS (SELECT 1 FROM capture WHERE sha256 = $1)",
        );
        if delete.bind(sha256).bind(now_ms() - CLAIM_MS).execute(&mut *transaction).await?.rows_affected() > 0
        {
            self.store.delete(&original_key(sha256)).await?;
        }
        Ok(transaction.commit().await?)
    }

    pub async fn original(
        &self,
        capture: &Capture,
    ) -> Result<BoxStream<'static, object_store::Result<Bytes>>> {
        self.store.read(&original_key(&capture.sha256)).await
    }

    /// An index made from bytes that are corrupt would pass for the one that was checked.
    pub(crate) async fn verified_original_of(&self, capture: &Capture) -> Result<Original> {
        let original = self.original_of(capture).await?;
        let is_sound = match std::fs::File::open(&original.path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => false,
            file => background::run(|| hash_rest(Sha256::new(), &mut file?)).await? == capture.sha256,
        };
        if is_sound { Ok(original) } else { Err(Error::OriginalLost) }
    }

    /// On this machine's disk: from S3 it is fetched into the cache.
    pub(crate) async fn original_of(&self, capture: &Capture) -> Result<Original> {
        let key = original_key(&capture.sha256);
        let path = self.store.local_path(&key).unwrap_or_else(|| self.indexes.part(&capture.id, "original"));
        if self.store.local_path(&key).is_none() && !path.exists() {
            let fetched = self.store.download(&key, &self.scratch).await?;
            self.indexes.touch(&capture.id)?;
            fetched.persist(&path).map_err(std::io::Error::from)?;
            self.count_cached(&capture.id).await?;
        }
        Ok(Original { path, name: capture.name.clone() })
    }
}
