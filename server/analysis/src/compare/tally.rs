//! Adds things up by their position among the ranges, and by step.

use super::cycle::Cycle;
use super::{Series, Spread};
use foldhash::HashMap;
use tracedock_capture::*;
use tracedock_shared::compare::{Metric, Subject, TOTAL};

/// Longer runs are measured in groups of steps, so that memory stays bounded.
const MAX_SAMPLES: usize = 1000;
/// For each metric. What is left out holds too little to matter.
const MAX_SERIES: usize = 3000;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Place {
    Total,
    /// An index into the tally's nodes.
    Node(usize),
    /// One name, in all of its ranges.
    Everywhere(Option<StringId>, SliceKind),
}

#[derive(Default)]
struct Sums {
    by_sample: HashMap<u32, f64>,
    longest: Option<Slice>,
}

pub struct Tally<'a> {
    pub capture: &'a Capture,
    pub cycle: &'a Cycle,
    /// Each with its parent.
    nodes: Vec<(Option<usize>, Option<StringId>, SliceKind)>,
    node_at: HashMap<(Option<usize>, Option<StringId>, SliceKind), usize>,
    sums: HashMap<(Place, Metric), Sums>,
    steps_per_sample: usize,
    /// Each rank's first sample, and then the number of all.
    first_samples: Vec<usize>,
}

impl<'a> Tally<'a> {
    pub fn new(capture: &'a Capture, cycle: &'a Cycle) -> Self {
        let steps_per_sample =
            cycle.ranks.iter().map(|rank| rank.steps.len()).max().unwrap_or(1).div_ceil(MAX_SAMPLES);
        let mut first_samples = vec![0];
        cycle.ranks.iter().for_each(|rank| {
            first_samples.push(first_samples[first_samples.len() - 1] + rank.steps.len() / steps_per_sample)
        });
        Self {
            capture,
            cycle,
            nodes: Vec::new(),
            node_at: HashMap::default(),
            sums: HashMap::default(),
            steps_per_sample,
            first_samples,
        }
    }

    pub fn sample_count(&self) -> usize {
        self.first_samples[self.first_samples.len() - 1]
    }

    pub fn sample_of(&self, (rank, step): (usize, usize)) -> Option<u32> {
        let sample = self.first_samples[rank] + step / self.steps_per_sample;
        (sample < self.first_samples[rank + 1]).then_some(sample as u32)
    }

    pub fn sample_at(&self, slice: &Slice) -> Option<u32> {
        self.sample_of(self.cycle.step_at(self.capture.track_of(slice), slice.ts)?)
    }

    pub fn node(&mut self, parent: Option<usize>, slice: &Slice) -> usize {
        *self.node_at.entry((parent, slice.name, slice.kind)).or_insert_with(|| {
            self.nodes.push((parent, slice.name, slice.kind));
            self.nodes.len() - 1
        })
    }

    /// The nodes of those markers that are within a step, outermost first.
    pub fn path(&mut self, markers: &[Slice]) -> Result<Vec<usize>> {
        let mut path = Vec::new();
        for marker in markers {
            if !self.cycle.is_outer(self.capture, marker)? {
                path.push(self.node(path.last().copied(), marker));
            }
        }
        Ok(path)
    }

    /// `slice` is where a row may lead.
    pub fn add(&mut self, place: Place, metric: Metric, sample: u32, amount: i64, slice: Option<&Slice>) {
        let sums = self.sums.entry((place, metric)).or_default();
        *sums.by_sample.entry(sample).or_default() += amount as f64;
        if slice.map(|slice| slice.dur) > sums.longest.map(|longest| longest.dur) {
            sums.longest = slice.copied();
        }
    }

    fn subject(&self, place: Place, metric: Metric) -> Result<(Subject, String)> {
        let (name, kind, node) = match place {
            Place::Total => {
                let name = metric.title().to_owned();
                return Ok((
                    Subject { kind: TOTAL.to_owned(), name: name.clone(), path: Vec::new(), metric },
                    name,
                ));
            }
            Place::Node(node) => (self.nodes[node].1, self.nodes[node].2, Some(node)),
            Place::Everywhere(name, kind) => (name, kind, None),
        };
        let upwards = std::iter::successors(node, |node| self.nodes[*node].0);
        let mut path = upwards
            .map(|node| Ok(self.capture.name(self.nodes[node].1)?.to_owned()))
            .collect::<Result<Vec<_>>>()?;
        path.reverse();
        let subject = Subject {
            kind: kind.as_str().to_owned(),
            name: self.capture.name(name)?.to_owned(),
            path,
            metric,
        };
        Ok((subject, self.capture.label(name, kind)?.text))
    }

    pub fn finish(self) -> Result<Vec<Series>> {
        let mut all: Vec<_> = self
            .sums
            .iter()
            .map(|(key, sums)| (key.1, sums.by_sample.values().sum::<f64>(), key.0, sums))
            .collect();
        all.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)).then(a.2.cmp(&b.2)));
        let (mut slices, mut series) = (self.capture.slices(), Vec::new());
        for (metric, _, place, sums) in
            all.chunk_by(|a, b| a.0 == b.0).flat_map(|of_metric| of_metric.iter().take(MAX_SERIES))
        {
            let (subject, label) = self.subject(*place, *metric)?;
            let values = sums.by_sample.values().map(|sum| sum / self.steps_per_sample as f64).collect();
            series.push(Series {
                subject,
                label,
                unit: if metric.is_time() { "ns" } else { "" }.to_owned(),
                spread: Spread::of(values, self.sample_count()),
                place: sums.longest.map(|slice| slices.place(slice)).transpose()?,
            });
        }
        Ok(series)
    }
}
