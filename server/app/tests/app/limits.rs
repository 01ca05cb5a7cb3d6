//! Each limit of docs/limits.md, just inside and far past.

use crate::captures::TABLE;
use crate::client::path_of;
use crate::folder::Folder;
use crate::server::Server;
use crate::team::{Team, token};
use serde_json::json;
use std::io::{Read, Write};
use tracedock_testkit::proto::{DebugAnnotation, INSTANT, TracePacket, TrackEvent};
use tracedock_testkit::{LargeTrace, TraceWriter, adreno, opencl, rocpd, tar};

const NUMBERS: &str = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)";
const EVENT: &str = r#"{"ph": "i", "name": "e", "ts": 1},"#;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).and_then(|()| encoder.finish()).unwrap()
}

/// Unpacks to `start`, and then to this many megabytes of one byte.
fn bomb(start: &str, filler: u8, megabytes: usize) -> Vec<u8> {
    [gzip(start.as_bytes()), gzip(&vec![filler; 1 << 20]).repeat(megabytes)].concat()
}

fn events(count: usize, event: impl Fn(usize) -> String) -> Vec<u8> {
    format!("[{}", (0..count).map(event).collect::<String>()).into()
}

fn perfetto(write: impl FnOnce(&mut TraceWriter)) -> Vec<u8> {
    let mut trace = TraceWriter::default();
    trace.track(1, None, "track");
    write(&mut trace);
    trace.into_bytes()
}

#[test]
fn a_capture_past_a_limit_is_refused_with_the_flag_and_read_once_that_is_raised() {
    let trace = format!("[{EVENT}");
    let layers = (0..9).fold(TABLE.into(), |bytes: Vec<u8>, _| gzip(&bytes));
    let inside = TracePacket { compressed_packets: Some(gzip(&vec![0; 3 << 20])), ..Default::default() };
    let kernels =
        rocpd(|database| (0..200).try_for_each(|n| database.kernel(&format!("k{n}"), n..n + 1, 1).map(drop)));
    let cases = [
        ("--max-unpacked-mb", "2", "4", bomb(&trace, b' ', 3)),
        ("--max-unpacked-mb", "2", "4", perfetto(|trace| trace.untimed(inside))),
        ("--max-unpacked-ratio", "1000", "999999", gzip(&bomb(&trace, b' ', 70))),
        ("--max-archive-members", "2", "3", tar(&[("table", TABLE.as_bytes()); 3])),
        ("--max-archive-depth", "8", "9", layers),
        (
            "--max-tracks",
            "50",
            "200",
            events(99, |n| format!(r#"{{"ph": "i", "ts": 1, "pid": 1, "tid": {n}}},"#)),
        ),
        ("--max-names", "100", "300", events(200, |n| EVENT.replace("\"e\"", &format!("\"e{n}\"")))),
        ("--max-names", "100", "900", kernels.unwrap()),
    ];
    for (flag, low, enough, bytes) in cases {
        let folder = Folder::with(&[("capture", &bytes)]);
        let [read, refused] =
            [enough, low].map(|limit| folder.run_capped(&["query", "capture", "SELECT 1", flag, limit]));
        let says_why = refused.stderr.starts_with(&format!("error: capture is past the limit of {low} "))
            && refused.stderr.contains(flag);
        assert!(refused.status == 2 && says_why && read.status == 0, "{flag}: {refused:?} {read:?}");
    }
}

#[test]
fn a_bomb_of_twenty_gigabytes_is_refused_by_default() {
    let folder = Folder::with(&[("bomb", &gzip(&bomb(&format!("[{EVENT}"), b' ', 20_000)))]);
    let server = Server::start(&[]);
    let on_server =
        server.get(&server.upload("name=bomb", std::fs::read(folder.0.path().join("bomb")).unwrap()));
    let split = folder.run_capped(&["upload", "bomb", "--split", "--server", &server.base]);
    for error in
        [&folder.run_capped(&["check", "bomb"]).stderr, on_server["error"].as_str().unwrap(), &split.stderr]
    {
        assert!(error.contains("--max-unpacked-ratio"), "{error}");
    }
}

#[test]
fn a_record_past_a_limit_is_left_out_or_cut_with_an_issue_that_names_the_flag() {
    let deep = |levels| {
        format!(
            r#"[{{"ph": "i", "ts": 1, "args": {{"a": {}{}}}}}, {EVENT}"#,
            "[".repeat(levels),
            "]".repeat(levels)
        )
    };
    let named = |name: &str| DebugAnnotation { name: Some(name.into()), ..Default::default() };
    let annotations = vec![
        (0..200).fold(named("a"), |inner, _| DebugAnnotation { dict_entries: vec![inner], ..named("a") }),
    ];
    let long = "x".repeat(3 << 20);
    let long_name = format!(r#"[{EVENT} {{"ph": "i", "ts": 2, "name": "{long}"}},"#);
    let cases = [
        ("--max-nesting", "128", Some("300"), deep(200).into()),
        ("--max-nesting", "512", None, deep(1_000_000).into()),
        (
            "--max-nesting",
            "128",
            Some("300"),
            perfetto(|trace| trace.event(1, 1, INSTANT, TrackEvent { annotations, ..Default::default() })),
        ),
        ("--max-event-mb", "16", None, bomb(&format!(r#"[{EVENT} {{"name": ""#), b'x', 600)),
        ("--max-text-kb", "1024", Some("4096"), long_name.into()),
        ("--max-text-kb", "1024", Some("4096"), opencl::log("CallLogging", &[&long, "\n"]).into()),
        (
            "--max-text-kb",
            "1024",
            Some("9000"),
            format!("{TABLE}{}2,{long}{long}\n", "1,6\n".repeat(1000)).into(),
        ),
    ];
    for (flag, low, enough, bytes) in cases {
        let folder = Folder::with(&[("capture", &bytes)]);
        let sql = format!("SELECT count(*) FROM import_issue WHERE message LIKE '%{flag}%'");
        let issues = |limit| {
            let outcome = folder.run_capped(&[
                "query",
                "capture",
                &sql,
                "--format",
                "json",
                flag,
                limit,
                "--max-unpacked-ratio",
                "9999",
            ]);
            outcome.json()["rows"][0][0].clone()
        };
        assert_eq!(
            (issues(low), enough.map_or(json!(0), issues)),
            (json!(1), json!(0)),
            "{flag} {low} {enough:?}"
        );
    }
}

#[test]
fn a_capture_that_was_admitted_is_rebuilt_after_the_limits_are_lowered() {
    let mut server = Server::start(&[]);
    let path = server.upload("name=a", adreno(true));
    server.arguments = vec!["--max-tracks=2".to_owned()];
    server.crash_and_restart(|server| std::fs::remove_dir_all(server.data().join("indexes")).unwrap());
    assert_eq!(server.query(&path, "SELECT count(*) > 2 FROM track").json()["rows"], json!([[1]]));
    assert!(
        server.get(&server.upload("name=b", adreno(false)))["error"]
            .as_str()
            .unwrap()
            .contains("--max-tracks")
    );
}

#[test]
fn an_upload_past_its_size_is_refused_before_it_has_arrived() {
    let server = Server::start(&["--max-upload-mb", "1"]);
    let answer_to = |mut connection: std::net::TcpStream| {
        let mut answer = Vec::new();
        let _ = connection.read_to_end(&mut answer);
        String::from_utf8_lossy(&answer).into_owned()
    };
    let mut chunked = std::net::TcpStream::connect(server.base.trim_start_matches("http://")).unwrap();
    let head = "POST /api/v1/captures HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n";
    write!(chunked, "{head}100001\r\n{}\r\n0\r\n\r\n", "x".repeat(0x10_0001)).unwrap();
    for answer in [answer_to(server.begin("POST /api/v1/captures", 1 << 40, "")), answer_to(chunked)] {
        assert!(answer.starts_with("HTTP/1.1 413") && answer.contains("1 MB (--max-upload-mb)"), "{answer}");
    }
    let outcome =
        Folder::with(&[("large", &vec![b'x'; 2 << 20])]).run(&["upload", "large", "--server", &server.base]);
    assert!(outcome.status > 1 && outcome.stderr.contains("--max-upload-mb"), "{outcome:?}");
    assert_eq!(server.files_in("store").len(), 0);
    assert_eq!(server.api("POST", "/captures", vec![b'x'; 1 << 20]).status, 201);
}

#[test]
fn a_caller_past_its_requests_is_refused_and_others_are_not() {
    let team = Team::of(Server::start(&["--max-requests", "20"]));
    let eager = team.server.with_token(&token(&team.admin, "read", None));
    let refusal = (0..200).map(|_| eager.api("GET", "/captures", "")).position(|answer| answer.status == 429);
    let answer =
        (0..9).map(|_| eager.api("GET", "/captures", "")).find(|answer| answer.status == 429).unwrap();
    assert!(
        refusal >= Some(20)
            && answer.problem().1.contains("--max-requests")
            && answer.header("retry-after") == "3"
    );
    assert_eq!(team.admin.api("GET", "/captures", "").status, 200);
    assert!((0..40).all(|_| team.server.request("GET", "/healthz", &[], b"").status == 200));
}

#[test]
fn a_caller_at_its_imports_waits_and_others_do_not() {
    let team = Team::of(Server::start(&["--max-imports", "1"]));
    let secret = token(&team.admin, "admin", None);
    let eager = team.server.with_token(&secret);
    let other = team.person("dev", "game", "member");
    let first = eager.upload("name=a", TABLE);
    // As if another server were at work on it.
    team.server.execute(
        "UPDATE capture SET format = NULL; INSERT INTO job (capture_id, token, runs_rules, leased_until, attempts, created_at)
         SELECT id, 'busy', 1, 9000000000000000, 1, 0 FROM capture",
    );
    let (status, detail) = eager.api("POST", "/captures", "").problem();
    assert!(status == 429 && detail.contains("--max-imports"), "{detail}");
    path_of(&other.api("POST", "/captures", TABLE).json());
    // Its time allows for one pause of the five seconds that the server asks for.
    let command = ["upload", "b.csv", "--server", &eager.base, "--retries", "0", "--wait-seconds", "7"];
    let refused =
        Folder::with(&[("b.csv", TABLE.as_bytes())]).run_with(&[("TRACEDOCK_TOKEN", secret)], "", &command);
    assert!(refused.status == 4 && refused.stderr.matches("trying again").count() == 1, "{refused:?}");
    eager.send("DELETE", &first, json!({}));
    assert_eq!(eager.api("POST", "/captures", TABLE).status, 201);
}

#[test]
fn sql_past_a_limit_is_refused_with_the_flag_and_the_server_goes_on() {
    let server = Server::start(&["--sql-seconds", "2", "--sql-rows", "50", "--sql-memory-mb", "16"]);
    let path = server.upload("name=a", adreno(true));
    let cases = [
        (format!("{NUMBERS} SELECT max(i) FROM n"), "--sql-seconds"),
        // One step of the query, which only killing the worker stops.
        (
            "SELECT instr(printf('%.*c', 4000000, 'a'), printf('%.*cb', 2000000, 'a'))".to_owned(),
            "--sql-seconds",
        ),
        (format!("{NUMBERS} SELECT i FROM n"), "--sql-rows"),
        (
            format!("{NUMBERS} SELECT printf('%.*c', 500000, 'a') FROM n"),
            "4 MB, a quarter of --sql-memory-mb",
        ),
        (format!("{NUMBERS} SELECT length(group_concat(zeroblob(1000000) || i)) FROM n"), "--sql-memory-mb"),
    ];
    for (sql, flag) in cases {
        let (status, detail) = server.query(&path, &sql).problem();
        assert!(status == 422 && detail.contains(flag), "{sql}: {detail}");
        assert_eq!(server.query(&path, "SELECT 1").status, 200);
    }
}

#[test]
fn an_import_past_its_memory_fails_alone() {
    let server = Server::start(&["--import-memory-mb", "64"]);
    let mut bytes = Vec::new();
    LargeTrace { threads: 1, names: 1_000_000, ..LargeTrace::of(1000) }.write(&mut bytes).unwrap();
    let capture = server.get(&server.upload("name=large", bytes));
    assert!(capture["error"].as_str().unwrap().contains("--import-memory-mb"), "{capture}");
}
