//! The packs that read logs, and the log panel.

use crate::builtin_packs::{by_default, prove};
use tracedock_analysis::insight::log_page;
use tracedock_analysis::timeline::Pattern;
use tracedock_shared::insight::LogTarget;
use tracedock_shared::report::{LineRef, Verdict};
use tracedock_testkit::opencl::{CALLS, REPORT, SHUTDOWN, TRACE, log};
use tracedock_testkit::radeon::{PANEL_2_FAILED, Rgp, panel_3};
use tracedock_testkit::{indexed, tar};

const AUB: &str = "AubCapture started... maybe.  File name is: C:\\dump\\blur.aub\n";

#[test]
fn rgp() {
    let with_trace = |thread_trace_bytes| Rgp { thread_trace_bytes, ..Rgp::default() };
    let (connected, began) = ("Client connected", "Successfully began trace");
    let cases = vec![
        (
            "capture-succeeded",
            PANEL_2_FAILED.into(),
            "orbit.exe (DirectX12, AMD DirectX12 Driver) failed at its end, and nothing was transferred. The log says",
        ),
        ("capture-succeeded", PANEL_2_FAILED.replace("Failed to", "").into(), "nothing was transferred."),
        (
            "capture-succeeded",
            panel_3(&[began, "Client disconnected", "Failed to capture trace"]).into(),
            "had disconnected",
        ),
        ("capture-finished", panel_3(&[connected, began]).into(), "process 40 (DirectX 12) began"),
        ("capture-attempted", panel_3(&[]).into(), "no program connected"),
        (
            "capture-attempted",
            panel_3(&[connected, "Client reached init state"]).into(),
            "the stage Driver Init",
        ),
        ("file-whole", Rgp::default().chunked()[..3000].into(), "“Thread trace” reaches past the end"),
        ("thread-trace-present", with_trace(None).chunked(), "no thread trace"),
        ("thread-trace-present", with_trace(Some(0)).rdf().unwrap(), "is empty"),
        ("thread-trace-present", with_trace(None).rdf().unwrap(), "result 9, “No memory”"),
        ("device-described", Rgp { timestamp_hz: 0, ..Rgp::default() }.chunked(), "frequency is 0"),
    ];
    let log = panel_3(&[connected, began, "Successfully captured trace"]);
    let healthy = tar(&[("log.txt", log.as_bytes()), ("a.rgp", &Rgp::default().chunked())]);
    assert_eq!(by_default(&healthy).verdict, Verdict::Pass);
    prove("rgp", healthy, cases);
}

#[test]
fn clintercept() {
    let aub_log = log("AubCapture", &[AUB, ">>>> clFinish\n<<<< clFinish -> CL_SUCCESS\n", SHUTDOWN]);
    let folder = |name, bytes| {
        tar(&[
            ("log", aub_log.as_bytes()),
            ("report", REPORT.as_bytes()),
            ("trace", TRACE.as_bytes()),
            (name, bytes),
        ])
    };
    let cases = vec![
        ("aub-files-exist", folder("not-blur.aub", b"\0"), "into blur.aub, but there is no such file."),
        ("aub-files-exist", folder("blur.aub", b""), "that file is empty"),
        ("aub-files-exist", aub_log.clone().into(), "cannot tell"),
        ("aub-capture-started", log("AubCapture", &[SHUTDOWN]).into(), "no capture ever started"),
        (
            "no-opencl-error",
            log("CallLogging", &[CALLS, CALLS]).into(),
            "clEnqueueNDRangeKernel returned CL_INVALID_WORK_GROUP_SIZE, 2 times.",
        ),
        (
            "clean-exit",
            log("CallLogging", &[CALLS, ">>>> clEnqueueTask( k ): queue"]).into(),
            "and ends inside clEnqueueTask( k ).",
        ),
        (
            "clean-exit",
            [log("A", &[SHUTDOWN]), log("B", &[])].concat().into(),
            "killed: the log has no shutdown line",
        ),
        (
            "clean-exit",
            [log("A", &[">>>> clFinish\n"]), log("B", &[SHUTDOWN])].concat().into(),
            "ends inside clFinish.",
        ),
        (
            "clean-exit",
            tar(&[("log", log("A", &[">>>> clFinish"]).as_bytes()), ("trace", TRACE.as_bytes())]),
            "no shutdown line.",
        ),
        (
            "aub-files-exist",
            tar(&[("a/log", aub_log.as_bytes()), ("b/log", aub_log.as_bytes()), ("b/blur.aub", b"\0")]),
            "no such file.",
        ),
        ("work-seen", "Total Enqueues: 0\n".into(), "no OpenCL work"),
        ("timing-undisturbed", log("FinishAfterEnqueue", &[]).into(), "FinishAfterEnqueue is on"),
        (
            "timing-undisturbed",
            format!("*** WARNING *** NullEnqueue Enabled!\n{REPORT}").into(),
            "NullEnqueue is on",
        ),
        ("no-leak", format!("{REPORT}Possible leak of type cl_kernel!\n").into(), "type cl_kernel may"),
        ("trace-lines-whole", TRACE.replace(r#""ts":200"#, r#"{"ph":"#).into(), "garbled"),
    ];
    prove("clintercept", folder("sub/blur.aub", b"\0"), cases);
    let probing =
        log("ErrorLogging", &["ERROR! clGetDeviceIDs returned CL_DEVICE_NOT_FOUND (-1)\n", SHUTDOWN]);
    assert_eq!(
        [&aub_log, &probing, REPORT].map(|text| by_default(text).verdict),
        [Verdict::Warn, Verdict::Warn, Verdict::Pass]
    );
}

#[test]
fn evidence_in_a_log_is_its_line() {
    let report = by_default(tar(&[("dump/log.txt", log("CallLogging", &[CALLS, SHUTDOWN]).as_bytes())]));
    let evidence = &report.unexplained()[0].evidence[0];
    assert_eq!(
        (evidence.file.as_deref(), evidence.log),
        (Some("dump/log.txt"), Some(LineRef { source_id: 0, line: 6 }))
    );
}

#[test]
fn a_kernel_leads_to_the_line_of_its_launch_on_whatever_page_that_is() {
    let log = log("CallLogging", &[&"filler\n".repeat(1000), CALLS]);
    let capture = indexed(tar(&[("log", log.as_bytes()), ("trace", TRACE.as_bytes())])).unwrap();
    let kernel =
        (0..4).filter_map(|id| capture.slice(id).unwrap()).find(|slice| slice.kind.is_gpu_work()).unwrap();
    let target = LogTarget::Event(capture.event_ref(&kernel));
    let ask = |pattern| log_page(&capture, &Pattern::new(pattern).unwrap(), Some(&target), None).unwrap();

    let (all, errors) = (ask(""), ask("/^error/"));

    assert_eq!(
        (all.target.unwrap().line, all.page, all.page_count, all.lines[0].at.line),
        (1003, 2, 3, 1001)
    );
    assert_eq!((errors.match_count, errors.lines[0].at.line), (1, 1006));
}

#[test]
fn a_quoted_or_indented_log_says_the_same_and_an_excerpt_is_no_crash() {
    let findings = |text: &str| {
        by_default(text).unexplained().iter().map(|result| result.message.clone()).collect::<Vec<_>>()
    };
    for (text, margin) in [&log("CallLogging", &[CALLS, SHUTDOWN]), PANEL_2_FAILED]
        .into_iter()
        .flat_map(|text| [(text, "> "), (text, "    ")])
    {
        assert_eq!(
            findings(&text.lines().map(|line| format!("{margin}{line}\n")).collect::<String>()),
            findings(text)
        );
    }
    assert_eq!(findings(CALLS), ["clEnqueueNDRangeKernel returned CL_INVALID_WORK_GROUP_SIZE, 1 time."]);
}
