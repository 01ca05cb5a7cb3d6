//! Android's frame timeline: when each frame was expected, and when it came.

use super::Parser;
use crate::proto::{DisplayFrame, FrameTimelineEvent, SurfaceFrame};
use foldhash::{HashMap, HashSet};
use tracedock_capture::{CaptureBuilder, Event, FlowRole, Nesting, Owner, SliceKind, TrackId};

const EXPECTED: &str = "Expected Timeline";
const ACTUAL: &str = "Actual Timeline";
const PRESENT_TYPES: [&str; 5] =
    ["Unspecified Present", "On-time Present", "Late Present", "Early Present", "Dropped Frame"];
const JANK_TYPES: [&str; 11] = [
    "None",
    "SurfaceFlinger Scheduling",
    "Prediction Error",
    "Display HAL",
    "SurfaceFlinger CPU Deadline Missed",
    "SurfaceFlinger GPU Deadline Missed",
    "App Deadline Missed",
    "Buffer Stuffing",
    "Unknown Jank",
    "SurfaceFlinger Stuffing",
    "Dropped Frame",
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
            self.display_frame(trace, ts, EXPECTED, &frame)?;
        } else if let Some(frame) = event.actual_display {
            self.display_frame(trace, ts, ACTUAL, &frame)?;
            for cookie in self.waiting.remove(&frame.token()).unwrap_or_default() {
                trace.builder.link_last(flows.plus(cookie as u64), FlowRole::Finish);
            }
        } else if let Some(frame) = event.expected_surface {
            // An app with several layers has one expectation for all.
            if self.expected_surfaces.insert((frame.pid?, frame.token?)) {
                self.surface_frame(trace, ts, EXPECTED, &frame)?;
            }
        } else if let Some(frame) = event.actual_surface {
            self.surface_frame(trace, ts, ACTUAL, &frame)?;
            trace.builder.link_last(flows.plus(frame.cookie() as u64), FlowRole::Restart);
            self.waiting.entry(frame.display_token()).or_default().push(frame.cookie());
        } else if let Some(end) = event.end
            && let Some(track) = self.open.remove(&end.cookie?)
        {
            trace.builder.end(track, ts, Event { scope: end.cookie(), ..Event::default() });
        }
        Some(())
    }

    fn display_frame(
        &mut self,
        trace: &mut Parser,
        ts: i64,
        track: &str,
        frame: &DisplayFrame,
    ) -> Option<()> {
        let identity = (frame.pid?, frame.cookie?, frame.token?);
        trace.builder.int_arg("Display frame token", frame.token());
        outcome_args(trace.builder, frame.present_type, frame.jank_type);
        self.begin(trace, ts, track, identity);
        Some(())
    }

    fn surface_frame(
        &mut self,
        trace: &mut Parser,
        ts: i64,
        track: &str,
        frame: &SurfaceFrame,
    ) -> Option<()> {
        let identity = (frame.pid?, frame.cookie?, frame.token?);
        trace.builder.int_arg("Display frame token", frame.display_token?);
        trace.builder.int_arg("Surface frame token", frame.token());
        trace.builder.text_arg("Layer name", frame.layer_name());
        outcome_args(trace.builder, frame.present_type, frame.jank_type);
        self.begin(trace, ts, track, identity);
        Some(())
    }

    fn begin(&mut self, trace: &mut Parser, ts: i64, track: &str, (pid, cookie, token): (i32, i64, i64)) {
        let owner = Owner::Process(trace.threads.process(trace.builder, pid.into()));
        let (name, args) = (trace.builder.intern(token.to_string()), trace.builder.args.finish());
        let track = trace.registry.slices(trace.builder, owner, track, Nesting::InOrder);
        trace.builder.begin(track, ts, Event { args, scope: cookie, ..Event::new(name, SliceKind::Other) });
        self.open.insert(cookie, track);
    }
}

fn outcome_args(builder: &mut CaptureBuilder, present: Option<i32>, jank: Option<i32>) {
    if let Some(present) = present {
        builder.text_arg("Present type", PRESENT_TYPES.get(present as usize).unwrap_or(&"Unknown Present"));
    }
    if let Some(bits) = jank {
        let causes: Vec<_> =
            (0..).zip(JANK_TYPES).filter(|(bit, _)| bits >> bit & 1 == 1).map(|(_, name)| name).collect();
        builder.text_arg(
            "Jank type",
            if causes.is_empty() { "Unspecified".to_owned() } else { causes.join(", ") },
        );
    }
}
