use crate::{ISSUES, SLICES, import, refusal};
use tracedock_testkit::indexed;
use tracedock_testkit::radeon::{PANEL_2_FAILED, Rgp, panel_3};

const ATTEMPTS: &str = "SELECT name, dur / 1000000, extract_arg(arg_set_id, 'program'), extract_arg(arg_set_id, 'api'), \
    extract_arg(arg_set_id, 'line'), extract_arg(arg_set_id, 'client_left_first') FROM slice WHERE category = 'capture' ORDER BY ts";

#[test]
fn both_containers_give_the_device_the_chunks_and_the_queue_events() {
    for bytes in [Rgp::default().chunked(), Rgp::default().rdf().unwrap()] {
        let capture = import(bytes);
        assert_eq!(capture.rows(SLICES), ["Submit|10000|5000|0", "Present|16000|0|0"]);
        assert_eq!(
            capture.rows("SELECT gpu.name, track.name FROM track JOIN gpu USING (ugpu)"),
            ["Synthetic Radeon|Compute queue 0"]
        );
        assert_eq!(capture.rows("SELECT str_value FROM metadata WHERE name = 'api'"), ["Vulkan"]);
        assert_eq!(capture.rows("SELECT count(*) >= 4 FROM metadata WHERE name = 'chunk'"), ["1"]);
        assert_eq!((capture.format(), capture.rows(ISSUES)), ("rgp", vec!["unread|1".to_owned()]));
    }
}

#[test]
fn a_profile_that_is_cut_anywhere_never_passes_for_whole() {
    let bytes = Rgp { thread_trace_bytes: Some(8), ..Rgp::default() }.chunked();
    for length in (56..bytes.len()).step_by(8) {
        let lost = import(&bytes[..length]).rows("SELECT 1 FROM import_issue WHERE severity = 'data_loss'");
        assert!(!lost.is_empty(), "cut at {length}");
    }
    let rdf = Rgp::default().rdf().unwrap();
    assert!(refusal(&rdf[..rdf.len() - 1]).contains("lacks the index"));
}

#[test]
fn a_profile_with_any_field_at_its_limit_is_read_or_refused() {
    for whole in
        [Rgp { thread_trace_bytes: Some(0), ..Rgp::default() }.chunked(), Rgp::default().rdf().unwrap()]
    {
        let is_read = |at: usize| {
            let mut bytes = whole.clone();
            bytes[at..at + 8].fill(0xff);
            indexed(bytes).is_ok()
        };
        assert!((8..whole.len() - 8).step_by(8).filter(|at| is_read(*at)).count() > 50);
    }
}

#[test]
fn a_failure_over_several_lines_and_past_midnight_is_one_attempt_of_the_bound_client() {
    let capture = import(PANEL_2_FAILED.replace('\n', "\r\n"));
    assert_eq!(capture.rows(ATTEMPTS), ["Capture failed|1000|orbit.exe|DirectX12|11|0"]);
    let lives = capture
        .rows("SELECT name, dur / 1000000, depth FROM slice WHERE category != 'capture' ORDER BY ts, depth");
    let expected = [
        "orbit.exe (DirectX12)|5000|0",
        "Connected|500|1",
        "Device Init|500|1",
        "Running|4000|1",
        "chat.exe (Vulkan)|3800|0",
        "Connected|200|1",
        "Ignored|3600|1",
    ];
    assert_eq!(lives, expected);
    assert_eq!(capture.rows("SELECT text FROM log_line WHERE line = 10"), ["[00:00:01.100] TRANSFER END  0"]);
}

#[test]
fn each_attempt_of_version_3_has_its_own_outcome() {
    let (began, succeeded) = ("Successfully began trace", "Successfully captured trace");
    let log = panel_3(&[
        "Client connected",
        began,
        succeeded,
        began,
        "Client disconnected",
        "Failed to capture trace",
    ]);
    let expected =
        ["Capture succeeded|1000|process 40|DirectX 12|4|0", "Capture failed|2000|process 40|DirectX 12|7|1"];
    assert_eq!(import(log).rows(ATTEMPTS), expected);
}

#[test]
fn a_log_without_times_is_laid_out_by_line_and_says_so() {
    let capture = import(PANEL_2_FAILED.lines().map(|line| format!("{}\n", &line[15..])).collect::<String>());
    assert_eq!(
        capture.rows("SELECT ts / 1000000, dur / 1000000 FROM slice WHERE category = 'capture'"),
        ["9|3"]
    );
    assert_eq!(capture.rows(ISSUES), ["no_times|1"]);
}
