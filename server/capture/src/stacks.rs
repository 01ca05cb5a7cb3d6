//! The call stacks of CPU samples. Stacks share their outer frames, so each is a path in one tree of call sites.

use crate::strings::StringId;

/// A function as a sample names it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Frame {
    pub function: Option<StringId>,
    /// The path of its program or library.
    pub module: Option<StringId>,
    /// No symbol was found, and `function` is only an address.
    pub is_address: bool,
}

impl Frame {
    pub fn has_symbol(self) -> bool {
        self.function.is_some() && !self.is_address
    }
}

/// A frame together with all its callers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct CallSiteId(pub(crate) u32);

/// A stack that was sampled: `stack_id` in SQL. They count from 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StackId(pub(crate) u32);

impl StackId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// How much of a stack the profiler recorded.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Unwinding {
    Unwound,
    /// Only the function that was running, whose callers are unknown.
    InnermostOnly,
}
