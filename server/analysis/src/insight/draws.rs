//! Counters that were measured for each draw or dispatch.

use crate::timeline::Labels;
use foldhash::HashSet;
use tracedock_capture::{Capture, Content, CounterReader, CounterSummary, Result, SliceKind};
use tracedock_shared::insight::{Draw, Draws, Point};

const MAX_ROWS: usize = 100_000;
/// The cells along each side of a scatter chart. Of the points in one cell, one is enough to draw.
const CELLS: f64 = 200.0;

struct Column(CounterReader, CounterSummary);

impl Column {
    fn named(capture: &Capture, key: &str) -> Option<Self> {
        let manifest = capture.manifest();
        let id = manifest
            .track_by_key(key)
            .filter(|id| matches!(manifest.track(*id).content, Content::Measurement(_)))?;
        Some(Self(capture.counter(id), manifest.track(id).samples))
    }

    fn value(&mut self, sample: u64) -> Result<Option<f64>> {
        let row = self.0.first_row_from(sample as i64)?;
        let cell = (row < self.0.rows()).then(|| self.0.at(row)).transpose()?;
        Ok(cell.filter(|(own, value)| *own == sample as i64 && value.is_finite()).map(|(_, value)| value))
    }

    fn cell_of(&self, value: f64) -> i64 {
        ((value - self.1.min) / (self.1.max - self.1.min) * CELLS) as i64
    }
}

/// Sorts all draws, and returns the first `limit`. Empty cells come last.
pub fn draws(
    capture: &Capture,
    counters: &[String],
    sort: Option<usize>,
    descends: bool,
    limit: usize,
) -> Result<Draws> {
    let mut columns: Vec<_> = counters.iter().map(|key| Column::named(capture, key)).collect();
    let limit = limit.min(MAX_ROWS);
    let sign = if descends { -1.0 } else { 1.0 };
    let mut first = Vec::new();
    let keep_first = |rows: &mut Vec<(f64, u64)>| {
        rows.sort_by(|a, b| a.0.total_cmp(&b.0));
        rows.truncate(limit);
    };
    for sample in 0..capture.sample_count() {
        let value = match sort.and_then(|sort| columns.get_mut(sort)?.as_mut()) {
            Some(column) => column.value(sample)?,
            None => Some(sample as f64),
        };
        first.push((value.map_or(f64::INFINITY, |value| sign * value), sample));
        if first.len() > 2 * limit {
            keep_first(&mut first);
        }
    }
    keep_first(&mut first);
    let draw = |(_, sample)| {
        let values =
            columns.iter_mut().map(|column| column.as_mut().map_or(Ok(None), |own| own.value(sample)));
        let label = capture.label(capture.sample(sample)?.name, SliceKind::Kernel)?;
        Ok(Draw { sample, label, values: values.collect::<Result<_>>()? })
    };
    first.into_iter().map(draw).collect()
}

pub fn scatter(capture: &Capture, x: &str, y: &str) -> Result<Vec<Point>> {
    let mut points = Vec::new();
    let mut taken = HashSet::default();
    let Some((mut xs, mut ys)) = Column::named(capture, x).zip(Column::named(capture, y)) else {
        return Ok(points);
    };
    for sample in 0..capture.sample_count() {
        if let Some((x, y)) = xs.value(sample)?.zip(ys.value(sample)?)
            && taken.insert((xs.cell_of(x), ys.cell_of(y)))
        {
            points.push(Point { sample, x, y });
        }
    }
    Ok(points)
}
