//! The events that one slice leads to: through flows, through nesting, and along its lane.

use super::labels::Labels;
use tracedock_capture::{Capture, Content, Result, Role, Slice, SliceKind};
use tracedock_derive::{Derived, Explainer, Gap, operator_around};
use tracedock_shared::Timestamp;
use tracedock_shared::timeline::{RelatedEvent, Relation};

/// A graph launch can own thousands of kernels.
const MAX_FLOWS: usize = 200;

/// `shown` is the row that was chosen, which may repeat `slice`.
pub fn related(capture: &Capture, shown: &Slice, slice: &Slice) -> Result<Vec<RelatedEvent>> {
    let mut found = match capture.manifest().track(capture.track_of(slice)).content {
        Content::Idle => around_gap(capture, slice)?,
        Content::Slices(_) => through_flows(capture, slice)?,
        _ => Vec::new(),
    };
    found.extend(neighbours(capture, shown)?);
    let event = |(relation, other): (Relation, Slice)| {
        let label = capture.slice_label(&other)?;
        Ok(RelatedEvent { relation, label, at: capture.event_ref(&other), end: Timestamp(other.end()) })
    };
    found.into_iter().map(event).collect()
}

fn around_gap(capture: &Capture, gap: &Slice) -> Result<Vec<(Relation, Slice)>> {
    let next = capture.slices().after_gap(gap)?;
    let why = Explainer::new(capture).explain(&Gap { ts: gap.ts, next })?;
    let found = [(Relation::Meanwhile, why.mostly), (Relation::EndedBy, Some(next))];
    Ok(found.into_iter().filter_map(|(relation, slice)| Some((relation, slice?))).collect())
}

fn through_flows(capture: &Capture, slice: &Slice) -> Result<Vec<(Relation, Slice)>> {
    let (mut slices, mut flows, mut found) = (capture.slices(), capture.flows(), Vec::new());
    let launch = if slice.kind.is_gpu_work() { flows.launch_of(slice, &mut slices)? } else { None };
    found.extend(launch.map(|launch| (Relation::Launch, launch)));
    for flow in flows.entering(slice.id)?.iter().take(MAX_FLOWS) {
        let source = slices.by_id(flow.slice_out)?.filter(|source| Some(*source) != launch);
        found.extend(source.map(|source| (Relation::FlowFrom, source)));
    }
    for flow in flows.leaving(slice.id)?.take(MAX_FLOWS) {
        found.extend(slices.by_id(flows.by_id(flow)?.slice_in)?.map(|target| (Relation::FlowTo, target)));
    }
    let inside = if launch.is_some() { launch } else { slices.parent(slice)? };
    if let Some(inside) = inside {
        found.extend(operator_around(&inside, &mut slices)?.map(|operator| (Relation::Operator, operator)));
    }
    if slice.role == Role::Collective
        && let Some(collective) = Derived::of(capture)?.collectives(capture).by_id(slice.id)?
        && let Some(last) = collective.last_slice_id.filter(|last| *last != slice.id)
    {
        found.extend(slices.by_id(last)?.map(|kernel| (Relation::LastRank, kernel)));
    }
    let origin = flows.origin_of(&launch.unwrap_or(*slice), &mut slices)?;
    found.extend(origin.forward.map(|operator| (Relation::Forward, operator)));
    if let Some(marker) =
        origin.markers.iter().rfind(|marker| marker.end() >= slice.end() || slice.kind != SliceKind::Marker)
    {
        found.push((Relation::Range, slices.as_shown(*marker)?));
    }
    let mut first_launch = None;
    for ids in slices.descendants(slice)? {
        for flow in flows.leaving_any(ids)?.take(MAX_FLOWS) {
            let flow = flows.by_id(flow)?;
            if slices.by_id(flow.slice_in)?.is_some_and(|target| target.kind.is_gpu_work()) {
                let both = [first_launch, slices.by_id(flow.slice_out)?];
                first_launch = both.into_iter().flatten().min_by_key(|call: &Slice| call.ts);
                break;
            }
        }
    }
    found.extend(first_launch.map(|call| (Relation::FirstLaunch, call)));
    Ok(found)
}

/// By time alone, so that it works on the tracks that repeat others too.
fn neighbours(capture: &Capture, own: &Slice) -> Result<Vec<(Relation, Slice)>> {
    let (mut slices, lanes) = (capture.slices(), &capture.manifest().lanes);
    let mut first_from = |lane: usize, ts: i64| {
        let row = slices.first_row_from(lane, ts)?;
        (row < lanes[lane].rows()).then(|| slices.at(lane, row)).transpose()
    };
    let next = first_from(own.lane, own.ts + 1)?;
    let has_children = lanes.get(own.lane + 1).is_some_and(|lane| lane.depth > 0);
    let child = if has_children { first_from(own.lane + 1, own.ts)? } else { None };
    let parent = match capture.manifest().track(capture.track_of(own)).content {
        Content::Slices(_) => slices.parent(own)?,
        _ if lanes[own.lane].depth > 0 => slices.last_from(own.lane - 1, own.ts)?,
        _ => None,
    };
    let found = [
        (Relation::Parent, parent),
        (Relation::FirstChild, child.filter(|child| child.ts < own.end())),
        (Relation::Previous, slices.last_from(own.lane, own.ts - 1)?),
        (Relation::Next, next),
    ];
    Ok(found.into_iter().filter_map(|(relation, slice)| Some((relation, slice?))).collect())
}
