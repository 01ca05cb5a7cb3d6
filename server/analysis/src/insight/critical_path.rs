//! The critical path: summed up, segment by segment, and as marks on the timeline.

use super::path_reader::{PartSums, SegmentReader, kind_of, visit_path};
use super::scoped::{keep_first, times_of};
use crate::timeline::Labels;
use foldhash::HashMap;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use tracedock_capture::{Capture, Content, Result, SliceKind};
use tracedock_derive::{Derived, PathSegment};
use tracedock_shared::TimeRange;
use tracedock_shared::diagnosis::{CriticalPath, PathKind, PathMark, PathMarks, PathPart, PathRange};

const LISTED: usize = 200;
/// A finer resolution than this part of the range is not given. No screen has as many pixels.
const MOST_MARKS: i64 = 16_384;

pub fn path_parts(capture: &Capture, range: Option<TimeRange>) -> Result<Vec<PathPart>> {
    let derived = Derived::of(capture)?;
    if range.is_some() {
        let mut sums = PartSums::default();
        visit_path(capture, &derived, &times_of(range), 0, |segment| {
            sums.add(&segment);
            Ok(())
        })?;
        return Ok(sums.parts());
    }
    let mut parts = BTreeMap::new();
    for total in derived.path_totals(capture).iter() {
        let total = total?;
        let kind = kind_of(total.cause, total.activity);
        let part = parts.entry(kind).or_insert(PathPart { kind, count: 0, dur: 0, place: None });
        part.count += total.count as u64;
        part.dur = part.dur.saturating_add(total.dur);
    }
    Ok(parts.into_values().collect())
}

fn keep_longest(segments: &mut Vec<PathSegment>) {
    segments.sort_by_key(|segment| Reverse(segment.dur));
    segments.truncate(LISTED);
}

pub fn critical_path(capture: &Capture, range: Option<TimeRange>) -> Result<CriticalPath> {
    let derived = Derived::of(capture)?;
    let mut reader = SegmentReader::new(capture, &derived);
    let mut all = PartSums::default();
    let mut by_range = HashMap::<_, PartSums>::default();
    let mut longest = Vec::new();
    visit_path(capture, &derived, &times_of(range), 0, |segment| {
        all.add(&segment);
        by_range.entry(reader.range(&segment)?.and_then(|range| range.name)).or_default().add(&segment);
        longest.push(segment);
        if longest.len() >= 8 * LISTED {
            keep_longest(&mut longest);
        }
        Ok(())
    })?;
    keep_longest(&mut longest);

    let mut parts = all.parts();
    for part in &mut parts {
        part.place = all.longest(&[part.kind]).map(|segment| reader.place(&segment)).transpose()?;
    }
    let mut largest: Vec<_> = by_range.into_iter().collect();
    largest.sort_by_cached_key(|(name, sums)| (Reverse(sums.dur()), *name));
    let omitted_ranges = keep_first(&mut largest, LISTED);
    let mut ranges = Vec::new();
    for (name, sums) in largest {
        ranges.push(PathRange {
            label: name.map(|name| capture.label(Some(name), SliceKind::Marker)).transpose()?,
            parts: sums.parts(),
            place: sums.longest(&PathKind::ALL).map(|segment| reader.place(&segment)).transpose()?,
        });
    }
    Ok(CriticalPath {
        parts,
        ranges,
        omitted_ranges,
        longest: longest.iter().map(|segment| reader.describe(segment)).collect::<Result<_>>()?,
        is_linked: derived.ranks().iter().any(|rank| rank.is_linked),
    })
}

pub fn path_marks(capture: &Capture, range: TimeRange, resolution: i64) -> Result<PathMarks> {
    let derived = Derived::of(capture)?;
    let origin = capture.manifest().bounds.unwrap_or_default().start.0;
    let resolution = resolution.max(range.duration_ns() / MOST_MARKS);
    let mut reader = SegmentReader::new(capture, &derived);
    let mut by_track = HashMap::<_, Vec<PathMark>>::default();
    visit_path(capture, &derived, &times_of(Some(range)), resolution, |segment| {
        let start = segment.ts.saturating_sub(origin);
        let mark =
            PathMark(start, start.saturating_add(segment.dur), kind_of(segment.cause, segment.activity));
        let marks = by_track.entry(reader.track_key(&segment)?.unwrap_or("")).or_default();
        match marks.last_mut() {
            Some(PathMark(_, end, kind)) if (*end, *kind) == (mark.0, mark.2) => *end = mark.1,
            _ => marks.push(mark),
        }
        Ok(())
    })?;
    // A thread's ranges have a track of their own, which is lit with the thread.
    let manifest = capture.manifest();
    for track in &manifest.tracks {
        if let Content::Ranges(thread) = track.content
            && let Some(marks) = by_track.get(manifest.track(thread).key.as_str())
        {
            by_track.insert(track.key.as_str(), marks.clone());
        }
    }
    Ok(by_track.into_iter().map(|(key, marks)| (key.to_owned(), marks)).collect())
}
