//! One run of rocprofv3 in each of its formats: a launch, and a kernel that starts at a given time.

use crate::perfetto::trace;
use crate::{ISSUES, Imported, import, tar};
use tracedock_testkit::rocpd;

type File = (&'static str, Vec<u8>);

fn database(start: i64) -> File {
    let bytes = rocpd(|database| {
        database.call("hipLaunchKernel", 1001..1009, 1)?;
        database.kernel("gemm", start..start + 70, 1).map(drop)
    });
    ("5_results.db", bytes.unwrap())
}

fn perfetto(start: u64) -> File {
    let bytes = trace(|trace| {
        trace.thread(1, 5, 5, "main");
        trace.slice(1, 1001, 1009, "hipLaunchKernel", "hip_api");
        trace.track(2, None, "COMPUTE Agent [1] QUEUE [0] GPU");
        trace.slice(2, start, start + 70, "gemm", "kernel_dispatch");
    });
    ("5_results.pftrace", bytes)
}

fn calls() -> File {
    let table = "Domain,Function,Process_Id,Thread_Id,Correlation_Id,Start_Timestamp,End_Timestamp\n\
                 HIP_RUNTIME_API,hipLaunchKernel,5,5,1,1001,1009\n";
    ("5_hip_api_trace.csv", table.into())
}

fn kernels(start: u64) -> File {
    let header = "Kind,Agent_Id,Queue_Id,Kernel_Name,Correlation_Id,Start_Timestamp,End_Timestamp";
    ("5_kernel_trace.csv", format!("{header}\nKERNEL_DISPATCH,1,1,gemm,1,{start},{}\n", start + 70).into())
}

fn folder(files: &[File]) -> Imported {
    import(tar(&files.iter().map(|(name, bytes)| (*name, &bytes[..])).collect::<Vec<_>>()))
}

const COUNTS: &str = "SELECT kind, count(*) FROM slice GROUP BY 1 ORDER BY 1";

#[test]
fn a_run_in_several_formats_is_read_from_the_one_that_holds_the_most() {
    let cases = [
        (vec![calls(), kernels(1013), database(1013), perfetto(1013)], "rocpd", "duplicate_file|3"),
        (vec![calls(), kernels(1013), perfetto(1013)], "perfetto", "duplicate_file|2"),
    ];
    for (files, format, issues) in cases {
        let capture = folder(&files);
        assert_eq!(capture.format(), format);
        assert_eq!(capture.rows(COUNTS), ["api|1", "kernel|1"]);
        assert_eq!(capture.rows(ISSUES), [issues]);
        assert_eq!(capture.rows("SELECT count(*) FROM gpu"), ["1"]);
    }
}

#[test]
fn runs_that_differ_by_a_nanosecond_are_all_read() {
    let capture = folder(&[calls(), kernels(1015), database(1013), perfetto(1014)]);
    assert_eq!(capture.rows(COUNTS), ["api|3", "kernel|3"]);
    assert_eq!(capture.rows(ISSUES), [""; 0]);
}

#[test]
fn a_repeated_table_still_gives_the_counters_that_only_it_has() {
    let table = "Correlation_Id,Dispatch_Id,Agent_Id,Queue_Id,Process_Id,Kernel_Name,Counter_Name,Counter_Value,\
                 Start_Timestamp,End_Timestamp\n1,1,1,1,5,gemm,SQ_WAVES,4,1013,1083\n";
    let capture = folder(&[("5_counter_collection.csv", table.into()), kernels(1013), perfetto(1013)]);
    assert_eq!(capture.rows(COUNTS), ["api|1", "kernel|1"]);
    assert_eq!(capture.rows("SELECT sample_name, counter, value FROM measurement"), ["gemm|SQ_WAVES|4.0"]);
}
