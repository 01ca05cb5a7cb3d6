//! Has Nsight Systems export its reports, whose format is closed. Only commands on the user's own machine call this:
//! no import does, and so no server runs a program on what it was sent.

use crate::container::Input;
use crate::error::{Error, ImportError, Result};
use crate::folders::{FolderFile, files_read};
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use tempfile::TempDir;
use tracedock_shared::text::{one_line, shortened};

pub(crate) const MAGIC: &[u8] = b"NVIDIA Tegra Profiler Report";
const MAX_QUOTED_CHARS: usize = 600;

/// A file or folder with exports in place of its reports. It is removed when this is dropped.
pub struct Exported {
    pub path: PathBuf,
    _folder: TempDir,
}

/// Relative entries of the `PATH` are passed over, since they would run a program from among the captures.
pub fn find_nsys() -> Option<PathBuf> {
    let path = std::env::var_os("PATH")?;
    let name = format!("nsys{}", std::env::consts::EXE_SUFFIX);
    let folders = std::env::split_paths(&path).filter(|folder| folder.is_absolute());
    folders.map(|folder| folder.join(&name)).find(|program| program.is_file())
}

fn is_report(path: &Path) -> bool {
    let mut head = [0; MAGIC.len()];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut head)).is_ok()
        && head == MAGIC
}

/// `None` if there is no report, or no `nsys` to read it. A report whose export lies beside it in a folder stays as it
/// is. `on_start` is told the name of each report.
pub fn export_reports(
    input: Input,
    scratch: &Path,
    on_start: impl Fn(&str),
) -> Result<Option<Exported>, ImportError> {
    let Some(nsys) = find_nsys() else { return Ok(None) };
    // The caller says why a path cannot be read.
    let Ok(files) = files_read(input.path) else { return Ok(None) };
    let names: HashSet<_> = files.iter().map(|file| &file.name).collect();
    let is_due = |file: &FolderFile| {
        let export = file.name.with_extension("sqlite");
        file.link.is_none() && is_report(&file.path) && (export == file.name || !names.contains(&export))
    };
    if !files.iter().any(is_due) {
        return Ok(None);
    }
    let named = |file: &str, error| ImportError { file: file.to_owned(), error };
    let (folder, root) = new_root(input.path, scratch).map_err(|error| named(input.name, error.into()))?;
    let mut path = root.clone();
    for member @ FolderFile { path: file, name, .. } in &files {
        let shown = if input.path.is_dir() {
            format!("{} in {}", name.display(), input.name)
        } else {
            input.name.to_owned()
        };
        if is_due(member) {
            on_start(&shown);
            let target = root.join(name).with_extension("sqlite");
            export(&nsys, file, &target, scratch).map_err(|error| named(&shown, error))?;
            if !input.path.is_dir() {
                path = target;
            }
        } else {
            link(file, &root.join(name)).map_err(|error| named(&shown, error.into()))?;
        }
    }
    Ok(Some(Exported { path, _folder: folder }))
}

/// It has the name of the original, which an upload is named after.
fn new_root(original: &Path, scratch: &Path) -> io::Result<(TempDir, PathBuf)> {
    let folder = tempfile::tempdir_in(scratch)?;
    let root = folder.path().join(original.canonicalize()?.file_name().unwrap_or("reports".as_ref()));
    Ok((folder, root))
}

fn link(original: &Path, link: &Path) -> io::Result<()> {
    fs::create_dir_all(link.parent().unwrap_or(link))?;
    #[cfg(unix)]
    return std::os::unix::fs::symlink(std::path::absolute(original)?, link);
    #[cfg(not(unix))]
    fs::copy(original, link).map(drop)
}

/// `nsys` works in a folder of its own, on fixed names. So it writes nothing beside the report, and takes no part of
/// the report's name for an option or a pattern.
fn export(nsys: &Path, report: &Path, target: &Path, scratch: &Path) -> Result<()> {
    let folder = tempfile::tempdir_in(scratch)?;
    link(report, &folder.path().join("report.nsys-rep"))?;
    let outcome = Command::new(nsys)
        .args(["export", "--type", "sqlite", "--output", "export.sqlite", "report.nsys-rep"])
        .current_dir(folder.path())
        .env_remove("TRACEDOCK_TOKEN")
        .stdin(Stdio::null())
        .output()
        .map_err(|error| Error::NotExported(format!("{} cannot be run: {error}", nsys.display())))?;
    let written = folder.path().join("export.sqlite");
    if !outcome.status.success() || !written.is_file() {
        let output = if outcome.stderr.trim_ascii().is_empty() { &outcome.stdout } else { &outcome.stderr };
        let said = one_line(&shortened(String::from_utf8_lossy(output).trim(), MAX_QUOTED_CHARS)).to_string();
        let result = if outcome.status.success() {
            "wrote no file".to_owned()
        } else {
            format!("ended with {}", outcome.status)
        };
        return Err(Error::NotExported(format!("`nsys export` {result}, and said \"{said}\"")));
    }
    fs::create_dir_all(target.parent().unwrap_or(target))?;
    Ok(fs::rename(written, target)?)
}
