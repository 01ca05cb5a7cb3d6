use crate::perfetto::trace;
use crate::{ISSUES, import};
use tracedock_testkit::proto::{
    Callstack, DebugAnnotation, InlineCallstack, InlineFrame, InternedData, InternedFrame, InternedName,
    Mapping, PerfSample, SLICE_BEGIN, StackSample, Task, TracePacket, TrackEvent,
};
use tracedock_testkit::{nsys, rocpd};

const FRAMES: &str = "SELECT ts, tid, depth, function, module FROM stack_sample LEFT JOIN thread USING (utid) \
    LEFT JOIN stack_frame USING (stack_id) ORDER BY ts, depth";

/// The stack 1 is `main` in a library, and inside it a function with no name.
fn interning(main: &str) -> TracePacket {
    let name = |iid, name: &str| InternedName { iid: Some(iid), name: Some(name.into()) };
    let frame = |iid, mapping_id| InternedFrame { iid: Some(iid), function_name_id: Some(iid), mapping_id };
    let data = InternedData {
        function_names: vec![name(1, main), name(2, "")],
        mapping_paths: vec![name(1, "/usr"), name(2, "libc.so")],
        mappings: vec![Mapping { iid: Some(1), path_string_ids: vec![1, 2] }],
        frames: vec![frame(1, Some(1)), frame(2, None)],
        callstacks: vec![Callstack { iid: Some(1), frame_ids: vec![1, 2] }],
        tasks: vec![Task { iid: Some(1), pid: Some(10), tid: Some(12) }],
        ..Default::default()
    };
    TracePacket { sequence_flags: Some(1), interned_data: Some(data), ..Default::default() }
}

fn perf(sample: PerfSample) -> TracePacket {
    TracePacket {
        perf_sample: Some(PerfSample { pid: Some(10), tid: Some(11), ..sample }),
        ..Default::default()
    }
}

#[test]
fn perf_samples_use_what_their_sequence_last_interned() {
    let of_stack = |iid| perf(PerfSample { callstack_iid: Some(iid), ..Default::default() });
    let capture = import(trace(|trace| {
        trace.untimed(interning("main"));
        trace.packet(10, of_stack(1));
        trace.untimed(interning("start"));
        trace.packet(20, of_stack(1));
        trace.packet(30, perf(PerfSample { skipped_reason: Some(1), ..Default::default() }));
        trace.packet(40, of_stack(9));
        trace.packet(50, perf(PerfSample { records_lost: Some(4), ..Default::default() }));
    }));
    assert_eq!(
        capture.rows(FRAMES),
        [
            "10|11|0|main|/usr/libc.so",
            "10|11|1||",
            "20|11|0|start|/usr/libc.so",
            "20|11|1||",
            "30|11|||",
            "40|11|||"
        ]
    );
    assert_eq!(capture.rows("SELECT count(*) FROM stack_frame WHERE function IS NULL"), ["2"]);
    assert_eq!(capture.rows(ISSUES), ["missing_name|1", "records_dropped|4"]);
    assert_eq!(capture.rows("SELECT count(*) FROM slice"), ["0"]);
}

#[test]
fn a_stack_sample_may_be_inline_or_interned_and_may_lack_its_thread() {
    let packet = |sample| TracePacket { stack_sample: Some(sample), ..Default::default() };
    let frames = ["run", "step"].map(|name| InlineFrame { function: Some(name.into()) }).into();
    let capture = import(trace(|trace| {
        trace.untimed(interning("main"));
        trace.packet(
            10,
            packet(StackSample { callstack: Some(InlineCallstack { frames }), ..Default::default() }),
        );
        trace.packet(
            20,
            packet(StackSample { task_iid: Some(1), callstack_iid: Some(1), ..Default::default() }),
        );
    }));
    assert_eq!(capture.rows(FRAMES), ["10||0|run|", "10||1|step|", "20|12|0|main|/usr/libc.so", "20|12|1||"]);
}

const SAMPLED: [(i64, [&str; 2]); 2] = [(100, ["main", "load"]), (200, ["main", "solve"])];

fn frames_sampled_on(tid: i64) -> Vec<String> {
    ["200|#|0|main", "200|#|1|load", "300|#|0|main", "300|#|1|solve"]
        .map(|row| row.replace('#', &tid.to_string()) + "|/opt/app")
        .into()
}

#[test]
fn the_slices_of_rocprofiler_systems_sampler_are_samples_too() {
    let capture = import(trace(|trace| {
        trace.begin(2, 100, "samples [rocprof-sys]", "timer_sampling");
        for (start, functions) in SAMPLED {
            for function in functions {
                let file = DebugAnnotation {
                    name: Some("file".into()),
                    string_value: Some("/opt/app".into()),
                    ..Default::default()
                };
                let event = TrackEvent {
                    name: Some(function.into()),
                    categories: vec!["timer_sampling".into()],
                    annotations: vec![file],
                    ..Default::default()
                };
                trace.event(2, start as u64, SLICE_BEGIN, event);
                trace.end(2, start as u64 + 100);
            }
        }
        trace.end(2, 350);
        trace.process(1, 10, "app");
        trace.track(2, Some(1), "Thread 0 (S) 77");
    }));
    assert_eq!(capture.rows(FRAMES), frames_sampled_on(77));
    assert_eq!(capture.rows("SELECT count(*) FROM slice"), ["5"]);
}

#[test]
fn its_regions_in_rocpd_are_samples_too() {
    let database = rocpd(|database| {
        for (start, functions) in SAMPLED {
            for function in functions {
                database.region("timer_sampling", function, start..start + 100, 0, "{}")?;
            }
        }
        database.execute(r#"UPDATE rocpd_event# SET call_stack = '{"file": "/opt/app"}'"#, [])?;
        database.call("hipMalloc", 100..200, 0).map(drop)
    });
    assert_eq!(import(database.unwrap()).rows(FRAMES), frames_sampled_on(500));
}

#[test]
fn nsight_systems_stacks_are_turned_outermost_first_and_shared() {
    let capture = import(nsys(|export, process| {
        process.sample(10, &["main", "0x7f"])?;
        process.sample(20, &["main", "0x7f"])?;
        let switch = process.sample(30, &["schedule"])?;
        export.execute("UPDATE COMPOSITE_EVENTS SET cpuCycles = 0 WHERE id = ?", [switch])
    }));
    assert_eq!(
        capture.rows(FRAMES)[..2],
        ["10|500|0|main|/opt/app/train", "10|500|1|0x7f|/usr/lib/libcuda.so"]
    );
    assert_eq!(capture.rows("SELECT count(*), count(DISTINCT stack_id) FROM stack_sample"), ["2|1"]);
    assert_eq!(capture.rows("SELECT ts FROM stack_sample WHERE ts > 10 AND utid = 0 AND id = 1"), ["20"]);
}
