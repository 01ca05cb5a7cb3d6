//! Makes a table of SQL from one that `derive` stored.

use super::virtual_table::{Filter, Scan};
use rusqlite::types::ValueRef;
use std::ops::Range;
use tracedock_capture::{Capture, Result, SliceReader};
use tracedock_derive::{Derived, OperatorGroup, Rows};

/// What a column may read besides its row.
pub struct Reader<'a> {
    pub capture: &'a Capture,
    pub slices: SliceReader<'a>,
    pub derived: Derived,
    pub groups: Rows<OperatorGroup>,
    sentence: String,
}

impl Reader<'_> {
    /// For a text that is made for one cell.
    pub fn sentence(&mut self, text: String) -> ValueRef<'_> {
        self.sentence = text;
        self.sentence.as_str().into()
    }
}

pub type ReadCell<T> = for<'a, 'r> fn(&'r mut Reader<'a>, &T) -> Result<ValueRef<'r>>;

/// Declares a table as its columns, each with how it is read. `order` is `Key` or `Ordered` if the stored rows are sorted
/// by the first column.
macro_rules! stored_table {
    (
        $table:ident = $name:literal from $rows:ident $(sorted as $order:ident)?, $description:literal,
        |$reader:ident, $row:ident: $row_type:ty|
        $first:ident $first_type:ident: $first_value:expr $(, $column:ident $type:ident: $value:expr)* $(,)?
    ) => {
        pub static $table: $crate::sql::virtual_table::Definition = $crate::sql::virtual_table::Definition {
            name: $name,
            columns: concat!(
                stringify!($first), " ", stringify!($first_type) $(, ", ", stringify!($column), " ", stringify!($type))*
            ),
            description: $description,
            indexed: &[$((0, $crate::sql::virtual_table::Access::$order))?],
            orders: &[],
            rows: |capture| Derived::of(capture).map_or(1, |derived| derived.$rows(capture).count()),
            open: |capture| {
                #[allow(unused_variables, reason = "most columns read only their row")]
                const CELLS: &[$crate::sql::stored::ReadCell<$row_type>] =
                    &[|$reader, $row| Ok($first_value) $(, |$reader, $row| Ok($value))*];
                $crate::sql::stored::StoredScan::open(capture, Derived::$rows, CELLS)
            },
        };
    };
}
pub(super) use stored_table;

pub struct StoredScan<'a, T: 'static> {
    capture: &'a Capture,
    load: fn(&Derived, &Capture) -> Rows<T>,
    cells: &'static [ReadCell<T>],
    opened: Option<(Reader<'a>, Rows<T>)>,
    left: Range<u64>,
    current: Option<T>,
}

impl<'a, T> StoredScan<'a, T> {
    pub fn open(
        capture: &'a Capture,
        load: fn(&Derived, &Capture) -> Rows<T>,
        cells: &'static [ReadCell<T>],
    ) -> Box<dyn Scan + 'a> {
        Box::new(Self { capture, load, cells, opened: None, left: 0..0, current: None })
    }
}

impl<T> Scan for StoredScan<'_, T> {
    fn start(&mut self, filter: &Filter) -> Result<()> {
        let capture = self.capture;
        let (_, rows) = match &mut self.opened {
            Some(opened) => opened,
            None => {
                let derived = Derived::of(capture)?;
                let rows = (self.load)(&derived, capture);
                let groups = derived.operator_groups(capture);
                self.opened.insert((
                    Reader { capture, slices: capture.slices(), derived, groups, sentence: String::new() },
                    rows,
                ))
            }
        };
        // Only a sorted table is given constraints.
        let keys = filter.range(0);
        self.left = if keys == (i64::MIN..i64::MAX) {
            0..rows.count()
        } else {
            rows.first_from(keys.start)?..rows.first_from(keys.end)?
        };
        Ok(())
    }

    fn next(&mut self) -> Result<Option<i64>> {
        let (Some((_, rows)), Some(row)) = (&mut self.opened, self.left.next()) else { return Ok(None) };
        self.current = Some(rows.get(row)?);
        Ok(Some(row as i64))
    }

    fn cell(&mut self, column: usize) -> Result<ValueRef<'_>> {
        match (&mut self.opened, &self.current, self.cells.get(column)) {
            (Some((reader, _)), Some(row), Some(read)) => read(reader, row),
            _ => Ok(ValueRef::Null),
        }
    }
}
