//! Reads what was measured for a draw or dispatch, over all the passes of its run.

use crate::knowledge::Counters;
use crate::passes::Passes;
use foldhash::HashMap;
use std::cell::RefCell;
use tracedock_capture::{Capture, Content, CounterReader, CounterRole, Result, SampleKind, Slice, TrackId};

struct Column {
    track: TrackId,
    values: CounterReader,
    ns_per_unit: Option<f64>,
}

pub struct Measurements<'a> {
    capture: &'a Capture,
    passes: Passes,
    columns: HashMap<&'a str, RefCell<Column>>,
    /// The counters that time a whole sample, in the order of their files.
    durations: Vec<&'a str>,
}

impl<'a> Measurements<'a> {
    pub fn new(capture: &'a Capture) -> Result<Self> {
        let manifest = capture.manifest();
        let mut columns = HashMap::default();
        let mut durations = Vec::new();
        for id in manifest.track_ids() {
            let track = manifest.track(id);
            let (Content::Measurement(spec), Some(name)) = (&track.content, track.name.as_deref()) else {
                continue;
            };
            let ns_per_unit = spec.ns_per_unit();
            if spec.role == Some(CounterRole::Duration) && ns_per_unit.is_some() {
                durations.push(name);
            }
            columns
                .insert(name, RefCell::new(Column { track: id, values: capture.counter(id), ns_per_unit }));
        }
        Ok(Self { capture, passes: Passes::of(capture)?, columns, durations })
    }

    /// Each draw or dispatch once, with the index of its file.
    pub fn samples(&self, kind: SampleKind) -> impl Iterator<Item = (usize, u64)> {
        let sources = self.capture.manifest().sources.iter().enumerate();
        let of_kind = sources.filter(move |(_, source)| source.sample_kind == kind);
        let mut ranges: Vec<_> = of_kind.map(|(index, source)| (index, source.samples.clone())).collect();
        ranges.sort_by_key(|(_, samples)| samples.start);
        let all = ranges.into_iter().flat_map(|(index, samples)| samples.map(move |sample| (index, sample)));
        all.filter(|(_, sample)| !self.passes.is_repeat(*sample))
    }

    pub fn track(&self, counter: &str) -> Option<TrackId> {
        Some(self.columns.get(counter)?.borrow().track)
    }

    /// As the file has it.
    pub fn value(&self, counter: &str, sample: u64) -> Result<Option<f64>> {
        let Some(column) = self.columns.get(counter) else { return Ok(None) };
        for sample in self.passes.samples_of(sample) {
            if let Some(value) = column.borrow_mut().values.value_of_sample(sample)? {
                return Ok(Some(value));
            }
        }
        Ok(None)
    }

    fn value_in_base_unit(&self, counter: &str, sample: u64) -> Result<Option<f64>> {
        // No count or time is negative. The rules report one that is.
        let value = self.value(counter, sample)?.filter(|value| *value >= 0.0);
        Ok(value.map(|value| value * self.columns[counter].borrow().ns_per_unit.unwrap_or(1.0)))
    }

    /// Lets `interpret` read the sample's counters.
    pub fn read<T>(&self, sample: u64, interpret: impl FnOnce(Counters) -> T) -> Result<T> {
        let failure = RefCell::new(None);
        let outcome = interpret(&|counter| {
            self.value_in_base_unit(counter, sample).unwrap_or_else(|error| {
                failure.replace(Some(error));
                None
            })
        });
        failure.into_inner().map_or(Ok(outcome), Err)
    }

    pub fn slice(&self, sample: u64) -> Result<Option<Slice>> {
        self.passes.slice_id(self.capture, sample)?.map_or(Ok(None), |id| self.capture.slice(id))
    }

    /// By its slice, or else by a counter.
    pub fn dur(&self, sample: u64, slice: Option<&Slice>) -> Result<Option<i64>> {
        if let Some(slice) = slice.filter(|slice| slice.dur > 0) {
            return Ok(Some(slice.dur));
        }
        for counter in &self.durations {
            if let Some(ns) = self.value_in_base_unit(counter, sample)? {
                return Ok(Some(ns.round() as i64));
            }
        }
        Ok(None)
    }
}
