//! The server's side. Dropping a call's future kills its worker.

use super::protocol::{Failure, OUT_OF_MEMORY, PANICKED, Reply, Request, Task};
use super::slots::{Requester, Slots};
use crate::settings::Settings;
use serde::de::DeserializeOwned;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tracedock_analysis::Limits;

/// A worker first gets the chance to stop by itself, with a better message.
const GRACE: Duration = Duration::from_secs(2);
/// For the worker itself and the answer, beside what SQLite may take.
const OVERHEAD_MB: u64 = 256;

/// The variable in which a worker gets the team's table of devices.
pub const WORKER_DEVICES: &str = "TRACEDOCK_WORKER_DEVICES";

struct Worker {
    process: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
}

pub struct Pool {
    idle: Mutex<Vec<Worker>>,
    slots: Slots,
    limits: Limits,
    import_memory_mb: u64,
    import_time: Duration,
    scratch: PathBuf,
}

impl Worker {
    fn start(scratch: &Path) -> io::Result<Self> {
        // On Linux this is the running program even after an upgrade has replaced its file.
        let program =
            if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { std::env::current_exe()? };
        let mut command = Command::new(program);
        // It has no use for the server's credentials.
        command.arg("worker").env_clear().env("SQLITE_TMPDIR", scratch);
        // The table itself, since its file may have changed after the server read it.
        command.env(WORKER_DEVICES, tracedock_import::added_devices());
        // Ctrl+C is for the server, which stops its workers itself. Their death would pass for a bad capture.
        #[cfg(unix)]
        command.process_group(0);
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true).spawn()?;
        let (requests, replies) =
            process.stdin.take().zip(process.stdout.take()).ok_or(io::ErrorKind::BrokenPipe)?;
        Ok(Self { process, requests, replies: BufReader::new(replies) })
    }

    /// The outer error means that the worker died.
    async fn call<T: DeserializeOwned>(
        &mut self,
        request: &Request,
        on_progress: impl Fn(u8),
    ) -> io::Result<Result<T, Failure>> {
        self.requests.write_all((serde_json::to_string(request)? + "\n").as_bytes()).await?;
        loop {
            let mut line = String::new();
            self.replies.read_line(&mut line).await?;
            match serde_json::from_str(&line)? {
                Reply::Progress(percent) => on_progress(percent),
                Reply::Done(answer) => return Ok(Ok(answer)),
                Reply::Failed(failure) => return Ok(Err(failure)),
            }
        }
    }
}

/// `what` is the work, as the subject of a sentence.
fn cause_of_death(status: ExitStatus, what: &str, memory_limit: &str) -> Failure {
    let bug = |how: String| {
        Failure::Refused(format!(
            "{what} crashed with {how}. That is a bug in tracedock, and the server's log may say more."
        ))
    };
    match (status.code(), status.signal()) {
        (Some(OUT_OF_MEMORY), _) => {
            Failure::Refused(format!("{what} needs more than the limit of {memory_limit}."))
        }
        (Some(PANICKED), _) => bug("a panic".to_owned()),
        (_, Some(libc::SIGKILL)) => Failure::Killed(what.to_owned()),
        (_, Some(libc::SIGTERM | libc::SIGINT | libc::SIGHUP | libc::SIGQUIT)) => {
            Failure::Interrupted(format!("its worker ended with {status}"))
        }
        _ => bug(status.to_string()),
    }
}

impl Pool {
    pub fn new(settings: &Settings, scratch: PathBuf) -> Self {
        let Settings { sql: limits, import_memory_mb, import_time, .. } = *settings;
        Self { idle: Mutex::default(), slots: Slots::new(), limits, import_memory_mb, import_time, scratch }
    }

    fn take_idle(&self) -> Option<Worker> {
        let mut idle = self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        idle.retain_mut(|worker| matches!(worker.process.try_wait(), Ok(None)));
        idle.pop()
    }

    /// For what a user waits for, so that only a few run at once.
    pub async fn query<T: DeserializeOwned>(&self, requester: &Requester, task: Task) -> Result<T, Failure> {
        let _permits = self.slots.acquire(requester).await;
        self.run(task, |_| {}).await
    }

    pub async fn run<T: DeserializeOwned>(&self, task: Task, on_progress: impl Fn(u8)) -> Result<T, Failure> {
        let sql_memory = (self.limits.memory_mb as u64, "--sql-memory-mb");
        let (what, (memory_mb, memory_flag), time, time_flag) = match &task {
            Task::Import { original, .. } => (
                format!("Importing {}", original.name),
                (self.import_memory_mb, "--import-memory-mb"),
                self.import_time,
                "--import-seconds",
            ),
            Task::Check { original, .. } => {
                (format!("Checking {}", original.name), sql_memory, self.import_time, "--import-seconds")
            }
            Task::Panel { .. } | Task::Export { .. } | Task::RunSummary { .. } | Task::Metrics { .. } => {
                ("Reading the capture".to_owned(), sql_memory, self.import_time, "--import-seconds")
            }
            _ => ("The query".to_owned(), sql_memory, self.limits.time(), "--sql-seconds"),
        };
        // An import gets a process of its own, so that its memory is given back.
        let is_pooled = !matches!(task, Task::Import { .. });
        let idle = if is_pooled { self.take_idle() } else { None };
        let worker = idle.map_or_else(|| Worker::start(&self.scratch), Ok);
        let mut worker =
            worker.map_err(|error| Failure::Interrupted(format!("no worker could be started: {error}")))?;
        let allowed_mb = memory_mb.saturating_add(if is_pooled { OVERHEAD_MB } else { 0 });
        let request =
            Request { task, limits: self.limits, memory_mb: allowed_mb, scratch: self.scratch.clone() };
        let answer = match tokio::time::timeout(
            time.saturating_add(GRACE),
            worker.call(&request, on_progress),
        )
        .await
        {
            Ok(Ok(answer)) => answer,
            Ok(Err(error)) => {
                let memory_limit = format!("{memory_mb} MB of memory ({memory_flag})");
                return Err(match tokio::time::timeout(GRACE, worker.process.wait()).await {
                    Ok(Ok(status)) => cause_of_death(status, &what, &memory_limit),
                    _ => Failure::Internal(format!("{what} gave an answer that cannot be read: {error}")),
                });
            }
            Err(_) => {
                return Err(Failure::Refused(format!(
                    "{what} ran past the limit of {} s ({time_flag}).",
                    time.as_secs_f64()
                )));
            }
        };
        if is_pooled {
            self.idle.lock().unwrap_or_else(PoisonError::into_inner).push(worker);
        }
        answer
    }
}
