//! Which rows the timeline has, and where.

use crate::arrangement::{Arrangement, QUIET_SUFFIX};
use crate::folding::Folder;
use crate::timeline::{Group, Outline, RankRow, Track};
use crate::view::{ScrollAnchor, ViewState};
use std::collections::{HashMap, HashSet};
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

pub const LANE_HEIGHT: f64 = 18.0;
/// Above a track's first lane, and below its last.
pub const TRACK_PADDING: f64 = 3.0;
pub const TRACK_HEIGHTS: RangeInclusive<f64> = 20.0..=2000.0;
const GROUP_HEIGHT: f64 = 22.0;
/// With more ranks than this, a folded one gets the height of a single lane.
const ROOMY_RANKS: usize = 8;
const COUNTER_HEIGHT: f64 = 38.0;
/// Pinned tracks that take more of the room than this scroll like the others.
const MAX_PINNED_SHARE: f64 = 0.7;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Item {
    Rank {
        rank: usize,
        is_open: bool,
    },
    Group {
        group: usize,
        is_open: bool,
    },
    Track {
        group: usize,
        track: usize,
    },
    /// Shows or hides a group's quiet tracks.
    Quiet {
        group: usize,
        count: usize,
        is_open: bool,
    },
    /// A pinned SQL result.
    Result(usize),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Row {
    pub key: String,
    pub item: Item,
    pub top: f64,
    pub height: f64,
    pub is_pinned: bool,
}

impl Row {
    pub fn lane_height(&self, track: &Track) -> f64 {
        (self.height - 2.0 * TRACK_PADDING) / track.lanes.len().max(1) as f64
    }
}

/// Tracks that the layout must not fold away.
#[derive(Default)]
pub struct ForcedTracks<'a> {
    /// Shown whatever the user has closed, hidden or filtered.
    pub highlighted: Option<&'a str>,
    /// The tracks that a rule failed on.
    pub failed: HashSet<&'a str>,
}

pub struct Layout {
    outline: Arc<Outline>,
    results: Vec<Track>,
    rows: Vec<Row>,
    by_key: HashMap<String, usize>,
    pub height: f64,
    pinned_height: f64,
}

pub fn natural_height(track: &Track) -> f64 {
    if track.counter.is_some() && track.count > 0 {
        COUNTER_HEIGHT
    } else {
        track.lanes.len().max(1) as f64 * LANE_HEIGHT + 2.0 * TRACK_PADDING
    }
}

impl Layout {
    pub fn new(
        outline: Arc<Outline>,
        results: Vec<Track>,
        arranged: &Arrangement,
        forced: &ForcedTracks,
    ) -> Self {
        let mut items: Vec<_> = (0..results.len()).map(Item::Result).collect();
        items.extend(arranged.pinned.iter().filter_map(|key| {
            let within = |(group, own): (usize, &Group)| {
                Some(Item::Track { group, track: own.tracks.iter().position(|track| track.key == *key)? })
            };
            outline.groups.iter().enumerate().find_map(within)
        }));
        let pinned_count = items.len();
        items.extend(Folder::new(&outline, arranged, forced).items());
        let rows = Vec::with_capacity(items.len());
        let by_key = HashMap::with_capacity(items.len());
        let mut layout = Self { outline, results, rows, by_key, height: 0.0, pinned_height: 0.0 };
        for (index, item) in items.into_iter().enumerate() {
            layout.add(item, index < pinned_count, arranged);
        }
        layout
    }

    fn add(&mut self, item: Item, is_pinned: bool, arranged: &Arrangement) {
        let key = match item {
            Item::Rank { rank, .. } => self.outline.ranks[rank].summary.key.clone(),
            Item::Group { group, .. } => self.outline.groups[group].key.clone(),
            Item::Quiet { group, .. } => format!("{}{QUIET_SUFFIX}", self.outline.groups[group].key),
            _ => self.track_of(item).map(|track| track.key.clone()).unwrap_or_default(),
        };
        let chosen = arranged.heights.iter().find(|(known, _)| *known == key);
        let height = self.track_of(item).map_or(GROUP_HEIGHT, |track| {
            let is_squeezed = matches!(item, Item::Rank { .. }) && self.outline.ranks.len() > ROOMY_RANKS;
            let natural = if is_squeezed { LANE_HEIGHT + 2.0 * TRACK_PADDING } else { natural_height(track) };
            chosen.map_or(natural, |(_, height)| {
                f64::from(*height).clamp(*TRACK_HEIGHTS.start(), *TRACK_HEIGHTS.end())
            })
        });
        if self.by_key.contains_key(&key) {
            return;
        }
        self.by_key.insert(key.clone(), self.rows.len());
        self.rows.push(Row { key, item, top: self.height, height, is_pinned });
        self.height += height;
        if is_pinned {
            self.pinned_height = self.height;
        }
    }

    fn track_of(&self, item: Item) -> Option<&Track> {
        match item {
            Item::Track { group, track } => Some(&self.outline.groups[group].tracks[track]),
            Item::Rank { rank, is_open: false } => Some(&self.outline.ranks[rank].summary),
            Item::Result(index) => Some(&self.results[index]),
            _ => None,
        }
    }

    /// What is drawn in the row: a track, or the summary of a folded rank.
    pub fn track(&self, row: &Row) -> Option<&Track> {
        self.track_of(row.item)
    }

    pub fn group(&self, row: &Row) -> Option<&Group> {
        match row.item {
            Item::Group { group, .. } | Item::Track { group, .. } | Item::Quiet { group, .. } => {
                Some(&self.outline.groups[group])
            }
            Item::Rank { .. } | Item::Result(_) => None,
        }
    }

    /// The rank that the row stands for, or lies within.
    pub fn rank(&self, row: &Row) -> Option<&RankRow> {
        let rank = match row.item {
            Item::Rank { rank, .. } => Some(rank),
            Item::Group { .. } | Item::Quiet { .. } => self.group(row)?.rank(),
            Item::Track { .. } | Item::Result(_) => self.track(row)?.rank,
        };
        self.outline.ranks.get(rank?)
    }

    pub fn outline(&self) -> &Outline {
        &self.outline
    }

    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    pub fn row_of(&self, key: &str) -> Option<&Row> {
        self.by_key.get(key).map(|index| &self.rows[*index])
    }

    /// The track's row or, where that is folded away, its group's or its rank's.
    pub fn row_for(&self, track: &str) -> Option<&Row> {
        let has_track = |group: &&Group| group.tracks.iter().any(|own| own.key == track);
        let of_group = || self.row_of(&self.outline.groups.iter().find(has_track)?.key);
        let of_rank = || self.row_of(&self.outline.rank_of(track)?.summary.key);
        let of_folded_rank = || of_rank().filter(|row| self.track(row).is_some());
        self.row_of(track).or_else(of_folded_rank).or_else(of_group).or_else(of_rank)
    }

    /// The nearest row above or below with which this one can change places.
    pub fn neighbour(&self, key: &str, is_below: bool) -> Option<&Row> {
        let index = *self.by_key.get(key)?;
        let own = &self.rows[index];
        let is_sibling = |other: &&Row| match (own.item, other.item) {
            _ if own.is_pinned != other.is_pinned => false,
            _ if !own.is_pinned && self.rank(own) != self.rank(other) => false,
            (Item::Group { .. }, Item::Group { .. }) => true,
            (Item::Track { group, .. }, Item::Track { group: other, .. }) => own.is_pinned || group == other,
            _ => false,
        };
        if is_below {
            self.rows[index + 1..].iter().find(is_sibling)
        } else {
            self.rows[..index].iter().rfind(is_sibling)
        }
    }

    pub fn rows_in(&self, pixels: Range<f64>) -> &[Row] {
        let first = self.rows.partition_point(|row| row.top + row.height <= pixels.start);
        &self.rows[first..self.rows.partition_point(|row| row.top <= pixels.end).max(first)]
    }

    /// The keys of what these rows show: a group's where that is all of it, to keep links short.
    pub fn keys_in(&self, pixels: Range<f64>) -> Vec<String> {
        let rows = self.rows_in(pixels);
        let keys_of = |rows: &[Row]| -> Vec<String> {
            let tracks = rows.iter().filter(|row| matches!(row.item, Item::Track { .. }));
            match (rows[0].item, self.group(&rows[0])) {
                (Item::Rank { is_open: false, .. }, _) => vec![rows[0].key.clone()],
                (Item::Group { is_open, .. }, Some(group))
                    if !is_open || tracks.clone().count() == group.tracks.len() =>
                {
                    vec![group.key.clone()]
                }
                _ => tracks.map(|row| row.key.clone()).collect(),
            }
        };
        rows.chunk_by(|_, next| !matches!(next.item, Item::Group { .. } | Item::Rank { .. }))
            .flat_map(keys_of)
            .collect()
    }

    /// How much at the top stays in place while the rest scrolls.
    pub fn fixed_height(&self, visible: f64) -> f64 {
        if self.pinned_height <= MAX_PINNED_SHARE * visible { self.pinned_height } else { 0.0 }
    }

    /// How far below the top of the view a position is.
    pub fn shown_at(&self, y: f64, scroll: f64, visible: f64) -> f64 {
        if y < self.fixed_height(visible) { y } else { y - scroll }
    }

    /// The opposite of `shown_at`.
    pub fn position_at(&self, shown_y: f64, scroll: f64, visible: f64) -> f64 {
        if shown_y < self.fixed_height(visible) { shown_y } else { shown_y + scroll }
    }

    /// The rows in view, each with where it is shown. Those that stay in place come last, and cover the others.
    pub fn rows_shown(&self, scroll: f64, visible: f64) -> impl Iterator<Item = (&Row, f64)> {
        let fixed = self.fixed_height(visible);
        let rows =
            self.rows_in(fixed + scroll..scroll + visible).iter().chain(self.rows_in(0.0..fixed - 0.5));
        rows.map(move |row| (row, self.shown_at(row.top, scroll, visible)))
    }

    pub fn anchor_at(&self, scroll: f64, visible: f64) -> Option<ScrollAnchor> {
        let y = (scroll.max(0.0) + self.fixed_height(visible)).min((self.height - 1.0).max(0.0));
        let row = self.rows_in(y..y).first()?;
        Some(ScrollAnchor { key: row.key.clone(), offset_px: (y - row.top).round() as u32 })
    }

    /// The top and bottom of a track's lane.
    pub fn lane_extent(&self, track: &str, lane: u32) -> Option<Range<f64>> {
        let row = self.row_for(track)?;
        Some(match self.track(row).filter(|own| own.key == track && own.counter.is_none()) {
            Some(track) => {
                let top = row.top + TRACK_PADDING + f64::from(lane) * row.lane_height(track);
                top..top + row.lane_height(track)
            }
            None => row.top..row.top + row.height,
        })
    }

    /// With no position of its own, a view scrolls to what it points at, and to its rank's or group's name if both fit.
    pub fn scroll_for(&self, view: &ViewState, visible: f64) -> f64 {
        let fixed = self.fixed_height(visible);
        let anchored = view
            .top
            .as_ref()
            .and_then(|top| Some(self.row_of(&top.key)?.top + f64::from(top.offset_px) - fixed));
        let revealing = || {
            let selected = view.selection.as_ref();
            let key = view.highlighted_track.as_ref().or(selected.map(|selection| &selection.track))?;
            let lane = self.lane_extent(key, selected.map_or(0, |selection| selection.lane))?;
            let row = self.row_for(key)?;
            let heading_key =
                self.rank(row).map(|rank| &rank.summary.key).or(self.group(row).map(|group| &group.key))?;
            let heading = self.row_of(heading_key).map_or(0.0, |row| row.top);
            let heading_fits = lane.end + LANE_HEIGHT - heading <= visible - fixed;
            (lane.end + TRACK_PADDING > visible)
                .then(|| if heading_fits { heading } else { lane.start - (visible - fixed) / 3.0 } - fixed)
        };
        anchored.or_else(revealing).unwrap_or(0.0).min(self.height - visible).max(0.0).round()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::timeline::fixtures::outline;

    fn layout(arranged: &Arrangement, forced: &ForcedTracks) -> Layout {
        let outline = outline(&[("gpu", &["queue", "(idle)", "copies"]), ("(daemon)", &["timer", "(log)"])]);
        Layout::new(Arc::new(outline), Vec::new(), arranged, forced)
    }

    fn keys(arranged: &Arrangement, forced: &ForcedTracks) -> String {
        layout(arranged, forced).rows.iter().map(|row| row.key.as_str()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn quiet_tracks_start_folded_unless_a_rule_failed_on_them() {
        assert_eq!(keys(&Arrangement::default(), &ForcedTracks::default()), "gpu queue copies gpu- (daemon)");
        let forced = ForcedTracks { failed: ["(idle)", "(log)"].into(), highlighted: None };
        assert_eq!(keys(&Arrangement::default(), &forced), "gpu queue (idle) copies (daemon) timer (log)");
    }

    #[test]
    fn pins_lead_and_outlast_a_filter_that_looks_into_folded_groups() {
        let pinned = vec!["copies".into(), "gone".into(), "copies".into()];
        let arranged = Arrangement { pinned, filter: "DAEMON log".into(), ..Arrangement::default() };
        assert_eq!(keys(&arranged, &ForcedTracks::default()), "copies (daemon) (log)");
    }

    #[test]
    fn what_is_hidden_comes_back_for_a_link_that_points_at_it() {
        let arranged = Arrangement { hidden: vec!["gpu".into()], ..Arrangement::default() };
        assert_eq!(keys(&arranged, &ForcedTracks::default()), "(daemon)");
        assert_eq!(
            keys(&arranged, &ForcedTracks { highlighted: Some("copies"), ..ForcedTracks::default() }),
            "gpu copies (daemon)"
        );
    }

    #[test]
    fn an_area_names_a_folded_group_and_the_tracks_that_it_covers() {
        let layout = layout(&Arrangement::default(), &ForcedTracks::default());
        assert_eq!(layout.keys_in(50.0..layout.height), ["copies", "(daemon)"]);
    }
}
