//! The files that a path stands for. An import, an upload and the cache of indexes all take them from here.

use crate::sqlite::side_files;
use std::collections::{HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

/// A link that has no content of its own to give.
#[derive(Debug, Clone, Hash)]
pub enum Link {
    /// It leads to the file of this name within the folder.
    Duplicate(PathBuf),
    /// Its target, which does not exist.
    Broken(PathBuf),
}

#[derive(Clone)]
pub struct FolderFile {
    pub path: PathBuf,
    /// Its path within the folder.
    pub name: PathBuf,
    pub is_in_linked_folder: bool,
    pub link: Option<Link>,
}

impl FolderFile {
    pub(crate) fn plain(path: PathBuf, name: PathBuf) -> Self {
        Self { path, name, is_in_linked_folder: false, link: None }
    }
}

/// Of the names that lead to one file, the file's own is read, or else the first.
fn mark_links(files: &mut [FolderFile]) -> io::Result<()> {
    let (links, others): (Vec<_>, Vec<_>) = files.iter_mut().partition(|file| file.path.is_symlink());
    if links.is_empty() {
        return Ok(());
    }
    let mut names = HashMap::new();
    for file in others.into_iter().chain(links) {
        match file.path.canonicalize() {
            Ok(target) => {
                let first = names.entry(target).or_insert_with(|| file.name.clone());
                if *first != file.name {
                    file.link = Some(Link::Duplicate(first.clone()));
                }
            }
            Err(_) => file.link = Some(Link::Broken(file.path.read_link()?)),
        }
    }
    Ok(())
}

/// In the order of their names. A link to a folder is followed, unless that folder is listed anyway. Pipes and
/// devices are left out, since they would never end. `on_entry` may stop the walk.
pub fn walk_folder<E: From<io::Error>>(
    folder: &Path,
    mut on_entry: impl FnMut() -> Result<(), E>,
) -> Result<Vec<FolderFile>, E> {
    let mut files = Vec::new();
    let mut listed = vec![folder.canonicalize()?];
    let mut pending = vec![folder.to_owned()];
    while let Some(root) = pending.pop() {
        for entry in walkdir::WalkDir::new(&root).min_depth(1).sort_by_file_name() {
            let entry = entry.map_err(io::Error::from)?;
            on_entry()?;
            let path = entry.path().to_owned();
            if entry.path_is_symlink() && path.is_dir() {
                let target = path.canonicalize()?;
                if !listed.iter().any(|known| target.starts_with(known) || known.starts_with(&target)) {
                    listed.push(target);
                    pending.push(path);
                }
            } else if path.is_file() || !path.exists() {
                let name = path.strip_prefix(folder).unwrap_or(&path).to_owned();
                files.push(FolderFile { path, name, is_in_linked_folder: root != folder, link: None });
            }
        }
    }
    files.sort_by(|a, b| a.name.cmp(&b.name));
    mark_links(&mut files)?;
    Ok(files)
}

/// All that an import of `path` reads, each with its name in an archive that gives the same import.
pub fn files_read(path: &Path) -> io::Result<Vec<FolderFile>> {
    let mut files = if path.is_dir() {
        walk_folder(path, || io::Result::Ok(()))?
    } else {
        vec![FolderFile::plain(path.to_owned(), path.file_name().unwrap_or_default().into())]
    };
    let names: HashSet<_> = files.iter().map(|file| file.name.clone()).collect();
    for database in files.clone().into_iter().filter(|file| file.link.is_none()) {
        for (suffix, side_file) in side_files(&database.path) {
            let mut name = database.name.clone().into_os_string();
            name.push(suffix);
            if !names.contains(Path::new(&name)) {
                files.push(FolderFile::plain(side_file, name.into()));
            }
        }
    }
    Ok(files)
}
