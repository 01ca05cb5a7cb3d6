//! The first pass over ftrace bundles, and the queue of all that must be read in time order.

use super::clocks::ClockId;
use super::system::KERNEL_EVENTS_LOST;
use super::{Parser, wire};
use crate::error::Result;
use crate::proto::{CompactSched, FtraceBundle};
use foldhash::HashSet;
use std::path::Path;
use tracedock_capture::{BlobWriter, Sorter, StringId};

const MAX_CPUS: u32 = 4096;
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
}

impl TimeOrdered {
    pub fn new(scratch: &Path) -> Result<Self> {
        let queue = Some((Sorter::new(scratch)?, BlobWriter::new(scratch)?));
        Ok(Self { queue, cpus: HashSet::default(), complete_from: i64::MIN })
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

/// A clock, and what to add to a bundle's times to be on it.
type BundleClock = (ClockId, i64);

impl Parser<'_> {
    pub(super) fn ftrace_bundle(&mut self, bundle: FtraceBundle) {
        let Some(cpu) = bundle.cpu.filter(|cpu| *cpu < MAX_CPUS) else {
            return self.drop_event("ftrace bundles name no CPU");
        };
        let clock = match bundle.clock() {
            0 => (ClockId::BOOTTIME, 0),
            4 => (ClockId::MONOTONIC_RAW, 0),
            2 | 3 => (ClockId::BOOTTIME, bundle.boot_timestamp().saturating_sub(bundle.ftrace_timestamp())),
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

    fn ftrace_time(&mut self, (clock, offset): BundleClock, raw: u64) -> Option<i64> {
        let ts = self.clocks.convert(clock, (raw as i64).saturating_add(offset));
        if ts.is_none() {
            self.builder.issue_about(super::packet::UNCONVERTIBLE, &clock.to_string(), 1);
        }
        ts
    }

    fn compact_sched(&mut self, compact: &CompactSched, stream: usize, clock: BundleClock) {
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
