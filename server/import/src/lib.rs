//! Reads profiling captures into an index, and writes them back out. Only this crate knows file formats
//! and vendors' names. A format is one `Importer`, and one line in `registry.rs`.
//!
//! ```
//! use tracedock_import::{Input, ImportProgress, import};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("counters.csv");
//! std::fs::write(&path, "Frame,GPUTime\n0,2400\n1,2500\n")?;
//!
//! let input = Input { path: &path, name: "counters.csv" };
//! let capture = import(input, &folder.path().join("index"), "example", &ImportProgress::default())?;
//! assert_eq!((capture.manifest().format.as_str(), capture.sample_count()), ("counter-csv", 2));
//! # Ok(()) }
//! ```

mod archive_links;
mod clintercept;
mod clocks;
mod container;
mod counters;
mod csv;
pub mod demo;
mod devices;
mod duplicates;
mod empty_traces;
mod error;
pub mod export;
mod folders;
mod gzip;
mod importer;
mod issues;
mod json;
mod key_scopes;
mod knowledge;
mod limits;
mod lines;
mod lost_files;
mod names;
pub mod nsys_report;
mod parallel_decode;
mod passes;
mod perfetto;
mod pid_ranks;
pub mod proto;
mod pytorch;
mod radeon;
mod registry;
mod repeated_runs;
mod sampled_frames;
mod session;
mod split;
mod sqlite;
mod track_registry;
mod unsupported;
mod vocabulary;
mod window;
mod wire;
mod xla;
mod xplane;
mod zip_directory;

pub use container::{ImportProgress, Input, Packing};
pub use devices::{DevicesError, add_devices, added_devices};
pub use error::ImportError;
pub use folders::{FolderFile, Link, files_read};
pub use limits::Limits;
pub use parallel_decode::ChunkSizes;
pub use session::{import, import_in_chunks, import_within};
pub use split::{Part, split};
pub use sqlite::{Database, databases};

use xxhash_rust::xxh3::xxh3_64;

/// Names the code that writes an index, and the devices that it knows. It changes with that code, but not with its
/// comments, layout or tests.
pub fn index_version() -> &'static str {
    static VERSION: std::sync::LazyLock<String> = std::sync::LazyLock::new(|| {
        let code = env!("INDEX_VERSION");
        match added_devices() {
            "" => code.to_owned(),
            table => format!("{:016x}", xxh3_64(format!("{code}{table}").as_bytes())),
        }
    });
    &VERSION
}
