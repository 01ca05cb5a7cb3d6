use crate::server::Server;
use serde_json::json;
use std::io::Write;
use tracedock_import::synthetic::{LargeTrace, adreno};

const NUMBERS: &str = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)";

#[test]
fn foreign_hosts_and_origins_are_refused() {
    let server = Server::start(&[]);
    let status = |header| server.request("POST", "/api/v1/demo", &[header], b"").status;
    let foreign = [
        ("Host", "example.test"),
        ("Host", "127.0.0.1.example.test"),
        ("Origin", "http://example.test"),
        ("Origin", "null"),
        ("Origin", "http://127.0.0.1:1"),
    ];
    assert_eq!(foreign.map(status), [403; 5]);
    assert_eq!(server.get("/captures")["items"], json!([]));
    assert_eq!([("Host", "localhost:9000"), ("Origin", &server.base)].map(status), [201; 2]);
}

#[test]
fn sql_reaches_neither_the_servers_database_nor_another_capture() {
    let server = Server::start(&[]);
    let (path, _other) =
        (server.upload("name=a", "Frame,GPUTime\n0,5\n"), server.upload("name=b", adreno(true)));
    let attach = format!("ATTACH '{}' AS library", server.data().join("library.sqlite").display());
    for sql in [&attach, "SELECT * FROM capture", "SELECT * FROM pragma_database_list", "DELETE FROM source"]
    {
        assert_eq!(server.query(&path, sql).problem().0, 422, "{sql}");
    }
    assert_eq!(
        server.query(&path, "SELECT count(*), (SELECT count(*) FROM slice) FROM source").json()["rows"],
        json!([[1, 0]])
    );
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
    let (server, mut bytes) = (Server::start(&["--import-memory-mb", "64"]), Vec::new());
    LargeTrace { threads: 1, names: 1_000_000, ..LargeTrace::of(1000) }.write(&mut bytes).unwrap();
    let capture = server.get(&server.upload("name=large", bytes));
    assert!(capture["error"].as_str().unwrap().contains("--import-memory-mb"), "{capture}");
}

#[test]
fn an_upload_that_breaks_off_leaves_no_capture() {
    let server = Server::start(&[]);
    let mut connection = std::net::TcpStream::connect(server.base.trim_start_matches("http://")).unwrap();
    connection.write_all(b"POST /api/v1/captures HTTP/1.1\r\nHost: localhost\r\nContent-Length: 999\r\n\r\nFrame,GPUTime\n0,5\n").unwrap();
    connection.shutdown(std::net::Shutdown::Write).unwrap();
    std::io::copy(&mut connection, &mut std::io::sink()).unwrap();
    server.upload("name=whole", "Frame,GPUTime\n0,6\n");
    assert_eq!(
        (server.get("/captures")["items"].as_array().unwrap().len(), server.files_in("store").len()),
        (1, 1)
    );
}

#[test]
fn the_frameworks_own_errors_are_problems_too() {
    let server = Server::start(&[]);
    let statuses =
        [("GET", "/nowhere"), ("PATCH", "/captures"), ("GET", "/captures?limit=x"), ("GET", "/captures/%00")];
    assert_eq!(statuses.map(|(method, path)| server.api(method, path, "").problem().0), [404, 405, 400, 404]);
}
