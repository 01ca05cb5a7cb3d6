//! Summaries of a lane per power-of-two bucket of time, so that a view costs its pixels, not its events.
//!
//! Only crowded buckets are stored, and only at every second level: the rest are cheaper to read
//! row by row than to keep.

use crate::store::{SegmentWriter, TableRef, TableWriter};

/// A bucket with fewer rows is not stored.
const CROWDED: i64 = 64;
/// Stored level `n` has buckets of `4^n` ns.
const LEVELS: u8 = 32;
/// Bucket, first row, row count and the three cells of a summary.
pub const COLUMNS: usize = 6;

pub trait Summary: Copy {
    fn then(self, later: Self) -> Self;
    fn to_cells(self) -> [i64; 3];
    fn from_cells(cells: [i64; 3]) -> Self;
}

#[derive(Debug, Clone, Copy)]
pub struct SliceSummary {
    pub busy: i64,
    pub longest: i64,
    pub longest_name: i64,
}

impl SliceSummary {
    pub fn of(dur: i64, name: i64) -> Self {
        Self { busy: dur, longest: dur, longest_name: name }
    }
}

impl Summary for SliceSummary {
    #[inline]
    fn then(self, later: Self) -> Self {
        Self {
            busy: self.busy.saturating_add(later.busy),
            ..if later.longest > self.longest { later } else { self }
        }
    }

    fn to_cells(self) -> [i64; 3] {
        [self.busy, self.longest, self.longest_name]
    }

    fn from_cells([busy, longest, longest_name]: [i64; 3]) -> Self {
        Self { busy, longest, longest_name }
    }
}

/// `held` is the last value or, if the counter looks backwards, the first.
#[derive(Debug, Clone, Copy)]
pub struct SampleSummary<const BACKWARDS: bool> {
    pub min: f64,
    pub max: f64,
    pub held: f64,
}

impl<const BACKWARDS: bool> SampleSummary<BACKWARDS> {
    pub fn of(value: f64) -> Self {
        Self { min: value, max: value, held: value }
    }
}

impl<const BACKWARDS: bool> Summary for SampleSummary<BACKWARDS> {
    fn then(self, later: Self) -> Self {
        let held = if BACKWARDS { self.held } else { later.held };
        Self { min: self.min.min(later.min), max: self.max.max(later.max), held }
    }

    fn to_cells(self) -> [i64; 3] {
        [self.min, self.max, self.held].map(|value| value.to_bits() as i64)
    }

    fn from_cells(cells: [i64; 3]) -> Self {
        let [min, max, held] = cells.map(|cell| f64::from_bits(cell as u64));
        Self { min, max, held }
    }
}

/// Consecutive rows that share a bucket from level `inner` up, and share it with the rows before them
/// from level `join` up.
#[derive(Clone, Copy)]
struct Group<S> {
    summary: S,
    first_row: i64,
    inner: u8,
    join: u8,
}

/// Takes rows in time order, in constant time each: open groups form a stack whose `join` falls.
pub struct PyramidWriter<S> {
    open: Vec<Group<S>>,
    last_offset: i64,
    rows: i64,
    levels: Vec<TableWriter<COLUMNS>>,
}

impl<S> Default for PyramidWriter<S> {
    fn default() -> Self {
        Self { open: Vec::new(), last_offset: 0, rows: 0, levels: Vec::new() }
    }
}

impl<S: Summary> PyramidWriter<S> {
    /// `offset` is the row's time since the start of the capture.
    #[inline]
    pub fn push(&mut self, offset: i64, summary: S, segment: &mut SegmentWriter) {
        let differing_bits = 64 - (offset ^ self.last_offset).leading_zeros();
        let join = if self.rows == 0 { u8::MAX } else { differing_bits.div_ceil(2) as u8 };
        self.close_below(join, segment);
        self.open.push(Group { summary, first_row: self.rows, inner: 0, join });
        self.last_offset = offset;
        self.rows += 1;
    }

    #[inline]
    fn close_below(&mut self, level: u8, segment: &mut SegmentWriter) {
        let Some(mut group) = self.open.pop() else { return };
        loop {
            if self.rows - group.first_row >= CROWDED {
                self.store(group, level, segment);
            }
            let Some(before) = self.open.pop_if(|_| group.join <= level) else { break };
            group = Group { summary: before.summary.then(group.summary), inner: group.join, ..before };
        }
        self.open.push(group);
    }

    fn store(&mut self, group: Group<S>, below: u8, segment: &mut SegmentWriter) {
        self.levels.resize_with(LEVELS.into(), TableWriter::default);
        let [a, b, c] = group.summary.to_cells();
        for level in group.inner..group.join.min(below) {
            let row =
                [self.last_offset >> (2 * level), group.first_row, self.rows - group.first_row, a, b, c];
            self.levels[usize::from(level)].push(row, segment);
        }
    }

    pub fn finish(mut self, segment: &mut SegmentWriter) -> Vec<(u8, TableRef)> {
        self.close_below(LEVELS, segment);
        let stored = (0..).zip(self.levels).filter(|(_, table)| table.rows() > 0);
        stored.map(|(level, table)| (level, table.finish(segment))).collect()
    }
}
