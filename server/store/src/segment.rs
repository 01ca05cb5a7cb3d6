//! An immutable file, mapped into memory. Each chunk is checked when it is first read, so opening a
//! large index costs nothing.

use crate::error::{ChunkPlace, IndexError, Result};
use memmap2::Mmap;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use xxhash_rust::xxh3::xxh3_64;

const CHUNK: usize = 64 << 10;
const WRITE_SIZE: usize = 4 * CHUNK;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct SegmentInfo {
    pub size: u64,
    checksums: Vec<u64>,
}

/// Appends cannot fail: the first I/O error is kept, and `finish` returns it.
pub struct SegmentWriter {
    pub number: u32,
    /// What its tables have encoded and not yet appended.
    pub(crate) held_bytes: usize,
    file: File,
    pending: Vec<u8>,
    written: SegmentInfo,
    error: Option<io::Error>,
}

impl SegmentWriter {
    pub fn new(number: u32, file: File) -> Self {
        Self {
            number,
            held_bytes: 0,
            file,
            pending: Vec::new(),
            written: SegmentInfo::default(),
            error: None,
        }
    }

    #[inline]
    pub fn position(&self) -> u64 {
        self.written.size + self.pending.len() as u64
    }

    pub(crate) fn encoded_bytes(&self) -> u64 {
        self.position() + self.held_bytes as u64
    }

    /// Lets `write` append to the segment, and returns where its bytes start.
    #[inline]
    pub fn append_with(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> u64 {
        let start = self.position();
        write(&mut self.pending);
        if self.pending.len() >= WRITE_SIZE {
            self.write_out(self.pending.len() / CHUNK * CHUNK);
        }
        start
    }

    pub fn append(&mut self, bytes: &[u8]) -> u64 {
        let start = self.position();
        for part in bytes.chunks(WRITE_SIZE) {
            self.append_with(|out| out.extend_from_slice(part));
        }
        start
    }

    fn write_out(&mut self, length: usize) {
        let bytes = &self.pending[..length];
        self.written.checksums.extend(bytes.chunks(CHUNK).map(xxh3_64));
        self.written.size += length as u64;
        if self.error.is_none() {
            self.error = self.file.write_all(bytes).err();
        }
        self.pending.drain(..length);
    }

    pub fn finish(mut self) -> Result<(File, SegmentInfo)> {
        self.write_out(self.pending.len());
        self.error.map_or(Ok((self.file, self.written)), |error| Err(error.into()))
    }

    /// For a scratch file, which lives too briefly to need checking.
    pub fn into_scratch(self) -> Result<Segment> {
        let number = self.number;
        let (file, info) = self.finish()?;
        let segment = Segment::open(number, &file, info)?;
        segment.checked.iter().for_each(|checked| checked.store(true, Relaxed));
        Ok(segment)
    }
}

pub struct Segment {
    number: u32,
    map: Mmap,
    checksums: Vec<u64>,
    checked: Vec<AtomicBool>,
}

impl Segment {
    pub fn open(number: u32, file: &File, info: SegmentInfo) -> Result<Self> {
        // SAFETY: segments are written once, in a folder of our own, and only ever replaced by unlinking,
        // which leaves a mapping intact. One that is fetched in pieces keeps its size, and a chunk is not handed
        // out before it has its final bytes.
        let map = unsafe { Mmap::map(file)? };
        if map.len() as u64 != info.size || info.checksums.len() != map.len().div_ceil(CHUNK) {
            return Err(IndexError::Damaged("a segment has the wrong size"));
        }
        let checked = info.checksums.iter().map(|_| AtomicBool::new(false)).collect();
        Ok(Self { number, map, checksums: info.checksums, checked })
    }

    #[inline]
    pub fn bytes(&self, start: u64, length: usize) -> Result<&[u8]> {
        let start = start as usize;
        let bytes = self.map.get(start..).and_then(|rest| rest.get(..length));
        let bytes = bytes.ok_or(IndexError::Damaged("a reference points outside its segment"))?;
        for chunk in start / CHUNK..(start + length).div_ceil(CHUNK) {
            if !self.checked[chunk].load(Relaxed) {
                self.check(chunk)?;
            }
        }
        Ok(bytes)
    }

    #[inline]
    pub fn word(&self, start: u64) -> Result<u64> {
        self.bytes(start, 8)?;
        Ok(self.checked_word(start as usize))
    }

    /// Eight bytes that an earlier call of `bytes` has covered.
    #[inline(always)]
    pub(crate) fn checked_word(&self, start: usize) -> u64 {
        self.map.get(start..).and_then(|rest| rest.first_chunk()).map_or(0, |word| u64::from_le_bytes(*word))
    }

    /// Only what an earlier call of `bytes` has covered may be used.
    #[inline(always)]
    pub(crate) fn checked_bytes(&self) -> &[u8] {
        &self.map
    }

    pub fn size(&self) -> u64 {
        self.map.len() as u64
    }

    #[cold]
    fn check(&self, chunk: usize) -> Result<()> {
        let bytes = &self.map[chunk * CHUNK..self.map.len().min((chunk + 1) * CHUNK)];
        if xxh3_64(bytes) != self.checksums[chunk] {
            return Err(IndexError::Mismatch(ChunkPlace {
                segment: self.number,
                offset: (chunk * CHUNK) as u64,
            }));
        }
        self.checked[chunk].store(true, Relaxed);
        Ok(())
    }
}
