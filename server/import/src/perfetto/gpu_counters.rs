//! What a GPU's driver samples: its counters, frequency and memory.

use super::Parser;
use super::clocks::PacketTime;
use crate::proto::{
    GpuCounterDescriptor, GpuCounterEvent, GpuCounterSpec, GpuFrequency, GpuMemory, optional_text,
};
use crate::track_registry::TrackRegistry;
use foldhash::HashMap;
use tracedock_capture::{CaptureBuilder, CounterSpec, Owner, TrackId};

const FORWARDS_LOOKING: i32 = 2;
/// The groups that a driver can put a counter in, from 1 on.
const GROUPS: [&str; 7] =
    ["System", "Vertices", "Fragments", "Primitives", "Memory", "Compute", "Ray tracing"];
const UNITS: [&str; 41] = [
    "",
    "bit",
    "Kb",
    "Mb",
    "Gb",
    "Tb",
    "Pb",
    "B",
    "KB",
    "MB",
    "GB",
    "TB",
    "PB",
    "Hz",
    "KHz",
    "MHz",
    "GHz",
    "THz",
    "PHz",
    "ns",
    "us",
    "ms",
    "s",
    "min",
    "h",
    "Vertex",
    "Pixel",
    "Triangle",
    "mW",
    "W",
    "kW",
    "J",
    "V",
    "A",
    "C",
    "F",
    "K",
    "%",
    "Primitive",
    "Fragment",
    "Instruction",
];

/// By counter id.
type CounterTracks = HashMap<u32, TrackId>;

/// The counters of inline descriptors, which all sequences share.
#[derive(Default)]
pub struct InlineCounters {
    /// The first declaration of each id. It also takes the samples of a GPU that has not declared that id.
    first: CounterTracks,
    /// By GPU and id, since each GPU's driver may count from the start. A track is made with its first sample.
    by_gpu: HashMap<(i32, u32), (GpuCounterSpec, Option<TrackId>)>,
    /// For a sample that names no GPU: the one that its sequence last declared counters for.
    gpu_of_sequence: HashMap<u32, i32>,
}

/// The numerators and denominators that give this unit. Parts that Perfetto has no number for are left out.
pub fn unit_numbers(unit: &str) -> (Vec<u64>, Vec<u64>) {
    let numbers = |names: &str| {
        let position = |name| UNITS.iter().position(|known| *known == name).map(|number| number as u64);
        names.split_terminator(':').filter_map(position).collect()
    };
    let (above, below) = unit.split_once('/').unwrap_or((unit, ""));
    (numbers(above), numbers(below))
}

fn unit_of(spec: &GpuCounterSpec) -> Option<String> {
    let joined = |units: &[u64]| {
        let names: Vec<_> =
            units.iter().map(|unit| UNITS.get(*unit as usize).copied().unwrap_or("unknown")).collect();
        names.join(":")
    };
    match (&spec.numerator_units[..], &spec.denominator_units[..]) {
        ([], []) => None,
        (above, []) => Some(joined(above)),
        (above, below) => Some(format!("{}/{}", joined(above), joined(below))),
    }
}

fn track_of(
    spec: &GpuCounterSpec,
    gpu: i32,
    registry: &mut TrackRegistry,
    builder: &mut CaptureBuilder,
) -> TrackId {
    let owner = Owner::Gpu(registry.gpu(builder, gpu.into()));
    registry.counter(builder, owner, spec.name(), || CounterSpec {
        unit: unit_of(spec),
        description: optional_text(&spec.description).filter(|text| !text.is_empty()),
        looks_backwards: spec.value_direction() != FORWARDS_LOOKING,
        origin: Some("gpu-driver".to_owned()),
        block: spec
            .groups
            .iter()
            .find_map(|group| GROUPS.get(group.checked_sub(1)? as usize))
            .map(|name| (*name).to_owned()),
        ..CounterSpec::default()
    })
}

impl Parser<'_> {
    pub(super) fn gpu_counter_event(&mut self, event: GpuCounterEvent, time: PacketTime) {
        if let Some(descriptor) = &event.descriptor {
            let mut tracks = std::mem::take(&mut self.gpu_counters.first);
            self.declare(descriptor, event.gpu_id(), &mut tracks);
            self.gpu_counters.first = tracks;
            for spec in descriptor.specs.iter().filter(|spec| spec.name.is_some()) {
                if let Some(id) = spec.counter_id {
                    self.gpu_counters
                        .by_gpu
                        .entry((event.gpu_id(), id))
                        .or_insert_with(|| (spec.clone(), None));
                }
            }
            self.gpu_counters.gpu_of_sequence.insert(self.sequences.current().id, event.gpu_id());
        }
        if let Some(iid) = event.descriptor_iid
            && let Some(entry) = self.sequences.current_mut().interned.gpu_counter_descriptors.remove(&iid)
        {
            let mut tracks = CounterTracks::default();
            self.declare(
                &entry.descriptor.unwrap_or_default(),
                entry.gpu_id.or(event.gpu_id).unwrap_or(0),
                &mut tracks,
            );
            self.sequences.current_mut().interned.gpu_counter_tracks.insert(iid, tracks);
        }
        for sample in &event.counters {
            let track = sample.counter_id.and_then(|id| match event.descriptor_iid {
                Some(iid) => {
                    self.sequences.current().interned.gpu_counter_tracks.get(&iid)?.get(&id).copied()
                }
                None => self.inline_counter(event.gpu_id, id),
            });
            match (track, sample.int_value.map(|value| value as f64).or(sample.double_value)) {
                _ if !time.is_stated => self.drop_event("GPU counter samples have no time"),
                (Some(track), Some(value)) => self.builder.counter(track, time.ts, value),
                (None, _) => self.drop_event("GPU counter samples are of a counter that was not declared"),
                (_, None) => self.drop_event("GPU counter samples have no value"),
            }
        }
    }

    fn inline_counter(&mut self, gpu: Option<i32>, id: u32) -> Option<TrackId> {
        let counters = &mut self.gpu_counters;
        let gpu = gpu.or_else(|| counters.gpu_of_sequence.get(&self.sequences.current().id).copied());
        if let Some(gpu) = gpu
            && let Some((spec, track)) = counters.by_gpu.get_mut(&(gpu, id))
        {
            return Some(*track.get_or_insert_with(|| track_of(spec, gpu, &mut self.registry, self.builder)));
        }
        counters.first.get(&id).copied()
    }

    fn declare(&mut self, descriptor: &GpuCounterDescriptor, gpu: i32, tracks: &mut CounterTracks) {
        for spec in &descriptor.specs {
            let (Some(id), Some(_)) = (spec.counter_id, &spec.name) else {
                self.drop_event("GPU counters are declared without an id or a name");
                continue;
            };
            tracks.entry(id).or_insert_with(|| track_of(spec, gpu, &mut self.registry, self.builder));
        }
    }

    pub(super) fn gpu_frequency(&mut self, event: GpuFrequency, ts: i64) {
        self.record_gpu_frequency(event.gpu_id(), event.khz().into(), ts);
    }

    pub(super) fn record_gpu_frequency(&mut self, gpu: u32, khz: f64, ts: i64) {
        let owner = Owner::Gpu(self.registry.gpu(self.builder, gpu.into()));
        let track = self.registry.counter(self.builder, owner, "gpufreq", || CounterSpec::in_unit("kHz"));
        self.builder.counter(track, ts, khz);
    }

    pub(super) fn gpu_memory(&mut self, event: GpuMemory, ts: i64) {
        let gpu = self.registry.gpu(self.builder, event.gpu_id().into());
        let process = Some(event.pid())
            .filter(|pid| *pid != 0)
            .map(|pid| self.threads.process(self.builder, pid.into()));
        let owner = process.map_or(Owner::Gpu(gpu), |process| Owner::ProcessOnGpu(process, gpu));
        let track =
            self.registry.counter(self.builder, owner, "GPU Memory", || CounterSpec::in_unit("bytes"));
        self.builder.counter(track, ts, event.size() as f64);
    }
}
