//! Joins the passes of one counter run. The hardware counts only a few things at once, so a profiler runs the program
//! once for each set of counters, and may write a file each time.

use foldhash::HashMap;
use std::cmp::Reverse;
use std::ops::Range;
use tracedock_capture::{
    Capture, Content, Result, SampleKind, Slice, SliceKind, SourceId, StringId, TrackId,
};

/// Two files are of one program if this share of the shorter one's launches has its match, and it is at least half as long.
const MIN_MATCHED: f64 = 0.9;
/// No pass has so many counters. Such a file is the profiler's own join of the others, and so the main one.
const JOINED_COUNTERS: usize = 300;

#[derive(Clone, Copy)]
struct Launch {
    /// Its sample or, in a file with no counters, its slice.
    id: u64,
    /// Its threads, which some tables give by axis and some in all. Only a slice has it.
    grid: Option<i64>,
}

fn grid_of(capture: &Capture, slice: &Slice) -> Result<i64> {
    Ok(capture.attributes(slice)?.grid_threads.into_iter().flatten().fold(1, i64::saturating_mul))
}

struct File {
    source: SourceId,
    kind: SampleKind,
    has_samples: bool,
    /// By name, in their order.
    launches: HashMap<Option<StringId>, Vec<Launch>>,
    has_times: bool,
}

impl File {
    fn read(capture: &Capture, source: SourceId) -> Result<Self> {
        let manifest = capture.manifest();
        let file = &manifest.sources[source.index()];
        let mut launches = HashMap::<_, Vec<_>>::default();
        let mut slices = capture.slices();
        for id in file.samples.clone() {
            let sample = capture.sample(id)?;
            let slice = sample.slice_id.map_or(Ok(None), |id| slices.by_id(id))?;
            let grid = slice.map(|slice| grid_of(capture, &slice)).transpose()?;
            launches.entry(sample.name).or_default().push(Launch { id, grid });
        }
        if file.samples.is_empty() {
            let mut kernels = Vec::new();
            for &index in capture.slice_lanes() {
                let lane = &manifest.lanes[index];
                if lane.kinds.contains(SliceKind::Kernel) && manifest.track(lane.track).source == source {
                    slices.for_each(index, 0..lane.rows(), |slice| {
                        kernels.push(slice);
                        Ok(())
                    })?;
                }
            }
            kernels.sort_by_key(|slice| slice.ts);
            for slice in kernels {
                let grid = Some(grid_of(capture, &slice)?);
                launches.entry(slice.name).or_default().push(Launch { id: slice.id, grid });
            }
        }
        let has_times = launches.values().flatten().any(|launch| launch.grid.is_some());
        Ok(Self {
            source,
            kind: file.sample_kind,
            has_samples: !file.samples.is_empty(),
            launches,
            has_times,
        })
    }

    /// The launches of both that have one name and one place in its order.
    fn pairs_with<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = (Launch, Launch)> {
        let matched = self.launches.iter().filter_map(|(name, own)| {
            let others = other.launches.get(name)?;
            Some(own.iter().copied().zip(others.iter().copied()))
        });
        matched.flatten()
    }

    fn count(&self) -> usize {
        self.launches.values().map(Vec::len).sum()
    }

    fn is_of_same_program(&self, other: &Self) -> bool {
        let fewer = self.count().min(other.count());
        let differs = |(a, b): (Launch, Launch)| a.grid.zip(b.grid).is_some_and(|(a, b)| a != b);
        self.kind == other.kind
            && 2 * fewer >= self.count().max(other.count())
            && self.pairs_with(other).count() as f64 >= MIN_MATCHED * fewer as f64
            && !self.pairs_with(other).any(differs)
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

/// A further file of a counter run.
pub struct Pass {
    pub source: SourceId,
    pub main: SourceId,
    /// Whether an earlier file of the run has timed its kernels already.
    pub repeats_times: bool,
}

/// `timed_tables` have kernels and no counters. One is a pass if a run has no times of its own, or if the profiler has
/// joined it to the counters already. Any other is a run by itself.
pub fn find_passes(capture: &Capture, timed_tables: &[SourceId]) -> Result<Vec<Pass>> {
    let sources = &capture.manifest().sources;
    let measured: Vec<_> = capture
        .manifest()
        .source_ids()
        .zip(sources)
        .filter(|(_, source)| !source.samples.is_empty() && source.sample_kind != SampleKind::Other)
        .collect();
    if measured.is_empty() || measured.len() + timed_tables.len() < 2 {
        return Ok(Vec::new());
    }
    let mut files = Vec::new();
    for (id, source) in measured {
        files.push((File::read(capture, id)?, counters_in(capture, &source.samples)?));
    }
    files.sort_by_key(|(file, counters)| Reverse((counters.len() >= JOINED_COUNTERS, file.count())));
    for id in timed_tables {
        files.push((File::read(capture, *id)?, Vec::new()));
    }

    let mut runs = Vec::<Vec<&(File, Vec<TrackId>)>>::new();
    let mut passes = Vec::new();
    for own @ (file, counters) in &files {
        let is_timed = |run: &[&(File, _)]| run.iter().any(|(pass, _)| pass.has_times);
        let takes_it = |run: &&mut Vec<&(File, Vec<TrackId>)>| {
            // The same counters again are another rank's, or another run's.
            run.iter().all(|(_, others)| others != counters)
                && (file.has_samples || !is_timed(run) || run[0].1.len() >= JOINED_COUNTERS)
                && run[0].0.is_of_same_program(file)
        };
        match runs.iter_mut().find(takes_it) {
            Some(run) => {
                let repeats_times = file.has_times && is_timed(run);
                passes.push(Pass { source: file.source, main: run[0].0.source, repeats_times });
                run.push(own);
            }
            None if file.has_samples => runs.push(vec![own]),
            None => {}
        }
    }
    Ok(passes)
}

/// Which samples are the same launch.
#[derive(Default)]
pub struct Passes {
    /// For each sample of a further pass, that of the run's main file.
    originals: HashMap<u64, u64>,
    repeats: HashMap<u64, Vec<u64>>,
    /// For a sample of the main file, its slice in a pass that has no counters.
    slice_ids: HashMap<u64, u64>,
}

impl Passes {
    pub fn of(capture: &Capture) -> Result<Self> {
        let mut by_main = HashMap::<_, Vec<_>>::default();
        for (id, source) in capture.manifest().source_ids().zip(&capture.manifest().sources) {
            source.pass_of.into_iter().for_each(|main| by_main.entry(main).or_default().push(id));
        }
        let mut passes = Self::default();
        for (main, others) in by_main {
            let main = File::read(capture, main)?;
            for other in others {
                let other = File::read(capture, other)?;
                for (original, repeat) in main.pairs_with(&other) {
                    if other.has_samples {
                        passes.originals.insert(repeat.id, original.id);
                        passes.repeats.entry(original.id).or_default().push(repeat.id);
                    } else {
                        passes.slice_ids.insert(original.id, repeat.id);
                    }
                }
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

    /// That of whichever pass timed the launch.
    pub fn slice_id(&self, capture: &Capture, sample: u64) -> Result<Option<u64>> {
        for sample in self.samples_of(sample) {
            if let Some(id) = capture.sample(sample)?.slice_id.or(self.slice_ids.get(&sample).copied()) {
                return Ok(Some(id));
            }
        }
        Ok(None)
    }
}
