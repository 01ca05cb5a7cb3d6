use crate::captures::database;
use crate::{selection, sql_over};
use serde_json::{Value, json};
use tracedock_analysis::rules::{self, Pack};
use tracedock_import::{Input, databases};
use tracedock_shared::report::{RuleResult, Status};

const SECRET: &str = "canary-not-a-real-secret";

fn run(entries: Value) -> Vec<RuleResult> {
    let bytes = database(|database| {
        database.steps(2).and(database.execute("UPDATE rocpd_info_process# SET environment = ?", [SECRET]))
    });
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("results.db");
    std::fs::write(&path, &bytes).unwrap();
    let found = databases(Input { path: &path, name: "results.db" }, folder.path()).unwrap();
    let pack = selection(&json!({ "required_tables": entries }).to_string(), true);

    let report =
        rules::check(&sql_over(&bytes), &[pack], &|| Ok(vec![(String::new(), found[0].connect().unwrap())]))
            .unwrap();

    assert_eq!(std::fs::read(path).unwrap(), bytes, "the original is unchanged");
    report.results
}

fn entry(queries: &[(&str, &str, Value)]) -> Value {
    let query = |(sql, comparison, expected): &(&str, &str, Value)| json!({"query": sql, "comparison": comparison, "expected_result": expected, "description": "fine", "error_message": "wrong"});
    json!({"name": "rocpd_region", "required_columns": ["start"], "validation_queries": queries.iter().map(query).collect::<Vec<_>>()})
}

fn statuses(results: &[RuleResult]) -> Vec<Status> {
    results.iter().map(|result| result.status).collect()
}

#[test]
fn tables_need_their_columns_and_at_least_one_row() {
    let results = run(json!([
        {"name_prefix": "rocpd_kernel_dispatch", "required_columns": []},
        {"name": "rocpd_memory_copy", "required_columns": []},
        {"name": "rocpd_region", "required_columns": ["Start"]},
        {"name": "nowhere", "required_columns": [], "min_rows": 0},
    ]));
    assert_eq!(statuses(&results), [Status::Pass, Status::Pass, Status::Fail, Status::Fail, Status::Fail]);
}

#[test]
fn comparisons_are_pythons_and_one_that_it_cannot_make_ends_the_run() {
    let queries = [
        ("SELECT 'x', count(*) AS count FROM {table_name};", "equals", json!(10.0)),
        ("SELECT sqrt(16)", "less_than", json!(5)),
        ("SELECT NULL", "not_equals", json!(0)),
        ("SELECT '10'", "equals", json!(10)),
        ("SELECT nope", "equals", json!(1)),
        ("SELECT NULL", "greater_than", json!(0)),
        ("SELECT 1", "equals", json!(true)),
    ];
    let results = run(json!([entry(&queries), entry(&[])]));
    use Status::*;
    assert_eq!(statuses(&results), [Pass, Pass, Pass, Pass, Fail, Fail, Error, Skip]);
    assert_eq!(results[4].message, "wrong (rocpd_region: found \"10\", expected equals 10)");
}

#[test]
fn the_environment_reads_as_null_and_nothing_can_be_written() {
    let reads = [
        "SELECT environment FROM rocpd_info_process",
        "SELECT max(ENVIRONMENT) FROM (SELECT * FROM rocpd_info_process_node_500)",
    ];
    let results = run(json!([
        entry(&reads.map(|sql| (sql, "equals", Value::Null))),
        entry(&[("DELETE FROM rocpd_region_node_500", "equals", Value::Null)])
    ]));
    assert_eq!(statuses(&results), [Status::Pass, Status::Pass, Status::Pass, Status::Pass, Status::Fail]);
    assert!(!format!("{results:?}").contains(SECRET));
}

#[test]
fn a_file_that_the_validator_would_refuse_is_refused() {
    let both_names =
        "{\"required_tables\": [\n{\"name\": \"a\", \"name_prefix\": \"b\", \"required_columns\": []}]}";
    assert_eq!(
        Pack::parse("x", both_names).err().unwrap().to_string(),
        "line 2: a table needs either `name` or `name_prefix`"
    );
}
