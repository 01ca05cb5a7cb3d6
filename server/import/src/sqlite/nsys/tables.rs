//! Reads the export's tables by the names of their columns. An absent table has no rows, and an absent column is NULL.

use crate::error::Result;
use crate::sqlite::schema::{Cells, Schema, each_row, quoted};
use rusqlite::Connection;
use std::collections::HashSet;
use std::sync::mpsc::sync_channel;
use tracedock_capture::Progress;

const BATCH_ROWS: usize = 2048;
const WAITING_BATCHES: usize = 8;
const NULL: i64 = i64::MIN;

/// The table goes by `t`. A column that starts with `=` is SQL.
fn select_sql(schema: &Schema, table: &str, columns: &[&str], rest: &str) -> String {
    let sql_of = |column: &&str| match column.strip_prefix('=') {
        Some(sql) => sql.to_owned(),
        None if schema.has_column(table, column) => format!("t.{}", quoted(column)),
        None => "NULL".to_owned(),
    };
    let columns: Vec<_> = columns.iter().map(sql_of).collect();
    format!("SELECT {} FROM {} t {rest}", columns.join(", "), quoted(table))
}

#[derive(Clone, Copy)]
pub struct Tables<'a> {
    pub connection: &'a Connection,
    pub schema: &'a Schema,
}

impl Tables<'_> {
    pub fn select(&self, table: &str, columns: &[&str], rest: &str, visit: impl FnMut(Cells)) -> Result<()> {
        if !self.schema.has_table(table) {
            return Ok(());
        }
        each_row(self.connection, &select_sql(self.schema, table, columns, rest), visit)
    }

    pub fn count(&self, table: &str) -> Result<u64> {
        let mut count = 0;
        self.select(table, &["=count(*)"], "", |row| count = row.int(0).unwrap_or(0) as u64)?;
        Ok(count)
    }

    pub fn has_columns(&self, table: &str, columns: &[&str]) -> bool {
        columns.iter().all(|column| self.schema.has_column(table, column))
    }
}

/// A row of integers.
#[derive(Clone, Copy)]
pub struct Integers<'a>(&'a [i64]);

impl Integers<'_> {
    #[inline(always)]
    pub fn get(self, column: usize) -> Option<i64> {
        let value = self.0[column];
        if value == NULL { None } else { Some(value) }
    }

    #[inline(always)]
    pub fn or_zero(self, column: usize) -> i64 {
        self.get(column).unwrap_or(0)
    }
}

/// Reads tables of integers ahead of their visitor, since SQLite takes about as long for a row as the builder does.
pub struct Scanner<'a> {
    connection: Connection,
    schema: &'a Schema,
    progress: &'a Progress,
    pub scanned: HashSet<&'static str>,
}

impl<'a> Scanner<'a> {
    pub fn new(connection: Connection, schema: &'a Schema, progress: &'a Progress) -> Self {
        Self { connection, schema, progress, scanned: HashSet::new() }
    }

    /// As `Tables::select`.
    pub fn scan(
        &mut self,
        table: &'static str,
        columns: &[&str],
        rest: &str,
        mut visit: impl FnMut(Integers),
    ) -> Result<()> {
        if !self.schema.has_table(table) {
            return Ok(());
        }
        self.scanned.insert(table);
        let sql = select_sql(self.schema, table, columns, rest);
        let width = columns.len();
        let connection = &mut self.connection;
        let (sender, batches) = sync_channel::<Vec<i64>>(WAITING_BATCHES);
        let read = move || {
            let new_batch = || Vec::with_capacity(BATCH_ROWS * width);
            let mut batch = new_batch();
            each_row(connection, &sql, |row| {
                batch.extend((0..width).map(|column| row.int(column).unwrap_or(NULL)));
                if batch.len() == BATCH_ROWS * width {
                    // The visitor only stops early by panicking, which the scope passes on.
                    let _ = sender.send(std::mem::replace(&mut batch, new_batch()));
                }
            })?;
            let _ = sender.send(batch);
            Ok(())
        };
        std::thread::scope(|scope| {
            let reader = std::thread::Builder::new().spawn_scoped(scope, read)?;
            for batch in batches {
                for row in batch.chunks_exact(width) {
                    visit(Integers(row));
                }
                self.progress.advance((batch.len() / width) as u64);
            }
            reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }
}
