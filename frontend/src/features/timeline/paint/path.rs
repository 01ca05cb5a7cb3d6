//! Lights the critical path: all else is dimmed, and a line in the colour of its cause runs under each part of it.

use super::painter::Painter;
use crate::features::timeline::state::AXIS_HEIGHT;
use tracedock_shared::diagnosis::{PathMark, PathMarks};
use tracedock_shared::layout::{Item, Layout, Row};

const DIM_OPACITY: f64 = 0.72;
const LINE_PX: f64 = 3.0;

/// A row that folds tracks away has their marks.
fn marks_on(layout: &Layout, row: &Row, all: &PathMarks) -> Vec<PathMark> {
    let tracks = layout.group(row).map_or(&[][..], |group| &group.tracks);
    let keys: Vec<_> = match row.item {
        Item::Track { .. } => vec![&row.key],
        Item::Rank { rank, is_open: false } => layout
            .outline()
            .timed_tracks()
            .filter(|track| track.rank == Some(rank))
            .map(|track| &track.key)
            .collect(),
        Item::Group { is_open: false, .. } => tracks.iter().map(|track| &track.key).collect(),
        Item::Quiet { is_open: false, .. } => {
            tracks.iter().filter(|track| track.quiet).map(|track| &track.key).collect()
        }
        _ => Vec::new(),
    };
    let is_own = |key: &&String| **key == row.key || layout.row_of(key).is_none();
    let mut marks: Vec<_> =
        keys.into_iter().filter(is_own).filter_map(|key| all.get(key)).flatten().copied().collect();
    marks.sort_by_key(|mark| mark.0);
    marks
}

impl Painter<'_> {
    /// The left and the right edge, if the mark is in view.
    fn edges(&self, PathMark(start, end, _): PathMark) -> Option<(f64, f64)> {
        let left = self.viewport.px_from_offset(start).max(0.0);
        let right = self.viewport.px_from_offset(end).min(self.viewport.width);
        if left < right { Some((left, right)) } else { None }
    }

    fn path_line<'m>(&self, marks: impl Iterator<Item = &'m PathMark>, top: f64, height: f64) {
        let mut kind = None;
        for mark in marks {
            let Some((left, right)) = self.edges(*mark) else { continue };
            if kind.replace(mark.2) != Some(mark.2) {
                self.set_fill(self.theme.path[mark.2 as usize], 1.0);
            }
            self.rect(left, top, right - left, height);
        }
    }

    pub fn path_on_tracks(&self, layout: &Layout, rows: &[&Row], all: &PathMarks) {
        let width = self.viewport.width;
        for row in rows {
            let marks = marks_on(layout, row, all);
            let top = self.top_of(row);
            let is_heading = matches!(row.item, Item::Group { .. } | Item::Rank { is_open: true, .. });
            self.set_fill(if is_heading { self.theme.band } else { self.theme.background }, DIM_OPACITY);
            let mut lit_until = 0.0_f64;
            for (left, right) in marks.iter().filter_map(|mark| self.edges(*mark)).chain([(width, width)]) {
                if self.snap(left) > self.snap(lit_until) {
                    self.rect(lit_until, top, left - lit_until, row.height - 1.0);
                }
                lit_until = lit_until.max(right);
            }
            self.path_line(marks.iter(), top + row.height - LINE_PX, LINE_PX);
        }
    }

    /// So that the path shows even where its tracks are out of view.
    pub fn path_on_axis(&self, all: &PathMarks) {
        self.path_line(all.values().flatten(), AXIS_HEIGHT - 2.0 * LINE_PX, 2.0 * LINE_PX);
    }
}
