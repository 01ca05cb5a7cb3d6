//! An Android app's frames, with the frame timeline, its two threads, their scheduling and the GPU's work.

use prost::Message;
use tracedock_import::export::TraceWriter;
use tracedock_import::proto::{
    CommAndPid, FrameEnd, FrameTimelineEvent, FtraceBundle, FtraceEvent, GpuCounterDescriptor,
    GpuCounterEvent, GpuCounterSpec, GpuCounterValue, RenderStageEvent, SchedSwitch, SurfaceFrame,
    TracePacket, VulkanApiEvent, VulkanQueueSubmit,
};

const MS: u64 = 1_000_000;
const PID: i32 = 4100;
const RENDER_TID: i32 = 4112;
const MAIN_TRACK: u64 = 2;
const RENDER_TRACK: u64 = 3;
const SPLASH_TID: i32 = 4120;
const SPLASH_TRACK: u64 = 4;
const ASLEEP: i64 = 1;
/// Long enough that a late frame does not reach into the next.
const PERIOD: u64 = 50 * MS;

#[derive(Clone, Copy, PartialEq)]
pub enum Frame {
    OnTime,
    /// The main thread inflates a layout for 24 ms. In that time it sleeps for 4 ms, and then waits 10 ms for a CPU.
    SlowMainThread,
    LateCompositor,
    /// On time, in a window whose UI has a thread of its own.
    Splash,
}

fn frame_event(trace: &mut TraceWriter, ts: u64, event: FrameTimelineEvent) {
    trace.packet(ts, TracePacket { frame_timeline_event: Some(event), ..Default::default() });
}

fn timeline(trace: &mut TraceWriter, start: u64, end: u64, token: i64, jank_type: i32) {
    let surface = |cookie| SurfaceFrame {
        cookie: Some(cookie),
        token: Some(token),
        display_token: Some(token + 1),
        pid: Some(PID),
        layer_name: Some("MainActivity".into()),
        ..Default::default()
    };
    let end_of =
        |cookie| FrameTimelineEvent { end: Some(FrameEnd { cookie: Some(cookie) }), ..Default::default() };
    frame_event(
        trace,
        start,
        FrameTimelineEvent { expected_surface: Some(surface(2 * token)), ..Default::default() },
    );
    frame_event(trace, start + 16 * MS, end_of(2 * token));
    let actual = SurfaceFrame { jank_type: Some(jank_type), ..surface(2 * token + 1) };
    frame_event(trace, start, FrameTimelineEvent { actual_surface: Some(actual), ..Default::default() });
    frame_event(trace, end, end_of(2 * token + 1));
}

fn gpu_work(trace: &mut TraceWriter, ts: u64, id: u32) {
    let submit =
        VulkanQueueSubmit { duration_ns: Some(MS / 10), submission_id: Some(id), ..Default::default() };
    let event = VulkanApiEvent { queue_submit: Some(submit), object_name: None };
    trace.packet(ts, TracePacket { vulkan_api_event: Some(event), ..Default::default() });
    let stage = RenderStageEvent {
        event_id: Some(id.into()),
        duration: Some(2 * MS),
        name: Some("Render".into()),
        submission_id: Some(id),
        command_buffer: Some(7),
        ..Default::default()
    };
    trace.packet(ts + MS, TracePacket { render_stage: Some(stage), ..Default::default() });
}

/// The thread is woken, gets the one CPU, and goes back to sleep.
fn run(events: &mut Vec<FtraceEvent>, (tid, name): (i32, &str), [woken, start, end]: [u64; 3]) {
    let waking = CommAndPid { comm: Some(name.into()), pid: Some(tid) };
    events.push(FtraceEvent { timestamp: Some(woken), sched_waking: Some(waking), ..Default::default() });
    for (ts, from, to) in [(start, (0, "swapper"), (tid, name)), (end, (tid, name), (0, "swapper"))] {
        let switch = SchedSwitch {
            prev_comm: Some(from.1.into()),
            prev_pid: Some(from.0),
            prev_state: Some(ASLEEP),
            next_comm: Some(to.1.into()),
            next_pid: Some(to.0),
        };
        events.push(FtraceEvent { timestamp: Some(ts), sched_switch: Some(switch), ..Default::default() });
    }
}

/// A GPU counter that has one value for a second.
pub fn steady_counters(trace: &mut TraceWriter, counters: &[(&str, f64)]) {
    let spec = |(id, (name, _)): (u32, &(&str, f64))| GpuCounterSpec {
        counter_id: Some(id),
        name: Some((*name).into()),
        ..Default::default()
    };
    let mut descriptor = Some(GpuCounterDescriptor { specs: (0..).zip(counters).map(spec).collect() });
    for sample in 0..140 {
        let value = |(id, (_, value)): (u32, &(&str, f64))| GpuCounterValue {
            counter_id: Some(id),
            double_value: Some(*value),
            int_value: None,
        };
        let event = GpuCounterEvent {
            descriptor: descriptor.take(),
            counters: (0..).zip(counters).map(value).collect(),
            ..Default::default()
        };
        trace.packet(
            1000 * MS + sample * PERIOD / 7,
            TracePacket { gpu_counter_event: Some(event), ..Default::default() },
        );
    }
}

/// The first frame has the token 100, and each later one 2 more.
pub fn app(frames: impl IntoIterator<Item = Frame>) -> Vec<u8> {
    let main = (PID, "example");
    let mut trace = TraceWriter::default();
    trace.process(1, PID, "com.example.synthetic");
    trace.thread(MAIN_TRACK, PID, PID.into(), main.1);
    trace.thread(RENDER_TRACK, PID, RENDER_TID.into(), "RenderThread");
    steady_counters(&mut trace, &[("% Shaders Busy", 40.0)]);
    let mut events = Vec::new();
    for (number, frame) in (0..).zip(frames) {
        let start = 1000 * MS + number * PERIOD;
        let token = 100 + 2 * number as i64;
        let handover =
            start + if frame == Frame::SlowMainThread { 26 * MS } else { 3 * MS } + number % 5 * MS / 10;
        let mut ui_track = MAIN_TRACK;
        if frame == Frame::Splash {
            ui_track = SPLASH_TRACK;
            trace.thread(ui_track, PID, SPLASH_TID.into(), "splashscreen");
        }
        trace.begin(ui_track, start, &format!("Choreographer#doFrame {token}"), "view");
        if frame == Frame::SlowMainThread {
            trace.slice(MAIN_TRACK, start + MS, start + 25 * MS, "inflate", "view");
            run(&mut events, main, [start, start, start + 6 * MS]);
            run(&mut events, main, [start + 10 * MS, start + 20 * MS, handover]);
        } else {
            run(&mut events, main, [start, start, handover]);
        }
        trace.end(ui_track, handover);
        trace.slice(RENDER_TRACK, handover, handover + 2 * MS, &format!("DrawFrames {token}"), "view");
        run(&mut events, (RENDER_TID, "RenderThread"), [handover, handover, handover + 2 * MS]);
        gpu_work(&mut trace, handover + MS, number as u32 + 1);
        let jank_type = match frame {
            Frame::OnTime | Frame::Splash => 1,
            Frame::SlowMainThread => 64,
            Frame::LateCompositor => 16,
        };
        timeline(&mut trace, start, handover + 4 * MS, token, jank_type);
    }
    let bundle = FtraceBundle {
        cpu: Some(0),
        events: events.iter().map(Message::encode_to_vec).collect(),
        ..Default::default()
    };
    trace.untimed(TracePacket { ftrace_events: Some(bundle), ..Default::default() });
    trace.into_bytes()
}

/// Forty frames, of which the sixth is late through the app, and two others through the compositor.
pub fn janky_app() -> Vec<u8> {
    app((0..40).map(|number| match number {
        5 => Frame::SlowMainThread,
        12 | 30 => Frame::LateCompositor,
        _ => Frame::OnTime,
    }))
}
