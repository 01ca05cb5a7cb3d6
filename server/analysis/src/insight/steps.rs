//! The steps of each rank, as `derive` found them.

use crate::timeline::Titles;
use tracedock_capture::{Capture, Result, Role, SliceReader};
use tracedock_derive::{Step, Steps};
use tracedock_shared::Timestamp;
use tracedock_shared::compare::{Rank, StepTimes};
use tracedock_shared::insight::MeanStep;

const LISTED_STEPS: usize = 200;

/// A step goes by the number that the timeline shows in its marker, where it has one.
pub fn number_of(step: &Step, position: usize, slices: &mut SliceReader) -> Result<String> {
    match step.slice_id.map_or(Ok(None), |id| slices.by_id(id))? {
        Some(marker) if matches!(marker.role, Role::Step | Role::Iteration) => {
            let name = slices.capture().name(marker.name)?;
            Ok(name[name.trim_end_matches(|c: char| c.is_ascii_digit()).len()..].to_owned())
        }
        _ => Ok(position.to_string()),
    }
}

fn mean_time(steps: &[Step]) -> f64 {
    steps.iter().map(|step| step.wall_dur as f64).sum::<f64>() / steps.len() as f64
}

pub fn mean_step(capture: &Capture) -> Result<Option<MeanStep>> {
    let all = Steps::of(capture)?;
    let means = all.ranks.iter().filter(|rank| !rank.steps.is_empty()).map(|rank| MeanStep {
        count: rank.steps.len() as u64,
        dur: mean_time(&rank.steps),
        is_frame: all.is_frames,
    });
    Ok(means.max_by(|a, b| a.dur.total_cmp(&b.dur)))
}

/// Empty for a capture that repeats nothing.
pub fn ranks(capture: &Capture) -> Result<Vec<Rank>> {
    let mut slices = capture.slices();
    let mut ranks = Vec::new();
    for rank in Steps::of(capture)?.ranks.iter().filter(|rank| !rank.steps.is_empty()) {
        let mut steps = Vec::new();
        for (position, step) in rank.steps.iter().enumerate().take(LISTED_STEPS) {
            steps.push(StepTimes {
                number: number_of(step, position, &mut slices)?,
                ts: Timestamp(step.ts),
                end: Timestamp(step.end),
                wall_dur: step.wall_dur,
                compute: step.work.gpu_dur - step.work.comm_dur,
                collectives: step.work.comm_dur,
            });
        }
        ranks.push(Rank {
            title: capture.manifest().rank_title(rank),
            steps,
            step_count: rank.steps.len(),
            step_time: mean_time(&rank.steps),
            delay: rank.delay,
        });
    }
    Ok(ranks)
}
