//! Finds a run that an upload holds twice: packed and unpacked, beside its copy, or as both of the files that JAX writes.
//!
//! Equal content is not enough. Files with names of their own are taken for ranks, however alike they are.

use crate::container::{folder_of, is_named_like_an_archive, without_compression};
use crate::importer::Head;
use crate::track_registry::scope_of;
use foldhash::HashMap;

/// What JAX calls its second copy of `HOST.trace.json.gz`.
const JAX_COPY: &str = "perfetto_trace.json";
const JAX_ORIGINAL_ENDING: &str = ".trace.json";
const COMPARED_LETTERS: usize = 16 << 10;

/// What a file's name and start say about the run in it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Fingerprint {
    name: String,
    content: i64,
}

/// A file that was read.
pub struct Original {
    pub path: String,
    /// Unpacked.
    pub length: u64,
}

#[derive(Default)]
pub struct Originals(HashMap<Fingerprint, Vec<Original>>);

fn file_name(path: &str) -> &str {
    without_compression(path.rsplit('/').next().unwrap_or(path))
}

/// `a.json` for what browsers and file managers call its copies: `a (1).json`, `a copy 2.json` and `a - Copy.json`.
fn without_copy_mark(name: &str) -> String {
    let Some(start) = [" - Copy", " copy", " ("].into_iter().find_map(|mark| name.find(mark)) else {
        return name.to_owned();
    };
    let ending = name[start..].find('.').map_or("", |dot| &name[start + dot..]);
    format!("{}{ending}", &name[..start])
}

/// Whether XLA would give this path to the JSON that it makes of that XPlane.
pub fn is_named_like_export_of(json: &str, xplane: &str) -> bool {
    let name = file_name(json);
    let host = file_name(xplane).strip_suffix(".xplane.pb");
    let is_of_host = host.is_some() && name.strip_suffix(JAX_ORIGINAL_ENDING) == host;
    folder_of(json) == folder_of(xplane) && (is_of_host || name == JAX_COPY)
}

/// The letters of the first events. JAX's two files spell their numbers differently, exponents included.
fn first_letters(json: &[u8]) -> Option<Vec<u8>> {
    let events = &json[memchr::memmem::find(json, b"\"traceEvents\"")?..];
    let letters = events.iter().filter(|byte| byte.is_ascii_alphabetic() && **byte != b'e');
    Some(letters.take(COMPARED_LETTERS).copied().collect())
}

impl Fingerprint {
    pub fn of(path: &str, head: Head) -> Self {
        Self { name: without_copy_mark(file_name(path)), content: scope_of(head.bytes) }
    }

    /// Equal for the two files of a JAX profile. `None` for any other name.
    pub fn of_jax_file(path: &str, head: Head) -> Option<Self> {
        let name = file_name(path);
        if name != JAX_COPY && !name.ends_with(JAX_ORIGINAL_ENDING) {
            return None;
        }
        Some(Self { name: format!("{}/", folder_of(path)), content: scope_of(first_letters(head.bytes)?) })
    }
}

impl Originals {
    pub fn add(&mut self, fingerprint: Fingerprint, original: Original) {
        self.0.entry(fingerprint).or_default().push(original);
    }

    /// A file of the same name and start, in the same folder or on the other side of an archive.
    pub fn alike(&self, fingerprint: &Fingerprint, path: &str) -> Option<&Original> {
        let is_packed = |path: &str| folder_of(path).split('/').any(is_named_like_an_archive);
        let is_near = |other: &&Original| {
            folder_of(&other.path) == folder_of(path) || is_packed(&other.path) != is_packed(path)
        };
        self.0.get(fingerprint)?.iter().find(is_near)
    }

    pub fn other_jax_file(&self, fingerprint: &Fingerprint, path: &str) -> Option<&Original> {
        let is_copy = |path: &str| file_name(path) == JAX_COPY;
        self.0.get(fingerprint)?.iter().find(|other| is_copy(&other.path) != is_copy(path))
    }
}
