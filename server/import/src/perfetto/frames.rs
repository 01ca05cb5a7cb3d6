//! Android's frame timeline: when each frame was expected, and when it came.

use super::Parser;
use crate::proto::{DisplayFrame, FrameTimelineEvent, SurfaceFrame, text};
use foldhash::{HashMap, HashSet};
use tracedock_capture::{
    Attribute, CaptureBuilder, Event, FlowRole, Jank, Nesting, Owner, Role, SliceKind, TrackId,
};

const EXPECTED: &str = "Expected Timeline";
const ACTUAL: &str = "Actual Timeline";
const PRESENT_TYPES: [&str; 5] =
    ["Unspecified Present", "On-time Present", "Late Present", "Early Present", "Dropped Frame"];
const DROPPED_PRESENT: i32 = 4;
const NO_JANK: i32 = 1;
/// Each bit, its name, and what it makes of a frame. Perfetto lists them in this order.
const JANK_TYPES: [(i32, &str, Jank); 15] = [
    (2, "SurfaceFlinger Scheduling", Jank::System),
    (4, "Prediction Error", Jank::System),
    (8, "Display HAL", Jank::System),
    (16, "SurfaceFlinger CPU Deadline Missed", Jank::System),
    (32, "SurfaceFlinger GPU Deadline Missed", Jank::System),
    (64, "App Deadline Missed", Jank::App),
    (4096, "App Resynced Jitter", Jank::App),
    (128, "Buffer Stuffing", Jank::Queued),
    (256, "Unknown Jank", Jank::App),
    (512, "SurfaceFlinger Stuffing", Jank::Queued),
    (1024, "Dropped Frame", Jank::Dropped),
    (2048, "Non Animating", Jank::Idle),
    (8192, "Display not ON", Jank::Idle),
    (16384, "ModeChange in progress", Jank::OnTime),
    (32768, "PowerModeChange in progress", Jank::Idle),
];

#[derive(Default)]
pub struct Frames {
    /// The track of each frame that has begun, by its cookie.
    open: HashMap<i64, TrackId>,
    /// By pid and token.
    expected_surfaces: HashSet<(i32, i64)>,
    /// The cookies of the surface frames that wait for a display frame, by its token.
    waiting: HashMap<i64, Vec<i64>>,
}

impl Frames {
    pub fn read(&mut self, trace: &mut Parser, ts: i64, event: FrameTimelineEvent) {
        if self.try_read(trace, ts, event).is_none() {
            trace.drop_event("frame timeline events lack a cookie, token or pid");
        }
    }

    fn try_read(&mut self, trace: &mut Parser, ts: i64, event: FrameTimelineEvent) -> Option<()> {
        let flows = trace.flow_space("frames");
        if let Some(frame) = event.expected_display {
            self.display_frame(trace, ts, Role::ExpectedFrame, &frame)?;
        } else if let Some(frame) = event.actual_display {
            self.display_frame(trace, ts, Role::DisplayFrame, &frame)?;
            for cookie in self.waiting.remove(&frame.token()).unwrap_or_default() {
                trace.builder.link_last(flows.plus(cookie as u64), FlowRole::Finish);
            }
        } else if let Some(frame) = event.expected_surface {
            // An app with several layers has one expectation for all.
            if self.expected_surfaces.insert((frame.pid?, frame.token?)) {
                self.surface_frame(trace, ts, Role::ExpectedFrame, &frame)?;
            }
        } else if let Some(frame) = event.actual_surface {
            self.surface_frame(trace, ts, Role::AppFrame, &frame)?;
            trace.builder.link_last(flows.plus(frame.cookie() as u64), FlowRole::Restart);
            self.waiting.entry(frame.display_token()).or_default().push(frame.cookie());
        } else if let Some(end) = event.end
            && let Some(track) = self.open.remove(&end.cookie?)
        {
            trace.builder.end(track, ts, Event { scope: end.cookie(), ..Event::default() });
        }
        Some(())
    }

    fn display_frame(&mut self, trace: &mut Parser, ts: i64, role: Role, frame: &DisplayFrame) -> Option<()> {
        let identity = (frame.pid?, frame.cookie?, frame.token?);
        trace.builder.int_arg("Display frame token", frame.token());
        if role.is_actual_frame() {
            write_outcome(trace.builder, frame.present_type, frame.jank_type);
        }
        self.begin(trace, ts, role, identity);
        Some(())
    }

    fn surface_frame(&mut self, trace: &mut Parser, ts: i64, role: Role, frame: &SurfaceFrame) -> Option<()> {
        let identity = (frame.pid?, frame.cookie?, frame.token?);
        trace.builder.int_arg("Display frame token", frame.display_token?);
        trace.builder.int_arg("Surface frame token", frame.token());
        trace.builder.text_arg("Layer name", frame.layer_name());
        let layer = trace.builder.intern(layer_title(&text(frame.layer_name())));
        trace.builder.args.text_attribute(Attribute::Layer, layer);
        if role.is_actual_frame() {
            write_outcome(trace.builder, frame.present_type, frame.jank_type);
        }
        self.begin(trace, ts, role, identity);
        Some(())
    }

    fn begin(&mut self, trace: &mut Parser, ts: i64, role: Role, (pid, cookie, token): (i32, i64, i64)) {
        let owner = Owner::Process(trace.threads.process(trace.builder, pid.into()));
        trace.builder.args.attribute(Attribute::FrameToken, token);
        let name = trace.builder.intern(token.to_string());
        let args = trace.builder.args.finish();
        let track = if role.is_actual_frame() { ACTUAL } else { EXPECTED };
        let track = trace.registry.slices(trace.builder, owner, track, Nesting::InOrder);
        trace.builder.begin(
            track,
            ts,
            Event { args, role, scope: cookie, ..Event::new(name, SliceKind::Other) },
        );
        self.open.insert(cookie, track);
    }
}

/// `com.example` for `TX - com.example/com.example.MainActivity#42`.
fn layer_title(name: &str) -> &str {
    name.trim_start_matches("TX - ").split(['/', '#']).next().unwrap_or(name)
}

fn write_outcome(builder: &mut CaptureBuilder, present: Option<i32>, stated_bits: Option<i32>) {
    if let Some(present) = present {
        builder.text_arg("Present type", PRESENT_TYPES.get(present as usize).unwrap_or(&"Unknown Present"));
    }
    let bits = stated_bits.unwrap_or(0);
    let causes = || JANK_TYPES.into_iter().filter(|(bit, ..)| bits & bit != 0);
    let (jank_type, mut jank) = match causes().map(|(.., jank)| jank).max() {
        Some(worst) => (causes().map(|(_, name, _)| name).collect::<Vec<_>>().join(", "), worst),
        None if bits == NO_JANK => ("None".to_owned(), Jank::OnTime),
        None => ("Unspecified".to_owned(), Jank::Unspecified),
    };
    if present == Some(DROPPED_PRESENT) {
        jank = jank.max(Jank::Dropped);
    }
    if stated_bits.is_some() {
        builder.text_arg("Jank type", &jank_type);
    }
    builder.args.attribute(Attribute::Jank, jank as i64);
    if bits != NO_JANK {
        let jank_type = builder.intern(jank_type);
        builder.args.text_attribute(Attribute::JankType, jank_type);
    }
}
