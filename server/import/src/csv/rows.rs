//! The rows under a header, with what is not data left out and counted.

use super::cells::{cells_of, reader};
use super::columns::Role;
use super::ncu_log;
use super::shape::{Layout, Shape};
use crate::issues::TRUNCATED;
use crate::limits::Limits;
use crate::window::Window;
use csv::ByteRecord;
use std::borrow::Cow;
use std::io::{self, Read};
use tracedock_capture::{CaptureBuilder, IssueKind, Position};

const MISFIT: IssueKind =
    IssueKind::loss("malformed_event", "Rows whose cells do not match the header were skipped");
const LONG_ROW: IssueKind = IssueKind::loss(
    "malformed_event",
    "A row is too long or has a quote that is never closed, so the rest was skipped",
);
const NO_LINE_END: IssueKind =
    IssueKind::info("no_final_line_end", "The last row has no line end, so its last value may be cut off");

const SUMMARY_ROW: IssueKind = IssueKind::info("summary_row", "Rows that sum up the others were left out");

pub struct Row<'a> {
    pub shape: &'a Shape,
    pub cells: Vec<Cow<'a, str>>,
}

impl Row<'_> {
    /// Where every column is a counter, a row of `N/A` is still a sample.
    fn is_blank(&self) -> bool {
        let has_label = self.shape.roles.iter().any(|role| *role != Role::Counter);
        self.cells.iter().all(|cell| cell.is_empty() || (has_label && super::numbers::is_absent(cell)))
    }

    /// What a spreadsheet's user adds at the bottom. In the column of kernel names, `sum` is a kernel.
    fn is_summary(&self) -> bool {
        let is_label = |words: &[&str]| {
            words.iter().any(|word| self.cells[0].trim_end_matches(':').eq_ignore_ascii_case(word))
        };
        is_label(&["total", "totals", "grand total"])
            || (self.shape.roles[0] != Role::Name && is_label(&["sum", "average", "mean", "min", "max"]))
    }

    /// Under the header, as Nsight Compute writes it: no cell is a number.
    pub fn is_units(&self) -> bool {
        let is_filled = |column: usize| !super::numbers::is_absent(&self.cells[column]);
        self.shape.counter_columns().any(is_filled)
            && self.cells[0].is_empty()
            && !self.cells.iter().any(|cell| super::numbers::is_number(cell))
    }

    /// Empty if there is no such column.
    pub fn text(&self, role: Role) -> &str {
        self.shape.column(role).map_or("", |index| &self.cells[index])
    }

    /// rocprofv3 writes an agent as `1` or as `Agent 1`.
    pub fn int(&self, role: Role) -> Option<i64> {
        self.shape
            .mark
            .integer(self.text(role).trim_start_matches(|c: char| c.is_ascii_alphabetic()).trim_start())
    }
}

struct Source<'a, 'b> {
    window: &'a mut Window<'b>,
    last_byte: u8,
    quotes: usize,
    /// How many more bytes the row being read may take.
    room: usize,
}

impl Read for Source<'_, '_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.room == 0 {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        let length = self.window.read(out)?;
        self.last_byte = out[..length].last().copied().unwrap_or(self.last_byte);
        self.quotes += memchr::memchr_iter(b'"', &out[..length]).count();
        self.room = self.room.saturating_sub(length);
        Ok(length)
    }
}

pub fn each(
    window: &mut Window,
    shape: &Shape,
    limits: Limits,
    builder: &mut CaptureBuilder,
    mut visit: impl FnMut(&Row, &mut CaptureBuilder),
) {
    window.peek(shape.offset);
    window.advance(shape.offset);
    let mut reader = reader(Source { window, last_byte: b'\n', quotes: 0, room: 0 }, shape.delimiter);
    let (mut record, mut next) = (ByteRecord::new(), ByteRecord::new());
    // A window never fails, and a flexible reader refuses nothing, so an error is a row that is too long.
    let read = |reader: &mut csv::Reader<Source>, record: &mut ByteRecord, builder: &mut CaptureBuilder| {
        reader.get_mut().room = limits.text_bytes();
        reader.read_byte_record(record).map_err(|_| builder.issue_about(LONG_ROW, &limits.too_long(), 1))
    };
    let mut has_next = read(&mut reader, &mut next, builder) == Ok(true);
    while has_next {
        std::mem::swap(&mut record, &mut next);
        let following = read(&mut reader, &mut next, builder);
        has_next = following == Ok(true);
        builder.position =
            Position::Line(shape.first_line + record.position().map_or(1, csv::Position::line) - 1);
        let row = Row { shape, cells: cells_of(&record).collect() };
        let width = shape.headings.len();
        let is_short = row.cells.len() < shape.required_cells();
        let Source { window, last_byte, quotes, .. } = reader.get_ref();
        let is_open = following == Ok(false) && !matches!(last_byte, b'\n' | b'\r');
        let has_cut_end = || {
            if shape.layout == Layout::NsightCompute {
                let lacks_value = *last_byte == shape.delimiter && row.cells.len() == shape.required_cells();
                return quotes % 2 == 1 || (*quotes > 0 && lacks_value);
            }
            let times = row.cells.len() >= width && shape.column(Role::End) == Some(width - 1);
            times && row.int(Role::End) < row.int(Role::Start)
        };
        if shape.layout == Layout::NsightCompute && row.cells[0].starts_with("==") {
            ncu_log::note_message(row.cells.join(",").trim_end_matches(','), builder);
        } else if row.is_blank() || row.cells.iter().take(width).eq(&shape.headings) {
            continue;
        } else if (is_short && !has_next) || (is_open && (window.has_error() || has_cut_end())) {
            builder.issue_about(TRUNCATED, "its last row is incomplete", 1);
        } else if is_short || row.cells.iter().skip(width).any(|cell| !cell.is_empty()) {
            builder.issue(MISFIT);
        } else if row.is_summary() {
            builder.issue_about(SUMMARY_ROW, &row.cells[0], 1);
        } else {
            visit(&row, builder);
            is_open.then(|| builder.issue(NO_LINE_END));
        }
    }
}
