//! The peaks of known GPUs.

use serde::Deserialize;
use std::sync::{LazyLock, OnceLock};
use tracedock_derive::Peaks;

/// Dense rates from the makers' data sheets, each of the fastest unit for its type, in TFLOP/s and GB/s.
const BUILT_IN: &str = include_str!("devices.csv");

const COLUMNS: &str = "names,fp64,fp32,tf32,fp16,bf16,fp8,bandwidth";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Device {
    /// As drivers report them, with `|` between them.
    names: String,
    fp64: Option<f64>,
    fp32: Option<f64>,
    tf32: Option<f64>,
    fp16: Option<f64>,
    bf16: Option<f64>,
    fp8: Option<f64>,
    bandwidth: Option<f64>,
    fp64_vector: Option<f64>,
    fp32_vector: Option<f64>,
    architecture: Option<String>,
    compute_units: Option<i64>,
}

fn parse(table: &str) -> csv::Result<Vec<Device>> {
    csv::ReaderBuilder::new().trim(csv::Trim::All).from_reader(table.as_bytes()).deserialize().collect()
}

static DEVICES: LazyLock<Vec<Device>> = LazyLock::new(|| parse(BUILT_IN).unwrap_or_default());
/// A team's own table, and its rows.
static ADDED: OnceLock<(String, Vec<Device>)> = OnceLock::new();

#[derive(Debug, thiserror::Error)]
pub enum DevicesError {
    #[error(
        "{0}. The first line must name the columns, as in {COLUMNS}, and each rate must be a plain number"
    )]
    Csv(#[from] csv::Error),
    #[error(
        "the rates of {0} must be above 0 and below a million, in TFLOP/s and GB/s. Leave a cell empty where its rate is not known"
    )]
    Rate(String),
}

/// Adds a team's devices, which take precedence. Only the first call counts, and it must precede all imports.
pub fn add_devices(table: String) -> Result<(), DevicesError> {
    let devices = parse(&table)?;
    for device in &devices {
        let Device { fp64, fp32, tf32, fp16, bf16, fp8, bandwidth, fp64_vector, fp32_vector, .. } = *device;
        if [fp64, fp32, tf32, fp16, bf16, fp8, bandwidth, fp64_vector, fp32_vector]
            .iter()
            .flatten()
            .any(|rate| !(1e-6..1e6).contains(rate))
        {
            return Err(DevicesError::Rate(device.names.clone()));
        }
    }
    ADDED.get_or_init(|| (table, devices));
    Ok(())
}

/// The table that `add_devices` was given, or an empty one.
pub fn added_devices() -> &'static str {
    ADDED.get().map_or("", |(table, _)| table)
}

fn find(
    name: Option<&str>,
    architecture: Option<&str>,
    compute_units: Option<i64>,
) -> Option<&'static Device> {
    let all = || ADDED.get().into_iter().flat_map(|(_, added)| added).chain(&*DEVICES);
    // The whole name must match: an L40 is not an L40S. A partition of a GPU has its name, but fewer compute units.
    let is_named = |device: &&Device| {
        let has_name =
            |name: &str| device.names.split('|').any(|known| known.trim().eq_ignore_ascii_case(name.trim()));
        name.is_some_and(has_name)
            && device.compute_units.zip(compute_units).is_none_or(|(known, own)| known == own)
    };
    if let Some(device) = all().find(is_named) {
        return Some(device);
    }
    let chip = (Some(architecture?), Some(compute_units?));
    let mut alike = all().filter(|device| (device.architecture.as_deref(), device.compute_units) == chip);
    let only = alike.next();
    if alike.next().is_none() { only } else { None }
}

/// By the device's name, or else by its chip where only one model has that.
pub fn peaks_of(name: Option<&str>, architecture: Option<&str>, compute_units: Option<i64>) -> Option<Peaks> {
    let device = find(name, architecture, compute_units)?;
    let tera = |rate: Option<f64>| rate.map(|rate| rate * 1e12);
    Some(Peaks {
        fp64: tera(device.fp64),
        fp32: tera(device.fp32),
        tf32: tera(device.tf32),
        fp16: tera(device.fp16),
        bf16: tera(device.bf16),
        fp8: tera(device.fp8),
        bandwidth: device.bandwidth.map(|rate| rate * 1e9),
        fp64_vector: tera(device.fp64_vector),
        fp32_vector: tera(device.fp32_vector),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_device_is_known_by_its_whole_name() {
        let by_name = |name| peaks_of(Some(name), None, None);
        assert_eq!(by_name("NVIDIA L4").unwrap().bf16, Some(121e12));
        assert_eq!(by_name("NVIDIA L40S").unwrap().bandwidth, Some(864e9));
        assert_eq!(by_name("NVIDIA L40"), None);
    }

    #[test]
    fn compute_units_tell_apart_the_models_of_one_name() {
        let fp64 = |name, architecture, units| {
            Some(peaks_of(Some(name), Some(architecture), Some(units))?.fp64_vector)
        };
        assert_eq!(fp64("mi200", "gfx90a", 110), Some(Some(23.936e12)));
        assert_eq!(fp64("AMD Instinct MI250X/MI250", "gfx90a", 104), Some(Some(22.6e12)));
        assert_eq!(fp64("AMD Instinct MI300X", "gfx942", 38), None);
        assert_eq!(fp64("MI350", "gfx950", 256), None);
    }
}
