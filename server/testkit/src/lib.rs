//! Synthetic captures, for the tests and the benchmarks. The product does not depend on this crate.

mod hostile;
mod large;
pub mod opencl;
pub mod radeon;
mod rocpd;
mod run;
mod scheduling;
mod training;

pub use hostile::{HOSTILE_TEXT, hostile};
pub use large::{LargeTrace, Totals, write_large_json};
pub use rocpd::Rocpd;
pub use run::Run;
pub use scheduling::scheduling;
pub use tracedock_import::demo::adreno;
pub use tracedock_import::export::TraceWriter;
pub use tracedock_import::proto;
pub use training::training;

use std::path::Path;
use tracedock_capture::Capture;
use tracedock_import::{ImportError, Input, Limits, Pace, Progress, import_at};

/// Imports a file or folder into an index that lasts as long as the capture is open.
pub fn indexed_path(path: &Path) -> Result<Capture, ImportError> {
    index(path, Pace::default())
}

pub fn indexed(bytes: impl AsRef<[u8]>) -> Result<Capture, ImportError> {
    index(temporary_file(bytes.as_ref()).path(), Pace::default())
}

/// As `indexed`, but read in blocks and decoded in pieces of these sizes; with no piece, by the plain loop.
pub fn indexed_in_pieces(bytes: &[u8], block: usize, piece: Option<usize>) -> Result<Capture, ImportError> {
    index(temporary_file(bytes).path(), Pace { block, piece })
}

fn index(path: &Path, sizes: Pace) -> Result<Capture, ImportError> {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let input = Input { path, name: "upload" };
    import_at(sizes, Limits::default(), input, &folder.path().join("index"), "", &Progress::default())
}

fn temporary_file(bytes: &[u8]) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().expect("a temporary file");
    std::fs::write(&file, bytes).expect("room for a temporary file");
    file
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
