//! What the export says of the tool, the machine and its clock. Only what is named here is copied.

use super::tables::Tables;
use crate::error::Result;
use crate::importer::ClockDomain;
use crate::issues::ENVIRONMENT;
use tracedock_capture::{CaptureBuilder, IssueKind};

const UNKNOWN_VERSION: IssueKind =
    IssueKind::warning("unknown_version", "The export was read like those of schema 3, though its own is");

const TABLES: [&str; 4] =
    ["META_DATA_EXPORT", "EXPORT_META_DATA", "META_DATA_CAPTURE", "TARGET_INFO_SYSTEM_ENV"];
/// The export's name for each, and ours.
const COPIED: [(&str, &str); 9] = [
    ("EXPORT_PRODUCT_VERSION", "nsys_version"),
    ("EXPORT_SCHEMA_VERSION", "nsys_schema_version"),
    ("CAPTURE_EVENT_TYPE", "nsys_traced"),
    ("Hostname", "hostname"),
    ("NvDriverVersion", "driver_version"),
    ("CudaDriverVersion", "cuda_driver_version"),
    ("CpuDescription", "cpu_name"),
    ("OsDescription", "system_name"),
    ("SoftwareReleaseVersion", "system_release"),
];

pub fn read(tables: Tables, builder: &mut CaptureBuilder) -> Result<ClockDomain> {
    let mut clock = ClockDomain::default();
    let mut has_environment = false;
    for table in TABLES {
        tables.select(table, &["name", "value"], "", |row| {
            let name = row.text(0);
            let Some(value) = row.filled(1) else { return };
            has_environment |= name == "DeviceEnvironment" || name.ends_with(":ENVIRONMENT_VARIABLE");
            if name == "Hostname" {
                clock.host = Some(builder.host(&value));
            } else if name == "EXPORT_SCHEMA_VERSION" && !matches!(value.split('.').next(), Some("2" | "3")) {
                builder.issue_about(UNKNOWN_VERSION, &value, 1);
            }
            if let Some((_, own_name)) = COPIED.iter().find(|(known, _)| *known == name) {
                builder.add_metadata(own_name, value);
            }
        })?;
    }
    if has_environment {
        builder.issue(ENVIRONMENT);
    }
    tables.select("TARGET_INFO_SESSION_START_TIME", &["utcEpochNs"], "", |row| {
        clock.unix_offset = row.int(0)
    })?;
    Ok(clock)
}
