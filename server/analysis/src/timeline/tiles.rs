//! An open capture with its outline, which tiles and the viewer's first request share.

use super::labels::Labels;
use super::outline::outline;
use super::pattern::Pattern;
use crate::reasons::{frame_cause, frame_color};
use std::path::Path;
use std::rc::Rc;
use std::sync::OnceLock;
use tracedock_capture::{Attributes, Capture, Jank, Lane, Owner, Result, SliceKind, StringId, TileLabels};
use tracedock_shared::color::color_of_name;
use tracedock_shared::text::shortened;
use tracedock_shared::tile::{TileBatch, TileKey};
use tracedock_shared::timeline::{LaneId, Outline};

/// No screen shows more of a name than this.
const MAX_LABEL_CHARS: usize = 400;

pub struct Timeline {
    capture: Capture,
    outline: OnceLock<Outline>,
}

impl From<Capture> for Timeline {
    fn from(capture: Capture) -> Self {
        Self { capture, outline: OnceLock::new() }
    }
}

impl std::ops::Deref for Timeline {
    type Target = Capture;

    fn deref(&self) -> &Capture {
        &self.capture
    }
}

impl Timeline {
    pub fn open(folder: &Path, version: &str) -> Result<Self> {
        Capture::open(folder, version).map(Self::from)
    }

    pub fn outline(&self) -> Result<&Outline> {
        if let Some(known) = self.outline.get() {
            return Ok(known);
        }
        let outline = outline(&self.capture)?;
        Ok(self.outline.get_or_init(|| outline))
    }

    /// Keys of lanes that do not exist are left out.
    pub fn tiles(&self, keys: impl IntoIterator<Item = TileKey>) -> Result<TileBatch> {
        let is_stored = |key: &TileKey| (key.lane.0 as usize) < self.capture.manifest().lanes.len();
        let (stored, summed): (Vec<_>, Vec<_>) = keys.into_iter().partition(is_stored);
        let mut batch = self.capture.tiles(stored, self)?;
        for key in summed {
            if let Some(lanes) = self.lanes_summed_in(self.outline()?, key.lane) {
                batch.tiles.push((key, self.capture.activity_tile(key, lanes)?));
            }
        }
        Ok(batch)
    }

    pub fn matching_tiles(
        &self,
        keys: impl IntoIterator<Item = TileKey>,
        pattern: &Pattern,
    ) -> Result<TileBatch> {
        self.capture.matching_tiles(keys, &pattern.query_in(&self.capture)?, self)
    }

    /// For the lane of a folded group or rank, or for one of the minimap's two.
    fn lanes_summed_in(&self, outline: &Outline, activity: LaneId) -> Option<Vec<&Lane>> {
        let manifest = self.capture.manifest();
        let stored = |lane: &LaneId| &manifest.lanes[lane.0 as usize];
        if let Some(group) = outline.groups.iter().find(|group| group.activity == activity) {
            return Some(group.tracks.iter().flat_map(|track| &track.lanes).map(stored).collect());
        }
        if let Some(rank) = outline.ranks.iter().position(|rank| rank.activity == activity) {
            let own = outline
                .timed_tracks()
                .filter(|track| track.rank == Some(rank))
                .flat_map(|track| &track.lanes);
            let others = own.filter(|lane| !outline.ranks[rank].summary.lanes.contains(lane)).map(stored);
            return Some(others.filter(|lane| lane.kinds.has_gpu_work()).collect());
        }
        let wants_gpus = outline.activity.iter().position(|lane| *lane == activity)? == 0;
        let all = outline.timed_tracks().flat_map(|track| &track.lanes).map(stored);
        Some(
            all.filter(|lane| matches!(manifest.track(lane.track).owner, Owner::Gpu(_)) == wants_gpus)
                .collect(),
        )
    }
}

impl TileLabels for Timeline {
    fn label(&self, name: Option<StringId>, kind: SliceKind, is_gap: bool) -> Result<(Rc<str>, u8)> {
        let label = if is_gap { self.capture.gap_label(name)? } else { self.capture.label(name, kind)? };
        Ok((shortened(&label.text, MAX_LABEL_CHARS).into(), label.color))
    }

    fn color(&self, name: Option<StringId>) -> Result<u8> {
        Ok(color_of_name(self.capture.name(name)?))
    }

    fn frame_label(&self, name: Option<StringId>, attributes: &Attributes) -> Result<(Rc<str>, u8)> {
        let jank = attributes.jank.unwrap_or(Jank::Idle);
        let mut text = self.capture.name(name)?.to_owned();
        if jank.is_late() {
            text += &format!(" · {}", frame_cause(jank, self.capture.name(attributes.jank_type)?));
        }
        Ok((text.into(), frame_color(jank)))
    }

    fn frame_color(&self, jank: Jank) -> u8 {
        frame_color(jank)
    }
}
