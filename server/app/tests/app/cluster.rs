//! Several servers over PostgreSQL and S3, and the way there from one machine.

use crate::captures::TABLE;
use crate::client::{Client, path_of};
use crate::folder::Folder;
use crate::server::{Server, until};
use crate::storage::Storage;
use crate::team::{Team, share, token};
use serde_json::json;
use std::os::unix::fs::MetadataExt;
use tracedock_shared::insight::Scope;
use tracedock_shared::request::{AnyRequest, IdleRequest, NamesRequest, SearchRequest};
use tracedock_shared::tile::TileBatch;
use tracedock_testkit::{LargeTrace, adreno};

on_each_set_up!(
    a_second_server_that_cannot_see_the_store_refuses_to_start,
    a_backup_moves_a_team_to_each_set_up
);

#[test]
#[ignore = "needs the PostgreSQL and S3 that scripts/test starts"]
fn a_server_takes_over_the_import_of_one_that_was_killed() {
    let storage = Storage::shared();
    let [mut one, mut other] = [(); 2].map(|()| Server::on(&storage, &["--lease-seconds", "2"]));
    let mut bytes = Vec::new();
    let totals = LargeTrace::of(1_500_000).write(&mut bytes).unwrap();
    let path = path_of(&one.api("POST", "/captures?name=large", bytes).json());
    let is_importing =
        |server: &Server| server.data().join(path.replace("/captures", "indexes")).join("original").exists();
    until(|| is_importing(&one) || is_importing(&other));
    if is_importing(&other) {
        std::mem::swap(&mut one, &mut other);
    }

    one.process.kill().unwrap();

    assert_eq!(other.get(&path)["status"], "importing");
    assert_eq!(other.get(&format!("{path}?wait=true"))["verdict"], "pass");
    assert_eq!(
        other.query(&path, "SELECT count(*), sum(dur) FROM slice").json()["rows"],
        json!([[totals.slices, totals.total_dur]])
    );
    assert!(other.log().contains("imported") && !one.log().contains("imported"));
}

#[test]
#[ignore = "needs the PostgreSQL and S3 that scripts/test starts"]
fn an_index_is_fetched_into_a_bounded_cache_and_not_built_again() {
    let storage = Storage::shared();
    let importer = Server::on(&storage, &[]);
    let paths = [true, false].map(|is_sound| importer.upload("name=a", adreno(is_sound)));
    let outline = |server: &Server, path: &String| server.send("GET", &format!("{path}/outline"), json!({}));
    let expected = paths.each_ref().map(|path| outline(&importer, path));
    let reader = Server::on(&storage, &["--cache-mb", "0"]);

    assert_eq!(outline(&reader, &paths[0]), expected[0]);
    // An index that was used in the last two seconds is kept.
    std::thread::sleep(std::time::Duration::from_millis(2100));
    assert_eq!(outline(&reader, &paths[1]), expected[1]);

    assert_eq!(std::fs::read_dir(reader.data().join("indexes")).unwrap().count(), 1);
    assert_eq!(outline(&reader, &paths[0]), expected[0]);
    assert!(!reader.log().contains("imported"));
}

fn a_backup_moves_a_team_to_each_set_up(storage: Storage) {
    let team = Team::of(Server::start(&[]));
    let folder = Folder::with(&[]);
    let member = team.person("dev", "game", "member");
    let path = member.upload("name=dead&project=game&label=branch=main", adreno(false));
    member.send("POST", &format!("{path}/comments"), json!({"text": "look", "offset": 0}));
    member.send("DELETE", &member.upload("name=deleted&project=game", TABLE), json!({}));
    team.admin.api("POST", "/packs", "name = 'own'\n[[rule]]\nid = 'r'\nvalue = 'SELECT 1'\nmin = 1");
    let link = share(&member, &path, true);
    let secret = token(&team.admin, "admin", None);
    let seen_by = |client: &Client| {
        let own = ["/report", "/comments", "/shares"].map(|part| format!("{path}{part}"));
        let others = [
            "/captures?label=branch=main",
            "/captures?deleted=true",
            "/packs/own",
            "/accounts",
            "/projects/game/members",
            "/projects/game/audit",
        ];
        let answer = |path| {
            let mut answer = client.send("GET", path, json!({}));
            // These are in no backup, since they are measured again.
            for item in answer.get_mut("items").and_then(|items| items.as_array_mut()).into_iter().flatten() {
                item["highlights"].take();
            }
            answer.to_string()
        };
        let answers = own.iter().map(String::as_str).chain(others).map(answer);
        answers.collect::<String>().replace(&client.base, "")
    };
    let before = seen_by(&team.server.with_token(&secret));
    let outcome = folder.run(&["backup", "team.tar", "--data", team.server.data().to_str().unwrap()]);
    assert_eq!(outcome.stdout, "team.tar holds the database and 2 originals.\n");

    let mut server = Server::on(&storage, &[]);
    server.crash_and_restart(|server| {
        let restore = || {
            folder.run_with(
                &storage.variables(),
                "",
                &["restore", "team.tar", "--data", server.data().to_str().unwrap()],
            )
        };
        let first = restore();
        let second = restore();
        assert!(
            first.status == 0 && second.status == 2,
            "only an empty library takes it: {first:?} {second:?}"
        );
    });

    let admin = server.with_token(&secret);
    assert_eq!(seen_by(&admin), before);
    let listed = || admin.get("/captures?label=branch=main&measure=true")["items"][0].take();
    until(|| listed()["highlights"]["finding"]["severity"] == "error");
    assert!(server.api("GET", &format!("{link}/original"), "").bytes == adreno(false));
    assert_eq!(server.query(&link, "SELECT count(*) > 0 FROM counter").json()["rows"], json!([[1]]));
}

fn a_second_server_that_cannot_see_the_store_refuses_to_start(storage: Storage) {
    let first = Server::on(&Storage { s3: None, ..storage.clone() }, &[]);
    let database = storage
        .database
        .unwrap_or_else(|| format!("sqlite:{}", first.data().join("library.sqlite").display()));
    let folder = Folder::with(&[]);
    let assert_is_refused = |command: &[&str]| {
        let outcome = folder.run(&[command, &["--database", &database]].concat());
        assert!(outcome.status == 2 && outcome.stderr.contains("same --store"), "{outcome:?}");
    };
    assert_is_refused(&["serve", "--listen", "127.0.0.1:0"]);

    first.upload("name=a", TABLE);
    assert_is_refused(&["backup", "all.tar"]);
    // As after an upgrade, when the wrong server starts first.
    first.execute("UPDATE installation SET store_id = NULL");
    assert_is_refused(&["serve", "--listen", "127.0.0.1:0"]);

    let store = first.data().join("store").display().to_string();
    let second = Server::start(&["--database", &database, "--store", &store]);
    assert_eq!(second.listed("/captures", "name"), "a");
}

#[test]
#[ignore = "needs the PostgreSQL and S3 that scripts/test starts"]
fn a_view_fetches_what_it_shows_and_a_query_the_whole_index() {
    let storage = Storage::shared();
    let importer = Server::on(&storage, &[]);
    let mut bytes = Vec::new();
    let totals = LargeTrace::of(2_000_000).write(&mut bytes).unwrap();
    let path = importer.upload("name=large", bytes);
    let view = |server: &Server| {
        let outline = server.send("GET", &format!("{path}/outline"), json!({}));
        let lane = &outline["groups"][0]["tracks"][0]["lanes"][0];
        let build = outline["build"].as_str().unwrap();
        let tiles = format!("{path}/tiles/{build}?level=16&first=0&count=2&lanes={lane}");
        let idle =
            server.send("POST", &format!("{path}/ask"), json!(AnyRequest::Idle(IdleRequest { range: None })));
        let tiles = server.api("GET", &tiles, "").bytes;
        assert!(TileBatch::decode(&tiles).unwrap().names.len() > 1);
        (outline, tiles, idle)
    };
    let bytes_on = |server: &Server| -> u64 {
        let of_index = server.files_in("indexes").into_iter().filter(|file| !file.ends_with("original"));
        of_index.map(|file| file.metadata().unwrap().blocks() * 512).sum()
    };
    let reader = Server::on(&storage, &[]);

    assert!(view(&reader) == view(&importer));
    assert!(bytes_on(&reader) < bytes_on(&importer) / 3, "{} bytes were fetched", bytes_on(&reader));

    // A search reads every lane, and so changes over to the whole index.
    let search = json!(AnyRequest::Search(SearchRequest { pattern: "work_1".to_owned() }));
    let found = |server: &Server| server.send("POST", &format!("{path}/ask"), search.clone());
    assert_eq!(found(&reader), found(&importer));
    assert!(reader.files_in("indexes").iter().all(|file| file.parent().unwrap().ends_with("index")));

    let other = Server::on(&storage, &[]);
    view(&other);
    let rows = other.query(&path, "SELECT count(*), sum(dur) FROM slice").json()["rows"].take();
    assert_eq!(rows, json!([[totals.slices, totals.total_dur]]));
    assert!(!reader.log().contains("imported") && !other.log().contains("imported"));
}

#[test]
#[ignore = "needs the PostgreSQL that scripts/test starts"]
fn an_index_that_is_damaged_in_the_store_is_rebuilt_for_readers_that_come_at_once() {
    let storage = Storage { s3: None, ..Storage::shared() };
    let store = tempfile::tempdir().unwrap();
    let start = || Server::on(&storage, &["--store", store.path().to_str().unwrap()]);
    let importer = start();
    let mut bytes = Vec::new();
    // Large enough to be fetched in pieces.
    LargeTrace::of(1_200_000).write(&mut bytes).unwrap();
    let path = importer.upload("name=large", bytes);
    let strings = || {
        let mut files = walkdir::WalkDir::new(store.path()).into_iter().flatten();
        files.find(|file| file.file_name() == "segment-0").unwrap().into_path()
    };
    let names_at_once = |reader: &Server| {
        let scope = Scope { range: None, tracks: Vec::new() };
        let request =
            json!(AnyRequest::Names(NamesRequest { scope, kind: None, pattern: String::new(), limit: 3 }));
        let client: &Client = reader;
        std::thread::scope(|threads| {
            let ask = || client.send("POST", &format!("{path}/ask"), request.clone());
            [(); 4].map(|()| threads.spawn(ask)).map(|answer| answer.join().unwrap())
        })
    };
    let expected = names_at_once(&importer);

    std::fs::remove_file(strings()).unwrap();
    assert_eq!(names_at_once(&start()), expected);

    let reader = start();
    reader.get(&format!("{path}/outline"));
    std::fs::write(strings(), "cut short").unwrap();
    assert_eq!(names_at_once(&reader), expected);

    assert_eq!(importer.get(&format!("{path}?wait=true"))["verdict"], "pass");
}
