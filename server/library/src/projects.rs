//! Projects, which group captures and say who may see them.

use crate::admission::used_bytes;
use crate::clock::now_ms;
use crate::error::{Error, Result};
use crate::library::Library;
use crate::random::random_id;
use sqlx::{AnyConnection, AnyExecutor};
use tracedock_analysis::rules::Pack;
use tracedock_shared::api::{DEFAULT_PROJECT, Project};
use tracedock_shared::team::Quota;
use tracedock_shared::text::one_line;

pub(crate) fn check_name(what: &str, name: &str) -> Result<()> {
    if Pack::is_valid_name(name) {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "The name of a {what} has up to 100 letters, digits, '-', '_' and '.', and starts with a letter or digit; {name:?} does not."
    )))
}

fn name_is_taken(name: &str) -> Error {
    Error::Conflict(format!("There already is a project named {name}."))
}

pub(crate) fn refuse_default(name: &str) -> Result<()> {
    if name == DEFAULT_PROJECT {
        return Err(Error::Conflict(format!(
            "An upload that names no project goes to {DEFAULT_PROJECT}, so that project cannot be renamed or deleted."
        )));
    }
    Ok(())
}

/// Returns whether the project is new.
async fn add_project(database: &mut AnyConnection, name: &str) -> Result<bool> {
    check_name("project", name)?;
    let insert =
        sqlx::query("INSERT INTO project (id, name, created_at) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING");
    Ok(insert.bind(random_id()).bind(name).bind(now_ms()).execute(database).await?.rows_affected() > 0)
}

pub(crate) async fn project_id(database: impl AnyExecutor<'_>, name: &str) -> Result<String> {
    let find = sqlx::query_scalar("SELECT id FROM project WHERE name = $1").bind(one_line(name).into_owned());
    find.fetch_optional(database).await?.ok_or(Error::NoSuchProject)
}

/// A project is made on its first use.
pub(crate) async fn project_id_on_use(database: &mut AnyConnection, name: &str) -> Result<String> {
    add_project(database, name).await?;
    project_id(database, name).await
}

impl Library {
    /// With no role: only a request knows that.
    pub async fn projects(&self) -> Result<Vec<Project>> {
        let find = sqlx::query_as("SELECT name, retention_days FROM project ORDER BY created_at, name");
        let rows: Vec<(String, Option<i64>)> = find.fetch_all(&self.database).await?;
        Ok(rows
            .into_iter()
            .map(|(name, days)| Project { name, retention_days: days.map(|days| days as u16), role: None })
            .collect())
    }

    pub async fn project(&self, name: &str) -> Result<Project> {
        self.projects().await?.into_iter().find(|project| project.name == name).ok_or(Error::NoSuchProject)
    }

    pub async fn create_project(&self, name: &str) -> Result<()> {
        if !add_project(&mut *self.database.acquire().await?, name).await? {
            return Err(name_is_taken(name));
        }
        Ok(())
    }

    pub async fn rename_project(&self, name: &str, new_name: &str) -> Result<()> {
        check_name("project", new_name)?;
        refuse_default(name)?;
        let id = project_id(&self.database, name).await?;
        let mut transaction = self.database.begin().await?;
        let rename = sqlx::query("UPDATE project SET name = $2 WHERE id = $1").bind(&id).bind(new_name);
        match rename.execute(&mut *transaction).await {
            Err(sqlx::Error::Database(error)) if error.is_unique_violation() => {
                return Err(name_is_taken(new_name));
            }
            outcome => outcome?,
        };
        // A key is made from the project's name, and would answer uploads to the next project of that name.
        let forget = sqlx::query("UPDATE capture SET idempotency_key = NULL WHERE project_id = $1");
        forget.bind(&id).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    pub async fn quota(&self, name: &str) -> Result<Quota> {
        let id = project_id(&self.database, name).await?;
        let find = sqlx::query_scalar("SELECT quota_mb FROM project WHERE id = $1").bind(&id);
        let mb: Option<i64> = find.fetch_one(&self.database).await?;
        let used_bytes = used_bytes(&mut *self.database.acquire().await?, &id).await?;
        Ok(Quota { mb: mb.map(|mb| mb as u32), used_bytes })
    }

    pub async fn set_quota(&self, name: &str, mb: Option<u32>) -> Result<()> {
        let id = project_id(&self.database, name).await?;
        let update =
            sqlx::query("UPDATE project SET quota_mb = $2 WHERE id = $1").bind(id).bind(mb.map(i64::from));
        update.execute(&self.database).await?;
        Ok(())
    }

    pub async fn set_retention(&self, name: &str, days: Option<u16>) -> Result<()> {
        if days == Some(0) {
            return Err(Error::Invalid(
                "Captures are kept for at least a day. Null keeps them for ever.".to_owned(),
            ));
        }
        let update =
            sqlx::query("UPDATE project SET retention_days = $1 WHERE name = $2").bind(days.map(i64::from));
        Ok(update.bind(self.project(name).await?.name).execute(&self.database).await.map(drop)?)
    }
}
