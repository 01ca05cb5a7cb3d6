//! Fills a summary from the report and the panels' replies.

use super::{Device, MAX_ROWS, NameTotal, Operator, PathShare, Step, Summary, bottlenecks};
use std::cmp::Reverse;
use tracedock_shared::compare::Rank;
use tracedock_shared::diagnosis::{OperatorRow, Operators, PathPart, path_dur};
use tracedock_shared::insight::{GpuUse, MeanStep, Overview, Total};
use tracedock_shared::report::{Cause, Evidence, Report, RuleResult, Status, Verdict};
use tracedock_shared::request::{
    AnyRequest, DrawCostsRequest, FramesRequest, KernelsRequest, OperatorsRequest, OverviewRequest,
    PathPartsRequest, Request, StepsRequest,
};
use tracedock_shared::text::one_line;
use tracedock_shared::timeline::Outline;

const BOUND_RULE: &str = "advice/what-bounds-the-run";
const COUNTER_RULES: [&str; 2] = ["advice/what-bounds-the-kernels", "advice/what-limits-the-frame"];
const HARDWARE_KEYS: [&str; 2] = ["gpu_name", "android_soc_model"];
const UNTRUSTED: &str = "The capture cannot be trusted, so the numbers in this summary may be wrong.";
const NAME_BYTES: usize = 120;
const SENTENCE_BYTES: usize = 500;

/// In bytes, since those bound the document.
fn clipped(text: &str, limit: usize) -> String {
    let text = one_line(text);
    if text.len() <= limit { text.into() } else { format!("{}…", &text[..text.floor_char_boundary(limit)]) }
}

pub(super) fn name(text: &str) -> String {
    clipped(text, NAME_BYTES)
}

fn sentence(text: &str) -> String {
    clipped(text, SENTENCE_BYTES)
}

/// To four places, which keeps the JSON short.
pub(super) fn rounded(share: f64) -> f64 {
    (share * 1e4).round() / 1e4
}

pub(super) fn share(part: i64, whole: i64) -> f64 {
    rounded(part as f64 / whole.max(1) as f64)
}

fn finding(result: &RuleResult) -> RuleResult {
    let evidence = |first: &Evidence| Evidence {
        track: first.track.as_deref().map(name),
        sample_title: first.sample_title.as_deref().map(name),
        file: first.file.as_deref().map(name),
        message: None,
        ..first.clone()
    };
    RuleResult {
        subject: result.subject.as_deref().map(name),
        message: sentence(&result.message),
        remedy: result.remedy.as_deref().map(sentence),
        evidence: result.evidence.first().map(evidence).into_iter().collect(),
        ..result.clone()
    }
}

/// One result stands for its cause. The cause's others come last, so that they crowd out no other finding.
fn findings(report: &Report) -> Vec<RuleResult> {
    let mut seen = vec![false; report.causes.len()];
    let mut all: Vec<_> = report.results.iter().filter(|result| result.is_finding()).collect();
    all.sort_by_key(|result| result.order());
    let (repeats, first): (Vec<_>, Vec<_>) = all.into_iter().partition(|result| {
        let cause = report.causes.iter().position(|cause| cause.explains(result));
        cause.is_some_and(|cause| std::mem::replace(&mut seen[cause], true))
    });
    first.into_iter().chain(repeats).map(finding).collect()
}

fn cause(cause: &Cause) -> Cause {
    Cause {
        message: sentence(&cause.message),
        remedy: cause.remedy.as_deref().map(sentence),
        rules: cause.rules.clone(),
    }
}

fn notes(report: &Report) -> Vec<String> {
    let breaks_trust =
        |result: &RuleResult| result.verdict() == Verdict::Fail && result.stops_comparison.is_some();
    let warning = report.results.iter().any(breaks_trust).then_some(UNTRUSTED);
    warning.into_iter().chain(report.notes.iter().map(String::as_str)).map(sentence).collect()
}

fn bound_result(report: &Report) -> Option<&RuleResult> {
    report.results.iter().find(|result| result.full_id() == BOUND_RULE)
}

fn bound(report: &Report) -> Option<String> {
    let statement = |rule: &str| {
        report.results.iter().find(|result| result.status == Status::Pass && result.full_id() == rule)
    };
    [BOUND_RULE].into_iter().chain(COUNTER_RULES).find_map(statement).map(|result| sentence(&result.message))
}

fn hardware(outline: &Outline, counted: &[String], devices: &[Device]) -> Option<String> {
    let named = outline.metadata.iter().filter(|(key, _)| HARDWARE_KEYS.contains(&key.as_str()));
    let mut names = counted.iter().chain(named.map(|(_, value)| value)).map(|own| name(own));
    names.find(|own| devices.iter().all(|device| !device.name.contains(own)))
}

fn device(gpu: &GpuUse) -> Device {
    Device {
        name: name(&gpu.title),
        span_ns: gpu.span,
        active_ns: gpu.active,
        busy_ns: gpu.busy,
        communication_ns: gpu.communicating,
    }
}

fn step(mean: Option<MeanStep>, ranks: &[Rank]) -> Option<Step> {
    let mean = mean?;
    let straggler = ranks.iter().filter(|rank| rank.delay.is_some()).max_by_key(|rank| rank.delay);
    Some(Step {
        count: mean.count as usize,
        rank_count: ranks.len(),
        mean_ns: mean.dur.round() as i64,
        straggler: straggler.map(|rank| name(&rank.title)),
    })
}

fn critical_path(mut parts: Vec<PathPart>) -> Vec<PathShare> {
    parts.sort_by_key(|part| Reverse(part.dur));
    let whole = path_dur(&parts);
    let part = |part: &PathPart| PathShare {
        cause: part.kind.title().to_owned(),
        dur_ns: part.dur,
        share: share(part.dur, whole),
    };
    parts.iter().map(part).collect()
}

fn operators(reply: &Operators) -> Vec<Operator> {
    let whole = reply.categories.iter().fold(0_i64, |sum, category| sum.saturating_add(category.dur));
    let recorded = |text: &str| if text.is_empty() { None } else { Some(name(text)) };
    let operator = |row: &OperatorRow| Operator {
        name: name(&row.label.text),
        shapes: recorded(&row.shapes),
        dtype: recorded(&row.data_type),
        count: row.count,
        gpu_ns: row.gpu_dur,
        share: share(row.gpu_dur, whole),
        of_peak: row.rates.of_peak.map(|(share, _)| rounded(share)),
        bound: row.rates.of_peak.map(|(_, bound)| bound.as_str().to_owned()),
    };
    reply.rows.iter().map(operator).collect()
}

fn top(overview: &Overview) -> Vec<NameTotal> {
    let total = |total: &Total| NameTotal {
        name: name(&total.label.text),
        count: total.count,
        dur_ns: total.dur,
        share: share(total.dur, overview.top_total),
    };
    overview.top.iter().filter(|total| total.dur > 0).map(total).collect()
}

async fn reply<R: Request, E: From<serde_json::Error>>(
    panel: &impl AsyncFn(AnyRequest) -> Result<String, E>,
    request: R,
) -> Result<R::Reply, E> {
    Ok(serde_json::from_str(&panel(request.into()).await?)?)
}

/// `panel` gives the reply to a panel's request, as JSON.
pub async fn gather<E: From<serde_json::Error>>(
    capture_name: &str,
    report: &Report,
    outline: &Outline,
    panel: impl AsyncFn(AnyRequest) -> Result<String, E>,
) -> Result<Summary, E> {
    let overview = reply(&panel, OverviewRequest { range: None }).await?;
    // Under counters kernels run one at a time, so only their own times are the program's.
    let is_serialised = outline.has_kind("serialised");
    let devices: Vec<_> =
        overview.gpus.iter().filter(|gpu| gpu.has_worked && !is_serialised).map(device).collect();
    let counted = reply(&panel, KernelsRequest { limit: MAX_ROWS, has_points: false }).await?;
    let frames = reply(&panel, FramesRequest { range: None, app: String::new(), limit: 0 }).await?;
    let timed_counters = outline.timed_tracks().filter(|track| track.counter.is_some()).count();
    // Without the host's calls, the path would blame every gap on the host's code.
    let is_refused = bound_result(report).is_some_and(|result| result.status == Status::Skip);
    let has_path = outline.has_kind("kernel") && outline.has_kind("api") && !is_refused && !is_serialised;
    let path = if has_path { reply(&panel, PathPartsRequest { range: None }).await? } else { Vec::new() };
    Ok(Summary {
        name: clipped(capture_name, 2 * NAME_BYTES),
        url: None,
        format: report.format.clone(),
        verdict: report.verdict,
        headline: report.headline(),
        notes: notes(report),
        duration_ns: outline.bounds.map(|_| overview.duration),
        slice_count: outline.slice_count,
        counter_count: timed_counters + outline.measured.len(),
        sample_count: outline.sample_count,
        hardware: hardware(outline, &counted.devices, &devices),
        devices,
        omitted_devices: 0,
        step: step(overview.step, &reply(&panel, StepsRequest).await?).filter(|_| !is_serialised),
        bound: bound(report),
        critical_path: critical_path(path),
        causes: report.causes.iter().map(cause).collect(),
        findings: findings(report),
        omitted_findings: 0,
        kernel_bounds: counted.rows.iter().map(bottlenecks::kernel_bound).collect(),
        draws: bottlenecks::draws(&reply(&panel, DrawCostsRequest { limit: MAX_ROWS }).await?),
        frames: frames.as_ref().map(bottlenecks::frames),
        operators: operators(&reply(&panel, OperatorsRequest { range: None, is_by_name: false }).await?),
        kernels: if overview.is_top_on_gpu && !is_serialised { top(&overview) } else { Vec::new() },
        is_graphics: !outline.has_kind("kernel"),
        slices: if overview.is_top_on_gpu { Vec::new() } else { top(&overview) },
    })
}
