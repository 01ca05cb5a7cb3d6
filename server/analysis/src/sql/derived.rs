//! The tables `step`, `rank_summary` and `gpu_summary`, as `derive` computed them. Each is declared once, as a list of
//! columns that each say how they are read.

use super::virtual_table::{Access, Definition, Filter, Scan, int};
use rusqlite::types::ValueRef;
use std::ops::Range;
use tracedock_capture::{Capture, Result, TrackId};
use tracedock_derive::{Activity, Derived, Device, Rank, Step, Steps};

/// Gives `COLUMNS`, the declaration of a table of integers, and `cell`, which reads a column of a row.
macro_rules! integer_columns {
    (|$row:pat_param| as $row_type:ty, $first:ident: $first_value:expr $(, $name:ident $($hidden:ident)?: $value:expr)* $(,)?) => {
        pub const COLUMNS: &str = concat!(stringify!($first), " INT" $(, ", ", stringify!($name), " INT" $(, " ", stringify!($hidden))?)*);

        pub fn cell($row: $row_type, column: usize) -> Option<i64> {
            let cells: &[Option<i64>] = &[$first_value.into() $(, $value.into())*];
            cells.get(column).copied().flatten()
        }
    };
}

fn index_of(track: Option<TrackId>) -> Option<i64> {
    track.map(|track| track.index() as i64)
}

/// A rank with no GPU work at all did not record any, which is not the same as none.
fn if_recorded(rank: &Rank, time: i64) -> Option<i64> {
    if rank.work.count > 0 { Some(time) } else { None }
}

mod step {
    use super::{Rank, Step, if_recorded, index_of};

    pub const TRACK_ID: usize = 1;
    pub const AROUND_TS: usize = 10;

    integer_columns! {
        |(rank, number, step, around_ts)| as (&Rank, usize, &Step, Option<i64>),
        slice_id: step.slice_id.map(u64::cast_signed),
        track_id: index_of(rank.track),
        number: number as i64,
        ts: step.ts,
        dur: step.dur,
        rank: rank.number,
        wall_dur: step.wall_dur,
        gpu_dur: if_recorded(rank, step.work.gpu_dur),
        comm_dur: if_recorded(rank, step.work.comm_dur),
        kind: step.kind,
        around_ts HIDDEN: around_ts,
    }
}

mod rank {
    use super::{Rank, if_recorded, index_of};

    integer_columns! {
        |rank| as &Rank,
        rank: rank.number,
        upid: rank.process.map(|process| process.index() as i64),
        source_id: rank.source.index() as i64,
        track_id: index_of(rank.track.or(rank.queue)),
        step_count: rank.steps.len() as i64,
        gpu_dur: if_recorded(rank, rank.work.gpu_dur),
        comm_dur: if_recorded(rank, rank.work.comm_dur),
        delay_dur: rank.delay,
    }
}

mod gpu {
    use super::{Activity, Device};

    integer_columns! {
        |(device, activity)| as (&Device, &Activity),
        ugpu: device.gpu.index() as i64,
        start_ts: activity.start,
        end_ts: activity.end(),
        busy_dur: activity.busy(),
        count: activity.count,
        compute_dur: activity.compute(),
        comm_dur: activity.communication(),
        exposed_comm_dur: activity.exposed_communication(),
        leftover_dur: device.leftover.map_or(0, |leftover| leftover.busy()),
    }
}

pub static STEP: Definition = Definition {
    name: "step",
    columns: step::COLUMNS,
    description: "Each step of each rank. dur is the marker's; wall_dur lasts until the step's GPU work ends.",
    indexed: &[(step::TRACK_ID, Access::Share(0.5)), (step::AROUND_TS, Access::Key)],
    orders: &[],
    rows: |capture| capture.slice_count().min(100),
    open: |capture| {
        Box::new(StepScan { capture, steps: None, pending: Vec::new(), current: 0, around_ts: None })
    },
};

pub static RANK_SUMMARY: Definition = Definition {
    name: "rank_summary",
    columns: rank::COLUMNS,
    description: "Each rank. delay_dur is set for a straggler: how much longer than the usual rank it takes in a step.",
    indexed: &[],
    orders: &[],
    rows: |capture| capture.slice_count().min(8),
    open: |capture| SmallScan::open(capture, |capture| Ok(Steps::of(capture)?.ranks), rank::cell),
};

pub static GPU_SUMMARY: Definition = Definition {
    name: "gpu_summary",
    columns: gpu::COLUMNS,
    description: "For each GPU with work: from when to when, and how long it was busy, computing and communicating.",
    indexed: &[],
    orders: &[],
    rows: |capture| capture.manifest().gpus.len() as u64,
    open: |capture| {
        SmallScan::open(capture, working_gpus, |(device, activity), column| {
            gpu::cell((device, activity), column)
        })
    },
};

fn working_gpus(capture: &Capture) -> Result<Vec<(Device, Activity)>> {
    Ok(Derived::of(capture)?
        .devices
        .into_iter()
        .filter_map(|device| Some((device, device.activity?)))
        .collect())
}

/// Reads all rows once for each query.
struct SmallScan<'a, T> {
    capture: &'a Capture,
    load: fn(&Capture) -> Result<Vec<T>>,
    cell: fn(&T, usize) -> Option<i64>,
    rows: Option<Vec<T>>,
    left: Range<usize>,
}

impl<'a, T: 'a> SmallScan<'a, T> {
    fn open(
        capture: &'a Capture,
        load: fn(&Capture) -> Result<Vec<T>>,
        cell: fn(&T, usize) -> Option<i64>,
    ) -> Box<dyn Scan + 'a> {
        Box::new(Self { capture, load, cell, rows: None, left: 0..0 })
    }
}

impl<T> Scan for SmallScan<'_, T> {
    fn start(&mut self, _: &Filter) -> Result<()> {
        let rows = self.rows.take().map_or_else(|| (self.load)(self.capture), Ok)?;
        self.left = 0..self.rows.insert(rows).len();
        Ok(())
    }

    fn next(&mut self) -> Result<Option<i64>> {
        Ok(self.left.next().map(|row| row as i64))
    }

    fn cell(&mut self, column: usize) -> Result<ValueRef<'_>> {
        let row = self.rows.as_ref().and_then(|rows| rows.get(self.left.start - 1));
        Ok(int(row.and_then(|row| (self.cell)(row, column))))
    }
}

struct StepScan<'a> {
    capture: &'a Capture,
    steps: Option<Steps>,
    /// The ranks and the steps that are left, the current rank last.
    pending: Vec<(usize, Range<usize>)>,
    current: usize,
    around_ts: Option<i64>,
}

/// The step whose marker holds a time, ends included.
fn step_around(rank: &Rank, ts: i64) -> Range<usize> {
    match rank.steps.partition_point(|step| step.ts <= ts).checked_sub(1) {
        Some(index) if ts <= rank.steps[index].ts + rank.steps[index].dur => index..index + 1,
        _ => 0..0,
    }
}

impl Scan for StepScan<'_> {
    fn start(&mut self, filter: &Filter) -> Result<()> {
        let steps = self.steps.take().map_or_else(|| Steps::of(self.capture), Ok)?;
        let steps = self.steps.insert(steps);
        let ranks = match filter.equal(step::TRACK_ID) {
            Some(track) => {
                let rank = self.capture.manifest().track_id(track).and_then(|track| steps.rank_of(track));
                rank.map_or(0..0, |rank| rank..rank + 1)
            }
            None => 0..steps.ranks.len(),
        };
        self.around_ts = filter.equal(step::AROUND_TS);
        let wanted = |rank: &Rank| self.around_ts.map_or(0..rank.steps.len(), |ts| step_around(rank, ts));
        self.pending = ranks.rev().map(|index| (index, wanted(&steps.ranks[index]))).collect();
        Ok(())
    }

    fn next(&mut self) -> Result<Option<i64>> {
        while let Some((rank, steps)) = self.pending.last_mut() {
            if let Some(step) = steps.next() {
                self.current = step;
                return Ok(Some((*rank as i64) << 32 | step as i64));
            }
            self.pending.pop();
        }
        Ok(None)
    }

    fn cell(&mut self, column: usize) -> Result<ValueRef<'_>> {
        let (Some(steps), Some((rank, _))) = (&self.steps, self.pending.last()) else {
            return Ok(ValueRef::Null);
        };
        let rank = &steps.ranks[*rank];
        Ok(int(step::cell((rank, self.current, &rank.steps[self.current], self.around_ts), column)))
    }
}
