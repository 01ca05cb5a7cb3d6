//! Small captures, stated in a line or two.

use tracedock_testkit::proto::*;
use tracedock_testkit::{Rocpd, TraceWriter, rocpd};

pub fn trace(write: impl FnOnce(&mut TraceWriter)) -> Vec<u8> {
    let mut trace = TraceWriter::default();
    write(&mut trace);
    trace.into_bytes()
}

pub fn database(fill: impl FnOnce(&Rocpd) -> rusqlite::Result<i64>) -> Vec<u8> {
    rocpd(|database| fill(database).map(drop)).unwrap()
}

/// One slice of a PyTorch trace, in microseconds.
pub fn event(category: &str, name: &str, ts: u64, dur: u64, correlation: u64) -> String {
    format!(
        r#"{{"ph": "X", "cat": "{category}", "name": "{name}", "pid": 0, "tid": 7, "ts": {ts}, "dur": {dur}, "args": {{"correlation": {correlation}}}}}"#
    )
}

/// A launch at `ts`, and its kernel.
pub fn launch(ts: u64, kernel_ts: u64, dur: u64) -> String {
    format!(
        "{}, {}",
        event("cuda_runtime", "cudaLaunchKernel", ts, 2, ts),
        event("kernel", "gemm", kernel_ts, dur, ts)
    )
}

pub fn pytorch(events: impl IntoIterator<Item = String>) -> Vec<u8> {
    format!(r#"{{"traceEvents": [{}]}}"#, events.into_iter().collect::<Vec<_>>().join(",\n")).into()
}

/// One GPU counter with `count` samples.
pub fn gpu_counter(name: &str, count: u64, value: impl Fn(u64) -> f64) -> Vec<u8> {
    let id = name.len() as u32;
    let spec = GpuCounterSpec { counter_id: Some(id), name: Some(name.into()), ..Default::default() };
    trace(|trace| {
        for sample in 0..count {
            let counters = vec![GpuCounterValue {
                counter_id: Some(id),
                double_value: Some(value(sample)),
                int_value: None,
            }];
            let event = GpuCounterEvent {
                descriptor: Some(GpuCounterDescriptor { specs: vec![spec.clone()] }),
                counters,
                ..Default::default()
            };
            trace.packet(
                1000 * (sample + 1),
                TracePacket { gpu_counter_event: Some(event), ..Default::default() },
            );
        }
    })
}

/// A Vulkan submission and its render stage.
pub fn submission(id: u32, command_buffer: u64) -> Vec<u8> {
    let submit = VulkanQueueSubmit { submission_id: Some(id), ..Default::default() };
    let stage = RenderStageEvent {
        event_id: Some(1),
        submission_id: Some(id),
        command_buffer: Some(command_buffer),
        ..Default::default()
    };
    trace(|trace| {
        trace.packet(
            1,
            TracePacket {
                vulkan_api_event: Some(VulkanApiEvent { queue_submit: Some(submit), object_name: None }),
                ..Default::default()
            },
        );
        trace.packet(2, TracePacket { render_stage: Some(stage), ..Default::default() });
    })
}

pub fn with_buffer_stats(buffer: BufferStats) -> Vec<u8> {
    trace(|trace| {
        trace.untimed(TracePacket {
            trace_stats: Some(TraceStats { buffers: vec![buffer], ..Default::default() }),
            ..Default::default()
        })
    })
}

pub fn amd_smi(power: Option<f64>) -> Vec<u8> {
    let others = [("device_busy_gfx", 80.0), ("device_temp", 60.0), ("device_memory_usage", 900.0)];
    let values: Vec<_> = others.into_iter().chain(power.map(|watts| ("device_power", watts))).collect();
    database(|database| database.poll(5, &values).map(|()| 0))
}
