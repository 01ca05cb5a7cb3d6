//! Finds slices by name. Matches are ordered by time, then by lane.

use std::ops::Range;
use tracedock_capture::*;
use tracedock_shared::insight::{Match, Matches};
use tracedock_shared::view::EventRef;

const PARTS: usize = 1024;

/// A start and a lane.
type Position = (i64, usize);

struct Search<'a> {
    slices: SliceReader<'a>,
    names: NameSet,
    lanes: Vec<usize>,
}

impl<'a> Search<'a> {
    fn new(capture: &'a Capture, pattern: &Pattern) -> Result<Self> {
        let (manifest, names, mut lanes) = (capture.manifest(), capture.names_matching(pattern)?, Vec::new());
        for id in manifest.track_ids() {
            let is_original =
                matches!(manifest.track(id).content, Content::Slices(_) | Content::Sched { .. });
            if is_original && capture.may_hold(id, &names)? {
                lanes.extend(manifest.track(id).lanes.clone());
            }
        }
        Ok(Self { slices: capture.slices(), names, lanes })
    }

    fn first_in(&mut self, lane: usize, rows: impl Iterator<Item = u64>) -> Result<Option<u64>> {
        self.slices.find_name(lane, rows, |name| self.names.contains(name))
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
            let found = match is_forwards {
                true => self.first_in(
                    lane,
                    edge..limit.unwrap_or(self.slices.capture().manifest().lanes[lane].rows()),
                )?,
                false => self.first_in(lane, (limit.unwrap_or(0)..edge).rev())?,
            };
            best = found.map(|row| self.slices.at(lane, row)).transpose()?.or(best);
        }
        Ok(best)
    }
}

pub fn matches(capture: &Capture, pattern: &Pattern) -> Result<Matches> {
    let (mut search, bounds) =
        (Search::new(capture, pattern)?, capture.manifest().bounds.unwrap_or_default());
    let mut found = Matches { count: 0, parts: vec![false; PARTS] };
    let parts_per_ns = PARTS as f64 / bounds.duration_ns() as f64;
    for lane in search.lanes.clone() {
        let mut rows = 0..capture.manifest().lanes[lane].rows();
        while let Some(row) = search.first_in(lane, &mut rows)? {
            let part = (search.slices.at(lane, row)?.ts - bounds.start.0) as f64 * parts_per_ns;
            found.parts[(part as usize).min(PARTS - 1)] = true;
            found.count += 1;
        }
    }
    Ok(found)
}

pub fn find_match(
    capture: &Capture,
    pattern: &Pattern,
    event: Option<&EventRef>,
    ts: i64,
    is_forwards: bool,
) -> Result<Option<Match>> {
    let mut search = Search::new(capture, pattern)?;
    let current = event.map_or(Ok(None), |event| capture.slice_at(event))?;
    let from = current.map_or((ts, 0), |slice| (slice.ts, slice.lane + usize::from(is_forwards)));
    let far_end = if is_forwards { (i64::MIN, 0) } else { (i64::MAX, 0) };
    let found = search.nearest(from, is_forwards)?;
    let Some(found) = found.map_or_else(|| search.nearest(far_end, is_forwards), |found| Ok(Some(found)))?
    else {
        return Ok(None);
    };
    let mut number = 1;
    for lane in search.lanes.clone() {
        let before = search.rows_before(lane, (found.ts, found.lane))?;
        number += search.count_in(lane, 0..before)?;
    }
    Ok(Some(Match { place: search.slices.place(found)?, number }))
}
