//! Stats: the named values of a plane or an event.

use crate::wire::fields;
use crate::xla::Details;
use foldhash::HashMap;
use tracedock_capture::{CaptureBuilder, SliceKind, StringId};

#[derive(Debug, Clone, Copy)]
pub enum StatValue<'a> {
    Int(i64),
    Real(f64),
    Text(&'a [u8]),
    Interned(StringId),
    /// The id of the stat whose name is the value.
    Reference(u64),
    /// Bytes, such as a compiled program with its source paths, or nothing.
    Opaque,
}

#[derive(Debug, Clone, Copy)]
pub struct Stat<'a> {
    pub id: u64,
    pub value: StatValue<'a>,
}

impl<'a> Stat<'a> {
    pub fn decode(message: &'a [u8]) -> Self {
        let mut stat = Self { id: 0, value: StatValue::Opaque };
        for field in fields(message) {
            match field.number {
                1 => stat.id = field.int,
                2 => stat.value = StatValue::Real(field.double()),
                3 | 4 => stat.value = StatValue::Int(field.int64()),
                5 => stat.value = StatValue::Text(field.bytes),
                7 => stat.value = StatValue::Reference(field.int),
                _ => {}
            }
        }
        stat
    }

    /// For a stat that outlasts its bytes.
    pub fn interned(self, builder: &mut CaptureBuilder) -> Stat<'static> {
        let value = match self.value {
            StatValue::Text(text) => StatValue::Interned(builder.intern(text)),
            StatValue::Int(value) => StatValue::Int(value),
            StatValue::Real(value) => StatValue::Real(value),
            StatValue::Interned(text) => StatValue::Interned(text),
            StatValue::Reference(id) => StatValue::Reference(id),
            StatValue::Opaque => StatValue::Opaque,
        };
        Stat { id: self.id, value }
    }
}

impl<'a> StatValue<'a> {
    pub fn int(self) -> Option<i64> {
        if let Self::Int(value) = self { Some(value) } else { None }
    }

    /// Empty for a number.
    pub fn text(self, builder: &'a CaptureBuilder) -> &'a [u8] {
        match self {
            Self::Text(text) => text,
            Self::Interned(text) => builder.string(text).as_bytes(),
            _ => &[],
        }
    }

    pub fn string_id(self, builder: &mut CaptureBuilder) -> Option<StringId> {
        match self {
            Self::Text(text) => Some(builder.intern(text)),
            Self::Interned(text) => Some(text),
            _ => None,
        }
    }
}

/// What the importer does with a stat of an event, apart from keeping it as an argument.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum StatUse {
    None,
    Correlation,
    Details(SliceKind),
    StepNumber,
    Internal,
    Module,
    Instruction,
    Scope,
    FrameworkOperator,
    GraphNode,
    Shapes,
    Allocator,
    BytesAllocated,
    BlockAddress,
    BlockBytes,
}

impl StatUse {
    fn of(name: &str) -> Self {
        match name {
            "correlation_id" => Self::Correlation,
            "step_num" => Self::StepNumber,
            "_src" | "_p" | "_c" => Self::Internal,
            "hlo_module" => Self::Module,
            "hlo_op" => Self::Instruction,
            "name" => Self::Scope,
            "tf_op" | "level 0" => Self::FrameworkOperator,
            "cuda_graph_node_id" => Self::GraphNode,
            "shape" => Self::Shapes,
            "allocator_name" => Self::Allocator,
            "addr" => Self::BlockAddress,
            "allocation_bytes" => Self::BlockBytes,
            "bytes_allocated" => Self::BytesAllocated,
            _ => Details::kind_of_stat(name.as_bytes()).map_or(Self::None, Self::Details),
        }
    }
}

/// The names of one plane's stats.
#[derive(Default)]
pub struct StatNames {
    names: HashMap<u64, StringId>,
    /// The argument's key. Most names are only ever values, and need none.
    keys: HashMap<u64, (StringId, StatUse)>,
}

impl StatNames {
    pub fn insert(&mut self, id: u64, name: StringId) {
        self.names.insert(id, name);
    }

    pub fn count(&self) -> usize {
        self.names.len()
    }

    pub fn name(&self, id: u64) -> Option<StringId> {
        self.names.get(&id).copied()
    }

    pub fn key(&mut self, id: u64, builder: &mut CaptureBuilder) -> Option<(StringId, StatUse)> {
        if let Some(key) = self.keys.get(&id) {
            return Some(*key);
        }
        let name = builder.string(self.name(id)?);
        let stat_use = StatUse::of(name);
        let key = builder.intern(format!("args.{name}"));
        self.keys.insert(id, (key, stat_use));
        Some((key, stat_use))
    }

    /// The value, with a reference followed.
    pub fn resolve<'a>(&self, value: StatValue<'a>) -> StatValue<'a> {
        match value {
            StatValue::Reference(id) => self.name(id).map_or(StatValue::Opaque, StatValue::Interned),
            value => value,
        }
    }
}
