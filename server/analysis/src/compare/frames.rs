//! What a run's frames come to: the share that was late, and the 95th percentile of their time.

use super::noise::Spread;
use super::run_summary::Series;
use super::tally::total_subject;
use tracedock_capture::{Capture, Result};
use tracedock_derive::{Derived, Frame, percentile};
use tracedock_shared::compare::Metric;

const PERCENT: u8 = 95;
/// With fewer frames, that percentile is the longest one's time.
const MIN_FRAMES: usize = 20;

/// One stall makes a run of frames late, so a run counts as one event, of its length.
fn late_share(frames: &[Frame]) -> Spread {
    let is_same_run = |a: &Frame, b: &Frame| a.process == b.process && a.jank.is_late() == b.jank.is_late();
    let runs = frames.chunk_by(is_same_run).filter(|run| run[0].jank.is_late());
    let (late, squares) = runs.fold((0.0, 0.0), |(late, squares), run| {
        (late + run.len() as f64, squares + (run.len() as f64).powi(2))
    });
    let percent_per_frame = 100.0 / frames.len() as f64;
    // As for any share, the doubt is gone where all frames are late.
    let variance = squares * (1.0 - late / frames.len() as f64);
    Spread::estimated(late * percent_per_frame, variance.max(1.0).sqrt() * percent_per_frame)
}

/// Its error is how far the value moves when its rank moves by the rank's own standard deviation.
fn high_percentile(frames: &[Frame]) -> Option<Spread> {
    let mut durations: Vec<_> = frames.iter().filter_map(|frame| frame.dur).collect();
    if durations.len() < MIN_FRAMES {
        return None;
    }
    durations.sort_unstable();
    let count = durations.len() as f64;
    let share = f64::from(PERCENT) / 100.0;
    let at = |sign: f64| {
        let rank = share * count + sign * (count * share * (1.0 - share)).sqrt();
        durations[(rank.round() as usize).clamp(1, durations.len()) - 1] as f64
    };
    Some(Spread::estimated(percentile(&durations, PERCENT)? as f64, (at(1.0) - at(-1.0)) / 2.0))
}

/// Over the frames of all apps.
pub fn totals(capture: &Capture, derived: &Derived) -> Result<Vec<Series>> {
    let mut frames = derived.frames(capture).iter().collect::<Result<Vec<_>>>()?;
    let Some(worst) = frames.iter().max_by_key(|frame| (frame.jank, frame.dur)) else {
        return Ok(Vec::new());
    };
    let place = capture.slice(worst.slice_id)?.map(|slice| capture.slices().place(slice)).transpose()?;
    frames.sort_by_key(|frame| (frame.process, frame.ts));
    let series = |metric, unit: &str, spread| {
        let (subject, label) = total_subject(metric);
        Series { subject, label, unit: unit.to_owned(), spread, place: place.clone(), operator: None }
    };
    let high = high_percentile(&frames).map(|spread| series(Metric::FrameP95, "ns", spread));
    Ok([series(Metric::LateFrames, "%", late_share(&frames))].into_iter().chain(high).collect())
}
