//! Runs imports and checks. A job is leased from the database, so that a restart takes it up again.

use crate::cache::Reach;
use crate::captures::POLL;
use crate::clock::now_ms;
use crate::error::{Error, ORIGINAL_LOST, Result};
use crate::leases::{Job, RUNNERS};
use crate::library::Library;
use crate::reports;
use crate::worker::{Failure, Task};
use futures_util::future::{join, join_all};
use sqlx::{Any, Transaction};
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::time::Instant;
use tracedock_analysis::compare::Trust;
use tracedock_shared::api::{Capture, CaptureStatus};
use tracedock_shared::report::Report;

/// The kernel kills a worker that takes more memory than the machine has, and would do so for ever.
const MAX_WORKER_KILLS: i64 = 5;

impl Library {
    /// Never ends. After dropping the future, call `release_jobs`.
    pub async fn run_jobs(&self) {
        join(join_all((0..RUNNERS).map(|_| self.keep_running_jobs())), self.keep_sweeping()).await;
    }

    async fn keep_running_jobs(&self) {
        let mut changes = self.changes.subscribe();
        loop {
            match self.run_next().await {
                Ok(true) => continue,
                Ok(false) => {}
                Err(error) => tracing::error!(%error, "a job will be tried again"),
            }
            let _ = tokio::time::timeout(2 * POLL, changes.changed()).await;
        }
    }

    /// Returns whether there was a job.
    async fn run_next(&self) -> Result<bool> {
        let Some(job) = self.claim().await? else { return Ok(false) };
        let progress = AtomicU8::new(0);
        let outcome = tokio::select! {
            outcome = self.work(&job, &progress) => Some(outcome),
            () = self.renew_until_lost(&job, &progress) => None,
        };
        match outcome {
            Some(Ok(report)) => self.finish(&job, report).await?,
            Some(Err(error)) => self.handle_error(&job, error).await?,
            None => {}
        }
        if matches!(self.capture(&job.capture_id).await, Err(Error::NoSuchCapture)) {
            self.indexes.remove(&job.capture_id).await;
        }
        Ok(true)
    }

    /// Only the capture itself can fail a capture. After anything else the job is tried again, however often.
    async fn handle_error(&self, job: &Job, error: Error) -> Result<()> {
        let mut worker_kills = job.worker_kills;
        let delay_ms = match &error {
            Error::NoSuchCapture => return Ok(()),
            Error::Worker(Failure::StaleIndex(_)) => return self.rebuild_index(&job.capture_id).await,
            Error::OriginalLost | Error::Store(object_store::Error::NotFound { .. }) => {
                return self.fail(job, Error::OriginalLost).await;
            }
            Error::Worker(Failure::Killed(_)) => {
                // If the server is being killed with its workers, it does not get past this, and nothing is counted.
                tokio::time::sleep(2 * POLL).await;
                worker_kills += 1;
                if worker_kills >= MAX_WORKER_KILLS {
                    let message = format!(
                        "{error}\nThat happened {MAX_WORKER_KILLS} times, so the server has stopped trying. Once the cause is gone, choose Import again on the capture's page."
                    );
                    return self.fail(job, Failure::Refused(message).into()).await;
                }
                0
            }
            Error::Worker(Failure::Interrupted(_)) => POLL.as_millis() as i64,
            // Each attempt fills the disk again, so they come further and further apart.
            _ if error.is_disk_full() => self.lease_ms << (job.attempts - 1).clamp(0, 6),
            Error::Worker(_) | Error::PackUnavailable(_) => return self.fail(job, error).await,
            _ => self.lease_ms,
        };
        if error.is_disk_full() {
            self.indexes.remove(&job.capture_id).await;
        }
        tracing::error!(capture = job.capture_id, %error, "a job will be tried again");
        self.postpone(job, delay_ms, worker_kills).await
    }

    /// Ends when the capture is deleted or the job is given out again.
    async fn renew_until_lost(&self, job: &Job, progress: &AtomicU8) {
        loop {
            tokio::time::sleep(POLL).await;
            let renew = sqlx::query("UPDATE job SET leased_until = $1 WHERE token = $2")
                .bind(now_ms() + self.lease_ms)
                .bind(&job.token);
            if renew.execute(&self.database).await.is_ok_and(|done| done.rows_affected() == 0) {
                return;
            }
            let report =
                sqlx::query("UPDATE capture SET progress = $1 WHERE id = $2 AND status = 'importing'");
            let _ = report
                .bind(i64::from(progress.load(Relaxed)))
                .bind(&job.capture_id)
                .execute(&self.database)
                .await;
        }
    }

    async fn work(&self, job: &Job, progress: &AtomicU8) -> Result<Option<Report>> {
        let capture = self.capture(&job.capture_id).await?;

        if job.attempts > 1 {
            tracing::warn!(
                capture = capture.id,
                attempt = job.attempts,
                "a job that did not finish starts again"
            );
        }
        let index = self.indexes.path(&capture.id);
        match self.fetch_index(&capture.id).await {
            Ok(()) if self.local_build(&capture.id).await.is_ok() => {}
            Ok(()) | Err(Error::Worker(_)) => self.build_index(job, &capture, progress).await?,
            Err(error) => return Err(error),
        }
        let format = self.indexes.read_at(index.clone(), |index| Ok(index.manifest().format.clone())).await?;
        self.set_status(job, CaptureStatus::Checking, Some(&format)).await?;
        if !job.runs_rules {
            return self.summarise(&capture, None, None).await.map(|()| None);
        }
        let packs = self.select_packs(&capture).await?;
        let task = Task::Check { original: self.original_of(&capture).await?, index, packs: packs.clone() };
        let report = self.workers.run(task, |_| {}).await?;
        self.summarise(&capture, Some(&report), Trust::of_report(&report, &packs)).await?;
        Ok(Some(report))
    }

    async fn build_index(&self, job: &Job, capture: &Capture, progress: &AtomicU8) -> Result<()> {
        // A fetch that is under way must not put the old index back.
        let lock = self.lock_index(&capture.id).await;
        self.indexes.remove(&capture.id).await;
        drop(lock);
        // Another project's index must not save the import, since the speed would tell that it has these bytes.
        if !self.share_index(capture, Reach::OwnProject).await? {
            self.set_status(job, CaptureStatus::Importing, capture.format.as_deref()).await?;
            self.import(capture, progress).await?;
            self.share_index(capture, Reach::AllProjects).await?;
        }
        self.publish_index(&capture.id, &job.token).await?;
        self.count_cached(&capture.id).await
    }

    async fn import(&self, capture: &Capture, progress: &AtomicU8) -> Result<()> {
        let was_admitted = capture.format.is_some();
        let (original, limits) = if was_admitted {
            (self.verified_original_of(capture).await?, self.import_limits.without_refusals())
        } else {
            (self.original_of(capture).await?, self.import_limits)
        };
        let start = Instant::now();
        let task = Task::Import { original, index: self.indexes.path(&capture.id), limits };
        let format: String = self.workers.run(task, |percent| progress.store(percent, Relaxed)).await?;
        let seconds = start.elapsed().as_secs_f64();
        self.metrics.import_seconds.with_label_values(&[&format]).observe(seconds);
        tracing::info!(capture = capture.id, format, bytes = capture.size, seconds, "imported");
        Ok(())
    }

    async fn set_status(&self, job: &Job, status: CaptureStatus, format: Option<&str>) -> Result<()> {
        if job.is_background {
            return Ok(());
        }
        sqlx::query(
            "UPDATE capture SET status = $1, format = $2, progress = NULL WHERE id = (SELECT capture_id FROM job WHERE token = $3)",
        )
        .bind(status.as_str())
        .bind(format)
        .bind(&job.token)
        .execute(&self.database)
        .await?;
        self.changes.send_replace(());
        Ok(())
    }

    /// A transaction in which the job is removed. `None` if the job is no longer this runner's.
    async fn remove_job(&self, job: &Job) -> Result<Option<Transaction<'static, Any>>> {
        let mut transaction = self.database.begin().await?;
        // The capture's row is locked first, as by everything else that writes both, so that none deadlocks.
        let lock = sqlx::query("UPDATE capture SET progress = NULL WHERE id = $1").bind(&job.capture_id);
        lock.execute(&mut *transaction).await?;
        let delete = sqlx::query("DELETE FROM job WHERE token = $1").bind(&job.token);
        if delete.execute(&mut *transaction).await?.rows_affected() == 0 {
            return Ok(None);
        }
        Ok(Some(transaction))
    }

    /// Without a report, the capture keeps the one that it has.
    async fn finish(&self, job: &Job, report: Option<Report>) -> Result<()> {
        let Some(mut transaction) = self.remove_job(job).await? else { return Ok(()) };
        let verdict = report.as_ref().map(|report| report.verdict.as_str());
        let update =
            sqlx::query("UPDATE capture SET status = 'ready', verdict = coalesce($1, verdict) WHERE id = $2");
        update.bind(verdict).bind(&job.capture_id).execute(&mut *transaction).await?;
        if let Some(report) = &report {
            reports::add(&mut transaction, &job.capture_id, report, &self.results_version).await?;
        }
        transaction.commit().await?;
        if let Some(verdict) = verdict {
            self.count_verdict(job, verdict);
        }
        self.changes.send_replace(());
        Ok(())
    }

    async fn fail(&self, job: &Job, error: Error) -> Result<()> {
        let Some(mut transaction) = self.remove_job(job).await? else { return Ok(()) };
        let update = if matches!(error, Error::OriginalLost) {
            tracing::error!(capture = job.capture_id, "the original is missing or damaged");
            // With its key, the same upload again would count as a retry, and send nothing.
            sqlx::query(
                "UPDATE capture SET status = 'failed', verdict = NULL, error_code = $1, idempotency_key = NULL WHERE id = $2",
            )
            .bind(ORIGINAL_LOST)
        } else {
            // PostgreSQL cannot store NUL.
            sqlx::query("UPDATE capture SET status = 'failed', verdict = NULL, error = $1 WHERE id = $2")
                .bind(error.to_string().replace('\0', ""))
        };
        update.bind(&job.capture_id).execute(&mut *transaction).await?;
        transaction.commit().await?;
        self.count_verdict(job, "unreadable");
        self.changes.send_replace(());
        Ok(())
    }

    fn count_verdict(&self, job: &Job, verdict: &str) {
        self.metrics.verdicts.with_label_values(&[verdict]).inc();
        tracing::info!(capture = job.capture_id, verdict, "checked");
    }
}
