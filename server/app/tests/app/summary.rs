//! `tracedock summary`, its route, and captures from stdin.

use crate::folder::Folder;
use crate::server::Server;
use serde_json::json;
use std::process::Command;
use tracedock_testkit::{Bottleneck, Run, adreno, android, counters, program, rocpd};

fn slow() -> Vec<u8> {
    program(&[Bottleneck::Fp32, Bottleneck::SlowLoader]).to_json()
}

#[test]
fn a_summary_has_the_numbers_of_sql_and_the_findings_of_the_report() {
    let folder = Folder::with(&[("slow", &slow())]);

    let summary = folder.run(&["summary", "slow", "--format", "json"]).json();

    let steps = folder.rows("slow", "SELECT count(*), CAST(round(avg(wall_dur)) AS INT) FROM step");
    assert_eq!(json!([[summary["step"]["count"], summary["step"]["mean_ns"]]]), steps);
    let kernel =
        "SELECT count(*), sum(dur) FROM slice WHERE kind = 'kernel' GROUP BY name ORDER BY 2 DESC LIMIT 1";
    assert_eq!(
        json!([[summary["kernels"][0]["count"], summary["kernels"][0]["dur_ns"]]]),
        folder.rows("slow", kernel)
    );
    let operator =
        "SELECT name, sum(gpu_dur) FROM operator GROUP BY name, shapes, dtype ORDER BY 2 DESC LIMIT 1";
    let first = &summary["operators"][0];
    assert_eq!(json!([[first["name"], first["gpu_ns"]]]), folder.rows("slow", operator));
    let report = folder.run(&["check", "slow", "--format", "json"]).json();
    let results = report["results"].as_array().unwrap();
    let largest = results.iter().max_by_key(|result| result["at_stake_ns"].as_i64()).unwrap();
    assert_eq!(summary["findings"][0]["message"], largest["message"]);

    let text = folder.run(&["summary", "slow"]).stdout;
    let parts = [
        "✓ PASS   slow",
        "H100",
        "A step takes",
        "Critical path: ",
        "advice   Saves",
        "Top operators",
        "Top kernels",
    ];
    let places = parts.map(|part| text.find(part));
    assert!(places.is_sorted() && places[0] == Some(0), "{text}");
}

#[test]
fn a_failed_capture_exits_0_and_says_its_cause() {
    let folder = Folder::with(&[("dead", &adreno(false))]);
    let outcome = folder.run(&["summary", "dead"]);
    assert!(outcome.status == 0 && outcome.stdout.starts_with("✗ FAIL"), "{outcome:?}");
    assert_eq!(outcome.stdout.matches("kgsl-3d0/perfcounter").count(), 1);
    assert_eq!(folder.run(&["summary", "missing"]).status, 2);
}

#[test]
fn the_server_gives_the_same_summary_and_keeps_it_to_one_screen() {
    let folder = Folder::with(&[("slow", &slow())]);
    let server = Server::start(&[]);
    let uploaded = folder.run(&["upload", "slow", "--server", &server.base, "--format", "markdown"]).stdout;
    let path = crate::client::path_of(&server.get("/captures")["items"][0]);
    let get =
        |path: &str, format: &str| server.api("GET", &format!("{path}/summary?format={format}"), "").text();

    let own = folder.run(&["summary", "slow", "--format", "json"]).json();
    let served = server.get(&format!("{path}/summary"));
    for field in ["verdict", "devices", "step", "critical_path", "operators", "kernels"] {
        assert_eq!(served[field], own[field], "{field}");
    }
    assert!(served["findings"][0]["evidence"][0]["url"].as_str().unwrap().starts_with(&server.base));
    assert!(
        uploaded.starts_with(&get(&path, "markdown")) && uploaded.contains("| Top operators |"),
        "{uploaded}"
    );

    let long = "wörd ".repeat(1000);
    let rule = |id| {
        format!("[[rule]]\nid = 'r{id}'\nviolations = 'SELECT 1'\nmessage = '{long}'\nremedy = '{long}'\n")
    };
    server.api("POST", "/packs", format!("name = 'wordy'\n{}", (0..40).map(rule).collect::<String>()));
    let path = server.upload("name=wordy&rules=wordy", slow());
    assert!(get(&path, "text").lines().count() < 60 && get(&path, "json").len() < 10_000);
    let served = server.get(&format!("{path}/summary"));
    assert_eq!(
        served["findings"].as_array().unwrap().len() as u64 + served["omitted_findings"].as_u64().unwrap(),
        40
    );
}

#[test]
fn a_dash_reads_stdin() {
    let database = rocpd(|database| database.steps(2).map(drop)).unwrap();
    let folder = Folder::with(&[
        ("db", &database),
        ("base", &Run::default().to_json()),
        ("slow", &Run::slow().to_json()),
    ]);
    let server = Server::start(&[]);
    let piped = |file: &str, arguments: &str| {
        let script = format!("cat {file} | {} {arguments}", env!("CARGO_BIN_EXE_tracedock"));
        folder.finish(
            Command::new("/bin/sh").args(["-c", &script]),
            &[("PATH", "/usr/bin:/bin".to_owned())],
            "",
        )
    };

    assert!(piped("db", "summary -").stdout.contains("stdin (rocpd"));
    assert_eq!(piped("db", "query - 'SELECT count(*) FROM flow' --format json").json()["rows"], json!([[4]]));
    assert!(!folder.0.path().join("cache").exists(), "nothing can find the index of stdin again");
    assert_eq!(piped("slow", "compare --baseline base --candidate -").status, 1);
    assert_eq!(piped("db", &format!("upload - --name night --server {}", server.base)).status, 0);
    assert_eq!(server.listed("/captures", "name"), "night");
    assert!(piped("slow", "compare --baseline - --candidate -").stderr.contains("only one capture"));
    assert!(piped("/dev/null", "check -").stderr.contains("stdin is empty"));
}

#[test]
fn a_summary_says_what_limits_kernels_draws_and_frames() {
    let passes = counters::two_passes(&[counters::TRIAD, counters::GEMM, counters::CHASE]);
    let folder = Folder::with(&[
        ("passes.tar", &passes),
        ("draws.csv", counters::DRAWS.as_bytes()),
        ("jank", &android::janky_app()),
    ]);
    let summary = |name| folder.run(&["summary", name, "--format", "json"]).json();

    let kernels = summary("passes.tar");
    let bounds = kernels["kernel_bounds"].as_array().unwrap().iter();
    let bounds: Vec<_> = bounds.map(|kernel| json!([kernel["name"], kernel["bound"]])).collect();
    assert_eq!(json!(bounds), json!([["chase", "neither"], ["gemm", "compute"], ["triad", "memory"]]));
    assert_eq!(json!([kernels["devices"], kernels["kernels"], kernels["step"]]), json!([[], [], null]));

    let costliest = json!({"name": "Sample 1", "dur_ns": 1_200_000, "share": 0.6, "limit": "Pixel shader"});
    assert_eq!(summary("draws.csv")["draws"][0], costliest);

    let text = folder.run(&["summary", "jank"]).stdout;
    assert!(
        text.contains("3 of 40 frames late, p50 7.2 ms") && text.contains("App Deadline Missed: 1"),
        "{text}"
    );
}
