//! Compares captures, and finds the baselines of one.

use crate::cursor::Cursor;
use crate::error::{Error, Result};
use crate::library::Library;
use crate::listing::CaptureFilter;
use crate::worker::Requester;
use futures_util::future::try_join_all;
use tracedock_analysis::compare::{self, Options, RunSummary, StepChoice};
use tracedock_shared::api::{Capture, CaptureStatus, short_commit};
use tracedock_shared::compare::Comparison;
use tracedock_shared::report::Verdict;

const BASELINES: usize = 5;
const SEARCHED: usize = 1000;

impl Library {
    /// The latest good captures before the candidates and `before`, in their project and of their device, that have these
    /// labels. Those of their name are preferred, since a job often uploads several workloads.
    pub async fn baselines_for(
        &self,
        candidates: &[Capture],
        before: &[Capture],
        labels: &[String],
    ) -> Result<Vec<String>> {
        let Some(first) = candidates.iter().min_by_key(|capture| capture.created_at) else {
            return Ok(Vec::new());
        };
        let end = before
            .iter()
            .min_by_key(|capture| capture.created_at)
            .filter(|end| end.created_at < first.created_at)
            .unwrap_or(first);
        let cursor = Cursor { created_at: end.created_at, id: end.id.clone() }.to_string();
        let mut labels = labels.to_vec();
        if let Some(device) = first.labels.get("device")
            && !labels.iter().any(|label| label.starts_with("device="))
        {
            labels.push(format!("device={device}"));
        }
        let filter = CaptureFilter {
            project: Some(first.project.clone()),
            label: labels,
            status: Some(CaptureStatus::Ready),
            limit: Some(SEARCHED),
            cursor: Some(cursor),
            ..CaptureFilter::default()
        };
        let mut found = self.captures(&filter, None).await?.items;
        found.retain(|capture| capture.verdict != Some(Verdict::Fail) && capture.format == first.format);
        let is_namesake =
            |capture: &Capture| candidates.iter().any(|candidate| candidate.name == capture.name);
        if found.iter().any(is_namesake) {
            found.retain(is_namesake);
        }
        // The same bytes again are no second run.
        let mut seen = std::collections::HashSet::new();
        Ok(found
            .into_iter()
            .filter(|capture| seen.insert(capture.sha256.clone()))
            .take(BASELINES)
            .map(|capture| capture.id)
            .collect())
    }

    async fn summaries(
        &self,
        requester: &Requester,
        ids: &[&str],
        step: Option<&String>,
    ) -> Result<Vec<RunSummary>> {
        let summary = async |id: &&str| {
            let mut summary = self
                .run_summary(requester, id, StepChoice { step: step.cloned(), skips_calls: false })
                .await?;
            let capture = self.capture(id).await?;
            summary.run.commit = capture.commit().map(str::to_owned);
            summary.run.created_at = Some(capture.created_at);
            summary.run.name = capture.name;
            summary.run.id = Some(capture.id);
            Ok::<_, Error>(summary)
        };
        try_join_all(ids.iter().map(summary)).await
    }

    /// The first `baselines` of the captures against the rest.
    pub async fn compare(
        &self,
        requester: &Requester,
        ids: &[&str],
        baselines: usize,
        step: Option<&String>,
        options: Options,
    ) -> Result<Comparison> {
        let mut summaries = self.summaries(requester, ids, step).await?;
        if let Some(common) = compare::other_step(&summaries, step).map_err(Error::Invalid)? {
            summaries = self.summaries(requester, ids, Some(&common)).await?;
        }
        let names: Vec<_> = summaries.iter().map(|summary| summary.run.name.clone()).collect();
        // The notes name runs, and a pipeline gives all of its runs one name.
        for RunSummary { run, .. } in &mut summaries {
            if let Some(commit) = &run.commit {
                run.name = format!("{} at {}", run.name, short_commit(commit));
            }
        }
        let work = move || compare::compare(&summaries[..baselines], &summaries[baselines..], options);
        let mut comparison = tokio::task::spawn_blocking(work).await.map_err(std::io::Error::other)?;
        for run in comparison.baseline.iter_mut().chain(&mut comparison.candidate) {
            if let Some(index) = ids.iter().position(|id| run.id.as_deref() == Some(id)) {
                run.name.clone_from(&names[index]);
            }
        }
        Ok(comparison)
    }
}
