//! GPU metrics, and the device memory that each process holds.

use super::ids::GlobalPid;
use super::reader::Reader;
use super::tables::Scanner;
use crate::error::Result;
use crate::issues::{NO_TIME, UNREAD};
use foldhash::{HashMap, HashSet};
use tracedock_capture::{CounterRole, CounterSpec, Owner};

pub const METRICS: &str = "GPU_METRICS";
const MEMORY_EVENTS: &str = "CUDA_GPU_MEMORY_USAGE_EVENTS";
const DEVICE_MEMORY: i64 = 2;
const ALLOCATION: i64 = 0;
const RELEASE: i64 = 1;

/// The brackets at the end of a metric's name give its unit.
fn spec_of(name: &str) -> CounterSpec {
    let brackets =
        name.strip_suffix(']').and_then(|name| name.rsplit_once('[')).map_or("", |(_, inside)| inside);
    let mut spec = CounterSpec::in_unit(match brackets {
        _ if brackets.ends_with('%') => "%",
        "MHz" => "Hz",
        "Avg Warps per Cycle" => "warps/cycle",
        "Bytes" => "bytes",
        _ => "",
    });
    if brackets == "MHz" {
        spec.description = Some("Nsight Systems stores hertz, although the name says MHz.".to_owned());
    }
    if name.starts_with("GPC Clock Frequency") {
        spec.role = Some(CounterRole::GpuClock);
    }
    spec
}

impl Reader<'_> {
    pub fn read_counters(&mut self, scanner: &mut Scanner) -> Result<()> {
        self.read_metrics(scanner)?;
        self.read_memory(scanner)
    }

    fn read_metrics(&mut self, scanner: &mut Scanner) -> Result<()> {
        let mut tracks = HashMap::default();
        let tables = self.tables;
        tables.select("TARGET_INFO_GPU_METRICS", &["typeId", "metricId", "metricName"], "", |row| {
            let Some(name) = row.filled(2) else { return };
            let gpu = self.devices.of_metric(self.builder, row.int(0).unwrap_or(0) & 0xff);
            let track = self.registry.counter(self.builder, Owner::Gpu(gpu), &name, || spec_of(&name));
            tracks.insert((row.int(0), row.int(1)), track);
        })?;
        scanner.scan(METRICS, &["typeId", "metricId", "timestamp", "value"], "", |row| {
            match (tracks.get(&(row.get(0), row.get(1))), row.get(2), row.get(3)) {
                (Some(track), Some(ts), Some(value)) => self.builder.counter(*track, ts, value as f64),
                (_, None, _) => self.builder.issue(NO_TIME),
                _ => self.builder.issue_about(UNREAD, "GPU metrics with no name or no value", 1),
            }
        })
    }

    fn read_memory(&mut self, scanner: &mut Scanner) -> Result<()> {
        let mut totals = HashMap::default();
        let mut held = HashSet::default();
        let columns =
            ["start", "globalPid", "deviceId", "memKind", "memoryOperationType", "bytes", "address"];
        scanner.scan(MEMORY_EVENTS, &columns, "ORDER BY 1", |row| {
            if row.get(3) != Some(DEVICE_MEMORY) {
                return;
            }
            let Some(ts) = row.get(0) else { return self.builder.issue(NO_TIME) };
            let process = GlobalPid::of(row.or_zero(1));
            let owner = Owner::ProcessOnGpu(
                self.process(process),
                self.devices.of_event(self.builder, process, row.or_zero(2)),
            );
            let total: &mut f64 = totals.entry(owner).or_default();
            match (row.get(4), row.get(6)) {
                (Some(ALLOCATION), address) => {
                    held.insert((owner, address));
                    *total += row.or_zero(5) as f64;
                }
                // A block from before the recording was never added.
                (Some(RELEASE), address) if address.is_none() || held.remove(&(owner, address)) => {
                    *total -= row.or_zero(5) as f64;
                }
                _ => return,
            }
            let spec = || CounterSpec::in_unit("bytes");
            let track = self.registry.counter(self.builder, owner, "Device memory allocated", spec);
            self.builder.counter(track, ts, *total);
        })
    }
}
