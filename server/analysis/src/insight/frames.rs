//! An app's frames: how long they took, and which were late.

use super::scoped::{keep_first, place_of, times_of};
use crate::reasons::{app_title, frame_cause, frame_color};
use crate::timeline::Labels;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use tracedock_capture::{Capture, IndexError, Result};
use tracedock_derive::{Derived, Frame, FrameThread, ThreadRole, percentile};
use tracedock_shared::TimeRange;
use tracedock_shared::bottlenecks::{App, FRAME_PERCENTILES, FrameRow, Frames};
use tracedock_shared::insight::{Label, Named, Total};
use tracedock_shared::viewport::tick_step;

const MAX_ROWS: usize = 5000;
/// At most about so many, of a round width.
const BINS: f64 = 100.0;

pub fn threads_of(capture: &Capture, derived: &Derived, frame: &Frame) -> Result<Vec<FrameThread>> {
    let mut table = derived.frame_threads(capture);
    let id = frame.slice_id as i64;
    (table.first_from(id)?..table.first_from(id + 1)?).map(|row| table.get(row)).collect()
}

pub fn frame_row(capture: &Capture, derived: &Derived, frame: &Frame) -> Result<FrameRow> {
    let slice = capture.slice(frame.slice_id)?.ok_or(IndexError::Damaged("a frame has no slice"))?;
    let threads = threads_of(capture, derived, frame)?;
    let work_of = |role| {
        threads
            .iter()
            .find(|thread| thread.role == role && thread.slice_id.is_some())
            .map(|thread| thread.dur)
    };
    Ok(FrameRow {
        frame: Named { label: capture.slice_label(&slice)?, place: capture.slices().place(slice)? },
        dur: frame.dur,
        expected_dur: frame.expected_dur,
        cause: frame_cause(frame.jank, capture.name(frame.jank_type)?).to_owned(),
        main_dur: work_of(ThreadRole::Main),
        render_dur: work_of(ThreadRole::Render),
    })
}

/// `late` has the worst first.
fn causes(capture: &Capture, late: &[&Frame]) -> Result<Vec<Total>> {
    let mut by_cause = BTreeMap::new();
    for frame in late {
        let (_, count, dur) =
            by_cause.entry((frame.jank, frame.jank_type)).or_insert((frame.slice_id, 0, 0_i64));
        *count += 1;
        *dur = dur.saturating_add(frame.dur.unwrap_or(0));
    }
    let mut causes = Vec::new();
    for ((jank, jank_type), (worst, count, dur)) in by_cause.into_iter().rev() {
        let text = frame_cause(jank, capture.name(jank_type)?).to_owned();
        let label = Label { text, whole: None, color: frame_color(jank) };
        causes.push(Total { label, count, dur, place: place_of(worst, &mut capture.slices())? });
    }
    causes.sort_by_key(|cause| Reverse(cause.count));
    Ok(causes)
}

pub fn frames(
    capture: &Capture,
    range: Option<TimeRange>,
    app: &str,
    limit: usize,
) -> Result<Option<Frames>> {
    let derived = Derived::of(capture)?;
    let times = times_of(range);
    let mut by_process = BTreeMap::<_, Vec<_>>::new();
    for frame in derived.frames(capture).iter() {
        let frame = frame?;
        if times.contains(&frame.ts) {
            by_process.entry(frame.process).or_default().push(frame);
        }
    }
    let mut apps = Vec::<(App, Vec<Frame>)>::new();
    for (process, frames) in by_process {
        let mut title =
            app_title(capture, frames.iter().find(|frame| frame.jank.is_late()).unwrap_or(&frames[0]))?;
        if apps.iter().any(|(other, _)| other.title == title) {
            title += &format!(" {}", capture.manifest().processes[process].pid);
        }
        let late_count = frames.iter().filter(|frame| frame.jank.is_late()).count() as u64;
        apps.push((App { title, frame_count: frames.len() as u64, late_count }, frames));
    }
    apps.sort_by_key(|(app, _)| Reverse((app.late_count, app.frame_count)));
    let chosen = apps.iter().position(|(own, _)| own.title == app).unwrap_or(0);
    let Some((_, frames)) = apps.get(chosen) else { return Ok(None) };

    let sorted = |read: fn(&Frame) -> Option<i64>| {
        let mut values: Vec<_> = frames.iter().filter_map(read).collect();
        values.sort_unstable();
        values
    };
    let durations = sorted(|frame| frame.dur);
    let expected_dur = percentile(&sorted(|frame| frame.expected_dur), 50);
    let longest = durations.last().copied().unwrap_or(0);
    let bin_dur = tick_step(longest as f64 / BINS).max(1);
    let mut histogram = vec![[0; 2]; (longest / bin_dur) as usize + 1];
    for frame in frames {
        if let Some(dur) = frame.dur {
            histogram[(dur / bin_dur) as usize][usize::from(frame.jank.is_late())] += 1;
        }
    }
    let mut late: Vec<_> = frames.iter().filter(|frame| frame.jank.is_late()).collect();
    late.sort_by_key(|frame| (Reverse((frame.jank, frame.dur)), frame.ts));
    let causes = causes(capture, &late)?;
    let omitted = keep_first(&mut late, limit.min(MAX_ROWS));
    Ok(Some(Frames {
        percentiles: FRAME_PERCENTILES
            .into_iter()
            .filter_map(|percent| percentile(&durations, percent))
            .collect(),
        expected_dur,
        histogram,
        bin_dur,
        causes,
        late: late.into_iter().map(|frame| frame_row(capture, &derived, frame)).collect::<Result<_>>()?,
        omitted,
        app: chosen,
        apps: apps.into_iter().map(|(app, _)| app).collect(),
    }))
}
