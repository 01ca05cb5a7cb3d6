use crate::{FLOWS, ISSUES, import, refusal, tar};
use tracedock_import::{ImportProgress, Input, Limits, import_within};
use tracedock_testkit::xplane::Stat::{Int, Reference, Text};
use tracedock_testkit::xplane::{Plane, environment, error, jax, jax_device, jax_host, warning};

const ON_HOST: &str =
    "SELECT s.name, kind, role FROM slice s JOIN thread_track t ON t.id = track_id ORDER BY ts";
const ON_DEVICE: &str =
    "SELECT t.name, s.name, kind, ts, dur, depth FROM slice s JOIN track t ON t.id = track_id
    WHERE gpu_id IS NOT NULL ORDER BY t.name, ts, depth";

#[test]
fn the_host_of_jax_has_steps_operators_and_launches() {
    let capture = import(jax(1));
    assert_eq!(capture.format(), "xplane");
    assert_eq!(
        capture.rows(ON_HOST),
        [
            "train|marker|step",
            "$train.py:12 step|other|",
            "MemoryAllocation|other|",
            "MemcpyH2D|api|copy",
            "PjitFunction(update)|marker|",
            "PjitFunction(update)|other|",
            "ParseArguments|other|",
            "jit_update:XLA GPU module|marker|operator",
            "custom-call.1|other|operator",
            "gemm|api|launch",
            "loop_add.2|other|operator",
            "loop_add|api|launch",
        ]
    );
    assert_eq!(capture.rows(FLOWS), ["MemcpyH2D|MemcpyH2D", "gemm|gemm", "loop_add|loop_add"]);
    assert_eq!(capture.rows("SELECT pid, thread.name FROM thread JOIN process USING (upid)"), ["77|python3"]);
    assert_eq!(capture.rows(ISSUES), [""; 0]);
}

#[test]
fn a_gpu_has_its_work_its_scopes_and_its_memory() {
    let capture = import(jax(1));
    let rows: Vec<_> =
        capture.rows(ON_DEVICE).iter().map(|row| row.replace("Stream #14(Compute,MemcpyH2D)", "")).collect();
    assert_eq!(
        rows,
        [
            "|MemcpyH2D|copy|11000|2000|0",
            "|gemm|kernel|31000|15000|0",
            "|loop_add|kernel|51000|15000|0",
            " scopes|jit_update|other|31000|35000|0",
            " scopes|jit(update)|other|31000|35000|1",
            " scopes|mlp|other|31000|35000|2",
            " scopes|dot_general|other|31000|15000|3",
            " scopes|custom-call.1|other|31000|15000|4",
            " scopes|add|other|51000|15000|3",
            " scopes|loop_add.2|other|51000|15000|4",
        ]
    );
    assert_eq!(capture.rows("SELECT gpu_id, name, host FROM gpu"), ["0|Synthetic GPU|node-a"]);
    assert_eq!(
        capture.rows("SELECT name, unit, gpu_id, ts, CAST(value AS INT) FROM counter_sample JOIN gpu_counter_track t ON t.id = track_id"),
        ["GPU_0_bfc|bytes|0|5000|4096"]
    );
    let index = capture.0.capture();
    let attributes = |name: &str| {
        let id = capture.rows(&format!("SELECT id FROM slice WHERE name = '{name}' AND kind != 'api'"));
        index.attributes(&index.slices().by_id(id[0].parse().unwrap()).unwrap().unwrap()).unwrap()
    };
    assert_eq!(attributes("gemm").grid_blocks, [Some(64), Some(2), Some(1)]);
    assert_eq!(attributes("MemcpyH2D").bytes, Some(4096));
    assert_eq!(capture.rows("SELECT count(*) FROM metadata WHERE str_value LIKE '%someone%'"), ["0"]);
}

#[test]
fn each_run_of_a_program_has_its_own_scope() {
    let mut gpu = Plane::new("/device:GPU:0");
    gpu.line(1, "Stream #1", 0);
    for (start, node) in [(10, 1), (20, 2), (100, 1), (110, 2)] {
        let stats = [
            ("hlo_module", Reference("jit_f")),
            ("hlo_op", Reference("command_buffer")),
            ("cuda_graph_node_id", Int(node)),
        ];
        gpu.event("gemm", start, 5, &stats);
    }
    assert_eq!(
        import(gpu.to_bytes()).rows("SELECT ts, dur FROM slice WHERE name = 'jit_f'"),
        ["10|15", "100|15"]
    );
}

#[test]
fn calls_that_build_a_graph_are_no_launches() {
    let host = Plane::new("/host:CPU")
        .line(1, "python3", 0)
        .event("data::load", 0, 5, &[])
        .event("command_buffer::update", 10, 10, &[])
        .event("gemm", 12, 2, &[("correlation_id", Int(1))])
        .event("cuGraphLaunch (CudaGraph:2)", 30, 2, &[("correlation_id", Int(2))])
        .event("MemcpyD2H", 40, 2, &[("correlation_id", Int(3)), ("memcpy_details", Text("size:8 async:0"))])
        .to_bytes();
    assert_eq!(
        import(host).rows(ON_HOST),
        [
            "data::load|marker|data_loading",
            "command_buffer::update|other|",
            "gemm|api|",
            "cuGraphLaunch (CudaGraph:2)|api|",
            "MemcpyD2H|api|blocking_copy"
        ]
    );
}

#[test]
fn tensorflow_has_operators_with_shapes_and_its_derived_lines_do_not_count() {
    let host = Plane::new("/host:CPU")
        .describe("dense/MatMul:MatMul", "MatMul", &[])
        .line(1, "tf_Compute/1", 0)
        .event("dense/MatMul:MatMul", 10, 10, &[("shape", Text("(half[4,8];half[8,2])"))])
        .event(
            "gemm",
            12,
            2,
            &[("correlation_id", Int(1)), ("kernel_details", Text("grid:1,210453397508,0"))],
        )
        .to_bytes();
    let gpu = Plane::new("/device:GPU:3")
        .line(7, "Stream #7(Compute)", 0)
        .event("gemm", 20, 9, &[("correlation_id", Int(1)), ("level 0", Text("dense/MatMul:MatMul"))])
        .line(-2, "TensorFlow Name Scope", 0)
        .event("dense", 20, 9, &[])
        .to_bytes();
    let capture = import([host, gpu, environment("worker:6003", 1)].concat());
    assert_eq!(capture.rows(ON_HOST), ["dense/MatMul:MatMul|other|operator", "gemm|api|launch"]);
    assert_eq!(
        capture.rows(ON_DEVICE),
        ["Stream #7(Compute)|gemm|kernel|20|9|0", "TensorFlow Name Scope|dense|other|20|9|0"]
    );
    assert_eq!(
        capture.rows("SELECT gpu_id, host, busy_dur FROM gpu JOIN gpu_summary USING (ugpu)"),
        ["3|worker|9"]
    );
    let index = capture.0.capture();
    let id = capture.rows("SELECT id FROM slice WHERE role = 'operator'")[0].parse().unwrap();
    let attributes = index.attributes(&index.slices().by_id(id).unwrap().unwrap()).unwrap();
    assert_eq!(index.name(attributes.shapes).unwrap(), "[[4, 8], [8, 2]]");
    assert_eq!(index.name(attributes.data_type).unwrap(), "half");
}

const TPU_WORK: &str = "SELECT name, kind, role, ts, dur FROM slice WHERE track_id IN
    (SELECT id FROM track WHERE gpu_id = 1 AND name IN ('XLA Ops', 'XLA Modules')) ORDER BY ts, dur DESC";
const TPU_ROWS: [&str; 4] = [
    "jit_f(1)|other|annotation|1000|9000",
    "while.3|other|annotation|2000|6000",
    "fusion.1|kernel||2000|3000",
    "all-reduce.2|kernel|collective|5000|2000",
];

#[test]
fn a_tpu_counts_its_instructions_but_not_the_loop_around_them() {
    let tpu = Plane::new("/device:TPU:1")
        .stats(&[("device_type_string", Text("TPU v0"))])
        .describe("%while.3 = while(…)", "while.3", &[])
        .describe("%fusion.1 = fusion(…)", "fusion.1", &[("tf_op", Text("jit(f)/mlp/add:"))])
        .describe("%all-reduce.2 = all-reduce(…)", "all-reduce.2", &[])
        .line(2, "XLA Modules", 0)
        .event("jit_f(1)", 1000, 9000, &[])
        .line(3, "XLA Ops", 0)
        .event("%while.3 = while(…)", 2000, 6000, &[])
        .event_in_ps("%fusion.1 = fusion(…)", 2_000_900, 2_999_200, &[])
        .event("%all-reduce.2 = all-reduce(…)", 5000, 2000, &[])
        .to_bytes();
    let capture = import(tpu);
    assert_eq!(capture.rows(TPU_WORK), TPU_ROWS);
    assert_eq!(
        capture.rows("SELECT name, busy_dur, comm_dur FROM gpu JOIN gpu_summary USING (ugpu)"),
        ["TPU v0|5000|2000"]
    );
    assert_eq!(capture.rows("SELECT ts, dur FROM slice WHERE name = 'mlp'"), ["2000|3000"]);
}

#[test]
fn the_json_of_a_tpu_says_the_same() {
    let capture = import(
        r#"{"traceEvents": [{"ph": "M", "pid": 3, "name": "process_name", "args": {"name": "/device:TPU:1"}},
        {"ph": "M", "pid": 701, "name": "process_name", "args": {"name": "/host:CPU"}},
        {"ph": "M", "pid": 3, "tid": 2, "name": "thread_name", "args": {"name": "XLA Modules"}},
        {"ph": "M", "pid": 3, "tid": 3, "name": "thread_name", "args": {"name": "XLA Ops"}},
        {"ph": "X", "pid": 3, "tid": 2, "ts": 1, "dur": 9, "name": "jit_f(1)"},
        {"ph": "X", "pid": 3, "tid": 3, "ts": 2, "dur": 6, "name": "while.3"},
        {"ph": "X", "pid": 3, "tid": 3, "ts": 2, "dur": 3, "name": "fusion.1", "args": {"long_name": "%fusion.1 = fusion()"}},
        {"ph": "X", "pid": 3, "tid": 3, "ts": 5, "dur": 2, "name": "all-reduce.2"}, {}]}"#,
    );
    assert_eq!(capture.rows(TPU_WORK), TPU_ROWS);
    assert_eq!(capture.rows("SELECT busy_dur, comm_dur FROM gpu_summary"), ["5000|2000"]);
}

#[test]
fn declared_errors_and_losses_are_issues() {
    let texts = [
        error("Insufficient privilege to run libcupti"),
        warning("Detected GPU events dropped on a: 5 events dropped because of the limit."),
        warning("An option was ignored."),
    ];
    let capture = import([jax_host(1), texts.concat()].concat());
    assert_eq!(
        capture.rows(ISSUES),
        ["buffer_full|1", "no_gpu_activity|1", "profiler_error|1", "profiler_note|1"]
    );
    let tpu = Plane::new("/device:TPU:0").stats(&[("dropped_traces", Int(12))]).to_bytes();
    assert_eq!(import(tpu).rows(ISSUES), ["buffer_full|12"]);
}

#[test]
fn hosts_are_ranks_on_the_clock_of_the_first() {
    let host = |name, start: i64| {
        [jax_device(3), jax_host(3), environment(name, 1_700_000_000_000_000_000 + start)].concat()
    };
    let capture = import(tar(&[("a.xplane.pb", &host("a", 0)), ("b.xplane.pb", &host("b", 500))]));
    assert_eq!(
        capture.rows("SELECT rank, count(*), min(ts), sum(gpu_dur) FROM step GROUP BY 1"),
        ["0|3|1000|96000", "1|3|1500|96000"]
    );
    assert_eq!(capture.rows("SELECT host FROM gpu ORDER BY 1"), ["a", "b"]);
}

#[test]
fn a_cut_file_gives_its_whole_planes_and_says_so() {
    let device = jax_device(1);
    let whole = [device.clone(), jax_host(1)].concat();
    for length in (20..device.len()).step_by(17) {
        assert!(refusal(&whole[..length]).starts_with("upload is cut short"), "{length}");
    }
    for length in (device.len() + 1..whole.len()).step_by(29) {
        let capture = import(&whole[..length]);
        assert_eq!(
            capture.rows("SELECT count(*) FROM slice WHERE kind IN ('kernel', 'api')"),
            ["2"],
            "{length}"
        );
        assert_eq!(capture.rows(ISSUES), ["truncated|1"], "{length}");
    }
    assert_eq!(import([device, vec![0; 64]].concat()).rows(ISSUES), ["damaged|1"]);
}

#[test]
fn lines_count_as_tracks_before_their_plane_ends() {
    let mut plane = Plane::new("/host:CPU");
    for id in 0..50 {
        plane.line(id, "worker", 0).event("a", 0, 1, &[]);
    }
    let bytes = plane.to_bytes();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("cut");
    std::fs::write(&path, &bytes[..bytes.len() - 1]).unwrap();
    let limits = Limits { tracks: 10, ..Limits::default() };
    let input = Input { path: &path, name: "upload" };
    let outcome = import_within(limits, input, &folder.path().join("index"), "", &ImportProgress::default());
    assert!(outcome.err().unwrap().to_string().contains("--max-tracks"));
}

const JSON: &str = r#"{"traceEvents": [{"ph": "M", "pid": 1, "name": "process_name", "args": {"name": "/device:GPU:0"}},
    {"ph": "M", "pid": 1, "tid": 14, "name": "thread_name", "args": {"name": "Stream #14(Compute,MemcpyH2D)"}},
    {"ph": "M", "pid": 701, "name": "process_name", "args": {"name": "/host:CPU"}},
    {"ph": "X", "pid": 701, "tid": 5, "ts": 17, "dur": 10, "name": "jit_update:XLA GPU module"},
    {"ph": "X", "pid": 701, "tid": 5, "ts": 18, "dur": 3, "name": "custom-call.1"},
    {"ph": "X", "pid": 701, "tid": 5, "ts": 19, "dur": 1, "name": "gemm", "args": {"correlation_id": "2"}},
    {"ph": "X", "pid": 1, "tid": 14, "ts": 31, "dur": 15, "name": "gemm",
     "args": {"correlation_id": "2", "kernel_details": "regs:26 grid:64,2,1 block:128,1,1"}}, {}]}"#;

#[test]
fn the_json_of_a_gpu_has_operators_launches_and_grids() {
    let capture = import(JSON);
    assert_eq!(
        capture.rows(ON_HOST),
        ["jit_update:XLA GPU module|marker|operator", "custom-call.1|other|operator", "gemm|api|launch"]
    );
    assert_eq!(capture.rows(FLOWS), ["gemm|gemm"]);
    let index = capture.0.capture();
    let id = capture.rows("SELECT id FROM slice WHERE kind = 'kernel'")[0].parse().unwrap();
    let attributes = index.attributes(&index.slices().by_id(id).unwrap().unwrap()).unwrap();
    assert_eq!(attributes.block, [Some(128), Some(1), Some(1)]);
}

/// The JSON here lacks the later events, as it does where XLA reached its limit.
#[test]
fn a_folder_of_jax_is_read_from_its_xplane_alone() {
    let xplane = jax(3);
    let files = [
        ("run/perfetto_trace.json", JSON.as_bytes()),
        ("run/vm.trace.json", JSON.as_bytes()),
        ("run/vm.xplane.pb", &xplane[..]),
    ];
    let read = "SELECT path FROM source WHERE format IS NOT NULL ORDER BY 1";
    for files in [files, [files[2], files[1], files[0]]] {
        let capture = import(tar(&files));
        assert_eq!(capture.format(), "xplane");
        assert_eq!(capture.rows(read), ["run/vm.xplane.pb"]);
        assert_eq!(capture.rows(ISSUES), ["duplicate_file|2"]);
    }
    let other_host = import(tar(&[("run/other.trace.json", JSON.as_bytes()), files[2]]));
    assert_eq!(other_host.rows(read), ["run/other.trace.json", "run/vm.xplane.pb"]);
}

#[test]
fn a_trace_keeps_its_keys_beside_an_xplane_that_was_once_an_attachment() {
    let keys = |second: &[u8]| -> Vec<_> {
        let capture = import(tar(&[("a.json", JSON.as_bytes()), ("b.xplane.pb", second)]));
        let tracks = &capture.0.capture().manifest().tracks;
        tracks.iter().filter(|track| track.source.index() == 0).map(|track| track.key.clone()).collect()
    };
    assert_eq!(keys(&jax(1)), keys(b"NVR\0"));
}

#[test]
fn a_gpus_blocks_are_allocations_and_operators_have_their_work() {
    let mut host = Plane::new("/host:CPU");
    host.line(2, "worker", 0);
    let changes = [
        ("MemoryAllocation", "GPU_0_bfc", 10, 4096, 256),
        ("MemoryAllocation", "gpu_host_bfc", 20, 8192, 256),
        ("MemoryDeallocation", "GPU_0_bfc", 50, 4096, 0),
    ];
    for (name, allocator, ts, address, total) in changes {
        let stats = [
            ("allocator_name", Reference(allocator)),
            ("bytes_allocated", Int(total)),
            ("allocation_bytes", Int(256)),
            ("addr", Int(address)),
        ];
        host.event(name, ts, 0, &stats);
    }
    let capture = import([jax(1), host.to_bytes()].concat());
    assert_eq!(capture.rows("SELECT ts, dur, bytes FROM allocation"), ["10|40|256"]);
    assert_eq!(
        capture.rows("SELECT name, gpu_dur FROM operator ORDER BY 1"),
        ["custom-call.1|15000", "loop_add.2|15000"]
    );
}
