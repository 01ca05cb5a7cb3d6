//! Secrets that are good for one use.

use super::state::{Accounts, hash_of};
use crate::clock::now_ms;
use crate::error::Result;
use crate::random::new_secret;

#[derive(Clone, Copy)]
pub enum Purpose {
    FirstAdmin,
    Password,
    SingleSignOn,
}

impl Purpose {
    pub(super) fn code(self) -> &'static str {
        match self {
            Self::FirstAdmin => "first_admin",
            Self::Password => "password",
            Self::SingleSignOn => "single_sign_on",
        }
    }
}

impl Accounts {
    /// Returns the secret.
    pub async fn issue_ticket(
        &self,
        purpose: Purpose,
        subject: &str,
        maker_id: Option<&str>,
        lifetime_ms: i64,
    ) -> Result<String> {
        let secret = new_secret();
        sqlx::query(
            "INSERT INTO ticket (hash, purpose, subject, expires_at, maker_id) VALUES ($1, $2, $3, $4, $5)",
        )
        .bind(hash_of(&secret))
        .bind(purpose.code())
        .bind(subject)
        .bind(now_ms() + lifetime_ms)
        .bind(maker_id)
        .execute(&self.database)
        .await?;
        Ok(secret)
    }

    pub(super) async fn is_redeemable(&self, purpose: Purpose, secret: &str) -> Result<bool> {
        let find = sqlx::query("SELECT 1 FROM ticket WHERE hash = $1 AND purpose = $2 AND expires_at > $3");
        let find = find.bind(hash_of(secret)).bind(purpose.code()).bind(now_ms());
        Ok(find.fetch_optional(&self.database).await?.is_some())
    }

    /// Uses the ticket up, and returns its subject.
    pub async fn redeem(&self, purpose: Purpose, secret: &str) -> Result<Option<String>> {
        let take = sqlx::query_scalar(
            "DELETE FROM ticket WHERE hash = $1 AND purpose = $2 AND expires_at > $3 RETURNING subject",
        );
        let take = take.bind(hash_of(secret)).bind(purpose.code()).bind(now_ms());
        Ok(take.fetch_all(&self.database).await?.pop())
    }
}
