//! A constraint or an order that a table takes on gives what it gives on a plain copy of the table.

use crate::captures::{database, pytorch, trace};
use crate::sql_over;
use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::Value;
use tracedock_analysis::{Sql, schema};
use tracedock_testkit::counters::{DRAWS, GEMM, TRIAD, two_passes};
use tracedock_testkit::{Bottleneck, adreno, android, program};

/// Together they have rows in the tables of events.
fn captures() -> Vec<Sql> {
    let with_unended = [adreno(true), trace(|trace| trace.begin(2, 1_000_000_500, "Input", ""))].concat();
    let training = program(&[Bottleneck::Fp32, Bottleneck::SlowLoader]).to_json();
    let rocpd = database(|database| database.steps(3));
    [with_unended, training, rocpd, android::janky_app(), two_passes(&[TRIAD, GEMM]), DRAWS.into()]
        .map(sql_over)
        .into()
}

/// `query` has `TABLE` in the place of the table.
fn both_ways(sql: &Sql, table: &str, query: &str) -> [Vec<Vec<Value>>; 2] {
    let copy = format!("WITH copy AS MATERIALIZED (SELECT * FROM {table} LIMIT 1e9) ");
    [query.replace("TABLE", table), copy + &query.replace("TABLE", "copy")]
        .map(|query| sql.rows(&query).unwrap())
}

fn sorted(mut rows: Vec<Vec<Value>>) -> Vec<Vec<Value>> {
    rows.sort_by_cached_key(|row| format!("{row:?}"));
    rows
}

fn condition(table: &str, column: &str, [operator, value]: [Index; 2]) -> String {
    let existing = format!("(SELECT \"{column}\" FROM {table} LIMIT 1 OFFSET {})", value.index(5).pow(2));
    let values = [
        existing.clone(),
        existing.clone(),
        format!("{existing} + 0.5"),
        format!("{existing} || ''"),
        "-1".into(),
        "NULL".into(),
        "'INPUT' COLLATE NOCASE".into(),
    ];
    format!(
        "\"{column}\" {} {}",
        operator.get(&["=", "=", "<", ">=", ">", "<="]),
        values[operator.index(42) % values.len()]
    )
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(3))]

    #[test]
    fn pushing_constraints_down_changes_no_answer(picks in prop::collection::vec(any::<[Index; 2]>(), 101)) {
        let mut picks = picks.into_iter().cycle();
        for sql in captures() {
            for table in schema() {
                if sql.rows(&format!("SELECT 1 FROM {} LIMIT 1", table.name)).unwrap().is_empty() {
                    continue;
                }
                for (column, pick) in table.columns.iter().zip(&mut picks) {
                    let query = format!("SELECT * FROM TABLE WHERE {}", condition(&table.name, column, pick));
                    let [pushed, plain] = both_ways(&sql, &table.name, &query).map(sorted);
                    prop_assert!(pushed == plain, "{}: {query}: {} rows, not {}", table.name, pushed.len(), plain.len());
                }
            }
        }
    }

    #[test]
    fn delivering_rows_in_order_changes_no_answer(picks in prop::collection::vec(any::<[Index; 3]>(), 6)) {
        let queries = [
            "SELECT name, count(*), sum(dur), min(ts), median(self_dur) FROM TABLE WHERE FILTER GROUP BY name",
            "SELECT name, track_id, sum(dur) FROM TABLE WHERE FILTER GROUP BY name, track_id",
            "SELECT track_id, sum(depth) FROM TABLE WHERE FILTER GROUP BY track_id",
            "SELECT track_id, ts, id FROM TABLE WHERE FILTER ORDER BY track_id, ts",
            "SELECT id, ts - lag(ts) OVER (PARTITION BY track_id ORDER BY ts) FROM TABLE WHERE FILTER",
            "SELECT name FROM TABLE WHERE FILTER ORDER BY name COLLATE NOCASE",
            "SELECT name FROM TABLE WHERE name IN ('Render', 'Input', 'inflate') OR FILTER ORDER BY name",
            "SELECT id FROM TABLE WHERE FILTER ORDER BY id",
        ];
        for (sql, [column, operator, value]) in captures().into_iter().zip(picks) {
            let column = column.get(&["name", "ts", "dur", "track_id", "depth", "kind", "parent_id"]);
            for filter in ["1".to_owned(), condition("slice", column, [operator, value])] {
                for query in queries.map(|query| query.replace("FILTER", &filter)) {
                    let [ordered, plain] = both_ways(&sql, "slice", &query);
                    prop_assert!(ordered == plain, "{query}");
                }
            }
        }
    }
}

#[test]
fn an_argument_that_is_found_by_its_key_is_the_one_that_a_full_scan_gives() {
    let args = r#"{"a": 1, "ab": {"c": [2, {"d": "x"}], "": null}, "a.b": 3, "q\"\u00e9": 4.5, "a": 6, "ab.c[0]": true}"#;
    let event =
        format!(r#"{{"ph": "X", "name": "odd", "pid": 1, "tid": 1, "ts": 1, "dur": 1, "args": {args}}}"#);
    for sql in captures().into_iter().chain([sql_over(pytorch([event]))]) {
        let differing = "WITH plain AS MATERIALIZED (SELECT * FROM args LIMIT 1e9)
            SELECT key FROM plain
            WHERE extract_arg(arg_set_id, key) IS NOT coalesce(int_value, real_value, string_value)
              OR (SELECT count(*) FROM args WHERE args.arg_set_id = plain.arg_set_id AND args.key = plain.key) != 1";
        assert_eq!(sql.rows(differing).unwrap(), Vec::<Vec<Value>>::new());

        let either = "SELECT * FROM TABLE WHERE key = (SELECT max(key) FROM args) OR arg_set_id = (SELECT max(arg_set_id) FROM args)";
        let [pushed, plain] = both_ways(&sql, "args", either).map(sorted);
        assert_eq!(pushed, plain);
    }
}
