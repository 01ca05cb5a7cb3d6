//! No caller and no project can take what the others need.

use crate::captures::TABLE;
use crate::client::{Client, path_of};
use crate::folder::Folder;
use crate::server::{Server, until};
use crate::team::{Team, share, token};
use serde_json::json;
use std::collections::HashSet;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::MetadataExt;
use std::time::Duration;
use tracedock_testkit::adreno;

on_each_set_up!(
    uploads_at_one_time_cannot_race_past_the_limit_of_imports,
    a_project_stays_within_its_quota,
    a_project_with_a_long_queue_leaves_a_runner_for_another,
);

/// It ends at once on no capture, so a pack can be saved with it, and never on any other.
const ENDLESS: &str = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE (SELECT count(*) FROM source)) SELECT max(i) FROM n";

/// The query runs until the connection is dropped.
fn begin_endless_query(caller: &Client, capture: &str) -> TcpStream {
    let body = json!({ "sql": ENDLESS }).to_string();
    let headers: String = caller.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let mut connection = TcpStream::connect(caller.base.trim_start_matches("http://")).unwrap();
    write!(connection, "POST /api/v1{capture}/query HTTP/1.1\r\nHost: localhost\r\n{headers}Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    connection
}

fn is_unanswered(connection: &TcpStream) -> bool {
    connection.set_nonblocking(true).unwrap();
    connection.peek(&mut [0]).is_err()
}

#[test]
fn endless_queries_of_share_links_or_of_a_whole_project_hold_nobody_else_up() {
    let team = Team::of(Server::start(&["--sql-seconds", "100"]));
    let capture = team.admin.upload("project=game", TABLE);
    let elsewhere = team.admin.upload("project=default", TABLE);
    let readers = ["a", "b", "c"]
        .map(|name| team.server.with_token(&token(&team.person(name, "game", "viewer"), "read", None)));
    let links = [(); 4].map(|()| share(&team.admin, &capture, false));

    let mut slow: Vec<_> =
        links.iter().chain(&links).map(|link| begin_endless_query(&team.server, link)).collect();
    until(|| team.server.workers().len() >= 2);
    assert_eq!(team.admin.query(&capture, "SELECT 1").status, 200);

    slow.extend(readers.iter().cycle().take(9).map(|reader| begin_endless_query(reader, &capture)));
    until(|| team.server.workers().len() >= 5);
    assert_eq!(team.admin.query(&elsewhere, "SELECT 1").status, 200);
    assert!(slow.iter().all(is_unanswered));
}

fn a_project_with_a_long_queue_leaves_a_runner_for_another(mut server: Server) {
    server.arguments = vec!["--sql-seconds=100".to_owned()];
    server.crash_and_restart(|_| {});
    let team = Team::of(server);
    team.admin.api(
        "POST",
        "/packs",
        format!("name = 'slow'\n[[rule]]\nid = 'r'\nvalue = '{ENDLESS}'\nmax = 1"),
    );
    let eager = team.person("dev", "game", "member");
    for number in 0..5 {
        path_of(&eager.api("POST", &format!("/captures?name={number}&rules=slow"), TABLE).json());
    }
    until(|| eager.listed("/captures", "status").matches("checking").count() >= 2);

    let other = team.admin.upload("project=default", TABLE);

    assert_eq!(team.admin.get(&other)["verdict"], "pass");
    assert_eq!(eager.listed("/captures", "status"), "queued queued queued checking checking");
}

fn uploads_at_one_time_cannot_race_past_the_limit_of_imports(mut server: Server) {
    server.arguments = ["--max-imports=2", "--sql-seconds=100"].map(str::to_owned).into();
    server.crash_and_restart(|_| {});
    server.api("POST", "/packs", format!("name = 'slow'\n[[rule]]\nid = 'r'\nvalue = '{ENDLESS}'\nmax = 1"));
    // These keep the project's runners busy, so that the uploads below stay in the queue.
    for count in 1..=2 {
        server.api("POST", "/captures?rules=slow", TABLE);
        until(|| server.listed("/captures", "status").matches("checking").count() == count);
    }
    let mut racing = [(); 6].map(|()| server.begin("POST /api/v1/captures", TABLE.len(), &TABLE[..5]));
    until(|| {
        server.files_in("").iter().filter(|file| file.to_string_lossy().contains("incoming-")).count() == 6
    });

    racing.iter_mut().for_each(|connection| connection.write_all(&TABLE.as_bytes()[5..]).unwrap());

    let mut statuses =
        racing.map(|connection| std::io::read_to_string(connection).unwrap()[9..12].to_owned());
    statuses.sort();
    assert_eq!(statuses, ["201", "201", "429", "429", "429", "429"]);
}

fn a_project_stays_within_its_quota(server: Server) {
    let [first, second] = [b'a', b'b'].map(|byte| vec![byte; 600 << 10]);
    server.send("PUT", "/projects/default/quota", json!({"mb": 1}));
    assert_eq!(server.api("PUT", "/projects/default/quota", "{}").status, 400);
    let stored = server.upload("name=first", &first);
    let elsewhere = server.upload("name=second&project=other", &second);
    assert_eq!(server.get("/projects/default/quota"), json!({"mb": 1, "used_bytes": first.len()}));
    let folder = Folder::with(&[("second", &second)]);

    let by_command = folder.run(&["upload", "second", "--server", &server.base]);
    let unannounced =
        server.request("POST", "/api/v1/captures", &[("Idempotency-Key", "k")], &vec![b'c'; 600 << 10]);
    let moved = server.api("POST", &format!("{elsewhere}/move"), r#"{"project": "default"}"#);

    assert!(by_command.status == 4 && by_command.stderr.contains("quota of 1 MiB"), "{by_command:?}");
    assert_eq!([unannounced.json()["code"].take(), moved.json()["code"].take()], ["over_quota"; 2]);
    assert_eq!(server.stored("originals"), 2);
    server.send("POST", &format!("{stored}/purge"), json!({}));
    assert_eq!(server.api("POST", "/captures", &second).status, 201);
}

#[test]
fn a_client_that_drips_bytes_is_cut_off() {
    let server = Server::start(&["--stall-seconds", "2"]);
    let mut connection = server.begin("POST /api/v1/captures", 1 << 20, "");
    connection.set_read_timeout(Some(Duration::from_millis(200))).unwrap();
    let mut answer = Vec::new();

    until(|| {
        let _ = connection.write_all(b"x");
        let _ = connection.read_to_end(&mut answer);
        !answer.is_empty()
    });

    assert!(String::from_utf8_lossy(&answer).contains("--min-rate-kb"));
}

#[test]
fn a_download_below_the_lowest_rate_is_cut_off() {
    let server = Server::start(&["--stall-seconds", "1", "--min-rate-kb", "1000000"]);
    let size = 64 << 20;
    let folder = Folder::with(&[]);
    let patient = Server::start(&[]);
    let path = patient.upload("name=noise", vec![b'x'; size]);
    folder.run(&["backup", "all.tar", "--data", patient.data().to_str().unwrap()]);
    folder.run(&["restore", "all.tar", "--data", server.data().to_str().unwrap()]);
    let mut connection = server.begin(&format!("GET /api/v1{path}/original"), 0, "");

    let mut chunk = vec![0; 256 << 10];
    let mut received = 0;
    while let Ok(length @ 1..) = connection.read(&mut chunk) {
        received += length;
        std::thread::sleep(Duration::from_millis(20));
    }

    assert!((1000..size).contains(&received), "{received}");
}

#[test]
fn equal_uploads_share_one_index_and_each_outlives_the_other() {
    let server = Server::start(&[]);
    let files = || {
        let segments = server.files_in("indexes").into_iter().filter(|file| !file.ends_with("manifest"));
        segments.map(|file| file.metadata().unwrap().ino()).collect::<HashSet<_>>().len()
    };
    let imports = || server.log().matches("imported").count();
    let first = server.upload("name=a", adreno(true));
    let of_one = files();

    let second = server.upload("name=b", adreno(true));
    assert_eq!((files(), imports()), (of_one, 1));
    let foreign = server.upload("name=c&project=other", adreno(true));
    assert_eq!((files(), imports()), (of_one, 2), "another project waits for an import of its own");
    for (capture, name) in [(&first, "a"), (&second, "b"), (&foreign, "c")] {
        assert_eq!(server.query(capture, "SELECT path FROM source").json()["rows"], json!([[name]]));
    }

    let sql = "SELECT count(DISTINCT name), sum(dur) FROM slice";
    let expected = server.query(&first, sql).json();
    for file in server
        .files_in(&first.replace("/captures", "indexes"))
        .iter()
        .filter(|file| !file.ends_with("manifest"))
    {
        std::fs::write(file, vec![1; file.metadata().unwrap().len() as usize]).unwrap();
    }
    assert_eq!(server.query(&first, sql).json(), expected, "shared damage is repaired");
    assert_eq!(server.query(&second, sql).json(), expected);
    server.send("POST", &format!("{first}/purge"), json!({}));
    assert_eq!((server.query(&foreign, sql).json(), files()), (expected, of_one));
}

#[test]
fn the_indexes_of_one_server_are_a_bounded_cache() {
    let server = Server::start(&["--cache-mb", "0"]);
    let first = server.upload("name=a", TABLE);
    // An index that was used in the last two seconds is kept.
    std::thread::sleep(Duration::from_millis(2100));

    server.upload("name=b", adreno(true));

    assert_eq!(std::fs::read_dir(server.data().join("indexes")).unwrap().count(), 1);
    assert_eq!(server.query(&first, "SELECT value FROM measurement").json()["rows"], json!([[5.0]]));
}
