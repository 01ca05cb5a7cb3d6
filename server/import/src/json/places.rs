//! Finds the process, thread, GPU and track that an event's `pid` and `tid` stand for.

use super::dialects::{self, Dialect, Lane, Meaning};
use super::event::RawEvent;
use super::header::Header;
use super::merged_ranks::{MergedRanks, without_label};
use super::scanner::Raw;
use crate::names::numbers_in;
use crate::pid_ranks::PidRanks;
use crate::track_registry::{TrackRegistry, scope_of};
use crate::xla::Device;
use foldhash::HashMap;
use tracedock_capture::{CaptureBuilder, GpuId, Nesting, Owner, ProcessId, SliceKind, ThreadId, TrackId};

/// A hash of a `pid` and a `tid`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Place(i64);

impl Place {
    #[inline(always)]
    pub fn of(event: &RawEvent) -> Self {
        Self(scope_of((event.pid.bare(), event.queue().bare())))
    }
}

pub struct Places {
    pub registry: TrackRegistry,
    pub ranks: MergedRanks,
    dialect: Dialect,
    /// Names may come after the events, and most of those on a GPU's `pid` are never needed.
    process_names: HashMap<Vec<u8>, String>,
    thread_names: HashMap<Place, String>,
    processes: HashMap<Vec<u8>, ProcessId>,
    threads: HashMap<Place, ThreadId>,
    tracks: HashMap<(Place, Option<Lane>), TrackId>,
    /// The numbers of unitrace's devices, whose `pid` counts down from 2^32.
    device_numbers: HashMap<Vec<u8>, i64>,
}

/// A `pid` or `tid` that is no integer gets a negative number, and its text for a name.
fn number_and_name(label: Raw, known: usize) -> (i64, Option<String>) {
    label.integer().map_or_else(
        || (-1 - known as i64, Some(label.string()).filter(|name| !name.is_empty())),
        |number| (number, None),
    )
}

/// The number that a text ends in.
fn last_number(text: &str) -> Option<i64> {
    text.rsplit(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

impl Places {
    pub fn new(dialect: Dialect, ranks: PidRanks) -> Self {
        Self {
            registry: TrackRegistry::default(),
            ranks: MergedRanks::new(ranks),
            dialect,
            process_names: HashMap::default(),
            thread_names: HashMap::default(),
            processes: HashMap::default(),
            threads: HashMap::default(),
            tracks: HashMap::default(),
            device_numbers: HashMap::default(),
        }
    }

    pub fn name_process(&mut self, event: &RawEvent, name: String) {
        self.process_names.insert(event.pid.bare().to_vec(), name);
    }

    pub fn name_thread(&mut self, event: &RawEvent, name: String) {
        self.thread_names.insert(Place::of(event), name);
    }

    /// Empty if it has none so far.
    pub fn process_name(&self, event: &RawEvent) -> &str {
        self.process_names.get(event.pid.bare()).map_or("", String::as_str)
    }

    /// Empty if it has none so far.
    pub fn thread_name(&self, event: &RawEvent) -> &str {
        self.thread_names.get(&Place::of(event)).map_or("", String::as_str)
    }

    /// The thread at this place, or else the GPU's queue there, if either has been seen.
    pub fn known_track(&self, place: Place) -> Option<TrackId> {
        self.tracks.get(&(place, None)).or_else(|| self.tracks.get(&(place, Some(Lane::Work)))).copied()
    }

    #[inline(always)]
    pub fn track(
        &mut self,
        builder: &mut CaptureBuilder,
        event: &RawEvent,
        place: Place,
        meaning: Meaning,
    ) -> TrackId {
        if let Some(track) = self.tracks.get(&(place, meaning.lane)) {
            return *track;
        }
        let track = self.new_track(builder, event, meaning);
        self.tracks.insert((place, meaning.lane), track);
        track
    }

    #[cold]
    fn new_track(&mut self, builder: &mut CaptureBuilder, event: &RawEvent, meaning: Meaning) -> TrackId {
        let Some(lane) = meaning.lane else {
            let thread = self.thread(builder, event);
            return builder.thread_track(thread, Nesting::ByTime);
        };
        let gpu = self.gpu_of(builder, event);
        let nesting =
            if matches!(lane, Lane::Work | Lane::Waiting) { Nesting::Flat } else { Nesting::ByTime };
        let name = self.queue_name(event, meaning.kind, lane);
        let id = self.registry.slices(builder, Owner::Gpu(gpu), name, nesting);

        let track = builder.track_mut(id);
        if dialects::was_read_as_thread(self.dialect, event.category()) {
            track.thread_in_file = track.thread_in_file.or(event.pid.integer().zip(event.tid.integer()));
        } else if self.dialect == Dialect::General {
            track.gpu_in_file = Some(last_number(&event.pid.string()).unwrap_or(0));
        }
        id
    }

    fn queue_name(&self, event: &RawEvent, kind: SliceKind, lane: Lane) -> String {
        let own_name = self.thread_name(event);
        let tid = event.queue().string();
        let queue = match self.dialect {
            Dialect::Xla | Dialect::Unitrace if !own_name.is_empty() => return own_name.to_owned(),
            Dialect::ClIntercept => dialects::clintercept_queue(event),
            Dialect::Rocprof if kind == SliceKind::Copy => format!("Copies {tid}"),
            Dialect::Rocprof | Dialect::Unitrace => format!("Queue {tid}"),
            Dialect::General | Dialect::Xla => format!("Stream {}", tid.trim_start_matches("stream ")),
        };
        match lane {
            Lane::Work | Lane::NestedWork => queue,
            Lane::Annotations => queue + " annotations",
            Lane::Waiting => queue + " waiting",
            Lane::CounterRanges => "Counter ranges".to_owned(),
            // Kineto moves these events to a `tid` of their own, and gives a wait for the whole device stream -1.
            Lane::Synchronisation => match event.args.member("stream").and_then(Raw::integer) {
                Some(-1 | 0xffff_ffff) => "Device synchronisation".to_owned(),
                Some(stream) => format!("Stream {stream} synchronisation"),
                None => queue + " synchronisation",
            },
        }
    }

    /// The GPU that an event's `pid` stands for.
    pub fn gpu_of(&mut self, builder: &mut CaptureBuilder, event: &RawEvent) -> GpuId {
        let process_name = self.process_name(event);
        let merged_device = self.ranks.numbered(event.pid).and_then(|known| known.device);
        let number = match self.dialect {
            Dialect::ClIntercept => None,
            Dialect::Rocprof => last_number(process_name),
            Dialect::Xla => Device::of_plane(process_name).map(|device| device.number),
            Dialect::Unitrace => return self.unitrace_gpu(builder, event),
            Dialect::General if merged_device.is_some() => merged_device,
            // ONNX Runtime writes -1 for every device.
            Dialect::General => event.pid.integer().map(|pid| pid.max(0)).or_else(|| {
                let pid = without_label(&event.pid.string());
                numbers_in(&pid).next_back()
            }),
        };
        self.gpu(builder, event.pid, number.unwrap_or(0))
    }

    /// Its process is named `DEVICE<host>[model] address`.
    fn unitrace_gpu(&mut self, builder: &mut CaptureBuilder, event: &RawEvent) -> GpuId {
        let next = self.device_numbers.len() as i64;
        let number = *self.device_numbers.entry(event.pid.bare().to_vec()).or_insert(next);
        let gpu = self.gpu(builder, event.pid, number);
        let model = self.process_name(event).split_once('[').and_then(|(_, rest)| rest.rsplit_once(']'));
        if let Some((model, _)) = model {
            builder.gpu_mut(gpu).name = Some(model.to_owned());
            builder.add_metadata("gpu_name", model);
        }
        gpu
    }

    /// The GPU of this number, as the rank of `pid` counts them.
    pub fn gpu(&mut self, builder: &mut CaptureBuilder, pid: Raw, number: i64) -> GpuId {
        match self.ranks.rank_of(pid) {
            Some(rank) => self.ranks.gpu(builder, rank, number),
            None => self.registry.gpu(builder, number),
        }
    }

    pub fn process(&mut self, builder: &mut CaptureBuilder, pid: Raw) -> ProcessId {
        if let Some(process) = self.processes.get(pid.bare()) {
            return *process;
        }
        // This registers the rank, whose number the process gets in `finish`.
        self.ranks.rank_of(pid);
        let (number, name) = number_and_name(pid, self.processes.len());
        let process = builder.add_process(number);
        builder.process_mut(process).name = name;
        self.processes.insert(pid.bare().to_vec(), process);
        process
    }

    fn thread(&mut self, builder: &mut CaptureBuilder, event: &RawEvent) -> ThreadId {
        let process = self.process(builder, event.pid);
        let (number, name) = number_and_name(event.tid, self.threads.len());
        *self.threads.entry(Place::of(event)).or_insert_with(|| {
            let thread = builder.add_thread(number, Some(process));
            builder.thread_mut(thread).name = name;
            thread
        })
    }

    /// On ROCm, PyTorch lists a device and its memory by HIP's number, and its work by the driver's node. Where one
    /// device is listed and all work is on one that is not, they are the same.
    fn match_the_only_device(&mut self, builder: &mut CaptureBuilder) {
        let (named, unnamed): (Vec<_>, Vec<_>) =
            self.registry.gpus().partition(|gpu| builder.gpu_mut(*gpu).name.is_some());
        let (&[listed], &[working]) = (&named[..], &unnamed[..]) else { return };
        let mut has_work =
            |gpu| self.tracks.values().any(|track| builder.track_mut(*track).owner == Owner::Gpu(gpu));
        if has_work(listed) || !has_work(working) {
            return;
        }
        builder.gpu_mut(working).name = builder.gpu_mut(listed).name.take();
        let number = builder.gpu_mut(listed).number;
        for counter in self.registry.counters_of(Owner::Gpu(listed)) {
            let counter = builder.track_mut(counter);
            counter.owner = Owner::Gpu(working);
            counter.gpu_in_file = Some(number);
        }
    }

    /// Gives everything its name, rank and host, which the file may state after the events.
    pub fn finish(mut self, builder: &mut CaptureBuilder, header: &Header) {
        self.match_the_only_device(builder);
        let rank_numbers = self.ranks.numbers();
        for (pid, process) in &self.processes {
            let process = builder.process_mut(*process);
            process.name = self.process_names.remove(pid).or(process.name.take());
            process.rank = self.ranks.known_rank_of(pid).map(|rank| rank_numbers[rank]).or(header.rank);
            process.host = header.host;
        }
        let mut models = HashMap::default();
        for gpu in self.registry.gpus() {
            let gpu = builder.gpu_mut(gpu);
            gpu.rank = header.rank;
            gpu.host = header.host;
            models.insert(gpu.number, gpu.name.clone());
        }
        for (rank, gpu) in self.ranks.gpus() {
            let gpu = builder.gpu_mut(gpu);
            gpu.rank = Some(rank_numbers[rank]);
            gpu.name = models.get(&gpu.number).cloned().flatten();
        }
        for (place, id) in &self.threads {
            let thread = builder.thread_mut(*id);
            // PyTorch's "thread 605 (python3)" would show its number twice.
            let own_name = |name: String| {
                name.strip_prefix(&format!("thread {} (", thread.tid))
                    .and_then(|rest| rest.strip_suffix(')'))
                    .map_or(name.clone(), str::to_owned)
            };
            thread.name = self.thread_names.remove(place).map(own_name).or(thread.name.take());
        }
    }
}
