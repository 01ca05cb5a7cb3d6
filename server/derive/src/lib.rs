//! The stage between import and index. It works out ranks, steps, gaps, operators, collectives, memory, the critical path,
//! and what limits each dispatch, draw and frame.
//! SQL, rules, panels, comparisons and trends all read its results, so they cannot disagree. It goes by the roles
//! that importers state, and recognises nothing by name.
//!
//! ```
//! use tracedock_capture::{CaptureBuilder, Event, Nesting, SliceKind};
//! use tracedock_derive::{Knowledge, Steps};
//!
//! struct NoNames;
//! impl Knowledge for NoNames {}
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let folder = tempfile::tempdir()?;
//! let mut builder = CaptureBuilder::create(&folder.path().join("index"))?;
//! let thread = builder.add_thread(7, None);
//! let track = builder.thread_track(thread, Nesting::ByTime);
//! let marker = Event::new(builder.intern("train"), SliceKind::Marker);
//! for start in [0, 100, 200] {
//!     builder.slice(track, start, start + 90, marker);
//! }
//!
//! let capture = tracedock_derive::finish(builder, &NoNames, "example")?;
//! let steps = Steps::of(&capture)?;
//! assert_eq!(steps.name.as_deref(), Some("train"));
//! assert_eq!(steps.ranks[0].steps[2].wall_dur, 90);
//! # Ok(()) }
//! ```

mod activity;
mod attribution;
mod candidates;
mod classifier;
mod collectives;
mod diagnosis;
mod dispatches;
mod draws;
mod frames;
mod gaps;
mod impossible_times;
mod kernels;
mod knowledge;
mod measurements;
mod memory;
mod occurrences;
mod operators;
mod passes;
mod projection;
mod ranks;
mod replay;
mod rows;
mod speedups;
mod stage;
mod steps;
mod stored;
mod straggler;
mod thread_states;
mod work;

pub use activity::{Activity, activity_in};
pub use attribution::{Attribution, Attributor, StepRef};
pub use candidates::family;
pub use classifier::Classifier;
pub use collectives::Collective;
pub use dispatches::{Bound, Dispatch, DispatchFacts, Flops, StatedShares, Symptom};
pub use draws::{Draw, DrawFacts, Stage};
pub use frames::{Frame, FrameThread, ThreadRole, percentile};
pub use gaps::{Cause, Explainer, Explanation, Gap, GapNames};
pub use impossible_times::{Impossibility, ImpossibleTime};
pub use kernels::{DispatchSlice, Kernel};
pub use knowledge::{
    Category, Counters, KernelFacts, Knowledge, OperatorFacts, OperatorInputs, Peaks, Precision,
};
pub use measurements::Measurements;
pub use memory::{Allocation, MemorySummary};
pub use operators::{CategoryTotal, KernelName, OperatorCall, OperatorGroup, category_of, operator_around};
pub use passes::{Pass, Passes, find_passes};
pub use replay::{Gain, HostActivity, PathCause, PathSegment, PathStretch, PathTotal, Repair, range_of};
pub use rows::Rows;
pub use stage::{Underived, finish, steps_by, whole_capture_as_step};
pub use steps::{Rank, Step, Steps, Totals};
pub use stored::{Derived, Device};
pub use work::{Work, lanes_by_gpu};
