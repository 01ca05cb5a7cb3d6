//! `tracedock upload`, and the protocol that it speaks.

use crate::captures::TABLE;
use crate::folder::Folder;
use crate::server::{Server, until};
use crate::team::{Team, token};
use serde_json::json;
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::thread::spawn;
use tracedock_testkit::{LargeTrace, adreno};

const TUS: (&str, &str) = ("Tus-Resumable", "1.0.0");

on_each_set_up!(
    a_pipeline_gets_the_worst_status_with_links_and_a_second_run_adds_nothing,
    an_upload_goes_on_where_its_connection_broke,
    a_resumable_upload_survives_a_crash,
    a_plain_retry_with_the_same_key_adds_nothing,
);

fn a_pipeline_gets_the_worst_status_with_links_and_a_second_run_adds_nothing(server: Server) {
    let team = Team::of(server);
    let folder = Folder::with(&[("sound", &adreno(true)), ("dead", &adreno(false))]);
    let secret = token(&team.admin, "upload", Some("game"));
    let variables = [
        ("TRACEDOCK_TOKEN", secret.as_str()),
        ("GITLAB_CI", "true"),
        ("CI_COMMIT_REF_NAME", "main"),
        ("CI_COMMIT_SHA", "c0ffee"),
    ];
    let run = |more: &[&str]| {
        let arguments = ["upload", "sound", "dead", "--server", &team.server.base, "--label", "device=a740"];
        folder.run_with(
            &variables.map(|(name, value)| (name, value.to_owned())),
            "",
            &[&arguments, more].concat(),
        )
    };

    let first = run(&["--format", "json"]);
    let second = run(&["--junit", "junit.xml", "--summary", "summary.md"]);

    let document = first.json();
    let statuses = (first.status, second.status);
    let dead = &document["captures"][1];
    assert_eq!(
        (statuses, &document["verdict"], &document["captures"][0]["report"]["verdict"]),
        ((1, 1), &json!("fail"), &json!("pass"))
    );
    assert_eq!(dead["capture"]["labels"], json!({"branch": "main", "commit": "c0ffee", "device": "a740"}));
    assert_eq!(team.admin.listed("/captures?project=game", "name"), "dead sound");
    let evidence = format!("{}?v=2&", dead["url"].as_str().unwrap());
    assert!(
        second.stdout.contains(dead["url"].as_str().unwrap())
            && folder.read("summary.md").contains(&format!("]({evidence}"))
    );
    let junit = folder.read("junit.xml");
    let junit = roxmltree::Document::parse(&junit).unwrap();
    assert!(
        junit
            .descendants()
            .any(|node| node.has_tag_name("failure") && node.text().unwrap().contains(&evidence))
    );
}

#[test]
fn the_status_tells_a_bad_file_from_a_server_that_refuses_or_is_gone() {
    let mut server = Server::start(&[]);
    let folder = Folder::with(&[("table", TABLE.as_bytes()), ("noise", b"\x01 noise")]);
    let base = server.base.clone();
    let expect = |arguments: &[&str], status, words: &str| {
        let outcome = folder.run(&[&["upload", "--retries", "1", "--server", &base], arguments].concat());
        assert!(outcome.status == status && outcome.stderr.contains(words), "{arguments:?}: {outcome:?}");
    };
    expect(&["table"], 0, "");
    expect(&["table", "missing"], 2, "missing cannot be read");
    expect(&["table", "noise"], 2, "noise is in no format");
    expect(&["table", "--rules", "nonesuch"], 2, "nonesuch");
    server = Team::of(server).server;
    expect(&["table"], 4, "TRACEDOCK_TOKEN");
    drop(server);
    expect(&["table"], 4, "cannot be reached");
}

#[test]
fn a_folder_is_one_capture_unless_it_is_split() {
    let server = Server::start(&[]);
    let folder = Folder::with(&[
        ("run/a.csv", TABLE.as_bytes()),
        ("run/deep/b.pftrace", &adreno(true)),
        ("run/notes.txt", b"Dear diary"),
    ]);
    for more in [&[][..], &["--split"]] {
        assert_eq!(folder.run(&[&["upload", "run", "--server", &server.base], more].concat()).status, 0);
    }
    assert_eq!(server.listed("/captures", "format"), "perfetto counter-csv bundle");

    let folder = Folder::with(&[
        ("run/a.csv", TABLE.as_bytes()),
        ("run/cut.json.gz", b"\x1f\x8b\x08\0\0\0\0\0\0\x03"),
    ]);
    let outcome = folder.run(&["upload", "run", "--split", "--server", &server.base]);
    assert!(
        outcome.status == 2
            && outcome.stderr.contains("cut.json.gz is cut short")
            && outcome.stdout.contains("PASS"),
        "{outcome:?}"
    );
}

/// Cuts each connection once it has carried `limit` bytes. Gives its address, and the bytes that it carried.
fn flaky_proxy(server: &Server, limit: u64) -> (String, Arc<AtomicU64>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let carried = Arc::new(AtomicU64::new(0));
    let result = (format!("http://{}", listener.local_addr().unwrap()), carried.clone());
    let target = server.base.replace("http://", "");
    spawn(move || {
        for client in listener.incoming().flatten() {
            let server = TcpStream::connect(&target).unwrap();
            let carried = carried.clone();
            let mut answers = server.try_clone().unwrap();
            let mut to_client = client.try_clone().unwrap();
            spawn(move || io::copy(&mut answers, &mut to_client).map(|_| to_client.shutdown(Shutdown::Both)));
            spawn(move || {
                carried.fetch_add(io::copy(&mut (&client).take(limit), &mut &server).unwrap_or(0), Relaxed);
                [&client, &server].map(|side| side.shutdown(Shutdown::Both))
            });
        }
    });
    result
}

fn an_upload_goes_on_where_its_connection_broke(server: Server) {
    let mut bytes = Vec::new();
    LargeTrace::of(100_000).write(&mut bytes).unwrap();
    let (proxy, carried) = flaky_proxy(&server, bytes.len() as u64 * 2 / 3);

    let outcome =
        Folder::with(&[("large", &bytes)]).run(&["upload", "large", "--server", &proxy, "--format", "json"]);

    assert!(outcome.status == 0 && outcome.stderr.contains("trying again"), "{outcome:?}");
    assert!(carried.load(Relaxed) < bytes.len() as u64 * 3 / 2, "it began again");
    assert!(
        server.api("GET", &format!("/captures/{}/original", server.listed("/captures", "id")), "").bytes
            == bytes
    );
    assert_eq!(server.stored("uploads"), 0);
}

fn a_resumable_upload_survives_a_crash(mut server: Server) {
    let length = TABLE.len().to_string();
    let created = server.request(
        "POST",
        "/api/v1/uploads",
        &[TUS, ("Upload-Length", &length), ("Upload-Metadata", "filename YQ==")],
        b"",
    );
    let location = created.header("location");
    let kind = ("Content-Type", "application/offset+octet-stream");
    let mut connection = TcpStream::connect(server.base.trim_start_matches("http://")).unwrap();
    let head = format!(
        "PATCH {location} HTTP/1.1\r\nHost: localhost\r\nTus-Resumable: 1.0.0\r\nUpload-Offset: 0\r\nContent-Type: {}",
        kind.1
    );
    write!(connection, "{head}\r\nContent-Length: 5\r\n\r\n{}", &TABLE[..5]).unwrap();
    until(|| server.request("HEAD", location, &[TUS], b"").header("upload-offset") == "5");

    server.crash_and_restart(|_| {});

    let append = |offset: &str, rest: &str| {
        server.request("PATCH", location, &[TUS, kind, ("Upload-Offset", offset)], rest.as_bytes())
    };
    assert_eq!([append("0", TABLE).status, append("5", TABLE).status], [409, 413]);
    let id = append("5", &TABLE[5..]).header("tracedock-capture").to_owned();
    assert_eq!(
        server.request("HEAD", location, &[TUS], b"").header("tracedock-capture"),
        id,
        "for a client that missed the answer"
    );
    assert_eq!(server.api("GET", &format!("/captures/{id}/original"), "").text(), TABLE);
}

fn a_plain_retry_with_the_same_key_adds_nothing(server: Server) {
    let post = |bytes: &str| {
        server.request("POST", "/api/v1/captures?name=a", &[("Idempotency-Key", "job 7")], bytes.as_bytes())
    };
    assert_eq!(post(TABLE).json()["id"], post(TABLE).json()["id"]);
    assert_eq!((post("other bytes").status, server.listed("/captures", "name").as_str()), (409, "a"));
}

#[test]
fn the_github_action_passes_its_inputs_on_as_they_are() {
    let server = Server::start(&[]);
    let folder = Folder::with(&[("out/a b.csv", TABLE.as_bytes()), ("out/deep/c.csv", TABLE.as_bytes())]);
    let programs = std::path::Path::new(env!("CARGO_BIN_EXE_tracedock")).parent().unwrap();
    let mut action =
        std::process::Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../action/upload.sh"));
    action.current_dir(&folder.0).env_clear().env("PATH", format!("{}:/usr/bin:/bin", programs.display()));
    action.envs([
        ("TRACEDOCK_SERVER", server.base.as_str()),
        ("TRACEDOCK_PROJECT", ""),
        ("GITHUB_STEP_SUMMARY", "summary"),
    ]);

    let outcome = action
        .envs([("FILES", "out/**/*.csv\n"), ("LABELS", "a=$(exit 1) *\nb=2\n"), ("RULES", "gpa")])
        .output()
        .unwrap();

    assert!(outcome.status.success(), "{outcome:?}");
    assert_eq!(server.listed("/captures", "name"), "c.csv a b.csv");
    assert_eq!(server.get("/captures")["items"][0]["labels"], json!({"a": "$(exit 1) *", "b": "2"}));
    assert_eq!(folder.read("summary").matches("## ✅ Pass").count(), 2);
}

#[test]
fn a_pull_request_from_a_forks_main_is_not_labelled_as_the_projects_main() {
    let server = Server::start(&[]);
    let pull_request = |from: &str| json!({"pull_request": {"head": {"repo": {"full_name": from}}}});
    let later_run =
        json!({"workflow_run": {"head_branch": "main", "head_repository": {"full_name": "guest/r"}}});
    let cases = [
        (pull_request("guest/r"), "main", "guest:main"),
        (pull_request("team/r"), "fix", "fix"),
        (later_run, "", "guest:main"),
        (json!({"ref": "refs/heads/main"}), "", "main"),
    ];
    for (event, head, expected) in cases {
        let folder =
            Folder::with(&[("table", TABLE.as_bytes()), ("event.json", event.to_string().as_bytes())]);
        let variables = [
            ("GITHUB_ACTIONS", "true"),
            ("GITHUB_REPOSITORY", "team/r"),
            ("GITHUB_REF_NAME", "main"),
            ("GITHUB_HEAD_REF", head),
            ("GITHUB_EVENT_PATH", "event.json"),
        ];
        let command = ["upload", "table", "--server", &server.base, "--format", "json"];
        let outcome = folder.run_with(&variables.map(|(name, value)| (name, value.to_owned())), "", &command);
        assert_eq!(outcome.json()["captures"][0]["capture"]["labels"]["branch"], expected, "{event}");
    }
}

#[test]
fn the_github_action_checks_a_forks_files_on_the_runner() {
    let folder = Folder::with(&[("out/dead", &adreno(false)), ("out/sound", &adreno(true))]);
    let programs = std::path::Path::new(env!("CARGO_BIN_EXE_tracedock")).parent().unwrap();
    let path = format!("{}:/usr/bin:/bin", programs.display());
    let variables = [
        ("PATH", path.as_str()),
        ("IS_FORK", "true"),
        ("FILES", "out/*\n"),
        ("GITHUB_STEP_SUMMARY", "summary"),
    ];
    let mut action =
        std::process::Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../action/upload.sh"));

    let outcome = folder.finish(&mut action, &variables.map(|(name, value)| (name, value.to_owned())), "");

    let summary = folder.read("summary");
    assert_eq!(outcome.status, 1, "{outcome:?}");
    assert!(
        ["not uploaded", "Fail: out/dead", "Pass: out/sound"].iter().all(|part| summary.contains(part)),
        "{summary}"
    );
}

#[test]
fn tus_overrides_the_method_gives_the_metadata_back_and_names_its_version_in_each_answer() {
    let server = Server::start(&[]);
    let length = TABLE.len().to_string();
    let metadata = ("Upload-Metadata", "filename YQ==,label.branch bWFpbg==");
    let created =
        server.request("POST", "/api/v1/uploads", &[TUS, ("Upload-Length", &length), metadata], b"");
    let location = created.header("location");
    let append = |offset| {
        let headers = [
            TUS,
            ("X-HTTP-Method-Override", "PATCH"),
            ("Content-Type", "application/offset+octet-stream"),
            ("Upload-Offset", offset),
        ];
        server.request("POST", location, &headers, TABLE.as_bytes())
    };

    let answers = [
        append("3"),
        server.request("HEAD", location, &[], b""),
        server.request("HEAD", "/api/v1/uploads/none", &[TUS], b""),
        append("0"),
    ];

    assert_eq!(answers.each_ref().map(|answer| answer.status), [409, 412, 404, 204]);
    assert_eq!(answers.each_ref().map(|answer| answer.header("tus-resumable")), ["1.0.0"; 4]);
    assert_eq!(server.request("HEAD", location, &[TUS], b"").header("upload-metadata"), metadata.1);
    let overridden = server.request("GET", "/api/v1/captures", &[("X-HTTP-Method-Override", "POST")], b"");
    assert_eq!(overridden.status, 200, "only uploads follow that header");
}

#[test]
fn a_wrong_token_is_no_verdict() {
    let team = Team::of(Server::start(&[]));
    let folder = Folder::with(&[("table", TABLE.as_bytes())]);
    let command = [
        "upload",
        "table",
        "--server",
        &team.server.base,
        "--format",
        "json",
        "--junit",
        "junit",
        "--summary",
        "summary",
    ];

    let outcome = folder.run_with(&[("TRACEDOCK_TOKEN", "tdk_wrong".to_owned())], "", &command);

    assert_eq!((outcome.status, &outcome.json()["verdict"]), (4, &json!(null)));
    assert!(folder.read("junit").contains(r#"failures="0" errors="1""#), "{}", folder.read("junit"));
    assert!(folder.read("summary").contains("Not checked: table"));
}

#[test]
fn a_jobs_summary_stays_within_a_mebibyte_and_keeps_the_failures() {
    let server = Server::start(&[]);
    let folder = Folder::with(&[("sound", &adreno(true)), ("dead", &adreno(false))]);
    folder.run(&["upload", "dead", "--server", &server.base, "--summary", "alone"]);
    let earlier = "x".repeat((1 << 20) - folder.read("alone").len() - 300);
    std::fs::write(folder.0.path().join("summary"), &earlier).unwrap();

    folder.run(&["upload", "sound", "dead", "--server", &server.base, "--summary", "summary"]);

    let added = folder.read("summary").split_off(earlier.len());
    assert!(earlier.len() + added.len() <= 1 << 20);
    assert!(added.contains("Fail: [dead]") && added.contains("1 of 2 results are left out"), "{added}");
}
