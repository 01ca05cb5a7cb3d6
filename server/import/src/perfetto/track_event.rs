//! Track events: slices, instants and counter values, with their flows.

use super::Parser;
use super::clocks::ClockId;
use super::clocks::PacketTime;
use crate::issues::UNREAD;
use crate::proto::{self, COUNTER, INSTANT, SLICE_BEGIN, SLICE_END};
use crate::wire;
use tracedock_capture::{CounterSpec, Event, FlowRole, Nesting, Owner, StringId, ThreadId, TrackId};

const MAX_EXTRA_COUNTERS: usize = 8;
const STATE: i32 = 5;

/// The fields that most events have. For the rest, a flag says that the bytes need another look.
#[derive(Clone, Copy, Default)]
pub struct TrackEvent<'a> {
    pub bytes: &'a [u8],
    pub event_type: i32,
    pub track_uuid: Option<u64>,
    pub name_iid: Option<u64>,
    pub name: Option<&'a [u8]>,
    pub value: Option<f64>,
    pub extras: u8,
    pub legacy: Option<&'a [u8]>,
}

pub const CATEGORIES: u8 = 1;
pub const ARGS: u8 = 2;
const FLOWS: u8 = 4;
const EXTRA_COUNTERS: u8 = 8;
const OWN_TIMES: u8 = 16;

impl<'a> TrackEvent<'a> {
    #[inline(always)]
    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        let (mut event, mut fields) = (Self { bytes, ..Self::default() }, wire::fields(bytes));
        for field in &mut fields {
            match field.number {
                9 => event.event_type = field.int as i32,
                10 => event.name_iid = Some(field.int),
                11 => event.track_uuid = Some(field.int),
                23 => event.name = Some(field.bytes),
                30 => event.value = Some(field.int64() as f64),
                44 => event.value = Some(field.double()),
                3 | 22 => event.extras |= CATEGORIES,
                4 | 33 | 34 | 52 => event.extras |= ARGS,
                36 | 42 | 47 | 48 | 3000 => event.extras |= FLOWS,
                12 | 46 => event.extras |= EXTRA_COUNTERS,
                1 | 2 | 16 | 17 => event.extras |= OWN_TIMES,
                6 => event.legacy = Some(field.bytes),
                _ => {}
            }
        }
        fields.is_whole().then_some(event)
    }

    pub fn with_default_name(self, iid: Option<u64>) -> Self {
        Self { name_iid: self.name_iid.or(iid), ..self }
    }
}

/// Where an event goes.
#[derive(Clone, Copy)]
pub enum Target {
    /// An index into the track entries.
    Described(usize),
    Thread(ThreadId),
    Default,
}

impl Parser<'_> {
    #[inline(always)]
    pub(super) fn track_event(&mut self, event: &TrackEvent, time: PacketTime) {
        let bytes = event.bytes;
        if self.sequences.current().id == 0 {
            return self.drop_event("track events need a sequence id");
        }
        let stated = time.is_stated.then_some(time.ts);
        let (ts, thread_time) =
            if event.extras & OWN_TIMES != 0 { self.own_times(bytes, stated) } else { (stated, None) };
        let Some(ts) = ts.filter(|ts| *ts >= 0) else {
            return self.drop_event("their time is missing or negative");
        };
        if event.extras & EXTRA_COUNTERS != 0 && self.extra_counters(bytes, ts).is_none() {
            return self.drop_event("their extra counter values match no counter track");
        }
        if let Some(legacy) = event.legacy {
            return self.legacy_event(&{ *event }, legacy, ts, thread_time);
        }
        let target = self.target_of(event);
        self.record_thread_time(target, ts, thread_time);
        self.typed_event(event, target, ts);
    }

    #[inline(always)]
    pub(super) fn typed_event(&mut self, event: &TrackEvent, target: Target, ts: i64) {
        match (event.event_type, target, event.value) {
            (SLICE_BEGIN | SLICE_END | INSTANT, ..) => {}
            (COUNTER, Target::Described(entry), Some(value))
                if self.counter_value(entry, ts, value).is_some() =>
            {
                return;
            }
            (COUNTER, ..) => {
                return self.drop_event("counter values need a value, and a counter descriptor before them");
            }
            (STATE, ..) => return self.builder.issue_about(UNREAD, "the events of state tracks", 1),
            (STATE.., ..) => return self.builder.issue_about(UNREAD, "track events of a newer type", 1),
            _ => return self.drop_event("their type is unknown"),
        }
        let label = self.label_of(event);
        if label.kind.is_gpu_work()
            && event.event_type != SLICE_END
            && let Target::Described(entry) = target
        {
            self.select_queue(entry, event.bytes, &label);
        }
        if self.sampled.may_concern(&label)
            && let Target::Described(entry) = target
        {
            self.sampled_frame(entry, event, &label, ts);
        }
        let track = self.track_of(target, ts, &label);
        match event.event_type {
            SLICE_BEGIN => self.builder.begin(track, ts, label),
            SLICE_END => self.builder.end(track, ts, label),
            _ => self.builder.instant(track, ts, label),
        }
        self.link_flows(event);
    }

    #[inline(always)]
    pub(super) fn target_of(&mut self, event: &TrackEvent) -> Target {
        let sequence = self.sequences.current_mut();
        let uuid = event.track_uuid.or(sequence.defaults.track_uuid).unwrap_or(0);
        match (sequence.last_track, sequence.thread) {
            (Some((last, entry)), _) if last == uuid => Target::Described(entry),
            _ if uuid != 0 => {
                Target::Described(sequence.last_track.insert((uuid, self.tracks.entry_of(uuid))).1)
            }
            (_, Some((pid, tid))) if event.track_uuid.is_none() || event.event_type == 0 => {
                Target::Thread(self.threads.in_process(self.builder, tid, pid))
            }
            _ => Target::Default,
        }
    }

    #[inline(always)]
    pub(super) fn track_of(&mut self, target: Target, ts: i64, label: &Event) -> TrackId {
        match target {
            Target::Described(entry) => self.tracks.entries[entry].slice_track(self.builder, ts, label.name),
            Target::Thread(thread) => self.builder.thread_track(thread, Nesting::InOrder),
            Target::Default => {
                self.registry.slices(self.builder, Owner::Global, "Default Track", Nesting::InOrder)
            }
        }
    }

    pub(super) fn owner_of(&self, target: Target) -> Option<Owner> {
        match target {
            Target::Described(entry) => {
                self.tracks.entries[entry].descriptor.as_ref().and_then(|_| self.tracks.owner_of(entry))
            }
            Target::Thread(thread) => Some(Owner::Thread(thread)),
            Target::Default => Some(Owner::Global),
        }
    }

    #[inline(always)]
    pub(super) fn label_of(&mut self, event: &TrackEvent) -> Event {
        let name = match (event.name_iid.filter(|iid| *iid != 0), event.name) {
            (Some(iid), _) => self.sequences.current().interned.event_names.get(&iid).copied(),
            (None, name) => name.map(|name| self.builder.intern(name)),
        };
        let mut label = Event { name, ..Event::default() };
        if event.extras & CATEGORIES != 0 {
            label.category = self.category_of(event.bytes);
            (label.kind, label.role) = self.meaning_of(label.category, name, event.bytes);
        }
        if event.extras & ARGS != 0 {
            label.args = self.args_of(event.bytes, label.kind);
        }
        label
    }

    fn category_of(&mut self, event: &[u8]) -> Option<StringId> {
        let interned = &self.sequences.current().interned.categories;
        let mut iids = wire::varints(event, 3);
        let mut texts = wire::repeated(event, 22).map(|field| field.bytes);
        match (iids.next(), iids.next(), texts.next(), texts.next()) {
            (None, _, None, _) => None,
            (None, _, Some(text), None) => Some(self.builder.intern(text)),
            (Some(iid), None, None, _) => Some(
                interned.get(&iid).copied().unwrap_or_else(|| self.builder.intern(format!("unknown({iid})"))),
            ),
            _ => {
                let known = wire::varints(event, 3).filter_map(|iid| interned.get(&iid));
                let known = known.map(|id| self.builder.string(*id).as_bytes());
                let joined = known
                    .chain(wire::repeated(event, 22).map(|field| field.bytes))
                    .collect::<Vec<_>>()
                    .join(&b',');
                (!joined.is_empty()).then(|| self.builder.intern(joined))
            }
        }
    }

    #[inline(always)]
    pub(super) fn link_flows(&mut self, event: &TrackEvent) {
        if event.extras & FLOWS != 0 {
            self.link_all_flows(event.bytes);
        }
    }

    fn link_all_flows(&mut self, event: &[u8]) {
        for id in wire::fixed64s(event, 47).chain(wire::varints(event, 36)) {
            self.builder.link_last(self.flows.plus(id), FlowRole::StartOrStep);
        }
        for id in wire::fixed64s(event, 48).chain(wire::varints(event, 42)) {
            self.builder.link_last(self.flows.plus(id), FlowRole::Finish);
        }
        for correlation in wire::repeated(event, 3000) {
            for id in wire::varints(correlation.bytes, 1) {
                self.builder.link_last(self.submission_flow(id), FlowRole::Launch);
            }
            for id in wire::varints(correlation.bytes, 2) {
                self.builder.link_last(self.completion_flow(id), FlowRole::Launched);
            }
        }
    }

    /// The event's time and its thread's CPU time, from the fields in microseconds.
    #[cold]
    fn own_times(&mut self, event: &[u8], stated: Option<i64>) -> (Option<i64>, Option<i64>) {
        let micros = |number| wire::repeated(event, number).last().map(|field| field.int64());
        let reference = &mut self.sequences.current_mut().reference_ns;
        let add = |sum: &mut i64, delta_us: i64| {
            *sum = sum.checked_add(delta_us.checked_mul(1000)?)?;
            Some(*sum)
        };
        let thread_time = match micros(2) {
            Some(delta) => reference.as_mut().and_then(|(_, thread_time)| add(thread_time, delta)),
            None => micros(17).and_then(|us| us.checked_mul(1000)),
        };
        let monotonic = match (micros(1), micros(16).filter(|us| *us != 0)) {
            (Some(delta), _) => reference.as_mut().and_then(|(time, _)| add(time, delta)),
            (None, Some(absolute)) => absolute.checked_mul(1000),
            (None, None) => return (stated, thread_time),
        };
        (monotonic.map(|ns| self.clocks.convert(ClockId::MONOTONIC, ns).unwrap_or(ns)), thread_time)
    }

    #[inline(always)]
    pub(super) fn record_thread_time(&mut self, target: Target, ts: i64, thread_time: Option<i64>) {
        if let Some(ns) = thread_time
            && let Some(owner @ Owner::Thread(_)) = self.owner_of(target)
        {
            let track =
                self.registry.counter(self.builder, owner, "thread_time", || CounterSpec::in_unit("ns"));
            self.builder.counter(track, ts, ns as f64);
        }
    }

    fn counter_value(&mut self, entry: usize, ts: i64, value: f64) -> Option<()> {
        let (track, descriptor) = self.tracks.entries[entry].counter_track(self.builder)?;
        let mut value = value * descriptor.unit_multiplier.filter(|factor| *factor > 0).unwrap_or(1) as f64;
        if descriptor.is_incremental() {
            let sum = self.sequences.current_mut().counter_sums.entry(entry as u64).or_default();
            *sum += value;
            value = *sum;
        }
        self.builder.counter(track, ts, value);
        Some(())
    }

    fn extra_counters(&mut self, event: &[u8], ts: i64) -> Option<()> {
        let proto::TrackEventDefaults { extra_counter_uuids, extra_double_counter_uuids, .. } =
            &self.sequences.current().defaults;
        let integers: Vec<_> = wire::varints(event, 12).map(|value| value as i64 as f64).collect();
        let doubles = wire::fixed64s(event, 46).map(f64::from_bits).collect();
        let mut pairs = Vec::new();
        for (values, field, defaults) in
            [(integers, 31, extra_counter_uuids), (doubles, 45, extra_double_counter_uuids)]
        {
            let own: Vec<_> = wire::varints(event, field).collect();
            let uuids = if own.is_empty() { defaults } else { &own }.get(..values.len())?;
            pairs.extend(uuids.iter().map(|uuid| self.tracks.entry_of(*uuid)).zip(values));
        }
        let is_counter = |entry: usize| {
            self.tracks.entries[entry].descriptor.as_ref().is_some_and(|own| own.counter.is_some())
        };
        if pairs.len() > MAX_EXTRA_COUNTERS || !pairs.iter().all(|(entry, _)| is_counter(*entry)) {
            return None;
        }
        pairs.into_iter().try_for_each(|(entry, value)| self.counter_value(entry, ts, value))
    }
}
