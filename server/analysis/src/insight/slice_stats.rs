//! How one slice compares with the others of its name, and the GPU work that it launched.

use super::names::{name_totals, rows, with_sched};
use super::scoped::ScopedSlices;
use crate::timeline::{Labels, slice_at};
use foldhash::{HashMap, HashSet};
use std::cmp::Reverse;
use tracedock_capture::{Capture, Content, Result, Slice, StringId};
use tracedock_shared::EventRef;
use tracedock_shared::insight::{SliceStats, Total};

const LISTED: usize = 8;

pub fn slice_stats(capture: &Capture, event: &EventRef) -> Result<Option<SliceStats>> {
    let Some(slice) = slice_at(capture, event)? else { return Ok(None) };
    let scoped = with_sched(ScopedSlices::in_range(capture, None));
    let key = (slice.name, slice.kind, scoped.is_sched(capture.track_of(&slice)));
    let mut peers = name_totals(&scoped)?;
    peers.retain(|(other, _)| *other == key);
    let (mut peers, longer) = rows(&scoped, &peers, slice.dur)?;
    let peers = peers.pop();

    let mut launched =
        Launched { capture, by_name: HashMap::default(), times: [0; 2], seen: HashSet::default() };
    let is_on_host = matches!(capture.manifest().track(capture.track_of(&slice)).content, Content::Slices(_));
    if is_on_host && !slice.kind.is_gpu_work() {
        launched.add_from(&slice, false)?;
    }
    let mut largest: Vec<_> = launched.by_name.into_values().collect();
    largest.sort_unstable_by_key(|(_, dur, longest)| (Reverse(*dur), longest.id));
    let total = |(count, dur, longest): (u64, i64, Slice)| {
        let label = capture.label(longest.name, longest.kind)?;
        let place = capture.slices().place(longest)?;
        Ok(Total { label, count, dur, place: Some(place) })
    };
    let [gpu, backward] = launched.times;
    let launched = largest.into_iter().take(LISTED).map(total).collect::<Result<_>>()?;
    Ok(Some(SliceStats { peers, dur: slice.dur, longer, gpu, backward, launched }))
}

struct Launched<'a> {
    capture: &'a Capture,
    /// The count, the time, and the longest.
    by_name: HashMap<Option<StringId>, (u64, i64, Slice)>,
    /// Forward, and backward.
    times: [i64; 2],
    /// Several flows may lead to one backward operator.
    seen: HashSet<u64>,
}

impl Launched<'_> {
    fn add_from(&mut self, outer: &Slice, is_backward: bool) -> Result<()> {
        let mut slices = self.capture.slices();
        let mut flows = self.capture.flows();
        let mut sources = slices.descendants(outer)?;
        sources.push(outer.id..outer.id + 1);
        while let Some(ids) = sources.pop() {
            for flow in flows.leaving_any(ids)? {
                let flow = flows.by_id(flow)?;
                let Some(target) = slices.by_id(flow.slice_in)? else { continue };
                if target.kind.is_gpu_work() && !target.unended {
                    self.count(&target, is_backward);
                    // A call's copies may form a chain.
                    if !flows.leaving(target.id)?.is_empty() && self.seen.insert(target.id) {
                        sources.push(target.id..target.id + 1);
                    }
                } else if !is_backward
                    && flow.kind == tracedock_capture::FlowKind::ForwardToBackward
                    && self.seen.insert(target.id)
                {
                    self.add_from(&target, true)?;
                }
            }
        }
        Ok(())
    }

    fn count(&mut self, work: &Slice, is_backward: bool) {
        let time = &mut self.times[usize::from(is_backward)];
        *time = time.saturating_add(work.dur);
        let (count, dur, longest) = self.by_name.entry(work.name).or_insert((0, 0, *work));
        *count += 1;
        *dur = dur.saturating_add(work.dur);
        if work.dur > longest.dur {
            *longest = *work;
        }
    }
}
