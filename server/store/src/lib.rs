//! Files of integer tables, summaries of them by time, and sorting more rows than fit in memory.
//! Nothing here knows what a trace is.
//!
//! ```
//! use tracedock_store::Sorter;
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let scratch = tempfile::tempdir()?;
//! let mut sorter = Sorter::new(scratch.path())?;
//! sorter.push(0, [7, 1]);
//! sorter.push(0, [3, 2]);
//!
//! let mut rows = Vec::new();
//! sorter.finish()?.merge(&[0], |_, row| rows.push(row))?;
//! assert_eq!(rows, [[3, 2], [7, 1]]);
//! # Ok(()) }
//! ```

mod blob;
mod error;
pub mod pyramid;
mod segment;
mod sorter;
mod table;

pub use blob::{BlobReader, BlobWriter};
pub use error::{ChunkPlace, IndexError, Result};
pub use segment::{Segment, SegmentInfo, SegmentWriter};
pub use sorter::{Sorted, Sorter};
pub use table::{BLOCK_ROWS, Table, TableRef, TableWriter};
