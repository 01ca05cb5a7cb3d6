//! What the fuzzer and the mutation test run. A target takes any bytes, and panics where it finds a fault.
#![expect(clippy::unwrap_used, reason = "a target fails by panicking")]

mod databases;
mod seeds;

use databases::{NSYS, ROCPD};
use tracedock_analysis::insight::stack_samples;
use tracedock_analysis::timeline::{Timeline, slice_details};
use tracedock_shared::tile::{MAX_LEVEL, TileBatch, TileKey};
use tracedock_shared::timeline::LaneId;
use tracedock_shared::view::ViewState;
use tracedock_testkit::indexed_in_pieces;

#[derive(Clone, Copy)]
pub struct Target {
    pub name: &'static str,
    pub run: fn(&[u8]),
    pub seeds: fn() -> Vec<Vec<u8>>,
}

/// Content decides the format, so those of files differ only in their seeds.
pub const TARGETS: [Target; 12] = [
    Target { name: "perfetto", run: file, seeds: seeds::perfetto },
    Target { name: "json", run: file, seeds: seeds::json },
    Target { name: "table", run: file, seeds: seeds::tables },
    Target { name: "ncu", run: file, seeds: seeds::nsight_compute },
    Target { name: "xplane", run: file, seeds: seeds::xplane },
    Target { name: "log", run: file, seeds: seeds::logs },
    Target { name: "rgp", run: file, seeds: seeds::rgp },
    Target { name: "container", run: file, seeds: seeds::containers },
    Target { name: "rocpd", run: |changes| file(&ROCPD.changed_by(changes)), seeds: || ROCPD.seeds() },
    Target { name: "nsys", run: |changes| file(&NSYS.changed_by(changes)), seeds: || NSYS.seeds() },
    Target { name: "tile", run: tile, seeds: seeds::tiles },
    Target { name: "link", run: link, seeds: seeds::links },
];

impl Target {
    pub fn named(name: &str) -> Self {
        TARGETS
            .into_iter()
            .find(|target| target.name == name)
            .unwrap_or_else(|| panic!("{name:?} is no target"))
    }
}

/// A file is refused in words that name it, or gives an index that can be read.
fn file(bytes: &[u8]) {
    // Small pieces bring inputs of this size onto the path that decodes ahead.
    let piece = bytes.len().is_multiple_of(4).then_some(256);
    match indexed_in_pieces(bytes, 1 << 16, piece) {
        Ok(capture) => read_back(&capture.into()),
        Err(error) => assert!(error.to_string().contains("upload "), "{error}"),
    }
}

fn read_back(timeline: &Timeline) {
    let count = timeline.slice_count();
    assert_eq!(timeline.outline().unwrap().slice_count, count);
    for id in (0..count).step_by(1 + count as usize / 16) {
        slice_details(timeline, timeline.slice(id).unwrap().unwrap()).unwrap();
    }
    stack_samples(timeline, &Default::default(), count.is_multiple_of(2)).unwrap();
    for level in [0, 12, 24, MAX_LEVEL] {
        let batch = first_tiles(timeline, level);
        assert_eq!(TileBatch::decode(&batch.encode()).unwrap().tiles.len(), batch.tiles.len());
    }
}

fn first_tiles(timeline: &Timeline, level: u8) -> TileBatch {
    let lanes = 0..timeline.manifest().lanes.len().min(32) as u32;
    timeline.tiles(lanes.map(|lane| TileKey { lane: LaneId(lane), level, index: 0 })).unwrap()
}

/// The viewer indexes the names without a check.
fn tile(bytes: &[u8]) {
    use tracedock_shared::tile::{SliceItem, Tile};
    let Ok(batch) = TileBatch::decode(bytes) else { return };
    for (key, tile) in &batch.tiles {
        assert!(key.span().start <= key.span().end);
        let Tile::Slices(items) = tile else { continue };
        for item in items {
            item.end(key.level);
            assert!(!matches!(item, SliceItem::One { name, .. } if *name as usize >= batch.names.len()));
        }
    }
}

/// Whatever was salvaged from a link can be shared again.
fn link(bytes: &[u8]) {
    let (view, _) = ViewState::from_query_lossy(&String::from_utf8_lossy(bytes));
    let query = view.to_query();
    assert_eq!(ViewState::from_query(&query).unwrap().to_query(), query);
    for range in [view.range, view.marked, view.area.range].into_iter().flatten() {
        tracedock_shared::view::surroundings(range);
    }
}
