//! What a writer says in its file about events that it lost.

use super::gpu_use::GpuUse;
use super::scanner::Raw;
use crate::issues::BUFFER_FULL;
use tracedock_capture::{CaptureBuilder, IssueKind};
use tracedock_shared::text::shortened;

const OVERWRITTEN: IssueKind = IssueKind::loss(
    "buffer_overwritten",
    "The tracer's buffer overflowed, and the earliest events were overwritten",
);

/// In lower case: parts of the lines that Kineto logs when it loses records.
const LOGGED_LOSSES: [&str; 5] =
    ["exceeded max gpu buffer", "dropped", "dropping", "stopped early", "stopped by gpu profiler"];
const MAX_LINE: usize = 200;

pub fn viztracer(metadata: Raw, builder: &mut CaptureBuilder) {
    if metadata.member("overflow").is_some_and(|overflow| overflow.0 == b"true") {
        builder.issue(OVERWRITTEN);
    }
}

/// Some builds of Kineto put their log in the trace. Most of its warnings and errors are harmless.
pub fn kineto_log(lines: Raw, gpu_use: &mut GpuUse, builder: &mut CaptureBuilder) {
    for line in serde_json::from_slice(lines.0).unwrap_or_else(|_| vec![lines.string()]) {
        let text = line.split_once("] ").map_or(&*line, |(_, text)| text).trim_end_matches(['.', '\n']);
        let lower_case = text.to_lowercase();
        if LOGGED_LOSSES.iter().any(|part| lower_case.contains(part)) {
            builder.issue_about(BUFFER_FULL, &shortened(text, MAX_LINE), 1);
        } else if text.contains("CUPTI_ERROR_MULTIPLE_SUBSCRIBERS")
            || text.contains("CUPTI_ERROR_INSUFFICIENT_PRIVILEGES")
        {
            gpu_use.note_sign(|| format!("the profiler logged \"{}\"", shortened(text, MAX_LINE)));
        }
    }
}
