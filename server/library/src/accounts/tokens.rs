//! Tokens, with which scripts act for an account.

use super::caller::Person;
use super::state::{Accounts, hash_of};
use crate::clock::{DAY_MS, now_ms};
use crate::error::{Error, Result};
use crate::random::{new_secret, random_id};
use sqlx::Row;
use sqlx::any::AnyRow;
use tracedock_shared::team::{Account, NewToken, Token, TokenScope};
use tracedock_shared::text::{one_line, shortened};

/// Lets a scanner of leaked secrets know one.
const PREFIX: &str = "tdk_";
const MAX_NAME: usize = 100;
/// `used_at` is no finer than this, which saves a write on most requests.
const USE_STEP_MS: i64 = 60_000;

macro_rules! select_tokens {
    ($rest:literal) => {
        sqlx::query(concat!(
            "SELECT token.*, account.name AS account FROM token JOIN account ON account.id = account_id ",
            $rest
        ))
    };
}

fn token_of(row: &AnyRow) -> Result<Token> {
    Ok(Token {
        id: row.try_get("id")?,
        name: row.try_get("name")?,
        account: row.try_get("account")?,
        scope: TokenScope::named(&row.try_get::<String, _>("scope")?).unwrap_or(TokenScope::Upload),
        project: row.try_get("project")?,
        created_at: row.try_get("created_at")?,
        expires_at: row.try_get("expires_at")?,
        used_at: row.try_get("used_at")?,
        secret: None,
    })
}

impl Accounts {
    pub async fn add_token(&self, account: &Account, new: NewToken) -> Result<Token> {
        let name = shortened(one_line(&new.name).trim(), MAX_NAME).into_owned();
        if name.is_empty() {
            return Err(Error::Invalid("Give the token a name that says where it is used.".to_owned()));
        }
        let id = random_id();
        let secret = format!("{PREFIX}{}", new_secret());
        let created_at = now_ms();
        let expires_at = new.days.map(|days| created_at + i64::from(days) * DAY_MS);
        let insert = sqlx::query(
            "INSERT INTO token (id, hash, account_id, name, project, scope, created_at, expires_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)",
        );
        let insert = insert.bind(&id).bind(hash_of(&secret)).bind(&account.id).bind(&name).bind(&new.project);
        insert.bind(new.scope.as_str()).bind(created_at).bind(expires_at).execute(&self.database).await?;
        let account = account.name.clone();
        let scope = new.scope;
        let project = new.project;
        Ok(Token {
            id,
            name,
            account,
            scope,
            project,
            created_at,
            expires_at,
            used_at: None,
            secret: Some(secret),
        })
    }

    /// Everyone's, the newest first.
    pub async fn tokens(&self) -> Result<Vec<Token>> {
        select_tokens!("ORDER BY token.created_at DESC")
            .fetch_all(&self.database)
            .await?
            .iter()
            .map(token_of)
            .collect()
    }

    pub async fn revoke_token(&self, token: &Token) -> Result<()> {
        Ok(sqlx::query("DELETE FROM token WHERE id = $1")
            .bind(&token.id)
            .execute(&self.database)
            .await
            .map(drop)?)
    }

    pub async fn of_token(&self, secret: &str) -> Result<Option<Person>> {
        let find = select_tokens!("WHERE hash = $1 AND (expires_at IS NULL OR expires_at > $2)");
        let Some(row) = find.bind(hash_of(secret)).bind(now_ms()).fetch_optional(&self.database).await?
        else {
            return Ok(None);
        };
        let token = token_of(&row)?;
        if token.used_at.is_none_or(|used_at| used_at < now_ms() - USE_STEP_MS) {
            sqlx::query("UPDATE token SET used_at = $1 WHERE id = $2")
                .bind(now_ms())
                .bind(&token.id)
                .execute(&self.database)
                .await?;
        }
        self.person(self.named(&token.account).await?, Some(token)).await
    }
}
