//! The formats that tracedock reads, and telling them apart by their content. A file's name never counts.

use crate::error::{Error, Result};
use crate::importer::{FileRole, Head, Importer};
use crate::window::Window;
use crate::{clintercept, csv, json, perfetto, radeon, sqlite, unsupported, xplane};

/// Room for a large first packet, or for the keys before `traceEvents`.
const HEAD_SIZE: usize = 4 << 20;

pub fn head_of<'a>(window: &'a mut Window) -> Head<'a> {
    let bytes = window.peek(HEAD_SIZE);
    Head { bytes: &bytes[..bytes.len().min(HEAD_SIZE)], is_whole_file: bytes.len() < HEAD_SIZE }
}

pub struct Registry(Vec<Box<dyn Importer>>);

impl Registry {
    /// The first importer that accepts a file gets it, so those with a sure sign come before those that guess.
    pub fn new() -> Self {
        Self(vec![
            Box::new(sqlite::Sqlite::default()),
            Box::new(radeon::Rgp),
            Box::new(xplane::XPlane),
            Box::new(perfetto::Perfetto),
            Box::new(json::ChromeJson::default()),
            Box::new(csv::NsightCompute),
            Box::new(clintercept::ClIntercept::default()),
            Box::new(radeon::PanelLog::default()),
            Box::new(csv::Tables::default()),
        ])
    }

    pub fn detect(&mut self, window: &mut Window) -> Result<(&mut dyn Importer, FileRole)> {
        let head = head_of(window);
        if head.bytes.is_empty() {
            return Err(Error::Empty);
        }
        unsupported::refuse(head.bytes)?;
        for importer in &mut self.0 {
            if let Some(role) = importer.detect(head)? {
                return Ok((importer.as_mut(), role));
            }
        }
        Err(Error::Unknown)
    }

    pub fn importers(&mut self) -> &mut [Box<dyn Importer>] {
        &mut self.0
    }
}
