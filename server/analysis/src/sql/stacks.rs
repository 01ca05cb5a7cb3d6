//! The tables `stack_sample` and `stack_frame`.

use super::virtual_table::{Access, Definition, Filter, Scan, int, interned};
use rusqlite::types::ValueRef;
use std::ops::Range;
use tracedock_capture::{
    Capture, Owner, Result, Slice, SliceReader, StackFrame, StackId, StackReader, TrackId,
};

/// For the planner.
const USUAL_DEPTH: u64 = 20;

pub static STACK_SAMPLE: Definition = Definition {
    name: "stack_sample",
    columns: "id INT, ts INT, utid INT, stack_id INT",
    description: "Samples of the CPU's call stacks. stack_id is NULL where the stack could not be read.",
    indexed: &[(0, Access::Key), (1, Access::Ordered), (2, Access::Share(0.05))],
    orders: &[],
    rows: |capture| capture.stack_tracks().map(|track| capture.manifest().rows_of(track)).sum(),
    open: |capture| {
        let tracks = capture.stack_tracks().collect();
        Box::new(SampleScan { capture, slices: capture.slices(), tracks, pending: Vec::new(), current: None })
    },
};

pub static STACK_FRAME: Definition = Definition {
    name: "stack_frame",
    columns: "stack_id INT, depth INT, function TEXT, module TEXT",
    description: "The frames of each sampled stack. Depth 0 is the outermost.",
    indexed: &[(0, Access::Key)],
    orders: &[],
    rows: |capture| USUAL_DEPTH * capture.stack_count(),
    open: |capture| {
        Box::new(FrameScan { capture, reader: capture.stacks(), stacks: 0..0, stack: 0, frames: Vec::new() })
    },
};

fn utid(capture: &Capture, track: TrackId) -> Option<i64> {
    match capture.manifest().track(track).owner {
        Owner::Thread(thread) => Some(thread.index() as i64),
        _ => None,
    }
}

struct SampleScan<'a> {
    capture: &'a Capture,
    slices: SliceReader<'a>,
    tracks: Vec<TrackId>,
    /// The lanes and rows that are left to read, the current lane last.
    pending: Vec<(usize, Range<u64>)>,
    current: Option<Slice>,
}

impl Scan for SampleScan<'_> {
    fn start(&mut self, filter: &Filter) -> Result<()> {
        let manifest = self.capture.manifest();
        let ids = filter.ids(0, u64::MAX);
        let threads = filter.range(2);
        self.pending.clear();
        for &track in self.tracks.iter().rev() {
            if utid(self.capture, track).is_some_and(|utid| !threads.contains(&utid)) {
                continue;
            }
            for lane in manifest.track(track).lanes.clone() {
                let first_id = manifest.lanes[lane].first_id;
                let rows = self.slices.rows_starting(lane, filter.range(1))?;
                let start = rows.start.max(ids.start.saturating_sub(first_id));
                self.pending.push((lane, start..rows.end.min(ids.end.saturating_sub(first_id))));
            }
        }
        Ok(())
    }

    fn next(&mut self) -> Result<Option<i64>> {
        while let Some((lane, rows)) = self.pending.last_mut() {
            if let Some(row) = rows.next() {
                return Ok(Some(self.current.insert(self.slices.at(*lane, row)?).id as i64));
            }
            self.pending.pop();
        }
        Ok(None)
    }

    fn cell(&mut self, column: usize) -> Result<ValueRef<'_>> {
        let Some(sample) = &self.current else { return Ok(ValueRef::Null) };
        Ok(match column {
            0 => int(Some(sample.id)),
            1 => int(Some(sample.ts)),
            2 => int(utid(self.capture, self.capture.track_of(sample))),
            _ => int(sample.sampled_stack().map(StackId::index)),
        })
    }
}

struct FrameScan<'a> {
    capture: &'a Capture,
    reader: StackReader,
    stacks: Range<u64>,
    stack: u64,
    /// What is left of the stack, each with its depth, the current one last.
    frames: Vec<(usize, StackFrame)>,
}

impl Scan for FrameScan<'_> {
    fn start(&mut self, filter: &Filter) -> Result<()> {
        self.stacks = filter.ids(0, self.capture.stack_count());
        self.frames.clear();
        Ok(())
    }

    fn next(&mut self) -> Result<Option<i64>> {
        self.frames.pop();
        while self.frames.is_empty() {
            let Some(id) = self.stacks.next().and_then(|index| self.capture.stack_id(index)) else {
                return Ok(None);
            };
            self.stack = id.index() as u64;
            self.frames.extend(self.reader.read(id)?.frames.into_iter().enumerate().rev());
        }
        Ok(Some((self.stack << 31) as i64 + self.frames.len() as i64))
    }

    fn cell(&mut self, column: usize) -> Result<ValueRef<'_>> {
        let Some((depth, StackFrame { frame, .. })) = self.frames.last() else { return Ok(ValueRef::Null) };
        match column {
            0 => Ok(int(Some(self.stack))),
            1 => Ok(int(Some(*depth))),
            2 => interned(self.capture, frame.function),
            _ => interned(self.capture, frame.module),
        }
    }
}
