//! Holds each dispatch's FLOPs and bytes against its device's peaks, and says what bounds it.

use crate::knowledge::{Knowledge, Peaks, Precision};
use crate::measurements::Measurements;
use crate::rows::{coded_enum, stored_row};
use tracedock_capture::{Capture, Gpu, Owner, Result, Slice, StringId};

/// From this share of a peak on, that peak bounds a kernel. The best kernels reach 55 to 85% of a data sheet's.
const NEAR: f64 = 0.5;
/// Below this share of both, neither does.
const FAR: f64 = 0.25;
/// The share of a peak that tuning can hope for.
const REACHABLE: f64 = 0.85;
/// No kernel is shorter than about this.
const SHORTEST_NS: i64 = 3000;

coded_enum! {
    pub enum Bound {
        Memory = "memory",
        Compute = "compute",
        /// Far from both peaks.
        Latency = "latency",
    }
}

coded_enum! {
    /// A percentage that may tell why a kernel is slow, the most telling first.
    pub enum Symptom {
        /// How much of the GPU its grid fills.
        SmallGrid = "small_grid",
        /// The share of its accesses to memory that coalescing would save.
        Uncoalesced = "uncoalesced",
        BankConflicts = "bank_conflicts",
        WriteStalls = "write_stalls",
        /// How busy the unit is that serves loads and stores, whether from a cache or from memory.
        LoadStoreUnit = "load_store_unit",
        /// How busy the vector units are, with instructions of any type.
        VectorUnit = "vector_unit",
        /// The share of the lanes that are active.
        IdleLanes = "idle_lanes",
        LowOccupancy = "low_occupancy",
    }
}

impl Symptom {
    pub(crate) const COUNT: usize = Self::ALL.len();

    /// A unit that is busy with what bounds the kernel is no symptom, and few waves do no harm at a peak.
    pub(crate) fn shows(self, percent: f64, bound: Option<Bound>) -> bool {
        let is_at_peak = matches!(bound, Some(Bound::Memory | Bound::Compute));
        match self {
            Self::SmallGrid => percent < 50.0 && !is_at_peak,
            Self::Uncoalesced => percent >= 25.0 && bound != Some(Bound::Compute),
            Self::BankConflicts => percent >= 10.0,
            Self::WriteStalls => percent >= 25.0 && !is_at_peak,
            Self::LoadStoreUnit | Self::VectorUnit => percent >= 80.0 && !is_at_peak,
            Self::IdleLanes => percent < 50.0 && bound != Some(Bound::Memory),
            Self::LowOccupancy => percent < 25.0 && !is_at_peak,
        }
    }
}

/// The floating-point operations of one type on one kind of unit.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Flops {
    pub precision: Precision,
    pub is_matrix: bool,
    pub count: f64,
}

impl Flops {
    fn peak(&self, peaks: Option<&Peaks>) -> Option<f64> {
        if self.is_matrix { peaks?.flops(self.precision) } else { peaks?.vector_flops(self.precision) }
    }
}

/// A profiler's own shares of the peaks, from 0 to 1, and what it concludes from them.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct StatedShares {
    pub compute: f64,
    pub memory: f64,
    pub bound: Option<Bound>,
}

/// What the counters of one dispatch say, whatever its vendor calls them.
#[derive(Debug, Clone, Default)]
pub struct DispatchFacts {
    /// Those that were counted.
    pub flops: Vec<Flops>,
    pub has_all_flops: bool,
    /// To and from device memory.
    pub bytes_read: Option<f64>,
    pub bytes_written: Option<f64>,
    /// The share of the whole GPU's time in which its busiest arithmetic units worked.
    pub arithmetic_busy: Option<f64>,
    pub stated: Option<StatedShares>,
    /// In percent.
    pub l1_hits: Option<f64>,
    pub l2_hits: Option<f64>,
    /// In the order of `Symptom::ALL`.
    pub symptoms: [Option<f64>; Symptom::COUNT],
}

impl DispatchFacts {
    pub fn set(&mut self, symptom: Symptom, percent: Option<f64>) {
        self.symptoms[symptom as usize] = percent;
    }
}

stored_row! {
    /// A dispatch, with all its passes.
    pub struct Dispatch {
        pub sample: u64,
        pub slice_id: Option<u64>,
        pub name: Option<StringId>,
        pub gpu: Option<usize>,
        pub dur: Option<i64>,
        pub flops: Option<f64>,
        pub bytes: Option<f64>,
        /// Whether all FLOPs and all bytes were counted. Otherwise those, and their shares, are lower bounds.
        pub is_complete: bool,
        /// Of the peaks, from 0 to 1.
        pub compute_share: Option<f64>,
        pub memory_share: Option<f64>,
        /// Whether the shares are the profiler's own, of the busiest unit on each side.
        pub is_stated: bool,
        pub bound: Option<Bound>,
        /// The most that tuning could save, if it does the same work.
        pub room_dur: Option<i64>,
        /// Of the FLOPs that take longest.
        pub precision: Option<Precision>,
        pub is_matrix: bool,
        pub peak_flops: Option<f64>,
        pub peak_bandwidth: Option<f64>,
        /// In percent.
        pub l1_hits: Option<f64>,
        pub l2_hits: Option<f64>,
        pub occupancy: Option<f64>,
    }
}

fn bound_of(compute: Option<f64>, memory: Option<f64>, is_complete: bool) -> Option<Bound> {
    let [known_compute, known_memory] = [compute, memory].map(|share| share.unwrap_or(0.0));
    let highest = known_compute.max(known_memory);
    if highest >= NEAR {
        Some(if known_compute > known_memory { Bound::Compute } else { Bound::Memory })
    } else if highest < FAR && is_complete && compute.is_some() && memory.is_some() {
        Some(Bound::Latency)
    } else {
        None
    }
}

/// The seconds that the FLOPs take at their peaks. `None` if a type that was used has no known peak.
fn seconds_at_peaks(flops: &[Flops], peaks: Option<&Peaks>) -> Option<f64> {
    if flops.is_empty() || peaks.is_none() {
        return None;
    }
    flops.iter().filter(|flops| flops.count > 0.0).map(|flops| Some(flops.count / flops.peak(peaks)?)).sum()
}

pub(crate) struct DispatchReader<'a> {
    pub capture: &'a Capture,
    pub knowledge: &'a dyn Knowledge,
    pub measurements: &'a Measurements<'a>,
    /// For each GPU.
    pub peaks: &'a [Option<Peaks>],
}

impl DispatchReader<'_> {
    /// That of its slice, or else the only one of its file.
    fn gpu_of(&self, slice: Option<&Slice>, source: usize) -> Option<usize> {
        let manifest = self.capture.manifest();
        if let Some(Owner::Gpu(gpu)) = slice.map(|slice| manifest.track(self.capture.track_of(slice)).owner) {
            return Some(gpu.index());
        }
        let mut of_file = manifest.gpus.iter().enumerate().filter(|(_, gpu)| gpu.source.index() == source);
        let (first, _) = of_file.next()?;
        if of_file.next().is_none() { Some(first) } else { None }
    }

    pub fn read(&self, source: usize, sample: u64) -> Result<(Dispatch, DispatchFacts)> {
        let slice = self.measurements.slice(sample)?;
        let gpu = self.gpu_of(slice.as_ref(), source);
        let device: Option<&Gpu> = gpu.map(|gpu| &self.capture.manifest().gpus[gpu]);
        let peaks = gpu.and_then(|gpu| self.peaks[gpu].as_ref());
        let facts = self.measurements.read(sample, |counters| self.knowledge.dispatch(counters, device))?;
        let dur = self.measurements.dur(sample, slice.as_ref())?.filter(|dur| *dur > 0);

        let share_of = |seconds: f64| Some(seconds * 1e9 / dur? as f64);
        let bytes = [facts.bytes_read, facts.bytes_written].into_iter().flatten().reduce(|a, b| a + b);
        let peak_bandwidth = peaks.and_then(|peaks| peaks.bandwidth);
        let is_complete = facts.has_all_flops && facts.bytes_read.is_some() && facts.bytes_written.is_some();
        let (compute_share, memory_share, bound) = match facts.stated {
            Some(stated) => (Some(stated.compute), Some(stated.memory), stated.bound),
            None => {
                let of_flops = seconds_at_peaks(&facts.flops, peaks).and_then(share_of);
                let compute = [of_flops, facts.arithmetic_busy].into_iter().flatten().reduce(f64::max);
                let memory = bytes.zip(peak_bandwidth).and_then(|(bytes, peak)| share_of(bytes / peak));
                (compute, memory, bound_of(compute, memory, is_complete))
            }
        };
        let has_both =
            (is_complete || facts.stated.is_some()) && compute_share.is_some() && memory_share.is_some();
        let highest = compute_share.unwrap_or(0.0).max(memory_share.unwrap_or(0.0));
        let room_dur = dur.filter(|_| has_both || bound.is_some()).map(|dur| {
            let at_best = (dur as f64 * highest / REACHABLE) as i64;
            (dur - at_best.max(SHORTEST_NS)).max(0)
        });
        let weight = |flops: &&Flops| flops.count / flops.peak(peaks).unwrap_or(1.0);
        let main = facts
            .flops
            .iter()
            .filter(|flops| flops.count > 0.0)
            .max_by(|a, b| weight(a).total_cmp(&weight(b)));
        let dispatch = Dispatch {
            sample,
            slice_id: slice.map(|slice| slice.id),
            name: self.capture.sample(sample)?.name,
            gpu,
            dur,
            flops: facts.flops.iter().map(|flops| flops.count).reduce(|a, b| a + b),
            bytes,
            is_complete,
            compute_share,
            memory_share,
            is_stated: facts.stated.is_some(),
            bound,
            room_dur,
            precision: main.map(|flops| flops.precision),
            is_matrix: main.is_some_and(|flops| flops.is_matrix),
            peak_flops: main.and_then(|flops| flops.peak(peaks)),
            peak_bandwidth,
            l1_hits: facts.l1_hits,
            l2_hits: facts.l2_hits,
            occupancy: facts.symptoms[Symptom::LowOccupancy as usize],
        };
        Ok((dispatch, facts))
    }
}
