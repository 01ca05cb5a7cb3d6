//! Reads protobuf fields from a stream, for messages too large to hold.

use crate::error::{Error, Result};
use crate::limits::Limits;
use crate::window::Window;
use tracedock_shared::text::shortened;
use tracedock_shared::varint;

/// A tag, and a number or a length.
const LONGEST_FIELD_START: usize = 20;
const MAX_TEXT: usize = 400;

pub enum Value {
    Number(u64),
    /// The content is still to be read or skipped, and ends at this offset.
    Bytes {
        end: u64,
    },
}

pub struct Stream<'a, 'b> {
    window: &'a mut Window<'b>,
    limits: Limits,
}

fn cut_short() -> Error {
    Error::CutShort("its last plane is incomplete".to_owned())
}

fn malformed() -> Error {
    Error::Damaged("a plane has a malformed field, and nothing from that plane on can be read".to_owned())
}

impl<'a, 'b> Stream<'a, 'b> {
    pub fn new(window: &'a mut Window<'b>, limits: Limits) -> Self {
        Self { window, limits }
    }

    pub fn offset(&self) -> u64 {
        self.window.offset()
    }

    pub fn is_at_end(&mut self) -> bool {
        self.window.peek(1).is_empty()
    }

    /// The next field of a message that ends at `message_end`.
    pub fn field(&mut self, message_end: u64) -> Result<(u64, Value)> {
        let bytes = self.window.peek(LONGEST_FIELD_START);
        let incomplete = || if bytes.len() < LONGEST_FIELD_START { cut_short() } else { malformed() };
        let mut rest = bytes;
        let tag = varint::read(&mut rest).ok_or_else(incomplete)?;
        let number = match tag & 7 {
            _ if tag < 8 => return Err(malformed()),
            0 | 2 => varint::read(&mut rest),
            1 => varint::read_array(&mut rest).map(u64::from_le_bytes),
            5 => varint::read_array(&mut rest).map(u32::from_le_bytes).map(u64::from),
            _ => return Err(malformed()),
        };
        let number = number.ok_or_else(incomplete)?;
        let length = bytes.len() - rest.len();
        self.window.advance(length);
        let has_content = tag & 7 == 2;
        let end = self.offset().saturating_add(if has_content { number } else { 0 });
        if end > message_end {
            return Err(malformed());
        }
        Ok((tag >> 3, if has_content { Value::Bytes { end } } else { Value::Number(number) }))
    }

    pub fn bytes<T>(&mut self, end: u64, read: impl FnOnce(&[u8]) -> T) -> Result<T> {
        let length = (end - self.offset()) as usize;
        if length > self.limits.event_bytes() {
            let limit = self.limits.event_mb;
            return Err(Error::Damaged(format!(
                "a record is longer than the limit of {limit} MB (--max-event-mb)"
            )));
        }
        let value = read(self.window.peek(length).get(..length).ok_or_else(cut_short)?);
        self.window.advance(length);
        Ok(value)
    }

    /// A name or a message, shortened to what can be shown.
    pub fn text(&mut self, end: u64) -> Result<String> {
        self.bytes(end, |bytes| shortened(&String::from_utf8_lossy(bytes), MAX_TEXT).into_owned())
    }

    pub fn skip_to(&mut self, end: u64) -> Result<()> {
        while self.offset() < end {
            let length = (self.window.peek(1).len() as u64).min(end - self.offset());
            if length == 0 {
                return Err(cut_short());
            }
            self.window.advance(length as usize);
        }
        Ok(())
    }
}
