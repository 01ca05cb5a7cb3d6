//! How figures went over a project's captures.

use crate::error::{Error, Result};
use crate::jobs;
use crate::library::Library;
use crate::listing::CaptureFilter;
use crate::worker::{Failure, Task};
use schemars::JsonSchema;
use serde::Deserialize;
use std::collections::BTreeMap;
use tracedock_analysis::compare::change_points;
use tracedock_analysis::rules::builtin;
use tracedock_shared::api::Capture;
use tracedock_shared::compare::{Figure, Trend, TrendPoint, Trends};
use tracedock_shared::report::Report;

const MAX_POINTS: usize = 500;
const MAX_OTHERS: usize = 2000;
const TOTALS: [&str; 3] = ["total:step_time:", "total:gpu_time:", "total:busy_share:"];
const RULE: &str = "rule:value:";

/// Which of a project's captures count.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TrendFilter {
    /// KEY=VALUE
    label: Vec<String>,
    /// Words that are all in the name or the labels
    q: Option<String>,
    /// How many of the latest captures
    limit: Option<usize>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TrendQuery {
    /// KEY=VALUE
    label: Vec<String>,
    /// Words that are all in the name or the labels
    q: Option<String>,
    /// How many of the latest captures
    limit: Option<usize>,
    /// The key of a metric to chart, beside the default ones
    figure: Vec<String>,
}

/// A rule with several results has a figure for each, named by its track or else by its turn.
fn metrics_of_rules(report: &Report) -> impl Iterator<Item = Figure> {
    let of_one_rule = report.results.chunk_by(|a, b| a.full_id() == b.full_id());
    of_one_rule.flat_map(|results| {
        results.iter().zip(1..).filter_map(|(result, turn)| {
            let part = result
                .evidence
                .first()
                .and_then(|evidence| evidence.track.clone())
                .unwrap_or_else(|| format!("{turn}"));
            let title =
                if results.len() > 1 { format!("{} ({part})", result.full_id()) } else { result.full_id() };
            Some(Figure {
                key: format!("{RULE}{title}"),
                title,
                unit: String::new(),
                value: result.value.filter(|value| value.is_finite())?,
            })
        })
    })
}

/// The totals, and the values of a team's own rules.
fn is_shown_by_default(key: &str) -> bool {
    TOTALS.contains(&key)
        || key
            .strip_prefix(RULE)
            .and_then(|rule| rule.split_once('/'))
            .is_some_and(|(pack, _)| builtin(pack).is_none())
}

impl Library {
    /// Part of a capture's job. One that is too much to measure keeps its verdict, and has only its rules' values.
    pub(crate) async fn summarise(&self, id: &str, new_report: Option<&Report>) -> Result<()> {
        if new_report.is_none() && self.figures(id).await?.is_some() {
            return Ok(());
        }
        let mut figures: Vec<Figure> =
            match self.workers.run(Task::Metrics { index: self.indexes.path(id) }, |_| {}).await {
                Err(Failure::Refused(cause)) => {
                    tracing::warn!(capture = id, cause, "it is left out of trends");
                    Vec::new()
                }
                outcome => outcome?,
            };
        let stored = if new_report.is_none() { self.stored_report(id, None).await? } else { None };
        figures.extend(new_report.or(stored.as_ref()).into_iter().flat_map(metrics_of_rules));
        let store = sqlx::query(
            "INSERT INTO summary (capture_id, figures) SELECT id, $2 FROM capture WHERE id = $1 ON CONFLICT (capture_id) DO UPDATE SET figures = $2",
        );
        Ok(store.bind(id).bind(serde_json::to_string(&figures)?).execute(&self.database).await.map(drop)?)
    }

    async fn figures(&self, id: &str) -> Result<Option<Vec<Figure>>> {
        let find =
            sqlx::query_scalar::<_, String>("SELECT figures FROM summary WHERE capture_id = $1").bind(id);
        Ok(find.fetch_optional(&self.database).await?.as_deref().map(serde_json::from_str).transpose()?)
    }

    /// `None` while it is being measured.
    pub async fn metrics_or_later(&self, capture: &Capture) -> Result<Option<Vec<Figure>>> {
        let figures = self.figures(&capture.id).await?;
        if figures.is_none() && capture.status.is_settled() {
            jobs::enqueue_unless_busy(&self.database, &capture.id).await?;
            self.changes.send_replace(());
        }
        Ok(figures)
    }

    /// The project's captures that could be read, the newest first.
    pub async fn latest_captures(&self, project: &str, filter: TrendFilter) -> Result<Vec<Capture>> {
        let TrendFilter { label, q, limit } = filter;
        let project = Some(self.project(project).await?.name);
        let filter = CaptureFilter { project, label, q, limit, ..CaptureFilter::default() };
        let mut captures = self.captures(&filter, None).await?.items;
        captures.retain(|capture| capture.error.is_none());
        captures.truncate(MAX_POINTS);
        Ok(captures)
    }

    pub async fn trends(&self, project: &str, query: TrendQuery) -> Result<Trends> {
        let TrendQuery { label, q, limit, figure: asked } = query;
        let mut points = Vec::new();
        let mut pending = 0;
        let mut others = BTreeMap::new();
        let mut trends = BTreeMap::<_, Trend>::new();
        for capture in self.latest_captures(project, TrendFilter { label, q, limit }).await?.into_iter().rev()
        {
            let Some(figures) = self.metrics_or_later(&capture).await? else {
                pending += 1;
                continue;
            };
            for Figure { key, title, unit, value } in figures {
                let turn = asked.iter().position(|own| *own == key);
                if turn.is_some() || is_shown_by_default(&key) {
                    let order = (
                        turn.is_none(),
                        turn.or(TOTALS.iter().position(|total| *total == key)).unwrap_or(usize::MAX),
                        key.clone(),
                    );
                    let trend = trends.entry(order).or_insert(Trend {
                        key,
                        title,
                        unit,
                        values: Vec::new(),
                        change_points: Vec::new(),
                    });
                    trend.values.resize(points.len(), None);
                    trend.values.push(Some(value));
                } else {
                    others.insert(key, (points.len(), title));
                }
            }
            let Capture { id, name, mut labels, created_at, .. } = capture;
            points.push(TrendPoint { id, name, commit: labels.remove("commit"), created_at });
        }
        let mut others: Vec<_> = others.into_iter().collect();
        others.sort_by_key(|(_, (last_seen, _))| std::cmp::Reverse(*last_seen));
        let others = others.into_iter().take(MAX_OTHERS).map(|(key, (_, title))| (key, title)).collect();
        let finish = move || {
            let mut trends: Vec<_> = trends.into_values().collect();
            for trend in &mut trends {
                trend.values.resize(points.len(), None);
                trend.change_points = change_points(&trend.values);
            }
            Trends { points, trends, others, pending }
        };
        tokio::task::spawn_blocking(finish).await.map_err(|error| Error::Io(error.into()))
    }
}
