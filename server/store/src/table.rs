//! Rows of `N` integers, stored by column in blocks of 256 rows.
//!
//! Within a block a column holds `(value - base) >> shift` in as few whole bytes as its range needs:
//! none if it is constant. So any value is one load away, and nothing is ever unpacked.

use crate::error::{IndexError, Result};
use crate::segment::{Segment, SegmentWriter};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::Arc;

pub const BLOCK_ROWS: usize = 256;
/// A search first looks this far beyond the last one's answer.
const NEARBY_ROWS: u64 = 4;
/// Base, width and shift.
const COLUMN_HEADER: usize = 10;
/// The first column's first value, and the block's position.
const DIRECTORY_ENTRY: u64 = 16;
/// Every value is read and written as a whole word, so the last one needs room.
const PADDING: usize = 8;
/// Many tables are written to a segment at once, and a view reads all rows of a sparse one. So that another server need
/// not fetch the whole file for those, a table with under one part in so many of the bytes holds its blocks back.
const SPARSE_PART: u64 = 16;
const HELD_BYTES: usize = 2 << 20;
/// A dense table holds only enough to tell that it is. Its rows then lie beside those of the same time in the others.
const SAMPLE_BYTES: usize = 32 << 10;
/// While a segment's tables hold more than this together, each writes its blocks at once.
const ALL_HELD_BYTES: usize = 16 << 20;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct TableRef {
    pub segment: u32,
    directory: u64,
    pub rows: u64,
}

#[derive(Default)]
pub struct TableWriter<const N: usize> {
    pending: Vec<[i64; N]>,
    held: Vec<u8>,
    /// The first value and the position in `held` of each block there.
    held_blocks: Vec<(i64, usize)>,
    /// The segment's `encoded_bytes` before the first of them.
    held_since: u64,
    directory: Vec<u8>,
    rows: u64,
}

impl<const N: usize> TableWriter<N> {
    pub fn write_all(rows: &[[i64; N]], segment: &mut SegmentWriter) -> TableRef {
        let mut writer = Self::default();
        for block in rows.chunks(BLOCK_ROWS) {
            writer.write_block_now(block, segment);
        }
        writer.finish(segment)
    }

    /// In place of `push`. Only a table's last block may have fewer than `BLOCK_ROWS`, and none may be empty.
    pub(crate) fn write_block_now(&mut self, block: &[[i64; N]], segment: &mut SegmentWriter) {
        add_entry(&mut self.directory, block[0][0], segment.append_with(|out| write_block(block, out)));
        self.rows += block.len() as u64;
    }

    pub fn rows(&self) -> u64 {
        self.rows
    }

    #[inline(always)]
    pub fn push(&mut self, row: [i64; N], segment: &mut SegmentWriter) {
        self.pending.push(row);
        self.rows += 1;
        if self.pending.len() == BLOCK_ROWS {
            self.end_block(segment);
            let (held, all) = (self.held.len(), segment.encoded_bytes() - self.held_since);
            let is_dense = held >= SAMPLE_BYTES && held as u64 * SPARSE_PART >= all;
            if is_dense || held >= HELD_BYTES || segment.held_bytes >= ALL_HELD_BYTES {
                self.release(segment);
            }
        }
    }

    fn end_block(&mut self, segment: &mut SegmentWriter) {
        let Some(first) = self.pending.first() else { return };
        let start = self.held.len();
        if start == 0 {
            self.held_since = segment.encoded_bytes();
        }
        self.held_blocks.push((first[0], start));
        write_block(&self.pending, &mut self.held);
        segment.held_bytes += self.held.len() - start;
        self.pending.clear();
    }

    fn release(&mut self, segment: &mut SegmentWriter) {
        segment.held_bytes -= self.held.len();
        let start = segment.append(&std::mem::take(&mut self.held));
        for (first, position) in self.held_blocks.drain(..) {
            add_entry(&mut self.directory, first, start + position as u64);
        }
    }

    pub fn finish(mut self, segment: &mut SegmentWriter) -> TableRef {
        self.end_block(segment);
        self.release(segment);
        TableRef { segment: segment.number, directory: segment.append(&self.directory), rows: self.rows }
    }
}

fn add_entry(directory: &mut Vec<u8>, first: i64, position: u64) {
    directory.extend(first.to_le_bytes());
    directory.extend(position.to_le_bytes());
}

fn write_block<const N: usize>(rows: &[[i64; N]], out: &mut Vec<u8>) {
    let Some(first) = rows.first() else { return };
    let mut varying_bits = [0; N];
    for row in rows {
        for column in 0..N {
            varying_bits[column] |= row[column] ^ first[column];
        }
    }
    let mut shapes = [(0, 0, 0); N];
    for column in 0..N {
        let (mut min, mut max) = (first[column], first[column]);
        if varying_bits[column] != 0 {
            rows.iter().for_each(|row| (min, max) = (min.min(row[column]), max.max(row[column])));
        }
        let shift = varying_bits[column].trailing_zeros() % 64;
        let width = (64 - (max.abs_diff(min) >> shift).leading_zeros()).div_ceil(8);
        shapes[column] = (min, width as usize, shift);
        out.extend(min.to_le_bytes());
        out.extend([width as u8, shift as u8]);
    }
    let mut at = out.len();
    out.resize(at + shapes.iter().map(|shape| shape.1).sum::<usize>() * rows.len() + PADDING, 0);
    for (column, &(base, width, shift)) in shapes.iter().enumerate().filter(|(_, shape)| shape.1 > 0) {
        for row in rows {
            let packed = row[column].wrapping_sub(base) as u64 >> shift;
            out[at..at + 8].copy_from_slice(&packed.to_le_bytes());
            at += width;
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Column {
    start: usize,
    base: i64,
    mask: u64,
    width: u8,
    shift: u8,
}

impl Column {
    /// From the word that starts with the value's bytes.
    #[inline(always)]
    fn decode(self, word: u64) -> i64 {
        self.base.wrapping_add((word & self.mask).wrapping_shl(self.shift.into()) as i64)
    }
}

/// A reader that remembers its last block, so nearby rows are cheap.
#[derive(Clone)]
pub struct Table<const N: usize> {
    segment: Arc<Segment>,
    table: TableRef,
    block: u64,
    columns: [Column; N],
    last_found: u64,
}

impl<const N: usize> Table<N> {
    pub fn new(segment: Arc<Segment>, table: TableRef) -> Self {
        Self { segment, table, block: u64::MAX, columns: [Column::default(); N], last_found: u64::MAX }
    }

    pub fn rows(&self) -> u64 {
        self.table.rows
    }

    #[inline(always)]
    pub fn row(&mut self, row: u64) -> Result<[i64; N]> {
        let index = self.seek(row)?;
        // `array::from_fn` is not inlined here, which costs an import several percent.
        let mut cells = [0; N];
        for (column, cell) in cells.iter_mut().enumerate() {
            *cell = self.load(column, index);
        }
        Ok(cells)
    }

    #[inline(always)]
    pub fn value(&mut self, row: u64, column: usize) -> Result<i64> {
        let index = self.seek(row)?;
        Ok(self.load(column, index))
    }

    /// Fills `out` with the rows from `first` on, which must lie in one block.
    #[inline]
    pub fn read_rows(&mut self, first: u64, out: &mut [[i64; N]]) -> Result<()> {
        self.read_columns(first, std::array::from_fn(|column| column), out)
    }

    /// The same for some of the columns.
    #[inline]
    pub fn read_columns<const M: usize>(
        &mut self,
        first: u64,
        columns: [usize; M],
        out: &mut [[i64; M]],
    ) -> Result<()> {
        let index = self.seek(first)?;
        for (place, column) in columns.into_iter().enumerate() {
            let column @ Column { start, base, width, .. } = self.columns[column];
            if width == 0 {
                out.iter_mut().for_each(|row| row[place] = base);
                continue;
            }
            let bytes = self.segment.checked_bytes().get(start + index * usize::from(width)..);
            let words = bytes.unwrap_or_default().array_windows().step_by(width.into());
            for (row, word) in out.iter_mut().zip(words) {
                row[place] = column.decode(u64::from_le_bytes(*word));
            }
        }
        Ok(())
    }

    /// Takes rows off the front of `rows`, up to and with the first whose value passes `test`.
    #[inline]
    pub fn find(
        &mut self,
        rows: &mut Range<u64>,
        column: usize,
        mut test: impl FnMut(i64) -> bool,
    ) -> Result<Option<u64>> {
        while !rows.is_empty() {
            let index = self.seek(rows.start)?;
            let count = (BLOCK_ROWS - index).min((rows.end - rows.start) as usize);
            let found = self.values(column, index).take(count).position(&mut test);
            rows.start += found.map_or(count, |offset| offset + 1) as u64;
            if found.is_some() {
                return Ok(Some(rows.start - 1));
            }
        }
        Ok(None)
    }

    /// A column of the open block. It goes on past the block's end, with values that mean nothing.
    #[inline(always)]
    fn values(&self, column: usize, from: usize) -> impl Iterator<Item = i64> {
        let (column @ Column { start, width, .. }, bytes) =
            (self.columns[column], self.segment.checked_bytes());
        (from..).map(move |index| {
            let at = start + index * usize::from(width);
            let word =
                bytes.get(at..at + 8).and_then(|word| word.try_into().ok()).map_or(0, u64::from_le_bytes);
            column.decode(word)
        })
    }

    /// The first row whose first column is at least `key`, in a table sorted by that column.
    pub fn lower_bound(&mut self, key: i64) -> Result<u64> {
        // Joins and scans ask for one key after another.
        let near = self.last_found;
        if near <= self.rows() && (near == 0 || self.value(near - 1, 0)? < key) {
            for row in near..near + NEARBY_ROWS {
                if row == self.rows() || self.value(row, 0)? >= key {
                    self.last_found = row;
                    return Ok(row);
                }
            }
        }
        self.last_found = self.bisect(key)?;
        Ok(self.last_found)
    }

    fn bisect(&mut self, key: i64) -> Result<u64> {
        let blocks = self.rows().div_ceil(BLOCK_ROWS as u64);
        let first_key = |block| self.segment.word(self.table.directory + block * DIRECTORY_ENTRY);
        let blocks_before = partition_point(0, blocks, |block| Ok((first_key(block)? as i64) < key))?;
        let start = blocks_before.saturating_sub(1) * BLOCK_ROWS as u64;
        let end = self.rows().min(blocks_before * BLOCK_ROWS as u64);
        partition_point(start, end, |row| Ok(self.value(row, 0)? < key))
    }

    #[inline(always)]
    fn load(&self, column: usize, index: usize) -> i64 {
        let column @ Column { start, width, .. } = self.columns[column];
        column.decode(self.segment.checked_word(start + index * usize::from(width)))
    }

    #[inline(always)]
    fn seek(&mut self, row: u64) -> Result<usize> {
        if row >= self.rows() {
            return Err(IndexError::Damaged("a row lies outside its table"));
        }
        if row / BLOCK_ROWS as u64 != self.block {
            self.open_block(row / BLOCK_ROWS as u64)?;
        }
        Ok(row as usize % BLOCK_ROWS)
    }

    fn open_block(&mut self, block: u64) -> Result<()> {
        self.block = u64::MAX;
        let position = self.segment.word(self.table.directory + block * DIRECTORY_ENTRY + 8)?;
        let rows = (self.rows() - block * BLOCK_ROWS as u64).min(BLOCK_ROWS as u64) as usize;
        let (headers, _) = self.segment.bytes(position, N * COLUMN_HEADER)?.as_chunks::<COLUMN_HEADER>();
        let mut start = position as usize + N * COLUMN_HEADER;
        for (column, &[base @ .., width, shift]) in self.columns.iter_mut().zip(headers) {
            let mask = 1_u64.checked_shl(8 * u32::from(width)).map_or(u64::MAX, |bit| bit - 1);
            *column = Column { start, base: i64::from_le_bytes(base), mask, width, shift };
            start += usize::from(width) * rows;
        }
        self.segment.bytes(position, start + PADDING - position as usize)?;
        self.block = block;
        Ok(())
    }
}

fn partition_point(
    mut low: u64,
    mut high: u64,
    mut is_before: impl FnMut(u64) -> Result<bool>,
) -> Result<u64> {
    while low < high {
        let middle = low + (high - low) / 2;
        if is_before(middle)? { low = middle + 1 } else { high = middle }
    }
    Ok(low)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn stored(rows: &[[i64; 3]]) -> Table<3> {
        let mut segment = SegmentWriter::new(0, tempfile::tempfile().unwrap());
        let mut writer = TableWriter::default();
        rows.iter().for_each(|row| writer.push(*row, &mut segment));
        let table = writer.finish(&mut segment);
        let (file, info) = segment.finish().unwrap();
        Table::new(Arc::new(Segment::open(0, &file, info).unwrap()), table)
    }

    #[test]
    fn a_constant_column_takes_no_room() {
        let size = |rows: Vec<_>| stored(&rows).segment.size();
        assert_eq!(size((0..256).map(|i| [i << 40, 7, -1]).collect()), 256 + size(vec![[0; 3]]));
    }

    #[test]
    fn a_sparse_table_stays_in_one_piece_beside_a_dense_one() {
        let mut segment = SegmentWriter::new(0, tempfile::tempfile().unwrap());
        let (mut dense, mut sparse) = (TableWriter::default(), TableWriter::default());
        for row in 0..600_000_i64 {
            dense.push([row, row.wrapping_mul(0x1234_5678_9abc_def1)], &mut segment);
            if row % 100 == 0 {
                sparse.push([row, 0], &mut segment);
            }
        }
        let start = segment.position();
        let sparse = sparse.finish(&mut segment);

        assert!(start > 2 * HELD_BYTES as u64, "the dense one has been written meanwhile");
        assert_eq!(segment.into_scratch().unwrap().word(sparse.directory + 8).unwrap(), start);
    }

    proptest! {
        #[test]
        fn rows_round_trip_and_are_found(
            mut rows in prop::collection::vec((-300..300_i64, any::<i64>(), 0..4_i64), 0..900),
            keys in prop::collection::vec(-310..310_i64, 1..4),
        ) {
            rows.sort();
            let rows: Vec<_> = rows.into_iter().map(|(a, b, c)| [a, b, c << 62]).collect();
            let mut table = stored(&rows);
            for (index, row) in rows.iter().enumerate() {
                prop_assert_eq!(&table.row(index as u64).unwrap(), row);
            }
            for key in keys.into_iter().flat_map(|key| [key, key, key + 1, key + 3, key]) {
                prop_assert_eq!(table.lower_bound(key).unwrap(), rows.partition_point(|row| row[0] < key) as u64);
            }
            for (first, block) in (0..).step_by(BLOCK_ROWS).zip(rows.chunks(BLOCK_ROWS)) {
                let mut read = vec![[0; 3]; block.len()];
                table.read_rows(first, &mut read).unwrap();
                prop_assert_eq!(read, block);
            }
            let mut left = 0..rows.len() as u64;
            let found: Vec<_> = std::iter::from_fn(|| table.find(&mut left, 2, |value| value == 0).unwrap()).collect();
            prop_assert_eq!(found, (0..rows.len() as u64).filter(|row| rows[*row as usize][2] == 0).collect::<Vec<_>>());
            prop_assert!(table.row(rows.len() as u64).is_err());
        }
    }
}
