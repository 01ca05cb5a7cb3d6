//! An original that is corrupt or missing is found out, and the same bytes repair it.

use crate::captures::TABLE;
use crate::client::path_of;
use crate::folder::Folder;
use crate::server::{Server, until};
use crate::storage::Storage;
use serde_json::json;
use std::fs;

on_each_set_up!(
    a_backup_outlasts_a_missing_original_and_names_its_capture,
    the_same_upload_imports_a_refused_capture_again_once_the_limit_is_raised,
    verify_names_the_captures_whose_originals_are_damaged_or_missing
);

/// It can still be read, with one value wrong.
fn corrupt_table() -> String {
    TABLE.replace('5', "6")
}

fn verify_names_the_captures_whose_originals_are_damaged_or_missing(storage: Storage) {
    let server = Server::on(&storage, &[]);
    let folder = Folder::with(&[("one", TABLE.as_bytes())]);
    let verify =
        || folder.run_with(&storage.variables(), "", &["verify", "--data", server.data().to_str().unwrap()]);
    let upload = || folder.run(&["upload", "one", "--server", &server.base, "--format", "json"]).json();
    let first = upload()["captures"][0]["capture"].take();
    let second = server.get(&server.upload("name=two", "other"));
    assert_eq!(verify().stdout, "Checked 2 originals. None is damaged or missing.\n");

    server.execute("UPDATE capture SET sha256 = 'absent' WHERE name = 'two'");
    let original =
        server.files_in("store").into_iter().find(|file| file.ends_with(first["sha256"].as_str().unwrap()));
    original.iter().for_each(|file| std::fs::write(file, "corrupt").unwrap());
    let outcome = verify();

    let missing =
        format!("absent is missing. It is the original of two (/c/{}).", second["id"].as_str().unwrap());
    assert!(outcome.status == 1 && outcome.stdout.contains(&missing), "{outcome:?}");
    assert_eq!(outcome.stdout.contains("is damaged. It is the original of one"), original.is_some());
    upload();
    assert!(!verify().stdout.contains("is damaged"));
}

#[test]
fn no_index_is_rebuilt_from_other_bytes_and_an_upload_repairs_the_capture() {
    let values = "SELECT * FROM measurement";
    for is_missing in [false, true] {
        let server = Server::start(&[]);
        let folder = Folder::with(&[("one", TABLE.as_bytes())]);
        let upload = || folder.run(&["upload", "one", "--server", &server.base, "--format", "json"]).json();
        let first = upload()["captures"][0]["capture"].take();
        let path = path_of(&first);
        let original = server.files_in("store").remove(0);
        let before = server.query(&path, values).json()["rows"].take();

        if is_missing { fs::remove_file(original) } else { fs::write(original, corrupt_table()) }.unwrap();
        server.files_in("indexes").into_iter().for_each(|file| fs::remove_file(file).unwrap());
        let (status, detail) = server.query(&path, values).problem();
        assert!(status == 409 && detail.contains("original is missing or damaged"), "{detail}");
        assert!(server.log().contains("is rebuilt") && server.log().contains("original is missing"));

        upload();
        assert_eq!(server.get(&format!("{path}?wait=true"))["verdict"], first["verdict"]);
        assert_eq!(server.query(&path, values).json()["rows"], before);
    }
}

#[test]
fn a_backup_tells_of_a_damaged_original_and_can_still_be_restored() {
    let server = Server::start(&[]);
    let folder = Folder::with(&[]);
    server.upload("name=corrupt", TABLE);
    fs::write(server.files_in("store").remove(0), corrupt_table()).unwrap();
    let sound = server.upload("name=sound", "Frame,GPUTime\n0,7\n");
    let backup = folder.run(&["backup", "all.tar", "--data", server.data().to_str().unwrap()]);
    assert!(
        backup.status == 1 && backup.stdout.contains("Damaged before the backup was made: 1."),
        "{backup:?}"
    );

    let mut restored = Server::start(&[]);
    restored.crash_and_restart(|server| {
        let data = server.data().to_str().unwrap().to_owned();
        assert_eq!(folder.run(&["restore", "all.tar", "--data", &data]).status, 1);
        assert!(
            folder
                .run(&["verify", "--data", &data])
                .stdout
                .contains("is damaged. It is the original of corrupt")
        );
    });
    assert_eq!(restored.query(&sound, "SELECT value FROM measurement").json()["rows"], json!([[7.0]]));
}

fn the_same_upload_imports_a_refused_capture_again_once_the_limit_is_raised(storage: Storage) {
    let trace = tracedock_testkit::adreno(true);
    let mut server = Server::on(&storage, &["--max-tracks", "1"]);
    let folder = Folder::with(&[("one", &trace)]);
    let by_command = |server: &Server| folder.run(&["upload", "one", "--server", &server.base]).status;
    let by_request = |server: &Server| {
        let key = [("Idempotency-Key", "k")];
        server.request("POST", "/api/v1/captures?wait=true", &key, &trace).json()["status"].take()
    };
    assert_eq!((by_command(&server), by_request(&server)), (2, json!("failed")));
    server.arguments.clear();
    server.crash_and_restart(|_| {});
    assert_eq!((by_command(&server), by_request(&server)), (0, json!("ready")));
    assert_eq!(server.get("/captures")["items"].as_array().unwrap().len(), 2);
}

fn a_backup_outlasts_a_missing_original_and_names_its_capture(storage: Storage) {
    let server = Server::start(&[]);
    let folder = Folder::with(&[]);
    let lost = server.upload("name=lost", TABLE);
    fs::remove_file(server.files_in("store").remove(0)).unwrap();
    let sound = server.upload("name=sound", "Frame,GPUTime\n0,7\n");

    let backup = folder.run(&["backup", "all.tar", "--data", server.data().to_str().unwrap()]);

    let line = format!("which the store lacked: lost ({})", lost.replace("/captures", "/c"));
    assert!(backup.status == 1 && backup.stdout.contains(&line), "{backup:?}");
    let restored = Server::on(&storage, &[]);
    let restore = folder.run_with(
        &storage.variables(),
        "",
        &["restore", "all.tar", "--data", restored.data().to_str().unwrap()],
    );
    assert!(restore.status == 1 && restore.stdout.contains(&line), "{restore:?}");
    assert_eq!(restored.query(&sound, "SELECT value FROM measurement").json()["rows"], json!([[7.0]]));
    assert_eq!(restored.get(&lost)["status"], "failed");
    restored.upload("name=again", TABLE);
    assert_eq!(restored.get(&format!("{lost}?wait=true"))["verdict"], "pass");
}

/// The backup reaches S3 through a relay, which holds it up once it has read the rows.
#[test]
#[ignore = "needs the PostgreSQL and S3 that scripts/test starts"]
fn a_backup_outlasts_a_purge() {
    let storage = Storage::shared();
    let server = Server::on(&storage, &[]);
    let folder = Folder::with(&[]);
    let purged = server.upload("name=purged", TABLE);
    server.upload("name=kept", "Frame,GPUTime\n0,7\n");
    let (relayed, relay) = storage.through_relay();
    let held = relay.hold("/originals/");

    let backup = std::thread::scope(|scope| {
        let backup = scope.spawn(|| folder.run_with(&relayed.variables(), "", &["backup", "all.tar"]));
        until(|| relay.has_seen("/originals/"));
        server.send("POST", &format!("{purged}/purge"), json!({}));
        drop(held);
        backup.join().unwrap()
    });

    assert!(
        backup.status == 0 && backup.stdout.contains("purged while the backup was made: purged"),
        "{backup:?}"
    );
    let restored = Server::start(&[]);
    assert_eq!(folder.run(&["restore", "all.tar", "--data", restored.data().to_str().unwrap()]).status, 0);
    assert_eq!(restored.listed("/captures", "name"), "kept");
}
