use crate::{FLOWS, Imported, import};
use proptest::prelude::*;
use tracedock_analysis::timeline::all_titles;
use tracedock_import::export::{write_csv, write_perfetto};
use tracedock_testkit::{adreno, indexed, rocpd};

const EVENTS: &str = "SELECT name, kind, ts, dur FROM slice ORDER BY 3, 4, 1";

fn through_perfetto(capture: &Imported) -> Imported {
    let mut bytes = Vec::new();
    write_perfetto(capture.0.capture(), &all_titles(capture.0.capture().manifest()), &mut bytes).unwrap();
    import(bytes)
}

#[test]
fn a_database_becomes_a_perfetto_trace_with_its_launches_threads_and_counters() {
    let original = import(
        rocpd(|database| database.steps(3).and_then(|_| database.poll(5, &[("device_temp", 40.5)]))).unwrap(),
    );
    let exported = through_perfetto(&original);
    let on_threads = "SELECT tid, count(*), sum(depth) FROM slice JOIN thread_track k ON k.id = track_id JOIN thread USING (utid)";
    let on_gpus =
        "SELECT DISTINCT t.name, gpu_id FROM slice JOIN track t ON t.id = track_id WHERE kind = 'kernel'";
    for sql in [
        on_gpus,
        EVENTS,
        FLOWS,
        on_threads,
        "SELECT name, ts, value FROM counter JOIN counter_track t ON t.id = track_id",
    ] {
        assert_eq!(exported.rows(sql), original.rows(sql), "{sql}");
    }
}

#[test]
fn a_drivers_counters_and_render_stages_stay_what_they_are() {
    let original = import(adreno(true));
    let exported = through_perfetto(&original);
    let counters = "SELECT name, unit, gpu_id, ts, value FROM counter JOIN gpu_counter_track t ON t.id = track_id ORDER BY 1, 4";
    let stages = "SELECT s.name, t.name, ts, dur, extract_arg(arg_set_id, 'submission_id') \
                  FROM slice s JOIN track t ON t.id = track_id WHERE kind = 'render_stage' ORDER BY 3, 1";
    for sql in [counters, stages] {
        assert!(!original.rows(sql).is_empty());
        assert_eq!(exported.rows(sql), original.rows(sql), "{sql}");
    }
}

#[test]
fn csv_has_a_row_for_each_slice_and_measurement_and_disarms_formulas() {
    let capture = indexed("Index,KernelName,BeginNs,EndNs,FetchSize\n0,=cmd(),10,30,2.5\n").unwrap();
    let mut bytes = Vec::new();
    write_csv(&capture, &all_titles(capture.manifest()), &mut bytes).unwrap();
    let lines = [
        "type,track,pid,tid,gpu_id,name,kind,ts,dur,depth,sample,value,unit",
        "measurement,FetchSize,,,,'=cmd(),,,,,0,2.5,KB",
        "slice,Queue 0,,,0,'=cmd(),kernel,10,20,0,,,",
    ];
    assert_eq!(String::from_utf8(bytes).unwrap().lines().collect::<Vec<_>>(), lines);
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(40))]

    #[test]
    fn any_slices_survive_json_and_then_perfetto(spans in prop::collection::vec((0..60_i64, 0..25_i64, 0..2, any::<bool>()), 1..50)) {
        let kind = |is_kernel| if is_kernel { "kernel" } else { "other" };
        let event = |&(ts, dur, tid, is_kernel): &_| format!(r#"{{"ph": "X", "name": "s", "cat": "{}", "pid": 1, "tid": {tid}, "ts": {ts}e-3, "dur": {dur}e-3}}"#, kind(is_kernel));
        let capture = import(format!("[{}]", spans.iter().map(event).collect::<Vec<_>>().join(",")));

        let mut expected: Vec<_> = spans.iter().map(|&(ts, dur, _, is_kernel)| format!("s|{}|{ts}|{dur}", kind(is_kernel))).collect();
        expected.sort();
        for mut rows in [capture.rows(EVENTS), through_perfetto(&capture).rows(EVENTS)] {
            rows.sort();
            prop_assert_eq!(&rows, &expected);
        }
    }
}

#[test]
fn arguments_of_any_length_and_type_survive_in_the_files_order() {
    let texts =
        [100, 110, 120, 127, 128, 16_370, 16_384, 70_000].map(|length| format!("\"{}\"", "x".repeat(length)));
    let args = format!(
        r#"{{"z": -1, "texts": [{}], "a": {{"real": 0.5, "e\u0073caped": "\"", "none": {{}}}}}}"#,
        texts.join(", ")
    );
    let original = import(format!(
        r#"[{{"ph": "X", "name": "a", "pid": 1, "tid": 1, "ts": 1, "dur": 2, "args": {args}}}]"#
    ));
    let values = "SELECT int_value, real_value, length(string_value) FROM args";

    let keys = original.rows("SELECT key FROM args");

    assert_eq!([&keys[0], &keys[8], &keys[10]], ["args.z", "args.texts[7]", "args.a.escaped"]);
    assert_eq!(original.rows(values)[8..], ["||70000", "|0.5|", "||1"]);
    assert_eq!(through_perfetto(&original).rows(values), original.rows(values));
}
