//! Reduces a capture to its summary. The steps and their totals come from `derive`; the rows are added up here.

use super::noise::{Spread, mean};
use super::run_summary::{RunSummary, Series, StepChoice};
use super::tally::{Place, Tally, total_subject};
use super::{counters, facts};
use crate::insight::step_number;
use std::collections::BTreeSet;
use std::hash::{Hash, Hasher};
use tracedock_capture::{ALL_TIME, Capture, Owner, Result, Role, Slice, SliceKind};
use tracedock_derive::{
    Attributor, Derived, Rank, StepRef, Steps, Work, lanes_by_gpu, operator_around, steps_by,
    whole_capture_as_step,
};
use tracedock_shared::Timestamp;
use tracedock_shared::compare::{Metric, Run};

const LISTED_STEPS: usize = 200;
const WAITING: [Role; 2] = [Role::Wait, Role::BlockingCopy];

fn add_totals(tally: &mut Tally) -> Result<()> {
    let capture = tally.capture;
    let steps = tally.steps;
    if capture.manifest().bounds.is_none() {
        return Ok(());
    }
    let mut slices = capture.slices();
    for (index, rank) in steps.ranks.iter().enumerate() {
        for (number, step) in rank.steps.iter().enumerate() {
            let at = StepRef { rank: index, step: number };
            let marker = step.slice_id.map_or(Ok(None), |id| slices.by_id(id))?;
            tally.add(Place::Total, Metric::StepTime, at, step.wall_dur).saw(marker, step.wall_dur);
            if rank.work.count == 0 {
                continue;
            }
            let gpu_time = tally.add(Place::Total, Metric::GpuTime, at, step.work.gpu_dur);
            gpu_time.saw(marker, step.work.gpu_dur);
            gpu_time.in_collectives += step.work.comm_dur as f64;
            tally.add(Place::Total, Metric::IdleTime, at, 0);
            if steps.is_marked {
                tally.add(Place::Total, Metric::HostTime, at, step.dur);
            }
        }
    }
    Ok(())
}

/// Work belongs to the step and the ranges of its launch, and so does the idle time before it.
fn add_gpu_rows(tally: &mut Tally) -> Result<()> {
    let capture = tally.capture;
    let mut slices = capture.slices();
    let mut flows = capture.flows();
    for lanes in lanes_by_gpu(capture) {
        let mut all = Work::new(capture, &lanes, ALL_TIME)?;
        let mut attributor = Attributor::new(capture, tally.steps, &lanes)?;
        let mut busy_until = None;
        while let Some(work) = all.next_slice()? {
            let idle = busy_until.map_or(0, |end| work.ts.saturating_sub(end).max(0));
            busy_until = busy_until.max(Some(work.end()));
            let attribution = attributor.attribute(&work)?;
            let Some(at) = attribution.step else { continue };
            let origin =
                attribution.launch.map(|launch| flows.origin_of(&launch, &mut slices)).transpose()?;
            let ranges = tally.path(origin.as_ref().map_or(&[], |origin| &origin.markers))?;
            let own = Place::Node(tally.node(ranges.last().copied(), &work));
            let ranges = ranges.iter().map(|node| Place::Node(*node));
            let operator =
                attribution.launch.map_or(Ok(None), |launch| operator_around(&launch, &mut slices))?;
            let operator_name = operator.and_then(|operator| operator.name);
            let mut of_operator = [None; 2];
            if let Some(operator) = operator {
                let shapes = capture.attributes(&operator)?.shapes;
                of_operator[0] = Some(Place::Operator(operator.name, None));
                of_operator[1] = shapes.map(|shapes| Place::Operator(operator.name, Some(shapes)));
            }
            let of_work = [own, Place::Everywhere(work.name, work.kind)];
            for place in ranges.clone().chain(of_work).chain(of_operator.into_iter().flatten()) {
                let sums = tally.add(place, Metric::GpuTime, at, work.dur);
                sums.saw_work(work, if of_work.contains(&place) { operator_name } else { None });
                if work.role == Role::Collective {
                    sums.in_collectives += work.dur as f64;
                }
            }
            for place in ranges.chain([Place::Total]) {
                tally.add(place, Metric::IdleTime, at, idle);
            }
            tally.add(own, Metric::Count, at, 1).saw_work(work, operator_name);
        }
    }
    Ok(())
}

/// The host's total is the time of the step's marker, less that in which its thread waited for the GPU.
fn subtract_wait(tally: &mut Tally, call: &Slice, at: StepRef) {
    let rank = &tally.steps.ranks[at.rank];
    let step = &rank.steps[at.step];
    let has_host_total = tally.steps.is_marked && rank.work.count > 0;
    if has_host_total && rank.track == Some(tally.capture.track_of(call)) && call.end() <= step.ts + step.dur
    {
        tally.add(Place::Total, Metric::HostTime, at, -call.self_dur);
    }
}

/// A range has its whole time, and a call its own.
fn add_host_rows(tally: &mut Tally, skips_calls: bool) -> Result<()> {
    let capture = tally.capture;
    let manifest = capture.manifest();
    let mut slices = capture.slices();
    for &index in capture.slice_lanes() {
        let lane = &manifest.lanes[index];
        let is_needed =
            lane.kinds.contains(SliceKind::Marker) || WAITING.iter().any(|role| lane.roles.contains(*role));
        if matches!(manifest.track(lane.track).owner, Owner::Gpu(_)) || (skips_calls && !is_needed) {
            continue;
        }
        for row in 0..lane.rows() {
            let slice = slices.at(index, row)?;
            // Frames are named by tokens, which no two runs share.
            if slice.unended || slice.kind.is_gpu_work() || slice.role.is_in_frame_timeline() {
                continue;
            }
            let Some(at) = tally.steps.step_of(capture, &slice) else { continue };
            if WAITING.contains(&slice.role) {
                subtract_wait(tally, &slice, at);
            }
            let is_marker = slice.kind == SliceKind::Marker;
            let is_skipped = match slice.kind {
                SliceKind::Marker => tally.holds_steps(&slice)?,
                _ => skips_calls || slice.role == Role::Step,
            };
            if is_skipped {
                continue;
            }
            let mut around = slices.markers_around(&slice)?;
            if is_marker {
                around.retain(|marker| {
                    marker.dur > slice.dur || (marker.dur == slice.dur && marker.id < slice.id)
                });
            }
            let parent = tally.path(&around)?.pop();
            let own = Place::Node(tally.node(parent, &slice));
            let time = if is_marker { slice.dur } else { slice.self_dur };
            tally.add(own, Metric::HostTime, at, time).saw(Some(slice), slice.dur);
            tally.add(own, Metric::Count, at, 1).saw(Some(slice), slice.dur);
        }
    }
    Ok(())
}

/// On the GPU that holds most.
fn peak_memory(capture: &Capture, derived: &Derived) -> Result<Option<Series>> {
    let summaries = derived.memory_summaries(capture).iter().collect::<Result<Vec<_>>>()?;
    let (subject, label) = total_subject(Metric::PeakMemory);
    Ok(summaries.iter().map(|memory| memory.peak_bytes).max().map(|peak| Series {
        subject,
        label,
        unit: "bytes".to_owned(),
        spread: Spread::exact(peak as f64),
        place: None,
        operator: None,
    }))
}

fn outside_gpu_time(rank: &Rank) -> f64 {
    rank.work.gpu_dur as f64 - rank.steps.iter().map(|step| step.work.gpu_dur as f64).sum::<f64>()
}

fn unmarked_step_size(steps: &Steps) -> Option<f64> {
    if steps.name.is_none() || steps.is_marked || steps.is_frames {
        return None;
    }
    Some(mean(steps.ranks.iter().flat_map(|rank| &rank.steps).map(|step| step.work.count as f64)))
}

fn mean_pause(rank: &Rank) -> f64 {
    let pauses = rank.steps.windows(2).map(|pair| (pair[1].ts - pair[0].end).max(0) as f64);
    mean(pauses)
}

/// On the rank that computes most.
fn compute(steps: &Steps) -> Spread {
    let of_rank = |rank: &Rank| {
        let times = rank.steps.iter().map(|step| (step.work.gpu_dur - step.work.comm_dur) as f64);
        Spread::of(times.collect(), rank.steps.len())
    };
    steps.ranks.iter().map(of_rank).max_by(|a, b| a.per_step().total_cmp(&b.per_step())).unwrap_or_default()
}

fn waits(capture: &Capture) -> Result<BTreeSet<String>> {
    let manifest = capture.manifest();
    let mut names = BTreeSet::new();
    for track in manifest.track_ids() {
        if manifest.lanes_of(track).iter().any(|lane| lane.kinds.contains(SliceKind::Api)) {
            for summary in capture.name_summaries(track)?.iter().filter(|own| WAITING.contains(&own.role)) {
                names.insert(capture.name(summary.name)?.to_owned());
            }
        }
    }
    Ok(names)
}

fn fingerprint(capture: &Capture, series: &[Series]) -> u64 {
    let manifest = capture.manifest();
    let mut hasher = xxhash_rust::xxh3::Xxh3::new();
    manifest.bounds.map(|bounds| (bounds.start, bounds.end)).hash(&mut hasher);
    for process in &manifest.processes {
        process.pid.hash(&mut hasher);
    }
    for series in series {
        (&series.subject, series.spread.per_step().to_bits()).hash(&mut hasher);
    }
    hasher.finish()
}

pub fn summarise(capture: &Capture, choice: &StepChoice) -> Result<RunSummary> {
    let derived = Derived::of(capture)?;
    let mut steps = match choice.step.as_deref() {
        Some(name) if Some(name) != derived.step_name() => steps_by(capture, name)?,
        _ => Steps::of(capture)?,
    };
    if steps.name.is_none() {
        steps = whole_capture_as_step(capture)?;
    }
    let mut tally = Tally::new(capture, &steps);
    add_totals(&mut tally)?;
    add_gpu_rows(&mut tally)?;
    add_host_rows(&mut tally, choice.skips_calls)?;
    let mut series = counters::over_time(&tally)?;
    let (by_draw, frames) = counters::by_draw(&tally)?;
    series.extend(tally.finish()?);
    series.extend(by_draw);
    // Under counters kernels run one at a time, so only their own times are the program's.
    let is_serialised = derived.is_serialised(capture)?;
    let of_profiler = [Metric::StepTime, Metric::HostTime, Metric::IdleTime];
    series.retain(|own| !(is_serialised && of_profiler.contains(&own.subject.metric)));
    series.extend(peak_memory(capture, &derived)?);
    series.extend(super::frames::totals(capture, &derived)?);

    let first_rank =
        steps.ranks.iter().find(|rank| !rank.steps.is_empty() && capture.manifest().bounds.is_some());
    let first_steps = first_rank.into_iter().flat_map(|rank| &rank.steps).take(LISTED_STEPS);
    let most = |value: fn(&Rank) -> f64| steps.ranks.iter().map(value).fold(0.0, f64::max);
    let step_count = match frames {
        Some(frames) if steps.name.is_none() => frames,
        _ => steps.ranks.iter().map(|rank| rank.steps.len()).max().unwrap_or(0),
    };
    Ok(RunSummary {
        compute: compute(&steps),
        run: Run {
            step: steps.name.clone().or(frames.map(|_| counters::FRAME.to_owned())),
            step_count,
            rank_count: steps.ranks.len(),
            step_numbers: (first_steps.clone().enumerate())
                .map(|(position, step)| step_number(step, position, &mut capture.slices()))
                .collect::<Result<_>>()?,
            step_starts: first_steps.map(|step| Timestamp(step.ts)).collect(),
            ..Run::default()
        },
        repeated: derived.step_candidates,
        facts: facts::of(capture),
        trust: Default::default(),
        outside_gpu_time: most(outside_gpu_time),
        // Between frames an app waits for the display or the user.
        pause: if steps.is_frames || is_serialised { 0.0 } else { most(mean_pause) },
        is_linked: steps.ranks.iter().all(|rank| rank.is_linked),
        unmarked_step_size: unmarked_step_size(&steps),
        waits: waits(capture)?,
        fingerprint: fingerprint(capture, &series),
        series,
    })
}
