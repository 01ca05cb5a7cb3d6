use crate::proto::{
    COUNTER, CounterDescriptor, ProcessDescriptor, SLICE_BEGIN, SLICE_END, ThreadDescriptor, TracePacket,
    TrackDescriptor, TrackEvent,
};
use prost::Message;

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
        let packet = TracePacket { sequence_id: packet.sequence_id.or(Some(1)), ..packet };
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
        let track_event = Some(TrackEvent { track_uuid: Some(track), event_type: Some(event_type), ..event });
        self.packet(ts, TracePacket { track_event, ..Default::default() });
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
        self.event(track, ts, SLICE_END, TrackEvent::default());
    }

    pub fn slice(&mut self, track: u64, start: u64, end: u64, name: &str, category: &str) {
        self.begin(track, start, name, category);
        self.end(track, end);
    }

    pub fn counter(&mut self, track: u64, ts: u64, value: f64) {
        self.event(
            track,
            ts,
            COUNTER,
            TrackEvent { double_counter_value: Some(value), ..Default::default() },
        );
    }
}
