//! Captures that the pack `integrity` must fail, beside sound ones that look much like them.

use crate::builtin_packs::Case;
use crate::captures::{database, event, launch, pytorch};
use crate::{check, sql_over};
use std::ops::Range;
use tracedock_analysis::rules::builtin;
use tracedock_shared::report::Status;
use tracedock_testkit::{Recorder, job, nsight_compute, tar, xplane};

/// Two hours after boot, in microseconds.
const START: u64 = 7_200_000_000;

/// Each rule that does not pass or skip, with its severity.
fn findings(bytes: impl AsRef<[u8]>) -> Vec<String> {
    let report = check(&sql_over(bytes), builtin("integrity").unwrap(), false);
    let failed = report.results.iter().filter(|result| matches!(result.status, Status::Fail | Status::Error));
    failed.map(|result| format!("{} {}", result.rule, result.severity.as_str())).collect()
}

/// A launch every 100 µs, whose kernels last so long.
fn kernels(durations: &[u64]) -> Vec<String> {
    let starts = (START..).step_by(100);
    starts.zip(durations).map(|(ts, dur)| launch(ts, ts + 10, *dur)).collect()
}

fn kernels_and(more: impl IntoIterator<Item = String>) -> Vec<u8> {
    pytorch(kernels(&[40; 4]).into_iter().chain(more))
}

fn call(name: &str, offset: u64) -> String {
    event("cuda_runtime", name, START + offset, 2, offset)
}

fn with_member(member: &str, events: impl IntoIterator<Item = String>) -> Vec<u8> {
    [format!("{{{member}, ").as_bytes(), &pytorch(events)[1..]].concat()
}

/// Steps of 500 µs in a loop of 9 ms. Each calls a function, which ends at the time given.
fn python_calls(end_of: fn(u64) -> u64) -> Vec<u8> {
    let frame = |name, ts, end| event("python_function", name, ts, end - ts, 0);
    let steps =
        [1100, 2100, 3100].map(|ts| [frame("step", ts, ts + 500), frame("scale", ts + 10, end_of(ts))]);
    pytorch([frame("loop", 1000, 10_000)].into_iter().chain(steps.concat()))
}

fn ranks(numbers: &[u32], world_size: u32) -> Vec<u8> {
    job(numbers
        .iter()
        .map(|rank| Recorder::of_rank(*rank, world_size).steps(2, |rank, _| rank.launch("gemm", 50.0))))
}

fn operator(name: &str) -> String {
    event("cpu_op", name, START, 30, 0)
}

/// PyTorch on a machine with a GPU, of which nothing was recorded.
fn host_alone() -> Vec<u8> {
    with_member(r#""cupti_version": 26"#, [operator("aten::mm")])
}

pub fn failing_cases() -> Vec<Case> {
    let full =
        r#""WARNING": ["WARNING:2026-01-05 10:00:00 1:1 Api.cpp:1] Exceeded max GPU buffer count (9 > 8)"]"#;
    let on_gpu_0 = |rank| Recorder::of_rank(rank, 2).steps(2, |rank, _| rank.launch("gemm", 50.0)).to_json();
    let overflow = r#""viztracer_metadata": {"overflow": true}"#;
    vec![
        ("work-has-times", kernels_and([launch(START + 900, 0, 0)]), "gemm has no start"),
        ("work-has-times", pytorch(kernels(&[0; 3])), "gemm has no length"),
        (
            "work-fits-the-run",
            pytorch(kernels(&[40, 40, 3_456_000_000_000])),
            "of 40 days, lasts far beyond the rest of the run",
        ),
        (
            "work-fits-the-run",
            kernels_and([launch(START + 900, 3 * START, 40)]),
            "starts far from every call",
        ),
        ("queues-run-in-order", pytorch(kernels(&[40, 3_200_000, 40, 40])), "gemm lasts 3.2"),
        ("calls-end-with-callers", python_calls(|_| 10_000), "outlives its caller, step"),
        ("no-profiler-errors", [xplane::jax(1), xplane::error("No CUPTI.")].concat(), "an error: No CUPTI."),
        (
            "buffer-large-enough",
            [xplane::jax(1), xplane::warning("5 events dropped")].concat(),
            "5 events dropped",
        ),
        ("all-ranks-present", ranks(&[0, 1, 3], 4), "3 of the job's 4 ranks. Missing: 2."),
        ("all-ranks-present", ranks(&[0, 9], 64), "Missing: 1, 2, 3, 4, 5, 6, 7, 8 and more."),
        (
            "gpu-activity-recorded",
            pytorch([operator("aten::cudnn_convolution")]),
            "it called aten::cudnn_convolution",
        ),
        (
            "all-ranks-use-gpus",
            tar(&[("0.json", &kernels_and([])), ("1.json", &host_alone())]),
            "1.json has no GPU",
        ),
        ("ranks-told-apart", [0, 1].map(on_gpu_0).concat(), "cannot be told apart"),
        ("buffer-large-enough", with_member(full, kernels(&[40])), "dropped: Exceeded max GPU buffer count"),
        ("buffer-large-enough", with_member(overflow, kernels(&[40])), "overflowed"),
    ]
}

#[test]
fn work_without_times_is_an_error_and_is_not_blamed_on_drift() {
    let error = ["work-has-times error"];
    assert_eq!(findings(kernels_and([launch(START + 900, 0, 0)])), error);
    assert_eq!(findings(kernels_and([launch(START + 900, 0, START + 950)])), error);
    assert_eq!(findings(pytorch(kernels(&[40, 0, 0, 40]))), error);
    for times in [r#""dur": 5"#, r#""ts": 7200000900"#, r#""ts": 7200000900, "dur": 18446744073709551"#] {
        let kernel =
            format!(r#"{{"ph": "X", "cat": "kernel", "name": "gemm", "pid": 0, "tid": 7, {times}}}"#);
        assert!(findings(kernels_and([kernel])).contains(&error[0].to_owned()), "{times}");
    }
    let without_end = database(|database| database.kernel("gemm", Range { start: 5_000_000_000, end: 0 }, 0));
    assert!(findings(without_end).contains(&error[0].to_owned()));
}

#[test]
fn rounded_kernels_and_a_clock_that_starts_with_the_run_are_sound() {
    assert_eq!(
        findings(kernels_and([0, 1, 2].map(|n| event("kernel", "cast", START + 500 + n, 0, 0)))),
        [""; 0]
    );
    let from_zero = [event("kernel", "gemm", 0, 40, 1), event("kernel", "gemm", 2_000_000, 40, 2)];
    assert_eq!(findings(pytorch(from_zero)), [""; 0]);
}

#[test]
fn an_overrun_is_an_error_only_far_beyond_what_is_usual() {
    assert_eq!(findings(pytorch(kernels(&[40, 50_000, 40, 40]))), ["queues-run-in-order error"]);
    assert_eq!(findings(pytorch(kernels(&[40, 2000, 40, 40, 40]))), ["queues-run-in-order warning"]);
    assert_eq!(findings(pytorch(kernels(&[101, 101, 101, 101]))), [""; 0]);
    let collective = event("kernel", "ncclDevKernel_AllReduce", START, 50_000, 0);
    assert_eq!(findings(kernels_and([collective])), [""; 0]);
}

#[test]
fn a_long_last_kernel_is_sound_if_the_host_waited_for_it_or_was_not_recorded() {
    let mut events = kernels(&[40, 40, 5_000_000]);
    assert_eq!(findings(pytorch(events.clone())), ["work-fits-the-run error"]);
    events.push(event("cuda_runtime", "cudaDeviceSynchronize", START + 220, 5_000_000, 0));
    assert_eq!(findings(pytorch(events)), [""; 0]);
    let alone = [event("kernel", "gemm", START, 40, 1), event("kernel", "gemm", START + 100, 5_000_000, 2)];
    assert_eq!(findings(pytorch(alone)), [""; 0]);
}

#[test]
fn calls_may_overlap_their_callers_a_little() {
    assert_eq!(findings(python_calls(|_| 10_000)), ["calls-end-with-callers error"]);
    assert_eq!(findings(python_calls(|ts| ts + 520)), [""; 0]);
}

#[test]
fn launches_need_no_kernel_during_a_graph_capture_or_a_counter_run() {
    let capture =
        [call("hipStreamBeginCapture", 500), call("hipLaunchKernel", 510), call("hipStreamEndCapture", 520)];
    assert_eq!(findings(kernels_and(capture.clone())), [""; 0]);
    assert_eq!(findings(pytorch(capture.clone())), [""; 0]);
    let then_lost = capture.into_iter().chain([call("hipLaunchKernel", 600)]);
    assert_eq!(findings(kernels_and(then_lost)), ["launches-have-kernels warning"]);
    let range = event("cuda_profiler_range", "gemm", START + 20, 40, 0);
    assert_eq!(findings(pytorch([call("cudaLaunchKernel", 10), range])), [""; 0]);
}

#[test]
fn a_trace_without_gpu_activity_is_judged_by_its_signs_of_a_gpu() {
    let tracer = r#""cupti_version": 26"#;
    let harmless = r#""ERROR": ["ERROR: gpuGetDeviceCount failed with code 35"]"#;
    assert_eq!(findings(with_member(harmless, [operator("aten::mm")])), [""; 0]);
    assert_eq!(findings(with_member(tracer, [operator("aten::mm")])), ["gpu-activity-recorded advice"]);
    assert_eq!(findings(pytorch([operator("aten::miopen_convolution")])), ["gpu-activity-recorded warning"]);
    assert_eq!(findings(kernels_and([operator("aten::miopen_convolution")])), [""; 0]);
}

#[test]
fn one_rank_alone_and_all_ranks_are_whole() {
    assert_eq!(findings(ranks(&[2], 4)), [""; 0]);
    assert_eq!(findings(ranks(&[0, 1, 2], 3)), [""; 0]);
}

#[test]
fn a_trace_has_the_same_findings_alone_and_beside_a_sound_one() {
    let own_span = pytorch([event("Trace", "PyTorch Profiler (0)", START, 500, 0)]);
    let metadata = with_member(r#""file_info": {"files": {}}"#, []);
    let calls = pytorch([call("urEnqueueKernelLaunch", 10)]);
    for (trace, finding) in
        [(own_span, "not-empty error"), (metadata, "not-empty error"), (calls, "gpu-work-recorded warning")]
    {
        assert_eq!(findings(&trace), [finding]);
        assert_eq!(findings(tar(&[("a.json", &kernels_and([])), ("b.json", &trace)])), [finding]);
    }
}

#[test]
fn a_percentage_of_nsight_compute_may_exceed_100_beside_a_table_that_gpa_checks() {
    let page = nsight_compute::raw_page();
    let files = [("ncu.csv", page.as_bytes()), ("gpa.csv", b"Frame,GPUBusy\n0,99\n")];
    let report = check(&sql_over(tar(&files)), builtin("gpa").unwrap(), true);
    let result = report.results.iter().find(|result| result.rule == "percentages-in-range").unwrap();
    assert_eq!(result.status, Status::Pass);
}

#[test]
fn a_trace_without_gpu_activity_keeps_its_advice_in_a_job_that_is_warned_of_it() {
    let job = tar(&[("0.json", &kernels_and([])), ("1.json", &host_alone())]);
    assert_eq!(findings(job), ["all-ranks-use-gpus warning", "gpu-activity-recorded advice"]);
    let on_cpus = tar(&[("0.json", &host_alone()), ("1.json", &host_alone())]);
    assert_eq!(findings(on_cpus), ["gpu-activity-recorded advice"]);
}

#[test]
fn launched_work_does_not_start_long_after_host_and_gpu_fell_silent() {
    let late_by = |delay| kernels_and([launch(START + 900, START + delay, 40)]);
    assert_eq!(findings(late_by(600_000_000)), ["work-fits-the-run error"]);
    assert_eq!(findings(late_by(2_000_000)), ["work-fits-the-run warning"]);
    assert_eq!(findings(late_by(200_000)), [""; 0]);
    let unlinked = |delay| kernels_and([event("kernel", "gemm", START + delay, 40, 1)]);
    assert_eq!(findings(unlinked(600_000_000)), ["work-fits-the-run error"]);
    assert_eq!(findings(unlinked(2_000_000)), [""; 0]);
    let backlog = (0..2000).map(|number| launch(START + number * 10, START + 10 + number * 20_000, 20_000));
    assert_eq!(findings(pytorch(backlog)), [""; 0]);
}

#[test]
fn the_kernels_of_a_table_are_held_to_the_calls_of_its_run() {
    let run = |last_start: u64| {
        let calls = "Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp\n\
            HIP_RUNTIME_API,hipLaunchKernel,5,5,1,7001,7002\nHIP_RUNTIME_API,hipLaunchKernel,5,5,2,7003,7004\n";
        let kernels = format!(
            "Kind,Agent_Id,Queue_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp\n\
             KERNEL_DISPATCH,1,1,gemm,1,7010,7020\nKERNEL_DISPATCH,1,1,gemm,2,{last_start},{}\n",
            last_start + 10
        );
        tar(&[("5_hip_api_trace.csv", calls.as_bytes()), ("5_kernel_trace.csv", kernels.as_bytes())])
    };
    assert_eq!(findings(run(7030)), [""; 0]);
    assert_eq!(findings(run(60_000_007_030)), ["work-fits-the-run error"]);
}

#[test]
fn a_last_kernel_does_not_outlast_the_wait_for_it() {
    let ending_in = |name, dur| {
        let start = START + 10_000_000;
        let wait = event("cuda_runtime", "cudaDeviceSynchronize", start + 5, 100, 0);
        let call = event("cuda_runtime", "cudaLaunchKernel", start, 2, 1);
        kernels_and([call, event("kernel", name, start + 10, dur, 1), wait])
    };
    assert_eq!(findings(ending_in("gemm", 40)), [""; 0]);
    assert_eq!(findings(ending_in("gemm", 500_000)), ["work-fits-the-run error"]);
    assert_eq!(findings(ending_in("once", 4_294_967 + 40)), ["work-fits-the-run error"]);
    assert_eq!(findings(ending_in("once", 2_000_000)), ["work-fits-the-run warning"]);
    assert_eq!(findings(ending_in("once", 500_000)), [""; 0]);
}

#[test]
fn days_are_too_long_for_the_run_wherever_they_lie() {
    let days = 3_456_000_000_000;
    assert_eq!(findings(pytorch(kernels(&[40, days, 40, 40]))), ["work-fits-the-run error"]);
    for category in ["cuda_runtime", "cpu_op", "user_annotation"] {
        let slice = event(category, "long", START + 50, days, 0);
        assert_eq!(findings(kernels_and([slice])), ["work-fits-the-run error"], "{category}");
    }
}

#[test]
fn a_call_may_hang_for_hours_but_not_beyond_its_caller() {
    let wait = |dur| event("cuda_runtime", "cudaDeviceSynchronize", START + 510, dur, 0);
    let caller = |dur| event("cpu_op", "aten::item", START + 500, dur, 0);
    assert_eq!(findings(kernels_and([wait(7_200_000_000)])), ["work-fits-the-run warning"]);
    assert_eq!(findings(kernels_and([caller(30), wait(5_000_000)])), ["calls-end-with-callers error"]);
    assert_eq!(findings(kernels_and([caller(5_000_020), wait(5_000_000)])), [""; 0]);
}

#[test]
fn work_long_before_its_launch_is_more_than_drift() {
    let early_by = |lead| pytorch([launch(START, START - lead, 40)]);
    assert_eq!(findings(early_by(3000)), ["work-follows-launch warning"]);
    assert_eq!(findings(early_by(10_000_000)), ["work-follows-launch error"]);
}

#[test]
fn an_empty_database_is_a_lost_rank_unless_its_process_is_a_helper() {
    let process = |pid: i64, parent: i64, command: &str, steps| {
        database(|database| {
            database.execute("ALTER TABLE rocpd_info_process# ADD ppid", [])?;
            database.execute(
                "UPDATE rocpd_info_process# SET pid = ?, ppid = ?, command = ?",
                (pid, parent, command),
            )?;
            database.steps(steps)
        })
    };
    let beside_a_rank = |pid, parent, command| {
        findings(tar(&[("a.db", &process(20, 10, "python", 2)), ("b.db", &process(pid, parent, command, 0))]))
    };
    assert_eq!(beside_a_rank(10, 1, "python"), [""; 0]);
    assert_eq!(beside_a_rank(30, 20, "python"), [""; 0]);
    assert_eq!(beside_a_rank(11, 10, "rocminfo"), [""; 0]);
    assert_eq!(beside_a_rank(21, 10, "python"), ["not-empty error"]);
}

#[test]
fn a_launch_that_the_end_of_the_recording_cut_off_has_lost_no_kernel() {
    let with_lone_launch_at = |ts| {
        let lone = event("cuda_runtime", "cudaLaunchKernel", ts, 2, ts);
        findings(pytorch([launch(10, 15, 40_000), launch(50_000, 50_005, 50_000), lone]))
    };
    assert_eq!(with_lone_launch_at(45_000), ["launches-have-kernels warning"]);
    assert_eq!(with_lone_launch_at(99_950), [""; 0]);
}
