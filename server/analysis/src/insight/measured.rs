//! Counters that were measured for each draw or dispatch.

use super::series::Series;
use crate::timeline::Labels;
use foldhash::HashSet;
use tracedock_capture::{Capture, Result, SliceKind};
use tracedock_derive::Passes;
use tracedock_shared::insight::{Draw, Draws, Point};
use tracedock_shared::timeline::CounterStats;

const MAX_ROWS: usize = 100_000;
/// The cells along each side of a scatter chart. Of the points in one cell, one is enough to draw.
const CELLS: f64 = 200.0;

fn open<'a>(capture: &'a Capture, source: &str) -> Result<Option<Series<'a>>> {
    Ok(Series::open(capture, source)?.filter(|series| series.is_measured))
}

/// Each draw or dispatch once, however many passes measured it.
fn launches(capture: &Capture, passes: &Passes) -> impl Iterator<Item = u64> {
    (0..capture.sample_count()).filter(|sample| !passes.is_repeat(*sample))
}

fn value_of(series: &mut Series, passes: &Passes, sample: u64) -> Result<Option<f64>> {
    passes.samples_of(sample).find_map(|own| series.value_of_sample(own).transpose()).transpose()
}

/// Sorts all draws, and returns the first `limit`. Empty cells come last.
pub fn draws(
    capture: &Capture,
    counters: &[String],
    sort: Option<usize>,
    descends: bool,
    limit: usize,
) -> Result<Draws> {
    let mut columns: Vec<_> = counters.iter().map(|source| open(capture, source)).collect::<Result<_>>()?;
    let limit = limit.min(MAX_ROWS);
    let sign = if descends { -1.0 } else { 1.0 };
    let mut first = Vec::new();
    let keep_first = |rows: &mut Vec<(f64, u64)>| {
        rows.sort_by(|a, b| a.0.total_cmp(&b.0));
        rows.truncate(limit);
    };
    let passes = Passes::of(capture)?;
    for sample in launches(capture, &passes) {
        let value = match sort.and_then(|sort| columns.get_mut(sort)?.as_mut()) {
            Some(column) => value_of(column, &passes, sample)?,
            None => Some(sample as f64),
        };
        first.push((value.map_or(f64::INFINITY, |value| sign * value), sample));
        if first.len() > 2 * limit {
            keep_first(&mut first);
        }
    }
    keep_first(&mut first);
    let draw = |(_, sample)| {
        let values = columns
            .iter_mut()
            .map(|column| column.as_mut().map_or(Ok(None), |own| value_of(own, &passes, sample)));
        let label = capture.label(capture.sample(sample)?.name, SliceKind::Kernel)?;
        Ok(Draw { sample, label, values: values.collect::<Result<_>>()? })
    };
    first.into_iter().map(draw).collect()
}

pub fn scatter(capture: &Capture, x: &str, y: &str) -> Result<Vec<Point>> {
    let mut points = Vec::new();
    let mut taken = HashSet::default();
    let Some((mut xs, mut ys)) = open(capture, x)?.zip(open(capture, y)?) else { return Ok(points) };
    let Some((x_stats, y_stats)) = xs.stats()?.zip(ys.stats()?) else { return Ok(points) };
    let cell_of =
        |value: f64, stats: CounterStats| ((value - stats.min) / (stats.max - stats.min) * CELLS) as i64;
    let passes = Passes::of(capture)?;
    for sample in launches(capture, &passes) {
        if let Some((x, y)) = value_of(&mut xs, &passes, sample)?.zip(value_of(&mut ys, &passes, sample)?)
            && taken.insert((cell_of(x, x_stats), cell_of(y, y_stats)))
        {
            points.push(Point { sample, x, y });
        }
    }
    Ok(points)
}
