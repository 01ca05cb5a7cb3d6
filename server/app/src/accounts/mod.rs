//! Who people are, what they may do, and what they did.

mod audit;
mod caller;
mod oidc;
mod passwords;
mod people;
mod sessions;
mod shares;
mod tokens;

pub use caller::{Caller, Person};
pub use oidc::{Provider, ProviderSettings};
pub use sessions::SESSION_MS;

use crate::library::{Result, now_ms};
use sha2::{Digest, Sha256};
use sqlx::AnyPool;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const HOUR_MS: i64 = 3_600_000;
pub const DAY_MS: i64 = 24 * HOUR_MS;

pub struct Accounts {
    database: AnyPool,
    /// Accounts are never removed, so once this is true it stays so.
    exist: AtomicBool,
}

/// 256 random bits.
fn new_secret() -> String {
    hex::encode(crate::library::random_bytes::<32>())
}

/// A secret of that length cannot be guessed, so a quick hash is enough.
fn hash_of(secret: &str) -> String {
    hex::encode(Sha256::digest(secret))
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

    pub async fn forget_expired(&self) -> Result<()> {
        let statements = [
            ("DELETE FROM session WHERE expires_at < $1", 0),
            ("DELETE FROM ticket WHERE expires_at < $1", 0),
            ("DELETE FROM share WHERE expires_at < $1", 0),
            ("DELETE FROM password_attempt WHERE created_at < $1", passwords::ATTEMPT_WINDOW_MS),
        ];
        for (statement, age) in statements {
            sqlx::query(statement).bind(now_ms() - age).execute(&self.database).await?;
        }
        Ok(())
    }
}
