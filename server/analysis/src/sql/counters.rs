//! The tables `counter`, `counter_sample` and `measurement`.

use super::virtual_table::{Access, Definition, Filter, Scan, int, interned, real, text};
use rusqlite::types::ValueRef;
use std::collections::HashMap;
use std::ops::Range;
use tracedock_capture::{Capture, Content, CounterReader, Manifest, Result, TrackId};

const COUNTER_COLUMNS: &str = "id INT, ts INT, track_id INT, value REAL";
const COUNTER_ACCESS: &[(usize, Access)] =
    &[(0, Access::Key), (1, Access::Ordered), (2, Access::Share(0.02))];

pub static COUNTER: Definition = Definition {
    name: "counter",
    columns: COUNTER_COLUMNS,
    description: "Counter values as Perfetto has them: those of a GPU driver stand one row early.",
    indexed: COUNTER_ACCESS,
    orders: &[],
    rows: |capture| rows(capture, Table::Counter),
    open: |capture| open(capture, Table::Counter),
};

pub static COUNTER_SAMPLE: Definition = Definition {
    name: "counter_sample",
    columns: COUNTER_COLUMNS,
    description: "Counter values, each at the time when it was recorded.",
    indexed: COUNTER_ACCESS,
    orders: &[],
    rows: |capture| rows(capture, Table::Sample),
    open: |capture| open(capture, Table::Sample),
};

pub static MEASUREMENT: Definition = Definition {
    name: "measurement",
    columns: "sample INT, sample_name TEXT, counter TEXT, value REAL, unit TEXT, slice_id INT, track_id INT",
    description: "Counters measured per draw, dispatch or pass. value is NULL for an empty cell.",
    indexed: &[(0, Access::Ordered), (2, Access::Share(0.02)), (6, Access::Share(0.02))],
    orders: &[],
    rows: |capture| rows(capture, Table::Measurement),
    open: |capture| open(capture, Table::Measurement),
};

#[derive(Clone, Copy, PartialEq)]
enum Table {
    Counter,
    Sample,
    Measurement,
}

fn tracks(manifest: &Manifest, table: Table) -> impl Iterator<Item = TrackId> {
    manifest.track_ids().filter(move |id| match manifest.track(*id).content {
        Content::Counter(_) => table != Table::Measurement,
        Content::Measurement(_) => table == Table::Measurement,
        _ => false,
    })
}

fn rows(capture: &Capture, table: Table) -> u64 {
    tracks(capture.manifest(), table).map(|track| capture.manifest().rows_of(track)).sum()
}

fn open(capture: &Capture, table: Table) -> Box<dyn Scan + '_> {
    let (manifest, mut by_name) = (capture.manifest(), HashMap::new());
    let tracks: Vec<_> = tracks(manifest, table).collect();
    by_name.extend(tracks.iter().filter_map(|id| Some((manifest.track(*id).name.as_deref()?, *id))));
    Box::new(CounterScan { capture, table, tracks, by_name, pending: Vec::new(), row: 0 })
}

struct CounterScan<'a> {
    capture: &'a Capture,
    table: Table,
    tracks: Vec<TrackId>,
    by_name: HashMap<&'a str, TrackId>,
    /// What is left to read, the current track last.
    pending: Vec<(TrackId, CounterReader, Range<u64>)>,
    row: u64,
}

impl Scan for CounterScan<'_> {
    fn start(&mut self, filter: &Filter) -> Result<()> {
        let is_measured = self.table == Table::Measurement;
        let (keys, mut wanted) =
            if is_measured { (filter.range(0), filter.range(6)) } else { (filter.range(1), filter.range(2)) };
        if let Some(name) = filter.text(2).filter(|_| is_measured) {
            wanted = self.by_name.get(name).map_or(0..0, |id| id.index() as i64..id.index() as i64 + 1);
        }
        let first_of = |index: i64| self.tracks.partition_point(|track| (track.index() as i64) < index);
        self.pending.clear();
        for &track in self.tracks[first_of(wanted.start.min(wanted.end))..first_of(wanted.end)].iter().rev() {
            let (mut reader, first_id) =
                (self.capture.counter(track), self.capture.manifest().lanes_of(track)[0].first_id);
            let ids = if is_measured { 0..u64::MAX } else { filter.ids(0, u64::MAX) };
            let start = reader.first_row_from(keys.start)?.max(ids.start.saturating_sub(first_id));
            let end = reader.first_row_from(keys.end)?.min(ids.end.saturating_sub(first_id));
            self.pending.push((track, reader, start..end));
        }
        Ok(())
    }

    fn next(&mut self) -> Result<Option<i64>> {
        while let Some((track, _, rows)) = self.pending.last_mut() {
            if let Some(row) = rows.next() {
                self.row = row;
                return Ok(Some((self.capture.manifest().lanes_of(*track)[0].first_id + row) as i64));
            }
            self.pending.pop();
        }
        Ok(None)
    }

    fn cell(&mut self, column: usize) -> Result<ValueRef<'_>> {
        let Some((id, reader, _)) = self.pending.last_mut() else { return Ok(ValueRef::Null) };
        let (manifest, (key, value)) = (self.capture.manifest(), reader.at(self.row)?);
        let (track, spec) = (manifest.track(*id), manifest.track(*id).content.counter());
        Ok(match (self.table, column) {
            (Table::Counter, 3) if spec.is_some_and(|spec| spec.looks_backwards) => {
                real(if self.row + 1 < reader.rows() { reader.at(self.row + 1)?.1 } else { 0.0 })
            }
            (_, 3) => real(spec.map_or(value, |spec| spec.as_recorded(value))),
            (Table::Measurement, 0) => int(Some(key)),
            (Table::Measurement, 1) => interned(self.capture, self.capture.sample(key as u64)?.name)?,
            (Table::Measurement, 2) => text(track.name.as_deref()),
            (Table::Measurement, 4) => text(spec.and_then(|spec| spec.unit.as_deref())),
            (Table::Measurement, 5) => int(self.capture.sample(key as u64)?.slice_id),
            (_, 0) => int(Some(manifest.lanes_of(*id)[0].first_id + self.row)),
            (_, 1) => int(Some(key)),
            _ => int(Some(id.index())),
        })
    }
}
