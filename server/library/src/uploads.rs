//! Uploads that can be resumed. Their parts are in the store, so that any server can take the next one. In a folder
//! they are written into one file, which then becomes the original, so that an upload takes its size only once.

use crate::admission::{check_imports, check_quota};
use crate::background;
use crate::captures::NewCapture;
use crate::clock::{DAY_MS, now_ms};
use crate::error::{Error, Result};
use crate::library::Library;
use crate::projects::project_id_on_use;
use crate::random::random_id;
use crate::storage::database::begin_exclusive;
use crate::storage::{Received, Upload};
use sqlx::Row;
use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use tracedock_shared::text::one_line;

#[derive(Clone)]
pub struct Resumable {
    pub id: String,
    pub capture: NewCapture,
    pub size: u64,
    pub received: u64,
    pub expires_at: i64,
    /// As the client gave it.
    pub metadata: Option<String>,
}

fn prefix_of(id: &str) -> String {
    format!("uploads/{id}")
}

/// The name of the one part that holds all of an upload, where the store is a folder.
const WHOLE: &str = "whole";

fn overtaken() -> Error {
    Error::Conflict(
        "Another request went on with this upload meanwhile. Ask for its offset again.".to_owned(),
    )
}

/// Opens a file, and waits until no other request, of any server, has it.
fn open_locked(path: &Path) -> io::Result<File> {
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder)?;
    }
    let file = File::options().create(true).write(true).truncate(false).open(path)?;
    file.lock()?;
    Ok(file)
}

/// What lies past `start` was written by a request that did not finish.
fn write_at(mut file: File, start: u64, part: &Path) -> io::Result<File> {
    if file.metadata()?.len() < start {
        return Err(io::Error::other("the start of an upload is no longer in the store"));
    }
    file.set_len(start)?;
    file.seek(SeekFrom::End(0))?;
    io::copy(&mut File::open(part)?, &mut file)?;
    file.sync_all()?;
    Ok(file)
}

impl Library {
    /// With the idempotency key of an earlier one, that is given back, as far as it has come.
    pub async fn begin_resumable(
        &self,
        mut capture: NewCapture,
        size: u64,
        metadata: Option<&str>,
    ) -> Result<Resumable> {
        self.check_new_capture(&capture).await?;
        let key = format!("{} {size}", capture.idempotency_key.take().unwrap_or_else(random_id));
        capture.idempotency_key = Some(key.clone());
        // One whose capture has been deleted starts again.
        let find = sqlx::query_scalar(
            "SELECT id FROM upload WHERE idempotency_key = $1 AND received = size AND NOT EXISTS (SELECT 1 FROM upload_part WHERE upload_id = id)",
        );
        let spent: Option<String> = find.bind(&key).fetch_optional(&self.database).await?;
        let earlier = self.retried(Some(&key)).await?;
        if let Some(id) = &earlier {
            self.try_again_if_failed(id).await?;
        }
        if earlier.is_none()
            && let Some(id) = spent
        {
            self.abandon_resumable(&id).await?;
        }
        let mut transaction = begin_exclusive(&self.database).await?;
        let project_id = project_id_on_use(&mut transaction, capture.project()).await?;
        let insert = sqlx::query_scalar(
            "INSERT INTO upload (id, uploader, idempotency_key, capture, size, received, expires_at, project_id, metadata)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
             ON CONFLICT (idempotency_key) DO UPDATE SET expires_at = $7 RETURNING id",
        );
        let insert = insert
            .bind(random_id())
            .bind(&capture.uploader)
            .bind(&key)
            .bind(serde_json::to_string(&capture)?)
            .bind(size as i64);
        let ids: Vec<String> = insert
            .bind(if earlier.is_some() { size as i64 } else { 0 })
            .bind(now_ms() + DAY_MS)
            .bind(project_id)
            .bind(metadata)
            .fetch_all(&mut *transaction)
            .await?;
        if earlier.is_none() {
            check_imports(&mut transaction, &capture.uploader, 1, self.max_imports).await?;
            check_quota(&mut transaction, capture.project(), 0).await?;
        }
        transaction.commit().await?;
        self.resumable(&ids.concat(), &capture.uploader).await
    }

    pub async fn resumable(&self, id: &str, uploader: &str) -> Result<Resumable> {
        let find = sqlx::query(
            "SELECT upload.*, project.name AS project FROM upload LEFT JOIN project ON project.id = project_id
             WHERE upload.id = $1 AND uploader = $2",
        );
        let row = find.bind(&*one_line(id)).bind(uploader).fetch_optional(&self.database).await?;
        let row = row.ok_or_else(no_such_upload)?;
        let mut capture: NewCapture = serde_json::from_str(&row.try_get::<String, _>("capture")?)?;
        // The project may have been renamed since the upload began.
        capture.project = row.try_get::<Option<String>, _>("project")?.or(capture.project);
        Ok(Resumable {
            id: id.to_owned(),
            capture,
            size: row.try_get::<i64, _>("size")? as u64,
            received: row.try_get::<i64, _>("received")? as u64,
            expires_at: row.try_get("expires_at")?,
            metadata: row.try_get("metadata")?,
        })
    }

    async fn part_names(&self, upload: &Resumable) -> Result<Vec<String>> {
        let find = sqlx::query_scalar("SELECT name FROM upload_part WHERE upload_id = $1 ORDER BY start");
        Ok(find.bind(&upload.id).fetch_all(&self.database).await?)
    }

    /// Of two requests that go on from one offset, the later is refused.
    pub async fn add_part(&self, upload: &mut Resumable, part: Upload) -> Result<()> {
        let part = part.finish().await?;
        if part.size == 0 {
            return Ok(());
        }
        let is_in_one_file = self.part_names(upload).await?.iter().all(|name| name == WHOLE);
        match self.store.local_path(&format!("{}/{WHOLE}", prefix_of(&upload.id))) {
            Some(path) if is_in_one_file => self.append_in_place(upload, path, part).await,
            _ => self.store_part(upload, part).await,
        }
    }

    async fn append_in_place(&self, upload: &mut Resumable, path: PathBuf, part: Received) -> Result<()> {
        let file = background::run(move || open_locked(&path)).await?;
        let start = upload.received;
        if self.resumable(&upload.id, &upload.capture.uploader).await?.received != start {
            return Err(overtaken());
        }
        let size = part.size;
        let _locked = background::run(move || write_at(file, start, &part.path)).await?;
        self.advance(upload, size, if start == 0 { Some(WHOLE) } else { None }).await
    }

    async fn store_part(&self, upload: &mut Resumable, part: Received) -> Result<()> {
        let name = random_id();
        let key = format!("{}/{name}", prefix_of(&upload.id));
        self.store.put(&key, part.path).await?;
        let outcome = self.advance(upload, part.size, Some(&name)).await;
        if matches!(outcome, Err(Error::Conflict(_))) {
            self.store.delete(&key).await?;
        }
        outcome
    }

    async fn advance(&self, upload: &mut Resumable, bytes: u64, new_part: Option<&str>) -> Result<()> {
        let start = upload.received as i64;
        let end = upload.received + bytes;
        let expires_at = now_ms() + DAY_MS;
        let mut transaction = self.database.begin().await?;
        let update =
            sqlx::query("UPDATE upload SET received = $3, expires_at = $4 WHERE id = $1 AND received = $2");
        let update = update.bind(&upload.id).bind(start).bind(end as i64).bind(expires_at);
        if update.execute(&mut *transaction).await?.rows_affected() == 0 {
            return Err(overtaken());
        }
        if let Some(name) = new_part {
            let insert = sqlx::query("INSERT INTO upload_part (upload_id, start, name) VALUES ($1, $2, $3)");
            insert.bind(&upload.id).bind(start).bind(name).execute(&mut *transaction).await?;
        }
        transaction.commit().await?;
        upload.received = end;
        upload.expires_at = expires_at;
        Ok(())
    }

    /// The capture of an upload that is whole. It can be asked for again, and by several at once.
    pub async fn complete(&self, upload: &Resumable) -> Result<String> {
        let earlier = || self.retried(upload.capture.idempotency_key.as_deref());
        let id = match earlier().await? {
            Some(id) => id,
            None => match self.join_parts(upload).await {
                Ok(id) => id,
                // Whoever finished first has removed the parts.
                Err(error) => earlier().await?.ok_or(error)?,
            },
        };
        sqlx::query("DELETE FROM upload_part WHERE upload_id = $1")
            .bind(&upload.id)
            .execute(&self.database)
            .await?;
        self.store.delete_under(&prefix_of(&upload.id), None).await?;
        Ok(id)
    }

    async fn join_parts(&self, upload: &Resumable) -> Result<String> {
        let keys: Vec<_> = self
            .part_names(upload)
            .await?
            .iter()
            .map(|name| format!("{}/{name}", prefix_of(&upload.id)))
            .collect();
        let whole = self.store.join(&keys).await?;
        if whole.size != upload.size {
            return Err(no_such_upload());
        }
        self.add_capture(whole, upload.capture.clone()).await
    }

    pub async fn abandon_resumable(&self, id: &str) -> Result<()> {
        self.store.delete_under(&prefix_of(id), None).await?;
        Ok(sqlx::query("DELETE FROM upload WHERE id = $1")
            .bind(id)
            .execute(&self.database)
            .await
            .map(drop)?)
    }
}

fn no_such_upload() -> Error {
    Error::NotFound(
        "There is no such upload. One that is left for a day is removed; start it again.".to_owned(),
    )
}
