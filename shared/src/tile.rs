//! Tiles: what one lane holds in a power-of-two span of time, at most a few items to a bucket.
//!
//! Times here are offsets from the start of the capture. At `level`, a bucket is `2^level` ns wide.

use crate::timeline::LaneId;
use crate::varint;
use std::ops::Range;
use std::rc::Rc;

/// A tile has `2^BUCKET_BITS` buckets.
pub const BUCKET_BITS: u8 = 8;
/// Two tiles of this level cover the longest capture.
pub const MAX_LEVEL: u8 = 62 - BUCKET_BITS;
/// The most tiles that one request may ask for.
pub const MAX_BATCH: usize = 2048;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TileKey {
    pub lane: LaneId,
    pub level: u8,
    pub index: i64,
}

impl TileKey {
    pub fn span(self) -> Range<i64> {
        let width = 1_i64 << (self.level + BUCKET_BITS);
        let start = self.index.saturating_mul(width);
        start..start.saturating_add(width)
    }

    /// The indexes of the tiles of `level` that touch the offsets `first..=last`.
    pub fn indexes(level: u8, first: i64, last: i64) -> Range<i64> {
        let shift = level + BUCKET_BITS;
        (first.max(0) >> shift)..(last >> shift) + 1
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum SliceItem {
    /// One slice, exactly. `name` indexes the names of its batch.
    One { start: i64, dur: i64, name: u32, unended: bool },
    /// The slices that start in one bucket and are shorter than it. `color` is the longest one's, and
    /// `busy` their total time in 255ths of the bucket.
    Many { start: i64, count: u64, busy: u8, color: u8 },
}

impl SliceItem {
    pub fn start(&self) -> i64 {
        match self {
            Self::One { start, .. } | Self::Many { start, .. } => *start,
        }
    }

    pub fn end(&self, level: u8) -> i64 {
        match self {
            Self::One { start, dur, .. } => start.saturating_add(*dur),
            Self::Many { start, .. } => start.saturating_add(1 << level),
        }
    }
}

/// One sample, or those of one bucket. `held` is the value that holds in the gap beside them.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct CounterItem {
    pub at: i64,
    pub count: u64,
    pub min: f64,
    pub max: f64,
    pub held: f64,
}

/// Items are in time order. They include what reaches into the tile from outside: a slice that began
/// earlier, and a counter's nearest sample on each side.
#[derive(Debug, Clone, PartialEq)]
pub enum Tile {
    Slices(Vec<SliceItem>),
    Counter(Vec<CounterItem>),
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct TileBatch {
    /// With their colours.
    pub names: Vec<(Rc<str>, u8)>,
    pub tiles: Vec<(TileKey, Tile)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("The server sent tiles that cannot be read. Reload the page.")]
pub struct TileError;

const TAG_ENDED: u64 = 0;
const TAG_UNENDED: u64 = 1;

impl TileBatch {
    pub fn encode(&self) -> Vec<u8> {
        let mut out = Vec::new();
        varint::write(&mut out, self.names.len() as u64);
        for (name, color) in &self.names {
            varint::write_bytes(&mut out, name.as_bytes());
            out.push(*color);
        }
        for (key, tile) in &self.tiles {
            varint::write(&mut out, key.lane.0.into());
            out.push(key.level);
            varint::write_signed(&mut out, key.index);
            match tile {
                Tile::Slices(items) => encode_slices(&mut out, *key, items),
                Tile::Counter(items) => encode_counter(&mut out, *key, items),
            }
        }
        out
    }

    pub fn decode(mut input: &[u8]) -> Result<Self, TileError> {
        Self::read(&mut input).ok_or(TileError)
    }

    fn read(input: &mut &[u8]) -> Option<Self> {
        let names = (0..varint::read(input)?)
            .map(|_| {
                Some((str::from_utf8(varint::read_bytes(input)?).ok()?.into(), *input.split_off_first()?))
            })
            .collect::<Option<Vec<_>>>()?;
        let mut tiles = Vec::new();
        while !input.is_empty() {
            let lane = LaneId(varint::read(input)?.try_into().ok()?);
            let level = input.split_off_first().copied().filter(|level| *level <= MAX_LEVEL)?;
            let key = TileKey { lane, level, index: varint::read_signed(input)? };
            let header = varint::read(input)?;
            let tile = match header & 1 {
                0 => Tile::Slices(decode_slices(input, key, header >> 1, names.len())?),
                _ => Tile::Counter(decode_counter(input, key, header >> 1)?),
            };
            tiles.push((key, tile));
        }
        Some(Self { names, tiles })
    }
}

// An item opens with its count, or with a tag if it is single. Its time follows, relative to the item
// before it: in buckets if it is a whole bucket, else in nanoseconds.
fn encode_slices(out: &mut Vec<u8>, key: TileKey, items: &[SliceItem]) {
    varint::write(out, (items.len() as u64) << 1);
    let mut previous = key.span().start;
    for item in items {
        match *item {
            SliceItem::One { start, dur, name, unended } => {
                varint::write(out, if unended { TAG_UNENDED } else { TAG_ENDED });
                varint::write_signed(out, start - previous);
                varint::write_signed(out, dur);
                varint::write(out, name.into());
            }
            SliceItem::Many { start, count, busy, color } => {
                varint::write(out, count);
                varint::write_signed(out, (start >> key.level) - (previous >> key.level));
                out.extend([busy, color]);
            }
        }
        previous = item.start();
    }
}

fn decode_slices(input: &mut &[u8], key: TileKey, length: u64, name_count: usize) -> Option<Vec<SliceItem>> {
    let mut previous = key.span().start;
    let mut next_item = || {
        let tag = varint::read(input)?;
        let step = varint::read_signed(input)?;
        let item = if tag <= TAG_UNENDED {
            let dur = varint::read_signed(input)?;
            let name = varint::read(input).filter(|name| *name < name_count as u64)? as u32;
            SliceItem::One { start: previous.checked_add(step)?, dur, name, unended: tag == TAG_UNENDED }
        } else {
            let [busy, color] = varint::read_array(input)?;
            SliceItem::Many { start: bucket_after(previous, step, key.level)?, count: tag, busy, color }
        };
        previous = item.start();
        Some(item)
    };
    (0..length).map(|_| next_item()).collect()
}

// A bucket's values are only drawn, so single precision is enough for them.
fn encode_counter(out: &mut Vec<u8>, key: TileKey, items: &[CounterItem]) {
    varint::write(out, (items.len() as u64) << 1 | 1);
    let mut previous = key.span().start;
    for item in items {
        varint::write(out, item.count);
        if item.count == 1 {
            varint::write_signed(out, item.at - previous);
            out.extend(item.held.to_le_bytes());
        } else {
            varint::write_signed(out, (item.at >> key.level) - (previous >> key.level));
            out.extend(
                [item.min, item.max, item.held].iter().flat_map(|value| (*value as f32).to_le_bytes()),
            );
        }
        previous = item.at;
    }
}

fn decode_counter(input: &mut &[u8], key: TileKey, length: u64) -> Option<Vec<CounterItem>> {
    let mut previous = key.span().start;
    let mut next_item = || {
        let count = varint::read(input)?;
        let step = varint::read_signed(input)?;
        let item = if count == 1 {
            let value = f64::from_le_bytes(varint::read_array(input)?);
            CounterItem { at: previous.checked_add(step)?, count, min: value, max: value, held: value }
        } else {
            let mut value = || varint::read_array(input).map(|bytes| f64::from(f32::from_le_bytes(bytes)));
            let at = bucket_after(previous, step, key.level)?;
            CounterItem { at, count, min: value()?, max: value()?, held: value()? }
        };
        previous = item.at;
        Some(item)
    };
    (0..length).map(|_| next_item()).collect()
}

fn bucket_after(offset: i64, buckets: i64, level: u8) -> Option<i64> {
    (offset >> level).checked_add(buckets)?.checked_mul(1 << level)
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn batch() -> TileBatch {
        let key = TileKey { lane: LaneId(7), level: 4, index: 2 };
        let slices = vec![
            SliceItem::One { start: 100, dur: 8_100, name: 0, unended: false },
            SliceItem::Many { start: 8_208, count: 3, busy: 200, color: 5 },
            SliceItem::One { start: 8_220, dur: 1 << 40, name: 1, unended: true },
        ];
        let samples = vec![
            CounterItem { at: 5, count: 1, min: 0.1, max: 0.1, held: 0.1 },
            CounterItem { at: 8_192, count: 9, min: -1.0, max: 2.5, held: 2.0 },
        ];
        TileBatch {
            names: vec![("step".into(), 3), ("µ".into(), 20)],
            tiles: vec![
                (key, Tile::Slices(slices)),
                (TileKey { lane: LaneId(8), ..key }, Tile::Counter(samples)),
            ],
        }
    }

    #[test]
    fn a_batch_round_trips() {
        assert_eq!(TileBatch::decode(&batch().encode()), Ok(batch()));
    }

    #[test]
    fn a_batch_cut_inside_a_tile_is_refused() {
        let bytes = batch().encode();
        assert_eq!(TileBatch::decode(&bytes[..bytes.len() - 1]), Err(TileError));
    }

    proptest! {
        #[test]
        fn a_damaged_batch_never_names_what_it_lacks(at: prop::sample::Index, byte: u8) {
            let mut bytes = batch().encode();
            *at.get_mut(&mut bytes) = byte;
            let decoded = TileBatch::decode(&bytes).unwrap_or_default();
            for (_, tile) in &decoded.tiles {
                let Tile::Slices(items) = tile else { continue };
                let is_known = |item: &SliceItem| match item {
                    SliceItem::One { name, .. } => (*name as usize) < decoded.names.len(),
                    SliceItem::Many { .. } => true,
                };
                prop_assert!(items.iter().all(is_known));
            }
        }
    }
}
