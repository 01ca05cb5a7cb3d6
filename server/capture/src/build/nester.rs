//! Turns one track's events, in time order, into lanes of slices.
//!
//! Nesting follows Perfetto's trace processor, except that nothing is dropped: a slice that fits no
//! stack opens another layer of lanes.

use super::flows::{Link, Place};
use super::lanes::SliceLaneWriter;
use super::rows::{self, ATTACHED, BEGIN, Binding, END, LINK, Row};
use crate::manifest::slice_column::UNENDED;
use crate::manifest::{Lane, MAX_DEPTH};
use crate::model::{SliceKind, TrackId};
use foldhash::HashMap;
use tracedock_store::{SegmentWriter, TableRef, TableWriter};

/// Bounds the memory and the time that a track of endless overlaps can take.
pub const MAX_LANES: usize = MAX_DEPTH;
/// The duration of a slice that has only begun.
const PENDING: i64 = -1;

#[derive(Clone, Copy)]
struct Open {
    ts: i64,
    dur: i64,
    name: i64,
    flags: i64,
    category: i64,
    args: i64,
    end_args: i64,
    child_dur: i64,
}

#[derive(Default)]
struct Layer {
    scope: i64,
    stack: Vec<Open>,
    /// How many slices on the stack have a duration. With none, time alone closes nothing.
    timed: usize,
    lanes: Vec<SliceLaneWriter>,
    marker_lanes: Vec<SliceLaneWriter>,
    open_markers: usize,
}

/// A count, and the time of the first.
#[derive(Debug, Clone, Copy, Default)]
pub struct Tally(pub u64, pub i64);

impl Tally {
    fn add(&mut self, ts: i64) {
        *self = Self(self.0 + 1, if self.0 == 0 { ts } else { self.1 });
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct NestingIssues {
    pub unmatched_ends: Tally,
    pub cut_by_parent: Tally,
    pub overlaps: Tally,
    pub dropped: Tally,
    pub unbound_links: Tally,
}

#[derive(Default)]
pub struct Nested {
    pub lanes: Vec<Lane>,
    /// The index in `lanes` of each layer's first.
    pub layer_starts: Vec<usize>,
    pub marker_lanes: Vec<Lane>,
    pub names: TableRef,
    pub issues: NestingIssues,
}

/// Where closed slices go.
struct Output<'a> {
    segment: &'a mut SegmentWriter,
    origin: i64,
    /// By name and kind: count, total, self time, shortest, longest, when that one began, and the first's flags.
    totals: HashMap<i64, [i64; 7]>,
    issues: NestingIssues,
}

pub struct Nester<'a> {
    track: TrackId,
    max_depth: usize,
    layers: Vec<Layer>,
    lane_count: usize,
    output: Output<'a>,
    last: Option<Place>,
    awaiting_next: Vec<Link>,
    on_link: &'a mut dyn FnMut(Link, Place),
}

impl<'a> Nester<'a> {
    pub fn new(
        track: TrackId,
        is_flat: bool,
        origin: i64,
        segment: &'a mut SegmentWriter,
        on_link: &'a mut dyn FnMut(Link, Place),
    ) -> Self {
        Self {
            track,
            max_depth: if is_flat { 1 } else { MAX_DEPTH },
            layers: Vec::new(),
            lane_count: 0,
            output: Output { segment, origin, totals: HashMap::default(), issues: NestingIssues::default() },
            last: None,
            awaiting_next: Vec::new(),
            on_link,
        }
    }

    #[inline(always)]
    pub fn push(&mut self, [ts, _, value, packed, category, args, scope]: Row) {
        let (operation, flags, name) = rows::unpack(packed);
        match operation {
            END => self.end(ts, name, category, args, scope),
            LINK => self.link(flags, scope, Link { id: value, role: category, ts, order: args }),
            _ => {
                let dur = if operation == BEGIN { PENDING } else { value };
                self.start(Open { ts, dur, name, flags, category, args, end_args: 0, child_dur: 0 }, scope);
            }
        }
    }

    /// A stand-in for the slice `original_id`, in a `Content::Projection` track; or the gap before it.
    pub fn push_repeated(&mut self, ts: i64, dur: i64, name: i64, original_id: u64) {
        let end_args = original_id as i64;
        self.start(Open { ts, dur, name, flags: 0, category: 0, args: 0, end_args, child_dur: 0 }, 0);
    }

    #[inline(always)]
    fn start(&mut self, slice: Open, scope: i64) {
        let index = self.layer_for(&slice, scope);
        let (layer, depth) = self.layers.get_mut(index).map_or((None, 0), |layer| {
            let depth = layer.stack.len();
            (Some(layer).filter(|layer| depth < layer.lanes.len() || self.lane_count < MAX_LANES), depth)
        });
        let Some(layer) = layer else {
            self.last = None;
            return self.output.issues.dropped.add(slice.ts);
        };
        if depth == layer.lanes.len() {
            layer.lanes.push(SliceLaneWriter::default());
            self.lane_count += 1;
        }
        layer.scope = scope;
        layer.timed += usize::from(slice.dur != PENDING);
        layer.open_markers += usize::from(SliceKind::from_cell(slice.flags) == SliceKind::Marker);
        layer.stack.push(slice);
        let place = layer.place(self.track, index, depth);
        self.last = Some(place);
        if !self.awaiting_next.is_empty() {
            self.awaiting_next.drain(..).for_each(|link| (self.on_link)(link, place));
        }
    }

    #[inline(always)]
    fn layer_for(&mut self, slice: &Open, scope: i64) -> usize {
        // A thread of begins and ends, which is most of any large trace.
        if let [only] = &self.layers[..]
            && (only.timed, only.scope) == (0, scope)
            && only.stack.len() < self.max_depth
        {
            return 0;
        }
        self.search_layers(slice.ts, slice.dur, scope)
    }

    /// Of the layers in which the slice nests, the one whose top began last; else the first that is empty.
    fn search_layers(&mut self, ts: i64, dur: i64, scope: i64) -> usize {
        let instants_nest = dur == 0 && self.max_depth > 1;
        let (mut innermost, mut empty, mut overlaps) = (None, None, false);
        for (index, layer) in self.layers.iter_mut().enumerate() {
            let is_own = layer.scope == scope;
            if is_own || empty.is_none() {
                layer.close_ended(index, ts, |open| instants_nest && open.dur == 0, &mut self.output);
            }
            let Some(top) = layer.stack.last() else {
                empty = empty.or(Some(index));
                continue;
            };
            let outlasts_top = dur != PENDING && top.dur != PENDING && ts + dur > top.ts + top.dur;
            if is_own && !outlasts_top && layer.stack.len() < self.max_depth {
                innermost = innermost.max(Some((top.ts, index)));
            }
            overlaps |= is_own && outlasts_top && self.max_depth > 1;
        }
        if let Some((_, index)) = innermost {
            return index;
        }
        if overlaps {
            self.output.issues.overlaps.add(ts);
        }
        empty.unwrap_or_else(|| {
            if self.lane_count < MAX_LANES {
                self.layers.push(Layer::default());
                return self.layers.len() - 1;
            }
            usize::MAX
        })
    }

    #[inline(always)]
    fn end(&mut self, ts: i64, name: i64, category: i64, args: i64, scope: i64) {
        let is_match = |open: &Open| {
            let has_name = name == 0 || open.name == 0 || name == open.name;
            open.dur == PENDING && has_name && (category == 0 || category == open.category)
        };
        // A thread of begins and ends, as in `layer_for`.
        if let [only] = &mut self.layers[..]
            && (only.timed, only.scope) == (0, scope)
            && let Some(top) = only.stack.last().filter(|top| is_match(top))
        {
            let (ended, depth) = (Open { dur: ts - top.ts, end_args: args, ..*top }, only.stack.len() - 1);
            self.last = Some(only.place(self.track, 0, depth));
            only.stack.truncate(depth);
            return only.write(ended, 0, &mut self.output);
        }
        self.end_innermost(ts, args, scope, is_match);
    }

    #[inline(never)]
    fn end_innermost(&mut self, ts: i64, args: i64, scope: i64, is_match: impl Fn(&Open) -> bool + Copy) {
        let mut innermost: Option<(i64, usize, usize)> = None;
        for (index, layer) in self.layers.iter_mut().enumerate().filter(|(_, layer)| layer.scope == scope) {
            layer.close_ended(index, ts, |_| false, &mut self.output);
            if let Some(depth) = layer.stack.iter().rposition(is_match) {
                innermost = innermost.max(Some((layer.stack[depth].ts, index, depth)));
            }
        }
        let Some((start, index, depth)) = innermost else {
            self.last = None;
            return self.output.issues.unmatched_ends.add(ts);
        };
        let layer = &mut self.layers[index];
        self.last = Some(layer.place(self.track, index, depth));
        let ended = Open { dur: ts - start, end_args: args, ..layer.stack[depth] };
        if depth + 1 == layer.stack.len() {
            layer.stack.truncate(depth);
            layer.write(ended, index, &mut self.output);
        } else {
            layer.stack[depth] = ended;
            layer.timed += 1;
        }
    }

    fn link(&mut self, binding: i64, scope: i64, link: Link) {
        let place = match binding {
            ATTACHED => self.last,
            _ if binding == Binding::Next as i64 => return self.awaiting_next.push(link),
            _ => self.enclosing(link.ts, scope),
        };
        match place {
            Some(place) => (self.on_link)(link, place),
            None => self.output.issues.unbound_links.add(link.ts),
        }
    }

    /// Of the slices around `ts`, ends included, the one that started last.
    fn enclosing(&self, ts: i64, scope: i64) -> Option<Place> {
        let own = self.layers.iter().enumerate().filter(|(_, layer)| layer.scope == scope);
        let innermost = |(index, layer): (usize, &Layer)| {
            let depth =
                layer.stack.iter().rposition(|open| open.dur == PENDING || open.ts + open.dur >= ts)?;
            Some(layer.place(self.track, index, depth))
        };
        own.filter_map(innermost).max_by_key(|place| place.ts)
    }

    /// Slices that never ended are drawn up to `capture_end`.
    pub fn finish(mut self, capture_end: i64) -> Nested {
        let mut nested = Nested::default();
        self.awaiting_next.iter().for_each(|link| self.output.issues.unbound_links.add(link.ts));
        for (index, mut layer) in self.layers.into_iter().enumerate() {
            while let Some(top) = layer.stack.last_mut() {
                if top.dur == PENDING {
                    (top.dur, top.flags) = ((capture_end - top.ts).max(0), top.flags | UNENDED);
                    layer.timed += 1;
                }
                layer.close_top(index, &mut self.output);
            }
            nested.layer_starts.push(nested.lanes.len());
            for (writers, lanes) in
                [(layer.lanes, &mut nested.lanes), (layer.marker_lanes, &mut nested.marker_lanes)]
            {
                let finish =
                    |(depth, lane): (_, SliceLaneWriter)| lane.finish(self.track, depth, self.output.segment);
                lanes.extend(writers.into_iter().enumerate().map(finish));
            }
        }
        let with_key =
            |(key, [a, b, c, d, e, f, flags]): (i64, [i64; 7])| [key >> 3, flags, a, b, c, d, e, f];
        let mut totals: Vec<_> = self.output.totals.into_iter().map(with_key).collect();
        totals.sort_unstable();
        Nested {
            names: TableWriter::write_all(&totals, self.output.segment),
            issues: self.output.issues,
            ..nested
        }
    }
}

impl Layer {
    #[inline(always)]
    fn place(&self, track: TrackId, layer: usize, depth: usize) -> Place {
        let Open { ts, flags, .. } = self.stack[depth];
        Place { track, layer, depth, row: self.lanes[depth].rows(), ts, flags }
    }

    /// Closes what has ended by `now`. Intervals are half open, but `stays` may keep one that ends just now.
    #[inline(always)]
    fn close_ended(&mut self, index: usize, now: i64, stays: impl Fn(&Open) -> bool, output: &mut Output) {
        while self.timed > 0
            && let Some(depth) = self.stack.iter().rposition(|open| open.dur != PENDING)
        {
            let timed = &self.stack[depth];
            let end = timed.ts + timed.dur;
            let has_open_children = depth + 1 < self.stack.len();
            if end > now || (end == now && (has_open_children || stays(timed))) {
                return;
            }
            for child in &mut self.stack[depth + 1..] {
                child.dur = (end - child.ts).max(0);
                self.timed += 1;
                output.issues.cut_by_parent.add(child.ts);
            }
            while self.stack.len() > depth {
                self.close_top(index, output);
            }
        }
    }

    fn close_top(&mut self, index: usize, output: &mut Output) {
        if let Some(top) = self.stack.pop() {
            self.timed -= 1;
            self.write(top, index, output);
        }
    }

    /// `slice` has just left the stack.
    #[inline(always)]
    fn write(&mut self, slice: Open, index: usize, output: &mut Output) {
        let Open { ts, dur, name, flags, category, args, end_args, child_dur } = slice;
        let depth = self.stack.len();
        let parent_row = depth.checked_sub(1).map_or(0, |depth| self.lanes[depth].rows() as i64);
        if SliceKind::from_cell(flags) == SliceKind::Marker {
            self.open_markers -= 1;
            if self.marker_lanes.len() <= self.open_markers {
                self.marker_lanes.resize_with(self.open_markers + 1, SliceLaneWriter::default);
            }
            let (lane, row) = ((index * MAX_DEPTH + depth) as i64, self.lanes[depth].rows() as i64);
            let repeated = [ts, dur, name, flags, category, 0, 0, lane, row];
            self.marker_lanes[self.open_markers].push(repeated, output.origin, output.segment);
        }
        let row = [ts, dur, name, flags, category, parent_row, child_dur, args, end_args];
        self.lanes[depth].push(row, output.origin, output.segment);
        if flags & UNENDED != 0 {
            return;
        }
        if let Some(parent) = self.stack.last_mut() {
            parent.child_dur = parent.child_dur.saturating_add(dur);
        }
        let [count, total, own, min, max, longest_ts, _] =
            output.totals.entry(name << 3 | flags & 7).or_insert([0, 0, 0, dur, dur, ts, flags]);
        *count += 1;
        *total = total.saturating_add(dur);
        *own = own.saturating_add((dur - child_dur).max(0));
        *min = dur.min(*min);
        if dur > *max {
            (*max, *longest_ts) = (dur, ts);
        }
    }
}
