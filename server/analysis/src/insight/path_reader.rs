//! Reads the critical path where the timeline shows it: each segment on its own rank's clock.

use crate::timeline::Labels;
use foldhash::HashMap;
use std::collections::BTreeMap;
use std::ops::Range;
use tracedock_capture::{Capture, Result, Slice, SliceReader, TrackId};
use tracedock_derive::{Derived, HostActivity, PathCause, PathSegment, range_of};
use tracedock_shared::Timestamp;
use tracedock_shared::diagnosis::{PathKind, PathPart, Segment};
use tracedock_shared::insight::Named;
use tracedock_shared::report::Evidence;

pub fn kind_of(cause: PathCause, activity: Option<HostActivity>) -> PathKind {
    match (cause, activity) {
        (_, Some(HostActivity::Queued)) => PathKind::Queued,
        (PathCause::Compute, _) => PathKind::Compute,
        (PathCause::Communication, _) => PathKind::Communication,
        (PathCause::Copy, _) => PathKind::Copy,
        (PathCause::Host, Some(HostActivity::Launching)) => PathKind::Launching,
        (PathCause::Host, Some(HostActivity::DataLoading)) => PathKind::DataLoading,
        (PathCause::Host, Some(HostActivity::Compiling)) => PathKind::Compiling,
        (PathCause::Host, Some(HostActivity::Profiler)) => PathKind::Profiler,
        (PathCause::Host, Some(HostActivity::Other) | None) => PathKind::HostCode,
    }
}

/// Visits the segments in `times`, cut to them and with their shifts taken off.
///
/// After a segment that is shorter than `resolution`, it skips to the one at that distance, and the short one stands for
/// those between. So the visits are bounded by the resolution, and no segment as long as that is skipped.
pub fn visit_path(
    capture: &Capture,
    derived: &Derived,
    times: &Range<i64>,
    resolution: i64,
    mut visit: impl FnMut(PathSegment) -> Result<()>,
) -> Result<()> {
    let mut segments = derived.path(capture);
    let mut skipped_until = i64::MIN;
    for stretch in derived.path_stretches(capture).iter() {
        let stretch = stretch?;
        let start = stretch.ts.max(times.start.saturating_add(stretch.shift));
        let end = (stretch.ts + stretch.dur).min(times.end.saturating_add(stretch.shift));
        if start.max(skipped_until) >= end {
            continue;
        }
        let mut row = segments.first_from(start.max(skipped_until) + 1)?.saturating_sub(1);
        while row < segments.count() {
            let segment = segments.get(row)?;
            if segment.ts >= end {
                break;
            }
            let ts = segment.ts.max(start);
            let mut until = segment.ts + segment.dur;
            row += 1;
            skipped_until = ts.saturating_add(resolution);
            if until < skipped_until {
                row = row.max(segments.first_from(skipped_until.saturating_add(1))?.saturating_sub(1));
                until = segments.get(row - 1).map(|last| last.ts + last.dur)?;
            }
            let dur = until.min(end) - ts;
            visit(PathSegment { ts: ts.saturating_sub(segment.shift), dur, shift: 0, ..segment })?;
        }
    }
    Ok(())
}

/// Adds segments up by kind.
#[derive(Default)]
pub struct PartSums(BTreeMap<PathKind, (u64, i64, PathSegment)>);

impl PartSums {
    pub fn add(&mut self, segment: &PathSegment) {
        let kind = kind_of(segment.cause, segment.activity);
        let (count, dur, longest) = self.0.entry(kind).or_insert((0, 0, *segment));
        *count += 1;
        *dur = dur.saturating_add(segment.dur);
        if segment.dur > longest.dur {
            *longest = *segment;
        }
    }

    pub fn dur(&self) -> i64 {
        self.0.values().fold(0, |all, (_, dur, _)| all.saturating_add(*dur))
    }

    pub fn longest(&self, kinds: &[PathKind]) -> Option<PathSegment> {
        let longest = kinds.iter().filter_map(|kind| Some(self.0.get(kind)?.2));
        longest.max_by_key(|segment| segment.dur)
    }

    /// Without their places.
    pub fn parts(&self) -> Vec<PathPart> {
        self.0
            .iter()
            .map(|(kind, &(count, dur, _))| PathPart { kind: *kind, count, dur, place: None })
            .collect()
    }
}

/// Describes the segments that `visit_path` gives.
pub struct SegmentReader<'a> {
    derived: &'a Derived,
    slices: SliceReader<'a>,
    /// By a rank's number, the track that holds its steps.
    step_tracks: HashMap<Option<i64>, TrackId>,
}

impl<'a> SegmentReader<'a> {
    pub fn new(capture: &'a Capture, derived: &'a Derived) -> Self {
        let step_tracks = derived.ranks().iter().filter_map(|rank| Some((rank.number, rank.track?)));
        Self { derived, slices: capture.slices(), step_tracks: step_tracks.collect() }
    }

    fn slice(&mut self, segment: &PathSegment) -> Result<Option<Slice>> {
        segment.slice_id.map_or(Ok(None), |id| self.slices.by_id(id))
    }

    pub fn range(&mut self, segment: &PathSegment) -> Result<Option<Slice>> {
        range_of(segment, self.derived.step_name(), &mut self.slices)
    }

    pub fn track_key(&mut self, segment: &PathSegment) -> Result<Option<&'a str>> {
        let capture = self.slices.capture();
        let track = match self.slice(segment)? {
            Some(slice) => Some(capture.track_of(&slice)),
            None => self.step_tracks.get(&segment.rank).copied(),
        };
        Ok(track.map(|track| capture.manifest().track(track).key.as_str()))
    }

    /// The work itself, or else a span of the track.
    pub fn place(&mut self, segment: &PathSegment) -> Result<Evidence> {
        if segment.cause != PathCause::Host
            && let Some(work) = self.slice(segment)?
        {
            return self.slices.place(work);
        }
        Ok(Evidence {
            track_key: self.track_key(segment)?.map(str::to_owned),
            ts: Some(Timestamp(segment.ts)),
            dur: Some(segment.dur),
            ..Evidence::default()
        })
    }

    fn named(&mut self, slice: Option<Slice>) -> Result<Option<Named>> {
        let Some(slice) = slice else { return Ok(None) };
        let label = self.slices.capture().label(slice.name, slice.kind)?;
        Ok(Some(Named { label, place: self.slices.place(slice)? }))
    }

    pub fn describe(&mut self, segment: &PathSegment) -> Result<Segment> {
        let slice = self.slice(segment)?;
        let range = self.range(segment)?;
        Ok(Segment {
            kind: kind_of(segment.cause, segment.activity),
            dur: segment.dur,
            rank: segment.rank,
            place: self.place(segment)?,
            slice: self.named(slice)?,
            range: self.named(range)?,
        })
    }
}
