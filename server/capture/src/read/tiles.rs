//! Makes tiles from a lane's pyramid and, where it is sparse, from its rows.

use super::capture::Capture;
use super::query::SliceQuery;
use crate::args::ArgsId;
use crate::attributes::Attributes;
use crate::jank::Jank;
use crate::manifest::Lane;
use crate::manifest::slice_column::{ARGS, COUNT, DUR, FLAGS, NAME, TS, UNENDED};
use crate::model::{Content, SliceKind};
use crate::role::Role;
use crate::strings::StringId;
use foldhash::HashMap;
use std::ops::Range;
use std::rc::Rc;
use tracedock_shared::tile::{CounterItem, SliceItem, Tile, TileBatch, TileKey};
use tracedock_store::pyramid::{self, SampleSummary, SliceSummary, Summary};
use tracedock_store::{Result, Table};

/// Says how slices are shown. Each name of a batch is asked for once.
pub trait TileLabels {
    /// The text and the colour.
    fn label(&self, name: Option<StringId>, kind: SliceKind, is_gap: bool) -> Result<(Rc<str>, u8)>;
    fn color(&self, name: Option<StringId>) -> Result<u8>;
    /// The same for a frame, which is shown by how it reached the display.
    fn frame_label(&self, name: Option<StringId>, attributes: &Attributes) -> Result<(Rc<str>, u8)>;
    fn frame_color(&self, jank: Jank) -> u8;
}

/// The rows that start in one bucket of a tile.
pub(super) struct Bucket<S> {
    pub start: i64,
    pub rows: Range<u64>,
    pub summary: S,
}

struct Names<'a> {
    labels: &'a dyn TileLabels,
    /// Whether the lane at hand holds a GPU's gaps.
    is_gap: bool,
    list: Vec<(Rc<str>, u8)>,
    places: HashMap<(i64, SliceKind, bool), u32>,
    colors: HashMap<i64, u8>,
}

impl<'a> Names<'a> {
    fn new(labels: &'a dyn TileLabels) -> Self {
        Self {
            labels,
            is_gap: false,
            list: Vec::new(),
            places: HashMap::default(),
            colors: HashMap::default(),
        }
    }
}

impl Capture {
    /// Keys of lanes that do not exist are left out.
    pub fn tiles(
        &self,
        keys: impl IntoIterator<Item = TileKey>,
        labels: &dyn TileLabels,
    ) -> Result<TileBatch> {
        let mut names = Names::new(labels);
        let mut tiles = Vec::new();
        let start = self.manifest.bounds.unwrap_or_default().start.0;
        for key in keys {
            let Some(lane) = self.manifest.lanes.get(key.lane.0 as usize) else { continue };
            let content = &self.manifest.track(lane.track).content;
            names.is_gap = *content == Content::Idle;
            let tile = match content {
                Content::Counter(spec) if spec.looks_backwards => self.counter_tile::<true>(lane, key, start),
                Content::Counter(_) => self.counter_tile::<false>(lane, key, start),
                Content::Measurement(_) => self.counter_tile::<false>(lane, key, 0),
                _ => self.slice_tile(lane, key, start, &mut names),
            };
            tiles.push((key, tile?));
        }
        Ok(TileBatch { names: names.list, tiles })
    }

    /// Tiles with only the slices that match: the first and the last of each bucket, which fill its pixel.
    pub fn matching_tiles(
        &self,
        keys: impl IntoIterator<Item = TileKey>,
        wanted: &SliceQuery,
        labels: &dyn TileLabels,
    ) -> Result<TileBatch> {
        let mut names = Names::new(labels);
        let mut tiles = Vec::new();
        let (origin, mut may_match) = (self.manifest.bounds.unwrap_or_default().start.0, HashMap::default());
        for key in keys {
            let Some(lane) = self.manifest.lanes.get(key.lane.0 as usize) else { continue };
            if let std::collections::hash_map::Entry::Vacant(unknown) = may_match.entry(lane.track) {
                unknown.insert(wanted.may_match(self, lane.track)?);
            }
            let found = if may_match[&lane.track] {
                self.matching_rows(lane, key, origin, wanted)?
            } else {
                Vec::new()
            };
            let items = found.into_iter().map(|row| self.slice_item(row, origin, &mut names));
            tiles.push((key, Tile::Slices(items.collect::<Result<_>>()?)));
        }
        Ok(TileBatch { names: names.list, tiles })
    }

    fn matching_rows(
        &self,
        lane: &Lane,
        key: TileKey,
        origin: i64,
        wanted: &SliceQuery,
    ) -> Result<Vec<[i64; COUNT]>> {
        let (mut table, mut found) = (self.table::<COUNT>(lane.table), Vec::new());
        let (rows, buckets) = self.slice_buckets(lane, key, origin, &mut table)?;
        let mut slices = self.slices();
        let before = rows.start.saturating_sub(1)..rows.start;
        for rows in [before].into_iter().chain(buckets.into_iter().map(|bucket| bucket.rows)) {
            let mut row = rows.start;
            while row < rows.end {
                if slices.is_match(key.lane.0 as usize, row, wanted)? {
                    found.push(table.row(row)?);
                    row = row.max(rows.end.saturating_sub(2));
                }
                row += 1;
            }
        }
        Ok(found)
    }

    pub(super) fn slice_buckets(
        &self,
        lane: &Lane,
        key: TileKey,
        origin: i64,
        table: &mut Table<COUNT>,
    ) -> Result<(Range<u64>, Vec<Bucket<SliceSummary>>)> {
        self.buckets(lane, key, origin, table, |table, row| {
            Ok(SliceSummary::of(table.value(row, DUR)?, table.value(row, NAME)?))
        })
    }

    /// Returns the tile's rows, and its buckets that are not empty.
    fn buckets<const N: usize, S: Summary>(
        &self,
        lane: &Lane,
        key: TileKey,
        origin: i64,
        table: &mut Table<N>,
        summarise: impl Fn(&mut Table<N>, u64) -> Result<S>,
    ) -> Result<(Range<u64>, Vec<Bucket<S>>)> {
        let span = key.span();
        let rows = table.lower_bound(origin.saturating_add(span.start))?
            ..table.lower_bound(origin.saturating_add(span.end))?;
        let stored_level = key.level / 2;
        let stored = lane.pyramid.iter().find(|(level, _)| *level == stored_level).map(|(_, table)| *table);
        let mut crowded = self.table::<{ pyramid::COLUMNS }>(stored.unwrap_or_default());
        let mut next_crowded = crowded.lower_bound(span.start >> (2 * stored_level))?;
        let mut buckets: Vec<Bucket<S>> = Vec::new();
        let mut row = rows.start;
        while row < rows.end {
            let (offset, count, summary) =
                if next_crowded < crowded.rows() && crowded.value(next_crowded, 1)? == row as i64 {
                    let [bucket, _, count, a, b, c] = crowded.row(next_crowded)?;
                    next_crowded += 1;
                    (bucket << (2 * stored_level), count as u64, S::from_cells([a, b, c]))
                } else {
                    (table.value(row, TS)? - origin, 1, summarise(table, row)?)
                };
            let start = offset >> key.level << key.level;
            match buckets.last_mut().filter(|bucket| bucket.start == start) {
                Some(bucket) => {
                    (bucket.rows.end, bucket.summary) = (row + count, bucket.summary.then(summary))
                }
                None => buckets.push(Bucket { start, rows: row..row + count, summary }),
            }
            row += count;
        }
        Ok((rows, buckets))
    }

    fn slice_tile(&self, lane: &Lane, key: TileKey, origin: i64, names: &mut Names) -> Result<Tile> {
        let mut table = self.table::<COUNT>(lane.table);
        let (rows, buckets) = self.slice_buckets(lane, key, origin, &mut table)?;
        let mut items = Vec::new();
        if let Some(before) = rows.start.checked_sub(1).map(|row| table.row(row)).transpose()?
            && before[TS] + before[DUR] - origin > key.span().start
        {
            items.push(self.slice_item(before, origin, names)?);
        }
        let width = 1_i64 << key.level;
        let has_frames =
            Role::ALL.into_iter().any(|role| role.is_in_frame_timeline() && lane.roles.contains(role));
        for Bucket { start, mut rows, mut summary } in buckets {
            // A lane has no overlaps, so only a bucket's last slice can be longer than the bucket.
            let long = (summary.longest >= width).then(|| table.row(rows.end - 1)).transpose()?;
            if let Some(long) = long {
                rows.end -= 1;
                summary.busy -= long[DUR];
                summary.longest_name = table.value(rows.start, NAME)?;
            }
            match rows.end - rows.start {
                0 => {}
                1 => items.push(self.slice_item(table.row(rows.start)?, origin, names)?),
                count => {
                    let busy = (summary.busy as f64 / width as f64 * 255.0).round() as u8;
                    let color = if has_frames {
                        names.labels.frame_color(self.worst_jank(&mut table, rows)?)
                    } else {
                        self.color(summary.longest_name, names)?
                    };
                    items.push(SliceItem::Many { start, count, busy, color });
                }
            }
            items.extend(long.map(|long| self.slice_item(long, origin, names)).transpose()?);
        }
        Ok(Tile::Slices(items))
    }

    /// One late frame must show among any number of others.
    fn worst_jank(&self, table: &mut Table<COUNT>, rows: Range<u64>) -> Result<Jank> {
        let mut worst = Jank::OnTime;
        for row in rows {
            let jank = self.attributes_in(&[ArgsId(table.value(row, ARGS[0])?)])?.jank;
            worst = worst.max(jank.unwrap_or(Jank::Idle));
        }
        Ok(worst)
    }

    fn color(&self, name: i64, names: &mut Names) -> Result<u8> {
        if let Some(color) = names.colors.get(&name) {
            return Ok(*color);
        }
        let color = names.labels.color(StringId::from_cell(name))?;
        Ok(*names.colors.entry(name).or_insert(color))
    }

    fn slice_item(&self, row: [i64; COUNT], origin: i64, names: &mut Names) -> Result<SliceItem> {
        let next_place = names.list.len() as u32;
        let kind = SliceKind::from_cell(row[FLAGS]);
        let name_id = StringId::from_cell(row[NAME]);
        let name = if Role::from_flags(row[FLAGS]).is_in_frame_timeline() {
            names
                .list
                .push(names.labels.frame_label(name_id, &self.attributes_in(&[ArgsId(row[ARGS[0]])])?)?);
            next_place
        } else {
            let place = *names.places.entry((row[NAME], kind, names.is_gap)).or_insert(next_place);
            if place == next_place {
                names.list.push(names.labels.label(name_id, kind, names.is_gap)?);
            }
            place
        };
        Ok(SliceItem::One {
            start: row[TS] - origin,
            dur: row[DUR],
            name,
            unended: row[FLAGS] & UNENDED != 0,
        })
    }

    pub(super) fn counter_tile<const BACKWARDS: bool>(
        &self,
        lane: &Lane,
        key: TileKey,
        origin: i64,
    ) -> Result<Tile> {
        let mut table = self.table::<2>(lane.table);
        let value = |bits: i64| f64::from_bits(bits as u64);
        let summarise =
            |table: &mut Table<2>, row| Ok(SampleSummary::<BACKWARDS>::of(value(table.value(row, 1)?)));
        let (rows, buckets) = self.buckets(lane, key, origin, &mut table, summarise)?;
        let mut single = |row| {
            let [ts, bits] = table.row(row)?;
            Ok(CounterItem {
                at: ts - origin,
                count: 1,
                min: value(bits),
                max: value(bits),
                held: value(bits),
            })
        };
        let mut items: Vec<Result<CounterItem>> =
            rows.start.checked_sub(1).map(&mut single).into_iter().collect();
        for Bucket { start, rows, summary: SampleSummary { min, max, held } } in buckets {
            let count = rows.end - rows.start;
            items.push(if count == 1 {
                single(rows.start)
            } else {
                Ok(CounterItem { at: start, count, min, max, held })
            });
        }
        items.extend((rows.end < lane.rows()).then(|| single(rows.end)));
        items.into_iter().collect::<Result<_>>().map(Tile::Counter)
    }
}
