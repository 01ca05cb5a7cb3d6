//! One PyTorch trace as the ranks of a job: how the import grows with their number, and with the cores.

use crate::{Bench, Result, measure};
use flate2::Compression;
use flate2::read::{GzEncoder, MultiGzDecoder};
use std::fs::{self, File};
use std::io::Read;
use std::path::Path;
use std::process::Command;
use tracedock_testkit::write_large_json;

const EVENTS: &str = "\"traceEvents\"";
const STAGGER_NS: u64 = 1_000_003;
const RANKS: &str = "SELECT count(*) FROM rank_summary";

/// `RANK_TRACE` names a recorded trace in gzip. Without it, the trace is synthetic.
fn trace() -> Result<String> {
    let mut text = Vec::new();
    match std::env::var_os("RANK_TRACE") {
        Some(path) => _ = MultiGzDecoder::new(File::open(path)?).read_to_end(&mut text)?,
        None => _ = write_large_json(5, &mut text)?,
    }
    Ok(String::from_utf8(text)?)
}

fn gzip(text: &str) -> Result<Vec<u8>> {
    let mut packed = Vec::new();
    GzEncoder::new(text.as_bytes(), Compression::default()).read_to_end(&mut packed)?;
    Ok(packed)
}

/// The events are packed once, as a second member of each file.
fn write_job(trace: &str, ranks: u64, folder: &Path) -> Result<()> {
    let (head, events) = trace.split_at(trace.find(EVENTS).ok_or("the trace has no events")?);
    let events = gzip(events)?;
    fs::create_dir(folder)?;
    for rank in 0..ranks {
        let base = 1_790_000_000_000_000_000 + rank * STAGGER_NS;
        let own = format!(
            r#"{head}"baseTimeNanoseconds": {base}, "distributedInfo": {{"rank": {rank}, "world_size": {ranks}}}, "#
        );
        fs::write(folder.join(format!("rank-{rank}.json.gz")), [&gzip(&own)?[..], &events].concat())?;
    }
    Ok(())
}

fn seconds_on(cores: &str, ranks: u64, job: &Bench) -> Result<f64> {
    let _ = fs::remove_dir_all(&job.cache);
    let mut pinned = Command::new("taskset");
    pinned.args(["-c", cores, env!("CARGO_BIN_EXE_tracedock"), "query"]).arg(&job.file).arg(RANKS);
    let cost = measure::command(pinned.env("TRACEDOCK_CACHE", &job.cache))?;
    let answer = job.tracedock("query", &[RANKS, "--format", "csv"]).output()?.stdout;
    if !answer.ends_with(format!("\n{ranks}\n").as_bytes()) {
        return Err(format!("not all of {ranks} ranks were read").into());
    }
    Ok(cost.seconds)
}

/// The two times of the pair with the median ratio. They take turns, since a machine's speed drifts.
fn median_pair(count: usize, pair: impl Fn() -> Result<[f64; 2]>) -> Result<[f64; 2]> {
    let mut pairs = (0..count).map(|_| pair()).collect::<Result<Vec<_>>>()?;
    pairs.sort_by(|a, b| (a[0] / a[1]).total_cmp(&(b[0] / b[1])));
    Ok(pairs[count / 2])
}

fn job_of(ranks: u64, folder: &Path) -> Result<Bench> {
    let file = folder.join(ranks.to_string());
    write_job(&trace()?, ranks, &file)?;
    Ok(Bench { file, cache: folder.join("cache") })
}

pub fn by_cores(folder: &Path) -> Result<String> {
    let job = job_of(64, folder)?;
    let [on_one, on_two] = median_pair(7, || Ok([seconds_on("0", 64, &job)?, seconds_on("0,1", 64, &job)?]))?;
    Ok(format!("| 64 ranks in gzip, on 2 cores | {on_two:.2} s | {:.2} × as fast as on 1 |", on_one / on_two))
}

pub fn by_number(folder: &Path) -> Result<String> {
    let (small, large) = (job_of(256, folder)?, job_of(1024, folder)?);
    let [quarter, whole] =
        median_pair(3, || Ok([seconds_on("0,1", 256, &small)?, seconds_on("0,1", 1024, &large)?]))?;
    Ok(format!("| 1,024 ranks, their starts staggered | {whole:.2} s | {:.2} × 256 ranks |", whole / quarter))
}
