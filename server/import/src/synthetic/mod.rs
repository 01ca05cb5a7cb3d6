//! Synthetic captures, for the demo, the tests and the benchmark.

mod adreno;
mod hostile;
mod large;
pub mod opencl;
pub mod radeon;
mod rocpd;
mod run;
mod scheduling;
mod training;

pub use crate::export::TraceWriter;
pub use crate::perfetto::proto;
pub use adreno::{DEMO_NAME, adreno, demo};
pub use hostile::{HOSTILE_TEXT, hostile};
pub use large::{LargeTrace, Totals, write_large_json};
pub use rocpd::Rocpd;
pub use run::Run;
pub use scheduling::scheduling;
pub use training::training;

use crate::{ImportError, Input, Progress};
use std::path::Path;
use tracedock_capture::Capture;

/// Imports a file or folder into an index that lasts as long as the capture is open.
pub fn indexed_path(path: &Path) -> Result<Capture, ImportError> {
    let folder = tempfile::tempdir().map_err(no_folder)?;
    crate::import(Input { path, name: "upload" }, &folder.path().join("index"), "", &Progress::default())
}

pub fn indexed(bytes: impl AsRef<[u8]>) -> Result<Capture, ImportError> {
    let file = tempfile::NamedTempFile::new().map_err(no_folder)?;
    std::fs::write(&file, bytes).map_err(no_folder)?;
    indexed_path(file.path())
}

/// As `indexed`, but read in blocks and decoded ahead in pieces of these sizes; with no piece, by the plain loop.
pub fn indexed_in_pieces(bytes: &[u8], block: usize, piece: Option<usize>) -> Result<Capture, ImportError> {
    let folder = tempfile::tempdir().map_err(no_folder)?;
    let (path, pace) = (&folder.path().join("upload"), crate::ahead::Pace { block, piece });
    std::fs::write(path, bytes).map_err(no_folder)?;
    crate::session::import_at(
        pace,
        crate::Limits::default(),
        Input { path, name: "upload" },
        &folder.path().join("index"),
        "",
        &Progress::default(),
    )
}

/// The bytes of a database that `fill` has filled.
pub fn rocpd(
    fill: impl FnOnce(&Rocpd) -> rusqlite::Result<()>,
) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    let file = tempfile::NamedTempFile::new()?;
    let database = Rocpd::create(file.path(), 500, "node")?;
    fill(&database)?;
    database.finish()?;
    Ok(std::fs::read(file)?)
}

/// Its members may have any name, even one that leaves the folder.
pub fn tar(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = Vec::new();
    for (name, bytes) in files {
        let mut header = tar::Header::new_ustar();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        header.set_size(bytes.len() as u64);
        header.set_cksum();
        archive.extend(header.as_bytes().iter().chain(*bytes));
        archive.resize(archive.len().next_multiple_of(512), 0);
    }
    [archive, vec![0; 1024]].concat()
}

fn no_folder(error: std::io::Error) -> ImportError {
    ImportError { file: "a temporary file".to_owned(), fault: error.into() }
}
