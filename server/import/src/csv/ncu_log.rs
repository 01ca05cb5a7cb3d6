//! The lines that Nsight Compute prints around its table.

use super::shape::is_nsight_compute_header;
use crate::error::{Error, Result};
use crate::issues::{PROFILER_ERROR, PROFILER_NOTE};
use crate::limits::Limits;
use crate::window::Window;
use tracedock_capture::{CaptureBuilder, Position};
use tracedock_shared::text::shortened;

const ERROR: &str = "==ERROR== ";
const WARNING: &str = "==WARNING== ";
const PROGRESS: &str = "==PROF== ";
const MAX_MESSAGE: usize = 300;
const NO_PERMISSION: &str = "Nsight Compute may not read the GPU's performance counters (ERR_NVGPUCTRPERM). Run it as \
    root or with CAP_SYS_ADMIN, or load the driver with NVreg_RestrictProfilingToAdminUsers=0.";

pub fn is_message(line: &[u8]) -> bool {
    [ERROR, WARNING, PROGRESS].iter().any(|start| line.starts_with(start.as_bytes()))
}

pub fn note_message(line: &str, builder: &mut CaptureBuilder) {
    for (start, kind) in [(ERROR, PROFILER_ERROR), (WARNING, PROFILER_NOTE)] {
        if let Some(message) = line.strip_prefix(start) {
            let message = message.trim_start_matches("Note: ").trim_end_matches('.');
            builder.issue_about(kind, &shortened(message, MAX_MESSAGE), 1);
        }
    }
}

/// With its line end, or as much of it as the limit allows.
fn next_line<'a>(window: &'a mut Window, limits: Limits) -> &'a [u8] {
    let end_of = |text: &[u8]| memchr::memchr2(b'\n', b'\r', text).map(|at| at + 1);
    let wanted = end_of(window.peek(1)).unwrap_or(limits.text_bytes().max(1));
    let text = window.peek(wanted);
    &text[..end_of(text).unwrap_or(text.len())]
}

/// Moves the window past the program's own output to the header, and says how many lines that was.
pub fn skip_to_header(window: &mut Window, limits: Limits, builder: &mut CaptureBuilder) -> Result<u64> {
    let mut lines = 0;
    let mut failure = None;
    loop {
        let line = next_line(window, limits);
        if line.is_empty() {
            return Err(failure.map_or_else(no_table, Error::NothingRecorded));
        } else if is_nsight_compute_header(line) {
            return Ok(lines);
        }
        let text = String::from_utf8_lossy(line);
        let text = text.trim();
        builder.position = Position::Line(lines + 1);
        note_message(text, builder);
        if text.contains("ERR_NVGPUCTRPERM") {
            failure = Some(NO_PERMISSION.to_owned());
        } else if failure.is_none() && (text.starts_with(ERROR) || text.contains("No kernels were profiled"))
        {
            let message = shortened(text, MAX_MESSAGE);
            failure = Some(format!(
                "Nsight Compute printed \"{message}\" and no table. Check that the program runs by itself, and that \
                 `--kernel-name` and `--launch-skip` leave some of its kernels."
            ));
        }
        lines += u64::from(line.ends_with(b"\n"));
        let length = line.len();
        window.advance(length);
    }
}

fn no_table() -> Error {
    Error::UnsupportedFormat {
        what: "output of Nsight Compute without a CSV table of launches",
        advice: "Run `ncu` with `--csv` and without `--print-summary`. If it wrote a report, run \
                 `ncu --import REPORT --csv --print-units base`.",
    }
}
