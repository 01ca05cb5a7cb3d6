//! Groups and orders the tracks for the viewer: markers, then GPUs, then the busiest processes.

use super::activity::activity_lane;
use crate::build::keys::{Keys, owner_identity};
use crate::*;
use std::cmp::Reverse;
use std::collections::BTreeMap;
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

impl Capture {
    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| self.make_outline())
    }

    /// The tracks that these keys of tracks and groups name.
    pub fn tracks_named(&self, keys: &[String]) -> Vec<TrackId> {
        let named = self.outline().groups.iter().flat_map(|group| {
            let is_whole = keys.contains(&group.key);
            group.tracks.iter().filter(move |track| is_whole || keys.contains(&track.key))
        });
        named.filter_map(|track| Some(self.manifest.lanes[track.lanes.first()?.0 as usize].track)).collect()
    }

    fn make_outline(&self) -> Outline {
        let manifest = &self.manifest;
        let (mut sections, mut measured) = (BTreeMap::<Section, Vec<TrackId>>::new(), Vec::new());
        for id in manifest.track_ids().filter(|id| !manifest.track(*id).lanes.is_empty()) {
            match manifest.track(id).content {
                Content::Measurement(_) => measured.push(self.outline_track(id)),
                Content::Sched { idle: true } => {}
                _ => sections.entry(self.section(id)).or_default().push(id),
            }
        }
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
        Outline {
            build: manifest.build.clone(),
            bounds: manifest.bounds,
            groups: self.groups(sections),
            activity: [0, 1].map(|number| activity_lane(manifest, number)),
            measured,
            sample_count: self.sample_count(),
            slice_count: self.slice_count(),
            log_line_count: self.log_line_count(),
            kinds: self.kinds(),
            metadata: manifest
                .metadata
                .iter()
                .map(|(name, value)| (name.clone(), value.to_string()))
                .collect(),
            issues: manifest.issues.iter().map(issue).collect(),
            sources: manifest.sources.iter().map(source).collect(),
        }
    }

    fn kinds(&self) -> Vec<String> {
        let has = |kind: &SliceKind| {
            self.slice_lanes.iter().any(|lane| self.manifest.lanes[*lane].kinds.contains(*kind))
        };
        let has_sched =
            self.manifest.tracks.iter().any(|track| track.content == Content::Sched { idle: false });
        SliceKind::ALL
            .into_iter()
            .filter(has)
            .map(SliceKind::as_str)
            .chain(has_sched.then_some("sched"))
            .map(str::to_owned)
            .collect()
    }

    fn section(&self, id: TrackId) -> Section {
        let track = self.manifest.track(id);
        match (&track.content, track.owner) {
            (Content::Ranges(_), _) => Section::Ranges,
            (Content::Counter(_), _) if self.manifest.rows_of(id) == 0 => Section::NeverSampled,
            (Content::Sched { .. }, _) => Section::Scheduling,
            (_, Owner::Gpu(gpu)) => Section::Gpu(gpu),
            (_, Owner::Cpu(_)) => Section::CpuCounters,
            (_, owner) => self.manifest.process_of(owner).map_or(Section::Global, Section::Process),
        }
    }

    fn slices_on(&self, id: TrackId) -> u64 {
        if self.manifest.track(id).content.counter().is_some() { 0 } else { self.manifest.rows_of(id) }
    }

    /// How long it was busy, and how many slices it has.
    fn load_of(&self, id: TrackId) -> [u64; 2] {
        let outermost = self.manifest.lanes_of(id).iter().filter(|lane| lane.depth == 0);
        [outermost.map(|lane| lane.busy as u64).max().unwrap_or(0), self.slices_on(id)]
    }

    /// A GPU's tracks are what users came for, even a counter that is stuck.
    fn is_quiet(&self, id: TrackId, busiest: [u64; 2]) -> bool {
        let track = self.manifest.track(id);
        match (&track.content, track.owner) {
            (_, Owner::Gpu(_)) | (Content::Sched { .. }, _) => false,
            (Content::Counter(_), _) => track.samples.min == track.samples.max,
            _ => self.load_of(id).into_iter().zip(busiest).all(|(own, most)| own < most / QUIET_PART),
        }
    }

    fn groups(&self, sections: BTreeMap<Section, Vec<TrackId>>) -> Vec<Group> {
        let mut sections: Vec<_> = sections.into_iter().collect();
        sections.sort_by_cached_key(|(section, tracks)| {
            let slices: u64 = tracks.iter().map(|id| self.slices_on(*id)).sum();
            match section {
                Section::Process(_) => (Section::Process(ProcessId(0)), Reverse(slices)),
                Section::Gpu(_) => (Section::Gpu(GpuId(0)), Reverse(slices.min(1))),
                _ => (*section, Reverse(0)),
            }
        });
        let (mut keys, mut processes, mut gpus) = (Keys::default(), 0, 0);
        let is_small = self.manifest.tracks.len() <= CROWDED_GROUP;
        let group = |(number, (section, mut tracks)): (usize, (Section, Vec<TrackId>))| {
            tracks.sort_by_cached_key(|id| self.track_order(*id));
            let is_idle = tracks.iter().all(|id| self.slices_on(*id) == 0);
            let folded = match section {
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
            let (name, identity) = self.section_name(section);
            let busiest =
                [0, 1].map(|part| tracks.iter().map(|id| self.load_of(*id)[part]).max().unwrap_or(0));
            let has_quiet =
                tracks.len() > ROOMY_GROUP && !tracks.iter().all(|id| self.is_quiet(*id, busiest));
            let track = |id| timeline::Track {
                quiet: has_quiet && self.is_quiet(id, busiest),
                ..self.outline_track(id)
            };
            let tracks = tracks.into_iter().map(track).collect();
            Group {
                key: keys.claim(&identity),
                name,
                folded: (folded && !is_small) || section == Section::NeverSampled,
                activity: activity_lane(&self.manifest, 2 + number),
                tracks,
            }
        };
        sections.into_iter().enumerate().map(group).collect()
    }

    /// Slices before counters, busy threads before quiet ones, kernels before copies,
    /// children after parents.
    fn track_order(&self, id: TrackId) -> impl Ord + use<> {
        let manifest = &self.manifest;
        let track = manifest.track(id);
        let (placed_as, is_after) = match track.content {
            Content::Projection(queue) => (queue, true),
            _ => (id, false),
        };
        let (activity, number) = match track.owner {
            Owner::Thread(_) if track.content.counter().is_none() => (self.slices_on(id), 0),
            Owner::Gpu(_) if track.content == Content::Idle => (2, 0),
            Owner::Gpu(_) => {
                (manifest.lanes_of(placed_as).iter().any(|lane| lane.kinds.has_kernels()).into(), 0)
            }
            Owner::Cpu(cpu) => (0, cpu),
            _ => (0, 0),
        };
        let step = |id: TrackId| {
            (manifest.track(id).rank, natural_order(manifest.track(id).name.as_deref().unwrap_or("")))
        };
        let path: Vec<_> = self.path(placed_as).into_iter().map(step).collect();
        (track.content.counter().is_some(), Reverse(activity), number, path, placed_as, is_after)
    }

    /// From the outermost parent down to the track.
    fn path(&self, id: TrackId) -> Vec<TrackId> {
        let upwards = std::iter::successors(Some(id), |id| self.manifest.track(*id).parent);
        upwards.take(MAX_PATH).collect::<Vec<_>>().into_iter().rev().collect()
    }

    /// The name shown, and what the group's key is made from.
    fn section_name(&self, section: Section) -> (String, String) {
        let manifest = &self.manifest;
        let (name, owner, source) = match section {
            Section::Gpu(id) => (manifest.gpu_title(id), Owner::Gpu(id), manifest.gpus[id.index()].source),
            Section::Process(id) => {
                let Process { pid, name, source } = &manifest.processes[id.index()];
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
        let file = manifest.source_label(source);
        (format!("{name}{file}"), format!("{}{file}", owner_identity(manifest, owner)))
    }

    fn outline_track(&self, id: TrackId) -> timeline::Track {
        let track = self.manifest.track(id);
        let CounterSummary { count, min, max, .. } = track.samples;
        let stats = Some(CounterStats { min, max, mean: track.samples.mean() });
        let counter = track.content.counter().map(|spec| CounterInfo {
            unit: spec.unit.clone(),
            description: spec.description.clone(),
            looks_backwards: spec.looks_backwards,
            stats: stats.filter(|stats| count > 0 && stats.mean.is_finite()),
        });
        let titles: Vec<_> = self.path(id).into_iter().map(|id| self.manifest.track_title(id)).collect();
        let is_ranges = matches!(track.content, Content::Ranges(_));
        let file = if is_ranges { self.manifest.source_label(track.source) } else { String::new() };
        timeline::Track {
            key: track.key.clone(),
            name: titles.join(" › ") + &file,
            lanes: track.lanes.clone().map(|lane| LaneId(lane as u32)).collect(),
            count: self.manifest.rows_of(id),
            quiet: false,
            shows_gaps: track.content == Content::Idle,
            counter,
        }
    }
}

/// So that "Queue 2" comes before "Queue 10".
fn natural_order(name: &str) -> Vec<(usize, Vec<u8>)> {
    let parts = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    parts
        .map(|part| {
            (if part[0].is_ascii_digit() { part.len() } else { usize::MAX }, part.to_ascii_lowercase())
        })
        .collect()
}
