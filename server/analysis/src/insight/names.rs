//! Totals and distributions of durations, by name.

use super::quantile::{Quantile, Sketch};
use super::scoped::ScopedSlices;
use crate::timeline::{Labels, Pattern};
use foldhash::HashMap;
use std::cell::Cell;
use std::cmp::Reverse;
use tracedock_capture::{
    ALL_TIME, Capture, Content, NameSummary, Result, Slice, SliceKind, SliceReader, StringId, TrackId,
};
use tracedock_shared::insight::{HISTOGRAM_BINS, NameRow, NameTable, Scope, Total, histogram_edges};
use tracedock_shared::report::Evidence;

/// How many numbers all quantiles may keep in one pass, and how many one may.
const MAX_VALUES: usize = 4 << 20;
const MAX_VALUES_EACH: usize = 1 << 17;
const MAX_SKETCHES: usize = 2000;
const BATCH_ROWS: usize = 512;
const MAX_ROWS: usize = 100_000;
const SCHED: &str = "sched";

/// Pairs of a name's index in the table and a duration.
type Batch = [(usize, i64)];

/// A name, its kind, and whether it belongs to scheduling slices.
pub type NameKey = (Option<StringId>, SliceKind, bool);

#[derive(Clone, Copy)]
pub struct NameTotal {
    pub sum: NameSummary,
    /// The track of the longest slice.
    track: TrackId,
    /// The lane of the longest slice. Unknown if the totals were read from the index.
    longest_lane: Option<usize>,
}

impl NameTotal {
    #[inline]
    fn add(&mut self, other: Self) {
        let NameSummary { count, total_dur, self_dur, min_dur, .. } = self.sum;
        if other.sum.max_dur > self.sum.max_dur {
            *self = other;
        }
        self.sum.count = count + other.sum.count;
        self.sum.total_dur = total_dur.saturating_add(other.sum.total_dur);
        self.sum.self_dur = self_dur.saturating_add(other.sum.self_dur);
        self.sum.min_dur = min_dur.min(other.sum.min_dur);
    }

    fn place(&self, slices: &mut SliceReader) -> Result<Option<Evidence>> {
        let longest = match self.longest_lane {
            Some(lane) => slices.last_from(lane, self.sum.longest_ts)?,
            None => slices.longest(self.track, &self.sum)?,
        };
        longest.map(|slice| slices.place(slice)).transpose()
    }

    pub fn total(&self, dur: i64, slices: &mut SliceReader) -> Result<Total> {
        let label = slices.capture().label(self.sum.name, self.sum.kind)?;
        Ok(Total { label, count: self.sum.count as u64, dur, place: self.place(slices)? })
    }
}

/// The total of each name, in no order. Without a time range, this reads the totals in the index and no slices.
pub fn name_totals(scoped: &ScopedSlices) -> Result<Vec<(NameKey, NameTotal)>> {
    let mut name_totals = HashMap::<NameKey, NameTotal>::default();
    for (&track, &only_markers) in &scoped.tracks {
        let is_sched = scoped.is_sched(track);
        let mut add = |sum: NameSummary, longest_lane| {
            let total = NameTotal { sum, track, longest_lane };
            name_totals
                .entry((sum.name, sum.kind, is_sched))
                .and_modify(|known| known.add(total))
                .or_insert(total);
        };
        if scoped.times == ALL_TIME {
            let sums = scoped.capture.name_summaries(track)?.into_iter();
            for sum in sums.filter(|sum| !only_markers || sum.kind == SliceKind::Marker) {
                add(sum, None);
            }
            continue;
        }
        scoped.visit(track, |&Slice { name, kind, role, ts, dur, self_dur, lane, .. }| {
            let total_dur = dur;
            let min_dur = dur;
            let max_dur = dur;
            add(
                NameSummary {
                    name,
                    kind,
                    role,
                    count: 1,
                    total_dur,
                    self_dur,
                    min_dur,
                    max_dur,
                    longest_ts: ts,
                },
                Some(lane),
            );
        })?;
    }
    Ok(name_totals.into_iter().collect())
}

struct Distribution {
    /// The two middle values, and the 95th percentile by nearest rank.
    quantiles: [Quantile; 3],
    edges: [i64; HISTOGRAM_BINS - 1],
    histogram: [Cell<u64>; HISTOGRAM_BINS],
    sketch: Option<Sketch>,
}

impl Distribution {
    fn new(sum: &NameSummary, has_sketch: bool) -> Self {
        let count = sum.count as u64;
        let ranks = [(count - 1) / 2, count / 2, (count * 95).div_ceil(100) - 1];
        Self {
            quantiles: ranks.map(|rank| Quantile::new(sum.min_dur, sum.max_dur, count, rank)),
            edges: histogram_edges(sum.min_dur, sum.max_dur),
            histogram: Default::default(),
            sketch: (has_sketch && count > 1000).then(|| Sketch::new(sum.min_dur, sum.max_dur)),
        }
    }
}

/// Adds the quantiles and the histogram to each total. `on_duration` is called once for each slice.
pub fn rows(
    scoped: &ScopedSlices,
    name_totals: &[(NameKey, NameTotal)],
    mut on_duration: impl FnMut(i64),
) -> Result<Vec<NameRow>> {
    let index_by_key: HashMap<NameKey, usize> =
        name_totals.iter().enumerate().map(|(place, (key, _))| (*key, place)).collect();
    let mut distributions: Vec<_> = name_totals
        .iter()
        .enumerate()
        .map(|(place, (_, total))| Distribution::new(&total.sum, place < MAX_SKETCHES))
        .collect();
    let capacity = (MAX_VALUES / (3 * distributions.len().max(1))).min(MAX_VALUES_EACH);
    let mut tracks = Vec::new();
    for &track in scoped.tracks.keys() {
        let is_wanted =
            |sum: &NameSummary| index_by_key.contains_key(&(sum.name, sum.kind, scoped.is_sched(track)));
        if scoped.capture.name_summaries(track)?.iter().any(is_wanted) {
            tracks.push(track);
        }
    }
    let only = if let [((name, ..), _)] = name_totals { *name } else { None };
    // Each step takes a whole batch, so that the next lookup need not wait for a store that misses the cache.
    let pass = |take: &mut dyn FnMut(&Batch)| -> Result<()> {
        let mut batch = Vec::with_capacity(BATCH_ROWS);
        for &track in &tracks {
            let is_sched = scoped.is_sched(track);
            scoped.visit_durations(track, only, |name, kind, dur| {
                if let Some(&place) = index_by_key.get(&(name, kind, is_sched)) {
                    batch.push((place, dur));
                }
                if batch.len() == BATCH_ROWS {
                    take(&batch);
                    batch.clear();
                }
            })?;
        }
        take(&batch);
        Ok(())
    };
    let mut counts = Vec::new();
    pass(&mut |batch| {
        for &(place, dur) in batch {
            let distribution = &distributions[place];
            counts.push(&distribution.histogram[distribution.edges.partition_point(|edge| *edge <= dur)]);
            counts.extend(distribution.sketch.as_ref().and_then(|sketch| sketch.count_of(dur)));
            on_duration(dur);
        }
        for count in counts.drain(..) {
            count.update(|count| count + 1);
        }
    })?;
    for distribution in &mut distributions {
        if let Some(sketch) = distribution.sketch.take() {
            for quantile in &mut distribution.quantiles {
                quantile.narrow(&sketch);
            }
        }
    }
    loop {
        let quantiles = distributions.iter_mut().flat_map(|distribution| &mut distribution.quantiles);
        let wanted: u64 = quantiles.map(|quantile| quantile.candidates()).sum();
        if wanted == 0 {
            break;
        }
        let capacity = if wanted <= MAX_VALUES as u64 { MAX_VALUES } else { capacity };
        for quantile in distributions.iter_mut().flat_map(|distribution| &mut distribution.quantiles) {
            quantile.begin_pass(capacity);
        }
        pass(&mut |batch| {
            for &(place, dur) in batch {
                for quantile in &mut distributions[place].quantiles {
                    quantile.add(dur);
                }
            }
        })?;
        for quantile in distributions.iter_mut().flat_map(|distribution| &mut distribution.quantiles) {
            quantile.end_pass();
        }
    }
    let mut slices = scoped.capture.slices();
    let row = |((key, total), Distribution { quantiles, histogram, .. }): (&(NameKey, NameTotal), _)| {
        let [below, above, p95] = quantiles.map(|quantile| quantile.value());
        let sum = total.sum;
        Ok(NameRow {
            label: scoped.capture.label(sum.name, sum.kind)?,
            kind: kind_of(key).to_owned(),
            count: sum.count as u64,
            total: sum.total_dur,
            self_dur: sum.self_dur,
            min: sum.min_dur,
            median: below.midpoint(above),
            p95,
            max: sum.max_dur,
            histogram: histogram.map(Cell::into_inner).into(),
            place: total.place(&mut slices)?,
        })
    };
    name_totals.iter().zip(distributions).map(row).collect()
}

fn kind_of((_, kind, is_sched): &NameKey) -> &'static str {
    if *is_sched { SCHED } else { kind.as_str() }
}

/// Adds the scheduling tracks, which a scope of all tracks leaves out.
pub fn with_sched(mut scoped: ScopedSlices) -> ScopedSlices {
    let manifest = scoped.capture.manifest();
    let cpus =
        manifest.track_ids().filter(|id| manifest.track(*id).content == Content::Sched { idle: false });
    scoped.tracks.extend(cpus.map(|id| (id, false)));
    scoped
}

pub fn name_table(
    capture: &Capture,
    scope: &Scope,
    kind: Option<&str>,
    pattern: &Pattern,
    limit: usize,
) -> Result<NameTable> {
    let mut scoped = ScopedSlices::new(capture, scope);
    if scope.tracks.is_empty() && (kind == Some(SCHED) || capture.slice_count() == 0) {
        scoped = with_sched(scoped);
    }
    if let Some(kind) = SliceKind::ALL.into_iter().find(|known| Some(known.as_str()) == kind) {
        scoped.keep_kinds(|kinds| kinds.contains(kind));
    }
    let mut wanted = Vec::new();
    for (key, total) in name_totals(&scoped)? {
        let is_wanted =
            kind.is_none_or(|kind| kind == kind_of(&key)) && pattern.matches(capture.name(key.0)?);
        if is_wanted {
            wanted.push((key, total));
        }
    }
    wanted.sort_unstable_by_key(|(key, total)| (Reverse(total.sum.total_dur), *key));
    let kept = wanted.len().min(limit).min(MAX_ROWS);
    Ok(NameTable { rows: rows(&scoped, &wanted[..kept], drop)?, omitted: wanted.len() - kept })
}
