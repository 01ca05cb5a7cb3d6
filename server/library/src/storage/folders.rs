//! The folders of a server.

use std::fs;
use std::path::{Path, PathBuf};

/// A new one is its owner's alone, since it holds the hashes of passwords.
pub fn make_data_folder(path: &Path) -> std::io::Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Makes the folder, and empties it of what an earlier run left.
pub fn fresh_folder(path: PathBuf) -> std::io::Result<PathBuf> {
    fs::create_dir_all(&path)
        .and_then(|()| fs::remove_dir_all(&path))
        .and_then(|()| fs::create_dir(&path))
        .map(|()| path)
}
