//! A running `tracedock serve`. It stands for a caller with no credentials.

use crate::client::Client;
use crate::storage::{Storage, execute};
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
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

/// It does not wait for the server to be ready.
fn spawn(folder: &Path, storage: &Storage, arguments: &[String]) -> Child {
    let log = File::options().create(true).append(true).open(folder.join("log")).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_tracedock"));
    if let Some(size) = storage.disk_mb {
        let script =
            format!(r#"mkdir -p "$3" && mount -t tmpfs -o size={size}m tmpfs "$3" && exec "$0" "$@""#);
        command = Command::new("unshare");
        command.args(["--map-root-user", "--mount", "sh", "-c", &script, env!("CARGO_BIN_EXE_tracedock")]);
    }
    command.args(["serve", "--data"]).arg(folder.join("the data")).args(arguments);
    command.env("TRACEDOCK_LISTEN", "127.0.0.1:0").envs(storage.variables()).stderr(log);
    command.stdout(Stdio::piped()).spawn().unwrap()
}

fn launch(folder: &Path, storage: &Storage, arguments: &[String]) -> (Child, Client) {
    let mut process = spawn(folder, storage, arguments);
    let mut line = String::new();
    BufReader::new(process.stdout.take().unwrap()).read_line(&mut line).unwrap();
    let base = line.split_whitespace().find(|word| word.starts_with("http"));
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
        let folder = tempfile::tempdir().unwrap();
        let arguments = arguments.iter().map(ToString::to_string).collect::<Vec<_>>();
        let (process, client) = launch(folder.path(), storage, &arguments);
        Self { process, client, folder, storage: storage.clone(), arguments }
    }

    pub fn data(&self) -> PathBuf {
        let data = self.folder.path().join("the data");
        match self.storage.disk_mb {
            Some(_) => format!("/proc/{}/root{}", self.process.id(), data.display()).into(),
            None => data,
        }
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.folder.path().join("log")).unwrap()
    }

    /// In its database, behind its back.
    pub fn execute(&self, sql: &str) {
        let own = || format!("sqlite:{}", self.data().join("library.sqlite").display());
        execute(&self.storage.database.clone().unwrap_or_else(own), sql);
    }

    /// Kills it without warning, and starts it again after `meanwhile`.
    pub fn crash_and_restart(&mut self, meanwhile: impl FnOnce(&Self)) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
        meanwhile(self);
        (self.process, self.client) = launch(self.folder.path(), &self.storage, &self.arguments);
    }

    /// Another process on the same data, for while this one is down.
    pub fn spawn_second(&self) -> Child {
        spawn(self.folder.path(), &self.storage, &self.arguments)
    }

    /// The ids of its child processes.
    pub fn workers(&self) -> Vec<String> {
        let threads = std::fs::read_dir(format!("/proc/{}/task", self.process.id())).unwrap().flatten();
        let lists: Vec<_> = threads
            .filter_map(|thread| std::fs::read_to_string(thread.path().join("children")).ok())
            .collect();
        lists.iter().flat_map(|list| list.split_whitespace()).map(str::to_owned).collect()
    }

    /// Sends the head of a request, and as much of the body as is given.
    pub fn begin(&self, line: &str, length: usize, body: &str) -> TcpStream {
        let mut connection = TcpStream::connect(self.base.trim_start_matches("http://")).unwrap();
        connection.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        write!(connection, "{line} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{body}").unwrap();
        connection
    }

    /// Without the file that ties a store to its database.
    pub fn files_in(&self, folder: &str) -> Vec<PathBuf> {
        let entries = walkdir::WalkDir::new(self.data().join(folder)).into_iter().flatten();
        let files = entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path);
        files.filter(|file| !file.parent().is_some_and(|folder| folder.ends_with("libraries"))).collect()
    }

    /// How many files the store has under this folder, beside the one that ties it to its database.
    pub fn stored(&self, folder: &str) -> usize {
        self.storage.count_in_s3(folder).unwrap_or_else(|| self.files_in(&format!("store/{folder}")).len())
    }
}

impl From<Storage> for Server {
    fn from(storage: Storage) -> Self {
        Self::on(&storage, &[])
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
                self.storage.database.as_deref().unwrap_or("SQLite"),
                self.log().lines().filter(|line| !line.contains(" refused ")).collect::<Vec<_>>().join("\n")
            );
        }
    }
}
