//! Reads the slices of lanes: by row, by time and by id.

use super::capture::{Capture, NameSummary};
use super::slice::Slice;
use crate::args::ArgsId;
use crate::manifest::original_lane;
use crate::manifest::slice_column::{COUNT, DUR, FLAGS, NAME, TS, UNENDED};
use crate::model::{Content, SliceKind, TrackId};
use crate::role::Role;
use crate::strings::StringId;
use foldhash::HashMap;
use std::ops::Range;
use tracedock_shared::{EventRef, Timestamp, report::Evidence};
use tracedock_store::{BLOCK_ROWS, IndexError, Result, Table};

/// Keeps its place in each lane that it has read.
pub struct SliceReader<'a> {
    capture: &'a Capture,
    tables: Vec<Table<COUNT>>,
    table_of_lane: HashMap<usize, usize>,
    /// The last lane, and its place in `tables`.
    current: (usize, usize),
}

impl Capture {
    pub fn slices(&self) -> SliceReader<'_> {
        SliceReader {
            capture: self,
            tables: Vec::new(),
            table_of_lane: HashMap::default(),
            current: (usize::MAX, 0),
        }
    }

    pub fn slice(&self, id: u64) -> Result<Option<Slice>> {
        self.slices().by_id(id)
    }

    #[inline]
    pub fn track_of(&self, slice: &Slice) -> TrackId {
        self.manifest.lanes[slice.lane].track
    }

    /// How a link names the slice.
    pub fn event_ref(&self, slice: &Slice) -> EventRef {
        let track = self.manifest.track(self.track_of(slice));
        EventRef {
            track: track.key.clone(),
            lane: (slice.lane - track.lanes.start) as u32,
            ts: Timestamp(slice.ts),
        }
    }
}

#[inline]
fn left_in_block(rows: &Range<u64>) -> usize {
    (BLOCK_ROWS - rows.start as usize % BLOCK_ROWS).min(rows.clone().count())
}

impl<'a> SliceReader<'a> {
    pub fn capture(&self) -> &'a Capture {
        self.capture
    }

    #[inline(always)]
    pub(super) fn table(&mut self, lane: usize) -> &mut Table<COUNT> {
        if self.current.0 != lane {
            self.switch_to(lane);
        }
        &mut self.tables[self.current.1]
    }

    #[inline(never)]
    fn switch_to(&mut self, lane: usize) {
        let index = self.table_of_lane.entry(lane).or_insert_with(|| {
            self.tables.push(self.capture.table(self.capture.manifest.lanes[lane].table));
            self.tables.len() - 1
        });
        self.current = (lane, *index);
    }

    #[inline]
    pub fn at(&mut self, lane: usize, row: u64) -> Result<Slice> {
        self.table(lane).row(row).map(|cells| self.slice_of(lane, row, cells))
    }

    /// As `at` for each row, but a block at a time.
    #[inline]
    pub fn for_each(
        &mut self,
        lane: usize,
        mut rows: Range<u64>,
        mut visit: impl FnMut(Slice) -> Result<()>,
    ) -> Result<()> {
        let mut block = Vec::new();
        while !rows.is_empty() {
            block.resize(left_in_block(&rows), [0; COUNT]);
            self.table(lane).read_rows(rows.start, &mut block)?;
            block
                .iter()
                .zip(&mut rows)
                .try_for_each(|(cells, row)| visit(self.slice_of(lane, row, *cells)))?;
        }
        Ok(())
    }

    /// The lanes and rows of the slices with these ids.
    pub fn locate_all(&self, mut ids: Range<u64>) -> Vec<(usize, Range<u64>)> {
        let mut places = Vec::new();
        while let Some((lane, first)) = self.locate(ids.start).filter(|_| !ids.is_empty()) {
            let end = self.capture.manifest.lanes[lane].rows().min(first + (ids.end - ids.start));
            places.push((lane, first..end));
            ids.start += end - first;
        }
        places
    }

    /// As `for_each` for the slices that ended, but only with their name, kind and duration.
    #[inline]
    pub fn for_each_duration(
        &mut self,
        lane: usize,
        mut rows: Range<u64>,
        mut visit: impl FnMut(Option<StringId>, SliceKind, i64),
    ) -> Result<()> {
        let mut block = Vec::new();
        while !rows.is_empty() {
            block.resize(left_in_block(&rows), [0; 3]);
            self.table(lane).read_columns(rows.start, [NAME, FLAGS, DUR], &mut block)?;
            rows.start += block.len() as u64;
            for &[name, flags, dur] in block.iter().filter(|[_, flags, _]| flags & UNENDED == 0) {
                visit(StringId::from_cell(name), SliceKind::from_cell(flags), dur);
            }
        }
        Ok(())
    }

    /// As `for_each`, but only with each row's number, name and drawn duration.
    #[inline]
    pub fn for_each_name(
        &mut self,
        lane: usize,
        mut rows: Range<u64>,
        mut visit: impl FnMut(u64, Option<StringId>, i64),
    ) -> Result<()> {
        let mut block = Vec::new();
        while !rows.is_empty() {
            block.resize(left_in_block(&rows), [0; 2]);
            self.table(lane).read_columns(rows.start, [NAME, DUR], &mut block)?;
            for (&[name, dur], row) in block.iter().zip(&mut rows) {
                visit(row, StringId::from_cell(name), dur);
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn slice_of(&self, lane: usize, row: u64, cells: [i64; COUNT]) -> Slice {
        let [ts, dur, name, flags, category, parent_row, child_dur, args, end_args] = cells;
        let lanes = &self.capture.manifest.lanes;
        Slice {
            id: lanes[lane].first_id + row,
            lane,
            ts,
            dur,
            self_dur: (dur - child_dur).max(0),
            unended: flags & UNENDED != 0,
            name: StringId::from_cell(name),
            category: StringId::from_cell(category),
            kind: SliceKind::from_cell(flags),
            role: Role::from_flags(flags),
            parent_id: (lanes[lane].depth > 0).then(|| lanes[lane - 1].first_id + parent_row as u64),
            args: [ArgsId(args), ArgsId(end_args)],
        }
    }

    #[inline(always)]
    pub fn ts(&mut self, lane: usize, row: u64) -> Result<i64> {
        self.table(lane).value(row, TS)
    }

    #[inline(always)]
    pub fn dur(&mut self, lane: usize, row: u64) -> Result<i64> {
        self.table(lane).value(row, DUR)
    }

    #[inline]
    pub fn name(&mut self, lane: usize, row: u64) -> Result<Option<StringId>> {
        self.table(lane).value(row, NAME).map(StringId::from_cell)
    }

    /// Takes rows off the front of `rows`, up to and with the first whose name passes `test`. Only that column is read.
    #[inline]
    pub fn find_name(
        &mut self,
        lane: usize,
        rows: &mut Range<u64>,
        mut test: impl FnMut(Option<StringId>) -> bool,
    ) -> Result<Option<u64>> {
        self.table(lane).find(rows, NAME, |cell| test(StringId::from_cell(cell)))
    }

    /// The same by duration.
    #[inline]
    pub fn find_dur(
        &mut self,
        lane: usize,
        rows: &mut Range<u64>,
        durations: &Range<i64>,
    ) -> Result<Option<u64>> {
        self.table(lane).find(rows, DUR, |dur| durations.contains(&dur))
    }

    /// The lane and row of a slice.
    #[inline]
    pub fn locate(&self, id: u64) -> Option<(usize, u64)> {
        let Capture { slice_lanes, first_ids, .. } = self.capture;
        let place = first_ids.partition_point(|first| *first <= id).checked_sub(1)?;
        Some((*slice_lanes.get(place)?, id - first_ids[place]))
    }

    pub fn by_id(&mut self, id: u64) -> Result<Option<Slice>> {
        self.locate(id).map(|(lane, row)| self.at(lane, row)).transpose()
    }

    #[inline]
    pub fn parent(&mut self, slice: &Slice) -> Result<Option<Slice>> {
        let Some(id) = slice.parent_id else { return Ok(None) };
        let lane = slice.lane - 1;
        self.at(lane, id - self.capture.manifest.lanes[lane].first_id).map(Some)
    }

    pub fn first_row_from(&mut self, lane: usize, ts: i64) -> Result<u64> {
        self.table(lane).lower_bound(ts)
    }

    /// The rows that start in `times`.
    pub fn rows_starting(&mut self, lane: usize, times: Range<i64>) -> Result<Range<u64>> {
        Ok(self.first_row_from(lane, times.start)?..self.first_row_from(lane, times.end)?)
    }

    /// The rows that start in `times` or reach into it.
    pub fn rows_touching(&mut self, lane: usize, times: Range<i64>) -> Result<Range<u64>> {
        let rows = self.rows_starting(lane, times.clone())?;
        let reaches_in = rows.start > 0 && self.at(lane, rows.start - 1)?.end() > times.start;
        Ok(rows.start - u64::from(reaches_in)..rows.end)
    }

    /// The last slice of the lane that starts at or before `ts`.
    pub fn last_from(&mut self, lane: usize, ts: i64) -> Result<Option<Slice>> {
        let after = self.first_row_from(lane, ts.saturating_add(1))?;
        after.checked_sub(1).map(|row| self.at(lane, row)).transpose()
    }

    /// The slice that a row of a viewer-only track stands for; any other slice itself.
    pub fn original(&mut self, slice: Slice) -> Result<Slice> {
        const LOST: IndexError = IndexError::Damaged("a repeated slice has no original");
        let manifest = &self.capture.manifest;
        let [first, second] = slice.args.map(|cell| cell.0);
        match manifest.track(self.capture.track_of(&slice)).content {
            Content::Ranges(track) => {
                let (layer, depth) = original_lane(first);
                let mut layer_starts =
                    manifest.track(track).lanes.clone().filter(|lane| manifest.lanes[*lane].depth == 0);
                self.at(layer_starts.nth(layer).ok_or(LOST)? + depth, second as u64)
            }
            Content::Projection(_) => self.by_id(second as u64)?.ok_or(LOST),
            _ => Ok(slice),
        }
    }

    /// The opposite of `original`: a marker as the track of ranges has it, which is where users look first.
    pub fn as_shown(&mut self, slice: Slice) -> Result<Slice> {
        let ranges = self.capture.ranges.get(&self.capture.track_of(&slice));
        let ranges = ranges.filter(|_| slice.kind == SliceKind::Marker);
        for lane in ranges.map_or(0..0, |ranges| self.capture.manifest.track(*ranges).lanes.clone()) {
            if let Some(repeated) = self.last_from(lane, slice.ts)?
                && self.original(repeated)?.id == slice.id
            {
                return Ok(repeated);
            }
        }
        Ok(slice)
    }

    /// How a link leads to the slice.
    pub fn place(&mut self, slice: Slice) -> Result<Evidence> {
        Ok(self.capture.event_ref(&self.as_shown(slice)?).place(slice.dur))
    }

    /// For a row of a `Content::Idle` track, the work that ended the gap.
    pub fn after_gap(&mut self, gap: &Slice) -> Result<Slice> {
        self.by_id(gap.args[1].0 as u64)?.ok_or(IndexError::Damaged("a gap has no end"))
    }

    /// The ids of the slices inside one, for each lane below it.
    pub fn descendants(&mut self, slice: &Slice) -> Result<Vec<Range<u64>>> {
        let lanes = &self.capture.manifest.lanes;
        let below = (slice.lane + 1..lanes.len()).take_while(|lane| lanes[*lane].depth > 0);
        let ids = |lane: usize| {
            let rows = self.rows_starting(lane, slice.ts..slice.end())?;
            Ok(lanes[lane].first_id + rows.start..lanes[lane].first_id + rows.end)
        };
        below.map(ids).collect()
    }

    /// The slice that a track's totals name as the longest.
    pub fn longest(&mut self, track: TrackId, summary: &NameSummary) -> Result<Option<Slice>> {
        for lane in self.capture.manifest.track(track).lanes.clone() {
            let found = self.last_from(lane, summary.longest_ts)?;
            if found.is_some_and(|slice| (slice.name, slice.dur) == (summary.name, summary.max_dur)) {
                return Ok(found);
            }
        }
        Ok(None)
    }

    /// The markers of the slice's track within which it starts, outermost first.
    pub fn markers_around(&mut self, slice: &Slice) -> Result<Vec<Slice>> {
        let mut markers = Vec::new();
        let Some(ranges) = self.capture.ranges.get(&self.capture.track_of(slice)) else { return Ok(markers) };
        for lane in self.capture.manifest.track(*ranges).lanes.clone() {
            if let Some(marker) = self.last_from(lane, slice.ts)?.filter(|marker| marker.end() > slice.ts) {
                markers.push(self.original(marker)?);
            }
        }
        markers.retain(|marker| marker.id != slice.id);
        markers.sort_by_key(|marker| (marker.ts, -marker.dur));
        Ok(markers)
    }
}
