//! An index whose events can be read, and which waits for the tracks and tables that are derived from them.

use super::nester::{Nested, Nester};
use crate::keys;
use crate::manifest::{new_build, segment_path};
use crate::model::{Content, Track, TrackId};
use crate::read::Capture;
use crate::strings::StringId;
use std::fs::File;
use std::path::{Path, PathBuf};
use tempfile::TempDir;
use tracedock_store::{Result, SegmentWriter, TableRef, TableWriter};

pub struct Draft {
    pub(super) capture: Capture,
    pub(super) folder: TempDir,
    pub(super) destination: PathBuf,
}

/// Derived tracks and tables in a segment of their own, so that several can be written side by side.
pub struct Extension {
    segment: SegmentWriter,
    origin: i64,
    end: i64,
    tracks: Vec<(Track, Nested)>,
}

/// Takes the slices of a derived track in time order. Each stands in for a recorded slice, or leads to one.
pub struct StandIns<'a>(Nester<'a>);

impl StandIns<'_> {
    pub fn push(&mut self, ts: i64, dur: i64, name: Option<StringId>, slice_id: u64) {
        self.0.push_repeated(ts, dur, StringId::to_cell(name), slice_id);
    }
}

impl Extension {
    /// A track that gets no slice is left out.
    pub fn add_track(&mut self, track: Track, fill: impl FnOnce(&mut StandIns) -> Result<()>) -> Result<()> {
        let is_gaps = track.content == Content::Idle;
        let mut no_links = |_, _| {};
        let mut slices =
            StandIns(Nester::new(TrackId(0), is_gaps, self.origin, &mut self.segment, &mut no_links));
        fill(&mut slices)?;
        let mut nested = slices.0.finish(self.end);
        if !is_gaps {
            // The totals of stand-ins would count their originals twice.
            nested.names = TableRef::default();
        }
        if !nested.lanes.is_empty() {
            self.tracks.push((track, nested));
        }
        Ok(())
    }

    /// For a table whose rows come from a callback.
    pub fn segment(&mut self) -> &mut SegmentWriter {
        &mut self.segment
    }

    /// `Capture::table` reads it.
    pub fn add_table<const N: usize>(&mut self, rows: impl IntoIterator<Item = [i64; N]>) -> TableRef {
        let mut table = TableWriter::default();
        for row in rows {
            table.push(row, &mut self.segment);
        }
        table.finish(&mut self.segment)
    }
}

impl Draft {
    pub fn capture(&self) -> &Capture {
        &self.capture
    }

    /// A folder for temporary files that have no name, on the disk of the index.
    pub fn scratch(&self) -> &Path {
        self.folder.path()
    }

    /// `position` is the place that it will have among the extensions given to `publish`.
    pub fn extension(&self, position: u32) -> Result<Extension> {
        let manifest = self.capture.manifest();
        let number = manifest.segments.len() as u32 + position;
        let segment = SegmentWriter::new(number, File::create(segment_path(self.folder.path(), number))?);
        let bounds = manifest.bounds.unwrap_or_default();
        Ok(Extension { segment, origin: bounds.start.0, end: bounds.end.0, tracks: Vec::new() })
    }

    /// Moves the index to its destination. `version` names the code that wrote it; `Capture::open` refuses any other.
    pub fn publish(self, extensions: Vec<Extension>, derived: Vec<u8>, version: &str) -> Result<Capture> {
        let mut manifest = self.capture.into_manifest();
        for extension in extensions {
            manifest.segments.push(extension.segment.finish()?.1);
            for (track, nested) in extension.tracks {
                let id = manifest.push_track(track, nested.lanes);
                manifest.tracks[id.index()].names = nested.names;
            }
        }
        manifest.derived = derived;
        keys::assign(&mut manifest);
        manifest.build = new_build()?;
        manifest.write(self.folder.path(), version)?;
        let capture = Capture::from_manifest(self.folder.path(), manifest)?;
        match std::fs::rename(self.folder.path(), &self.destination) {
            Ok(()) => {
                let _ = self.folder.keep();
                Ok(capture)
            }
            // Another import of the same capture has just won the race, so its index is used instead.
            Err(error) => Capture::open(&self.destination, version).map_err(|_| error.into()),
        }
    }
}
