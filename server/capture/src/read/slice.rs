use crate::args::ArgsId;
use crate::model::{SliceKind, ThreadId};
use crate::role::Role;
use crate::stacks::StackId;
use crate::strings::StringId;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Slice {
    pub id: u64,
    /// An index into `Manifest::lanes`.
    pub lane: usize,
    pub ts: i64,
    /// If it never ended, the length that is drawn.
    pub dur: i64,
    pub self_dur: i64,
    pub unended: bool,
    pub name: Option<StringId>,
    pub category: Option<StringId>,
    pub kind: SliceKind,
    pub role: Role,
    pub parent_id: Option<u64>,
    pub(crate) args: [ArgsId; 2],
}

impl Slice {
    #[inline]
    pub fn end(&self) -> i64 {
        self.ts + self.dur
    }

    pub fn has_args(&self) -> bool {
        self.args.iter().any(|args| !args.is_empty())
    }

    /// In a lane of `Content::StackSamples`, the stack, if the sample has one.
    pub fn sampled_stack(&self) -> Option<StackId> {
        u32::try_from(self.args[0].0 - 1).ok().map(StackId)
    }

    /// In a lane of `Content::Sched`, the thread that ran.
    pub fn scheduled_thread(&self) -> ThreadId {
        ThreadId(self.args[0].0 as u32)
    }

    /// In a lane of `Content::Sched`, how long the thread had waited for a CPU, where that was recorded.
    pub fn runnable_dur(&self) -> Option<i64> {
        let cell = self.args[0].0 >> u32::BITS;
        if cell > 0 { Some(cell - 1) } else { None }
    }
}
