//! Reads protobuf fields in place. The messages that a trace has millions of are read with this, since
//! prost would allocate for each.

use tracedock_shared::varint;

#[derive(Debug, Clone, Copy, Default)]
pub struct Field<'a> {
    pub number: u32,
    /// The value of a number; 0 for bytes.
    pub int: u64,
    /// The value of a string or message; empty for a number.
    pub bytes: &'a [u8],
    is_bytes: bool,
}

impl<'a> Field<'a> {
    pub fn int64(self) -> i64 {
        self.int as i64
    }

    pub fn double(self) -> f64 {
        f64::from_bits(self.int)
    }

    /// The values of a repeated integer, packed or not.
    fn numbers(self, is_fixed: bool) -> impl Iterator<Item = u64> + 'a {
        let mut packed = self.bytes;
        let next = move || match is_fixed {
            true => varint::read_array(&mut packed).map(u64::from_le_bytes),
            false => varint::read(&mut packed),
        };
        (!self.is_bytes).then_some(self.int).into_iter().chain(std::iter::from_fn(next))
    }
}

/// Ends early at a malformed field, and then `is_whole` is false.
#[derive(Clone)]
pub struct Fields<'a> {
    rest: &'a [u8],
}

pub fn fields(message: &[u8]) -> Fields<'_> {
    Fields { rest: message }
}

pub fn repeated(message: &[u8], number: u32) -> impl Iterator<Item = Field<'_>> {
    fields(message).filter(move |field| field.number == number)
}

pub fn varints(message: &[u8], number: u32) -> impl Iterator<Item = u64> {
    repeated(message, number).flat_map(|field| field.numbers(false))
}

pub fn fixed64s(message: &[u8], number: u32) -> impl Iterator<Item = u64> {
    repeated(message, number).flat_map(|field| field.numbers(true))
}

impl Fields<'_> {
    pub fn is_whole(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn remaining(&self) -> usize {
        self.rest.len()
    }
}

impl<'a> Iterator for Fields<'a> {
    type Item = Field<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Field<'a>> {
        let mut rest = self.rest;
        let tag = u32::try_from(varint::read(&mut rest)?).ok().filter(|tag| *tag >= 8)?;
        let mut field = Field { number: tag >> 3, ..Field::default() };
        match tag & 7 {
            0 => field.int = varint::read(&mut rest)?,
            2 => (field.bytes, field.is_bytes) = (varint::read_bytes(&mut rest)?, true),
            1 => field.int = u64::from_le_bytes(varint::read_array(&mut rest)?),
            5 => field.int = u32::from_le_bytes(varint::read_array(&mut rest)?).into(),
            _ => return None,
        }
        self.rest = rest;
        Some(field)
    }
}
