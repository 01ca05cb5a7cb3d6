//! The indexes on this machine's disk, and the ones that are open.

use crate::worker::Failure;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};
use tracedock_analysis::timeline::Timeline;
use tracedock_capture::{IndexError, link_index};

const KEPT_OPEN: usize = 64;

/// The size and time of each of an index's files.
type Stamp = Vec<(u64, Option<SystemTime>)>;
type Open = Vec<(PathBuf, Stamp, Arc<Timeline>)>;

/// A mapped file that has been cut short kills the process that reads it, so one that changed is opened again.
fn stamp_of(index: &Path) -> std::io::Result<Stamp> {
    let stamp = |file: std::fs::Metadata| (file.len(), file.modified().ok());
    std::fs::read_dir(index)?.map(|entry| entry?.metadata().map(stamp)).collect()
}

pub struct CachedFile {
    /// The same for all links to one file.
    pub inode: u64,
    pub bytes: u64,
}

fn files_in(folder: &Path) -> Vec<CachedFile> {
    let inside = walkdir::WalkDir::new(folder).into_iter().flatten();
    let files = inside.filter_map(|file| file.metadata().ok()).filter(std::fs::Metadata::is_file);
    // The holes of a partial index take no room.
    files.map(|file| CachedFile { inode: file.ino(), bytes: file.len().min(file.blocks() * 512) }).collect()
}

/// All that is cached for one capture.
pub struct CachedFolder {
    pub capture_id: String,
    /// Since its last use.
    pub age: Duration,
    pub files: Vec<CachedFile>,
}

impl CachedFolder {
    fn of(entry: std::fs::DirEntry) -> Option<Self> {
        Some(Self {
            age: entry.metadata().ok()?.modified().ok()?.elapsed().unwrap_or_default(),
            capture_id: entry.file_name().into_string().ok()?,
            files: files_in(&entry.path()),
        })
    }
}

#[derive(Clone)]
pub struct Indexes {
    folder: PathBuf,
    pub version: &'static str,
    /// The most recently used last.
    open: Arc<Mutex<Open>>,
}

impl Indexes {
    pub fn open(folder: PathBuf, version: &'static str) -> std::io::Result<Self> {
        std::fs::create_dir_all(&folder)?;
        Ok(Self { folder, version, open: Arc::default() })
    }

    /// Within a folder of the capture's own, which also holds what a killed import left.
    pub fn path(&self, id: &str) -> PathBuf {
        self.part(id, "index")
    }

    pub fn part(&self, id: &str, name: &str) -> PathBuf {
        self.folder.join(id).join(name)
    }

    /// Makes a capture's folder, and marks it as just used.
    pub fn touch(&self, id: &str) -> std::io::Result<()> {
        let folder = self.folder.join(id);
        std::fs::create_dir_all(&folder)
            .and_then(|()| std::fs::File::open(folder)?.set_modified(SystemTime::now()))
    }

    pub fn bytes_of(&self, id: &str) -> u64 {
        files_in(&self.folder.join(id)).iter().map(|file| file.bytes).sum()
    }

    pub async fn newest_first(&self) -> Vec<CachedFolder> {
        let folder = self.folder.clone();
        let list = move || -> Vec<_> {
            std::fs::read_dir(folder).into_iter().flatten().flatten().filter_map(CachedFolder::of).collect()
        };
        let mut all = tokio::task::spawn_blocking(list).await.unwrap_or_default();
        all.sort_by_key(|folder| folder.age);
        all
    }

    pub fn inodes_of(&self, id: &str) -> Vec<u64> {
        files_in(&self.path(id)).iter().map(|file| file.inode).collect()
    }

    /// Replaces one capture's index with one that shares the files of another's. `name` is that of the capture `to`.
    pub async fn link(&self, from: &str, to: &str, name: &str) -> Result<(), IndexError> {
        self.touch(to)?;
        let links = tempfile::tempdir_in(self.folder.join(to))?;
        link_index(&self.path(from), links.path(), self.version, name)?;
        self.remove_at(self.path(to)).await;
        Ok(std::fs::rename(links.keep(), self.path(to))?)
    }

    /// Removes a capture's oldest parts of one kind.
    pub fn keep_newest(&self, id: &str, prefix: &str, count: usize) {
        let entries = std::fs::read_dir(self.folder.join(id)).into_iter().flatten().flatten();
        let mut parts: Vec<_> =
            entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix)).collect();
        parts.sort_by_cached_key(|entry| entry.metadata().and_then(|metadata| metadata.modified()).ok());
        parts.iter().rev().skip(count).for_each(|entry| drop(std::fs::remove_dir_all(entry.path())));
    }

    fn lock(&self) -> MutexGuard<'_, Open> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn get(&self, path: &Path) -> Result<Arc<Timeline>, IndexError> {
        let stamp = stamp_of(path)?;
        let known = self
            .lock()
            .iter()
            .find(|known| known.0 == path && known.1 == stamp)
            .map(|(.., index)| index.clone());
        let index = known.map_or_else(|| Timeline::open(path, self.version).map(Arc::new), Ok)?;
        let mut open = self.lock();
        open.retain(|(known, ..)| known != path);
        open.push((path.to_owned(), stamp, index.clone()));
        let excess = open.len().saturating_sub(KEPT_OPEN);
        open.drain(..excess);
        Ok(index)
    }

    /// Off the server's own threads, since a mapped file is read from the disk as it is touched.
    pub async fn read_at<T: Send + 'static>(
        &self,
        path: PathBuf,
        read: impl FnOnce(&Timeline) -> Result<T, IndexError> + Send + 'static,
    ) -> Result<T, Failure> {
        let indexes = self.clone();
        let outcome = tokio::task::spawn_blocking(move || read(&*indexes.get(&path)?)).await;
        Ok(outcome.map_err(|error| Failure::Internal(error.to_string()))??)
    }

    pub async fn remove(&self, id: &str) {
        self.remove_at(self.folder.join(id)).await;
    }

    pub async fn remove_at(&self, path: PathBuf) {
        let _ = tokio::fs::remove_dir_all(&path).await;
        self.lock().retain(|(known, ..)| !known.starts_with(&path));
    }
}
