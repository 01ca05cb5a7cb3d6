//! Searches, filters and pages the captures. A page continues from a cursor, so the last costs as little as the first.

use crate::cursor::Cursor;
use crate::error::{Error, Result};
use crate::library::Library;
use schemars::JsonSchema;
use serde::Deserialize;
use tracedock_shared::api::{CaptureList, CaptureStatus, parse_label};
use tracedock_shared::report::Verdict;
use tracedock_shared::text::one_line;

const DEFAULT_PAGE: usize = 100;
const MAX_PAGE: usize = 1000;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CaptureFilter {
    pub project: Option<String>,
    /// Words that are all in the name or the labels
    pub q: Option<String>,
    /// KEY=VALUE
    pub label: Vec<String>,
    /// A file that could not be read has no verdict, and the status `failed`
    pub verdict: Option<Verdict>,
    pub status: Option<CaptureStatus>,
    pub format: Option<String>,
    pub starred: Option<bool>,
    pub baseline: Option<bool>,
    /// Lists the captures that can still be restored, in place of the others
    pub deleted: bool,
    pub limit: Option<usize>,
    /// The `next` of the page before
    pub cursor: Option<String>,
}

/// Conditions whose text is ours alone: what users give goes into `values`.
#[derive(Default)]
struct Conditions {
    clauses: Vec<String>,
    values: Vec<String>,
}

impl Conditions {
    /// The first three parameters are the cursor and the limit.
    fn parameter(&mut self, value: &str) -> String {
        self.values.push(one_line(value).into_owned());
        format!("${}", 3 + self.values.len())
    }

    fn require_equal(&mut self, column: &str, value: Option<&str>) {
        if let Some(value) = value {
            let parameter = self.parameter(value);
            self.clauses.push(format!("{column} = {parameter}"));
        }
    }

    fn of(filter: &CaptureFilter) -> Result<Self> {
        let mut conditions = Self::default();
        conditions.require_equal("project", filter.project.as_deref());
        conditions.require_equal("verdict", filter.verdict.map(Verdict::as_str));
        conditions.require_equal("status", filter.status.map(CaptureStatus::as_str));
        conditions.require_equal("format", filter.format.as_deref());
        for (column, wanted) in [("is_starred", filter.starred), ("is_baseline", filter.baseline)] {
            if let Some(wanted) = wanted {
                conditions.clauses.push(format!("{column} = {}", u8::from(wanted)));
            }
        }
        for label in &filter.label {
            let (name, value) = parse_label(label).map_err(Error::Invalid)?;
            let name = conditions.parameter(&name);
            let value = conditions.parameter(&value);
            conditions.clauses.push(format!(
                "id IN (SELECT capture_id FROM label WHERE name = {name} AND value = {value})"
            ));
        }
        for word in filter.q.as_deref().unwrap_or_default().to_lowercase().split_whitespace() {
            let literal = word.replace('!', "!!").replace('%', "!%").replace('_', "!_");
            let pattern = conditions.parameter(&format!("%{literal}%"));
            conditions.clauses.push(format!("search_text LIKE {pattern} ESCAPE '!'"));
        }
        conditions
            .clauses
            .push(if filter.deleted { "deleted_at IS NOT NULL" } else { "deleted_at IS NULL" }.to_owned());
        Ok(conditions)
    }
}

impl Library {
    /// The newest first, of `readable` projects where that is not all.
    pub async fn captures(
        &self,
        filter: &CaptureFilter,
        readable: Option<Vec<String>>,
    ) -> Result<CaptureList> {
        let limit = filter.limit.unwrap_or(DEFAULT_PAGE).clamp(1, MAX_PAGE);
        let cursor = Cursor::parse(filter.cursor.as_deref())?;
        let mut conditions = Conditions::of(filter)?;
        if let Some(projects) = readable {
            let mut names: Vec<_> = projects.iter().map(|project| conditions.parameter(project)).collect();
            // SQL has no empty list, and no project has an empty name.
            names.push("''".to_owned());
            conditions.clauses.push(format!("project IN ({})", names.join(", ")));
        }
        let statement = format!(
            "SELECT * FROM capture WHERE (created_at, id) < ($1, $2) AND {} ORDER BY created_at DESC, id DESC LIMIT $3",
            conditions.clauses.join(" AND ")
        );
        let mut find = sqlx::query(sqlx::AssertSqlSafe(statement))
            .bind(cursor.created_at)
            .bind(cursor.id)
            .bind(limit as i64 + 1);
        for value in conditions.values {
            find = find.bind(value);
        }
        let rows = find.fetch_all(&self.database).await?;
        let items = rows.iter().take(limit).map(|row| self.capture_of(row)).collect::<Result<Vec<_>>>()?;
        let next = match items.last() {
            Some(last) if rows.len() > limit => {
                Some(Cursor { created_at: last.created_at, id: last.id.clone() }.to_string())
            }
            _ => None,
        };
        Ok(CaptureList { items, next })
    }
}
