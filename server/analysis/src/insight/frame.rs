//! One frame: what its threads and the GPU did in it.

use super::counters::metrics;
use super::frames::{frame_row, threads_of};
use super::names::name_totals;
use super::scoped::{ScopedSlices, place_of};
use super::series::Series;
use crate::reasons::jank_meaning;
use crate::timeline::{Titles, slice_at};
use std::cmp::Reverse;
use std::ops::Range;
use tracedock_capture::{Capture, Content, Jank, Owner, Result, Slice, SliceKind, StoredTrack};
use tracedock_derive::{Derived, Frame, FrameThread, ThreadRole};
use tracedock_shared::bottlenecks::{CounterInFrame, FrameDetails, ThreadWork};
use tracedock_shared::insight::Total;
use tracedock_shared::text::shortened;
use tracedock_shared::{EventRef, TimeRange, units};

const TOP: usize = 5;
const MAX_COUNTERS: usize = 12;
/// A part is named in the reason if it takes this share of its whole.
const NOTABLE: f64 = 0.3;

/// The frame that a slice is, or that it is work for.
fn frame_of(capture: &Capture, derived: &Derived, slice: &Slice) -> Result<Option<Frame>> {
    let mut frames = derived.frames(capture);
    if let Some(frame) = frames.by_id(slice.id)? {
        return Ok(Some(frame));
    }
    let owner = capture.manifest().track(capture.track_of(slice)).owner;
    let mut around = Vec::new();
    match owner {
        Owner::Thread(thread) => {
            for part in derived.frame_threads(capture).iter() {
                let part = part?;
                if part.thread == thread.index() && part.ts <= slice.ts && slice.ts < part.ts + part.dur {
                    around.extend(frames.by_id(part.frame_id)?);
                }
            }
        }
        Owner::Gpu(_) => {
            for frame in frames.iter() {
                let frame = frame?;
                if frame.ts <= slice.ts && slice.ts < frame.ts + frame.dur.unwrap_or(0) {
                    around.push(frame);
                }
            }
        }
        _ => {}
    }
    Ok(around.into_iter().max_by_key(|frame| (frame.jank, frame.dur)))
}

/// By their self time within `times`, the largest first, and the sum of all.
fn top_slices(
    capture: &Capture,
    times: Range<i64>,
    is_wanted: impl Fn(&StoredTrack) -> bool,
) -> Result<(Vec<Total>, i64)> {
    let manifest = capture.manifest();
    let is_listed =
        |id: &_| matches!(manifest.track(*id).content, Content::Slices(_)) && is_wanted(manifest.track(*id));
    let tracks = manifest.track_ids().filter(is_listed).map(|id| (id, false)).collect();
    let mut totals = name_totals(&ScopedSlices { capture, times, tracks })?;
    totals.retain(|(_, total)| total.sum.self_dur > 0);
    totals.sort_unstable_by_key(|(key, total)| (Reverse(total.sum.self_dur), *key));
    let mut slices = capture.slices();
    let top = totals.iter().take(TOP).map(|(_, total)| total.total(total.sum.self_dur, &mut slices));
    Ok((top.collect::<Result<_>>()?, totals.iter().map(|(_, total)| total.sum.self_dur).sum()))
}

fn thread_work(capture: &Capture, part: &FrameThread) -> Result<ThreadWork> {
    let is_own =
        |track: &StoredTrack| matches!(track.owner, Owner::Thread(thread) if thread.index() == part.thread);
    let (top, traced_dur) = top_slices(capture, part.ts..part.ts + part.dur, is_own)?;
    Ok(ThreadWork {
        title: if part.role == ThreadRole::Main { "Main thread" } else { "Render thread" }.to_owned(),
        place: part.slice_id.map_or(Ok(None), |id| place_of(id, &mut capture.slices()))?,
        dur: part.dur,
        running_dur: part.running_dur,
        runnable_dur: part.runnable_dur,
        sleeping_dur: part.sleeping_dur,
        traced_dur,
        top,
    })
}

/// The key ones first, and then those that differ most from their usual level.
fn gpu_counters(capture: &Capture, times: &Range<i64>) -> Result<Vec<CounterInFrame>> {
    let manifest = capture.manifest();
    let whole = manifest.bounds.unwrap_or_default();
    let mut all = Vec::new();
    for id in manifest.track_ids().filter(|id| matches!(manifest.track(*id).owner, Owner::Gpu(_))) {
        let Some(mut series) = Series::stored(capture, id) else { continue };
        let Some(own) = metrics(&mut series, TimeRange::new(times.start, times.end), whole.end.0)? else {
            continue;
        };
        let overall_mean = metrics(&mut series, whole, whole.end.0)?.map_or(own.mean, |overall| overall.mean);
        let unit = series.spec.unit.clone();
        let name = manifest.full_track_title(id);
        all.push((series.spec.is_key, CounterInFrame { name, unit, mean: own.mean, overall_mean }));
    }
    let change = |counter: &CounterInFrame| {
        (counter.mean - counter.overall_mean).abs() / counter.overall_mean.abs().max(f64::MIN_POSITIVE)
    };
    all.sort_by(|a, b| b.0.cmp(&a.0).then(change(&b.1).total_cmp(&change(&a.1))));
    Ok(all.into_iter().take(MAX_COUNTERS).map(|(_, counter)| counter).collect())
}

fn is_notable(part: i64, whole: i64) -> bool {
    part as f64 >= NOTABLE * whole as f64
}

/// `None` if the thread had little to do with the frame's time.
fn thread_reason(thread: &ThreadWork, frame_dur: i64) -> Option<String> {
    let time = |ns: i64| units::duration(ns as f64);
    let is_marked = thread.place.is_some();
    if is_marked && !is_notable(thread.dur, frame_dur) {
        return None;
    }
    let notable = |dur: Option<i64>| dur.filter(|dur| is_notable(*dur, thread.dur));
    let mut clauses = Vec::new();
    if let Some(traced) = notable(Some(thread.traced_dur)) {
        let top = thread.top.first().filter(|top| 5 * top.dur >= traced && top.place != thread.place);
        let inside =
            top.map(|top| format!(", {} of it in {}", time(top.dur), shortened(&top.label.text, 60)));
        let verb = if is_marked { "took" } else { "was in traced code for" };
        clauses.push(format!("{verb} {}{}", time(traced), inside.unwrap_or_default()));
    } else if let Some(running) = notable(thread.running_dur) {
        clauses.push(format!("ran for {}", time(running)));
    }
    if let Some(runnable) = notable(thread.runnable_dur) {
        clauses.push(format!("waited {} for a CPU", time(runnable)));
    } else if let Some(sleeping) = notable(thread.sleeping_dur).filter(|_| is_marked) {
        // Outside its marked work, a thread sleeps because it has nothing to do.
        clauses.push(format!("slept for {}", time(sleeping)));
    }
    if clauses.is_empty() {
        None
    } else {
        Some(format!("The {} {}.", thread.title.to_lowercase(), clauses.join(", and ")))
    }
}

fn reason(frame: &Frame, threads: &[ThreadWork], gpu_dur: i64) -> String {
    let mut sentences = vec![jank_meaning(frame.jank).to_owned()];
    if let (Jank::App, Some(dur)) = (frame.jank, frame.dur) {
        sentences.extend(threads.iter().filter_map(|thread| thread_reason(thread, dur)));
        if is_notable(gpu_dur, dur) {
            sentences.push(format!("The GPU ran stages for {} meanwhile.", units::duration(gpu_dur as f64)));
        }
    }
    sentences.join(" ")
}

pub fn frame_details(capture: &Capture, events: [Option<&EventRef>; 2]) -> Result<Option<FrameDetails>> {
    let derived = Derived::of(capture)?;
    let mut found = None;
    for event in events.into_iter().flatten() {
        if found.is_none()
            && let Some(slice) = slice_at(capture, event)?
            && matches!(capture.manifest().track(capture.track_of(&slice)).content, Content::Slices(_))
        {
            found = frame_of(capture, &derived, &slice)?;
        }
    }
    let Some(frame) = found else { return Ok(None) };
    let times = frame.ts..frame.ts + frame.dur.unwrap_or(0);
    let parts = threads_of(capture, &derived, &frame)?;
    let threads = parts.iter().map(|part| thread_work(capture, part)).collect::<Result<Vec<_>>>()?;
    let lanes = &capture.manifest().lanes;
    let has_stages = |track: &StoredTrack| {
        lanes[track.lanes.clone()].iter().any(|lane| lane.kinds.contains(SliceKind::RenderStage))
    };
    let (stages, gpu_dur) = top_slices(capture, times.clone(), has_stages)?;
    Ok(Some(FrameDetails {
        row: frame_row(capture, &derived, &frame)?,
        reason: reason(&frame, &threads, gpu_dur),
        threads,
        stages,
        counters: gpu_counters(capture, &times)?,
    }))
}
