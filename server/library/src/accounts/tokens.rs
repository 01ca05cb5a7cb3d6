//! Tokens, with which scripts act for an account or for a project.

use super::caller::Caller;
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
            "SELECT token.*, coalesce(account.name, '') AS account, project.name AS project FROM token
             LEFT JOIN account ON account.id = maker_id LEFT JOIN project ON project.id = project_id ",
            $rest
        ))
    };
}

fn token_of(row: &AnyRow) -> Result<Token> {
    Ok(Token {
        id: row.try_get("id")?,
        name: row.try_get("name")?,
        account: row.try_get("account")?,
        belongs_to_project: row.try_get::<Option<String>, _>("account_id")?.is_none(),
        scope: TokenScope::named(&row.try_get::<String, _>("scope")?).unwrap_or(TokenScope::Upload),
        project: row.try_get("project")?,
        lost_projects: Vec::new(),
        created_at: row.try_get("created_at")?,
        expires_at: row.try_get("expires_at")?,
        used_at: row.try_get("used_at")?,
        secret: None,
    })
}

impl Accounts {
    pub async fn add_token(&self, maker: &Account, new: NewToken) -> Result<Token> {
        let name = shortened(one_line(&new.name).trim(), MAX_NAME).into_owned();
        if name.is_empty() {
            return Err(Error::Invalid("Give the token a name that says where it is used.".to_owned()));
        }
        // With the scope admin, a maker who has left could use it to give themselves a role again.
        if new.belongs_to_project && (new.project.is_none() || new.scope == TokenScope::Admin) {
            return Err(Error::Invalid(
                "A project's token names its project, and has the scope upload, read or write.".to_owned(),
            ));
        }
        let project_id: Option<String> = match &new.project {
            Some(project) => {
                let find = sqlx::query_scalar("SELECT id FROM project WHERE name = $1")
                    .bind(one_line(project).into_owned());
                Some(find.fetch_optional(&self.database).await?.ok_or(Error::NoSuchProject)?)
            }
            None => None,
        };
        let id = random_id();
        let secret = format!("{PREFIX}{}", new_secret());
        let created_at = now_ms();
        sqlx::query(
            "INSERT INTO token (id, hash, account_id, maker_id, name, project_id, scope, created_at, expires_at)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
        )
        .bind(&id)
        .bind(hash_of(&secret))
        .bind(if new.belongs_to_project { None } else { Some(maker.id.as_str()) })
        .bind(&maker.id)
        .bind(name)
        .bind(project_id)
        .bind(new.scope.as_str())
        .bind(created_at)
        .bind(new.days.map(|days| created_at + i64::from(days) * DAY_MS))
        .execute(&self.database)
        .await?;
        let row = select_tokens!("WHERE token.id = $1").bind(id).fetch_one(&self.database).await?;
        Ok(Token { secret: Some(secret), ..token_of(&row)? })
    }

    /// Everyone's, the newest first.
    pub async fn tokens(&self) -> Result<Vec<Token>> {
        let rows = select_tokens!("ORDER BY token.created_at DESC").fetch_all(&self.database).await?;
        let mut tokens = rows.iter().map(token_of).collect::<Result<Vec<_>>>()?;
        let find = sqlx::query_as::<_, (String, String)>(
            "SELECT token_id, name FROM token_exclusion JOIN project ON project.id = project_id ORDER BY name",
        );
        for (token_id, project) in find.fetch_all(&self.database).await? {
            if let Some(token) = tokens.iter_mut().find(|token| token.id == token_id) {
                token.lost_projects.push(project);
            }
        }
        Ok(tokens)
    }

    pub async fn revoke_token(&self, token: &Token) -> Result<()> {
        Ok(sqlx::query("DELETE FROM token WHERE id = $1")
            .bind(&token.id)
            .execute(&self.database)
            .await
            .map(drop)?)
    }

    pub async fn of_token(&self, secret: &str) -> Result<Option<Caller>> {
        let find = select_tokens!("WHERE hash = $1 AND (expires_at IS NULL OR expires_at > $2)");
        let Some(row) = find.bind(hash_of(secret)).bind(now_ms()).fetch_optional(&self.database).await?
        else {
            return Ok(None);
        };
        let token = token_of(&row)?;
        if token.used_at.is_none_or(|used_at| used_at < now_ms() - USE_STEP_MS) {
            let mark =
                sqlx::query("UPDATE token SET used_at = $1 WHERE id = $2").bind(now_ms()).bind(&token.id);
            // Reading must not depend on a write.
            if let Err(error) = mark.execute(&self.database).await {
                tracing::warn!(%error, "the use of a token is not recorded");
            }
        }
        let Some(account_id) = row.try_get::<Option<String>, _>("account_id")? else {
            return Ok(Some(Caller::Pipeline(Box::new(token))));
        };
        let Some(account) = self.with_id(&account_id).await? else { return Ok(None) };
        Ok(self.person(account, Some(token)).await?.map(|person| Caller::Person(Box::new(person))))
    }
}
