//! What counters read in each step: those sampled over time, and those measured per draw or dispatch.

use super::noise::Spread;
use super::run_summary::Series;
use super::tally::Tally;
use crate::timeline::{Labels, Titles};
use std::collections::BTreeMap;
use tracedock_capture::{Content, CounterRole, Owner, Result};
use tracedock_derive::{Passes, StepRef};
use tracedock_shared::compare::{Metric, Subject, TOTAL};
use tracedock_shared::report::Evidence;

/// A rank, and a group of its steps.
type Sample = (usize, u32);
/// Its name, and its step.
type Draw = (String, Sample);

pub const FRAME: &str = "Frame";
const MAX_SERIES: usize = 10_000;

/// For each sample, the sum of its values and their number.
type Sums = BTreeMap<Sample, (f64, f64)>;

fn add(sums: &mut Sums, sample: Sample, value: f64) {
    let (sum, count) = sums.entry(sample).or_default();
    (*sum, *count) = (*sum + value, *count + 1.0);
}

/// A step with no reading says nothing, and is not a zero.
fn series(subject: Subject, unit: &str, sums: &Sums, place: Option<Evidence>) -> Series {
    let values =
        sums.values().map(|(sum, count)| if subject.metric.is_time() { *sum } else { sum / count }).collect();
    Series {
        operator: None,
        label: subject.name.clone(),
        subject,
        unit: unit.to_owned(),
        spread: Spread::of(values, sums.len()),
        place,
    }
}

fn subject(kind: &str, path: &[&str], metric: Metric) -> Subject {
    let path: Vec<_> = path.iter().map(|part| (*part).to_owned()).collect();
    Subject {
        kind: kind.to_owned(),
        name: path.last().cloned().unwrap_or_else(|| metric.title().to_owned()),
        path,
        metric,
    }
}

/// Counters of one name in several processes or ranks count as one.
pub fn over_time(tally: &Tally) -> Result<Vec<Series>> {
    let (manifest, mut by_name) = (tally.capture.manifest(), BTreeMap::new());
    for id in manifest.track_ids() {
        let (track, mut readings) = (manifest.track(id), tally.capture.counter(id));
        let Content::Counter(spec) = &track.content else { continue };
        let name = if let Owner::Thread(_) = track.owner {
            track.name.clone().unwrap_or_default()
        } else {
            manifest.full_track_title(id)
        };
        let (_, _, sums) =
            by_name.entry(name).or_insert((spec.unit.as_deref().unwrap_or(""), &track.key, Sums::new()));
        for row in 0..readings.rows() {
            let (ts, value) = readings.at(row)?;
            if let Some(rank) = tally.steps.rank_of(id)
                && let Some(step) = tally.steps.ranks[rank].step_at(ts)
                && value.is_finite()
            {
                add(sums, (rank, tally.sample_of(StepRef { rank, step })), value);
            }
        }
    }
    let read = by_name.iter().filter(|(_, (_, _, sums))| !sums.is_empty()).take(MAX_SERIES);
    let place = |key: &String| Some(Evidence { track_key: Some(key.clone()), ..Evidence::default() });
    Ok(read
        .map(|(name, (unit, key, sums))| {
            series(subject("counter", &[name], Metric::Value), unit, sums, place(key))
        })
        .collect())
}

/// Each draw's name and sample, and the number of frames where the draws name theirs.
fn draws(tally: &Tally) -> Result<(Vec<Option<Draw>>, usize)> {
    let capture = tally.capture;
    let mut slices = capture.slices();
    let mut draws = Vec::new();
    let mut frames = BTreeMap::new();
    let mut counts = BTreeMap::new();
    let passes = Passes::of(capture)?;
    for number in 0..capture.sample_count() {
        if passes.is_repeat(number) {
            draws.push(None);
            continue;
        }
        let draw = capture.sample(number)?;
        if let Some(kernel) = passes.slice_id(capture, number)?.map_or(Ok(None), |id| slices.by_id(id))? {
            let from = capture.flows().launch_of(&kernel, &mut slices)?.unwrap_or(kernel);
            let name = capture.label(kernel.name, kernel.kind)?.text;
            draws.push(tally.steps.step_of(capture, &from).map(|at| (name, (at.rank, tally.sample_of(at)))));
            continue;
        }
        let next = frames.len() as u32;
        let frame = draw.frame.map_or(0, |frame| *frames.entry(frame).or_insert(next));
        let name = capture.name(draw.name_in_frame)?;
        let name = if name.is_empty() { "Draw" } else { name };
        let index = counts.entry((frame, name)).and_modify(|index| *index += 1).or_insert(1);
        let name = if *index == 1 { name.to_owned() } else { format!("{name} #{index}") };
        draws.push(Some((name, (0, frame))));
    }
    let original = |number| passes.samples_of(number).next().and_then(|first| draws[first as usize].clone());
    Ok(((0..capture.sample_count()).map(original).collect(), frames.len()))
}

/// With the number of frames. Where there is no timeline, the draws' own times are the GPU's time.
pub fn by_draw(tally: &Tally) -> Result<(Vec<Series>, Option<usize>)> {
    let (manifest, (draws, frames), mut all) = (tally.capture.manifest(), draws(tally)?, Vec::new());
    let mut needs_time = !manifest.lanes.iter().any(|lane| lane.kinds.has_gpu_work());
    for id in manifest.track_ids() {
        let (track, mut values) = (manifest.track(id), tally.capture.counter(id));
        let Content::Measurement(spec) = &track.content else { continue };
        let (counter, unit) = (track.name.as_deref().unwrap_or(""), spec.unit.as_deref().unwrap_or(""));
        let in_ns = spec.ns_per_unit();
        let is_gpu_time = needs_time && in_ns.is_some() && spec.role == Some(CounterRole::Duration);
        needs_time &= !is_gpu_time;
        let in_ns = if is_gpu_time { in_ns } else { None };
        let (mut by_name, mut total) = (BTreeMap::<&str, (i64, Sums)>::new(), Sums::new());
        for row in 0..values.rows() {
            let (number, value) = values.at(row)?;
            if let Some(Some((name, sample))) = draws.get(number as usize).filter(|_| value.is_finite()) {
                let value = value * in_ns.unwrap_or(1.0);
                add(&mut by_name.entry(name).or_insert((number, Sums::new())).1, *sample, value);
                add(&mut total, *sample, value);
            }
        }
        if in_ns.is_some() && !total.is_empty() {
            all.push(series(subject(TOTAL, &[], Metric::GpuTime), "ns", &total, None));
        }
        for (name, (number, sums)) in by_name.iter().take(if in_ns.is_some() {
            MAX_SERIES
        } else {
            MAX_SERIES.saturating_sub(all.len())
        }) {
            let place = Some(Evidence {
                track_key: Some(track.key.clone()),
                sample: Some(*number),
                ..Evidence::default()
            });
            all.push(match in_ns {
                Some(_) => series(subject("draw", &[name], Metric::GpuTime), "ns", sums, place),
                None => series(subject("draw", &[name, counter], Metric::Value), unit, sums, place),
            });
        }
    }
    Ok((all, Some(frames).filter(|frames| *frames > 0)))
}
