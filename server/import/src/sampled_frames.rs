//! The stack samples of rocprofiler-systems. It writes each frame as a slice of its own, outermost first, from the
//! previous sample's time to this one's.

use tracedock_capture::{CallSiteId, CaptureBuilder, Frame, StringId, TrackId, Unwinding};

pub const CATEGORIES: [&str; 2] = ["timer_sampling", "overflow_sampling"];
/// The endings of the name of the slice that encloses all of a thread's samples.
const ENCLOSING: [&str; 2] = ["samples [rocprof-sys]", "samples [omnitrace]"];

struct OpenSample {
    start: i64,
    end: Option<i64>,
    site: CallSiteId,
}

/// Puts the frames of one sampler of one thread together again.
pub struct SampledFrames {
    pub track: TrackId,
    open: Option<OpenSample>,
}

impl SampledFrames {
    pub fn new(track: TrackId) -> Self {
        Self { track, open: None }
    }

    pub fn begin(
        &mut self,
        builder: &mut CaptureBuilder,
        start: i64,
        name: Option<StringId>,
        file: Option<StringId>,
    ) {
        if name.is_some_and(|name| ENCLOSING.iter().any(|ending| builder.string(name).ends_with(ending))) {
            return;
        }
        if self.open.as_ref().is_some_and(|open| open.start != start) {
            self.flush(builder);
        }
        let caller = self.open.take();
        let frame = Frame { function: name, module: file, is_address: false };
        let site = builder.call_site(caller.as_ref().map(|open| open.site), frame);
        self.open = Some(OpenSample { start, end: caller.and_then(|open| open.end), site });
    }

    /// The first end counts, since the enclosing slice's follows that of the last sample.
    pub fn end(&mut self, ts: i64) {
        if let Some(open) = &mut self.open {
            open.end.get_or_insert(ts);
        }
    }

    pub fn flush(&mut self, builder: &mut CaptureBuilder) {
        if let Some(OpenSample { start, end, site }) = self.open.take() {
            builder.stack_sample(self.track, end.unwrap_or(start), Some(site), Unwinding::Unwound);
        }
    }
}
