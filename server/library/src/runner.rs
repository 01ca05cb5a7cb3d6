//! Runs imports and checks. A job is leased from the database, so that a restart takes it up again.

use crate::captures::POLL;
use crate::clock::now_ms;
use crate::error::{Error, ORIGINAL_LOST, Result};
use crate::library::Library;
use crate::random::random_id;
use crate::reports;
use crate::worker::{Failure, Task};
use futures_util::future::{join, join_all};
use sqlx::{Any, Transaction};
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
use std::time::Instant;
use tracedock_shared::api::CaptureStatus;
use tracedock_shared::report::Report;

/// An import uses every core, but a second lets a small capture pass a large one.
const RUNNERS: usize = 2;
const MAX_ATTEMPTS: i64 = 5;

struct Job {
    capture_id: String,
    token: String,
    runs_rules: bool,
    is_background: bool,
    attempts: i64,
}

impl Library {
    pub(crate) async fn release_own_leases(&self) -> Result<()> {
        let release = sqlx::query("UPDATE job SET leased_until = 0 WHERE server = $1").bind(&self.server_id);
        Ok(release.execute(&self.database).await.map(drop)?)
    }

    /// Never ends. After dropping the future, call `release_jobs`.
    pub async fn run_jobs(&self) {
        join(join_all((0..RUNNERS).map(|runner| self.keep_running_jobs(runner == 0))), self.keep_sweeping())
            .await;
    }

    /// Hands what is under way to the other servers, or to the next start, and does not count that against it.
    pub async fn release_jobs(&self) -> Result<()> {
        let release = sqlx::query("UPDATE job SET leased_until = 0, attempts = 0 WHERE server = $1")
            .bind(&self.server_id);
        Ok(release.execute(&self.database).await.map(drop)?)
    }

    /// Only one runner takes background jobs, so that an upload never waits for them.
    async fn keep_running_jobs(&self, takes_background: bool) {
        let mut changes = self.changes.subscribe();
        loop {
            match self.run_next(takes_background).await {
                Ok(true) => continue,
                Ok(false) => {}
                Err(error) => tracing::error!(%error, "a job will be tried again"),
            }
            let _ = tokio::time::timeout(2 * POLL, changes.changed()).await;
        }
    }

    async fn claim(&self, takes_background: bool) -> Result<Option<Job>> {
        let token = random_id();
        let claimed: Option<(String, i64, i64, i64)> = sqlx::query_as(
            "UPDATE job SET token = $1, server = $2, leased_until = $3, attempts = attempts + 1
             WHERE leased_until < $4 AND capture_id = (
               SELECT capture_id FROM job WHERE leased_until < $4 AND is_background <= $5 ORDER BY is_background, created_at LIMIT 1)
             RETURNING capture_id, runs_rules, is_background, attempts",
        )
        .bind(&token)
        .bind(&self.server_id)
        .bind(now_ms() + self.lease_ms)
        .bind(now_ms())
        .bind(i64::from(takes_background))
        .fetch_all(&self.database)
        .await?
        .pop();
        Ok(claimed.map(|(capture_id, runs_rules, is_background, attempts)| Job {
            capture_id,
            token,
            runs_rules: runs_rules == 1,
            is_background: is_background == 1,
            attempts,
        }))
    }

    /// Returns whether there was a job.
    async fn run_next(&self, takes_background: bool) -> Result<bool> {
        let Some(job) = self.claim(takes_background).await? else { return Ok(false) };
        let progress = AtomicU8::new(0);
        let outcome = tokio::select! {
            outcome = self.work(&job, &progress) => Some(outcome),
            () = self.renew_until_lost(&job, &progress) => None,
        };
        match outcome {
            Some(Ok(report)) => self.finish(&job, report).await?,
            Some(Err(Error::Worker(Failure::StaleIndex))) => self.rebuild_index(&job.capture_id).await?,
            // It is tried again when its lease runs out, by which time there may be room.
            Some(Err(error)) if error.is_disk_full() && job.attempts < MAX_ATTEMPTS => {
                return Err(error);
            }
            Some(Err(Error::OriginalLost | Error::Store(object_store::Error::NotFound { .. }))) => {
                self.fail(&job, Error::OriginalLost).await?
            }
            // An outage is not the capture's fault, however long it lasts.
            Some(Err(error @ (Error::Store(_) | Error::Database(_)))) => {
                let forgive =
                    sqlx::query("UPDATE job SET attempts = attempts - 1 WHERE token = $1").bind(&job.token);
                let _ = forgive.execute(&self.database).await;
                return Err(error);
            }
            Some(Err(error @ (Error::Worker(_) | Error::Invalid(_)))) => self.fail(&job, error).await?,
            Some(Err(Error::NoSuchCapture)) | None => {}
            Some(Err(error)) => return Err(error),
        }
        if matches!(self.capture(&job.capture_id).await, Err(Error::NoSuchCapture)) {
            self.indexes.remove(&job.capture_id).await;
        }
        Ok(true)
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
        if job.attempts > MAX_ATTEMPTS {
            let message = format!(
                "The server stopped {MAX_ATTEMPTS} times while it worked on {}. Its log says why.",
                capture.name
            );
            return Err(Error::Invalid(message));
        }
        if job.attempts > 1 {
            tracing::warn!(
                capture = capture.id,
                attempt = job.attempts,
                "a job that did not finish starts again"
            );
        }
        let index = self.indexes.path(&capture.id);
        let known = async {
            self.fetch_index(&capture.id).await?;
            Ok(self.indexes.read_at(index.clone(), |index| Ok(index.manifest().format.clone())).await?)
        };
        let format = match known.await {
            Err(Error::Worker(_)) => {
                self.indexes.remove(&capture.id).await;
                self.set_status(job, CaptureStatus::Importing, capture.format.as_deref()).await?;
                let (original, limits) = if capture.format.is_some() {
                    (self.verified_original_of(&capture).await?, self.import_limits.without_refusals())
                } else {
                    (self.original_of(&capture).await?, self.import_limits)
                };
                let task = Task::Import { original, index: index.clone(), limits };
                let start = Instant::now();
                let format: String =
                    self.workers.run(task, |percent| progress.store(percent, Relaxed)).await?;
                let seconds = start.elapsed().as_secs_f64();
                self.metrics.import_seconds.with_label_values(&[&format]).observe(seconds);
                tracing::info!(capture = capture.id, format, bytes = capture.size, seconds, "imported");
                self.publish_index(&capture.id, &job.token).await?;
                format
            }
            outcome => outcome?,
        };
        self.set_status(job, CaptureStatus::Checking, Some(&format)).await?;
        if !job.runs_rules {
            return self.summarise(&capture, None).await.map(|()| None);
        }
        let task = Task::Check {
            original: self.original_of(&capture).await?,
            index,
            packs: self.packs_for(&capture).await?,
        };
        let report = self.workers.run(task, |_| {}).await?;
        self.summarise(&capture, Some(&report)).await?;
        Ok(Some(report))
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
