//! What a release stored opens, whole, in this build. Each folder in `tests/releases` was written by `record`.

use crate::client::Client;
use crate::folder::Folder;
use crate::promises::{SNAPSHOTS, leaves};
use crate::server::Server;
use crate::storage::{Storage, provided};
use crate::team::{PASSWORD, Team, share, token};
use serde_json::{Map, Value, json};
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use tracedock_shared::view::ViewState;
use tracedock_testkit::training;

on_each_set_up!(
    a_capture_whose_original_the_first_release_had_lost_is_repaired_by_an_upload,
    a_backup_by_the_first_release_is_restored,
    this_build_can_be_recorded,
    what_each_release_stored_opens
);

const PACK: &str = "name = 'budget'\n[[rule]]\nid = 'long'\nviolations = 'SELECT id AS slice_id, name FROM slice ORDER BY dur DESC, ts LIMIT 2'\nmessage = '{name} is long'";
/// The fields of a capture that an upgrade changes: one is measured again, and the other says that there was an upgrade.
const OF_THE_BUILD: [&str; 2] = ["highlights", "is_verdict_outdated"];
const TOTALS: &str = "SELECT count(*), sum(dur) FROM slice";

pub fn first_release() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/releases/0.1.0")
}

fn being_recorded() -> Option<PathBuf> {
    std::env::var_os("RECORD_RELEASE").map(PathBuf::from)
}

pub fn releases() -> Vec<PathBuf> {
    let entries = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/releases")).unwrap();
    let mut folders: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    assert!(!folders.is_empty());
    folders.retain(|folder| Some(folder) != being_recorded().as_ref());
    folders
}

/// With the name of its files in a record. The originals stay in the data folder, so that a record needs no S3.
fn recorded_as(storage: &Storage) -> (&'static str, Storage) {
    let name = if storage.database.is_some() { "postgres" } else { "sqlite" };
    (name, Storage { s3: None, ..storage.clone() })
}

fn answer(client: &Client, path: &str) -> Value {
    serde_json::from_str(&client.send("GET", path, Value::Null).to_string().replace(&client.base, ""))
        .unwrap()
}

/// The name of the event that a link selects.
fn selected_by(client: &Client, capture: &str, query: &str) -> Value {
    let event = ViewState::from_query(query).unwrap().selection.unwrap();
    client.get(&format!("{capture}/event?track={}&lane={}&ts={}", event.track, event.lane, event.ts.0))["label"]["text"].take()
}

/// Gives what a later release must answer.
fn fill(team: &Team) -> Value {
    team.admin.api("POST", "/packs", PACK);
    let member = team.person("dev", "game", "member");
    let capture = member.upload("name=training.json&project=game&label=branch=main&rules=budget", training());
    member.send("POST", &format!("{capture}/comments"), json!({"text": "Look here", "offset": 100}));
    let report = member.get(&format!("{capture}/report"));
    let link = report["results"][0]["evidence"][0]["url"].as_str().unwrap().split_once('?').unwrap().1;
    let short = member.send("POST", &format!("{capture}/links"), json!({ "query": link }));
    member.send("PUT", "/projects/game/layouts/mine", json!({"tracks": {"filter": "main"}}));
    let shared = share(&member, &capture, true);
    let secret = token(&team.admin, "admin", None);
    team.server.execute("UPDATE share SET expires_at = 9000000000000; UPDATE token SET expires_at = NULL");

    let short = format!("/links/{}", ViewState::short_id(short["query"].as_str().unwrap()).unwrap());
    let own = ["", "/report", "/comments", &short].map(|part| format!("{capture}{part}"));
    let others = ["/packs/budget", "/projects/game/members", "/projects/game/layouts"].map(str::to_owned);
    let admin = team.server.with_token(&secret);
    let answers: Map<_, _> =
        own.into_iter().chain(others).map(|path| (path.clone(), answer(&admin, &path))).collect();
    json!({
        "token": secret, "capture": capture, "shared": shared, "answers": answers, "link": link,
        "selected": selected_by(&admin, &capture, link), "totals": admin.query(&capture, TOTALS).json()["rows"],
    })
}

fn record(release: &Path, storage: &Storage) {
    fs::create_dir_all(release).unwrap();
    let (name, storage) = recorded_as(storage);
    if storage.database.is_none() {
        for snapshot in SNAPSHOTS {
            fs::write(release.join(snapshot.file), (snapshot.take)()).unwrap();
        }
    }
    let mut team = Team::of(Server::on(&storage, &[]));
    fs::write(release.join(format!("{name}.json")), format!("{:#}\n", fill(&team))).unwrap();
    team.server.crash_and_restart(|server| {
        let file = File::create(release.join(format!("{name}-data.tar.gz"))).unwrap();
        let mut archive = tar::Builder::new(flate2::write::GzEncoder::new(file, flate2::Compression::best()));
        archive.append_dir_all(".", server.data()).and_then(|()| archive.into_inner()?.finish()).unwrap();
    });
    if let Some(url) = &storage.database {
        let mut pg_dump = std::process::Command::new(provided("TRACEDOCK_TEST_PG_DUMP"));
        let dump = String::from_utf8(pg_dump.args(["--inserts", "--no-owner", url]).output().unwrap().stdout)
            .unwrap();
        // Those lines are for psql.
        let statements: String = dump.split_inclusive('\n').filter(|line| !line.starts_with('\\')).collect();
        fs::write(release.join("postgres.sql"), statements).unwrap();
    }
}

/// A server of this build on what a release stored, after `before_upgrade`; and what that release answered.
pub fn upgraded(release: &Path, storage: &Storage, before_upgrade: impl FnOnce(&Server)) -> (Server, Value) {
    let (name, storage) = recorded_as(storage);
    storage.empty_database();
    let mut server = Server::on(&storage, &[]);
    server.crash_and_restart(|server| {
        let file = File::open(release.join(format!("{name}-data.tar.gz"))).unwrap();
        fs::remove_dir_all(server.data()).unwrap();
        tar::Archive::new(flate2::read::GzDecoder::new(file)).unpack(server.data()).unwrap();
        if storage.database.is_some() {
            let dump = fs::read_to_string(release.join("postgres.sql")).unwrap();
            server.execute(&format!("DROP SCHEMA public CASCADE; CREATE SCHEMA public; {dump}"));
        }
        before_upgrade(server);
    });
    (server, serde_json::from_slice(&fs::read(release.join(format!("{name}.json"))).unwrap()).unwrap())
}

fn open(release: &Path, storage: &Storage) {
    let (server, expected) = upgraded(release, storage, |_| {});
    assert_is_whole(&server, &expected);
}

pub fn assert_is_whole(server: &Server, expected: &Value) {
    let text = |key: &str| expected[key].as_str().unwrap();
    let admin = server.with_token(text("token"));
    let capture = text("capture");
    for (path, then) in expected["answers"].as_object().unwrap() {
        let now = leaves(path, &answer(&admin, path));
        let mut stored = leaves(path, then);
        stored
            .retain(|leaf| !OF_THE_BUILD.iter().any(|field| leaf.starts_with(&format!("{capture}/{field}"))));
        assert_eq!(stored.iter().find(|leaf| !now.contains(leaf)), None);
    }
    assert_eq!(server.query(text("shared"), TOTALS).json()["rows"], expected["totals"]);
    assert_eq!(selected_by(&admin, capture, text("link")), text("selected"));
    assert_eq!(
        admin.send("POST", &format!("{capture}/check?wait=true"), json!({"rules": ["budget"]}))["verdict"],
        "fail"
    );
    server.send("POST", "/session", json!({"name": "dev", "password": PASSWORD}));
}

fn what_each_release_stored_opens(storage: Storage) {
    releases().iter().for_each(|release| open(release, &storage));
}

/// With `RECORD_RELEASE` set to a folder, the record is kept there.
fn this_build_can_be_recorded(storage: Storage) {
    let scratch = tempfile::tempdir().unwrap();
    let release = being_recorded().unwrap_or_else(|| scratch.path().into());
    record(&release, &storage);
    open(&release, &storage);
}

fn a_capture_whose_original_the_first_release_had_lost_is_repaired_by_an_upload(storage: Storage) {
    let lost = "The stored original is missing or damaged. Upload the same file again; `tracedock verify` finds any others.";
    let mut original = Vec::new();
    let (server, expected) = upgraded(&first_release(), &storage, |server| {
        let file = server.files_in("store/originals").remove(0);
        original = fs::read(&file).unwrap();
        fs::remove_file(file).unwrap();
        server.execute(&format!("UPDATE capture SET status = 'failed', verdict = NULL, error = '{lost}'"));
    });
    let admin = server.with_token(expected["token"].as_str().unwrap());
    let capture = expected["capture"].as_str().unwrap();
    assert_eq!(admin.get(capture)["error"], lost);

    admin.upload("name=again", original);

    let repaired = admin.get(&format!("{capture}?wait=true"));
    assert_eq!(json!([repaired["status"], repaired["error"]]), json!(["ready", null]));
}

fn a_backup_by_the_first_release_is_restored(storage: Storage) {
    let mut backup = Vec::new();
    let file = File::open(first_release().join("sqlite-backup.tar.gz")).unwrap();
    std::io::copy(&mut flate2::read::GzDecoder::new(file), &mut backup).unwrap();
    let folder = Folder::with(&[("backup.tar", &backup)]);
    let mut server = Server::on(&storage, &[]);

    server.crash_and_restart(|server| {
        let data = server.data().display().to_string();
        let outcome = folder.run_with(&storage.variables(), "", &["restore", "backup.tar", "--data", &data]);
        assert_eq!(outcome.status, 0, "{outcome:?}");
    });

    let expected = fs::read(first_release().join("sqlite.json")).unwrap();
    assert_is_whole(&server, &serde_json::from_slice(&expected).unwrap());
}
