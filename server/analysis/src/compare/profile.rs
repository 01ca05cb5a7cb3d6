//! Reduces a capture to what each thing in it takes per step.

use super::cycle::{Cycle, candidates};
use super::tally::{Place, Tally};
use super::{Spread, counters, facts};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use tracedock_capture::gpu::Work;
use tracedock_capture::*;
use tracedock_shared::Timestamp;
use tracedock_shared::compare::{Metric, Rank, Run, StepTimes, Subject};
use tracedock_shared::report::Evidence;
use tracedock_shared::text::shortened;

const LISTED_STEPS: usize = 200;
/// Calls in which the host only waits for the GPU.
const WAITS: [&str; 6] =
    ["Synchronize", "clFinish", "clWaitForEvents", "hsa_signal_wait", "vkWaitForFences", "WaitIdle"];

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Series {
    pub subject: Subject,
    pub label: String,
    pub unit: String,
    pub spread: Spread,
    pub place: Option<Evidence>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Profile {
    pub run: Run,
    /// What else could be the step.
    pub repeated: Vec<String>,
    pub series: Vec<Series>,
    /// Device, driver and clocks.
    pub facts: BTreeMap<String, String>,
    /// Why the capture cannot be trusted.
    pub fault: Option<String>,
    /// The share of GPU time before the first step and after the last.
    pub outside_share: f64,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct StepChoice {
    /// Absent to find it.
    pub step: Option<String>,
    /// Leaves out the host's calls, of which there can be very many.
    pub skips_calls: bool,
}

/// The step to measure all by again, where they have found different ones but share one. It is an error if one lacks
/// the step that was asked for.
pub fn other_step(profiles: &[Profile], asked: Option<&String>) -> Result<Option<String>, String> {
    if let Some(asked) = asked {
        let Some(Profile { run, repeated, .. }) =
            profiles.iter().find(|profile| profile.run.step.as_ref() != Some(asked))
        else {
            return Ok(None);
        };
        let hint = repeated
            .first()
            .map_or(String::new(), |found| format!(" It does repeat {:?}.", shortened(found, 100)));
        return Err(format!(
            "{} has no range, call or kernel named {asked:?} to be its step.{hint}",
            run.name
        ));
    }
    let is_shared = |name: &&String| profiles.iter().all(|profile| profile.repeated.contains(name));
    let shared = profiles.first().and_then(|first| first.repeated.iter().find(is_shared));
    Ok(shared
        .filter(|shared| profiles.iter().any(|profile| profile.run.step.as_ref() != Some(shared)))
        .cloned())
}

/// Visits each kernel, copy and render stage with the idle time before it, and with its launch.
fn each_work(
    capture: &Capture,
    mut visit: impl FnMut(&Slice, i64, Option<Slice>) -> Result<()>,
) -> Result<()> {
    let (mut slices, mut flows) = (capture.slices(), capture.flows());
    for gpu in capture.manifest().gpu_ids() {
        let (mut all, mut busy_until) = (Work::new(capture, gpu, ALL_TIME)?, None::<i64>);
        while let Some(work) = all.next_slice()? {
            let idle = busy_until.map_or(0, |end| work.ts.saturating_sub(end).max(0));
            busy_until = busy_until.max(Some(work.end()));
            visit(&work, idle, flows.launch_of(&work, &mut slices)?)?;
        }
    }
    Ok(())
}

/// Work belongs to the step and the ranges of its launch. Returns the share of its time that is in no step.
fn add_gpu(tally: &mut Tally) -> Result<f64> {
    let (mut slices, mut flows, mut time) = (tally.capture.slices(), tally.capture.flows(), [0.0; 2]);
    each_work(tally.capture, |work, idle, launch| {
        let sample = tally.sample_at(launch.as_ref().unwrap_or(work));
        time[usize::from(sample.is_none())] += work.dur as f64;
        let Some(sample) = sample else { return Ok(()) };
        let origin = launch.map(|launch| flows.origin_of(&launch, &mut slices)).transpose()?;
        let path = tally.path(origin.as_ref().map_or(&[], |origin| &origin.markers))?;
        let (own, everywhere) =
            (Place::Node(tally.node(path.last().copied(), work)), Place::Everywhere(work.name, work.kind));
        for place in path.into_iter().map(Place::Node).chain([Place::Total]) {
            tally.add(place, Metric::GpuTime, sample, work.dur, Some(work));
            tally.add(place, Metric::IdleTime, sample, idle, None);
        }
        tally.add(own, Metric::GpuTime, sample, work.dur, Some(work));
        tally.add(own, Metric::Count, sample, 1, Some(work));
        tally.add(everywhere, Metric::GpuTime, sample, work.dur, Some(work));
        Ok(())
    })?;
    Ok(time[1] / (time[0] + time[1]).max(1.0))
}

/// A range has its whole time and a call its own. The host's total is the step's time less its waits for the GPU.
fn add_host(tally: &mut Tally, skips_calls: bool) -> Result<()> {
    let (capture, cycle, manifest, mut slices) =
        (tally.capture, tally.cycle, tally.capture.manifest(), tally.capture.slices());
    let has_gpu_work = manifest.lanes.iter().any(|lane| lane.kinds.has_gpu_work());
    let has_host_total = has_gpu_work && cycle.is_marked;
    for (number, rank) in cycle.ranks.iter().enumerate().filter(|_| manifest.bounds.is_some()) {
        for (index, step) in rank.steps.iter().enumerate() {
            let Some(sample) = tally.sample_of((number, index)) else { continue };
            for metric in [Metric::StepTime].into_iter().chain(has_host_total.then_some(Metric::HostTime)) {
                tally.add(Place::Total, metric, sample, step.end - step.start, None);
            }
        }
    }
    let mut is_wait = foldhash::HashMap::default();
    for &lane in capture.slice_lanes() {
        let (Lane { track, kinds, .. }, rows) = (&manifest.lanes[lane], manifest.lanes[lane].rows());
        let is_wanted = !skips_calls || kinds.contains(SliceKind::Marker) || kinds.contains(SliceKind::Api);
        let is_steps_thread = has_host_total && cycle.ranks.iter().any(|rank| rank.track == *track);
        for row in (0..rows).filter(|_| is_wanted && !matches!(manifest.track(*track).owner, Owner::Gpu(_))) {
            let slice = slices.at(lane, row)?;
            let Some(sample) =
                tally.sample_at(&slice).filter(|_| !slice.unended && !slice.kind.is_gpu_work())
            else {
                continue;
            };
            if is_steps_thread && slice.kind == SliceKind::Api {
                let name = capture.name(slice.name)?;
                let is_within = cycle
                    .step_at(*track, slice.ts)
                    .is_some_and(|(rank, step)| slice.end() <= cycle.ranks[rank].steps[step].end);
                if *is_wait.entry(slice.name).or_insert_with(|| WAITS.iter().any(|wait| name.contains(wait)))
                    && is_within
                {
                    tally.add(Place::Total, Metric::HostTime, sample, -slice.self_dur, None);
                }
            }
            let is_marker = slice.kind == SliceKind::Marker;
            if if is_marker { cycle.is_outer(capture, &slice)? } else { skips_calls } {
                continue;
            }
            let mut around = slices.markers_around(&slice)?;
            around.retain(|marker| {
                !is_marker || marker.dur > slice.dur || (marker.dur == slice.dur && marker.id < slice.id)
            });
            let parent = tally.path(&around)?.pop();
            let own = Place::Node(tally.node(parent, &slice));
            tally.add(
                own,
                Metric::HostTime,
                sample,
                if is_marker { slice.dur } else { slice.self_dur },
                Some(&slice),
            );
            tally.add(own, Metric::Count, sample, 1, Some(&slice));
        }
    }
    Ok(())
}

pub fn profile(capture: &Capture, choice: &StepChoice) -> Result<Profile> {
    let repeated = candidates(capture)?;
    let cycle = Cycle::new(capture, choice.step.as_ref().or(repeated.first()).map(String::as_str))?;
    let mut tally = Tally::new(capture, &cycle);
    let outside_share = add_gpu(&mut tally)?;
    add_host(&mut tally, choice.skips_calls)?;
    let (mut series, steps) =
        (counters::over_time(&tally)?, cycle.ranks.first().map_or(&[][..], |rank| &rank.steps));
    let (by_draw, frames) = counters::by_draw(&tally)?;
    series.extend(tally.finish()?.into_iter().chain(by_draw));
    let run = Run {
        step: cycle.name.clone().or(frames.map(|_| counters::FRAME.to_owned())),
        step_count: frames.unwrap_or(steps.len()),
        step_starts: steps
            .iter()
            .take(LISTED_STEPS)
            .map(|step| Timestamp(step.start))
            .filter(|_| capture.manifest().bounds.is_some())
            .collect(),
        ..Run::default()
    };
    Ok(Profile { run, repeated, series, facts: facts::of(capture), fault: None, outside_share })
}

/// Each rank's first steps. Empty for a capture that repeats nothing.
pub fn ranks(capture: &Capture) -> Result<Vec<Rank>> {
    let (manifest, cycle) =
        (capture.manifest(), Cycle::new(capture, candidates(capture)?.first().map(String::as_str))?);
    let describe = |rank: &super::cycle::Rank| {
        let (track, steps) = (manifest.track(rank.track), rank.steps.iter().take(LISTED_STEPS));
        let process = manifest
            .process_of(track.owner)
            .map(|process| format!("Process {}", manifest.processes[process.index()].pid));
        Rank {
            title: process.unwrap_or_else(|| manifest.full_track_title(rank.track))
                + &manifest.source_label(track.source),
            steps: steps
                .map(|step| StepTimes {
                    ts: Timestamp(step.start),
                    dur: step.end - step.start,
                    compute: 0,
                    collectives: 0,
                })
                .collect(),
        }
    };
    let mut ranks: Vec<_> = cycle.ranks.iter().filter(|_| cycle.name.is_some()).map(describe).collect();
    each_work(capture, |work, _, launch| {
        let (from, name) = (launch.unwrap_or(*work), capture.name(work.name)?);
        let step = cycle
            .step_at(capture.track_of(&from), from.ts)
            .and_then(|(rank, step)| ranks.get_mut(rank)?.steps.get_mut(step));
        if let Some(step) = step {
            let time = if name.contains("nccl") || name.contains("rccl") {
                &mut step.collectives
            } else {
                &mut step.compute
            };
            *time = time.saturating_add(work.dur);
        }
        Ok(())
    })?;
    Ok(ranks)
}
