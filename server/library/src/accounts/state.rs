//! The state that the operations on accounts share.

use crate::error::Result;
use sha2::{Digest, Sha256};
use sqlx::AnyPool;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub struct Accounts {
    pub(super) database: AnyPool,
    /// The last admin cannot be deleted, so once this is true it stays so.
    exist: AtomicBool,
}

impl Accounts {
    pub fn new(database: AnyPool) -> Self {
        Self { database, exist: AtomicBool::new(false) }
    }

    /// The command line may add the first while the server runs.
    pub async fn exist(&self) -> Result<bool> {
        if !self.exist.load(Relaxed) {
            let any = sqlx::query("SELECT 1 FROM account LIMIT 1").fetch_optional(&self.database).await?;
            self.exist.fetch_or(any.is_some(), Relaxed);
        }
        Ok(self.exist.load(Relaxed))
    }
}

/// A secret of that length cannot be guessed, so a quick hash is enough.
pub(super) fn hash_of(secret: &str) -> String {
    hex::encode(Sha256::digest(secret))
}
