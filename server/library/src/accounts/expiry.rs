//! Removes secrets and counts that are past their time.

use super::passwords::ATTEMPT_WINDOW_MS;
use super::state::Accounts;
use crate::clock::now_ms;
use crate::error::Result;

impl Accounts {
    pub async fn forget_expired(&self) -> Result<()> {
        let statements = [
            ("DELETE FROM session WHERE expires_at < $1", 0),
            ("DELETE FROM ticket WHERE expires_at < $1", 0),
            ("DELETE FROM share WHERE expires_at < $1", 0),
            ("DELETE FROM password_attempt WHERE created_at < $1", ATTEMPT_WINDOW_MS),
        ];
        for (statement, age) in statements {
            sqlx::query(statement).bind(now_ms() - age).execute(&self.database).await?;
        }
        Ok(())
    }
}
