//! A folder of files, in which commands are run.

use serde_json::Value;
use std::io::Write;
use std::process::{Command, Stdio};
use tempfile::TempDir;

pub struct Folder(pub TempDir);

#[derive(Debug)]
pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:?}"))
    }
}

impl Folder {
    pub fn with(files: &[(&str, &[u8])]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        for (name, bytes) in files {
            let path = folder.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap())
                .and_then(|()| std::fs::write(path, bytes))
                .unwrap();
        }
        Self(folder)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        self.run_with(&[], "", arguments)
    }

    /// It is killed at 512 MB of memory, or after a minute of CPU time.
    pub fn run_capped(&self, arguments: &[&str]) -> Outcome {
        let mut shell = Command::new("/bin/sh");
        shell.args([
            "-c",
            r#"ulimit -d 524288 && ulimit -t 60 && exec "$0" "$@""#,
            env!("CARGO_BIN_EXE_tracedock"),
        ]);
        self.finish(shell.args(arguments), &[], "")
    }

    pub fn run_with(&self, variables: &[(&str, String)], stdin: &str, arguments: &[&str]) -> Outcome {
        self.finish(Command::new(env!("CARGO_BIN_EXE_tracedock")).args(arguments), variables, stdin)
    }

    /// With no other variables, since those of a CI system would become labels.
    pub fn finish(&self, command: &mut Command, variables: &[(&str, String)], stdin: &str) -> Outcome {
        command
            .current_dir(&self.0)
            .env_clear()
            .env("TRACEDOCK_CACHE", "cache")
            .envs(variables.iter().cloned());
        let mut process =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        process.stdin.take().unwrap().write_all(stdin.as_bytes()).unwrap();
        let output = process.wait_with_output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Outcome { status: output.status.code().unwrap_or(-1), stdout, stderr }
    }

    pub fn rows(&self, file: &str, sql: &str) -> Value {
        self.run(&["query", file, sql, "--format", "json"]).json()["rows"].take()
    }
}
