//! A stop or a kill never fails a capture, and a worker's death is reported as what it was.

use crate::captures::TABLE;
use crate::client::path_of;
use crate::server::{Server, until};
use crate::storage::{Storage, execute};
use serde_json::json;
use tracedock_capture::Capture;
use tracedock_import::index_version;
use tracedock_testkit::adreno;

const ENDLESS: &str = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE (SELECT count(*) FROM source)) SELECT max(i) FROM n";

/// A server with a capture whose rule runs until something stops it.
fn busy_server() -> (Server, String) {
    let server = Server::start(&["--sql-seconds", "100"]);
    server.api("POST", "/packs", format!("name = 'slow'\n[[rule]]\nid = 'r'\nvalue = '{ENDLESS}'\nmax = 1"));
    let path = path_of(&server.api("POST", "/captures?name=a&rules=slow", TABLE).json());
    until(|| server.get(&path)["status"] == "checking");
    (server, path)
}

/// Waits until one of the server's workers computes, and gives its id.
fn busy_worker(server: &Server) -> String {
    let ticks = |worker: &String| -> Option<u64> {
        let stat = std::fs::read_to_string(format!("/proc/{worker}/stat")).ok()?;
        let fields: Vec<_> = stat.rsplit_once(") ")?.1.split(' ').collect();
        if fields[0] == "R" { fields[11].parse().ok() } else { None }
    };
    let mut found = None;
    until(|| {
        found = server.workers().into_iter().find(|worker| ticks(worker) > Some(25));
        found.is_some()
    });
    found.unwrap()
}

fn signal(name: &str, processes: &[&str]) {
    let command = format!("kill -{name} {}", processes.join(" "));
    assert!(std::process::Command::new("sh").args(["-c", &command]).status().unwrap().success());
}

#[test]
fn a_capture_outlasts_any_number_of_stops_and_kills_of_the_server_with_its_workers() {
    let (mut server, path) = busy_server();
    for name in ["TERM", "KILL"].repeat(4) {
        signal(name, &[&busy_worker(&server), &server.process.id().to_string()]);
        server.process.wait().unwrap();
        server.crash_and_restart(|_| {});
        assert_eq!(server.get(&path)["error"], json!(null), "after SIG{name}");
    }
    let checked = server.send("POST", &format!("{path}/check?wait=true"), json!({"rules": []}));
    assert_eq!(checked["verdict"], "pass");
}

#[test]
fn a_worker_that_is_stopped_starts_again_and_one_that_crashes_is_not_blamed_on_memory() {
    let (server, path) = busy_server();
    for (count, name) in (1..).zip(["TERM", "KILL"]) {
        signal(name, &[&busy_worker(&server)]);
        until(|| server.log().matches("a job will be tried again").count() == count);
    }
    assert_eq!(server.get(&path)["status"], "checking");

    signal("ABRT", &[&busy_worker(&server)]);

    let error = server.get(&format!("{path}?wait=true"))["error"].to_string();
    assert!(
        error.contains("Checking a crashed") && error.contains("SIGABRT") && !error.contains("memory"),
        "{error}"
    );
}

#[test]
fn a_worker_that_is_killed_again_and_again_ends_its_job() {
    let (server, path) = busy_server();
    server.execute("UPDATE job SET worker_kills = 3");
    let mut server = server;
    server.crash_and_restart(|_| {});

    signal("KILL", &[&busy_worker(&server)]);
    until(|| server.log().contains("a job will be tried again"));
    signal("KILL", &[&busy_worker(&server)]);

    let error = server.get(&format!("{path}?wait=true"))["error"].to_string();
    for part in ["Checking a was killed from outside", "5 times", "Import again"] {
        assert!(error.contains(part), "{error}");
    }
    server.api("PUT", "/packs/slow", "name = 'slow'\n[[rule]]\nid = 'r'\nvalue = 'SELECT 1'\nmax = 1");
    assert_eq!(server.api("POST", &format!("{path}/check?wait=true"), "").json()["verdict"], "pass");
}

/// The index gets a right checksum over a wrong reference, as a bug would write it. Its size and time stay the same, so
/// only a worker reads it again.
#[test]
fn a_workers_panic_is_called_a_bug_and_the_capture_can_be_imported_again() {
    let server = Server::start(&[]);
    let path = server.upload("name=a", adreno(true));
    let index = server.data().join(path.replace("/captures", "indexes")).join("index");
    let file = std::fs::File::open(index.join("manifest")).unwrap();
    let modified = file.metadata().unwrap().modified().unwrap();
    let mut manifest = Capture::open(&index, index_version()).unwrap().manifest().clone();
    manifest.tracks.iter_mut().for_each(|track| track.lanes = 126..127);
    manifest.write(&index, index_version()).unwrap();
    file.set_modified(modified).unwrap();
    let check = || server.api("POST", &format!("{path}/check?wait=true"), "").json();

    let error = check()["error"].to_string();

    assert!(error.contains("crashed with a panic") && !error.contains("memory"), "{error}");
    assert!(server.log().contains("panicked at"));
    std::fs::remove_dir_all(index).unwrap();
    assert_eq!(check()["status"], "ready");
}

/// A trigger holds the job up once it has removed its own row.
#[test]
#[ignore = "needs the PostgreSQL and S3 that scripts/test starts"]
fn deleting_a_capture_while_its_job_ends_does_not_deadlock() {
    let storage = Storage::shared();
    let server = Server::on(&storage, &[]);
    server.execute(
        "CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(3); RETURN NULL; END';
         CREATE TRIGGER stall AFTER DELETE ON job FOR EACH ROW EXECUTE FUNCTION stall()",
    );
    let path = path_of(&server.api("POST", "/captures", TABLE).json());
    execute(
        storage.database.as_ref().unwrap(),
        "SET statement_timeout = '120s'; DO $$ BEGIN
         WHILE NOT EXISTS (SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database() AND pid <> pg_backend_pid())
         LOOP PERFORM pg_sleep(0.02), pg_stat_clear_snapshot(); END LOOP; END $$",
    );

    assert_eq!(server.api("DELETE", &path, "").status, 204);

    assert_eq!(server.get("/captures?deleted=true")["items"][0]["verdict"], "pass");
    assert!(!server.log().contains("deadlock"));
}

#[test]
fn an_import_with_no_memory_for_a_thread_names_the_limit() {
    for limit in ["1", "8"] {
        let server = Server::start(&["--import-memory-mb", limit]);
        let error = server.get(&server.upload("name=a", adreno(true)))["error"].to_string();
        assert!(error.contains("--import-memory-mb"), "{error}");
    }
}
