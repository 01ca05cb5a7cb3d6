//! A view that slides over a stream, for parsers that want whole records as one slice.

use std::io::{self, BufRead, Read};

const FIRST_SIZE: usize = 64 << 10;
/// Small enough to stay in the cache between being read and being parsed.
const USUAL_SIZE: usize = 512 << 10;
/// Kept free in front of what is read ahead, for the record that the block before it cut.
const HEADROOM: usize = 64 << 10;

/// A read error ends the stream like its true end does, so that all before it is parsed. It is kept for
/// `take_error`.
pub struct Window<'a> {
    source: &'a mut (dyn Read + Send),
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    offset: u64,
    /// What was read ahead lies after its headroom.
    ahead: Vec<u8>,
    ahead_length: usize,
    has_ended: bool,
    error: Option<io::Error>,
}

impl<'a> Window<'a> {
    pub fn new(source: &'a mut (dyn Read + Send)) -> Self {
        Self {
            source,
            buffer: Vec::new(),
            start: 0,
            end: 0,
            offset: 0,
            ahead: Vec::new(),
            ahead_length: 0,
            has_ended: false,
            error: None,
        }
    }

    /// How many bytes lie before the window.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// At least `wanted` bytes, unless the stream ends sooner.
    pub fn peek(&mut self, wanted: usize) -> &[u8] {
        if self.end - self.start < wanted && self.ahead_length > 0 {
            self.take_ahead();
        }
        while self.end - self.start < wanted && !self.has_ended {
            self.read_more();
        }
        &self.buffer[self.start..self.end]
    }

    /// As `peek`, with a function that reads the next `block` bytes while these are in use.
    pub fn peek_ahead(&mut self, wanted: usize, block: usize) -> (&[u8], impl FnOnce() + Send) {
        self.peek(wanted);
        let Self { source, buffer, start, end, ahead, ahead_length, has_ended, error, .. } = self;
        let read_ahead = move || {
            while *ahead_length < block && !*has_ended {
                ahead.resize(ahead.len().max(HEADROOM + block), 0);
                match source.read(&mut ahead[HEADROOM + *ahead_length..HEADROOM + block]) {
                    Ok(length) => (*has_ended, *ahead_length) = (length == 0, *ahead_length + length),
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    Err(cause) => (*has_ended, *error) = (true, Some(cause)),
                }
            }
        };
        (&buffer[*start..*end], read_ahead)
    }

    fn take_ahead(&mut self) {
        let (left, ahead_end) = (self.end - self.start, HEADROOM + std::mem::take(&mut self.ahead_length));
        if let Some(start) = HEADROOM.checked_sub(left) {
            self.ahead[start..HEADROOM].copy_from_slice(&self.buffer[self.start..self.end]);
            std::mem::swap(&mut self.buffer, &mut self.ahead);
            (self.start, self.end) = (start, ahead_end);
        } else {
            self.buffer.truncate(self.end);
            self.buffer.extend(&self.ahead[HEADROOM..ahead_end]);
            self.buffer.drain(..self.start);
            (self.start, self.end) = (0, self.buffer.len());
        }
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
            Err(error) => (self.has_ended, self.error) = (true, Some(error)),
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

    pub fn has_error(&self) -> bool {
        self.error.is_some()
    }

    pub fn take_error(&mut self) -> Option<io::Error> {
        self.error.take()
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
