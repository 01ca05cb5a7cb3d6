//! Moves a capture to another project, and deletes a project.

use crate::admission::check_quota;
use crate::error::{Error, Result};
use crate::library::Library;
use crate::projects::{project_id, refuse_default};
use crate::storage::database::begin_exclusive;
use tracedock_shared::units::counted;

impl Library {
    /// Its share links are revoked, since the other project did not choose to share it.
    pub async fn move_capture(&self, id: &str, project: &str) -> Result<()> {
        let capture = self.capture(id).await?;
        if capture.project == project {
            return Ok(());
        }
        let project_id = project_id(&self.database, project).await?;
        let left_behind = self.packs_missing_in(&capture, project).await?;
        if !left_behind.is_empty() && !capture.status.is_settled() {
            return Err(Error::Conflict(format!(
                "The capture is being checked with packs that do not run in {project}. Move it once that is done."
            )));
        }
        let mut transaction = begin_exclusive(&self.database).await?;
        let update = sqlx::query(
            "UPDATE capture SET project_id = $2, packs_left_behind = $3, idempotency_key = NULL WHERE id = $1",
        );
        update
            .bind(id)
            .bind(&project_id)
            .bind(serde_json::to_string(&left_behind)?)
            .execute(&mut *transaction)
            .await?;
        check_quota(&mut transaction, project, 0).await?;
        sqlx::query("DELETE FROM share WHERE capture_id = $1").bind(id).execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }

    /// With its people's roles, its tokens, packs and layouts, and the captures that were deleted from it.
    pub async fn delete_project(&self, name: &str) -> Result<()> {
        refuse_default(name)?;
        let id = project_id(&self.database, name).await?;
        let count =
            sqlx::query_scalar("SELECT count(*) FROM capture WHERE project_id = $1 AND deleted_at IS NULL");
        let captures: i64 = count.bind(&id).fetch_one(&self.database).await?;
        if captures > 0 {
            return Err(Error::Conflict(format!(
                "{name} still has {}. Move or delete them first.",
                counted(captures as u64, "capture")
            )));
        }
        let deleted = sqlx::query_as::<_, (String, i64)>(
            "SELECT id, deleted_at FROM capture WHERE project_id = $1 AND deleted_at IS NOT NULL",
        );
        for (capture_id, deleted_at) in deleted.bind(&id).fetch_all(&self.database).await? {
            self.purge(&capture_id, deleted_at).await?;
        }
        let uploads = sqlx::query_scalar::<_, String>("SELECT id FROM upload WHERE project_id = $1");
        for upload_id in uploads.bind(&id).fetch_all(&self.database).await? {
            self.abandon_resumable(&upload_id).await?;
        }
        let mut transaction = begin_exclusive(&self.database).await?;
        let versions = sqlx::query(
            "DELETE FROM pack_version WHERE pack_id IN (SELECT id FROM pack WHERE project_id = $1)",
        );
        versions.bind(&id).execute(&mut *transaction).await?;
        match sqlx::query("DELETE FROM project WHERE id = $1").bind(&id).execute(&mut *transaction).await {
            Err(sqlx::Error::Database(error)) if error.is_foreign_key_violation() => {
                return Err(Error::Conflict(format!(
                    "A capture was added to {name} just now. Move or delete it first."
                )));
            }
            outcome => outcome?,
        };
        Ok(transaction.commit().await?)
    }
}
