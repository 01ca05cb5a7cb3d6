//! The model of a capture, its builder and its on-disk index. Nothing here knows a file format.
//!
//! ```
//! use tracedock_capture::{CaptureBuilder, Event, Nesting, SliceKind};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let folder = tempfile::tempdir()?;
//! let mut builder = CaptureBuilder::create(&folder.path().join("index"))?;
//! let thread = builder.add_thread(7, None);
//! let track = builder.thread_track(thread, Nesting::ByTime);
//! let step = Event::new(builder.intern("step"), SliceKind::Marker);
//! builder.slice(track, 1_000, 5_000, step);
//!
//! let capture = builder.finish("example")?;
//! assert_eq!(capture.slice(0)?.map(|slice| slice.dur), Some(4_000));
//! # Ok(()) }
//! ```

mod args;
mod build;
pub mod gpu;
mod issue;
mod manifest;
mod meter;
mod model;
mod names;
mod read;
mod strings;

pub use args::{Arg, ArgValue, ArgsId, ArgsWriter};
pub use build::{Binding, CaptureBuilder, Event, FlowId, FlowRole};
pub use issue::{Issue, IssueKind, IssueSeverity, Position};
pub use manifest::{CounterSummary, Lane, Manifest, StoredTrack};
pub use meter::{Census, Meter};
pub use model::*;
pub use read::{
    Capture, CounterReader, Flow, FlowReader, LogLine, NameSet, NameSummary, Origin, Pattern, PatternError,
    Sample, Slice, SliceReader,
};
pub use strings::StringId;
pub use tracedock_store::{BlobReader, BlobWriter, IndexError, Result, Sorted, Sorter};

pub const ALL_TIME: std::ops::Range<i64> = i64::MIN..i64::MAX;
