//! Takes an archive or a folder apart into the captures that it holds.

use crate::container::{ImportProgress, Input, Member, Visitor, Walker, folder_of, is_named_like_a_capture};
use crate::error::{Error, ImportError, Result};
use crate::importer::FileRole;
use crate::limits::{Budget, Limits};
use crate::lost_files;
use crate::registry::{Registry, head_of};
use crate::sqlite::Databases;
use crate::window::Window;
use std::collections::BTreeSet;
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
    registry: Registry,
    databases: Databases,
    /// What belongs to a CLIntercept dump folder, which is one capture.
    dumped: BTreeSet<String>,
}

impl Splitter<'_> {
    fn keep(&mut self, name: &str, content: &mut dyn Read) -> Result<()> {
        let mut file = NamedTempFile::new_in(self.scratch)?;
        io::copy(content, &mut file)?;
        self.parts.push(Part { name: name.to_owned(), file: Ok(file.into_temp_path()) });
        Ok(())
    }

    fn pack_dump_folders(&mut self) -> Result<()> {
        let folders: BTreeSet<_> =
            self.dumped.iter().filter(|path| !is_aub(path)).map(|path| folder_of(path)).collect();
        let mut files: Vec<_> =
            self.parts.extract_if(.., |part| part.file.is_ok() && self.dumped.contains(&part.name)).collect();
        files.sort_by(|a, b| a.name.cmp(&b.name));
        for folder in folders {
            let mut archive = tar::Builder::new(NamedTempFile::new_in(self.scratch)?);
            archive.mode(tar::HeaderMode::Deterministic);
            for Part { name, file } in files.iter().filter(|part| folder_of(&part.name) == folder) {
                let base_name = Path::new(name).file_name().unwrap_or("unnamed".as_ref());
                file.iter().try_for_each(|file| archive.append_path_with_name(file, base_name))?;
            }
            let name = format!("{}.tar", if folder.is_empty() { "clintercept" } else { folder });
            self.parts.push(Part { name, file: Ok(archive.into_inner()?.into_temp_path()) });
        }
        Ok(())
    }
}

fn is_aub(path: &str) -> bool {
    path.ends_with(".aub")
}

impl Visitor for Splitter<'_> {
    fn file(&mut self, member: Member, content: &mut Window) -> Result<()> {
        let role = self.registry.detect(content).map(|(_, role)| role);
        let is_dumped = matches!(role, Ok(FileRole::PartOfFolder)) || is_aub(member.path);
        match role {
            _ if member.is_inner && is_dumped => {
                self.dumped.insert(member.path.to_owned());
                self.keep(member.path, content)
            }
            Ok(FileRole::Database) => self.databases.add(member, None, content),
            Ok(FileRole::DatabaseLog) => self.databases.add_log(member, content),
            Ok(FileRole::LastResort) if member.is_inner => Ok(()),
            // One that only looks like a capture is kept, so that its import says what is wrong with it.
            Err(Error::Unknown) if lost_files::error_of(member.path, head_of(content)).is_some() => {
                self.keep(member.path, content)
            }
            Err(_) if member.is_inner && !is_named_like_a_capture(member.path) => Ok(()),
            _ => self.keep(member.path, content),
        }
    }

    /// What was unpacked of a file that breaks off would pass for a whole one, so it is dropped.
    fn error(&mut self, member: Member, error: Error) -> Result<()> {
        if !member.is_inner {
            return Err(error);
        }
        self.parts.retain(|part| part.name != member.path);
        self.parts.push(Part { name: member.path.to_owned(), file: Err(format!("{} {error}", member.path)) });
        Ok(())
    }
}

/// In the order of their names. Files that are no captures are left out.
pub fn split(limits: Limits, input: Input, scratch: &Path) -> Result<Vec<Part>, ImportError> {
    let budget = &Budget::new(limits, Default::default());
    let mut splitter = Splitter {
        scratch,
        parts: Vec::new(),
        registry: Registry::new(),
        databases: Databases::new(scratch),
        dumped: BTreeSet::new(),
    };
    let mut run = || {
        Walker { visitor: &mut splitter, scratch, budget }.walk(input, &ImportProgress::default())?;
        for database in splitter.databases.take()? {
            splitter.keep(&database.name, &mut std::fs::File::open(&database.path)?)?;
        }
        splitter.pack_dump_folders()?;
        if splitter.parts.is_empty() { Err(Error::Unknown) } else { Ok(()) }
    };
    run().map_err(|error| ImportError { file: input.name.to_owned(), error })?;
    splitter.parts.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(splitter.parts)
}
