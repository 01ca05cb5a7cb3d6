//! Debug annotations and source locations, as arguments.

use super::Parser;
use super::annotation_keys::{PREFIX, escaped, key_of};
use super::rocm::Placement;
use super::sequence::Interned;
use crate::limits::Limits;
use crate::names::first_number;
use crate::proto::SourceLocation;
use crate::vocabulary::AttributeKeys;
use crate::wire::{self, Field};
use prost::Message;
use tracedock_capture::{ArgsId, CaptureBuilder, Event, IssueKind, SliceKind, StringId};

const TOO_DEEP: IssueKind =
    IssueKind::warning("annotation_too_deep", "Annotations that nest too deeply were left out");

struct Writer<'a> {
    builder: &'a mut CaptureBuilder,
    interned: &'a Interned,
    limits: &'a Limits,
    /// Only GPU work has attributes.
    attribute_keys: Option<&'a mut AttributeKeys>,
}

impl Writer<'_> {
    #[inline(always)]
    fn key(&mut self, annotation: &[u8]) -> Option<StringId> {
        wire::fields(annotation).find_map(|field| match field.number {
            1 => self.interned.annotation_keys.get(&field.int).copied(),
            10 => Some(self.builder.intern(key_of(field.bytes))),
            _ => None,
        })
    }

    fn member_key(&mut self, parent: StringId, name: &[u8]) -> StringId {
        let key: Vec<_> = self.builder.string(parent).bytes().chain([b'.']).chain(escaped(name)).collect();
        self.builder.intern(key)
    }

    fn item_key(&mut self, parent: StringId, index: usize) -> StringId {
        self.builder.intern(format!("{}[{index}]", self.builder.string(parent)))
    }

    fn value(&mut self, key: StringId, annotation: &[u8], depth: usize) {
        if depth > self.limits.levels() {
            return self.builder.issue_about(TOO_DEEP, &self.limits.too_deep(), 1);
        }
        let mut items = 0;
        for field in wire::fields(annotation) {
            match field.number {
                2 | 3 | 4 | 7 => match &mut self.attribute_keys {
                    Some(keys) => keys.write_int(key, field.int64(), self.builder),
                    None => self.builder.args.int(key, field.int64()),
                },
                5 => self.builder.args.real(key, field.double()),
                6 => self.builder.args.text(key, field.bytes),
                8 => self.old_nested_value(key, field.bytes, depth),
                9 => self.builder.args.json(key, field.bytes),
                11 => self.member(key, field, depth),
                12 => {
                    let key = self.item_key(key, items);
                    self.value(key, field.bytes, depth + 1);
                    items += 1;
                }
                17 => {
                    if let Some(text) = self.interned.annotation_strings.get(&field.int) {
                        self.builder.args.interned(key, *text);
                    }
                }
                _ => {}
            }
        }
    }

    fn member(&mut self, parent: StringId, entry: Field, depth: usize) {
        let Some(own_key) = self.key(entry.bytes) else { return };
        let name = self.builder.string(own_key).as_bytes()[PREFIX.len()..].to_vec();
        let key = self.member_key(parent, &name);
        self.value(key, entry.bytes, depth + 1);
    }

    fn old_nested_value(&mut self, key: StringId, value: &[u8], depth: usize) {
        if depth > self.limits.levels() {
            return self.builder.issue_about(TOO_DEEP, &self.limits.too_deep(), 1);
        }
        for (name, member) in wire::repeated(value, 2).zip(wire::repeated(value, 3)) {
            let key = self.member_key(key, name.bytes);
            self.old_nested_value(key, member.bytes, depth + 1);
        }
        for (index, item) in wire::repeated(value, 4).enumerate() {
            let key = self.item_key(key, index);
            self.old_nested_value(key, item.bytes, depth + 1);
        }
        for field in wire::fields(value) {
            match field.number {
                5 | 7 => self.builder.args.int(key, field.int64()),
                6 => self.builder.args.real(key, field.double()),
                8 => self.builder.args.text(key, field.bytes),
                _ => {}
            }
        }
    }

    fn source_location(&mut self, location: &SourceLocation) {
        self.builder.text_arg("source.file_name", location.file());
        self.builder.text_arg("source.function_name", location.function());
        if let Some(line) = location.line {
            self.builder.int_arg("source.line_number", line.into());
        }
    }
}

impl Parser<'_> {
    pub(super) fn args_of(&mut self, event: &[u8], kind: SliceKind) -> ArgsId {
        let interned = &self.sequences.current().interned;
        let attribute_keys = if kind.is_gpu_work() { Some(&mut self.attribute_keys) } else { None };
        let mut writer =
            Writer { builder: self.builder, interned, limits: &self.budget.limits, attribute_keys };
        for field in wire::fields(event) {
            match field.number {
                4 => writer.key(field.bytes).into_iter().for_each(|key| writer.value(key, field.bytes, 0)),
                33 => SourceLocation::decode(field.bytes)
                    .iter()
                    .for_each(|location| writer.source_location(location)),
                34 => interned
                    .source_locations
                    .get(&field.int)
                    .iter()
                    .for_each(|location| writer.source_location(location)),
                52 => writer.builder.int_arg("correlation_id", field.int64()),
                _ => {}
            }
        }
        self.builder.args.finish()
    }

    /// A copy to the host counts for the agent that it comes from, and any other for the one that it goes to.
    pub(super) fn placement_of(&self, event: &[u8], label: &Event) -> Placement {
        let interned = &self.sequences.current().interned;
        let name = label.name.map_or("", |name| self.builder.string(name));
        let agent_keys: &[&[u8]] = match label.kind {
            SliceKind::Copy if name.ends_with("HOST_TO_HOST") => &[],
            SliceKind::Copy if name.ends_with("TO_HOST") => &[b"src_agent"],
            SliceKind::Copy => &[b"dst_agent"],
            _ => &[b"agent", b"node_id"],
        };
        let mut placement = Placement::default();
        for annotation in wire::repeated(event, 4) {
            let key = wire::fields(annotation.bytes).find_map(|field| match field.number {
                1 => self
                    .builder
                    .string(*interned.annotation_keys.get(&field.int)?)
                    .as_bytes()
                    .strip_prefix(PREFIX),
                10 => Some(field.bytes),
                _ => None,
            });
            let number = || {
                wire::fields(annotation.bytes).find_map(|field| match field.number {
                    3 | 4 => Some(field.int64()),
                    6 => first_number(str::from_utf8(field.bytes).ok()?),
                    17 => first_number(self.builder.string(*interned.annotation_strings.get(&field.int)?)),
                    _ => None,
                })
            };
            match key {
                Some(b"queue") => placement.queue = number(),
                Some(key) if agent_keys.contains(&key) => placement.agent = number(),
                _ => {}
            }
        }
        placement
    }

    /// The text of a top-level annotation, by its key.
    pub(super) fn annotation_text<'a>(&'a mut self, event: &'a [u8], wanted: StringId) -> Option<&'a [u8]> {
        let interned = &self.sequences.current().interned;
        let mut writer =
            Writer { builder: self.builder, interned, limits: &self.budget.limits, attribute_keys: None };
        let annotation =
            wire::repeated(event, 4).find(|annotation| writer.key(annotation.bytes) == Some(wanted))?;
        wire::fields(annotation.bytes).find_map(|field| match field.number {
            6 => Some(field.bytes),
            17 => {
                interned.annotation_strings.get(&field.int).map(|text| self.builder.string(*text).as_bytes())
            }
            _ => None,
        })
    }
}
