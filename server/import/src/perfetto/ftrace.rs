//! The first pass over ftrace bundles, and the queue of all that must be read in time order.

use super::Parser;
use super::clocks::{BOOTTIME_ID, ClockId};
use super::system::KERNEL_EVENTS_LOST;
use crate::error::Result;
use crate::proto::{Clock, ClockSnapshot, CompactSched, FtraceBundle};
use crate::wire;
use foldhash::{HashMap, HashSet};
use std::path::Path;
use tracedock_capture::{BlobWriter, Sorter, StringId};

const MAX_CPUS: u32 = 4096;
const MONOTONIC_RAW_ID: u32 = 5;
/// Stands for the kernel's `local` or `global` clock, within the sequence of the bundles.
const KERNEL_CLOCK_ID: u32 = 64;
/// The fields of `FtraceEvent` that are read.
const READ_EVENTS: [u32; 12] = [3, 4, 11, 13, 20, 235, 236, 240, 331, 332, 340, 509];

/// What a queued row is. After its time and a zero come this, then what the comment lists.
pub mod queued {
    /// The handle of its bytes.
    pub const PROCESS_TREE: i64 = 0;
    /// The handle of its bytes.
    pub const FRAME: i64 = 1;
    /// The handle of its bytes.
    pub const EVENT: i64 = 2;
    /// The next tid, its name, and the state that the last thread was left in.
    pub const SWITCH: i64 = 3;
    /// The tid and its name.
    pub const WAKING: i64 = 4;
    /// An event of a kind that is not read. It still counts for the trace's bounds.
    pub const OTHER: i64 = 5;
}

/// Stream 0 holds packets, and each CPU has one of its own.
pub struct TimeOrdered {
    pub queue: Option<(Sorter<6>, BlobWriter)>,
    pub cpus: HashSet<u32>,
    /// Before this time, some CPU's events had already been overwritten.
    pub complete_from: i64,
    /// For each clock of the bundles, the last reading that was tied to the boot time.
    tied_readings: HashMap<ClockId, i64>,
}

impl TimeOrdered {
    pub fn new(scratch: &Path) -> Result<Self> {
        let queue = Some((Sorter::new(scratch)?, BlobWriter::new(scratch)?));
        Ok(Self {
            queue,
            cpus: HashSet::default(),
            complete_from: i64::MIN,
            tied_readings: HashMap::default(),
        })
    }

    pub fn push_process_tree(&mut self, ts: i64, bytes: &[u8]) {
        self.push_bytes(0, ts, queued::PROCESS_TREE, bytes);
    }

    pub fn push_frame(&mut self, ts: i64, bytes: &[u8]) {
        self.push_bytes(0, ts, queued::FRAME, bytes);
    }

    fn push_bytes(&mut self, stream: usize, ts: i64, kind: i64, bytes: &[u8]) {
        if let Some((rows, blobs)) = &mut self.queue {
            rows.push(stream, [ts, 0, kind, blobs.push(bytes), 0, 0]);
        }
    }

    fn push(&mut self, stream: usize, ts: i64, [kind, a, b, c]: [i64; 4]) {
        if let Some((rows, _)) = &mut self.queue {
            rows.push(stream, [ts, 0, kind, a, b, c]);
        }
    }
}

impl Parser<'_> {
    pub(super) fn ftrace_bundle(&mut self, bundle: FtraceBundle) {
        let Some(cpu) = bundle.cpu.filter(|cpu| *cpu < MAX_CPUS) else {
            return self.drop_event("ftrace bundles name no CPU");
        };
        let clock = match bundle.clock() {
            0 => ClockId::BOOTTIME,
            4 => self.tie_to_boot_time(MONOTONIC_RAW_ID, &bundle).unwrap_or(ClockId::MONOTONIC_RAW),
            2 | 3 => self.tie_to_boot_time(KERNEL_CLOCK_ID, &bundle).unwrap_or(ClockId::BOOTTIME),
            _ => return self.drop_event("ftrace bundles are on an unknown clock"),
        };
        if bundle.lost_events() {
            self.builder.issue(KERNEL_EVENTS_LOST);
        }
        if self.later.cpus.insert(cpu)
            && let Some(raw) = bundle.previous_bundle_end.or(bundle.last_read_timestamp)
            && let Some(ts) = self.ftrace_time(clock, raw)
        {
            self.later.complete_from = self.later.complete_from.max(ts);
        }
        let stream = cpu as usize + 1;
        if let Some(compact) = &bundle.compact_sched {
            self.compact_sched(compact, stream, clock);
        }
        for event in &bundle.events {
            let Some(raw) = wire::repeated(event, 1).next() else {
                self.drop_event("ftrace events have no time");
                continue;
            };
            match self.ftrace_time(clock, raw.int) {
                Some(ts) if wire::fields(event).any(|field| READ_EVENTS.contains(&field.number)) => {
                    self.later.push_bytes(stream, ts, queued::EVENT, event);
                }
                Some(ts) => self.later.push(stream, ts, [queued::OTHER, 0, 0, 0]),
                None => {}
            }
        }
    }

    /// A bundle's pair of timestamps is a clock snapshot. It is taken after the bundle's events, so those go by an
    /// earlier one. `None` if the clock has no snapshot yet.
    fn tie_to_boot_time(&mut self, id: u32, bundle: &FtraceBundle) -> Option<ClockId> {
        let sequence = self.sequences.current().id;
        let clock = ClockId::new(id, sequence);
        let last = self.later.tied_readings.get(&clock).copied();
        match bundle.ftrace_timestamp.zip(bundle.boot_timestamp) {
            Some((own, boot)) if last < Some(own) => {
                let reading =
                    |id, ns: i64| Clock { id: Some(id), timestamp: Some(ns as u64), ..Clock::default() };
                let clocks = vec![reading(id, own), reading(BOOTTIME_ID, boot)];
                self.clocks.add(&ClockSnapshot { clocks, primary_trace_clock: None }, sequence);
                self.later.tied_readings.insert(clock, own);
                Some(clock)
            }
            _ => last.map(|_| clock),
        }
    }

    fn ftrace_time(&mut self, clock: ClockId, raw: u64) -> Option<i64> {
        let ts = self.clocks.convert(clock, raw as i64);
        if ts.is_none() {
            self.builder.issue_about(super::packet::UNCONVERTIBLE, &clock.to_string(), 1);
        }
        ts
    }

    fn compact_sched(&mut self, compact: &CompactSched, stream: usize, clock: ClockId) {
        let names: Vec<_> = compact.comms.iter().map(|comm| self.builder.intern(comm)).collect();
        let lists = [
            (queued::SWITCH, &compact.switch_timestamps, &compact.next_pids, &compact.next_comm_indexes),
            (queued::WAKING, &compact.waking_timestamps, &compact.waking_pids, &compact.waking_comm_indexes),
        ];
        for (kind, deltas, tids, name_indexes) in lists {
            let mut raw = 0_u64;
            for (index, (delta, tid)) in deltas.iter().zip(tids).enumerate() {
                raw = raw.wrapping_add(*delta);
                let name = name_indexes.get(index).and_then(|name| names.get(*name as usize)).copied();
                let state = compact.prev_states.get(index).copied().unwrap_or(0);
                if let Some(ts) = self.ftrace_time(clock, raw) {
                    self.later.push(stream, ts, [kind, *tid, StringId::to_cell(name), state]);
                }
            }
        }
    }
}
