//! Counter and kernel tables: GPA, RenderDoc, RCP, rocprof in all its versions, and tables like theirs.

mod columns;
mod counters;
mod known;
mod numbers;
mod rows;
mod shape;
mod timed;

pub use known::known_counter;
pub use shape::{Shape, shape_of};
pub use timed::SharedState;

use crate::error::Result;
use crate::session::Session;
use crate::window::Window;
use shape::Layout;
use tracedock_capture::IssueKind;

const UNKNOWN_TABLE: IssueKind = IssueKind::warning(
    "unknown_table",
    "No known profiler writes this table, so its number columns are charted as they are, one sample to a row",
);

pub fn import(window: &mut Window, shape: &Shape, path: &str, session: &mut Session) -> Result<&'static str> {
    for (name, value) in &shape.preamble {
        session.builder.add_metadata(name, value.as_str());
    }
    if shape.is_unknown() {
        session.builder.issue(UNKNOWN_TABLE);
    }
    let Session { builder, measured, tables, budget, .. } = session;
    let mut timeline = tables.timeline(shape, path, builder);
    match shape.layout {
        Layout::Trace => {
            rows::each(window, shape, budget.limits, builder, |row, builder| timeline.trace_row(row, builder))
        }
        Layout::Long => {
            let mut reader = counters::Long::default();
            rows::each(window, shape, budget.limits, builder, |row, builder| {
                reader.row(row, &mut timeline, measured, builder)
            });
        }
        _ => {
            let mut reader = counters::Wide::new(shape, measured, builder);
            rows::each(window, shape, budget.limits, builder, |row, builder| {
                reader.row(row, &mut timeline, builder)
            });
        }
    }
    Ok(if shape.layout == Layout::Long || shape.counter_columns().next().is_some() {
        "counter-csv"
    } else {
        "kernel-csv"
    })
}
