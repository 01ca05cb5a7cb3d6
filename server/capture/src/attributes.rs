//! What importers pick out of an event's arguments, in types that are the same for every format.

use crate::jank::Jank;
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
    /// What a copy or fill moved, a collective's input message, or what an allocation took: negative where it frees.
    Bytes,
    /// The dimensions of an operator's inputs, as JSON lists: `[[8, 512], [512]]`.
    Shapes,
    /// The data type of an operator's first input, or of a collective's message.
    DataType,
    /// The name of a collective's process group.
    Group,
    /// The number of ranks in that group.
    GroupSize,
    /// What a collective does: `allreduce`.
    Collective,
    /// The data types of all of an operator's inputs, as a JSON list.
    InputTypes,
    /// The values of its inputs that are no tensors, as a JSON list.
    Scalars,
    /// The strides of its inputs, listed as their shapes are.
    Strides,
    /// Where an allocation's block starts.
    Address,
    /// The index of an allocation's GPU.
    Device,
    /// The number that an actual frame shares with its expectation.
    FrameToken,
    /// A frame's place in `Jank::ALL`.
    Jank,
    /// The system's own words for why a frame was late.
    JankType,
    /// The name of the layer that an app drew a frame for.
    Layer,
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
            Self::GroupSize => 13,
            Self::Collective => 14,
            Self::InputTypes => 15,
            Self::Scalars => 16,
            Self::Strides => 17,
            Self::Address => 18,
            Self::Device => 19,
            Self::FrameToken => 20,
            Self::Jank => 21,
            Self::JankType => 22,
            Self::Layer => 23,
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
            13 => Self::GroupSize,
            14 => Self::Collective,
            15 => Self::InputTypes,
            16 => Self::Scalars,
            17 => Self::Strides,
            18 => Self::Address,
            19 => Self::Device,
            20 => Self::FrameToken,
            21 => Self::Jank,
            22 => Self::JankType,
            23 => Self::Layer,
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
    pub group_size: Option<i64>,
    pub collective: Option<StringId>,
    pub input_types: Option<StringId>,
    pub scalars: Option<StringId>,
    pub strides: Option<StringId>,
    pub address: Option<i64>,
    pub device: Option<i64>,
    pub frame_token: Option<i64>,
    pub jank: Option<Jank>,
    pub jank_type: Option<StringId>,
    pub layer: Option<StringId>,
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
            Attribute::GroupSize => self.group_size = Some(value),
            Attribute::Collective => self.collective = StringId::from_cell(value),
            Attribute::InputTypes => self.input_types = StringId::from_cell(value),
            Attribute::Scalars => self.scalars = StringId::from_cell(value),
            Attribute::Strides => self.strides = StringId::from_cell(value),
            Attribute::Address => self.address = Some(value),
            Attribute::Device => self.device = Some(value),
            Attribute::FrameToken => self.frame_token = Some(value),
            Attribute::Jank => self.jank = Jank::ALL.get(value as usize).copied(),
            Attribute::JankType => self.jank_type = StringId::from_cell(value),
            Attribute::Layer => self.layer = StringId::from_cell(value),
        }
    }
}
