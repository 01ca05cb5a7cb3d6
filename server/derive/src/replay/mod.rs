//! Replays each rank from its dependencies: once as it was recorded, which gives the critical path, and once for each
//! repair, which gives what that repair would gain. `docs/slow.md` has the model and its limits.

mod clocks;
mod events;
mod gains;
mod host;
mod job;
mod nodes;
mod path;
mod queues;
mod rank;

pub use clocks::Repair;
pub(crate) use events::EventWriter;
pub use gains::Gain;
pub(crate) use job::run;
pub use nodes::{HostActivity, PathCause};
pub use path::{PathSegment, PathStretch, PathTotal, range_of};
