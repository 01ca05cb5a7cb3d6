//! The samples of a counter, whether it is stored or derived by a formula.

use crate::formula::Formula;
use crate::timeline::Titles;
use tracedock_capture::{Capture, Content, CounterReader, CounterSpec, Result, TrackId};
use tracedock_derive::Measurements;
use tracedock_shared::api::DerivedCounter;
use tracedock_shared::insight::DerivedTracks;
use tracedock_shared::timeline::{CounterInfo, CounterStats, Track};
use xxhash_rust::xxh3::xxh3_64;

/// In a formula over draws or dispatches, the nanoseconds that each took.
const DURATION: &str = "dur";

enum Inputs<'a> {
    Measured(Box<Measurements<'a>>),
    /// For each name, its samples and whether they look backwards.
    Timed(Vec<(CounterReader, bool)>),
}

/// A derived counter has a sample wherever the first counter of its formula has one.
pub struct Series<'a> {
    pub spec: &'a CounterSpec,
    pub is_measured: bool,
    samples: CounterReader,
    formula: Option<(Formula, Inputs<'a>)>,
}

/// The counter of this name that belongs with `first`: another of its owner, or else the only one there is.
fn timed_input(capture: &Capture, first: TrackId, name: &str) -> Option<TrackId> {
    let manifest = capture.manifest();
    let named: Vec<_> = sampled_tracks(capture, name)
        .filter(|id| matches!(manifest.track(*id).content, Content::Counter(_)))
        .collect();
    let of_owner = named.iter().find(|id| manifest.track(**id).owner == manifest.track(first).owner);
    of_owner.or(if named.len() == 1 { named.first() } else { None }).copied()
}

fn sampled_tracks<'a>(capture: &'a Capture, name: &'a str) -> impl Iterator<Item = TrackId> + 'a {
    let manifest = capture.manifest();
    manifest.track_ids().filter(move |id| {
        let track = manifest.track(*id);
        track.content.counter().is_some() && track.name.as_deref() == Some(name) && manifest.rows_of(*id) > 0
    })
}

fn timed_value(samples: &mut CounterReader, looks_backwards: bool, ts: i64) -> Result<f64> {
    let row = if looks_backwards {
        Some(samples.first_row_from(ts)?).filter(|row| *row < samples.rows())
    } else {
        samples.first_row_from(ts.saturating_add(1))?.checked_sub(1)
    };
    row.map_or(Ok(f64::NAN), |row| Ok(samples.at(row)?.1))
}

impl<'a> Series<'a> {
    pub fn stored(capture: &'a Capture, id: TrackId) -> Option<Self> {
        let content = &capture.manifest().track(id).content;
        let is_measured = matches!(content, Content::Measurement(_));
        Some(Self { spec: content.counter()?, is_measured, samples: capture.counter(id), formula: None })
    }

    /// `source` is a track's key or, for a derived counter, the key of its first input, `=` and its formula.
    pub fn open(capture: &'a Capture, source: &str) -> Result<Option<Self>> {
        let (key, formula) = source.split_once('=').map_or((source, None), |(key, text)| (key, Some(text)));
        let Some(first) = capture.manifest().track_by_key(key) else { return Ok(None) };
        match formula.map(Formula::parse) {
            None => Ok(Self::stored(capture, first)),
            Some(Ok(formula)) => Ok(Self::derived(capture, first, formula)?.ok()),
            Some(Err(_)) => Ok(None),
        }
    }

    /// The inner error is the name of an input that the capture lacks.
    fn derived(
        capture: &'a Capture,
        first: TrackId,
        formula: Formula,
    ) -> Result<std::result::Result<Self, String>> {
        let Some(series) = Self::stored(capture, first) else { return Ok(Err(formula.names[0].clone())) };
        let inputs = if series.is_measured {
            let measurements = Measurements::new(capture)?;
            if let Some(name) =
                formula.names.iter().find(|name| *name != DURATION && measurements.track(name).is_none())
            {
                return Ok(Err(name.clone()));
            }
            Inputs::Measured(Box::new(measurements))
        } else {
            let mut inputs = Vec::new();
            for (index, name) in formula.names.iter().enumerate() {
                let input = if index == 0 { Some(first) } else { timed_input(capture, first, name) };
                let Some(input) = input.and_then(|id| Self::stored(capture, id)) else {
                    return Ok(Err(name.clone()));
                };
                inputs.push((input.samples, input.spec.looks_backwards));
            }
            Inputs::Timed(inputs)
        };
        Ok(Ok(Self { formula: Some((formula, inputs)), ..series }))
    }

    pub fn rows(&self) -> u64 {
        self.samples.rows()
    }

    pub fn first_row_from(&mut self, at: i64) -> Result<u64> {
        self.samples.first_row_from(at)
    }

    /// The time or the sample's number, and the value: NaN for none.
    pub fn at(&mut self, row: u64) -> Result<(i64, f64)> {
        let (at, stored) = self.samples.at(row)?;
        let Some((formula, inputs)) = &mut self.formula else { return Ok((at, stored)) };
        let values: Result<Vec<_>> = match inputs {
            Inputs::Timed(all) => {
                all.iter_mut().map(|(samples, backwards)| timed_value(samples, *backwards, at)).collect()
            }
            Inputs::Measured(measurements) => {
                let sample = at as u64;
                let value = |name: &String| match measurements.value(name, sample)? {
                    None if name == DURATION => {
                        let dur = measurements.dur(sample, measurements.slice(sample)?.as_ref())?;
                        Ok(dur.map_or(f64::NAN, |dur| dur as f64))
                    }
                    value => Ok(value.unwrap_or(f64::NAN)),
                };
                formula.names.iter().map(value).collect()
            }
        };
        Ok((at, formula.value(&values?)))
    }

    pub fn value_of_sample(&mut self, sample: u64) -> Result<Option<f64>> {
        let row = self.first_row_from(sample as i64)?;
        if row == self.rows() {
            return Ok(None);
        }
        let (own, value) = self.at(row)?;
        Ok(if own == sample as i64 && value.is_finite() { Some(value) } else { None })
    }

    /// `None` if it has no value.
    pub fn stats(&mut self) -> Result<Option<CounterStats>> {
        let mut stats = CounterStats { min: f64::INFINITY, max: f64::NEG_INFINITY, mean: 0.0 };
        let mut count = 0.0;
        for row in 0..self.rows() {
            let (_, value) = self.at(row)?;
            if value.is_finite() {
                count += 1.0;
                let mean = stats.mean + (value - stats.mean) / count;
                stats = CounterStats { min: stats.min.min(value), max: stats.max.max(value), mean };
            }
        }
        Ok(if count > 0.0 && stats.mean.is_finite() { Some(stats) } else { None })
    }
}

/// A formula over counters that several GPUs have gives a track for each.
pub fn derived_tracks(capture: &Capture, counters: &[DerivedCounter]) -> Result<DerivedTracks> {
    let manifest = capture.manifest();
    let mut all = DerivedTracks::default();
    for counter in counters {
        let Ok(formula) = Formula::parse(&counter.formula) else { continue };
        let first_name = formula.names.iter().find(|name| *name != DURATION).unwrap_or(&formula.names[0]);
        let firsts: Vec<_> = sampled_tracks(capture, first_name).collect();
        let mut lacking = Some(first_name.clone());
        let mut has_track = false;
        for first in &firsts {
            let mut series = match Series::derived(capture, *first, formula.clone())? {
                Ok(series) => series,
                Err(name) => {
                    lacking = Some(name);
                    continue;
                }
            };
            has_track = true;
            let first_key = &manifest.track(*first).key;
            let info = CounterInfo {
                unit: Some(counter.unit.clone()).filter(|unit| !unit.is_empty()),
                description: Some(counter.formula.clone()),
                looks_backwards: series.spec.looks_backwards,
                stats: series.stats()?,
                formula: Some(format!("{first_key}={}", counter.formula)),
                ..CounterInfo::default()
            };
            let whose = if firsts.len() > 1 {
                format!(" ({})", manifest.full_track_title(*first))
            } else {
                String::new()
            };
            let track = Track {
                key: format!("{:012x}", xxh3_64(format!("{first_key}{}", counter.name).as_bytes()) >> 16),
                name: format!("{}{whose}", counter.name),
                count: series.rows(),
                counter: Some(info),
                ..Track::default()
            };
            if series.is_measured { all.measured.push(track) } else { all.timed.push(track) }
        }
        if !has_track {
            all.absent.extend(lacking.map(|name| (counter.name.clone(), name)));
        }
    }
    Ok(all)
}

/// From, to, lowest and highest: for each sample, or for those that share one of `columns` parts of the span.
pub fn extents(
    capture: &Capture,
    source: &str,
    span: &std::ops::Range<i64>,
    columns: u16,
) -> Result<Vec<(f64, f64, f64, f64)>> {
    let mut extents = Vec::<(f64, f64, f64, f64)>::new();
    let Some(mut series) = Series::open(capture, source)? else { return Ok(extents) };
    let origin = if series.is_measured { 0 } else { capture.manifest().bounds.unwrap_or_default().start.0 };
    let [start, end] = [span.start as f64, span.end as f64];
    let column_width = (end - start) / f64::from(columns.max(1));
    let first = series.first_row_from(origin.saturating_add(span.start))?.saturating_sub(1);
    let last = series.rows().min(series.first_row_from(origin.saturating_add(span.end))? + 1);
    for row in first..last {
        let (at, value) = series.at(row)?;
        let offset = |ts: i64| (ts - origin) as f64;
        let (from, to) = if series.is_measured {
            (offset(at), offset(at) + 1.0)
        } else if series.spec.looks_backwards {
            (offset(series.samples.at(row.saturating_sub(1))?.0), offset(at))
        } else if row + 1 < series.rows() {
            (offset(at), offset(series.samples.at(row + 1)?.0))
        } else {
            (offset(at), end)
        };
        let (from, to) = (from.max(start), to.min(end));
        match extents.last_mut() {
            _ if !value.is_finite() || from >= to => {}
            Some(last) if to - last.0 <= column_width => {
                *last = (last.0, to, last.2.min(value), last.3.max(value))
            }
            _ => extents.push((from, to, value, value)),
        }
    }
    Ok(extents)
}
