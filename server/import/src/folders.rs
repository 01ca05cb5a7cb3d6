//! The files that a path stands for. An import, an upload and the cache of indexes all take them from here.

use crate::sqlite::side_files;
use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

pub struct FolderFile {
    /// A link here may lead nowhere.
    pub path: PathBuf,
    /// Its path within the folder.
    pub name: PathBuf,
    pub is_in_linked_folder: bool,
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
                files.push(FolderFile { path, name, is_in_linked_folder: root != folder });
            }
        }
    }
    files.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(files)
}

/// All that an import of `path` reads, each with its name in an archive that gives the same import.
pub fn files_read(path: &Path) -> io::Result<Vec<(PathBuf, PathBuf)>> {
    let mut files = if path.is_dir() {
        let listed = walk_folder(path, || io::Result::Ok(()))?;
        listed.into_iter().map(|file| (file.path, file.name)).collect()
    } else {
        vec![(path.to_owned(), path.file_name().unwrap_or_default().into())]
    };
    let names: HashSet<_> = files.iter().map(|(_, name)| name.clone()).collect();
    for (database, name) in files.clone() {
        for (suffix, side_file) in side_files(&database) {
            let mut name = name.clone().into_os_string();
            name.push(suffix);
            if !names.contains(Path::new(&name)) {
                files.push((side_file, name.into()));
            }
        }
    }
    Ok(files)
}
