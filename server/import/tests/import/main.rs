//! Importers are tested through SQL: a capture, a query, and the rows expected.
#![expect(clippy::unwrap_used, reason = "a test fails by panicking")]

mod clintercept;
mod containers;
mod damage;
mod export;
mod index_version;
mod json;
mod json_writers;
mod linked_index;
mod nsight_compute;
mod nsys;
mod parallel_decode;
mod perfetto;
mod perfetto_gpus;
mod perfetto_kernel;
mod radeon;
mod repeated_runs;
mod rocpd;
mod stack_samples;
mod tables;
mod xplane;

use std::io::Write;
use std::sync::Arc;
use tracedock_analysis::{Limits, Sql};
use tracedock_capture::Capture;
use tracedock_shared::query::cell_text;
use tracedock_testkit::{indexed, tar};

const SLICES: &str = "SELECT name, ts, dur, depth FROM slice ORDER BY ts, depth, dur, name";
const FLOWS: &str = "SELECT a.name, b.name FROM flow JOIN slice a ON a.id = slice_out JOIN slice b ON b.id = slice_in ORDER BY a.ts, b.ts";
const ISSUES: &str = "SELECT code, sum(count) FROM import_issue GROUP BY 1 ORDER BY 1";

struct Imported(Sql);

impl From<Capture> for Imported {
    fn from(capture: Capture) -> Self {
        Self(Sql::new(Arc::new(capture), Limits::default()).unwrap())
    }
}

impl Imported {
    /// Each row with bars between its cells. NULL is empty.
    fn rows(&self, sql: &str) -> Vec<String> {
        self.0
            .rows(sql)
            .unwrap()
            .iter()
            .map(|row| row.iter().map(cell_text).collect::<Vec<_>>().join("|"))
            .collect()
    }

    fn format(&self) -> &str {
        &self.0.capture().manifest().format
    }
}

fn import(bytes: impl AsRef<[u8]>) -> Imported {
    let imported = Imported::from(indexed(&bytes).unwrap());
    // `scripts/fuzz` starts from what these tests build.
    if let Some(seeds) = std::env::var_os("FUZZ_SEEDS").filter(|_| bytes.as_ref().len() < 16 << 10) {
        let is_packed = tracedock_import::Packing::of(bytes.as_ref()).is_some();
        let target = match imported.format() {
            _ if is_packed => "container",
            _ if imported.0.capture().log_line_count() > 0 => "log",
            "perfetto" => "perfetto",
            "rgp" => "rgp",
            "ncu-csv" => "ncu",
            "xplane" => "xplane",
            "counter-csv" | "kernel-csv" => "table",
            _ => "json",
        };
        let seed = tempfile::NamedTempFile::new_in(std::path::Path::new(&seeds).join(target)).unwrap();
        std::fs::write(seed.keep().unwrap().1, bytes).unwrap();
    }
    imported
}

fn refusal(bytes: impl AsRef<[u8]>) -> String {
    indexed(bytes).err().unwrap().to_string()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}
