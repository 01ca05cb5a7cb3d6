//! Passwords, and the one-time links with which they are set.

use super::people::{account_of, checked_name, name_is_taken, plain_name};
use super::revocation::revoke_password_links;
use super::state::Accounts;
use super::tickets::Purpose;
use crate::clock::{DAY_MS, now_ms};
use crate::error::{Error, Result};
use crate::random::random_bytes;
use argon2::password_hash::SaltString;
use argon2::{Argon2, PasswordHash, PasswordHasher, PasswordVerifier};
use sqlx::Row;
use tokio::sync::Semaphore;
use tracedock_shared::team::{Account, Welcome};

const LENGTHS: std::ops::RangeInclusive<usize> = 10..=1000;
pub const ATTEMPT_WINDOW_MS: i64 = 15 * 60_000;
/// For one name from one address, from one address, and for one name. The first is the lowest, so that a
/// stranger elsewhere does not lock the owner out.
const MAX_ATTEMPTS: [i64; 3] = [10, 50, 100];

/// Each takes 19 MB and a core.
static HASHERS: Semaphore = Semaphore::const_new(2);

async fn off_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    let _permit = HASHERS.acquire().await;
    Ok(tokio::task::spawn_blocking(work).await.map_err(std::io::Error::other)?)
}

async fn hashed(password: &str) -> Result<String> {
    let password = password.to_owned();
    let hash = off_thread(move || {
        let salt = SaltString::encode_b64(&random_bytes::<16>())?;
        Argon2::default().hash_password(password.as_bytes(), &salt).map(|hash| hash.to_string())
    });
    Ok(hash.await?.map_err(|error| std::io::Error::other(error.to_string()))?)
}

impl Accounts {
    pub fn check_password(password: &str) -> Result<()> {
        if LENGTHS.contains(&password.chars().count()) {
            return Ok(());
        }
        Err(Error::Invalid(format!(
            "A password has from {} to {} characters.",
            LENGTHS.start(),
            LENGTHS.end()
        )))
    }

    /// Signs the account out everywhere.
    pub async fn set_password(&self, account: &Account, password: &str) -> Result<()> {
        Self::check_password(password)?;
        let hash = hashed(password).await?;
        let mut transaction = self.database.begin().await?;
        sqlx::query("UPDATE account SET password_hash = $1 WHERE id = $2")
            .bind(hash)
            .bind(&account.id)
            .execute(&mut *transaction)
            .await?;
        sqlx::query("DELETE FROM session WHERE account_id = $1")
            .bind(&account.id)
            .execute(&mut *transaction)
            .await?;
        sqlx::query("DELETE FROM password_attempt WHERE name = $1")
            .bind(&account.name)
            .execute(&mut *transaction)
            .await?;
        revoke_password_links(&mut transaction, &account.id).await?;
        Ok(transaction.commit().await?)
    }

    /// It is counted before it is made, so that attempts at one time cannot all slip through.
    async fn count_attempt(&self, name: &str, address: &str) -> Result<()> {
        let insert =
            sqlx::query("INSERT INTO password_attempt (name, address, created_at) VALUES ($1, $2, $3)");
        let now = now_ms();
        insert.bind(name).bind(address).bind(now).execute(&self.database).await?;
        let count = sqlx::query_as(
            "SELECT count(CASE WHEN name = $1 AND address = $2 THEN 1 END), count(CASE WHEN address = $2 THEN 1 END),
                    count(CASE WHEN name = $1 THEN 1 END) FROM password_attempt WHERE created_at > $3",
        );
        let counts: (i64, i64, i64) =
            count.bind(name).bind(address).bind(now - ATTEMPT_WINDOW_MS).fetch_one(&self.database).await?;
        if <[i64; 3]>::from(counts).into_iter().zip(MAX_ATTEMPTS).all(|(count, most)| count <= most) {
            return Ok(());
        }
        // One that was refused guessed nothing, and must not keep the door shut.
        let forget =
            sqlx::query("DELETE FROM password_attempt WHERE name = $1 AND address = $2 AND created_at = $3");
        forget.bind(name).bind(address).bind(now).execute(&self.database).await?;
        Err(Error::TooManyAttempts(ATTEMPT_WINDOW_MS / 60_000))
    }

    pub async fn verify(&self, name: &str, password: &str, address: &str) -> Result<Account> {
        let name = plain_name(name);
        self.count_attempt(&name, address).await?;
        let row = sqlx::query("SELECT * FROM account WHERE name = $1 AND is_disabled = 0")
            .bind(&name)
            .fetch_optional(&self.database)
            .await?;
        let is_right =
            match row.as_ref().map_or(Ok(None), |row| row.try_get::<Option<String>, _>("password_hash"))? {
                Some(hash) => {
                    let password = password.to_owned();
                    off_thread(move || {
                        PasswordHash::new(&hash).is_ok_and(|hash| {
                            Argon2::default().verify_password(password.as_bytes(), &hash).is_ok()
                        })
                    })
                    .await?
                }
                // Takes as long, so that the time does not tell which names exist.
                None => hashed(password).await.map(|_| false)?,
            };
        let (Some(row), true) = (row, is_right) else {
            return Err(Error::Unauthorized("The name or the password is wrong."));
        };
        sqlx::query("DELETE FROM password_attempt WHERE name = $1 AND address = $2")
            .bind(name)
            .bind(address)
            .execute(&self.database)
            .await?;
        account_of(&row)
    }

    /// The path of a one-time link. The secret is in its fragment, which reaches no proxy's log.
    pub async fn first_admin_link(&self) -> Result<String> {
        Ok(format!("/welcome#ticket={}", self.issue_ticket(Purpose::FirstAdmin, "", None, DAY_MS).await?))
    }

    /// The account's earlier links stop working.
    pub async fn password_link(&self, account: &Account, maker_id: Option<&str>) -> Result<String> {
        if account.is_disabled {
            return Err(Error::Conflict(format!("{} is disabled. Enable the account first.", account.name)));
        }
        revoke_password_links(&mut *self.database.acquire().await?, &account.id).await?;
        let ticket = self.issue_ticket(Purpose::Password, &account.id, maker_id, 7 * DAY_MS).await?;
        Ok(format!("/welcome#ticket={ticket}&name={}", account.name.replace('+', "%2B")))
    }

    async fn account_for_link(&self, welcome: &Welcome) -> Result<Option<Account>> {
        if let Some(id) = self.redeem(Purpose::Password, &welcome.ticket).await? {
            return self.with_id(&id).await;
        }
        if !self.is_redeemable(Purpose::FirstAdmin, &welcome.ticket).await? || self.has_admin().await? {
            return Ok(None);
        }
        // A name that is refused must not use the link up.
        let name = checked_name(&welcome.name)?;
        if self.named(&name).await.is_ok() {
            return Err(name_is_taken(&name));
        }
        match self.redeem(Purpose::FirstAdmin, &welcome.ticket).await? {
            Some(_) => Ok(Some(self.add(&name, true).await?)),
            None => Ok(None),
        }
    }

    pub async fn welcome(&self, welcome: &Welcome) -> Result<Account> {
        // A password that is refused must not use the link up.
        Self::check_password(&welcome.password)?;
        let Some(account) = self.account_for_link(welcome).await? else {
            return Err(Error::Forbidden(
                "This link has been used, has expired, or has been replaced. Ask an admin for another."
                    .to_owned(),
            ));
        };
        self.set_password(&account, &welcome.password).await?;
        Ok(Account { has_password: true, ..account })
    }
}
