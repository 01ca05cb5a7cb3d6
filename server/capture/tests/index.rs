//! The builder and the reader together.

use proptest::prelude::*;
use tempfile::TempDir;
use tracedock_capture::{
    Attributes, Capture, CaptureBuilder, Content, CounterSpec, Event, IndexError, Jank, Nesting, Owner,
    Result, Slice, SliceKind, StringId, TileLabels, TrackId,
};
use tracedock_shared::tile::{SliceItem, Tile, TileKey};
use tracedock_shared::timeline::LaneId;

struct Fixture {
    folder: TempDir,
    builder: CaptureBuilder,
    track: TrackId,
}

impl Fixture {
    fn new(nesting: Nesting) -> Self {
        let folder = tempfile::tempdir().expect("a folder");
        let mut builder = CaptureBuilder::create(&folder.path().join("index")).expect("a builder");
        let track = builder.add_track(Some("main"), Owner::Global, Content::Slices(nesting));
        Self { folder, builder, track }
    }

    fn event(&mut self, name: &str) -> Event {
        let kind = if name.starts_with('@') { SliceKind::Marker } else { SliceKind::Other };
        if name.is_empty() { Event::default() } else { Event::new(self.builder.intern(name), kind) }
    }

    /// `B name ts`, `E name ts` (`-` for no name) and `X name start end`, separated by commas.
    fn write(mut self, script: &str) -> Self {
        for step in script.split(", ") {
            let words: Vec<_> = step.split(' ').collect();
            let time = |index: usize| words[index].parse().expect("a time");
            let event = self.event(words[1].trim_matches('-'));
            match words[0] {
                "B" => self.builder.begin(self.track, time(2), event),
                "E" => self.builder.end(self.track, time(2), event),
                _ => self.builder.slice(self.track, time(2), time(3), event),
            }
        }
        self
    }

    fn finish(self) -> (Capture, TempDir) {
        (self.builder.finish("test").expect("an index"), self.folder)
    }
}

struct Unlabelled;

impl TileLabels for Unlabelled {
    fn label(&self, _: Option<StringId>, _: SliceKind, _: bool) -> Result<(std::rc::Rc<str>, u8)> {
        Ok(("".into(), 0))
    }

    fn color(&self, _: Option<StringId>) -> Result<u8> {
        Ok(0)
    }

    fn frame_label(&self, _: Option<StringId>, _: &Attributes) -> Result<(std::rc::Rc<str>, u8)> {
        Ok(("".into(), 0))
    }

    fn frame_color(&self, _: Jank) -> u8 {
        0
    }
}

fn all_slices(capture: &Capture) -> Vec<Slice> {
    (0..capture.slice_count()).filter_map(|id| capture.slice(id).expect("a slice")).collect()
}

/// Each slice as `name start+dur lane`, in the order of their lanes.
fn nested(nesting: Nesting, script: &str) -> String {
    let (capture, _folder) = Fixture::new(nesting).write(script).finish();
    let describe = |slice: Slice| {
        let dur = if slice.unended { "?".to_owned() } else { slice.dur.to_string() };
        format!("{} {}+{dur} {}", capture.name(slice.name).expect("a name"), slice.ts, slice.lane)
    };
    all_slices(&capture).into_iter().map(describe).collect::<Vec<_>>().join(", ")
}

#[test]
fn ends_close_the_innermost_slice_that_matches() {
    assert_eq!(nested(Nesting::InOrder, "E - 9, B a 0, B b 2, E - 5, E x 6"), "a 0+9 0, b 2+3 1");
    assert_eq!(nested(Nesting::InOrder, "B a 0, B b 2, E - 5"), "a 0+? 0, b 2+3 1");
}

#[test]
fn a_slice_left_open_is_cut_to_its_parent_by_the_next_event() {
    assert_eq!(nested(Nesting::InOrder, "B a 0, B b 2, E a 5, X c 7 8"), "a 0+5 0, c 7+1 0, b 2+3 1");
}

#[test]
fn intervals_are_half_open_but_instants_nest() {
    assert_eq!(nested(Nesting::InOrder, "X a 0 5, X b 5 5, X c 5 5"), "a 0+5 0, b 5+0 0, c 5+0 1");
}

#[test]
fn the_longer_of_two_slices_that_start_together_is_the_parent() {
    assert_eq!(nested(Nesting::ByTime, "X inner 0 2, X outer 0 9"), "outer 0+9 0, inner 0+2 1");
}

#[test]
fn what_overlaps_is_kept_in_another_lane() {
    assert_eq!(nested(Nesting::ByTime, "X a 0 10, X b 5 20, X c 12 15"), "a 0+10 0, b 5+15 1, c 12+3 2");
    assert_eq!(
        nested(Nesting::ByTime, "X a 0 10, X b 5 20, X c 6 8"),
        "a 0+10 0, b 5+15 1, c 6+2 2",
        "under the nearer parent"
    );
    assert_eq!(nested(Nesting::Flat, "X a 0 10, X b 2 4, X c 10 11"), "a 0+10 0, c 10+1 0, b 2+2 1");
}

#[test]
fn summaries_count_self_time_and_leave_out_unended_slices() {
    let (capture, _folder) =
        Fixture::new(Nesting::ByTime).write("X a 0 10, X b 1 4, X a 20 22, B a 30").finish();
    let a = capture.name_summaries(capture.manifest().track_id(0).unwrap()).unwrap()[0];
    assert_eq!((a.count, a.total_dur, a.self_dur, a.min_dur, a.max_dur), (2, 12, 9, 2, 10));
}

#[test]
fn damage_and_age_are_noticed() {
    let (_, folder) = Fixture::new(Nesting::ByTime).write("X a 0 10").finish();
    let index = folder.path().join("index");
    assert!(matches!(Capture::open(&index, "newer"), Err(IndexError::Outdated)));

    let mut bytes = std::fs::read(index.join("segment-0")).unwrap();
    bytes[0] ^= 1;
    std::fs::write(index.join("segment-0"), bytes).unwrap();
    let capture = Capture::open(&index, "test").unwrap();
    assert!(capture.name(all_slices(&capture)[0].name).unwrap_err().needs_rebuild());
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]

    #[test]
    fn no_slice_is_lost_and_no_lane_overlaps(spans in prop::collection::vec((0..200_i64, 0..40_i64), 1..150)) {
        let mut fixture = Fixture::new(Nesting::ByTime);
        spans.iter().for_each(|(ts, dur)| fixture.builder.slice(fixture.track, *ts, ts + dur, Event::default()));
        let (capture, _folder) = fixture.finish();

        let slices = all_slices(&capture);
        for pair in slices.windows(2).filter(|pair| pair[0].lane == pair[1].lane) {
            prop_assert!(pair[0].end() <= pair[1].ts);
        }
        for slice in &slices {
            let parent = capture.slices().parent(slice).unwrap();
            prop_assert!(parent.is_none_or(|parent| parent.ts <= slice.ts && slice.end() <= parent.end()));
        }
        let (mut stored, mut spans): (Vec<_>, _) = (slices.iter().map(|slice| (slice.ts, slice.dur)).collect(), spans);
        stored.sort();
        spans.sort();
        prop_assert_eq!(stored, spans);
    }

    #[test]
    fn tiles_show_every_slice_and_spike_at_every_level(
        steps in prop::collection::vec((0..12_u32, 0..8_i64, -9..9_i32), 1..3000),
        level in 2..24_u8,
    ) {
        let mut fixture = Fixture::new(Nesting::Flat);
        let counter = fixture.builder.add_track(Some("load"), Owner::Global, Content::Counter(CounterSpec::default()));
        let (mut ts, mut expected) = (0, std::collections::BTreeMap::<i64, (u64, f64)>::new());
        for (gap_bits, dur, value) in steps {
            fixture.builder.slice(fixture.track, ts + 1000, ts + 1000 + dur, Event::default());
            fixture.builder.counter(counter, ts + 1000, value.into());
            let (count, max) = expected.entry(ts >> level).or_insert((0, f64::MIN));
            (*count, *max) = (*count + 1, max.max(value.into()));
            ts += dur + (1 << gap_bits >> 4);
        }
        let (capture, _folder) = fixture.finish();

        let lanes = 0..capture.manifest().lanes.len() as u32;
        let keys = TileKey::indexes(level, 0, ts)
            .flat_map(|index| lanes.clone().map(move |lane| TileKey { lane: LaneId(lane), level, index }));
        let mut drawn = std::collections::BTreeMap::<i64, (u64, f64)>::new();
        for (key, tile) in capture.tiles(keys, &Unlabelled).unwrap().tiles {
            match tile {
                Tile::Slices(items) => for item in items.iter().filter(|item| key.span().contains(&item.start())) {
                    let count = if let SliceItem::Many { count, .. } = item { *count } else { 1 };
                    drawn.entry(item.start() >> level).or_default().0 += count;
                },
                Tile::Counter(items) => for item in items.iter().filter(|item| key.span().contains(&item.at)) {
                    drawn.entry(item.at >> level).or_default().1 = item.max;
                },
            }
        }
        prop_assert_eq!(drawn, expected);
    }
}
