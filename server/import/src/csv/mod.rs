//! Counter and kernel tables: GPA, RenderDoc, RCP, rocprof in all its versions, and tables like theirs.

mod agents;
mod cells;
mod columns;
mod counters;
mod known;
mod ncu_log;
mod ncu_units;
mod nsight_compute;
mod numbers;
mod rows;
mod shape;
mod timed;

pub use known::known_counter;
pub use nsight_compute::NsightCompute;

use crate::container::Member;
use crate::error::{Error, Result};
use crate::importer::{Context, FileRole, Head, Importer, Trace};
use crate::window::Window;
use shape::{Layout, Shape};
use std::fs::File;
use timed::SharedState;
use tracedock_capture::{CaptureBuilder, IssueKind, SampleKind, SourceId};

const UNKNOWN_TABLE: IssueKind = IssueKind::warning(
    "unknown_table",
    "No known profiler writes this table, so its number columns are charted as they are, one sample to a row",
);

#[derive(Default)]
pub struct Tables {
    detected: Option<Shape>,
    runs: SharedState,
    /// The first table of unknown layout among several files. It is read if nothing better turns up.
    spare: Option<(SourceId, Shape, File)>,
}

impl Importer for Tables {
    fn detect(&mut self, head: Head) -> Result<Option<FileRole>> {
        self.detected = shape::shape_of(head.bytes)?;
        Ok(self
            .detected
            .as_ref()
            .map(|shape| if shape.is_unknown() { FileRole::LastResort } else { FileRole::Trace }))
    }

    fn read(&mut self, member: Member, content: &mut Window, context: &mut Context) -> Result<Option<Trace>> {
        let shape = self.detected.take().ok_or(Error::Unknown)?;
        if member.is_inner && shape.lists_only_names() {
            return Ok(None);
        }
        if !member.is_inner || !shape.is_unknown() {
            return Ok(Some(import(content, &shape, &mut self.runs, context)));
        }
        if agents::is_agent_list(&shape) {
            let mut gpus = Vec::new();
            rows::each(content, &shape, context.budget.limits, &mut context.builder, |row, _| {
                gpus.extend(agents::GpuAgent::of(row))
            });
            self.runs.add_agents(member.path, gpus);
        } else if self.spare.is_none() && context.traces.is_empty() {
            self.spare = Some((context.builder.source(), shape, context.copy_of(content)?));
        }
        Ok(None)
    }

    fn read_deferred(&mut self, context: &mut Context) -> Result<Option<Result<Trace>>> {
        let Some((source, shape, copy)) = self.spare.take() else { return Ok(None) };
        if !context.traces.is_empty() {
            return Ok(None);
        }
        context.builder.select_source(source);
        let budget = context.budget.clone();
        let trace =
            import(&mut Window::new(&mut budget.reading(copy, false)), &shape, &mut self.runs, context);
        Ok(Some(Ok(trace)))
    }

    fn finish(&mut self, builder: &mut CaptureBuilder) {
        self.runs.name_gpus(builder);
    }
}

fn import(window: &mut Window, shape: &Shape, runs: &mut SharedState, context: &mut Context) -> Trace {
    let path = context.path_of(context.builder.source()).to_owned();
    for (name, value) in &shape.preamble {
        context.builder.add_metadata(name, value.as_str());
    }
    if shape.is_unknown() {
        context.builder.issue(UNKNOWN_TABLE);
    }
    let Context { builder, measured, budget, known, run_of_table, .. } = context;
    builder.set_sample_kind(match shape.layout {
        Layout::Graphics => SampleKind::Draw,
        Layout::Unknown => SampleKind::Other,
        _ => SampleKind::Dispatch,
    });
    let mut timeline = runs.timeline(shape, &path, builder);
    timeline.is_repeated = known.repeats.contains_key(&builder.source());
    run_of_table.insert(builder.source(), timeline.run_name.clone());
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
    Trace::of(if shape.layout == Layout::Long || shape.counter_columns().next().is_some() {
        "counter-csv"
    } else {
        "kernel-csv"
    })
}
