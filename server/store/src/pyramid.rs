//! Summaries of a lane per power-of-two bucket of time, so that a view costs its pixels, not its events.
//!
//! Only crowded buckets are stored, and only at every second level: the rest are cheaper to read
//! row by row than to keep.

use crate::segment::SegmentWriter;
use crate::table::{TableRef, TableWriter};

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
    #[inline]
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

    #[inline]
    fn to_cells(self) -> [i64; 3] {
        [self.busy, self.longest, self.longest_name]
    }

    #[inline]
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
    #[inline]
    pub fn of(value: f64) -> Self {
        Self { min: value, max: value, held: value }
    }
}

impl<const BACKWARDS: bool> Summary for SampleSummary<BACKWARDS> {
    fn then(self, later: Self) -> Self {
        let held = if BACKWARDS { self.held } else { later.held };
        Self { min: self.min.min(later.min), max: self.max.max(later.max), held }
    }

    #[inline]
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
    /// Rows that share a bucket and are too few to crowd it. They go on the stack as one, which is far quicker.
    held: Vec<(i64, S)>,
    held_level: u8,
    /// The level whose buckets have lately held a good number of rows.
    fitting_level: u8,
}

/// The lowest level at which two times share a bucket.
#[inline(always)]
fn common_level(a: i64, b: i64) -> u8 {
    (64 - (a ^ b).leading_zeros()).div_ceil(2) as u8
}

impl<S> Default for PyramidWriter<S> {
    fn default() -> Self {
        Self {
            open: Vec::new(),
            last_offset: 0,
            rows: 0,
            levels: Vec::new(),
            held: Vec::new(),
            held_level: 0,
            fitting_level: 0,
        }
    }
}

impl<S: Summary> PyramidWriter<S> {
    /// `offset` is the row's time since the start of the capture.
    #[inline(always)]
    pub fn push(&mut self, offset: i64, summary: S, segment: &mut SegmentWriter) {
        if self.held.last().is_none_or(|(last, _)| {
            common_level(offset, *last) > self.held_level || self.held.len() + 1 == CROWDED as usize
        }) {
            self.release(offset, segment);
        }
        self.held.push((offset, summary));
    }

    fn join(&self, offset: i64) -> u8 {
        if self.rows == 0 { u8::MAX } else { common_level(offset, self.last_offset) }
    }

    /// Puts the held rows on the stack, before a row at `next`.
    fn release(&mut self, next: i64, segment: &mut SegmentWriter) {
        let mut held = std::mem::take(&mut self.held);
        match &held[..] {
            [] => {}
            [.., (last, _)] if common_level(next, *last) <= self.held_level => {
                held.iter().for_each(|(offset, summary)| self.push_group([*offset; 2], 1, *summary, segment));
                self.fitting_level = self.held_level.saturating_sub(1);
            }
            [(first, summary), rest @ ..] => {
                let (last, summary) =
                    rest.iter().fold((*first, *summary), |(_, all), (offset, own)| (*offset, all.then(*own)));
                self.push_group([*first, last], held.len() as i64, summary, segment);
                let rises = held.len() < 3 && self.held_level == self.fitting_level;
                self.fitting_level = (self.fitting_level + u8::from(rises)).min(LEVELS - 1);
            }
        }
        held.clear();
        // They must be closer to each other than to the rows before them.
        (self.held, self.held_level) = (held, self.fitting_level.min(self.join(next).saturating_sub(1)));
    }

    #[inline]
    fn push_group(&mut self, [first, last]: [i64; 2], count: i64, summary: S, segment: &mut SegmentWriter) {
        let join = self.join(first);
        self.close_below(join, segment);
        self.open.push(Group { summary, first_row: self.rows, inner: 0, join });
        (self.last_offset, self.rows) = (last, self.rows + count);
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
        self.release(i64::MAX, segment);
        self.close_below(LEVELS, segment);
        let stored = (0..).zip(self.levels).filter(|(_, table)| table.rows() > 0);
        stored.map(|(level, table)| (level, table.finish(segment))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::table::Table;
    use proptest::prelude::*;
    use std::sync::Arc;

    proptest! {
        #[test]
        fn every_crowded_bucket_is_stored_and_no_other(bursts in prop::collection::vec((0..14_u32, 1..150_i64), 1..12), seed: u16) {
            let (mut rows, mut offset) = (Vec::new(), 0);
            for (number, bits) in (0..).zip(bursts.iter().flat_map(|(bits, count)| (0..*count).map(move |_| bits))) {
                let noise = (number * 7919 + i64::from(seed)) * 104_729 % 1_000_003;
                offset += noise % (1 << bits);
                rows.push((offset, noise));
            }
            let (mut segment, mut writer) = (SegmentWriter::new(0, tempfile::tempfile().unwrap()), PyramidWriter::default());
            rows.iter().for_each(|(offset, dur)| writer.push(*offset, SliceSummary::of(*dur, 0), &mut segment));
            let (levels, segment) = (writer.finish(&mut segment), Arc::new(segment.into_scratch().unwrap()));

            for level in 0..LEVELS {
                let (bucket, mut first) = (|row: &(i64, i64)| row.0 >> (2 * level), 0);
                let mut expected = Vec::new();
                for own in rows.chunk_by(|a, b| bucket(a) == bucket(b)) {
                    let (count, durs) = (own.len() as i64, own.iter().map(|row| row.1));
                    expected.extend((count >= CROWDED).then(|| [bucket(&own[0]), first, count, durs.clone().sum(), durs.max().unwrap(), 0]));
                    first += count;
                }
                let stored = levels.iter().find(|(own, _)| *own == level).map(|(_, table)| *table).unwrap_or_default();
                let mut table = Table::<COLUMNS>::new(segment.clone(), stored);
                prop_assert_eq!((0..table.rows()).map(|row| table.row(row).unwrap()).collect::<Vec<_>>(), expected);
            }
        }
    }
}
