//! Who changed or took what, and when. Nothing removes an entry.

use super::people::plain_name;
use super::state::Accounts;
use crate::clock::now_ms;
use crate::conditions::Conditions;
use crate::error::Result;
use crate::random::random_id;
use schemars::JsonSchema;
use serde::Deserialize;
use sqlx::Row;
use sqlx::any::AnyRow;
use tracedock_shared::team::{AuditEntry, AuditLog};
use tracedock_shared::text::{one_line, shortened};

const PAGE: usize = 200;
const MAX_TEXT: usize = 300;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AuditFilter {
    /// An account's name. Gives what that account did, under any name and with any of its tokens
    actor: Option<String>,
    /// Such as `capture.delete`
    action: Option<String>,
    /// Words that are all in the entry
    q: Option<String>,
    /// Milliseconds since 1970
    since: Option<i64>,
    /// Milliseconds since 1970
    until: Option<i64>,
    /// The `next` of the page before
    cursor: Option<String>,
}

fn entry_of(row: &AnyRow) -> Result<AuditEntry> {
    Ok(AuditEntry {
        created_at: row.try_get("created_at")?,
        actor: row.try_get("actor")?,
        actor_id: row.try_get("actor_id")?,
        address: row.try_get("address")?,
        action: row.try_get("action")?,
        project: row.try_get("project")?,
        target: row.try_get("target")?,
        capture_name: row.try_get("capture_name")?,
    })
}

impl Accounts {
    /// What an entry records has happened already, so a failure here is only logged.
    pub async fn record(&self, entry: AuditEntry) {
        let plain = |text: &str| shortened(&one_line(text), MAX_TEXT).into_owned();
        let insert = sqlx::query(
            "INSERT INTO audit (id, created_at, actor, actor_id, address, action, project, project_id, target, capture_name)
             VALUES ($1, $2, $3, $4, $5, $6, $7, (SELECT id FROM project WHERE name = $7), $8, $9)",
        )
        .bind(random_id())
        .bind(now_ms())
        .bind(plain(&entry.actor))
        .bind(&entry.actor_id)
        .bind(plain(&entry.address))
        .bind(&entry.action)
        .bind(entry.project.as_deref().map(plain))
        .bind(entry.target.as_deref().map(plain))
        .bind(entry.capture_name.as_deref().map(plain));
        if let Err(error) = insert.execute(&self.database).await {
            tracing::error!(?entry, %error, "an entry is missing from the audit log");
        }
    }

    pub async fn audit_log(&self, project: Option<&str>, filter: &AuditFilter) -> Result<AuditLog> {
        let mut conditions = Conditions::default();
        conditions.require_named("project_id", "project", project);
        conditions.require_named("actor_id", "account", filter.actor.as_deref().map(plain_name).as_deref());
        conditions.require_equal("action", filter.action.as_deref());
        let text = "lower(actor || ' ' || address || ' ' || action || ' ' || coalesce(project, '') || ' ' || coalesce(target, '')
            || ' ' || coalesce(capture_name, ''))";
        conditions.require_words(text, filter.q.as_deref());
        conditions.clauses.extend(filter.since.map(|time| format!("created_at >= {time}")));
        conditions.clauses.extend(filter.until.map(|time| format!("created_at < {time}")));
        let (rows, next) =
            conditions.page(&self.database, "*", "audit", filter.cursor.as_deref(), PAGE).await?;
        Ok(AuditLog { items: rows.iter().map(entry_of).collect::<Result<_>>()?, next })
    }
}
