use crate::captures::{database, event, launch, pytorch};
use crate::{limited_sql_over, sql_over};
use proptest::prelude::*;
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

proptest! {
    #![proptest_config(ProptestConfig::with_cases(12))]

    /// A constraint that is pushed down gives what it gives on a plain copy of the table.
    #[test]
    fn pushing_constraints_down_changes_no_answer(picks in prop::collection::vec(any::<[prop::sample::Index; 4]>(), 25)) {
        let sql = sql_over([adreno(true), crate::captures::trace(|trace| trace.begin(2, 1_000_000_500, "Input", ""))].concat());
        let tables = [
            ("slice", &["id", "ts", "dur", "name", "track_id", "depth", "parent_id", "arg_set_id", "kind"][..]),
            ("counter", &["id", "ts", "track_id"]),
            ("args", &["arg_set_id"]),
            ("slice_summary", &["track_id", "kind"]),
            ("gpu_gap", &["ugpu", "dur"]),
        ];
        for [table, column, operator, value] in picks {
            let (table, columns) = table.get(&tables);
            let column = column.get(columns);
            let existing = format!("(SELECT {column} FROM {table} LIMIT 1 OFFSET {})", value.index(12) * 7);
            let values = [existing.clone(), existing.clone(), format!("{existing} + 0.5"), format!("{existing} || ''"), "-1".into(), "NULL".into(), "'INPUT' COLLATE NOCASE".into()];
            let condition = format!("{column} {} {}", operator.get(&["=", "=", "<", ">=", ">", "<="]), value.get(&values));
            let pushed = sql.rows(&format!("SELECT * FROM {table} WHERE {condition}")).unwrap();
            let plain = sql.rows(&format!("WITH copy AS MATERIALIZED (SELECT * FROM {table} LIMIT 1e9) SELECT * FROM copy WHERE {condition}")).unwrap();
            prop_assert!(pushed == plain, "{table} WHERE {condition}: {} rows, not {}", pushed.len(), plain.len());
        }
    }
}
