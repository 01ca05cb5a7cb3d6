//! A capture that the command line names: a path, or `-` for stdin.

use anyhow::{Context, Result, ensure};
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use tempfile::TempDir;
use tracedock_import::Input;

const STDIN: &str = "-";
const STDIN_NAME: &str = "stdin";

pub struct Source {
    path: PathBuf,
    name: String,
    /// Holds a copy of stdin, since databases, archives and comparisons read their input more than once.
    spool: Option<TempDir>,
}

impl Source {
    pub fn open(argument: &Path) -> Result<Self> {
        if argument.as_os_str() != STDIN {
            return Ok(Self { path: argument.to_owned(), name: argument.display().to_string(), spool: None });
        }
        ensure!(
            !io::stdin().is_terminal(),
            "- reads a capture from stdin, which is a terminal. Pipe one in."
        );
        let copy = || {
            let spool = tempfile::tempdir()?;
            let path = spool.path().join(STDIN_NAME);
            io::copy(&mut io::stdin().lock(), &mut std::fs::File::create(&path)?)?;
            io::Result::Ok(Self { path, name: STDIN_NAME.to_owned(), spool: Some(spool) })
        };
        copy().with_context(|| {
            format!("stdin cannot be copied into {}, which TMPDIR sets", std::env::temp_dir().display())
        })
    }

    pub fn open_all<'a>(arguments: impl Iterator<Item = &'a PathBuf> + Clone) -> Result<Vec<Self>> {
        let from_stdin = arguments.clone().filter(|argument| argument.as_os_str() == STDIN).count();
        ensure!(from_stdin <= 1, "- is given {from_stdin} times, but stdin holds only one capture");
        arguments.map(|argument| Self::open(argument)).collect()
    }

    pub fn input(&self) -> Input<'_> {
        Input { path: &self.path, name: &self.name }
    }

    pub fn is_stdin(&self) -> bool {
        self.spool.is_some()
    }
}
