//! What counters did over a span of time.

use super::series::Series;
use crate::timeline::tracks_named;
use tracedock_capture::{Capture, Result};
use tracedock_shared::TimeRange;
use tracedock_shared::insight::{CounterMetrics, Scope};

/// Counters with no value in the scope's range are left out.
pub fn counters(capture: &Capture, scope: &Scope, formulas: &[String]) -> Result<Vec<CounterMetrics>> {
    let manifest = capture.manifest();
    let mut all = Vec::new();
    let whole = manifest.bounds.unwrap_or_default();
    let tracks = if scope.tracks.is_empty() {
        manifest.track_ids().collect()
    } else {
        tracks_named(capture, &scope.tracks)
    };
    let stored = tracks.into_iter().map(|id| Ok((&manifest.track(id).key, Series::stored(capture, id))));
    let derived = formulas.iter().map(|source| Series::open(capture, source).map(|series| (source, series)));
    for opened in stored.chain(derived) {
        let (key, Some(mut series)) = opened? else { continue };
        if !series.is_measured
            && let Some(own) = metrics(&mut series, scope.range.unwrap_or(whole), whole.end.0)?
        {
            let overall =
                if scope.range.is_some() { metrics(&mut series, whole, whole.end.0)? } else { None };
            let overall_mean = overall.map_or(own.mean, |overall| overall.mean);
            all.push(CounterMetrics { key: key.clone(), overall_mean, ..own });
        }
    }
    Ok(all)
}

/// A value holds until the next sample or, if it looks backwards, since the one before.
pub fn metrics(samples: &mut Series, range: TimeRange, capture_end: i64) -> Result<Option<CounterMetrics>> {
    let start = range.start.0;
    let end = range.end.0;
    let inside = samples.first_row_from(start)?..samples.first_row_from(end.saturating_add(1))?;
    let mut min = f64::INFINITY;
    let mut max = f64::NEG_INFINITY;
    let mut count = 0;
    let mut weighted = 0.0;
    let mut time = 0.0;
    let mut plain = 0.0;
    for row in inside.start.saturating_sub(1)..samples.rows().min(inside.end + 1) {
        let (ts, value) = samples.at(row)?;
        let (from, to) = match samples.spec.looks_backwards {
            true => (samples.at(row.saturating_sub(1))?.0, ts),
            false if row + 1 < samples.rows() => (ts, samples.at(row + 1)?.0),
            false => (ts, capture_end),
        };
        let held = to.min(end).saturating_sub(from.max(start)).max(0) as f64;
        let is_inside = inside.contains(&row) && (held > 0.0 || from == to);
        if value.is_finite() && (held > 0.0 || is_inside) {
            min = min.min(value);
            max = max.max(value);
            weighted += value * held;
            time += held;
            if is_inside {
                count += 1;
                plain += value;
            }
        }
    }
    let mean = if time > 0.0 { weighted / time } else { plain / count as f64 };
    let metrics = CounterMetrics { key: String::new(), samples: count, min, max, mean, overall_mean: mean };
    Ok(mean.is_finite().then_some(metrics))
}
