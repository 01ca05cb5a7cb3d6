//! Finds the slices that mark the steps of each process.

use crate::candidates::family;
use foldhash::HashSet;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use tracedock_capture::{
    Capture, Content, Owner, ProcessId, Result, Role, Slice, SliceKind, SourceId, StringId, TrackId,
    without_number,
};

const SAMPLED_STEPS: usize = 50;
const MOST_CALLS_BETWEEN: f64 = 0.2;

/// A process or, where a file names none, the file.
pub type Home = (SourceId, Option<ProcessId>);

pub fn home_of(capture: &Capture, track: TrackId) -> Home {
    let manifest = capture.manifest();
    let track = manifest.track(track);
    // The files of one run may share their processes and GPUs.
    match (manifest.process_of(track.owner), track.owner) {
        (Some(process), _) => (manifest.processes[process.index()].source, Some(process)),
        (None, Owner::Gpu(gpu)) => (manifest.gpus[gpu.index()].source, None),
        (None, _) => (track.source, None),
    }
}

#[derive(Clone, Copy)]
pub struct Occurrence {
    /// For GPU work, its launch.
    pub slice_id: u64,
    pub ts: i64,
    pub end: i64,
    /// Whether the slice spans its step. Otherwise it only says where one step ends and the next begins.
    pub is_range: bool,
}

pub struct Series {
    pub track: TrackId,
    pub occurrences: Vec<Occurrence>,
    pub is_frames: bool,
    /// Whether the slices say of themselves that they are steps, iterations or frames.
    is_stated: bool,
}

fn names_on(capture: &Capture, track: TrackId, wanted: &str) -> Result<HashSet<Option<StringId>>> {
    let is_on_gpu = matches!(capture.manifest().track(track).owner, Owner::Gpu(_));
    let mut names = HashSet::default();
    for summary in capture.name_summaries(track)? {
        let name = capture.name(summary.name)?;
        let is_wanted = if summary.kind.is_gpu_work() {
            name == wanted
        } else if is_on_gpu || summary.role == Role::Annotation {
            false
        } else {
            name == wanted || family(name, summary.role) == wanted || without_number(name) == Some(wanted)
        };
        if is_wanted {
            names.insert(summary.name);
        }
    }
    Ok(names)
}

fn is_range(slice: &Slice) -> bool {
    slice.dur > 0 && matches!(slice.kind, SliceKind::Marker | SliceKind::Other) && slice.role != Role::Present
}

/// Whether the process makes a good part of its calls between the markers. The marker is then only one phase of a step, as
/// `forward` is, and the step lasts until the next one.
fn is_phase(capture: &Capture, series: &Series) -> Result<bool> {
    let manifest = capture.manifest();
    let home = home_of(capture, series.track);
    let mut slices = capture.slices();
    let mut between = 0;
    let mut all = 0;
    for &lane in capture.slice_lanes() {
        if !manifest.lanes[lane].kinds.contains(SliceKind::Api)
            || home_of(capture, manifest.lanes[lane].track) != home
        {
            continue;
        }
        for pair in series.occurrences.windows(2).take(SAMPLED_STEPS) {
            between += slices.rows_starting(lane, pair[0].end..pair[1].ts)?.count();
            all += slices.rows_starting(lane, pair[0].ts..pair[1].ts)?.count();
        }
    }
    Ok(between as f64 > MOST_CALLS_BETWEEN * all as f64)
}

fn series_on(capture: &Capture, track: TrackId, wanted: &str) -> Result<Option<Series>> {
    let names = names_on(capture, track, wanted)?;
    if names.is_empty() {
        return Ok(None);
    }
    let manifest = capture.manifest();
    let mut slices = capture.slices();
    let mut flows = capture.flows();
    let mut series = Series { track, occurrences: Vec::new(), is_frames: false, is_stated: false };
    for lane in manifest.track(track).lanes.clone() {
        let mut rows = 0..manifest.lanes[lane].rows();
        while let Some(row) = slices.find_name(lane, &mut rows, |name| names.contains(&name))? {
            let slice = slices.at(lane, row)?;
            if slice.unended {
                continue;
            }
            let launch = if slice.kind.is_gpu_work() { flows.launch_of(&slice, &mut slices)? } else { None };
            if let Some(launch) = &launch {
                series.track = capture.track_of(launch);
            }
            let shown = launch.unwrap_or(slice);
            series.is_stated |= matches!(slice.role, Role::Step | Role::Iteration | Role::Frame);
            series.is_frames |= matches!(slice.role, Role::Frame | Role::Present);
            series.occurrences.push(Occurrence {
                slice_id: shown.id,
                ts: shown.ts,
                end: shown.end(),
                is_range: is_range(&slice),
            });
        }
    }
    series.occurrences.sort_by_key(|own| (own.ts, Reverse(own.end)));
    series
        .occurrences
        .dedup_by(|inner, outer| inner.ts == outer.ts || (outer.is_range && inner.ts < outer.end));
    Ok(Some(series))
}

/// For each process, the track that has most occurrences of `wanted`.
pub fn by_process(capture: &Capture, wanted: &str) -> Result<BTreeMap<Home, Series>> {
    let manifest = capture.manifest();
    let mut found = BTreeMap::<Home, Series>::new();
    for track in manifest.track_ids().filter(|id| matches!(manifest.track(*id).content, Content::Slices(_))) {
        let Some(series) = series_on(capture, track, wanted)? else { continue };
        let home = home_of(capture, series.track);
        if found.get(&home).map_or(0, |known| known.occurrences.len()) < series.occurrences.len() {
            found.insert(home, series);
        }
    }
    // The ranks of a job run one program, so the first speaks for all.
    if let Some(first) = found.values().next()
        && !first.is_stated
        && is_phase(capture, first)?
    {
        for occurrence in found.values_mut().flat_map(|series| &mut series.occurrences) {
            occurrence.is_range = false;
        }
    }
    // Apps that draw side by side are not the ranks of one job. The one that draws most is the one being studied.
    if found.values().any(|series| series.is_frames) {
        let busiest = found.into_iter().min_by_key(|(_, series)| Reverse(series.occurrences.len()));
        return Ok(busiest.into_iter().collect());
    }
    Ok(found)
}
