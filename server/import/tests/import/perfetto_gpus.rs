//! Which GPU, on which machine, a Perfetto trace's work and counters belong to.

use crate::perfetto::trace;
use crate::{FLOWS, ISSUES, Imported, import};
use tracedock_testkit::TraceWriter;
use tracedock_testkit::proto::{
    COMPUTE_STAGE, Clock, ClockSnapshot, ComputeArg, DebugAnnotation, GpuCorrelation, GpuCounterDescriptor,
    GpuCounterEvent, GpuCounterSpec, GpuCounterValue, GpuSpecification, InternedData, InternedName,
    KernelLaunch, RemoteClockSync, RenderStageEvent, SLICE_BEGIN, SyncedClocks, TracePacket, TrackEvent,
};

const WORK: &str =
    "SELECT s.name, kind, gpu_id, dur FROM slice s JOIN track t ON t.id = track_id ORDER BY ts";

fn work(trace: &mut TraceWriter, track: u64, ts: u64, [name, category]: [&str; 2], agents: &[(&str, &str)]) {
    let annotation = |(key, value): &(&str, &str)| DebugAnnotation {
        name: Some((*key).into()),
        int_value: value.parse().ok(),
        string_value: if value.parse::<i64>().is_ok() { None } else { Some((*value).into()) },
        ..Default::default()
    };
    let event = TrackEvent {
        name: Some(name.into()),
        categories: vec![category.into()],
        annotations: agents.iter().map(annotation).collect(),
        ..Default::default()
    };
    trace.event(track, ts, SLICE_BEGIN, event);
    trace.end(track, ts + 5);
}

fn key_of_only_track(capture: &Imported) -> String {
    capture.0.capture().manifest().tracks[0].key.clone()
}

#[test]
fn rocprofv3_streams_are_on_the_gpus_that_their_events_name() {
    let capture = import(trace(|trace| {
        trace.track(1, None, "STREAM [\" 0 \"] ");
        trace.track(2, None, "STREAM [\" 1 \"] ");
        work(trace, 1, 10, ["a", "kernel_dispatch"], &[("agent", "Agent-2")]);
        work(trace, 1, 20, ["b", "kernel_dispatch"], &[("agent", "Agent-3")]);
        work(trace, 1, 30, ["c", "kernel_dispatch"], &[("agent", "Agent-2")]);
        let agents = [("src_agent", "Agent-3"), ("dst_agent", "Agent-0")];
        work(trace, 2, 40, ["MEMORY_COPY_DEVICE_TO_HOST", "memory_copy"], &agents);
    }));
    assert_eq!(
        capture.rows(WORK),
        ["a|kernel|2|5", "b|kernel|3|5", "c|kernel|2|5", "MEMORY_COPY_DEVICE_TO_HOST|copy|3|5"]
    );
    assert_eq!(capture.rows("SELECT gpu_id FROM gpu ORDER BY 1"), ["2", "3"]);
}

#[test]
fn rocprofiler_systems_counts_cpus_among_its_agents_and_not_among_its_devices() {
    let capture = import(trace(|trace| {
        trace.track(1, None, "GPU Kernel Dispatch [1] Queue 7");
        trace.track(2, None, "GPU Memory Copy to Agent [0] Thread 0");
        trace.track(3, None, "HIP Activity Stream 4");
        trace.track(4, None, "HIP Activity Stream 5");
        work(trace, 1, 10, ["a", "rocm_kernel_dispatch"], &[("node_id", "3"), ("queue", "7")]);
        work(trace, 2, 20, ["MEMORY_COPY_DEVICE_TO_HOST", "rocm_memory_copy"], &[("src_agent", "3")]);
        work(trace, 3, 30, ["b", "rocm_hip_stream"], &[("queue", "7")]);
        work(trace, 4, 40, ["c", "rocm_hip_stream"], &[("queue", "8")]);
        work(trace, 4, 50, ["MEMORY_COPY_HOST_TO_DEVICE", "rocm_hip_stream"], &[("dst_agent", "2")]);
        work(trace, 4, 60, ["SCRATCH_MEMORY_ALLOC", "rocm_hip_stream"], &[]);
    }));
    let expected = [
        "a|kernel|1|5",
        "MEMORY_COPY_DEVICE_TO_HOST|copy|1|5",
        "b|kernel|1|5",
        "c|kernel|0|5",
        "MEMORY_COPY_HOST_TO_DEVICE|copy|0|5",
        "SCRATCH_MEMORY_ALLOC|other|0|5",
    ];
    assert_eq!(capture.rows(WORK), expected);
    assert_eq!(capture.rows("SELECT count(DISTINCT track_id) FROM slice"), ["4"]);
}

#[test]
fn omnitraces_work_is_on_the_only_gpu_that_has_sensors() {
    let gpus = |sensors: &[&str]| {
        let capture = import(trace(|trace| {
            trace.track(1, None, "HIP Activity Device 1, Queue 0");
            work(trace, 1, 10, ["a", "device_hip"], &[("op", "DISPATCH")]);
            for (track, name) in (2..).zip(sensors) {
                trace.counter_track(track, None, name, None);
                trace.counter(track, 10, 54.0);
            }
        }));
        capture.rows("SELECT gpu_id, count FROM gpu LEFT JOIN gpu_summary USING (ugpu) ORDER BY 1")
    };
    assert_eq!(gpus(&["GPU Busy [0] (S)", "GPU Power [0] (S)"]), ["0|1"]);
    assert_eq!(gpus(&["GPU Busy [0] (S)", "GPU Busy [1] (S)"]), ["0|", "1|1"]);
}

#[test]
fn a_stream_keeps_its_key_when_it_moves_to_its_gpu() {
    let key = |track: &str, category: &str, agents: &[(&str, &str)]| {
        key_of_only_track(&import(trace(|trace| {
            trace.track(1, None, track);
            work(trace, 1, 10, ["a", category], agents);
        })))
    };
    let stream = "STREAM [\" 0 \"] ";
    assert_eq!(key(stream, "kernel_dispatch", &[("agent", "Agent-2")]), key(stream, "kernel_dispatch", &[]));
    let stream = "HIP Activity Stream 1";
    assert_eq!(key(stream, "rocm_hip_stream", &[]), key(stream, "unknown", &[]));
}

fn stage(event_id: u64, stage_iid: u64) -> RenderStageEvent {
    RenderStageEvent {
        event_id: Some(event_id),
        duration: Some(5),
        queue_iid: Some(1),
        stage_iid: Some(stage_iid),
        ..Default::default()
    }
}

fn stage_names() -> TracePacket {
    let names = [("stream 7", None), ("Kernel", Some(COMPUTE_STAGE)), ("Memcpy", None), ("Binning", Some(1))];
    let specification = |(iid, (name, category)): (u64, (&str, _))| GpuSpecification {
        iid: Some(iid),
        name: Some(name.into()),
        category,
    };
    let interned = InternedData {
        gpu_specifications: (1..).zip(names).map(specification).collect(),
        compute_arg_names: vec![InternedName { iid: Some(1), name: Some("registers".into()) }],
        ..Default::default()
    };
    TracePacket { sequence_flags: Some(1), interned_data: Some(interned), ..Default::default() }
}

fn with_stage(stage: RenderStageEvent) -> TracePacket {
    TracePacket { render_stage: Some(stage), ..Default::default() }
}

#[test]
fn pytorchs_export_gives_markers_calls_kernels_and_copies() {
    let capture = import(trace(|trace| {
        trace.untimed(stage_names());
        trace.thread(9, 7, 7, "python");
        trace.slice(9, 1, 6, "forward", "user_annotation");
        let launch = TrackEvent {
            name: Some("cudaLaunchKernel".into()),
            categories: vec!["cuda_runtime".into()],
            gpu_correlation: Some(GpuCorrelation { submitted_ids: vec![1], awaited_ids: Vec::new() }),
            ..Default::default()
        };
        trace.event(9, 2, SLICE_BEGIN, launch);
        trace.end(9, 3);
        let args = vec![ComputeArg { name_iid: Some(1), uint_value: Some(64), ..Default::default() }];
        let launch = Some(KernelLaunch { args, ..Default::default() });
        trace.packet(10, with_stage(RenderStageEvent { launch, ..stage(1, 2) }));
        trace.packet(20, with_stage(stage(2, 3)));
        trace.packet(30, with_stage(stage(3, 4)));
    }));
    let expected = [
        "forward|marker||5",
        "cudaLaunchKernel|api||1",
        "Kernel|kernel|0|5",
        "Memcpy|copy|0|5",
        "Binning|render_stage|0|5",
    ];
    assert_eq!(capture.rows(WORK), expected);
    assert_eq!(capture.rows(FLOWS), ["cudaLaunchKernel|Kernel"]);
    assert_eq!(capture.rows("SELECT int_value FROM args WHERE key = 'registers'"), ["64"]);
}

#[test]
fn two_gpus_may_use_one_counter_id() {
    let capture = import(trace(|trace| {
        for (gpu, value) in [(0, 90), (1, 0)] {
            let specs =
                vec![GpuCounterSpec { counter_id: Some(1), name: Some("Busy".into()), ..Default::default() }];
            let event = GpuCounterEvent {
                descriptor: Some(GpuCounterDescriptor { specs }),
                counters: vec![GpuCounterValue {
                    counter_id: Some(1),
                    int_value: Some(value),
                    double_value: None,
                }],
                gpu_id: Some(gpu),
                descriptor_iid: None,
            };
            trace.packet(10, TracePacket { gpu_counter_event: Some(event), ..Default::default() });
        }
    }));
    let sql =
        "SELECT gpu_id, mean_value FROM gpu_counter_track JOIN counter_summary ON track_id = id ORDER BY 1";
    assert_eq!(capture.rows(sql), ["0|90.0", "1|0.0"]);
}

#[test]
fn each_machine_has_its_own_gpus_and_clock() {
    let boot_time = |ns| {
        let clocks = vec![Clock { id: Some(6), timestamp: Some(ns), ..Default::default() }];
        Some(ClockSnapshot { clocks, primary_trace_clock: None })
    };
    let capture = import(trace(|trace| {
        for machine_id in [None, Some(7), Some(8)] {
            trace.untimed(TracePacket { machine_id, ..stage_names() });
            trace.packet(5000, TracePacket { machine_id, ..with_stage(stage(1, 2)) });
        }
        let exchanges = [(1000, 110), (1020, 130)]
            .map(|(client, host)| SyncedClocks { client: boot_time(client), host: boot_time(host) });
        let remote_clock_sync = Some(RemoteClockSync { exchanges: exchanges.into() });
        trace.untimed(TracePacket { machine_id: Some(7), remote_clock_sync, ..Default::default() });
    }));
    let sql = "SELECT host, start_ts, busy_dur FROM gpu JOIN gpu_summary USING (ugpu) ORDER BY 1";
    assert_eq!(capture.rows(sql), ["machine 0|5000|5", "machine 7|4100|5", "machine 8|5000|5"]);
    assert_eq!(capture.rows(ISSUES), ["clocks_assumed|1"]);
}
