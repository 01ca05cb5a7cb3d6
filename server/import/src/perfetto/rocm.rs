//! Which GPU a track of ROCm's profilers belongs to.
//!
//! A queue's name has its device. A stream's does not, and HIP's default stream is one track for all devices, so
//! there the annotations of each event decide. They name an *agent*, and the CPUs are agents too. rocprofv3 numbers
//! its GPUs as agents throughout; rocprofiler-systems numbers them from 0.

use crate::names::first_number;
use crate::track_registry::TrackRegistry;
use foldhash::HashMap;
use std::collections::BTreeSet;
use tracedock_capture::{CaptureBuilder, Content, Owner, TrackId};

/// What the annotations of one kernel or copy say about where it ran.
#[derive(Clone, Copy, Default)]
pub struct Placement {
    pub agent: Option<i64>,
    pub queue: Option<i64>,
}

/// The events of one track that ran on one agent.
pub struct Part {
    pub track: TrackId,
    /// That of its first event.
    pub placement: Placement,
    pub device: i64,
}

/// The GPU work of one track descriptor.
#[derive(Default)]
pub struct Queue {
    /// The first has the track that the descriptor had before any was split off.
    pub parts: Vec<Part>,
    pub part_of_agent: HashMap<Option<i64>, usize>,
    /// Set once its name is known to state the device, so that its events need not be looked at.
    pub is_settled: bool,
    pub name: String,
    /// tracedock's own export names the GPU in the track's parent.
    pub device_of_parent: Option<i64>,
}

/// By the index of their entry among the tracks.
pub type Queues = std::collections::BTreeMap<usize, Queue>;

const SYSTEMS_STREAM: &str = "HIP Activity Stream";
const OMNITRACE_QUEUE: &str = "HIP Activity Device";
const SYSTEMS_COPIES: &str = "GPU Memory Copy to Agent";

/// The number in a track's name, unless it is that of a CPU.
fn number_in(name: &str) -> Option<i64> {
    if name.ends_with("(CPU)") { None } else { first_number(name) }
}

pub fn device_in(name: &str) -> Option<i64> {
    let counts_something_else = ["STREAM [", SYSTEMS_STREAM, SYSTEMS_COPIES];
    if counts_something_else.iter().any(|start| name.starts_with(start)) { None } else { number_in(name) }
}

impl Queue {
    fn named_device(&self) -> Option<i64> {
        self.device_of_parent.or_else(|| device_in(&self.name))
    }

    fn counts_devices_from_zero(&self) -> bool {
        self.name.starts_with(SYSTEMS_STREAM) || self.name.starts_with(SYSTEMS_COPIES)
    }

    /// The number that the file lists the track under, which need not be a device's.
    fn number_in_file(&self) -> Option<i64> {
        self.device_of_parent.or_else(|| number_in(&self.name))
    }

    fn is_listed_under_a_gpu(&self) -> bool {
        self.device_of_parent.is_some() || !self.name.starts_with(SYSTEMS_STREAM)
    }
}

/// Gives each part its device.
pub fn find_devices(queues: &mut Queues) {
    let mut named = BTreeSet::new();
    let mut agents = BTreeSet::new();
    let mut device_of_queue = HashMap::default();
    let mut cpu_count = None;
    for queue in queues.values() {
        let device = queue.named_device();
        named.extend(device);
        for Part { placement, .. } in &queue.parts {
            agents.extend(placement.agent);
            device_of_queue.extend(placement.queue.zip(device));
            cpu_count =
                cpu_count.or(placement.agent.zip(device).map(|(agent, device)| agent.saturating_sub(device)));
        }
    }
    // With no kernel to tie an agent to a device, the lowest agent that has work is taken for the lowest device.
    let lowest = named.first().copied().unwrap_or(0);
    let cpu_count = cpu_count.or(agents.first().map(|agent| agent.saturating_sub(lowest))).unwrap_or(0);
    let mut unplaced = Vec::new();
    let mut placed = BTreeSet::new();
    for queue in queues.values_mut() {
        let named_device = queue.named_device();
        let skipped = if queue.counts_devices_from_zero() { cpu_count } else { 0 };
        let by_agent = |part: &Part| part.placement.agent.map(|agent| agent.saturating_sub(skipped));
        let of_other_part = queue.parts.iter().find_map(by_agent);
        for part in &mut queue.parts {
            let by_queue = part.placement.queue.and_then(|queue| device_of_queue.get(&queue).copied());
            match named_device.or(by_agent(part)).or(by_queue).or(of_other_part) {
                Some(device) => {
                    part.device = device;
                    placed.insert(device);
                }
                None => unplaced.push(part),
            }
        }
    }
    for part in unplaced {
        part.device = placed.first().copied().unwrap_or(lowest);
    }
}

/// Omnitrace numbers work by the driver's node, which counts CPUs too, and sensors from 0. Where one GPU has sensors
/// and all work is on one device, they are the same.
pub fn match_the_only_device(queues: &mut Queues, monitored: &BTreeSet<i64>) {
    let working: BTreeSet<_> =
        queues.values().flat_map(|queue| &queue.parts).map(|part| part.device).collect();
    if let Some(device) = monitored.first()
        && (monitored.len(), working.len()) == (1, 1)
        && queues.values().all(|queue| queue.name.starts_with(OMNITRACE_QUEUE))
    {
        for part in queues.values_mut().flat_map(|queue| &mut queue.parts) {
            part.device = *device;
        }
    }
}

/// Puts the tracks under their GPUs. Their keys stay those of the places that the file lists them in.
pub fn place_queues(queues: &Queues, builder: &mut CaptureBuilder, registry: &mut TrackRegistry) {
    let listed = queues.values().filter(|queue| queue.is_listed_under_a_gpu());
    let lowest = listed.filter_map(Queue::number_in_file).min().unwrap_or(0);
    for queue in queues.values() {
        for part in &queue.parts {
            let gpu = registry.gpu(builder, part.device);
            let track = builder.track_mut(part.track);
            if queue.is_listed_under_a_gpu() {
                track.gpu_in_file = Some(queue.number_in_file().unwrap_or(lowest));
            } else {
                track.owner_in_file = Some(track.owner);
            }
            if queue.device_of_parent.is_some() {
                track.parent = None;
            }
            track.owner = Owner::Gpu(gpu);
        }
    }
}

/// rocprofiler-systems names its amd-smi counters like `GPU Power [0] (S)`.
pub fn monitored_device(counter: &str) -> Option<i64> {
    if counter.starts_with("GPU ") && counter.ends_with("(S)") { first_number(counter) } else { None }
}

pub fn place_counter(builder: &mut CaptureBuilder, registry: &mut TrackRegistry, track: TrackId) {
    let Some(number) = builder.track_mut(track).name.as_deref().and_then(monitored_device) else { return };
    let gpu = registry.gpu(builder, number);
    let track = builder.track_mut(track);
    track.owner = Owner::Gpu(gpu);
    if let Content::Counter(spec) = &mut track.content {
        spec.origin = Some("amd-smi".to_owned());
    }
}
