//! What the CPUs did: samples of call stacks, and which thread ran where.

use super::ids::GlobalTid;
use super::reader::Reader;
use super::tables::Scanner;
use crate::error::Result;
use crate::issues::NO_TIME;
use std::collections::BTreeMap;
use tracedock_capture::{Content, Frame, Owner, ThreadId, TrackId, Unwinding};

const SAMPLES: &str = "COMPOSITE_EVENTS";
const FRAMES: &str = "SAMPLING_CALLCHAINS";

/// Linux's letters for the values of `threadState` from 1 on.
const STATES: [&str; 5] = ["R", "S", "D", "T", "X"];
const UNKNOWN_STATE: &str = "?";

struct Sample {
    id: Option<i64>,
    ts: Option<i64>,
    thread: GlobalTid,
}

struct Cpu {
    track: TrackId,
    /// Since when.
    running: Option<(ThreadId, i64)>,
}

impl Reader<'_> {
    pub fn read_stack_samples(&mut self, scanner: &mut Scanner) -> Result<()> {
        let mut columns = vec!["id", "start", "globalTid", "cpuCycles", "=NULL", "=NULL", "=NULL"];
        let mut rest = String::new();
        if self.tables.has_columns(SAMPLES, &["id"])
            && self.tables.has_columns(FRAMES, &["id", "stackDepth", "symbol", "module"])
        {
            columns[4] = "=f.symbol";
            columns[5] = "=f.module";
            if self.tables.has_columns(FRAMES, &["unresolved"]) {
                columns[6] = "=f.unresolved";
            }
            // This is the order of both primary keys, so nothing is sorted.
            rest = format!("LEFT JOIN {FRAMES} f ON f.id = t.id ORDER BY t.id, f.stackDepth");
        }
        let mut current: Option<Sample> = None;
        let mut frames = Vec::new();
        scanner.scan(SAMPLES, &columns, &rest, |row| {
            // Such a row belongs to a switch of threads, and not to the sampler's clock.
            if row.get(3) == Some(0) {
                return;
            }
            if let Some(sample) = current.take_if(|sample| sample.id.is_none() || sample.id != row.get(0)) {
                self.add_sample(&sample, &mut frames);
            }
            current.get_or_insert(Sample {
                id: row.get(0),
                ts: row.get(1),
                thread: GlobalTid(row.or_zero(2)),
            });
            if row.get(4).is_some() {
                let [function, module] = [4, 5].map(|column| self.strings.get(row.get(column), self.builder));
                frames.push(Frame { function, module, is_address: row.or_zero(6) != 0 });
            }
        })?;
        if let Some(sample) = current {
            self.add_sample(&sample, &mut frames);
        }
        Ok(())
    }

    /// Empties `frames`, which has the innermost first. By default only every fourth sample is unwound.
    fn add_sample(&mut self, sample: &Sample, frames: &mut Vec<Frame>) {
        let unwinding = if frames.len() == 1 { Unwinding::InnermostOnly } else { Unwinding::Unwound };
        let mut site = None;
        while let Some(frame) = frames.pop() {
            site = Some(self.builder.call_site(site, frame));
        }
        let Some(ts) = sample.ts else { return self.builder.issue(NO_TIME) };
        let thread = self.thread(sample.thread);
        let track = self.builder.stack_track(Owner::Thread(thread));
        self.builder.stack_sample(track, ts, site, unwinding);
    }

    /// Only the profiled threads are there, so a CPU with no slice may well be busy.
    pub fn read_scheduling(&mut self, scanner: &mut Scanner) -> Result<()> {
        let states = STATES.map(|state| self.builder.intern(state));
        let unknown = self.builder.intern(UNKNOWN_STATE);
        let mut cpus = BTreeMap::new();
        let mut last_ts = i64::MIN;
        let columns = ["start", "isSchedIn", "cpu", "globalTid", "threadState"];
        scanner.scan("SCHED_EVENTS", &columns, "ORDER BY 1, 2", |row| {
            let Some(ts) = row.get(0) else { return self.builder.issue(NO_TIME) };
            last_ts = ts;
            let number = row.or_zero(2) as u32;
            let thread = self.thread(GlobalTid(row.or_zero(3)));
            let cpu = cpus.entry(number).or_insert_with(|| Cpu {
                track: self.builder.add_track(None, Owner::Cpu(number), Content::Sched { idle: false }),
                running: None,
            });
            let is_switch_in = row.or_zero(1) != 0;
            if let Some((running, start)) = cpu.running.take_if(|(own, _)| is_switch_in || *own == thread) {
                let stated =
                    if is_switch_in { None } else { states.get((row.or_zero(4) as usize).wrapping_sub(1)) };
                self.builder.sched(cpu.track, start..ts, running, None, Some(*stated.unwrap_or(&unknown)));
            }
            if is_switch_in {
                cpu.running = Some((thread, ts));
            }
        })?;
        for cpu in cpus.into_values() {
            if let Some((thread, start)) = cpu.running {
                self.builder.sched(cpu.track, start..last_ts, thread, None, None);
            }
        }
        Ok(())
    }
}
