//! Takes an archive or a folder apart into the captures that it holds.

use crate::container::{Member, Visitor, Walker};
use crate::detect::{Format, detect};
use crate::error::{Fault, Result};
use crate::session::is_named_like_a_capture;
use crate::sqlite::Databases;
use crate::window::Window;
use crate::{ImportError, Input, Progress};
use std::io::{self, Read};
use std::path::Path;
use tempfile::{NamedTempFile, TempPath};

/// One capture, unpacked. It is removed when this is dropped.
pub struct Part {
    /// Its path within the archive.
    pub name: String,
    /// Or why it cannot be unpacked.
    pub file: Result<TempPath, String>,
}

struct Splitter<'a> {
    scratch: &'a Path,
    parts: Vec<Part>,
    databases: Databases,
}

impl Splitter<'_> {
    fn keep(&mut self, name: &str, content: &mut dyn Read) -> Result<()> {
        let mut file = NamedTempFile::new_in(self.scratch)?;
        io::copy(content, &mut file)?;
        self.parts.push(Part { name: name.to_owned(), file: Ok(file.into_temp_path()) });
        Ok(())
    }
}

impl Visitor for Splitter<'_> {
    fn file(&mut self, member: Member, content: &mut Window) -> Result<()> {
        match detect(content) {
            Ok(Format::Sqlite) => self.databases.add(member, None, content),
            Ok(Format::SqliteLog) => self.databases.add_log(member, content),
            Ok(Format::Table(shape)) if member.is_inner && shape.is_unknown() => Ok(()),
            // One that only looks like a capture is kept, so that its import says what is wrong with it.
            Err(_) if member.is_inner && !is_named_like_a_capture(member.path) => Ok(()),
            _ => self.keep(member.path, content),
        }
    }

    /// What was unpacked of a file that breaks off would pass for a whole one, so it is dropped.
    fn fault(&mut self, member: Member, fault: Fault) -> Result<()> {
        if !member.is_inner {
            return Err(fault);
        }
        self.parts.retain(|part| part.name != member.path);
        self.parts.push(Part { name: member.path.to_owned(), file: Err(format!("{} {fault}", member.path)) });
        Ok(())
    }
}

/// In the order of their names. Files that are no captures are left out.
pub fn split(input: Input, scratch: &Path) -> Result<Vec<Part>, ImportError> {
    let mut splitter = Splitter { scratch, parts: Vec::new(), databases: Databases::new(scratch) };
    let mut run = || {
        Walker { visitor: &mut splitter, scratch }.walk(input, &Progress::default())?;
        for database in splitter.databases.take()? {
            splitter.keep(&database.name, &mut std::fs::File::open(&database.path)?)?;
        }
        if splitter.parts.is_empty() { Err(Fault::Unknown) } else { Ok(()) }
    };
    run().map_err(|fault| ImportError { file: input.name.to_owned(), fault })?;
    splitter.parts.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(splitter.parts)
}
