//! The RDF container of newer drivers: named chunks, found through an index at the end.

use super::fields::Fields;
use super::profile::{Device, Profile, QueueEvent, TRACE_ERROR, UNKNOWN_CHUNK};
use crate::error::{Error, Result};
use crate::issues::{DAMAGED, TRUNCATED};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use tracedock_capture::{CaptureBuilder, Position};

const HEADER: u64 = 32;
const ENTRY: u64 = 64;
/// Enough for every field that is read.
const FIELDS: u64 = 1024;

const READ: [&str; 5] = ["AsicInfo", "ApiInfo", "QueueInfo", "QueueEvent", "TraceError"];
const LISTED: [&str; 7] = [
    "ClockCalibration",
    "CodeObject",
    "COLoadEvent",
    "PsoCorrelation",
    "SpmSession",
    "SpmCounterData",
    "TraceConfig",
];
const THREAD_TRACE: &str = "SqttData";
/// AMD's other tools use the same container.
const OF_OTHER_TOOLS: [&str; 3] = ["RawAccelStruct", "RmtData", "DDEvent"];

fn read(mut file: &File, offset: u64, size: u64, is_packed: bool) -> io::Result<Vec<u8>> {
    file.seek(SeekFrom::Start(offset))?;
    let mut bytes = Vec::new();
    match is_packed {
        true => zstd::Decoder::new(file.take(size))?.take(FIELDS).read_to_end(&mut bytes),
        false => file.take(size.min(FIELDS)).read_to_end(&mut bytes),
    }?;
    Ok(bytes)
}

pub fn import(file: &File, builder: &mut CaptureBuilder) -> Result<()> {
    let (length, header) = (file.metadata()?.len(), read(file, 0, HEADER, false)?);
    let fits = |offset: u64, size: u64| offset.checked_add(size).is_some_and(|end| end <= length);
    let (index, index_size) = (Fields(&header).u64(16), Fields(&header).u64(24));
    if index < HEADER || !fits(index, index_size) {
        let how =
            "the Radeon GPU Profiler file lacks the index at its end, without which nothing can be read";
        return Err(Error::CutShort(how.to_owned()));
    }
    let mut profile = Profile::default();
    for offset in (0..index_size / ENTRY).map(|number| index + number * ENTRY) {
        let entry = read(file, offset, ENTRY, false)?;
        let entry = Fields(&entry);
        let (name, is_packed) = (entry.text(0, 16), entry.u8(16) == 1);
        let [head, head_size, data, size, unpacked_size] = [24, 32, 40, 48, 56].map(|at| entry.u64(at));
        builder.position = Position::Byte(data);
        profile.count_chunk(&name, size);
        if !fits(head, head_size) || !fits(data, size) {
            builder.issue_about(TRUNCATED, &format!("the chunk “{name}” reaches past the end"), 1);
        } else if name == THREAD_TRACE {
            profile.thread_traces.push(if is_packed { unpacked_size } else { size });
        } else if READ.contains(&name.as_str()) {
            let head = read(file, head, head_size, false)?;
            match read(file, data, size, is_packed) {
                Ok(data) => {
                    read_chunk(&name, entry.u32(20), [Fields(&head), Fields(&data)], &mut profile, builder)
                }
                Err(_) => builder.issue_about(DAMAGED, &format!("the chunk “{name}” cannot be unpacked"), 1),
            }
        } else if !LISTED.contains(&name.as_str()) {
            builder.issue_about(UNKNOWN_CHUNK, &name, 1);
        }
    }
    if profile.thread_traces.is_empty() && OF_OTHER_TOOLS.iter().any(|name| profile.has_chunk(name)) {
        return Err(Error::UnsupportedFormat {
            what: "a capture of AMD's raytracing, memory or crash analyser",
            advice: "In the Radeon Developer Panel, capture a profile (.rgp) instead.",
        });
    }
    profile.write(builder);
    Ok(())
}

fn read_chunk(
    name: &str,
    version: u32,
    [head, data]: [Fields; 2],
    profile: &mut Profile,
    builder: &mut CaptureBuilder,
) {
    let queue = (data.u32(0), data.u64(8));
    match (name, version) {
        ("AsicInfo", 3) => profile.devices.push(Device {
            pci_id: data.u32(0),
            name: data.text(160, 256),
            id: data.u32(48),
            shader_hz: data.u64(8),
            memory_hz: data.u64(16),
            timestamp_hz: data.u64(24),
            shader_engines: data.u32(64),
            vram_bytes: data.u64(136),
        }),
        ("ApiInfo", 2) => {
            let apis = [(3, "DirectX 12"), (4, "Vulkan"), (6, "OpenCL"), (8, "HIP")];
            profile.api = apis.into_iter().find(|(number, _)| *number == data.u32(0)).map(|(_, api)| api);
        }
        ("QueueInfo", 1) => profile.add_queue(queue, data.u8(24)),
        ("QueueEvent", 1) => profile.events.push(QueueEvent {
            queue,
            kind: data.u32(16),
            frame: data.u64(24),
            ticks: [data.u64(56), data.u64(64)],
        }),
        ("TraceError", _) => {
            let chunk = head.text(0, 16).replace(THREAD_TRACE, "the thread trace (SqttData)");
            let said =
                if head.u32(24) == 1 { format!(", “{}”", data.text(0, 300)) } else { String::new() };
            builder.issue_about(
                TRACE_ERROR,
                &format!("{chunk}, with result {}{said}", head.u32(20) as i32),
                1,
            );
        }
        _ => builder.issue_about(UNKNOWN_CHUNK, &format!("{name}, version {version}"), 1),
    }
}
