//! Reads a published index without waiting for all of it. Its segments start as holes. A hole fails its checksum, and
//! then that piece is fetched and the work is run again.

use crate::error::{Error, Result};
use crate::library::Library;
use crate::worker::Failure;
use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};
use tracedock_capture::{ChunkPlace, MANIFEST_NAME, segment_name};

pub const PARTIAL_PREFIX: &str = "partial-";

const PIECE_BYTES: u64 = 1 << 20;
/// A request for a piece takes about as long as this much of a download.
const COST_OF_A_PIECE: u64 = 4 * PIECE_BYTES;
/// Work that scans the index starts over at each hole. When that has cost this much, the whole index is quicker.
const MAX_REPEATED_WORK: Duration = Duration::from_secs(2);

/// A server opens an index anew when a file's time changes, which a piece gives no reason for.
fn keep_time(segment: &File) -> io::Result<()> {
    segment.set_modified(SystemTime::UNIX_EPOCH)
}

fn size_of_files(folder: &Path) -> io::Result<u64> {
    std::fs::read_dir(folder)?.map(|file| Ok(file?.metadata()?.len())).sum()
}

impl Library {
    /// `None` if the work needs the whole index, or so much of it that one download is quicker.
    pub(crate) async fn work_on_pieces<T>(
        &self,
        id: &str,
        build: &str,
        work: &impl AsyncFn(PathBuf) -> Result<T>,
    ) -> Result<Option<T>> {
        let prefix = self.prefix_of_build(id, build);
        let folder = self.indexes.part(id, &format!("{PARTIAL_PREFIX}{build}"));
        if !folder.exists() && !self.begin_partial_index(id, &prefix, &folder).await? {
            return Ok(None);
        }
        // The folder goes when another request has fetched the whole index.
        let Ok(size) = size_of_files(&folder) else { return Ok(None) };
        let (mut fetched, mut repeated_work) = (Vec::new(), Duration::ZERO);
        loop {
            let start = Instant::now();
            let hole = match work(folder.clone()).await {
                Ok(answer) if fetched.is_empty() => return Ok(Some(answer)),
                Ok(answer) => return self.count_cached(id).await.map(|()| Some(answer)),
                Err(Error::Worker(Failure::StaleIndex(Some(hole)))) => hole,
                Err(Error::Worker(Failure::StaleIndex(None))) => return Ok(None),
                Err(error) => return Err(error),
            };
            repeated_work += start.elapsed();
            let is_too_much =
                fetched.len() as u64 >= size / COST_OF_A_PIECE || repeated_work > MAX_REPEATED_WORK;
            // A chunk that fails a second time is damaged in the store.
            if is_too_much || fetched.contains(&hole) || !self.fetch_piece(&prefix, &folder, hole).await? {
                return Ok(None);
            }
            fetched.push(hole);
        }
    }

    /// Fetches the manifest and makes the holes. Returns false for an index that is too small for that to pay.
    async fn begin_partial_index(&self, id: &str, prefix: &str, folder: &Path) -> Result<bool> {
        let files = self.store.files_under(prefix).await?;
        if files.iter().map(|(_, size)| size).sum::<u64>() < 4 * COST_OF_A_PIECE {
            return Ok(false);
        }
        let begun = tempfile::tempdir_in(&self.scratch)?;
        self.fetch_file(prefix, MANIFEST_NAME, begun.path()).await?;
        for (name, size) in files.iter().filter(|(name, _)| name != MANIFEST_NAME) {
            let segment = File::create(begun.path().join(name))?;
            segment.set_len(*size)?;
            keep_time(&segment)?;
        }
        // This fails if another request has been quicker, and then its folder serves.
        if std::fs::rename(begun.path(), folder).is_ok() {
            let _ = begun.keep();
            self.indexes.keep_newest(id, PARTIAL_PREFIX, 1);
        }
        Ok(true)
    }

    /// Returns false if the folder has gone or the store refuses. The whole download then tells damage from an outage.
    async fn fetch_piece(&self, prefix: &str, folder: &Path, hole: ChunkPlace) -> Result<bool> {
        let name = segment_name(hole.segment);
        let Ok(segment) = File::options().write(true).open(folder.join(&name)) else { return Ok(false) };
        let start = hole.offset - hole.offset % PIECE_BYTES;
        let end = segment.metadata()?.len().min(start + PIECE_BYTES);
        let Ok(bytes) = self.store.read_range(&format!("{prefix}/{name}"), start..end).await else {
            return Ok(false);
        };
        let write = move || segment.write_all_at(&bytes, start).and_then(|()| keep_time(&segment));
        tokio::task::spawn_blocking(write).await.map_err(io::Error::other)??;
        Ok(true)
    }
}
