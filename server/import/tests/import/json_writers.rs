//! Chrome JSON as each writer shapes it, and as scripts and locales change it.

use crate::{FLOWS, ISSUES, SLICES, import, refusal};
use std::fmt::Write;

const PLACES: &str =
    "SELECT s.name, kind, gpu_id, t.name FROM slice s JOIN track t ON t.id = track_id ORDER BY ts, s.name";

#[test]
fn decimal_commas_are_read_in_times_and_arguments_but_not_in_lists() {
    let capture = import(
        r#"{"traceEvents":[{"ph":"X","pid":1,"tid":1,"ts":10,25,"dur":20,5,"name":"a","args":{"warps":2,500000,"grid":[4,1]}}]}"#,
    );
    assert_eq!(capture.rows(SLICES), ["a|10250|20500|0"]);
    assert_eq!(
        capture.rows("SELECT key, coalesce(int_value, real_value) FROM args"),
        ["args.warps|2.5", "args.grid[0]|4", "args.grid[1]|1"]
    );
    assert_eq!(capture.rows("SELECT code, message LIKE '%locale%' FROM import_issue"), ["repaired_event|1"]);
}

#[test]
fn a_list_may_open_with_a_comma_and_ids_may_have_a_point() {
    let capture = import(
        r#"[,{"ph": "X", "cat": "xpu_runtime", "name": "urEnqueueKernelLaunch", "pid": 9, "tid": 9, "ts": 1, "dur": 1, "args": {"correlation": 100.0}}
        ,{"ph": "X", "cat": "kernel", "name": "gemm", "pid": 1.0, "tid": 7, "ts": 3, "dur": 1, "args": {"correlation": 100}}]"#,
    );
    assert_eq!(capture.rows(FLOWS), ["urEnqueueKernelLaunch|gemm"]);
    assert_eq!(capture.rows(PLACES), ["urEnqueueKernelLaunch|api||", "gemm|kernel|1|Stream 7"]);
}

#[test]
fn each_of_several_bad_events_in_a_row_is_counted_once() {
    let good = r#"{"ph": "X", "name": "good", "pid": 1, "tid": 1, "ts": 1, "dur": 1}"#;
    let bad = r#"{"ph": "X", "name": "bad", "ts": 2, "args": {"name": {1 2}, "list": [{"name": "x"}]}}"#;
    for separator in [",", ",\n"] {
        let capture = import(format!("[{}]", [good, bad, bad, bad, good].join(separator)));
        assert_eq!(capture.rows("SELECT count(*) FROM slice"), ["2"]);
        assert_eq!(capture.rows(ISSUES), ["malformed_event|3"]);
    }
}

#[test]
fn the_json_of_rocprofv3_is_named_with_what_to_record() {
    let message = refusal(r#"{"rocprofiler-sdk-tool": [{"metadata": {}}]}"#);
    assert!(message.contains("rocprofv3 --output-format rocpd"), "{message}");
}

#[test]
fn merged_ranks_keep_their_own_gpus_and_launches() {
    for labels in [["[TP00] ", "[TP01] "], ["[TP00-DP00] ", "[TP00-DP01] "], ["rank0_", "rank1_"]] {
        let rank = |number: usize| {
            let event = |category, pid, ts| {
                let label = labels[number];
                format!(
                    r#"{{"ph": "X", "cat": "{category}", "name": "of {number}", "pid": "{label}{pid}", "tid": 7, "ts": {ts}, "dur": 1, "args": {{"correlation": 1}}}}"#
                )
            };
            [event("cuda_runtime", 410, number), event("kernel", 0, 5 + number)].join(",")
        };
        let capture = import(format!(
            r#"{{"traceEvents": [{}, {}], "deviceProperties": [{{"id": 0, "name": "H100"}}]}}"#,
            rank(0),
            rank(1)
        ));
        assert_eq!(capture.rows(FLOWS), ["of 0|of 0", "of 1|of 1"]);
        assert_eq!(capture.rows("SELECT rank, gpu_id, name FROM gpu ORDER BY 1"), ["0|0|H100", "1|0|H100"]);
        assert_eq!(capture.rows("SELECT rank, gpu_dur FROM rank_summary ORDER BY 1"), ["0|1000", "1|1000"]);
    }
}

#[test]
fn launch_flows_link_what_no_correlation_does() {
    let capture = import(
        r#"[{"ph": "f", "cat": "ac2g", "name": "ac2g", "id": 1, "pid": 0, "tid": 4, "ts": 9, "bp": "e"},
        {"ph": "X", "cat": "npu_runtime", "name": "run", "pid": 8, "tid": 8, "ts": 1, "dur": 2},
        {"ph": "s", "cat": "ac2g", "name": "ac2g", "id": 1, "pid": 8, "tid": 8, "ts": 1},
        {"ph": "X", "cat": "npu_job", "name": "add", "pid": 0, "tid": 4, "ts": 9, "dur": 2}]"#,
    );
    assert_eq!(capture.rows(FLOWS), ["run|add"]);
    assert_eq!(capture.rows(ISSUES), [""; 0]);
}

#[test]
fn kinetos_waits_events_and_counters_are_on_their_gpu() {
    let capture = import(
        r#"[{"ph": "X", "cat": "cuda_sync", "name": "Stream Sync", "pid": 1, "tid": 1000007, "ts": 1, "dur": 5, "args": {"stream": 7, "correlation": 2}},
        {"ph": "f", "cat": "ac2g", "name": "ac2g", "id": 2, "pid": 1, "tid": 1000007, "ts": 1, "bp": "e"},
        {"ph": "X", "cat": "cuda_event", "name": "cudaEvent", "pid": 1, "tid": 7, "ts": 7, "dur": 0, "args": {"stream": 7}},
        {"ph": "X", "cat": "cuda_sync", "name": "Context Sync", "pid": 1, "tid": 1, "ts": 8, "dur": 1, "args": {"stream": -1}},
        {"ph": "C", "cat": "hardware_counters", "name": "sm__cycles_active.avg", "pid": "GPU 1 Counters", "tid": 0, "ts": 2, "args": {"": 40}}]"#,
    );
    assert_eq!(
        capture.rows(PLACES),
        [
            "Stream Sync|other|1|Stream 7 synchronisation",
            "cudaEvent|other|1|Stream 7 synchronisation",
            "Context Sync|other|1|Device synchronisation"
        ]
    );
    assert_eq!(capture.rows("SELECT name, gpu_id FROM gpu_counter_track"), ["sm__cycles_active.avg|1"]);
    assert_eq!(capture.rows("SELECT (SELECT count(*) FROM process), count(*) FROM gpu_summary"), ["0|0"]);
    assert_eq!(capture.rows(ISSUES), [""; 0]);
}

#[test]
fn a_counter_run_gives_measurements() {
    let capture = import(
        r#"[{"ph": "X", "cat": "cuda_profiler_range", "name": "gemm", "pid": 0, "tid": 0, "ts": 1, "dur": 5, "args": {"External id": 3, "dram__bytes_read.sum": 64}}]"#,
    );
    assert_eq!(
        capture.rows(
            "SELECT sample_name, counter, value = 64, kind FROM measurement JOIN slice ON id = slice_id"
        ),
        ["gemm|dram__bytes_read.sum|1|other"]
    );
}

#[test]
fn onnx_runtime_has_its_stream_in_an_argument() {
    let capture = import(
        r#"[{"ph": "X", "cat": "Kernel", "name": "MemcpyHostToDevice", "pid": -1, "tid": -1, "ts": 1, "dur": 1, "args": {"stream": "7"}},
        {"ph": "X", "cat": "Kernel", "name": "conv", "pid": -1, "tid": -1, "ts": 3, "dur": 1, "args": {"stream": "8"}}]"#,
    );
    assert_eq!(capture.rows(PLACES), ["MemcpyHostToDevice|copy|0|Stream 7", "conv|kernel|0|Stream 8"]);
}

#[test]
fn unitrace_has_devices_engines_and_flows() {
    let capture = import(
        r#"[{"ph": "M", "name": "process_name", "pid": 4294967294, "args": {"name": "DEVICE<node>[Arc] 0:3a:0:0 #0"}},
        {"ph": "M", "name": "thread_name", "pid": 4294967294, "tid": 5, "args": {"name": "Compute Engine"}},
        {"ph": "X", "cat": "cpu_op", "name": "zeCommandListAppendLaunchKernel", "pid": 3, "tid": 3, "ts": 1, "dur": 3},
        {"ph": "s", "cat": "Flow_H2D_1_0", "name": "dep", "id": 1, "pid": 3, "tid": 3, "ts": 2},
        {"ph": "t", "cat": "Flow_H2D_1_0", "name": "dep", "id": 1, "pid": 4294967294, "tid": 5, "ts": 6},
        {"ph": "X", "cat": "gpu_op", "name": "triad", "pid": 4294967294, "tid": 5, "ts": 6, "dur": 2},
        {"ph": "X", "cat": "gpu_op", "name": "zeCommandListAppendMemoryCopy(D2H)", "pid": 4294967294, "tid": 5, "ts": 9, "dur": 2}]"#,
    );
    assert_eq!(
        capture.rows(PLACES),
        [
            "zeCommandListAppendLaunchKernel|api||",
            "triad|kernel|0|Compute Engine",
            "zeCommandListAppendMemoryCopy(D2H)|copy|0|Compute Engine"
        ]
    );
    assert_eq!(capture.rows(FLOWS), ["zeCommandListAppendLaunchKernel|triad"]);
    assert_eq!(capture.rows("SELECT name FROM gpu"), ["Arc"]);
}

const JAX: &str = r#"[{"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "/device:GPU:0"}},
    {"ph": "M", "name": "thread_name", "pid": 1, "tid": 13, "args": {"name": "Stream #13"}},
    {"ph": "M", "name": "thread_name", "pid": 1, "tid": 90, "args": {"name": "XLA Ops"}},
    {"ph": "X", "name": "train", "pid": 701, "tid": 5, "ts": 1, "dur": 20, "args": {"step_num": "0"}},
    {"ph": "X", "name": "cuGraphLaunch", "pid": 701, "tid": 5, "ts": 2, "dur": 1, "args": {"correlation_id": "1"}},
    {"ph": "X", "name": "add", "pid": 1, "tid": 13, "ts": 5, "dur": 2, "args": {"correlation_id": "1", "kernel_details": "regs:8"}},
    {"ph": "X", "name": "fusion", "pid": 1, "tid": 90, "ts": 5, "dur": 2},
    {"ph": "X", "name": "Memset 0", "pid": 1, "tid": 13, "ts": 8, "dur": 1, "args": {"Memset_details": "num_bytes:4"}}]"#;

#[test]
fn the_streams_of_jax_hold_its_work_and_other_rows_do_not_count() {
    let capture = import(JAX);
    assert_eq!(
        capture.rows(PLACES),
        [
            "train|marker||",
            "cuGraphLaunch|api||",
            "add|kernel|0|Stream #13",
            "fusion|other|0|XLA Ops",
            "Memset 0|copy|0|Stream #13"
        ]
    );
    assert_eq!(capture.rows(FLOWS), ["cuGraphLaunch|add"]);
    assert_eq!(capture.rows("SELECT busy_dur FROM gpu_summary"), ["3000"]);
}

#[test]
fn a_stream_that_was_once_read_as_a_thread_keeps_that_key() {
    let keys = |trace: &str| {
        let capture = import(trace);
        capture.0.capture().manifest().tracks.iter().map(|track| track.key.clone()).collect::<Vec<_>>()
    };
    let as_threads = keys(&JAX.replace("/device:GPU:0", "other"));
    let as_streams = keys(JAX);
    assert_eq!(as_threads.len(), 3);
    assert!(as_threads.iter().all(|key| as_streams.contains(key)));
}

/// Each rank's events: two launches and their kernels. The `pid`s are those of its process and its GPU.
fn ranks_with_pids(pids: [(i64, i64); 2], id_offset: usize) -> Vec<String> {
    let mut events = Vec::new();
    for (rank, (process, gpu)) in pids.into_iter().enumerate() {
        for launch in 1..=2 {
            let id = launch + rank * id_offset;
            for (category, pid, delay) in [("cuda_runtime", process, 0), ("kernel", gpu, 5)] {
                events.push(format!(
                    r#"{{"ts": {}, "ph": "X", "cat": "{category}", "name": "of {rank}", "pid": {pid}, "tid": 7, "dur": 1, "args": {{"correlation": {id}, "device": {rank}}}}}"#,
                    10 * launch + delay + rank
                ));
            }
        }
    }
    events
}

#[test]
fn ranks_merged_without_labels_keep_their_own_gpus_and_launches() {
    let with_offset = ranks_with_pids([(410, 0), (100_000_411, 100_000_001)], 0);
    let mut by_time = with_offset.clone();
    by_time.sort();
    let with_offset_ids = ranks_with_pids([(410, 0), (10_411, 10_001)], 1000);
    let joined = ranks_with_pids([(410, 0), (411, 1)], 0);
    for events in [with_offset, by_time, with_offset_ids, joined] {
        let capture = import(format!(
            r#"{{"distributedInfo": {{"rank": 0}}, "deviceProperties": [{{"id": 0, "name": "A"}}, {{"id": 1, "name": "B"}}], "traceEvents": [{}]}}"#,
            events.join(",")
        ));
        assert_eq!(capture.rows(FLOWS), ["of 0|of 0", "of 1|of 1", "of 0|of 0", "of 1|of 1"]);
        assert_eq!(capture.rows("SELECT rank, gpu_id, name FROM gpu ORDER BY 1"), ["0|0|A", "1|1|B"]);
        assert_eq!(capture.rows("SELECT rank, gpu_dur FROM rank_summary ORDER BY 1"), ["0|2000", "1|2000"]);
    }
}

#[test]
fn processes_that_share_a_gpu_and_no_id_are_no_merged_ranks() {
    let mut events = ranks_with_pids([(410, 0), (411, 0)], 1000);
    events.sort();
    let capture = import(format!("[{}]", events.join(",")));
    assert_eq!(capture.rows(FLOWS).len(), 4);
    assert_eq!(capture.rows("SELECT gpu_id FROM gpu"), ["0"]);
}

#[test]
fn chrome_says_that_its_buffer_overflowed() {
    let capture = import(
        r#"[{"ph": "X", "name": "task", "pid": 1, "tid": 1, "ts": 1, "dur": 1},
        {"ph": "M", "name": "trace_buffer_overflowed", "pid": 1, "tid": 1, "args": {"overflowed_at_ts": 2}}]"#,
    );
    assert_eq!(capture.rows(ISSUES), ["buffer_full|1"]);
}

#[test]
fn a_jax_trace_of_exactly_a_million_events_was_cut_by_its_exporter() {
    let plane = r#"{"ph": "M", "name": "process_name", "pid": 1, "args": {"name": "/host:CPU"}}"#;
    let mut trace = format!("[{plane}");
    for ts in 0..1_000_000 {
        write!(trace, r#",{{"ph":"X","ts":{ts},"dur":1}}"#).unwrap();
    }
    assert_eq!(import(trace + "]").rows(ISSUES), ["buffer_full|1"]);
    assert_eq!(import(JAX).rows(ISSUES), [""; 0]);
}
