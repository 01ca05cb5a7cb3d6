//! What a slice or a flow is for. Importers state it, so that nothing after them has to guess from a name.

use crate::model::SliceKind;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Role {
    #[default]
    None,
    /// A framework's operator, on the host.
    Operator,
    /// A call that launches one kernel.
    Launch,
    /// A call in which the host waits for the GPU.
    Wait,
    /// A kernel that communicates with other ranks, and so also waits for them.
    Collective,
    /// An asynchronous copy, or the call that starts it.
    Copy,
    /// A call that returns when its copy is done, or a copy from or to pageable memory.
    BlockingCopy,
    /// Sets device memory to one value.
    Fill,
    /// Repeats a host's slice on the GPU's timeline, and is neither work nor a step.
    Annotation,
    /// The profiler's own work.
    Profiler,
    /// A step that the framework declares as such.
    Step,
    /// A marker whose number counts repeats of one thing, as in `iteration 7`. A layer's number does not.
    Iteration,
    /// The update of a model's weights, which comes once in each training step.
    Optimizer,
    /// The host's work for one frame.
    Frame,
    /// A call that ends a frame.
    Present,
    /// A call after which launches are recorded into a graph, and do not run.
    GraphCaptureStart,
    GraphCaptureEnd,
    /// Stands for a kernel in a run that measured its counters and not its times.
    CounterRange,
    /// The profiler's note of when it recorded.
    Recording,
    /// The host gets the next batch of data.
    DataLoading,
    /// The host compiles, tunes or loads code for the GPU.
    Compile,
    /// Takes or frees a block of device memory, which its attributes describe.
    Allocation,
    /// A library's range around one of its own calls, which says nothing about the program's steps.
    LibraryCall,
    /// A thread waits for another thread.
    ThreadWait,
    /// The time that an app, or the compositor, was allowed for a frame.
    ExpectedFrame,
    /// The time that an app's layer took for a frame.
    AppFrame,
    /// The time that the compositor took to show the apps' frames.
    DisplayFrame,
}

impl Role {
    pub const ALL: [Self; 27] = [
        Self::None,
        Self::Operator,
        Self::Launch,
        Self::Wait,
        Self::Collective,
        Self::Copy,
        Self::BlockingCopy,
        Self::Fill,
        Self::Annotation,
        Self::Profiler,
        Self::Step,
        Self::Iteration,
        Self::Optimizer,
        Self::Frame,
        Self::Present,
        Self::GraphCaptureStart,
        Self::GraphCaptureEnd,
        Self::CounterRange,
        Self::Recording,
        Self::DataLoading,
        Self::Compile,
        Self::Allocation,
        Self::LibraryCall,
        Self::ThreadWait,
        Self::ExpectedFrame,
        Self::AppFrame,
        Self::DisplayFrame,
    ];

    /// A slice's flags hold its kind and whether it ended, and above those its role.
    const SHIFT: u32 = 4;
    pub(crate) const FLAG_BITS: u32 = Self::SHIFT + 5;

    /// As the column `role` has it.
    pub fn code(self) -> Option<&'static str> {
        Some(match self {
            Self::None => return None,
            Self::Operator => "operator",
            Self::Launch => "launch",
            Self::Wait => "wait",
            Self::Collective => "collective",
            Self::Copy => "copy",
            Self::BlockingCopy => "blocking_copy",
            Self::Fill => "fill",
            Self::Annotation => "annotation",
            Self::Profiler => "profiler",
            Self::Step => "step",
            Self::Iteration => "iteration",
            Self::Optimizer => "optimizer",
            Self::Frame => "frame",
            Self::Present => "present",
            Self::GraphCaptureStart => "graph_capture_start",
            Self::GraphCaptureEnd => "graph_capture_end",
            Self::CounterRange => "counter_range",
            Self::Recording => "recording",
            Self::DataLoading => "data_loading",
            Self::Compile => "compile",
            Self::Allocation => "allocation",
            Self::LibraryCall => "library_call",
            Self::ThreadWait => "thread_wait",
            Self::ExpectedFrame => "expected_frame",
            Self::AppFrame => "app_frame",
            Self::DisplayFrame => "display_frame",
        })
    }

    /// Whether its slices have the attribute `Jank`.
    pub fn is_actual_frame(self) -> bool {
        matches!(self, Self::AppFrame | Self::DisplayFrame)
    }

    /// Whether its slices are shown by their outcome, and not by their name. An expectation has none.
    pub fn is_in_frame_timeline(self) -> bool {
        self.is_actual_frame() || self == Self::ExpectedFrame
    }

    #[inline]
    pub(crate) fn to_flags(self) -> i64 {
        (self as i64) << Self::SHIFT
    }

    #[inline]
    pub(crate) fn from_flags(flags: i64) -> Self {
        Self::ALL.get((flags >> Self::SHIFT) as usize).copied().unwrap_or_default()
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct RoleSet(u32);

impl RoleSet {
    #[inline]
    pub fn insert(&mut self, role: Role) {
        self.0 |= 1 << role as u8;
    }

    pub fn contains(self, role: Role) -> bool {
        self.0 & 1 << role as u8 != 0
    }
}

/// Gives the role that a name implies for a slice of some kind.
pub type RoleOfName = fn(&str, SliceKind) -> Role;

/// What an edge between two slices means.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum FlowKind {
    #[default]
    Other,
    /// From a call to the GPU work that it launched.
    Launch,
    /// From GPU work to what waited for it.
    Synchronisation,
    /// From an operator to its backward pass.
    ForwardToBackward,
    /// From a submit to the render stages that have its id. No file states it as a flow.
    Submission,
}

impl FlowKind {
    const ALL: [Self; 5] =
        [Self::Other, Self::Launch, Self::Synchronisation, Self::ForwardToBackward, Self::Submission];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Other => "other",
            Self::Launch => "launch",
            Self::Synchronisation => "synchronisation",
            Self::ForwardToBackward => "forward_to_backward",
            Self::Submission => "submission",
        }
    }

    #[inline]
    pub(crate) fn from_cell(cell: i64) -> Self {
        Self::ALL.get(cell as usize).copied().unwrap_or_default()
    }
}

/// The name without the number at its end: `ProfilerStep` for `ProfilerStep#12`. `None` if it has no such number.
pub fn without_number(name: &str) -> Option<&str> {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    if stem.len() == name.len() {
        return None;
    }
    Some(stem.trim_end_matches(['#', ' ', '_', '-', ':', '='])).filter(|stem| !stem.is_empty())
}
