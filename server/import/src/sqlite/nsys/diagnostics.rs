//! What the export lacks, by the profiler's own messages, and what tracedock leaves unread.
//!
//! A message's severity misleads. "Not all CUDA events might have been collected" is a warning in every sound
//! recording that `cudaProfilerStop` ended.

use super::ids::GlobalPid;
use super::nvtx;
use super::reader::Reader;
use super::tables::Scanner;
use crate::error::Result;
use crate::issues::{RECORDS_DROPPED, UNREAD};
use std::collections::BTreeSet;
use tracedock_capture::IssueKind;
use tracedock_shared::text::{one_line, shortened};

const PROFILER_ERROR: IssueKind = IssueKind::warning("profiler_error", "Nsight Systems reports an error");
const NOTHING_FLUSHED: IssueKind = IssueKind::loss(
    "nothing_flushed",
    "The capture has no kernel or copy, since CUDA's trace buffers were never flushed",
);
const NOT_FLUSHED: IssueKind = IssueKind::loss(
    "not_flushed",
    "The last GPU work may be missing, since CUDA's trace buffers were not flushed",
);

const ERROR: i64 = 3;
const LOSSES: [&str; 2] = [" dropped", " were lost"];
const UNFINISHED: &str = "Not all CUDA events might have been collected";
/// The tracer writes this once it has handed over its last buffer.
const FLUSHED: &str = "Number of CUPTI events produced";
const MAX_QUOTED_CHARS: usize = 400;

impl Reader<'_> {
    pub fn read_diagnostics(&mut self) -> Result<()> {
        let mut unfinished = BTreeSet::new();
        let mut flushed = BTreeSet::new();
        self.tables.select("DIAGNOSTIC_EVENT", &["text", "severity", "globalPid"], "", |row| {
            let text = row.text(0);
            let process = GlobalPid::of(row.int(2).unwrap_or(0));
            let quoted =
                || one_line(&shortened(text.trim().trim_end_matches('.'), MAX_QUOTED_CHARS)).to_string();
            let words = format!(" {}", text.to_lowercase());
            if text.starts_with(UNFINISHED) {
                unfinished.insert(process);
            } else if text.starts_with(FLUSHED) {
                flushed.insert(process);
            } else if LOSSES.iter().any(|loss| words.contains(loss)) {
                self.builder.issue_about(RECORDS_DROPPED, &quoted(), 1);
            } else if row.int(1) == Some(ERROR) {
                self.builder.issue_about(PROFILER_ERROR, &quoted(), 1);
            }
        })?;
        // A launcher or a data loader may load CUDA and be killed. With no context, it had no work to lose.
        let mut with_context = BTreeSet::new();
        self.tables.select("TARGET_INFO_CUDA_CONTEXT_INFO", &["processId"], "", |row| {
            with_context.extend(row.int(0));
        })?;
        let kind = if self.processes_with_work.is_empty() { NOTHING_FLUSHED } else { NOT_FLUSHED };
        for process in unfinished.difference(&flushed) {
            if with_context.contains(&process.pid()) || self.processes_with_work.contains(process) {
                self.builder.issue_about(
                    kind,
                    &format!("process {} was killed or crashed", process.pid()),
                    1,
                );
            }
        }
        Ok(())
    }

    /// Those that hold events, which is to say times.
    pub fn report_unread_tables(&mut self, scanner: &Scanner) -> Result<()> {
        let schema = self.tables.schema;
        for table in schema.table_names() {
            let has_events = schema.has_column(table, "start") || schema.has_column(table, "timestamp");
            let is_read =
                scanner.scanned.contains(table) || [nvtx::EVENTS, "DIAGNOSTIC_EVENT"].contains(&table);
            if has_events
                && !is_read
                && let count @ 1.. = self.tables.count(table)?
            {
                self.builder.issue_about(UNREAD, &format!("rows of the table {table}"), count);
            }
        }
        Ok(())
    }
}
