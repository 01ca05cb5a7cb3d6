//! The tables `args`, `flow` and `log_line`.

use super::virtual_table::{Access, Definition, Filter, Scan, int, real, text};
use rusqlite::types::ValueRef;
use std::ops::Range;
use tracedock_capture::{Arg, ArgValue, Capture, Flow, FlowKind, FlowReader, LogLine, Result, SliceReader};

pub static ARGS: Definition = Definition {
    name: "args",
    columns: "arg_set_id INT, key TEXT, int_value INT, real_value REAL, string_value TEXT",
    description: "The arguments of slices. extract_arg(arg_set_id, key) reads one.",
    indexed: &[(0, Access::Key)],
    rows: |capture| 8 * capture.slice_count(),
    open: |capture| {
        Box::new(ArgsScan { capture, slices: capture.slices(), sets: 0..0, set: 0, args: Vec::new() })
    },
};

pub static FLOW: Definition = Definition {
    name: "flow",
    columns: "id INT, slice_out INT, slice_in INT, is_backwards INT HIDDEN, kind TEXT",
    description: "Links between slices, such as from a launch to its kernel.",
    indexed: &[(0, Access::Key), (1, Access::Key), (2, Access::Key), (3, Access::Share(0.001))],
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
    rows: Capture::log_line_count,
    open: |capture| Box::new(LogScan { capture, rows: 0..0, current: None }),
};

/// A set's id is that of its slice.
pub fn args_of(capture: &Capture, set: i64) -> Result<Vec<Arg>> {
    capture.slice(set as u64)?.map_or(Ok(Vec::new()), |slice| capture.args(&slice))
}

struct ArgsScan<'a> {
    capture: &'a Capture,
    slices: SliceReader<'a>,
    sets: Range<u64>,
    set: u64,
    /// What is left of the set, the current one last.
    args: Vec<Arg>,
}

impl Scan for ArgsScan<'_> {
    fn start(&mut self, filter: &Filter) -> Result<()> {
        self.sets = filter.ids(0, self.capture.slice_count());
        self.args.clear();
        Ok(())
    }

    fn next(&mut self) -> Result<Option<i64>> {
        self.args.pop();
        while self.args.is_empty() {
            let Some(slice) = self.sets.next().map(|id| self.slices.by_id(id)).transpose()?.flatten() else {
                return Ok(None);
            };
            (self.set, self.args) = (slice.id, self.capture.args(&slice)?);
            self.args.reverse();
        }
        Ok(Some((self.set << 24) as i64 + self.args.len() as i64))
    }

    fn cell(&mut self, column: usize) -> Result<ValueRef<'_>> {
        Ok(match (column, self.args.last()) {
            (0, _) => int(Some(self.set)),
            (1, Some(arg)) => text(Some(&arg.key)),
            (2, Some(Arg { value: ArgValue::Int(value), .. })) => int(Some(*value)),
            (3, Some(Arg { value: ArgValue::Real(value), .. })) => real(*value),
            (4, Some(Arg { value: ArgValue::Text(value), .. })) => text(Some(value)),
            _ => ValueRef::Null,
        })
    }
}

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
