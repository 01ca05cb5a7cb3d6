//! What every format implements, and what it is given to work with.

use crate::container::Member;
use crate::error::Result;
use crate::limits::Budget;
use crate::parallel_decode::ChunkSizes;
use crate::pid_ranks::PidRanks;
use crate::track_registry::TrackRegistry;
use crate::window::Window;
use foldhash::HashMap;
use std::fs::File;
use std::io::Seek;
use std::sync::Arc;
use tracedock_capture::{CaptureBuilder, HostId, ProcessId, Progress, SourceId};

/// Reads the files of one format. Each upload gets a fresh one, which may carry state from file to file.
pub trait Importer {
    /// Says whether a file is of this format, by its content alone. An error means that it is, and cannot be read.
    fn detect(&mut self, head: Head) -> Result<Option<FileRole>>;

    /// Reads the file that `detect` has just accepted into the builder's current source. `None` puts it off until
    /// `read_deferred`, or leaves it as an attachment.
    fn read(&mut self, member: Member, content: &mut Window, context: &mut Context) -> Result<Option<Trace>>;

    /// Once all files were seen, reads the next of those that were put off. It selects that file's source.
    fn read_deferred(&mut self, _context: &mut Context) -> Result<Option<Result<Trace>>> {
        Ok(None)
    }

    /// Called once the files are on one clock.
    fn finish(&mut self, _builder: &mut CaptureBuilder) {}
}

/// The start of a file.
#[derive(Clone, Copy)]
pub struct Head<'a> {
    pub bytes: &'a [u8],
    pub is_whole_file: bool,
}

/// What a file is to the files around it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FileRole {
    /// A capture by itself.
    Trace,
    /// One of the files of a folder that together are one capture.
    PartOfFolder,
    Database,
    /// The `-wal` or `-journal` file of a database.
    DatabaseLog,
    /// It is read only if nothing better turns up.
    LastResort,
}

/// What a trace knows of its clock.
#[derive(Debug, Clone, Copy, Default)]
pub struct ClockDomain {
    /// Added to its times, this gives Unix time.
    pub unix_offset: Option<i64>,
    /// The machine whose time since boot it counts.
    pub host: Option<HostId>,
}

/// A file that was read.
#[derive(Debug, Clone, Copy)]
pub struct Trace {
    /// As a report names it.
    pub format: &'static str,
    pub clock: ClockDomain,
}

impl Trace {
    pub fn of(format: &'static str) -> Self {
        Self { format, clock: ClockDomain::default() }
    }
}

/// A file whose events another file holds, in another format or from another pass.
#[derive(Debug, Clone)]
pub struct Repeat {
    pub original: String,
    /// It has counters per dispatch that the other file lacks.
    pub adds_counters: bool,
}

/// What shows only when all of an upload was read. If there is any, the upload is read again with it.
#[derive(Clone, Default)]
pub struct Hindsight {
    pub repeats: HashMap<SourceId, Repeat>,
    pub merged_ranks: HashMap<SourceId, PidRanks>,
    /// For each further pass of a counter run, the run's main file.
    pub passes: HashMap<SourceId, SourceId>,
}

pub struct Context {
    pub builder: CaptureBuilder,
    pub chunk_sizes: ChunkSizes,
    pub budget: Arc<Budget>,
    /// The rows of databases, whose bytes say nothing of progress.
    pub rows: Arc<Progress>,
    /// Counters per dispatch, which all files share by name.
    pub measured: TrackRegistry,
    /// The files that were read so far.
    pub traces: Vec<(SourceId, Trace)>,
    /// From an earlier reading.
    pub known: Hindsight,
    /// The files that this reading finds to be several ranks.
    pub merged_ranks: HashMap<SourceId, PidRanks>,
    /// For each table, the name of the run that it is a part of.
    pub run_of_table: HashMap<SourceId, String>,
    /// The `pid` of each process's parent, where a file says.
    pub parent_pids: HashMap<ProcessId, i64>,
}

impl Context {
    pub fn path_of(&self, source: SourceId) -> &str {
        &self.builder.manifest().sources[source.index()].path
    }

    /// Keeps a file for later, or for a reader that must seek.
    pub fn copy_of(&self, content: &mut Window) -> Result<File> {
        let mut copy = tempfile::tempfile_in(self.builder.scratch())?;
        std::io::copy(content, &mut copy)?;
        copy.rewind()?;
        Ok(copy)
    }
}
