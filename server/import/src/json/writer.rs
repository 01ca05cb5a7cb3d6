//! Puts trace events on their tracks.

use super::call_times::CallTimes;
use super::dialects::{self, Dialect, Lane, Meaning};
use super::event::RawEvent;
use super::header::Header;
use super::scanner::{Raw, key_text};
use crate::importer::ClockDomain;
use crate::issues::{NO_TIME, UNREAD};
use crate::track_registry::{TrackRegistry, scope_of};
use foldhash::HashMap;
use tracedock_capture::*;

/// Times beyond this are counted from 1970.
const UNIX_TIME_NS: i64 = 1_000_000_000_000_000_000;

const REPAIRED: IssueKind = IssueKind::warning(
    "repaired_event",
    "Events with bare quotes, backslashes, line breaks or words, or with invalid UTF-8, were repaired",
);

type Label = Vec<u8>;

/// A slice's span as rocprof rounded it, and its true start.
type RoundedSpan = (i64, i64, i64);

pub struct Writer<'a> {
    pub builder: &'a mut CaptureBuilder,
    pub places: TrackRegistry,
    pub header: Header,
    pub call_times: CallTimes,
    /// Names may come after the events, and most of those on a GPU's `pid` are never needed.
    process_names: HashMap<Label, String>,
    thread_names: HashMap<(Label, Label), String>,
    dialect: Dialect,
    processes: HashMap<Label, ProcessId>,
    threads: HashMap<(Label, Label), ThreadId>,
    /// By a hash of pid, tid and lane.
    tracks: HashMap<i64, TrackId>,
    launches: FlowId,
    args_key: StringId,
    rounded_spans: HashMap<TrackId, Vec<RoundedSpan>>,
    rounded_flows: Vec<(TrackId, i64, FlowId, FlowRole)>,
}

/// A `pid` or `tid` that is no integer gets a negative number, and its text for a name.
fn number_and_name(label: Raw, known: usize) -> (i64, Option<String>) {
    label.integer().map_or_else(
        || (-1 - known as i64, Some(label.string()).filter(|name| !name.is_empty())),
        |number| (number, None),
    )
}

impl<'a> Writer<'a> {
    pub fn new(builder: &'a mut CaptureBuilder, dialect: Dialect) -> Self {
        Self {
            launches: FlowId::new(builder.source(), 0),
            args_key: builder.intern("args"),
            rounded_spans: HashMap::default(),
            rounded_flows: Vec::new(),
            call_times: CallTimes::default(),
            builder,
            places: TrackRegistry::default(),
            header: Header::default(),
            process_names: HashMap::default(),
            thread_names: HashMap::default(),
            dialect,
            processes: HashMap::default(),
            threads: HashMap::default(),
            tracks: HashMap::default(),
        }
    }

    pub fn event(&mut self, event: &RawEvent, is_repaired: bool) {
        if is_repaired {
            self.builder.issue(REPAIRED);
        }
        let ts = match (event.phase, event.ts_ns) {
            (0, _) => return,
            (b'M', _) => return self.metadata_event(event),
            (_, Some(ts)) => ts,
            (_, None) => return self.builder.issue(NO_TIME),
        };
        match event.phase {
            b'X' | b'B' | b'E' | b'i' | b'I' | b'R' => self.slice(event, ts, is_repaired),
            b'b' | b'e' | b'n' | b'S' | b'T' | b'p' | b'F' => self.async_slice(event, ts, is_repaired),
            b's' | b't' | b'f' => self.flow(event, ts),
            b'C' => self.counters(event, ts),
            phase => {
                self.builder.issue_about(UNREAD, &format!("events of phase {}", phase.escape_ascii()), 1)
            }
        }
    }

    fn metadata_event(&mut self, event: &RawEvent) {
        let Some(name) = event.args.member("name").map(Raw::string) else { return };
        let pid = event.pid.bare().to_vec();
        match event.name() {
            b"process_name" => _ = self.process_names.insert(pid, name),
            b"thread_name" => _ = self.thread_names.insert((pid, event.tid.bare().to_vec()), name),
            _ => {}
        }
    }

    #[inline(always)]
    fn meaning(&self, event: &RawEvent) -> Meaning {
        match self.dialect {
            Dialect::General => dialects::kineto_meaning(event.category()),
            Dialect::ClIntercept => dialects::clintercept_meaning(event),
            Dialect::Rocprof => Meaning::of(
                self.process_names
                    .get(event.pid.bare())
                    .map_or(SliceKind::Other, |name| dialects::rocprof_kind(name)),
            ),
        }
    }

    #[inline(always)]
    fn label(&mut self, event: &RawEvent, meaning: Meaning, is_repaired: bool) -> Event {
        if is_repaired {
            // One at a time, so that a bad value does not take the others with it.
            for (key, value) in event.args.members() {
                let key = self.builder.intern(format!("args.{}", key_text(key)));
                self.builder.args.json(key, value.0);
            }
        } else if event.args.0.len() > "{}".len() {
            self.builder.args.json(self.args_key, event.args.0);
        }
        event.attributes.write(self.builder);
        let [name, category] =
            [event.name, event.category].map(|text| text.map(|text| self.builder.intern(text.text())));
        Event {
            name,
            category,
            kind: meaning.kind,
            role: meaning.role,
            args: self.builder.args.finish(),
            scope: 0,
        }
    }

    #[inline(always)]
    fn slice(&mut self, event: &RawEvent, ts: i64, is_repaired: bool) {
        let meaning = self.meaning(event);
        let label = self.label(event, meaning, is_repaired);
        let track = match (event.phase, event.instant_scope.bare()) {
            (b'i' | b'I', b"g") => {
                self.places.slices(self.builder, Owner::Global, "Instants", Nesting::ByTime)
            }
            (b'i' | b'I', b"p") => {
                let owner = Owner::Process(self.process(event.pid));
                self.places.slices(self.builder, owner, "Instants", Nesting::ByTime)
            }
            _ => self.track(event, meaning),
        };
        match (event.phase, event.dur_ns) {
            (b'X', Some(dur)) => {
                let (start, end) = self.exact_span(event, track, (ts, ts.saturating_add(dur)));
                self.builder.slice(track, start, end, label);
                if self.dialect == Dialect::ClIntercept && meaning.kind == SliceKind::Api {
                    self.call_times.add(event.name(), (start, end));
                }
            }
            (b'X' | b'B', _) => self.builder.begin(track, ts, label),
            // Writers disagree with themselves about the name of an end.
            (b'E', _) => self.builder.end(track, ts, Event { args: label.args, ..Event::default() }),
            _ => {
                self.builder.instant(track, ts, label);
                self.memory_counters(event, ts);
            }
        }
        self.link(event, meaning);
    }

    #[inline(always)]
    fn link(&mut self, event: &RawEvent, meaning: Meaning) {
        let role = match meaning {
            Meaning { kind: SliceKind::Api, .. } => Some(FlowRole::Launch),
            Meaning { lane, .. } => (lane == Some(Lane::Work)).then_some(FlowRole::Launched),
        };
        let launch = match self.dialect {
            Dialect::ClIntercept if meaning.lane.is_some() || event.name().starts_with(b"clEnqueue") => {
                event.args.member("id")
            }
            _ => event.correlation,
        };
        if let Some((role, id)) = role.zip(launch.and_then(Raw::integer)) {
            self.builder.link_last(self.launches.plus(id as u64), role);
        }
        if let Some(id) = event.bind_id.filter(|_| event.flow_in || event.flow_out) {
            let role = match (event.flow_in, event.flow_out) {
                (true, true) => FlowRole::StartOrStep,
                (true, false) => FlowRole::Branch,
                _ => FlowRole::Restart,
            };
            self.builder.link_last(self.flow_id(b"bind_id", id), role);
        }
    }

    fn flow_id(&self, space: &[u8], id: Raw) -> FlowId {
        FlowId::new(
            (self.builder.source(), space),
            id.integer().unwrap_or_else(|| scope_of(id.bare())) as u64,
        )
    }

    /// rocprof cuts `ts` and `dur` to whole microseconds, but keeps the true times as arguments.
    #[inline(always)]
    fn exact_span(&mut self, event: &RawEvent, track: TrackId, rounded: (i64, i64)) -> (i64, i64) {
        if self.dialect != Dialect::Rocprof {
            return rounded;
        }
        let time = |name| event.args.member(name).and_then(Raw::integer);
        let exact = time("BeginNs").zip(time("EndNs")).unwrap_or(rounded);
        self.rounded_spans.entry(track).or_default().push((rounded.0, rounded.1, exact.0));
        exact
    }

    fn flow(&mut self, event: &RawEvent, ts: i64) {
        if self.dialect == Dialect::ClIntercept || dialects::is_kineto_launch_flow(event) {
            return;
        }
        let Some(id) = event.id.or(event.id2) else {
            return self.builder.issue_about(UNREAD, "flow events with no id", 1);
        };
        let meaning = if self.dialect == Dialect::Rocprof {
            self.meaning(event)
        } else {
            Meaning::of(SliceKind::Other)
        };
        let kind = if event.category() == b"fwdbwd" { FlowKind::ForwardToBackward } else { FlowKind::Other };
        let flow = self.flow_id(event.category(), id).of_kind(kind);
        let track = self.track(event, meaning);
        match event.phase {
            b's' if self.dialect == Dialect::Rocprof => {
                self.rounded_flows.push((track, ts, flow, FlowRole::Launch))
            }
            _ if self.dialect == Dialect::Rocprof => {
                self.rounded_flows.push((track, ts, flow, FlowRole::Launched))
            }
            b's' => self.builder.link_at(track, ts, Binding::Enclosing, flow, FlowRole::Restart),
            b't' => self.builder.link_at(track, ts, Binding::Enclosing, flow, FlowRole::Step),
            _ if event.binds_to_enclosing => {
                self.builder.link_at(track, ts, Binding::Enclosing, flow, FlowRole::Branch)
            }
            _ => self.builder.link_at(track, ts, Binding::Next, flow, FlowRole::Branch),
        }
    }

    fn async_slice(&mut self, event: &RawEvent, ts: i64, is_repaired: bool) {
        let mut label = self.label(event, Meaning::of(SliceKind::Other), is_repaired);
        let process = self.process(event.pid);
        let local_id = event.id2.and_then(|id| id.member("local"));
        let id = event.id.or(local_id).or(event.id2).unwrap_or_default().bare();
        let group = if matches!(event.phase, b'b' | b'e' | b'n') { label.category } else { label.name };
        let track = self.places.async_track(
            self.builder,
            Owner::Process(process),
            (id, group, local_id.map(|_| process)),
            &mut label,
        );
        match event.phase {
            b'b' | b'S' => self.builder.begin(track, ts, label),
            b'e' | b'F' => self.builder.end(track, ts, label),
            _ => self.builder.instant(track, ts, label),
        }
    }

    fn counters(&mut self, event: &RawEvent, ts: i64) {
        let (owner, name) = (Owner::Process(self.process(event.pid)), event.name.unwrap_or_default().text());
        for (series, value) in event.args.members() {
            let Some(value) = value.real() else {
                self.builder.issue_about(UNREAD, "counter values that are not numbers", 1);
                continue;
            };
            let series = key_text(series);
            let parts: Vec<_> =
                [&*name].into_iter().chain(event.id.map(Raw::bare)).chain([series.as_bytes()]).collect();
            let track = self.places.counter(self.builder, owner, parts.join(&b' '), CounterSpec::default);
            self.builder.counter(track, ts, value);
        }
    }

    /// PyTorch reports its allocator's totals with each `[memory]` instant.
    fn memory_counters(&mut self, event: &RawEvent, ts: i64) {
        if event.name() != b"[memory]" {
            return;
        }
        let members = event.args.members();
        let number = |name: &str| members.iter().find(|(key, _)| *key == name.as_bytes())?.1.integer();
        let owner = match number("Device Id").filter(|id| *id >= 0 && number("Device Type") != Some(0)) {
            Some(gpu) => Owner::Gpu(self.places.gpu(self.builder, gpu)),
            None => Owner::Process(self.process(event.pid)),
        };
        for (key, name) in [("Total Allocated", "Memory allocated"), ("Total Reserved", "Memory reserved")] {
            if let Some(bytes) = number(key) {
                let track = self.places.counter(self.builder, owner, name, || CounterSpec::in_unit("bytes"));
                self.builder.counter(track, ts, bytes as f64);
            }
        }
    }

    #[inline(always)]
    fn track(&mut self, event: &RawEvent, meaning: Meaning) -> TrackId {
        let key = scope_of((event.pid.bare(), event.tid.bare(), meaning.lane));
        self.tracks.get(&key).copied().unwrap_or_else(|| {
            let track = self.new_track(event, meaning);
            *self.tracks.entry(key).or_insert(track)
        })
    }

    #[cold]
    fn new_track(&mut self, event: &RawEvent, meaning: Meaning) -> TrackId {
        let Some(lane) = meaning.lane else {
            let thread = self.thread(event.pid, event.tid);
            return self.builder.thread_track(thread, Nesting::ByTime);
        };
        let last_number = |text: &str| text.rsplit(|c: char| !c.is_ascii_digit()).next()?.parse().ok();
        let (gpu, queue) = match self.dialect {
            Dialect::ClIntercept => (None, dialects::clintercept_queue(event)),
            Dialect::Rocprof if meaning.kind == SliceKind::Copy => {
                (None, format!("Copies {}", event.tid.string()))
            }
            Dialect::Rocprof => (
                self.process_names.get(event.pid.bare()).and_then(|name| last_number(name)),
                format!("Queue {}", event.tid.string()),
            ),
            Dialect::General => (
                last_number(&event.pid.string()),
                format!("Stream {}", event.tid.string().trim_start_matches("stream ")),
            ),
        };
        let (suffix, nesting) = match lane {
            Lane::Work => ("", Nesting::Flat),
            Lane::Annotations => (" annotations", Nesting::ByTime),
            Lane::Waiting => (" waiting", Nesting::Flat),
        };
        let owner = Owner::Gpu(self.places.gpu(self.builder, gpu.unwrap_or(0)));
        self.places.slices(self.builder, owner, queue + suffix, nesting)
    }

    fn process(&mut self, pid: Raw) -> ProcessId {
        self.processes.get(pid.bare()).copied().unwrap_or_else(|| {
            let (number, name) = number_and_name(pid, self.processes.len());
            let process = self.builder.add_process(number);
            self.builder.process_mut(process).name = name;
            *self.processes.entry(pid.bare().to_vec()).or_insert(process)
        })
    }

    fn thread(&mut self, pid: Raw, tid: Raw) -> ThreadId {
        let (process, (number, name)) = (self.process(pid), number_and_name(tid, self.threads.len()));
        *self.threads.entry((pid.bare().to_vec(), tid.bare().to_vec())).or_insert_with(|| {
            let thread = self.builder.add_thread(number, Some(process));
            self.builder.thread_mut(thread).name = name;
            thread
        })
    }

    pub fn finish(mut self) -> ClockDomain {
        for (pid, process) in &self.processes {
            let process = self.builder.process_mut(*process);
            process.name = self.process_names.remove(pid).or(process.name.take());
            process.rank = self.header.rank;
            process.host = self.header.host;
        }
        for gpu in self.places.gpus() {
            let gpu = self.builder.gpu_mut(gpu);
            gpu.rank = self.header.rank;
            gpu.host = self.header.host;
        }
        for (label, id) in &self.threads {
            let thread = self.builder.thread_mut(*id);
            // PyTorch's "thread 605 (python3)" would show its number twice.
            let own_name = |name: String| {
                name.strip_prefix(&format!("thread {} (", thread.tid))
                    .and_then(|rest| rest.strip_suffix(')'))
                    .map_or(name.clone(), str::to_owned)
            };
            thread.name = self.thread_names.remove(label).map(own_name).or(thread.name.take());
        }
        self.rounded_spans.values_mut().for_each(|spans| spans.sort_unstable());
        for (track, ts, flow, role) in self.rounded_flows {
            let spans = self.rounded_spans.get(&track).map_or(&[][..], Vec::as_slice);
            let begun = &spans[..spans.partition_point(|span| span.0 <= ts)];
            let start = begun.iter().rev().take(64).find(|span| span.1 >= ts).map_or(ts, |span| span.2);
            self.builder.link_at(track, start, Binding::Enclosing, flow, role);
        }
        let is_unix_time = self.builder.earliest(self.builder.source()).is_some_and(|ts| ts > UNIX_TIME_NS);
        ClockDomain { unix_offset: self.header.base_time.or(is_unix_time.then_some(0)), host: None }
    }
}
