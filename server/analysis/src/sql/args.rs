//! The table `args` and the function `extract_arg`. A set's id is that of its slice.

use super::guard::from_index;
use super::virtual_table::{Access, Definition, Filter, Scan, int, real, text};
use rusqlite::Connection;
use rusqlite::functions::FunctionFlags;
use rusqlite::types::{Value, ValueRef};
use std::cell::RefCell;
use std::ops::Range;
use std::sync::Arc;
use tracedock_capture::{ArgReader, ArgRef, ArgValueRef, Capture, Result};
use xxhash_rust::xxh3::xxh3_64;

const SET: usize = 0;
const KEY: usize = 1;
/// What the planner is told. With a key, a scan still looks at every set.
const ARGS_PER_SET: u64 = 8;

pub static ARGS: Definition = Definition {
    name: "args",
    columns: "arg_set_id INT, key TEXT, int_value INT, real_value REAL, string_value TEXT",
    description: "The arguments of slices. extract_arg(arg_set_id, key) reads one.",
    indexed: &[(SET, Access::Key), (KEY, Access::Share(1.0 / ARGS_PER_SET as f64))],
    orders: &[&[SET]],
    rows: |capture| ARGS_PER_SET * capture.slice_count(),
    open: |capture| {
        Box::new(ArgsScan {
            capture,
            reader: ArgReader::default(),
            key: None,
            sets: 0..0,
            set: 0,
            args: Vec::new(),
        })
    },
};

pub fn register_extract_arg(connection: &Connection, capture: Arc<Capture>) -> rusqlite::Result<()> {
    let reader = RefCell::new(ArgReader::default());
    connection.create_scalar_function("extract_arg", 2, FunctionFlags::SQLITE_DETERMINISTIC, move |call| {
        let (ValueRef::Integer(set), Ok(key)) = (call.get_raw(0), call.get_raw(1).as_str()) else {
            return Ok(Value::Null);
        };
        let mut found = Vec::new();
        reader.borrow_mut().read(&capture, set as u64, Some(key), &mut found).map_err(from_index)?;
        Ok(match found.pop().map(|arg| arg.value) {
            Some(ArgValueRef::Int(value)) => value.into(),
            Some(ArgValueRef::Real(value)) => value.into(),
            Some(ArgValueRef::Text(value)) => value.into_owned().into(),
            Some(ArgValueRef::Null) | None => Value::Null,
        })
    })
}

struct ArgsScan<'a> {
    capture: &'a Capture,
    reader: ArgReader,
    key: Option<String>,
    sets: Range<u64>,
    set: u64,
    /// What is left of the set, the current one last.
    args: Vec<ArgRef<'a>>,
}

impl Scan for ArgsScan<'_> {
    fn start(&mut self, filter: &Filter) -> Result<()> {
        self.sets = filter.ids(SET, self.capture.slice_count());
        let key = filter.text(KEY);
        if self.key.as_deref() != key {
            self.key = key.map(str::to_owned);
        }
        self.args.clear();
        Ok(())
    }

    fn next(&mut self) -> Result<Option<i64>> {
        self.args.pop();
        loop {
            if let Some(arg) = self.args.last() {
                // It must be the same with and without a key, where the place in the set is not known.
                return Ok(Some((xxh3_64(arg.key.as_bytes()) ^ self.set).cast_signed()));
            }
            let Some(set) = self.sets.next() else { return Ok(None) };
            self.set = set;
            self.reader.read(self.capture, set, self.key.as_deref(), &mut self.args)?;
            self.args.reverse();
        }
    }

    fn cell(&mut self, column: usize) -> Result<ValueRef<'_>> {
        let Some(arg) = self.args.last() else { return Ok(ValueRef::Null) };
        Ok(match (column, &arg.value) {
            (SET, _) => int(Some(self.set)),
            (KEY, _) => text(Some(&arg.key)),
            (2, ArgValueRef::Int(value)) => int(Some(*value)),
            (3, ArgValueRef::Real(value)) => real(*value),
            (4, ArgValueRef::Text(value)) => text(Some(value)),
            _ => ValueRef::Null,
        })
    }
}
