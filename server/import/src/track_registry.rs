//! Finds processes, threads, GPUs and tracks by what a file calls them, and makes them on first use.

use foldhash::HashMap;
use std::hash::{BuildHasher, Hash};
use tracedock_capture::{
    CaptureBuilder, Content, CounterSpec, Event, GpuId, Nesting, Owner, ProcessId, StringId, ThreadId,
    TrackId,
};

#[derive(Default)]
pub struct TrackRegistry {
    processes: HashMap<i64, ProcessId>,
    threads: HashMap<(i64, i64), ThreadId>,
    gpus: HashMap<i64, GpuId>,
    slice_tracks: HashMap<(Owner, StringId), TrackId>,
    counter_tracks: HashMap<(Owner, StringId), TrackId>,
    async_tracks: HashMap<i64, TrackId>,
}

/// The same in every run, so that an import can be repeated exactly.
pub fn scope_of(key: impl Hash) -> i64 {
    foldhash::quality::FixedState::default().hash_one(key) as i64
}

impl TrackRegistry {
    pub fn process(&mut self, builder: &mut CaptureBuilder, pid: i64) -> ProcessId {
        *self.processes.entry(pid).or_insert_with(|| builder.add_process(pid))
    }

    pub fn thread(&mut self, builder: &mut CaptureBuilder, pid: i64, tid: i64) -> ThreadId {
        let process = self.process(builder, pid);
        *self.threads.entry((pid, tid)).or_insert_with(|| builder.add_thread(tid, Some(process)))
    }

    pub fn thread_track(&mut self, builder: &mut CaptureBuilder, pid: i64, tid: i64) -> TrackId {
        let thread = self.thread(builder, pid, tid);
        builder.thread_track(thread, Nesting::ByTime)
    }

    pub fn gpu(&mut self, builder: &mut CaptureBuilder, number: i64) -> GpuId {
        *self.gpus.entry(number).or_insert_with(|| builder.add_gpu(number))
    }

    pub fn gpus(&self) -> impl Iterator<Item = GpuId> {
        self.gpus.values().copied()
    }

    pub fn queue(&mut self, builder: &mut CaptureBuilder, gpu: i64, name: &str) -> TrackId {
        let owner = Owner::Gpu(self.gpu(builder, gpu));
        self.slices(builder, owner, name, Nesting::Flat)
    }

    pub fn slices(
        &mut self,
        builder: &mut CaptureBuilder,
        owner: Owner,
        name: impl AsRef<[u8]>,
        nesting: Nesting,
    ) -> TrackId {
        let name = builder.intern(name);
        *self
            .slice_tracks
            .entry((owner, name))
            .or_insert_with(|| add(builder, name, owner, Content::Slices(nesting)))
    }

    pub fn counter(
        &mut self,
        builder: &mut CaptureBuilder,
        owner: Owner,
        name: impl AsRef<[u8]>,
        spec: impl FnOnce() -> CounterSpec,
    ) -> TrackId {
        let name = builder.intern(name);
        *self
            .counter_tracks
            .entry((owner, name))
            .or_insert_with(|| add(builder, name, owner, Content::Counter(spec())))
    }

    pub fn counters_of(&self, owner: Owner) -> impl Iterator<Item = TrackId> {
        self.counter_tracks.iter().filter(move |(key, _)| key.0 == owner).map(|(_, track)| *track)
    }

    pub fn measurement(
        &mut self,
        builder: &mut CaptureBuilder,
        name: &str,
        spec: impl FnOnce() -> CounterSpec,
    ) -> TrackId {
        let (name, owner) = (builder.intern(name), Owner::Global);
        *self
            .counter_tracks
            .entry((owner, name))
            .or_insert_with(|| add(builder, name, owner, Content::Measurement(spec())))
    }

    /// Gives the event the scope of `key`. Operations share a track with others that began under one name.
    pub fn async_track(
        &mut self,
        builder: &mut CaptureBuilder,
        owner: Owner,
        key: impl Hash,
        event: &mut Event,
    ) -> TrackId {
        event.scope = scope_of(key);
        if let Some(track) = self.async_tracks.get(&event.scope) {
            return *track;
        }
        let name = event.name.map_or("Async", |name| builder.string(name)).to_owned();
        let track = self.slices(builder, owner, name, Nesting::InOrder);
        self.async_tracks.insert(event.scope, track);
        track
    }
}

fn add(builder: &mut CaptureBuilder, name: StringId, owner: Owner, content: Content) -> TrackId {
    let name = builder.string(name).to_owned();
    builder.add_track(Some(&name), owner, content)
}

/// `MEMORY_COPY_HOST_TO_DEVICE` and `CopyHostToDevice` both give `Copies host to device`.
pub fn copy_track_name(copy: &str) -> &'static str {
    let letters = copy.to_ascii_lowercase().replace('_', "");
    let directions = [
        ("hosttodevice", "Copies host to device"),
        ("devicetohost", "Copies device to host"),
        ("devicetodevice", "Copies device to device"),
    ];
    directions
        .into_iter()
        .find(|(direction, _)| letters.contains(direction))
        .map_or("Copies", |(_, name)| name)
}
