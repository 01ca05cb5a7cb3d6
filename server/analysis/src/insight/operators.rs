//! GPU time by category and by operator, with each operator's rates.

use super::scoped::{keep_first, overlap, place_of, times_of};
use crate::rates::Throughput;
use crate::timeline::{Labels, category_title};
use foldhash::HashMap;
use serde_json::Value;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use tracedock_capture::{Capture, Result, SliceKind, StringId};
use tracedock_derive::{Category, Classifier, Derived, OperatorGroup, Peaks, Work, lanes_by_gpu};
use tracedock_shared::TimeRange;
use tracedock_shared::diagnosis::{OperatorRow, Operators, Roof};
use tracedock_shared::insight::{Label, Total};

const LISTED: usize = 1000;

/// A name, shapes, a type, and the first GPU of a model.
type Key = ([Option<StringId>; 3], Option<usize>);

/// Some calls of one group.
struct Calls {
    count: u64,
    /// How many calls' worth of work that is. An area may cut a call.
    share: f64,
    gpu_dur: i64,
    /// The time and the slice of the longest.
    longest: (i64, u64),
}

struct OperatorSum {
    count: u64,
    gpu_dur: i64,
    throughput: Throughput,
    longest: (i64, u64),
    /// That of the longest call.
    category: Category,
}

#[derive(Default)]
struct Sums {
    is_by_name: bool,
    operators: HashMap<Key, OperatorSum>,
    /// The count and the time.
    categories: BTreeMap<Category, (u64, i64)>,
    /// The first GPU of a model, and a peak of it that some operator is held against.
    peaks_in_use: BTreeSet<(usize, i64)>,
}

impl Sums {
    fn add_work(&mut self, category: Category, count: u64, dur: i64) {
        let total = self.categories.entry(category).or_default();
        total.0 += count;
        total.1 = total.1.saturating_add(dur);
    }

    fn add_calls(&mut self, group: &OperatorGroup, calls: &Calls) {
        let key = if self.is_by_name {
            ([group.name, None, None], None)
        } else {
            ([group.name, group.shapes, group.data_type], Some(group.gpu))
        };
        let sum = self.operators.entry(key).or_insert(OperatorSum {
            count: 0,
            gpu_dur: 0,
            throughput: Throughput::default(),
            longest: calls.longest,
            category: group.category,
        });
        sum.count += calls.count;
        sum.gpu_dur = sum.gpu_dur.saturating_add(calls.gpu_dur);
        sum.throughput.add(group, calls.share, calls.gpu_dur);
        if calls.longest.0 > sum.longest.0 {
            sum.longest = calls.longest;
            sum.category = group.category;
        }
        if let (Some(_), Some(peak)) = (group.flops, group.peak_flops) {
            self.peaks_in_use.insert((group.gpu, peak));
        }
    }

    fn add_totals(&mut self, capture: &Capture, derived: &Derived) -> Result<()> {
        for total in derived.category_totals(capture).iter() {
            let total = total?;
            self.add_work(total.category, total.count as u64, total.gpu_dur);
        }
        let mut calls = derived.operator_calls(capture);
        for group in derived.operator_groups(capture).iter() {
            let group = group?;
            let longest_dur = calls.by_id(group.slice_id)?.map_or(0, |call| call.gpu_dur);
            let all = Calls {
                count: group.count as u64,
                share: group.count as f64,
                gpu_dur: group.gpu_dur,
                longest: (longest_dur, group.slice_id),
            };
            self.add_calls(&group, &all);
        }
        Ok(())
    }

    /// The work that runs in the area counts, wherever its operator is. A call is counted with its longest kernel.
    fn add_area(&mut self, capture: &Capture, derived: &Derived, range: TimeRange) -> Result<()> {
        let times = times_of(Some(range));
        let mut classifier = Classifier::new(capture, derived);
        for lanes in lanes_by_gpu(capture) {
            let mut all_work = Work::new(capture, &lanes, times.clone())?;
            while let Some(work) = all_work.next_slice()? {
                let gpu_dur = overlap(&work, &times);
                let launcher = classifier.launcher(&work)?;
                let category = classifier.category(&work, launcher.as_ref().map(|(_, group)| group))?;
                self.add_work(category, 1, gpu_dur);
                if let Some((call, group)) = launcher {
                    let part = Calls {
                        count: u64::from(call.work_slice_id == work.id),
                        share: gpu_dur as f64 / call.gpu_dur.max(1) as f64,
                        gpu_dur,
                        longest: (call.gpu_dur, call.slice_id),
                    };
                    self.add_calls(&group, &part);
                }
            }
        }
        Ok(())
    }
}

/// The name and the peaks of each model of GPU that did work.
fn models<'a>(capture: &'a Capture, derived: &Derived) -> BTreeMap<&'a str, Option<Peaks>> {
    let working = derived.devices.iter().filter(|device| device.activity.or(device.leftover).is_some());
    working.map(|device| (model_of(capture, device.gpu.index()), device.peaks)).collect()
}

fn model_of(capture: &Capture, gpu: usize) -> &str {
    capture.manifest().gpus.get(gpu).and_then(|gpu| gpu.name.as_deref()).unwrap_or("a GPU without a name")
}

/// The roofs that operators are held against, and always that of the 16-bit types, which a program could change to.
fn roofs(capture: &Capture, models: &BTreeMap<&str, Option<Peaks>>, sums: &Sums) -> Vec<Roof> {
    let mut roofs = Vec::<Roof>::new();
    for (model, peaks) in models {
        let Some(peaks) = peaks else { continue };
        let Some(bytes) = peaks.bandwidth else { continue };
        let is_used = |peak: &f64| {
            sums.peaks_in_use
                .iter()
                .any(|(gpu, own)| *own == *peak as i64 && model_of(capture, *gpu) == *model)
        };
        let types = [
            ("16-bit", peaks.half_precision()),
            ("fp32", peaks.fp32.filter(is_used)),
            ("tf32", peaks.tf32.filter(is_used)),
            ("fp8", peaks.fp8.filter(is_used)),
            ("fp64", peaks.fp64.filter(is_used)),
        ];
        for (name, flops) in types {
            let Some(flops) = flops else { continue };
            if !roofs.iter().any(|roof| (roof.flops, roof.bytes) == (flops, bytes)) {
                let title = if models.len() > 1 { format!("{model}, {name}") } else { name.to_owned() };
                roofs.push(Roof { title, flops, bytes });
            }
        }
    }
    roofs
}

/// `[[8, 64], [64], []]` reads `8×64, 64`, which fits a table. Arguments that are no tensors are left out.
fn short_shapes(shapes: &str) -> String {
    fn shorten(items: &[Value]) -> String {
        let item = |item: &Value| match item.as_array() {
            Some(inner) if inner.iter().any(Value::is_array) => format!("[{}]", shorten(inner)),
            Some(sizes) => sizes.iter().map(Value::to_string).collect::<Vec<_>>().join("×"),
            None => item.to_string(),
        };
        items.iter().map(item).filter(|text| !text.is_empty()).collect::<Vec<_>>().join(", ")
    }
    serde_json::from_str::<Vec<Value>>(shapes).map_or_else(|_| shapes.to_owned(), |items| shorten(&items))
}

pub fn operators(capture: &Capture, range: Option<TimeRange>, is_by_name: bool) -> Result<Operators> {
    let derived = Derived::of(capture)?;
    let mut sums = Sums { is_by_name, ..Sums::default() };
    match range {
        None => sums.add_totals(capture, &derived)?,
        Some(range) => sums.add_area(capture, &derived, range)?,
    }
    let models = models(capture, &derived);
    let mut largest: Vec<_> = sums.operators.iter().collect();
    let attributed = largest.iter().fold(0_i64, |all, (_, sum)| all.saturating_add(sum.gpu_dur));
    largest.sort_unstable_by_key(|(key, sum)| (Reverse(sum.gpu_dur), **key));
    let omitted = keep_first(&mut largest, LISTED);
    let mut slices = capture.slices();
    let mut rows = Vec::new();
    for (([name, shapes, data_type], gpu), sum) in largest {
        let device = if models.len() > 1 { *gpu } else { None };
        rows.push(OperatorRow {
            label: capture.label(*name, SliceKind::Other)?,
            shapes: short_shapes(capture.name(*shapes)?),
            data_type: capture.name(*data_type)?.to_owned(),
            device: device.map(|gpu| model_of(capture, gpu).to_owned()),
            category: category_title(sum.category).to_owned(),
            count: sum.count.max(1),
            gpu_dur: sum.gpu_dur,
            rates: sum.throughput.rates(),
            place: place_of(sum.longest.1, &mut slices)?,
        });
    }
    let category = |(category, (count, dur)): (&Category, &(u64, i64))| Total {
        label: Label { text: category_title(*category).to_owned(), ..Label::default() },
        count: *count,
        dur: *dur,
        place: None,
    };
    let mut categories: Vec<_> = sums.categories.iter().map(category).collect();
    categories.sort_by_key(|total| Reverse(total.dur));
    let gpu_dur = categories.iter().fold(0_i64, |all, total| all.saturating_add(total.dur));
    let mut groups = derived.operator_groups(capture);
    let with_shapes = groups.iter().find_map(|group| group.map(|group| group.shapes).transpose());
    let has_shapes = with_shapes.transpose()?.is_some();
    let unknown = models.iter().filter(|(_, peaks)| peaks.is_none());
    Ok(Operators {
        rows,
        omitted,
        categories,
        unattributed: gpu_dur - attributed,
        roofs: roofs(capture, &models, &sums),
        has_operators: groups.count() > 0,
        has_shapes,
        unknown_devices: unknown.map(|(model, _)| (*model).to_owned()).collect(),
    })
}
