//! Which of an Android app's frames were late and why, and the advice for its GPU.

use crate::builtin_packs::Case;
use crate::captures::trace;
use crate::compare_guards::{between, total};
use crate::sql_over;
use serde_json::json;
use tracedock_analysis::insight;
use tracedock_analysis::timeline::Timeline;
use tracedock_capture::SliceKind;
use tracedock_shared::EventRef;
use tracedock_shared::color::FrameColor;
use tracedock_shared::compare::{Metric, Outcome};
use tracedock_shared::report::Evidence;
use tracedock_shared::tile::{SliceItem, Tile, TileKey};
use tracedock_testkit::android::{Frame, app, janky_app, steady_counters};
use tracedock_testkit::{indexed, tar};

const FRAGMENT: &str = "Fragment queue utilization";
const OTHER: &str = "Non-fragment queue utilization";

fn counters(values: &[(&str, f64)]) -> Vec<u8> {
    trace(|trace| steady_counters(trace, values))
}

pub fn healthy() -> Vec<u8> {
    let sound = counters(&[
        ("% Vertex Fetch Stall", 2.0),
        ("Vertex Memory Read (Bytes/Second)", 4e8),
        ("% Texture L1 Miss", 5.0),
        ("GPU utilization", 60.0),
        (FRAGMENT, 55.0),
        (OTHER, 20.0),
    ]);
    tar(&[("app.pftrace", &app([Frame::OnTime; 4])), ("gpu.pftrace", &sound)])
}

pub fn failing_cases() -> Vec<Case> {
    vec![
        (
            "frames-are-on-time",
            janky_app(),
            "3 of 40 frames of com.example.synthetic were late: 1 through the app, 2 through the compositor or display. The worst \
             took 30.0 ms where 16.0 were allowed (App Deadline Missed).",
        ),
        (
            "adreno-does-not-stall",
            counters(&[("% Texture Fetch Stall", 12.0)]),
            "% Texture Fetch Stall averages 12%. Above about 5%",
        ),
        (
            "adreno-vertex-reads",
            counters(&[("Vertex Memory Read (Bytes/Second)", 9e8)]),
            "averages 858 MiB/s, where at most 477 MiB/s",
        ),
        ("adreno-texture-reads", counters(&[("% Texture L1 Miss", 30.0)]), "averages 30%, where at most 10%"),
        (
            "mali-has-time-to-spare",
            counters(&[(FRAGMENT, 98.0), ("Texture unit utilization", 81.0)]),
            "Fragment queue utilization averages 98%. Texture unit utilization averages 81%, so that unit limits",
        ),
        (
            "mali-has-time-to-spare",
            counters(&[("GPU utilization", 99.0), (FRAGMENT, 60.0), (OTHER, 45.0)]),
            "they wait for each other",
        ),
    ]
}

fn event_at(place: &Evidence) -> EventRef {
    EventRef { track: place.track_key.clone().unwrap(), lane: place.lane.unwrap(), ts: place.ts.unwrap() }
}

#[test]
fn a_late_frame_has_its_threads_with_running_runnable_and_sleeping_time_apart() {
    let sql =
        "SELECT jank_type, frame.dur, expected_dur, role, part.dur, running_dur, runnable_dur, sleeping_dur
        FROM frame JOIN frame_thread part ON frame_id = frame.slice_id WHERE outcome = 'app' ORDER BY role";

    assert_eq!(
        json!(sql_over(janky_app()).rows(sql).unwrap()),
        json!([
            [
                "App Deadline Missed",
                30_000_000,
                16_000_000,
                "main",
                26_000_000,
                12_000_000,
                10_000_000,
                4_000_000
            ],
            ["App Deadline Missed", 30_000_000, 16_000_000, "render", 2_000_000, 2_000_000, 0, 0],
        ])
    );
}

#[test]
fn late_frames_are_listed_by_cause_and_each_says_where_its_time_went() {
    let capture = indexed(janky_app()).unwrap();

    let frames = insight::frames(&capture, None, "", 10).unwrap().unwrap();

    assert_eq!(frames.percentiles, [7_200_000, 7_400_000, 7_400_000, 30_000_000, 30_000_000]);
    let causes: Vec<_> = frames.causes.iter().map(|cause| (cause.label.text.as_str(), cause.count)).collect();
    assert_eq!(causes, [("SurfaceFlinger CPU Deadline Missed", 2), ("App Deadline Missed", 1)]);
    let worst = insight::frame_details(&capture, [None, Some(&event_at(&frames.late[0].frame.place))])
        .unwrap()
        .unwrap();
    assert!(
        worst
            .reason
            .ends_with("The main thread took 26 ms, 24 ms of it in inflate, and waited 10 ms for a CPU."),
        "{worst:#?}"
    );
    assert_eq!((worst.stages[0].dur, worst.counters[0].mean), (2_000_000, 40.0));

    let inflate = event_at(worst.threads[0].top[0].place.as_ref().unwrap());
    assert_eq!(insight::frame_details(&capture, [Some(&inflate), None]).unwrap(), Some(worst));
}

#[test]
fn a_late_frame_keeps_its_colour_among_many_and_says_its_cause() {
    let timeline = Timeline::from(indexed(janky_app()).unwrap());
    let lane = timeline
        .outline()
        .unwrap()
        .timed_tracks()
        .find(|track| track.name == "Actual Timeline")
        .unwrap()
        .lanes[0];
    let tiles = |level| timeline.tiles([TileKey { lane, level, index: 0 }]).unwrap();

    let names = tiles(22).names;
    assert_eq!((&*names[5].0, names[5].1), ("110 · App Deadline Missed", FrameColor::App as u8));
    assert_eq!((&*names[6].0, names[6].1), ("112", FrameColor::OnTime as u8));
    let Tile::Slices(items) = &tiles(40).tiles[0].1 else { panic!("frames are slices") };
    assert!(
        matches!(items[..], [SliceItem::Many { color, .. }] if color == FrameColor::App as u8),
        "{items:?}"
    );
}

#[test]
fn a_frames_ui_work_is_found_on_whichever_thread_ran_it() {
    let sql = "SELECT role, name, dur FROM frame_thread JOIN thread USING (utid)";

    assert_eq!(
        json!(sql_over(app([Frame::Splash])).rows(sql).unwrap()),
        json!([["main", "splashscreen", 3_000_000], ["render", "RenderThread", 2_000_000]])
    );
}

#[test]
fn a_submit_is_linked_to_its_stage() {
    let capture = indexed(janky_app()).unwrap();
    let mut slices = capture.slices();
    let mut delays = Vec::new();
    for id in 0..capture.slice_count() {
        let stage = slices.by_id(id).unwrap().unwrap();
        if stage.kind == SliceKind::RenderStage {
            let submit = capture.flows().launch_of(&stage, &mut slices).unwrap().unwrap();
            delays.push((capture.name(submit.name).unwrap(), stage.ts - submit.ts));
        }
    }

    assert_eq!(delays, [("vkQueueSubmit", 1_000_000); 40]);
    assert_eq!(sql_over(janky_app()).rows("SELECT count(*) FROM flow").unwrap(), [[0]]);
}

#[test]
fn the_gate_sees_jank_that_no_step_time_shows() {
    let late_every = |period: usize, frames| {
        app((1..=frames)
            .map(|number| if number % period == 0 { Frame::LateCompositor } else { Frame::OnTime }))
    };

    let worse = between(late_every(200, 600), late_every(10, 600));
    let same = between(late_every(200, 600), late_every(150, 590));

    assert_eq!(worse.verdict, Outcome::Regressed);
    assert!(worse.headline.starts_with("Late frames went from 0.5% to 10%"), "{}", worse.headline);
    assert_eq!(total(&worse, Metric::FrameP95).candidate, Some(7_400_000.0));
    assert_eq!(same.verdict, Outcome::Unchanged, "{same:#?}");

    let all_late = between(late_every(20, 40), late_every(1, 30));
    let late = total(&all_late, Metric::LateFrames);
    assert_eq!((late.verdict, late.interval.map(|[_, high]| high)), (Outcome::Regressed, Some(95.0)));
    assert!(all_late.changes.iter().all(|change| change.label.parse::<u64>().is_err()));
}
