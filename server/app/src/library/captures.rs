//! Captures and their projects.

use super::{Error, Library, Result, Upload, jobs, now_ms, random_id};
use actix_web::web::Bytes;
use futures_util::stream::BoxStream;
use sqlx::Row;
use sqlx::any::AnyRow;
use std::time::Duration;
use tracedock_analysis::rules::Pack;
use tracedock_shared::api::{Capture, CaptureList, CaptureStatus, DEFAULT_PROJECT, Project};
use tracedock_shared::report::Verdict;
use tracedock_shared::text::{one_line, shortened};

const MAX_NAME: usize = 255;
/// Another server's work is only seen by looking.
pub(super) const POLL: Duration = Duration::from_millis(500);

#[derive(Default)]
pub struct NewCapture {
    pub name: String,
    pub project: Option<String>,
    pub rules: Vec<String>,
    /// A capture with the same name and bytes is given back instead of a new one.
    pub reuses_twin: bool,
}

/// Its `url` is relative: only a request knows the server's address.
fn capture_of(row: &AnyRow) -> Result<Capture> {
    let (id, status, verdict): (String, String, Option<String>) =
        (row.try_get("id")?, row.try_get("status")?, row.try_get("verdict")?);
    Ok(Capture {
        url: format!("/c/{id}"),
        id,
        name: row.try_get("name")?,
        status: CaptureStatus::ALL
            .into_iter()
            .find(|known| known.as_str() == status)
            .unwrap_or(CaptureStatus::Failed),
        format: row.try_get("format")?,
        verdict: Verdict::ALL.into_iter().find(|known| Some(known.as_str()) == verdict.as_deref()),
        error: row.try_get("error")?,
        project: row.try_get("project")?,
        size: row.try_get("size")?,
        sha256: row.try_get("sha256")?,
        created_at: row.try_get("created_at")?,
        rules: serde_json::from_str(&row.try_get::<String, _>("rules")?)?,
        progress: row.try_get::<Option<i64>, _>("progress")?.map(|percent| percent as u8),
    })
}

pub(super) fn check_name(what: &str, name: &str) -> Result<()> {
    let fault = || {
        Error::Invalid(format!(
            "The name of a {what} has up to 100 letters, digits, '-', '_' and '.', and starts with a letter or digit; {name:?} does not."
        ))
    };
    Pack::is_valid_name(name).then_some(()).ok_or_else(fault)
}

/// A project comes to be with its first use.
pub(super) async fn add_project(database: impl sqlx::AnyExecutor<'_>, name: &str) -> Result<()> {
    let insert = sqlx::query("INSERT INTO project (name, created_at) VALUES ($1, $2) ON CONFLICT DO NOTHING");
    insert.bind(name).bind(now_ms()).execute(database).await?;
    Ok(())
}

impl Library {
    pub fn begin_upload(&self) -> Upload {
        self.store.begin_upload()
    }

    /// Lets a caller refuse an upload before its bytes are sent.
    pub async fn check_new_capture(&self, new: &NewCapture) -> Result<()> {
        new.project.iter().try_for_each(|project| check_name("project", project))?;
        self.named_packs(&new.rules).await.map(drop)
    }

    /// When this returns the id, the original and its row are on the disk.
    pub async fn add_capture(&self, upload: Upload, new: NewCapture) -> Result<String> {
        self.check_new_capture(&new).await?;
        let name = shortened(one_line(&new.name).trim(), MAX_NAME).into_owned();
        let (name, project) = (
            if name.is_empty() { "capture" } else { &name },
            new.project.as_deref().unwrap_or(DEFAULT_PROJECT),
        );
        let received = upload.finish().await?;
        let _references = self.store.references.lock().await;
        self.store.keep(&received).await?;
        let twin =
            sqlx::query_scalar("SELECT id FROM capture WHERE sha256 = $1 AND name = $2 AND project = $3");
        if new.reuses_twin
            && let Some(id) =
                twin.bind(&received.sha256).bind(name).bind(project).fetch_optional(&self.database).await?
        {
            return Ok(id);
        }
        let (id, mut transaction) = (random_id(), self.database.begin().await?);
        add_project(&mut *transaction, project).await?;
        sqlx::query(
            "INSERT INTO capture (id, project, name, sha256, size, status, rules, created_at)
             VALUES ($1, $2, $3, $4, $5, 'queued', $6, $7)",
        )
        .bind(&id)
        .bind(project)
        .bind(name)
        .bind(&received.sha256)
        .bind(received.size as i64)
        .bind(serde_json::to_string(&new.rules)?)
        .bind(now_ms())
        .execute(&mut *transaction)
        .await?;
        jobs::enqueue(&mut transaction, &id, true).await?;
        transaction.commit().await?;
        self.changes.send_replace(());
        Ok(id)
    }

    pub async fn capture(&self, id: &str) -> Result<Capture> {
        let row = sqlx::query("SELECT * FROM capture WHERE id = $1")
            .bind(&*one_line(id))
            .fetch_optional(&self.database)
            .await?;
        capture_of(&row.ok_or_else(|| {
            Error::NotFound("There is no such capture. It may have been deleted.".to_owned())
        })?)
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

    /// The newest first.
    pub async fn captures(
        &self,
        project: Option<&str>,
        cursor: Option<&str>,
        limit: usize,
    ) -> Result<CaptureList> {
        let parse = |cursor: &str| {
            cursor
                .split_once('-')
                .and_then(|(time, id)| Some((time.parse().ok()?, one_line(id).into_owned())))
        };
        let start = cursor.map_or(Some((i64::MAX, String::new())), parse);
        let (before, id) =
            start.ok_or_else(|| Error::Invalid("The cursor is not one that `next` gave.".to_owned()))?;
        let rows = sqlx::query(
            "SELECT * FROM capture WHERE (created_at, id) < ($1, $2) AND ($3 = '' OR project = $3)
             ORDER BY created_at DESC, id DESC LIMIT $4",
        );
        let rows = rows
            .bind(before)
            .bind(id)
            .bind(&*one_line(project.unwrap_or("")))
            .bind(limit as i64 + 1)
            .fetch_all(&self.database)
            .await?;
        let items = rows.iter().take(limit).map(capture_of).collect::<Result<Vec<_>>>()?;
        let next = items
            .last()
            .filter(|_| rows.len() > limit)
            .map(|last| format!("{}-{}", last.created_at, last.id));
        Ok(CaptureList { items, next })
    }

    pub async fn original(
        &self,
        capture: &Capture,
    ) -> Result<BoxStream<'static, object_store::Result<Bytes>>> {
        self.store.read(&capture.sha256).await
    }

    pub async fn delete_capture(&self, id: &str) -> Result<()> {
        let _references = self.store.references.lock().await;
        let capture = self.capture(id).await?;
        sqlx::query("DELETE FROM capture WHERE id = $1").bind(id).execute(&self.database).await?;
        self.changes.send_replace(());
        self.indexes.remove(&capture.id).await;
        let twin = sqlx::query("SELECT 1 FROM capture WHERE sha256 = $1 LIMIT 1").bind(&capture.sha256);
        if twin.fetch_optional(&self.database).await?.is_none() {
            self.store.delete(&capture.sha256).await?;
        }
        Ok(())
    }

    pub async fn projects(&self) -> Result<Vec<Project>> {
        let names = sqlx::query_scalar("SELECT name FROM project ORDER BY created_at, name")
            .fetch_all(&self.database)
            .await?;
        Ok(names.into_iter().map(|name| Project { name }).collect())
    }
}
