//! A running `tracedock serve`. It stands for a caller with no credentials.

use crate::client::Client;
use crate::storage::{Storage, execute};
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use tempfile::TempDir;

pub struct Server {
    pub process: Child,
    client: Client,
    folder: TempDir,
    pub storage: Storage,
    pub arguments: Vec<String>,
}

fn launch(folder: &Path, storage: &Storage, arguments: &[String]) -> (Child, Client) {
    let log = File::options().create(true).append(true).open(folder.join("log")).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_tracedock"));
    command.args(["serve", "--data"]).arg(folder.join("the data")).args(arguments);
    command.env("TRACEDOCK_LISTEN", "127.0.0.1:0").envs(storage.variables()).stderr(log);
    let (mut process, mut line) = (command.stdout(Stdio::piped()).spawn().unwrap(), String::new());
    BufReader::new(process.stdout.take().unwrap()).read_line(&mut line).unwrap();
    let base = line.split_whitespace().find(|word| word.starts_with("http://"));
    let base = base.unwrap_or_else(|| panic!("{}", std::fs::read_to_string(folder.join("log")).unwrap()));
    (process, Client { base: base.replace("0.0.0.0", "127.0.0.1"), headers: Vec::new() })
}

/// Waits for what a server does in its own time.
#[track_caller]
pub fn until(mut is_done: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_done() {
        assert!(start.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_millis(10));
    }
}

impl Server {
    pub fn start(arguments: &[&str]) -> Self {
        Self::on(&Storage::default(), arguments)
    }

    pub fn on(storage: &Storage, arguments: &[&str]) -> Self {
        let (folder, arguments) =
            (tempfile::tempdir().unwrap(), arguments.iter().map(ToString::to_string).collect::<Vec<_>>());
        let (process, client) = launch(folder.path(), storage, &arguments);
        Self { process, client, folder, storage: storage.clone(), arguments }
    }

    pub fn data(&self) -> PathBuf {
        self.folder.path().join("the data")
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.folder.path().join("log")).unwrap()
    }

    /// In its database, behind its back.
    pub fn execute(&self, sql: &str) {
        let own = || format!("sqlite:{}", self.data().join("library.sqlite").display());
        execute(&self.storage.postgres.clone().unwrap_or_else(own), sql);
    }

    /// Kills it without warning, and starts it again after `meanwhile`.
    pub fn crash_and_restart(&mut self, meanwhile: impl FnOnce(&Self)) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
        meanwhile(self);
        (self.process, self.client) = launch(self.folder.path(), &self.storage, &self.arguments);
    }

    pub fn files_in(&self, folder: &str) -> Vec<PathBuf> {
        let entries = walkdir::WalkDir::new(self.data().join(folder)).into_iter().flatten();
        entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
    }

    /// How many files the store has under this folder.
    pub fn stored(&self, folder: &str) -> usize {
        self.storage.count_in_s3(folder).unwrap_or_else(|| self.files_in(&format!("store/{folder}")).len())
    }
}

impl std::ops::Deref for Server {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
        if std::thread::panicking() {
            eprintln!(
                "The log of the server on {}:\n{}",
                self.storage.postgres.as_deref().unwrap_or("SQLite"),
                self.log().lines().filter(|line| !line.contains(" refused ")).collect::<Vec<_>>().join("\n")
            );
        }
    }
}
