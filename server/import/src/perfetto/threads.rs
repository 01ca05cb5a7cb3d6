//! Which thread and process a number means at the moment, since numbers are reused, and whose name wins.

use crate::proto::text;
use foldhash::HashMap;
use tracedock_capture::{CaptureBuilder, ProcessId, ThreadId};

/// A name yields to a later one of the same or a higher rank.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ThreadRank {
    Ftrace,
    ProcessTree,
    Metadata,
    Descriptor,
    Fixed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum ProcessRank {
    ChromeType,
    Descriptor,
    ChromeRenderer,
    System,
}

pub struct Threads {
    /// Those that have not ended, the newest last.
    by_tid: HashMap<i64, Vec<ThreadId>>,
    by_pid: HashMap<i64, ProcessId>,
    thread_ranks: HashMap<ThreadId, ThreadRank>,
    process_ranks: HashMap<ProcessId, ProcessRank>,
    /// Threads known to be of one process, before it is known which.
    siblings: HashMap<ThreadId, Vec<ThreadId>>,
}

impl Threads {
    pub fn new(builder: &mut CaptureBuilder) -> Self {
        let (by_tid, by_pid, thread_ranks, process_ranks, siblings) = Default::default();
        let mut threads = Self { by_tid, by_pid, thread_ranks, process_ranks, siblings };
        let idle = threads.in_process(builder, 0, 0);
        threads.name_thread(builder, idle, b"swapper", ThreadRank::Fixed);
        threads
    }

    fn is_alive(&self, builder: &mut CaptureBuilder, thread: ThreadId) -> bool {
        let process = builder.thread_mut(thread).process;
        process.is_none_or(|process| self.by_pid.get(&builder.process_mut(process).pid) == Some(&process))
    }

    pub fn find(&self, builder: &mut CaptureBuilder, tid: i64) -> Option<ThreadId> {
        self.by_tid.get(&tid)?.iter().rev().copied().find(|thread| self.is_alive(builder, *thread))
    }

    pub fn thread(&mut self, builder: &mut CaptureBuilder, tid: i64) -> ThreadId {
        self.find(builder, tid).unwrap_or_else(|| self.start_thread(builder, tid, None))
    }

    pub fn start_thread(
        &mut self,
        builder: &mut CaptureBuilder,
        tid: i64,
        process: Option<ProcessId>,
    ) -> ThreadId {
        let thread = builder.add_thread(tid, process);
        self.by_tid.entry(tid).or_default().push(thread);
        thread
    }

    /// The thread `tid` of the process `pid`. A thread whose process is unknown joins it.
    pub fn in_process(&mut self, builder: &mut CaptureBuilder, tid: i64, pid: i64) -> ThreadId {
        let process = self.process(builder, pid);
        self.adopt(builder, tid, process)
    }

    fn adopt(&mut self, builder: &mut CaptureBuilder, tid: i64, process: ProcessId) -> ThreadId {
        let mut known = self.by_tid.get(&tid).into_iter().flatten().rev().copied();
        let found = known.find(|thread| builder.thread_mut(*thread).process.is_none_or(|own| own == process));
        let thread = found.unwrap_or_else(|| self.start_thread(builder, tid, None));
        self.join(builder, thread, process);
        thread
    }

    fn join(&mut self, builder: &mut CaptureBuilder, thread: ThreadId, process: ProcessId) {
        let mut next = Some(thread);
        let mut joining = Vec::new();
        while let Some(thread) = next {
            builder.thread_mut(thread).process.get_or_insert(process);
            joining.extend(self.siblings.remove(&thread).into_iter().flatten());
            next = joining.pop();
        }
    }

    pub fn share_process(&mut self, builder: &mut CaptureBuilder, parent: ThreadId, child: ThreadId) {
        if let Some(process) = builder.thread_mut(parent).process {
            return self.join(builder, child, process);
        }
        self.siblings.entry(parent).or_default().push(child);
        self.siblings.entry(child).or_default().push(parent);
    }

    pub fn find_process(&self, pid: i64) -> Option<ProcessId> {
        self.by_pid.get(&pid).copied()
    }

    pub fn process(&mut self, builder: &mut CaptureBuilder, pid: i64) -> ProcessId {
        self.find_process(pid).unwrap_or_else(|| {
            let process = builder.add_process(pid);
            self.by_pid.insert(pid, process);
            self.adopt(builder, pid, process);
            process
        })
    }

    /// A new process with a new main thread, whatever had the number before.
    pub fn start_process(&mut self, builder: &mut CaptureBuilder, pid: i64) -> ProcessId {
        self.by_pid.remove(&pid);
        self.start_thread(builder, pid, None);
        self.process(builder, pid)
    }

    pub fn end_thread(&mut self, builder: &mut CaptureBuilder, tid: i64) {
        let Some(thread) = self.find(builder, tid) else { return };
        self.by_tid.entry(tid).or_default().retain(|other| *other != thread);
        if builder.thread_mut(thread).process.is_some_and(|process| builder.process_mut(process).pid == tid) {
            self.by_pid.remove(&tid);
        }
    }

    pub fn name_thread(
        &mut self,
        builder: &mut CaptureBuilder,
        thread: ThreadId,
        name: &[u8],
        rank: ThreadRank,
    ) {
        let known_rank = self.thread_ranks.entry(thread).or_insert(rank);
        let known = &mut builder.thread_mut(thread).name;
        if rank >= *known_rank {
            *known_rank = rank;
            if known.as_ref().is_none_or(|known| known.as_bytes() != name) {
                *known = Some(text(name));
            }
        }
    }

    pub fn name_process(
        &mut self,
        builder: &mut CaptureBuilder,
        process: ProcessId,
        name: &[u8],
        rank: ProcessRank,
    ) {
        let known_rank = self.process_ranks.entry(process).or_insert(rank);
        if rank >= *known_rank {
            *known_rank = rank;
            builder.process_mut(process).name = Some(text(name));
        }
    }
}
