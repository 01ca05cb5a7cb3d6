//! The events that importers write.

use super::builder::CaptureBuilder;
use super::flows::{FlowId, FlowRole};
use super::rows::{ATTACHED, BEGIN, Binding, COMPLETE, END, LINK, SAMPLE_ROLE, pack};
use crate::args::ArgsId;
use crate::issue::{IssueKind, Position};
use crate::manifest::slice_column::UNENDED;
use crate::model::{SliceKind, ThreadId, TrackId};
use crate::role::Role;
use crate::stacks::{CallSiteId, Unwinding};
use crate::strings::StringId;
use std::ops::Range;
use tracedock_shared::Timestamp;
use tracedock_shared::text::shortened;

const TIME_OUT_OF_RANGE: IssueKind =
    IssueKind::loss("time_out_of_range", "Events dated more than 146 years from zero were dropped");
const ENDS_BEFORE_START: IssueKind =
    IssueKind::warning("ends_before_start", "Events that end before they start are shown as instants");

const UNTIMED_WORK: IssueKind =
    IssueKind::warning("untimed_work", "GPU work has no start or no end, or one that wrapped around");
/// Clocks that disagree put an end before its start by less than this.
const MAX_CLOCK_ERROR_NS: i64 = 1_000_000;
const MAX_NAME_IN_ISSUE: usize = 160;
/// About two seconds, which is as much as fits beside a thread in one cell.
const MAX_RUNNABLE_NS: i64 = i32::MAX as i64 - 1;

/// What a slice is, apart from where and when.
#[derive(Debug, Clone, Copy, Default)]
pub struct Event {
    pub name: Option<StringId>,
    pub category: Option<StringId>,
    pub kind: SliceKind,
    /// With none, or `Operator`, the name may still imply one: see `CaptureBuilder::read_roles_with`.
    pub role: Role,
    pub args: ArgsId,
    /// Slices of different scopes share a track but never nest: asynchronous operations, by their id.
    pub scope: i64,
}

impl Event {
    pub fn new(name: StringId, kind: SliceKind) -> Self {
        Self { name: Some(name), kind, ..Self::default() }
    }
}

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
        let is_timed = end.saturating_sub(start) >= -MAX_CLOCK_ERROR_NS
            && Timestamp(start).is_storable()
            && Timestamp(end).is_storable();
        if !is_timed && event.kind.is_gpu_work() {
            self.untimed_work(event.name);
        }
        if self.is_storable(end) {
            self.push_slice_event(track, start, COMPLETE, 0, end.saturating_sub(start).max(0), event);
        }
    }

    /// Names a kernel or copy whose start or end is missing, or is no time at all.
    #[cold]
    pub fn untimed_work(&mut self, name: Option<StringId>) {
        let name = shortened(name.map_or("", |name| self.strings.get(name)), MAX_NAME_IN_ISSUE);
        self.issues.record(UNTIMED_WORK, &name, 1, self.source, self.position);
    }

    /// A time in which a thread ran on a CPU. With no `end_state` the slice never ended, and is drawn up to `end`.
    /// `runnable_since` is when the thread began to wait for a CPU.
    pub fn sched(
        &mut self,
        track: TrackId,
        Range { start, end }: Range<i64>,
        thread: ThreadId,
        runnable_since: Option<i64>,
        end_state: Option<StringId>,
    ) {
        let name = self.manifest.threads[thread.index()].name.as_deref().unwrap_or("Thread");
        let name = Some(self.strings.intern(name.as_bytes()));
        // The thread and its wait take the place of the arguments, which such a slice does not have.
        let wait =
            runnable_since.map_or(0, |since| start.saturating_sub(since).clamp(0, MAX_RUNNABLE_NS) + 1);
        let args = ArgsId(wait << u32::BITS | i64::from(thread.0));
        let event = Event { name, category: end_state, args, ..Event::default() };
        let flags = if end_state.is_some() { 0 } else { UNENDED };
        if self.is_storable(end) {
            self.push_slice_event(track, start, COMPLETE, flags, end.saturating_sub(start).max(0), event);
        }
    }

    /// `site` is the innermost frame. With none, the profiler took the sample and could not read its stack.
    pub fn stack_sample(&mut self, track: TrackId, ts: i64, site: Option<CallSiteId>, unwinding: Unwinding) {
        let stack = site.map(|site| self.stacks.stack(site, unwinding, &mut self.args.segment));
        // The stack takes the place of the arguments, which a sample does not have.
        let args = ArgsId(stack.map_or(0, |stack| i64::from(stack.0) + 1));
        let name = site.and_then(|site| self.stacks.name(site));
        self.instant(track, ts, Event { name, args, ..Event::default() });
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
            self.push_link(track, [ts, tie], ATTACHED, flow.id, flow.role_cell(role));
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
            self.push_link(track, [ts, tie], binding as i64, flow.id, flow.role_cell(role));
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
        let role = self.role_of(&event);
        let packed =
            pack(operation, flags | event.kind as i64 | role.to_flags(), StringId::to_cell(event.name));
        let row = [ts, tie, dur, packed, StringId::to_cell(event.category), event.args.0, event.scope];
        self.events.push(track.index(), row);
    }

    #[inline(always)]
    fn role_of(&mut self, event: &Event) -> Role {
        let (Some(name), Role::None | Role::Operator) = (event.name, event.role) else { return event.role };
        let implied = match self.implied_roles.get(name.index()) {
            Some(&Some((kind, role))) if kind == event.kind => role,
            _ => self.look_up_role(name, event.kind),
        };
        if implied == Role::None { event.role } else { implied }
    }

    #[cold]
    fn look_up_role(&mut self, name: StringId, kind: SliceKind) -> Role {
        let role = (self.role_of_name)(self.strings.get(name), kind);
        if self.implied_roles.len() <= name.index() {
            self.implied_roles.resize(name.index() + 1, None);
        }
        self.implied_roles[name.index()] = Some((kind, role));
        role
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
