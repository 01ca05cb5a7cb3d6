//! rocprofiler-systems' validation rules, with the meaning that its `validate-rocpd.py` gives them.

use super::error::PackError;
use crate::sql::{Guarded, Row, Sql, SqlError, quoted};
use rusqlite::types::Value;
use serde::Deserialize;
use serde_json::Value as Json;
use std::cmp::Ordering;
use tracedock_shared::report::{RuleResult, Severity, Status};

const MAX_TABLES: usize = 100_000;

/// Opens the upload's SQLite databases, each with its name.
pub type OpenDatabases<'a> = &'a dyn Fn() -> Result<Vec<(String, rusqlite::Connection)>, String>;

#[derive(Deserialize)]
pub struct RuleFile {
    required_tables: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(try_from = "RawEntry")]
struct Entry(RawEntry);

#[derive(Deserialize)]
struct RawEntry {
    name: Option<String>,
    name_prefix: Option<String>,
    required_columns: Vec<String>,
    min_rows: Option<f64>,
    validation_queries: Option<Vec<Query>>,
}

#[derive(Deserialize)]
struct Query {
    query: String,
    // By default a missing key would pass for `null`.
    #[serde(deserialize_with = "Json::deserialize")]
    expected_result: Json,
    comparison: Option<String>,
    description: String,
    error_message: String,
}

impl TryFrom<RawEntry> for Entry {
    type Error = &'static str;

    fn try_from(entry: RawEntry) -> Result<Self, Self::Error> {
        let has_one_name = entry.name.is_some() != entry.name_prefix.is_some();
        if has_one_name { Ok(Self(entry)) } else { Err("a table needs either `name` or `name_prefix`") }
    }
}

impl RuleFile {
    pub fn parse(text: &str) -> Result<Self, PackError> {
        // The validator lets the last of two equal keys win, where serde would refuse them.
        let parsed = serde_json::from_str(text)
            .or_else(|error| serde_json::from_str(text).and_then(serde_json::from_value).map_err(|_| error));
        parsed.map_err(|error: serde_json::Error| {
            let message = error.to_string();
            PackError {
                line: error.line().max(1),
                message: message.split(" at line ").next().unwrap_or(&message).to_owned(),
            }
        })
    }
}

pub struct Validator<'a> {
    sql: &'a Sql,
    open_databases: OpenDatabases<'a>,
    databases: Option<Result<Vec<(String, Guarded)>, String>>,
    /// The validator gives up on all that follows a comparison which Python cannot make.
    has_aborted: bool,
}

/// One result's status and message.
type Finding = (Status, String);

impl<'a> Validator<'a> {
    pub fn new(sql: &'a Sql, open_databases: OpenDatabases<'a>) -> Self {
        Self { sql, open_databases, databases: None, has_aborted: false }
    }

    /// `None` if the pack was not named and the capture has no rocpd database.
    pub fn run(&mut self, pack: &str, file: &RuleFile, is_named: bool) -> Option<Vec<RuleResult>> {
        let sources = &self.sql.capture().manifest().sources;
        if !is_named && sources.iter().all(|source| source.format.as_deref() != Some("rocpd")) {
            return None;
        }
        let guard = |(name, connection)| {
            Ok((name, Guarded::new(connection, self.sql.database.limits).map_err(|error| error.to_string())?))
        };
        let databases =
            self.databases.get_or_insert_with(|| (self.open_databases)()?.into_iter().map(guard).collect());
        let mut results = Vec::new();
        let mut add = |rule: String, (status, message): Finding| {
            results.push(RuleResult { status, message, ..RuleResult::new(pack, &rule, Severity::Error) });
        };
        match databases {
            Err(reason) => add(
                "database".to_owned(),
                (Status::Error, format!("The original database cannot be opened: {reason}")),
            ),
            Ok(databases) if databases.is_empty() => {
                add(
                    "database".to_owned(),
                    (
                        Status::Skip,
                        "These rules query a rocpd database, and the capture has none.".to_owned(),
                    ),
                );
            }
            Ok(databases) => {
                for (file_name, database) in databases.iter() {
                    let prefix = if databases.len() > 1 { format!("{file_name}: ") } else { String::new() };
                    for Entry(entry) in &file.required_tables {
                        let mut add = |rule, (status, message): Finding| {
                            add(rule, (status, format!("{prefix}{message}")))
                        };
                        check_entry(database, entry, &mut self.has_aborted, &mut add);
                    }
                }
            }
        }
        Some(results)
    }
}

fn check_entry(
    database: &Guarded,
    entry: &RawEntry,
    has_aborted: &mut bool,
    add: &mut dyn FnMut(String, Finding),
) {
    let id = entry.name.clone().unwrap_or_else(|| format!("{}*", entry.name_prefix.as_deref().unwrap_or("")));
    let broken = |error: SqlError| (Status::Fail, format!("{id} cannot be read: {error}."));
    let names =
        texts(database, "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')", &Row::default());
    let is_match = |name: &String| {
        entry.name.as_ref() == Some(name)
            || entry.name_prefix.as_ref().is_some_and(|prefix| name.starts_with(prefix))
    };
    let tables: Vec<_> = match names {
        _ if *has_aborted => {
            return add(
                id,
                (Status::Skip, "Not run, since an earlier comparison could not be made.".to_owned()),
            );
        }
        Ok(names) => names.into_iter().filter(is_match).collect(),
        Err(error) => return add(id.clone(), broken(error)),
    };
    if tables.is_empty() {
        add(id.clone(), (Status::Fail, format!("The database has no table or view {id}.")));
    }
    for table in tables {
        let shape = check_shape(database, entry, &table).unwrap_or_else(broken);
        let has_shape = shape.0 == Status::Pass;
        add(id.clone(), shape);
        if !has_shape {
            continue;
        }
        for (number, query) in (1..).zip(entry.validation_queries.iter().flatten()) {
            let finding = check_query(database, query, &table);
            *has_aborted = finding.0 == Status::Error;
            add(format!("{id}#{number}"), finding);
            if *has_aborted {
                return;
            }
        }
    }
}

fn texts(database: &Guarded, sql: &str, parameters: &Row) -> Result<Vec<String>, SqlError> {
    let rows = database.all_rows(sql, parameters, MAX_TABLES)?;
    Ok(rows.iter().filter_map(|row| row.text("name")).map(str::to_owned).collect())
}

fn check_shape(database: &Guarded, entry: &RawEntry, table: &str) -> Result<Finding, SqlError> {
    let columns =
        texts(database, "SELECT name FROM pragma_table_info(:table)", &Row::of("table", table.to_owned()))?;
    let missing: Vec<_> =
        entry.required_columns.iter().filter(|column| !columns.contains(column)).cloned().collect();
    if !missing.is_empty() {
        return Ok((Status::Fail, format!("{table} lacks the columns {}.", missing.join(", "))));
    }
    let counted =
        database.first_row(&format!("SELECT count(*) AS count FROM {}", quoted(table)), &Row::default())?;
    let rows = counted.and_then(|row| row.int("count")).unwrap_or(0);
    let least = entry.min_rows.unwrap_or(1.0);
    let status = if rows as f64 >= least { Status::Pass } else { Status::Fail };
    Ok((
        status,
        format!(
            "{table} has {}; expected at least {least}.",
            tracedock_shared::units::counted(rows as u64, "row")
        ),
    ))
}

fn check_query(database: &Guarded, query: &Query, table: &str) -> Finding {
    let row = match database.first_row(&query.query.replace("{table_name}", table), &Row::default()) {
        Ok(row) => row.unwrap_or_default(),
        Err(error) => {
            return (
                Status::Fail,
                format!("{} (on {table}, the query failed: {error})", query.error_message),
            );
        }
    };
    let found = row.get("count").unwrap_or(row.first());
    let expected = &query.expected_result;
    let comparison = query.comparison.as_deref().unwrap_or("equals");
    let shown = match found {
        Value::Null => "NULL".to_owned(),
        Value::Integer(value) => value.to_string(),
        Value::Real(value) => value.to_string(),
        Value::Text(text) => format!("{text:?}"),
        Value::Blob(_) => "a blob".to_owned(),
    };
    let facts = format!("{table}: found {shown}, expected {} {expected}", comparison.replace('_', " "));
    match compare(found, comparison, expected) {
        Some(true) => (Status::Pass, format!("{} ({facts})", query.description)),
        Some(false) => (Status::Fail, format!("{} ({facts})", query.error_message)),
        None => (
            Status::Error,
            format!("{} ({facts}; that comparison cannot be made, which ends the run)", query.error_message),
        ),
    }
}

/// As Python compares. `None` where it would raise an error.
fn compare(found: &Value, comparison: &str, expected: &Json) -> Option<bool> {
    let as_integer = expected.as_i64().or(expected.as_bool().map(i64::from));
    let as_real = expected.as_f64().or(as_integer.map(|value| value as f64));
    let order = match (found, as_integer) {
        (Value::Integer(found), Some(expected)) => Some(found.cmp(&expected)),
        (Value::Integer(found), None) => as_real.and_then(|expected| (*found as f64).partial_cmp(&expected)),
        (Value::Real(found), _) => as_real.and_then(|expected| found.partial_cmp(&expected)),
        (Value::Text(found), _) => expected.as_str().map(|expected| found.as_str().cmp(expected)),
        _ => None,
    };
    let is_equal = order == Some(Ordering::Equal) || (*found == Value::Null && expected.is_null());
    match comparison {
        "equals" => Some(is_equal),
        "not_equals" => Some(!is_equal),
        "greater_than" => order.map(Ordering::is_gt),
        "greater_than_or_equal" => order.map(Ordering::is_ge),
        "less_than" => order.map(Ordering::is_lt),
        "less_than_or_equal" => order.map(Ordering::is_le),
        _ => None,
    }
}
