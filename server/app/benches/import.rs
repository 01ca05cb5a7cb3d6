//! Times imports beside a baseline in the same run: `cargo bench -p tracedock [-- WORD]`, where WORD picks cases.
//! Each capture is synthetic, and each answer is checked.

use std::error::Error;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use tracedock_import::synthetic::{LargeTrace, Totals};

const RUNS: usize = 3;
const MB: f64 = 1e6;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The time, and the most anonymous memory seen.
fn measure(command: &mut Command) -> Result<(f64, f64)> {
    let (start, mut child, mut memory) = (Instant::now(), command.stdout(Stdio::null()).spawn()?, 0.0_f64);
    loop {
        if let Some(status) = child.try_wait()? {
            return if status.success() {
                Ok((start.elapsed().as_secs_f64(), memory))
            } else {
                Err(format!("{command:?} failed").into())
            };
        }
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let kilobytes = status
            .lines()
            .find_map(|line| line.strip_prefix("RssAnon:")?.trim_end_matches("kB").trim().parse().ok());
        memory = memory.max(kilobytes.unwrap_or(0.0) * 1024.0);
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn median(mut run: impl FnMut() -> Result<(f64, f64)>) -> Result<(f64, f64)> {
    let mut runs = (0..RUNS).map(|_| run()).collect::<Result<Vec<_>>>()?;
    runs.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok(runs[RUNS / 2])
}

fn report(name: &str, file: &Path, expected: Totals, cache: &Path) -> Result<()> {
    let query = |sql: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tracedock"));
        command.arg("query").arg(file).args([sql, "--format", "csv"]).env("TRACEDOCK_CACHE", cache);
        command
    };
    let totals = "SELECT count(*) AS n, sum(dur) AS dur FROM slice";
    let (baseline, _) = median(|| measure(Command::new("md5sum").arg(file)))?;
    let (seconds, memory) = median(|| {
        let _ = fs::remove_dir_all(cache);
        measure(&mut query(totals))
    })?;
    let answer = String::from_utf8(query(totals).output()?.stdout)?;
    if answer != format!("n,dur\n{},{}\n", expected.slices, expected.total_dur) {
        return Err(format!("{name}: expected {expected:?}, got {answer}").into());
    }
    let index: u64 = walkdir::WalkDir::new(cache)
        .into_iter()
        .filter_map(|entry| Some(entry.ok()?.metadata().ok()?.len()))
        .sum();
    let (size, index, ratio) = (fs::metadata(file)?.len() as f64 / MB, index as f64 / MB, seconds / baseline);
    println!(
        "| {name} | {size:.0} MB | {baseline:.2} s | {seconds:.2} s | {ratio:.1} × | {:.0} MB | {index:.0} MB |",
        memory / MB
    );
    Ok(())
}

fn main() -> Result<()> {
    let wanted = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let (file, cache) = (folder.path().join("capture"), folder.path().join("cache"));
    let cases = [
        ("Perfetto, 10 million slices", LargeTrace::of(10_000_000)),
        ("The same, shuffled", LargeTrace { is_shuffled: true, ..LargeTrace::of(10_000_000) }),
        ("Perfetto, 30 million slices", LargeTrace::of(30_000_000)),
    ];
    println!(
        "| Capture | Size | `md5sum` | tracedock | Ratio | Memory | Index |\n|---|---|---|---|---|---|---|"
    );
    for (name, trace) in cases.into_iter().filter(|(name, _)| name.contains(&wanted)) {
        report(name, &file, trace.write(&mut File::create(&file)?)?, &cache)?;
    }
    Ok(())
}
