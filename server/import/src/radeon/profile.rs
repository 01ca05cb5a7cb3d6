//! What both containers hold, and how it goes into a capture.

use crate::issues::UNREAD;
use crate::track_registry::TrackRegistry;
use foldhash::HashMap;
use std::collections::BTreeMap;
use tracedock_capture::{CaptureBuilder, Event, IssueKind, Position, SliceKind};
use tracedock_shared::units;

const MAX_CHUNK_NAMES: usize = 100;
const DMA_QUEUE: u8 = 3;

pub const UNKNOWN_CHUNK: IssueKind =
    IssueKind::info("unknown_chunk", "Chunks of an unknown kind or version were skipped");
pub const TRACE_ERROR: IssueKind = IssueKind::loss("trace_error", "The driver failed to write a chunk");
const NO_THREAD_TRACE: IssueKind =
    IssueKind::loss("no_thread_trace", "The profile holds no thread trace (SQTT)");
const EMPTY_THREAD_TRACE: IssueKind =
    IssueKind::loss("empty_thread_trace", "Every thread trace (SQTT) in the profile is empty");
const NO_DEVICE: IssueKind = IssueKind::loss("no_device", "Queue events cannot be timed");

pub struct Device {
    pub pci_id: u32,
    pub name: String,
    pub id: u32,
    pub shader_hz: u64,
    pub memory_hz: u64,
    pub timestamp_hz: u64,
    pub shader_engines: u32,
    pub vram_bytes: u64,
}

/// A GPU's PCI id, and the queue's id on it.
pub type QueueKey = (u32, u64);

pub struct QueueEvent {
    pub queue: QueueKey,
    pub kind: u32,
    pub frame: u64,
    pub ticks: [u64; 2],
}

#[derive(Default)]
pub struct Profile {
    pub devices: Vec<Device>,
    pub api: Option<&'static str>,
    /// Each queue's number and type.
    queues: HashMap<QueueKey, (usize, u8)>,
    pub events: Vec<QueueEvent>,
    /// Their sizes.
    pub thread_traces: Vec<u64>,
    /// Count and bytes, by name.
    chunks: BTreeMap<String, (u64, u64)>,
}

impl Profile {
    pub fn count_chunk(&mut self, name: &str, size: u64) {
        let is_listed = self.chunks.len() < MAX_CHUNK_NAMES || self.chunks.contains_key(name);
        let (count, bytes) =
            self.chunks.entry(if is_listed { name } else { "Others" }.to_owned()).or_default();
        (*count, *bytes) = (*count + 1, bytes.saturating_add(size));
    }

    pub fn has_chunk(&self, name: &str) -> bool {
        self.chunks.contains_key(name)
    }

    pub fn add_queue(&mut self, key: QueueKey, kind: u8) {
        let number = self.queues.len();
        self.queues.entry(key).or_insert((number, kind));
    }

    pub fn write(&self, builder: &mut CaptureBuilder) {
        builder.position = Position::Nowhere;
        match self.thread_traces.iter().max() {
            None => builder.issue(NO_THREAD_TRACE),
            Some(0) => builder.issue(EMPTY_THREAD_TRACE),
            Some(_) => builder.issue_about(
                UNREAD,
                "the wavefronts in thread traces",
                self.thread_traces.len() as u64,
            ),
        }
        if self.devices.is_empty() {
            builder.issue_about(NO_DEVICE, "the profile describes no GPU", 1);
        }
        let mut registry = TrackRegistry::default();
        for (number, device) in (0..).zip(&self.devices) {
            let gpu = registry.gpu(builder, number);
            builder.gpu_mut(gpu).name = Some(device.name.clone());
            device.describe(builder);
        }
        self.api.inspect(|api| builder.add_metadata("api", *api));
        builder.add_metadata("reader", "Experimental: tested on synthetic .rgp files only");
        for (name, (count, bytes)) in &self.chunks {
            builder.add_metadata("chunk", format!("{name} × {count}, {}", units::size(*bytes as f64)));
        }
        self.events.iter().for_each(|event| self.write_event(event, &mut registry, builder));
    }

    fn write_event(&self, event: &QueueEvent, registry: &mut TrackRegistry, builder: &mut CaptureBuilder) {
        let gpu = self.devices.iter().position(|device| device.pci_id == event.queue.0).unwrap_or(0);
        let Some(device) = self.devices.get(gpu).filter(|device| device.timestamp_hz > 0) else { return };
        let [start, end] = event.ticks.map(|ticks| device.ns_from_ticks(ticks));
        let (number, queue_type) = self.queues.get(&event.queue).copied().unwrap_or((self.queues.len(), 0));
        let (name, kind, end) = match event.kind {
            0 | 3 if event.ticks[0] == 0 => {
                return builder.issue_about(UNREAD, "queue events with no GPU time", 1);
            }
            0 if queue_type == DMA_QUEUE => ("Submit", SliceKind::Copy, end),
            0 => ("Submit", SliceKind::RenderStage, end),
            3 => ("Present", SliceKind::Other, start),
            _ => return builder.issue_about(UNREAD, "signals and waits, which have no GPU time", 1),
        };
        let title = match queue_type {
            1 => "Universal queue",
            2 => "Compute queue",
            DMA_QUEUE => "DMA queue",
            _ => "Queue",
        };
        let track = registry.queue(builder, gpu as i64, &format!("{title} {number}"));
        builder.int_arg("frame", event.frame as i64);
        let label = Event { args: builder.args.finish(), ..Event::new(builder.intern(name), kind) };
        builder.slice(track, start, end, label);
    }
}

impl Device {
    fn ns_from_ticks(&self, ticks: u64) -> i64 {
        (u128::from(ticks) * 1_000_000_000 / u128::from(self.timestamp_hz)).try_into().unwrap_or(i64::MAX)
    }

    fn describe(&self, builder: &mut CaptureBuilder) {
        builder.add_metadata("gpu_name", self.name.as_str());
        builder.add_metadata("device_id", format!("{:#06x}", self.id));
        let numbers = [
            ("shader_clock_hz", self.shader_hz),
            ("memory_clock_hz", self.memory_hz),
            ("timestamp_frequency_hz", self.timestamp_hz),
            ("shader_engines", self.shader_engines.into()),
            ("vram_bytes", self.vram_bytes),
        ];
        numbers.into_iter().for_each(|(name, value)| builder.add_metadata(name, value as i64));
        if self.timestamp_hz == 0 {
            builder.issue_about(NO_DEVICE, "the GPU's timestamp frequency is 0", 1);
        }
    }
}
