//! The tables `flow` and `log_line`.

use super::virtual_table::{Access, Definition, Filter, Scan, int, text};
use rusqlite::types::ValueRef;
use std::ops::Range;
use tracedock_capture::{Capture, Flow, FlowKind, FlowReader, LogLine, Result};

pub static FLOW: Definition = Definition {
    name: "flow",
    columns: "id INT, slice_out INT, slice_in INT, is_backwards INT HIDDEN, kind TEXT",
    description: "Links between slices, such as from a launch to its kernel.",
    indexed: &[(0, Access::Key), (1, Access::Key), (2, Access::Key), (3, Access::Share(0.001))],
    orders: &[],
    rows: Capture::flow_count,
    open: |capture| {
        Box::new(FlowScan {
            count: capture.flow_count(),
            flows: capture.flows(),
            ids: 0..0,
            found: Vec::new(),
            current: None,
            wants_backwards: false,
        })
    },
};

pub static LOG_LINE: Definition = Definition {
    name: "log_line",
    columns: "source_id INT, line INT, ts INT, text TEXT",
    description: "The lines of logs.",
    indexed: &[],
    orders: &[],
    rows: Capture::log_line_count,
    open: |capture| Box::new(LogScan { capture, rows: 0..0, current: None }),
};

struct FlowScan {
    count: u64,
    flows: FlowReader,
    ids: Range<u64>,
    found: Vec<Flow>,
    current: Option<Flow>,
    wants_backwards: bool,
}

impl Scan for FlowScan {
    fn start(&mut self, filter: &Filter) -> Result<()> {
        self.wants_backwards = filter.range(3).start > 0;
        let [out, into] =
            [1, 2].map(|column| filter.equal(column).map(|id| id.clamp(0, i64::MAX - 1) as u64));
        (self.ids, self.found) = match (out, into) {
            (_, Some(slice)) => (0..0, self.flows.entering(slice)?),
            (Some(slice), _) => (self.flows.leaving(slice)?, Vec::new()),
            _ => (filter.ids(0, self.count), Vec::new()),
        };
        Ok(())
    }

    fn next(&mut self) -> Result<Option<i64>> {
        loop {
            if self.wants_backwards {
                self.ids.start = self.flows.next_backwards(self.ids.start)?.unwrap_or(self.ids.end);
            }
            self.current =
                self.ids.next().map(|id| self.flows.by_id(id)).transpose()?.or_else(|| self.found.pop());
            // Perfetto's table has no submits, and a query should give the same rows in both.
            if self.current.is_none_or(|flow| flow.kind != FlowKind::Submission) {
                return Ok(self.current.map(|flow| flow.id as i64));
            }
        }
    }

    fn cell(&mut self, column: usize) -> Result<ValueRef<'_>> {
        let Some(flow) = self.current else { return Ok(ValueRef::Null) };
        Ok(match column {
            0 => int(Some(flow.id)),
            1 => int(Some(flow.slice_out)),
            2 => int(Some(flow.slice_in)),
            3 => int(Some(self.flows.next_backwards(flow.id)? == Some(flow.id))),
            _ => text(Some(flow.kind.as_str())),
        })
    }
}

struct LogScan<'a> {
    capture: &'a Capture,
    rows: Range<u64>,
    current: Option<LogLine>,
}

impl Scan for LogScan<'_> {
    fn start(&mut self, _: &Filter) -> Result<()> {
        self.rows = 0..self.capture.log_line_count();
        Ok(())
    }

    fn next(&mut self) -> Result<Option<i64>> {
        let row = self.rows.next();
        self.current = row.map(|row| self.capture.log_line(row)).transpose()?;
        Ok(row.map(u64::cast_signed))
    }

    fn cell(&mut self, column: usize) -> Result<ValueRef<'_>> {
        let line = self.current.as_ref();
        Ok(match column {
            0 => int(line.map(|line| line.source)),
            1 => int(line.map(|line| line.line)),
            2 => int(line.and_then(|line| line.ts)),
            _ => text(line.map(|line| line.text.as_str())),
        })
    }
}
