//! No acknowledged upload is lost, no half capture is shown as ready, and nothing is left lying about.

use crate::captures::TABLE;
use crate::client::path_of;
use crate::folder::Folder;
use crate::relay::Relay;
use crate::releases::{assert_is_whole, first_release, upgraded};
use crate::server::{Server, until};
use crate::storage::Storage;
use crate::team::{PASSWORD, Team, token};
use serde_json::json;
use socket2::SockAddr;
use std::io::{Read, Write};
use std::path::Path;
use tracedock_testkit::{LargeTrace, Totals, adreno};

on_each_set_up!(
    servers_that_start_at_once_on_a_new_database_all_come_up,
    an_upload_cut_by_a_crash_leaves_nothing,
    an_import_is_resumed_after_a_crash,
    rules_cut_by_a_crash_run_again_and_give_one_report,
    a_migration_cut_by_a_crash_is_made_at_the_next_start,
    an_index_that_is_damaged_cut_outdated_or_deleted_is_rebuilt,
);

fn large(slices: u64) -> (Vec<u8>, Totals) {
    let mut bytes = Vec::new();
    let totals = LargeTrace::of(slices).write(&mut bytes).unwrap();
    (bytes, totals)
}

#[track_caller]
fn assert_whole(server: &Server, path: &str, totals: Totals) {
    assert_eq!(server.get(&format!("{path}?wait=true"))["verdict"], "pass");
    assert_eq!(
        server.query(path, "SELECT count(*), sum(dur) FROM slice").json()["rows"],
        json!([[totals.slices, totals.total_dur]])
    );
    let files = server.files_in("");
    let is_left_over = |file: &&std::path::PathBuf| {
        ["unfinished-", "incoming-"].iter().any(|part| file.to_string_lossy().contains(part))
    };
    assert_eq!(files.iter().find(is_left_over), None);
}

fn an_upload_cut_by_a_crash_leaves_nothing(mut server: Server) {
    let is_spooling =
        |server: &Server| server.files_in("").iter().any(|file| file.to_string_lossy().contains("incoming-"));
    let _connection = server.begin("POST /api/v1/captures", 999, TABLE);
    until(|| is_spooling(&server));
    server.crash_and_restart(|_| {});
    assert_eq!(
        (server.listed("/captures", "name").as_str(), is_spooling(&server), server.stored("")),
        ("", false, 0)
    );
}

fn an_import_is_resumed_after_a_crash(mut server: Server) {
    let (bytes, totals) = large(600_000);
    let path = path_of(&server.api("POST", "/captures?name=large", bytes).json());
    until(|| server.files_in("indexes").iter().any(|file| file.to_string_lossy().contains("unfinished-")));
    server.crash_and_restart(|_| {});
    assert_whole(&server, &path, totals);
}

fn rules_cut_by_a_crash_run_again_and_give_one_report(mut server: Server) {
    let slow = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000000 * (SELECT count(*) FROM source)) SELECT max(i) FROM n";
    server.api("POST", "/packs", format!("name = 'slow'\n[[rule]]\nid = 'r'\nvalue = '{slow}'\nmax = 1"));
    let path = path_of(&server.api("POST", "/captures?rules=slow", TABLE).json());
    until(|| server.get(&path)["status"] == "checking");
    server.crash_and_restart(|_| {});
    assert_eq!(server.get(&format!("{path}?wait=true"))["verdict"], "fail");
    assert_eq!(server.get(&format!("{path}/reports"))["items"].as_array().unwrap().len(), 1);
}

/// A trigger holds the server up between a migration's statements and its commit.
fn a_migration_cut_by_a_crash_is_made_at_the_next_start(storage: Storage) {
    let (server, expected) = upgraded(&first_release(), &storage, |server| {
        let is_postgres = server.storage.database.is_some();
        server.execute(&match is_postgres {
            true => "CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(600); END';
                CREATE TRIGGER stall AFTER INSERT ON _sqlx_migrations EXECUTE FUNCTION stall()".to_owned(),
            false => format!("CREATE TRIGGER stall AFTER INSERT ON _sqlx_migrations BEGIN SELECT count(*) FROM pack{}; END", ", pack".repeat(12)),
        });
        let mut migrating = server.spawn_second();
        let sleepers = "FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()";
        if is_postgres {
            server.execute(&format!(
                "SET statement_timeout = '120s'; DO $$ BEGIN WHILE NOT EXISTS (SELECT {sleepers} AND pid <> pg_backend_pid())
                 LOOP PERFORM pg_sleep(0.02), pg_stat_clear_snapshot(); END LOOP; END $$"
            ));
        } else {
            let database = rusqlite::Connection::open(server.data().join("library.sqlite")).unwrap();
            database.busy_timeout(std::time::Duration::from_millis(500)).unwrap();
            until(|| database.execute_batch("BEGIN IMMEDIATE; ROLLBACK").is_err());
        }
        assert!(migrating.try_wait().unwrap().is_none());
        migrating.kill().and_then(|()| migrating.wait()).unwrap();
        server.execute(&match is_postgres {
            true => {
                format!("SELECT pg_terminate_backend(pid) {sleepers}; DROP TRIGGER stall ON _sqlx_migrations")
            }
            false => "DROP TRIGGER stall".to_owned(),
        });
    });
    assert_is_whole(&server, &expected);
}

fn an_index_that_is_damaged_cut_outdated_or_deleted_is_rebuilt(server: Server) {
    let path = server.upload("name=a", adreno(true));
    let tiles = || {
        let build = server.get(&format!("{path}/outline"))["build"].clone();
        server.api(
            "GET",
            &format!("{path}/tiles/{}?level=22&first=0&count=1&lanes=0,1,2", build.as_str().unwrap()),
            "",
        )
    };
    let seen = || {
        // A viewer that hears of a new build asks again.
        let tiles = Some(tiles()).filter(|tiles| tiles.status != 410).unwrap_or_else(tiles);
        (
            tiles.status,
            tiles.bytes,
            server.query(&path, "SELECT count(DISTINCT name), sum(dur) FROM slice").json(),
        )
    };
    let before = seen();
    type Harm = fn(&Path, Vec<u8>) -> std::io::Result<()>;
    let harms: [Harm; 4] = [
        |file, bytes| {
            std::fs::write(
                file,
                bytes
                    .iter()
                    .map(|byte| if file.ends_with("manifest") { *byte } else { !byte })
                    .collect::<Vec<_>>(),
            )
        },
        |file, bytes| std::fs::write(file, if file.ends_with("manifest") { bytes } else { Vec::new() }),
        |file, mut bytes| {
            if file.ends_with("manifest") {
                // It opens with the version, and ends with its checksum.
                bytes[1] = b'z';
                bytes.truncate(bytes.len() - 8);
                bytes.extend(xxhash_rust::xxh3::xxh3_64(&bytes).to_le_bytes());
            }
            std::fs::write(file, bytes)
        },
        |file, _| std::fs::remove_file(file),
    ];
    for harm in harms {
        for file in server.files_in("indexes").iter().filter(|file| !file.ends_with("original")) {
            harm(file, std::fs::read(file).unwrap()).unwrap();
        }
        assert!(before.0 == 200 && seen() == before);
        assert_eq!(server.get(&format!("{path}?wait=true"))["verdict"], "pass");
    }
    assert_eq!(server.get(&format!("{path}/reports"))["items"].as_array().unwrap().len(), 1);
}

#[test]
#[ignore = "needs user namespaces, to mount a small disk"]
fn a_full_disk_refuses_uploads_and_delays_imports_until_there_is_room() {
    let server = Server::on(&Storage { disk_mb: Some(64), ..Storage::default() }, &["--lease-seconds", "2"]);
    let earlier = server.upload("name=earlier", TABLE);
    let (bytes, totals) = large(200_000);
    let filler = fill_disk(&server);

    let (status, detail) = server.api("POST", "/captures?name=refused", TABLE).problem();
    assert!(status == 507 && detail.contains("disk is full"), "{status} {detail}");
    assert_eq!(server.query(&earlier, "SELECT count(*) FROM measurement").json()["rows"], json!([[1]]));

    // Room for the original, and not for its index.
    filler.set_len(filler.metadata().unwrap().len() - bytes.len() as u64 - (1 << 20)).unwrap();
    let path = path_of(&server.api("POST", "/captures?name=large", bytes).json());
    until(|| server.log().contains("too full for the index of large"));
    assert_eq!(server.get(&path)["status"], "importing");

    filler.set_len(0).unwrap();
    assert_whole(&server, &path, totals);
    assert_eq!(server.listed("/captures", "name"), "large earlier");
}

#[test]
#[ignore = "needs the PostgreSQL and S3 that scripts/test starts"]
fn a_server_outlasts_its_database_and_its_store_going_away() {
    let mut storage = Storage::shared();
    let url = storage.database.as_mut().unwrap();
    let (endpoint, _) = storage.s3.as_mut().unwrap();
    let (folder, name) = url.split_once("?host=").unwrap().1.split_once("&dbname=").unwrap();
    let database = Relay::to(SockAddr::unix(format!("{folder}/.s.PGSQL.5432")).unwrap());
    let store = Relay::to(endpoint["http://".len()..].parse::<std::net::SocketAddr>().unwrap().into());
    (*url, *endpoint) =
        (format!("postgres://tracedock@{}/{name}", database.address), format!("http://{}", store.address));
    let server = Server::on(&storage, &["--lease-seconds", "2"]);
    let (bytes, totals) = large(400_000);

    for (relay, part) in [(database, "database"), (store, "store")] {
        let path = path_of(&server.api("POST", "/captures?name=acknowledged", &bytes).json());
        relay.cut();
        let (status, detail) = server.api("POST", "/captures?name=refused", TABLE).problem();
        assert!(status == 503 && detail.contains(part), "{status} {detail}");
        assert_eq!(server.request("GET", "/healthz", &[], b"").status, 200);
        until(|| {
            server.log().lines().any(|line| {
                line.contains("a job will be tried again") && line.contains(&format!("the {part}"))
            })
        });
        relay.reconnect();
        assert_whole(&server, &path, totals);
    }
    assert_eq!(server.listed("/captures", "name"), "acknowledged acknowledged");
}

fn servers_that_start_at_once_on_a_new_database_all_come_up(storage: Storage) {
    let folder = Folder::with(&[]);
    let sqlite = format!("sqlite:{}/shared.sqlite", folder.0.path().display());
    let storage = Storage { database: storage.database.or(Some(sqlite)), ..storage };
    let store = folder.0.path().join("store").display().to_string();
    let arguments = if storage.s3.is_some() { vec![] } else { vec!["--store", &store] };
    let servers = std::thread::scope(|scope| {
        [(); 3].map(|()| scope.spawn(|| Server::on(&storage, &arguments))).map(|start| start.join().unwrap())
    });
    assert_eq!(servers.each_ref().map(|server| server.get("/packs/integrity")["version"].clone()), [1; 3]);
}

#[test]
fn a_second_server_on_one_folder_stops_and_leaves_the_first_alone() {
    let server = Server::start(&[]);
    let mut connection = server.begin("POST /api/v1/captures", TABLE.len(), &TABLE[..5]);
    until(|| !server.files_in("store").is_empty());
    assert_eq!(server.spawn_second().wait().unwrap().code(), Some(2));
    assert!(server.log().contains("another tracedock is using"));
    connection.write_all(&TABLE.as_bytes()[5..]).unwrap();
    assert!(std::io::read_to_string(connection).unwrap().starts_with("HTTP/1.1 201"));
}

#[test]
fn a_client_that_stalls_is_dropped_and_holds_nobody_up() {
    let server = Server::start(&["--stall-seconds", "2"]);
    let path = server.upload("name=noise", vec![b'x'; 40 << 20]);
    let senders = ["POST /api/v1/captures", "POST /api/v1/packs"].map(|line| server.begin(line, 999, TABLE));
    let mut reader = server.begin(&format!("GET /api/v1{path}/original"), 0, "");

    assert_eq!(server.get(&server.upload("name=other", TABLE))["verdict"], "pass");
    for mut sender in senders {
        let mut answer = Vec::new();
        let _ = sender.read_to_end(&mut answer);
        assert!(String::from_utf8_lossy(&answer).contains("--stall-seconds"));
    }
    // Only a write shows that the other end is gone, since a read would end the stall.
    until(|| reader.write_all(b"\r\n").is_err());
    assert_eq!(
        (server.listed("/captures", "name").as_str(), server.files_in("store").len()),
        ("other noise", 2)
    );
}

fn fill_disk(server: &Server) -> std::fs::File {
    let mut filler =
        std::fs::File::options().create(true).append(true).open(server.data().join("filler")).unwrap();
    std::io::copy(&mut std::io::repeat(1), &mut filler).unwrap_err();
    filler
}

#[test]
#[ignore = "needs user namespaces, to mount a small disk"]
fn on_a_full_disk_people_still_sign_in_read_delete_and_purge() {
    let Team { server, admin } =
        Team::of(Server::on(&Storage { disk_mb: Some(32), ..Storage::default() }, &[]));
    let [deleted, purged] = [true, false].map(|is_sound| admin.upload("name=a", adreno(is_sound)));
    let script = server.with_token(&token(&admin, "write", None));
    let credentials = json!({"name": "root", "password": PASSWORD});

    fill_disk(&server);
    assert_eq!(script.api("POST", "/captures", TABLE).status, 507);
    assert_eq!(script.query(&deleted, "SELECT 1").status, 200);
    // Enough commits to go round the database's log several times.
    for number in 0..400 {
        script.send("PATCH", &deleted, json!({"name": format!("name {number}")}));
    }
    server.send("POST", "/session", credentials);
    script.send("DELETE", &deleted, json!({}));
    fill_disk(&server);
    admin.send("POST", &format!("{purged}/purge"), json!({}));

    assert_eq!(server.stored("originals"), 1);
    assert_eq!(admin.listed("/audit?action=capture.purge", "capture_name"), "a");
}

#[test]
#[ignore = "needs user namespaces, to mount a small disk"]
fn a_resumable_upload_takes_its_size_once_and_leaves_nothing_if_it_does_not_fit() {
    let server = Server::on(&Storage { disk_mb: Some(128), ..Storage::default() }, &[]);
    let folder = Folder::with(&[("fits", &vec![b'x'; 90 << 20]), ("too large", &vec![b'y'; 60 << 20])]);
    let upload = |name| folder.run(&["upload", name, "--server", &server.base]);

    let fits = upload("fits");
    let too_large = upload("too large");

    assert!(fits.stderr.contains("fits is in no format"), "{fits:?}");
    assert!(too_large.status == 4 && too_large.stderr.contains("disk is full"), "{too_large:?}");
    assert_eq!((server.stored("originals"), server.stored("")), (1, 1));
}
