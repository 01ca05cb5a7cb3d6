//! An open index: its manifest, its strings and its small tables.

use super::slice::Slice;
use crate::args::{self, ArgsId};
use crate::attributes::Attributes;
use crate::manifest::{COMMON_SEGMENT, Manifest, segment_path};
use crate::model::{Content, SliceKind, TrackId};
use crate::notes::{LastNote, Note};
use crate::role::Role;
use crate::strings::StringId;
use foldhash::HashMap;
use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use tracedock_store::{Result, Segment, Table, TableRef};

pub struct Capture {
    pub(super) manifest: Manifest,
    segments: Vec<Arc<Segment>>,
    /// The lanes of the `slice` table, in the order of their ids.
    pub(super) slice_lanes: Vec<usize>,
    /// The id of the first slice of each of those lanes, and then the number of slices.
    pub(super) first_ids: Vec<u64>,
    /// For a track with markers, the track that repeats them.
    pub(super) ranges: HashMap<TrackId, TrackId>,
}

/// The ended slices of one name and kind on one track.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct NameSummary {
    pub name: Option<StringId>,
    pub kind: SliceKind,
    /// That of the first.
    pub role: Role,
    pub count: i64,
    pub total_dur: i64,
    pub self_dur: i64,
    pub min_dur: i64,
    pub max_dur: i64,
    /// When the longest began.
    pub longest_ts: i64,
}

/// A draw or dispatch.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Sample {
    pub name: Option<StringId>,
    pub slice_id: Option<u64>,
    /// The frame of a draw, as the file writes it.
    pub frame: Option<StringId>,
    /// Its name without its frame, which is the same for that draw in every frame.
    pub name_in_frame: Option<StringId>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LogLine {
    pub source: i64,
    pub line: i64,
    pub ts: Option<i64>,
    pub text: String,
}

/// The samples of a counter, or the values of a measurement.
pub struct CounterReader(Table<2>);

impl CounterReader {
    pub fn rows(&self) -> u64 {
        self.0.rows()
    }

    /// The time or sample number, and the value: NaN for none.
    pub fn at(&mut self, row: u64) -> Result<(i64, f64)> {
        self.0.row(row).map(|[ts, bits]| (ts, f64::from_bits(bits as u64)))
    }

    pub fn first_row_from(&mut self, ts: i64) -> Result<u64> {
        self.0.lower_bound(ts)
    }

    /// What was measured for a draw or dispatch, if that is a number.
    pub fn value_of_sample(&mut self, sample: u64) -> Result<Option<f64>> {
        let row = self.first_row_from(sample as i64)?;
        if row == self.rows() {
            return Ok(None);
        }
        let (own, value) = self.at(row)?;
        Ok(if own == sample as i64 && value.is_finite() { Some(value) } else { None })
    }
}

impl Capture {
    pub fn open(folder: &Path, version: &str) -> Result<Self> {
        Self::from_manifest(folder, Manifest::read(folder, version)?)
    }

    pub(crate) fn from_manifest(folder: &Path, manifest: Manifest) -> Result<Self> {
        let open = |(number, info)| {
            Ok(Arc::new(Segment::open(number, &File::open(segment_path(folder, number))?, info)?))
        };
        let segments = (0..).zip(manifest.segments.iter().cloned()).map(open).collect::<Result<_>>()?;
        let of_slices = manifest.tracks.iter().filter(|track| matches!(track.content, Content::Slices(_)));
        let slice_lanes: Vec<_> = of_slices.flat_map(|track| track.lanes.clone()).collect();
        let ends =
            slice_lanes.iter().map(|lane| manifest.lanes[*lane].first_id + manifest.lanes[*lane].rows());
        let first_ids = [0].into_iter().chain(ends).collect();
        let with_original = |id| match manifest.track(id).content {
            Content::Ranges(original) => Some((original, id)),
            _ => None,
        };
        let ranges = manifest.track_ids().filter_map(with_original).collect();
        Ok(Self { manifest, segments, slice_lanes, first_ids, ranges })
    }

    pub(crate) fn into_manifest(self) -> Manifest {
        self.manifest
    }

    #[inline]
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// Checks now what would otherwise be checked as it is read.
    pub fn verify(&self) -> Result<()> {
        self.segments.iter().try_for_each(|segment| segment.bytes(0, segment.size() as usize).map(drop))
    }

    pub(super) fn common(&self) -> &Segment {
        &self.segments[COMMON_SEGMENT as usize]
    }

    pub fn table<const N: usize>(&self, table: TableRef) -> Table<N> {
        Table::new(self.segments[table.segment as usize].clone(), table)
    }

    pub fn string(&self, id: StringId) -> Result<&str> {
        self.manifest.strings.get(self.common(), id)
    }

    /// Empty for none.
    pub fn name(&self, id: Option<StringId>) -> Result<&str> {
        id.map_or(Ok(""), |id| self.string(id))
    }

    pub fn string_ids(&self) -> impl Iterator<Item = StringId> + use<> {
        self.manifest.strings.ids()
    }

    pub fn attributes(&self, slice: &Slice) -> Result<Attributes> {
        self.attributes_in(&slice.args)
    }

    pub(super) fn attributes_in(&self, sets: &[ArgsId]) -> Result<Attributes> {
        let mut attributes = Attributes::default();
        for set in sets {
            args::unpack_attributes(self.common(), *set, &mut attributes)?;
        }
        Ok(attributes)
    }

    pub fn slice_lanes(&self) -> &[usize] {
        &self.slice_lanes
    }

    pub fn slice_count(&self) -> u64 {
        self.first_ids[self.slice_lanes.len()]
    }

    pub fn counter(&self, track: TrackId) -> CounterReader {
        CounterReader(
            self.table(self.manifest.lanes_of(track).first().map(|lane| lane.table).unwrap_or_default()),
        )
    }

    pub fn name_summaries(&self, track: TrackId) -> Result<Vec<NameSummary>> {
        let mut table = self.table(self.manifest.track(track).names);
        let summary =
            |[name, flags, count, total_dur, self_dur, min_dur, max_dur, longest_ts]: [i64; 8]| NameSummary {
                name: StringId::from_cell(name),
                kind: SliceKind::from_cell(flags),
                role: Role::from_flags(flags),
                count,
                total_dur,
                self_dur,
                min_dur,
                max_dur,
                longest_ts,
            };
        (0..table.rows()).map(|row| table.row(row).map(summary)).collect()
    }

    /// Whether the track has an ended slice of this name.
    pub fn has_ended_slice_named(&self, track: TrackId, name: StringId) -> Result<bool> {
        let (mut table, name) =
            (self.table::<8>(self.manifest.track(track).names), StringId::to_cell(Some(name)));
        let row = table.lower_bound(name)?;
        Ok(row < table.rows() && table.value(row, 0)? == name)
    }

    pub fn sample_count(&self) -> u64 {
        self.manifest.samples.rows
    }

    pub fn sample(&self, sample: u64) -> Result<Sample> {
        let [name, slice, _, frame, name_in_frame] = self.table(self.manifest.samples).row(sample)?;
        let [name, frame, name_in_frame] = [name, frame, name_in_frame].map(StringId::from_cell);
        let name_in_frame = if frame.is_some() { name_in_frame } else { name };
        Ok(Sample { name, slice_id: u64::try_from(slice).ok(), frame, name_in_frame })
    }

    pub fn notes(&self, sample: u64) -> Result<Vec<Note>> {
        let [_, _, last_note, _, _] = self.table(self.manifest.samples).row(sample)?;
        LastNote(last_note).read_all(self.common())
    }

    pub fn log_line_count(&self) -> u64 {
        self.manifest.log.rows
    }

    pub fn log_line(&self, row: u64) -> Result<LogLine> {
        let [source, line, ts, text] = self.table(self.manifest.log).row(row)?;
        let text = String::from_utf8_lossy(self.common().prefixed_bytes(text as u64)?).into_owned();
        let shift = self.manifest.sources.get(source as usize).map_or(0, |source| source.shift_ns);
        Ok(LogLine { source, line, ts: (ts != i64::MIN).then(|| ts.saturating_add(shift)), text })
    }
}
