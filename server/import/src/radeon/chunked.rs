//! The classic container: a header, then chunks up to the end of the file.

use super::fields::Fields;
use super::profile::{Device, Profile, QueueEvent, UNKNOWN_CHUNK};
use crate::error::{Error, Result};
use crate::issues::{DAMAGED, TRUNCATED};
use crate::window::Window;
use std::io::{self, Read};
use tracedock_capture::{CaptureBuilder, Position};

const HEADER: usize = 56;
const CHUNK_HEADER: usize = 16;
/// Enough for every field that is read, but for the queue timings.
const FIELDS: usize = 1024;
const MAX_TIMINGS: usize = 256 << 20;

const GPU: u8 = 0;
const THREAD_TRACE: u8 = 2;
const API: u8 = 3;
const TIMINGS: u8 = 5;
const CPU: u8 = 7;

fn chunk_name(kind: u8) -> Option<&'static str> {
    Some(match kind {
        GPU => "GPU",
        1 => "Trace description",
        THREAD_TRACE => "Thread trace",
        API => "API",
        TIMINGS => "Queue timings",
        6 => "Clock pair",
        CPU => "CPU",
        8 => "Sampled counters",
        9 => "Code objects",
        10 => "Code object loads",
        11 => "Pipeline hashes",
        128 => "Derived counters",
        _ => return None,
    })
}

/// Whether there were that many bytes.
fn skip(window: &mut Window, length: u64) -> io::Result<bool> {
    Ok(io::copy(&mut window.by_ref().take(length), &mut io::sink())? == length)
}

pub fn import(window: &mut Window, builder: &mut CaptureBuilder) -> Result<()> {
    let first_chunk = Fields(window.peek(HEADER)).u32(16).max(HEADER as u32);
    if !skip(window, first_chunk.into())? {
        return Err(Error::CutShort("the Radeon GPU Profiler file ends before its first chunk".to_owned()));
    }
    let mut profile = Profile::default();
    while !window.peek(1).is_empty() {
        builder.position = Position::Byte(window.offset());
        let header = Fields(window.peek(CHUNK_HEADER));
        let (kind, size) = (header.u8(0), header.u32(8) as usize);
        if header.0.len() < CHUNK_HEADER {
            builder.issue_about(TRUNCATED, "it ends inside a chunk's header", 1);
            break;
        }
        if !(CHUNK_HEADER..=i32::MAX as usize).contains(&size) {
            builder.issue_about(DAMAGED, &format!("a chunk gives its size as {}", size as i32), 1);
            break;
        }
        let name = chunk_name(kind).map_or_else(|| format!("Type {kind}"), str::to_owned);
        let wanted = size.min(if kind == TIMINGS { MAX_TIMINGS } else { FIELDS });
        let start = window.peek(wanted);
        if let Some(chunk) = start.get(..wanted).or((kind == TIMINGS).then_some(start)) {
            read_chunk(&name, Fields(chunk), &mut profile, builder);
        }
        profile.count_chunk(&name, size as u64);
        if !skip(window, size as u64)? {
            builder.issue_about(TRUNCATED, &format!("the chunk “{name}” reaches past the end"), 1);
        }
    }
    profile.write(builder);
    Ok(())
}

fn read_chunk(name: &str, chunk: Fields, profile: &mut Profile, builder: &mut CaptureBuilder) {
    let major = u16::from_le_bytes(chunk.array(6));
    match (chunk.u8(0), major) {
        (GPU, 0) => profile.devices.push(Device {
            pci_id: 0,
            name: chunk.text(152, 256),
            id: chunk.u32(40),
            shader_hz: chunk.u64(24),
            memory_hz: chunk.u64(32),
            timestamp_hz: chunk.u64(424),
            shader_engines: chunk.u32(56),
            vram_bytes: chunk.u64(128),
        }),
        (THREAD_TRACE, _) => profile.thread_traces.push(chunk.u32(20).into()),
        (API, _) => {
            let apis = [Some("DirectX 12"), Some("Vulkan"), None, Some("OpenCL"), None, Some("HIP")];
            profile.api = apis.get(chunk.u32(16) as usize).copied().flatten();
        }
        (TIMINGS, 1) => read_timings(chunk, profile),
        (CPU, _) => builder.add_metadata("cpu", chunk.text(32, 48)),
        (GPU | TIMINGS, _) => builder.issue_about(UNKNOWN_CHUNK, &format!("{name}, version {major}"), 1),
        (kind, _) if chunk_name(kind).is_none() => builder.issue_about(UNKNOWN_CHUNK, name, 1),
        _ => {}
    }
}

fn read_timings(chunk: Fields, profile: &mut Profile) {
    let records =
        |at: usize, count: u32, size| chunk.from(at).chunks_exact(size).take(count as usize).map(Fields);
    for (index, queue) in (0..).zip(records(32, chunk.u32(16), 24)) {
        profile.add_queue((0, index), queue.u8(16));
    }
    profile.events.extend(records(32 + chunk.u32(20) as usize, chunk.u32(24), 56).map(|event| QueueEvent {
        queue: (0, event.u32(16).into()),
        kind: event.u32(0),
        frame: event.u64(8),
        ticks: [event.u64(40), event.u64(48)],
    }));
}
