//! Reads a finished index.

mod activity;
mod args;
mod capture;
mod flows;
mod json_leaves;
mod name_set;
mod query;
mod slice;
mod slices;
mod stacks;
mod tiles;

pub use args::{ArgReader, ArgRef, ArgValueRef};
pub use capture::{Capture, CounterReader, LogLine, NameSummary, Sample};
pub use flows::{Flow, FlowReader, Origin};
pub use name_set::NameSet;
pub use query::{ArgQuery, ArgTest, SliceQuery};
pub use slice::Slice;
pub use slices::SliceReader;
pub use stacks::{Stack, StackFrame, StackReader};
pub use tiles::TileLabels;
