//! Joins the passes of one counter run. The hardware counts only a few things at once, so a profiler runs the program
//! once for each set of counters, and may write a file each time.

use foldhash::HashMap;
use std::cmp::Reverse;
use std::ops::Range;
use tracedock_capture::{Capture, Content, Extent, Result, SampleKind, Source, StringId, TrackId};

/// Two files are of one program if this share of the samples of each has its match in the other.
const MIN_MATCHED: f64 = 0.9;
/// No pass has so many counters. Such a file is the profiler's own join of the others, and so the main one.
const JOINED_COUNTERS: usize = 300;

/// What a launch has in every pass: its name, and its grid where the file has times.
type Launch = (Option<StringId>, Extent);

struct File {
    kind: SampleKind,
    sample_count: usize,
    counters: Vec<TrackId>,
    samples: HashMap<Launch, Vec<u64>>,
}

impl File {
    fn read(capture: &Capture, source: &Source) -> Result<Self> {
        let mut samples = HashMap::<_, Vec<_>>::default();
        let mut slices = capture.slices();
        for number in source.samples.clone() {
            let sample = capture.sample(number)?;
            let mut grid = Extent::default();
            if let Some(slice) = sample.slice_id.map_or(Ok(None), |id| slices.by_id(id))? {
                grid = capture.attributes(&slice)?.grid_threads;
            }
            samples.entry((sample.name, grid)).or_default().push(number);
        }
        let sample_count = source.samples.clone().count();
        Ok(Self {
            kind: source.sample_kind,
            sample_count,
            counters: counters_in(capture, &source.samples)?,
            samples,
        })
    }

    /// The samples of both that are the same launch. A kernel that ran more often in one has none.
    fn pairs_with<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (u64, u64)> {
        let matched = self.samples.iter().filter_map(|(launch, own)| {
            let others = other.samples.get(launch).filter(|others| others.len() == own.len())?;
            Some(own.iter().copied().zip(others.iter().copied()))
        });
        matched.flatten()
    }

    fn is_of_same_program(&self, other: &Self) -> bool {
        let most = self.sample_count.max(other.sample_count);
        self.kind == other.kind && self.pairs_with(other).count() as f64 >= MIN_MATCHED * most as f64
    }
}

fn counters_in(capture: &Capture, samples: &Range<u64>) -> Result<Vec<TrackId>> {
    let manifest = capture.manifest();
    let mut counters = Vec::new();
    for id in manifest.track_ids().filter(|id| matches!(manifest.track(*id).content, Content::Measurement(_)))
    {
        let mut values = capture.counter(id);
        if values.first_row_from(samples.start as i64)? < values.first_row_from(samples.end as i64)? {
            counters.push(id);
        }
    }
    Ok(counters)
}

#[derive(Default)]
pub struct Passes {
    /// For each sample of a further pass, that of the run's main file.
    originals: HashMap<u64, u64>,
    repeats: HashMap<u64, Vec<u64>>,
}

impl Passes {
    pub fn of(capture: &Capture) -> Result<Self> {
        let is_measured =
            |source: &&Source| !source.samples.is_empty() && source.sample_kind != SampleKind::Other;
        let sources: Vec<_> = capture.manifest().sources.iter().filter(is_measured).collect();
        let mut passes = Self::default();
        if sources.len() < 2 {
            return Ok(passes);
        }
        let mut files =
            sources.iter().map(|source| File::read(capture, source)).collect::<Result<Vec<_>>>()?;
        files.sort_by_key(|file| Reverse(file.counters.len() >= JOINED_COUNTERS));
        let mut runs = Vec::<Vec<&File>>::new();
        for file in &files {
            // The same counters again are another rank's, or another run's.
            let lacks_it = |run: &&mut Vec<&File>| run.iter().all(|pass| pass.counters != file.counters);
            match runs.iter_mut().filter(lacks_it).find(|run| run[0].is_of_same_program(file)) {
                Some(run) => {
                    for (original, repeat) in run[0].pairs_with(file) {
                        passes.originals.insert(repeat, original);
                        passes.repeats.entry(original).or_default().push(repeat);
                    }
                    run.push(file);
                }
                None => runs.push(vec![file]),
            }
        }
        Ok(passes)
    }

    pub fn is_repeat(&self, sample: u64) -> bool {
        self.originals.contains_key(&sample)
    }

    /// The same launch in each pass, the main file's first.
    pub fn samples_of(&self, sample: u64) -> impl Iterator<Item = u64> {
        let original = self.originals.get(&sample).copied().unwrap_or(sample);
        std::iter::once(original).chain(self.repeats.get(&original).into_iter().flatten().copied())
    }
}
