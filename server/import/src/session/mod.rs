//! One import: hands each file of an upload to its reader, and makes one capture of them.

mod clocks;

pub use clocks::ClockDomain;

use crate::ahead::Pace;
use crate::clintercept::{self, CallTimes};
use crate::container::{Input, Member, Progress, Visitor, Walker};
use crate::detect::{Format, Log, detect};
use crate::error::{Fault, ImportError, Result};
use crate::issues::{DAMAGED, TRUNCATED};
use crate::limits::{Budget, Limits};
use crate::lines::Lines;
use crate::places::Places;
use crate::sqlite::Databases;
use crate::window::Window;
use crate::{csv, json, perfetto, radeon, sqlite};
use std::fs::File;
use std::io::Seek;
use std::path::Path;
use std::sync::Arc;
use tracedock_capture::{Capture, CaptureBuilder, IssueKind, Meter, Position, SourceId};
use tracedock_shared::units;

const CAPTURE_ENDINGS: [&str; 7] = [".rgp", ".db", ".rpd", ".pftrace", ".perfetto-trace", ".proto", ".json"];

const EMPTY_FILE: IssueKind =
    IssueKind::loss("empty_file", "The file is empty, so the trace that it was meant to hold is missing");
const SKIPPED_FILE: IssueKind = IssueKind::info("skipped_file", "The file was left as an attachment");
const UNREADABLE_FILE: IssueKind = IssueKind::loss("unreadable_file", "The file was left out");
const LONG_NAME: IssueKind = IssueKind::warning("long_name", "Names were cut");
pub fn is_named_like_a_capture(path: &str) -> bool {
    CAPTURE_ENDINGS.iter().any(|ending| path.ends_with(ending))
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

struct Trace {
    source: SourceId,
    format: &'static str,
    is_log: bool,
    clock: ClockDomain,
}

pub struct Session {
    pub builder: CaptureBuilder,
    pub pace: Pace,
    pub budget: Arc<Budget>,
    /// The rows of databases, whose bytes say nothing of progress.
    pub rows: Arc<Meter>,
    /// Counters per dispatch, which all files share by name.
    pub measured: Places,
    pub tables: csv::SharedState,
    /// Of each CLIntercept trace, for the log in its folder.
    pub call_times: Vec<(SourceId, CallTimes)>,
    clock: ClockDomain,
    traces: Vec<Trace>,
    /// They wait for the traces, from which they may take their times.
    logs: Vec<(SourceId, Log, File)>,
    databases: Databases,
    /// The first table of unknown layout among several files. It is read if nothing better turns up.
    spare_table: Option<(SourceId, csv::Shape, File)>,
    /// Why the first file that looked like a capture was not read.
    first_fault: Option<(String, Fault)>,
    sources: Vec<String>,
}

/// Builds the index of `input` in the folder `index`, which must not exist. `version` is stored in it.
pub fn import(
    input: Input,
    index: &Path,
    version: &str,
    progress: &Progress,
) -> Result<Capture, ImportError> {
    import_within(Limits::default(), input, index, version, progress)
}

/// As `import`, which has the default limits.
pub fn import_within(
    limits: Limits,
    input: Input,
    index: &Path,
    version: &str,
    progress: &Progress,
) -> Result<Capture, ImportError> {
    import_at(Pace::default(), limits, input, index, version, progress)
}

pub fn import_at(
    pace: Pace,
    limits: Limits,
    input: Input,
    index: &Path,
    version: &str,
    progress: &Progress,
) -> Result<Capture, ImportError> {
    let named = |fault| ImportError { file: input.name.to_owned(), fault };
    let mut builder = CaptureBuilder::create(index).map_err(|error| named(error.into()))?;
    builder.progress = progress.index.clone();
    builder.cut_names_at(limits.text_bytes());
    let (scratch, budget) = (builder.scratch().to_owned(), Arc::new(Budget::new(limits, builder.census())));
    let (measured, tables, clock, traces, spare_table, first_fault, sources) = Default::default();
    let databases = Databases::new(&scratch);
    let (call_times, logs) = Default::default();
    let mut session = Session {
        builder,
        pace,
        budget: budget.clone(),
        rows: progress.rows.clone(),
        measured,
        tables,
        call_times,
        clock,
        traces,
        logs,
        databases,
        spare_table,
        first_fault,
        sources,
    };
    Walker { visitor: &mut session, scratch: &scratch, budget: &budget }
        .walk(input, progress)
        .map_err(named)?;
    session.read_deferred().map_err(named)?;
    if session.traces.is_empty() {
        return Err(session.nothing_read(input));
    }
    session.align_clocks();
    session.align_logs();
    let format = session.traces[0].format;
    let is_uniform = session.traces.iter().all(|trace| trace.format == format);
    session.builder.set_format(if is_uniform { format } else { "bundle" });
    session.builder.finish(version).map_err(|error| named(error.into()))
}

impl Visitor for Session {
    fn file(&mut self, member: Member, content: &mut Window) -> Result<()> {
        let source = self.add_source(member);
        let outcome = match detect(content) {
            Ok(Format::Perfetto) => perfetto::import(content, self).map(|()| "perfetto"),
            Ok(Format::Json(dialect)) => json::import(content, dialect, self),
            Ok(Format::Table(shape)) if member.is_inner && shape.is_unknown() => {
                return self.set_aside(shape, content);
            }
            Ok(Format::Table(shape)) => csv::import(content, &shape, member.path, self),
            Ok(Format::Rgp) => radeon::import_chunked(content, &mut self.builder),
            Ok(Format::RgpInRdf) => radeon::import_rdf(&self.copy_of(content)?, &mut self.builder),
            Ok(Format::Log(log)) => {
                return self.copy_of(content).map(|copy| self.logs.push((source, log, copy)));
            }
            Ok(Format::Sqlite) => return self.databases.add(member, Some(source), content),
            Ok(Format::SqliteLog) if member.is_inner => return self.databases.add_log(member, content),
            Ok(Format::SqliteLog) => Err(Fault::Foreign {
                what: "the write-ahead log or journal of an SQLite database",
                advice: "Send it in one archive with its database.",
            }),
            // A profiler that is killed leaves such a file. With no content, only the name can tell.
            Err(Fault::Empty) if member.is_inner && is_named_like_a_capture(member.path) => {
                self.builder.issue(EMPTY_FILE);
                return Ok(());
            }
            Err(Fault::Unknown | Fault::Empty) if member.is_inner => return Ok(()),
            Err(fault) => Err(fault),
        };
        self.conclude(member.path, member.is_inner, outcome)
    }

    fn fault(&mut self, member: Member, fault: Fault) -> Result<()> {
        if self.sources.last().is_none_or(|last| last != member.path) {
            self.add_source(member);
        }
        self.builder.position = Position::Nowhere;
        match &fault {
            Fault::CutShort(how) => self.builder.issue_about(TRUNCATED, how, 1),
            Fault::Damaged(how) => self.builder.issue_about(DAMAGED, how, 1),
            _ => return self.conclude(member.path, member.is_inner, Err(fault)),
        }
        self.first_fault.get_or_insert((member.path.to_owned(), fault));
        Ok(())
    }
}

impl Session {
    pub fn set_clock(&mut self, clock: ClockDomain) {
        self.clock = clock;
    }

    fn add_source(&mut self, member: Member) -> SourceId {
        self.sources.push(member.path.to_owned());
        self.builder.add_source(member.path, member.size)
    }

    /// One bad file among several does not spoil the others.
    fn conclude(&mut self, path: &str, is_inner: bool, outcome: Result<&'static str>) -> Result<()> {
        let (source, clock) = (self.builder.source(), std::mem::take(&mut self.clock));
        self.builder.position = Position::Nowhere;
        self.budget.check()?;
        if let count @ 1.. = self.builder.take_cut_names() {
            self.builder.issue_about(LONG_NAME, &self.budget.limits.too_long(), count);
        }
        match outcome {
            Ok(format) => {
                let file = self.builder.source_mut(source);
                file.format = Some(format.to_owned());
                self.traces.push(Trace { source, format, is_log: file.is_log, clock });
            }
            Err(fault) if fault.is_fatal() || !is_inner => return Err(fault),
            Err(fault) => {
                let kind =
                    if matches!(fault, Fault::Foreign { .. }) { SKIPPED_FILE } else { UNREADABLE_FILE };
                self.builder.issue_about(kind, format!("it {fault}").trim_end_matches('.'), 1);
                self.first_fault.get_or_insert((path.to_owned(), fault));
            }
        }
        Ok(())
    }

    fn copy_of(&self, content: &mut Window) -> Result<File> {
        let mut copy = tempfile::tempfile_in(self.builder.scratch())?;
        std::io::copy(content, &mut copy)?;
        copy.rewind()?;
        Ok(copy)
    }

    fn set_aside(&mut self, shape: csv::Shape, content: &mut Window) -> Result<()> {
        if self.spare_table.is_none() && self.traces.is_empty() {
            self.spare_table = Some((self.builder.source(), shape, self.copy_of(content)?));
        }
        Ok(())
    }

    /// The place among `call_times` of the trace in a file's folder.
    fn trace_beside(&self, file: SourceId) -> Option<usize> {
        let folder = |source: SourceId| folder_of(&self.sources[source.index()]);
        self.call_times.iter().position(|(trace, _)| folder(*trace) == folder(file))
    }

    fn read_log(&mut self, source: SourceId, log: Log, window: &mut Window) -> &'static str {
        self.builder.select_source(source);
        self.builder.source_mut(source).is_log = true;
        let (trace, has_other_times) =
            (self.trace_beside(source), self.traces.iter().any(|other| !other.is_log));
        let lines = Lines { window, limits: self.budget.limits };
        match log {
            Log::RadeonPanel => return radeon::import_log(lines, &mut self.builder),
            Log::ClIntercept => {
                let times = trace.map(|trace| std::mem::take(&mut self.call_times[trace].1));
                clintercept::import_log(lines, times.unwrap_or_default(), has_other_times, &mut self.builder);
            }
            Log::ClInterceptReport => clintercept::import_report(
                lines,
                trace.is_none().then_some(&mut self.measured),
                &mut self.builder,
            ),
        }
        clintercept::FORMAT
    }

    /// Databases wait until the end, since their write-ahead log may follow them.
    fn read_deferred(&mut self) -> Result<()> {
        let budget = self.budget.clone();
        for database in self.databases.take()? {
            database.source.into_iter().for_each(|source| self.builder.select_source(source));
            let outcome = sqlite::import(&database, self);
            self.conclude(&database.name, database.is_inner, outcome)?;
        }
        for (source, log, mut copy) in std::mem::take(&mut self.logs) {
            let format = self.read_log(source, log, &mut Window::new(&mut budget.reading(&mut copy, false)));
            self.conclude("", true, Ok(format))?;
        }
        if let Some((source, shape, mut copy)) = self.spare_table.take().filter(|_| self.traces.is_empty()) {
            let path = self.sources[source.index()].clone();
            self.builder.select_source(source);
            let outcome =
                csv::import(&mut Window::new(&mut budget.reading(&mut copy, false)), &shape, &path, self);
            self.conclude(&path, true, outcome)?;
        }
        Ok(())
    }

    fn nothing_read(self, input: Input) -> ImportError {
        let (file, fault) = match self.first_fault {
            Some((path, fault)) if path == input.name => (path, fault),
            Some((path, fault)) => (format!("{path} in {}", input.name), fault),
            None if self.sources.is_empty() => (input.name.to_owned(), Fault::NothingInside(String::new())),
            None => {
                let (files, first) = (units::counted(self.sources.len() as u64, "file"), &self.sources[0]);
                (input.name.to_owned(), Fault::NothingInside(format!(" among its {files}, such as {first}")))
            }
        };
        ImportError { file, fault }
    }
}
