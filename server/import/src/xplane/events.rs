//! Decodes one event, and writes its stats as arguments.

use super::plane::{Line, Plane};
use super::stats::{Stat, StatUse, StatValue};
use crate::issues::UNREAD;
use crate::wire::{fields, repeated};
use crate::xla::{Details, Signs};
use std::ops::Range;
use tracedock_capture::{Attribute, CaptureBuilder, IssueKind, StringId};

const MALFORMED: IssueKind = IssueKind::loss("malformed_event", "Events that cannot be decoded were skipped");
const NO_NAME: IssueKind =
    IssueKind::warning("missing_name", "Events refer to a name that their plane lacks");

/// Where in the program a piece of work comes from.
#[derive(Default)]
pub struct Origin {
    pub module: Option<StringId>,
    pub instruction: Option<StringId>,
    /// `jit(train)/mlp/dot_general`
    pub scope: Option<StringId>,
    /// `encoder/dense/MatMul:MatMul`
    pub framework_operator: Option<StringId>,
    pub graph_node: Option<i64>,
}

#[derive(Default)]
pub struct Decoded {
    pub name: Option<StringId>,
    pub display_name: Option<StringId>,
    pub span: Range<i64>,
    pub signs: Signs,
    pub correlation: Option<i64>,
    pub origin: Origin,
    pub shapes: Option<StringId>,
    pub allocator: Option<StringId>,
    pub bytes_allocated: Option<i64>,
    pub block_address: Option<i64>,
    pub block_bytes: Option<i64>,
}

/// The arguments are left in the builder, to be finished by the caller.
pub fn decode(
    message: &[u8],
    line: &Line,
    plane: &mut Plane,
    builder: &mut CaptureBuilder,
) -> Option<Decoded> {
    let mut id = 0;
    let mut offset_ps = 0;
    let mut duration_ps = 0;
    let mut event_fields = fields(message);
    for field in &mut event_fields {
        match field.number {
            1 => id = field.int,
            2 => offset_ps = field.int64(),
            3 => duration_ps = field.int64(),
            5 => {
                builder.issue_about(UNREAD, "totals of events that have no time", 1);
                return None;
            }
            _ => {}
        }
    }
    if !event_fields.is_whole() {
        builder.issue(MALFORMED);
        return None;
    }
    // Start and end are both rounded down, so that what nests in picoseconds still does.
    let ns_from_ps = |ps: i64| line.start_ns.saturating_add(ps.div_euclid(1000));
    let span = ns_from_ps(offset_ps)..ns_from_ps(offset_ps.saturating_add(duration_ps));
    let mut event = Decoded { span, ..Decoded::default() };
    let metadata = plane.events.get(&id);
    match metadata {
        Some(metadata) => (event.name, event.display_name) = (metadata.name, metadata.display_name),
        None => builder.issue(NO_NAME),
    }
    let own_stats = repeated(message, 4).map(|field| Stat::decode(field.bytes));
    let shared_stats = metadata.into_iter().flat_map(|metadata| &metadata.stats).map(|stat| *stat as Stat);
    for stat in own_stats.chain(shared_stats) {
        let Some((key, stat_use)) = plane.stat_names.key(stat.id, builder) else { continue };
        let value = plane.stat_names.resolve(stat.value);
        match value {
            StatValue::Int(value) => builder.args.int(key, value),
            StatValue::Real(value) => builder.args.real(key, value),
            StatValue::Text(text) => builder.args.text(key, text),
            StatValue::Interned(text) => builder.args.interned(key, text),
            StatValue::Reference(_) | StatValue::Opaque => continue,
        }
        event.note(stat_use, value, builder);
    }
    Some(event)
}

impl Decoded {
    fn note(&mut self, stat_use: StatUse, value: StatValue, builder: &mut CaptureBuilder) {
        match stat_use {
            StatUse::None => {}
            StatUse::Correlation => {
                self.correlation = value.int();
                self.signs.has_correlation = true;
            }
            StatUse::Details(kind) => self.signs.details = Details::parse(kind, value.text(builder)),
            StatUse::StepNumber => self.signs.has_step_number = true,
            StatUse::Internal => self.signs.is_internal = true,
            StatUse::Module => self.origin.module = value.string_id(builder),
            StatUse::Instruction => self.origin.instruction = value.string_id(builder),
            StatUse::Scope => self.origin.scope = value.string_id(builder),
            StatUse::FrameworkOperator => self.origin.framework_operator = value.string_id(builder),
            StatUse::GraphNode => self.origin.graph_node = value.int(),
            StatUse::Shapes => self.shapes = value.string_id(builder),
            StatUse::Allocator => self.allocator = value.string_id(builder),
            StatUse::BlockAddress => self.block_address = value.int(),
            StatUse::BlockBytes => self.block_bytes = value.int(),
            StatUse::BytesAllocated => self.bytes_allocated = value.int(),
        }
    }

    /// TensorFlow lists an operator's inputs as `(half[4,384];int32[])`.
    pub fn write_shapes(&self, builder: &mut CaptureBuilder) {
        let Some(shapes) = self.shapes else { return };
        let list = builder.string(shapes).trim_matches(['(', ')']).to_owned();
        let inputs: Vec<_> = list.split(';').filter_map(|input| input.split_once('[')).collect();
        let Some((data_type, _)) = inputs.first() else { return };
        let dimensions: Vec<_> =
            inputs.iter().map(|(_, sizes)| format!("[{}", sizes.replace(',', ", "))).collect();
        let shapes = builder.intern(format!("[{}]", dimensions.join(", ")));
        let data_type = builder.intern(data_type);
        builder.args.text_attribute(Attribute::Shapes, shapes);
        builder.args.text_attribute(Attribute::DataType, data_type);
    }
}
