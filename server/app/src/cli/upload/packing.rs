//! Makes one file of whatever is to be uploaded.

use std::fs::File;
use std::io::{self, Seek};
use std::path::Path;

/// With its name. A folder becomes a tar archive, the same each time, and a pipe is read to its end.
pub fn as_one_file(path: &Path, scratch: &Path) -> io::Result<(String, File)> {
    let named = if path.file_name().is_some() { path.to_owned() } else { path.canonicalize()? };
    let mut name = named.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let metadata = path.metadata()?;
    if metadata.is_file() {
        return Ok((name, File::open(path)?));
    }
    let mut file = tempfile::tempfile_in(scratch)?;
    if metadata.is_dir() {
        let mut archive = tar::Builder::new(&file);
        archive.mode(tar::HeaderMode::Deterministic);
        for entry in walkdir::WalkDir::new(path).sort_by_file_name() {
            let inner = entry?.into_path();
            if inner.is_file() {
                archive.append_path_with_name(&inner, inner.strip_prefix(path).unwrap_or(&inner))?;
            }
        }
        archive.finish()?;
        if file.metadata()?.len() <= 1024 {
            return Err(io::Error::other("the folder holds no file"));
        }
        name += ".tar";
    } else {
        io::copy(&mut File::open(path)?, &mut file)?;
    }
    file.rewind()?;
    Ok((name, file))
}
