//! One small capture of each format and shape, for the tests that must hold for all of them.

use crate::archive::tar;
use crate::nsys::nsys_run;
use crate::recorder::{Recorder, data_parallel};
use crate::rocpd::rocpd;
use crate::rpd::rpd;
use crate::run::Run;
use crate::scheduling::scheduling;
use crate::training::training;
use crate::{android, nsight_compute, opencl, radeon, xplane};
use tracedock_import::demo::adreno;
use tracedock_import::export::TraceWriter;

const COUNTER_TABLE: &str =
    "Device Name: Synthetic GPU\nFrame,Sample,GPUTime,GPUBusy\n0,0,1000,99\n0,1,4000,98\n1,0,2000,97\n";
const KERNEL_TABLE: &str = "Kind,Agent_Id,Queue_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp
KERNEL_DISPATCH,1,1,gemm,1,1001,2001\nKERNEL_DISPATCH,1,1,gemm,2,3001,4001\nKERNEL_DISPATCH,1,1,gemm,3,5001,6001\n";
const FIRST_ROCPROF: &str = r#"{"traceEvents": [{"ph": "M", "name": "process_name", "pid": 2, "args": {"name": "CPU HIP API"}},
{"ph": "M", "name": "process_name", "pid": 6, "args": {"name": "GPU1"}},
{"ph": "X", "name": "hipLaunchKernel", "pid": "2", "tid": "5", "ts": "10", "dur": "1", "args": {"BeginNs": "10900", "EndNs": "10950"}},
{"ph": "X", "name": "gemm", "pid": "6", "tid": "0", "ts": "20", "dur": "3", "args": {"BeginNs": "20400", "EndNs": "23500"}}]}"#;
/// The start of a report of Nsight Compute, which is recognised and not read.
const ATTACHMENT: &[u8] = b"NVR\0";

fn rocm_perfetto() -> Vec<u8> {
    let mut trace = TraceWriter::default();
    trace.thread(1, 10, 11, "main");
    trace.track(2, None, "GPU Kernel Dispatch [1] Queue 0");
    for start in [1000, 2000, 3000] {
        trace.slice(1, start, start + 900, "iteration", "marker_api");
        trace.slice(2, start + 100, start + 700, "gemm", "kernel_dispatch");
    }
    trace.into_bytes()
}

fn android_frames() -> Vec<u8> {
    let mut trace = TraceWriter::default();
    trace.thread(1, 10, 10, "app");
    for frame in 1..=4 {
        trace.slice(
            1,
            16_000 * frame,
            16_000 * frame + 5000,
            &format!("Choreographer#doFrame {frame}"),
            "view",
        );
    }
    trace.into_bytes()
}

fn host_runs_ahead() -> Vec<u8> {
    let run = Recorder::default().steps(6, |run, step| {
        run.range("forward", |run| run.launch("gemm", if step == 2 { 9000.0 } else { 2000.0 }))
    });
    run.to_json()
}

fn alone() -> Vec<(&'static str, Vec<u8>)> {
    let database = rocpd(|database| database.steps(4).map(drop)).expect("a database");
    vec![
        ("adreno.pftrace", adreno(true)),
        ("scheduling.pftrace", scheduling()),
        ("rocm.pftrace", rocm_perfetto()),
        ("frames.pftrace", android_frames()),
        ("training.json", training()),
        ("ahead.json", host_runs_ahead()),
        ("unmarked.json", Run { has_markers: false, ..Run::default() }.to_json()),
        ("rocprof.json", FIRST_ROCPROF.into()),
        ("opencl.json", opencl::TRACE.into()),
        ("opencl.txt", opencl::log("CallLogging", &[opencl::CALLS, opencl::SHUTDOWN]).into()),
        ("results.db", database),
        ("trace.rpd", rpd(&[1615, 133, 134])),
        ("report.sqlite", nsys_run()),
        ("counters.csv", COUNTER_TABLE.into()),
        ("kernel_trace.csv", KERNEL_TABLE.into()),
        ("frame.rgp", radeon::Rgp::default().chunked()),
        ("panel.txt", radeon::PANEL_2_FAILED.into()),
    ]
}

/// These stay out of `all.tar`, whose tracks are compared with those of release 0.1.0.
fn added_since_first_release() -> Vec<(&'static str, Vec<u8>)> {
    vec![
        ("host.xplane.pb", xplane::jax(4)),
        ("ncu-raw.csv", nsight_compute::raw_page().into()),
        ("ncu-stdout.txt", nsight_compute::stdout().into()),
        ("jank.pftrace", android::janky_app()),
    ]
}

/// By name: each format alone, each beside an attachment in an archive, all of them in one archive, and a job.
pub fn samples() -> Vec<(String, Vec<u8>)> {
    let alone = alone();
    let members: Vec<_> = alone.iter().map(|(name, bytes)| (*name, &bytes[..])).collect();
    let mut samples = Vec::new();
    for &(name, bytes) in &members {
        samples.push((name.to_owned(), bytes.to_vec()));
        samples.push((
            format!("{name}.tar"),
            tar(&[("run/report.ncu-rep", ATTACHMENT), (&format!("run/{name}"), bytes)]),
        ));
    }
    samples.push(("all.tar".to_owned(), tar(&members)));
    samples.extend(added_since_first_release().into_iter().map(|(name, bytes)| (name.to_owned(), bytes)));
    samples.push(("job.tar".to_owned(), data_parallel(&[500.0, 500.0, 15_500.0, 500.0])));
    samples
}
