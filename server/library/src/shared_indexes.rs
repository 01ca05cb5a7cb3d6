//! Where servers share a store, an index is put there too, and each server fetches those that it needs.
//! All must use the same build of it, since a tile's address names the build.

use crate::error::{Error, Result};
use crate::library::Library;
use crate::partial_indexes::PARTIAL_PREFIX;
use crate::worker::Failure;
use std::path::Path;
use tokio::sync::MutexGuard;

pub fn prefix_of(id: &str) -> String {
    format!("indexes/{id}")
}

/// An index that has gone from the store is built again.
fn stale_if_missing(error: Error) -> Error {
    match error {
        Error::Store(object_store::Error::NotFound { .. }) => Failure::StaleIndex(None).into(),
        other => other,
    }
}

impl Library {
    /// What holds the build's files in the store.
    pub(crate) fn prefix_of_build(&self, id: &str, build: &str) -> String {
        format!("{}/{}-{build}", prefix_of(id), self.indexes.version)
    }

    pub(crate) async fn local_build(&self, id: &str) -> Result<String, Failure> {
        self.indexes.read_at(self.indexes.path(id), |index| Ok(index.manifest().build.clone())).await
    }

    /// `token` is the job's, which must still be this server's.
    pub(crate) async fn publish_index(&self, id: &str, token: &str) -> Result<()> {
        if !self.is_store_shared {
            return Ok(());
        }
        let build = self.local_build(id).await?;
        let prefix = self.prefix_of_build(id, &build);
        for file in std::fs::read_dir(self.indexes.path(id))? {
            let file = file?;
            let copy = self.store.spool_file()?.into_temp_path();
            tokio::fs::copy(file.path(), &copy).await?;
            self.store.put(&format!("{prefix}/{}", file.file_name().display()), copy).await?;
        }
        let point = sqlx::query(
            "UPDATE capture SET index_build = $1 WHERE id = (SELECT capture_id FROM job WHERE token = $2)",
        );
        if point.bind(&build).bind(token).execute(&self.database).await?.rows_affected() > 0 {
            self.store.delete_under(&prefix_of(id), Some(&prefix)).await?;
        }
        Ok(())
    }

    /// The published build, unless this server has it. If there is none, the index must be rebuilt.
    pub(crate) async fn missing_build(&self, id: &str) -> Result<Option<String>> {
        if !self.is_store_shared {
            return Ok(None);
        }
        let find = sqlx::query_scalar("SELECT index_build FROM capture WHERE id = $1").bind(id);
        let published: Option<Option<String>> = find.fetch_optional(&self.database).await?;
        let build = published.flatten().ok_or(Failure::StaleIndex(None))?;
        Ok(if self.local_build(id).await.is_ok_and(|own| own == build) { None } else { Some(build) })
    }

    /// Held while a fetched index is put in place, and while a rebuild clears that place.
    pub(crate) async fn lock_index(&self, id: &str) -> MutexGuard<'_, ()> {
        self.fetching[xxhash_rust::xxh3::xxh3_64(id.as_bytes()) as usize % self.fetching.len()].lock().await
    }

    /// Makes the local index the published one.
    pub(crate) async fn fetch_index(&self, id: &str) -> Result<()> {
        if self.missing_build(id).await?.is_none() {
            return Ok(());
        }
        // A viewer's first requests all come at once.
        let _lock = self.lock_index(id).await;
        while let Some(build) = self.missing_build(id).await? {
            let prefix = self.prefix_of_build(id, &build);
            let fetched = tempfile::tempdir_in(&self.scratch)?;
            for (name, _) in self.store.files_under(&prefix).await? {
                self.fetch_file(&prefix, &name, fetched.path()).await?;
            }
            // A rebuild may have begun meanwhile.
            if self.missing_build(id).await?.as_ref() == Some(&build) {
                let destination = self.indexes.path(id);
                self.indexes.remove_at(destination.clone()).await;
                self.indexes.touch(id)?;
                std::fs::rename(fetched.keep(), destination)?;
                self.indexes.remove_at(self.indexes.part(id, &format!("{PARTIAL_PREFIX}{build}"))).await;
                return self.count_cached(id).await;
            }
        }
        Ok(())
    }

    pub(crate) async fn fetch_file(&self, prefix: &str, name: &str, folder: &Path) -> Result<()> {
        let file =
            self.store.download(&format!("{prefix}/{name}"), folder).await.map_err(stale_if_missing)?;
        Ok(file.persist(folder.join(name)).map_err(std::io::Error::from)?)
    }
}
