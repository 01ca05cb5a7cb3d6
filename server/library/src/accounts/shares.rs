//! Links that let anyone who has them read one capture.

use super::caller::Caller;
use super::state::{Accounts, hash_of};
use crate::clock::{HOUR_MS, now_ms};
use crate::error::{Error, Result};
use crate::random::{new_secret, random_id};
use tracedock_shared::team::{NewShare, SHARE_PREFIX, Share};
use tracedock_shared::text::one_line;

const DEFAULT_HOURS: f64 = 7.0 * 24.0;
const MAX_HOURS: f64 = 366.0 * 24.0;

impl Accounts {
    /// Its `url` is relative.
    pub async fn add_share(&self, capture_id: &str, maker: &Caller, new: &NewShare) -> Result<Share> {
        let hours =
            Some(new.hours.unwrap_or(DEFAULT_HOURS)).filter(|hours| *hours > 0.0 && *hours <= MAX_HOURS);
        let hours = hours.ok_or_else(|| {
            Error::Invalid(format!("A share link lasts for more than 0 and at most {MAX_HOURS} hours."))
        })?;
        let id = random_id();
        let secret = format!("{SHARE_PREFIX}{}", &new_secret()[..40]);
        let created_at = now_ms();
        let expires_at = created_at + (hours * HOUR_MS as f64) as i64;
        let allows_original = new.allows_original;
        let account = maker.person().map(|person| &person.account);
        let token_id = if let Caller::Pipeline(token) = maker { Some(token.id.as_str()) } else { None };
        let insert = sqlx::query(
            "INSERT INTO share (id, hash, capture_id, account_id, token_id, allows_original, created_at, expires_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
        );
        let insert = insert
            .bind(&id)
            .bind(hash_of(&secret))
            .bind(capture_id)
            .bind(account.map(|account| account.id.as_str()))
            .bind(token_id);
        insert
            .bind(i64::from(allows_original))
            .bind(created_at)
            .bind(expires_at)
            .execute(&self.database)
            .await?;
        let account = account.map(|account| account.name.clone());
        let url = Some(format!("/c/{secret}"));
        Ok(Share { id, account, allows_original, created_at, expires_at, url })
    }

    pub async fn shares(&self, capture_id: &str) -> Result<Vec<Share>> {
        let find = sqlx::query_as(
            "SELECT share.id, name, allows_original, share.created_at, expires_at FROM share LEFT JOIN account ON account.id = account_id
             WHERE capture_id = $1 AND expires_at > $2 ORDER BY share.created_at",
        );
        let rows: Vec<(String, Option<String>, i64, i64, i64)> =
            find.bind(capture_id).bind(now_ms()).fetch_all(&self.database).await?;
        let share = |(id, account, original, created_at, expires_at)| Share {
            id,
            account,
            allows_original: original == 1,
            created_at,
            expires_at,
            url: None,
        };
        Ok(rows.into_iter().map(share).collect())
    }

    pub async fn revoke_share(&self, capture_id: &str, id: &str) -> Result<()> {
        let delete = sqlx::query("DELETE FROM share WHERE capture_id = $1 AND id = $2")
            .bind(capture_id)
            .bind(one_line(id).into_owned());
        if delete.execute(&self.database).await?.rows_affected() == 0 {
            return Err(Error::NotFound("There is no such share link.".to_owned()));
        }
        Ok(())
    }

    /// The capture, and whether its original may be had. A link ends with its maker's right to make it.
    pub async fn of_share(&self, secret: &str) -> Result<Option<(String, bool)>> {
        let find = sqlx::query_as(
            "SELECT capture_id, allows_original FROM share JOIN capture ON capture.id = capture_id
             LEFT JOIN account ON account.id = share.account_id
             LEFT JOIN project_role ON project_role.account_id = account.id AND project_role.project_id = capture.project_id
             WHERE hash = $1 AND expires_at > $2
               AND (account.id IS NULL OR (is_disabled = 0 AND (is_admin = 1 OR role IN ('member', 'admin'))))",
        );
        let found: Option<(String, i64)> =
            find.bind(hash_of(secret)).bind(now_ms()).fetch_optional(&self.database).await?;
        Ok(found.map(|(capture_id, original)| (capture_id, original == 1)))
    }
}
