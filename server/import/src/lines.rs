//! The lines of a log.

use crate::window::Window;
use tracedock_capture::{CaptureBuilder, IssueKind, Position};

const MAX_LINE: usize = 64 << 10;
/// A log with no times is laid out by its lines, so that the axis reads as line numbers.
const NS_PER_LINE: i64 = 1_000_000;

const LONG_LINE: IssueKind = IssueKind::info("long_line", "Lines were cut at 64 KiB");
const NO_TIMES: IssueKind = IssueKind::info(
    "no_times",
    "The log has no times, so each millisecond of its timeline stands for one line",
);

/// A log that was pasted into a bug report may be quoted.
fn unquoted(line: &str) -> &str {
    line.trim_start_matches("> ").trim_end()
}

/// Lines count from 1.
pub fn for_each(
    window: &mut Window,
    builder: &mut CaptureBuilder,
    mut visit: impl FnMut(u64, &str, &mut CaptureBuilder),
) {
    for number in 1.. {
        let rest = window.peek(MAX_LINE);
        if rest.is_empty() {
            return;
        }
        let length = memchr::memchr(b'\n', rest).unwrap_or(rest.len());
        builder.position = Position::Line(number);
        if length > MAX_LINE {
            builder.issue(LONG_LINE);
        }
        visit(number, unquoted(&String::from_utf8_lossy(&rest[..length.min(MAX_LINE)])), builder);
        // Skipping through a window cannot fail: it keeps a read error for later.
        let _ = std::io::BufRead::skip_until(window, b'\n');
    }
}

/// Those at the start of a file, by which its format is told.
pub fn of_head(head: &[u8]) -> impl Iterator<Item = &str> {
    head.split(|byte| *byte == b'\n')
        .take(20_000)
        .filter_map(|line| str::from_utf8(line).ok())
        .map(|line| unquoted(line).trim_start())
}

pub fn lay_out_by_line(builder: &mut CaptureBuilder) {
    builder.position = Position::Nowhere;
    builder.issue(NO_TIMES);
    builder.cover(0);
}

pub fn ts_from_line(number: u64) -> i64 {
    number as i64 * NS_PER_LINE
}

/// The digits that follow `label`.
pub fn number_after(text: &str, label: &str) -> Option<i64> {
    text.split_once(label)?.1.trim_start().split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}
