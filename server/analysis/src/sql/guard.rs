//! Runs SQL that somebody else wrote: one statement that only reads, within limits.

use rusqlite::fallible_iterator::FallibleIterator;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::types::Value;
use rusqlite::{Batch, Connection, ErrorCode, Statement};
use serde::{Deserialize, Serialize};
use std::ops::ControlFlow;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};
use tracedock_capture::IndexError;

const STEPS_BETWEEN_CLOCK_READS: i32 = 1000;
const MAX_VALUE_BYTES: i32 = 64 << 20;
/// SQLite passes an error on as text, so this is how one of the index is told from one of the query.
const INDEX_FAULT: &str = "index fault: ";
/// rocprofv3 stores the process's environment variables under this name.
const SECRET_COLUMN: &str = "environment";

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    pub seconds: f64,
    pub rows: usize,
    pub memory_mb: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { seconds: 30.0, rows: 1_000_000, memory_mb: 512 }
    }
}

impl Limits {
    pub fn time(&self) -> Duration {
        Duration::try_from_secs_f64(self.seconds.min(1e9)).unwrap_or_default()
    }

    pub(super) fn memory_bytes(&self) -> usize {
        self.memory_mb.saturating_mul(1 << 20)
    }

    /// Caps what SQLite may allocate in this whole process, so call it only where nothing else needs SQLite.
    pub fn cap_process_memory(&self) {
        // SAFETY: the function takes a number and may be called at any time, from any thread.
        unsafe { rusqlite::ffi::sqlite3_hard_heap_limit64(self.memory_bytes().try_into().unwrap_or(0)) };
    }
}

#[derive(Debug, thiserror::Error)]
pub enum SqlError {
    #[error("{0}")]
    Invalid(String),
    /// `offset` is a byte of the statement.
    #[error("{message}")]
    Syntax { message: String, offset: usize },
    #[error("only one statement that reads is allowed: nothing can be written, attached or configured")]
    Refused,
    #[error(
        "the query ran past the limit of {0} s. Narrow it by time, track or name, or raise --sql-seconds"
    )]
    TimedOut(f64),
    #[error("the query gives more than the limit of {0} rows. Add a LIMIT, or raise --sql-rows")]
    TooManyRows(usize),
    #[error(
        "the query needs more than the limit of {0} MB of memory. Ask for less, or raise --sql-memory-mb"
    )]
    OutOfMemory(usize),
    #[error("the query's rows take more than {} MB, a quarter of --sql-memory-mb. Ask for less, or raise that", *.0 as f64 / 4.0)]
    AnswerTooLarge(usize),
    #[error("{0}")]
    Index(#[from] IndexError),
}

impl From<rusqlite::Error> for SqlError {
    fn from(error: rusqlite::Error) -> Self {
        match error {
            _ if error.sqlite_error_code() == Some(ErrorCode::AuthorizationForStatementDenied) => {
                Self::Refused
            }
            rusqlite::Error::SqlInputError { msg, offset, .. } => {
                Self::Syntax { message: msg, offset: offset.max(0) as usize }
            }
            _ if error.to_string().starts_with(INDEX_FAULT) => {
                IndexError::Damaged("a table cannot be read").into()
            }
            _ => Self::Invalid(error.to_string()),
        }
    }
}

pub fn from_index(error: IndexError) -> rusqlite::Error {
    rusqlite::Error::ModuleError(format!("{INDEX_FAULT}{error}"))
}

/// Values by name: a row of an answer, or the parameters of a query.
#[derive(Debug, Clone, Default)]
pub struct Row {
    columns: Rc<[String]>,
    values: Vec<Value>,
}

impl Row {
    pub fn of(name: &str, value: impl Into<Value>) -> Self {
        Self { columns: [name.to_owned()].into(), values: vec![value.into()] }
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.columns.iter().position(|column| column == name).map(|index| &self.values[index])
    }

    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    pub fn first(&self) -> &Value {
        self.values.first().unwrap_or(&Value::Null)
    }

    pub fn int(&self, name: &str) -> Option<i64> {
        match self.get(name)? {
            Value::Integer(value) => Some(*value),
            Value::Real(value) => Some(*value as i64),
            _ => None,
        }
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        if let Value::Text(text) = self.get(name)? { Some(text) } else { None }
    }

    /// These columns, and behind them those of `outer`.
    pub fn over(mut self, outer: &Self) -> Self {
        self.values.extend(outer.values.iter().cloned());
        Self { columns: self.columns.iter().chain(&*outer.columns).cloned().collect(), values: self.values }
    }

    pub(super) fn size(&self) -> usize {
        let content = |value: &Value| match value {
            Value::Text(text) => text.len(),
            Value::Blob(bytes) => 2 * bytes.len(),
            _ => 0,
        };
        self.values.iter().map(|value| size_of::<Value>() + content(value)).sum()
    }

    pub(super) fn into_json(self) -> Vec<serde_json::Value> {
        let json = |value| match value {
            Value::Null => serde_json::Value::Null,
            Value::Integer(value) => value.into(),
            Value::Real(value) => value.into(),
            Value::Text(text) => text.into(),
            Value::Blob(bytes) => bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>().into(),
        };
        self.values.into_iter().map(json).collect()
    }
}

pub struct Guarded {
    connection: Connection,
    pub limits: Limits,
    /// Set only while this file's own statements run.
    is_trusted: Arc<AtomicBool>,
    tables_read: Arc<Mutex<Vec<String>>>,
    deadline: Arc<Mutex<Instant>>,
}

fn authorize(action: AuthAction) -> Authorization {
    match action {
        AuthAction::Read { column_name, .. } if column_name.eq_ignore_ascii_case(SECRET_COLUMN) => {
            Authorization::Ignore
        }
        AuthAction::Function { function_name: "load_extension" | "fts3_tokenizer" } => Authorization::Deny,
        AuthAction::Select
        | AuthAction::Read { .. }
        | AuthAction::Function { .. }
        | AuthAction::Recursive => Authorization::Allow,
        AuthAction::Pragma { pragma_name: "table_info" | "table_xinfo", .. } => Authorization::Allow,
        // SQLite asks this when it first opens a virtual table. A statement that really writes is refused
        // by `prepare`.
        AuthAction::Update { table_name: "sqlite_master", .. } => Authorization::Ignore,
        _ => Authorization::Deny,
    }
}

impl Guarded {
    pub fn new(mut connection: Connection, limits: Limits) -> Result<Self, SqlError> {
        let (is_trusted, tables_read) = (Arc::new(AtomicBool::new(false)), Arc::new(Mutex::new(Vec::new())));
        let (trusted, read) = (is_trusted.clone(), tables_read.clone());
        super::math::register(&connection)?;
        super::percentiles::register(&connection, limits.memory_bytes())?;
        connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
        connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)?;
        connection.authorizer(Some(move |context: AuthContext| {
            if let AuthAction::Read { table_name, .. } = context.action {
                read.lock().unwrap_or_else(PoisonError::into_inner).push(table_name.to_owned());
            }
            if trusted.load(Relaxed) { Authorization::Allow } else { authorize(context.action) }
        }))?;
        let deadline = Arc::new(Mutex::new(Instant::now()));
        let due = deadline.clone();
        let is_overdue = move || Instant::now() > *due.lock().unwrap_or_else(PoisonError::into_inner);
        connection.progress_handler(STEPS_BETWEEN_CLOCK_READS, Some(is_overdue))?;
        Ok(Self { connection, limits, is_trusted, tables_read, deadline })
    }

    fn start_clock(&self, allowed: Duration) {
        *self.deadline.lock().unwrap_or_else(PoisonError::into_inner) = Instant::now() + allowed;
    }

    fn prepare(&self, sql: &str) -> Result<Statement<'_>, SqlError> {
        self.start_clock(self.limits.time());
        self.take_tables_read();
        let mut statements = Batch::new(&self.connection, sql);
        let statement =
            statements.next()?.ok_or_else(|| SqlError::Invalid("there is no statement".to_owned()))?;
        let is_alone = statements.next().is_ok_and(|second| second.is_none());
        if is_alone && statement.readonly() { Ok(statement) } else { Err(SqlError::Refused) }
    }

    /// The names of a statement's parameters. It is not run.
    pub fn parameters(&self, sql: &str) -> Result<Vec<String>, SqlError> {
        let statement = self.prepare(sql)?;
        let name = |index| {
            statement.parameter_name(index).unwrap_or("?").trim_start_matches([':', '@', '$']).to_owned()
        };
        Ok((1..=statement.parameter_count()).map(name).collect())
    }

    /// The tables of the last statement.
    pub fn take_tables_read(&self) -> Vec<String> {
        std::mem::take(&mut self.tables_read.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Returns the names of the columns.
    pub fn run(
        &self,
        sql: &str,
        parameters: &Row,
        mut visit: impl FnMut(Row) -> Result<ControlFlow<()>, SqlError>,
    ) -> Result<Vec<String>, SqlError> {
        let mut statement = self.prepare(sql)?;
        for index in 1..=statement.parameter_count() {
            let name = statement.parameter_name(index).unwrap_or("?");
            let value = parameters.get(name.trim_start_matches([':', '@', '$']));
            statement.raw_bind_parameter(
                index,
                value.ok_or_else(|| SqlError::Invalid(format!("{name} has no value")))?,
            )?;
        }
        let columns: Rc<[String]> = statement.column_names().map(str::to_owned).collect();
        let mut rows = statement.raw_query();
        while let Some(row) = rows.next().map_err(|error| self.explain(error))? {
            let values =
                (0..columns.len()).map(|index| row.get_ref(index).map(owned)).collect::<Result<_, _>>()?;
            if visit(Row { columns: columns.clone(), values })?.is_break() {
                break;
            }
        }
        Ok(columns.to_vec())
    }

    pub fn first_row(&self, sql: &str, parameters: &Row) -> Result<Option<Row>, SqlError> {
        let mut first = None;
        self.run(sql, parameters, |row| {
            first = Some(row);
            Ok(ControlFlow::Break(()))
        })?;
        Ok(first)
    }

    /// Refuses an answer of more than `limit` rows.
    pub fn all_rows(&self, sql: &str, parameters: &Row, limit: usize) -> Result<Vec<Row>, SqlError> {
        let mut rows = Vec::new();
        self.run(sql, parameters, |row| {
            rows.push(row);
            let too_many = || {
                SqlError::Invalid(format!(
                    "it gives more than {}",
                    tracedock_shared::units::counted(limit as u64, "row")
                ))
            };
            if rows.len() > limit { Err(too_many()) } else { Ok(ControlFlow::Continue(())) }
        })?;
        Ok(rows)
    }

    fn explain(&self, error: rusqlite::Error) -> SqlError {
        match error.sqlite_error_code() {
            Some(ErrorCode::OperationInterrupted) => SqlError::TimedOut(self.limits.seconds),
            Some(ErrorCode::OutOfMemory) => SqlError::OutOfMemory(self.limits.memory_mb),
            _ => error.into(),
        }
    }

    pub fn add_view(&self, name: &str, select: &str) -> Result<(), SqlError> {
        self.prepare(select)?;
        self.execute_trusted(&format!("CREATE TEMP VIEW {} AS {select}", quoted(name)))
    }

    pub fn remove_view(&self, name: &str) -> Result<(), SqlError> {
        self.execute_trusted(&format!("DROP VIEW IF EXISTS temp.{}", quoted(name)))
    }

    fn execute_trusted(&self, sql: &str) -> Result<(), SqlError> {
        self.start_clock(Limits::default().time());
        self.is_trusted.store(true, Relaxed);
        let outcome = self.connection.execute(sql, []);
        self.is_trusted.store(false, Relaxed);
        Ok(outcome.map(drop)?)
    }
}

fn owned(value: rusqlite::types::ValueRef) -> Value {
    use rusqlite::types::ValueRef;
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(value) => value.into(),
        ValueRef::Real(value) => value.into(),
        ValueRef::Text(text) => String::from_utf8_lossy(text).into_owned().into(),
        ValueRef::Blob(bytes) => bytes.to_vec().into(),
    }
}

pub fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}
