//! The cache of tiles, and the requests that fill it.

use crate::api::{self, TileRequest};
use leptos::{prelude::*, task::spawn_local};
use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::rc::Rc;
use tracedock_shared::api::Problem;
use tracedock_shared::tile::{BUCKET_BITS, MAX_BATCH, MAX_LEVEL, Tile, TileBatch, TileKey};
use tracedock_shared::timeline::LaneId;
use web_sys::AbortController;

const MAX_REQUESTS: usize = 4;
const MAX_TILES: usize = 4096;
/// How far below the wanted level a tile may be to stand in for it.
const MAX_FINER: u8 = 2;
/// The status for the tiles of an index that has since been rebuilt.
const GONE: u16 = 410;

pub struct LoadedTile {
    pub level: u8,
    pub tile: Tile,
    /// With their colours.
    pub names: Rc<[(Rc<str>, u8)]>,
    last_used: Cell<u64>,
}

/// A tile, and the part of it that is to be drawn.
pub type ClippedTile = (Range<i64>, Rc<LoadedTile>);

/// Where tiles come from: the capture, its matches for a search, or a pinned result.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Source(usize);

#[derive(Default)]
struct Cache {
    addresses: Vec<String>,
    tiles: HashMap<(Source, TileKey), Rc<LoadedTile>>,
    requests: Vec<(Source, TileRequest, AbortController)>,
    frame: u64,
}

#[derive(Clone, Copy)]
pub struct Tiles {
    cache: StoredValue<Cache, LocalStorage>,
    pub arrived: Trigger,
    pub failure: RwSignal<Option<Problem>>,
}

impl Cache {
    fn get(&self, source: Source, key: TileKey) -> Option<Rc<LoadedTile>> {
        self.tiles.get(&(source, key)).inspect(|tile| tile.last_used.set(self.frame)).cloned()
    }

    /// The tile itself, else a coarser one, else what finer ones there are.
    fn best_available(&self, source: Source, key: TileKey, clipped_tiles: &mut Vec<ClippedTile>) {
        let coarser = (key.level..=MAX_LEVEL).find_map(|level| {
            self.get(source, TileKey { level, index: key.index >> (level - key.level), ..key })
        });
        match coarser {
            Some(tile) => clipped_tiles.push((key.span(), tile)),
            None => self.finer(source, key, MAX_FINER, clipped_tiles),
        }
    }

    fn finer(&self, source: Source, key: TileKey, steps: u8, clipped_tiles: &mut Vec<ClippedTile>) {
        if steps == 0 || key.level == 0 {
            return;
        }
        let level = key.level - 1;
        for half in [0, 1].map(|half| TileKey { level, index: 2 * key.index + half, ..key }) {
            match self.get(source, half) {
                Some(tile) => clipped_tiles.push((half.span(), tile)),
                None => self.finer(source, half, steps - 1, clipped_tiles),
            }
        }
    }

    fn is_requested(&self, (source, key): &(Source, TileKey)) -> bool {
        self.requests.iter().any(|(own, request, _)| {
            own == source
                && request.level == key.level
                && request.indexes.contains(&key.index)
                && request.lanes.contains(&key.lane)
        })
    }

    fn store(&mut self, source: Source, batch: TileBatch) {
        if self.tiles.len() > MAX_TILES {
            let mut ages: Vec<_> = self.tiles.values().map(|tile| tile.last_used.get()).collect();
            let median = *ages.select_nth_unstable(MAX_TILES / 2).1;
            self.tiles.retain(|_, tile| tile.last_used.get() >= median);
        }
        let names: Rc<[_]> = batch.names.into();
        for (key, tile) in batch.tiles {
            self.tiles.insert(
                (source, key),
                Rc::new(LoadedTile {
                    level: key.level,
                    tile,
                    names: names.clone(),
                    last_used: Cell::new(self.frame),
                }),
            );
        }
    }
}

impl Tiles {
    pub fn new() -> Self {
        Self {
            cache: StoredValue::new_local(Cache::default()),
            arrived: Trigger::new(),
            failure: RwSignal::new(None),
        }
    }

    pub fn source(self, address: String) -> Source {
        let mut cache = self.cache.write_value();
        Source(cache.addresses.iter().position(|known| *known == address).unwrap_or_else(|| {
            cache.addresses.push(address);
            cache.addresses.len() - 1
        }))
    }

    /// The best cached tiles for `times`. What is not at `level` yet is added to `missing`.
    pub fn clipped_tiles(
        self,
        source: Source,
        lane: LaneId,
        level: u8,
        times: Range<i64>,
        missing: &mut Vec<(Source, TileKey)>,
    ) -> Vec<ClippedTile> {
        let mut clipped_tiles = Vec::new();
        self.cache.with_value(|cache| {
            for key in TileKey::indexes(level, times.start, times.end - 1).map(|index| TileKey {
                lane,
                level,
                index,
            }) {
                if !cache.tiles.contains_key(&(source, key)) {
                    missing.push((source, key));
                }
                cache.best_available(source, key, &mut clipped_tiles);
            }
        });
        clipped_tiles
    }

    /// Ends a frame: aborts the requests that are out of view, and requests the missing tiles.
    pub fn fetch(self, level: u8, times: Range<i64>, missing: &[(Source, TileKey)]) {
        let mut by_lane = BTreeMap::<(Source, LaneId), (i64, i64)>::new();
        self.cache.update_value(|cache| {
            cache.frame += 1;
            let is_stale = |request: &TileRequest| {
                let shift = request.level + BUCKET_BITS;
                request.level.abs_diff(level) > MAX_FINER
                    || request.indexes.start > times.end >> shift
                    || request.indexes.end <= times.start >> shift
            };
            for (.., controller) in cache.requests.extract_if(.., |(_, request, _)| is_stale(request)) {
                controller.abort();
            }
            for (source, key) in missing.iter().filter(|key| !cache.is_requested(key)) {
                let (first, last) = by_lane.entry((*source, key.lane)).or_insert((key.index, key.index));
                *first = key.index.min(*first);
                *last = key.index.max(*last);
            }
        });
        let mut by_run = BTreeMap::<_, Vec<_>>::new();
        for ((source, lane), run) in by_lane {
            by_run.entry((source, run)).or_default().push(lane);
        }
        for ((source, (first, last)), mut lanes) in by_run {
            lanes.truncate(MAX_BATCH / (last - first + 1) as usize);
            if self.failure.with_untracked(Option::is_none)
                && self.cache.with_value(|cache| cache.requests.len() < MAX_REQUESTS)
            {
                self.request(source, TileRequest { level, indexes: first..last + 1, lanes });
            }
        }
    }

    fn request(self, source: Source, request: TileRequest) {
        let Ok(controller) = AbortController::new() else { return };
        let address = self.cache.read_value().addresses[source.0].clone();
        let signal = controller.signal();
        self.cache.update_value(|cache| cache.requests.push((source, request.clone(), controller.clone())));
        spawn_local(async move {
            let response = api::tiles(&address, &request, Some(&signal)).await;
            self.cache.try_update_value(|cache| {
                cache.requests.retain(|(.., other)| *other != controller);
                match response {
                    Ok(batch) => cache.store(source, batch),
                    Err(_) if signal.aborted() => {}
                    // The address holds the view, so nothing is lost.
                    Err(problem) if problem.status == GONE => drop(location().reload()),
                    Err(problem) => self.failure.set(Some(problem)),
                }
            });
            self.arrived.notify();
        });
    }

    pub fn retry(self) {
        self.failure.set(None);
        self.arrived.notify();
    }
}
