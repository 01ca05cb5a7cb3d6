//! Adds, changes and deletes captures.

use crate::admission::{check_imports, check_quota};
use crate::capture_packs::ids_as_json;
use crate::clock::now_ms;
use crate::error::{Error, ORIGINAL_LOST, Result};
use crate::library::Library;
use crate::projects::{check_name, project_id_on_use};
use crate::random::random_id;
use crate::storage::database::begin_exclusive;
use crate::storage::{Received, Upload};
use crate::versions::Precondition;
use crate::{jobs, originals, shared_indexes};
use serde::{Deserialize, Serialize};
use sqlx::any::AnyRow;
use sqlx::{Any, AssertSqlSafe, Row, Transaction};
use std::time::Duration;
use tracedock_shared::api::{Capture, CaptureChange, CaptureStatus, DEFAULT_PROJECT, Labels};
use tracedock_shared::report::Verdict;
use tracedock_shared::text::{one_line, shortened};

const MAX_NAME: usize = 255;
const MAX_LABELS: usize = 50;
const MAX_LABEL_VALUE: usize = 500;
/// Another server's work is only seen by looking.
pub(crate) const POLL: Duration = Duration::from_millis(500);

/// What `capture_of` reads of the table `capture`.
pub(crate) const CAPTURE_COLUMNS: &str =
    "*, (SELECT name FROM project WHERE project.id = project_id) AS project,
    (SELECT max(number) FROM report WHERE capture_id = capture.id) AS report_number,
    (SELECT highlights.version FROM highlights WHERE capture_id = capture.id) AS highlights_version,
    (SELECT body FROM highlights WHERE capture_id = capture.id) AS highlights_body";

/// What decides who may have a capture.
pub struct Ownership {
    pub project: String,
    pub uploader: Option<String>,
    pub capture_name: String,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct NewCapture {
    pub name: String,
    pub project: Option<String>,
    pub rules: Vec<String>,
    pub labels: Labels,
    pub uploader: String,
    /// A capture that has this already is given back instead of a new one.
    pub idempotency_key: Option<String>,
    /// So is one with the same name and bytes.
    pub reuses_duplicate: bool,
}

impl NewCapture {
    pub fn project(&self) -> &str {
        self.project.as_deref().unwrap_or(DEFAULT_PROJECT)
    }
}

fn status_of(stored: &str) -> CaptureStatus {
    CaptureStatus::ALL.into_iter().find(|known| known.as_str() == stored).unwrap_or(CaptureStatus::Failed)
}

fn plain_name(name: &str) -> String {
    Some(shortened(one_line(name).trim(), MAX_NAME).into_owned())
        .filter(|name| !name.is_empty())
        .unwrap_or_else(|| "capture".to_owned())
}

fn check_labels(labels: &Labels) -> Result<()> {
    let is_sound = |value: &String| one_line(value) == *value && value.chars().count() <= MAX_LABEL_VALUE;
    labels.keys().try_for_each(|name| check_name("label", name))?;
    if labels.len() > MAX_LABELS || !labels.values().all(is_sound) {
        return Err(Error::Invalid(format!(
            "A capture has up to {MAX_LABELS} labels, each one line of up to {MAX_LABEL_VALUE} characters."
        )));
    }
    Ok(())
}

fn changed_meanwhile(name: &str, labels: &Labels) -> String {
    let labels: Vec<_> = labels.iter().map(|(name, value)| format!("{name}={value}")).collect();
    let labels = if labels.is_empty() { "no labels".to_owned() } else { labels.join(", ") };
    format!("Someone has changed this capture meanwhile. It is now named {name}, with {labels}.")
}

async fn describe(
    transaction: &mut Transaction<'_, Any>,
    id: &str,
    name: &str,
    labels: &Labels,
) -> Result<()> {
    let words =
        labels.iter().fold(name.to_owned(), |words, (name, value)| format!("{words}\n{name}={value}"));
    let update = sqlx::query("UPDATE capture SET name = $2, labels = $3, search_text = $4 WHERE id = $1");
    update
        .bind(id)
        .bind(name)
        .bind(serde_json::to_string(labels)?)
        .bind(words.to_lowercase())
        .execute(&mut **transaction)
        .await?;
    sqlx::query("DELETE FROM label WHERE capture_id = $1").bind(id).execute(&mut **transaction).await?;
    for (name, value) in labels {
        let insert = sqlx::query("INSERT INTO label (capture_id, name, value) VALUES ($1, $2, $3)");
        insert.bind(id).bind(name).bind(value).execute(&mut **transaction).await?;
    }
    Ok(())
}

impl Library {
    /// Its `url` is relative, and its rights are none: only a request knows those.
    pub(crate) fn capture_of(&self, row: &AnyRow) -> Result<Capture> {
        let id: String = row.try_get("id")?;
        let status: String = row.try_get("status")?;
        let verdict: Option<String> = row.try_get("verdict")?;
        let error = match row.try_get::<Option<String>, _>("error_code")?.as_deref() {
            Some(ORIGINAL_LOST) => Some(Error::OriginalLost.to_string()),
            _ => row.try_get("error")?,
        };
        let report_version: Option<String> = row.try_get("report_version")?;
        let highlights_version: Option<String> = row.try_get("highlights_version")?;
        let highlights = if error.is_none() && highlights_version.as_ref() == Some(&self.results_version) {
            Some(serde_json::from_str(&row.try_get::<String, _>("highlights_body")?)?)
        } else {
            None
        };
        let gate: Option<String> = row.try_get("gate")?;
        Ok(Capture {
            is_verdict_outdated: verdict.is_some() && report_version.as_ref() != Some(&self.results_version),
            url: format!("/c/{id}"),
            id,
            name: row.try_get("name")?,
            status: status_of(&status),
            format: row.try_get("format")?,
            verdict: Verdict::ALL.into_iter().find(|known| Some(known.as_str()) == verdict.as_deref()),
            error,
            project: row.try_get("project")?,
            size: row.try_get("size")?,
            sha256: row.try_get("sha256")?,
            created_at: row.try_get("created_at")?,
            rules: serde_json::from_str(&row.try_get::<String, _>("rules")?)?,
            packs_left_behind: serde_json::from_str(&row.try_get::<String, _>("packs_left_behind")?)?,
            progress: row.try_get::<Option<i64>, _>("progress")?.map(|percent| percent as u8),
            labels: serde_json::from_str(&row.try_get::<String, _>("labels")?)?,
            is_starred: row.try_get::<i64, _>("is_starred")? == 1,
            is_baseline: row.try_get::<i64, _>("is_baseline")? == 1,
            purged_at: row
                .try_get::<Option<i64>, _>("deleted_at")?
                .map(|deleted_at| deleted_at + self.undo_ms),
            role: None,
            offers_original: false,
            version: row.try_get("version")?,
            report_number: row.try_get("report_number")?,
            highlights,
            gate: gate.as_deref().map(serde_json::from_str).transpose()?,
        })
    }

    pub fn begin_upload(&self) -> Result<Upload> {
        self.store.begin_upload()
    }

    /// Lets a caller refuse an upload before its bytes are sent.
    pub async fn check_new_capture(&self, new: &NewCapture) -> Result<()> {
        check_name("project", new.project())?;
        check_labels(&new.labels)?;
        self.named_packs(new.project(), &new.rules).await.map(drop)
    }

    pub(crate) async fn retried(&self, idempotency_key: Option<&str>) -> Result<Option<String>> {
        Ok(sqlx::query_scalar("SELECT id FROM capture WHERE idempotency_key = $1")
            .bind(idempotency_key)
            .fetch_optional(&self.database)
            .await?)
    }

    /// Lets a caller refuse an upload before its bytes are sent. `size` is 0 where it is not known.
    pub async fn check_room(&self, uploader: &str, project: Option<&str>, size: u64) -> Result<()> {
        let mut connection = self.database.acquire().await?;
        check_imports(&mut connection, uploader, 1, self.max_imports).await?;
        match project {
            Some(project) => check_quota(&mut connection, project, size).await,
            None => Ok(()),
        }
    }

    /// When this returns the id, the original and its row are on the disk.
    pub async fn add_capture(&self, received: Received, new: NewCapture) -> Result<String> {
        self.check_new_capture(&new).await?;
        let new = NewCapture { name: plain_name(&new.name), ..new };
        let sha256 = received.sha256.clone();
        let size = received.size;
        if new.reuses_duplicate {
            let find = sqlx::query_scalar(
                "SELECT id FROM capture WHERE sha256 = $1 AND name = $2 AND deleted_at IS NULL
                 AND project_id = (SELECT id FROM project WHERE name = $3)",
            );
            if let Some(id) =
                find.bind(&sha256).bind(&new.name).bind(new.project()).fetch_optional(&self.database).await?
            {
                return Ok(id);
            }
        }
        self.claim_and_store(received).await?;
        let inserted = self.insert_capture(&new, &sha256, size).await;
        if !matches!(inserted, Ok(Some(_))) {
            originals::release(&self.database, &sha256).await?;
            self.remove_if_unused(&sha256).await?;
        }
        if let Some(id) = inserted? {
            self.changes.send_replace(());
            return Ok(id);
        }
        let earlier = self.retried(new.idempotency_key.as_deref()).await?.ok_or(Error::NoSuchCapture)?;
        if self.capture(&earlier).await?.sha256 != sha256 {
            let message =
                "This retry has other bytes than the upload with the same key. Give it a key of its own.";
            return Err(Error::Conflict(message.to_owned()));
        }
        self.try_again_if_failed(&earlier).await?;
        Ok(earlier)
    }

    /// Returns the id, or `None` where a capture has the idempotency key already.
    async fn insert_capture(&self, new: &NewCapture, sha256: &str, size: u64) -> Result<Option<String>> {
        let id = random_id();
        let pack_ids = ids_as_json(&self.named_packs(new.project(), &new.rules).await?)?;
        let mut transaction = begin_exclusive(&self.database).await?;
        let project_id = project_id_on_use(&mut transaction, new.project()).await?;
        let inserted = sqlx::query(
            "INSERT INTO capture (id, project_id, name, sha256, size, status, rules, created_at, uploader, idempotency_key, pack_ids)
             VALUES ($1, $2, $3, $4, $5, 'queued', $6, $7, $8, $9, $10) ON CONFLICT (idempotency_key) DO NOTHING",
        )
        .bind(&id).bind(project_id).bind(&new.name).bind(sha256).bind(size as i64).bind(serde_json::to_string(&new.rules)?)
        .bind(now_ms()).bind(&new.uploader).bind(&new.idempotency_key).bind(pack_ids)
        .execute(&mut *transaction).await?;
        if inserted.rows_affected() == 0 {
            return Ok(None);
        }
        check_imports(&mut transaction, &new.uploader, 1, self.max_imports).await?;
        check_quota(&mut transaction, new.project(), 0).await?;
        describe(&mut transaction, &id, &new.name, &new.labels).await?;
        jobs::enqueue(&mut transaction, &id, true).await?;
        originals::release(&mut *transaction, sha256).await?;
        transaction.commit().await?;
        Ok(Some(id))
    }

    pub async fn capture(&self, id: &str) -> Result<Capture> {
        let find = sqlx::query(AssertSqlSafe(format!(
            "SELECT {CAPTURE_COLUMNS} FROM capture WHERE id = $1 AND deleted_at IS NULL"
        )))
        .bind(one_line(id).into_owned());
        self.capture_of(&find.fetch_optional(&self.database).await?.ok_or(Error::NoSuchCapture)?)
    }

    /// Of a deleted capture too.
    pub async fn ownership(&self, id: &str) -> Result<Ownership> {
        let find = sqlx::query_as(
            "SELECT project.name, uploader, capture.name FROM capture JOIN project ON project.id = project_id WHERE capture.id = $1",
        );
        let found = find.bind(&*one_line(id)).fetch_optional(&self.database).await?;
        let (project, uploader, capture_name) = found.ok_or(Error::NoSuchCapture)?;
        Ok(Ownership { project, uploader, capture_name })
    }

    pub async fn wait_for(&self, id: &str, is_reached: fn(CaptureStatus) -> bool) -> Result<Capture> {
        let mut changes = self.changes.subscribe();
        loop {
            let capture = self.capture(id).await?;
            if is_reached(capture.status) {
                return Ok(capture);
            }
            let _ = tokio::time::timeout(POLL, changes.changed()).await;
        }
    }

    pub async fn change_capture(
        &self,
        id: &str,
        change: CaptureChange,
        precondition: Precondition,
    ) -> Result<()> {
        // A star is in nobody's way, so it makes no new version.
        let added =
            i64::from(change.name.is_some() || change.is_baseline.is_some() || !change.labels.is_empty());
        let mut transaction = self.database.begin().await?;
        // Writing first locks the row, so that two changes of labels both count.
        let flags = sqlx::query_as(
            "UPDATE capture SET is_starred = coalesce($2, is_starred), is_baseline = coalesce($3, is_baseline), version = version + $4
             WHERE id = $1 AND deleted_at IS NULL RETURNING name, labels, version",
        );
        let mut rows: Vec<(String, String, i64)> = flags
            .bind(id)
            .bind(change.is_starred.map(i64::from))
            .bind(change.is_baseline.map(i64::from))
            .bind(added)
            .fetch_all(&mut *transaction)
            .await?;
        let (name, labels, version) = rows.pop().ok_or(Error::NoSuchCapture)?;
        let mut labels: Labels = serde_json::from_str(&labels)?;
        precondition.check(version - added, || changed_meanwhile(&name, &labels))?;
        for (name, value) in change.labels {
            labels.remove(&name);
            labels.extend(value.map(|value| (name, value)));
        }
        check_labels(&labels)?;
        describe(&mut transaction, id, &change.name.as_deref().map_or(name, plain_name), &labels).await?;
        Ok(transaction.commit().await?)
    }

    /// It can be restored until it is purged.
    pub async fn delete_capture(&self, id: &str) -> Result<()> {
        let mut transaction = self.database.begin().await?;
        let hide = sqlx::query(
            "UPDATE capture SET deleted_at = $2, idempotency_key = NULL WHERE id = $1 AND deleted_at IS NULL",
        );
        if hide.bind(id).bind(now_ms()).execute(&mut *transaction).await?.rows_affected() == 0 {
            return Err(Error::NoSuchCapture);
        }
        sqlx::query("DELETE FROM job WHERE capture_id = $1").bind(id).execute(&mut *transaction).await?;
        transaction.commit().await?;
        self.changes.send_replace(());
        self.indexes.remove(id).await;
        Ok(())
    }

    pub async fn restore_capture(&self, id: &str) -> Result<()> {
        let mut transaction = self.database.begin().await?;
        let show = sqlx::query_scalar(
            "UPDATE capture SET deleted_at = NULL, restored_at = $2 WHERE id = $1 AND deleted_at IS NOT NULL RETURNING status",
        );
        let restored: Vec<String> = show.bind(id).bind(now_ms()).fetch_all(&mut *transaction).await?;
        if restored.iter().any(|status| !status_of(status).is_settled()) {
            jobs::enqueue(&mut transaction, id, true).await?;
        }
        transaction.commit().await?;
        self.changes.send_replace(());
        Ok(())
    }

    /// For good, whether it was deleted before or not.
    pub async fn purge_capture(&self, id: &str) -> Result<()> {
        self.purge(id, i64::MAX).await
    }

    /// Only if it was deleted before that time, where that is not `i64::MAX`.
    pub(crate) async fn purge(&self, id: &str, deleted_before: i64) -> Result<()> {
        let delete = sqlx::query_scalar(
            "DELETE FROM capture WHERE id = $1 AND coalesce(deleted_at, $2) <= $3 RETURNING sha256",
        );
        let Some(sha256): Option<String> =
            delete.bind(id).bind(i64::MAX).bind(deleted_before).fetch_all(&self.database).await?.pop()
        else {
            return Ok(());
        };
        self.changes.send_replace(());
        self.indexes.remove(id).await;
        self.store.delete_under(&shared_indexes::prefix_of(id), None).await?;
        self.remove_if_unused(&sha256).await
    }
}
