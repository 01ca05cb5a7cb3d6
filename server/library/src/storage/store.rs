//! Files that outlast a server: in a folder, or in S3.

use super::folders::fresh_folder;
use crate::background;
use crate::error::{Error, Result};
use anyhow::{Context, bail};
use bytes::Bytes;
use futures_util::TryStreamExt;
use futures_util::stream::BoxStream;
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey};
use object_store::buffered::BufWriter;
use object_store::local::LocalFileSystem;
use object_store::path::Path as Key;
use object_store::prefix::PrefixStore;
use object_store::{ObjectStore, ObjectStoreExt, RetryConfig};
use sha2::{Digest, Sha256};
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use tempfile::{NamedTempFile, TempPath};
use tokio::io::AsyncWriteExt;

/// S3 takes 10,000 parts.
const MIN_PART_BYTES: u64 = 8 << 20;
const MAX_PARTS: u64 = 9000;
const WRITE_BYTES: usize = 1 << 20;

pub struct Store {
    objects: Arc<dyn ObjectStore>,
    /// Absent for S3.
    folder: Option<PathBuf>,
    /// On the disk of the store's folder, so that a file gets there by being renamed.
    spool: PathBuf,
}

/// Bytes on their way in. Dropping it leaves nothing behind.
pub struct Upload {
    pending: Vec<u8>,
    /// Absent once a write has failed.
    written: Option<(File, Sha256)>,
    path: TempPath,
    pub size: u64,
}

/// An upload whose bytes have all arrived.
pub struct Received {
    pub path: TempPath,
    pub sha256: String,
    pub size: u64,
}

impl Upload {
    pub async fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.pending.extend_from_slice(bytes);
        self.size += bytes.len() as u64;
        if self.pending.len() >= WRITE_BYTES {
            self.written = Some(self.flush().await?);
        }
        Ok(())
    }

    /// Hashing a fast upload takes a whole core, so it must stay off the threads that answer requests.
    async fn flush(&mut self) -> io::Result<(File, Sha256)> {
        let (mut file, mut hash) =
            self.written.take().ok_or_else(|| io::Error::other("an earlier write failed"))?;
        let bytes = std::mem::take(&mut self.pending);
        let written;
        (written, self.pending) = background::run(move || {
            hash.update(&bytes);
            file.write_all(&bytes).map(|()| ((file, hash), bytes))
        })
        .await?;
        self.pending.clear();
        Ok(written)
    }

    pub async fn finish(mut self) -> Result<Received> {
        let (_, hash) = self.flush().await?;
        Ok(Received { path: self.path, sha256: hex::encode(hash.finalize()), size: self.size })
    }
}

/// In hexadecimal.
pub fn hash_rest(mut hash: Sha256, file: &mut File) -> io::Result<String> {
    let mut chunk = vec![0; 1 << 20];
    while let length @ 1.. = file.read(&mut chunk)? {
        hash.update(&chunk[..length]);
    }
    Ok(hex::encode(hash.finalize()))
}

pub fn original_key(sha256: &str) -> String {
    format!("originals/{}/{sha256}", sha256.get(..2).unwrap_or(""))
}

fn in_s3(error: io::Error) -> Error {
    object_store::Error::Generic { store: "S3", source: error.into() }.into()
}

fn s3_bucket(name: &str) -> object_store::Result<AmazonS3> {
    let mut builder = AmazonS3Builder::from_env()
        .with_bucket_name(name)
        // The default gives a whole request 30 s, which no large original fits in.
        .with_config("timeout".parse()?, "6h")
        .with_config("read_timeout".parse()?, "60s")
        // Callers and jobs try again by themselves, and should hear of an outage soon.
        .with_retry(RetryConfig { max_retries: 4, ..RetryConfig::default() })
        // Files are deleted one at a time anyway, and not every S3 has the other call.
        .with_disable_bulk_delete(true);
    let endpoint = [AmazonS3ConfigKey::S3Endpoint, AmazonS3ConfigKey::Endpoint]
        .iter()
        .find_map(|key| builder.get_config_value(key));
    if endpoint.is_some_and(|url| url.starts_with("http://")) && std::env::var_os("AWS_ALLOW_HTTP").is_none()
    {
        builder = builder.with_allow_http(true);
    }
    builder.build()
}

impl Store {
    /// `owner` tells this process's files on their way in from those of others.
    pub fn open(url: Option<&str>, data: &Path, owner: &str) -> anyhow::Result<Self> {
        let incoming = format!("incoming-{owner}");
        let folder = match url.map(|url| url.split_once("://").unwrap_or(("file", url))) {
            None => data.join("store"),
            Some(("file", path)) => path.into(),
            Some(("s3", place)) => {
                let (bucket, prefix) = place.split_once('/').unwrap_or((place, ""));
                let bucket =
                    s3_bucket(bucket).context("the S3 store cannot be set up; check the AWS_ variables")?;
                let spool = fresh_folder(data.join(incoming)).context("the data folder cannot be used")?;
                return Ok(Self { objects: Arc::new(PrefixStore::new(bucket, prefix)), folder: None, spool });
            }
            Some(_) => bail!("--store requires a folder, a file:// URL or s3://BUCKET/PREFIX"),
        };
        let spool = fresh_folder(folder.join(incoming))
            .with_context(|| format!("the store {} cannot be used", folder.display()))?;
        let objects = Arc::new(LocalFileSystem::new_with_prefix(&folder)?.with_automatic_cleanup(false));
        Ok(Self { objects, folder: Some(folder.canonicalize()?), spool })
    }

    /// Fails if the store cannot be reached, or refuses us.
    pub async fn probe(&self) -> Result<()> {
        Ok(self.objects.list_with_delimiter(Some(&"probe".into())).await.map(drop)?)
    }

    pub fn spool(&self) -> &Path {
        &self.spool
    }

    pub fn spool_file(&self) -> io::Result<NamedTempFile> {
        NamedTempFile::new_in(&self.spool)
    }

    pub fn begin_upload(&self) -> Result<Upload> {
        let (file, path) = self.spool_file()?.into_parts();
        Ok(Upload { pending: Vec::new(), written: Some((file, Sha256::new())), path, size: 0 })
    }

    /// When this returns, the file survives a loss of power.
    pub async fn put(&self, key: &str, file: TempPath) -> Result<()> {
        let mut source = tokio::fs::File::open(&file).await?;
        if let (Some(root), Some(path)) = (&self.folder, self.local_path(key)) {
            source.sync_all().await?;
            tokio::fs::create_dir_all(path.parent().unwrap_or(root)).await?;
            file.persist(&path).map_err(io::Error::from)?;
            for folder in path.ancestors().skip(1).take_while(|folder| folder.starts_with(root)) {
                tokio::fs::File::open(folder).await?.sync_all().await?;
            }
            return Ok(());
        }
        let part = (source.metadata().await?.len() / MAX_PARTS).max(MIN_PART_BYTES) as usize;
        let mut writer =
            BufWriter::with_capacity(self.objects.clone(), key.into(), part).with_max_concurrency(2);
        if let Err(error) =
            tokio::io::copy_buf(&mut tokio::io::BufReader::with_capacity(1 << 20, &mut source), &mut writer)
                .await
        {
            let _ = writer.abort().await;
            return Err(in_s3(error));
        }
        writer.shutdown().await.map_err(in_s3)
    }

    pub async fn has(&self, key: &str) -> Result<bool> {
        match self.objects.head(&key.into()).await {
            Err(object_store::Error::NotFound { .. }) => Ok(false),
            outcome => Ok(outcome.map(|_| true)?),
        }
    }

    pub fn remove_spool(&self) {
        let _ = std::fs::remove_dir_all(&self.spool);
    }

    pub fn local_path(&self, key: &str) -> Option<PathBuf> {
        self.folder.as_ref().map(|folder| folder.join(key))
    }

    pub async fn read(&self, key: &str) -> Result<BoxStream<'static, object_store::Result<Bytes>>> {
        Ok(self.objects.get(&key.into()).await?.into_stream())
    }

    pub async fn read_range(&self, key: &str, range: std::ops::Range<u64>) -> Result<Bytes> {
        Ok(self.objects.get_range(&key.into(), range).await?)
    }

    /// The name and the size of each.
    pub async fn files_under(&self, prefix: &str) -> Result<Vec<(String, u64)>> {
        let found = self.objects.list_with_delimiter(Some(&prefix.into())).await?.objects;
        Ok(found.iter().filter_map(|file| Some((file.location.filename()?.to_owned(), file.size))).collect())
    }

    /// Into a temporary file in `folder`.
    pub async fn download(&self, key: &str, folder: &Path) -> Result<TempPath> {
        let mut bytes = self.read(key).await?;
        let (file, path) = NamedTempFile::new_in(folder)?.into_parts();
        let mut file = tokio::io::BufWriter::with_capacity(1 << 20, tokio::fs::File::from(file));
        while let Some(chunk) = bytes.try_next().await? {
            file.write_all(&chunk).await?;
        }
        file.flush().await?;
        Ok(path)
    }

    /// These files one after the other, as one. A single file in a folder is linked, and so takes no more room.
    pub async fn join(&self, keys: &[String]) -> Result<Received> {
        if let [key] = keys
            && let Some(source) = self.local_path(key)
            && let Ok(link) =
                tempfile::Builder::new().make_in(&self.spool, |path| std::fs::hard_link(&source, path))
        {
            let mut file = File::open(link.path())?;
            let size = file.metadata()?.len();
            let sha256 = background::run(move || hash_rest(Sha256::new(), &mut file)).await?;
            return Ok(Received { path: link.into_temp_path(), sha256, size });
        }
        let mut whole = self.begin_upload()?;
        for key in keys {
            let mut bytes = self.read(key).await?;
            while let Some(chunk) = bytes.try_next().await? {
                whole.write(&chunk).await?;
            }
        }
        whole.finish().await
    }

    pub async fn delete(&self, key: &str) -> Result<()> {
        match self.objects.delete(&key.into()).await {
            Err(object_store::Error::NotFound { .. }) => Ok(()),
            outcome => Ok(outcome?),
        }
    }

    /// All that is under `prefix`, but for what is under `spared`.
    pub async fn delete_under(&self, prefix: &str, spared: Option<&str>) -> Result<()> {
        let found: Vec<_> = self.objects.list(Some(&prefix.into())).try_collect().await?;
        let is_spared = |key: &Key| spared.is_some_and(|spared| key.prefix_matches(&spared.into()));
        for file in found.iter().filter(|file| !is_spared(&file.location)) {
            self.delete(file.location.as_ref()).await?;
            if let Some(folder) = self.local_path(file.location.as_ref()).as_deref().and_then(Path::parent) {
                let _ = std::fs::remove_dir(folder);
            }
        }
        self.local_path(prefix).map(std::fs::remove_dir);
        Ok(())
    }
}
