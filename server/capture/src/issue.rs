//! What an import skipped, repaired or doubts.

use crate::model::SourceId;
use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use std::fmt;

/// Beyond this many details of one code, further ones are counted together.
const MAX_DETAILS: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum IssueSeverity {
    /// Events are missing.
    DataLoss,
    Warning,
    Info,
}

impl IssueSeverity {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::DataLoss => "data_loss",
            Self::Warning => "warning",
            Self::Info => "info",
        }
    }
}

/// Codes are public: rules select by them.
#[derive(Debug, Clone, Copy)]
pub struct IssueKind {
    code: &'static str,
    severity: IssueSeverity,
    /// A sentence without its full stop, since a detail may follow.
    text: &'static str,
}

impl IssueKind {
    pub const fn loss(code: &'static str, text: &'static str) -> Self {
        Self { code, severity: IssueSeverity::DataLoss, text }
    }

    pub const fn warning(code: &'static str, text: &'static str) -> Self {
        Self { code, severity: IssueSeverity::Warning, text }
    }

    pub const fn info(code: &'static str, text: &'static str) -> Self {
        Self { code, severity: IssueSeverity::Info, text }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Position {
    #[default]
    Nowhere,
    Byte(u64),
    Line(u64),
    Row(i64),
    Time(i64),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Issue {
    pub code: String,
    pub severity: IssueSeverity,
    pub count: u64,
    text: String,
    pub source: SourceId,
    pub first: Position,
}

impl fmt::Display for Issue {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let first = if self.count > 1 { "first " } else { "" };
        out.write_str(&self.text)?;
        match self.first {
            Position::Nowhere => write!(out, "."),
            Position::Byte(offset) => write!(out, " ({first}at byte {offset})."),
            Position::Line(line) => write!(out, " ({first}at line {line})."),
            Position::Row(id) => write!(out, " ({first}in row {id})."),
            Position::Time(ns) => write!(out, " ({first}at {ns} ns)."),
        }
    }
}

#[derive(Default)]
pub(crate) struct Issues {
    list: Vec<Issue>,
    by_detail: HashMap<(SourceId, &'static str, &'static str), HashMap<String, usize>>,
}

impl Issues {
    pub fn record(&mut self, kind: IssueKind, detail: &str, count: u64, source: SourceId, first: Position) {
        let details = self.by_detail.entry((source, kind.code, kind.text)).or_default();
        let detail =
            if details.len() >= MAX_DETAILS && !details.contains_key(detail) { "others" } else { detail };
        if let Some(issue) = details.get(detail).map(|index| &mut self.list[*index]) {
            issue.count = issue.count.saturating_add(count);
            if let (Position::Time(known), Position::Time(new)) = (issue.first, first) {
                issue.first = Position::Time(known.min(new));
            }
            return;
        }
        details.insert(detail.to_owned(), self.list.len());
        let text = if detail.is_empty() { kind.text.to_owned() } else { format!("{}: {detail}", kind.text) };
        self.list.push(Issue {
            code: kind.code.to_owned(),
            severity: kind.severity,
            count,
            text,
            source,
            first,
        });
    }

    pub fn into_list(mut self) -> Vec<Issue> {
        self.list.sort_by_key(|issue| issue.severity);
        self.list
    }
}
