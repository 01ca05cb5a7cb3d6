//! Finds the marker that a program repeats: its training step, iteration or frame.

use std::collections::BTreeMap;
use tracedock_capture::*;

const PYTORCH_STEP: &str = "ProfilerStep";
const MIN_STEPS: i64 = 3;

/// `ProfilerStep#12` and `ProfilerStep#13` are of one family.
pub fn family(name: &str) -> &str {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    if stem.len() == name.len() || stem.is_empty() {
        name
    } else {
        stem.trim_end_matches(['#', ' ', '_', '-', ':', '='])
    }
}

/// PyTorch's steps if there are any; else, of the families that come at least three times, the one that
/// covers the most time.
pub fn step_family(capture: &Capture) -> Result<Option<String>> {
    let mut totals = BTreeMap::<&str, (i64, i64)>::new();
    for track in capture.manifest().track_ids() {
        for summary in
            capture.name_summaries(track)?.iter().filter(|summary| summary.kind == SliceKind::Marker)
        {
            let (count, time) = totals.entry(family(capture.name(summary.name)?)).or_default();
            (*count, *time) = (*count + summary.count, time.saturating_add(summary.total_dur));
        }
    }
    let repeated = totals
        .into_iter()
        .filter(|(name, (count, time))| *name == PYTORCH_STEP || (*count >= MIN_STEPS && *time > 0));
    Ok(repeated
        .max_by_key(|(name, (_, time))| (*name == PYTORCH_STEP, *time))
        .map(|(name, _)| name.to_owned()))
}

/// The ended markers of a family, by track and time.
pub fn steps(capture: &Capture, wanted: &str) -> Result<Vec<Slice>> {
    let (manifest, mut slices, mut steps) = (capture.manifest(), capture.slices(), Vec::new());
    let repeated = manifest.tracks.iter().filter(|track| matches!(track.content, Content::Ranges(_)));
    for lane in repeated.flat_map(|track| track.lanes.clone()) {
        for row in 0..manifest.lanes[lane].rows() {
            let marker = slices.at(lane, row)?;
            if !marker.unended && family(capture.name(marker.name)?) == wanted {
                steps.push(slices.original(marker)?);
            }
        }
    }
    steps.sort_by_key(|step| (capture.track_of(step), step.ts));
    Ok(steps)
}
