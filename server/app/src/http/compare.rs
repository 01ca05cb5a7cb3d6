//! Comparisons and trends.

use super::access::{Target, target};
use super::captures::add_link;
use super::endpoint::Access;
use super::operation::prometheus_text;
use super::problem::{Result, bad_request};
use super::site::base_url;
use actix_web::web::{Data, Path, Query, ReqData};
use actix_web::{HttpRequest, HttpResponse};
use futures_util::future::try_join_all;
use tracedock_analysis::compare::Options;
use tracedock_library::accounts::Caller;
use tracedock_library::{Error, Library};
use tracedock_shared::compare::{Comparison, Outcome};
use tracedock_shared::text::one_line;
use tracedock_shared::view::Panel;

const MAX_RUNS: usize = 20;
const PARAMETERS: [&str; 7] =
    ["baseline", "candidate", "label", "before", "step", "threshold", "ignore_differences"];

type Given = Query<Vec<(String, String)>>;

fn all<'a>(given: &'a Given, wanted: &str) -> Vec<&'a str> {
    given
        .iter()
        .filter(|(key, value)| key == wanted && !value.is_empty())
        .map(|(_, value)| value.as_str())
        .collect()
}

fn options(given: &Given) -> Result<Options> {
    if let Some((key, _)) = given.iter().find(|(key, _)| !PARAMETERS.contains(&key.as_str())) {
        return Err(bad_request(format!(
            "{key:?} is not a parameter of a comparison. Those are {}.",
            PARAMETERS.join(", ")
        )));
    }
    let threshold =
        all(given, "threshold").pop().map_or(Ok(Options::default().threshold), Options::parse_threshold);
    Ok(Options {
        threshold: threshold.map_err(bad_request)?,
        ignores_differences: all(given, "ignore_differences").pop() == Some("true"),
    })
}

async fn targets(library: &Library, caller: &Caller, ids: &[&str]) -> Result<Vec<Target>> {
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
    labels: &[&str],
) -> Result<Vec<Target>> {
    let before = try_join_all(before.iter().map(|id| library.capture(id))).await?;
    let captures = try_join_all(candidates.iter().map(|id| library.capture(id))).await?;
    if captures.iter().zip(candidates).any(|(capture, target)| capture.id != target.shown) {
        return Err(Error::Forbidden("A share link does not lead to other captures.".to_owned()).into());
    }
    let found = library.baselines_for(&captures, &before, labels).await?;
    Ok(found.iter().map(|id| Target::of(caller, id, &captures[0].project)).collect())
}

fn without_baseline(labels: &[&str]) -> Comparison {
    let (changes, omitted, baseline, candidate, url) = Default::default();
    let headline =
        format!("The project has no earlier good capture with {} to compare with.", labels.join(" and "));
    let notes = vec![
        "Upload one with that label, of the same format and device, and which passes its rules.".to_owned(),
    ];
    Comparison { verdict: Outcome::Inconclusive, headline, notes, changes, omitted, baseline, candidate, url }
}

pub async fn compare(
    library: Data<Library>,
    request: HttpRequest,
    caller: ReqData<Caller>,
    given: Given,
) -> Result {
    let options = options(&given)?;
    let labels = all(&given, "label");
    let named = all(&given, "baseline");
    let candidates = targets(&library, &caller, &all(&given, "candidate")).await?;
    if candidates.is_empty() || named.is_empty() == labels.is_empty() {
        return Err(bad_request(
            "Name a candidate, and either a baseline or a label that the baselines have.",
        ));
    }
    let baselines = if labels.is_empty() {
        targets(&library, &caller, &named).await?
    } else {
        let before = targets(&library, &caller, &all(&given, "before")).await?;
        labelled(&library, &caller, &candidates, &before, &labels).await?
    };
    if baselines.is_empty() {
        return Ok(HttpResponse::Ok().json(without_baseline(&labels)));
    }
    let ids: Vec<&str> = baselines.iter().chain(&candidates).map(|target| &**target).collect();
    let step = all(&given, "step").pop().map(str::to_owned);
    let mut comparison = library.compare(&ids, baselines.len(), step.as_ref(), options).await?;
    let mut query = form_urlencoded::Serializer::new(String::new());
    for (key, runs, targets) in [
        ("baseline", &mut comparison.baseline, &baselines),
        ("candidate", &mut comparison.candidate, &candidates),
    ] {
        runs.iter_mut().zip(targets).for_each(|(run, target)| run.id = Some(target.shown.clone()));
        query.extend_pairs(targets.iter().map(|target| (key, &target.shown)));
    }
    query.extend_pairs(given.iter().filter(|(key, _)| PARAMETERS[4..].contains(&key.as_str())));
    comparison.url = Some(format!("{}/compare?{}", base_url(&request), query.finish()));
    for (side, first) in comparison
        .changes
        .iter_mut()
        .flat_map(|change| change.sides.iter_mut().zip([&baselines[0], &candidates[0]]))
    {
        side.place.iter_mut().for_each(|place| add_link(place, Panel::Selection, &request, first));
    }
    Ok(HttpResponse::Ok().json(comparison))
}

pub async fn trends(library: Data<Library>, project: Path<String>, given: Given) -> Result {
    Ok(HttpResponse::Ok().json(library.trends(&project, &given).await?))
}

/// The metrics of the latest capture of each branch and device, among the latest captures.
pub async fn metrics(library: Data<Library>, project: Path<String>, given: Given) -> Result {
    let registry = prometheus::Registry::new();
    let about = prometheus::opts!("tracedock_figure", "A metric of the latest capture. Times are per step.");
    let gauge =
        prometheus::GaugeVec::new(about, &["project", "branch", "device", "kind", "metric", "name", "unit"])?;
    registry.register(Box::new(gauge.clone()))?;
    let mut seen = std::collections::HashSet::new();
    for capture in
        library.latest_captures(&project, &given).await?.iter().filter(|capture| capture.status.is_settled())
    {
        let [branch, device] =
            ["branch", "device"].map(|label| capture.labels.get(label).cloned().unwrap_or_default());
        if !seen.insert((branch.clone(), device.clone())) {
            continue;
        }
        for figure in library.metrics_or_later(capture).await?.unwrap_or_default() {
            let (unit, value) = if figure.unit == "ns" {
                ("seconds", figure.value / 1e9)
            } else {
                (figure.unit.as_str(), figure.value)
            };
            let labels: Vec<_> = [project.as_str(), &branch, &device]
                .into_iter()
                .chain(figure.key.splitn(3, ':'))
                .chain([unit])
                .map(one_line)
                .collect();
            gauge.get_metric_with_label_values(&labels)?.set(value);
        }
    }
    prometheus_text(&registry)
}
