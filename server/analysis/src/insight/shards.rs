//! Shares the rows of lanes out among the cores.

use rayon::iter::{IntoParallelRefIterator, ParallelIterator};
use std::ops::Range;
use tracedock_capture::{Result, TrackId};

/// Fewer are not worth a thread.
const MIN_ROWS: u64 = 4096;
/// What the threads of one pass may hold together.
const MAX_BYTES: usize = 64 << 20;

/// Consecutive rows of one lane.
#[derive(Clone)]
pub struct Run {
    pub track: TrackId,
    pub lane: usize,
    pub rows: Range<u64>,
}

/// Cuts the runs into at most `count` lists of about as many rows, and keeps their order.
fn split(runs: &[Run], count: usize) -> Vec<Vec<Run>> {
    let total: u64 = runs.iter().map(|run| run.rows.end - run.rows.start).sum();
    let share = total.div_ceil(count as u64).max(MIN_ROWS);
    let (mut shards, mut current, mut room) = (Vec::new(), Vec::new(), share);
    for run in runs {
        let mut rows = run.rows.clone();
        while !rows.is_empty() {
            if room == 0 {
                shards.push(std::mem::take(&mut current));
                room = share;
            }
            let end = rows.end.min(rows.start + room);
            current.push(Run { rows: rows.start..end, ..*run });
            room -= end - rows.start;
            rows.start = end;
        }
    }
    shards.push(current);
    shards
}

/// Each thread adds its runs to a copy of `empty`, which grows to about `bytes_each`. The copies are merged in the
/// order of the runs, so the result does not depend on the number of cores.
pub fn fold<T: Clone + Send + Sync>(
    runs: &[Run],
    empty: T,
    bytes_each: usize,
    add: impl Fn(&mut T, &Run) -> Result<()> + Sync,
    merge: impl Fn(&mut T, T),
) -> Result<T> {
    let count = (MAX_BYTES / bytes_each.max(1)).clamp(1, rayon::current_num_threads());
    let fill = |shard: &Vec<Run>| {
        let mut part = empty.clone();
        shard.iter().try_for_each(|run| add(&mut part, run)).map(|()| part)
    };
    let mut parts = split(runs, count).par_iter().map(fill).collect::<Result<Vec<_>>>()?.into_iter();
    let mut whole = parts.next().unwrap_or(empty);
    for part in parts {
        merge(&mut whole, part);
    }
    Ok(whole)
}
