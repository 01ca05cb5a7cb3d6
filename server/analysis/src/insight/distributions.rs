//! The histogram and the exact quantiles of each name's durations, from a few passes over the slices.

use super::names::{NameKey, NameTotal, packed};
use super::quantile::{Quantile, Sketch, Tally, add_counts};
use super::scoped::ScopedSlices;
use super::shards::{Run, fold};
use foldhash::HashMap;
use tracedock_capture::{NameSummary, Result, StringId};
use tracedock_shared::insight::{HISTOGRAM_BINS, histogram_edges};

/// How many numbers all quantiles may keep in one pass, and how many one may.
const MAX_VALUES: usize = 4 << 20;
const MAX_VALUES_EACH: usize = 1 << 17;
const MAX_SKETCHES: usize = 2000;

pub struct Distribution {
    pub median: i64,
    pub p95: i64,
    pub histogram: [u64; HISTOGRAM_BINS],
    /// How many are longer than the threshold.
    pub longer: u64,
}

/// The durations of some names' slices, which can be read many times.
struct Durations<'a> {
    scoped: &'a ScopedSlices<'a>,
    runs: Vec<Run>,
    place_of_key: HashMap<i64, usize>,
    only: Option<StringId>,
}

impl<'a> Durations<'a> {
    fn of(scoped: &'a ScopedSlices, name_totals: &[(NameKey, NameTotal)]) -> Result<Self> {
        let place_of_key: HashMap<_, _> =
            name_totals.iter().enumerate().map(|(place, (key, _))| (packed(*key), place)).collect();
        let mut tracks = Vec::new();
        for &track in scoped.tracks.keys() {
            let is_sched = scoped.is_sched(track);
            let is_wanted =
                |sum: &NameSummary| place_of_key.contains_key(&packed((sum.name, sum.kind, is_sched)));
            if scoped.capture.name_summaries(track)?.iter().any(is_wanted) {
                tracks.push(track);
            }
        }
        let only = if let [((name, ..), _)] = name_totals { *name } else { None };
        Ok(Self { scoped, runs: scoped.runs(tracks)?, place_of_key, only })
    }

    /// Adds each duration to the accumulator of its name.
    fn pass<T: Accumulator>(&self, empty: Vec<T>) -> Result<Vec<T>> {
        let add = |all: &mut Vec<T>, run: &Run| {
            let is_sched = self.scoped.is_sched(run.track);
            self.scoped.visit_durations(run, self.only, |name, kind, dur| {
                if let Some(&place) = self.place_of_key.get(&packed((name, kind, is_sched))) {
                    all[place].add(dur);
                }
            })
        };
        let merge = |all: &mut Vec<T>, more: Vec<T>| {
            for (own, other) in all.iter_mut().zip(&more) {
                own.merge(other);
            }
        };
        let bytes_each = empty.iter().map(T::bytes).sum();
        fold(&self.runs, empty, bytes_each, add, merge)
    }
}

/// What a thread gathers about one name in one pass.
trait Accumulator: Clone + Send + Sync {
    fn add(&mut self, dur: i64);
    fn merge(&mut self, other: &Self);
    fn bytes(&self) -> usize;
}

#[derive(Clone)]
struct Shape {
    edges: [i64; HISTOGRAM_BINS - 1],
    histogram: [u64; HISTOGRAM_BINS],
    sketch: Sketch,
    threshold: i64,
    longer: u64,
}

impl Accumulator for Shape {
    #[inline(always)]
    fn add(&mut self, dur: i64) {
        self.histogram[self.edges.partition_point(|edge| *edge <= dur)] += 1;
        self.sketch.add(dur);
        self.longer += u64::from(dur > self.threshold);
    }

    fn merge(&mut self, other: &Self) {
        add_counts(&mut self.histogram, &other.histogram);
        self.sketch.merge(&other.sketch);
        self.longer += other.longer;
    }

    fn bytes(&self) -> usize {
        size_of::<Self>() + self.sketch.bytes()
    }
}

impl Accumulator for [Tally; 3] {
    #[inline(always)]
    fn add(&mut self, dur: i64) {
        for tally in self {
            tally.add(dur);
        }
    }

    fn merge(&mut self, other: &Self) {
        for (own, other) in self.iter_mut().zip(other) {
            own.merge(other);
        }
    }

    fn bytes(&self) -> usize {
        self.iter().map(Tally::bytes).sum()
    }
}

/// The two middle values, and the 95th percentile by nearest rank.
fn quantiles_of(sum: &NameSummary, sketch: &Sketch) -> [Quantile; 3] {
    let count = sum.count as u64;
    [(count - 1) / 2, count / 2, (count * 95).div_ceil(100) - 1].map(|rank| {
        let mut quantile = Quantile::new(sum.min_dur, sum.max_dur, count, rank);
        quantile.narrow(sketch);
        quantile
    })
}

/// One for each total.
pub fn distributions(
    scoped: &ScopedSlices,
    name_totals: &[(NameKey, NameTotal)],
    threshold: i64,
) -> Result<Vec<Distribution>> {
    let durations = Durations::of(scoped, name_totals)?;
    let sums = || name_totals.iter().map(|(_, total)| &total.sum);
    let empty_shape = |(place, sum): (usize, &NameSummary)| {
        let has_sketch = place < MAX_SKETCHES && sum.count > 1000;
        Shape {
            edges: histogram_edges(sum.min_dur, sum.max_dur),
            histogram: Default::default(),
            sketch: if has_sketch { Sketch::new(sum.min_dur, sum.max_dur) } else { Sketch::default() },
            threshold,
            longer: 0,
        }
    };
    let shapes = durations.pass(sums().enumerate().map(empty_shape).collect())?;
    let mut quantiles: Vec<_> =
        sums().zip(&shapes).map(|(sum, shape)| quantiles_of(sum, &shape.sketch)).collect();
    let capacity_each = (MAX_VALUES / (3 * quantiles.len().max(1))).min(MAX_VALUES_EACH);
    while let wanted @ 1.. = quantiles.iter().flatten().map(Quantile::candidates).sum::<u64>() {
        let capacity = if wanted <= MAX_VALUES as u64 { MAX_VALUES } else { capacity_each };
        let empty = quantiles.iter().map(|own| own.each_ref().map(|quantile| quantile.begin_pass(capacity)));
        let tallies = durations.pass(empty.collect())?;
        for (quantile, tally) in quantiles.iter_mut().flatten().zip(tallies.into_iter().flatten()) {
            quantile.end_pass(tally);
        }
    }
    let distribution = |(Shape { histogram, longer, .. }, quantiles): (_, [Quantile; 3])| {
        let [below, above, p95] = quantiles.map(|quantile| quantile.value());
        Distribution { median: below.midpoint(above), p95, histogram, longer }
    };
    Ok(shapes.into_iter().zip(quantiles).map(distribution).collect())
}
