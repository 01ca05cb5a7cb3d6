//! Tells a member that should have been a trace from an attachment, when no importer knows its content.

use crate::container::{is_named_like_a_capture, without_compression};
use crate::error::Error;
use crate::importer::Head;
use crate::names::without_numbers;
use serde::de::IgnoredAny;

/// Nothing but a trace has one of these.
const TRACE_ENDINGS: [&str; 6] = [".xplane.pb", ".pftrace", ".perfetto-trace", ".rgp", ".rpd", ".trace.json"];

/// What is wrong with the member, or `None` for an attachment.
pub fn error_of(path: &str, head: Head) -> Option<Error> {
    let name = without_compression(path);
    if is_file_attributes(name) {
        return None;
    }
    let is_json = name.ends_with(".json");
    if (is_named_like_a_capture(path) || name.ends_with(".csv")) && head.bytes.iter().all(|byte| *byte == 0) {
        Some(Error::Damaged("it holds only zeros".to_owned()))
    } else if is_unfinished_json(head) && (is_json || opens_like_a_trace(head.bytes)) {
        Some(Error::CutShort("its JSON ends before any event".to_owned()))
    } else if TRACE_ENDINGS.iter().any(|ending| name.ends_with(ending))
        || (is_json && head.bytes.contains(&0))
    {
        Some(Error::Unknown)
    } else {
        None
    }
}

/// macOS packs a file's attributes under its name with this in front.
fn is_file_attributes(path: &str) -> bool {
    path.rsplit('/').next().is_some_and(|file| file.starts_with("._"))
}

/// Equal for the files of a job's ranks, whose paths differ only in their numbers.
pub fn pattern_of(path: &str) -> Vec<&str> {
    without_numbers(without_compression(path))
}

fn is_unfinished_json(head: Head) -> bool {
    head.is_whole_file && serde_json::from_slice::<IgnoredAny>(head.bytes).is_err_and(|error| error.is_eof())
}

/// PyTorch writes these members before the events.
fn opens_like_a_trace(bytes: &[u8]) -> bool {
    let members: [&[u8]; 2] = [b"\"deviceProperties\"", b"\"distributedInfo\""];
    members.iter().any(|member| memchr::memmem::find(bytes, member).is_some())
}
