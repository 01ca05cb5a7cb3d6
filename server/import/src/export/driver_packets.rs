//! A GPU driver's counters and render stages, in the packets that Perfetto has for them. Only there does it draw a
//! sample over the time before it, and know a slice for a stage.

use super::trace_writer::TraceWriter;
use crate::perfetto::unit_numbers;
use crate::proto::{
    GpuCounterDescriptor, GpuCounterEvent, GpuCounterSpec, GpuCounterValue, GpuSpecification, InternedData,
    NameAndValue, RenderStageEvent, TracePacket,
};
use foldhash::{HashMap, HashSet};
use tracedock_capture::{
    ArgValue, Capture, Content, CounterSpec, Manifest, Nesting, Owner, Result, Slice, SliceKind, TrackId,
};

const SEQUENCE: u32 = 2;
const STATE_CLEARED: u32 = 1;

pub struct DriverPackets {
    /// For each GPU, a number that no other has. The ranks of a job may all have a GPU 0.
    gpu_ids: Vec<i32>,
    /// The interned names of queues and stages.
    iids: HashMap<String, u64>,
}

pub fn is_stage(capture: &Capture, slice: &Slice) -> bool {
    let track = capture.manifest().track(capture.track_of(slice));
    slice.kind == SliceKind::RenderStage
        && !slice.unended
        && matches!((track.owner, &track.content), (Owner::Gpu(_), Content::Slices(Nesting::Flat)))
}

impl DriverPackets {
    pub fn new(manifest: &Manifest) -> Self {
        let mut taken = HashSet::default();
        let mut gpu_ids = Vec::new();
        for gpu in &manifest.gpus {
            let mut number = gpu.number as i32;
            while !taken.insert(number) {
                number = number.wrapping_add(1).max(taken.len() as i32);
            }
            gpu_ids.push(number);
        }
        Self { gpu_ids, iids: HashMap::default() }
    }

    fn gpu_id(&self, manifest: &Manifest, track: TrackId) -> Option<i32> {
        let Owner::Gpu(gpu) = manifest.track(track).owner else { return None };
        Some(self.gpu_ids[gpu.index()])
    }

    /// Returns false for a counter that is of no GPU.
    pub fn declare_counter(
        &self,
        manifest: &Manifest,
        track: TrackId,
        spec: &CounterSpec,
        trace: &mut TraceWriter,
    ) -> bool {
        let gpu_id @ Some(_) = self.gpu_id(manifest, track) else { return false };
        let (numerator_units, denominator_units) = unit_numbers(spec.unit.as_deref().unwrap_or(""));
        let specs = vec![GpuCounterSpec {
            counter_id: Some(track.index() as u32),
            name: Some(manifest.track(track).name.clone().unwrap_or_default().into()),
            description: spec.description.clone().map(Into::into),
            numerator_units,
            denominator_units,
            ..Default::default()
        }];
        let event = GpuCounterEvent {
            descriptor: Some(GpuCounterDescriptor { specs }),
            gpu_id,
            ..Default::default()
        };
        trace.packet(0, TracePacket { gpu_counter_event: Some(event), ..Default::default() });
        true
    }

    pub fn counter_sample(
        &self,
        manifest: &Manifest,
        track: TrackId,
        ts: u64,
        value: f64,
        trace: &mut TraceWriter,
    ) {
        let counter_id = Some(track.index() as u32);
        let counters = vec![GpuCounterValue { counter_id, int_value: None, double_value: Some(value) }];
        let event = GpuCounterEvent { counters, gpu_id: self.gpu_id(manifest, track), ..Default::default() };
        trace.packet(ts, TracePacket { gpu_counter_event: Some(event), ..Default::default() });
    }

    fn intern(&mut self, name: &str, trace: &mut TraceWriter) -> u64 {
        if let Some(iid) = self.iids.get(name) {
            return *iid;
        }
        let iid = self.iids.len() as u64 + 1;
        self.iids.insert(name.to_owned(), iid);
        let gpu_specifications =
            vec![GpuSpecification { iid: Some(iid), name: Some(name.into()), category: None }];
        trace.untimed(TracePacket {
            sequence_id: Some(SEQUENCE),
            sequence_flags: if iid == 1 { Some(STATE_CLEARED) } else { None },
            interned_data: Some(InternedData { gpu_specifications, ..Default::default() }),
            ..Default::default()
        });
        iid
    }

    /// A stage's event id is its slice's id plus 1.
    pub fn stage(
        &mut self,
        capture: &Capture,
        slice: &Slice,
        ts: u64,
        awaited_ids: Vec<u64>,
        trace: &mut TraceWriter,
    ) -> Result<()> {
        let manifest = capture.manifest();
        let track = capture.track_of(slice);
        let mut stage = RenderStageEvent {
            event_id: Some(slice.id + 1),
            duration: Some(slice.dur as u64),
            gpu_id: self.gpu_id(manifest, track),
            queue_iid: Some(self.intern(manifest.track(track).name.as_deref().unwrap_or(""), trace)),
            stage_iid: Some(self.intern(capture.name(slice.name)?, trace)),
            awaited_ids,
            ..Default::default()
        };
        for arg in capture.args(slice)? {
            match (arg.key.as_str(), arg.value) {
                ("submission_id", ArgValue::Int(id)) => stage.submission_id = Some(id as u32),
                ("context_id", ArgValue::Int(id)) => stage.context = Some(id as u64),
                ("command_buffer", ArgValue::Int(handle)) => stage.command_buffer = Some(handle as u64),
                ("render_pass", ArgValue::Int(handle)) => stage.render_pass = Some(handle as u64),
                ("render_target", ArgValue::Int(handle)) => stage.render_target = Some(handle as u64),
                ("hw_queue_id", _) => {}
                (key, value) => {
                    stage
                        .extra_data
                        .push(NameAndValue { name: Some(key.into()), value: Some(value.to_string().into()) });
                }
            }
        }
        trace.packet(
            ts,
            TracePacket { sequence_id: Some(SEQUENCE), render_stage: Some(stage), ..Default::default() },
        );
        Ok(())
    }
}
