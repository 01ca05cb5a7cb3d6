//! The one small file of an index, which says where everything else is.

use crate::model::*;
use crate::strings::StringsRef;
use crate::{IndexError, Issue, Result};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::path::{Path, PathBuf};
use tracedock_shared::TimeRange;
use tracedock_store::{SegmentInfo, TableRef};
use xxhash_rust::xxh3::xxh3_64;

const FILE_NAME: &str = "manifest";
/// Holds the strings, the packed arguments and the tables that belong to no track.
pub(crate) const COMMON_SEGMENT: u32 = 0;

pub(crate) fn segment_path(folder: &Path, number: u32) -> PathBuf {
    folder.join(format!("segment-{number}"))
}

/// The columns of a lane of slices.
pub(crate) mod slice_column {
    pub const TS: usize = 0;
    pub const DUR: usize = 1;
    pub const NAME: usize = 2;
    pub const FLAGS: usize = 3;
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
    /// Out, in.
    pub by_out: TableRef,
    /// In, out, and the row in `by_out`.
    pub by_in: TableRef,
    /// The rows in `by_out` of the flows whose target starts before their source.
    pub backwards: TableRef,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Manifest {
    /// Random, and new with every import.
    pub build: String,
    pub format: String,
    /// Absent if nothing has a time.
    pub bounds: Option<TimeRange>,
    pub sources: Vec<Source>,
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
    /// Of each GPU, over all times.
    pub(crate) activities: Vec<Option<crate::gpu::Activity>>,
    pub(crate) samples: TableRef,
    pub(crate) log: TableRef,
}

impl Manifest {
    pub(crate) fn write(&self, folder: &Path, version: &str) -> Result<()> {
        let mut bytes = postcard::to_stdvec(&(version, self)).map_err(std::io::Error::other)?;
        bytes.extend(xxh3_64(&bytes).to_le_bytes());
        Ok(std::fs::write(folder.join(FILE_NAME), bytes)?)
    }

    pub(crate) fn read(folder: &Path, version: &str) -> Result<Self> {
        const UNREADABLE: IndexError = IndexError::Damaged("the manifest cannot be read");
        let bytes = std::fs::read(folder.join(FILE_NAME))?;
        let is_whole = |(body, checksum): &(&[u8], &[u8; 8])| xxh3_64(body).to_le_bytes() == **checksum;
        let (body, _) = bytes.split_last_chunk().filter(is_whole).ok_or(UNREADABLE)?;
        let (written_by, rest) = postcard::take_from_bytes::<&str>(body).map_err(|_| UNREADABLE)?;
        if written_by != version {
            return Err(IndexError::Outdated);
        }
        postcard::from_bytes(rest).map_err(|_| UNREADABLE)
    }

    pub fn track(&self, id: TrackId) -> &StoredTrack {
        &self.tracks[id.index()]
    }

    pub fn track_ids(&self) -> impl Iterator<Item = TrackId> + use<> {
        (0..self.tracks.len() as u32).map(TrackId)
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

    /// An issue's message, with its file where there are several.
    pub fn issue_message(&self, issue: &Issue) -> String {
        match self.sources.get(issue.source.index()) {
            Some(source) if self.sources.len() > 1 => format!("{}: {issue}", source.path),
            _ => issue.to_string(),
        }
    }

    /// What to append to a name to say which of several traces it is from.
    pub fn source_label(&self, source: SourceId) -> String {
        let file = self.sources.get(source.index()).filter(|_| self.has_several_traces());
        file.map_or(String::new(), |file| format!(" · {}", file.path))
    }

    pub fn gpu_title(&self, id: GpuId) -> String {
        let Gpu { number, name, host, .. } = &self.gpus[id.index()];
        let parts = [Some(format!("GPU {number}")), name.clone(), host.clone()];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
    }

    /// With its GPU, for where the track is named apart from its group.
    pub fn full_track_title(&self, id: TrackId) -> String {
        let gpu = self.gpu_number(self.track(id).owner).filter(|_| self.gpus.len() > 1);
        gpu.map_or(String::new(), |number| format!("GPU {number} · ")) + &self.track_title(id)
    }

    /// The name that the viewer and reports show.
    pub fn track_title(&self, id: TrackId) -> String {
        let track = self.track(id);
        let thread = |thread: ThreadId| {
            let Thread { tid, name, .. } = &self.threads[thread.index()];
            let (name, number) = (name.as_deref().unwrap_or("Thread"), format!(" {tid}"));
            // A negative number only stands in for one that the file lacks.
            if *tid < 0 || name.ends_with(&number) { name.to_owned() } else { format!("{name}{number}") }
        };
        match (&track.content, track.owner, &track.name) {
            (Content::Ranges(original), ..) => self.track_title(*original),
            (Content::Projection(queue), ..) => format!("{} ranges", self.track_title(*queue)),
            (_, Owner::Thread(owner), Some(name)) if track.parent.is_none() => {
                format!("{} · {name}", thread(owner))
            }
            (_, Owner::Thread(owner), None) => thread(owner),
            (Content::Counter(_), Owner::Cpu(cpu), Some(name)) => format!("CPU {cpu} {name}"),
            (_, Owner::Cpu(cpu), None) => format!("CPU {cpu}"),
            (_, _, Some(name)) => name.clone(),
            (_, _, None) => "Unnamed track".to_owned(),
        }
    }
}
