//! The synthetic demo: a small game on an Android phone, as Perfetto would record it.

use crate::export::TraceWriter;
use crate::proto::{
    GpuCounterDescriptor, GpuCounterEvent, GpuCounterSpec, GpuCounterValue, NameAndValue, RenderStageEvent,
    StageSpecifications, TracePacket, VulkanApiEvent, VulkanQueueSubmit,
};

pub const DEMO_NAME: &str = "Demo (synthetic): a GPU whose counters read zero";

const START: u64 = 1_000_000_000;
const SAMPLE_PERIOD: u64 = 10_000_000;
const FRAME_PERIOD: u64 = 16_666_667;
const SAMPLES: u64 = 140;

/// Its id, name, unit, and a healthy value.
type Counter = (u32, &'static str, Option<u64>, f64);

/// The nine that Android GPU Inspector used to test on Adreno.
const ADRENO_COUNTERS: [Counter; 9] = [
    (1, "Clocks / Second", Some(13), 585e6),
    (3, "GPU % Utilization", Some(37), 62.0),
    (21, "% Shaders Busy", Some(37), 48.0),
    (26, "Fragment ALU Instructions / Sec (Full)", None, 2.1e9),
    (30, "Textures / Vertex", None, 0.0),
    (31, "Textures / Fragment", None, 1.0),
    (37, "% Time Shading Fragments", Some(37), 71.0),
    (38, "% Time Shading Vertices", Some(37), 22.0),
    (39, "% Time Compute", Some(37), 0.0),
];

/// A small game on an Adreno GPU whose driver answers every counter read with zero.
pub fn demo() -> Vec<u8> {
    adreno(false)
}

pub fn adreno(counters_work: bool) -> Vec<u8> {
    let mut trace = TraceWriter::default();
    trace.process(1, 4100, "demo_game (synthetic)");
    trace.thread(2, 4100, 4100, "main");
    trace.thread(3, 4100, 4112, "render");
    trace.counter_track(4, Some(1), "Draw calls", None);
    let spec = |(id, name, unit, _): Counter| GpuCounterSpec {
        counter_id: Some(id),
        name: Some(name.into()),
        numerator_units: unit.into_iter().collect(),
        ..Default::default()
    };
    let mut descriptor = Some(GpuCounterDescriptor { specs: ADRENO_COUNTERS.map(spec).into() });
    for sample in 0..SAMPLES {
        let level = if counters_work { 1.0 + 0.08 * (sample as f64 / 6.0).sin() } else { 0.0 };
        let value = |(id, .., healthy): Counter| GpuCounterValue {
            counter_id: Some(id),
            double_value: Some(healthy * level),
            int_value: None,
        };
        let event = GpuCounterEvent {
            descriptor: descriptor.take(),
            counters: ADRENO_COUNTERS.map(value).into(),
            ..Default::default()
        };
        trace.packet(
            START + sample * SAMPLE_PERIOD,
            TracePacket { gpu_counter_event: Some(event), ..Default::default() },
        );
    }
    (0..SAMPLES * SAMPLE_PERIOD / FRAME_PERIOD).for_each(|number| frame(&mut trace, number));
    trace.into_bytes()
}

fn frame(trace: &mut TraceWriter, number: u64) {
    let load = 1.0 + 0.2 * (number as f64 / 5.0).sin();
    let at = |ms: f64| START + number * FRAME_PERIOD + (ms * load * 1e6) as u64;
    let threads = [
        (2, "Frame", 7.0, [("Input", 0.1, 0.6), ("Physics", 0.7, 4.2), ("Animation", 4.3, 6.8)]),
        (3, "Render", 5.0, [("Cull", 0.2, 1.4), ("Record commands", 1.5, 4.3), ("Submit", 4.4, 4.9)]),
    ];
    for (track, name, end, parts) in threads {
        trace.begin(track, at(0.0), name, "marker_api");
        parts.into_iter().for_each(|(name, start, end)| trace.slice(track, at(start), at(end), name, "game"));
        trace.end(track, at(end));
    }
    trace.counter(4, at(0.0), (900.0 * load).round());
    let (submission_id, command_buffer) = (Some(number as u32 + 1), 0x7000 + number % 3);
    let submit = VulkanQueueSubmit {
        duration_ns: Some(200_000),
        submission_id,
        command_buffers: vec![command_buffer],
        ..Default::default()
    };
    let event = VulkanApiEvent { queue_submit: Some(submit), object_name: None };
    trace.packet(at(4.5), TracePacket { vulkan_api_event: Some(event), ..Default::default() });
    let queue = NameAndValue { name: Some("Graphics queue".into()), value: None };
    for (index, (name, start, end)) in
        (0..).zip([("Binning", 5.0, 6.5), ("Render", 6.6, 12.0), ("Blit", 12.1, 12.9)])
    {
        let stage = RenderStageEvent {
            event_id: Some(number * 3 + index),
            duration: Some(at(end) - at(start)),
            name: Some(name.into()),
            submission_id,
            command_buffer: Some(command_buffer),
            specifications: Some(StageSpecifications { queues: vec![queue.clone()], stages: Vec::new() }),
            ..Default::default()
        };
        trace.packet(at(start), TracePacket { render_stage: Some(stage), ..Default::default() });
    }
}
