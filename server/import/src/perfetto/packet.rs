//! A packet's envelope: its sequence, its time, and who reads its payload.

use super::clocks::{BOOTTIME_ID, ClockId, PacketTime};
use super::track_event::TrackEvent;
use super::{MALFORMED, Parser};
use crate::error::Result;
use crate::issues::DAMAGED;
use crate::proto::ServiceEvent;
use crate::window::Window;
use crate::wire;
use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;
use tracedock_capture::{BlobWriter, IssueKind, Position};

const STATE_CLEARED: u64 = 1;
pub const NEEDS_STATE: u64 = 2;
const MAX_COMPRESSION_DEPTH: usize = 2;

pub const TRACK_EVENT: u32 = 11;
pub const CLOCK_SNAPSHOT: u32 = 6;
const SERVICE_EVENT: u32 = 69;
pub const REMOTE_CLOCK_SYNC: u32 = 107;

const PACKETS_LOST: IssueKind = IssueKind::loss("packets_lost", "Packets were lost while recording");
pub const UNCONVERTIBLE: IssueKind = IssueKind::loss(
    "clock_unconvertible",
    "Packets were dropped, since no snapshot ties their clock to the trace's",
);

#[derive(Default)]
pub struct Envelope<'a> {
    pub timestamp: Option<u64>,
    pub clock: Option<u32>,
    pub sequence: u32,
    pub machine: u32,
    pub flags: u64,
    pub follows_loss: bool,
    pub interned: Option<&'a [u8]>,
    pub defaults: Option<&'a [u8]>,
    pub kind: u32,
    pub payload: &'a [u8],
}

/// A packet whose clock could not be converted yet.
struct Deferred {
    payload: i64,
    kind: u32,
    sequence: usize,
    clock: ClockId,
    raw: u64,
    on_its_clock: Option<i64>,
    position: Position,
}

pub struct PacketState {
    latest: i64,
    deferred: Vec<Deferred>,
    deferred_payloads: Option<BlobWriter>,
    /// By field number.
    pub unread: BTreeMap<u32, (u64, Position)>,
}

impl PacketState {
    pub fn new(scratch: &Path) -> Result<Self> {
        let deferred_payloads = Some(BlobWriter::new(scratch)?);
        Ok(Self { latest: 0, deferred: Vec::new(), deferred_payloads, unread: BTreeMap::new() })
    }
}

impl<'a> Envelope<'a> {
    #[inline(always)]
    pub fn read(packet: &'a [u8]) -> Option<Self> {
        let (mut envelope, mut fields) = (Self::default(), wire::fields(packet));
        for field in &mut fields {
            match field.number {
                8 => envelope.timestamp = Some(field.int),
                10 => envelope.sequence = field.int as u32,
                TRACK_EVENT => (envelope.kind, envelope.payload) = (TRACK_EVENT, field.bytes),
                12 => envelope.interned = Some(field.bytes),
                13 => envelope.flags |= field.int,
                41 => envelope.flags |= field.int.min(STATE_CLEARED),
                42 => envelope.follows_loss = field.int != 0,
                58 => envelope.clock = Some(field.int as u32),
                59 => envelope.defaults = Some(field.bytes),
                98 => envelope.machine = field.int as u32,
                // Who wrote it, and a marker for readers that seek.
                3 | 36 | 79 | 87 => {}
                kind => (envelope.kind, envelope.payload) = (kind, field.bytes),
            }
        }
        fields.is_whole().then_some(envelope)
    }
}

impl Parser<'_> {
    #[inline(never)]
    pub(super) fn packet(&mut self, packet: &[u8], depth: usize) {
        let Some(mut envelope) = Envelope::read(packet) else { return self.builder.issue(MALFORMED) };
        if envelope.machine != 0 && self.machine == 0 {
            return self.other_machines.set_aside(&envelope, packet, self.builder);
        }
        let is_first = self.sequences.select(envelope.sequence);
        if envelope.flags & STATE_CLEARED != 0 || envelope.follows_loss || envelope.defaults.is_some() {
            self.change_state(&envelope, is_first);
        }
        if let Some(interned) = envelope.interned.filter(|_| self.sequences.current().is_valid) {
            self.intern(interned);
        }
        let names_no_clock = envelope.clock.unwrap_or(self.sequences.current().default_clock) == 0;
        if names_no_clock && self.machine != 0 {
            envelope.clock = Some(BOOTTIME_ID);
        }
        match envelope.kind {
            SERVICE_EVENT if names_no_clock => self.service_event_on_boot_clock(&envelope),
            CLOCK_SNAPSHOT => self.clock_snapshot(envelope.payload, envelope.sequence),
            50 | 133 => self.compressed(envelope.kind, envelope.payload, depth),
            kind => {
                self.admit(&envelope).into_iter().for_each(|time| self.payload(kind, envelope.payload, time))
            }
        }
    }

    /// The service stamps its events with the boot time, whatever the trace's clock. Which clock that is may
    /// not be known yet, so the time is converted at the end.
    fn service_event_on_boot_clock(&mut self, envelope: &Envelope) {
        let boot_time = envelope.timestamp.map_or(self.packets.latest, u64::cast_signed);
        if self.machine == 0 && self.clocks.is_on_boot_time() {
            self.packets.latest = self.packets.latest.max(boot_time);
        }
        if self.decode::<ServiceEvent>(envelope.payload).is_some_and(|event| event.tracing_started()) {
            self.system.boot_time_at_start.get_or_insert(boot_time);
        }
    }

    /// `None` for a packet that is dropped, or left for later.
    #[inline(always)]
    pub(super) fn admit(&mut self, envelope: &Envelope) -> Option<PacketTime> {
        if envelope.flags & NEEDS_STATE != 0 && !self.sequences.current().is_valid {
            self.builder.issue_about(
                PACKETS_LOST,
                "these were skipped, as the names that they need are gone",
                1,
            );
            return None;
        }
        let ts = self.time_of(envelope)?;
        self.packets.latest = self.packets.latest.max(ts);
        Some(PacketTime { ts, is_stated: envelope.timestamp.is_some() })
    }

    #[cold]
    fn change_state(&mut self, envelope: &Envelope, is_first: bool) {
        // The service sets the flag on the first packet of every sequence.
        if envelope.follows_loss && !is_first {
            self.builder.issue_about(PACKETS_LOST, "a writer dropped data", 1);
        }
        if envelope.flags & STATE_CLEARED != 0 {
            self.sequences.clear();
        } else if envelope.follows_loss {
            self.sequences.current_mut().invalidate();
        }
        if let Some(defaults) = envelope.defaults.and_then(|bytes| self.decode(bytes)) {
            self.sequences.current_mut().set_defaults(defaults);
        }
    }

    #[inline(always)]
    fn time_of(&mut self, envelope: &Envelope) -> Option<i64> {
        let Some(raw) = envelope.timestamp else { return Some(self.packets.latest) };
        let clock = match envelope.clock.unwrap_or(self.sequences.current().default_clock) {
            0 => return Some(raw as i64),
            clock => ClockId::new(clock, envelope.sequence),
        };
        let on_its_clock = self.clocks.advance(clock, raw);
        let ts = on_its_clock.and_then(|ns| self.clocks.convert(clock, ns));
        if let Some(payloads) =
            self.packets.deferred_payloads.as_mut().filter(|_| ts.is_none() && envelope.kind != 0)
        {
            let (payload, sequence) = (payloads.push(envelope.payload), self.sequences.pin());
            let (kind, position) = (envelope.kind, self.builder.position);
            self.packets.deferred.push(Deferred {
                payload,
                kind,
                sequence,
                clock,
                raw,
                on_its_clock,
                position,
            });
        }
        ts
    }

    pub(super) fn retry_deferred(&mut self) -> Result<()> {
        let Some(payloads) = self.packets.deferred_payloads.take().map(BlobWriter::finish).transpose()?
        else {
            return Ok(());
        };
        for packet in std::mem::take(&mut self.packets.deferred) {
            self.builder.position = packet.position;
            self.sequences.select_pinned(packet.sequence);
            let on_its_clock = packet.on_its_clock.or_else(|| self.clocks.advance(packet.clock, packet.raw));
            match on_its_clock.and_then(|ns| self.clocks.convert(packet.clock, ns)) {
                Some(ts) => self.payload(
                    packet.kind,
                    payloads.get(packet.payload)?,
                    PacketTime { ts, is_stated: true },
                ),
                None => self.builder.issue_about(UNCONVERTIBLE, &packet.clock.to_string(), 1),
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn payload(&mut self, kind: u32, bytes: &[u8], time: PacketTime) {
        let ts = time.ts;
        match kind {
            // Nothing, the configuration, the trace's id, and what `machines` has read.
            0 | 33 | 89 | REMOTE_CLOCK_SYNC => {}
            1 => self.with(bytes, Self::ftrace_bundle),
            2 => self.later.push_process_tree(ts, bytes),
            TRACK_EVENT => match TrackEvent::read(bytes) {
                Some(event) => self.track_event(&event, time),
                None => self.builder.issue(MALFORMED),
            },
            34 => self.with(bytes, Self::ftrace_stats),
            35 => self.system.stats = self.decode(bytes),
            43 => self.with(bytes, Self::process_descriptor),
            44 => self.with(bytes, Self::thread_descriptor),
            45 => self.with(bytes, Self::system_info),
            52 => self.with(bytes, |this, event| this.gpu_counter_event(event, time)),
            53 => self.with(bytes, |this, event| this.render_stage(event, ts)),
            60 => self.with(bytes, Self::track_descriptor),
            63 => self.with(bytes, |this, event| this.gpu_log(event, ts)),
            65 => self.with(bytes, |this, event| this.vulkan_event(event, ts)),
            66 => self.with(bytes, |this, sample| this.perf_sample(sample, ts)),
            SERVICE_EVENT => self.with(bytes, |this, event| this.service_event(event, ts)),
            71 => self.with(bytes, |this, event| this.gpu_memory(event, ts)),
            76 => self.later.push_frame(ts, bytes),
            128 => self.with(bytes, Self::gpu_info),
            129 => self.with(bytes, |this, event| this.gpu_frequency(event, ts)),
            135 => self.with(bytes, |this, sample| this.stack_sample(sample, ts)),
            _ => self.packets.unread.entry(kind).or_insert((0, self.builder.position)).0 += 1,
        }
    }

    fn with<M: prost::Message + Default>(&mut self, bytes: &[u8], read: impl FnOnce(&mut Self, M)) {
        if let Some(message) = self.decode(bytes) {
            read(self, message);
        }
    }

    #[inline(never)]
    fn compressed(&mut self, kind: u32, bytes: &[u8], depth: usize) {
        let decoder: std::io::Result<Box<dyn Read + Send>> = match (kind, bytes) {
            _ if depth >= MAX_COMPRESSION_DEPTH => return self.builder.issue(MALFORMED),
            (133, _) => zstd::Decoder::with_buffer(bytes).map(|decoder| Box::new(decoder) as _),
            (_, [0x1f, 0x8b, ..]) => Ok(Box::new(flate2::bufread::GzDecoder::new(bytes))),
            _ => Ok(Box::new(flate2::bufread::ZlibDecoder::new(bytes))),
        };
        let is_sound = decoder.is_ok_and(|decoder| {
            let mut unpacked = self.budget.unpacking(decoder);
            let mut window = Window::new(&mut unpacked);
            self.read_packets(&mut window, depth + 1);
            window.take_error().is_none()
        });
        if !is_sound {
            self.builder.issue_about(DAMAGED, "compressed packets cannot be unpacked", 1);
        }
    }
}
