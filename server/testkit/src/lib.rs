//! Synthetic captures, for the tests and the benchmarks. The product does not depend on this crate.

pub mod android;
mod archive;
pub mod counters;
mod hostile;
mod large;
pub mod nsight_compute;
mod nsys;
pub mod opencl;
mod program;
pub mod radeon;
mod recorder;
mod rocpd;
mod rpd;
mod run;
mod samples;
mod scheduling;
mod training;
pub mod xplane;

pub use archive::tar;
pub use hostile::{HOSTILE_TEXT, hostile};
pub use large::{LargeTrace, Totals, write_large_json};
pub use nsys::{NSYS_SECRET, Nsys, NsysProcess, nsys, nsys_run};
pub use program::{Bottleneck, parallel_program, program};
pub use recorder::{Recorder, data_parallel, job};
pub use rocpd::{Rocpd, rocpd};
pub use rpd::rpd;
pub use run::Run;
pub use samples::samples;
pub use scheduling::scheduling;
pub use tracedock_import::demo::adreno;
pub use tracedock_import::export::TraceWriter;
pub use tracedock_import::proto;
pub use training::{Trace, training};

use std::path::Path;
use tracedock_capture::Capture;
use tracedock_import::{ChunkSizes, ImportError, ImportProgress, Input, Limits, import_in_chunks};

/// Imports a file or folder into an index that lasts as long as the capture is open.
pub fn indexed_path(path: &Path) -> Result<Capture, ImportError> {
    index(path, ChunkSizes::default())
}

pub fn indexed(bytes: impl AsRef<[u8]>) -> Result<Capture, ImportError> {
    index(temporary_file(bytes.as_ref()).path(), ChunkSizes::default())
}

/// As `indexed`, but read in blocks and decoded in pieces of these sizes; with no piece, by the plain loop.
pub fn indexed_in_pieces(bytes: &[u8], block: usize, piece: Option<usize>) -> Result<Capture, ImportError> {
    index(temporary_file(bytes).path(), ChunkSizes { block, piece })
}

fn index(path: &Path, sizes: ChunkSizes) -> Result<Capture, ImportError> {
    let folder = tempfile::tempdir().expect("a temporary folder");
    let input = Input { path, name: "upload" };
    import_in_chunks(
        sizes,
        Limits::default(),
        input,
        &folder.path().join("index"),
        "",
        &ImportProgress::default(),
    )
}

fn temporary_file(bytes: &[u8]) -> tempfile::NamedTempFile {
    let file = tempfile::NamedTempFile::new().expect("a temporary file");
    std::fs::write(&file, bytes).expect("room for a temporary file");
    file
}
