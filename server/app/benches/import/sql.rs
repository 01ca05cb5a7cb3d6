//! Exports beside the import, and SQL beside DuckDB on one thread over our Parquet export.

use crate::{Bench, Result};
use std::process::Command;

/// `SET_OF_S` and `SET` stand for the columns that join a slice to its arguments, which the export calls otherwise.
const QUERIES: [(&str, &str); 6] = [
    (
        "`GROUP BY name`",
        "SELECT name, count(*) AS n, sum(dur) AS total FROM slice GROUP BY name ORDER BY name",
    ),
    (
        "A median by name",
        "SELECT name, CAST(2 * median(dur) AS BIGINT) AS twice FROM slice GROUP BY name ORDER BY name",
    ),
    (
        "A join to `args`",
        "SELECT count(*) AS n, sum(s.dur) AS total, sum(a.int_value) AS bytes FROM slice s JOIN args a ON a.SET = SET_OF_S \
         WHERE a.key = 'debug.bytes'",
    ),
    (
        "A filter on one argument's value",
        "SELECT count(*) AS n FROM args WHERE key = 'debug.bytes' AND int_value > 1000",
    ),
    (
        "A self-join of `args`",
        "SELECT count(*) AS n FROM args a JOIN args b ON a.SET = b.SET WHERE a.key = 'debug.bytes' AND b.key = 'debug.bytes'",
    ),
    (
        "`lag()` by track",
        "SELECT max(gap) AS longest FROM (SELECT ts - lag(ts) OVER (PARTITION BY track_id ORDER BY ts) AS gap FROM slice)",
    ),
];

fn answer(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    if output.status.success() {
        Ok(String::from_utf8(output.stdout)?.replace('\r', ""))
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into())
    }
}

/// The capture is in the cache. `DUCKDB` names that program.
pub fn rows(bench: &Bench, import_seconds: f64) -> Result<Vec<String>> {
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let mut rows = Vec::new();
    for format in ["perfetto", "parquet"] {
        let mut export = bench.tracedock("export", &["--format", format, "--output"]);
        let seconds = Bench::seconds(export.arg(folder.path().join(format)))?;
        rows.push(format!(
            "| `export --format {format}` | {seconds:.2} s | {:.1} × the import |",
            seconds / import_seconds
        ));
    }
    let Some(program) = std::env::var_os("DUCKDB") else { return Ok(rows) };
    let views = ["slice", "args"]
        .map(|table| format!("CREATE VIEW {table} AS FROM 'parquet/{table}/*.parquet';"))
        .concat();
    for (title, query) in QUERIES {
        let with = |of_slice, set| query.replace("SET_OF_S", of_slice).replace("SET", set);
        let mut ours = bench.tracedock("query", &[&with("s.arg_set_id", "arg_set_id"), "--format", "csv"]);
        let mut theirs = Command::new(&program);
        theirs.current_dir(&folder).args([
            "-csv",
            "-c",
            &format!("SET threads = 1; {views} {}", with("s.id", "slice_id")),
        ]);
        if answer(&mut ours)? != answer(&mut theirs)? {
            return Err(format!("{title}: DuckDB gives another answer").into());
        }
        let [ours, theirs] = [Bench::seconds(&mut ours)?, Bench::seconds(&mut theirs)?];
        rows.push(format!("| {title} | {ours:.2} s | {:.1} × DuckDB's {theirs:.2} s |", ours / theirs));
    }
    Ok(rows)
}
