//! Comparisons and trends.

use super::access::{Target, target};
use super::captures::add_link;
use super::endpoint::Access;
use super::operation::prometheus_text;
use super::problem::{Result, bad_request};
use super::query::Query;
use super::site::base_url;
use actix_web::web::{Data, Path, ReqData};
use actix_web::{HttpRequest, HttpResponse};
use futures_util::future::try_join_all;
use schemars::JsonSchema;
use serde::Deserialize;
use tracedock_analysis::compare::Options;
use tracedock_library::accounts::Caller;
use tracedock_library::{Error, Library, TrendFilter, TrendQuery};
use tracedock_shared::api::Gate;
use tracedock_shared::compare::NoteCode;
use tracedock_shared::compare::{Comparison, Outcome, Run};
use tracedock_shared::text::one_line;
use tracedock_shared::view::Panel;

const MAX_RUNS: usize = 20;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CompareQuery {
    /// A capture's id. Give this or `label`
    baseline: Vec<String>,
    /// A capture's id
    candidate: Vec<String>,
    /// KEY=VALUE. The baseline is then the project's latest good captures with this label
    label: Vec<String>,
    /// With `label`, the id of a capture that the baseline must be older than. The result is then kept as the `gate` of
    /// the candidates that the caller uploaded
    before: Vec<String>,
    /// The name of the range that repeats
    step: Option<String>,
    /// The smallest change that matters, such as 2 or 2%
    threshold: Option<String>,
    /// Gives a verdict even where devices differ, or a capture cannot be trusted
    ignore_differences: bool,
}

impl CompareQuery {
    fn options(&self) -> Result<Options> {
        let mut options = Options { ignores_differences: self.ignore_differences, ..Options::default() };
        if let Some(threshold) = &self.threshold {
            options.threshold = Options::parse_threshold(threshold).map_err(bad_request)?;
        }
        Ok(options)
    }

    /// The query string of the page that shows this comparison of these captures.
    fn of_page(&self, baselines: &[Target], candidates: &[Target]) -> String {
        let mut page = form_urlencoded::Serializer::new(String::new());
        page.extend_pairs(baselines.iter().map(|target| ("baseline", &target.shown)));
        page.extend_pairs(candidates.iter().map(|target| ("candidate", &target.shown)));
        page.extend_pairs(self.step.iter().map(|step| ("step", step)));
        page.extend_pairs(self.threshold.iter().map(|threshold| ("threshold", threshold)));
        if self.ignore_differences {
            page.append_pair("ignore_differences", "true");
        }
        page.finish()
    }
}

async fn targets(library: &Library, caller: &Caller, ids: &[String]) -> Result<Vec<Target>> {
    if ids.len() > MAX_RUNS {
        return Err(bad_request(format!("A side has at most {MAX_RUNS} captures.")));
    }
    let found =
        try_join_all(ids.iter().map(|id| target(library, caller, id, Access::SharedOrUploader))).await?;
    Ok(found.into_iter().map(|(target, _)| target).collect())
}

/// Whoever uploaded the candidate may compare it with its project's baselines, even if they may not open those.
async fn labelled(
    library: &Library,
    caller: &Caller,
    candidates: &[Target],
    before: &[Target],
    labels: &[String],
) -> Result<Vec<Target>> {
    let before = try_join_all(before.iter().map(|id| library.capture(id))).await?;
    let captures = try_join_all(candidates.iter().map(|id| library.capture(id))).await?;
    if captures.iter().zip(candidates).any(|(capture, target)| capture.id != target.shown) {
        return Err(Error::Forbidden("A share link does not lead to other captures.".to_owned()).into());
    }
    let found = library.baselines_for(&captures, &before, labels).await?;
    Ok(found.iter().map(|id| Target::of(caller, id, &captures[0].project)).collect())
}

fn without_baseline(labels: &[String]) -> Comparison {
    Comparison {
        verdict: Outcome::Inconclusive,
        headline: format!(
            "The project has no earlier good capture with {} to compare with.",
            labels.join(" and ")
        ),
        notes: vec![
            "Upload one with that label, of the same format and device, and which passes its rules."
                .to_owned(),
        ],
        note_codes: vec![NoteCode::NoBaseline],
        changes: Vec::new(),
        omitted: 0,
        baseline: Vec::new(),
        candidate: Vec::new(),
        url: None,
    }
}

/// Gives each run the id that the caller knows it by, and returns the first run's capture. A comparison may have left
/// some of the captures out.
fn show_ids<'a>(runs: &mut [Run], targets: &'a [Target]) -> Option<&'a Target> {
    let target_of = |run: &Run| targets.iter().find(|target| run.id.as_deref() == Some(&***target));
    let first = runs.first().and_then(target_of);
    for run in runs {
        run.id = target_of(run).map(|target| target.shown.clone());
    }
    first
}

/// Only the uploader's own comparison is the gate. Anyone else may be trying another threshold.
async fn record_gate(library: &Library, caller: &Caller, candidates: &[Target], gate: Gate) -> Result<()> {
    for candidate in candidates {
        if library.ownership(candidate).await?.uploader.as_deref() == Some(caller.id()) {
            library.record_gate(candidate, &gate).await;
        }
    }
    Ok(())
}

pub async fn compare(
    library: Data<Library>,
    request: HttpRequest,
    caller: ReqData<Caller>,
    Query(query): Query<CompareQuery>,
) -> Result {
    let options = query.options()?;
    let candidates = targets(&library, &caller, &query.candidate).await?;
    if candidates.is_empty() || query.baseline.is_empty() == query.label.is_empty() {
        return Err(bad_request(
            "Name a candidate, and either a baseline or a label that the baselines have.",
        ));
    }
    let baselines = if query.label.is_empty() {
        targets(&library, &caller, &query.baseline).await?
    } else {
        let before = targets(&library, &caller, &query.before).await?;
        labelled(&library, &caller, &candidates, &before, &query.label).await?
    };
    let gated = if query.label.is_empty() || query.before.is_empty() { &[] } else { &candidates[..] };
    if baselines.is_empty() {
        record_gate(&library, &caller, gated, Gate { verdict: Outcome::Inconclusive, query: None }).await?;
        return Ok(HttpResponse::Ok().json(without_baseline(&query.label)));
    }
    let ids: Vec<&str> = baselines.iter().chain(&candidates).map(|target| &**target).collect();
    let mut comparison = library
        .compare(&candidates[0].requester, &ids, baselines.len(), query.step.as_ref(), options)
        .await?;
    let firsts =
        [show_ids(&mut comparison.baseline, &baselines), show_ids(&mut comparison.candidate, &candidates)];
    let page = query.of_page(&baselines, &candidates);
    comparison.url = Some(format!("{}/compare?{page}", base_url(&request)));
    record_gate(&library, &caller, gated, Gate { verdict: comparison.verdict, query: Some(page) }).await?;
    for change in &mut comparison.changes {
        for (side, first) in change.sides.iter_mut().zip(firsts) {
            if let Some((place, first)) = side.place.as_mut().zip(first) {
                add_link(place, Panel::Selection, &request, first);
            }
        }
    }
    Ok(HttpResponse::Ok().json(comparison))
}

pub async fn trends(
    library: Data<Library>,
    project: Path<String>,
    Query(query): Query<TrendQuery>,
) -> Result {
    Ok(HttpResponse::Ok().json(library.trends(&project, query).await?))
}

pub async fn metrics(
    library: Data<Library>,
    project: Path<String>,
    Query(filter): Query<TrendFilter>,
) -> Result {
    let registry = prometheus::Registry::new();
    let about = prometheus::opts!("tracedock_figure", "A metric of the latest capture. Times are per step.");
    let gauge =
        prometheus::GaugeVec::new(about, &["project", "branch", "device", "kind", "metric", "name", "unit"])?;
    registry.register(Box::new(gauge.clone()))?;
    for (capture, metrics) in library.latest_metrics(&project, filter).await? {
        let [branch, device] =
            ["branch", "device"].map(|label| capture.labels.get(label).cloned().unwrap_or_default());
        for metric in metrics {
            let (unit, value) = if metric.unit == "ns" {
                ("seconds", metric.value / 1e9)
            } else {
                (metric.unit.as_str(), metric.value)
            };
            let labels: Vec<_> = [project.as_str(), &branch, &device]
                .into_iter()
                .chain(metric.key.splitn(3, ':'))
                .chain([unit])
                .map(one_line)
                .collect();
            gauge.get_metric_with_label_values(&labels)?.set(value);
        }
    }
    prometheus_text(&registry)
}
