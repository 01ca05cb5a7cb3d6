use crate::{ISSUES, SLICES, import, tar};
use tracedock_import::{Input, Limits, split};
use tracedock_testkit::opencl::{CALLS, REPORT, SHUTDOWN, TRACE, log};

#[test]
fn lines_take_their_times_from_the_trace_which_keeps_its_keys() {
    let log = log("CallLogging", &[CALLS, SHUTDOWN]);
    let capture =
        import(tar(&[("log", log.as_bytes()), ("report", REPORT.as_bytes()), ("trace", TRACE.as_bytes())]));

    let times = capture.rows("SELECT ts / 1000 FROM log_line WHERE source_id = 0 AND line < 10");
    assert_eq!(times, ["", "", "100", "140", "200", "200", "240", "300", "500"]);
    assert_eq!(capture.rows("SELECT count(*), (SELECT count(*) FROM measurement) FROM slice"), ["4|0"]);
    assert_eq!(capture.rows("SELECT str_value FROM metadata WHERE name = 'CallLogging'"), ["true"]);
    let keys = |capture: &crate::Imported| {
        capture.0.capture().manifest().tracks.iter().map(|track| track.key.clone()).collect::<Vec<_>>()
    };
    assert_eq!((capture.format(), keys(&capture)), ("clintercept", keys(&import(TRACE))));
}

#[test]
fn a_log_alone_gives_its_calls_by_their_own_times_or_by_line() {
    let threads = ">>>> Time: 5 TID = 1 clFinish: queue = 0x1\n>>>> Time: 6 TID = 2 clFinish\n<<<< Time: 9 TID = 1 clFinish -> CL_SUCCESS\n";
    let timed = import(log("CallLogging", &[threads]));
    assert_eq!(timed.rows(SLICES), ["clFinish|5000|4000|0", "clFinish|6000|-1|0"]);
    assert_eq!(timed.rows("SELECT code, line FROM import_issue"), ["call_never_returned|4"]);

    let untimed = import(log("CallLogging", &[CALLS, SHUTDOWN]));
    assert_eq!(untimed.rows(SLICES)[1], "clEnqueueNDRangeKernel( blur )|5000000|2000000|0");
    assert_eq!(untimed.rows(ISSUES), ["no_times|1"]);
}

#[test]
fn a_report_alone_gives_its_tables() {
    let rows =
        import(REPORT).rows("SELECT sample_name, value, unit FROM measurement WHERE counter = 'Mean time'");
    assert_eq!(rows, ["blur<1, 2> on the device|75000.0|ns"]);
}

#[test]
fn a_line_of_any_length_is_one_line() {
    let capture = import(log("BuildLogging", &[&"x".repeat(3 << 20), "\n", SHUTDOWN]));
    assert_eq!(capture.rows("SELECT count(*), max(length(text)) FROM log_line"), ["5|1048576"]);
    assert_eq!(capture.rows(ISSUES), ["long_line|1"]);
}

#[test]
fn splitting_keeps_a_dump_folder_together() {
    let (folder, log) = (tempfile::tempdir().unwrap(), log("AubCapture", &[SHUTDOWN]));
    let path = folder.path().join("all.tar");
    let files: [(_, &[u8]); 4] =
        [("a/1.aub", b"\0"), ("a/log", log.as_bytes()), ("b/log", log.as_bytes()), ("c/2.aub", b"\0")];
    std::fs::write(&path, tar(&files)).unwrap();

    let parts = split(Limits::default(), Input { path: &path, name: "all.tar" }, folder.path()).unwrap();

    assert_eq!(parts.iter().map(|part| &*part.name).collect::<Vec<_>>(), ["a.tar", "b.tar"]);
    assert_eq!(
        import(std::fs::read(parts[0].file.as_ref().unwrap()).unwrap()).rows("SELECT path FROM source"),
        ["1.aub", "log"]
    );
}
