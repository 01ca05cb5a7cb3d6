//! Byte strings parked on disk until an importer has sorted the rows that point at them.

use crate::error::{IndexError, Result};
use crate::segment::{Segment, SegmentWriter};
use std::path::Path;
use tracedock_shared::varint;

pub struct BlobWriter(SegmentWriter);

impl BlobWriter {
    pub fn new(scratch: &Path) -> Result<Self> {
        Ok(Self(SegmentWriter::new(0, tempfile::tempfile_in(scratch)?)))
    }

    /// Returns the handle that `BlobReader::get` takes. Handles grow in the order of the calls.
    #[inline]
    pub fn push(&mut self, bytes: &[u8]) -> i64 {
        self.0.append_with(|out| varint::write_bytes(out, bytes)) as i64
    }

    pub fn finish(self) -> Result<BlobReader> {
        self.0.into_scratch().map(BlobReader)
    }
}

pub struct BlobReader(Segment);

impl BlobReader {
    #[inline]
    pub fn get(&self, handle: i64) -> Result<&[u8]> {
        self.0.prefixed_bytes(handle as u64)
    }
}

impl Segment {
    /// What `varint::write_bytes` wrote at `start`.
    #[inline]
    pub fn prefixed_bytes(&self, start: u64) -> Result<&[u8]> {
        let prefix = self.bytes(start, self.size().saturating_sub(start).min(10) as usize)?;
        let mut rest = prefix;
        let length = varint::read(&mut rest).ok_or(IndexError::Damaged("a length is cut off"))?;
        self.bytes(start + (prefix.len() - rest.len()) as u64, length as usize)
    }
}
