//! The indexes that the offline commands keep, so that a second query need not import again.

use super::source::Source;
use crate::worker::import_reporting;
use anyhow::{Context, Result};
use std::fs::{self, File};
use std::hash::{Hash, Hasher};
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};
use tracedock_capture::{Capture, CaptureBuilder, IndexError};
use tracedock_import::index_version;
use tracedock_import::nsys_report::{self, Exported};
use tracedock_import::{ImportProgress, Input, Limits};
use tracedock_shared::text::one_line;

const PREFIX: &str = "index-";
const MAX_BYTES: u64 = 20 << 30;
const MAX_INDEXES: usize = 500;
/// Release 0.1.0 names its scratch folders so, and takes no lock. Only their age says that they were left behind.
const ANY_UNFINISHED_PREFIX: &str = "unfinished-";
/// For a cache that cannot be locked, or is never left alone.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 3600);

pub struct Opened<'a> {
    pub capture: Arc<Capture>,
    pub input: Input<'a>,
    pub scratch: &'a Path,
}

/// Runs `work` on the capture's index. If that turns out to be damaged, it is rebuilt and `work` runs again.
pub fn with_capture<T>(
    source: &Source,
    limits: Limits,
    mut work: impl FnMut(Opened) -> Result<T>,
) -> Result<T> {
    let input = source.input();
    let path = input.path;
    let key = if source.is_stdin() {
        None
    } else {
        fingerprint(path, limits).with_context(|| format!("{} cannot be read", input.name))?
    };
    let kept = std::env::var_os("TRACEDOCK_CACHE")
        .map(PathBuf::from)
        .or_else(|| Some(dirs::cache_dir()?.join("tracedock")));
    // Without a cache, or for a pipe, the index lasts for this command alone.
    let is_writable =
        |folder: &PathBuf| fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)).is_ok();
    let (scratch, _temporary) = match kept.filter(|folder| key.is_some() && is_writable(folder)) {
        Some(folder) => (folder, None),
        None => tempfile::tempdir()
            .map(|folder| (folder.path().to_owned(), Some(folder)))
            .context("no folder for the index")?,
    };
    let index = scratch.join(format!("{PREFIX}{:016x}", key.unwrap_or(0)));
    let _lock = enter(&scratch);
    let own_scratch = tempfile::Builder::new().prefix(CaptureBuilder::UNFINISHED_PREFIX).tempdir_in(&scratch);
    let work_scratch = own_scratch.as_ref().map_or(scratch.as_path(), tempfile::TempDir::path);
    let mut run = |capture| work(Opened { capture: Arc::new(capture), input, scratch: work_scratch });
    if index.exists() {
        let _ = File::open(&index).and_then(|folder| folder.set_modified(SystemTime::now()));
        match Capture::open(&index, index_version()).map(&mut run) {
            Ok(outcome) if !outcome.as_ref().is_err_and(needs_rebuild) => return outcome,
            _ => drop(fs::remove_dir_all(&index)),
        }
    }
    evict(&scratch);
    let exported = export_reports(input, work_scratch)?;
    let path = exported.as_ref().map_or(path, |exported| &exported.path);
    let capture = import_with_progress(limits, Input { path, ..input }, &index)?;
    drop(exported);
    run(capture)
}

/// Says what it does, since a large report takes minutes.
pub fn export_reports(input: Input, scratch: &Path) -> Result<Option<Exported>> {
    let announce = |name: &str| eprintln!("Running `nsys export` on {}.", one_line(name));
    Ok(nsys_report::export_reports(input, scratch, announce)?)
}

/// Each command holds a shared lock on the cache. One that finds no other there removes what interrupted ones left.
fn enter(cache: &Path) -> Option<File> {
    let folder = File::open(cache).ok()?;
    if folder.try_lock().is_ok() {
        for entry in fs::read_dir(cache).into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(CaptureBuilder::UNFINISHED_PREFIX) {
                let _ = fs::remove_dir_all(entry.path());
            }
        }
        folder.unlock().ok()?;
    }
    folder.lock_shared().ok()?;
    Some(folder)
}

fn needs_rebuild(error: &anyhow::Error) -> bool {
    error
        .chain()
        .any(|cause| matches!(cause.downcast_ref(), Some(IndexError::Damaged(_) | IndexError::Mismatch(_))))
}

/// Changes whenever a file does. `None` for what cannot be read twice.
fn fingerprint(path: &Path, limits: Limits) -> Result<Option<u64>> {
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    let kind = fs::metadata(path)?.file_type();
    if !kind.is_file() && !kind.is_dir() {
        return Ok(None);
    }
    (index_version(), limits, path, path.canonicalize()?).hash(&mut hasher);
    // Without it, the reports in a folder are only attachments.
    nsys_report::find_nsys().is_some().hash(&mut hasher);
    for file in tracedock_import::files_read(path)? {
        (&file.name, &file.link).hash(&mut hasher);
        let Ok(metadata) = fs::metadata(file.path) else { continue };
        (metadata.len(), metadata.modified().ok()).hash(&mut hasher);
        // Archives restore modification times, but nothing restores these.
        #[cfg(unix)]
        {
            use std::os::unix::fs::MetadataExt;
            (metadata.ino(), metadata.ctime(), metadata.ctime_nsec()).hash(&mut hasher);
        }
    }
    Ok(Some(hasher.finish()))
}

pub fn import_with_progress(limits: Limits, input: Input, index: &Path) -> Result<Capture> {
    let show = |line: &str| {
        if std::io::stderr().is_terminal() {
            eprint!("\r\x1b[K{line}");
        }
    };
    let report = |progress: &ImportProgress| {
        show(&format!("Importing {}: {}%", one_line(input.name), progress.percent()))
    };
    let capture = import_reporting(limits, input, index, Duration::from_millis(300), report);
    show("");
    Ok(capture?)
}

/// Removes the least recently used indexes beyond the cache's bounds, and what killed imports left.
fn evict(cache: &Path) {
    let mut indexes = Vec::new();
    for entry in fs::read_dir(cache).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let age = entry
            .metadata()
            .and_then(|metadata| metadata.modified())
            .ok()
            .and_then(|time| time.elapsed().ok());
        if name.starts_with(ANY_UNFINISHED_PREFIX) && age > Some(ABANDONED_AFTER) {
            let _ = fs::remove_dir_all(entry.path());
        } else if name
            .strip_prefix(PREFIX)
            .is_some_and(|key| key.len() == 16 && u64::from_str_radix(key, 16).is_ok())
        {
            indexes.push((age, entry.path()));
        }
    }
    indexes.sort();
    let mut bytes = 0;
    for (count, (_, index)) in indexes.into_iter().enumerate() {
        let files = fs::read_dir(&index).into_iter().flatten().flatten();
        bytes += files.filter_map(|file| file.metadata().ok()).map(|metadata| metadata.len()).sum::<u64>();
        if count >= MAX_INDEXES || (count > 0 && bytes > MAX_BYTES) {
            let _ = fs::remove_dir_all(index);
        }
    }
}
