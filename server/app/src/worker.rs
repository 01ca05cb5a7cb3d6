//! The work that a server hands to its child processes. The offline commands do the same work in their own process.

use crate::allocator::{exit_if_nearly_out_of_memory, exit_when_out_of_memory};
use serde::Serialize;
use std::cell::OnceCell;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;
use tracedock_analysis::Sql;
use tracedock_analysis::compare::{self, BUSY_SHARE, COMPUTE_SHARE, RunSummary, StepChoice, Trust};
use tracedock_analysis::insight;
use tracedock_analysis::rules::{self, CheckError, Selection};
use tracedock_analysis::timeline::all_titles;
use tracedock_capture::{Capture, CaptureBuilder, IndexError};
use tracedock_import::index_version;
use tracedock_import::{Database, ImportError, ImportProgress, Input, Limits};
use tracedock_library::worker::{Failure, PANICKED, Reply, Request, Summary, Task};
use tracedock_shared::api::Highlights;
use tracedock_shared::compare::Metric;
use tracedock_shared::report::Report;
use tracedock_shared::text::shortened;

const MAX_DEVICE_NAME: usize = 100;
const STACK_MB: u64 = 2;

/// Runs packs on a capture. The original is only opened if one of them queries it.
pub fn check(sql: &Sql, packs: &[Selection], original: Input, scratch: &Path) -> Result<Report, CheckError> {
    let databases = OnceCell::new();
    let connect = |database: &Database| {
        database.connect().map(|opened| (database.name.clone(), opened)).map_err(|error| error.to_string())
    };
    rules::check(sql, packs, &|| {
        let found = databases.get_or_init(|| tracedock_import::databases(original, scratch));
        found.as_ref().map_err(ToString::to_string)?.iter().map(connect).collect()
    })
}

pub fn summarise(sql: &Sql, choice: &StepChoice) -> Result<RunSummary, CheckError> {
    Ok(RunSummary { trust: Trust::of(sql)?, ..compare::summarise(sql.capture(), choice)? })
}

fn measure(sql: &Sql, trust: Option<Trust>) -> Result<Summary, CheckError> {
    let device =
        compare::device_name(sql.capture()).map(|name| shortened(&name, MAX_DEVICE_NAME).into_owned());
    let mut highlights = Highlights { device, ..Highlights::default() };
    if trust.map_or_else(|| Trust::of(sql), Ok)?.error.is_some() {
        return Ok(Summary { metrics: Vec::new(), fails_integrity: true, highlights });
    }
    let summary = compare::summarise(sql.capture(), &StepChoice { step: None, skips_calls: true })?;
    let metrics = compare::trend_metrics(sql.capture(), &summary)?;
    highlights.rank_count = Some(summary.run.rank_count);
    // A job whose ranks wait for each other in collectives would look busy.
    let share = if summary.run.rank_count > 1 { COMPUTE_SHARE } else { BUSY_SHARE };
    highlights.busy_share = metrics.iter().find(|metric| metric.key == share).map(|metric| metric.value);
    if summary.run.step.is_some() {
        highlights.step_time = summary.total(Metric::StepTime).map(|spread| spread.per_step());
    }
    Ok(Summary { metrics, fails_integrity: false, highlights })
}

/// A panic inside a call from SQLite cannot unwind, and would otherwise end the worker with SIGABRT.
fn exit_on_panic() {
    let print = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        print(panic);
        if panic.payload_as_str().is_some_and(|message| message.starts_with("failed to spawn thread")) {
            exit_if_nearly_out_of_memory();
        }
        std::process::exit(PANICKED)
    }));
}

pub fn serve_parent() -> anyhow::Result<()> {
    // Tiles are served by the parent, and must not wait for an import or a query.
    tracedock_library::background::lower_priority();
    exit_when_out_of_memory();
    exit_on_panic();
    // Its threads inherit the priority. Their stacks count as data, and a machine of many cores must not lose by that.
    rayon::ThreadPoolBuilder::new().stack_size((STACK_MB as usize) << 20).build_global()?;
    let stacks_mb = STACK_MB * rayon::current_num_threads() as u64;
    let (sender, requests) = channel();
    // The end of stdin means that the server is gone, and whatever is under way is of no use to anyone.
    std::thread::spawn(move || {
        io::stdin().lines().map_while(Result::ok).for_each(|line| drop(sender.send(line)));
        std::process::exit(0)
    });
    for line in requests {
        let request: Request = serde_json::from_str(&line)?;
        #[cfg(unix)]
        {
            // Data, not address space, which the mapped index fills.
            let (_, hard) = rlimit::Resource::DATA.get()?;
            let allowed = request.memory_mb.saturating_add(stacks_mb).saturating_mul(1 << 20);
            rlimit::Resource::DATA.set(allowed.min(hard), hard)?;
            rlimit::Resource::CORE.set(0, 0)?;
        }
        work(&request)?;
    }
    Ok(())
}

fn send<T: Serialize>(reply: &Reply<T>) -> io::Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    serde_json::to_writer(&mut out, reply)?;
    out.write_all(b"\n").and_then(|()| out.flush())
}

fn answer<T: Serialize>(work: impl FnOnce() -> Result<T, Failure>) -> io::Result<()> {
    send(&work().map_or_else(Reply::Failed, Reply::Done))
}

fn work(Request { task, limits, scratch, .. }: &Request) -> io::Result<()> {
    let sql_over = |capture| {
        limits.cap_process_memory();
        Sql::new(Arc::new(capture), *limits)
    };
    match task {
        Task::Import { original, index, limits } => {
            answer(|| import(*limits, Input { path: &original.path, name: &original.name }, index))
        }
        Task::Check { original, index, packs } => answer(|| {
            let original = Input { path: &original.path, name: &original.name };
            Ok(check(&sql_over(Capture::open(index, index_version())?)?, packs, original, scratch)?)
        }),
        Task::Query { index, request } => {
            answer(|| Ok(sql_over(Capture::open(index, index_version())?)?.query(request)?))
        }
        Task::Panel { index, request } => {
            answer(|| Ok(insight::reply(&Capture::open(index, index_version())?, request)?))
        }
        Task::RunSummary { index, choice } => {
            answer(|| Ok(summarise(&sql_over(Capture::open(index, index_version())?)?, choice)?))
        }
        Task::Metrics { index, trust } => {
            answer(|| Ok(measure(&sql_over(Capture::open(index, index_version())?)?, trust.clone())?))
        }
        Task::IndexResult { index, sql, destination } => answer(|| {
            Ok(sql_over(Capture::open(index, index_version())?)?
                .index_result(sql, destination, index_version())
                .map(drop)?)
        }),
        Task::Export { index, destination } => answer(|| {
            let mut out = io::BufWriter::new(std::fs::File::create(destination).map_err(IndexError::Io)?);
            let capture = Capture::open(index, index_version())?;
            tracedock_import::export::write_perfetto(&capture, &all_titles(capture.manifest()), &mut out)?;
            Ok(out.flush().map_err(IndexError::Io)?)
        }),
        Task::Validate { name, text } => answer(|| {
            let folder =
                tempfile::tempdir_in(scratch).map_err(|error| Failure::Internal(error.to_string()))?;
            let empty = CaptureBuilder::create(&folder.path().join("index"))?.finish(index_version())?;
            let pack = rules::validate(&sql_over(empty)?, name, text)?;
            Ok((pack.name, pack.description))
        }),
    }
}

fn import(limits: Limits, input: Input, index: &Path) -> Result<String, Failure> {
    let report = |progress: &ImportProgress| drop(send(&Reply::<()>::Progress(progress.percent())));
    import_reporting(limits, input, index, Duration::from_millis(200), report)
        .map(|capture| capture.manifest().format.clone())
        .map_err(|error| {
            if error.is_resource_refused() {
                exit_if_nearly_out_of_memory();
            }
            if error.is_disk_full() {
                Failure::DiskFull(input.name.to_owned())
            } else {
                Failure::Refused(error.to_string())
            }
        })
}

/// Imports a capture, and calls `report` at each `interval` until that is over.
pub fn import_reporting(
    limits: Limits,
    input: Input,
    index: &Path,
    interval: Duration,
    report: impl Fn(&ImportProgress) + Send,
) -> Result<Capture, ImportError> {
    let progress = &ImportProgress::default();
    let (running, stopped) = channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            while stopped.recv_timeout(interval) == Err(RecvTimeoutError::Timeout) {
                report(progress);
            }
        });
        let capture = tracedock_import::import_within(limits, input, index, index_version(), progress);
        drop(running);
        capture
    })
}
