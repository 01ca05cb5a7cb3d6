//! Gets a database into a file that SQLite can open without writing beside the user's.

use crate::container::{ImportProgress, Input, Member, Visitor, Walker};
use crate::error::{Error, ImportError, Result};
use crate::importer::FileRole;
use crate::limits::{Budget, Limits};
use crate::window::Window;
use rusqlite::{Connection, OpenFlags, config::DbConfig};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use tempfile::TempDir;
use tracedock_capture::SourceId;

const LOG_SUFFIX: &str = "-wal";
/// What a writer that was killed leaves, and SQLite rolls back.
const JOURNAL_SUFFIX: &str = "-journal";

const MAGIC: &[u8] = b"SQLite format 3\0";

pub fn role_of(head: &[u8]) -> Option<FileRole> {
    match head {
        _ if head.starts_with(MAGIC) => Some(FileRole::Database),
        [0x37, 0x7f, 0x06, 0x82 | 0x83, ..] | [0xd9, 0xd5, 0x05, 0xf9, ..] => Some(FileRole::DatabaseLog),
        _ => None,
    }
}

pub struct Database {
    /// Its path within the upload.
    pub name: String,
    pub(crate) source: Option<SourceId>,
    pub(crate) path: PathBuf,
    /// Holds the copy, if one was needed.
    _folder: Option<TempDir>,
}

impl Database {
    /// Read-only, with no lock or journal.
    pub fn connect(&self) -> rusqlite::Result<Connection> {
        let escaped: String =
            self.path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("%{byte:02x}")).collect();
        let flags =
            OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(format!("file:{escaped}?immutable=1"), flags)?;
        harden(&connection)?;
        Ok(connection)
    }

    pub(crate) fn open(&self) -> Result<Connection> {
        let (mut file, mut header) = (File::open(&self.path)?, [0; 100]);
        let found = file.metadata()?.len();
        let expected = file.read_exact(&mut header).map_or(100, |()| promised_size(&header));
        if found < expected {
            return Err(Error::CutShort(format!(
                "the database's header promises {expected} bytes, and there are {found}"
            )));
        }
        Ok(self.connect()?)
    }
}

fn harden(connection: &Connection) -> rusqlite::Result<()> {
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_DEFENSIVE, true)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_TRUSTED_SCHEMA, false)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_TRIGGER, false)?;
    connection.execute_batch("PRAGMA cell_size_check = ON")
}

fn promised_size(header: &[u8; 100]) -> u64 {
    let number = |at: usize, length: usize| {
        header[at..at + length].iter().fold(0, |sum, byte| sum << 8 | u64::from(*byte))
    };
    let page_size = if number(16, 2) == 1 { 65536 } else { number(16, 2) };
    // The page count is only kept up to date by writers that also set these two counters alike.
    if number(24, 4) == number(92, 4) { page_size * number(28, 4) } else { page_size }
}

fn beside(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// The files that an import of this one also reads if it is a database, each with what its name adds.
pub fn side_files(path: &Path) -> Vec<(&'static str, PathBuf)> {
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut found: Vec<_> =
        [LOG_SUFFIX, JOURNAL_SUFFIX].map(|suffix| (suffix, beside(&target, suffix))).into();
    found.retain(|(_, file)| file.metadata().is_ok_and(|file| file.len() > 0));
    let is_database = || {
        let mut head = [0; MAGIC.len()];
        File::open(path).and_then(|mut file| file.read_exact(&mut head)).is_ok() && head == MAGIC
    };
    if found.is_empty() || is_database() { found } else { Vec::new() }
}

pub struct Databases {
    scratch: PathBuf,
    found: Vec<Database>,
    logs: Vec<(String, tempfile::TempPath)>,
}

impl Databases {
    pub fn new(scratch: &Path) -> Self {
        Self { scratch: scratch.to_owned(), found: Vec::new(), logs: Vec::new() }
    }

    pub fn add(&mut self, member: Member, source: Option<SourceId>, content: &mut Window) -> Result<()> {
        let (path, folder) = match member.on_disk {
            Some(path) => (path.canonicalize()?, None),
            None => self.copy(content).map(|(path, folder)| (path, Some(folder)))?,
        };
        self.found.push(Database { name: member.path.to_owned(), source, path, _folder: folder });
        Ok(())
    }

    pub fn add_log(&mut self, member: Member, content: &mut Window) -> Result<()> {
        let mut copy = tempfile::NamedTempFile::new_in(&self.scratch)?;
        io::copy(content, &mut copy)?;
        self.logs.push((member.path.to_owned(), copy.into_temp_path()));
        Ok(())
    }

    fn copy(&self, content: &mut dyn Read) -> Result<(PathBuf, TempDir)> {
        let folder = tempfile::tempdir_in(&self.scratch)?;
        let path = folder.path().join("copy.db");
        io::copy(content, &mut File::create(&path)?)?;
        Ok((path, folder))
    }

    /// A database with a write-ahead log or a journal is copied, and that is applied to the copy.
    pub fn take(&mut self) -> Result<Vec<Database>> {
        let mut databases = std::mem::take(&mut self.found);
        for database in &mut databases {
            let side_file = |suffix: &'static str| {
                let packed = self.logs.iter().find(|(name, _)| {
                    name.rsplit_once(suffix).is_some_and(|(stem, packing)| {
                        [format!("{stem}{packing}"), stem.to_owned()].contains(&database.name)
                    })
                });
                let path =
                    packed.map_or_else(|| beside(&database.path, suffix), |(_, log)| log.to_path_buf());
                std::fs::metadata(&path).is_ok_and(|file| file.len() > 0).then_some((suffix, path))
            };
            if let Some((suffix, log)) = side_file(LOG_SUFFIX).or_else(|| side_file(JOURNAL_SUFFIX)) {
                let (path, folder) = self.copy(&mut File::open(&database.path)?)?;
                io::copy(&mut File::open(log)?, &mut File::create(beside(&path, suffix))?)?;
                let connection = Connection::open(&path)?;
                harden(&connection)?;
                connection.query_row("SELECT count(*) FROM sqlite_master", [], |_| Ok(()))?;
                connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?;
                (database.path, database._folder) = (path, Some(folder));
            }
        }
        self.logs.clear();
        Ok(databases)
    }
}

impl Visitor for Databases {
    fn file(&mut self, member: Member, content: &mut Window) -> Result<()> {
        match role_of(content.peek(MAGIC.len())) {
            Some(FileRole::Database) => self.add(member, None, content),
            Some(FileRole::DatabaseLog) => self.add_log(member, content),
            _ => Ok(()),
        }
    }

    /// The import has reported it already.
    fn error(&mut self, _: Member, _: Error) -> Result<()> {
        Ok(())
    }
}

/// The SQLite databases in an upload, for rules that query the original. Packed ones are unpacked in `scratch`.
pub fn databases(input: Input, scratch: &Path) -> Result<Vec<Database>, ImportError> {
    let mut found = Databases::new(scratch);
    // The import has admitted it already.
    let budget = &Budget::new(Limits::default().without_refusals(), Default::default());
    let walked = Walker { visitor: &mut found, scratch, budget }.walk(input, &ImportProgress::default());
    walked.and_then(|()| found.take()).map_err(|error| ImportError { file: input.name.to_owned(), error })
}
