//! XPlane, the profile that JAX and TensorFlow write: one protobuf message, with a plane for each device and host.

mod events;
mod memory;
mod plane;
mod scopes;
mod stats;
mod stream;
mod writer;

use crate::container::Member;
use crate::error::{Error, Result};
use crate::importer::{Context, FileRole, Head, Importer, Trace};
use crate::issues::{DAMAGED, TRUNCATED};
use crate::window::Window;
use crate::wire::fields;
use plane::{Plane, Spool};
use stream::{Stream, Value};
use tracedock_capture::Position;
use tracedock_shared::varint;
use writer::Writer;

const PLANE_NAMES: [&[u8]; 4] = [b"/host:", b"/device:", b"Task Environment", b"#Chip"];

pub struct XPlane;

/// A Perfetto trace also starts with a message in field 1. A plane's name is its first field, or follows its id.
fn first_plane_name(mut head: &[u8]) -> Option<&[u8]> {
    head = head.strip_prefix(&[0x0a])?;
    varint::read(&mut head)?;
    fields(head).take(2).find(|field| field.number == 2).map(|field| field.bytes)
}

impl Importer for XPlane {
    fn detect(&mut self, head: Head) -> Result<Option<FileRole>> {
        let name = first_plane_name(head.bytes).unwrap_or_default();
        let is_xplane = PLANE_NAMES.iter().any(|known| name.starts_with(known));
        Ok(if is_xplane { Some(FileRole::Trace) } else { None })
    }

    fn read(&mut self, _: Member, content: &mut Window, context: &mut Context) -> Result<Option<Trace>> {
        let Context { builder, budget, .. } = context;
        let spool = Spool::new(builder.scratch())?;
        let mut writer = Writer::new(builder, budget, spool);
        let mut stream = Stream::new(content, budget.limits);
        let outcome = read_space(&mut stream, &mut writer);
        writer.builder.position = Position::Byte(stream.offset());
        match outcome {
            Ok(()) => {}
            Err(Error::CutShort(how)) if writer.has_events() => {
                writer.builder.issue_about(TRUNCATED, &how, 1)
            }
            Err(Error::Damaged(how)) if writer.has_events() => writer.builder.issue_about(DAMAGED, &how, 1),
            Err(error) => return Err(error),
        }
        Ok(Some(Trace { format: "xplane", clock: writer.finish() }))
    }
}

fn read_space(stream: &mut Stream, writer: &mut Writer) -> Result<()> {
    while !stream.is_at_end() {
        let (number, Value::Bytes { end }) = stream.field(u64::MAX)? else { continue };
        match number {
            1 => {
                let plane = Plane::read(stream, end, &mut writer.spool, writer.budget, writer.builder)?;
                writer.add_plane(plane)?;
            }
            2 => writer.add_error(&stream.text(end)?),
            3 => writer.add_warning(&stream.text(end)?),
            4 => writer.add_host_name(&stream.text(end)?),
            _ => stream.skip_to(end)?,
        }
    }
    Ok(())
}
