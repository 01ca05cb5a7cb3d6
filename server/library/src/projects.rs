//! Projects, which group captures and say who may see them.

use crate::clock::now_ms;
use crate::error::{Error, Result};
use crate::library::Library;
use tracedock_analysis::rules::Pack;
use tracedock_shared::api::Project;

pub(crate) fn check_name(what: &str, name: &str) -> Result<()> {
    if Pack::is_valid_name(name) {
        return Ok(());
    }
    Err(Error::Invalid(format!(
        "The name of a {what} has up to 100 letters, digits, '-', '_' and '.', and starts with a letter or digit; {name:?} does not."
    )))
}

/// A project comes to be with its first use. Returns whether it is new.
pub(crate) async fn add_project(database: impl sqlx::AnyExecutor<'_>, name: &str) -> Result<bool> {
    let insert = sqlx::query("INSERT INTO project (name, created_at) VALUES ($1, $2) ON CONFLICT DO NOTHING");
    Ok(insert.bind(name).bind(now_ms()).execute(database).await?.rows_affected() > 0)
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
        check_name("project", name)?;
        if !add_project(&self.database, name).await? {
            return Err(Error::Conflict(format!("There already is a project named {name}.")));
        }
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
