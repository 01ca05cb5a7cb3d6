use crate::folder::{Folder, Outcome};
use serde_json::json;
use tracedock_testkit::{adreno, rocpd};

#[test]
fn check_exits_by_the_verdict_and_says_the_cause_once() {
    let folder = Folder::with(&[("dead", &adreno(false)), ("sound", &adreno(true))]);
    let [dead, sound] =
        ["dead", "sound"].map(|file| folder.run(&["check", file, "--rules", "agi-adreno-legacy"]));
    assert_eq!((dead.status, sound.status), (1, 0));
    assert!(dead.stdout.starts_with("✗ FAIL   dead (perfetto): 2 of 9 checks passed\n"), "{}", dead.stdout);
    assert_eq!(
        (dead.stdout.matches("kgsl-3d0/perfcounter").count(), dead.stdout.matches("is 0 in all 100").count()),
        (1, 7)
    );
    assert!(sound.stdout.contains("9 of 9 checks passed"));
    assert_eq!(
        folder.run(&["check", "sound", "--rules", "gpa"]).status,
        1,
        "a named pack that evaluates nothing"
    );
}

#[test]
fn what_cannot_be_read_exits_2_and_is_named() {
    let folder = Folder::with(&[
        ("empty.db", b""),
        ("sound", &adreno(true)),
        ("bad.toml", b"name = 1"),
        ("amd.json", br#"{"required_tables": []}"#),
    ]);
    let cases: [(&[&str], &str); 7] = [
        (&["check", "empty.db"], "empty.db is empty"),
        (&["check", "missing.db"], "missing.db cannot be read"),
        (&["check", "sound", "--rules", "nonesuch"], "Those are: integrity"),
        (&["check", "sound", "--rules", "bad.toml"], "bad.toml is not a rule pack: line 1"),
        (&["check", "sound", "--rules", "amd.json"], "query a rocpd database"),
        (&["query", "sound", "SELECT nope"], "no such column: nope"),
        (
            &["serve", "--listen", "127.0.0.1:0", "--public-url", "http://localhost/api"],
            "one of tracedock's own",
        ),
    ];
    for (arguments, expected) in cases {
        let Outcome { status, stdout, stderr } = folder.run(arguments);
        assert!(status == 2 && stdout.is_empty() && stderr.contains(expected), "{arguments:?}: {stderr}");
    }
}

#[test]
fn query_prints_a_table_or_csv() {
    let folder = Folder::with(&[("gpa.csv", b"Frame,GPUTime\n0,5\n")]);
    let sql = "SELECT counter, value, slice_id FROM measurement";
    assert_eq!(
        folder.run(&["query", "gpa.csv", sql]).stdout,
        "counter  value  slice_id\n-------  -----  --------\nGPUTime    5.0  NULL\n"
    );
    assert_eq!(
        folder.run(&["query", "gpa.csv", sql, "--format", "csv"]).stdout,
        "counter,value,slice_id\nGPUTime,5.0,\n"
    );
}

#[test]
fn the_cache_follows_the_file_and_repairs_itself() {
    let folder = Folder::with(&[("gpa.csv", b"Frame,GPUTime\n0,5\n")]);
    let sql = "SELECT value FROM measurement";
    assert_eq!(folder.rows("gpa.csv", sql), json!([[5.0]]));
    std::fs::write(folder.0.path().join("gpa.csv"), "Frame,GPUTime\n0,7\n").unwrap();
    assert_eq!(folder.rows("gpa.csv", sql), json!([[7.0]]));

    let files = walkdir::WalkDir::new(folder.0.path().join("cache")).into_iter().flatten();
    for segment in files.filter(|file| file.file_name().to_string_lossy().starts_with("segment")) {
        std::fs::write(segment.path(), vec![1; segment.metadata().unwrap().len() as usize]).unwrap();
    }
    assert_eq!(folder.rows("gpa.csv", sql), json!([[7.0]]));
}

#[test]
fn export_writes_a_database_as_a_perfetto_trace_and_never_over_its_input() {
    let folder = Folder::with(&[("results.db", &rocpd(|database| database.steps(2).map(drop)).unwrap())]);
    assert_eq!(
        folder.run(&["export", "results.db", "--format", "csv", "--output", "./results.db"]).status,
        2
    );
    assert_eq!(folder.run(&["export", "results.db", "--format", "perfetto", "--output", "out"]).status, 0);
    assert_eq!(folder.rows("out", "SELECT format, count(*) FROM source, flow"), json!([["perfetto", 4]]));
}

#[test]
fn the_cache_notices_a_log_beside_the_target_of_a_link() {
    let folder = Folder::with(&[("results.db", &rocpd(|database| database.steps(2).map(drop)).unwrap())]);
    let target = folder.0.path().join("results.db");
    let sql = "SELECT count(*) FROM slice WHERE kind = 'kernel'";
    std::os::unix::fs::symlink(&target, folder.0.path().join("latest.db")).unwrap();
    let writer = rusqlite::Connection::open(target).unwrap();
    writer.execute_batch("PRAGMA journal_mode = WAL").unwrap();
    assert_eq!(folder.rows("latest.db", sql), json!([[4]]));

    let find = "SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE 'rocpd_kernel_dispatch%'";
    let table: String = writer.query_row(find, [], |row| row.get(0)).unwrap();
    writer.execute(&format!("DELETE FROM {table} WHERE id = 1"), []).unwrap();

    assert_eq!(folder.rows("latest.db", sql), json!([[3]]));
}

#[test]
fn the_next_command_removes_what_an_interrupted_one_left_unless_another_runs() {
    let folder = Folder::with(&[
        ("gpa.csv", b"Frame,GPUTime\n0,5\n"),
        ("cache/unfinished-index-a/segment-0", b""),
        ("cache/unfinished-0f1old/segment-0", b""),
    ]);
    let is_left = || {
        assert_eq!(folder.run(&["check", "gpa.csv"]).status, 0);
        folder.0.path().join("cache/unfinished-index-a").exists()
    };
    let running = std::fs::File::open(folder.0.path().join("cache")).unwrap();
    running.lock_shared().unwrap();
    assert!(is_left());

    running.unlock().unwrap();
    assert!(!is_left());
    // Release 0.1.0 takes no lock, so it may still be filling this one.
    assert!(folder.0.path().join("cache/unfinished-0f1old").exists());
}

#[test]
fn the_cache_notices_a_journal() {
    let folder = Folder::with(&[("results.db", &rocpd(|database| database.steps(2).map(drop)).unwrap())]);
    let indexes = || {
        folder.rows("results.db", "SELECT 1");
        std::fs::read_dir(folder.0.path().join("cache")).unwrap().count()
    };
    assert_eq!([indexes(), indexes()], [1, 1]);

    std::fs::write(folder.0.path().join("results.db-journal"), [0; 512]).unwrap();
    assert_eq!(indexes(), 2);
}

#[test]
fn check_says_what_bounds_a_sound_run() {
    let folder = Folder::with(&[("trace", &tracedock_testkit::program(&[]).to_json())]);
    let Outcome { status, stdout, .. } = folder.run(&["check", "trace"]);
    assert!(status == 0 && stdout.contains("The run is bound by the GPU's kernels"), "{stdout}");
}
