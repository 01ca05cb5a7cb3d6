use tracedock_analysis::insight::stack_samples;
use tracedock_analysis::timeline::{event_near, outline};
use tracedock_capture::Capture;
use tracedock_shared::insight::Scope;
use tracedock_shared::{EventRef, TimeRange, Timestamp};
use tracedock_testkit::{indexed, nsys, nsys_run};

fn paths(capture: &Capture, scope: &Scope, is_bottom_up: bool) -> Vec<String> {
    let tree = stack_samples(capture, scope, is_bottom_up).unwrap();
    let mut paths: Vec<_> = (0..tree.nodes.len())
        .map(|node| format!("{}: {}", tree.path_of(node), tree.nodes[node].count))
        .collect();
    paths.sort_by(|a, b| {
        a.rsplit_once(':').map(|(path, _)| path).cmp(&b.rsplit_once(':').map(|(path, _)| path))
    });
    paths
}

fn key_of(capture: &Capture, name: &str) -> String {
    outline(capture).unwrap().timed_tracks().filter(|track| track.name == name).last().unwrap().key.clone()
}

#[test]
fn an_area_on_the_gpus_tracks_has_the_samples_of_its_time() {
    let capture = indexed(nsys_run()).unwrap();
    let gap =
        Scope { range: Some(TimeRange::new(970_000, 1_520_000)), tracks: vec![key_of(&capture, "Stream 7")] };
    assert_eq!(
        paths(&capture, &gap, false),
        [
            "main 500: 4",
            "main 500 > (callers not recorded): 1",
            "main 500 > (callers not recorded) > decode_jpeg: 1",
            "main 500 > main: 3",
            "main 500 > main > load_batch: 3",
            "main 500 > main > load_batch > decode_jpeg: 2",
            "main 500 > main > load_batch > resize: 1",
        ]
    );
    let roots: Vec<_> = paths(&capture, &gap, true).into_iter().filter(|path| !path.contains('>')).collect();
    assert_eq!(roots, ["decode_jpeg: 3", "resize: 1"]);
}

#[test]
fn an_area_on_a_thread_has_only_its_samples_and_addresses_go_by_their_module() {
    let export = nsys(|export, first| {
        first.range("step", 0..100)?;
        first.sample(10, &["main", "0x1", "0x2"])?;
        first.sample(20, &["main", "0x3"])?;
        export.process(501, 0)?.sample(10, &["other", "work"])
    });
    let capture = indexed(export).unwrap();
    let scope = Scope { range: None, tracks: vec![key_of(&capture, "main 500")] };
    assert_eq!(
        paths(&capture, &scope, false),
        ["main 500: 2", "main 500 > main: 2", "main 500 > main > [libcuda.so]: 2"]
    );
}

#[test]
fn samples_lie_under_their_thread_and_each_has_its_stack() {
    let capture = indexed(nsys_run()).unwrap();
    let outline = outline(&capture).unwrap();
    let process = outline.groups.iter().find(|group| group.name == "python3 500").unwrap();
    assert_eq!([&process.tracks[0].name, &process.tracks[1].name], ["main 500", "main 500 · samples"]);

    let at = EventRef { track: process.tracks[1].key.clone(), lane: 0, ts: Timestamp(100_000) };
    let stack = event_near(&capture, &at, 0).unwrap().unwrap().span.unwrap().stack;

    let functions: Vec<_> = stack.iter().map(|(function, _)| function.text.as_str()).collect();
    assert_eq!(functions, ["decode_jpeg", "load_batch", "main"]);
}
