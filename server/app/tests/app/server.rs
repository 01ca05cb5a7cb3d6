//! A running `tracedock serve`, and a client for it.

use serde_json::Value;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use tempfile::TempDir;

pub struct Server {
    process: Child,
    pub base: String,
    folder: TempDir,
    arguments: Vec<String>,
}

pub struct Response {
    pub status: u16,
    pub headers: ureq::http::HeaderMap,
    pub bytes: Vec<u8>,
}

impl Response {
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.bytes)
            .unwrap_or_else(|_| panic!("{}: {}", self.status, String::from_utf8_lossy(&self.bytes)))
    }

    /// The status and detail of an error, which must be in the standard form.
    pub fn problem(&self) -> (u16, String) {
        assert_eq!(self.headers["content-type"], "application/problem+json");
        (self.status, self.json()["detail"].as_str().unwrap().to_owned())
    }
}

/// Runs statements on a database of the tests' own.
pub fn execute(url: &str, sql: String) {
    sqlx::any::install_default_drivers();
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let pool = sqlx::AnyPool::connect(url).await.unwrap();
        sqlx::raw_sql(sqlx::AssertSqlSafe(sql)).execute(&pool).await.unwrap();
        pool.close().await;
    });
}

fn new_postgres_database() -> Option<String> {
    let (server, name) =
        (std::env::var("TRACEDOCK_TEST_POSTGRES").ok()?, format!("test_{:x}", getrandom::u64().unwrap()));
    execute(&server, format!("CREATE DATABASE {name}"));
    Some(format!("{server}{}dbname={name}", if server.contains('?') { '&' } else { '?' }))
}

fn launch(data: PathBuf, arguments: &[String]) -> (Child, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tracedock"));
    command.args(["serve", "--listen", "127.0.0.1:0", "--data"]).arg(data).args(arguments);
    let (mut process, mut line) = (command.stdout(Stdio::piped()).spawn().unwrap(), String::new());
    BufReader::new(process.stdout.take().unwrap()).read_line(&mut line).unwrap();
    (process, line[line.find("http://").unwrap()..].trim().to_owned())
}

impl Server {
    pub fn start(arguments: &[&str]) -> Self {
        let (folder, arguments) =
            (tempfile::tempdir().unwrap(), arguments.iter().map(ToString::to_string).collect::<Vec<_>>());
        let (process, base) = launch(folder.path().join("the data"), &arguments);
        Self { process, base, folder, arguments }
    }

    pub fn on_each_database() -> impl Iterator<Item = Self> {
        let on_postgres = new_postgres_database().into_iter().map(|url| Self::start(&["--database", &url]));
        [Self::start(&[])].into_iter().chain(on_postgres)
    }

    pub fn data(&self) -> PathBuf {
        self.folder.path().join("the data")
    }

    pub fn database_url(&self) -> String {
        self.arguments
            .get(1)
            .cloned()
            .unwrap_or_else(|| format!("sqlite:{}", self.data().join("library.sqlite").display()))
    }

    /// Kills it without warning, and starts it again after `meanwhile`.
    pub fn crash_and_restart(&mut self, meanwhile: impl FnOnce(&Self)) {
        self.process.kill().and_then(|()| self.process.wait()).unwrap();
        meanwhile(self);
        (self.process, self.base) = launch(self.data(), &self.arguments);
    }

    pub fn request(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &[u8]) -> Response {
        let agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().new_agent();
        let request = ureq::http::Request::builder().method(method).uri(format!("{}{path}", self.base));
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let (parts, mut body) = agent.run(request.body(body).unwrap()).unwrap().into_parts();
        Response {
            status: parts.status.as_u16(),
            headers: parts.headers,
            bytes: body.with_config().limit(u64::MAX).read_to_vec().unwrap(),
        }
    }

    pub fn api(&self, method: &str, path: &str, body: impl AsRef<[u8]>) -> Response {
        self.request(method, &format!("/api/v1{path}"), &[], body.as_ref())
    }

    pub fn get(&self, path: &str) -> Value {
        self.api("GET", path, "").json()
    }

    /// Waits for the verdict, and returns the capture's path within the API.
    pub fn upload(&self, parameters: &str, bytes: impl AsRef<[u8]>) -> String {
        path_of(&self.api("POST", &format!("/captures?wait=true&{parameters}"), bytes).json())
    }

    pub fn query(&self, capture: &str, sql: &str) -> Response {
        self.api("POST", &format!("{capture}/query"), serde_json::json!({ "sql": sql }).to_string())
    }

    pub fn files_in(&self, folder: &str) -> Vec<PathBuf> {
        let entries = walkdir::WalkDir::new(self.data().join(folder)).into_iter().flatten();
        entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path).collect()
    }
}

pub fn path_of(capture: &Value) -> String {
    format!("/captures/{}", capture["id"].as_str().unwrap_or_else(|| panic!("{capture}")))
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
