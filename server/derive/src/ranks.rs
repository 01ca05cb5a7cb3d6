//! Finds the ranks of a capture, and which of them each track belongs to.

use crate::occurrences::{self, Home, Occurrence, Series, home_of};
use crate::steps::{Rank, Step, Steps, Totals};
use foldhash::HashMap;
use std::collections::{BTreeMap, BTreeSet};
use tracedock_capture::{Capture, Manifest, Result, SourceId, TrackId};
use tracedock_shared::text::natural_order;

/// How many of a queue's linked slices are tried in order to find who launches on it.
const TRIED_LINKS: usize = 8;

fn launcher_of(capture: &Capture, lane: usize) -> Result<Option<Home>> {
    let lane = &capture.manifest().lanes[lane];
    let mut slices = capture.slices();
    let mut flows = capture.flows();
    let mut ids = lane.first_id..lane.first_id + lane.rows();
    for _ in 0..TRIED_LINKS {
        let Some(id) = flows.next_target(ids.start)?.filter(|id| ids.contains(id)) else { break };
        if let Some(work) = slices.by_id(id)?
            && let Some(launch) = flows.launch_of(&work, &mut slices)?
        {
            return Ok(Some(home_of(capture, capture.track_of(&launch))));
        }
        ids.start = id + 1;
    }
    Ok(None)
}

/// Each queue with the process that launches on it. A queue with no links goes with the others of its GPU.
fn queues(capture: &Capture, lanes_by_gpu: &[Vec<usize>]) -> Result<BTreeMap<TrackId, Home>> {
    let mut queues = BTreeMap::new();
    for lanes in lanes_by_gpu {
        let track_of = |lane: usize| capture.manifest().lanes[lane].track;
        let mut any_launcher = None;
        for &lane in lanes {
            if !queues.contains_key(&track_of(lane))
                && let Some(launcher) = launcher_of(capture, lane)?
            {
                queues.insert(track_of(lane), launcher);
                any_launcher.get_or_insert(launcher);
            }
        }
        for track in lanes.iter().map(|lane| track_of(*lane)) {
            queues.entry(track).or_insert_with(|| any_launcher.unwrap_or(home_of(capture, track)));
        }
    }
    Ok(queues)
}

fn stated_rank(manifest: &Manifest, (_, process): Home) -> Option<i64> {
    manifest.processes[process?.index()].rank
}

/// The one home of each file that has just one among these.
fn sole_homes(homes: impl Iterator<Item = Home>) -> HashMap<SourceId, Home> {
    let mut by_source = HashMap::<_, BTreeSet<_>>::default();
    for home in homes {
        by_source.entry(home.0).or_default().insert(home);
    }
    let sole = by_source.into_iter().filter(|(_, homes)| homes.len() == 1);
    sole.filter_map(|(source, mut homes)| Some((source, homes.pop_first()?))).collect()
}

fn steps_of(occurrences: &[Occurrence], is_marked: bool) -> Vec<Step> {
    let step = |from: &Occurrence, end: i64| Step {
        slice_id: Some(from.slice_id),
        ts: from.ts,
        dur: end - from.ts,
        end,
        ..Step::default()
    };
    if is_marked {
        occurrences.iter().map(|marker| step(marker, marker.end)).collect()
    } else {
        occurrences.windows(2).map(|pair| step(&pair[0], pair[1].ts)).collect()
    }
}

/// The last step is followed by the usual pause, as the others are.
fn limit_of(steps: &[Step]) -> i64 {
    let mut pauses: Vec<_> = steps.windows(2).map(|pair| pair[1].ts - pair[0].end).collect();
    pauses.sort_unstable();
    let usual = pauses.get(pauses.len().saturating_sub(1) / 2).copied().unwrap_or(0);
    steps.last().map_or(i64::MIN, |last| last.end.saturating_add(usual))
}

fn rank(manifest: &Manifest, home: Home, series: Option<&Series>, is_marked: bool) -> Rank {
    let steps = series.map_or(Vec::new(), |series| steps_of(&series.occurrences, is_marked));
    Rank {
        number: stated_rank(manifest, home),
        source: home.0,
        process: home.1,
        track: series.map(|series| series.track),
        queue: None,
        limit: limit_of(&steps),
        work: Totals::default(),
        is_linked: false,
        delay: None,
        steps,
    }
}

/// Ranks that their files do not number are numbered in the order of those files, and then of their processes.
fn number(manifest: &Manifest, ranks: &mut [Rank]) {
    ranks.sort_by_cached_key(|rank| {
        let path = manifest.sources.get(rank.source.index()).map_or("", |source| &source.path);
        let pid = rank.process.map(|process| manifest.processes[process.index()].pid);
        (rank.number.is_none(), rank.number, natural_order(path), pid)
    });
    if ranks.len() > 1 && ranks.iter().all(|rank| rank.number.is_none()) {
        for (number, rank) in (0..).zip(ranks) {
            rank.number = Some(number);
        }
    }
}

/// The ranks with the steps that `name` marks. The steps have no GPU work yet.
pub fn find(capture: &Capture, lanes_by_gpu: &[Vec<usize>], name: Option<&str>) -> Result<Steps> {
    let manifest = capture.manifest();
    let mut series = name.map_or(Ok(BTreeMap::new()), |name| occurrences::by_process(capture, name))?;
    let is_marked = series.values().flat_map(|own| &own.occurrences).all(|own| own.is_range);
    series.retain(|_, own| is_marked || own.occurrences.len() > 1);
    let is_frames = series.values().any(|own| own.is_frames);

    // One process may mark the steps while another, or none that is known, launches their work.
    let mut queues = queues(capture, lanes_by_gpu)?;
    let sole_steppers = sole_homes(series.keys().copied());
    let sole_launchers = sole_homes(queues.values().copied().filter(|home| home.1.is_some()));
    for home in queues.values_mut().filter(|home| !series.contains_key(home)) {
        let launcher = if home.1.is_none() { sole_launchers.get(&home.0) } else { None };
        *home = sole_steppers.get(&home.0).or(launcher).copied().unwrap_or(*home);
    }

    let homes: BTreeSet<_> = series.keys().chain(queues.values()).copied().collect();
    let mut ranks: Vec<_> =
        homes.into_iter().map(|home| rank(manifest, home, series.get(&home), is_marked)).collect();
    number(manifest, &mut ranks);

    let by_home: HashMap<_, _> =
        (0_u32..).zip(&ranks).map(|(index, rank)| ((rank.source, rank.process), index)).collect();
    let sole_ranks = sole_homes(by_home.keys().copied());
    let only_rank = if ranks.len() == 1 { Some(0) } else { None };
    let rank_of = |track: TrackId| {
        let home = queues.get(&track).copied().unwrap_or_else(|| home_of(capture, track));
        let own = by_home.get(&home).or_else(|| by_home.get(sole_ranks.get(&home.0)?));
        own.copied().or(only_rank)
    };
    let rank_of_track: Vec<_> = manifest.track_ids().map(rank_of).collect();
    for queue in queues.keys() {
        if let Some(index) = rank_of_track[queue.index()] {
            ranks[index as usize].queue.get_or_insert(*queue);
        }
    }
    let name = if series.is_empty() { None } else { name.map(str::to_owned) };
    Ok(Steps { is_marked: is_marked && name.is_some(), name, is_frames, ranks, rank_of_track })
}
