//! A report of Nsight Systems is exported by the commands, and never by a server. A script stands in for `nsys`.

use crate::folder::{Folder, Outcome};
use crate::server::Server;
use serde_json::json;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use tracedock_testkit::nsys_run;

const REPORT: &[u8] = b"NVIDIA Tegra Profiler Report, synthetic";
const KERNELS: &str = "SELECT count(*) FROM slice WHERE kind = 'kernel'";

/// It notes each run, and leaves a file beside its input.
const STAND_IN: &str = r#"#!/bin/sh
here=${0%/*}
echo "run" >> "$here/runs"
[ "$1 $2 $3 $4" = "export --type sqlite --output" ] || exit 9
if /bin/grep -q newer "$6"; then echo "The report is of a newer version." >&2; exit 1; fi
echo "Processing events"
: > "$6.lock"
/bin/cp "$here/export" "$5"
"#;

fn folder_with(files: &[(&str, &[u8])]) -> Folder {
    let export = nsys_run();
    let folder = Folder::with(&[files, &[("bin/export", &export), ("bin/runs", b"")]].concat());
    // A shell writes it. Were it open here, another test's child could inherit it, and then it could not be run.
    let mut shell = Command::new("/bin/sh");
    folder.finish(shell.args(["-c", "/bin/cat > bin/nsys"]), &[], STAND_IN);
    std::fs::set_permissions(folder.0.path().join("bin/nsys"), std::fs::Permissions::from_mode(0o755))
        .unwrap();
    folder
}

fn path_of(folder: &Folder) -> (&'static str, String) {
    ("PATH", folder.0.path().join("bin").display().to_string())
}

fn with_nsys(folder: &Folder, arguments: &[&str]) -> Outcome {
    folder.run_with(&[path_of(folder)], "", arguments)
}

fn files_in(folder: &Folder, name: &str) -> usize {
    std::fs::read_dir(folder.0.path().join(name)).unwrap().count()
}

#[test]
fn a_report_is_exported_once_and_nothing_is_written_beside_it() {
    let folder = folder_with(&[("run/-odd %p", REPORT)]);
    let query = ["query", "run/-odd %p", KERNELS, "--format", "json"];

    let without = folder.run(&query);
    assert!(without.status == 2 && without.stderr.contains("nsys export --type sqlite"), "{without:?}");
    for _ in 0..2 {
        assert_eq!(with_nsys(&folder, &query).json()["rows"], json!([[5]]));
    }
    assert_eq!((folder.read("bin/runs").as_str(), files_in(&folder, "run")), ("run\n", 1));
}

#[test]
fn a_folders_reports_are_exported_unless_their_export_is_there() {
    let folder =
        folder_with(&[("job/a.nsys-rep", REPORT), ("job/b.nsys-rep", REPORT), ("job/b.sqlite", &nsys_run())]);

    let outcome = with_nsys(&folder, &["query", "job", KERNELS, "--format", "json"]);

    assert_eq!(outcome.json()["rows"], json!([[10]]));
    assert_eq!((folder.read("bin/runs").as_str(), files_in(&folder, "job")), ("run\n", 3));
}

#[test]
fn an_export_that_fails_is_quoted() {
    let folder = folder_with(&[("a.nsys-rep", &[REPORT, b" newer"].concat())]);

    let Outcome { status, stderr, .. } = with_nsys(&folder, &["check", "a.nsys-rep"]);

    assert!(
        status == 2
            && stderr.contains("a.nsys-rep cannot be exported")
            && stderr.contains("of a newer version"),
        "{stderr}"
    );
}

#[test]
fn upload_sends_the_export() {
    let server = Server::start(&[]);
    let folder = folder_with(&[("a.nsys-rep", REPORT)]);

    let outcome = with_nsys(&folder, &["upload", "a.nsys-rep", "--server", &server.base, "--format", "json"]);

    assert_eq!(outcome.json()["captures"][0]["report"]["format"], "nsys", "{outcome:?}");
    assert_eq!(server.listed("/captures", "name"), "a.sqlite");
}

#[test]
fn a_server_never_runs_nsys() {
    let folder = folder_with(&[("a.nsys-rep", REPORT)]);
    let mut server = Command::new(env!("CARGO_BIN_EXE_tracedock"))
        .args(["serve", "a.nsys-rep", "--listen", "127.0.0.1:0", "--data", "data"])
        .current_dir(&folder.0)
        .env_clear()
        .envs([path_of(&folder)])
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut line = String::new();
    BufReader::new(server.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    let base = line.split_whitespace().find(|word| word.starts_with("http")).unwrap_or_default();

    // With no nsys on its own PATH, `upload` sends the report as it is.
    let outcome = folder.run(&["upload", "a.nsys-rep", "--server", base]);
    server.kill().and_then(|()| server.wait()).unwrap();

    let said = outcome.stdout + &outcome.stderr;
    assert!(outcome.status == 2 && said.contains("nsys export --type sqlite"), "{said}");
    assert_eq!(folder.read("bin/runs"), "");
}
