//! Where servers share a store, an index is put there too, and each server fetches those that it needs.
//! All must use the same build of it, since a tile's address names the build.

use crate::error::{Error, Result};
use crate::library::Library;
use crate::worker::Failure;
use std::io;

pub fn prefix_of(id: &str) -> String {
    format!("indexes/{id}")
}

async fn off_thread(work: impl FnOnce() -> io::Result<()> + Send + 'static) -> Result<()> {
    Ok(tokio::task::spawn_blocking(work).await.map_err(io::Error::other)??)
}

impl Library {
    fn key_of(&self, id: &str, build: &str) -> String {
        format!("{}/{}-{build}.tar", prefix_of(id), self.indexes.version)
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
        let index = self.indexes.path(id);
        let (file, archive) = self.store.spool_file()?.into_parts();
        off_thread(move || {
            let mut builder = tar::Builder::new(io::BufWriter::with_capacity(1 << 20, file));
            builder.append_dir_all(".", index)?;
            builder.into_inner()?.into_inner().map(drop).map_err(io::Error::from)
        })
        .await?;
        self.store.put(&self.key_of(id, &build), archive).await?;
        let point = sqlx::query(
            "UPDATE capture SET index_build = $1 WHERE id = (SELECT capture_id FROM job WHERE token = $2)",
        );
        if point.bind(&build).bind(token).execute(&self.database).await?.rows_affected() > 0 {
            self.store.delete_under(&prefix_of(id), Some(&self.key_of(id, &build))).await?;
        }
        Ok(())
    }

    /// Makes the local index the published one. If there is none, it must be rebuilt.
    pub(crate) async fn fetch_index(&self, id: &str) -> Result<()> {
        if !self.is_store_shared {
            return Ok(());
        }
        let find = sqlx::query_scalar("SELECT index_build FROM capture WHERE id = $1").bind(id);
        let published: Option<Option<String>> = find.fetch_optional(&self.database).await?;
        let build = published.flatten().ok_or(Failure::StaleIndex)?;
        if self.local_build(id).await.is_ok_and(|own| own == build) {
            return Ok(());
        }
        // A viewer's first requests all come at once.
        let _permit = self.fetching[xxhash_rust::xxh3::xxh3_64(id.as_bytes()) as usize % self.fetching.len()]
            .lock()
            .await;
        if self.local_build(id).await.is_ok_and(|own| own == build) {
            return Ok(());
        }
        let archive = match self.store.download(&self.key_of(id, &build), &self.scratch).await {
            Err(Error::Store(object_store::Error::NotFound { .. })) => return Err(Failure::StaleIndex.into()),
            outcome => outcome?,
        };
        let unpacked = tempfile::tempdir_in(&self.scratch)?;
        let destination = self.indexes.path(id);
        self.indexes.remove_at(destination.clone()).await;
        self.indexes.touch(id)?;
        let unpack = off_thread(move || {
            tar::Archive::new(io::BufReader::with_capacity(1 << 20, std::fs::File::open(archive)?))
                .unpack(&unpacked)?;
            std::fs::rename(unpacked.keep(), destination)
        });
        unpack.await.map_err(|error| {
            if matches!(&error, Error::Io(error) if error.raw_os_error().is_none()) {
                Failure::StaleIndex.into()
            } else {
                error
            }
        })?;
        self.count_cached(id).await
    }
}
