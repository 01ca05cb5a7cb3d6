//! The Parquet export, as DuckDB reads it.

use crate::captures::TABLE;
use crate::folder::Folder;
use crate::server::Server;
use crate::storage::{Storage, provided};
use serde_json::{Value, json};
use tracedock_testkit::{LargeTrace, Run};

fn duckdb(folder: &Folder) -> impl Fn(&str) -> Value {
    let packages = provided("TRACEDOCK_TEST_DUCKDB");
    move |sql: &str| {
        let script = "import duckdb, json, sys; print(json.dumps(duckdb.sql(sys.argv[1]).fetchall()))";
        let output = std::process::Command::new("python3")
            .args(["-c", script, sql])
            .env("PYTHONPATH", &packages)
            .current_dir(&folder.0)
            .output()
            .unwrap();
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"))
    }
}

#[test]
#[ignore = "needs the DuckDB that scripts/test installs"]
fn a_capture_has_the_same_rows_in_parquet() {
    let folder = Folder::with(&[("run", &Run::default().to_json())]);
    let duckdb = duckdb(&folder);
    assert_eq!(
        [(); 2].map(|()| folder.run(&["export", "run", "--format", "parquet", "--output", "out"]).status),
        [0, 0]
    );
    for (columns, table, rest) in [
        ("id, ts, dur, name, category, kind, track_id, depth, parent_id", "slice", "ORDER BY id"),
        ("slice_out, slice_in", "flow", "ORDER BY 1, 2"),
        ("ts, value", "counter_sample", "ORDER BY 1"),
        ("key, count(*), sum(int_value)", "args", "GROUP BY 1 ORDER BY 1"),
    ] {
        assert_eq!(
            duckdb(&format!("SELECT {columns} FROM 'out/{table}/*.parquet' {rest}")),
            folder.rows("run", &format!("SELECT {columns} FROM {table} {rest}"))
        );
    }
    assert_eq!(std::fs::read_dir(folder.0.path().join("out")).unwrap().count(), 10, "nothing but the tables");
}

#[test]
#[ignore = "needs the DuckDB that scripts/test installs"]
fn row_groups_that_are_encoded_side_by_side_hold_each_slice_once_and_in_order() {
    let mut trace = Vec::new();
    let totals = LargeTrace::of(260_000).write(&mut trace).unwrap();
    let folder = Folder::with(&[("run", &trace)]);
    let duckdb = duckdb(&folder);

    assert_eq!(folder.run(&["export", "run", "--format", "parquet", "--output", "out"]).status, 0);

    let in_order = "SELECT count(*) FROM read_parquet('out/slice/*.parquet', file_row_number = true) WHERE id = file_row_number";
    assert_eq!(duckdb(in_order), json!([[totals.slices]]));
    let by_name =
        |table| format!("SELECT name, sum(dur), sum(id), sum(parent_id) FROM {table} GROUP BY 1 ORDER BY 1");
    assert_eq!(duckdb(&by_name("'out/slice/*.parquet'")), folder.rows("run", &by_name("slice")));
    assert_eq!(
        duckdb("SELECT count(*), sum(slice_id), sum(int_value) FROM 'out/args/*.parquet'"),
        folder.rows("run", "SELECT count(*), sum(arg_set_id), sum(int_value) FROM args")
    );
}

#[test]
#[ignore = "needs the DuckDB and S3 that scripts/test provides"]
fn a_project_is_exported_once_and_queried_as_one() {
    let server = Server::start(&[]);
    let folder = Folder::with(&[]);
    let duckdb = duckdb(&folder);
    let export = |variables: &[_], output: &str| {
        folder.run_with(
            variables,
            "",
            &[
                "export",
                "--project",
                "default",
                "--server",
                &server.base,
                "--format",
                "parquet",
                "-o",
                output,
            ],
        )
    };
    let first = server.upload("name=a", Run::default().to_json());
    server.upload("name=elsewhere&project=other", Run::default().to_json());
    assert_eq!(export(&[], "out").stdout, "Wrote 1 capture to out, which had 0 already.\n");
    server.upload("name=b&label=commit=c2", Run::slow().to_json());
    server.upload("name=table", TABLE);
    server.send("PATCH", &first, json!({"labels": {"commit": "c1"}}));

    assert_eq!(export(&[], "out").stdout, "Wrote 2 captures to out, which had 1 already.\n");

    let gemms = "SELECT c.commit, s.name, avg(dur) FROM 'out/slice/*.parquet' s JOIN 'out/capture/*.parquet' c USING (capture_id)
        WHERE s.name LIKE 'gemm%' AND epoch(created_at) > 1e9 GROUP BY ALL ORDER BY 1";
    assert_eq!(duckdb(gemms), json!([["c1", "gemm_bf16", 400e3], ["c2", "gemm_fp32", 800e3]]));
    assert_eq!(
        duckdb("SELECT sample_name, counter, value FROM 'out/measurement/*.parquet'"),
        json!([["Frame 0", "GPUTime", 5.0]])
    );
    let storage = Storage::shared();
    let variables = storage.variables();
    assert_eq!((export(&variables, &variables[0].1).status, storage.count_in_s3("slice")), (0, Some(3)));
}
