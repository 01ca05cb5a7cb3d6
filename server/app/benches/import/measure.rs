//! Times a command, and watches its memory.

use crate::Result;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

const RUNS: usize = 3;

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    /// The peak of anonymous memory.
    pub bytes: f64,
}

pub fn command(command: &mut Command) -> Result<Cost> {
    let start = Instant::now();
    let mut child = command.stdout(Stdio::null()).spawn()?;
    let mut bytes = 0.0_f64;
    loop {
        match child.try_wait()? {
            // A rule may fail.
            Some(status) if matches!(status.code(), Some(0 | 1)) => {
                return Ok(Cost { seconds: start.elapsed().as_secs_f64(), bytes });
            }
            Some(_) => return Err(format!("{command:?} failed").into()),
            None => {}
        }
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap_or_default();
        let kilobytes = status
            .lines()
            .find_map(|line| line.strip_prefix("RssAnon:")?.trim_end_matches("kB").trim().parse().ok());
        bytes = bytes.max(kilobytes.unwrap_or(0.0) * 1024.0);
        std::thread::sleep(Duration::from_millis(5));
    }
}

pub fn work(work: impl FnOnce() -> Result<()>) -> Result<Cost> {
    let start = Instant::now();
    work().map(|()| Cost { seconds: start.elapsed().as_secs_f64(), bytes: 0.0 })
}

pub fn median(mut run: impl FnMut() -> Result<Cost>) -> Result<Cost> {
    let mut runs = (0..RUNS).map(|_| run()).collect::<Result<Vec<_>>>()?;
    runs.sort_by(|a, b| a.seconds.total_cmp(&b.seconds));
    Ok(runs[RUNS / 2])
}
