//! Finds slices by name or argument. Matches are ordered by time, then by lane.

use super::shards::{Run, fold};
use crate::timeline::{Pattern, repeated_tracks, slice_at};
use std::ops::Range;
use std::sync::Arc;
use tracedock_capture::{Capture, Content, Result, Slice, SliceQuery, SliceReader};
use tracedock_shared::EventRef;
use tracedock_shared::insight::{Match, Matches};

const PARTS: usize = 1024;

/// A start and a lane.
type Position = (i64, usize);

struct Search<'a> {
    slices: SliceReader<'a>,
    query: Arc<SliceQuery>,
    lanes: Vec<usize>,
}

impl<'a> Search<'a> {
    fn new(capture: &'a Capture, pattern: &Pattern) -> Result<Self> {
        let manifest = capture.manifest();
        let query = pattern.query_in(capture)?;
        let repeats = repeated_tracks(capture)?;
        let mut lanes = Vec::new();
        for id in manifest.track_ids() {
            let is_original = matches!(
                manifest.track(id).content,
                Content::Slices(_) | Content::Sched { .. } | Content::StackSamples
            );
            if is_original && !repeats.contains(&id) && query.may_match(capture, id)? {
                lanes.extend(manifest.track(id).lanes.clone());
            }
        }
        Ok(Self { slices: capture.slices(), query: Arc::new(query), lanes })
    }

    fn first_in(&mut self, lane: usize, rows: &mut Range<u64>) -> Result<Option<u64>> {
        self.slices.find_match(lane, rows, &self.query)
    }

    fn last_in(&mut self, lane: usize, rows: Range<u64>) -> Result<Option<u64>> {
        for row in rows.rev() {
            if self.slices.is_match(lane, row, &self.query)? {
                return Ok(Some(row));
            }
        }
        Ok(None)
    }

    fn count_in(&mut self, lane: usize, mut rows: Range<u64>) -> Result<u64> {
        let mut count = 0;
        while self.first_in(lane, &mut rows)?.is_some() {
            count += 1;
        }
        Ok(count)
    }

    /// How many rows of the lane come before a position.
    fn rows_before(&mut self, lane: usize, (ts, own_lane): Position) -> Result<u64> {
        self.slices.first_row_from(lane, ts.saturating_add((lane < own_lane).into()))
    }

    /// The first match at `from` or after it; or the last before it.
    fn nearest(&mut self, from: Position, is_forwards: bool) -> Result<Option<Slice>> {
        let mut best: Option<Slice> = None;
        for lane in self.lanes.clone() {
            let edge = self.rows_before(lane, from)?;
            let limit = best.map(|best| self.rows_before(lane, (best.ts, best.lane))).transpose()?;
            let found = if is_forwards {
                self.first_in(
                    lane,
                    &mut (edge..limit.unwrap_or(self.slices.capture().manifest().lanes[lane].rows())),
                )?
            } else {
                self.last_in(lane, limit.unwrap_or(0)..edge)?
            };
            best = found.map(|row| self.slices.at(lane, row)).transpose()?.or(best);
        }
        Ok(best)
    }
}

pub fn matches(capture: &Capture, pattern: &Pattern) -> Result<Matches> {
    let Search { query, lanes, .. } = Search::new(capture, pattern)?;
    let manifest = capture.manifest();
    let bounds = manifest.bounds.unwrap_or_default();
    let length = i128::from(bounds.duration_ns().max(1));
    let add = |found: &mut Matches, run: &Run| {
        let Run { lane, mut rows, .. } = run.clone();
        let mut search = Search { slices: capture.slices(), query: query.clone(), lanes: Vec::new() };
        while let Some(row) = search.first_in(lane, &mut rows)? {
            let part = i128::from(search.slices.ts(lane, row)? - bounds.start.0) * PARTS as i128 / length;
            found.parts[(part as usize).min(PARTS - 1)] = true;
            // The other matches of this part need only be counted.
            let next_part =
                bounds.start.0.saturating_add((((part + 1) * length - 1) / PARTS as i128 + 1) as i64);
            let end = search.slices.first_row_from(lane, next_part)?.clamp(rows.start, rows.end);
            found.count += 1 + search.count_in(lane, rows.start..end)?;
            rows.start = end;
        }
        Ok(())
    };
    let merge = |found: &mut Matches, more: Matches| {
        found.count += more.count;
        for (part, has_more) in found.parts.iter_mut().zip(more.parts) {
            *part |= has_more;
        }
    };
    let whole =
        |lane: usize| Run { track: manifest.lanes[lane].track, lane, rows: 0..manifest.lanes[lane].rows() };
    let runs: Vec<_> = lanes.into_iter().map(whole).collect();
    fold(&runs, Matches { count: 0, parts: vec![false; PARTS] }, PARTS, add, merge)
}

pub fn find_match(
    capture: &Capture,
    pattern: &Pattern,
    event: Option<&EventRef>,
    ts: i64,
    is_forwards: bool,
) -> Result<Option<Match>> {
    let mut search = Search::new(capture, pattern)?;
    let current = event.map_or(Ok(None), |event| slice_at(capture, event))?;
    let from = current.map_or((ts, 0), |slice| (slice.ts, slice.lane + usize::from(is_forwards)));
    let far_end = if is_forwards { (i64::MIN, 0) } else { (i64::MAX, 0) };
    let mut found = search.nearest(from, is_forwards)?;
    if found.is_none() {
        found = search.nearest(far_end, is_forwards)?;
    }
    let Some(found) = found else { return Ok(None) };
    let mut number = 1;
    for lane in search.lanes.clone() {
        let before = search.rows_before(lane, (found.ts, found.lane))?;
        number += search.count_in(lane, 0..before)?;
    }
    Ok(Some(Match { place: search.slices.place(found)?, number }))
}
