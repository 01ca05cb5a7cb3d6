//! Writes an index. Importers hand events over in any order; nesting and flows are worked out at the end.

mod events;
mod finish;
mod flows;
mod idle;
pub(crate) mod keys;
mod lanes;
mod nester;
mod projection;

pub use events::{Binding, Event};
pub use flows::{FlowId, FlowRole};
pub(crate) use nester::original_lane;

use crate::issue::Issues;
use crate::manifest::{COMMON_SEGMENT, Manifest, segment_path};
use crate::model::*;
use crate::strings::{Interner, StringId};
use crate::{ArgsWriter, Census, IssueKind, Meter, Position, Result};
use foldhash::HashMap;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use tempfile::TempDir;
use tracedock_store::{SegmentWriter, Sorter, TableWriter};

/// Where a track's events end up.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Fate {
    Kept,
    Merged { into: TrackId, scope: i64 },
    Discarded,
}

/// What every event of a track touches, apart from the rest so that it stays in the cache.
#[derive(Clone, Copy)]
struct TrackState {
    earliest: i64,
    latest: i64,
    sorts_ties: bool,
}

pub struct CaptureBuilder {
    /// Collects the arguments of the next event.
    pub args: ArgsWriter,
    /// Where the importer is in its file, for the issues that it records.
    pub position: Position,
    /// How far `finish` is.
    pub progress: Arc<Meter>,
    destination: PathBuf,
    folder: TempDir,
    manifest: Manifest,
    strings: Interner,
    issues: Issues,
    source: SourceId,
    tracks: Vec<Track>,
    fates: Vec<Fate>,
    states: Vec<TrackState>,
    thread_tracks: HashMap<ThreadId, TrackId>,
    events: Sorter<{ events::COLUMNS }>,
    /// The track and sort key of the last slice event, which its links repeat in order to stay behind it.
    last_slice: Option<(TrackId, i64, i64)>,
    link_count: i64,
    other_times: HashMap<SourceId, (i64, i64)>,
    sample_names: Vec<Option<StringId>>,
    log: TableWriter<4>,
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
            fates: Vec::new(),
            states: Vec::new(),
            thread_tracks: HashMap::default(),
            last_slice: None,
            link_count: 0,
            other_times: HashMap::default(),
            sample_names: Vec::new(),
            log: TableWriter::default(),
        })
    }

    /// Starts the name of a folder that an import is filling, or that a killed one left.
    pub const UNFINISHED_PREFIX: &str = "unfinished-";

    /// A folder for temporary files that have no name, on the disk of the index.
    pub fn scratch(&self) -> &Path {
        self.folder.path()
    }

    /// What is added from here on belongs to this file.
    pub fn add_source(&mut self, path: &str, size: u64) -> SourceId {
        self.source = SourceId(self.manifest.sources.len() as u32);
        self.position = Position::Nowhere;
        self.manifest.sources.push(Source {
            path: path.to_owned(),
            format: None,
            is_log: false,
            size,
            shift_ns: 0,
        });
        self.source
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

    pub fn set_format(&mut self, format: &str) {
        self.manifest.format = format.to_owned();
    }

    #[inline]
    pub fn intern(&mut self, text: impl AsRef<[u8]>) -> StringId {
        self.strings.intern(text.as_ref())
    }

    pub fn census(&self) -> Arc<Census> {
        self.strings.census.clone()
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

    pub fn add_process(&mut self, pid: i64) -> ProcessId {
        self.manifest.processes.push(Process { pid, name: None, source: self.source });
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
        self.manifest.gpus.push(Gpu { number, name: None, host: None, source: self.source });
        GpuId(self.manifest.gpus.len() as u32 - 1)
    }

    pub fn gpu_mut(&mut self, id: GpuId) -> &mut Gpu {
        &mut self.manifest.gpus[id.index()]
    }

    /// A track of slices that gets no event, and is no parent, is left out of the index.
    pub fn add_track(&mut self, name: Option<&str>, owner: Owner, content: Content) -> TrackId {
        let sorts_ties = matches!(content, Content::Slices(Nesting::ByTime | Nesting::Flat));
        let name = name.map(str::to_owned);
        self.tracks.push(Track { name, owner, content, parent: None, rank: 0, source: self.source });
        self.strings.census.tracks.fetch_add(1, Relaxed);
        self.fates.push(Fate::Kept);
        self.states.push(TrackState { earliest: i64::MAX, latest: i64::MIN, sorts_ties });
        TrackId(self.tracks.len() as u32 - 1)
    }

    pub fn track_mut(&mut self, id: TrackId) -> &mut Track {
        &mut self.tracks[id.index()]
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

    /// Moves all events of `track`, past and future, to `into`, which must not be merged itself. A format
    /// may say what a track is only after its events. `scope` is added to that of each event.
    pub fn merge_track(&mut self, track: TrackId, into: TrackId, scope: i64) {
        if track != into {
            self.fates[track.index()] = Fate::Merged { into, scope };
        }
    }

    pub fn discard_track(&mut self, track: TrackId) {
        self.fates[track.index()] = Fate::Discarded;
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
        self.sample_names.push(name);
        self.sample_names.len() as u64 - 1
    }

    pub fn add_log_line(&mut self, line: u64, ts: Option<i64>, text: &str) {
        let segment = &mut self.args.segment;
        let text = segment.append_with(|out| tracedock_shared::varint::write_bytes(out, text.as_bytes()));
        self.log.push([self.source.0.into(), line as i64, ts.unwrap_or(i64::MIN), text as i64], segment);
    }
}
