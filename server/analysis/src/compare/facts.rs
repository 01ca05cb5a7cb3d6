//! What must be the same in two captures for a difference to be the program's.

use super::run_summary::RunSummary;
use std::collections::{BTreeMap, BTreeSet};
use tracedock_capture::{Capture, CounterRole};

const PEAK: &str = "peak of ";
const CLOCK_TOLERANCE: f64 = 0.05;

fn is_telling(name: &str) -> bool {
    let name = name.to_lowercase().replace(' ', "_");
    let is_clock = name.contains("clock") && name != "clock_alignment";
    is_clock
        || name.contains("driver")
        || ["gpu_name", "device_name", "device_id", "android_build_fingerprint", "cuda_graph_trace"]
            .contains(&name.as_str())
}

pub fn of(capture: &Capture) -> BTreeMap<String, String> {
    let (manifest, mut facts) = (capture.manifest(), BTreeMap::<String, BTreeSet<String>>::new());
    let stated = manifest
        .metadata
        .iter()
        .filter(|(name, _)| is_telling(name))
        .map(|(name, value)| (name.clone(), value.to_string()));
    let devices = manifest.gpus.iter().filter_map(|gpu| Some(("gpu_name".to_owned(), gpu.name.clone()?)));
    stated.chain(devices).for_each(|(name, value)| _ = facts.entry(name).or_default().insert(value));
    // The peak, since the mean follows the load.
    let mut peaks = BTreeMap::new();
    for track in &manifest.tracks {
        if track.content.counter().is_some_and(|spec| spec.role == Some(CounterRole::GpuClock))
            && track.samples.max > 0.0
            && let Some(name) = &track.name
        {
            let peak = peaks.entry(format!("{PEAK}{name}")).or_insert(0.0_f64);
            *peak = peak.max(track.samples.max);
        }
    }
    let joined = facts.into_iter().map(|(name, values)| (name, Vec::from_iter(values).join(", ")));
    joined.chain(peaks.into_iter().map(|(name, peak)| (name, format!("{peak:.0}")))).collect()
}

/// The names of the capture's devices, as its importer states them.
pub fn device_name(capture: &Capture) -> Option<String> {
    let mut facts = of(capture);
    facts.remove("gpu_name").or_else(|| facts.remove("device_name"))
}

/// A sentence for each fact that two of the captures state differently.
pub fn differences(summaries: &[&RunSummary]) -> Vec<String> {
    let names: BTreeSet<_> = summaries.iter().flat_map(|summary| summary.facts.keys()).collect();
    let difference = |name: &String| {
        let mut stated =
            summaries.iter().filter_map(|summary| Some((&summary.run.name, summary.facts.get(name)?)));
        let (first, expected) = stated.next()?;
        let differs = |value: &String| match (value.parse::<f64>(), expected.parse::<f64>()) {
            (Ok(a), Ok(b)) if name.starts_with(PEAK) => (a - b).abs() > CLOCK_TOLERANCE * b,
            _ => value != expected,
        };
        let (other, found) = stated.find(|(_, value)| differs(value))?;
        Some(format!("The {name} differs: {expected} in {first}, but {found} in {other}."))
    };
    names.into_iter().filter_map(difference).collect()
}
