//! The lines of a log.

use crate::error::Result;
use crate::importer::{Context, Trace};
use crate::limits::Limits;
use crate::window::Window;
use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufRead, Read};
use tracedock_capture::{CaptureBuilder, IssueKind, Position, SourceId};

/// A log with no times is laid out by its lines, so that the axis reads as line numbers.
const NS_PER_LINE: i64 = 1_000_000;

const LONG_LINE: IssueKind = IssueKind::info("long_line", "Lines were cut");
const NO_TIMES: IssueKind = IssueKind::info(
    "no_times",
    "The log has no times, so each millisecond of its timeline stands for one line",
);

/// A log that was pasted into a bug report may be quoted.
fn unquoted(line: &str) -> &str {
    line.trim_start_matches("> ").trim_end()
}

pub struct Lines<'a, 'b> {
    pub window: &'a mut Window<'b>,
    pub limits: Limits,
}

impl Lines<'_, '_> {
    /// Lines count from 1.
    pub fn for_each(
        self,
        builder: &mut CaptureBuilder,
        mut visit: impl FnMut(u64, &str, &mut CaptureBuilder),
    ) {
        let (longest, mut line) = (self.limits.text_bytes(), Vec::new());
        for number in 1.. {
            line.clear();
            // Reading from a window cannot fail: it keeps an error for later.
            let _ = self.window.take((longest as u64).saturating_add(1)).read_until(b'\n', &mut line);
            if line.is_empty() {
                return;
            }
            builder.position = Position::Line(number);
            if line.pop_if(|byte| *byte == b'\n').is_none() && line.len() > longest {
                line.pop();
                builder.issue_about(LONG_LINE, &self.limits.too_long(), 1);
                let _ = self.window.skip_until(b'\n');
            }
            visit(number, unquoted(&String::from_utf8_lossy(&line)), builder);
        }
    }
}

/// Logs wait for the traces, since the first file that is read sets the capture's clock. Each has a `T` beside it.
pub struct DeferredLogs<T>(VecDeque<(SourceId, T, File)>);

impl<T> Default for DeferredLogs<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T> DeferredLogs<T> {
    pub fn add(&mut self, kind: T, content: &mut Window, context: &Context) -> Result<()> {
        self.0.push_back((context.builder.source(), kind, context.copy_of(content)?));
        Ok(())
    }

    pub fn read_next(
        &mut self,
        context: &mut Context,
        read: impl FnOnce(T, Lines, &mut Context) -> Trace,
    ) -> Option<Result<Trace>> {
        let (source, kind, copy) = self.0.pop_front()?;
        context.builder.select_source(source);
        context.builder.source_mut(source).is_log = true;
        let budget = context.budget.clone();
        let mut file = budget.reading(copy, false);
        Some(Ok(read(kind, Lines { window: &mut Window::new(&mut file), limits: budget.limits }, context)))
    }
}

/// The lines at the start of a file, by which its format is told.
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
