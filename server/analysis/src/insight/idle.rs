//! The longest times in which a GPU did nothing, and what all of them add up to by cause.

use super::names::tallies;
use super::part::{Part, times_of};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use tracedock_capture::gpu::{Explainer, Gap};
use tracedock_capture::*;
use tracedock_shared::TimeRange;
use tracedock_shared::insight::{IdleGap, Idleness, Named};

const RANKED: usize = 200;

pub fn idleness(capture: &Capture, range: Option<TimeRange>) -> Result<Idleness> {
    let manifest = capture.manifest();
    let tracks = manifest.track_ids().filter(|id| manifest.track(*id).content == Content::Idle);
    let part = Part { capture, times: times_of(range), tracks: tracks.map(|id| (id, false)).collect() };
    let mut longest = BinaryHeap::new();
    for track in part.tracks.keys() {
        part.visit(*track, |gap| {
            longest.push((Reverse(gap.dur), gap.ts, gap.lane));
            if longest.len() > RANKED {
                longest.pop();
            }
        })?;
    }
    let (mut slices, mut flows, mut explainer) =
        (capture.slices(), capture.flows(), Explainer::new(capture)?);
    let named = |slice: Slice| -> Result<_> {
        Ok(Named { label: capture.label(slice.name, slice.kind)?, place: capture.slices().place(slice)? })
    };
    let mut gaps = Vec::new();
    for (Reverse(dur), ts, lane) in longest.into_sorted_vec() {
        let Some(gap) = slices.last_from(lane, ts)? else { continue };
        let next = slices.after_gap(&gap)?;
        let why = explainer.explain(&Gap { ts, next })?;
        let origin = why.launch.map(|launch| flows.origin_of(&launch, &mut slices)).transpose()?;
        let is_backward = origin.as_ref().is_some_and(|origin| origin.forward.is_some());
        let mut range = origin.and_then(|mut origin| origin.markers.pop()).map(named).transpose()?;
        range
            .iter_mut()
            .filter(|_| is_backward)
            .for_each(|range| range.label.text.insert_str(0, "backward of "));
        gaps.push(IdleGap {
            gpu: format!(
                "GPU {}",
                manifest.gpu_number(manifest.track(capture.track_of(&gap)).owner).unwrap_or(0)
            ),
            dur,
            place: slices.place(gap)?,
            cause: why.cause.title().to_owned(),
            host: why.host.map(named).transpose()?,
            range,
            next: named(next)?,
        });
    }
    let mut causes = tallies(&part)?;
    causes.sort_unstable_by_key(|(key, tally)| (Reverse(tally.sum.total_dur), *key));
    let causes = causes.iter().map(|(_, tally)| tally.total(tally.sum.total_dur, &mut slices));
    Ok(Idleness { causes: causes.collect::<Result<_>>()?, gaps })
}
