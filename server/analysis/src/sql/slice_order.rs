//! Delivers slices in the order of their names, which spares `GROUP BY name` its sort.

use std::ops::Range;
use tracedock_capture::{Result, SliceReader, StringId};

/// The rows are sorted one window at a time, each in one pass over the names.
const PASSES: u64 = 16;
const WINDOW_ROWS: Range<u64> = 2_000_000..8_000_000;
const ROW_BITS: u32 = 40;

#[derive(Clone, Copy, Default)]
pub struct SortedRow {
    place: u64,
    /// Kept here, as it is what most groups add up, and its block would be far from the last row's.
    pub dur: i64,
}

impl SortedRow {
    pub fn place(self) -> (usize, u64) {
        ((self.place >> ROW_BITS) as usize, self.place & ((1 << ROW_BITS) - 1))
    }
}

pub struct ByName {
    lanes: Vec<(usize, Range<u64>)>,
    /// In order, each with the positions of its rows.
    names: Vec<(Option<StringId>, Range<u64>)>,
    /// For each name's cell, the position of its next row in a pass.
    cursors: Vec<u64>,
    window: Vec<SortedRow>,
    window_start: u64,
    max_window: u64,
    position: u64,
    current_name: usize,
}

fn cell_of(name: Option<StringId>) -> usize {
    StringId::to_cell(name) as usize
}

impl ByName {
    pub fn of(lanes: Vec<(usize, Range<u64>)>, slices: &mut SliceReader) -> Result<Self> {
        let rows: u64 = lanes.iter().map(|(_, rows)| rows.end.saturating_sub(rows.start)).sum();
        Self::in_windows(lanes, slices, rows.div_ceil(PASSES).clamp(WINDOW_ROWS.start, WINDOW_ROWS.end))
    }

    fn in_windows(
        lanes: Vec<(usize, Range<u64>)>,
        slices: &mut SliceReader,
        max_window: u64,
    ) -> Result<Self> {
        let capture = slices.capture();
        let mut counts = Vec::<u64>::new();
        let mut seen = Vec::new();
        for (lane, rows) in &lanes {
            slices.for_each_name(*lane, rows.clone(), |_, name, _| {
                let cell = cell_of(name);
                if cell >= counts.len() {
                    counts.resize(cell + 1, 0);
                }
                if counts[cell] == 0 {
                    seen.push(name);
                }
                counts[cell] += 1;
            })?;
        }
        let with_text = |name: Option<StringId>| Ok((name.map(|id| capture.string(id)).transpose()?, name));
        let mut seen = seen.into_iter().map(with_text).collect::<Result<Vec<_>>>()?;
        seen.sort_unstable();
        let mut end = 0;
        let positions = |(_, name)| {
            let start = end;
            end += counts[cell_of(name)];
            (name, start..end)
        };
        let names = seen.into_iter().map(positions).collect();
        Ok(Self {
            lanes,
            names,
            cursors: counts,
            window: Vec::new(),
            window_start: 0,
            max_window,
            position: 0,
            current_name: 0,
        })
    }

    #[inline(never)]
    fn fill_window(&mut self, slices: &mut SliceReader) -> Result<()> {
        let total = self.names.last().map_or(0, |(_, positions)| positions.end);
        self.window_start = self.position;
        self.window.resize((total - self.position).min(self.max_window) as usize, SortedRow::default());
        for (name, positions) in &self.names {
            self.cursors[cell_of(*name)] = positions.start;
        }
        for (lane, rows) in &self.lanes {
            slices.for_each_name(*lane, rows.clone(), |row, name, dur| {
                let cursor = &mut self.cursors[cell_of(name)];
                if let Some(slot) = self.window.get_mut(cursor.wrapping_sub(self.window_start) as usize) {
                    *slot = SortedRow { place: (*lane as u64) << ROW_BITS | row, dur };
                }
                *cursor += 1;
            })?;
        }
        Ok(())
    }

    #[inline]
    pub fn next_row(&mut self, slices: &mut SliceReader) -> Result<Option<(Option<StringId>, SortedRow)>> {
        if self.names.get(self.current_name).is_some_and(|(_, positions)| positions.end == self.position) {
            self.current_name += 1;
        }
        let Some(&(name, _)) = self.names.get(self.current_name) else { return Ok(None) };
        if self.position == self.window_start + self.window.len() as u64 {
            self.fill_window(slices)?;
        }
        let row = self.window[(self.position - self.window_start) as usize];
        self.position += 1;
        Ok(Some((name, row)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tracedock_testkit::{adreno, indexed};

    #[test]
    fn the_size_of_a_window_changes_no_order() -> Result<()> {
        let capture = indexed(adreno(true)).expect("a sound capture");
        let lanes: Vec<_> = capture
            .slice_lanes()
            .iter()
            .map(|lane| (*lane, 0..capture.manifest().lanes[*lane].rows()))
            .collect();
        let mut slices = capture.slices();
        let mut expected = Vec::new();
        for (lane, rows) in lanes.clone() {
            for row in rows {
                let slice = slices.at(lane, row)?;
                expected.push((capture.name(slice.name)?, (lane, row), slice.dur));
            }
        }
        expected.sort();

        for max_window in [1, 7, 1000] {
            let mut by_name = ByName::in_windows(lanes.clone(), &mut slices, max_window)?;
            let mut found = Vec::new();
            while let Some((name, row)) = by_name.next_row(&mut slices)? {
                found.push((capture.name(name)?, row.place(), row.dur));
            }
            assert_eq!(found, expected);
        }
        Ok(())
    }
}
