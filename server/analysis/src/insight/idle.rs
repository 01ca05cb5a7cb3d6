//! The longest times in which a GPU did nothing, and what all of them add up to by cause.

use super::names::name_totals;
use super::scoped::{ScopedSlices, times_of};
use crate::timeline::{Labels, Titles, gap_title};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use tracedock_capture::{Capture, Content, Result, Slice};
use tracedock_derive::{Derived, Explainer, Gap};
use tracedock_shared::TimeRange;
use tracedock_shared::insight::{IdleGap, Idleness, Label, Named, Total};
use tracedock_shared::report::Evidence;

const RANKED: usize = 200;

pub fn idleness(capture: &Capture, range: Option<TimeRange>) -> Result<Idleness> {
    let manifest = capture.manifest();
    let tracks = manifest.track_ids().filter(|id| manifest.track(*id).content == Content::Idle);
    let scoped =
        ScopedSlices { capture, times: times_of(range), tracks: tracks.map(|id| (id, false)).collect() };
    let mut longest = BinaryHeap::new();
    for track in scoped.tracks.keys() {
        scoped.visit(*track, |gap| {
            longest.push((Reverse(gap.dur), gap.ts, gap.lane));
            if longest.len() > RANKED {
                longest.pop();
            }
        })?;
    }
    let mut slices = capture.slices();
    let mut flows = capture.flows();
    let mut explainer = Explainer::new(capture);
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
        if let Some(range) = &mut range
            && is_backward
        {
            range.label.text.insert_str(0, "backward of ");
        }
        let track = manifest.track(capture.track_of(&gap));
        gaps.push(IdleGap {
            gpu: format!(
                "GPU {}{}",
                manifest.gpu_number(track.owner).unwrap_or(0),
                manifest.source_label(track.source)
            ),
            dur,
            place: slices.place(gap)?,
            cause: gap_title(Some(why.cause)).to_owned(),
            host: why.mostly.map(named).transpose()?,
            range,
            next: named(next)?,
        });
    }
    let mut causes = name_totals(&scoped)?;
    causes.sort_unstable_by_key(|(key, total)| (Reverse(total.sum.total_dur), *key));
    let causes = causes.iter().map(|(_, total)| {
        Ok(Total {
            label: capture.gap_label(total.sum.name)?,
            ..total.total(total.sum.total_dur, &mut slices)?
        })
    });
    Ok(Idleness { causes: causes.collect::<Result<_>>()?, outside: outside_work(capture, range)?, gaps })
}

/// The times before each GPU's first work and after its last, which are no gaps but are idle all the same.
fn outside_work(capture: &Capture, range: Option<TimeRange>) -> Result<Vec<Total>> {
    let manifest = capture.manifest();
    let scope = range.or(manifest.bounds).unwrap_or_default();
    let mut totals = ["Before the first work", "After the last work"].map(|text| Total {
        label: Label { text: text.to_owned(), ..Label::default() },
        count: 0,
        dur: 0,
        place: None,
    });
    for device in Derived::of(capture)?.devices {
        let Some(activity) = device.activity else { continue };
        let span = TimeRange::new(device.leftover.unwrap_or(activity).start, activity.end());
        let outside = [(scope.start, span.start.min(scope.end)), (span.end.max(scope.start), scope.end)];
        for (total, (start, end)) in totals.iter_mut().zip(outside).filter(|(_, (start, end))| start < end) {
            total.count += 1;
            total.dur = total.dur.saturating_add(end.0 - start.0);
            total.place.get_or_insert(Evidence {
                ts: Some(start),
                dur: Some(end.0 - start.0),
                ..Evidence::default()
            });
        }
    }
    Ok(totals.into_iter().filter(|total| total.count > 0).collect())
}
