//! The metrics that are kept of each capture, and where a series of them changes its level.

use super::noise::{mean, median, robust_sd};
use super::run_summary::RunSummary;
use std::collections::BTreeMap;
use tracedock_capture::{Capture, Result};
use tracedock_derive::{Activity, Derived};
use tracedock_shared::compare::{Metric, MetricValue};
use tracedock_shared::text::shortened;

/// The key of a metric.
pub const BUSY_SHARE: &str = "total:busy_share:";
pub const COMPUTE_SHARE: &str = "total:compute_share:";

const MAX_METRICS: usize = 600;
const MIN_POINTS: usize = 4;
/// A new level must be this many standard errors from the old one, and this share of it.
const MIN_ERRORS: f64 = 5.0;
const MIN_SHARE: f64 = 0.02;

type TimeOf = fn(&Activity) -> Option<i64>;

/// As links and Prometheus have it.
fn key_of(metric: Metric) -> &'static str {
    match metric {
        Metric::GpuTime => "gpu_time",
        Metric::StepTime => "step_time",
        Metric::HostTime => "host_time",
        Metric::IdleTime => "idle_time",
        Metric::Count => "count",
        Metric::PeakMemory => "peak_memory",
        Metric::LateFrames => "late_frames",
        Metric::FrameP95 => "frame_p95",
        Metric::Value => "value",
    }
}

/// Totals, ranges by their position, kernels and operators by their name, and counters.
pub fn trend_metrics(capture: &Capture, summary: &RunSummary) -> Result<Vec<MetricValue>> {
    let mut metrics = Vec::new();
    let derived = Derived::of(capture)?;
    let has_own_gaps = !derived.is_serialised(capture)?;
    let activities: Vec<_> =
        derived.devices.into_iter().filter_map(|device| device.activity).filter(|_| has_own_gaps).collect();
    let mut by_kind = BTreeMap::<_, usize>::new();
    for series in &summary.series {
        let (subject, label) = (&series.subject, shortened(&series.label, 200));
        let metric = key_of(subject.metric);
        let (name, title) = match (subject.kind.as_str(), subject.metric, subject.path.is_empty()) {
            _ if subject.is_total() => (String::new(), label.into_owned()),
            ("marker", Metric::GpuTime | Metric::HostTime, _) => (
                subject.path.join(" > "),
                format!("{} · {}", subject.path.join(" › "), subject.metric.title()),
            ),
            (_, Metric::GpuTime, true) | ("draw", Metric::GpuTime, _) => {
                (subject.name.clone(), format!("{label} · GPU time"))
            }
            ("counter", ..) => (subject.name.clone(), label.into_owned()),
            _ => continue,
        };
        // A long name is cut, and a hash keeps it apart from those that begin alike.
        let hash = if name.len() > 200 {
            format!("{:x}", xxhash_rust::xxh3::xxh3_64(name.as_bytes()))
        } else {
            String::new()
        };
        let key = format!("{}:{metric}:{}{hash}", subject.kind, shortened(&name, 200));
        let kept = by_kind.entry((&subject.kind, subject.metric)).and_modify(|kept| *kept += 1).or_insert(1);
        metrics.extend((*kept <= MAX_METRICS / 3).then(|| MetricValue {
            key,
            title,
            unit: series.unit.clone(),
            value: series.spread.per_step(),
        }));
    }
    // A rank that waits in a collective is busy, so the two shares together tell working from waiting.
    let shares: [(&str, &str, TimeOf); 2] = [
        (BUSY_SHARE, "GPU busy share", |activity| Some(activity.busy())),
        (COMPUTE_SHARE, "GPU compute share", Activity::compute),
    ];
    for (key, title, time) in shares {
        let share = |activity: &Activity| {
            Some(100.0 * time(activity)? as f64 / (activity.end() - activity.start).max(1) as f64)
        };
        let shares: Vec<_> = activities.iter().filter_map(share).collect();
        if !shares.is_empty() {
            metrics.push(MetricValue {
                key: key.to_owned(),
                title: title.to_owned(),
                unit: "%".to_owned(),
                value: mean(shares),
            });
        }
    }
    metrics.retain(|metric| metric.value.is_finite());
    Ok(metrics)
}

fn split(values: &[f64], first: usize, noise: f64, found: &mut Vec<usize>) {
    let misfit = |part: &[f64]| {
        Some(median(part.to_vec()))
            .map_or(0.0, |level| part.iter().map(|value| (value - level).abs()).sum::<f64>())
    };
    let cost = |at: &usize| misfit(&values[..*at]) + misfit(&values[*at..]);
    let errors = |at: &usize| {
        let (parts, error) = (
            [&values[..*at], &values[*at..]],
            noise * (1.0 / *at as f64 + 1.0 / (values.len() - at) as f64).sqrt(),
        );
        let [before, after] = parts.map(|part| median(part.to_vec()));
        let least = (MIN_ERRORS * error).max(MIN_SHARE * before.abs());
        let is_apart = |part: &[f64], other: f64| {
            part.len() > 2 || part.iter().all(|value| (value - other).abs() > least)
        };
        (after - before).abs() > least && is_apart(parts[0], after) && is_apart(parts[1], before)
    };
    // One point alone is an outlier until the next agrees with it.
    if let Some(at) = (2..values.len().saturating_sub(1))
        .filter(errors)
        .min_by(|a, b| cost(a).total_cmp(&cost(b)))
        .filter(|at| cost(at) < misfit(values) * 0.999)
    {
        split(&values[..at], first, noise, found);
        found.push(first + at);
        split(&values[at..], first + at, noise, found);
    }
}

/// By binary segmentation of medians. The noise is taken from neighbours' differences, which a change of level hardly moves.
pub fn change_points(values: &[Option<f64>]) -> Vec<usize> {
    let (places, known): (Vec<_>, Vec<_>) =
        values.iter().enumerate().filter_map(|(place, value)| Some((place, (*value)?))).unzip();
    let (steps, mut found): (Vec<_>, _) =
        (known.windows(2).map(|pair| pair[1] - pair[0]).collect(), Vec::new());
    if known.len() >= MIN_POINTS {
        let noise = robust_sd(&steps).max(1.4826 * median(steps.iter().map(|step| step.abs()).collect()));
        split(&known, 0, noise, &mut found);
    }
    found.into_iter().map(|at| places[at]).collect()
}
