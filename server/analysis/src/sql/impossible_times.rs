//! The table `impossible_time`, as `derive` computed it.

use super::virtual_table::{Definition, Filter, Scan, int, text};
use rusqlite::types::ValueRef;
use std::ops::Range;
use tracedock_capture::{Capture, Result};
use tracedock_derive::ImpossibleTime;

pub static IMPOSSIBLE_TIME: Definition = Definition {
    name: "impossible_time",
    columns: "slice_id INT, cause TEXT, is_certain INT, other_slice_id INT",
    description: "Slices whose recorded times cannot be true. other_slice_id is the successor, caller or wait that shows it.",
    indexed: &[],
    orders: &[],
    rows: |capture| capture.slice_count().min(8),
    open: |capture| Box::new(TimeScan { capture, times: None, left: 0..0 }),
};

struct TimeScan<'a> {
    capture: &'a Capture,
    times: Option<Vec<ImpossibleTime>>,
    left: Range<usize>,
}

impl Scan for TimeScan<'_> {
    fn start(&mut self, _: &Filter) -> Result<()> {
        let times = self.times.take().map_or_else(|| ImpossibleTime::all_of(self.capture), Ok)?;
        self.left = 0..self.times.insert(times).len();
        Ok(())
    }

    fn next(&mut self) -> Result<Option<i64>> {
        Ok(self.left.next().map(|row| row as i64))
    }

    fn cell(&mut self, column: usize) -> Result<ValueRef<'_>> {
        let Some(time) = self.times.as_ref().and_then(|times| times.get(self.left.start - 1)) else {
            return Ok(ValueRef::Null);
        };
        Ok(match column {
            0 => int(Some(time.slice_id)),
            1 => text(Some(time.cause.as_str())),
            2 => ValueRef::Integer(time.is_certain.into()),
            _ => int(time.other_slice_id),
        })
    }
}
