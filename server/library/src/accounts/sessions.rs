//! Browsers that are signed in.

use super::caller::Person;
use super::people::account_of;
use super::state::{Accounts, hash_of};
use crate::clock::{DAY_MS, now_ms};
use crate::error::{Error, Result};
use crate::random::new_secret;
use tracedock_shared::team::{Account, Role, Token};

pub const SESSION_MS: i64 = 14 * DAY_MS;

impl Accounts {
    /// Returns the cookie's value.
    pub async fn begin_session(&self, account: &Account) -> Result<String> {
        if account.is_disabled {
            return Err(Error::Forbidden("This account is disabled. Ask an admin.".to_owned()));
        }
        let secret = new_secret();
        let insert = sqlx::query("INSERT INTO session (hash, account_id, expires_at) VALUES ($1, $2, $3)");
        insert
            .bind(hash_of(&secret))
            .bind(&account.id)
            .bind(now_ms() + SESSION_MS)
            .execute(&self.database)
            .await?;
        Ok(secret)
    }

    pub async fn end_session(&self, secret: &str) -> Result<()> {
        Ok(sqlx::query("DELETE FROM session WHERE hash = $1")
            .bind(hash_of(secret))
            .execute(&self.database)
            .await
            .map(drop)?)
    }

    pub async fn of_session(&self, secret: &str) -> Result<Option<Person>> {
        let find = sqlx::query(
            "SELECT account.* FROM session JOIN account ON id = account_id WHERE hash = $1 AND expires_at > $2",
        );
        match find.bind(hash_of(secret)).bind(now_ms()).fetch_optional(&self.database).await? {
            Some(row) => self.person(account_of(&row)?, None).await,
            None => Ok(None),
        }
    }

    pub(super) async fn person(&self, account: Account, token: Option<Token>) -> Result<Option<Person>> {
        if account.is_disabled {
            return Ok(None);
        }
        let find = sqlx::query_as(
            "SELECT name, role FROM project_role JOIN project ON id = project_id WHERE account_id = $1
             AND project_id NOT IN (SELECT project_id FROM token_exclusion WHERE token_id = $2)",
        );
        let find = find.bind(&account.id).bind(token.as_ref().map_or("", |token| &token.id));
        let rows: Vec<(String, String)> = find.fetch_all(&self.database).await?;
        let mut roles: Vec<_> =
            rows.into_iter().filter_map(|(project, role)| Some((project, Role::named(&role)?))).collect();
        // Of several roles in one project, the map keeps the last.
        roles.sort();
        Ok(Some(Person { account, roles: roles.into_iter().collect(), token }))
    }
}
