//! The one bridge from SQLite's virtual tables to the index.
//!
//! Constraints are only hints: a scan may give more rows than they allow, since SQLite tests each again.

use super::guard::from_index;
use rusqlite::types::{ToSqlOutput, ValueRef};
use rusqlite::vtab::{
    Context, Filters, IndexConstraintOp, IndexInfo, Module, VTab, VTabConnection, VTabCursor,
};
use rusqlite::{Connection, ffi};
use std::borrow::Cow;
use std::ffi::{CStr, CString, c_int};
use std::ops::Range;
use std::sync::Arc;
use tracedock_capture::{Capture, Result, StringId};

/// How much a constraint on a column helps.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// Equality finds a few rows at once.
    Key,
    /// Equality leaves this share of the rows to read.
    Share(f64),
    /// Rows are in this order within each lane, so bounds are found by bisection.
    Ordered,
}

pub struct Definition {
    pub name: &'static str,
    pub columns: &'static str,
    pub description: &'static str,
    pub indexed: &'static [(usize, Access)],
    /// The columns by which a scan can deliver its rows, ascending, so that SQLite need not sort them.
    pub orders: &'static [&'static [usize]],
    /// An estimate for the planner, but 0 only if there are none.
    pub rows: fn(&Capture) -> u64,
    pub open: for<'a> fn(&'a Capture) -> Box<dyn Scan + 'a>,
}

pub trait Scan {
    fn start(&mut self, filter: &Filter) -> Result<()>;
    /// Moves to the next row, and returns a number that no other row has.
    fn next(&mut self) -> Result<Option<i64>>;
    fn cell(&mut self, column: usize) -> Result<ValueRef<'_>>;

    /// A short cut for the columns that long scans add up: it passes in registers. With `None`, `cell` is asked.
    fn integer(&mut self, _column: usize) -> Option<i64> {
        None
    }
}

pub fn int(value: Option<impl TryInto<i64>>) -> ValueRef<'static> {
    value.and_then(|value| value.try_into().ok()).map_or(ValueRef::Null, ValueRef::Integer)
}

pub fn real(value: f64) -> ValueRef<'static> {
    if value.is_nan() { ValueRef::Null } else { ValueRef::Real(value) }
}

pub fn text(value: Option<&str>) -> ValueRef<'_> {
    value.map_or(ValueRef::Null, ValueRef::from)
}

pub fn interned(capture: &Capture, id: Option<StringId>) -> Result<ValueRef<'_>> {
    Ok(text(id.map(|id| capture.string(id)).transpose()?))
}

/// SQLite sorts so few rows faster than a scan prepares an order.
const FEW_ROWS: f64 = 4.0;
const EQUAL: u8 = b'=';
const AT_LEAST: u8 = b'>';
const AT_MOST: u8 = b'<';
/// A plan is two characters for each constraint: this plus its column, then its operator.
const FIRST_COLUMN: u8 = b'A';

pub struct Filter<'a> {
    plan: &'a [u8],
    values: &'a Filters<'a>,
    /// One of the definition's orders, which the scan must keep. Empty for any.
    pub order: &'static [usize],
}

impl Filter<'_> {
    fn on(&self, column: usize) -> impl Iterator<Item = (u8, ValueRef<'_>)> {
        let constraints = self.plan.as_chunks().0.iter().zip(self.values.iter());
        constraints
            .filter(move |([own, _], _)| usize::from(own - FIRST_COLUMN) == column)
            .map(|([_, operator], value)| (*operator, value))
    }

    /// The integers that the column may hold.
    pub fn range(&self, column: usize) -> Range<i64> {
        let mut range = i64::MIN..i64::MAX;
        for (operator, value) in self.on(column) {
            let (low, high) = match value {
                ValueRef::Integer(value) => (value, value),
                ValueRef::Real(value) => (value.floor() as i64, value.ceil() as i64),
                _ => continue,
            };
            if operator != AT_MOST {
                range.start = range.start.max(low);
            }
            if operator != AT_LEAST {
                range.end = range.end.min(high.saturating_add(1));
            }
        }
        range
    }

    pub fn equal(&self, column: usize) -> Option<i64> {
        Some(self.range(column))
            .filter(|range| range.end <= range.start.saturating_add(1))
            .map(|range| range.start)
    }

    pub fn text(&self, column: usize) -> Option<&str> {
        self.on(column).find_map(|(operator, value)| value.as_str().ok().filter(|_| operator == EQUAL))
    }

    /// The ids of `0..count` that the column may hold.
    pub fn ids(&self, column: usize, count: u64) -> Range<u64> {
        let range = self.range(column);
        range.start.max(0) as u64..(range.end.max(0) as u64).min(count)
    }
}

impl Definition {
    pub fn register(&'static self, connection: &Connection, capture: &Arc<Capture>) -> rusqlite::Result<()> {
        const MODULE: Module<Table> = Module::eponymous_only_module();
        connection.create_module(self.name, &MODULE, Some((self, capture.clone())))
    }
}

#[repr(C)]
struct Table {
    base: ffi::sqlite3_vtab,
    definition: &'static Definition,
    capture: Arc<Capture>,
}

// SAFETY: the struct is `repr(C)` and starts with `sqlite3_vtab`, as the trait demands.
unsafe impl<'vtab> VTab<'vtab> for Table {
    type Aux = (&'static Definition, Arc<Capture>);
    type Cursor = Cursor<'vtab>;

    fn connect(
        _: &mut VTabConnection,
        aux: Option<&Self::Aux>,
        _: &[u8],
        _: &[u8],
        _: &[u8],
        _: &[&[u8]],
    ) -> rusqlite::Result<(Cow<'static, CStr>, Self)> {
        let (definition, capture) = aux.cloned().ok_or(rusqlite::Error::InvalidQuery)?;
        let declaration = CString::new(format!("CREATE TABLE x({})", definition.columns))?;
        Ok((declaration.into(), Self { base: ffi::sqlite3_vtab::default(), definition, capture }))
    }

    fn best_index(&self, info: &mut IndexInfo) -> rusqlite::Result<bool> {
        use IndexConstraintOp::*;
        let (mut plan, mut used) = (String::new(), Vec::new());
        let mut rows = (self.definition.rows)(&self.capture).max(100) as f64;
        let mut seek_cost = self.capture.manifest().lanes.len() as f64;
        for (index, constraint) in
            info.constraints().enumerate().filter(|(_, constraint)| constraint.is_usable())
        {
            let operator = match constraint.operator() {
                SQLITE_INDEX_CONSTRAINT_EQ => EQUAL,
                SQLITE_INDEX_CONSTRAINT_GE | SQLITE_INDEX_CONSTRAINT_GT => AT_LEAST,
                SQLITE_INDEX_CONSTRAINT_LE | SQLITE_INDEX_CONSTRAINT_LT => AT_MOST,
                _ => continue,
            };
            let access =
                self.definition.indexed.iter().find(|(column, _)| *column as c_int == constraint.column());
            let Some(&(column, access)) =
                access.filter(|_| info.collation(index).is_ok_and(|name| name == "BINARY"))
            else {
                continue;
            };
            (rows, seek_cost) = match (access, operator) {
                (Access::Key, EQUAL) => (rows.min(2.0), 1.0),
                (Access::Share(share), EQUAL) => (rows * share, (seek_cost * share).max(1.0)),
                (Access::Ordered, EQUAL) => (rows.min(4.0), seek_cost),
                (Access::Ordered, _) => (rows / 8.0, seek_cost),
                _ => (rows, seek_cost),
            };
            plan.extend([FIRST_COLUMN + column as u8, operator].map(char::from));
            used.push(index);
        }
        for (argument, index) in (1..).zip(used) {
            info.constraint_usage(index).set_argv_index(argument);
        }
        let wanted = || info.order_bys().map(|by| (by.column() as usize, by.is_order_by_desc()));
        let is_wanted = |order: &&[usize]| wanted().eq(order.iter().map(|column| (*column, false)));
        if let Some(order) = self.definition.orders.iter().position(is_wanted).filter(|_| rows > FEW_ROWS) {
            info.set_idx_num(order as c_int + 1);
            info.set_order_by_consumed(true);
        }
        info.set_idx_str(&plan);
        info.set_estimated_rows(rows.ceil() as i64);
        info.set_estimated_cost(rows + seek_cost);
        Ok(true)
    }

    fn open(&'vtab mut self) -> rusqlite::Result<Cursor<'vtab>> {
        Ok(Cursor {
            base: ffi::sqlite3_vtab_cursor::default(),
            scan: (self.definition.open)(&self.capture).into(),
            orders: self.definition.orders,
            row: None,
        })
    }
}

#[repr(C)]
struct Cursor<'a> {
    base: ffi::sqlite3_vtab_cursor,
    scan: std::cell::RefCell<Box<dyn Scan + 'a>>,
    orders: &'static [&'static [usize]],
    row: Option<i64>,
}

// SAFETY: the struct is `repr(C)` and starts with `sqlite3_vtab_cursor`, as the trait demands.
unsafe impl VTabCursor for Cursor<'_> {
    fn filter(&mut self, order: c_int, plan: Option<&str>, values: &Filters<'_>) -> rusqlite::Result<()> {
        self.row = None;
        // Nothing equals, precedes or follows NULL.
        if values.iter().any(|value| value == ValueRef::Null) {
            return Ok(());
        }
        let order = (order as usize).checked_sub(1).map_or(&[][..], |index| self.orders[index]);
        self.scan
            .get_mut()
            .start(&Filter { plan: plan.unwrap_or("").as_bytes(), values, order })
            .map_err(from_index)?;
        self.next()
    }

    fn next(&mut self) -> rusqlite::Result<()> {
        self.row = self.scan.get_mut().next().map_err(from_index)?;
        Ok(())
    }

    fn eof(&self) -> bool {
        self.row.is_none()
    }

    fn column(&self, context: &mut Context, column: c_int) -> rusqlite::Result<()> {
        let mut scan = self.scan.borrow_mut();
        if let Some(value) = scan.integer(column as usize) {
            return context.set_result(value);
        }
        context.set_result(ToSqlOutput::Borrowed(scan.cell(column as usize).map_err(from_index)?))
    }

    fn rowid(&self) -> rusqlite::Result<i64> {
        Ok(self.row.unwrap_or(0))
    }
}
