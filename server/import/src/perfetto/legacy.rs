//! Track events that carry a phase of Chrome's older JSON format.

use super::Parser;
use super::threads::{ProcessRank, ThreadRank};
use super::track_event::{Target, TrackEvent};
use crate::proto::LegacyEvent;
use crate::wire;
use tracedock_capture::{Binding, Event, FlowId, FlowRole, Nesting, Owner};

const NO_THREAD: &str = "thread events are on a track that is no thread's";

impl Parser<'_> {
    #[inline(never)]
    pub(super) fn legacy_event(
        &mut self,
        event: &TrackEvent,
        legacy: &[u8],
        ts: i64,
        thread_time: Option<i64>,
    ) {
        let Some(legacy) = self.decode::<LegacyEvent>(legacy) else { return };
        let target = self.legacy_target(event, &legacy);
        self.record_thread_time(target, ts, thread_time);
        let event = &event.with_default_name(legacy.name_iid);
        let Some(phase) = legacy.phase.map(|phase| phase as u8) else {
            self.typed_event(event, target, ts);
            return self.bind(&legacy);
        };
        // An owner that is not known yet may still turn out to be a thread.
        let owner = self.owner_of(target);
        let may_be_thread = matches!(owner, None | Some(Owner::Thread(_)));
        let process = match owner {
            Some(Owner::Thread(thread)) => self.builder.thread_mut(thread).process.map(Owner::Process),
            other => other.filter(|owner| *owner != Owner::Global),
        };
        match (phase, legacy.instant_scope()) {
            (b'M', _) => return self.metadata_event(event, owner, process),
            (b'b' | b'e' | b'n' | b'S' | b'T' | b'p' | b'F', _) => {
                self.async_event(event, &legacy, process, ts)
            }
            (b'i' | b'I', scope @ (1 | 2)) => {
                let (label, owner) =
                    (self.label_of(event), process.filter(|_| scope == 2).unwrap_or(Owner::Global));
                let track = self.registry.slices(self.builder, owner, "Instants", Nesting::InOrder);
                self.builder.instant(track, ts, label);
            }
            (b'B' | b'E' | b'X' | b'i' | b'I', _) if !may_be_thread => return self.drop_event(NO_THREAD),
            (b'B' | b'E' | b'X' | b'i' | b'I' | b'R', _) => {
                let label = self.label_of(event);
                let track = self.track_of(target, ts, &label);
                match phase {
                    b'B' => self.builder.begin(track, ts, label),
                    b'E' => self.builder.end(track, ts, label),
                    b'X' => self.builder.slice(
                        track,
                        ts,
                        ts.saturating_add(legacy.duration_us().saturating_mul(1000)),
                        label,
                    ),
                    _ => self.builder.instant(track, ts, label),
                }
            }
            (b's' | b't' | b'f', _) => return self.flow_event(event, &legacy, target, ts),
            _ => {
                let kind = format!("legacy events of phase {}", phase.escape_ascii());
                return self.builder.issue_about(crate::issues::UNREAD, &kind, 1);
            }
        }
        self.link_flows(event);
        self.bind(&legacy);
    }

    fn legacy_target(&mut self, event: &TrackEvent, legacy: &LegacyEvent) -> Target {
        let target = self.target_of(event);
        let own_pid = self.sequences.current().thread.map(|(pid, _)| pid);
        let (pid, tid) = match (target, legacy.pid_override, legacy.tid_override, own_pid) {
            (Target::Described(_), ..) => return target,
            (_, Some(pid), tid, _) => (pid.into(), tid.map_or(u32::MAX.into(), i64::from)),
            (_, None, Some(tid), Some(pid)) => (pid, tid.into()),
            _ => return target,
        };
        Target::Thread(self.threads.in_process(self.builder, tid, pid))
    }

    fn async_event(&mut self, event: &TrackEvent, legacy: &LegacyEvent, process: Option<Owner>, ts: i64) {
        let Some(id) = legacy.unscoped_id.or(legacy.global_id).or(legacy.local_id) else {
            return self.drop_event("asynchronous events have no id");
        };
        let (mut label, phase) = (self.label_of(event), legacy.phase() as u8);
        let group = if matches!(phase, b'b' | b'e' | b'n') { label.category } else { label.name };
        let key = (id, group, legacy.id_scope(), process.filter(|_| legacy.local_id.is_some()));
        let track =
            self.registry.async_track(self.builder, process.unwrap_or(Owner::Global), key, &mut label);
        match phase {
            b'b' | b'S' => self.builder.begin(track, ts, label),
            b'e' | b'F' => self.builder.end(track, ts, label),
            _ => self.builder.instant(track, ts, label),
        }
    }

    fn flow_event(&mut self, event: &TrackEvent, legacy: &LegacyEvent, target: Target, ts: i64) {
        let Some(id) = legacy.unscoped_id else { return self.drop_event("flow events have no id") };
        let label = self.label_of(event);
        let flow = FlowId::new((self.builder.source(), self.machine, label.category, label.name), id);
        let (binding, role) = match legacy.phase() as u8 {
            b's' => (Binding::Enclosing, FlowRole::Start),
            b't' => (Binding::Enclosing, FlowRole::Step),
            _ if legacy.bind_to_enclosing() => (Binding::Enclosing, FlowRole::Branch),
            _ => (Binding::Next, FlowRole::Branch),
        };
        let track = self.track_of(target, ts, &Event::default());
        self.builder.link_at(track, ts, binding, flow, role);
    }

    fn bind(&mut self, legacy: &LegacyEvent) {
        let role = match legacy.flow_direction() {
            1 => FlowRole::Branch,
            2 => FlowRole::Start,
            3 => FlowRole::Step,
            _ => return,
        };
        if let Some(id) = legacy.bind_id {
            self.builder.link_last(self.flows.plus(id), role);
        }
    }

    fn metadata_event(&mut self, event: &TrackEvent, owner: Option<Owner>, process: Option<Owner>) {
        let name = self.label_of(event).name;
        let annotation = wire::repeated(event.bytes, 4).next();
        let value = annotation.and_then(|annotation| wire::repeated(annotation.bytes, 6).next());
        let Some(value) = value.map(|field| field.bytes).filter(|value| !value.is_empty()) else { return };
        match (name.map(|name| self.builder.string(name)), owner, process) {
            (Some("thread_name"), Some(Owner::Thread(thread)), _) => {
                self.threads.name_thread(self.builder, thread, value, ThreadRank::Metadata);
            }
            (Some("process_name"), _, Some(Owner::Process(process))) => {
                self.threads.name_process(self.builder, process, value, ProcessRank::Descriptor);
            }
            _ => {}
        }
    }
}
