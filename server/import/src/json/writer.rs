//! Puts trace events on their tracks.

use super::call_times::CallTimes;
use super::dialects::{self, Dialect, Lane, Meaning};
use super::event::RawEvent;
use super::header::Header;
use super::places::{Place, Places};
use super::scanner::{Raw, key_text};
use super::xla::{self, XlaEvents};
use crate::importer::ClockDomain;
use crate::issues::{BUFFER_FULL, NO_TIME, UNREAD};
use crate::pid_ranks::{MergeSigns, PidRanks};
use crate::track_registry::{TrackRegistry, scope_of};
use foldhash::{HashMap, HashSet};
use tracedock_capture::{
    Attribute, Binding, CaptureBuilder, CounterSpec, Event, FlowId, FlowKind, FlowRole, IssueKind, Nesting,
    Owner, Position, Role, SliceKind, StringId, TrackId,
};

/// Times beyond this are counted from 1970.
const UNIX_TIME_NS: i64 = 1_000_000_000_000_000_000;

const REPAIRED: IssueKind = IssueKind::warning(
    "repaired_event",
    "Events with bare quotes, backslashes, line breaks or words, or with invalid UTF-8, were repaired",
);

const DECIMAL_COMMAS: IssueKind = IssueKind::warning(
    "repaired_event",
    "Commas in numbers, which a program writes under some locales, were read as decimal points",
);
const NO_PHASE: IssueKind = IssueKind::loss("malformed_event", "Events with no phase were skipped");

/// A slice's span as rocprof rounded it, and its true start.
type RoundedSpan = (i64, i64, i64);

/// One end of Kineto's flow from a launch to its work.
struct LaunchFlow {
    place: Place,
    ts: i64,
    flow: FlowId,
    role: FlowRole,
}

pub struct Writer<'a> {
    pub builder: &'a mut CaptureBuilder,
    pub places: Places,
    pub header: Header,
    pub call_times: CallTimes,
    pub merge_signs: MergeSigns,
    measured: &'a mut TrackRegistry,
    dialect: Dialect,
    xla: XlaEvents,
    launches: FlowId,
    /// Where `args.correlation` links the slices, so that Kineto's flows add nothing.
    correlated: HashSet<Place>,
    /// The flows from elsewhere. They wait for the end of the file, which may yet correlate their places.
    launch_flows: Vec<LaunchFlow>,
    slice_count: u64,
    args_key: StringId,
    last_category: Vec<u8>,
    last_category_id: Option<StringId>,
    rounded_spans: HashMap<TrackId, Vec<RoundedSpan>>,
    rounded_flows: Vec<(TrackId, i64, FlowId, FlowRole)>,
}

impl<'a> Writer<'a> {
    pub fn new(
        builder: &'a mut CaptureBuilder,
        measured: &'a mut TrackRegistry,
        dialect: Dialect,
        ranks: PidRanks,
    ) -> Self {
        Self {
            launches: FlowId::new(builder.source(), 0),
            args_key: builder.intern("args"),
            last_category: Vec::new(),
            last_category_id: None,
            rounded_spans: HashMap::default(),
            rounded_flows: Vec::new(),
            call_times: CallTimes::default(),
            merge_signs: MergeSigns::default(),
            builder,
            measured,
            places: Places::new(dialect, ranks),
            header: Header::default(),
            dialect,
            xla: XlaEvents::default(),
            correlated: HashSet::default(),
            launch_flows: Vec::new(),
            slice_count: 0,
        }
    }

    pub fn event(&mut self, event: &RawEvent, is_repaired: bool) {
        if is_repaired {
            self.builder.issue(REPAIRED);
        }
        if event.has_decimal_comma {
            self.builder.issue(DECIMAL_COMMAS);
        }
        let ts = match (event.phase, event.ts_ns) {
            (0, Some(_)) => return self.builder.issue(NO_PHASE),
            (0, _) => return,
            (b'M', _) => return self.metadata_event(event),
            (_, Some(ts)) => ts,
            (_, None) => return self.skip_untimed(event),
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

    #[cold]
    fn skip_untimed(&mut self, event: &RawEvent) {
        self.builder.issue(NO_TIME);
        if event.phase == b'X' && self.meaning(event).kind.is_gpu_work() {
            let name = event.name.map(|name| self.builder.intern(name.text()));
            self.builder.untimed_work(name);
        }
    }

    fn metadata_event(&mut self, event: &RawEvent) {
        match (event.name(), event.args.member("name").map(Raw::string)) {
            (b"process_name", Some(name)) => self.places.name_process(event, name),
            (b"thread_name", Some(name)) => self.places.name_thread(event, name),
            (b"trace_buffer_overflowed", _) => self.builder.issue(BUFFER_FULL),
            _ => {}
        }
    }

    #[inline(always)]
    fn meaning(&mut self, event: &RawEvent) -> Meaning {
        match self.dialect {
            Dialect::Xla if event.category.is_none() => {
                self.xla.meaning(event, self.places.process_name(event), self.places.thread_name(event))
            }
            Dialect::General | Dialect::Xla => dialects::kineto_meaning(event),
            Dialect::Unitrace => dialects::unitrace_meaning(event),
            Dialect::ClIntercept => dialects::clintercept_meaning(event),
            Dialect::Rocprof => Meaning::of(dialects::rocprof_kind(self.places.process_name(event))),
        }
    }

    /// Events of one category come in long runs.
    #[inline(always)]
    fn category_id(&mut self, category: Raw) -> StringId {
        if let Some(id) = self.last_category_id
            && self.last_category == category.0
        {
            return id;
        }
        let id = self.builder.intern(category.text());
        category.0.clone_into(&mut self.last_category);
        self.last_category_id = Some(id);
        id
    }

    #[inline(always)]
    fn label(&mut self, event: &RawEvent, meaning: Meaning, is_repaired: bool) -> Event {
        if is_repaired || event.has_decimal_comma {
            // One at a time, so that a bad value does not take the others with it.
            for (key, value) in event.args.members() {
                let key = self.builder.intern(format!("args.{}", key_text(key)));
                match value.with_decimal_comma() {
                    Some(number) => self.builder.args.real(key, number),
                    None => self.builder.args.json(key, value.0),
                }
            }
        } else if event.args.0.len() > "{}".len() {
            self.builder.args.json(self.args_key, event.args.0);
        }
        event.attributes.write(event.name(), event.args, self.builder);
        self.xla.write_attributes(self.builder);
        let name = event.name.map(|name| self.builder.intern(name.text()));
        let category = event.category.map(|category| self.category_id(category));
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
        let mut meaning = self.meaning(event);
        if event.attributes.memory.address.is_some() && self.write_allocation(event) {
            meaning.role = Role::Allocation;
        }
        let label = self.label(event, meaning, is_repaired);
        let place = Place::of(event);
        self.slice_count += 1;
        self.header.gpu_use.see_slice(label.name, meaning, self.builder);
        let track = match (event.phase, event.instant_scope.bare()) {
            (b'i' | b'I', b"g") => {
                self.places.registry.slices(self.builder, Owner::Global, "Instants", Nesting::ByTime)
            }
            (b'i' | b'I', b"p") => {
                let owner = Owner::Process(self.places.process(self.builder, event.pid));
                self.places.registry.slices(self.builder, owner, "Instants", Nesting::ByTime)
            }
            _ => self.places.track(self.builder, event, place, meaning),
        };
        match (event.phase, event.dur_ns) {
            (b'X', Some(dur)) => {
                let (start, end) = self.exact_span(event, track, (ts, ts.saturating_add(dur)));
                self.builder.slice(track, start, end, label);
                if self.dialect == Dialect::ClIntercept && meaning.kind == SliceKind::Api {
                    self.call_times.add(event.name(), (start, end));
                }
            }
            (b'X', None) if meaning.kind.is_gpu_work() => {
                self.builder.untimed_work(label.name);
                self.builder.begin(track, ts, label);
            }
            (b'X' | b'B', _) => self.builder.begin(track, ts, label),
            // Writers disagree with themselves about the name of an end.
            (b'E', _) => self.builder.end(track, ts, Event { args: label.args, ..Event::default() }),
            _ => {
                self.builder.instant(track, ts, label);
                self.memory_counters(event, ts);
            }
        }
        self.link(event, place, meaning);
        if meaning.role == Role::CounterRange {
            self.measurements(event, label.name);
        }
    }

    #[inline(always)]
    fn link(&mut self, event: &RawEvent, place: Place, meaning: Meaning) {
        let role = match meaning {
            Meaning { kind: SliceKind::Api, .. } => Some(FlowRole::Launch),
            Meaning { lane: Some(Lane::Work), .. } => Some(FlowRole::Launched),
            _ => None,
        };
        let launch = match self.dialect {
            Dialect::ClIntercept if meaning.lane.is_some() || event.name().starts_with(b"clEnqueue") => {
                event.args.member("id")
            }
            _ => event.correlation,
        };
        if (role.is_some() || meaning.lane.is_some())
            && let Some(id) = launch.and_then(Raw::integer)
        {
            self.correlated.insert(place);
            if let Some(role) = role {
                let flow = self.launch_id(event, id);
                self.builder.link_last(flow, role);
                match event.pid.integer() {
                    Some(pid) if role == FlowRole::Launch => self.merge_signs.see_launch(pid, id),
                    Some(pid) => self.merge_signs.see_work(pid, || event.args.member("device")?.integer()),
                    None => {}
                }
            }
        }
        if let Some(id) = event.bind_id.filter(|_| event.flow_in || event.flow_out) {
            let role = match (event.flow_in, event.flow_out) {
                (true, true) => FlowRole::StartOrStep,
                (true, false) => FlowRole::Branch,
                _ => FlowRole::Restart,
            };
            let flow = self.flow_id(event, b"bind_id", id);
            self.builder.link_last(flow, role);
        }
    }

    /// Each of the ranks that were merged into a file counts its own launches.
    #[inline(always)]
    fn launch_id(&mut self, event: &RawEvent, id: i64) -> FlowId {
        match self.places.ranks.rank_of(event.pid) {
            None => self.launches.plus(id as u64),
            Some(rank) => FlowId::new((self.builder.source(), rank), id as u64),
        }
    }

    fn flow_id(&mut self, event: &RawEvent, space: &[u8], id: Raw) -> FlowId {
        let space = (self.builder.source(), space, self.places.ranks.rank_of(event.pid));
        FlowId::new(space, id.integer().unwrap_or_else(|| scope_of(id.bare())) as u64)
    }

    /// In a counter run, the arguments of a kernel's range are its counters: `smsp__inst_executed.sum`.
    #[cold]
    fn measurements(&mut self, event: &RawEvent, name: Option<StringId>) {
        let sample = self.builder.add_sample(name);
        self.builder.last_is_sample(sample);
        for (key, value) in event.args.members() {
            let counter = key_text(key);
            if counter.contains("__") {
                let track = self.measured.measurement(self.builder, &counter, CounterSpec::default);
                self.builder.measurement(track, sample, value.real());
            }
        }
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

    fn launch_flow(&mut self, event: &RawEvent, ts: i64) {
        let place = Place::of(event);
        if !self.correlated.contains(&place)
            && let Some(id) = event.id.and_then(Raw::integer)
        {
            let role = if event.phase == b's' { FlowRole::Launch } else { FlowRole::Launched };
            let flow = self.launch_id(event, id);
            self.launch_flows.push(LaunchFlow { place, ts, flow, role });
        }
    }

    fn flow_track(&mut self, event: &RawEvent) -> TrackId {
        let place = Place::of(event);
        let meaning = match (self.dialect, self.places.known_track(place)) {
            (Dialect::Rocprof, _) => self.meaning(event),
            (_, Some(track)) => return track,
            (Dialect::Unitrace, None) if self.places.process_name(event).contains("DEVICE<") => {
                Meaning::of(SliceKind::Kernel)
            }
            (_, None) => Meaning::of(SliceKind::Other),
        };
        self.places.track(self.builder, event, place, meaning)
    }

    fn flow(&mut self, event: &RawEvent, ts: i64) {
        if self.dialect == Dialect::ClIntercept {
            return;
        }
        if dialects::is_kineto_launch_flow(event) {
            return self.launch_flow(event, ts);
        }
        let Some(id) = event.id.or(event.id2) else {
            return self.builder.issue_about(UNREAD, "flow events with no id", 1);
        };
        let kind = match event.category() {
            b"fwdbwd" => FlowKind::ForwardToBackward,
            category if category.starts_with(b"Flow_D2H_") => FlowKind::Synchronisation,
            _ => FlowKind::Other,
        };
        let flow = self.flow_id(event, event.category(), id).of_kind(kind);
        let track = self.flow_track(event);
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
        let process = self.places.process(self.builder, event.pid);
        let local_id = event.id2.and_then(|id| id.member("local"));
        let id = event.id.or(local_id).or(event.id2).unwrap_or_default().bare();
        let group = if matches!(event.phase, b'b' | b'e' | b'n') { label.category } else { label.name };
        let rank = self.places.ranks.rank_of(event.pid);
        let track = self.places.registry.async_track(
            self.builder,
            Owner::Process(process),
            (id, group, local_id.map(|_| process), rank),
            &mut label,
        );
        match event.phase {
            b'b' | b'S' => self.builder.begin(track, ts, label),
            b'e' | b'F' => self.builder.end(track, ts, label),
            _ => self.builder.instant(track, ts, label),
        }
    }

    fn counters(&mut self, event: &RawEvent, ts: i64) {
        let is_of_device = dialects::is_device_counter(event);
        let owner = if is_of_device {
            Owner::Gpu(self.places.gpu_of(self.builder, event))
        } else {
            Owner::Process(self.places.process(self.builder, event.pid))
        };
        let name = event.name.unwrap_or_default().text();
        for (series, value) in event.args.members() {
            let Some(value) = value.real() else {
                self.builder.issue_about(UNREAD, "counter values that are not numbers", 1);
                continue;
            };
            let series = key_text(series);
            let mut parts = vec![&*name];
            parts.extend(event.id.map(Raw::bare));
            if !(is_of_device && series.is_empty()) {
                parts.push(series.as_bytes());
            }
            let track =
                self.places.registry.counter(self.builder, owner, parts.join(&b' '), CounterSpec::default);
            self.builder.counter(track, ts, value);
        }
    }

    /// Returns whether the event takes or frees device memory.
    fn write_allocation(&mut self, event: &RawEvent) -> bool {
        let memory = &event.attributes.memory;
        let (Some(number), Some(address), Some(bytes)) = (memory.device, memory.address, memory.bytes) else {
            return false;
        };
        if memory.is_on_host || event.name() != b"[memory]" {
            return false;
        }
        let gpu = self.places.gpu(self.builder, event.pid, number.into());
        self.builder.args.attribute(Attribute::Device, gpu.index() as i64);
        self.builder.args.attribute(Attribute::Address, address);
        self.builder.args.attribute(Attribute::Bytes, bytes);
        true
    }

    /// PyTorch reports its allocator's totals with each `[memory]` instant.
    fn memory_counters(&mut self, event: &RawEvent, ts: i64) {
        if event.name() != b"[memory]" {
            return;
        }
        let memory = &event.attributes.memory;
        let owner = match memory.device.map(i64::from) {
            Some(gpu) if !memory.is_on_host => {
                self.header.gpu_use.note_sign(|| format!("it allocated memory on GPU {gpu}"));
                Owner::Gpu(self.places.gpu(self.builder, event.pid, gpu))
            }
            _ => Owner::Process(self.places.process(self.builder, event.pid)),
        };
        for (bytes, name) in [(memory.allocated, "Memory allocated"), (memory.reserved, "Memory reserved")] {
            if let Some(bytes) = bytes {
                let track =
                    self.places.registry.counter(self.builder, owner, name, || CounterSpec::in_unit("bytes"));
                self.builder.counter(track, ts, bytes as f64);
            }
        }
    }

    pub fn finish(mut self) -> ClockDomain {
        for LaunchFlow { place, ts, flow, role } in self.launch_flows {
            if self.correlated.contains(&place) {
                continue;
            }
            match self.places.known_track(place) {
                Some(track) => self.builder.link_at(track, ts, Binding::Enclosing, flow, role),
                None => self.builder.issue_about(UNREAD, "launch flows on threads that have no slice", 1),
            }
        }
        self.places.finish(self.builder, &self.header);
        self.builder.position = Position::Nowhere;
        self.header.gpu_use.report(self.builder);
        if self.dialect == Dialect::Xla && self.slice_count == xla::EVENT_LIMIT {
            self.builder.issue(xla::AT_EVENT_LIMIT);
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
