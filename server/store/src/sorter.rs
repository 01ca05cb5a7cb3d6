//! A stable external sort of many streams of rows, by their first two columns, under one memory budget.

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

pub struct Sorter<const N: usize> {
    streams: Vec<Rows<N>>,
    buffered_rows: usize,
    budget_rows: usize,
    full: SyncSender<(usize, Rows<N>)>,
    emptied: Receiver<Rows<N>>,
    spiller: JoinHandle<Result<Sorted<N>>>,
}

impl<const N: usize> Sorter<N> {
    pub fn new(scratch: &Path) -> Result<Self> {
        let segment = SegmentWriter::new(0, tempfile::tempfile_in(scratch)?);
        let (full, to_spill) = sync_channel(16);
        let (spilled, emptied) = sync_channel(16);
        let spiller = std::thread::Builder::new().spawn(move || spill(segment, &to_spill, &spilled))?;
        let budget_rows = BUDGET_BYTES / size_of::<[i64; N]>();
        Ok(Self { streams: Vec::new(), buffered_rows: 0, budget_rows, full, emptied, spiller })
    }

    #[inline(always)]
    pub fn push(&mut self, stream: usize, row: [i64; N]) {
        if stream >= self.streams.len() {
            self.streams.resize_with(stream + 1, Vec::new);
        }
        let rows = &mut self.streams[stream];
        rows.push(row);
        self.buffered_rows += 1;
        if rows.len() == RUN_ROWS {
            let spare = self.emptied.try_recv().unwrap_or_default();
            self.flush(stream, spare);
        } else if self.buffered_rows >= self.budget_rows {
            self.flush_all();
        }
    }

    fn flush(&mut self, stream: usize, spare: Rows<N>) {
        let rows = std::mem::replace(&mut self.streams[stream], spare);
        self.buffered_rows -= rows.len();
        if !rows.is_empty() {
            // The spiller only stops early by panicking, which `finish` passes on.
            let _ = self.full.send((stream, rows));
        }
    }

    #[cold]
    fn flush_all(&mut self) {
        (0..self.streams.len()).for_each(|stream| self.flush(stream, Vec::new()));
    }

    pub fn finish(mut self) -> Result<Sorted<N>> {
        self.flush_all();
        drop(self.full);
        self.spiller.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

fn spill<const N: usize>(
    mut segment: SegmentWriter,
    to_spill: &Receiver<(usize, Rows<N>)>,
    spilled: &SyncSender<Rows<N>>,
) -> Result<Sorted<N>> {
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
    Ok(Sorted { segment: Arc::new(segment.into_scratch()?), runs })
}

pub struct Sorted<const N: usize> {
    segment: Arc<Segment>,
    runs: Vec<Vec<Run>>,
}

impl<const N: usize> Sorted<N> {
    pub fn rows(&self, stream: usize) -> u64 {
        self.runs_of(stream).iter().map(|run| run.table.rows).sum()
    }

    fn runs_of(&self, stream: usize) -> &[Run] {
        self.runs.get(stream).map_or(&[], Vec::as_slice)
    }

    /// Visits the rows of `streams` in one order, each with its stream's place in that list.
    /// Equal keys go by that place, then in the order of their pushes.
    #[inline]
    pub fn merge(&self, streams: &[usize], mut visit: impl FnMut(usize, [i64; N])) -> Result<()> {
        let with_place =
            |(place, stream): (usize, &usize)| self.runs_of(*stream).iter().map(move |run| (place, run));
        let runs: Vec<_> = streams.iter().enumerate().flat_map(with_place).collect();
        let mut heads: BinaryHeap<_> =
            (0..runs.len()).map(|index| Reverse((runs[index].1.first, index, 0))).collect();
        // Only runs that have begun and not ended have a reader, so ordered input needs just one.
        let mut readers: Vec<Option<Box<Table<N>>>> = vec![None; runs.len()];
        let mut block = [[0; N]; BLOCK_ROWS];
        while let Some(Reverse((_, index, mut position))) = heads.pop() {
            let (place, run) = runs[index];
            let mut reader = readers[index]
                .take()
                .unwrap_or_else(|| Box::new(Table::new(self.segment.clone(), run.table)));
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
            budget_rows in 1..400_usize,
        ) {
            let mut sorter = Sorter::new(&std::env::temp_dir()).unwrap();
            sorter.budget_rows = budget_rows;
            let mut expected = Vec::new();
            for (order, (stream, first, second)) in pushes.into_iter().enumerate() {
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
