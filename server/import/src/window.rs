//! A view that slides over a stream, for parsers that want whole records as one slice.

use std::io::{self, BufRead, Read};

const FIRST_SIZE: usize = 64 << 10;
/// Small enough to stay in the cache between being read and being parsed.
const USUAL_SIZE: usize = 512 << 10;

/// A read error ends the stream like its true end does, so that all before it is parsed. It is kept for
/// `take_fault`.
pub struct Window<'a> {
    source: &'a mut dyn Read,
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    offset: u64,
    has_ended: bool,
    fault: Option<io::Error>,
}

impl<'a> Window<'a> {
    pub fn new(source: &'a mut dyn Read) -> Self {
        Self { source, buffer: Vec::new(), start: 0, end: 0, offset: 0, has_ended: false, fault: None }
    }

    /// How many bytes lie before the window.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// At least `wanted` bytes, unless the stream ends sooner.
    pub fn peek(&mut self, wanted: usize) -> &[u8] {
        while self.end - self.start < wanted && !self.has_ended {
            self.read_more();
        }
        &self.buffer[self.start..self.end]
    }

    fn read_more(&mut self) {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        if self.end == self.buffer.len() || (self.offset > 0 && self.buffer.len() < USUAL_SIZE) {
            self.buffer.resize((2 * self.buffer.len()).max(FIRST_SIZE), 0);
        }
        let room = self.buffer.len().min(self.end + USUAL_SIZE);
        match self.source.read(&mut self.buffer[self.end..room]) {
            Ok(0) => self.has_ended = true,
            Ok(length) => self.end += length,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => (self.has_ended, self.fault) = (true, Some(error)),
        }
    }

    pub fn advance(&mut self, length: usize) {
        self.start += length;
        self.offset += length as u64;
    }

    pub fn skip_to_end(&mut self) {
        while let length @ 1.. = self.peek(1).len() {
            self.advance(length);
        }
    }

    pub fn has_fault(&self) -> bool {
        self.fault.is_some()
    }

    pub fn take_fault(&mut self) -> Option<io::Error> {
        self.fault.take()
    }
}

impl Read for Window<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let length = self.peek(1).read(out)?;
        self.advance(length);
        Ok(length)
    }
}

impl BufRead for Window<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        Ok(self.peek(1))
    }

    fn consume(&mut self, length: usize) {
        self.advance(length);
    }
}
