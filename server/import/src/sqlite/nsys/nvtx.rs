//! The ranges and marks of NVTX.

use super::ids::{GlobalPid, GlobalTid};
use super::reader::Reader;
use crate::error::Result;
use crate::issues::{NO_TIME, UNREAD};
use crate::sqlite::schema::Cells;
use crate::track_registry::scope_of;
use foldhash::HashMap;
use std::borrow::Cow;
use tracedock_capture::{Attribute, CaptureBuilder, Event, Role, SliceKind, StringId};

pub const EVENTS: &str = "NVTX_EVENTS";

const CATEGORY_NAME: i64 = 33;
const MARK: i64 = 34;
const THREAD_NAME: i64 = 39;
const PUSH_POP_RANGE: i64 = 59;
const START_END_RANGE: i64 = 60;
const DOMAIN_NAME: i64 = 75;
const DOMAIN_END: i64 = 76;

/// Every query here starts with these columns.
const COMMON: [&str; 5] = ["eventType", "globalTid", "domainId", "text", "textId"];
const OWN: usize = COMMON.len();
const INTEGER_PAYLOADS: [&str; 4] = ["uint64Value", "int64Value", "uint32Value", "int32Value"];
const REAL_PAYLOADS: [&str; 2] = ["doubleValue", "floatValue"];

/// What PyTorch's `emit_nvtx` appends to a name, each as `, KEY = VALUE`.
const PYTORCH_KEYS: [&str; 5] = ["seq", "stashed seq", "op_id", "sizes", "input_op_ids"];

pub type Domains = HashMap<(GlobalPid, i64), StringId>;

/// The text before the first of `PYTORCH_KEYS`, and that key with all that follows its ` = `.
fn split_at_key(text: &str) -> (&str, Option<(&'static str, &str)>) {
    for (at, _) in text.match_indices(", ") {
        let value_of =
            |key: &&'static str| Some((*key, text[at + 2..].strip_prefix(key)?.strip_prefix(" = ")?));
        if let found @ Some(_) = PYTORCH_KEYS.iter().find_map(value_of) {
            return (&text[..at], found);
        }
    }
    (text, None)
}

/// As opposed to a program's `record_function`, which is numbered alike.
fn is_pytorchs_own(name: &str) -> bool {
    name.contains("::") || name.starts_with("nccl:") || name == "record_param_comms"
}

/// PyTorch numbers each call in its label, as in `aten::mm, seq = 4, op_id = 17`. The numbers become arguments, or no
/// two calls would have one name.
fn marker(label: &str, builder: &mut CaptureBuilder) -> Event {
    let (name, mut next) = split_at_key(label);
    let is_operator = next.is_some_and(|(key, _)| key.ends_with("seq") || is_pytorchs_own(name));
    while let Some((key, rest)) = next {
        let (value, after) = split_at_key(rest);
        match value.parse() {
            Ok(number) => builder.int_arg(key, number),
            Err(_) => builder.text_arg(key, value),
        }
        if key == "sizes" && value != "[]" {
            let shapes = builder.intern(value);
            builder.args.text_attribute(Attribute::Shapes, shapes);
        }
        next = after;
    }
    let role = if is_operator { Role::Operator } else { Role::None };
    Event { role, ..Event::new(builder.intern(name), SliceKind::Marker) }
}

impl Reader<'_> {
    /// The text of the row, or the registered string that it names.
    fn label<'a>(&mut self, row: Cells<'a>) -> Cow<'a, str> {
        let text = row.text(3);
        if !text.is_empty() {
            return text;
        }
        self.strings
            .get(row.int(4), self.builder)
            .map_or(text, |id| self.builder.string(id).to_owned().into())
    }

    /// The names that a program gave its threads, which replace the system's, and those of its domains.
    pub fn read_nvtx_names(&mut self) -> Result<Domains> {
        let mut domains = Domains::default();
        let tables = self.tables;
        if !tables.has_columns(EVENTS, &["eventType"]) {
            return Ok(domains);
        }
        tables.select(
            EVENTS,
            &COMMON,
            &format!("WHERE t.eventType IN ({THREAD_NAME}, {DOMAIN_NAME})"),
            |row| {
                let thread = GlobalTid(row.int(1).unwrap_or(0));
                let name = self.label(row);
                if row.int(0) == Some(THREAD_NAME) {
                    self.thread_names.insert(thread, name.into_owned());
                } else {
                    domains.insert((thread.process(), row.int(2).unwrap_or(0)), self.builder.intern(&*name));
                }
            },
        )?;
        Ok(domains)
    }

    pub fn read_nvtx(&mut self, domains: &Domains) -> Result<()> {
        let columns = [&COMMON[..], &["start", "end", "rangeId"], &INTEGER_PAYLOADS, &REAL_PAYLOADS].concat();
        let first_integer = OWN + 3;
        let first_real = first_integer + INTEGER_PAYLOADS.len();
        let payload_key = self.builder.intern("payload");
        let tables = self.tables;
        tables.select(EVENTS, &columns, "", |row| {
            let event_type = match row.int(0) {
                Some(known @ (MARK | PUSH_POP_RANGE | START_END_RANGE)) => known,
                Some(CATEGORY_NAME | THREAD_NAME | DOMAIN_NAME | DOMAIN_END) => return,
                _ => {
                    return self.builder.issue_about(
                        UNREAD,
                        "NVTX events that are neither ranges nor marks",
                        1,
                    );
                }
            };
            let Some(start) = row.int(OWN) else { return self.builder.issue(NO_TIME) };
            let thread = GlobalTid(row.int(1).unwrap_or(0));
            let track = self.thread_track(thread);
            let domain = row.int(2).unwrap_or(0);
            let label = self.label(row);
            let mut event = marker(&label, self.builder);
            if let Some(payload) = (first_integer..first_real).find_map(|column| row.int(column)) {
                self.builder.args.int(payload_key, payload);
            } else if let Some(payload) = (first_real..columns.len()).find_map(|column| row.real(column)) {
                self.builder.args.real(payload_key, payload);
            }
            event.args = self.builder.args.finish();
            event.category = domains.get(&(thread.process(), domain)).copied();
            if event_type == START_END_RANGE {
                // Such a range need not nest with anything.
                event.scope = scope_of((domain, row.int(OWN + 2), start));
            }
            match row.int(OWN + 1) {
                _ if event_type == MARK => self.builder.instant(track, start, event),
                Some(end) => self.builder.slice(track, start, end, event),
                None => self.builder.begin(track, start, event),
            }
        })
    }
}
