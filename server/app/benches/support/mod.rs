//! A server for a benchmark to call.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use tempfile::TempDir;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

pub struct Server {
    pub base: String,
    pub data: TempDir,
    process: Child,
}

impl Server {
    pub fn start(options: &[&str]) -> Result<Self> {
        let data = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR"))?;
        let mut line = String::new();
        let mut serve = Command::new(env!("CARGO_BIN_EXE_tracedock"));
        serve
            .args(["serve", "--listen", "127.0.0.1:0", "--log-level", "warn", "--data"])
            .arg(data.path())
            .args(options);
        let mut server = Self { base: String::new(), process: serve.stdout(Stdio::piped()).spawn()?, data };
        BufReader::new(server.process.stdout.take().ok_or("no output")?).read_line(&mut line)?;
        server.base = line.split_whitespace().last().ok_or("the server did not start")?.to_owned();
        Ok(server)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// With connections of its own.
pub fn agent() -> ureq::Agent {
    ureq::Agent::config_builder().proxy(None).build().new_agent()
}
