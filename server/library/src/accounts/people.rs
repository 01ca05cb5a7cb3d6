//! Adds, changes and deletes accounts.

use super::revocation::{Rights, revoke_admin_secrets, revoke_all};
use super::state::Accounts;
use crate::clock::now_ms;
use crate::error::{Error, Result};
use crate::random::random_id;
use crate::storage::database::begin_exclusive;
use sqlx::any::AnyRow;
use sqlx::{AnyConnection, Row};
use tracedock_shared::team::{Account, AccountChange, Revocation};
use tracedock_shared::text::one_line;

const MAX_NAME: usize = 100;
const ANY_ADMIN: &str = "SELECT 1 FROM account WHERE is_admin = 1 AND is_disabled = 0 LIMIT 1";

pub(super) fn account_of(row: &AnyRow) -> Result<Account> {
    let has = |column| row.try_get::<Option<String>, _>(column).map(|value| value.is_some());
    Ok(Account {
        id: row.try_get("id")?,
        name: row.try_get("name")?,
        is_admin: row.try_get::<i64, _>("is_admin")? == 1,
        is_disabled: row.try_get::<i64, _>("is_disabled")? == 1,
        has_password: has("password_hash")?,
        uses_single_sign_on: has("identity")?,
    })
}

/// Names do not differ by case.
pub(super) fn plain_name(name: &str) -> String {
    one_line(name.trim()).chars().take(MAX_NAME + 1).collect::<String>().to_lowercase()
}

fn is_allowed(c: char) -> bool {
    c.is_ascii_alphanumeric() || "-_.@+".contains(c)
}

pub(super) fn checked_name(name: &str) -> Result<String> {
    let name = plain_name(name);
    let is_sound = name.len() <= MAX_NAME
        && name.starts_with(|c: char| c.is_ascii_alphanumeric())
        && name.chars().all(is_allowed);
    if !is_sound {
        return Err(Error::Invalid(format!(
            "An account's name has up to {MAX_NAME} letters, digits and any of - _ . @ +, and starts with a letter or digit."
        )));
    }
    Ok(name)
}

pub(super) fn name_is_taken(name: &str) -> Error {
    Error::Conflict(format!("There already is an account named {name}."))
}

async fn require_an_admin(database: &mut AnyConnection) -> Result<()> {
    if sqlx::query(ANY_ADMIN).fetch_optional(database).await?.is_none() {
        return Err(Error::Conflict("That would leave no admin. Make someone else one first.".to_owned()));
    }
    Ok(())
}

impl Accounts {
    async fn insert(&self, name: &str, identity: Option<&str>, is_admin: bool) -> Result<Option<Account>> {
        let insert = sqlx::query(
            "INSERT INTO account (id, name, identity, is_admin, is_disabled, created_at) VALUES ($1, $2, $3, $4, 0, $5)
             ON CONFLICT DO NOTHING RETURNING *",
        );
        let insert =
            insert.bind(random_id()).bind(name).bind(identity).bind(i64::from(is_admin)).bind(now_ms());
        insert.fetch_all(&self.database).await?.first().map(account_of).transpose()
    }

    /// It has no password yet.
    pub async fn add(&self, name: &str, is_admin: bool) -> Result<Account> {
        let name = checked_name(name)?;
        self.insert(&name, None, is_admin).await?.ok_or_else(|| name_is_taken(&name))
    }

    /// An identity never takes over an account of the same name: the provider's users may choose theirs.
    pub async fn of_identity(&self, identity: &str, wished_name: &str) -> Result<Account> {
        let stem: String =
            plain_name(wished_name).chars().filter(|c| is_allowed(*c)).take(MAX_NAME - 10).collect();
        let stem = checked_name(&stem).unwrap_or_else(|_| "user".to_owned());
        for name in [stem.clone(), format!("{stem}-2"), format!("{stem}-{}", &random_id()[..8])] {
            self.insert(&name, Some(identity), false).await?;
            let find = sqlx::query("SELECT * FROM account WHERE identity = $1").bind(identity);
            if let Some(row) = find.fetch_optional(&self.database).await? {
                return account_of(&row);
            }
        }
        Err(Error::Conflict("No name was free for the new account. Sign in again.".to_owned()))
    }

    pub async fn named(&self, name: &str) -> Result<Account> {
        let row = sqlx::query("SELECT * FROM account WHERE name = $1")
            .bind(plain_name(name))
            .fetch_optional(&self.database)
            .await?;
        account_of(
            &row.ok_or_else(|| {
                Error::NotFound(format!("There is no account named {:?}.", plain_name(name)))
            })?,
        )
    }

    pub(super) async fn with_id(&self, id: &str) -> Result<Option<Account>> {
        let find = sqlx::query("SELECT * FROM account WHERE id = $1").bind(id);
        find.fetch_optional(&self.database).await?.as_ref().map(account_of).transpose()
    }

    pub async fn all(&self) -> Result<Vec<Account>> {
        sqlx::query("SELECT * FROM account ORDER BY name")
            .fetch_all(&self.database)
            .await?
            .iter()
            .map(account_of)
            .collect()
    }

    pub async fn has_admin(&self) -> Result<bool> {
        let find = sqlx::query(ANY_ADMIN);
        Ok(find.fetch_optional(&self.database).await?.is_some())
    }

    /// Disabling an account revokes its sessions, tokens, share links and password links for good.
    pub async fn change(&self, name: &str, change: &AccountChange) -> Result<Account> {
        let before = self.named(name).await?;
        let new_name = change.name.as_deref().map(checked_name).transpose()?;
        let mut transaction = begin_exclusive(&self.database).await?;
        let rights = Rights::before_change(&mut transaction, &before.id).await?;
        let update = sqlx::query(
            "UPDATE account SET name = coalesce($2, name), is_admin = coalesce($3, is_admin), is_disabled = coalesce($4, is_disabled)
             WHERE id = $1 RETURNING *",
        );
        let update = update
            .bind(&before.id)
            .bind(&new_name)
            .bind(change.is_admin.map(i64::from))
            .bind(change.is_disabled.map(i64::from));
        let rows = match update.fetch_all(&mut *transaction).await {
            Err(sqlx::Error::Database(error)) if error.is_unique_violation() => {
                return Err(name_is_taken(&new_name.unwrap_or_default()));
            }
            rows => rows?,
        };
        let account = account_of(rows.first().ok_or(sqlx::Error::RowNotFound)?)?;
        require_an_admin(&mut transaction).await?;
        rights.revoke_lost(&mut transaction).await?;
        if before.is_admin && !account.is_admin {
            revoke_admin_secrets(&mut transaction, &account.id).await?;
        }
        // On enabling too: a request that was admitted just before the disabling may have made a secret just after it.
        if account.is_disabled || before.is_disabled {
            revoke_all(&mut transaction, &account.id).await?;
        }
        transaction.commit().await?;
        Ok(account)
    }

    /// What disabling or deleting the account would stop.
    pub async fn preview_revocation(&self, name: &str) -> Result<Revocation> {
        let account = self.named(name).await?;
        let mut transaction = begin_exclusive(&self.database).await?;
        let revocation = revoke_all(&mut transaction, &account.id).await?;
        transaction.rollback().await?;
        Ok(revocation)
    }

    /// Its captures and comments stay, and so do the projects' tokens that it made.
    pub async fn delete(&self, name: &str) -> Result<()> {
        let account = self.named(name).await?;
        let mut transaction = begin_exclusive(&self.database).await?;
        revoke_all(&mut transaction, &account.id).await?;
        let sign = sqlx::query("UPDATE comment SET author = $2 WHERE author_id = $1");
        sign.bind(&account.id).bind(format!("{} (deleted)", account.name)).execute(&mut *transaction).await?;
        sqlx::query("DELETE FROM account WHERE id = $1").bind(&account.id).execute(&mut *transaction).await?;
        require_an_admin(&mut transaction).await?;
        Ok(transaction.commit().await?)
    }
}
