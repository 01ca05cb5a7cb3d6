//! Adds dispatches up by kernel.

use crate::dispatches::{Bound, Dispatch, DispatchFacts, DispatchReader, Symptom};
use crate::rows::{Row, stored_row};
use foldhash::HashMap;
use std::cmp::Reverse;
use tracedock_capture::{Extension, Result, SampleKind, StringId};
use tracedock_store::{TableRef, TableWriter};

stored_row! {
    /// The dispatches of one name that have one bound. Shares and percentages are means, weighted by time.
    pub struct Kernel {
        pub name: Option<StringId>,
        pub bound: Option<Bound>,
        pub count: i64,
        /// Of the longest dispatch.
        pub sample: u64,
        pub slice_id: Option<u64>,
        pub gpu: Option<usize>,
        pub dur: Option<i64>,
        pub room_dur: Option<i64>,
        pub flops: Option<f64>,
        pub bytes: Option<f64>,
        pub is_complete: bool,
        pub is_stated: bool,
        pub compute_share: Option<f64>,
        pub memory_share: Option<f64>,
        pub peak_bandwidth: Option<f64>,
        pub l1_hits: Option<f64>,
        pub l2_hits: Option<f64>,
        pub occupancy: Option<f64>,
        pub symptom: Option<Symptom>,
        pub symptom_percent: Option<f64>,
    }
}

stored_row! {
    /// Finds a dispatch by its slice.
    pub struct DispatchSlice {
        pub slice_id: u64,
        pub sample: u64,
    }
}

#[derive(Clone, Copy, Default)]
struct Mean {
    sum: f64,
    weight: f64,
}

impl Mean {
    fn add(&mut self, value: Option<f64>, weight: f64) {
        if let Some(value) = value {
            self.sum += value * weight;
            self.weight += weight;
        }
    }

    fn value(self) -> Option<f64> {
        if self.weight > 0.0 { Some(self.sum / self.weight) } else { None }
    }
}

struct Sums {
    longest: Dispatch,
    count: i64,
    dur: Option<i64>,
    room_dur: Option<i64>,
    flops: Option<f64>,
    bytes: Option<f64>,
    compute_share: Mean,
    memory_share: Mean,
    l1_hits: Mean,
    l2_hits: Mean,
    symptoms: [Mean; Symptom::COUNT],
}

fn add_to<T: Copy + Default>(sum: &mut Option<T>, value: Option<T>, add: fn(T, T) -> T) {
    if let Some(value) = value {
        *sum = Some(add(sum.unwrap_or_default(), value));
    }
}

impl Sums {
    fn new(first: Dispatch) -> Self {
        let none = Mean::default();
        Self {
            longest: first,
            count: 0,
            dur: None,
            room_dur: None,
            flops: None,
            bytes: None,
            compute_share: none,
            memory_share: none,
            l1_hits: none,
            l2_hits: none,
            symptoms: [none; Symptom::COUNT],
        }
    }

    fn add(&mut self, dispatch: &Dispatch, facts: &DispatchFacts) {
        if dispatch.dur > self.longest.dur {
            self.longest = *dispatch;
        }
        self.count += 1;
        add_to(&mut self.dur, dispatch.dur, i64::saturating_add);
        add_to(&mut self.room_dur, dispatch.room_dur, i64::saturating_add);
        add_to(&mut self.flops, dispatch.flops, |a, b| a + b);
        add_to(&mut self.bytes, dispatch.bytes, |a, b| a + b);
        let weight = dispatch.dur.unwrap_or(1) as f64;
        self.compute_share.add(dispatch.compute_share, weight);
        self.memory_share.add(dispatch.memory_share, weight);
        self.l1_hits.add(dispatch.l1_hits, weight);
        self.l2_hits.add(dispatch.l2_hits, weight);
        for (mean, percent) in self.symptoms.iter_mut().zip(facts.symptoms) {
            mean.add(percent, weight);
        }
    }

    fn to_kernel(&self) -> Kernel {
        let Dispatch { name, bound, sample, slice_id, gpu, is_complete, is_stated, peak_bandwidth, .. } =
            self.longest;
        let readings = Symptom::ALL.iter().zip(self.symptoms);
        let mut known = readings.filter_map(|(symptom, mean)| Some((*symptom, mean.value()?)));
        let (symptom, symptom_percent) =
            known.find(|(symptom, percent)| symptom.shows(*percent, bound)).unzip();
        // Coalescing saves traffic, and so gains even at the peak.
        let of_coalescing = symptom_percent.filter(|_| symptom == Some(Symptom::Uncoalesced)).zip(self.dur);
        let of_coalescing = of_coalescing.map(|(percent, dur)| (dur as f64 * percent / 100.0) as i64);
        Kernel {
            name,
            bound,
            count: self.count,
            sample,
            slice_id,
            gpu,
            dur: self.dur,
            room_dur: self.room_dur.max(of_coalescing),
            flops: self.flops,
            bytes: self.bytes,
            is_complete,
            is_stated,
            compute_share: self.compute_share.value(),
            memory_share: self.memory_share.value(),
            peak_bandwidth,
            l1_hits: self.l1_hits.value(),
            l2_hits: self.l2_hits.value(),
            occupancy: self.symptoms[Symptom::LowOccupancy as usize].value(),
            symptom,
            symptom_percent,
        }
    }
}

pub(crate) struct KernelTables {
    /// The dispatches that have FLOPs or bytes.
    pub roofline: TableRef,
    pub dispatch_slices: TableRef,
    /// Those with the most to gain first, and then the longest.
    pub kernels: TableRef,
}

pub(crate) fn write(reader: &DispatchReader, extension: &mut Extension) -> Result<KernelTables> {
    let mut roofline = TableWriter::default();
    let mut slices = Vec::new();
    let mut by_kernel = HashMap::default();
    for (source, sample) in reader.measurements.samples(SampleKind::Dispatch) {
        let (dispatch, facts) = reader.read(source, sample)?;
        // A total must not mix dispatches whose counters or times were recorded with those whose were not.
        let recorded = [
            dispatch.dur.is_some(),
            dispatch.flops.is_some(),
            dispatch.bytes.is_some(),
            dispatch.is_complete,
        ];
        let key = (dispatch.name, dispatch.bound, dispatch.peak_bandwidth.map(f64::to_bits), recorded);
        by_kernel.entry(key).or_insert_with(|| Sums::new(dispatch)).add(&dispatch, &facts);
        if dispatch.flops.is_some() || dispatch.bytes.is_some() {
            roofline.push(dispatch.to_cells(), extension.segment());
            slices.extend(dispatch.slice_id.map(|slice_id| DispatchSlice { slice_id, sample }));
        }
    }
    let roofline = roofline.finish(extension.segment());
    slices.sort_unstable_by_key(|row| row.slice_id);
    let mut kernels: Vec<_> = by_kernel.values().map(Sums::to_kernel).collect();
    kernels.sort_by_key(|kernel| {
        (Reverse((kernel.room_dur, kernel.dur, kernel.bytes.map(|bytes| bytes as i64))), kernel.sample)
    });
    Ok(KernelTables {
        roofline,
        dispatch_slices: extension.add_table(slices.iter().map(Row::to_cells)),
        kernels: extension.add_table(kernels.iter().map(Row::to_cells)),
    })
}
