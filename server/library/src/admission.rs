//! What an uploader and a project may have. Each is checked before the bytes arrive, and again in the exclusive
//! transaction that adds the capture, where no race gets past it.

use crate::error::{Error, Result};
use sqlx::AnyConnection;
use tracedock_shared::units;

/// `more` is how many imports are about to be added.
pub async fn check_imports(
    database: &mut AnyConnection,
    uploader: &str,
    more: u64,
    limit: u64,
) -> Result<()> {
    let count = sqlx::query_scalar(
        "SELECT count(*) FROM job WHERE EXISTS (SELECT 1 FROM capture WHERE id = capture_id AND uploader = $1 AND format IS NULL)",
    );
    let unfinished: i64 = count.bind(uploader).fetch_one(database).await?;
    if unfinished as u64 + more > limit {
        return Err(Error::TooManyImports(limit));
    }
    Ok(())
}

/// `more` is how many bytes are about to be added.
pub async fn check_quota(database: &mut AnyConnection, project: &str, more: u64) -> Result<()> {
    let find = sqlx::query_as("SELECT id, quota_mb FROM project WHERE name = $1 AND quota_mb IS NOT NULL");
    let Some((id, quota_mb)): Option<(String, i64)> =
        find.bind(project).fetch_optional(&mut *database).await?
    else {
        return Ok(());
    };
    let used = used_bytes(database, &id).await?;
    let quota = quota_mb as u64 * (1 << 20);
    if used.saturating_add(more) > quota {
        return Err(Error::OverQuota(format!(
            "This would take the project {project} past its quota of {}. Purge captures, deleted ones too, or ask an admin to raise it.",
            units::size(quota as f64)
        )));
    }
    Ok(())
}

/// The project's originals, deleted ones too, and the whole size of each resumable upload that has not all arrived.
pub async fn used_bytes(database: &mut AnyConnection, project_id: &str) -> Result<u64> {
    let sum = sqlx::query_scalar(
        "SELECT CAST(coalesce(sum(size), 0) AS BIGINT) FROM (
           SELECT sha256, size FROM capture WHERE project_id = $1
           UNION SELECT id, size FROM upload WHERE project_id = $1 AND received < size) AS stored",
    );
    let bytes: i64 = sum.bind(project_id).fetch_one(database).await?;
    Ok(bytes as u64)
}
