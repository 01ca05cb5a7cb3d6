//! Formats that are recognised and not read, with what to send in their place.

use crate::error::{Error, Result};
use crate::nsys_report;

const NSIGHT_SYSTEMS: &str = "Run `nsys export --type sqlite REPORT.nsys-rep`, and send the .sqlite file that it \
    writes. Where nsys is on the PATH, the offline commands and `upload` do that for a report that is not packed.";

const LFS_POINTER: &[u8] = b"version https://git-lfs";

/// Formats that are known by their first bytes, and not read.
const UNSUPPORTED: [(&[u8], &str, &str); 8] = [
    (nsys_report::MAGIC, "an Nsight Systems report (.nsys-rep)", NSIGHT_SYSTEMS),
    (
        b"NVR\0",
        "an Nsight Compute report (.ncu-rep)",
        "Run `ncu --import REPORT --csv --page raw --print-units base > metrics.csv`, and send that table. \
         Without `--page raw`, it has fewer metrics and NVIDIA's advice.",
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
    (LFS_POINTER, "a Git LFS pointer", "Run `git lfs pull` to get the file itself."),
];

fn is_web_page(head: &[u8]) -> bool {
    let openings: [&[u8]; 2] = [b"<!doctype", b"<html"];
    let text = head.trim_ascii_start();
    openings
        .iter()
        .any(|opening| text.get(..opening.len()).is_some_and(|start| start.eq_ignore_ascii_case(opening)))
}

/// Whether this is what a download or a checkout leaves in place of a file.
pub fn is_placeholder(head: &[u8]) -> bool {
    is_web_page(head) || head.starts_with(LFS_POINTER)
}

pub fn refuse(head: &[u8]) -> Result<()> {
    let (what, advice) = match UNSUPPORTED.into_iter().find(|(magic, ..)| head.starts_with(magic)) {
        Some((_, what, advice)) => (what, advice),
        None if is_web_page(head) => {
            ("a web page", "If it was downloaded, check that the download did not end at a login.")
        }
        None if is_rocprofv3_json(head) => (
            "rocprofv3's own JSON (--output-format json)",
            "Record with `rocprofv3 --output-format rocpd`, `pftrace` or `csv` instead.",
        ),
        None => return Ok(()),
    };
    Err(Error::UnsupportedFormat { what, advice })
}

fn is_rocprofv3_json(head: &[u8]) -> bool {
    let members = head.trim_ascii_start().strip_prefix(b"{");
    members.is_some_and(|members| members.trim_ascii_start().starts_with(b"\"rocprofiler-sdk-tool\""))
}
