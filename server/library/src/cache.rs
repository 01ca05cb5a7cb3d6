//! Keeps this server's indexes within their bound, and lets equal uploads share one.

use crate::error::Result;
use crate::library::Library;
use std::collections::HashSet;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;
use tracedock_shared::api::Capture;

/// What was used this lately may be open in a worker.
const IN_USE: Duration = Duration::from_secs(2);

/// Trimming reads the size of every cached file, so it waits until this share of the cache has been added.
const TRIM_STEP: u64 = 64;

/// Where to look for an equal upload.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Reach {
    OwnProject,
    AllProjects,
}

impl Library {
    /// Call this after adding to what is cached for a capture.
    pub(crate) async fn count_cached(&self, id: &str) -> Result<()> {
        let bytes = self.indexes.bytes_of(id);
        if self.bytes_since_trim.fetch_add(bytes, Relaxed) + bytes < self.cache_bytes / TRIM_STEP {
            return Ok(());
        }
        self.trim_cache().await
    }

    /// Removes the indexes that were used longest ago, but none that a job works on.
    pub(crate) async fn trim_cache(&self) -> Result<()> {
        self.bytes_since_trim.store(0, Relaxed);
        let find = sqlx::query_scalar("SELECT capture_id FROM job WHERE server = $1").bind(&self.server_id);
        let busy: Vec<String> = find.fetch_all(&self.database).await?;
        let mut counted = HashSet::new();
        let mut total = 0;
        for (place, folder) in self.indexes.newest_first().await.into_iter().enumerate() {
            let added: u64 = folder
                .files
                .iter()
                .filter(|file| !counted.contains(&file.inode))
                .map(|file| file.bytes)
                .sum();
            let is_needed = place == 0 || folder.age <= IN_USE || busy.contains(&folder.capture_id);
            if total + added > self.cache_bytes && added > 0 && !is_needed {
                self.indexes.remove(&folder.capture_id).await;
            } else {
                counted.extend(folder.files.iter().map(|file| file.inode));
            }
            // Counting what was removed too makes all older ones go, so that the order of use decides and not the size.
            total += added;
        }
        Ok(())
    }

    /// The other captures that have the same bytes, the oldest first.
    async fn duplicates_of(&self, id: &str, reach: Reach) -> Result<Vec<String>> {
        let find = sqlx::query_scalar(
            "SELECT other.id FROM capture JOIN capture AS other USING (sha256)
             WHERE capture.id = $1 AND other.id != $1 AND other.deleted_at IS NULL
               AND ($2 = 1 OR other.project_id = capture.project_id)
             ORDER BY other.created_at",
        );
        Ok(find.bind(id).bind(i64::from(reach == Reach::AllProjects)).fetch_all(&self.database).await?)
    }

    /// Gives the capture the files of a duplicate's index in place of its own. Returns whether there was one.
    pub(crate) async fn share_index(&self, capture: &Capture, reach: Reach) -> Result<bool> {
        for other in self.duplicates_of(&capture.id, reach).await? {
            if self.local_build(&other).await.is_ok()
                && self.indexes.link(&other, &capture.id, &capture.name).await.is_ok()
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Before a capture's index is rebuilt: if it is damaged, the indexes that share its files must not be linked again.
    pub(crate) async fn discard_shared_files(&self, id: &str) -> Result<()> {
        let own = self.indexes.inodes_of(id);
        for other in self.duplicates_of(id, Reach::AllProjects).await? {
            if self.indexes.inodes_of(&other).iter().any(|inode| own.contains(inode)) {
                self.indexes.remove_at(self.indexes.path(&other)).await;
            }
        }
        Ok(())
    }
}
