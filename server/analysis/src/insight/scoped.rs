//! The slices of a scope, cut at its edges.

use super::shards::Run;
use crate::timeline::tracks_named;
use std::collections::BTreeMap;
use std::ops::Range;
use tracedock_capture::{
    ALL_TIME, Capture, Content, KindSet, Result, Slice, SliceKind, SliceReader, StringId, TrackId,
};
use tracedock_shared::insight::Scope;
use tracedock_shared::report::Evidence;
use tracedock_shared::{TimeRange, Timestamp};

pub fn times_of(range: Option<TimeRange>) -> Range<i64> {
    range.map_or(ALL_TIME, |range| range.start.0..range.end.0.max(range.start.0))
}

pub fn overlap(slice: &Slice, times: &Range<i64>) -> i64 {
    overlap_of(slice.ts..slice.end(), times)
}

pub fn overlap_of(span: Range<i64>, times: &Range<i64>) -> i64 {
    span.end.min(times.end).saturating_sub(span.start.max(times.start)).max(0)
}

pub fn place_of(slice_id: u64, slices: &mut SliceReader) -> Result<Option<Evidence>> {
    slices.by_id(slice_id)?.map(|slice| slices.place(slice)).transpose()
}

/// A draw or dispatch: its slice, or else its bar in the chart of the first counter that it has.
pub fn place_of_sample(capture: &Capture, sample: u64, slice_id: Option<u64>) -> Result<Evidence> {
    if let Some(place) = slice_id.map_or(Ok(None), |id| place_of(id, &mut capture.slices()))? {
        return Ok(Evidence { sample: Some(sample as i64), ..place });
    }
    let manifest = capture.manifest();
    let mut measured: Vec<_> = manifest
        .track_ids()
        .filter(|id| matches!(manifest.track(*id).content, Content::Measurement(_)))
        .collect();
    measured.sort_by_key(|id| manifest.track(*id).order);
    let mut place = Evidence { sample: Some(sample as i64), ..Evidence::default() };
    for id in measured {
        if capture.counter(id).value_of_sample(sample)?.is_some() {
            let track_key = Some(manifest.track(id).key.clone());
            place = Evidence { track_key, lane: Some(0), ts: Some(Timestamp(sample as i64)), ..place };
            break;
        }
    }
    Ok(place)
}

/// Keeps the first `limit` items, and returns how many are left off.
pub fn keep_first<T>(items: &mut Vec<T>, limit: usize) -> usize {
    let omitted = items.len().saturating_sub(limit);
    items.truncate(limit);
    omitted
}

pub struct ScopedSlices<'a> {
    pub capture: &'a Capture,
    pub times: Range<i64>,
    /// Each track, and whether only its markers count.
    pub tracks: BTreeMap<TrackId, bool>,
}

impl<'a> ScopedSlices<'a> {
    /// A track that mirrors another selects that other track. Scheduling tracks count only if the scope names them.
    pub fn new(capture: &'a Capture, scope: &Scope) -> Self {
        let manifest = capture.manifest();
        let is_all = scope.tracks.is_empty();
        let named =
            if is_all { manifest.track_ids().collect() } else { tracks_named(capture, &scope.tracks) };
        let mut tracks = BTreeMap::new();
        for id in named {
            let (track, only_markers) = match manifest.track(id).content {
                Content::Slices(_) => (id, false),
                Content::Sched { idle: false } if !is_all => (id, false),
                Content::Ranges(original) => (original, true),
                Content::Projection(queue) => (queue, false),
                _ => continue,
            };
            *tracks.entry(track).or_insert(true) &= only_markers;
        }
        Self { capture, times: times_of(scope.range), tracks }
    }

    pub fn in_range(capture: &'a Capture, range: Option<TimeRange>) -> Self {
        Self::new(capture, &Scope { range, tracks: Vec::new() })
    }

    pub fn is_sched(&self, track: TrackId) -> bool {
        matches!(self.capture.manifest().track(track).content, Content::Sched { .. })
    }

    /// Whether the scope's tracks include the slice, whatever its time.
    pub fn is_on_tracks(&self, slice: &Slice) -> bool {
        let only_markers = self.tracks.get(&self.capture.track_of(slice));
        only_markers.is_some_and(|only_markers| !only_markers || slice.kind == SliceKind::Marker)
    }

    /// Leaves out the tracks that have none of these kinds.
    pub fn keep_kinds(&mut self, is_wanted: impl Fn(KindSet) -> bool) {
        let manifest = self.capture.manifest();
        self.tracks.retain(|track, _| manifest.lanes_of(*track).iter().any(|lane| is_wanted(lane.kinds)));
    }

    /// The rows of these tracks that touch the range.
    pub fn runs(&self, tracks: impl IntoIterator<Item = TrackId>) -> Result<Vec<Run>> {
        let mut runs = Vec::new();
        for track in tracks {
            let mut slices = self.capture.slices();
            for lane in self.capture.manifest().track(track).lanes.clone() {
                runs.push(Run { track, lane, rows: slices.rows_touching(lane, self.times.clone())? });
            }
        }
        Ok(runs)
    }

    /// Visits one track's ended slices.
    #[inline]
    pub fn visit(&self, track: TrackId, mut visit: impl FnMut(&Slice)) -> Result<()> {
        self.runs([track])?.iter().try_for_each(|run| self.visit_run(run, &mut visit))
    }

    #[inline]
    pub fn visit_run(&self, run: &Run, mut visit: impl FnMut(&Slice)) -> Result<()> {
        let only_markers = self.tracks[&run.track];
        let offer = |slice| self.offer(slice, only_markers, &mut visit);
        self.capture.slices().for_each(run.lane, run.rows.clone(), offer)
    }

    /// Like `visit_run`, but reads fewer columns. With `only`, it visits the slices of that name alone, which is far quicker.
    #[inline]
    pub fn visit_durations(
        &self,
        run: &Run,
        only: Option<StringId>,
        mut visit: impl FnMut(Option<StringId>, SliceKind, i64),
    ) -> Result<()> {
        let Run { track, lane, mut rows } = run.clone();
        let mut slices = self.capture.slices();
        let only_markers = self.tracks[&track];
        let mut offer =
            |slice| self.offer(slice, only_markers, |slice| visit(slice.name, slice.kind, slice.dur));
        while only.is_some()
            && let Some(row) = slices.find_name(lane, &mut rows, |name| name == only)?
        {
            offer(slices.at(lane, row)?)?;
        }
        // Only the first and last slice of a lane can cross an edge.
        for row in rows.next().into_iter().chain(rows.next_back()) {
            offer(slices.at(lane, row)?)?;
        }
        slices.for_each_duration(lane, rows, |name, kind, dur| {
            if !only_markers || kind == SliceKind::Marker {
                visit(name, kind, dur);
            }
        })
    }

    #[inline(always)]
    fn offer(&self, mut slice: Slice, only_markers: bool, visit: impl FnOnce(&Slice)) -> Result<()> {
        if !slice.unended && (!only_markers || slice.kind == SliceKind::Marker) {
            if slice.ts < self.times.start || slice.end() > self.times.end {
                slice = self.cut(slice)?;
            }
            visit(&slice);
        }
        Ok(())
    }

    /// Clips a slice to the range. The slice keeps its start, by which links name it.
    #[cold]
    fn cut(&self, mut slice: Slice) -> Result<Slice> {
        let times = slice.ts.max(self.times.start)..slice.end().min(self.times.end);
        let mut slices = self.capture.slices();
        let below = slice.lane + 1;
        slice.dur = overlap(&slice, &self.times);
        slice.self_dur = slice.dur;
        if self.capture.manifest().lanes.get(below).is_some_and(|lane| lane.depth > 0) {
            for row in slices.rows_touching(below, times.clone())? {
                slice.self_dur -= overlap(&slices.at(below, row)?, &times);
            }
        }
        Ok(slice)
    }
}
