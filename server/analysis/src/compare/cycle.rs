//! Cuts a capture into the steps or frames that it repeats, for each rank.

use crate::steps::{family, step_family};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use tracedock_capture::*;

const MIN_STEPS: i64 = 3;
const FRAMES: [&str; 6] = [
    "Choreographer#doFrame",
    "vkQueuePresentKHR",
    "QueuePresentKHR",
    "eglSwapBuffersWithDamageKHR",
    "eglSwapBuffers",
    "DrawFrames",
];
const MAX_CANDIDATES: usize = 50;

#[derive(Clone, Copy)]
pub struct Step {
    pub start: i64,
    /// Of its marker. What follows until the next step still belongs to it.
    pub end: i64,
}

pub struct Rank {
    pub track: TrackId,
    pub steps: Vec<Step>,
    /// Where the last step stops taking things in.
    limit: i64,
}

pub struct Cycle {
    pub name: Option<String>,
    /// Otherwise a step lasts from one call or kernel to the next of its name.
    pub is_marked: bool,
    pub ranks: Vec<Rank>,
    rank_of_track: Vec<usize>,
}

/// The kernels that run once in each of the most rounds into which nearly all GPU time divides.
fn once_a_round(work: &BTreeMap<&str, (i64, i64)>) -> Vec<String> {
    let mut time_by_count = BTreeMap::<i64, f64>::new();
    work.values().for_each(|(count, time)| *time_by_count.entry(*count).or_default() += *time as f64);
    let divides = |rounds: &&i64| {
        let fits = |count: i64| {
            Some(count as f64 / **rounds as f64)
                .is_some_and(|each| each >= 5.0 || (each >= 0.9 && (each - each.round()).abs() <= 0.1))
        };
        let fitting: f64 =
            time_by_count.iter().filter(|(count, _)| fits(**count)).map(|(_, time)| time).sum();
        **rounds >= MIN_STEPS && fitting >= 0.95 * time_by_count.values().sum::<f64>()
    };
    let rounds = time_by_count.keys().rfind(divides);
    let mut once: Vec<_> = work.iter().filter(|(_, (count, _))| Some(count) == rounds).collect();
    once.sort_by_key(|(_, (_, time))| Reverse(*time));
    once.into_iter().map(|(name, _)| (*name).to_owned()).collect()
}

/// What could be the step, the likeliest first.
pub fn candidates(capture: &Capture) -> Result<Vec<String>> {
    let (manifest, mut work, mut on_host) =
        (capture.manifest(), BTreeMap::new(), BTreeMap::<&str, i64>::new());
    for track in manifest.track_ids().filter(|id| matches!(manifest.track(*id).content, Content::Slices(_))) {
        for summary in capture.name_summaries(track)? {
            let name = capture.name(summary.name)?;
            if summary.kind.is_gpu_work() {
                let (count, time): &mut (i64, i64) = work.entry(name).or_default();
                (*count, *time) = (*count + summary.count, time.saturating_add(summary.total_dur));
            } else if FRAMES.contains(&family(name)) {
                *on_host.entry(family(name)).or_default() += summary.count;
            }
        }
    }
    let frames = FRAMES.into_iter().filter(|name| on_host.get(name) >= Some(&MIN_STEPS)).map(str::to_owned);
    let mut all: Vec<_> = frames.take(1).chain(step_family(capture)?).chain(once_a_round(&work)).collect();
    all.dedup();
    all.truncate(MAX_CANDIDATES);
    Ok(all)
}

type Occurrences = (TrackId, Vec<(Slice, bool)>);

/// For each process, the track that has most of them.
fn occurrences(capture: &Capture, wanted: &str) -> Result<Vec<Occurrences>> {
    let (manifest, mut slices, mut flows) = (capture.manifest(), capture.slices(), capture.flows());
    let mut by_process = BTreeMap::<_, (TrackId, Vec<_>)>::new();
    for track in manifest.track_ids().filter(|id| matches!(manifest.track(*id).content, Content::Slices(_))) {
        let (mut names, mut found) = (foldhash::HashSet::default(), Vec::new());
        for summary in capture.name_summaries(track)? {
            let name = capture.name(summary.name)?;
            names.extend(
                (name == wanted || (!summary.kind.is_gpu_work() && family(name) == wanted))
                    .then_some(summary.name),
            );
        }
        for lane in manifest.track(track).lanes.clone().filter(|_| !names.is_empty()) {
            let mut from = 0;
            while let Some(row) =
                slices
                    .find_name(lane, &mut (from..manifest.lanes[lane].rows()), |name| names.contains(&name))?
            {
                let slice = slices.at(lane, row)?;
                let launch =
                    if slice.kind.is_gpu_work() { flows.launch_of(&slice, &mut slices)? } else { None };
                let is_range = slice.dur > 0
                    && matches!(slice.kind, SliceKind::Marker | SliceKind::Other)
                    && !FRAMES[1..5].contains(&wanted);
                found.extend((!slice.unended).then_some((launch.unwrap_or(slice), is_range)));
                from = row + 1;
            }
        }
        found.sort_by_key(|(slice, _)| (slice.ts, Reverse(slice.dur)));
        found.dedup_by(|(inner, _), (outer, is_range)| {
            inner.ts == outer.ts || (*is_range && inner.ts < outer.end())
        });
        let Some(home) = found.first().map(|(slice, _)| capture.track_of(slice)) else { continue };
        let known = by_process
            .entry((manifest.track(home).source, manifest.process_of(manifest.track(home).owner)))
            .or_insert((home, Vec::new()));
        if found.len() > known.1.len() {
            *known = (home, found);
        }
    }
    Ok(by_process.into_values().collect())
}

impl Cycle {
    /// With no name, or one that the capture does not repeat, it is all one step.
    pub fn new(capture: &Capture, name: Option<&str>) -> Result<Self> {
        let (manifest, found) =
            (capture.manifest(), name.map_or(Ok(Vec::new()), |name| occurrences(capture, name))?);
        let is_marked = found.iter().flat_map(|(_, all)| all).all(|(_, is_range)| *is_range);
        let rank = |(track, all): &(TrackId, Vec<(Slice, bool)>)| {
            let steps: Vec<_> = match is_marked {
                true => all.iter().map(|(slice, _)| Step { start: slice.ts, end: slice.end() }).collect(),
                false => all.windows(2).map(|pair| Step { start: pair[0].0.ts, end: pair[1].0.ts }).collect(),
            };
            let mut pauses: Vec<_> = steps.windows(2).map(|pair| pair[1].start - pair[0].end).collect();
            pauses.sort_unstable();
            Some(Rank {
                track: *track,
                limit: steps.last()?.end.saturating_add(pauses.get(pauses.len() / 2).copied().unwrap_or(0)),
                steps,
            })
        };
        let mut ranks: Vec<_> = found.iter().filter_map(rank).collect();
        let most = ranks.iter().map(|rank| rank.steps.len()).max().unwrap_or(0);
        ranks.retain(|rank| 2 * rank.steps.len() >= most);
        let name = name.filter(|_| !ranks.is_empty()).map(str::to_owned);
        if name.is_none() {
            let whole = manifest.bounds.unwrap_or_default();
            ranks.extend(manifest.track_id(0).map(|track| Rank {
                track,
                steps: vec![Step { start: whole.start.0, end: whole.end.0 }],
                limit: i64::MAX,
            }));
        }
        let likeness = |a: TrackId, b: TrackId| {
            let (a, b) = (manifest.track(a), manifest.track(b));
            (a.source == b.source, manifest.process_of(a.owner) == manifest.process_of(b.owner))
        };
        let nearest = |track| {
            (0..ranks.len()).rev().max_by_key(|rank| likeness(track, ranks[*rank].track)).unwrap_or(0)
        };
        Ok(Self {
            rank_of_track: manifest.track_ids().map(nearest).collect(),
            is_marked: is_marked && name.is_some(),
            name,
            ranks,
        })
    }

    /// The rank and the number of the step in which something starts.
    pub fn step_at(&self, track: TrackId, ts: i64) -> Option<(usize, usize)> {
        let number = self.rank_of_track[track.index()];
        let rank = self.ranks.get(number).filter(|rank| ts < rank.limit)?;
        Some((number, rank.steps.partition_point(|step| step.start <= ts).checked_sub(1)?))
    }

    /// Whether a marker is a step, or holds whole steps, and so is no position within one.
    pub fn is_outer(&self, capture: &Capture, marker: &Slice) -> Result<bool> {
        let (Some(name), track) = (&self.name, capture.track_of(marker)) else { return Ok(false) };
        let rank = &self.ranks[self.rank_of_track[track.index()]];
        let next = rank.steps.get(rank.steps.partition_point(|step| step.start < marker.ts));
        let holds_one =
            next.is_some_and(|step| step.end <= marker.end()) && (rank.track == track || !self.is_marked);
        Ok(holds_one || family(capture.name(marker.name)?) == name)
    }
}
