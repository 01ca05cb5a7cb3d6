use crate::{FLOWS, ISSUES, SLICES, import, tar};

#[test]
fn kineto_launches_link_by_correlation_and_times_stay_exact() {
    let capture = import(
        r#"{"traceEvents": [
        {"ph": "X", "cat": "kernel", "name": "gemm", "pid": 1, "tid": 7, "ts": 1773239776677148.251, "dur": 1.5, "args": {"correlation": 3, "grid": [4, 1]}},
        {"ph": "f", "cat": "ac2g", "name": "ac2g", "id": 3, "pid": 1, "tid": 7, "ts": 1773239776677148.251, "bp": "e"},
        {"ph": "X", "cat": "cuda_runtime", "name": "cudaGraphLaunch", "pid": "9", "tid": 9, "ts": 1773239776677140, "dur": 2, "args": {"correlation": 3}},
        {}], "deviceProperties": [{"id": 1, "name": "H100"}]}"#,
    );
    assert_eq!(capture.rows(FLOWS), ["cudaGraphLaunch|gemm"]);
    let sql = "SELECT ts, dur, g.name, extract_arg(arg_set_id, 'args.grid[0]') FROM slice JOIN track t ON t.id = track_id JOIN gpu g USING (ugpu)";
    assert_eq!(capture.rows(sql), ["1773239776677148251|1500|H100|4"]);
    assert_eq!(capture.rows(ISSUES), [""; 0]);
}

#[test]
fn all_phases_are_read_from_a_list_that_is_never_closed() {
    let capture = import(
        r#"[{"ph": "B", "name": "frame", "pid": 1, "tid": 2, "ts": 1}, {"ph": "s", "cat": "c", "id": "0x1", "pid": 1, "tid": 2, "ts": 2},
        {"ph": "E", "pid": "1", "tid": "2", "ts": 3}, {"ph": "f", "cat": "c", "id": "0x1", "pid": 1, "tid": 3, "ts": 3},
        {"ph": "i", "name": "tick", "pid": 1, "tid": 3, "ts": 4}, {"ph": "b", "name": "io", "id": 5, "pid": 1, "ts": 5},
        {"ph": "e", "name": "io", "id": 5, "pid": 1, "tid": 9, "ts": 7}, {"ph": "C", "name": "heap", "pid": 1, "ts": 1, "args": {"used": 2.5}},"#,
    );
    assert_eq!(capture.rows(SLICES), ["frame|1000|2000|0", "tick|4000|0|0", "io|5000|2000|0"]);
    assert_eq!(capture.rows(FLOWS), ["frame|tick"]);
    assert_eq!(
        capture.rows("SELECT name, value FROM counter JOIN counter_track t ON t.id = track_id"),
        ["heap used|2.5"]
    );
    assert_eq!(capture.rows(ISSUES), ["unclosed_array|1"]);
}

#[test]
fn what_writers_get_wrong_is_repaired_or_costs_one_event() {
    let capture = import(
        br#"{"traceEvents": [
{"ph": "X", "name": "C:\Users\new", "pid": 1, "tid": 1, "ts": 1, "dur": 1},
{"ph": "X", "name": "say "hi" now", "pid": 1, "tid": 1, "ts": 2, "dur": 1, "args": {"bad": N/A, "good": 4}},
{"ph": "X", "name": "torn", "pid": 1, "t{"ph" "X", : },
{"ph": "X", "name": "after", "pid": 1, "tid": 1, "ts": 3, "dur": 1}]}"#,
    );
    assert_eq!(
        capture.rows("SELECT name FROM slice ORDER BY ts"),
        [r"C:\Users\new", r#"say "hi" now"#, "after"]
    );
    assert_eq!(
        capture.rows("SELECT key, coalesce(int_value, string_value) FROM args"),
        ["args.bad|N/A", "args.good|4"]
    );
    assert_eq!(capture.rows(ISSUES), ["malformed_event|1", "repaired_event|2"]);
}

#[test]
fn rocprof_flows_bind_by_the_rounded_times_and_slices_take_the_exact_ones() {
    let capture = import(
        r#"{"traceEvents": [{}, {"ph": "M", "name": "process_name", "pid": 2, "args": {"name": "CPU HIP API"}},
        {"ph": "M", "name": "process_name", "pid": 6, "args": {"name": "GPU1"}},
        {"ph": "X", "name": "hipLaunchKernel", "pid": "2", "tid": "5", "ts": "10", "dur": "1", "args": {"BeginNs": "10900", "EndNs": "10950"}},
        {"ph": "X", "name": "gemm", "pid": "6", "tid": "0", "ts": "20", "dur": "3", "args": {"BeginNs": "20400", "EndNs": "23500"}},
        {"ph": "s", "cat": "DataFlow", "id": 0, "pid": 2, "tid": 5, "ts": 10}, {"ph": "t", "cat": "DataFlow", "id": 0, "pid": 6, "tid": 0, "ts": 20}]}"#,
    );
    assert_eq!(
        capture.rows("SELECT kind, ts, dur, gpu_id FROM slice JOIN track t ON t.id = track_id ORDER BY ts"),
        ["api|10900|50|", "kernel|20400|3100|1"]
    );
    assert_eq!(capture.rows(FLOWS), ["hipLaunchKernel|gemm"]);
}

#[test]
fn clintercept_commands_go_to_their_queue_and_link_by_id() {
    let capture = import(
        r#"[{"ph": "M", "name": "clintercept_start_time", "pid": 1, "tid": 1, "args": {"start_time": 5}},
        {"ph": "X", "pid": 1, "tid": 1, "name": "clEnqueueNDRangeKernel( saxpy )", "ts": 1, "dur": 1, "args": {"id": 4}},
        {"ph": "X", "pid": 1, "tid": 2.1, "name": "saxpy", "ts": 3, "dur": 1, "args": {"id": 4}},
        {"ph": "X", "pid": 1, "tid": 7.2, "name": "clEnqueueReadBuffer (Execution)", "ts": 5, "dur": 1}]"#,
    );
    assert_eq!(
        capture.rows("SELECT kind, t.name FROM slice JOIN track t ON t.id = track_id ORDER BY ts"),
        ["api|", "kernel|Queue 2", "copy|Queue 2"]
    );
    assert_eq!(
        (capture.format(), capture.rows(FLOWS)),
        ("clintercept", vec!["clEnqueueNDRangeKernel( saxpy )|saxpy".to_owned()])
    );
}

#[test]
fn ranks_are_aligned_by_their_base_time_and_keep_their_own_launches() {
    let rank = |base: u64| {
        let event = |category, ts| {
            format!(
                r#"{{"ph": "X", "cat": "{category}", "name": "{base}", "pid": 0, "tid": 7, "ts": {ts}, "dur": 1, "args": {{"correlation": 1}}}}"#
            )
        };
        format!(
            r#"{{"traceEvents": [{}, {}], "baseTimeNanoseconds": {base}}}"#,
            event("cuda_runtime", 1),
            event("kernel", 3)
        )
    };
    let capture = import(tar(&[("0.json", rank(5000).as_bytes()), ("1.json", rank(5500).as_bytes())]));
    assert_eq!(
        capture.rows("SELECT name, ts FROM slice WHERE kind = 'kernel' ORDER BY ts"),
        ["5000|3000", "5500|3500"]
    );
    assert_eq!(capture.rows(FLOWS), ["5000|5000", "5500|5500"]);
    let said = capture.rows("SELECT str_value FROM metadata WHERE name = 'clock_alignment'");
    assert_eq!(
        said,
        ["1.json is aligned with 0.json by the wall-clock time that both record (shifted by 500 ns)"]
    );
}

#[test]
fn escapes_are_resolved_in_keys_and_beside_invalid_utf8() {
    let events = br#"{"\u00b5": 1, "traceEvents": [{"ph": "C", "name": "c", "ts": 1, "args": {"\u00b5s": 1}}, {"ph": "i", "ts": 1, "name": "a\"b"#;
    let capture = import([&events[..], b"\xff\"}]}"].concat());
    let names = "SELECT name FROM metadata WHERE int_value = 1 UNION ALL SELECT name FROM counter_track UNION ALL SELECT name FROM slice";
    assert_eq!(capture.rows(names), ["µ", "c µs", "a\"b\u{fffd}"]);
}
