//! The metrics that are stored for each capture. They carry the version of the code that computed them, since an
//! upgrade must not look like a change in the program that was profiled.

use crate::error::Result;
use crate::library::Library;
use crate::worker::{Failure, Summary, Task};
use crate::{highlights, jobs};
use std::collections::HashMap;
use tracedock_analysis::compare::Trust;
use tracedock_shared::api::Capture;
use tracedock_shared::compare::MetricValue;
use tracedock_shared::report::Report;

/// What the key of a rule's value starts with.
pub const RULE: &str = "rule:value:";

fn metrics_of_rules(report: &Report) -> Vec<MetricValue> {
    let mut occurrences = HashMap::<String, usize>::new();
    let mut metrics = Vec::new();
    for result in &report.results {
        let mut title = result.full_id();
        if let Some(subject) = &result.subject {
            title += &format!(" ({subject})");
        }
        // Two GPUs have counters of the same name.
        let occurrence = *occurrences.entry(title.clone()).and_modify(|count| *count += 1).or_insert(1);
        if occurrence > 1 {
            title += &format!(" ({occurrence})");
        }
        if let Some(value) = result.value.filter(|value| value.is_finite()) {
            metrics.push(MetricValue { key: format!("{RULE}{title}"), title, unit: String::new(), value });
        }
    }
    metrics
}

impl Library {
    /// Part of a capture's job. A capture that is too large to measure keeps its verdict, and has only its rules' values.
    pub(crate) async fn summarise(
        &self,
        capture: &Capture,
        new_report: Option<&Report>,
        trust: Option<Trust>,
    ) -> Result<()> {
        if new_report.is_none()
            && capture.highlights.is_some()
            && self.current_summary(&capture.id).await?.is_some()
        {
            return Ok(());
        }
        let task = Task::Metrics { index: self.indexes.path(&capture.id), trust };
        let mut summary = match self.workers.run(task, |_| {}).await {
            Err(Failure::Refused(cause)) => {
                tracing::warn!(capture = capture.id, cause, "the capture is left out of trends");
                Summary::default()
            }
            outcome => outcome?,
        };
        if let Some(report) = new_report {
            summary.metrics.extend(metrics_of_rules(report));
            summary.highlights.finding = highlights::first_finding(report);
        } else if let Some(report) = self.stored_report(&capture.id, None).await? {
            summary.metrics.extend(self.measure_rules_again(capture, &report).await?);
            summary.highlights.finding = highlights::first_finding(&report);
        }
        let mut transaction = self.database.begin().await?;
        sqlx::query(
            "INSERT INTO summary (capture_id, metrics, fails_integrity, version) SELECT id, $2, $3, $4 FROM capture WHERE id = $1
             ON CONFLICT (capture_id) DO UPDATE SET metrics = $2, fails_integrity = $3, version = $4",
        )
        .bind(&capture.id)
        .bind(serde_json::to_string(&summary.metrics)?)
        .bind(i64::from(summary.fails_integrity))
        .bind(&self.results_version)
        .execute(&mut *transaction)
        .await?;
        highlights::store(&mut transaction, &capture.id, &summary.highlights, &self.results_version).await?;
        Ok(transaction.commit().await?)
    }

    /// The values that the packs of the stored report give now. That report stays as it is.
    async fn measure_rules_again(&self, capture: &Capture, report: &Report) -> Result<Vec<MetricValue>> {
        if !capture.is_verdict_outdated {
            return Ok(metrics_of_rules(report));
        }
        let task = Task::Check {
            original: self.original_of(capture).await?,
            index: self.indexes.path(&capture.id),
            packs: self.packs_of_report(capture, report).await?,
        };
        match self.workers.run(task, |_| {}).await {
            Err(Failure::Refused(cause)) => {
                tracing::warn!(capture = capture.id, cause, "the values of its rules are left out of trends");
                Ok(Vec::new())
            }
            outcome => Ok(metrics_of_rules(&outcome?)),
        }
    }

    async fn current_summary(&self, id: &str) -> Result<Option<Summary>> {
        let find = sqlx::query_as(
            "SELECT metrics, fails_integrity FROM summary WHERE capture_id = $1 AND version = $2",
        );
        let row: Option<(String, i64)> =
            find.bind(id).bind(&self.results_version).fetch_optional(&self.database).await?;
        let Some((metrics, fails_integrity)) = row else { return Ok(None) };
        Ok(Some(Summary {
            metrics: serde_json::from_str(&metrics)?,
            fails_integrity: fails_integrity == 1,
            ..Summary::default()
        }))
    }

    /// `None` while the capture is being measured. This starts that, if its summary is missing or outdated.
    pub(crate) async fn summary_or_later(&self, capture: &Capture) -> Result<Option<Summary>> {
        let summary = self.current_summary(&capture.id).await?;
        if summary.is_none() && capture.status.is_settled() {
            jobs::enqueue_in_background(&self.database, &capture.id).await?;
            self.changes.send_replace(());
        }
        Ok(summary)
    }
}
