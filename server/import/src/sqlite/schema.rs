//! Which tables and columns a database has. Writers and versions differ, so queries are put together from this.

use crate::error::Result;
use crate::vocabulary::AttributeKeys;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, Row};
use std::borrow::Cow;
use std::collections::BTreeMap;
use tracedock_capture::{CaptureBuilder, StringId};

pub struct Schema {
    columns: BTreeMap<String, Vec<String>>,
}

pub fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

impl Schema {
    pub fn read(connection: &Connection) -> Result<Self> {
        // A virtual table has no root page.
        let sql = "SELECT m.name, c.name FROM (SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0) m, \
                   pragma_table_info(m.name) c";
        let mut columns = BTreeMap::<_, Vec<_>>::new();
        each_row(connection, sql, |row| {
            columns.entry(row.text(0).into_owned()).or_default().push(row.text(1).into_owned());
        })?;
        Ok(Self { columns })
    }

    pub fn table_names(&self) -> impl Iterator<Item = &str> {
        self.columns.keys().map(String::as_str)
    }

    pub fn has_table(&self, table: &str) -> bool {
        self.columns.contains_key(table)
    }

    pub fn has_column(&self, table: &str, column: &str) -> bool {
        self.columns.get(table).is_some_and(|columns| columns.iter().any(|known| known == column))
    }

    /// One for each process that wrote into the file.
    pub fn rocpd_suffixes(&self) -> Vec<&str> {
        let suffixes = self.table_names().filter_map(|table| table.strip_prefix("rocpd_region"));
        suffixes.filter(|suffix| self.has_table(&format!("rocpd_kernel_dispatch{suffix}"))).collect()
    }
}

/// The tables of one process, by their short names.
#[derive(Clone, Copy)]
pub struct Tables<'a> {
    pub connection: &'a Connection,
    pub schema: &'a Schema,
    pub suffix: &'a str,
}

impl Tables<'_> {
    fn full_name(&self, table: &str) -> String {
        format!("rocpd_{table}{}", self.suffix)
    }

    pub fn has(&self, table: &str) -> bool {
        self.schema.has_table(&self.full_name(table))
    }

    pub fn has_column(&self, table: &str, column: &str) -> bool {
        self.schema.has_column(&self.full_name(table), column)
    }

    pub fn name(&self, table: &str) -> String {
        quoted(&self.full_name(table))
    }

    pub fn has_rows(&self, table: &str) -> Result<bool> {
        Ok(self.has(table)
            && self.connection.prepare(&format!("SELECT 1 FROM {}", self.name(table)))?.exists([])?)
    }

    /// SQL for a column of `table`, which goes by `t`; NULL if there is none. Schema 4 moved times and places
    /// to tables of their own, and this follows them there.
    pub fn column(&self, table: &str, column: &str) -> String {
        if self.has_column(table, column) {
            format!("t.{}", quoted(column))
        } else if self.has("timestamp") && self.has_column(table, &format!("{column}_id")) {
            self.lookup("timestamp", "value", &format!("t.{column}_id"))
        } else if self.has_column(table, "track_id") {
            self.lookup("track", column, "t.track_id")
        } else {
            "NULL".to_owned()
        }
    }

    /// SQL for a column of the row of `table` whose id is `id`.
    pub fn lookup(&self, table: &str, column: &str, id: &str) -> String {
        match self.has_column(table, column) {
            true => format!("(SELECT x.{} FROM {} x WHERE x.id = {id})", quoted(column), self.name(table)),
            false => "NULL".to_owned(),
        }
    }

    /// A column that starts with `=` is SQL. `rest` follows `FROM table t`. A table that is absent has no rows.
    pub fn select(&self, table: &str, columns: &[&str], rest: &str, visit: impl FnMut(Cells)) -> Result<()> {
        if !self.has(table) {
            return Ok(());
        }
        let sql_of = |column: &&str| {
            column.strip_prefix('=').map_or_else(|| self.column(table, column), str::to_owned)
        };
        let columns: Vec<_> = columns.iter().map(sql_of).collect();
        each_row(
            self.connection,
            &format!("SELECT {} FROM {} t {rest}", columns.join(", "), self.name(table)),
            visit,
        )
    }
}

pub fn each_row(connection: &Connection, sql: &str, mut visit: impl FnMut(Cells)) -> Result<()> {
    let mut statement = connection.prepare(sql)?;
    let mut rows = statement.query([])?;
    while let Some(row) = rows.next()? {
        visit(Cells(row));
    }
    Ok(())
}

/// A row whose cells may be of any type, whatever the schema says.
#[derive(Clone, Copy)]
pub struct Cells<'a>(pub &'a Row<'a>);

impl<'a> Cells<'a> {
    #[inline]
    pub fn raw(self, index: usize) -> ValueRef<'a> {
        self.0.get_ref(index).unwrap_or(ValueRef::Null)
    }

    #[inline]
    pub fn int(self, index: usize) -> Option<i64> {
        match self.raw(index) {
            ValueRef::Integer(value) => Some(value),
            ValueRef::Real(value) => Some(value as i64),
            ValueRef::Text(text) => str::from_utf8(text).ok()?.trim().parse().ok(),
            _ => None,
        }
    }

    pub fn real(self, index: usize) -> Option<f64> {
        match self.raw(index) {
            ValueRef::Integer(value) => Some(value as f64),
            ValueRef::Real(value) => Some(value),
            ValueRef::Text(text) => str::from_utf8(text).ok()?.trim().parse().ok(),
            _ => None,
        }
    }

    /// Empty for NULL.
    pub fn text(self, index: usize) -> Cow<'a, str> {
        match self.raw(index) {
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes),
            ValueRef::Integer(value) => value.to_string().into(),
            ValueRef::Real(value) => value.to_string().into(),
            ValueRef::Null => "".into(),
        }
    }

    pub fn filled(self, index: usize) -> Option<String> {
        Some(self.text(index).into_owned()).filter(|text| !text.is_empty())
    }

    /// Writes the cells from `first` on as arguments, leaving out NULL.
    pub fn write_args(
        self,
        first: usize,
        keys: &[StringId],
        attribute_keys: &mut AttributeKeys,
        builder: &mut CaptureBuilder,
    ) {
        for (index, key) in (first..).zip(keys) {
            match self.raw(index) {
                ValueRef::Integer(value) => attribute_keys.write_int(*key, value, builder),
                ValueRef::Real(value) => builder.args.real(*key, value),
                ValueRef::Text(text) if !text.is_empty() => builder.args.text(*key, text),
                _ => {}
            }
        }
    }
}
