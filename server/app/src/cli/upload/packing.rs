//! Makes one file of whatever is to be uploaded.

use std::fs::File;
use std::io::{self, Seek};
use std::path::Path;
use tracedock_import::Link;

/// With its name. A folder becomes a tar archive, the same each time, and so does a database with a log beside it.
/// A pipe is read to its end.
pub fn as_one_file(path: &Path, scratch: &Path) -> io::Result<(String, File)> {
    let named = if path.file_name().is_some() { path.to_owned() } else { path.canonicalize()? };
    let mut name = named.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let metadata = path.metadata()?;
    let members = tracedock_import::files_read(path)?;
    if metadata.is_file() && members.len() == 1 {
        return Ok((name, File::open(path)?));
    }
    let mut file = tempfile::tempfile_in(scratch)?;
    if metadata.is_dir() || metadata.is_file() {
        if members.is_empty() {
            return Err(io::Error::other("the folder holds no file"));
        }
        let mut archive = tar::Builder::new(&file);
        archive.mode(tar::HeaderMode::Deterministic);
        for member in members {
            let (kind, target) = match member.link {
                Some(Link::Duplicate(original)) => (tar::EntryType::Link, original),
                Some(Link::Broken(target)) => (tar::EntryType::Symlink, target),
                None => {
                    archive.append_path_with_name(member.path, member.name)?;
                    continue;
                }
            };
            let mut header = tar::Header::new_gnu();
            header.set_entry_type(kind);
            header.set_size(0);
            archive.append_link(&mut header, member.name, target)?;
        }
        archive.finish()?;
        name += ".tar";
    } else {
        io::copy(&mut File::open(path)?, &mut file)?;
    }
    file.rewind()?;
    Ok((name, file))
}

#[cfg(test)]
mod tests {
    use super::as_one_file;
    use std::io::Read;

    #[cfg(unix)]
    #[test]
    fn a_link_is_sent_as_a_link() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("rank-0.json"), "[]").unwrap();
        for (name, target) in [("latest.json", "rank-0.json"), ("rank-1.json", "gone")] {
            std::os::unix::fs::symlink(target, folder.path().join(name)).unwrap();
        }

        let mut archive = tar::Archive::new(as_one_file(folder.path(), &std::env::temp_dir()).unwrap().1);

        let target = |entry: tar::Entry<_>| entry.link_name().unwrap().map(|name| name.display().to_string());
        let targets: Vec<_> = archive.entries().unwrap().map(|entry| target(entry.unwrap())).collect();
        assert_eq!(targets, [Some("rank-0.json".to_owned()), None, Some("gone".to_owned())]);
    }

    #[test]
    fn a_database_is_sent_with_its_log() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("results.db");
        let writer = rusqlite::Connection::open(&path).unwrap();
        writer.execute_batch("CREATE TABLE t (a)").unwrap();
        assert_eq!(as_one_file(&path, folder.path()).unwrap().0, "results.db");
        writer.execute_batch("PRAGMA journal_mode = WAL; INSERT INTO t VALUES (1)").unwrap();

        let (name, file) = as_one_file(&path, folder.path()).unwrap();

        let mut members = Vec::new();
        for entry in tar::Archive::new(file).entries().unwrap() {
            let mut entry = entry.unwrap();
            let member = entry.path().unwrap().display().to_string();
            let mut bytes = Vec::new();
            entry.read_to_end(&mut bytes).unwrap();
            assert_eq!(bytes, std::fs::read(folder.path().join(&member)).unwrap());
            members.push(member);
        }
        assert_eq!(name, "results.db.tar");
        assert_eq!(members, ["results.db", "results.db-wal"]);
    }
}
