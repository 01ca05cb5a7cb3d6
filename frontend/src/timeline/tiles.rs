//! The tiles that have arrived, and the asking for those that have not.

use crate::api::{self, TileRequest};
use leptos::{prelude::*, task::spawn_local};
use std::cell::Cell;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::rc::Rc;
use tracedock_shared::api::Problem;
use tracedock_shared::color::color_of_name;
use tracedock_shared::tile::{BUCKET_BITS, MAX_BATCH, MAX_LEVEL, Tile, TileBatch, TileKey};
use tracedock_shared::timeline::LaneId;
use web_sys::AbortController;

const MAX_REQUESTS: usize = 3;
const MAX_TILES: usize = 4096;
/// How far below the wanted level a tile may be to stand in for it.
const MAX_FINER: u8 = 2;
/// The server's answer for the tiles of an index that has been built anew.
const GONE: u16 = 410;

pub struct Loaded {
    pub level: u8,
    pub tile: Tile,
    /// With their colours.
    pub names: Rc<[(Rc<str>, u8)]>,
    last_used: Cell<u64>,
}

/// A tile, and the part of it that is to be drawn.
pub type Piece = (Range<i64>, Rc<Loaded>);

#[derive(Default)]
struct Cache {
    tiles: HashMap<TileKey, Rc<Loaded>>,
    requests: Vec<(TileRequest, AbortController)>,
    frame: u64,
}

#[derive(Clone, Copy)]
pub struct Tiles {
    source: StoredValue<String>,
    cache: StoredValue<Cache, LocalStorage>,
    pub arrived: Trigger,
    pub failure: RwSignal<Option<Problem>>,
}

impl Cache {
    fn get(&self, key: TileKey) -> Option<Rc<Loaded>> {
        self.tiles.get(&key).inspect(|tile| tile.last_used.set(self.frame)).cloned()
    }

    /// The tile itself, else a coarser one, else what finer ones there are.
    fn stand_ins(&self, key: TileKey, pieces: &mut Vec<Piece>) {
        let coarser = (key.level..=MAX_LEVEL)
            .find_map(|level| self.get(TileKey { level, index: key.index >> (level - key.level), ..key }));
        match coarser {
            Some(tile) => pieces.push((key.span(), tile)),
            None => self.finer(key, MAX_FINER, pieces),
        }
    }

    fn finer(&self, key: TileKey, steps: u8, pieces: &mut Vec<Piece>) {
        let Some(level) = key.level.checked_sub(1).filter(|_| steps > 0) else { return };
        for half in [0, 1].map(|half| TileKey { level, index: 2 * key.index + half, ..key }) {
            match self.get(half) {
                Some(tile) => pieces.push((half.span(), tile)),
                None => self.finer(half, steps - 1, pieces),
            }
        }
    }

    fn is_coming(&self, key: &TileKey) -> bool {
        self.requests.iter().any(|(request, _)| {
            request.level == key.level
                && request.indexes.contains(&key.index)
                && request.lanes.contains(&key.lane)
        })
    }

    fn store(&mut self, batch: TileBatch) {
        if self.tiles.len() > MAX_TILES {
            let mut ages: Vec<_> = self.tiles.values().map(|tile| tile.last_used.get()).collect();
            let median = *ages.select_nth_unstable(MAX_TILES / 2).1;
            self.tiles.retain(|_, tile| tile.last_used.get() >= median);
        }
        let names: Rc<[_]> =
            batch.names.into_iter().map(|name| (name.clone(), color_of_name(&name))).collect();
        for (key, tile) in batch.tiles {
            self.tiles.insert(
                key,
                Rc::new(Loaded {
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
    pub fn new(source: String) -> Self {
        Self {
            source: StoredValue::new(source),
            cache: StoredValue::new_local(Cache::default()),
            arrived: Trigger::new(),
            failure: RwSignal::new(None),
        }
    }

    /// The best that is at hand for `times`. What is not at `level` yet is added to `missing`.
    pub fn pieces(
        self,
        lane: LaneId,
        level: u8,
        times: Range<i64>,
        missing: &mut Vec<TileKey>,
    ) -> Vec<Piece> {
        let mut pieces = Vec::new();
        self.cache.with_value(|cache| {
            for key in TileKey::indexes(level, times.start, times.end - 1).map(|index| TileKey {
                lane,
                level,
                index,
            }) {
                missing.extend((!cache.tiles.contains_key(&key)).then_some(key));
                cache.stand_ins(key, &mut pieces);
            }
        });
        pieces
    }

    /// Ends a frame: gives up requests that the view has left behind, and asks for what it lacks.
    pub fn fetch(self, level: u8, times: Range<i64>, missing: &[TileKey]) {
        let mut by_lane = BTreeMap::<LaneId, (i64, i64)>::new();
        self.cache.update_value(|cache| {
            cache.frame += 1;
            let is_stale = |request: &TileRequest| {
                let shift = request.level + BUCKET_BITS;
                request.level.abs_diff(level) > MAX_FINER
                    || request.indexes.start > times.end >> shift
                    || request.indexes.end <= times.start >> shift
            };
            cache
                .requests
                .extract_if(.., |(request, _)| is_stale(request))
                .for_each(|(_, controller)| controller.abort());
            for key in missing.iter().filter(|key| !cache.is_coming(key)) {
                let (first, last) = by_lane.entry(key.lane).or_insert((key.index, key.index));
                (*first, *last) = (key.index.min(*first), key.index.max(*last));
            }
        });
        let mut by_run = BTreeMap::<_, Vec<_>>::new();
        by_lane.into_iter().for_each(|(lane, run)| by_run.entry(run).or_default().push(lane));
        for ((first, last), mut lanes) in by_run {
            lanes.truncate(MAX_BATCH / (last - first + 1) as usize);
            if self.failure.with_untracked(Option::is_none)
                && self.cache.with_value(|cache| cache.requests.len() < MAX_REQUESTS)
            {
                self.request(TileRequest { level, indexes: first..last + 1, lanes });
            }
        }
    }

    fn request(self, request: TileRequest) {
        let Ok(controller) = AbortController::new() else { return };
        let (source, signal) = (self.source.get_value(), controller.signal());
        self.cache.update_value(|cache| cache.requests.push((request.clone(), controller.clone())));
        spawn_local(async move {
            let answer = api::tiles(&source, &request, Some(&signal)).await;
            self.cache.try_update_value(|cache| {
                cache.requests.retain(|(_, other)| *other != controller);
                match answer {
                    Ok(batch) => cache.store(batch),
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
