//! Tells formats apart by their content. A file's name never counts.

use crate::error::{Fault, Result};
use crate::window::Window;
use crate::{clintercept, csv, json, perfetto, radeon};

/// Room for a large first packet, or for the keys before `traceEvents`.
const HEAD_SIZE: usize = 4 << 20;

pub enum Format {
    Perfetto,
    Json(json::Dialect),
    Table(csv::Shape),
    Sqlite,
    /// The `-wal` or `-journal` file of a database.
    SqliteLog,
    Rgp,
    RgpInRdf,
    Log(Log),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Log {
    RadeonPanel,
    ClIntercept,
    ClInterceptReport,
}

const NSIGHT_SYSTEMS: &str = "Profile with the PyTorch profiler or another tool that writes Chrome JSON. \
    To convert, run `nsys export --type sqlite` and turn the result into Chrome JSON with nsys2json.";

/// Formats that are known by their first bytes, and not read.
const FOREIGN: [(&[u8], &str, &str); 8] = [
    (b"NVIDIA Tegra Profiler Report", "an Nsight Systems report (.nsys-rep)", NSIGHT_SYSTEMS),
    (
        b"NVR\0",
        "an Nsight Compute report (.ncu-rep)",
        "Run `ncu --import REPORT --csv --page raw`, and send that table to have its metrics charted.",
    ),
    (
        b"PERFILE2",
        "a Linux perf recording",
        "Record with Perfetto's linux.perf or linux.ftrace data source instead.",
    ),
    (
        b"RDOC",
        "a RenderDoc capture (.rdc)",
        "Open it in RenderDoc, and save the Performance Counter Viewer's table as CSV.",
    ),
    (b"BZh", "packed with bzip2", "Unpack it, or pack it with gzip, zstd or xz."),
    (b"7z\xbc\xaf\x27\x1c", "a 7-Zip archive", "Unpack it, or pack it as zip or tar."),
    (b"\xd0\xcf\x11\xe0", "an Excel workbook", "Save the sheet as CSV."),
    (b"version https://git-lfs", "a Git LFS pointer", "Run `git lfs pull` to get the file itself."),
];

pub fn nsight_export() -> Fault {
    Fault::Foreign {
        what: "a database exported from Nsight Systems",
        advice: "Turn it into Chrome JSON with nsys2json, and send that.",
    }
}

pub fn detect(window: &mut Window) -> Result<Format> {
    let head = window.peek(HEAD_SIZE);
    let is_whole_file = head.len() < HEAD_SIZE;
    if let Some((_, what, advice)) = FOREIGN.into_iter().find(|(magic, ..)| head.starts_with(magic)) {
        return Err(Fault::Foreign { what, advice });
    }
    match head {
        [] => Err(Fault::Empty),
        _ if head.starts_with(b"SQLite format 3\0") => Ok(Format::Sqlite),
        _ if head.starts_with(b"B00P") => Ok(Format::Rgp),
        _ if head.starts_with(b"AMD_RDF ") || head.starts_with(b"RTA_DATA") => Ok(Format::RgpInRdf),
        [0x37, 0x7f, 0x06, 0x82 | 0x83, ..] | [0xd9, 0xd5, 0x05, 0xf9, ..] => Ok(Format::SqliteLog),
        _ if head
            .trim_ascii_start()
            .get(..9)
            .is_some_and(|start| start.eq_ignore_ascii_case(b"<!doctype")) =>
        {
            Err(Fault::Foreign {
                what: "a web page",
                advice: "If it was downloaded, check that the download did not end at a login.",
            })
        }
        _ if is_xplane(head) => Err(Fault::Foreign {
            what: "an XPlane profile of TensorFlow or JAX (.xplane.pb)",
            advice: "Send the .trace.json.gz that lies beside it, or record with `create_perfetto_trace=True`.",
        }),
        _ if perfetto::is_trace(head, is_whole_file) => Ok(Format::Perfetto),
        _ => match json::dialect_of(head) {
            Some(dialect) => Ok(Format::Json(dialect)),
            None if clintercept::is_report(head) => Ok(Format::Log(Log::ClInterceptReport)),
            None if clintercept::is_log(head) => Ok(Format::Log(Log::ClIntercept)),
            None if radeon::is_log(head) => Ok(Format::Log(Log::RadeonPanel)),
            None => csv::shape_of(head)?.map(Format::Table).ok_or(Fault::Unknown),
        },
    }
}

/// Like a Perfetto trace it is a repeated field 1, but each opens with a plane's name.
fn is_xplane(head: &[u8]) -> bool {
    let start = &head[..head.len().min(48)];
    let names: [&[u8]; 3] = [b"/host:", b"/device:", b"Task Environment"];
    let is_field_2 = |at: usize| at >= 2 && start[at - 2] == 0x12;
    start.first() == Some(&0x0a)
        && names.iter().any(|name| memchr::memmem::find(start, name).is_some_and(is_field_2))
}
