//! Gives the index a version that follows the code which writes it.

#[path = "build/fingerprint.rs"]
mod fingerprint;

use std::error::Error;
use std::path::Path;
use xxhash_rust::xxh3::Xxh3;

const SOURCES: [&str; 5] =
    ["../store/src", "../capture/src", "../derive/src", "src", "../../shared/src/varint.rs"];
/// These only read an index.
const LEFT_OUT: [&str; 2] = ["src/export", "src/demo.rs"];

fn main() -> Result<(), Box<dyn Error>> {
    let mut hasher = Xxh3::new();
    for source in SOURCES {
        println!("cargo::rerun-if-changed={source}");
        for entry in walkdir::WalkDir::new(source).sort_by_file_name() {
            let path = entry?.into_path();
            if path.is_file() && !LEFT_OUT.iter().any(|other| path.starts_with(Path::new(other))) {
                let text = std::fs::read_to_string(&path)?;
                let is_rust = path.extension().is_some_and(|extension| extension == "rs");
                hasher.update(if is_rust { fingerprint::code_of(&text)? } else { text }.as_bytes());
            }
        }
    }
    println!("cargo::rustc-env=INDEX_VERSION={:016x}", hasher.digest());
    Ok(())
}
