//! Files of integer tables, and sorting more rows than fit in memory.

mod blob;
mod segment;
mod sorter;
mod table;

pub use blob::{BlobReader, BlobWriter};
pub use segment::{Segment, SegmentInfo, SegmentWriter};
pub use sorter::{Sorted, Sorter};
pub use table::{BLOCK_ROWS, Table, TableRef, TableWriter};
