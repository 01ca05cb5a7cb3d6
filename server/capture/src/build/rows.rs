//! The rows in which events wait until they are sorted.

use crate::role::Role;

/// Time, order among equal times, duration or value, name with operation and flags, category, arguments, scope.
pub const COLUMNS: usize = 7;
pub type Row = [i64; COLUMNS];

pub const BEGIN: i64 = 0;
pub const END: i64 = 1;
pub const COMPLETE: i64 = 2;
pub const LINK: i64 = 3;

/// The operation, the flags and the name of a row.
#[inline(always)]
pub fn unpack(cell: i64) -> (i64, i64, i64) {
    (cell & 3, cell >> 2 & ((1 << Role::FLAG_BITS) - 1), cell >> (2 + Role::FLAG_BITS))
}

#[inline(always)]
pub fn pack(operation: i64, flags: i64, name: i64) -> i64 {
    operation | flags << 2 | name << (2 + Role::FLAG_BITS)
}

/// Which slice a flow event that stands alone belongs to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    Enclosing = 1,
    Next = 2,
}

/// The binding of a link to the slice event just before it.
pub const ATTACHED: i64 = 0;
/// In place of a flow role: the slice is a draw or dispatch.
pub const SAMPLE_ROLE: i64 = -1;
