//! Times imports beside their baselines: `cargo bench -p tracedock --bench import [-- WORD_OR_FILE…]`.
//! A word picks among the synthetic cases, whose answers are checked. A file is measured as it is.

mod measure;
mod panels;
mod ranks;
mod sql;

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::{Path, PathBuf};
use std::process::Command;
use tracedock_testkit::{LargeTrace, Nsys, Rocpd, Totals, write_large_json};

const MB: f64 = 1e6;
const USUAL: &str = "Perfetto, 10 million slices";
const MANY_PATHS: &str = "Perfetto, 3 million slices with 20,000 names";
const EACH_ARGUMENT: &str = "SELECT count(extract_arg(arg_set_id, 'args.External id')) FROM slice";
const TOTALS: &str = "SELECT count(*), sum(dur) FROM slice";
const LAUNCHES: &str = "SELECT count(*), sum(k.ts - l.ts) FROM slice k JOIN flow ON slice_in = k.id \
    JOIN slice l ON l.id = slice_out WHERE k.kind = 'kernel'";
const ROCPD_TABLES: &str =
    "SELECT * FROM rocpd_event; SELECT * FROM rocpd_region; SELECT * FROM rocpd_kernel_dispatch";
const NSYS_TABLES: &str =
    "SELECT * FROM CUPTI_ACTIVITY_KIND_KERNEL; SELECT * FROM CUPTI_ACTIVITY_KIND_RUNTIME";

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Clone, Copy)]
enum Case {
    Perfetto(LargeTrace),
    Json { steps: u64 },
    Rocpd { launches: i64 },
    Nsys { launches: i64 },
}

fn cases() -> [(&'static str, Case); 11] {
    let usual = LargeTrace::of(10_000_000);
    [
        (USUAL, Case::Perfetto(usual)),
        ("… shuffled", Case::Perfetto(LargeTrace { is_shuffled: true, ..usual })),
        ("… on 10,000 tracks", Case::Perfetto(LargeTrace { threads: 5_000, names: 40, ..usual })),
        (
            "… with a million names",
            Case::Perfetto(LargeTrace { names: 62_500, has_own_names: true, ..usual }),
        ),
        ("… with a million flows", Case::Perfetto(LargeTrace { flow_interval: Some(5), ..usual })),
        (MANY_PATHS, Case::Perfetto(LargeTrace { names: 20_000, ..LargeTrace::of(3_000_000) })),
        ("Perfetto, 100 million slices", Case::Perfetto(LargeTrace::of(100_000_000))),
        ("Chrome JSON, 2.1 million slices", Case::Json { steps: 700 }),
        ("rocpd, half a million events", Case::Rocpd { launches: 250_000 }),
        ("rocpd, 5 million events", Case::Rocpd { launches: 2_500_000 }),
        ("Nsight Systems, 1.8 million events", Case::Nsys { launches: 600_000 }),
    ]
}

impl Case {
    fn write(self, file: &Path) -> Result<Totals> {
        let mut out = BufWriter::new(File::create(file)?);
        let totals = match self {
            Self::Perfetto(trace) => trace.write(&mut out)?,
            Self::Json { steps } => write_large_json(steps, &mut out)?,
            Self::Rocpd { launches } => {
                let database = Rocpd::create(file, 1, "node")?;
                database.launches(launches).and_then(|totals| database.finish().map(|()| totals))?
            }
            Self::Nsys { launches } => {
                let export = Nsys::create(file)?;
                let totals = export.process(500, 0)?.launches(launches)?;
                export.finish()?;
                totals
            }
        };
        // Otherwise the kernel would write it out while the import is timed.
        out.into_inner()?.sync_all()?;
        Ok(totals)
    }
}

struct Bench {
    file: PathBuf,
    cache: PathBuf,
}

impl Bench {
    fn tracedock(&self, command: &str, rest: &[&str]) -> Command {
        let mut program = Command::new(env!("CARGO_BIN_EXE_tracedock"));
        program.arg(command).arg(&self.file).args(rest).env("TRACEDOCK_CACHE", &self.cache);
        program
    }

    fn seconds(command: &mut Command) -> Result<f64> {
        Ok(measure::median(|| measure::command(command))?.seconds)
    }

    fn peer(&self, seconds: f64) -> Result<Option<String>> {
        let Some(peer) = std::env::var_os("TRACE_PROCESSOR") else { return Ok(None) };
        let cost =
            measure::median(|| measure::command(Command::new(&peer).args(["-Q", TOTALS]).arg(&self.file)))?;
        Ok(Some(format!(
            "{:.1} s, {:.0} MB | {:.1} × ours",
            cost.seconds,
            cost.bytes / MB,
            cost.seconds / seconds
        )))
    }

    /// Whether it is an export of Nsight Systems that `sqlite3` can read, so not a packed one.
    fn is_nsys_export(&self) -> bool {
        let mut probe = Command::new("sqlite3");
        probe.arg("-readonly").arg(&self.file).arg(NSYS_TABLES.replace(';', " LIMIT 0;") + " LIMIT 0");
        probe.output().is_ok_and(|output| output.status.success())
    }

    fn is_json(&self) -> Result<bool> {
        let formats = self.tracedock("query", &["SELECT format FROM source"]).output()?.stdout;
        Ok(String::from_utf8(formats)?.contains("chrome-json"))
    }

    fn with_empty_cache(&self, command: &str, rest: &[&str]) -> Result<measure::Cost> {
        measure::median(|| {
            let _ = fs::remove_dir_all(&self.cache);
            measure::command(&mut self.tracedock(command, rest))
        })
    }

    /// Prints the import's row, and returns those for the second table.
    fn run(&self, name: &str, known: Option<(Case, Totals)>) -> Result<Vec<String>> {
        let is_database = matches!(known, Some((Case::Rocpd { .. }, _)));
        let is_nsys = self.is_nsys_export();
        let (program, rest) = if is_database {
            ("sqlite3", Some(ROCPD_TABLES))
        } else if is_nsys {
            ("sqlite3", Some(NSYS_TABLES))
        } else {
            ("md5sum", None)
        };
        let baseline = Self::seconds(Command::new(program).arg(&self.file).args(rest))?;
        let import = self.with_empty_cache("query", &[TOTALS])?;
        let answer =
            String::from_utf8(self.tracedock("query", &[TOTALS, "--format", "csv"]).output()?.stdout)?;
        if known
            .is_some_and(|(_, right)| !answer.ends_with(&format!("\n{},{}\n", right.slices, right.total_dur)))
        {
            return Err(format!("{name}: the answer {answer} is wrong").into());
        }
        let sizes = walkdir::WalkDir::new(&self.cache)
            .into_iter()
            .filter_map(|entry| Some(entry.ok()?.metadata().ok()?.len()));
        let [size, index] = [fs::metadata(&self.file)?.len(), sizes.sum()].map(|bytes| bytes as f64 / MB);
        let seconds = import.seconds;
        let rules = Self::seconds(&mut self.tracedock("check", &[]))?;
        println!(
            "| {name} | {size:.0} MB | `{program}` {baseline:.2} s | {seconds:.2} s | {:.1} × | {:.0} MB | {index:.0} MB | +{:.0}% |",
            seconds / baseline,
            import.bytes / MB,
            100.0 * rules / seconds
        );
        if is_nsys {
            let whole = self.with_empty_cache("check", &[])?.seconds;
            return Ok(vec![format!(
                "| Imported and checked: {name} | {whole:.2} s | {:.2} × `sqlite3` |",
                whole / baseline
            )]);
        }
        if is_database {
            let join = Self::seconds(&mut self.tracedock("query", &[LAUNCHES]))?;
            return Ok(vec![format!(
                "| Kernels joined to their launches: {name} | {join:.2} s | {:.2} × the import |",
                join / seconds
            )]);
        }
        let is_largest = known.is_some_and(|(_, totals)| totals.slices >= 100_000_000);
        let mut rows = if is_largest { panels::rows(&self.cache, seconds)? } else { Vec::new() };
        if name == USUAL {
            rows.extend(sql::rows(self, seconds)?);
        }
        if name == MANY_PATHS {
            rows.push(panels::flame_graph(&self.cache, seconds)?);
        }
        if self.is_json()? {
            let whole = self.with_empty_cache("check", &[])?.seconds;
            rows.push(format!(
                "| Imported and checked: {name} | {whole:.2} s | {:.2} × `md5sum` |",
                whole / baseline
            ));
            let each = Self::seconds(&mut self.tracedock("query", &[EACH_ARGUMENT]))?;
            rows.push(format!(
                "| `extract_arg` for each slice: {name} | {each:.2} s | {:.2} × the import |",
                each / seconds
            ));
        }
        rows.extend(
            self.peer(seconds)?.map(|peer| format!("| Perfetto's trace processor: {name} | {peer} |")),
        );
        Ok(rows)
    }
}

fn main() -> Result<()> {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
    let mut bench = Bench { file: folder.path().join("capture"), cache: folder.path().join("cache") };
    let mut others = Vec::new();
    println!(
        "| Capture | Size | Baseline | tracedock | Ratio | Memory | Index | Default rules |\n|---|---|---|---|---|---|---|---|"
    );
    for (name, case) in cases()
        .into_iter()
        .filter(|(name, _)| wanted.is_empty() || wanted.iter().any(|word| name.contains(word)))
    {
        others.extend(bench.run(name, Some((case, case.write(&bench.file)?)))?);
    }
    for file in wanted.iter().filter(|word| Path::new(word).is_file()) {
        bench.file = file.into();
        others.extend(bench.run(file, None)?);
    }
    let is_wanted = |case: &str| wanted.is_empty() || wanted.iter().any(|word| word == case);
    if is_wanted("cores") {
        others.push(ranks::by_cores(folder.path())?);
    }
    if is_wanted("ranks") {
        others.push(ranks::by_number(folder.path())?);
    }
    println!("\n| Work | Time | Ratio |\n|---|---|---|\n{}", others.join("\n"));
    Ok(())
}
