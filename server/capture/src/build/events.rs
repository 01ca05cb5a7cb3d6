//! The events that importers write, and the rows that they wait in until they are sorted.

use super::{CaptureBuilder, FlowId, FlowRole};
use crate::manifest::slice_column::UNENDED;
use crate::{ArgsId, IssueKind, Position, SliceKind, StringId, ThreadId, TrackId};
use tracedock_shared::Timestamp;

const TIME_OUT_OF_RANGE: IssueKind =
    IssueKind::loss("time_out_of_range", "Events dated more than 146 years from zero were dropped");
const ENDS_BEFORE_START: IssueKind =
    IssueKind::warning("ends_before_start", "Events that end before they start are shown as instants");

/// Time, rank among equal times, duration or value, name with operation and flags, category, arguments, scope.
pub const COLUMNS: usize = 7;
pub type Row = [i64; COLUMNS];

pub const BEGIN: i64 = 0;
pub const END: i64 = 1;
pub const COMPLETE: i64 = 2;
pub const LINK: i64 = 3;

/// The operation, the flags and the name of a row.
#[inline(always)]
pub fn unpack(cell: i64) -> (i64, i64, i64) {
    (cell & 3, cell >> 2 & 15, cell >> 6)
}

#[inline(always)]
fn pack(operation: i64, flags: i64, name: i64) -> i64 {
    operation | flags << 2 | name << 6
}

/// What a slice is, apart from where and when.
#[derive(Debug, Clone, Copy, Default)]
pub struct Event {
    pub name: Option<StringId>,
    pub category: Option<StringId>,
    pub kind: SliceKind,
    pub args: ArgsId,
    /// Slices of different scopes share a track but never nest: asynchronous operations, by their id.
    pub scope: i64,
}

impl Event {
    pub fn new(name: StringId, kind: SliceKind) -> Self {
        Self { name: Some(name), kind, ..Self::default() }
    }
}

/// Which slice a flow event that stands alone belongs to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Binding {
    Enclosing = 1,
    Next = 2,
}

/// The binding of a link to the slice event just before it.
pub const ATTACHED: i64 = 0;
/// In place of a flow role: the slice is a draw or dispatch.
pub const SAMPLE_ROLE: i64 = -1;

impl CaptureBuilder {
    #[inline(always)]
    pub fn begin(&mut self, track: TrackId, ts: i64, event: Event) {
        self.push_slice_event(track, ts, BEGIN, 0, 0, event);
    }

    /// Closes the innermost open slice that has the event's name and category, where it has them.
    #[inline(always)]
    pub fn end(&mut self, track: TrackId, ts: i64, event: Event) {
        self.push_slice_event(track, ts, END, 0, 0, event);
    }

    #[inline(always)]
    pub fn instant(&mut self, track: TrackId, ts: i64, event: Event) {
        self.push_slice_event(track, ts, COMPLETE, 0, 0, event);
    }

    #[inline]
    pub fn slice(&mut self, track: TrackId, start: i64, end: i64, event: Event) {
        if end < start {
            self.issues.record(ENDS_BEFORE_START, "", 1, self.source, Position::Time(start));
        }
        if self.is_storable(end) {
            self.push_slice_event(track, start, COMPLETE, 0, end.saturating_sub(start).max(0), event);
        }
    }

    /// A thread's turn on a CPU. With no `end_state` it never ended, and is drawn up to `end`.
    pub fn sched(
        &mut self,
        track: TrackId,
        start: i64,
        end: i64,
        thread: ThreadId,
        end_state: Option<StringId>,
    ) {
        let name = self.manifest.threads[thread.index()].name.as_deref().unwrap_or("Thread");
        let name = Some(self.strings.intern(name.as_bytes()));
        // The thread takes the place of the arguments, which a turn does not have.
        let event = Event { name, category: end_state, args: ArgsId(thread.0.into()), ..Event::default() };
        let flags = if end_state.is_some() { 0 } else { UNENDED };
        if self.is_storable(end) {
            self.push_slice_event(track, start, COMPLETE, flags, end.saturating_sub(start).max(0), event);
        }
    }

    #[inline(always)]
    pub fn counter(&mut self, track: TrackId, ts: i64, value: f64) {
        if self.is_storable(ts) {
            let state = &mut self.states[track.index()];
            (state.earliest, state.latest) = (state.earliest.min(ts), state.latest.max(ts));
            self.events.push(track.index(), [ts, 0, value.to_bits() as i64, 0, 0, 0, 0]);
        }
    }

    /// Several values for one sample are added up. `None` is an empty cell.
    pub fn measurement(&mut self, track: TrackId, sample: u64, value: Option<f64>) {
        let bits = value.unwrap_or(f64::NAN).to_bits() as i64;
        self.events.push(track.index(), [sample as i64, 0, bits, 0, 0, 0, 0]);
    }

    /// Puts the slice that the last event began, ended or was, into a flow.
    pub fn link_last(&mut self, flow: FlowId, role: FlowRole) {
        if let Some((track, ts, tie)) = self.last_slice {
            self.push_link(track, [ts, tie], ATTACHED, flow.0, role as i64);
        }
    }

    /// Says that the last slice is this draw or dispatch.
    pub fn last_is_sample(&mut self, sample: u64) {
        if let Some((track, ts, tie)) = self.last_slice {
            self.push_link(track, [ts, tie], ATTACHED, sample as i64, SAMPLE_ROLE);
        }
    }

    /// Says that the slice which starts at `ts`, on a track that nests by time, is this draw or dispatch.
    pub fn sample_at(&mut self, track: TrackId, ts: i64, sample: u64) {
        if self.is_storable(ts) {
            self.push_link(track, [ts, 1], Binding::Enclosing as i64, sample as i64, SAMPLE_ROLE);
        }
    }

    pub fn link_at(&mut self, track: TrackId, ts: i64, binding: Binding, flow: FlowId, role: FlowRole) {
        let tie = match binding {
            _ if !self.states[track.index()].sorts_ties => 0,
            Binding::Enclosing => 1,
            Binding::Next => i64::MIN,
        };
        if self.is_storable(ts) {
            self.push_link(track, [ts, tie], binding as i64, flow.0, role as i64);
        }
    }

    fn push_link(&mut self, track: TrackId, [ts, tie]: [i64; 2], binding: i64, id: i64, role: i64) {
        self.link_count += 1;
        self.events.push(track.index(), [ts, tie, id, pack(LINK, binding, 0), role, self.link_count, 0]);
    }

    #[inline(always)]
    fn push_slice_event(
        &mut self,
        track: TrackId,
        ts: i64,
        operation: i64,
        flags: i64,
        dur: i64,
        event: Event,
    ) {
        if !self.is_storable(ts) {
            return;
        }
        let state = &mut self.states[track.index()];
        state.latest = state.latest.max(ts + dur);
        if operation != END {
            state.earliest = state.earliest.min(ts);
        }
        let tie = match operation {
            _ if !state.sorts_ties => 0,
            COMPLETE => -dur,
            _ => i64::MIN + 1,
        };
        self.last_slice = Some((track, ts, tie));
        let packed = pack(operation, flags | event.kind as i64, StringId::to_cell(event.name));
        let row = [ts, tie, dur, packed, StringId::to_cell(event.category), event.args.0, event.scope];
        self.events.push(track.index(), row);
    }

    #[inline(always)]
    fn is_storable(&mut self, ts: i64) -> bool {
        let is_storable = Timestamp(ts).is_storable();
        if !is_storable {
            self.last_slice = None;
            self.issue(TIME_OUT_OF_RANGE);
        }
        is_storable
    }
}
