//! Which rows there are, and where.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;
use tracedock_shared::timeline::{Group, Outline, Track};
use tracedock_shared::view::{ScrollAnchor, ViewState};

pub const AXIS_HEIGHT: f64 = 28.0;
pub const LANE_HEIGHT: f64 = 18.0;
/// Above a track's first lane, and below its last.
pub const TRACK_PADDING: f64 = 3.0;
const GROUP_HEIGHT: f64 = 22.0;
const COUNTER_HEIGHT: f64 = 38.0;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Row {
    pub top: f64,
    pub height: f64,
    group: usize,
    /// `None` for the group's heading.
    track: Option<usize>,
    pub is_open: bool,
}

#[derive(Clone, PartialEq)]
pub struct Layout {
    outline: Arc<Outline>,
    rows: Vec<Row>,
    pub height: f64,
}

impl Layout {
    /// A group with a track that a rule failed on starts open.
    pub fn new(
        outline: Arc<Outline>,
        opened: &[String],
        closed: &[String],
        highlighted: Option<&str>,
        failed: &HashSet<String>,
    ) -> Self {
        let (mut rows, mut top) = (Vec::new(), 0.0);
        for (index, group) in outline.groups.iter().enumerate() {
            let has = |test: &dyn Fn(&str) -> bool| group.tracks.iter().any(|track| test(&track.key));
            let starts_open =
                !group.folded || opened.contains(&group.key) || has(&|key| failed.contains(key));
            let is_open =
                has(&|key| Some(key) == highlighted) || (starts_open && !closed.contains(&group.key));
            let tracks = group
                .tracks
                .iter()
                .enumerate()
                .filter(|_| is_open)
                .map(|(place, track)| (Some(place), height_of(track)));
            for (track, height) in [(None, GROUP_HEIGHT)].into_iter().chain(tracks) {
                rows.push(Row { top, height, group: index, track, is_open });
                top += height;
            }
        }
        Self { outline, rows, height: top }
    }

    pub fn group(&self, row: &Row) -> &Group {
        &self.outline.groups[row.group]
    }

    pub fn track(&self, row: &Row) -> Option<&Track> {
        row.track.map(|track| &self.group(row).tracks[track])
    }

    pub fn key(&self, row: &Row) -> &str {
        self.track(row).map_or(&self.group(row).key, |track| &track.key)
    }

    pub fn row_of(&self, key: &str) -> Option<&Row> {
        self.rows.iter().find(|row| self.key(row) == key)
    }

    pub fn rows_in(&self, pixels: Range<f64>) -> &[Row] {
        let first = self.rows.partition_point(|row| row.top + row.height <= pixels.start);
        &self.rows[first..self.rows.partition_point(|row| row.top <= pixels.end).max(first)]
    }

    pub fn anchor_at(&self, y: f64) -> Option<ScrollAnchor> {
        let y = y.clamp(0.0, (self.height - 1.0).max(0.0));
        let row = self.rows_in(y..y).first()?;
        Some(ScrollAnchor { key: self.key(row).to_owned(), offset_px: (y - row.top).round() as u32 })
    }

    /// With no position of its own, a view scrolls just so far as to show what it points at.
    pub fn scroll_for(&self, view: &ViewState, visible: f64) -> f64 {
        let anchored =
            view.top.as_ref().and_then(|top| Some(self.row_of(&top.key)?.top + f64::from(top.offset_px)));
        let revealing = || {
            let lane = view.selection.as_ref().map_or(0, |selection| selection.lane);
            let row = self.row_of(
                view.highlighted_track
                    .as_ref()
                    .or(view.selection.as_ref().map(|selection| &selection.track))?,
            )?;
            let y = row.top + f64::from(lane) * LANE_HEIGHT;
            (y + COUNTER_HEIGHT > visible).then(|| (y - visible / 3.0).round())
        };
        anchored.or_else(revealing).unwrap_or(0.0).min(self.height - visible).max(0.0)
    }
}

fn height_of(track: &Track) -> f64 {
    if track.counter.is_some() && track.count > 0 {
        COUNTER_HEIGHT
    } else {
        track.lanes.len() as f64 * LANE_HEIGHT + 2.0 * TRACK_PADDING
    }
}
