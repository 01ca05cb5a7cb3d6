//! Adds things up by rank, by step, and by their position among the ranges.

use super::noise::Spread;
use super::run_summary::Series;
use crate::timeline::Labels;
use foldhash::HashMap;
use tracedock_capture::{Capture, Result, Slice, SliceKind, StringId};
use tracedock_derive::{StepRef, Steps, family};
use tracedock_shared::compare::{Metric, OPERATOR, Subject, TOTAL};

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
    /// An operator's name, and its shapes unless it stands for all of them.
    Operator(Option<StringId>, Option<StringId>),
}

/// A slice's parent among the nodes, its name and its kind.
type Node = (Option<usize>, Option<StringId>, SliceKind);

#[derive(Default)]
pub struct Sums {
    by_sample: HashMap<u32, f64>,
    total: f64,
    /// The part of the total that is spent in collectives.
    pub in_collectives: f64,
    largest: Option<(i64, Slice)>,
    /// For GPU work, the name of the operator that launched the largest.
    operator: Option<StringId>,
}

impl Sums {
    /// A row leads to the slice with the largest `size`.
    pub fn saw(&mut self, slice: Option<Slice>, size: i64) {
        if self.largest.is_none_or(|(largest, _)| size > largest) {
            self.largest = slice.map(|slice| (size, slice));
        }
    }

    pub fn saw_work(&mut self, work: Slice, operator: Option<StringId>) {
        self.saw(Some(work), work.dur);
        if self.largest.is_some_and(|(_, largest)| largest.id == work.id) {
            self.operator = operator;
        }
    }
}

/// With its label.
pub fn total_subject(metric: Metric) -> (Subject, String) {
    let name = metric.title().to_owned();
    (Subject { kind: TOTAL.to_owned(), name: name.clone(), path: Vec::new(), metric }, name)
}

pub struct Tally<'a> {
    pub capture: &'a Capture,
    pub steps: &'a Steps,
    nodes: Vec<Node>,
    node_at: HashMap<Node, usize>,
    /// The last of the key is the rank.
    sums: HashMap<(Place, Metric, usize), Sums>,
    steps_per_sample: usize,
}

impl<'a> Tally<'a> {
    pub fn new(capture: &'a Capture, steps: &'a Steps) -> Self {
        let most = steps.ranks.iter().map(|rank| rank.steps.len()).max().unwrap_or(0);
        let steps_per_sample = most.div_ceil(MAX_SAMPLES).max(1);
        Self {
            capture,
            steps,
            nodes: Vec::new(),
            node_at: HashMap::default(),
            sums: HashMap::default(),
            steps_per_sample,
        }
    }

    /// The number of the step's group, within its rank.
    pub fn sample_of(&self, at: StepRef) -> u32 {
        (at.step / self.steps_per_sample) as u32
    }

    pub fn node(&mut self, parent: Option<usize>, slice: &Slice) -> usize {
        let node = (parent, slice.name, slice.kind);
        *self.node_at.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }

    /// Whether a marker is a step, or holds whole steps, and so is no position within one.
    pub fn holds_steps(&self, marker: &Slice) -> Result<bool> {
        let track = self.capture.track_of(marker);
        let (Some(name), Some(rank)) = (&self.steps.name, self.steps.rank_of(track)) else {
            return Ok(false);
        };
        let rank = &self.steps.ranks[rank];
        let next = rank.steps.get(rank.steps.partition_point(|step| step.ts < marker.ts));
        let holds_next = next.is_some_and(|step| step.ts + step.dur <= marker.end());
        let is_beside_steps = rank.track == Some(track) || !self.steps.is_marked;
        Ok((holds_next && is_beside_steps) || family(self.capture.name(marker.name)?, marker.role) == name)
    }

    /// The nodes of those markers that are within a step, outermost first.
    pub fn path(&mut self, markers: &[Slice]) -> Result<Vec<usize>> {
        let mut path = Vec::new();
        for marker in markers {
            if !self.holds_steps(marker)? {
                path.push(self.node(path.last().copied(), marker));
            }
        }
        Ok(path)
    }

    pub fn add(&mut self, place: Place, metric: Metric, at: StepRef, amount: i64) -> &mut Sums {
        let sample = self.sample_of(at);
        let sums = self.sums.entry((place, metric, at.rank)).or_default();
        *sums.by_sample.entry(sample).or_default() += amount as f64;
        sums.total += amount as f64;
        sums
    }

    /// With its label.
    fn subject(&self, place: Place, metric: Metric) -> Result<(Subject, String)> {
        let (name, kind, node) = match place {
            Place::Total => return Ok(total_subject(metric)),
            Place::Operator(name, shapes) => return self.operator_subject(name, shapes),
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

    /// The type is left out, so that a change of precision is a change of one row.
    fn operator_subject(
        &self,
        name: Option<StringId>,
        shapes: Option<StringId>,
    ) -> Result<(Subject, String)> {
        let mut label = self.capture.name(name)?.to_owned();
        let mut subject = Subject {
            kind: OPERATOR.to_owned(),
            name: label.clone(),
            path: Vec::new(),
            metric: Metric::GpuTime,
        };
        if let Some(shapes) = shapes {
            let shapes = self.capture.string(shapes)?.replace(", []", "");
            subject.name = format!("{label} {shapes}");
            subject.path = vec![label, shapes.clone()];
            label = shapes;
        }
        Ok((subject, label))
    }

    fn spread(&self, sums: &Sums, rank: usize) -> Spread {
        let steps = self.steps.ranks[rank].steps.len();
        let steps_in =
            |sample: u32| self.steps_per_sample.min(steps - sample as usize * self.steps_per_sample);
        let values = sums.by_sample.iter().map(|(sample, sum)| sum / steps_in(*sample) as f64).collect();
        let mut spread = Spread::of(values, steps.div_ceil(self.steps_per_sample));
        spread.set_per_step(sums.total / steps as f64);
        spread.collective_share = sums.in_collectives / sums.total.max(1.0);
        spread
    }

    /// Each rank is reduced by itself, and the one that takes most per step counts: a job is as slow as its slowest rank.
    pub fn finish(self) -> Result<Vec<Series>> {
        let mut all: Vec<_> = self
            .sums
            .iter()
            .map(|(&(place, metric, rank), sums)| {
                (metric, sums.total / self.steps.ranks[rank].steps.len() as f64, place, rank, sums)
            })
            .collect();
        all.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)).then((a.2, a.3).cmp(&(b.2, b.3))));
        let mut seen = foldhash::HashSet::default();
        all.retain(|(metric, _, place, ..)| seen.insert((*metric, *place)));
        let mut slices = self.capture.slices();
        let mut series = Vec::new();
        for of_metric in all.chunk_by(|a, b| a.0 == b.0) {
            for (position, &(metric, _, place, rank, sums)) in of_metric.iter().enumerate() {
                if position >= MAX_SERIES && place != Place::Total {
                    continue;
                }
                let (subject, label) = self.subject(place, metric)?;
                series.push(Series {
                    subject,
                    label,
                    unit: if metric.is_time() { "ns" } else { "" }.to_owned(),
                    spread: self.spread(sums, rank),
                    operator: sums
                        .operator
                        .map(|name| self.capture.string(name).map(str::to_owned))
                        .transpose()?,
                    place: sums.largest.map(|(_, slice)| slices.place(slice)).transpose()?,
                });
            }
        }
        Ok(series)
    }
}
