//! How metrics went over a project's captures.

use crate::error::{Error, Result};
use crate::library::Library;
use crate::listing::CaptureFilter;
use crate::summaries::RULE;
use schemars::JsonSchema;
use serde::Deserialize;
use std::collections::{BTreeMap, HashSet};
use tracedock_analysis::compare::{BUSY_SHARE, change_points};
use tracedock_analysis::rules::builtin;
use tracedock_shared::api::{Capture, CaptureList};
use tracedock_shared::compare::{MetricValue, Trend, TrendPoint, Trends};

const MAX_POINTS: usize = 500;
const MAX_OTHERS: usize = 2000;
const TOTALS: [&str; 3] = ["total:step_time:", "total:gpu_time:", BUSY_SHARE];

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
    /// The `next` of the captures after these
    cursor: Option<String>,
}

/// The totals, and the values of a team's own rules.
fn is_shown_by_default(key: &str) -> bool {
    TOTALS.contains(&key)
        || key
            .strip_prefix(RULE)
            .and_then(|rule| rule.split_once('/'))
            .is_some_and(|(pack, _)| builtin(pack).is_none())
}

/// The metrics that were asked for come first, then the totals, then the rules' values.
fn rank(key: &str, asked: &[String]) -> usize {
    let mut order = asked.iter().map(String::as_str).chain(TOTALS);
    order.position(|own| own == key).unwrap_or(usize::MAX)
}

/// `measured` has the oldest capture first.
fn chart(measured: Vec<(Capture, Vec<MetricValue>)>, asked: &[String]) -> Trends {
    let count = measured.len();
    let mut points = Vec::new();
    let mut trends = BTreeMap::new();
    let mut others = BTreeMap::new();
    for (index, (capture, metrics)) in measured.into_iter().enumerate() {
        for MetricValue { key, title, unit, value } in metrics {
            if asked.contains(&key) || is_shown_by_default(&key) {
                let entry = trends.entry((rank(&key, asked), key.clone()));
                let empty =
                    || Trend { key, title, unit, values: vec![None; count], change_points: Vec::new() };
                entry.or_insert_with(empty).values[index] = Some(value);
            } else {
                others.insert(key, (index, title));
            }
        }
        let Capture { id, name, mut labels, created_at, .. } = capture;
        points.push(TrendPoint { id, name, commit: labels.remove("commit"), created_at });
    }
    let mut others: Vec<_> = others.into_iter().collect();
    others.sort_by_key(|(_, (last_seen, _))| std::cmp::Reverse(*last_seen));
    let others = others.into_iter().take(MAX_OTHERS).map(|(key, (_, title))| (key, title)).collect();
    let trends = trends
        .into_values()
        .map(|trend| Trend { change_points: change_points(&trend.values), ..trend })
        .collect();
    Trends { points, trends, others, pending: 0, untrusted: 0, next: None }
}

impl Library {
    /// The project's captures that could be read, the newest first.
    async fn latest_captures(
        &self,
        project: &str,
        filter: TrendFilter,
        cursor: Option<String>,
    ) -> Result<CaptureList> {
        let TrendFilter { label, q, limit } = filter;
        let project = Some(self.project(project).await?.name);
        let limit = limit.map(|limit| limit.min(MAX_POINTS));
        let filter = CaptureFilter { project, label, q, limit, cursor, ..CaptureFilter::default() };
        let mut page = self.captures(&filter, None).await?;
        page.items.retain(|capture| capture.error.is_none());
        Ok(page)
    }

    /// The metrics of the latest trusted capture of each branch and device.
    pub async fn latest_metrics(
        &self,
        project: &str,
        filter: TrendFilter,
    ) -> Result<Vec<(Capture, Vec<MetricValue>)>> {
        let mut seen = HashSet::new();
        let mut latest = Vec::new();
        for capture in self.latest_captures(project, filter, None).await?.items {
            let series = ["branch", "device"].map(|label| capture.labels.get(label).cloned());
            if !capture.status.is_settled() || seen.contains(&series) {
                continue;
            }
            // While the latest is measured its series has a gap, since an older capture's values would look like a change.
            let summary = self.summary_or_later(&capture).await?.unwrap_or_default();
            if !summary.fails_integrity {
                seen.insert(series);
                latest.push((capture, summary.metrics));
            }
        }
        Ok(latest)
    }

    pub async fn trends(&self, project: &str, query: TrendQuery) -> Result<Trends> {
        let TrendQuery { label, q, limit, figure: asked, cursor } = query;
        let CaptureList { items, next } =
            self.latest_captures(project, TrendFilter { label, q, limit }, cursor).await?;
        let mut measured = Vec::new();
        let mut pending = 0;
        let mut untrusted = 0;
        for capture in items {
            match self.summary_or_later(&capture).await? {
                None => pending += 1,
                Some(summary) if summary.fails_integrity => untrusted += 1,
                Some(summary) => measured.push((capture, summary.metrics)),
            }
        }
        measured.reverse();
        let work = move || Trends { pending, untrusted, next, ..chart(measured, &asked) };
        tokio::task::spawn_blocking(work).await.map_err(|error| Error::Io(error.into()))
    }
}
