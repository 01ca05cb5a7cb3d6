//! One query language: SQLite over the index. Large tables are virtual, small ones plain.

mod args;
mod bottlenecks;
mod counters;
mod derived;
mod diagnosis;
mod evidence;
mod gaps;
mod guard;
mod impossible_times;
mod math;
mod percentiles;
mod plain;
mod relations;
mod result_track;
mod slice_order;
mod slice_summary;
mod slices;
mod stacks;
mod stored;
mod virtual_table;

pub use evidence::place_of;
pub use guard::{Guarded, Limits, Row, SqlError, quoted};

use rusqlite::Connection;
use std::ops::ControlFlow;
use std::sync::Arc;
use tracedock_capture::Capture;
use tracedock_derive::Derived;
use tracedock_shared::query::{QueryRequest, QueryResult, TableInfo, Value};
use virtual_table::Definition;

static VIRTUAL_TABLES: &[&Definition] = &[
    &slices::SLICE,
    &args::ARGS,
    &relations::FLOW,
    &counters::COUNTER,
    &counters::COUNTER_SAMPLE,
    &counters::MEASUREMENT,
    &slices::SCHED,
    &stacks::STACK_SAMPLE,
    &stacks::STACK_FRAME,
    &slice_summary::SLICE_SUMMARY,
    &derived::GPU_SUMMARY,
    &gaps::GPU_GAP,
    &derived::STEP,
    &derived::RANK_SUMMARY,
    &diagnosis::OPERATOR,
    &diagnosis::OPERATOR_SUMMARY,
    &diagnosis::CATEGORY_SUMMARY,
    &diagnosis::COLLECTIVE,
    &diagnosis::CRITICAL_PATH,
    &diagnosis::CRITICAL_PATH_SUMMARY,
    &diagnosis::REPAIR,
    &diagnosis::ALLOCATION,
    &diagnosis::MEMORY_SUMMARY,
    &bottlenecks::ROOFLINE,
    &bottlenecks::KERNEL_SUMMARY,
    &bottlenecks::DRAW,
    &bottlenecks::FRAME,
    &bottlenecks::FRAME_THREAD,
    &impossible_times::IMPOSSIBLE_TIME,
    &relations::LOG_LINE,
];

/// The tables that a query can read.
pub fn schema() -> Vec<TableInfo> {
    let virtual_tables = VIRTUAL_TABLES.iter().map(|table| (table.name, table.columns, table.description));
    let plain_tables = plain::TABLES.iter().map(|table| (table.name, table.columns, table.description));
    let info = |(name, columns, description): (&str, &str, &str)| TableInfo {
        name: name.to_owned(),
        columns: columns
            .split(',')
            .filter(|column| !column.ends_with(" HIDDEN"))
            .filter_map(|column| column.split_whitespace().next())
            .map(str::to_owned)
            .collect(),
        description: description.to_owned(),
    };
    virtual_tables.chain(plain_tables).map(info).collect()
}

pub struct Sql {
    capture: Arc<Capture>,
    pub(crate) database: Guarded,
}

impl Sql {
    pub fn new(capture: Arc<Capture>, limits: Limits) -> Result<Self, SqlError> {
        let connection = Connection::open_in_memory()?;
        VIRTUAL_TABLES.iter().try_for_each(|table| table.register(&connection, &capture))?;
        plain::create(&connection, capture.manifest(), &Derived::of(&capture)?)?;
        args::register_extract_arg(&connection, capture.clone())?;
        Ok(Self { capture, database: Guarded::new(connection, limits)? })
    }

    pub fn capture(&self) -> &Capture {
        &self.capture
    }

    pub fn query(&self, request: &QueryRequest) -> Result<QueryResult, SqlError> {
        let (limits, mut result, mut bytes) = (self.database.limits, QueryResult::default(), 0);
        let columns = self.database.run(&request.sql, &Row::default(), |row| {
            if request.limit.is_some_and(|limit| result.rows.len() >= limit) {
                result.truncated = true;
                return Ok(ControlFlow::Break(()));
            }
            bytes += row.size();
            if result.rows.len() >= limits.rows {
                return Err(SqlError::TooManyRows(limits.rows));
            } else if bytes > limits.memory_bytes() / 4 {
                return Err(SqlError::AnswerTooLarge(limits.memory_mb));
            }
            if request.places {
                result.places.push(place_of(&self.capture, &row)?);
            }
            result.rows.push(row.into_json());
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(QueryResult { columns, ..result })
    }

    pub fn rows(&self, sql: &str) -> Result<Vec<Vec<Value>>, SqlError> {
        Ok(self.query(&QueryRequest { sql: sql.to_owned(), ..QueryRequest::default() })?.rows)
    }

    /// Whether these include tables of events, and the capture has no row in any of them.
    pub(crate) fn lacks_all_events(&self, tables: &[String]) -> bool {
        let mut read =
            VIRTUAL_TABLES.iter().filter(|table| tables.iter().any(|name| name == table.name)).peekable();
        read.peek().is_some() && read.all(|table| (table.rows)(&self.capture) == 0)
    }
}
