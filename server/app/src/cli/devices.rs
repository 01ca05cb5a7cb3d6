//! The peaks of a team's own GPUs.

use anyhow::Context;
use std::path::PathBuf;
use tracedock_library::worker::WORKER_DEVICES;

const VARIABLE: &str = "TRACEDOCK_DEVICES";

pub fn load() -> anyhow::Result<()> {
    if let Ok(table) = std::env::var(WORKER_DEVICES) {
        return Ok(tracedock_import::add_devices(table)?);
    }
    let Some(path) = std::env::var_os(VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from) else {
        return Ok(());
    };
    let add = || anyhow::Ok(tracedock_import::add_devices(std::fs::read_to_string(&path)?)?);
    add().with_context(|| format!("{}, which {VARIABLE} names, cannot be read", path.display()))
}
