//! What importers add things to. Each call returns a handle that later calls require.

use super::rows;
use super::stacks::Stacks;
use crate::args::ArgsWriter;
use crate::issue::{IssueKind, Issues, Position};
use crate::manifest::{COMMON_SEGMENT, Manifest, segment_path};
use crate::model::{
    Content, Gpu, GpuId, Host, HostId, MetadataValue, Nesting, Owner, Process, ProcessGroup, ProcessId,
    SampleKind, SliceKind, Source, SourceId, Thread, ThreadId, Track, TrackId,
};
use crate::notes::{LastNote, Note};
use crate::progress::{Counts, Progress};
use crate::role::{Role, RoleOfName};
use crate::secrets::{LEFT_OUT, may_hold_secrets};
use crate::stacks::{CallSiteId, Frame};
use crate::strings::{Interner, StringId};
use foldhash::{HashMap, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use tempfile::TempDir;
use tracedock_store::{Result, SegmentWriter, Sorter, TableWriter};

/// Where a track's events end up.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Disposition {
    Kept,
    Merged { into: TrackId, scope: i64 },
    Discarded,
}

/// What every event of a track touches, apart from the rest so that it stays in the cache.
#[derive(Clone, Copy)]
pub struct TrackState {
    pub earliest: i64,
    pub latest: i64,
    pub sorts_ties: bool,
}

/// A draw or dispatch, before it has a slice.
#[derive(Default)]
pub struct NewSample {
    pub name: Option<StringId>,
    pub(crate) last_note: LastNote,
    pub frame: Option<(StringId, Option<StringId>)>,
}

pub struct CaptureBuilder {
    /// Collects the arguments of the next event.
    pub args: ArgsWriter,
    /// Where the importer is in its file, for the issues that it records.
    pub position: Position,
    /// How far `finish` is.
    pub progress: Arc<Progress>,
    pub(super) destination: PathBuf,
    pub(super) folder: TempDir,
    pub(super) manifest: Manifest,
    pub(super) strings: Interner,
    pub(super) issues: Issues,
    pub(super) source: SourceId,
    pub(super) tracks: Vec<Track>,
    pub(super) dispositions: Vec<Disposition>,
    pub(super) states: Vec<TrackState>,
    thread_tracks: HashMap<ThreadId, TrackId>,
    stack_tracks: HashMap<Owner, TrackId>,
    pub(super) stacks: Stacks,
    pub(super) events: Sorter<{ rows::COLUMNS }>,
    /// The track and sort key of the last slice event, which its links repeat in order to stay behind it.
    pub(super) last_slice: Option<(TrackId, i64, i64)>,
    pub(super) link_count: i64,
    pub(super) other_times: HashMap<SourceId, (i64, i64)>,
    pub(super) samples: Vec<NewSample>,
    pub(super) log: TableWriter<4>,
    pub(super) role_of_name: RoleOfName,
    /// For each name, what `role_of_name` last said, and for which kind.
    pub(super) implied_roles: Vec<Option<(SliceKind, Role)>>,
    hosts: HashMap<String, HostId>,
    groups: HashSet<ProcessGroup>,
}

impl CaptureBuilder {
    /// The index appears at `destination`, whole, when `finish` succeeds.
    pub fn create(destination: &Path) -> Result<Self> {
        let parent = destination.parent().unwrap_or(Path::new("."));
        std::fs::create_dir_all(parent)?;
        let folder = tempfile::Builder::new().prefix(Self::UNFINISHED_PREFIX).tempdir_in(parent)?;
        let common =
            SegmentWriter::new(COMMON_SEGMENT, File::create(segment_path(folder.path(), COMMON_SEGMENT))?);
        Ok(Self {
            args: ArgsWriter::new(common),
            position: Position::Nowhere,
            progress: Arc::default(),
            destination: destination.to_owned(),
            events: Sorter::new(folder.path())?,
            folder,
            manifest: Manifest::default(),
            strings: Interner::default(),
            issues: Issues::default(),
            source: SourceId(0),
            tracks: Vec::new(),
            dispositions: Vec::new(),
            states: Vec::new(),
            thread_tracks: HashMap::default(),
            stack_tracks: HashMap::default(),
            stacks: Stacks::default(),
            last_slice: None,
            link_count: 0,
            other_times: HashMap::default(),
            samples: Vec::new(),
            log: TableWriter::default(),
            role_of_name: |_, _| Role::None,
            implied_roles: Vec::new(),
            hosts: HashMap::default(),
            groups: HashSet::default(),
        })
    }

    /// Starts the name of a folder that an import is filling, or that a killed one left.
    pub const UNFINISHED_PREFIX: &str = "unfinished-index-";

    /// A folder for temporary files that have no name, on the disk of the index.
    pub fn scratch(&self) -> &Path {
        self.folder.path()
    }

    /// What is added from here on belongs to this file.
    pub fn add_source(&mut self, path: &str, size: u64) -> SourceId {
        self.stack_tracks.remove(&Owner::Global);
        self.source = SourceId(self.manifest.sources.len() as u32);
        self.position = Position::Nowhere;
        self.manifest.sources.push(Source {
            path: path.to_owned(),
            format: None,
            is_log: false,
            has_path_in_keys: false,
            size,
            shift_ns: 0,
            samples: 0..0,
            sample_kind: SampleKind::default(),
            pass_of: None,
        });
        self.source
    }

    /// Says that the current source is the upload itself, and no member of it.
    pub fn mark_as_upload(&mut self) {
        self.manifest.upload = Some(self.source);
    }

    /// Goes back to a file that was added earlier.
    pub fn select_source(&mut self, source: SourceId) {
        (self.source, self.position) = (source, Position::Nowhere);
    }

    pub fn source(&self) -> SourceId {
        self.source
    }

    pub fn source_mut(&mut self, id: SourceId) -> &mut Source {
        &mut self.manifest.sources[id.index()]
    }

    /// The earliest time among a source's events, before any shift.
    pub fn earliest(&self, source: SourceId) -> Option<i64> {
        let of_source = self.tracks.iter().zip(&self.states).filter(|(track, _)| track.source == source);
        of_source.map(|(_, state)| state.earliest).min().filter(|ts| *ts != i64::MAX)
    }

    /// Each track of slices that has any so far, with its first and last time before any shift.
    pub fn slice_spans(&self) -> impl Iterator<Item = (&Track, i64, i64)> {
        self.states.iter().zip(&self.dispositions).zip(&self.tracks).filter_map(
            |((state, disposition), own)| {
                let track = match disposition {
                    Disposition::Kept => own,
                    Disposition::Merged { into, .. } => &self.tracks[into.index()],
                    Disposition::Discarded => return None,
                };
                let has_slices = matches!(track.content, Content::Slices(_)) && state.earliest != i64::MAX;
                has_slices.then_some((track, state.earliest, state.latest))
            },
        )
    }

    /// The processes, GPUs and files that have been added so far. It has no tracks yet.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// Gives slices the role that their name implies. Each name is looked up once.
    pub fn read_roles_with(&mut self, role_of_name: RoleOfName) {
        self.role_of_name = role_of_name;
    }

    pub fn set_format(&mut self, format: &str) {
        self.manifest.format = format.to_owned();
    }

    #[inline]
    pub fn intern(&mut self, text: impl AsRef<[u8]>) -> StringId {
        self.strings.intern(text.as_ref())
    }

    pub fn counts(&self) -> Arc<Counts> {
        self.strings.counts.clone()
    }

    /// From here on, `intern` keeps only this much of a text.
    pub fn cut_names_at(&mut self, bytes: usize) {
        self.strings.max_bytes = bytes;
    }

    /// How many were cut since the last call.
    pub fn take_cut_names(&mut self) -> u64 {
        std::mem::take(&mut self.strings.cut)
    }

    pub fn string(&self, id: StringId) -> &str {
        self.strings.get(id)
    }

    pub fn int_arg(&mut self, key: &str, value: i64) {
        self.args.int(self.strings.intern(key.as_bytes()), value);
    }

    pub fn text_arg(&mut self, key: &str, value: impl AsRef<[u8]>) {
        self.args.text(self.strings.intern(key.as_bytes()), value.as_ref());
    }

    /// A pair that is already there is not repeated, and none is added beyond the first 10,000.
    pub fn add_metadata(&mut self, name: &str, value: impl Into<MetadataValue>) {
        if may_hold_secrets(name) {
            return self.issue_about(LEFT_OUT, name, 1);
        }
        let entry = (name.to_owned(), value.into());
        if self.manifest.metadata.len() < 10_000 && !self.manifest.metadata.contains(&entry) {
            self.manifest.metadata.push(entry);
        }
    }

    pub fn issue(&mut self, kind: IssueKind) {
        self.issue_about(kind, "", 1);
    }

    /// Each `detail` is counted by itself.
    pub fn issue_about(&mut self, kind: IssueKind, detail: &str, count: u64) {
        self.issues.record(kind, detail, count, self.source, self.position);
    }

    /// The machine of this name, which all files of an upload share.
    pub fn host(&mut self, name: &str) -> HostId {
        *self.hosts.entry(name.to_owned()).or_insert_with(|| {
            self.manifest.hosts.push(Host { name: name.to_owned() });
            HostId(self.manifest.hosts.len() as u32 - 1)
        })
    }

    /// Each of a group's ranks may state it, and it is kept once.
    pub fn add_group(&mut self, group: ProcessGroup) {
        if self.groups.insert(group.clone()) {
            self.manifest.groups.push(group);
        }
    }

    /// Says where the processes and GPUs from these indexes on are.
    pub fn set_host_from(&mut self, first_process: usize, first_gpu: usize, host: HostId) {
        for process in &mut self.manifest.processes[first_process..] {
            process.host = Some(host);
        }
        for gpu in &mut self.manifest.gpus[first_gpu..] {
            gpu.host = Some(host);
        }
    }

    pub fn add_process(&mut self, pid: i64) -> ProcessId {
        self.manifest.processes.push(Process {
            pid,
            name: None,
            rank: None,
            host: None,
            source: self.source,
        });
        ProcessId(self.manifest.processes.len() as u32 - 1)
    }

    pub fn process_mut(&mut self, id: ProcessId) -> &mut Process {
        &mut self.manifest.processes[id.index()]
    }

    pub fn add_thread(&mut self, tid: i64, process: Option<ProcessId>) -> ThreadId {
        self.manifest.threads.push(Thread { tid, name: None, process });
        ThreadId(self.manifest.threads.len() as u32 - 1)
    }

    pub fn thread_mut(&mut self, id: ThreadId) -> &mut Thread {
        &mut self.manifest.threads[id.index()]
    }

    pub fn add_gpu(&mut self, number: i64) -> GpuId {
        self.manifest.gpus.push(Gpu {
            number,
            name: None,
            architecture: None,
            compute_units: None,
            memory_bytes: None,
            rank: None,
            host: None,
            source: self.source,
        });
        GpuId(self.manifest.gpus.len() as u32 - 1)
    }

    pub fn gpu_mut(&mut self, id: GpuId) -> &mut Gpu {
        &mut self.manifest.gpus[id.index()]
    }

    /// A track of slices that gets no event, and is no parent, is left out of the index.
    pub fn add_track(&mut self, name: Option<&str>, owner: Owner, content: Content) -> TrackId {
        let sorts_ties = matches!(content, Content::Slices(Nesting::ByTime | Nesting::Flat));
        let name = name.map(str::to_owned);
        self.tracks.push(Track::new(name, owner, content, self.source));
        self.strings.counts.tracks.fetch_add(1, Relaxed);
        self.dispositions.push(Disposition::Kept);
        self.states.push(TrackState { earliest: i64::MAX, latest: i64::MIN, sorts_ties });
        TrackId(self.tracks.len() as u32 - 1)
    }

    pub fn track_mut(&mut self, id: TrackId) -> &mut Track {
        &mut self.tracks[id.index()]
    }

    pub fn tracks_mut(&mut self) -> &mut [Track] {
        &mut self.tracks
    }

    /// The thread's own track, made on first use.
    pub fn thread_track(&mut self, thread: ThreadId, nesting: Nesting) -> TrackId {
        if let Some(track) = self.thread_tracks.get(&thread) {
            return *track;
        }
        let track = self.add_track(None, Owner::Thread(thread), Content::Slices(nesting));
        self.thread_tracks.insert(thread, track);
        track
    }

    /// The track of a thread's stack samples, made on first use. Samples with no thread go to a process, or to none.
    pub fn stack_track(&mut self, owner: Owner) -> TrackId {
        if let Some(track) = self.stack_tracks.get(&owner) {
            return *track;
        }
        let track = self.add_track(None, owner, Content::StackSamples);
        self.stack_tracks.insert(owner, track);
        track
    }

    /// Extends a stack inwards by one frame. An empty name counts as none.
    pub fn call_site(&mut self, caller: Option<CallSiteId>, frame: Frame) -> CallSiteId {
        let [function, module] =
            [frame.function, frame.module].map(|id| id.filter(|id| !self.strings.get(*id).is_empty()));
        let frame = Frame { function, module, ..frame };
        self.stacks.call_site(caller, frame, &mut self.strings, &mut self.args.segment)
    }

    /// Moves all events of `track`, past and future, to `into`, which must not be merged itself. A format
    /// may say what a track is only after its events. `scope` is added to that of each event.
    pub fn merge_track(&mut self, track: TrackId, into: TrackId, scope: i64) {
        if track != into {
            self.dispositions[track.index()] = Disposition::Merged { into, scope };
        }
    }

    pub fn discard_track(&mut self, track: TrackId) {
        self.dispositions[track.index()] = Disposition::Discarded;
    }

    /// Widens the capture's bounds for an event that is not stored.
    pub fn cover(&mut self, ts: i64) {
        if tracedock_shared::Timestamp(ts).is_storable() {
            let (first, last) = self.other_times.entry(self.source).or_insert((ts, ts));
            (*first, *last) = (ts.min(*first), ts.max(*last));
        }
    }

    /// A draw or dispatch. Returns its number.
    pub fn add_sample(&mut self, name: Option<StringId>) -> u64 {
        let number = self.samples.len() as u64;
        self.samples.push(NewSample { name, ..NewSample::default() });
        if let Some(source) = self.manifest.sources.get_mut(self.source.index()) {
            let first = if source.samples.is_empty() { number } else { source.samples.start };
            source.samples = first..number + 1;
        }
        number
    }

    /// `sample` is what `add_sample` returned.
    pub fn add_note(&mut self, sample: u64, note: &Note) {
        self.samples[sample as usize].last_note.append(note, &mut self.args.segment);
    }

    /// Says which frame a draw is in, and what it is called in each frame.
    pub fn set_frame(&mut self, sample: u64, frame: StringId, name_in_frame: Option<StringId>) {
        self.samples[sample as usize].frame = Some((frame, name_in_frame));
    }

    /// For the current source. By default its samples are dispatches.
    pub fn set_sample_kind(&mut self, kind: SampleKind) {
        self.manifest.sources[self.source.index()].sample_kind = kind;
    }

    pub fn add_log_line(&mut self, line: u64, ts: Option<i64>, text: &str) {
        let segment = &mut self.args.segment;
        let text = segment.append_with(|out| tracedock_shared::varint::write_bytes(out, text.as_bytes()));
        self.log.push([self.source.0.into(), line as i64, ts.unwrap_or(i64::MIN), text as i64], segment);
    }
}
