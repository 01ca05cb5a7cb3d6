use crate::proto::{
    COUNTER, CounterDescriptor, ProcessDescriptor, SLICE_BEGIN, SLICE_END, ThreadDescriptor, TracePacket,
    TrackDescriptor, TrackEvent,
};
use prost::Message;
use prost::encoding::{WireType, double};
use tracedock_shared::varint;

const SEQUENCE: u32 = 1;

#[inline(always)]
fn key(number: u32, wire_type: WireType, out: &mut Vec<u8>) {
    varint::write(out, u64::from(number) << 3 | wire_type as u64);
}

#[inline(always)]
pub fn number_field(number: u32, value: u64, out: &mut Vec<u8>) {
    key(number, WireType::Varint, out);
    varint::write(out, value);
}

/// Writes a string, or a message that is already encoded.
#[inline]
pub fn bytes_field(number: u32, bytes: &[u8], out: &mut Vec<u8>) {
    key(number, WireType::LengthDelimited, out);
    varint::write_bytes(out, bytes);
}

/// Writes a message in place. Most are short enough for a length of one byte.
#[inline]
pub fn message_field(number: u32, out: &mut Vec<u8>, write_fields: impl FnOnce(&mut Vec<u8>)) {
    key(number, WireType::LengthDelimited, out);
    out.push(0);
    let start = out.len();
    write_fields(out);
    match out.len() - start {
        length @ ..0x80 => out[start - 1] = length as u8,
        length => {
            let end = out.len();
            varint::write(out, length as u64 >> 7);
            let added = out.len() - end;
            out[start..].rotate_right(added);
            out[start - 1] = length as u8 | 0x80;
        }
    }
}

/// Frames Perfetto packets, all on one sequence unless they name their own.
#[derive(Default)]
pub struct TraceWriter {
    bytes: Vec<u8>,
}

impl TraceWriter {
    pub fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// Moves what has been written so far to `out`, once it is worth a write.
    pub fn drain_into(&mut self, out: &mut dyn std::io::Write) -> std::io::Result<()> {
        if self.bytes.len() >= 64 << 10 {
            out.write_all(&self.bytes)?;
            self.bytes.clear();
        }
        Ok(())
    }

    pub fn untimed(&mut self, packet: TracePacket) {
        let packet = TracePacket { sequence_id: packet.sequence_id.or(Some(SEQUENCE)), ..packet };
        self.bytes.push(0x0a);
        self.bytes.extend(packet.encode_length_delimited_to_vec());
    }

    pub fn packet(&mut self, ts: u64, packet: TracePacket) {
        self.untimed(TracePacket { timestamp: Some(ts), ..packet });
    }

    pub fn describe(&mut self, uuid: u64, descriptor: TrackDescriptor) {
        let track_descriptor = Some(TrackDescriptor { uuid: Some(uuid), ..descriptor });
        self.untimed(TracePacket { track_descriptor, ..Default::default() });
    }

    pub fn process(&mut self, uuid: u64, pid: i32, name: &str) {
        let process = Some(ProcessDescriptor { pid: Some(pid), name: Some(name.into()), chrome_type: None });
        self.describe(uuid, TrackDescriptor { process, ..Default::default() });
    }

    pub fn thread(&mut self, uuid: u64, pid: i32, tid: i64, name: &str) {
        let thread = Some(ThreadDescriptor {
            pid: Some(pid),
            tid: Some(tid),
            name: Some(name.into()),
            ..Default::default()
        });
        self.describe(uuid, TrackDescriptor { thread, ..Default::default() });
    }

    pub fn track(&mut self, uuid: u64, parent_uuid: Option<u64>, name: &str) {
        self.describe(uuid, TrackDescriptor { parent_uuid, name: Some(name.into()), ..Default::default() });
    }

    pub fn counter_track(&mut self, uuid: u64, parent_uuid: Option<u64>, name: &str, unit: Option<&str>) {
        let counter = Some(CounterDescriptor { unit_name: unit.map(Into::into), ..Default::default() });
        self.describe(
            uuid,
            TrackDescriptor { parent_uuid, name: Some(name.into()), counter, ..Default::default() },
        );
    }

    pub fn event(&mut self, track: u64, ts: u64, event_type: i32, event: TrackEvent) {
        self.event_with(track, ts, event_type, |out| event.encode_raw(out));
    }

    /// `write_fields` adds those of `TrackEvent`. An export has millions, and a `TracePacket` is large and allocates.
    #[inline]
    pub fn event_with(
        &mut self,
        track: u64,
        ts: u64,
        event_type: i32,
        write_fields: impl FnOnce(&mut Vec<u8>),
    ) {
        message_field(1, &mut self.bytes, |packet| {
            number_field(8, ts, packet);
            number_field(10, SEQUENCE.into(), packet);
            message_field(11, packet, |event| {
                number_field(9, event_type as u64, event);
                number_field(11, track, event);
                write_fields(event);
            });
        });
    }

    pub fn begin(&mut self, track: u64, ts: u64, name: &str, category: &str) {
        let categories = Some(category.into()).filter(|_| !category.is_empty()).into_iter().collect();
        self.event(
            track,
            ts,
            SLICE_BEGIN,
            TrackEvent { name: Some(name.into()), categories, ..Default::default() },
        );
    }

    pub fn end(&mut self, track: u64, ts: u64) {
        self.event_with(track, ts, SLICE_END, |_| {});
    }

    pub fn slice(&mut self, track: u64, start: u64, end: u64, name: &str, category: &str) {
        self.begin(track, start, name, category);
        self.end(track, end);
    }

    pub fn counter(&mut self, track: u64, ts: u64, value: f64) {
        self.event_with(track, ts, COUNTER, |event| double::encode(44, &value, event));
    }
}
