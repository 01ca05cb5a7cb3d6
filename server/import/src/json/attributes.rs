//! The typed attributes among the arguments of PyTorch's events.

use super::scanner::Raw;
use crate::pytorch::{element_bytes, has_flops};
use tracedock_capture::{Attribute, CaptureBuilder};

/// Each as its text. They are picked out while the event is scanned, which happens on all cores.
#[derive(Default)]
pub struct RawAttributes<'a> {
    /// A kernel's grid, a copy's bytes, or an operator's shapes.
    size: Option<(Size, Raw<'a>)>,
    block: Raw<'a>,
    data_type: Raw<'a>,
    is_collective: bool,
    pub memory: MemoryReport,
}

/// What a `[memory]` instant says of the allocator.
#[derive(Default)]
pub struct MemoryReport {
    pub is_on_host: bool,
    pub device: Option<u16>,
    pub allocated: Option<i64>,
    pub reserved: Option<i64>,
    pub address: Option<i64>,
    /// Negative where a block is freed.
    pub bytes: Option<i64>,
}

#[derive(Clone, Copy)]
enum Size {
    Grid,
    Bytes,
    Shapes,
}

fn write_extent(list: Raw, attribute: fn(u8) -> Attribute, builder: &mut CaptureBuilder) {
    let numbers = list.0.split(|byte| !byte.is_ascii_digit()).filter(|digits| !digits.is_empty());
    for (axis, digits) in (0..3).zip(numbers) {
        let size = digits
            .iter()
            .fold(0_i64, |size, digit| size.saturating_mul(10).saturating_add((digit - b'0').into()));
        builder.args.attribute(attribute(axis), size);
    }
}

fn write_text(text: &[u8], attribute: Attribute, builder: &mut CaptureBuilder) {
    if !text.is_empty() {
        let text = builder.intern(text);
        builder.args.text_attribute(attribute, text);
    }
}

/// Shapes are matched as text, so a file that was indented or minified gets the spacing that PyTorch writes.
#[inline]
fn write_shapes(shapes: &[u8], builder: &mut CaptureBuilder) {
    let is_indented = shapes.get(1).is_some_and(u8::is_ascii_whitespace);
    let is_minified = memchr::memchr(b',', shapes).is_some_and(|comma| shapes.get(comma + 1) != Some(&b' '));
    if is_indented || is_minified {
        let spaced = String::from_utf8_lossy(shapes).replace(char::is_whitespace, "").replace(',', ", ");
        write_text(spaced.as_bytes(), Attribute::Shapes, builder);
    } else {
        write_text(shapes, Attribute::Shapes, builder);
    }
}

/// Only the operators whose FLOPs depend on them get these, since other operators' scalars are too many to intern.
fn write_parameters(args: Raw, builder: &mut CaptureBuilder) {
    for (key, value) in args.members() {
        match key {
            b"Concrete Inputs" => write_text(value.0, Attribute::Scalars, builder),
            b"Input Strides" => write_text(value.0, Attribute::Strides, builder),
            _ => {}
        }
    }
}

#[cold]
fn write_collective(args: Raw, builder: &mut CaptureBuilder) {
    let mut elements = None;
    let mut element_size = None;
    for (key, value) in args.members() {
        match (key, value.integer()) {
            (b"Collective name", _) => write_text(value.bare(), Attribute::Collective, builder),
            (b"Process Group Name", _) => write_text(value.bare(), Attribute::Group, builder),
            (b"Group size", Some(size)) => builder.args.attribute(Attribute::GroupSize, size),
            (b"In msg nelems", count) => elements = count,
            (b"dtype", _) => {
                element_size = element_bytes(&value.string());
                write_text(value.bare(), Attribute::DataType, builder);
            }
            _ => {}
        }
    }
    if let Some((elements, size)) = elements.zip(element_size) {
        builder.args.attribute(Attribute::Bytes, elements.saturating_mul(size));
    }
}

impl<'a> RawAttributes<'a> {
    #[inline(always)]
    pub fn see(&mut self, key: &[u8], value: Raw<'a>) {
        match key {
            b"grid" => self.size = Some((Size::Grid, value)),
            b"bytes" => self.size = Some((Size::Bytes, value)),
            b"Input Dims" | b"Input dims" => self.size = Some((Size::Shapes, value)),
            b"block" => self.block = value,
            b"Input type" => self.data_type = value,
            b"Collective name" | b"Process Group Name" => self.is_collective = true,
            b"Device Type" => self.memory.is_on_host = value.integer() == Some(0),
            b"Device Id" => self.memory.device = value.integer().and_then(|id| id.try_into().ok()),
            b"Total Allocated" => self.memory.allocated = value.integer(),
            b"Total Reserved" => self.memory.reserved = value.integer(),
            b"Addr" => self.memory.address = value.integer(),
            b"Bytes" => self.memory.bytes = value.integer(),
            _ => {}
        }
    }

    #[inline(always)]
    pub fn write(&self, name: &[u8], args: Raw, builder: &mut CaptureBuilder) {
        if self.is_collective {
            write_collective(args, builder);
        }
        let Some((kind, size)) = self.size else { return };
        match (kind, size.0) {
            (Size::Grid, _) => {
                write_extent(size, Attribute::GridBlocks, builder);
                write_extent(self.block, Attribute::Block, builder);
            }
            (Size::Bytes, _) => {
                if let Some(bytes) = size.integer() {
                    builder.args.attribute(Attribute::Bytes, bytes);
                }
            }
            (Size::Shapes, b"[]") => {}
            (Size::Shapes, shapes) => {
                write_shapes(shapes, builder);
                write_text(self.data_type.0, Attribute::InputTypes, builder);
                if has_flops(name) {
                    write_parameters(args, builder);
                }
            }
        }
        // An operator has a list of types, of which the first is taken.
        let first_type = self.data_type.0.split(|byte| *byte == b'"').nth(1);
        if !self.is_collective {
            write_text(first_type.unwrap_or_default(), Attribute::DataType, builder);
        }
    }
}
