//! The queue of imports and checks, which `runner` works off.

use crate::capture_packs::ids_as_json;
use crate::clock::now_ms;
use crate::error::Result;
use crate::library::Library;
use crate::random::random_id;
use sqlx::{Any, Transaction};

pub async fn enqueue(
    transaction: &mut Transaction<'_, Any>,
    capture_id: &str,
    runs_rules: bool,
) -> Result<()> {
    sqlx::query(
        "INSERT INTO job (capture_id, token, runs_rules, leased_until, attempts, created_at) VALUES ($1, $2, $3, 0, 0, $4)
         ON CONFLICT (capture_id) DO UPDATE SET token = $2, leased_until = 0, attempts = 0, worker_kills = 0, is_background = 0,
           runs_rules = CASE WHEN job.runs_rules = 1 THEN 1 ELSE $3 END",
    )
    .bind(capture_id)
    .bind(random_id())
    .bind(i64::from(runs_rules))
    .bind(now_ms())
    .execute(&mut **transaction)
    .await?;
    Ok(())
}

/// A job that nobody waits for. It only makes what is missing or outdated, and leaves status and verdict alone.
pub async fn enqueue_in_background(database: &sqlx::AnyPool, capture_id: &str) -> Result<()> {
    let insert = sqlx::query(
        "INSERT INTO job (capture_id, token, runs_rules, leased_until, attempts, created_at, is_background)
         SELECT id, $2, 0, 0, 0, $3, 1 FROM capture WHERE id = $1 ON CONFLICT (capture_id) DO NOTHING",
    );
    Ok(insert.bind(capture_id).bind(random_id()).bind(now_ms()).execute(database).await.map(drop)?)
}

impl Library {
    /// With `rules`, these replace the packs that the capture asks for.
    pub async fn check_again(&self, id: &str, rules: Option<&[String]>) -> Result<()> {
        let capture = self.capture(id).await?;
        let pack_ids = match rules {
            Some(rules) => Some(ids_as_json(&self.named_packs(&capture.project, rules).await?)?),
            None => {
                self.require_own_packs(&capture).await?;
                None
            }
        };
        let mut transaction = self.database.begin().await?;
        let reset = sqlx::query(
            "UPDATE capture SET error = NULL, error_code = NULL, verdict = NULL,
               status = CASE WHEN status IN ('ready', 'checking') THEN 'checking' ELSE 'queued' END WHERE id = $1",
        );
        reset.bind(id).execute(&mut *transaction).await?;
        if let Some(pack_ids) = pack_ids {
            let choose = sqlx::query(
                "UPDATE capture SET rules = $2, pack_ids = $3, packs_left_behind = '[]' WHERE id = $1",
            );
            choose
                .bind(id)
                .bind(serde_json::to_string(&rules)?)
                .bind(pack_ids)
                .execute(&mut *transaction)
                .await?;
        }
        enqueue(&mut transaction, id, true).await?;
        transaction.commit().await?;
        self.changes.send_replace(());
        Ok(())
    }

    /// Its original may be back by now, or a limit raised. A deleted one gets its job when it is restored.
    pub(crate) async fn try_again_if_failed(&self, id: &str) -> Result<()> {
        let mut transaction = self.database.begin().await?;
        let queue = sqlx::query_scalar::<_, Option<i64>>(
            "UPDATE capture SET status = 'queued', error = NULL, error_code = NULL WHERE id = $1 AND status = 'failed' RETURNING deleted_at",
        );
        if queue.bind(id).fetch_all(&mut *transaction).await? == [None] {
            enqueue(&mut transaction, id, true).await?;
        }
        transaction.commit().await?;
        self.changes.send_replace(());
        Ok(())
    }

    /// The report stays as it is. Of several readers that find one index stale, the first asks for this.
    pub(crate) async fn rebuild_index(&self, id: &str) -> Result<()> {
        if !self.capture(id).await?.status.has_index() {
            return Ok(());
        }
        self.discard_shared_files(id).await?;
        let mut transaction = self.database.begin().await?;
        let queue = sqlx::query(
            "UPDATE capture SET status = 'queued', index_build = NULL WHERE id = $1 AND status IN ('ready', 'checking')",
        );
        if queue.bind(id).execute(&mut *transaction).await?.rows_affected() == 1 {
            tracing::warn!(
                capture = id,
                "the index is missing, damaged or from another version, and is rebuilt"
            );
            self.indexes.remove(id).await;
            enqueue(&mut transaction, id, false).await?;
        }
        transaction.commit().await?;
        self.changes.send_replace(());
        Ok(())
    }

    /// Those that wait, and those that a server works on.
    pub async fn count_jobs(&self) -> Result<(i64, i64)> {
        let count = sqlx::query_as(
            "SELECT count(CASE WHEN leased_until < $1 OR server IS NULL THEN 1 END),
                    count(CASE WHEN leased_until >= $1 AND server IS NOT NULL THEN 1 END) FROM job",
        );
        Ok(count.bind(now_ms()).fetch_one(&self.database).await?)
    }
}
