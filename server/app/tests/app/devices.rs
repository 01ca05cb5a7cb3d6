//! A team adds the peaks of a GPU that is not built in.

use crate::folder::Folder;
use crate::server::Server;
use crate::storage::Storage;
use serde_json::json;
use tracedock_testkit::program;

const PEAK: &str = "SELECT max(peak_flops) / 1e12 FROM operator_summary";

fn trace() -> Vec<u8> {
    let mut run = program(&[]);
    run.device = "Example GPU";
    run.to_json()
}

#[test]
fn a_command_takes_added_devices_and_does_not_keep_their_old_peaks() {
    let folder = Folder::with(&[
        ("trace", &trace()),
        ("a.csv", b"names,bf16,bandwidth\nExample GPU,800,3000\n"),
        ("b.csv", "\u{feff}names, bf16, fp8\r\nOther | Example GPU, 900,\r\n".as_bytes()),
        ("typo.csv", b"names,bf61\nExample GPU,800\n"),
        ("unit.csv", b"names,bf16\nExample GPU,800e12\n"),
    ]);
    let query = |table: &str| {
        folder.run_with(
            &[("TRACEDOCK_DEVICES", table.to_owned())],
            "",
            &["query", "trace", PEAK, "--format", "json"],
        )
    };
    let peaks = ["", "a.csv", "b.csv"].map(|table| query(table).json()["rows"][0][0].take());
    assert_eq!(peaks, [json!(null), json!(800.0), json!(900.0)]);
    for (table, cause) in
        [("typo.csv", "unknown field `bf61`"), ("unit.csv", "in TFLOP/s"), ("none.csv", "No such file")]
    {
        let outcome = query(table);
        assert!(
            outcome.status == 2 && outcome.stderr.contains(table) && outcome.stderr.contains(cause),
            "{outcome:?}"
        );
    }
}

#[test]
fn a_servers_workers_have_the_devices_that_it_started_with() {
    let folder = Folder::with(&[("devices.csv", b"names,bf16\nExample GPU,800\n")]);
    let table = folder.0.path().join("devices.csv");
    let other_variables = vec![("TRACEDOCK_DEVICES", table.display().to_string())];
    let server = Server::on(&Storage { other_variables, ..Storage::default() }, &[]);
    std::fs::remove_file(table).unwrap();

    let capture = server.upload("name=trace", trace());

    assert_eq!(server.query(&capture, PEAK).json()["rows"], json!([[800.0]]));
}
