//! Access that ends stays ended: the secrets that rested on it are deleted, so that giving it back revives none.

use super::tickets::Purpose;
use crate::clock::now_ms;
use crate::error::Result;
use sqlx::AnyConnection;
use tracedock_shared::team::Revocation;

/// The ids of the projects that an account is in.
async fn projects_of(database: &mut AnyConnection, account_id: &str) -> Result<Vec<String>> {
    let find = sqlx::query_scalar(
        "SELECT project_id FROM project_role WHERE account_id = $1
         UNION SELECT project.id FROM project, account WHERE account.id = $1 AND is_admin = 1",
    );
    Ok(find.bind(account_id).fetch_all(database).await?)
}

/// `statement` deletes rows of the account `$1`, and returns when each expires.
async fn delete_counting_live(
    database: &mut AnyConnection,
    statement: &'static str,
    account_id: &str,
) -> Result<u64> {
    let ends: Vec<i64> = sqlx::query_scalar(statement).bind(account_id).fetch_all(database).await?;
    Ok(ends.into_iter().filter(|end| *end > now_ms()).count() as u64)
}

/// Deletes the tokens and share links for which the account now lacks the right.
async fn revoke_unfounded(database: &mut AnyConnection, account_id: &str) -> Result<Revocation> {
    let tokens = sqlx::query_scalar(
        "DELETE FROM token WHERE account_id = $1 AND project_id IS NOT NULL
         AND NOT EXISTS (SELECT 1 FROM account WHERE id = $1 AND is_admin = 1)
         AND project_id NOT IN (SELECT project_id FROM project_role WHERE account_id = $1) RETURNING name",
    );
    let tokens = tokens.bind(account_id).fetch_all(&mut *database).await?;
    let shares = "DELETE FROM share WHERE account_id = $1
        AND NOT EXISTS (SELECT 1 FROM account WHERE id = $1 AND is_admin = 1)
        AND NOT EXISTS (SELECT 1 FROM project_role JOIN capture USING (project_id)
                        WHERE capture.id = share.capture_id AND project_role.account_id = $1 AND role != 'viewer')
        RETURNING expires_at";
    let share_links = delete_counting_live(database, shares, account_id).await?;
    Ok(Revocation { tokens, share_links, ..Revocation::default() })
}

/// An account's rights before a change. Both ends of the change belong in one exclusive transaction.
#[must_use]
pub struct Rights {
    account_id: String,
    project_ids: Vec<String>,
}

impl Rights {
    pub async fn before_change(database: &mut AnyConnection, account_id: &str) -> Result<Self> {
        // A request that was admitted just before an earlier change may have made a secret just after it.
        revoke_unfounded(database, account_id).await?;
        Ok(Self { account_id: account_id.to_owned(), project_ids: projects_of(database, account_id).await? })
    }

    pub async fn revoke_lost(self, database: &mut AnyConnection) -> Result<Revocation> {
        let mut revocation = revoke_unfounded(database, &self.account_id).await?;
        let kept = projects_of(database, &self.account_id).await?;
        for project_id in self.project_ids.iter().filter(|id| !kept.contains(id)) {
            let exclude = sqlx::query(
                "INSERT INTO token_exclusion (token_id, project_id)
                 SELECT id, $2 FROM token WHERE account_id = $1 AND project_id IS NULL ON CONFLICT DO NOTHING",
            );
            exclude.bind(&self.account_id).bind(project_id).execute(&mut *database).await?;
            let concerned = sqlx::query_as::<_, (String, Option<String>)>(
                "SELECT name, account_id FROM token
                 WHERE (account_id = $1 AND project_id IS NULL) OR (account_id IS NULL AND maker_id = $1 AND project_id = $2)",
            );
            for (name, owner) in
                concerned.bind(&self.account_id).bind(project_id).fetch_all(&mut *database).await?
            {
                if owner.is_some() {
                    revocation.tokens.push(name)
                } else {
                    revocation.project_tokens.push(name)
                }
            }
        }
        Ok(revocation)
    }
}

pub async fn revoke_password_links(database: &mut AnyConnection, account_id: &str) -> Result<u64> {
    let delete = sqlx::query("DELETE FROM ticket WHERE purpose = $1 AND subject = $2");
    Ok(delete.bind(Purpose::Password.code()).bind(account_id).execute(database).await?.rows_affected())
}

/// An admin's password link opens the account that it is for, whoever uses it.
async fn revoke_links_made_by(database: &mut AnyConnection, account_id: &str) -> Result<u64> {
    delete_counting_live(database, "DELETE FROM ticket WHERE maker_id = $1 RETURNING expires_at", account_id)
        .await
}

/// Deletes what an admin of the installation holds beyond any project.
pub async fn revoke_admin_secrets(database: &mut AnyConnection, account_id: &str) -> Result<()> {
    let tokens = sqlx::query("DELETE FROM token WHERE account_id = $1 AND project_id IS NULL");
    tokens.bind(account_id).execute(&mut *database).await?;
    revoke_links_made_by(database, account_id).await?;
    Ok(())
}

pub async fn revoke_all(database: &mut AnyConnection, account_id: &str) -> Result<Revocation> {
    let sessions = "DELETE FROM session WHERE account_id = $1 RETURNING expires_at";
    let shares = "DELETE FROM share WHERE account_id = $1 RETURNING expires_at";
    let tokens = sqlx::query_scalar("DELETE FROM token WHERE account_id = $1 RETURNING name");
    let made = sqlx::query_scalar("SELECT name FROM token WHERE account_id IS NULL AND maker_id = $1");
    Ok(Revocation {
        sessions: delete_counting_live(database, sessions, account_id).await?,
        share_links: delete_counting_live(database, shares, account_id).await?,
        password_links: revoke_password_links(database, account_id).await?
            + revoke_links_made_by(database, account_id).await?,
        tokens: tokens.bind(account_id).fetch_all(&mut *database).await?,
        project_tokens: made.bind(account_id).fetch_all(database).await?,
    })
}
