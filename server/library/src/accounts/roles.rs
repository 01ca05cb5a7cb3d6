//! The roles that a project gives to accounts, and to groups of the identity provider.

use super::revocation::Rights;
use super::state::Accounts;
use crate::error::{Error, Result};
use crate::storage::database::begin_exclusive;
use sqlx::AnyConnection;
use tracedock_shared::team::{Account, Member, Revocation, Role};
use tracedock_shared::text::one_line;

const MAX_GROUP_NAME: usize = 255;

fn is_group_name(name: &str) -> bool {
    one_line(name) == name && (1..=MAX_GROUP_NAME).contains(&name.chars().count())
}

async fn write_role(
    database: &mut AnyConnection,
    project: &str,
    account_id: &str,
    role: Option<Role>,
) -> Result<Revocation> {
    let rights = Rights::before_change(database, account_id).await?;
    let delete = sqlx::query(
        "DELETE FROM member WHERE account_id = $2 AND project_id = (SELECT id FROM project WHERE name = $1)",
    );
    delete.bind(project).bind(account_id).execute(&mut *database).await?;
    if let Some(role) = role {
        let insert = sqlx::query(
            "INSERT INTO member (project_id, account_id, role) SELECT id, $2, $3 FROM project WHERE name = $1",
        );
        insert.bind(project).bind(account_id).bind(role.as_str()).execute(&mut *database).await?;
    }
    rights.revoke_lost(database).await
}

impl Accounts {
    async fn list_roles(&self, statement: &'static str, project: &str) -> Result<Vec<Member>> {
        let rows: Vec<(String, String)> =
            sqlx::query_as(statement).bind(project).fetch_all(&self.database).await?;
        Ok(rows
            .into_iter()
            .filter_map(|(name, role)| Some(Member { name, role: Role::named(&role)? }))
            .collect())
    }

    pub async fn members(&self, project: &str) -> Result<Vec<Member>> {
        let statement = "SELECT name, role FROM member JOIN account ON id = account_id
            WHERE project_id = (SELECT id FROM project WHERE name = $1) ORDER BY name";
        self.list_roles(statement, project).await
    }

    pub async fn groups(&self, project: &str) -> Result<Vec<Member>> {
        let statement = "SELECT name, role FROM project_group WHERE project_id = (SELECT id FROM project WHERE name = $1) ORDER BY name";
        self.list_roles(statement, project).await
    }

    /// `None` takes the account out of the project.
    pub async fn set_role(&self, project: &str, name: &str, role: Option<Role>) -> Result<()> {
        let account = self.named(name).await?;
        let mut transaction = begin_exclusive(&self.database).await?;
        write_role(&mut transaction, project, &account.id, role).await?;
        Ok(transaction.commit().await?)
    }

    /// What taking the account out of the project would stop there.
    pub async fn preview_removal(&self, project: &str, name: &str) -> Result<Revocation> {
        if !self.members(project).await?.iter().any(|member| member.name == name) {
            return Err(Error::NotFound("The project has no such member.".to_owned()));
        }
        let account = self.named(name).await?;
        let mut transaction = begin_exclusive(&self.database).await?;
        let revocation = write_role(&mut transaction, project, &account.id, None).await?;
        transaction.rollback().await?;
        Ok(revocation)
    }

    /// `None` takes the group out of the project.
    pub async fn set_group_role(&self, project: &str, group: &str, role: Option<Role>) -> Result<()> {
        if !is_group_name(group) {
            return Err(Error::Invalid(format!(
                "A group's name is one line of 1 to {MAX_GROUP_NAME} characters."
            )));
        }
        let mut transaction = begin_exclusive(&self.database).await?;
        let find = sqlx::query_scalar::<_, String>("SELECT account_id FROM account_group WHERE name = $1");
        let mut concerned = Vec::new();
        for account_id in find.bind(group).fetch_all(&mut *transaction).await? {
            concerned.push(Rights::before_change(&mut transaction, &account_id).await?);
        }
        let delete = sqlx::query(
            "DELETE FROM project_group WHERE name = $2 AND project_id = (SELECT id FROM project WHERE name = $1)",
        );
        delete.bind(project).bind(group).execute(&mut *transaction).await?;
        if let Some(role) = role {
            let insert = sqlx::query(
                "INSERT INTO project_group (project_id, name, role) SELECT id, $2, $3 FROM project WHERE name = $1",
            );
            insert.bind(project).bind(group).bind(role.as_str()).execute(&mut *transaction).await?;
        }
        for rights in concerned {
            rights.revoke_lost(&mut transaction).await?;
        }
        Ok(transaction.commit().await?)
    }

    /// Replaces the account's groups with those that the provider has just named.
    pub async fn set_groups(&self, account: &Account, groups: &[String]) -> Result<()> {
        let mut transaction = begin_exclusive(&self.database).await?;
        let rights = Rights::before_change(&mut transaction, &account.id).await?;
        let delete = sqlx::query("DELETE FROM account_group WHERE account_id = $1");
        delete.bind(&account.id).execute(&mut *transaction).await?;
        for group in groups.iter().filter(|group| is_group_name(group)) {
            let insert = sqlx::query(
                "INSERT INTO account_group (account_id, name) VALUES ($1, $2) ON CONFLICT DO NOTHING",
            );
            insert.bind(&account.id).bind(group).execute(&mut *transaction).await?;
        }
        rights.revoke_lost(&mut transaction).await?;
        Ok(transaction.commit().await?)
    }
}
