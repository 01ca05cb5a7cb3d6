//! One plane. The names of its events and stats come after its lines, so the events wait in a temporary file.

use super::stats::{Stat, StatNames};
use super::stream::{Stream, Value};
use crate::error::Result;
use crate::issues::UNREAD;
use crate::limits::Budget;
use crate::wire::{fields, repeated};
use foldhash::HashMap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;
use tracedock_capture::{CaptureBuilder, StringId};

/// Real planes and events have tens. Each event repeats those of its metadata.
const MAX_STATS: usize = 256;
/// This plane's events are compiled programs, which no line refers to.
const PROGRAMS: &str = "/host:metadata";

/// The events of a plane, each after its length.
pub struct Spool {
    file: BufWriter<File>,
    length: u64,
}

impl Spool {
    pub fn new(scratch: &Path) -> io::Result<Self> {
        Ok(Self { file: BufWriter::new(tempfile::tempfile_in(scratch)?), length: 0 })
    }

    fn push(&mut self, event: &[u8]) -> io::Result<()> {
        let length = u32::try_from(event.len()).map_err(io::Error::other)?;
        self.length += 4 + u64::from(length);
        self.file.write_all(&length.to_le_bytes())?;
        self.file.write_all(event)
    }

    pub fn for_each(&mut self, line: &Line, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        self.file.seek(SeekFrom::Start(line.events.start))?;
        let mut events = BufReader::new(self.file.get_mut()).take(line.events.end - line.events.start);
        let mut event = Vec::new();
        while events.limit() > 0 {
            let mut length = [0; 4];
            events.read_exact(&mut length)?;
            event.resize(u32::from_le_bytes(length) as usize, 0);
            events.read_exact(&mut event)?;
            visit(&event)?;
        }
        Ok(())
    }

    /// Makes room for the next plane.
    pub fn clear(&mut self) -> io::Result<()> {
        self.length = 0;
        self.file.rewind()
    }
}

/// A thread, a stream, or a row that repeats a device's work.
#[derive(Default)]
pub struct Line {
    pub id: u64,
    pub name: String,
    /// Its events' offsets count from here.
    pub start_ns: i64,
    /// Their place in the spool.
    events: Range<u64>,
}

impl Line {
    fn read(stream: &mut Stream, line_end: u64, spool: &mut Spool) -> Result<Self> {
        let mut line = Self { events: spool.length..spool.length, ..Self::default() };
        while stream.offset() < line_end {
            match stream.field(line_end)? {
                (1, Value::Number(id)) => line.id = id,
                (2, Value::Bytes { end }) => line.name = stream.text(end)?,
                (3, Value::Number(ns)) => line.start_ns = ns as i64,
                (4, Value::Bytes { end }) => stream.bytes(end, |event| spool.push(event))??,
                (11, Value::Bytes { end }) if line.name.is_empty() => line.name = stream.text(end)?,
                (_, Value::Bytes { end }) => stream.skip_to(end)?,
                (_, Value::Number(_)) => {}
            }
        }
        line.events.end = spool.length;
        Ok(line)
    }
}

/// What all events of one name share.
#[derive(Default)]
pub struct EventMetadata {
    pub name: Option<StringId>,
    pub display_name: Option<StringId>,
    pub stats: Vec<Stat<'static>>,
}

fn add_stat(stats: &mut Vec<Stat<'static>>, message: &[u8], builder: &mut CaptureBuilder) {
    if stats.len() < MAX_STATS {
        stats.push(Stat::decode(message).interned(builder));
    } else {
        builder.issue_about(UNREAD, &format!("stats beyond the first {MAX_STATS} of a plane or a name"), 1);
    }
}

impl EventMetadata {
    fn decode(message: &[u8], builder: &mut CaptureBuilder) -> Self {
        let mut metadata = Self::default();
        for field in fields(message).filter(|field| !field.bytes.is_empty()) {
            match field.number {
                2 => metadata.name = Some(builder.intern(field.bytes)),
                4 => metadata.display_name = Some(builder.intern(field.bytes)),
                5 => add_stat(&mut metadata.stats, field.bytes, builder),
                _ => {}
            }
        }
        metadata
    }
}

fn key_and_value(entry: &[u8]) -> (u64, &[u8]) {
    let field = |number| repeated(entry, number).next().unwrap_or_default();
    (field(1).int, field(2).bytes)
}

#[derive(Default)]
pub struct Plane {
    pub name: String,
    /// Those that have events.
    pub lines: Vec<Line>,
    pub events: HashMap<u64, EventMetadata>,
    pub stat_names: StatNames,
    pub stats: Vec<Stat<'static>>,
}

impl Plane {
    pub fn read(
        stream: &mut Stream,
        plane_end: u64,
        spool: &mut Spool,
        budget: &Budget,
        builder: &mut CaptureBuilder,
    ) -> Result<Self> {
        let mut plane = Self::default();
        while stream.offset() < plane_end {
            let (number, Value::Bytes { end }) = stream.field(plane_end)? else { continue };
            match number {
                2 => plane.name = stream.text(end)?,
                3 => {
                    let line = Line::read(stream, end, spool)?;
                    if !line.events.is_empty() {
                        plane.lines.push(line);
                    }
                }
                4 if plane.name != PROGRAMS => stream.bytes(end, |entry| {
                    let (id, metadata) = key_and_value(entry);
                    plane.events.insert(id, EventMetadata::decode(metadata, builder));
                })?,
                5 => stream.bytes(end, |entry| {
                    let (id, metadata) = key_and_value(entry);
                    plane.stat_names.insert(id, builder.intern(key_and_value(metadata).1));
                })?,
                // One plane stores a tree as stats without names.
                6 if plane.stat_names.count() > 0 => {
                    stream.bytes(end, |stat| add_stat(&mut plane.stats, stat, builder))?
                }
                _ => stream.skip_to(end)?,
            }
            budget.check_with_pending(plane.lines.len() as u64, plane.entries())?;
        }
        Ok(plane)
    }

    fn entries(&self) -> u64 {
        (self.events.len() + self.stat_names.count()) as u64
    }
}
