//! Removes what is past its time. Every server does this, and any number may at once.

use crate::clock::{DAY_MS, now_ms};
use crate::error::{Error, Result};
use crate::library::Library;
use std::time::Duration;
use tracedock_shared::team::AuditEntry;

const INTERVAL: Duration = Duration::from_secs(600);

impl Library {
    pub(crate) async fn keep_sweeping(&self) {
        loop {
            if let Err(error) = self.sweep().await {
                tracing::error!(%error, "the clean-up will be tried again");
            }
            tokio::time::sleep(INTERVAL).await;
        }
    }

    async fn ids(&self, statement: &'static str, time: i64) -> Result<Vec<String>> {
        Ok(sqlx::query_scalar(statement).bind(time).fetch_all(&self.database).await?)
    }

    async fn sweep(&self) -> Result<()> {
        self.apply_retention().await?;
        let undo_start = now_ms() - self.undo_ms;
        for id in self.ids("SELECT id FROM capture WHERE deleted_at <= $1", undo_start).await? {
            self.purge(&id, undo_start).await?;
        }
        let unused = "SELECT sha256 FROM original WHERE claimed_at <= $1 AND NOT EXISTS (SELECT 1 FROM capture WHERE capture.sha256 = original.sha256)";
        for sha256 in self.ids(unused, now_ms()).await? {
            self.remove_if_unused(&sha256).await?;
        }
        for id in self.ids("SELECT id FROM upload WHERE expires_at < $1", now_ms()).await? {
            self.abandon_resumable(&id).await?;
        }
        // Another server may have deleted them.
        for folder in self.indexes.newest_first().await {
            if matches!(self.capture(&folder.capture_id).await, Err(Error::NoSuchCapture)) {
                self.indexes.remove(&folder.capture_id).await;
            }
        }
        self.accounts.forget_expired().await?;
        self.keep_reserve().await;
        self.trim_cache().await
    }

    /// Deletes as a user would, so that it can be undone. A capture that was restored gets its time again.
    async fn apply_retention(&self) -> Result<()> {
        let find = sqlx::query_as(
            "SELECT capture.id, capture.name, project.name FROM capture JOIN project ON project.id = project_id
             WHERE coalesce(restored_at, capture.created_at) < $1 - retention_days * $2 AND deleted_at IS NULL
               AND is_starred = 0 AND is_baseline = 0 AND NOT EXISTS (SELECT 1 FROM comment WHERE capture_id = capture.id)",
        );
        let expired: Vec<(String, String, String)> =
            find.bind(now_ms()).bind(DAY_MS).fetch_all(&self.database).await?;
        for (id, name, project) in expired {
            match self.delete_capture(&id).await {
                Err(Error::NoSuchCapture) => continue,
                outcome => outcome?,
            }
            let actor = "(retention)".to_owned();
            let action = "capture.delete".to_owned();
            self.accounts
                .record(AuditEntry {
                    actor,
                    action,
                    project: Some(project),
                    target: Some(id),
                    capture_name: Some(name),
                    ..AuditEntry::default()
                })
                .await;
        }
        Ok(())
    }
}
