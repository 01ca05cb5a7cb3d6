//! The second pass, in time order: scheduling, the lives of threads, and the kernel's counters.

use super::Parser;
use super::atrace::Atrace;
use super::clocks::ClockId;
use super::frames::Frames;
use super::ftrace::queued;
use super::threads::{ProcessRank, ThreadRank};
use crate::error::Result;
use crate::issues::UNREAD;
use crate::proto::{FtraceEvent, NewTask, ProcessTree, StateAndId};
use foldhash::{HashMap, HashSet};
use tracedock_capture::{Content, CounterSpec, IssueKind, Owner, Position, StringId, ThreadId, TrackId};

const CLONE_THREAD: u64 = 0x10000;
const KERNEL_THREADS_PARENT: i32 = 2;
/// The idle state that a CPU reports when it leaves idle.
const NOT_IDLE: u32 = u32::MAX;

const EARLY: IssueKind = IssueKind::info(
    "early_kernel_events",
    "Kernel events from before every CPU was being traced were left out",
);

/// A thread's time slice on a CPU that has not ended yet.
#[derive(Clone, Copy)]
struct TimeSlice {
    start: i64,
    tid: i64,
    thread: ThreadId,
    runnable_since: Option<i64>,
}

/// A thread that has neither is asleep, or has not been seen yet.
#[derive(Clone, Copy)]
enum ThreadState {
    Running,
    RunnableSince(i64),
}

#[derive(Default)]
struct Cpu {
    running: Option<TimeSlice>,
    has_switched: bool,
    /// For threads, and for idling.
    tracks: [Option<TrackId>; 2],
}

struct Replay<'a> {
    trace: Parser<'a>,
    cpus: HashMap<u32, Cpu>,
    atrace: Atrace,
    frames: Frames,
    end_states: HashMap<i64, StringId>,
    /// Threads that this pass has met. Any other was made from a descriptor, and its birth may lie ahead.
    seen: HashSet<ThreadId>,
    states: HashMap<ThreadId, ThreadState>,
    last_ts: i64,
}

pub fn replay(mut trace: Parser) -> Result<()> {
    let Some((rows, blobs)) = trace.later.queue.take() else { return Ok(()) };
    let (rows, blobs) = (rows.finish()?, blobs.finish()?);
    let streams: Vec<_> = (0..=trace.later.cpus.iter().max().map_or(0, |cpu| *cpu as usize + 1)).collect();
    let on_boot_clock = trace.system.boot_time_at_start;
    let converted = on_boot_clock.map(|ns| trace.clocks.convert(ClockId::BOOTTIME, ns).unwrap_or(ns));
    let started = match trace.system.tracing_started.or(converted) {
        Some(started) if !trace.system.keeps_early_events => started,
        _ => i64::MIN,
    };
    let complete_from = trace.later.complete_from.max(started);
    let (cpus, atrace, frames, end_states, seen, states) = Default::default();
    let mut replay = Replay { trace, cpus, atrace, frames, end_states, seen, states, last_ts: 0 };
    let mut failure = None;
    rows.merge(&streams, |stream, [ts, _, kind, a, b, c]| {
        let cpu = stream.saturating_sub(1) as u32;
        replay.trace.builder.position = Position::Time(ts);
        if stream > 0 && ts < complete_from {
            replay.cpus.entry(cpu).or_default().has_switched |= kind == queued::SWITCH && ts >= started;
            return replay.trace.builder.issue(EARLY);
        }
        if stream > 0 {
            replay.trace.builder.cover(ts);
            replay.last_ts = ts;
        }
        match kind {
            queued::SWITCH => replay.compact_switch(cpu, ts, a, StringId::from_cell(b), c),
            queued::WAKING => {
                let thread = replay.thread_with_interned_name(a, StringId::from_cell(b));
                replay.wake(thread, ts);
            }
            queued::OTHER => replay.trace.builder.issue_about(UNREAD, "ftrace events of other kinds", 1),
            _ => match blobs.get(a) {
                Ok(bytes) => replay.message(kind, cpu, ts, bytes),
                Err(error) => failure = Some(error),
            },
        }
    })?;
    for cpu in 0..streams.len() as u32 {
        replay.end_time_slice(cpu, replay.last_ts, None);
    }
    failure.map_or(Ok(()), |error| Err(error.into()))
}

impl Replay<'_> {
    fn message(&mut self, kind: i64, cpu: u32, ts: i64, bytes: &[u8]) {
        match kind {
            queued::PROCESS_TREE => {
                self.trace.decode(bytes).into_iter().for_each(|tree| self.process_tree(tree))
            }
            queued::FRAME => self
                .trace
                .decode(bytes)
                .into_iter()
                .for_each(|frame| self.frames.read(&mut self.trace, ts, frame)),
            _ => self.trace.decode(bytes).into_iter().for_each(|event| self.event(cpu, ts, event)),
        }
    }

    fn event(&mut self, cpu: u32, ts: i64, event: FtraceEvent) {
        let (tid, trace) = (event.tid().into(), &mut self.trace);
        if let Some(print) = event.print {
            self.atrace.line(trace, ts, tid, print.text());
        } else if let Some(zero) = event.zero {
            self.atrace.zero(trace, ts, tid, &zero);
        } else if let Some(switch) = event.sched_switch {
            let is_expected = self
                .cpus
                .get(&cpu)
                .and_then(|cpu| cpu.running)
                .is_some_and(|time_slice| time_slice.tid == i64::from(switch.prev_pid()));
            self.named_thread(switch.prev_pid().into(), switch.prev_comm());
            self.end_time_slice(cpu, ts, is_expected.then_some(switch.prev_state()));
            let thread = self.named_thread(switch.next_pid().into(), switch.next_comm());
            let time_slice = self.begin_time_slice(ts, switch.next_pid().into(), thread);
            let cpu = self.cpus.entry(cpu).or_default();
            cpu.running = Some(time_slice);
            cpu.has_switched = true;
        } else if let Some(waking) = event.sched_waking {
            let thread = self.named_thread(waking.pid().into(), waking.comm());
            self.wake(thread, ts);
        } else if let Some(change) = event.cpu_frequency {
            self.cpu_counter("cpufreq", "kHz", None, ts, &change);
        } else if let Some(change) = event.cpu_idle {
            self.cpu_counter("cpuidle", "", Some(NOT_IDLE), ts, &change);
        } else if let Some(task) = event.task_newtask.filter(|task| task.pid() != 0) {
            self.new_task(tid, &task);
        } else if let Some(rename) = event.task_rename {
            self.rename(rename.pid.map_or(tid, i64::from), rename.comm());
        } else if let Some(freed) = event.sched_process_free {
            trace.threads.end_thread(trace.builder, freed.pid().into());
        } else if let Some(frequency) = event.gpu_frequency {
            trace.gpu_frequency(frequency, ts);
        } else if let Some(change) = event.kgsl_frequency {
            trace.record_gpu_frequency(change.id(), f64::from(change.state()) * 1000.0, ts);
        } else if let Some(memory) = event.gpu_memory {
            // The kernel reports a process's last release after its death.
            if trace.threads.find(trace.builder, memory.pid().into()).is_some() {
                trace.gpu_memory(memory, ts);
            }
        }
    }

    fn cpu_counter(&mut self, name: &str, unit: &str, no_value: Option<u32>, ts: i64, change: &StateAndId) {
        let trace = &mut self.trace;
        let spec = || CounterSpec { no_value: no_value.map(f64::from), ..CounterSpec::in_unit(unit) };
        let track = trace.registry.counter(trace.builder, Owner::Cpu(change.id()), name, spec);
        let value = if no_value == Some(change.state()) { f64::NAN } else { change.state().into() };
        trace.builder.counter(track, ts, value);
    }

    fn named_thread(&mut self, tid: i64, name: &[u8]) -> ThreadId {
        let trace = &mut self.trace;
        let thread = trace.threads.thread(trace.builder, tid);
        trace.threads.name_thread(trace.builder, thread, name, ThreadRank::Ftrace);
        self.seen.insert(thread);
        thread
    }

    fn thread_with_interned_name(&mut self, tid: i64, name: Option<StringId>) -> ThreadId {
        match name.map(|name| self.trace.builder.string(name).to_owned()) {
            Some(name) => self.named_thread(tid, name.as_bytes()),
            None => self.trace.threads.thread(self.trace.builder, tid),
        }
    }

    /// The first on each CPU opens no time slice, as in Perfetto.
    fn compact_switch(&mut self, cpu: u32, ts: i64, tid: i64, name: Option<StringId>, prev_state: i64) {
        self.end_time_slice(cpu, ts, Some(prev_state));
        let thread = self.thread_with_interned_name(tid, name);
        if std::mem::replace(&mut self.cpus.entry(cpu).or_default().has_switched, true) {
            let time_slice = self.begin_time_slice(ts, tid, thread);
            self.cpus.entry(cpu).or_default().running = Some(time_slice);
        }
    }

    /// Waking a thread that still runs, or waits for a CPU already, changes nothing.
    fn wake(&mut self, thread: ThreadId, ts: i64) {
        self.states.entry(thread).or_insert(ThreadState::RunnableSince(ts));
    }

    fn begin_time_slice(&mut self, start: i64, tid: i64, thread: ThreadId) -> TimeSlice {
        let runnable_since = match self.states.insert(thread, ThreadState::Running) {
            Some(ThreadState::RunnableSince(ts)) if tid != 0 => Some(ts),
            _ => None,
        };
        TimeSlice { start, tid, thread, runnable_since }
    }

    /// With no state, the time slice's own end was never seen.
    fn end_time_slice(&mut self, number: u32, ts: i64, state: Option<i64>) {
        let Some(cpu) = self.cpus.get_mut(&number) else { return };
        let Some(time_slice) = cpu.running.take() else { return };
        let (builder, idle) = (&mut *self.trace.builder, time_slice.tid == 0);
        let track = *cpu.tracks[usize::from(idle)]
            .get_or_insert_with(|| builder.add_track(None, Owner::Cpu(number), Content::Sched { idle }));
        let version = self.trace.system.kernel_version.unwrap_or((4, 4));
        let state = state.map(|bits| {
            *self.end_states.entry(bits).or_insert_with(|| builder.intern(end_state(bits, version)))
        });
        builder.sched(track, time_slice.start..ts, time_slice.thread, time_slice.runnable_since, state);
        if state.is_some_and(|state| builder.string(state).starts_with('R')) {
            self.states.insert(time_slice.thread, ThreadState::RunnableSince(ts));
        } else {
            self.states.remove(&time_slice.thread);
        }
    }

    fn new_task(&mut self, parent_tid: i64, task: &NewTask) {
        let (threads, builder, tid) = (&mut self.trace.threads, &mut *self.trace.builder, task.pid().into());
        let is_described = threads.find(builder, tid).is_some_and(|known| {
            !self.seen.contains(&known) && self.trace.tracks.is_described(Owner::Thread(known))
        });
        if task.clone_flags() & CLONE_THREAD == 0 {
            let process = if is_described {
                threads.process(builder, tid)
            } else {
                threads.start_process(builder, tid)
            };
            threads.name_process(builder, process, task.comm(), ProcessRank::System);
        } else if !is_described {
            let parent = threads.thread(builder, parent_tid);
            let child = threads.start_thread(builder, tid, None);
            threads.share_process(builder, parent, child);
        }
        self.named_thread(tid, task.comm());
    }

    fn rename(&mut self, tid: i64, name: &[u8]) {
        let thread = self.named_thread(tid, name);
        let builder = &mut *self.trace.builder;
        if let Some(process) =
            builder.thread_mut(thread).process.filter(|process| builder.process_mut(*process).pid == tid)
        {
            self.trace.threads.name_process(builder, process, name, ProcessRank::System);
        }
    }

    fn process_tree(&mut self, tree: ProcessTree) {
        let (threads, builder) = (&mut self.trace.threads, &mut *self.trace.builder);
        for entry in &tree.processes {
            let Some(first) = entry.cmdline.first() else { continue };
            let is_worker = entry.ppid() == KERNEL_THREADS_PARENT && first.starts_with(b"kworker/");
            let is_end =
                |byte: &u8| (*byte == b' ' && entry.cmdline.len() == 1) || (*byte == b'-' && is_worker);
            let name = first.split(is_end).next().unwrap_or(first);
            threads.process(builder, entry.ppid().into());
            let process = threads.process(builder, entry.pid().into());
            threads.name_process(builder, process, name, ProcessRank::System);
            if entry.cmdline_is_comm() {
                let main = threads.in_process(builder, entry.pid().into(), entry.pid().into());
                threads.name_thread(builder, main, name, ThreadRank::ProcessTree);
            }
        }
        for entry in &tree.threads {
            let thread = threads.in_process(builder, entry.tid().into(), entry.tgid().into());
            if let Some(name) = &entry.name {
                threads.name_thread(builder, thread, name, ThreadRank::ProcessTree);
            }
        }
    }
}

/// The letters that `ps` shows. What the higher bits mean depends on the kernel's version.
fn end_state(bits: i64, kernel: (u32, u32)) -> String {
    let (letters, preempted) = match kernel {
        _ if kernel >= (4, 14) => ("SDTtXZPI", 0x100),
        _ if kernel >= (4, 8) => ("SDTtXZxKWPN", 0x1000),
        _ => ("SDTtXZxKWPN", 0x800),
    };
    let set: String = (0..)
        .zip(letters.chars())
        .filter(|(bit, _)| bits >> bit & 1 == 1)
        .map(|(_, letter)| letter)
        .collect();
    match set.as_str() {
        "" if bits & preempted != 0 => "R+".to_owned(),
        "" => "R".to_owned(),
        "DN" => "I".to_owned(),
        _ => set,
    }
}
