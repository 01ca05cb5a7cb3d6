//! Sums lanes up into one, for a folded group and for the minimap.

use super::capture::Capture;
use crate::manifest::Lane;
use crate::manifest::slice_column::{COUNT, DUR, TS};
use crate::model::Content;
use tracedock_shared::tile::{BUCKET_BITS, CounterItem, Tile, TileKey};
use tracedock_store::Result;

/// What a counter that is not zero adds, where there are no slices to show.
const COUNTER_WEIGHT: f64 = 0.1;

/// A slice below one part in so many of a bucket counts in the bucket where it starts. Reading how far it reaches
/// would touch the whole lane, and change less than a pixel.
const SHORT_PART: i64 = 32;

struct Sums {
    key: TileKey,
    /// `None` where nothing happened, which an instant tells from no time.
    buckets: [Option<f64>; 1 << BUCKET_BITS],
}

impl Sums {
    fn add(&mut self, at: i64, share: f64) {
        let bucket = (at - self.key.span().start) >> self.key.level;
        if let Some(sum) = usize::try_from(bucket).ok().and_then(|bucket| self.buckets.get_mut(bucket)) {
            *sum.get_or_insert(0.0) += share;
        }
    }

    fn cover(&mut self, start: i64, end: i64) {
        let (span, width) = (self.key.span(), 1_i64 << self.key.level);
        let (mut at, end) = (start.max(span.start), end.min(span.end));
        while at < end {
            let next = (at - at % width).saturating_add(width).min(end);
            self.add(at, (next - at) as f64 / width as f64);
            at = next;
        }
    }
}

impl Capture {
    /// Of these lanes, only the most telling are summed up: GPU work before other slices, and those before counters.
    pub fn activity_tile(&self, key: TileKey, mut lanes: Vec<&Lane>) -> Result<Tile> {
        let origin = self.manifest.bounds.unwrap_or_default().start.0;
        let content = |lane: &Lane| &self.manifest.track(lane.track).content;
        let weight = |lane: &Lane| match content(lane) {
            _ if lane.kinds.has_gpu_work() => 4,
            Content::Slices(_) | Content::Sched { .. } => 3,
            Content::Ranges(_) | Content::StackSamples => 2,
            Content::Counter(_) => 1,
            _ => 0,
        };
        let best = lanes.iter().map(|lane| weight(lane)).max().unwrap_or(0).max(1);
        lanes.retain(|lane| lane.depth == 0 && weight(lane) == best);
        let mut sums = Sums { key, buckets: [None; _] };
        for lane in lanes {
            match content(lane) {
                Content::Counter(_) => self.add_samples(lane, origin, &mut sums)?,
                _ => self.add_slices(lane, origin, &mut sums)?,
            }
        }
        let item = |(bucket, sum): (i64, Option<f64>)| {
            let at = key.span().start.saturating_add(bucket << key.level);
            Some(CounterItem { at, count: 2, min: 0.0, max: sum?, held: 0.0 })
        };
        Ok(Tile::Counter((0..).zip(sums.buckets).filter_map(item).collect()))
    }

    fn add_slices(&self, lane: &Lane, origin: i64, sums: &mut Sums) -> Result<()> {
        let mut table = self.table::<COUNT>(lane.table);
        let (rows, buckets) = self.slice_buckets(lane, sums.key, origin, &mut table)?;
        if let Some(before) = rows.start.checked_sub(1).map(|row| table.row(row)).transpose()? {
            sums.cover(before[TS] - origin, before[TS] + before[DUR] - origin);
        }
        let width = 1_i64 << sums.key.level;
        for bucket in buckets {
            if bucket.summary.longest < width / SHORT_PART {
                sums.add(bucket.start, bucket.summary.busy as f64 / width as f64);
                continue;
            }
            // Only a bucket's last slice can reach beyond it.
            let last = table.row(bucket.rows.end - 1)?;
            sums.add(bucket.start, (bucket.summary.busy - last[DUR]) as f64 / width as f64);
            sums.cover(last[TS] - origin, last[TS] + last[DUR] - origin);
        }
        Ok(())
    }

    fn add_samples(&self, lane: &Lane, origin: i64, sums: &mut Sums) -> Result<()> {
        if let Tile::Counter(items) = self.counter_tile::<false>(lane, sums.key, origin)? {
            let weight =
                |item: &CounterItem| if item.max == 0.0 && item.min == 0.0 { 0.0 } else { COUNTER_WEIGHT };
            items.iter().for_each(|item| sums.add(item.at, weight(item)));
        }
        Ok(())
    }
}
