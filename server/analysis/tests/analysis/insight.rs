use crate::captures::{event, gpu_counter, launch, pytorch};
use crate::sql_over;
use proptest::prelude::*;
use tracedock_analysis::insight;
use tracedock_analysis::timeline::{Pattern, event_near};
use tracedock_capture::Capture;
use tracedock_shared::insight::{HISTOGRAM_BINS, Scope, Tree, histogram_edges};
use tracedock_shared::report::Evidence;
use tracedock_shared::timeline::Relation;
use tracedock_shared::view::ViewState;
use tracedock_shared::{EventRef, TimeRange};
use tracedock_testkit::{LargeTrace, indexed, training};

fn us(start: i64, end: i64) -> Option<TimeRange> {
    Some(TimeRange::new(start * 1000, end * 1000))
}

fn all() -> Pattern {
    Pattern::new("").unwrap()
}

fn event_at(place: &Evidence) -> EventRef {
    ViewState::from_evidence(place).selection.unwrap()
}

fn longest(capture: &Capture, name: &str) -> EventRef {
    let table =
        insight::name_table(capture, &Scope::default(), None, &Pattern::new(name).unwrap(), 1).unwrap();
    event_at(table.rows[0].place.as_ref().unwrap())
}

/// Each node's path, then its count and its host, GPU and backward time in microseconds.
fn lines(tree: &Tree) -> Vec<String> {
    let mut paths = Vec::<String>::new();
    let line = |node: &tracedock_shared::insight::Node| {
        let path =
            format!("{}/{}", node.parent.map_or("", |parent| &paths[parent]), tree.labels[node.label].text);
        paths.push(path.clone());
        format!("{path} {} {} {} {}", node.count, node.host / 1000, node.gpu / 1000, node.backward / 1000)
    };
    tree.nodes.iter().map(line).collect()
}

#[test]
fn busy_time_is_a_union_and_is_cut_at_the_area() {
    let capture = indexed(pytorch([launch(0, 10, 100), launch(3, 60, 100), launch(6, 200, 10)])).unwrap();
    let whole = insight::overview(&capture, None).unwrap();
    let area = insight::overview(&capture, us(150, 205)).unwrap();
    assert_eq!((whole.gpus[0].busy, whole.gpus[0].active, whole.top[0].dur), (160_000, 200_000, 210_000));
    assert_eq!((area.duration, area.gpus[0].busy, area.top[0].count), (55_000, 15_000, 2));
}

#[test]
fn backward_kernels_go_to_their_forward_range_and_the_parts_add_up() {
    let bytes = training();
    let capture = indexed(training()).unwrap();

    let tree = insight::ranges(&capture, &Scope::default()).unwrap();

    let ranges: Vec<_> = lines(&tree)
        .into_iter()
        .zip(&tree.nodes)
        .filter(|(_, node)| !node.is_work)
        .map(|(line, _)| line)
        .collect();
    let expected = [
        "/ProfilerStep 4 15960 3200 2400",
        "/ProfilerStep/attention 4 1200 800 0",
        "/ProfilerStep/mlp 4 1200 2400 2400",
        "/(unattributed) 0 0 400 0",
    ];
    assert_eq!(ranges, expected);
    assert_eq!(
        tree.nodes[2].place.as_ref().unwrap().ts.unwrap().0,
        13_320_000,
        "the mlp with the longest kernel"
    );
    let roots: i64 =
        tree.nodes.iter().filter(|node| node.parent.is_none()).map(|node| node.gpu + node.backward).sum();
    assert_eq!(
        sql_over(bytes).rows("SELECT sum(dur) FROM slice WHERE kind IN ('kernel', 'copy')").unwrap(),
        [[roots]]
    );
}

#[test]
fn gaps_are_ranked_with_their_cause_and_add_up_to_the_idle_time() {
    let capture = indexed(training()).unwrap();

    let idle = insight::idleness(&capture, None).unwrap();

    let host = |index: usize| idle.gaps[index].host.as_ref().map(|host| host.label.text.as_str());
    assert_eq!((&*idle.gaps[0].cause, host(0)), ("The profiler's own work", Some("Activity Buffer Request")));
    assert_eq!((&*idle.gaps[1].cause, host(1)), ("Late launch", Some("load_batch")));
    let gpu = &insight::overview(&capture, None).unwrap().gpus[0];
    assert_eq!(idle.causes.iter().map(|cause| cause.dur).sum::<i64>(), gpu.active - gpu.busy);
    assert_eq!(idle.outside.iter().map(|part| part.dur).sum::<i64>(), 15_990_000 - gpu.active);
}

#[test]
fn a_wait_that_ends_early_does_not_hide_what_the_host_did_next() {
    let cause = |wait_us| {
        let host = [
            event("cuda_runtime", "cudaMemcpy", 5, wait_us, 0),
            event("cpu_op", "sample", 5 + wait_us, 990 - wait_us, 0),
        ];
        let capture =
            indexed(pytorch([launch(0, 3, 97), launch(1000, 1003, 9)].into_iter().chain(host))).unwrap();
        let gap = insight::idleness(&capture, None).unwrap().gaps.remove(0);
        format!("{}: {}", gap.cause, gap.host.unwrap().label.text)
    };
    assert_eq!(
        [cause(900), cause(100)],
        ["Blocking copy: cudaMemcpy", "Late launch after a blocking copy: sample"]
    );
}

#[test]
fn a_backward_kernel_leads_to_its_launch_its_forward_operator_and_its_range() {
    let capture = indexed(training()).unwrap();
    let kernel = event_near(&capture, &longest(&capture, "gemm_backward"), 0).unwrap().unwrap();
    let name = |relation| kernel.relative(&[relation]).unwrap().label.text.as_str();
    assert_eq!(
        [Relation::Launch, Relation::Forward, Relation::Range].map(name),
        ["cudaLaunchKernel", "aten::mm", "mlp"]
    );
    let facts = &kernel.span.as_ref().unwrap().facts;
    assert_eq!(
        facts.iter().map(|(_, value)| value).collect::<Vec<_>>(),
        ["128 × 2 × 1", "256 × 1 × 1", "Matrix products"]
    );

    let range =
        insight::slice_stats(&capture, &kernel.relative(&[Relation::Range]).unwrap().at).unwrap().unwrap();
    assert_eq!((range.gpu, range.backward, range.peers.unwrap().count), (450_000, 600_000, 4));
}

#[test]
fn stacks_add_up_by_path_and_are_cut_at_the_area() {
    let slices = [("a", 0, 100), ("b", 10, 20), ("c", 15, 5), ("b", 50, 30), ("mark", 90, 0), ("b", 200, 10)];
    let capture = indexed(pytorch(slices.map(|(name, ts, dur)| event("cpu_op", name, ts, dur, 0)))).unwrap();
    let over = |range| lines(&insight::stacks(&capture, &Scope { range, tracks: Vec::new() }).unwrap());
    assert_eq!(over(None), ["/a 1 100 0 0", "/a/b 2 50 0 0", "/a/b/c 1 5 0 0", "/b 1 10 0 0"]);
    assert_eq!(over(us(25, 60)), ["/a 1 35 0 0", "/a/b 2 15 0 0"]);

    let table =
        insight::name_table(&capture, &Scope { range: us(25, 60), tracks: Vec::new() }, None, &all(), 9)
            .unwrap();
    assert_eq!((table.rows[0].total, table.rows[0].self_dur), (35_000, 20_000));
}

#[test]
fn stacks_include_the_gpu_under_a_root_of_its_own() {
    let capture = indexed(pytorch([launch(0, 10, 100), launch(3, 200, 50)])).unwrap();

    let tree = insight::stacks(&capture, &Scope::default()).unwrap();

    let mut lines = lines(&tree);
    lines.sort();
    assert_eq!(
        lines,
        ["/(on the GPU) 0 150 0 0", "/(on the GPU)/gemm 2 150 0 0", "/cudaLaunchKernel 2 4 0 0"]
    );
}

#[test]
fn a_slice_that_never_ended_has_only_the_time_of_the_ended_slices_inside_it() {
    let begin = |name: &str, ts: u64| {
        format!(
            r#"{{"ph": "B", "cat": "user_annotation", "name": "{name}", "pid": 0, "tid": 7, "ts": {ts}}}"#
        )
    };
    let events = [
        event("user_annotation", "frame", 0, 10, 0),
        begin("frame", 20),
        event("user_annotation", "draw", 30, 5, 0),
        begin("present", 40),
        event("kernel", "gemm", 1000, 1, 0),
    ];
    let capture = indexed(pytorch(events)).unwrap();
    let of_markers =
        |tree: Tree| lines(&tree).into_iter().filter(|line| !line.starts_with("/(")).collect::<Vec<_>>();

    let expected = ["/frame 1 10 0 0", "/frame (never ended) 0 5 0 0", "/frame (never ended)/draw 1 5 0 0"];
    assert_eq!(of_markers(insight::stacks(&capture, &Scope::default()).unwrap()), expected);
    assert_eq!(of_markers(insight::ranges(&capture, &Scope::default()).unwrap()), expected);
}

#[test]
fn gpu_time_by_range_keeps_to_the_tracks_of_the_scope() {
    // Each thread launches one kernel under a marker of its own, on a stream of its own.
    let thread = |tid: u64, marker: &str, dur: u64| {
        [event("user_annotation", marker, 0, 9, 0), launch(tid, 20, dur)]
            .join(", ")
            .replace(r#""tid": 7"#, &format!(r#""tid": {tid}"#))
    };
    let capture = indexed(pytorch([thread(1, "encode", 100), thread(2, "decode", 30)])).unwrap();
    let on_track_of = |name: &str| {
        let tracks = vec![longest(&capture, name).track];
        lines(&insight::ranges(&capture, &Scope { range: None, tracks }).unwrap())
    };

    assert_eq!(on_track_of("decode"), ["/decode 1 9 30 0", "/decode/gemm 1 0 30 0"]);
    assert_eq!(on_track_of("gemm"), ["/encode 0 0 100 0", "/encode/gemm 1 0 100 0"]);
}

#[test]
fn a_search_visits_each_match_once_in_either_direction() {
    let capture = indexed(training()).unwrap();
    let pattern = Pattern::new("/^(mlp|aten::mm)$/").unwrap();
    assert_eq!(insight::matches(&capture, &pattern).unwrap().count, 8);
    let walk = |is_forwards| {
        let mut at = None;
        [(); 9].map(|()| {
            let found =
                insight::find_match(&capture, &pattern, at.as_ref(), 0, is_forwards).unwrap().unwrap();
            at = Some(event_at(&found.place));
            found.number
        })
    };
    assert_eq!((walk(true), walk(false)), ([1, 2, 3, 4, 5, 6, 7, 8, 1], [8, 7, 6, 5, 4, 3, 2, 1, 8]));
}

#[test]
fn a_mean_weighs_each_value_by_how_long_it_held() {
    let sample = |(ts, value)| {
        format!(r#"{{"ph": "C", "name": "load", "pid": 1, "ts": {ts}, "args": {{"v": {value}}}}}"#)
    };
    let held = indexed(pytorch([(0, 10), (90, 110), (100, 0)].map(sample))).unwrap();
    let statistics = |capture, range| {
        insight::counters(capture, &Scope { range, tracks: Vec::new() }, &[]).unwrap().remove(0)
    };
    let area = statistics(&held, us(80, 100));
    assert_eq!((area.mean, area.overall_mean, area.max), (60.0, 20.0, 110.0));

    // A driver's value describes the time before it.
    let backwards = indexed(gpu_counter("busy", 4, |sample| sample as f64)).unwrap();
    let area = statistics(&backwards, Some(TimeRange::new(2_000, 3_000)));
    assert_eq!((area.min, area.mean, area.max), (2.0, 2.0, 2.0));
}

#[test]
fn draws_are_sorted_among_all_of_them_with_empty_cells_last() {
    let capture =
        indexed("Frame,Sample,GPUTime,GPUBusy\n0,0,10,99\n0,1,,98\n0,2,40,97\n0,3,20,96\n0,4,30,95\n")
            .unwrap();
    let keys: Vec<_> = tracedock_analysis::timeline::outline(&capture)
        .unwrap()
        .measured
        .iter()
        .map(|track| track.key.clone())
        .collect();
    let first = |descends, limit| {
        insight::draws(&capture, &keys, Some(0), descends, limit)
            .unwrap()
            .iter()
            .map(|draw| draw.sample)
            .collect::<Vec<_>>()
    };
    assert_eq!((first(true, 2), first(false, 9)), (vec![2, 4], vec![0, 3, 4, 2, 1]));
    assert_eq!(insight::scatter(&capture, &keys[0], &keys[1]).unwrap().len(), 4);
}

#[test]
fn a_result_becomes_a_track_on_the_clock_of_its_capture() {
    let sql = sql_over(training());
    let folder = tempfile::tempdir().unwrap();
    let index = |name, statement| sql.index_result(statement, &folder.path().join(name), "");
    let slices = index("a", "SELECT id AS slice_id FROM slice WHERE name = 'mlp'").unwrap();
    assert_eq!((slices.slice_count(), slices.manifest().bounds), (4, sql.capture().manifest().bounds));
    let counter = index("b", "SELECT ts, dur AS value FROM slice WHERE name = 'mlp'").unwrap();
    assert_eq!(counter.manifest().tracks[0].samples.max, 300_000.0);
    assert!(index("c", "SELECT name FROM slice").err().unwrap().to_string().contains("needs a ts"));
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(24))]
    #[test]
    fn the_table_by_name_agrees_with_sorting(mut durations in prop::collection::vec(0..900_u64, 1..80)) {
        let slices = (0..).zip(&durations).map(|(index, dur)| event("cpu_op", "op", 1000 * index, *dur, 0));
        let capture = indexed(pytorch(slices)).unwrap();
        durations.sort_unstable();
        let count = durations.len();
let ns = |index: usize| durations[index] as i64 * 1000;
        for range in [None, us(-1, 1_000_000)] {
            let row = insight::name_table(&capture, &Scope { range, tracks: Vec::new() }, None, &all(), 9).unwrap().rows.remove(0);
            let p95 = ns((count as f64 * 0.95 - 1e-9).ceil() as usize - 1);
            prop_assert_eq!((row.median, row.p95, row.max), ((ns((count - 1) / 2) + ns(count / 2)) / 2, p95, ns(count - 1)));
            prop_assert_eq!((row.histogram.iter().sum::<u64>(), row.place.unwrap().dur), (count as u64, Some(row.max)));
        }
    }

    #[test]
    fn it_does_so_for_several_names_that_are_cut_at_both_edges(
        slices in prop::collection::vec((0..2_usize, 1..1000_u64), 2500),
        (start, end) in (0..99_000_i64, 2_400_000..2_500_000_i64),
    ) {
        let names = ["a", "b"];
        let events = (0..).zip(&slices).map(|(index, (name, dur))| event("cpu_op", names[*name], 1000 * index, *dur, 0));
        let capture = indexed(pytorch(events)).unwrap();
let scope = Scope { range: us(start, end), tracks: Vec::new() };
        for row in insight::name_table(&capture, &scope, None, &all(), 9).unwrap().rows {
            let own = (0..).step_by(1000).zip(&slices).filter(|(_, (name, _))| names[*name] == row.label.text);
            let cut = own.map(|(ts, (_, dur)): (i64, _)| 1000 * ((ts + *dur as i64).min(end) - ts.max(start)));
            let mut cut: Vec<_> = cut.filter(|dur| *dur > 0).collect();
            cut.sort_unstable();
            let count = cut.len();
let edges = histogram_edges(row.min, row.max);
            prop_assert_eq!((row.total, row.median), (cut.iter().sum(), (cut[(count - 1) / 2] + cut[count / 2]) / 2));
            let bin = |bin| cut.iter().filter(|dur| edges.iter().filter(|edge| edge <= dur).count() == bin).count() as u64;
            prop_assert_eq!(row.histogram, (0..HISTOGRAM_BINS).map(bin).collect::<Vec<_>>());
        }
    }
}

#[test]
fn a_search_finds_the_values_of_arguments_and_not_their_keys() {
    let event = r#"{"ph": "X", "name": "op", "pid": 1, "tid": 1, "ts": 1, "dur": 1,
        "args": {"dims": [[8, 512]], "file": "caf\u00e9.py", "rate": 5e-1, "inner": {"on": true}}}"#;
    let capture = indexed(pytorch([event.to_owned()])).unwrap();
    let is_found = |text: &&str| insight::matches(&capture, &Pattern::new(text).unwrap()).unwrap().count == 1;

    let found = ["512", "dims=512", "args.dims[0][1]=512", "CAFÉ", "/^caf.*py$/", "rate=0.5", "inner.on=1"];
    assert_eq!(found.into_iter().filter(is_found).collect::<Vec<_>>(), found);
    let missed = ["51", "dims", "dims[0][0]=512", "rate=512", "\"café.py\""];
    assert_eq!(missed.into_iter().find(is_found), None);
}

#[test]
fn a_flame_graph_of_very_many_paths_has_the_largest_with_their_exact_times() {
    let bytes = crate::captures::trace(|trace| {
        for number in 0..2 * 120_000_u64 {
            let (outer, inner) = (number % 400, number / 400 % 300);
            let start = number * 1000;
            trace.begin(2, start, &format!("outer {outer}"), "");
            trace.slice(2, start + 1, start + 2 + inner, &format!("inner {inner}"), "");
            trace.end(2, start + 500);
        }
    });

    let tree = insight::stacks(&indexed(bytes).unwrap(), &Scope::default()).unwrap();

    let (roots, leaves): (Vec<_>, Vec<_>) = tree.nodes.iter().partition(|node| node.parent.is_none());
    assert!(roots.len() == 400 && roots.iter().all(|root| (root.count, root.host) == (600, 300_000)));
    // The 4,600 longest of 400 times 300 are those of the last 12 inner names.
    assert!(leaves.len() == 4600 && tree.omitted > 110_000);
    for leaf in leaves {
        let inner: i64 = tree.labels[leaf.label].text.trim_start_matches("inner ").parse().unwrap();
        assert_eq!((inner >= 288, leaf.count, leaf.host), (true, 2, 2 * (inner + 1)));
    }
}

#[test]
fn the_table_by_name_and_a_search_are_the_same_on_any_number_of_cores() {
    let mut bytes = Vec::new();
    LargeTrace { threads: 2, names: 12, ..LargeTrace::of(40_000) }.write(&mut bytes).unwrap();
    let capture = indexed(bytes).unwrap();
    let bounds = capture.manifest().bounds.unwrap();
    let range = Some(TimeRange::new(bounds.start.0 + 1000, bounds.end.0 - bounds.duration_ns() / 9));
    let on_cores = |cores| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(cores).build().unwrap();
        let scope = Scope { range, tracks: Vec::new() };
        pool.install(|| {
            let found = insight::matches(&capture, &Pattern::new("work_1").unwrap()).unwrap();
            (insight::name_table(&capture, &scope, None, &all(), 99).unwrap(), found)
        })
    };
    let on_one = on_cores(1);
    assert!(on_one.0.rows.iter().map(|row| row.count).sum::<u64>() > 30_000 && on_one.1.count > 1000);
    assert_eq!(on_cores(7), on_one);
}
