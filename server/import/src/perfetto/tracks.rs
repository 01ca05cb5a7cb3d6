//! Track descriptors. A descriptor may follow its events, so each uuid collects events by itself, and
//! gets its place at the end.

use super::threads::{ProcessRank, ThreadRank};
use super::{INVALID, Parser, rocm};
use crate::names::first_number;
use crate::proto::{
    ChromeProcess, CounterDescriptor, ProcessDescriptor, ThreadDescriptor, TrackDescriptor, optional_text,
    text,
};
use foldhash::HashMap;
use tracedock_capture::{
    CaptureBuilder, Content, CounterSpec, Event, Nesting, Owner, Position, ProcessId, StringId, ThreadId,
    TrackId,
};

const MAX_ANCESTORS: usize = 100;
const NEVER_MERGE: i32 = 2;
const MERGE_BY_KEY: i32 = 3;
const ORDER_BY_TIME: i32 = 2;
const ORDER_BY_RANK: i32 = 3;
const CHROME_RENDERER: i32 = 2;
const CHROME_PROCESSES: [&str; 8] =
    ["Browser", "Renderer", "Utility", "Zygote", "SandboxHelper", "Gpu", "PpapiPlugin", "PpapiBroker"];

/// The track that siblings share: by their parent, what they merge by, and their GPU.
type Pools = HashMap<(u64, String, Option<i64>), TrackId>;

#[derive(Default)]
pub struct Entry {
    uuid: u64,
    pub descriptor: Option<TrackDescriptor>,
    /// Of a thread or process descriptor.
    owner: Option<Owner>,
    slices: Option<TrackId>,
    counter: Option<TrackId>,
    first_named: Option<(i64, StringId)>,
}

#[derive(Default)]
pub struct Tracks {
    pub entries: Vec<Entry>,
    by_uuid: HashMap<u64, usize>,
    uuid_of_owner: HashMap<Owner, u64>,
}

impl Tracks {
    pub fn entry_of(&mut self, uuid: u64) -> usize {
        *self.by_uuid.entry(uuid).or_insert_with(|| {
            self.entries.push(Entry { uuid, ..Entry::default() });
            self.entries.len() - 1
        })
    }

    pub fn is_described(&self, owner: Owner) -> bool {
        self.uuid_of_owner.contains_key(&owner)
    }

    fn parent_of(&self, entry: usize) -> Option<Option<usize>> {
        let entry = &self.entries[entry];
        let parent =
            entry.descriptor.as_ref().filter(|_| entry.owner.is_none()).and_then(|own| own.parent_uuid);
        let Some(parent) = parent.filter(|uuid| *uuid != 0) else { return Some(None) };
        self.by_uuid
            .get(&parent)
            .filter(|parent| self.entries[**parent].descriptor.is_some())
            .map(|parent| Some(*parent))
    }

    pub fn stated_name(&self, entry: usize) -> Option<&str> {
        str::from_utf8(self.entries[entry].descriptor.as_ref()?.name.as_ref()?).ok()
    }

    fn device_of_parent(&self, entry: usize) -> Option<i64> {
        let name = self.stated_name(self.parent_of(entry)??)?;
        first_number(name.strip_prefix("GPU ")?)
    }

    /// `None` where a parent is missing, or they form a loop.
    pub fn owner_of(&self, mut entry: usize) -> Option<Owner> {
        for _ in 0..MAX_ANCESTORS {
            match self.parent_of(entry)? {
                Some(parent) => entry = parent,
                None => return Some(self.entries[entry].owner.unwrap_or(Owner::Global)),
            }
        }
        None
    }
}

impl Entry {
    #[inline(always)]
    pub fn slice_track(&mut self, builder: &mut CaptureBuilder, ts: i64, name: Option<StringId>) -> TrackId {
        if let Some(name) = name.filter(|_| self.first_named.is_none_or(|(first, _)| ts < first)) {
            self.first_named = Some((ts, name));
        }
        *self
            .slices
            .get_or_insert_with(|| builder.add_track(None, Owner::Global, Content::Slices(Nesting::InOrder)))
    }

    /// `None` unless a descriptor has said that this is a counter.
    pub fn counter_track(&mut self, builder: &mut CaptureBuilder) -> Option<(TrackId, &CounterDescriptor)> {
        let descriptor = self.descriptor.as_ref()?;
        let counter = descriptor.counter.as_ref()?;
        let track = *self.counter.get_or_insert_with(|| {
            let (default_name, unit) = match (counter.builtin_type(), counter.unit()) {
                (1, _) => (Some("thread_time"), Some("ns")),
                (2, _) => (Some("thread_instruction_count"), Some("count")),
                (_, unit) => (None, ["ns", "count", "bytes"].get((unit as usize).wrapping_sub(1)).copied()),
            };
            let unit = unit.map(str::to_owned).or_else(|| optional_text(&counter.unit_name));
            let spec = CounterSpec {
                unit,
                description: optional_text(&descriptor.description),
                ..CounterSpec::default()
            };
            builder.add_track(default_name, Owner::Global, Content::Counter(spec))
        });
        Some((track, counter))
    }

    fn name(&self, builder: &CaptureBuilder) -> Option<String> {
        let stated = self.descriptor.as_ref().and_then(|descriptor| optional_text(&descriptor.name));
        stated.or_else(|| self.first_named.map(|(_, name)| builder.string(name).to_owned()))
    }
}

impl Parser<'_> {
    pub(super) fn track_descriptor(&mut self, mut new: TrackDescriptor) {
        let Some(uuid) = new.uuid else { return self.drop_event("a track descriptor has no uuid") };
        new.name = new.name.or(new.static_name.take()).or(new.atrace_name.take());
        let index = self.tracks.entry_of(uuid);
        let is_first = self.tracks.entries[index].descriptor.is_none();
        if let Some(thread) = &mut new.thread
            && new.chrome_thread.as_ref().is_some_and(|chrome| chrome.is_sandboxed_tid())
        {
            thread.tid = Some(i64::from(thread.pid()) << 32 | thread.tid());
        }
        if is_first {
            self.tracks.entries[index].owner = self.claim_owner(&new);
        }
        match (self.tracks.entries[index].owner, &new.thread, &new.process) {
            (Some(Owner::Thread(id)), Some(thread), _) => self.describe_thread(id, thread),
            (Some(Owner::Process(id)), _, Some(process)) => {
                self.describe_process(
                    id,
                    process,
                    new.chrome_process.as_ref().map(ChromeProcess::process_type),
                );
            }
            _ => {}
        }
        match &mut self.tracks.entries[index].descriptor {
            Some(known) if known.name.is_none() || known.sibling_merge_behavior() == NEVER_MERGE => {
                known.name = new.name.or(known.name.take());
            }
            Some(_) => {}
            unknown => *unknown = Some(new),
        }
    }

    /// A second uuid for one tid or pid means that the number was reused.
    fn claim_owner(&mut self, descriptor: &TrackDescriptor) -> Option<Owner> {
        let (threads, builder) = (&mut self.threads, &mut *self.builder);
        let is_claimed = |owner| self.tracks.is_described(owner);
        let owner = if let Some(thread) = &descriptor.thread {
            let (tid, pid) = (thread.tid?, thread.pid?.into());
            let mut id = threads.in_process(builder, tid, pid);
            if is_claimed(Owner::Thread(id)) {
                id = threads.start_thread(builder, tid, threads.find_process(pid));
            }
            Owner::Thread(id)
        } else {
            let pid = descriptor.process.as_ref()?.pid?.into();
            let id = threads.process(builder, pid);
            Owner::Process(if is_claimed(Owner::Process(id)) {
                threads.start_process(builder, pid)
            } else {
                id
            })
        };
        self.tracks.uuid_of_owner.insert(owner, descriptor.uuid());
        Some(owner)
    }

    pub(super) fn thread_descriptor(&mut self, thread: ThreadDescriptor) {
        let id = self.threads.in_process(self.builder, thread.tid(), thread.pid().into());
        self.describe_thread(id, &thread);
    }

    pub(super) fn process_descriptor(&mut self, process: ProcessDescriptor) {
        let id = self.threads.process(self.builder, process.pid().into());
        self.describe_process(id, &process, process.chrome_type);
    }

    fn describe_thread(&mut self, id: ThreadId, thread: &ThreadDescriptor) {
        if !thread.name().is_empty() {
            self.threads.name_thread(self.builder, id, thread.name(), ThreadRank::Descriptor);
        }
        let sequence = self.sequences.current_mut();
        if sequence.is_valid {
            let ns = |us: i64| us.saturating_mul(1000);
            sequence.thread = Some((thread.pid().into(), thread.tid()));
            sequence.reference_ns =
                Some((ns(thread.reference_timestamp_us()), ns(thread.reference_thread_time_us())));
        }
    }

    fn describe_process(&mut self, id: ProcessId, process: &ProcessDescriptor, chrome_type: Option<i32>) {
        if !process.name().is_empty() {
            self.threads.name_process(self.builder, id, process.name(), ProcessRank::Descriptor);
        }
        if let Some(name) =
            chrome_type.and_then(|number| CHROME_PROCESSES.get((number as usize).wrapping_sub(1)))
        {
            let is_renderer = chrome_type == Some(CHROME_RENDERER);
            let rank = if is_renderer { ProcessRank::ChromeRenderer } else { ProcessRank::ChromeType };
            self.threads.name_process(self.builder, id, name.as_bytes(), rank);
        }
    }

    /// Sends an entry's events to the track of this work's agent, up to the next work. ROCm's profilers write each
    /// end right after its begin.
    #[inline(never)]
    pub(super) fn select_queue(&mut self, index: usize, event: &[u8], label: &Event) {
        if self.queues.get(&index).is_some_and(|queue| queue.is_settled) {
            return;
        }
        let placement = self.placement_of(event, label);
        let is_named = self.tracks.stated_name(index).and_then(rocm::device_in).is_some();
        let is_settled = is_named || self.tracks.device_of_parent(index).is_some();
        let entry = &mut self.tracks.entries[index];
        let queue = self.queues.entry(index).or_default();
        let part = *queue.part_of_agent.entry(placement.agent).or_insert_with(|| {
            if !queue.parts.is_empty() {
                entry.slices = None;
            }
            let track = entry.slice_track(self.builder, 0, None);
            queue.parts.push(rocm::Part { track, placement, device: 0 });
            queue.parts.len() - 1
        });
        entry.slices = Some(queue.parts[part].track);
        queue.is_settled = is_settled;
    }

    pub(super) fn resolve_tracks(&mut self) {
        self.builder.position = Position::Nowhere;
        let mut queues = std::mem::take(&mut self.queues);
        for (index, queue) in &mut queues {
            let entry = &mut self.tracks.entries[*index];
            entry.slices = queue.parts.first().map(|part| part.track);
            queue.name = entry.name(self.builder).unwrap_or_default();
            queue.device_of_parent = self.tracks.device_of_parent(*index);
        }
        rocm::find_devices(&mut queues);
        let counters = self.tracks.entries.iter().filter(|entry| entry.counter.is_some());
        let monitored =
            counters.filter_map(|entry| rocm::monitored_device(&entry.name(self.builder)?)).collect();
        rocm::match_the_only_device(&mut queues, &monitored);
        let mut pools = HashMap::default();
        for index in 0..self.tracks.entries.len() {
            let Entry { slices, counter, .. } = self.tracks.entries[index];
            let parts: Vec<_> = match queues.get(&index) {
                Some(queue) => queue.parts.iter().map(|part| (part.track, Some(part.device))).collect(),
                None => slices.into_iter().map(|track| (track, None)).collect(),
            };
            if self.tracks.owner_of(index).is_none() {
                for track in parts.iter().map(|(track, _)| *track).chain(counter) {
                    self.builder.discard_track(track);
                    self.builder.issue_about(
                        INVALID,
                        "their track's parent is missing, or is its own descendant",
                        1,
                    );
                }
                continue;
            }
            if let Some(track) = counter {
                self.place_track(index, track);
                rocm::place_counter(self.builder, &mut self.registry, track);
            }
            for (track, device) in parts {
                self.place_slices(index, track, device, &mut pools);
            }
        }
        rocm::place_queues(&queues, self.builder, &mut self.registry);
    }

    fn place_slices(&mut self, index: usize, track: TrackId, device: Option<i64>, pools: &mut Pools) {
        let entry = &self.tracks.entries[index];
        let descriptor = entry.descriptor.clone().unwrap_or_default();
        if let Some(Owner::Thread(thread)) =
            entry.owner.filter(|_| !descriptor.disallow_merging_with_system_tracks())
        {
            let shared = self.builder.thread_track(thread, Nesting::InOrder);
            return self.builder.merge_track(track, shared, 0);
        }
        let (uuid, name) = (entry.uuid, entry.name(self.builder));
        let pool_key = match descriptor.sibling_merge_behavior() {
            _ if entry.owner.is_some() => None,
            NEVER_MERGE => None,
            MERGE_BY_KEY => Some(format!(
                "key {} {}",
                text(descriptor.sibling_merge_key()),
                descriptor.sibling_merge_key_int()
            )),
            _ => name.as_ref().map(|name| format!("name {name}")),
        };
        let pool_key = pool_key.unwrap_or_else(|| format!("uuid {uuid}"));
        let pool = *pools.entry((descriptor.parent_uuid(), pool_key, device)).or_insert(track);
        self.builder.merge_track(track, pool, uuid as i64);
        self.builder.track_mut(track).name = name;
        self.place_track(index, track);
    }

    /// Gives a track its name, owner and order, and makes tracks for parents that have no events.
    fn place_track(&mut self, index: usize, id: TrackId) {
        let parent = self.tracks.parent_of(index).flatten();
        let ordering =
            parent.and_then(|parent| self.tracks.entries[parent].descriptor.as_ref()?.child_ordering);
        let parent_track =
            parent.filter(|parent| self.tracks.entries[*parent].owner.is_none()).map(|parent| {
                let entry = &mut self.tracks.entries[parent];
                entry.counter.or(entry.slices).unwrap_or_else(|| {
                    let track = self.tracks.entries[parent].slice_track(self.builder, 0, None);
                    self.place_track(parent, track);
                    track
                })
            });
        let (entry, track) = (&self.tracks.entries[index], self.builder.track_mut(id));
        let descriptor = entry.descriptor.as_ref();
        track.name = descriptor.and_then(|descriptor| optional_text(&descriptor.name)).or(track.name.take());
        track.owner = self.tracks.owner_of(index).unwrap_or(Owner::Global);
        track.parent = parent_track;
        track.order = match ordering {
            Some(ORDER_BY_TIME) => entry.first_named.map_or(0, |(ts, _)| ts),
            Some(ORDER_BY_RANK) => descriptor.map_or(0, |descriptor| descriptor.sibling_order_rank().into()),
            _ => 0,
        };
    }
}
