//! Accounts, and their roles in projects.

use super::state::Accounts;
use crate::clock::now_ms;
use crate::error::{Error, Result};
use crate::random::random_id;
use sqlx::Row;
use sqlx::any::AnyRow;
use tracedock_shared::team::{Account, AccountChange, Member, Role};
use tracedock_shared::text::one_line;

const MAX_NAME: usize = 100;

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
        self.insert(&name, None, is_admin)
            .await?
            .ok_or_else(|| Error::Conflict(format!("There already is an account named {name}.")))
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

    pub async fn all(&self) -> Result<Vec<Account>> {
        sqlx::query("SELECT * FROM account ORDER BY name")
            .fetch_all(&self.database)
            .await?
            .iter()
            .map(account_of)
            .collect()
    }

    pub async fn has_admin(&self) -> Result<bool> {
        let find = sqlx::query("SELECT 1 FROM account WHERE is_admin = 1 AND is_disabled = 0 LIMIT 1");
        Ok(find.fetch_optional(&self.database).await?.is_some())
    }

    /// A disabled account's sessions, tokens and share links stop working.
    pub async fn change(&self, name: &str, change: &AccountChange) -> Result<Account> {
        let account = self.named(name).await?;
        let is_admin = change.is_admin.unwrap_or(account.is_admin);
        let is_disabled = change.is_disabled.unwrap_or(account.is_disabled);
        let update = sqlx::query(
            "UPDATE account SET is_admin = $2, is_disabled = $3 WHERE id = $1
             AND (($2 = 1 AND $3 = 0) OR EXISTS (SELECT 1 FROM account WHERE id != $1 AND is_admin = 1 AND is_disabled = 0))",
        );
        let done = update
            .bind(&account.id)
            .bind(i64::from(is_admin))
            .bind(i64::from(is_disabled))
            .execute(&self.database)
            .await?;
        if done.rows_affected() == 0 {
            return Err(Error::Conflict(
                "That would leave no admin. Make someone else one first.".to_owned(),
            ));
        }
        Ok(Account { is_admin, is_disabled, ..account })
    }

    pub async fn members(&self, project: &str) -> Result<Vec<Member>> {
        let find = sqlx::query_as(
            "SELECT name, role FROM member JOIN account ON id = account_id WHERE project = $1 ORDER BY name",
        );
        let rows: Vec<(String, String)> = find.bind(project).fetch_all(&self.database).await?;
        Ok(rows
            .into_iter()
            .filter_map(|(name, role)| Some(Member { name, role: Role::named(&role)? }))
            .collect())
    }

    /// No role takes the account out of the project.
    pub async fn set_role(&self, project: &str, name: &str, role: Option<Role>) -> Result<()> {
        let statement = match role {
            Some(_) => {
                "INSERT INTO member (project, account_id, role) VALUES ($1, $2, $3) ON CONFLICT (account_id, project) DO UPDATE SET role = $3"
            }
            None => "DELETE FROM member WHERE project = $1 AND account_id = $2 AND $3 = ''",
        };
        let account = self.named(name).await?;
        sqlx::query(statement)
            .bind(project)
            .bind(account.id)
            .bind(role.map_or("", Role::as_str))
            .execute(&self.database)
            .await?;
        Ok(())
    }
}
