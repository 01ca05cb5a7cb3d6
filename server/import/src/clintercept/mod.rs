//! The dump folder of the OpenCL Intercept Layer: a trace in Chrome JSON, a log and a report.

mod log;
mod report;

use crate::container::{Member, folder_of};
use crate::error::Result;
use crate::importer::{Context, FileRole, Head, Importer, Trace};
use crate::json::{self, CallTimes, Dialect};
use crate::lines::DeferredLogs;
use crate::window::Window;
use tracedock_capture::{CaptureBuilder, SourceId};

const FORMAT: &str = "clintercept";

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Part {
    #[default]
    Trace,
    Log,
    Report,
}

#[derive(Default)]
pub struct ClIntercept {
    detected: Part,
    /// The calls of each trace give times to the log in its folder.
    traces: Vec<(SourceId, CallTimes)>,
    logs: DeferredLogs<Part>,
    /// Each log with the trace whose clock it is on.
    clocks: Vec<(SourceId, SourceId)>,
}

impl Importer for ClIntercept {
    fn detect(&mut self, head: Head) -> Result<Option<FileRole>> {
        self.detected = if json::dialect_of(head.bytes) == Some(Dialect::ClIntercept) {
            Part::Trace
        } else if report::is_report(head.bytes) {
            Part::Report
        } else if log::is_log(head.bytes) {
            Part::Log
        } else {
            return Ok(None);
        };
        Ok(Some(FileRole::PartOfFolder))
    }

    fn read(&mut self, _: Member, content: &mut Window, context: &mut Context) -> Result<Option<Trace>> {
        if self.detected != Part::Trace {
            self.logs.add(self.detected, content, context)?;
            return Ok(None);
        }
        let (clock, call_times) = json::import(content, Dialect::ClIntercept, context);
        self.traces.push((context.builder.source(), call_times));
        Ok(Some(Trace { format: FORMAT, clock }))
    }

    fn read_deferred(&mut self, context: &mut Context) -> Result<Option<Result<Trace>>> {
        Ok(self.logs.read_next(context, |part, lines, context| {
            let source = context.builder.source();
            let folder = folder_of(context.path_of(source));
            let trace =
                self.traces.iter_mut().find(|(trace, _)| folder_of(context.path_of(*trace)) == folder);
            self.clocks.extend(trace.as_ref().map(|(trace, _)| (source, *trace)));
            if part == Part::Log {
                let sources = &context.builder.manifest().sources;
                let has_other_times = context.traces.iter().any(|(other, _)| !sources[other.index()].is_log);
                let times = trace.map(|(_, times)| std::mem::take(times)).unwrap_or_default();
                log::import(lines, times, has_other_times, &mut context.builder);
            } else {
                // The trace has the same totals, and more.
                let measured = if trace.is_some() { None } else { Some(&mut context.measured) };
                report::import(lines, measured, &mut context.builder);
            }
            Trace::of(FORMAT)
        }))
    }

    fn finish(&mut self, builder: &mut CaptureBuilder) {
        for (log, trace) in &self.clocks {
            builder.source_mut(*log).shift_ns = builder.source_mut(*trace).shift_ns;
        }
    }
}
