//! The counters that the GPUs' hardware samples.

use super::reader::Reader;
use super::tables::Scanner;
use crate::error::Result;
use crate::issues::{NO_TIME, UNREAD};
use foldhash::HashMap;
use tracedock_capture::{CounterRole, CounterSpec, Owner};

pub const METRICS: &str = "GPU_METRICS";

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
    pub fn read_metrics(&mut self, scanner: &mut Scanner) -> Result<()> {
        let mut tracks = HashMap::default();
        let tables = self.tables;
        tables.select("TARGET_INFO_GPU_METRICS", &["typeId", "metricId", "metricName"], "", |row| {
            let Some(name) = row.filled(2) else { return };
            let gpu = self.devices.of_metric(self.builder, row.int(0).unwrap_or(0) & 0xff);
            let track = self.registry.counter(self.builder, Owner::Gpu(gpu), &name, || spec_of(&name));
            // The order of the metrics has related ones side by side, which that of their names has not.
            self.builder.track_mut(track).order = row.int(1).unwrap_or(0);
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
}
