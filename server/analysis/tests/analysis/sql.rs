use crate::captures::{database, event, launch, pytorch};
use crate::{limited_sql_over, sql_over};
use serde_json::json;
use tracedock_analysis::{Limits, SqlError, schema};
use tracedock_shared::query::QueryRequest;
use tracedock_testkit::adreno;

const NUMBERS: &str = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)";

#[test]
fn every_table_can_be_read_and_is_in_the_docs_with_its_columns() {
    let (sql, docs) =
        (sql_over(database(|database| database.steps(3))), include_str!("../../../../docs/sql.md"));
    for table in schema() {
        let request =
            QueryRequest { sql: format!("SELECT * FROM {}", table.name), ..QueryRequest::default() };
        assert_eq!(sql.query(&request).unwrap().columns, table.columns);
        assert!(
            docs.contains(&format!("| `{}` | `{}` |", table.name, table.columns.join(", "))),
            "{}",
            table.name
        );
    }
}

#[test]
fn nothing_can_be_written_attached_loaded_or_configured() {
    let (sql, folder) = (sql_over(adreno(true)), tempfile::tempdir().unwrap());
    let file = folder.path().join("other.db");
    let statements = [
        "DELETE FROM track".to_owned(),
        "WITH x AS (SELECT 1) INSERT INTO metadata SELECT 'a', 1, NULL FROM x".to_owned(),
        "UPDATE sqlite_master SET sql = ''".to_owned(),
        "CREATE TEMP TABLE t (x)".to_owned(),
        "SELECT 1; DROP TABLE track".to_owned(),
        "PRAGMA writable_schema = ON".to_owned(),
        "BEGIN".to_owned(),
        "SELECT load_extension('x')".to_owned(),
        "SELECT readfile('x')".to_owned(),
        format!("ATTACH '{}' AS other", file.display()),
        format!("VACUUM INTO '{}'", file.display()),
    ];
    let tracks = sql.rows("SELECT count(*), (SELECT count(*) FROM metadata) FROM track").unwrap();
    for statement in statements {
        assert!(
            matches!(
                sql.rows(&statement),
                Err(SqlError::Refused | SqlError::Invalid(_) | SqlError::Syntax { .. })
            ),
            "{statement}"
        );
    }
    assert_eq!(
        sql.rows("SELECT count(*), (SELECT count(*) FROM metadata) FROM track -- still\n;").unwrap(),
        tracks
    );
    assert!(!file.exists());
}

#[test]
fn a_query_stops_at_its_limits() {
    let sql = limited_sql_over(adreno(true), Limits { seconds: 0.5, rows: 100, memory_mb: 4 });
    assert!(matches!(sql.rows(&format!("{NUMBERS} SELECT max(i) FROM n")), Err(SqlError::TimedOut(_))));
    assert!(matches!(sql.rows(&format!("{NUMBERS} SELECT i FROM n")), Err(SqlError::TooManyRows(100))));
    assert!(matches!(
        sql.rows(&format!("{NUMBERS} SELECT zeroblob(100000) FROM n")),
        Err(SqlError::AnswerTooLarge(4))
    ));
    let first = sql
        .query(&QueryRequest { sql: format!("{NUMBERS} SELECT i FROM n"), limit: Some(2), places: false })
        .unwrap();
    assert!(first.truncated && first.rows == [[1], [2]]);
}

#[test]
fn each_gap_of_a_gpu_has_its_cause() {
    let capture = pytorch([
        launch(0, 10, 90),
        launch(5, 110, 90),
        event("cuda_runtime", "cudaDeviceSynchronize", 20, 185, 0),
        launch(290, 300, 100),
        event("cpu_op", "load batch", 350, 130, 0),
        launch(490, 500, 100),
        event("overhead", "Activity Buffer Request", 600, 80, 0),
        launch(690, 700, 100),
    ]);
    let rows = sql_over(capture).rows("SELECT cause || ' ' || coalesce((SELECT name FROM slice WHERE id = host_slice_id), '-') FROM gpu_gap");
    assert_eq!(
        rows.unwrap(),
        [
            ["queued -"],
            ["synchronisation cudaDeviceSynchronize"],
            ["late_launch load batch"],
            ["profiler Activity Buffer Request"]
        ]
    );
}

#[test]
fn percentiles_interpolate_and_skip_nulls() {
    let sql = limited_sql_over(adreno(true), Limits { memory_mb: 1, ..Limits::default() });
    let values = "FROM (SELECT column1 AS x FROM (VALUES (40), (NULL), (10), (20), (100)))";
    let asked = "median(x), percentile(x, 90), percentile_cont(x, 1), percentile_disc(x, 0.9), median(NULL)";

    assert_eq!(
        json!(sql.rows(&format!("SELECT {asked} {values}")).unwrap()),
        json!([[30.0, 82.00000000000001, 100.0, 40.0, null]])
    );
    let refusal = sql.rows(&format!("SELECT percentile(x, 101) {values}")).unwrap_err();
    assert!(refusal.to_string().contains("from 0 to 100"), "{refusal}");
    assert!(matches!(sql.rows(&format!("{NUMBERS} SELECT median(i) FROM n")), Err(SqlError::OutOfMemory(1))));
}
