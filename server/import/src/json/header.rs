//! The members of the outer object, and metadata events.

use super::event::RawEvent;
use super::scanner::{Raw, key_text};
use super::writer::Writer;
use crate::issues::UNREAD;
use serde_json::Value;

/// A longer value is no label.
const MAX_METADATA_BYTES: usize = 1024;

impl Writer<'_> {
    pub fn header(&mut self, key: &[u8], value: Raw) {
        let name = key_text(key);
        match (&*name, value.0) {
            ("baseTimeNanoseconds", _) => {
                self.base_time = value.integer();
                self.metadata(&name, value);
            }
            ("deviceProperties" | "computeProperties", _) => self.devices(value),
            ("distributedInfo" | "otherData" | "metadata", _) => {
                value.members().into_iter().for_each(|(key, value)| self.metadata(&key_text(key), value));
            }
            ("displayTimeUnit", _) | (_, b"[]" | b"{}" | b"\"\"") => {}
            (_, [b'{' | b'[', ..]) | ("systemTraceEvents", _) => {
                self.builder.issue_about(UNREAD, &format!("the member {name}"), 1)
            }
            _ => self.metadata(&name, value),
        }
    }

    fn metadata(&mut self, name: &str, value: Raw) {
        match (value.0, value.integer()) {
            ([b'{' | b'[', ..], _) => {}
            (text, _) if text.len() > MAX_METADATA_BYTES => {}
            (_, Some(number)) => self.builder.add_metadata(name, number),
            _ => self.builder.add_metadata(name, value.string()),
        }
    }

    fn devices(&mut self, list: Raw) {
        for device in serde_json::from_slice::<Vec<Value>>(list.0).unwrap_or_default() {
            if let Some((id, name)) = device["id"].as_i64().zip(device["name"].as_str()) {
                let gpu = self.places.gpu(self.builder, id);
                self.builder.gpu_mut(gpu).name = Some(name.to_owned());
                self.builder.add_metadata("gpu_name", name);
            }
        }
    }

    pub fn metadata_event(&mut self, event: &RawEvent) {
        let Some(name) = event.args.member("name").map(Raw::string) else { return };
        match event.name() {
            b"process_name" => _ = self.process_names.insert(event.pid.bare().to_vec(), name),
            b"thread_name" => {
                _ = self.thread_names.insert((event.pid.bare().to_vec(), event.tid.bare().to_vec()), name)
            }
            _ => {}
        }
    }
}
