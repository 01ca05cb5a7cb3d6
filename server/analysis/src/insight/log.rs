//! The lines of a capture's logs, a page at a time.

use crate::timeline::{Pattern, slice_at};
use tracedock_capture::{ArgValue, Capture, Result};
use tracedock_shared::insight::{LogLine, LogPage, LogTarget};
use tracedock_shared::report::LineRef;
use tracedock_shared::text::shortened;
use tracedock_shared::{EventRef, Timestamp};

const PAGE: usize = 500;
const MAX_SHOWN_CHARACTERS: usize = 2000;

fn line(capture: &Capture, row: u64) -> Result<LogLine> {
    let line = capture.log_line(row)?;
    let text = shortened(&line.text, MAX_SHOWN_CHARACTERS).into_owned();
    Ok(LogLine { at: LineRef { source_id: line.source, line: line.line }, ts: line.ts.map(Timestamp), text })
}

/// The log line of an event, or the last line before it. For GPU work, that is the line of its launch.
fn line_of(capture: &Capture, event: &EventRef) -> Result<Option<LineRef>> {
    let Some(slice) = slice_at(capture, event)? else { return Ok(None) };
    let slice = capture.flows().launch_of(&slice, &mut capture.slices())?.unwrap_or(slice);
    let source = capture.manifest().track(capture.track_of(&slice)).source;
    let stated = capture.args(&slice)?.into_iter().find(|arg| arg.key == "line").map(|arg| arg.value);
    if let Some(ArgValue::Int(line)) = stated
        && capture.manifest().sources[source.index()].is_log
    {
        return Ok(Some(LineRef { source_id: source.index() as i64, line }));
    }
    let mut latest = None::<(i64, LineRef)>;
    for row in 0..capture.log_line_count() {
        let line = capture.log_line(row)?;
        if let Some(ts) = line.ts.filter(|ts| *ts <= slice.ts && latest.is_none_or(|(known, _)| *ts > known))
        {
            latest = Some((ts, LineRef { source_id: line.source, line: line.line }));
        }
    }
    Ok(latest.map(|(_, at)| at))
}

pub fn log_page(
    capture: &Capture,
    pattern: &Pattern,
    target: Option<&LogTarget>,
    page: Option<u64>,
) -> Result<LogPage> {
    let target = match target {
        Some(LogTarget::Event(event)) => line_of(capture, event)?,
        Some(LogTarget::Line(at)) => Some(*at),
        None => None,
    };
    let mut rows = Vec::new();
    let mut before_target = 0;
    for row in 0..capture.log_line_count() {
        let line = capture.log_line(row)?;
        if pattern.is_in(&line.text) {
            before_target += usize::from(Some(LineRef { source_id: line.source, line: line.line }) < target);
            rows.push(row);
        }
    }
    let page_count = rows.len().div_ceil(PAGE).max(1) as u64;
    let page = page.unwrap_or((before_target / PAGE) as u64).min(page_count - 1);
    let lines = rows.iter().skip(page as usize * PAGE).take(PAGE).map(|row| line(capture, *row));
    Ok(LogPage {
        lines: lines.collect::<Result<_>>()?,
        target,
        page,
        page_count,
        match_count: rows.len() as u64,
    })
}
