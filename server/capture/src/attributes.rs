//! What importers pick out of an event's arguments, in types that are the same for every format.

use crate::strings::StringId;

/// One number or text that an importer can state about a slice.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Attribute {
    /// A launch's grid along an axis from 0 to 2, counted in blocks.
    GridBlocks(u8),
    /// The same counted in threads, as ROCm and OpenCL do.
    GridThreads(u8),
    /// The threads of a block along an axis.
    Block(u8),
    /// What a copy or fill moved.
    Bytes,
    /// The dimensions of an operator's inputs, as JSON lists: `[[8, 512], [512]]`.
    Shapes,
    /// The data type of an operator's first input, or of a collective's message.
    DataType,
    /// The name of a collective's process group.
    Group,
}

impl Attribute {
    pub(crate) fn to_code(self) -> u64 {
        match self {
            Self::GridBlocks(axis) => u64::from(axis.min(2)),
            Self::GridThreads(axis) => 3 + u64::from(axis.min(2)),
            Self::Block(axis) => 6 + u64::from(axis.min(2)),
            Self::Bytes => 9,
            Self::Shapes => 10,
            Self::DataType => 11,
            Self::Group => 12,
        }
    }

    pub(crate) fn from_code(code: u64) -> Option<Self> {
        let axis = (code % 3) as u8;
        Some(match code {
            0..3 => Self::GridBlocks(axis),
            3..6 => Self::GridThreads(axis),
            6..9 => Self::Block(axis),
            9 => Self::Bytes,
            10 => Self::Shapes,
            11 => Self::DataType,
            12 => Self::Group,
            _ => return None,
        })
    }
}

/// A size along up to three axes.
pub type Extent = [Option<i64>; 3];

/// All that was stated about one slice.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Attributes {
    pub grid_blocks: Extent,
    pub grid_threads: Extent,
    pub block: Extent,
    pub bytes: Option<i64>,
    pub shapes: Option<StringId>,
    pub data_type: Option<StringId>,
    pub group: Option<StringId>,
}

impl Attributes {
    /// The value of a text is its string's cell.
    pub(crate) fn set(&mut self, attribute: Attribute, value: i64) {
        match attribute {
            Attribute::GridBlocks(axis) => self.grid_blocks[usize::from(axis)] = Some(value),
            Attribute::GridThreads(axis) => self.grid_threads[usize::from(axis)] = Some(value),
            Attribute::Block(axis) => self.block[usize::from(axis)] = Some(value),
            Attribute::Bytes => self.bytes = Some(value),
            Attribute::Shapes => self.shapes = StringId::from_cell(value),
            Attribute::DataType => self.data_type = StringId::from_cell(value),
            Attribute::Group => self.group = StringId::from_cell(value),
        }
    }
}
