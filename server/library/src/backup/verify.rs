//! Reads each original back, and compares it with the hash that names it.

use super::location::Location;
use crate::error::{Error, Result};
use crate::storage::original_key;
use futures_util::TryStreamExt;
use sha2::{Digest, Sha256};

pub struct BadOriginal {
    pub key: String,
    pub is_missing: bool,
    /// The id and name of each capture that has it, deleted ones too.
    pub captures: Vec<(String, String)>,
}

impl Location {
    async fn hash_of(&self, key: &str) -> Result<String> {
        let mut bytes = self.store.read(key).await?;
        let mut hash = Sha256::new();
        while let Some(chunk) = bytes.try_next().await? {
            hash.update(&chunk);
        }
        Ok(hex::encode(hash.finalize()))
    }

    /// Servers may run meanwhile. Returns the number of originals.
    pub async fn verify(&self, mut report: impl FnMut(BadOriginal) -> std::io::Result<()>) -> Result<usize> {
        let hashes: Vec<String> = sqlx::query_scalar("SELECT DISTINCT sha256 FROM capture ORDER BY 1")
            .fetch_all(&self.database)
            .await?;
        for sha256 in &hashes {
            let key = original_key(sha256);
            let is_missing = match self.hash_of(&key).await {
                Ok(found) if found == *sha256 => continue,
                Ok(_) => false,
                Err(Error::Store(object_store::Error::NotFound { .. })) => true,
                Err(error) => return Err(error),
            };
            let find = sqlx::query_as("SELECT id, name FROM capture WHERE sha256 = $1 ORDER BY created_at")
                .bind(sha256);
            let captures = find.fetch_all(&self.database).await?;
            // Or the same upload again would count as a retry, and send nothing.
            let forget = sqlx::query("UPDATE capture SET idempotency_key = NULL WHERE sha256 = $1");
            forget.bind(sha256).execute(&self.database).await?;
            // With none, it has just been purged.
            if !captures.is_empty() {
                report(BadOriginal { key, is_missing, captures })?;
            }
        }
        Ok(hashes.len())
    }
}
