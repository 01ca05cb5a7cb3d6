//! Groups and orders the tracks for the viewer: markers, then GPUs, then the busiest processes.

use super::ranks::RankRows;
use super::repeats::repeated_tracks;
use super::titles::Titles;
use foldhash::{HashMap, HashSet};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use tracedock_capture::keys::{Keys, owner_identity, path_in_keys};
use tracedock_capture::{
    Capture, Content, CounterSummary, GpuId, Issue, Manifest, Owner, Process, ProcessId, Result, SliceKind,
    Source, TrackId,
};
use tracedock_derive::Derived;
use tracedock_shared::text::natural_order;
use tracedock_shared::timeline::{self, CounterInfo, CounterStats, Group, ImportIssue, LaneId, Outline};

/// Processes beyond the busiest so many start folded.
const OPEN_PROCESSES: usize = 6;
/// A group with more tracks than this starts folded, unless it is the first of its kind.
const CROWDED_GROUP: usize = 60;
/// In a group with more tracks than this, the quiet ones start folded away.
const ROOMY_GROUP: usize = 8;
/// A track is quiet below one part in so many of its group's busiest, in both time and slices.
const QUIET_PART: u64 = 50;
const MAX_PATH: usize = 32;

/// In the order shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Section {
    Ranges,
    Gpu(GpuId),
    Scheduling,
    Process(ProcessId),
    Global,
    CpuCounters,
    NeverSampled,
}

/// The lanes that sum others up are numbered on from the stored ones.
fn activity_lane(manifest: &Manifest, number: usize) -> LaneId {
    LaneId((manifest.lanes.len() + number) as u32)
}

/// The tracks that these keys of tracks, groups and ranks name.
pub fn tracks_named(capture: &Capture, keys: &[String]) -> Vec<TrackId> {
    let outline = outline_of_manifest(capture, &HashSet::default());
    let is_in_named_rank = |track: &timeline::Track| {
        track.rank.is_some_and(|rank| keys.contains(&outline.ranks[rank].summary.key))
    };
    let named = outline.groups.iter().flat_map(|group| {
        let is_whole = keys.contains(&group.key);
        group
            .tracks
            .iter()
            .filter(move |track| is_whole || keys.contains(&track.key) || is_in_named_rank(track))
    });
    named.filter_map(|track| Some(capture.manifest().lanes[track.lanes.first()?.0 as usize].track)).collect()
}

pub fn outline(capture: &Capture) -> Result<Outline> {
    Ok(Outline { kinds: kinds(capture)?, ..outline_of_manifest(capture, &repeated_tracks(capture)?) })
}

/// All that needs no table.
fn outline_of_manifest(capture: &Capture, repeats: &HashSet<TrackId>) -> Outline {
    let manifest = capture.manifest();
    let (mut sections, mut measured) = (BTreeMap::<Section, Vec<TrackId>>::new(), Vec::new());
    for id in manifest.track_ids().filter(|id| !manifest.track(*id).lanes.is_empty()) {
        match manifest.track(id).content {
            Content::Measurement(_) => measured.push(id),
            Content::Sched { idle: true } => {}
            _ => sections.entry(section(capture, id)).or_default().push(id),
        }
    }
    measured.sort_by_key(|id| manifest.track(*id).order);
    let issue = |issue: &Issue| ImportIssue {
        code: issue.code.clone(),
        severity: issue.severity.as_str().to_owned(),
        count: issue.count,
        message: manifest.issue_message(issue),
    };
    let source = |file: &Source| timeline::Source {
        path: file.path.clone(),
        format: file.format.clone(),
        size: file.size,
    };
    let mut keys = Keys::default();
    let ranks = RankRows::of(capture);
    let groups = groups(capture, sections, &ranks, repeats, &mut keys);
    Outline {
        build: manifest.build.clone(),
        bounds: manifest.bounds,
        ranks: ranks.rows(capture, &mut keys, activity_lane(manifest, 2 + groups.len())),
        groups,
        activity: [0, 1].map(|number| activity_lane(manifest, number)),
        measured: measured.into_iter().map(|id| outline_track(capture, id)).collect(),
        sample_count: capture.sample_count(),
        slice_count: capture.slice_count(),
        log_line_count: capture.log_line_count(),
        kinds: Vec::new(),
        metadata: manifest.metadata.iter().map(|(name, value)| (name.clone(), value.to_string())).collect(),
        issues: manifest.issues.iter().map(issue).collect(),
        sources: manifest.sources.iter().map(source).collect(),
    }
}

fn kinds(capture: &Capture) -> Result<Vec<String>> {
    let has = |kind: &SliceKind| {
        capture.slice_lanes().iter().any(|lane| capture.manifest().lanes[*lane].kinds.contains(*kind))
    };
    let has_sched =
        capture.manifest().tracks.iter().any(|track| track.content == Content::Sched { idle: false });
    let derived = Derived::of(capture)?;
    let others = [
        ("sched", has_sched),
        ("dispatch", derived.kernels(capture).count() > 0),
        ("draw", derived.draws(capture).count() > 0),
        ("frame", derived.frames(capture).count() > 0),
        ("serialised", derived.is_serialised(capture)?),
    ];
    Ok(SliceKind::ALL
        .into_iter()
        .filter(has)
        .map(SliceKind::as_str)
        .chain(others.into_iter().filter(|(_, is_there)| *is_there).map(|(kind, _)| kind))
        .map(str::to_owned)
        .collect())
}

fn section(capture: &Capture, id: TrackId) -> Section {
    let track = capture.manifest().track(id);
    match (&track.content, track.owner) {
        (Content::Ranges(_), _) => Section::Ranges,
        (Content::Counter(_), _) if capture.manifest().rows_of(id) == 0 => Section::NeverSampled,
        (Content::Sched { .. }, _) => Section::Scheduling,
        (_, Owner::Gpu(gpu)) => Section::Gpu(gpu),
        (_, Owner::Cpu(_)) => Section::CpuCounters,
        (_, owner) => capture.manifest().process_of(owner).map_or(Section::Global, Section::Process),
    }
}

fn slices_on(capture: &Capture, id: TrackId) -> u64 {
    if capture.manifest().track(id).content.counter().is_some() { 0 } else { capture.manifest().rows_of(id) }
}

/// How long it was busy, and how many slices it has.
fn load_of(capture: &Capture, id: TrackId) -> [u64; 2] {
    let outermost = capture.manifest().lanes_of(id).iter().filter(|lane| lane.depth == 0);
    [outermost.map(|lane| lane.busy as u64).max().unwrap_or(0), slices_on(capture, id)]
}

/// A GPU's tracks are what users came for, even a counter that is stuck.
fn is_quiet(capture: &Capture, id: TrackId, busiest: [u64; 2]) -> bool {
    let track = capture.manifest().track(id);
    match (&track.content, track.owner) {
        (_, Owner::Gpu(_)) | (Content::Sched { .. } | Content::StackSamples, _) => false,
        (Content::Counter(_), _) => track.samples.min == track.samples.max,
        _ => load_of(capture, id).into_iter().zip(busiest).all(|(own, most)| own < most / QUIET_PART),
    }
}

fn groups(
    capture: &Capture,
    sections: BTreeMap<Section, Vec<TrackId>>,
    ranks: &RankRows,
    repeats: &HashSet<TrackId>,
    keys: &mut Keys,
) -> Vec<Group> {
    let mut sections: Vec<_> = sections.into_iter().collect();
    // A file may name its GPUs in the order in which they began to work.
    sections.sort_by_key(|(section, _)| {
        let Section::Gpu(id) = section else { return None };
        let gpu = &capture.manifest().gpus[id.index()];
        Some((gpu.source, gpu.rank, gpu.host, gpu.number))
    });
    sections.sort_by_cached_key(|(section, tracks)| {
        let slices: u64 = tracks.iter().map(|id| slices_on(capture, *id)).sum();
        match section {
            Section::Ranges => (0, Reverse(0)),
            Section::Gpu(_) => (1, Reverse(slices.min(1))),
            Section::Scheduling => (2, Reverse(0)),
            Section::Process(_) => (3, Reverse(slices)),
            Section::Global | Section::CpuCounters | Section::NeverSampled => (4, Reverse(0)),
        }
    });
    let mut processes = 0;
    let mut gpus = 0;
    let is_small = capture.manifest().tracks.len() <= CROWDED_GROUP;
    let group = |(number, (section, mut tracks)): (usize, (Section, Vec<TrackId>))| {
        let thread_tracks = thread_tracks(capture, &tracks);
        tracks.sort_by_cached_key(|id| track_order(capture, *id, &thread_tracks));
        let is_idle = tracks.iter().all(|id| slices_on(capture, *id) == 0);
        let rank_rows = ranks.rows_of_group(capture, &tracks);
        let folded = match section {
            // Its rank folds it.
            Section::Process(_) if rank_rows[0].is_some() => is_idle,
            Section::Process(_) => {
                processes += 1;
                processes > 1 && (processes > OPEN_PROCESSES || is_idle || tracks.len() > CROWDED_GROUP)
            }
            Section::Gpu(_) => {
                gpus += 1;
                gpus > 1 && is_idle
            }
            Section::CpuCounters => true,
            _ => false,
        };
        let (name, identity) = section_name(capture, section, &tracks);
        let busiest =
            [0, 1].map(|part| tracks.iter().map(|id| load_of(capture, *id)[part]).max().unwrap_or(0));
        let has_quiet =
            tracks.len() > ROOMY_GROUP && !tracks.iter().all(|id| is_quiet(capture, *id, busiest));
        let track = |(id, rank)| timeline::Track {
            rank,
            is_repeat: repeats.contains(&id),
            quiet: has_quiet && is_quiet(capture, id, busiest),
            ..outline_track(capture, id)
        };
        let tracks = tracks.into_iter().zip(rank_rows).map(track).collect();
        Group {
            key: keys.claim(&identity),
            name,
            folded: (folded && !is_small) || section == Section::NeverSampled,
            activity: activity_lane(capture.manifest(), 2 + number),
            has_ids: matches!(section, Section::Ranges | Section::Process(_)),
            tracks,
        }
    };
    sections.into_iter().enumerate().map(group).collect()
}

/// Each thread's own track of slices.
fn thread_tracks(capture: &Capture, tracks: &[TrackId]) -> HashMap<Owner, TrackId> {
    let is_own = |id: &&TrackId| {
        let track = capture.manifest().track(**id);
        matches!((&track.content, track.owner, &track.name), (Content::Slices(_), Owner::Thread(_), None))
    };
    tracks.iter().filter(is_own).map(|id| (capture.manifest().track(*id).owner, *id)).collect()
}

/// Slices before counters, busy threads before quiet ones, kernels before copies,
/// children after parents, and a thread's samples after its slices.
fn track_order(capture: &Capture, id: TrackId, thread_tracks: &HashMap<Owner, TrackId>) -> impl Ord + use<> {
    let manifest = capture.manifest();
    let track = manifest.track(id);
    let (placed_as, is_after) = match track.content {
        Content::Projection(queue) => (queue, true),
        Content::StackSamples => (thread_tracks.get(&track.owner).copied().unwrap_or(id), true),
        _ => (id, false),
    };
    let (activity, number) = match track.owner {
        Owner::Thread(_) if track.content.counter().is_none() => (slices_on(capture, placed_as), 0),
        Owner::Gpu(_) if track.content == Content::Idle => (2, 0),
        Owner::Gpu(_) => (manifest.lanes_of(placed_as).iter().any(|lane| lane.kinds.has_kernels()).into(), 0),
        Owner::Cpu(cpu) => (0, cpu),
        _ => (0, 0),
    };
    let step = |id: TrackId| {
        (manifest.track(id).order, natural_order(manifest.track(id).name.as_deref().unwrap_or("")))
    };
    let path: Vec<_> = path(capture, placed_as).into_iter().map(step).collect();
    (track.content.counter().is_some(), Reverse(activity), number, path, placed_as, is_after)
}

/// From the outermost parent down to the track.
fn path(capture: &Capture, id: TrackId) -> Vec<TrackId> {
    let upwards = std::iter::successors(Some(id), |id| capture.manifest().track(*id).parent);
    upwards.take(MAX_PATH).collect::<Vec<_>>().into_iter().rev().collect()
}

/// The name shown, and what the group's key is made from.
fn section_name(capture: &Capture, section: Section, tracks: &[TrackId]) -> (String, String) {
    let manifest = capture.manifest();
    let (name, owner, source) = match section {
        Section::Gpu(id) => (manifest.gpu_title(id), Owner::Gpu(id), manifest.gpus[id.index()].source),
        Section::Process(id) => {
            let Process { pid, name, source, .. } = &manifest.processes[id.index()];
            let number = if *pid < 0 { String::new() } else { format!(" {pid}") };
            (format!("{}{number}", name.as_deref().unwrap_or("Process")), Owner::Process(id), *source)
        }
        Section::Ranges => return ("Ranges".to_owned(), "ranges".to_owned()),
        Section::Scheduling => return ("CPU scheduling".to_owned(), "scheduling".to_owned()),
        Section::NeverSampled => {
            return ("Counters never sampled".to_owned(), "never sampled".to_owned());
        }
        Section::Global => return ("Global".to_owned(), "global".to_owned()),
        Section::CpuCounters => return ("CPU counters".to_owned(), "cpu counters".to_owned()),
    };
    let gpu_in_file = tracks.iter().find_map(|id| manifest.track(*id).gpu_in_file);
    let mut identity = owner_identity(manifest, owner, gpu_in_file);
    if let Some(path) = path_in_keys(manifest, source) {
        identity += &format!(" · {path}");
    }
    (name + &manifest.source_label(source), identity)
}

fn outline_track(capture: &Capture, id: TrackId) -> timeline::Track {
    let track = capture.manifest().track(id);
    let CounterSummary { count, min, max, .. } = track.samples;
    let stats = Some(CounterStats { min, max, mean: track.samples.mean() });
    let counter = track.content.counter().map(|spec| CounterInfo {
        unit: spec.unit.clone(),
        description: spec.description.clone().or_else(|| spec.block_description.clone()),
        block: spec.block.clone(),
        is_key: spec.is_key,
        instance_of: spec.instance_of.clone(),
        formula: None,
        looks_backwards: spec.looks_backwards,
        stats: stats.filter(|stats| count > 0 && stats.mean.is_finite()),
    });
    let titles: Vec<_> = path(capture, id).into_iter().map(|id| capture.manifest().track_title(id)).collect();
    let is_ranges = matches!(track.content, Content::Ranges(_));
    let file = if is_ranges { capture.manifest().source_label(track.source) } else { String::new() };
    timeline::Track {
        key: track.key.clone(),
        name: titles.join(" › ") + &file,
        lanes: track.lanes.clone().map(|lane| LaneId(lane as u32)).collect(),
        count: capture.manifest().rows_of(id),
        quiet: false,
        is_repeat: false,
        rank: None,
        shows_gaps: track.content == Content::Idle,
        shows_stacks: track.content == Content::StackSamples,
        counter,
    }
}
