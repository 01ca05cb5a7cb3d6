//! The one small file of an index, which says where everything else is.

use crate::issue::Issue;
use crate::model::{
    Gpu, GpuId, Host, KindSet, MetadataValue, Owner, Process, ProcessGroup, ProcessId, Source, SourceId,
    Thread, Track, TrackId,
};
use crate::role::RoleSet;
use crate::strings::StringsRef;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::path::{Path, PathBuf};
use tracedock_shared::TimeRange;
use tracedock_store::{IndexError, Result};
use tracedock_store::{SegmentInfo, TableRef};
use xxhash_rust::xxh3::xxh3_64;

pub const MANIFEST_NAME: &str = "manifest";
/// Holds the strings, the packed arguments and the tables that belong to no track.
pub(crate) const COMMON_SEGMENT: u32 = 0;

pub fn segment_name(number: u32) -> String {
    format!("segment-{number}")
}

pub(crate) fn segment_path(folder: &Path, number: u32) -> PathBuf {
    folder.join(segment_name(number))
}

/// The most lanes in one stack of slices, which may take all the lanes of its track.
pub(crate) const MAX_DEPTH: usize = 16_384;

/// The layer and depth that a row of a `Content::Ranges` track names.
pub(crate) fn original_lane(cell: i64) -> (usize, usize) {
    (cell as usize / MAX_DEPTH, cell as usize % MAX_DEPTH)
}

/// The columns of a lane of slices.
pub(crate) mod slice_column {
    pub const TS: usize = 0;
    pub const DUR: usize = 1;
    pub const NAME: usize = 2;
    pub const FLAGS: usize = 3;
    /// The arguments of the begin, and those of the end.
    pub const ARGS: [usize; 2] = [7, 8];
    pub const COUNT: usize = 9;
    /// In `FLAGS`, above the kind.
    pub const UNENDED: i64 = 8;
}

/// One row on the screen: slices that do not overlap, or a counter's samples, in time order.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Lane {
    pub track: TrackId,
    pub depth: u32,
    /// The id of its first row, among the rows of its kind of content.
    pub first_id: u64,
    pub kinds: KindSet,
    pub roles: RoleSet,
    pub unended: u64,
    /// The time of its slices.
    pub busy: i64,
    pub(crate) table: TableRef,
    pub(crate) pyramid: Vec<(u8, TableRef)>,
}

impl Lane {
    pub fn rows(&self) -> u64 {
        self.table.rows
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct CounterSummary {
    /// Samples that are numbers.
    pub count: u64,
    pub zero_count: u64,
    pub min: f64,
    pub max: f64,
    pub sum: f64,
}

impl CounterSummary {
    pub fn mean(&self) -> f64 {
        self.sum / self.count as f64
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct StoredTrack {
    /// The same in every import of a capture.
    pub key: String,
    pub track: Track,
    /// Within a stack of lanes, each follows the one that holds its parents.
    pub lanes: Range<usize>,
    pub samples: CounterSummary,
    pub(crate) names: TableRef,
}

impl std::ops::Deref for StoredTrack {
    type Target = Track;

    fn deref(&self) -> &Track {
        &self.track
    }
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct FlowTables {
    /// Out, in, kind.
    pub by_out: TableRef,
    /// In, out, the row in `by_out`, and kind.
    pub by_in: TableRef,
    /// The rows in `by_out` of the flows whose target starts before their source.
    pub backwards: TableRef,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct StackTables {
    /// The caller's row or -1, function, module, whether the function is an address, and the name shown.
    pub call_sites: TableRef,
    /// The row of the innermost call site, and whether the stack was unwound.
    pub stacks: TableRef,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Manifest {
    /// Random, and new with every import.
    pub build: String,
    pub format: String,
    /// Absent if nothing has a time.
    pub bounds: Option<TimeRange>,
    pub sources: Vec<Source>,
    /// The source that is the upload itself. Its path is the only place in an index that holds the upload's name.
    pub(crate) upload: Option<SourceId>,
    pub hosts: Vec<Host>,
    pub groups: Vec<ProcessGroup>,
    pub processes: Vec<Process>,
    pub threads: Vec<Thread>,
    pub gpus: Vec<Gpu>,
    pub tracks: Vec<StoredTrack>,
    pub lanes: Vec<Lane>,
    pub metadata: Vec<(String, MetadataValue)>,
    pub issues: Vec<Issue>,
    pub(crate) segments: Vec<SegmentInfo>,
    pub(crate) strings: StringsRef,
    pub(crate) flows: FlowTables,
    pub(crate) stacks: StackTables,
    /// What the stage `derive` worked out, in its own encoding.
    pub derived: Vec<u8>,
    pub(crate) samples: TableRef,
    pub(crate) log: TableRef,
}

pub(crate) fn new_build() -> Result<String> {
    let build = getrandom::u64().map_err(|error| std::io::Error::other(error.to_string()))?;
    Ok(format!("{build:016x}"))
}

/// Fills the empty folder `to` with an index of the same bytes under the name `name`. The segments are hard links.
pub fn link_index(from: &Path, to: &Path, version: &str, name: &str) -> Result<()> {
    let mut manifest = Manifest::read(from, version)?;
    for number in 0..manifest.segments.len() as u32 {
        std::fs::hard_link(segment_path(from, number), segment_path(to, number))?;
    }
    if let Some(upload) = manifest.upload {
        name.clone_into(&mut manifest.sources[upload.index()].path);
    }
    // Answers are cached by build, and some hold the name.
    manifest.build = new_build()?;
    manifest.write(to, version)
}

impl Manifest {
    pub fn write(&self, folder: &Path, version: &str) -> Result<()> {
        let mut bytes = postcard::to_stdvec(&(version, self)).map_err(std::io::Error::other)?;
        bytes.extend(xxh3_64(&bytes).to_le_bytes());
        Ok(std::fs::write(folder.join(MANIFEST_NAME), bytes)?)
    }

    pub(crate) fn read(folder: &Path, version: &str) -> Result<Self> {
        const UNREADABLE: IndexError = IndexError::Damaged("the manifest cannot be read");
        let bytes = std::fs::read(folder.join(MANIFEST_NAME))?;
        let is_whole = |(body, checksum): &(&[u8], &[u8; 8])| xxh3_64(body).to_le_bytes() == **checksum;
        let (body, _) = bytes.split_last_chunk().filter(is_whole).ok_or(UNREADABLE)?;
        let (written_by, rest) = postcard::take_from_bytes::<&str>(body).map_err(|_| UNREADABLE)?;
        if written_by != version {
            return Err(IndexError::Outdated);
        }
        postcard::from_bytes(rest).map_err(|_| UNREADABLE)
    }

    pub(crate) fn push_track(&mut self, track: Track, lanes: Vec<Lane>) -> TrackId {
        let id = TrackId(self.tracks.len() as u32);
        let first_lane = self.lanes.len();
        self.lanes.extend(lanes.into_iter().map(|lane| Lane { track: id, ..lane }));
        self.tracks.push(StoredTrack {
            key: String::new(),
            track,
            lanes: first_lane..self.lanes.len(),
            samples: CounterSummary::default(),
            names: TableRef::default(),
        });
        id
    }

    pub fn track(&self, id: TrackId) -> &StoredTrack {
        &self.tracks[id.index()]
    }

    pub fn source_ids(&self) -> impl Iterator<Item = SourceId> + use<> {
        (0..self.sources.len() as u32).map(SourceId)
    }

    pub fn track_ids(&self) -> impl Iterator<Item = TrackId> + use<> {
        (0..self.tracks.len() as u32).map(TrackId)
    }

    pub fn process_ids(&self) -> impl Iterator<Item = ProcessId> + use<> {
        (0..self.processes.len() as u32).map(ProcessId)
    }

    pub fn gpu_ids(&self) -> impl Iterator<Item = GpuId> + use<> {
        (0..self.gpus.len() as u32).map(GpuId)
    }

    pub fn track_id(&self, index: i64) -> Option<TrackId> {
        u32::try_from(index).ok().filter(|index| (*index as usize) < self.tracks.len()).map(TrackId)
    }

    pub fn track_by_key(&self, key: &str) -> Option<TrackId> {
        self.track_ids().find(|id| self.track(*id).key == key)
    }

    pub fn lanes_of(&self, track: TrackId) -> &[Lane] {
        &self.lanes[self.track(track).lanes.clone()]
    }

    pub fn rows_of(&self, track: TrackId) -> u64 {
        self.lanes_of(track).iter().map(Lane::rows).sum()
    }

    pub fn process_of(&self, owner: Owner) -> Option<ProcessId> {
        match owner {
            Owner::Process(process) | Owner::ProcessOnGpu(process, _) => Some(process),
            Owner::Thread(thread) => self.threads[thread.index()].process,
            _ => None,
        }
    }

    /// `gpu_id` in SQL.
    pub fn gpu_number(&self, owner: Owner) -> Option<i64> {
        match owner {
            Owner::Gpu(gpu) | Owner::ProcessOnGpu(_, gpu) => Some(self.gpus[gpu.index()].number),
            _ => None,
        }
    }

    /// Whether the upload held several traces, so that names must say which one they are from.
    pub fn has_several_traces(&self) -> bool {
        self.sources.iter().filter(|source| source.format.is_some() && !source.is_log).nth(1).is_some()
    }
}
