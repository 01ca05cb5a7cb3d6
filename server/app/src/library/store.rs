//! The originals, each stored once under its SHA-256.

use super::{Result, fresh_folder, random_id};
use actix_web::web::Bytes;
use anyhow::{Context, ensure};
use futures_util::stream::BoxStream;
use object_store::ObjectStoreExt;
use object_store::buffered::BufWriter;
use object_store::local::LocalFileSystem;
use object_store::path::Path as Key;
use sha2::{Digest, Sha256};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tokio::io::AsyncWriteExt;
use tokio::sync::Mutex;

pub struct Store {
    objects: Arc<LocalFileSystem>,
    incoming: String,
    /// Held from keeping an original until its row exists, and from deleting a row until its original is gone.
    pub references: Mutex<()>,
}

/// Bytes on their way in. Dropping it leaves nothing behind.
pub struct Upload {
    writer: BufWriter,
    key: Key,
    hash: Sha256,
    size: u64,
}

/// An upload whose bytes have all arrived.
pub struct Received {
    key: Key,
    pub sha256: String,
    pub size: u64,
}

impl Upload {
    pub async fn write(&mut self, bytes: Bytes) -> Result<()> {
        self.hash.update(&bytes);
        self.size += bytes.len() as u64;
        Ok(self.writer.put(bytes).await?)
    }

    pub(super) async fn finish(mut self) -> Result<Received> {
        self.writer.shutdown().await?;
        Ok(Received { key: self.key, sha256: hex::encode(self.hash.finalize()), size: self.size })
    }
}

fn key_of(sha256: &str) -> Key {
    Key::from_iter(["originals", sha256.get(..2).unwrap_or(""), sha256])
}

impl Store {
    pub fn open(url: Option<&str>, data: &Path, server_id: &str) -> anyhow::Result<Self> {
        let given = url.map(|url| url.strip_prefix("file://").unwrap_or(url));
        ensure!(given.is_none_or(|path| !path.contains("://")), "--store takes a folder or a file:// URL");
        let (folder, incoming) =
            (given.map_or_else(|| data.join("store"), PathBuf::from), format!("incoming-{server_id}"));
        fresh_folder(folder.join(&incoming))
            .with_context(|| format!("the store {} cannot be used", folder.display()))?;
        let objects = Arc::new(LocalFileSystem::new_with_prefix(folder)?.with_fsync(true));
        Ok(Self { objects, incoming, references: Mutex::new(()) })
    }

    pub fn begin_upload(&self) -> Upload {
        let key = Key::from_iter([self.incoming.clone(), random_id()]);
        let writer =
            BufWriter::with_capacity(self.objects.clone(), key.clone(), 5 << 20).with_max_concurrency(2);
        Upload { writer, key, hash: Sha256::new(), size: 0 }
    }

    pub async fn keep(&self, received: &Received) -> Result<()> {
        Ok(self.objects.rename(&received.key, &key_of(&received.sha256)).await?)
    }

    pub fn local_path(&self, sha256: &str) -> Result<PathBuf> {
        Ok(self.objects.path_to_filesystem(&key_of(sha256))?)
    }

    pub async fn read(&self, sha256: &str) -> Result<BoxStream<'static, object_store::Result<Bytes>>> {
        Ok(self.objects.get(&key_of(sha256)).await?.into_stream())
    }

    pub async fn delete(&self, sha256: &str) -> Result<()> {
        match self.objects.delete(&key_of(sha256)).await {
            Err(object_store::Error::NotFound { .. }) => Ok(()),
            outcome => Ok(outcome?),
        }
    }
}
