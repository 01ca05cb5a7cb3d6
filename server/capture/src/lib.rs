//! The model of a capture, its builder and its on-disk index. Nothing here knows a file format, a vendor, or
//! the words and colours in which things are shown.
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
mod attributes;
mod build;
mod issue;
mod jank;
pub mod keys;
mod manifest;
mod model;
mod notes;
mod progress;
mod read;
mod role;
mod secrets;
mod stacks;
mod strings;

pub use args::{Arg, ArgValue, ArgsId, ArgsWriter};
pub use attributes::{Attribute, Attributes, Extent};
pub use build::{Binding, CaptureBuilder, Draft, Event, Extension, FlowId, FlowRole, StandIns};
pub use issue::{Issue, IssueKind, IssueSeverity, Position};
pub use jank::Jank;
pub use manifest::{CounterSummary, Lane, MANIFEST_NAME, Manifest, StoredTrack, link_index, segment_name};
pub use model::{
    Content, CounterRole, CounterSpec, Gpu, GpuId, Host, HostId, KindSet, MetadataValue, Nesting, Owner,
    Process, ProcessGroup, ProcessId, SampleKind, SliceKind, Source, SourceId, Thread, ThreadId, Track,
    TrackId,
};
pub use notes::{Note, NoteKind};
pub use progress::{Counts, Progress};
pub use read::{
    ArgQuery, ArgReader, ArgRef, ArgTest, ArgValueRef, Capture, CounterReader, Flow, FlowReader, LogLine,
    NameSet, NameSummary, Origin, Sample, Slice, SliceQuery, SliceReader, Stack, StackFrame, StackReader,
    TileLabels,
};
pub use role::{FlowKind, Role, RoleOfName, RoleSet, without_number};
pub use stacks::{CallSiteId, Frame, StackId, Unwinding};
pub use strings::StringId;
pub use tracedock_store::{BlobReader, BlobWriter, ChunkPlace, IndexError, Result, Sorted, Sorter};

pub const ALL_TIME: std::ops::Range<i64> = i64::MIN..i64::MAX;
