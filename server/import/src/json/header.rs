//! The members of the outer object: devices, the job's ranks, and other metadata.

use super::gpu_use::GpuUse;
use super::losses;
use super::scanner::{Raw, key_text};
use crate::issues::UNREAD;
use crate::track_registry::TrackRegistry;
use serde_json::Value;
use tracedock_capture::{CaptureBuilder, HostId, IssueKind, ProcessGroup};

/// A longer value is no label.
const MAX_METADATA_BYTES: usize = 1024;

const UNREAD_METADATA: IssueKind = IssueKind::info("unread_metadata", "Not read");

/// What the members say of the whole file. They may come before or after the events.
#[derive(Default)]
pub struct Header {
    pub base_time: Option<i64>,
    pub rank: Option<i64>,
    pub host: Option<HostId>,
    pub gpu_use: GpuUse,
}

impl Header {
    pub fn member(
        &mut self,
        key: &[u8],
        value: Raw,
        places: &mut TrackRegistry,
        builder: &mut CaptureBuilder,
    ) {
        let name = key_text(key);
        match &*name {
            "baseTimeNanoseconds" => self.base_time = value.integer(),
            "host_name" => self.host = Some(builder.host(&value.string())),
            "distributedInfo" => {
                self.rank = value.member("rank").and_then(Raw::integer).filter(|rank| *rank >= 0);
                groups(value.member("pg_config").unwrap_or_default(), builder);
            }
            "cupti_version" | "roctracer_version" | "rocprofiler-sdk_version" | "xpupti_version" => {
                self.gpu_use.has_tracer = true
            }
            "viztracer_metadata" => losses::viztracer(value, builder),
            "WARNING" | "ERROR" => losses::kineto_log(value, &mut self.gpu_use, builder),
            _ => {}
        }
        match (&*name, value.0) {
            ("deviceProperties" | "computeProperties", _) => devices(value, places, builder),
            ("distributedInfo" | "otherData" | "metadata", _) => {
                for (key, value) in value.members() {
                    metadata(&key_text(key), value, builder);
                }
            }
            ("displayTimeUnit", _) | (_, b"[]" | b"{}" | b"\"\"") => {}
            ("systemTraceEvents", _) | ("samples", [b'[', ..]) => {
                builder.issue_about(UNREAD, &format!("the member {name}"), 1)
            }
            (_, [b'{' | b'[', ..]) => builder.issue_about(UNREAD_METADATA, &format!("the member {name}"), 1),
            _ => metadata(&name, value, builder),
        }
    }
}

fn metadata(name: &str, value: Raw, builder: &mut CaptureBuilder) {
    match (value.0, value.integer()) {
        ([b'{' | b'[', ..], _) => {}
        (text, _) if text.len() > MAX_METADATA_BYTES => {}
        (_, Some(number)) => builder.add_metadata(name, number),
        _ => builder.add_metadata(name, value.string()),
    }
}

fn objects(list: Raw) -> Vec<Value> {
    serde_json::from_slice(list.0).unwrap_or_default()
}

fn devices(list: Raw, places: &mut TrackRegistry, builder: &mut CaptureBuilder) {
    for device in objects(list) {
        if let Some((id, name)) = device["id"].as_i64().zip(device["name"].as_str()) {
            let gpu = places.gpu(builder, id);
            builder.gpu_mut(gpu).name = Some(name.to_owned());
            builder.gpu_mut(gpu).memory_bytes = device["totalGlobalMem"].as_i64();
            builder.add_metadata("gpu_name", name);
        }
    }
}

fn groups(list: Raw, builder: &mut CaptureBuilder) {
    for group in objects(list) {
        let Some(name) = group["pg_name"].as_str() else { continue };
        builder.add_group(ProcessGroup {
            name: name.to_owned(),
            description: group["pg_desc"].as_str().map(str::to_owned),
            ranks: group["ranks"].as_array().into_iter().flatten().filter_map(Value::as_i64).collect(),
        });
    }
}
