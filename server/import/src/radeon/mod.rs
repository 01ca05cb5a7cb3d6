//! Radeon GPU Profiler files, in both containers, and the log of the panel that records them.

mod chunked;
mod fields;
mod panel_line;
mod panel_log;
mod profile;
mod rdf;

use crate::container::Member;
use crate::error::Result;
use crate::importer::{Context, FileRole, Head, Importer, Trace};
use crate::lines::DeferredLogs;
use crate::window::Window;

const CHUNKED_MAGIC: &[u8] = b"B00P";

pub struct Rgp;

impl Importer for Rgp {
    fn detect(&mut self, head: Head) -> Result<Option<FileRole>> {
        let magics = [CHUNKED_MAGIC, b"AMD_RDF ", b"RTA_DATA"];
        Ok(magics.iter().any(|magic| head.bytes.starts_with(magic)).then_some(FileRole::Trace))
    }

    fn read(&mut self, _: Member, content: &mut Window, context: &mut Context) -> Result<Option<Trace>> {
        if content.peek(CHUNKED_MAGIC.len()).starts_with(CHUNKED_MAGIC) {
            chunked::import(content, &mut context.builder)?;
        } else {
            rdf::import(&context.copy_of(content)?, &mut context.builder)?;
        }
        Ok(Some(Trace::of("rgp")))
    }
}

#[derive(Default)]
pub struct PanelLog(DeferredLogs<()>);

impl Importer for PanelLog {
    fn detect(&mut self, head: Head) -> Result<Option<FileRole>> {
        Ok(panel_line::is_log(head.bytes).then_some(FileRole::Trace))
    }

    fn read(&mut self, _: Member, content: &mut Window, context: &mut Context) -> Result<Option<Trace>> {
        self.0.add((), content, context)?;
        Ok(None)
    }

    fn read_deferred(&mut self, context: &mut Context) -> Result<Option<Result<Trace>>> {
        Ok(self.0.read_next(context, |(), lines, context| {
            Trace::of(panel_log::import(lines, &mut context.builder))
        }))
    }
}
