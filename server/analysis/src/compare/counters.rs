//! What counters read in each step: those sampled over time, and those measured per draw or dispatch.

use super::tally::Tally;
use super::{Series, Spread};
use std::collections::BTreeMap;
use tracedock_capture::*;
use tracedock_shared::compare::{Metric, Subject, TOTAL};
use tracedock_shared::report::Evidence;

/// Its name, and its step.
type Draw = (String, u32);

pub const FRAME: &str = "Frame";
const MAX_SERIES: usize = 10_000;
/// What tables call a draw's own time.
const DRAW_TIMES: [&str; 4] = ["GPUTime", "GPU Duration", "Time", "gpu__time_duration.sum"];

/// For each sample, the sum of its values and their number.
type Sums = BTreeMap<u32, (f64, f64)>;

fn add(sums: &mut Sums, sample: u32, value: f64) {
    let (sum, count) = sums.entry(sample).or_default();
    (*sum, *count) = (*sum + value, *count + 1.0);
}

/// A step with no reading says nothing, and is not a zero.
fn series(subject: Subject, unit: &str, sums: &Sums, place: Option<Evidence>) -> Series {
    let values =
        sums.values().map(|(sum, count)| if subject.metric.is_time() { *sum } else { sum / count }).collect();
    Series {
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
            let sample = tally.cycle.step_at(id, ts).and_then(|step| tally.sample_of(step));
            sample.filter(|_| value.is_finite()).into_iter().for_each(|sample| add(sums, sample, value));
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
    let (capture, mut slices, mut draws) = (tally.capture, tally.capture.slices(), Vec::new());
    let (mut frames, mut turns) = (BTreeMap::new(), BTreeMap::new());
    for number in 0..capture.sample_count() {
        let draw = capture.sample(number)?;
        let name = capture.name(draw.name)?;
        if let Some(kernel) = draw.slice_id.map_or(Ok(None), |id| slices.by_id(id))? {
            let from = capture.flows().launch_of(&kernel, &mut slices)?.unwrap_or(kernel);
            draws.push(Some(capture.label(kernel.name, kernel.kind)?.text).zip(tally.sample_at(&from)));
            continue;
        }
        let in_frame =
            name.strip_prefix("Frame ").map(|rest| rest.split_once(", ").unwrap_or((rest, "Draw")));
        let next = frames.len() as u32;
        let (frame, name) =
            in_frame.map_or((0, name), |(frame, rest)| (*frames.entry(frame).or_insert(next), rest));
        let (name, turn) = (
            if name.is_empty() { "Draw" } else { name },
            turns.entry((frame, name)).and_modify(|turn| *turn += 1).or_insert(1),
        );
        draws.push(Some((if *turn == 1 { name.to_owned() } else { format!("{name} #{turn}") }, frame)));
    }
    Ok((draws, frames.len()))
}

/// With the number of frames. Where there is no timeline, the draws' own times are the GPU's time.
pub fn by_draw(tally: &Tally) -> Result<(Vec<Series>, Option<usize>)> {
    let (manifest, (draws, frames), mut all) = (tally.capture.manifest(), draws(tally)?, Vec::new());
    let mut needs_time = !manifest.lanes.iter().any(|lane| lane.kinds.has_gpu_work());
    for id in manifest.track_ids() {
        let (track, mut values) = (manifest.track(id), tally.capture.counter(id));
        let Content::Measurement(spec) = &track.content else { continue };
        let (counter, unit) = (track.name.as_deref().unwrap_or(""), spec.unit.as_deref().unwrap_or(""));
        let in_ns = [("ns", 1.0), ("us", 1e3), ("µs", 1e3), ("ms", 1e6), ("s", 1e9)]
            .into_iter()
            .find(|(known, _)| *known == unit);
        let in_ns = in_ns
            .map(|(_, factor)| factor)
            .filter(|_| DRAW_TIMES.contains(&counter) && std::mem::take(&mut needs_time));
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
