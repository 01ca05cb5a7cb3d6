//! Structs that are stored as the rows of a table of integers.

use std::path::Path;
use std::sync::Arc;
use tracedock_capture::{IndexError, Jank, Result, StringId};
use tracedock_store::{SegmentWriter, Table, TableWriter};

pub(crate) trait Cell: Sized {
    fn to_cell(self) -> i64;
    /// `None` if no value is stored as this cell.
    fn from_cell(cell: i64) -> Option<Self>;
}

impl Cell for i64 {
    fn to_cell(self) -> i64 {
        self
    }

    fn from_cell(cell: i64) -> Option<Self> {
        Some(cell)
    }
}

macro_rules! unsigned_cells {
    ($($unsigned:ty),*) => {$(
        impl Cell for $unsigned {
            fn to_cell(self) -> i64 {
                self as i64
            }

            fn from_cell(cell: i64) -> Option<Self> {
                cell.try_into().ok()
            }
        }
    )*};
}
unsigned_cells!(u64, usize);

impl Cell for bool {
    fn to_cell(self) -> i64 {
        self.into()
    }

    fn from_cell(cell: i64) -> Option<Self> {
        Some(cell != 0)
    }
}

/// A number that is not negative has a cell that is not.
impl Cell for f64 {
    fn to_cell(self) -> i64 {
        (self + 0.0).to_bits() as i64
    }

    fn from_cell(cell: i64) -> Option<Self> {
        Some(Self::from_bits(cell as u64))
    }
}

impl Cell for Jank {
    fn to_cell(self) -> i64 {
        self as i64
    }

    fn from_cell(cell: i64) -> Option<Self> {
        Self::ALL.get(cell as usize).copied()
    }
}

impl Cell for StringId {
    fn to_cell(self) -> i64 {
        StringId::to_cell(Some(self))
    }

    fn from_cell(cell: i64) -> Option<Self> {
        StringId::from_cell(cell)
    }
}

/// For values that are never negative. `None` lies next to them, which keeps the column narrow.
impl<T: Cell> Cell for Option<T> {
    fn to_cell(self) -> i64 {
        self.map_or(-1, T::to_cell)
    }

    fn from_cell(cell: i64) -> Option<Self> {
        if cell < 0 { Some(None) } else { T::from_cell(cell).map(Some) }
    }
}

/// Declares an enum that can be a cell, and whose variants each have a code for SQL.
macro_rules! coded_enum {
    ($(#[$meta:meta])* $visibility:vis enum $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $code:literal,)* }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility enum $name {
            $($(#[$variant_meta])* $variant,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            #[allow(dead_code, reason = "not every such enum reaches SQL")]
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $code,)*
                }
            }
        }

        impl $crate::rows::Cell for $name {
            fn to_cell(self) -> i64 {
                self as i64
            }

            fn from_cell(cell: i64) -> Option<Self> {
                Self::ALL.get(cell as usize).copied()
            }
        }
    };
}
pub(crate) use coded_enum;

pub(crate) trait Row<const N: usize>: Sized {
    fn to_cells(&self) -> [i64; N];
    fn from_cells(cells: [i64; N]) -> Result<Self>;
}

/// Declares a struct that is a `Row`, with a column for each field.
macro_rules! stored_row {
    ($(#[$meta:meta])* $visibility:vis struct $name:ident { $($(#[$field_meta:meta])* pub $field:ident: $type:ty,)* }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq)]
        $visibility struct $name {
            $($(#[$field_meta])* pub $field: $type,)*
        }

        impl $name {
            pub(crate) const COLUMNS: usize = [$(stringify!($field)),*].len();
        }

        impl $crate::rows::Row<{ $name::COLUMNS }> for $name {
            #[inline]
            fn to_cells(&self) -> [i64; $name::COLUMNS] {
                [$($crate::rows::Cell::to_cell(self.$field)),*]
            }

            #[inline]
            fn from_cells([$($field),*]: [i64; $name::COLUMNS]) -> tracedock_capture::Result<Self> {
                Ok(Self { $($field: $crate::rows::Cell::from_cell($field).ok_or_else($crate::rows::damaged)?),* })
            }
        }
    };
}
pub(crate) use stored_row;

pub(crate) fn damaged() -> IndexError {
    IndexError::Damaged("a derived table holds a value that means nothing")
}

/// Reads the rows of a derived table.
pub struct Rows<T> {
    table: Box<dyn AnyTable<T>>,
    count: u64,
}

/// Hides the number of columns.
trait AnyTable<T> {
    fn get(&mut self, row: u64) -> Result<T>;
    fn first_from(&mut self, key: i64) -> Result<u64>;
}

impl<T: Row<N>, const N: usize> AnyTable<T> for Table<N> {
    fn get(&mut self, row: u64) -> Result<T> {
        T::from_cells(self.row(row)?)
    }

    fn first_from(&mut self, key: i64) -> Result<u64> {
        self.lower_bound(key)
    }
}

impl<T> Rows<T> {
    pub(crate) fn new<const N: usize>(table: Table<N>) -> Self
    where
        T: Row<N>,
    {
        Self { count: table.rows(), table: Box::new(table) }
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn get(&mut self, row: u64) -> Result<T> {
        self.table.get(row)
    }

    /// The first row whose first field is at least `key`. It needs a table that is sorted by that field.
    pub fn first_from(&mut self, key: i64) -> Result<u64> {
        self.table.first_from(key)
    }

    pub fn iter(&mut self) -> impl Iterator<Item = Result<T>> {
        (0..self.count).map(|row| self.get(row))
    }

    /// The row whose first field is this id of a slice or sample, in a table that is sorted by that field.
    pub fn by_id(&mut self, id: u64) -> Result<Option<T>> {
        let row = self.first_from(id as i64)?;
        if row < self.first_from(id as i64 + 1)? { self.get(row).map(Some) } else { Ok(None) }
    }
}

/// A table that a later pass of the same import reads, and that is then dropped.
pub(crate) struct ScratchTable<const N: usize> {
    segment: SegmentWriter,
    table: TableWriter<N>,
}

impl<const N: usize> ScratchTable<N> {
    pub fn new(scratch: &Path) -> Result<Self> {
        Ok(Self {
            segment: SegmentWriter::new(0, tempfile::tempfile_in(scratch)?),
            table: TableWriter::default(),
        })
    }

    /// Returns the row's number.
    #[inline]
    pub fn push(&mut self, row: &impl Row<N>) -> u64 {
        self.table.push(row.to_cells(), &mut self.segment);
        self.table.rows() - 1
    }

    pub fn finish<T: Row<N>>(mut self) -> Result<Rows<T>> {
        let table = self.table.finish(&mut self.segment);
        Ok(Rows::new(Table::new(Arc::new(self.segment.into_scratch()?), table)))
    }
}

/// Visits one stream of sorted rows, until the visitor fails.
#[inline]
pub(crate) fn visit_sorted<T: Row<N>, const N: usize>(
    sorted: &tracedock_capture::Sorted<N>,
    stream: usize,
    mut visit: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let mut outcome = Ok(());
    sorted.merge(&[stream], |_, cells| {
        if outcome.is_ok() {
            outcome = T::from_cells(cells).and_then(&mut visit);
        }
    })?;
    outcome
}
