//! Reads profiling captures into an index, and writes them back out. Only this crate knows file formats.
//!
//! ```
//! use tracedock_import::{Input, Progress, import};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("counters.csv");
//! std::fs::write(&path, "Frame,GPUTime\n0,2400\n1,2500\n")?;
//!
//! let input = Input { path: &path, name: "counters.csv" };
//! let capture = import(input, &folder.path().join("index"), "example", &Progress::default())?;
//! assert_eq!((capture.manifest().format.as_str(), capture.sample_count()), ("counter-csv", 2));
//! # Ok(()) }
//! ```

mod ahead;
mod clintercept;
mod container;
mod csv;
pub mod demo;
mod detect;
mod error;
pub mod export;
mod issues;
mod json;
mod limits;
mod lines;
mod perfetto;
mod places;
mod radeon;
mod session;
mod split;
mod sqlite;
mod window;

pub use ahead::Pace;
pub use container::{Input, Packing, Progress};
pub use error::ImportError;
pub use limits::Limits;
pub use perfetto::proto;
pub use session::{import, import_at, import_within};
pub use split::{Part, split};
pub use sqlite::{Database, databases, side_files};
