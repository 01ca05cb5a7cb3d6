//! Totals of durations by name, and the table of them.

use super::distributions::{Distribution, distributions};
use super::scoped::ScopedSlices;
use super::shards::{Run, fold};
use crate::timeline::{Labels, Pattern};
use foldhash::HashMap;
use std::cmp::Reverse;
use tracedock_capture::{
    ALL_TIME, Capture, Content, NameSummary, Result, Slice, SliceKind, SliceReader, StringId, TrackId,
};
use tracedock_shared::insight::{NameRow, NameTable, Scope, Total};
use tracedock_shared::report::Evidence;

const MAX_ROWS: usize = 100_000;
const SCHED: &str = "sched";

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

/// A `NameKey` as one number, which is quicker to look up.
#[inline(always)]
pub fn packed((name, kind, is_sched): NameKey) -> i64 {
    (StringId::to_cell(name) << 8 | kind as i64) << 1 | i64::from(is_sched)
}

#[inline(always)]
fn add_total(totals: &mut HashMap<i64, NameTotal>, key: i64, total: NameTotal) {
    match totals.get_mut(&key) {
        Some(known) => known.add(total),
        None => _ = totals.insert(key, total),
    }
}

fn totals_in_range(scoped: &ScopedSlices) -> Result<HashMap<i64, NameTotal>> {
    let add = |totals: &mut HashMap<i64, NameTotal>, run: &Run| {
        let is_sched = scoped.is_sched(run.track);
        scoped.visit_run(run, |&Slice { name, kind, role, ts, dur, self_dur, .. }| {
            let [total_dur, min_dur, max_dur] = [dur; 3];
            let sum = NameSummary {
                name,
                kind,
                role,
                count: 1,
                total_dur,
                self_dur,
                min_dur,
                max_dur,
                longest_ts: ts,
            };
            let total = NameTotal { sum, track: run.track, longest_lane: Some(run.lane) };
            add_total(totals, packed((name, kind, is_sched)), total);
        })
    };
    let merge = |totals: &mut _, later: HashMap<_, _>| {
        for (key, total) in later {
            add_total(totals, key, total);
        }
    };
    let bytes_each = scoped.capture.string_ids().count() * size_of::<NameTotal>();
    fold(&scoped.runs(scoped.tracks.keys().copied())?, HashMap::default(), bytes_each, add, merge)
}

fn stored_totals(scoped: &ScopedSlices) -> Result<HashMap<i64, NameTotal>> {
    let mut totals = HashMap::default();
    for (&track, &only_markers) in &scoped.tracks {
        let sums = scoped.capture.name_summaries(track)?.into_iter();
        for sum in sums.filter(|sum| !only_markers || sum.kind == SliceKind::Marker) {
            let key = packed((sum.name, sum.kind, scoped.is_sched(track)));
            add_total(&mut totals, key, NameTotal { sum, track, longest_lane: None });
        }
    }
    Ok(totals)
}

/// The total of each name, in no order. Without a time range, this reads the totals in the index and no slices.
pub fn name_totals(scoped: &ScopedSlices) -> Result<Vec<(NameKey, NameTotal)>> {
    let totals = if scoped.times == ALL_TIME { stored_totals(scoped)? } else { totals_in_range(scoped)? };
    let with_key = |total: NameTotal| ((total.sum.name, total.sum.kind, scoped.is_sched(total.track)), total);
    Ok(totals.into_values().map(with_key).collect())
}

/// Adds the quantiles and the histogram to each total. Also counts the slices that are longer than `threshold`.
pub fn rows(
    scoped: &ScopedSlices,
    name_totals: &[(NameKey, NameTotal)],
    threshold: i64,
) -> Result<(Vec<NameRow>, u64)> {
    let distributions = distributions(scoped, name_totals, threshold)?;
    let longer = distributions.iter().map(|distribution| distribution.longer).sum();
    let mut slices = scoped.capture.slices();
    let mut rows = Vec::new();
    for ((key, total), Distribution { median, p95, histogram, .. }) in name_totals.iter().zip(distributions) {
        let sum = total.sum;
        rows.push(NameRow {
            label: scoped.capture.label(sum.name, sum.kind)?,
            kind: kind_of(key).to_owned(),
            count: sum.count as u64,
            total: sum.total_dur,
            self_dur: sum.self_dur,
            min: sum.min_dur,
            median,
            p95,
            max: sum.max_dur,
            histogram: histogram.into(),
            place: total.place(&mut slices)?,
        });
    }
    Ok((rows, longer))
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
    Ok(NameTable { rows: rows(&scoped, &wanted[..kept], i64::MAX)?.0, omitted: wanted.len() - kept })
}
