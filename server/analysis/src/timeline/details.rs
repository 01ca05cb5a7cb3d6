//! One event in full, found by where a user clicked.

use super::labels::{self, Labels};
use super::relatives::related;
use super::titles::Titles;
use super::work_facts::{sample_facts, work_facts};
use tracedock_capture::{
    Capture, Content, CounterSpec, Extent, NoteKind, Result, Role, Slice, SliceKind, TrackId,
};
use tracedock_derive::Derived;
use tracedock_shared::EventRef;
use tracedock_shared::Timestamp;
use tracedock_shared::insight::Label;
use tracedock_shared::timeline::{EventDetails, FRAME, STACK_SAMPLE, SpanDetails};
use tracedock_shared::units;

/// The slice's typed attributes and what is derived for it, each with its title.
fn facts(capture: &Capture, slice: &Slice) -> Result<Vec<(String, String)>> {
    let attributes = capture.attributes(slice)?;
    let extent = |extent: Extent, unit: &str| {
        let sizes: Vec<_> = extent.into_iter().flatten().map(|size| size.to_string()).collect();
        if sizes.is_empty() { None } else { Some(sizes.join(" × ") + unit) }
    };
    let text = |id: Option<_>| id.map(|id| capture.string(id).map(str::to_owned)).transpose();
    let bytes = if slice.kind == SliceKind::Copy { attributes.bytes } else { None };
    let is_kernel = slice.kind == SliceKind::Kernel;
    let grid = extent(attributes.grid_blocks, "").or(extent(attributes.grid_threads, " work-items"));
    let facts = [
        ("Grid", if is_kernel { grid } else { None }),
        ("Block", if is_kernel { extent(attributes.block, "") } else { None }),
        ("Size", bytes.map(|bytes| units::quantity(bytes as f64, Some("bytes")))),
        ("Shapes", text(attributes.shapes)?),
        ("Type", text(attributes.data_type)?),
        ("Process group", text(attributes.group)?),
    ];
    let mut known = Vec::<(String, String)>::new();
    for (title, value) in facts.into_iter().chain(work_facts(capture, slice)?) {
        // What the slice states itself goes before what its operator does.
        if known.iter().all(|(other, _)| other != title) {
            known.extend(value.map(|value| (title.to_owned(), value)));
        }
    }
    Ok(known)
}

/// The event of the lane that is at `at.ts`, or else the nearest within `slack_ns`.
pub fn event_near(capture: &Capture, at: &EventRef, slack_ns: i64) -> Result<Option<EventDetails>> {
    let Some(id) = capture.manifest().track_by_key(&at.track) else { return Ok(None) };
    let track = capture.manifest().track(id);
    let Some(lane) = track.lanes.clone().nth(at.lane as usize) else { return Ok(None) };
    match track.content.counter() {
        Some(spec) => sample_details(capture, id, spec, at.ts.0),
        None => slice_near(capture, lane, at.ts.0, slack_ns)?
            .map(|slice| slice_details(capture, slice))
            .transpose(),
    }
}

/// The slice that a link names. On a track that repeats another, the original.
pub fn slice_at(capture: &Capture, at: &EventRef) -> Result<Option<Slice>> {
    let track = capture.manifest().track_by_key(&at.track).map(|id| capture.manifest().track(id));
    let lane = track
        .filter(|track| track.content.counter().is_none())
        .and_then(|track| track.lanes.clone().nth(at.lane as usize));
    let shown = lane.map_or(Ok(None), |lane| slice_near(capture, lane, at.ts.0, 0))?;
    shown.map(|shown| capture.slices().original(shown)).transpose()
}

fn slice_near(capture: &Capture, lane: usize, ts: i64, slack_ns: i64) -> Result<Option<Slice>> {
    let mut slices = capture.slices();
    let next = slices.first_row_from(lane, ts.saturating_add(1))?;
    let rows = next.saturating_sub(1)..capture.manifest().lanes[lane].rows().min(next + 1);
    let distance = |slice: &Slice| slice.ts.saturating_sub(ts).max(ts.saturating_sub(slice.end())).max(0);
    let candidates = rows.map(|row| slices.at(lane, row)).collect::<Result<Vec<_>>>()?;
    Ok(candidates.into_iter().filter(|slice| distance(slice) <= slack_ns).min_by_key(distance))
}

fn sample_details(
    capture: &Capture,
    id: TrackId,
    spec: &CounterSpec,
    ts: i64,
) -> Result<Option<EventDetails>> {
    let mut samples = capture.counter(id);
    let Some(last) = samples.rows().checked_sub(1) else { return Ok(None) };
    let row = if spec.looks_backwards {
        samples.first_row_from(ts)?.min(last)
    } else {
        samples.first_row_from(ts.saturating_add(1))?.saturating_sub(1)
    };
    let (ts, value) = samples.at(row)?;
    let (track, title) = (capture.manifest().track(id), capture.manifest().full_track_title(id));
    let is_measured = matches!(track.content, Content::Measurement(_));
    let sample_name = if is_measured { capture.sample(ts as u64)?.name } else { None };
    let notes = if is_measured { capture.notes(ts as u64)? } else { Vec::new() };
    let notes_of = |kind| {
        notes.iter().filter(move |note| note.kind == kind).map(|note| (note.title.clone(), note.text.clone()))
    };
    let description = spec.description.iter().map(|text| ("description".to_owned(), text.clone()));
    let facts =
        if is_measured { sample_facts(capture, &Derived::of(capture)?, ts as u64)? } else { Vec::new() };
    let facts = facts.into_iter().filter_map(|(title, value)| Some((title.to_owned(), value?)));
    Ok(Some(EventDetails {
        at: EventRef { track: track.key.clone(), lane: 0, ts: Timestamp(ts) },
        label: match sample_name {
            Some(_) => capture.label(sample_name, SliceKind::Kernel)?,
            None => labels::label(&title, SliceKind::Other),
        },
        track: title,
        span: None,
        value: Some(value).filter(|value| value.is_finite()),
        unit: spec.unit.clone(),
        args: facts.chain(description).chain(notes_of(NoteKind::Fact)).collect(),
        advice: notes_of(NoteKind::Advice).collect(),
        related: Vec::new(),
    }))
}

pub fn slice_details(capture: &Capture, shown: Slice) -> Result<EventDetails> {
    let slice = capture.slices().original(shown)?;
    let category = slice.category.map(|id| capture.string(id).map(str::to_owned)).transpose()?;
    let (kind, args, category) = match capture.manifest().track(capture.track_of(&slice)).content {
        Content::Sched { .. } => ("sched", sched_args(capture, &slice, category), None),
        Content::StackSamples => (STACK_SAMPLE, Vec::new(), None),
        Content::Idle => ("gap", Vec::new(), None),
        _ => {
            let args = capture.args(&slice)?.into_iter().map(|arg| (arg.key, arg.value.to_string()));
            (if slice.role == Role::AppFrame { FRAME } else { slice.kind.as_str() }, args.collect(), category)
        }
    };
    // The rows of other tracks keep something else in place of arguments.
    let has_args = matches!(capture.manifest().track(capture.track_of(&slice)).content, Content::Slices(_));
    let facts = if has_args { facts(capture, &slice)? } else { Vec::new() };
    let span = SpanDetails {
        end: Timestamp(shown.end()),
        unended: shown.unended,
        kind: kind.to_owned(),
        category,
        self_dur: if shown.ts == slice.ts && shown.dur == slice.dur { slice.self_dur } else { shown.dur },
        facts,
        stack: if kind == STACK_SAMPLE { stack_of(capture, &slice)? } else { Vec::new() },
    };
    Ok(EventDetails {
        at: capture.event_ref(&shown),
        label: capture.slice_label(&slice)?,
        track: capture.manifest().full_track_title(capture.track_of(&shown)),
        span: Some(span),
        value: None,
        unit: None,
        args,
        advice: Vec::new(),
        related: related(capture, &shown, &slice)?,
    })
}

/// As written, so an address stays an address.
fn stack_of(capture: &Capture, sample: &Slice) -> Result<Vec<(Label, String)>> {
    let Some(id) = sample.sampled_stack() else { return Ok(Vec::new()) };
    let mut rows = Vec::new();
    for own in capture.stacks().read(id)?.frames.iter().rev() {
        rows.push((
            capture.function_label(own.frame.function, true)?,
            capture.name(own.frame.module)?.to_owned(),
        ));
    }
    Ok(rows)
}

fn sched_args(capture: &Capture, slice: &Slice, end_state: Option<String>) -> Vec<(String, String)> {
    let thread = capture.manifest().threads.get(slice.scheduled_thread().index());
    let process =
        thread.and_then(|thread| thread.process).map(|id| &capture.manifest().processes[id.index()]);
    let args = [
        ("tid", thread.map(|thread| thread.tid.to_string())),
        ("pid", process.map(|process| process.pid.to_string())),
        ("process", process.and_then(|process| process.name.clone())),
        ("end state", end_state),
    ];
    args.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect()
}
