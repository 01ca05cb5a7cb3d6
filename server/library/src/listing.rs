//! Searches, filters and pages the captures. A page continues from a cursor, so the last costs as little as the first.

use crate::captures::CAPTURE_COLUMNS;
use crate::conditions::Conditions;
use crate::error::{Error, Result};
use crate::library::Library;
use schemars::JsonSchema;
use serde::Deserialize;
use tracedock_shared::api::{CaptureList, CaptureStatus, parse_label};
use tracedock_shared::report::Verdict;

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
    /// Has the listed captures that lack `highlights` measured in the background
    pub measure: bool,
}

impl CaptureFilter {
    fn conditions(&self) -> Result<Conditions> {
        let mut conditions = Conditions::default();
        conditions.require_named("project_id", "project", self.project.as_deref());
        conditions.require_equal("verdict", self.verdict.map(Verdict::as_str));
        conditions.require_equal("status", self.status.map(CaptureStatus::as_str));
        conditions.require_equal("format", self.format.as_deref());
        for (column, wanted) in [("is_starred", self.starred), ("is_baseline", self.baseline)] {
            if let Some(wanted) = wanted {
                conditions.clauses.push(format!("{column} = {}", u8::from(wanted)));
            }
        }
        for label in &self.label {
            let (name, value) = parse_label(label).map_err(Error::Invalid)?;
            let name = conditions.parameter(&name);
            let value = conditions.parameter(&value);
            conditions.clauses.push(format!(
                "id IN (SELECT capture_id FROM label WHERE name = {name} AND value = {value})"
            ));
        }
        conditions.require_words("search_text", self.q.as_deref());
        conditions
            .clauses
            .push(if self.deleted { "deleted_at IS NOT NULL" } else { "deleted_at IS NULL" }.to_owned());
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

        let mut conditions = filter.conditions()?;
        if let Some(projects) = readable {
            let mut names: Vec<_> = projects.iter().map(|project| conditions.parameter(project)).collect();
            // SQL has no empty list, and no project has an empty name.
            names.push("''".to_owned());
            conditions
                .clauses
                .push(format!("project_id IN (SELECT id FROM project WHERE name IN ({}))", names.join(", ")));
        }
        let (rows, next) = conditions
            .page(&self.database, CAPTURE_COLUMNS, "capture", filter.cursor.as_deref(), limit)
            .await?;
        let items: Vec<_> = rows.iter().map(|row| self.capture_of(row)).collect::<Result<_>>()?;
        if filter.measure && !filter.deleted {
            self.measure_later(&items).await;
        }
        Ok(CaptureList { items, next })
    }
}
