//! What counters did over a span of time.

use crate::timeline::tracks_named;
use tracedock_capture::{Capture, Content, CounterReader, Result};
use tracedock_shared::TimeRange;
use tracedock_shared::insight::{CounterMetrics, Scope};

/// Counters with no value in the scope's range are left out.
pub fn counters(capture: &Capture, scope: &Scope) -> Result<Vec<CounterMetrics>> {
    let manifest = capture.manifest();
    let mut all = Vec::new();
    let whole = manifest.bounds.unwrap_or_default();
    let tracks = if scope.tracks.is_empty() {
        manifest.track_ids().collect()
    } else {
        tracks_named(capture, &scope.tracks)
    };
    for id in tracks {
        let Content::Counter(spec) = &manifest.track(id).content else { continue };
        let over = |range| metrics(capture.counter(id), spec.looks_backwards, range, whole.end.0);
        if let Some(own) = over(scope.range.unwrap_or(whole))? {
            let overall = if scope.range.is_some() { over(whole)? } else { None };
            let overall_mean = overall.map_or(own.mean, |overall| overall.mean);
            all.push(CounterMetrics { key: manifest.track(id).key.clone(), overall_mean, ..own });
        }
    }
    Ok(all)
}

/// A value holds until the next sample or, if it looks backwards, since the one before.
fn metrics(
    mut samples: CounterReader,
    looks_backwards: bool,
    range: TimeRange,
    capture_end: i64,
) -> Result<Option<CounterMetrics>> {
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
        let (from, to) = match looks_backwards {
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
