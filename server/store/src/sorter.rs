//! A stable external sort of many streams of rows, by their first two columns, under one memory budget.
//!
//! While a stream is in order, each block of it is packed at once, still in this core's cache. From its first row out of
//! order on, it is gathered in longer runs, which a second thread sorts.

use crate::error::Result;
use crate::segment::{Segment, SegmentWriter};
use crate::table::{BLOCK_ROWS, Table, TableRef, TableWriter};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread::JoinHandle;

const RUN_ROWS: usize = 8 << 10;
/// Bounds the directory that an ordered run keeps in memory.
const ORDERED_RUN_ROWS: u64 = 64 << 10;
const BUDGET_BYTES: usize = 48 << 20;

type Key = (i64, i64);
type Rows<const N: usize> = Vec<[i64; N]>;

fn key<const N: usize>(row: &[i64; N]) -> Key {
    (row[0], row[1])
}

struct Run {
    first: Key,
    table: TableRef,
}

/// The runs of each stream, in one file.
struct Runs {
    segment: Arc<Segment>,
    of_streams: Vec<Vec<Run>>,
}

impl Runs {
    fn of(&self, stream: usize) -> impl Iterator<Item = (&Arc<Segment>, &Run)> {
        self.of_streams.get(stream).into_iter().flatten().map(|run| (&self.segment, run))
    }
}

/// The rows of a stream before the first that was out of order.
#[derive(Default)]
struct OrderedPart<const N: usize> {
    runs: Vec<Run>,
    /// With its first key.
    open: Option<(Key, TableWriter<N>)>,
    last: Option<Key>,
}

impl<const N: usize> OrderedPart<N> {
    /// Takes a whole block, if that keeps the order.
    fn extend(&mut self, block: &[[i64; N]], segment: &mut SegmentWriter) -> bool {
        if self.last > block.first().map(key) || !block.is_sorted_by_key(key) {
            return false;
        }
        self.last = block.last().map(key);
        let (_, table) = self.open.get_or_insert_with(|| (key(&block[0]), TableWriter::default()));
        table.write_block_now(block, segment);
        if table.rows() >= ORDERED_RUN_ROWS {
            self.end_run(segment);
        }
        true
    }

    fn end_run(&mut self, segment: &mut SegmentWriter) {
        self.runs.extend(self.open.take().map(|(first, table)| Run { first, table: table.finish(segment) }));
    }
}

struct Stream<const N: usize> {
    rows: Rows<N>,
    /// `BLOCK_ROWS` while all of the stream has been packed in order, and then `RUN_ROWS`.
    capacity: usize,
    ordered: Option<Box<OrderedPart<N>>>,
}

pub struct Sorter<const N: usize> {
    streams: Vec<Stream<N>>,
    ordered_segment: SegmentWriter,
    buffered_rows: usize,
    budget_rows: usize,
    full: SyncSender<(usize, Rows<N>)>,
    emptied: Receiver<Rows<N>>,
    spiller: JoinHandle<Result<Runs>>,
}

impl<const N: usize> Sorter<N> {
    pub fn new(scratch: &Path) -> Result<Self> {
        let new_segment = || tempfile::tempfile_in(scratch).map(|file| SegmentWriter::new(0, file));
        let (ordered_segment, segment) = (new_segment()?, new_segment()?);
        let (full, to_spill) = sync_channel(16);
        let (spilled, emptied) = sync_channel(16);
        let spiller = std::thread::Builder::new().spawn(move || spill(segment, &to_spill, &spilled))?;
        let budget_rows = BUDGET_BYTES / size_of::<[i64; N]>();
        Ok(Self {
            streams: Vec::new(),
            ordered_segment,
            buffered_rows: 0,
            budget_rows,
            full,
            emptied,
            spiller,
        })
    }

    #[inline(always)]
    pub fn push(&mut self, stream: usize, row: [i64; N]) {
        if stream >= self.streams.len() {
            self.streams.resize_with(stream + 1, || Stream {
                rows: Vec::new(),
                capacity: BLOCK_ROWS,
                ordered: None,
            });
        }
        let Stream { rows, capacity, .. } = &mut self.streams[stream];
        rows.push(row);
        self.buffered_rows += 1;
        if rows.len() == *capacity {
            self.make_room(stream);
        } else if self.buffered_rows >= self.budget_rows {
            self.flush_all();
        }
    }

    #[inline(never)]
    fn make_room(&mut self, stream: usize) {
        let Stream { rows, capacity, ordered } = &mut self.streams[stream];
        if *capacity == RUN_ROWS {
            let spare = self.emptied.try_recv().unwrap_or_default();
            self.flush(stream, spare);
        } else if ordered.get_or_insert_default().extend(rows, &mut self.ordered_segment) {
            self.buffered_rows -= rows.len();
            rows.clear();
        } else {
            *capacity = RUN_ROWS;
        }
    }

    fn flush(&mut self, number: usize, spare: Rows<N>) {
        let stream = &mut self.streams[number];
        let rows = std::mem::replace(&mut stream.rows, spare);
        self.buffered_rows -= rows.len();
        if !rows.is_empty() {
            // Its ordered part must stay the earlier one, for the sort to be stable.
            stream.capacity = RUN_ROWS;
            // The spiller only stops early by panicking, which `finish` passes on.
            let _ = self.full.send((number, rows));
        }
    }

    #[cold]
    fn flush_all(&mut self) {
        (0..self.streams.len()).for_each(|stream| self.flush(stream, Vec::new()));
    }

    pub fn finish(mut self) -> Result<Sorted<N>> {
        self.flush_all();
        drop(self.full);
        let runs_of = |stream: Stream<N>| {
            let mut ordered = stream.ordered.map_or_else(OrderedPart::default, |part| *part);
            ordered.end_run(&mut self.ordered_segment);
            ordered.runs
        };
        let of_streams = self.streams.into_iter().map(runs_of).collect();
        let ordered = Runs { segment: Arc::new(self.ordered_segment.into_scratch()?), of_streams };
        let spilled = self.spiller.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        Ok(Sorted { ordered, spilled })
    }
}

fn spill<const N: usize>(
    mut segment: SegmentWriter,
    to_spill: &Receiver<(usize, Rows<N>)>,
    spilled: &SyncSender<Rows<N>>,
) -> Result<Runs> {
    let mut runs: Vec<Vec<Run>> = Vec::new();
    for (stream, mut rows) in to_spill {
        if !rows.is_sorted_by_key(key) {
            rows.sort_by_key(key);
        }
        if stream >= runs.len() {
            runs.resize_with(stream + 1, Vec::new);
        }
        runs[stream].push(Run { first: key(&rows[0]), table: TableWriter::write_all(&rows, &mut segment) });
        if rows.len() == RUN_ROWS {
            rows.clear();
            let _ = spilled.try_send(rows);
        }
    }
    Ok(Runs { segment: Arc::new(segment.into_scratch()?), of_streams: runs })
}

pub struct Sorted<const N: usize> {
    ordered: Runs,
    spilled: Runs,
}

impl<const N: usize> Sorted<N> {
    pub fn rows(&self, stream: usize) -> u64 {
        self.runs_of(stream).map(|(_, run)| run.table.rows).sum()
    }

    fn runs_of(&self, stream: usize) -> impl Iterator<Item = (&Arc<Segment>, &Run)> {
        self.ordered.of(stream).chain(self.spilled.of(stream))
    }

    /// Visits the rows of `streams` in one order, each with its stream's place in that list.
    /// Equal keys go by that place, then in the order of their pushes.
    #[inline]
    pub fn merge(&self, streams: &[usize], mut visit: impl FnMut(usize, [i64; N])) -> Result<()> {
        let with_place = |(place, stream): (usize, &usize)| {
            self.runs_of(*stream).map(move |(segment, run)| (place, run, segment))
        };
        let runs: Vec<_> = streams.iter().enumerate().flat_map(with_place).collect();
        let mut heads: BinaryHeap<_> =
            (0..runs.len()).map(|index| Reverse((runs[index].1.first, index, 0))).collect();
        // Only runs that have begun and not ended have a reader, so ordered input needs just one.
        let mut readers: Vec<Option<Box<Table<N>>>> = vec![None; runs.len()];
        let mut block = [[0; N]; BLOCK_ROWS];
        while let Some(Reverse((_, index, mut position))) = heads.pop() {
            let (place, run, segment) = runs[index];
            let mut reader =
                readers[index].take().unwrap_or_else(|| Box::new(Table::new(segment.clone(), run.table)));
            let rival = heads.peek().map_or(((i64::MAX, i64::MAX), usize::MAX), |head| (head.0.0, head.0.1));
            while position < run.table.rows {
                let mut count = if position % BLOCK_ROWS as u64 == 0 {
                    (run.table.rows - position).min(BLOCK_ROWS as u64)
                } else {
                    1
                };
                block[0] = reader.row(position + count - 1)?;
                if count > 1 && (key(&block[0]), index) > rival {
                    (count, block[0]) = (1, reader.row(position)?);
                }
                if (key(&block[0]), index) > rival {
                    heads.push(Reverse((key(&block[0]), index, position)));
                    readers[index] = Some(reader);
                    break;
                }
                if count > 1 {
                    reader.read_rows(position, &mut block[..count as usize])?;
                }
                block[..count as usize].iter().for_each(|row| visit(place, *row));
                position += count;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn spilled_streams_merge_as_a_stable_sort_would(
            pushes in prop::collection::vec((0..3_usize, 0..20_i64, 0..2_i64), 0..600),
            budget_rows in prop_oneof![1..400_usize, 400..4000_usize],
            ordered_rows in 0..2000_i64,
        ) {
            // Each stream begins in order, with keys that the later rows tie with.
            let ordered = (0..ordered_rows).map(|row| (row as usize % 3, row * 20 / ordered_rows, 0));
            let pushes = ordered.chain(pushes);
            let mut sorter = Sorter::new(&std::env::temp_dir()).unwrap();
            sorter.budget_rows = budget_rows;
            let mut expected = Vec::new();
            for (order, (stream, first, second)) in pushes.enumerate() {
                let row = [first, second, order as i64];
                sorter.push(stream, row);
                expected.extend((stream < 2).then_some((stream, row)));
            }
            expected.sort_by_key(|(stream, row)| (key(row), *stream));

            let mut merged = Vec::new();
            sorter.finish().unwrap().merge(&[0, 1], |stream, row| merged.push((stream, row))).unwrap();

            prop_assert_eq!(merged, expected);
        }
    }
}
