//! The arguments of events. They stay packed until someone asks.

use crate::attributes::{Attribute, Attributes};
use crate::strings::StringId;
use std::fmt;
use tracedock_shared::varint;
use tracedock_store::{IndexError, Result};
use tracedock_store::{Segment, SegmentWriter};

const INT: u64 = 0;
const REAL: u64 = 1;
const TEXT: u64 = 2;
const INTERNED: u64 = 3;
const JSON: u64 = 4;
/// Its key is the code of an `Attribute`, and it is no argument.
const ATTRIBUTE: u64 = 5;
const TYPE_BITS: u64 = 3;

const CUT: IndexError = IndexError::Damaged("an argument is cut off");

/// One event's packed arguments. The default is none.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ArgsId(pub(crate) i64);

impl ArgsId {
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum ArgValue {
    Int(i64),
    Real(f64),
    Text(String),
    Null,
}

impl fmt::Display for ArgValue {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(value) => value.fmt(out),
            Self::Real(value) => value.fmt(out),
            Self::Text(value) => value.fmt(out),
            Self::Null => out.write_str("null"),
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Arg {
    pub key: String,
    pub value: ArgValue,
}

/// Collects one event's arguments at a time; `finish` closes the set.
pub struct ArgsWriter {
    pub(crate) segment: SegmentWriter,
    set: Vec<u8>,
}

impl ArgsWriter {
    pub(crate) fn new(segment: SegmentWriter) -> Self {
        Self { segment, set: Vec::new() }
    }

    #[inline]
    fn key(&mut self, key: StringId, value_type: u64) {
        varint::write(&mut self.set, (StringId::to_cell(Some(key)) as u64) << TYPE_BITS | value_type);
    }

    #[inline]
    pub fn int(&mut self, key: StringId, value: i64) {
        self.key(key, INT);
        varint::write_signed(&mut self.set, value);
    }

    pub fn real(&mut self, key: StringId, value: f64) {
        self.key(key, REAL);
        self.set.extend(value.to_le_bytes());
    }

    pub fn text(&mut self, key: StringId, value: &[u8]) {
        self.key(key, TEXT);
        varint::write_bytes(&mut self.set, value);
    }

    pub fn interned(&mut self, key: StringId, value: StringId) {
        self.key(key, INTERNED);
        varint::write(&mut self.set, StringId::to_cell(Some(value)) as u64);
    }

    /// Read back as one argument for each leaf, `key.member[0]`, or as text if it is not valid JSON.
    pub fn json(&mut self, key: StringId, value: &[u8]) {
        self.key(key, JSON);
        varint::write_bytes(&mut self.set, value);
    }

    #[inline]
    pub fn attribute(&mut self, attribute: Attribute, value: i64) {
        varint::write(&mut self.set, attribute.to_code() << TYPE_BITS | ATTRIBUTE);
        varint::write_signed(&mut self.set, value);
    }

    #[inline]
    pub fn text_attribute(&mut self, attribute: Attribute, value: StringId) {
        self.attribute(attribute, StringId::to_cell(Some(value)));
    }

    #[inline]
    pub fn finish(&mut self) -> ArgsId {
        if self.set.is_empty() {
            return ArgsId::default();
        }
        let start = self.segment.append_with(|out| varint::write_bytes(out, &self.set));
        self.set.clear();
        ArgsId(start as i64 + 1)
    }
}

fn type_of(header: u64) -> u64 {
    header & ((1 << TYPE_BITS) - 1)
}

/// A value as it is stored.
pub(crate) enum PackedValue<'a> {
    Int(i64),
    Real(f64),
    Interned(Option<StringId>),
    Text(&'a [u8]),
    Json(&'a [u8]),
}

/// The keys and values of one set. Nothing is allocated.
pub(crate) struct PackedArgs<'a>(&'a [u8]);

impl<'a> PackedArgs<'a> {
    #[inline]
    pub fn of(segment: &'a Segment, id: ArgsId) -> Result<Self> {
        Ok(Self(if id.is_empty() { &[] } else { segment.prefixed_bytes(id.0 as u64 - 1)? }))
    }

    #[inline]
    pub fn next_arg(&mut self) -> Result<Option<(Option<StringId>, PackedValue<'a>)>> {
        let input = &mut self.0;
        while !input.is_empty() {
            let header = varint::read(input).ok_or(CUT)?;
            let value = match type_of(header) {
                INT | ATTRIBUTE => PackedValue::Int(varint::read_signed(input).ok_or(CUT)?),
                REAL => PackedValue::Real(f64::from_le_bytes(varint::read_array(input).ok_or(CUT)?)),
                INTERNED => {
                    PackedValue::Interned(StringId::from_cell(varint::read(input).ok_or(CUT)? as i64))
                }
                JSON => PackedValue::Json(varint::read_bytes(input).ok_or(CUT)?),
                _ => PackedValue::Text(varint::read_bytes(input).ok_or(CUT)?),
            };
            if type_of(header) != ATTRIBUTE {
                return Ok(Some((StringId::from_cell((header >> TYPE_BITS) as i64), value)));
            }
        }
        Ok(None)
    }
}

/// Skips the arguments without decoding them.
pub(crate) fn unpack_attributes(segment: &Segment, id: ArgsId, out: &mut Attributes) -> Result<()> {
    if id.is_empty() {
        return Ok(());
    }
    let input = &mut segment.prefixed_bytes(id.0 as u64 - 1)?;
    while !input.is_empty() {
        let header = varint::read(input).ok_or(CUT)?;
        match type_of(header) {
            ATTRIBUTE => {
                let attribute = Attribute::from_code(header >> TYPE_BITS).ok_or(CUT)?;
                out.set(attribute, varint::read_signed(input).ok_or(CUT)?);
            }
            INT | INTERNED => _ = varint::read(input).ok_or(CUT)?,
            REAL => _ = varint::read_array::<8>(input).ok_or(CUT)?,
            _ => _ = varint::read_bytes(input).ok_or(CUT)?,
        }
    }
    Ok(())
}
