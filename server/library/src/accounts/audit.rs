//! Who changed or took what, and when. Nothing removes an entry.

use super::state::Accounts;
use crate::clock::now_ms;
use crate::cursor::Cursor;
use crate::error::Result;
use crate::random::random_id;
use tracedock_shared::team::{AuditEntry, AuditLog};
use tracedock_shared::text::{one_line, shortened};

const PAGE: usize = 200;
const MAX_TEXT: usize = 300;

impl Accounts {
    /// What it records has happened already, so a failure here is only logged.
    pub async fn record(&self, entry: AuditEntry) {
        let plain = |text: &str| shortened(&one_line(text), MAX_TEXT).into_owned();
        let insert = sqlx::query(
            "INSERT INTO audit (id, created_at, actor, address, action, project, target) VALUES ($1, $2, $3, $4, $5, $6, $7)",
        );
        let insert = insert
            .bind(random_id())
            .bind(now_ms())
            .bind(plain(&entry.actor))
            .bind(plain(&entry.address))
            .bind(&entry.action);
        let insert =
            insert.bind(entry.project.as_deref().map(plain)).bind(entry.target.as_deref().map(plain));
        if let Err(error) = insert.execute(&self.database).await {
            tracing::error!(?entry, %error, "an entry is missing from the audit log");
        }
    }

    pub async fn audit_log(&self, project: Option<&str>, cursor: Option<&str>) -> Result<AuditLog> {
        type Stored = (String, i64, String, String, String, Option<String>, Option<String>);
        let find = sqlx::query_as(
            "SELECT id, created_at, actor, address, action, project, target FROM audit
             WHERE (created_at, id) < ($1, $2) AND ($3 = '' OR project = $3) ORDER BY created_at DESC, id DESC LIMIT $4",
        );
        let Cursor { created_at, id } = Cursor::parse(cursor)?;
        let find = find.bind(created_at).bind(id).bind(project.unwrap_or("")).bind(PAGE as i64 + 1);
        let rows: Vec<Stored> = find.fetch_all(&self.database).await?;
        let next = rows
            .get(PAGE)
            .map(|_| Cursor { created_at: rows[PAGE - 1].1, id: rows[PAGE - 1].0.clone() }.to_string());
        let entry = |(_, created_at, actor, address, action, project, target)| AuditEntry {
            created_at,
            actor,
            address,
            action,
            project,
            target,
        };
        Ok(AuditLog { items: rows.into_iter().take(PAGE).map(entry).collect(), next })
    }
}
