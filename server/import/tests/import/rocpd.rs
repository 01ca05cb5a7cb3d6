use crate::{FLOWS, ISSUES, Imported, SLICES, import, refusal, tar};
use rusqlite::Connection;
use std::path::Path;
use tracedock_testkit::{Rocpd, indexed_path, rocpd};

const SECRET: &str = "canary-not-a-real-secret";

fn filled(fill: impl FnOnce(&Rocpd) -> rusqlite::Result<i64>) -> Imported {
    import(rocpd(|database| fill(database).map(drop)).unwrap())
}

fn database_of(sql: &str) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    Connection::open(file.path()).unwrap().execute_batch(sql).unwrap();
    std::fs::read(file).unwrap()
}

fn write_rank(path: &Path, pid: i64, host: &str, start: i64) {
    let database = Rocpd::create(path, pid, host).unwrap();
    database.call("hipLaunchKernel", start..start + 5, 1).unwrap();
    database.kernel(&format!("kernel of {pid}"), start + 10..start + 20, 1).unwrap();
    database.finish().unwrap();
}

#[test]
fn ranges_marks_calls_and_their_work_are_read_and_linked() {
    let capture = filled(|database| {
        let call = database.call("hipMemcpy", 20..30, 7)?;
        database.execute("INSERT INTO rocpd_arg# VALUES (1, ?, 0, 'sizeBytes', '4096')", [call])?;
        database.range("step", 10..100)?;
        database.mark("here", 15)?;
        database.copy(40..50, 7)?;
        database.kernel("fill", 45..60, 7)?;
        database.kernel("unlinked", 50..70, 0)
    });
    let kinds = [
        "step|marker|0",
        "here|marker|1",
        "hipMemcpy|api|1",
        "MEMORY_COPY_HOST_TO_DEVICE|copy|0",
        "fill|kernel|0",
        "unlinked|kernel|0",
    ];
    assert_eq!(capture.rows("SELECT name, kind, depth FROM slice ORDER BY ts"), kinds);
    assert_eq!(capture.rows(FLOWS), ["hipMemcpy|MEMORY_COPY_HOST_TO_DEVICE", "hipMemcpy|fill"]);
    assert_eq!(
        capture.rows("SELECT extract_arg(arg_set_id, 'sizeBytes') FROM slice WHERE kind = 'api'"),
        ["4096"]
    );
    assert_eq!(capture.rows("SELECT pid, name FROM process"), ["500|train"]);
    assert_eq!(capture.rows("SELECT busy_dur FROM gpu_summary"), ["30"], "a union, not a sum");
}

#[test]
fn a_poll_gives_one_value_per_counter_and_a_dispatch_the_sum_of_its_rows() {
    let capture = filled(|database| {
        database.poll(5, &[("device_temp", 40.0), ("device_power", 90.0)])?;
        let dispatch = database.kernel("gemm", 10..20, 0)?;
        database.measure(dispatch, "SQ_WAVES", 3.0)?;
        database.measure(dispatch, "SQ_WAVES", 4.0)
    });
    let series = capture.rows(
        "SELECT name, gpu_id, ts, value FROM counter JOIN gpu_counter_track t ON t.id = track_id ORDER BY 1",
    );
    assert_eq!(series, ["device_power|0|5|90.0", "device_temp|0|5|40.0"]);
    assert_eq!(
        capture.rows("SELECT sample_name, counter, value, ts FROM measurement JOIN slice ON id = slice_id"),
        ["gemm|SQ_WAVES|7.0|10"]
    );
    assert_eq!(capture.rows("SELECT count(*) FROM slice"), ["1"]);
}

#[test]
fn streamed_counters_are_values_over_time() {
    let capture = filled(|database| {
        let dispatch = database.kernel("gemm", 10..20, 0)?;
        database.measure(dispatch, "SQ_WAVES", 3.0)?;
        database.execute("INSERT INTO rocpd_sample# VALUES (9, 1, 12, NULL)", [])?;
        database.execute("ALTER TABLE rocpd_pmc_event# ADD COLUMN sample_id DEFAULT 9", [])
    });
    assert_eq!(
        capture.rows("SELECT ts, value, (SELECT count(*) FROM measurement) FROM counter"),
        ["12|3.0|0"]
    );
}

#[test]
fn schema_4_keeps_times_and_places_in_tables_of_their_own() {
    let capture = import(database_of(
        "CREATE TABLE rocpd_timestamp_a (id, value); INSERT INTO rocpd_timestamp_a VALUES (1, 10), (2, 20), (3, 30), (4, 45);
         CREATE TABLE rocpd_track_a (id, tid, agent_id, queue_id); INSERT INTO rocpd_track_a VALUES (1, 1, NULL, NULL), (2, 1, 5, 2);
         CREATE TABLE rocpd_info_thread_a (id, tid); INSERT INTO rocpd_info_thread_a VALUES (1, 77);
         CREATE TABLE rocpd_info_agent_a (id, type, type_index); INSERT INTO rocpd_info_agent_a VALUES (5, 'GPU', 3);
         CREATE TABLE rocpd_string_a (id, string); INSERT INTO rocpd_string_a VALUES (1, 'hipLaunchKernel');
         CREATE TABLE rocpd_info_category_a (id, name); INSERT INTO rocpd_info_category_a VALUES (1, 'HIP_RUNTIME_API');
         CREATE TABLE rocpd_info_kernel_symbol_a (id, display_name); INSERT INTO rocpd_info_kernel_symbol_a VALUES (1, 'gemm');
         CREATE TABLE rocpd_event_a (id, category_id, stack_id, extdata); INSERT INTO rocpd_event_a VALUES (1, 1, 9, '{}'), (2, NULL, 9, '{}');
         CREATE TABLE rocpd_region_a (id, track_id, start_id, end_id, name_id, event_id); INSERT INTO rocpd_region_a VALUES (1, 1, 1, 2, 1, 1);
         CREATE TABLE rocpd_kernel_dispatch_a (id, track_id, start_id, end_id, kernel_id, event_id);
         INSERT INTO rocpd_kernel_dispatch_a VALUES (1, 2, 3, 4, 1, 2);",
    ));
    let rows = capture.rows("SELECT s.name, kind, ts, dur, title, gpu_id FROM slice s JOIN track t ON t.id = track_id ORDER BY ts");
    assert_eq!(rows, ["hipLaunchKernel|api|10|10|Thread 77|", "gemm|kernel|30|15|Queue 2|3"]);
    assert_eq!(capture.rows(FLOWS), ["hipLaunchKernel|gemm"]);
}

#[test]
fn merged_processes_keep_their_own_launches_though_ids_repeat() {
    let file = tempfile::NamedTempFile::new().unwrap();
    write_rank(file.path(), 1, "a", 100);
    write_rank(file.path(), 2, "b", 101);
    let capture = Imported::from(indexed_path(file.path()).unwrap());
    assert_eq!(capture.rows(FLOWS), ["hipLaunchKernel|kernel of 1", "hipLaunchKernel|kernel of 2"]);
    assert_eq!(capture.rows("SELECT count(*) FROM gpu"), ["2"]);
}

#[test]
fn machines_whose_clocks_are_far_apart_are_lined_up_and_that_is_said() {
    let folder = tempfile::tempdir().unwrap();
    write_rank(&folder.path().join("0.db"), 1, "a", 100);
    write_rank(&folder.path().join("1.db"), 2, "b", 9_000_000_000_000);
    let capture = Imported::from(indexed_path(folder.path()).unwrap());
    assert_eq!(capture.rows("SELECT ts FROM slice WHERE kind = 'kernel'"), ["110", "110"]);
    assert_eq!(capture.rows(ISSUES), ["clocks_assumed|1"]);
}

#[test]
fn two_machines_have_two_clocks_however_near_they_lie() {
    let folder = tempfile::tempdir().unwrap();
    for (pid, host, start) in [(1, "a", 100), (2, "b", 5000), (3, "b", 5007)] {
        write_rank(&folder.path().join(format!("{pid}.db")), pid, host, start);
    }
    let capture = Imported::from(indexed_path(folder.path()).unwrap());
    assert_eq!(
        capture.rows("SELECT ts FROM slice WHERE kind = 'kernel' ORDER BY name"),
        ["110", "110", "117"]
    );
    assert_eq!(capture.rows(ISSUES), ["clocks_assumed|2"]);
}

#[test]
fn the_environment_is_reported_and_never_reaches_the_index() {
    let folder = tempfile::tempdir().unwrap();
    let (path, index) = (folder.path().join("results.db"), folder.path().join("index"));
    let store = |database: &Rocpd| {
        database.execute("UPDATE rocpd_info_process# SET environment = ?1, command = 'app ' || ?1", [SECRET])
    };
    std::fs::write(&path, rocpd(|database| database.steps(1).and(store(database)).map(drop)).unwrap())
        .unwrap();

    let input = tracedock_import::Input { path: &path, name: "results.db" };
    let capture = Imported::from(tracedock_import::import(input, &index, "", &Default::default()).unwrap());

    assert_eq!(capture.rows(ISSUES), ["environment_stored|1"]);
    let stored: Vec<_> = std::fs::read_dir(index)
        .unwrap()
        .flat_map(|file| std::fs::read(file.unwrap().path()).unwrap())
        .collect();
    assert!(
        memchr::memmem::find(&stored, b"gemm_kernel").is_some()
            && memchr::memmem::find(&stored, SECRET.as_bytes()).is_none()
    );
}

#[test]
fn a_write_ahead_log_is_applied_without_touching_the_users_files() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("open.db");
    write_rank(&path, 1, "a", 100);
    let writer = Connection::open(&path).unwrap();
    writer
        .execute_batch("PRAGMA journal_mode = WAL; UPDATE rocpd_kernel_dispatch_a_1 SET end = 999")
        .unwrap();
    let files =
        || ["open.db", "open.db-wal"].map(|name| (name, std::fs::read(folder.path().join(name)).unwrap()));
    let before = files();

    let packed = import(tar(&before.each_ref().map(|(name, bytes)| (*name, &bytes[..]))));
    for capture in [indexed_path(&path).unwrap().into(), packed] {
        assert_eq!(capture.rows("SELECT dur FROM slice WHERE kind = 'kernel'"), ["889"]);
    }
    assert_eq!(files(), before);
}

#[test]
fn rpd_markers_take_their_label_from_args_and_a_graph_owns_its_tasks() {
    let capture = import(database_of(
        "CREATE TABLE rocpd_string (id, string); CREATE TABLE rocpd_ustring (id, string);
         INSERT INTO rocpd_string VALUES (1, 'UserMarker'), (2, 'hipGraphLaunch'), (3, 'Task'), (4, 'gemm'), (5, 'CopyHostToDevice'), (6, '');
         INSERT INTO rocpd_ustring VALUES (1, 'decode');
         CREATE TABLE rocpd_api (id, pid, tid, start, end, apiName_id, args_id);
         INSERT INTO rocpd_api VALUES (1, 5, 6, 0, 50, 1, 1), (8589934594, 5, 6, 10, 20, 2, NULL);
         CREATE TABLE rocpd_op (id, gpuId, queueId, start, end, description_id, opType_id);
         INSERT INTO rocpd_op VALUES (1, 2, 0, 30, 40, 4, 3), (2, 2, 0, 35, 45, 6, 5);
         CREATE TABLE rocpd_api_ops (api_id, op_id); INSERT INTO rocpd_api_ops VALUES (8589934594, 1), (8589934594, 2);
         CREATE TABLE rocpd_monitor (id, deviceType, deviceId, monitorType, start, end, value);
         INSERT INTO rocpd_monitor VALUES (1, 'gpu', 0, 'sclk', 3, 9, '134');",
    ));
    assert_eq!(capture.format(), "rpd");
    assert_eq!(
        capture.rows(SLICES),
        ["decode|0|50|0", "hipGraphLaunch|10|10|1", "gemm|30|10|0", "CopyHostToDevice|35|10|0"]
    );
    assert_eq!(capture.rows(FLOWS), ["hipGraphLaunch|gemm", "hipGraphLaunch|CopyHostToDevice"]);
    assert_eq!(capture.rows("SELECT ts, value FROM counter"), ["3|134.0"]);
}

#[test]
fn other_and_cut_databases_are_refused_by_name() {
    assert!(refusal(database_of("CREATE TABLE KERN (x)")).contains("first rocprof"));
    assert!(refusal(database_of("CREATE TABLE StringIds (x)")).contains("another program"));
    assert!(refusal(database_of("CREATE TABLE recipes (x)")).contains("SQLite database of another program"));
    let whole = rocpd(|database| database.steps(2).map(drop)).unwrap();
    for length in [20, whole.len() / 2, whole.len() - 1] {
        assert!(refusal(&whole[..length]).starts_with("upload is cut short"));
    }
}

#[test]
fn what_a_killed_writer_had_not_committed_is_rolled_back() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("hot.db");
    write_rank(&path, 1, "a", 100);
    let writer = Connection::open(&path).unwrap();
    writer
        .execute_batch("BEGIN; DELETE FROM rocpd_kernel_dispatch_a_1")
        .and_then(|()| writer.cache_flush())
        .unwrap();
    let capture = Imported::from(indexed_path(&path).unwrap());
    assert_eq!(capture.rows("SELECT dur FROM slice WHERE kind = 'kernel'"), ["10"]);
}

#[test]
fn blocks_of_device_memory_are_followed_to_their_frees() {
    let capture = filled(|database| {
        database.execute("CREATE TABLE rocpd_memory_allocate# (id INTEGER PRIMARY KEY, agent_id, type, level, start, end, address, size, event_id)", [])?;
        database.execute("CREATE VIEW rocpd_memory_allocate AS SELECT * FROM rocpd_memory_allocate#", [])?;
        // Agent 5 is the CPU.
        database.execute(
            "INSERT INTO rocpd_memory_allocate# VALUES (1, 0, 'ALLOC', 'REAL', 10, 15, 4096, 300, NULL),
             (2, 0, 'ALLOC', 'REAL', 20, 25, 8192, 50, NULL), (3, 5, 'ALLOC', 'REAL', 30, 35, 64, 999, NULL),
             (4, NULL, 'FREE', 'REAL', 40, 45, 4096, 0, NULL), (5, NULL, 'FREE', 'REAL', 50, 55, 64, 0, NULL)",
            [],
        )
    });
    assert_eq!(
        capture.rows("SELECT ts, dur, bytes, slice_id IS NOT NULL FROM allocation"),
        ["10|30|300|1", "20|-1|50|1"]
    );
    assert_eq!(capture.rows("SELECT peak_bytes, peak_ts FROM memory_summary"), ["350|20"]);
}
