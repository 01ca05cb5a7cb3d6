//! Unpacks gzip, and begins on the next files of a folder while an earlier one is parsed.

use flate2::bufread::GzDecoder;
use std::io::{self, BufRead, Cursor, Read};
use std::sync::{Arc, Mutex, PoisonError};

/// How much of a file is unpacked before its turn. From there on, reading the next block keeps ahead of the parser.
const HEAD_BYTES: u64 = 6 << 20;

/// Like flate2's `MultiGzDecoder`, but it allows the zeros that pad a file to a block size, as gzip does.
pub struct GzipMembers<R>(Option<GzDecoder<R>>);

impl<R: BufRead> GzipMembers<R> {
    pub fn new(packed: R) -> Self {
        Self(Some(GzDecoder::new(packed)))
    }
}

impl<R: BufRead> Read for GzipMembers<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while let Some(decoder) = &mut self.0 {
            if let length @ 1.. = decoder.read(out)? {
                return Ok(length);
            }
            let packed = decoder.get_mut();
            while packed.fill_buf()?.first() == Some(&0) {
                packed.consume(1);
            }
            let has_more = !packed.fill_buf()?.is_empty();
            self.0 = self.0.take().filter(|_| has_more).map(|ended| GzDecoder::new(ended.into_inner()));
        }
        Ok(0)
    }
}

/// Gives the head, then the error that ended it, if any, and then the rest.
struct Unpacked {
    head: Cursor<Vec<u8>>,
    error: Option<io::Error>,
    rest: Box<dyn Read + Send>,
    has_begun: bool,
}

impl Unpacked {
    fn begin(&mut self) {
        if !std::mem::replace(&mut self.has_begun, true) {
            self.head.get_mut().reserve(HEAD_BYTES as usize);
            self.error = self.rest.by_ref().take(HEAD_BYTES).read_to_end(self.head.get_mut()).err();
        }
    }
}

impl Read for Unpacked {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        match self.head.read(out)? {
            0 => self.error.take().map_or_else(|| self.rest.read(out), Err),
            length => Ok(length),
        }
    }
}

/// A file whose beginning the pool unpacks, if it comes to that before the file's turn.
pub struct EarlyStart(Arc<Mutex<Option<Unpacked>>>);

impl EarlyStart {
    pub fn of(packed: impl BufRead + Send + 'static) -> Self {
        let rest = Box::new(GzipMembers::new(packed));
        let file = Arc::new(Mutex::new(Some(Unpacked {
            head: Cursor::default(),
            error: None,
            rest,
            has_begun: false,
        })));
        let waiting = Arc::downgrade(&file);
        rayon::spawn(move || {
            if let Some(file) = waiting.upgrade()
                && let Some(file) = &mut *file.lock().unwrap_or_else(PoisonError::into_inner)
            {
                file.begin();
            }
        });
        Self(file)
    }

    pub fn into_reader(self) -> Option<impl Read + Send> {
        let mut file = self.0.lock().unwrap_or_else(PoisonError::into_inner).take()?;
        // How much is saved of a damaged stream depends on the sizes of the reads, which must not depend on the pool.
        file.begin();
        Some(file)
    }
}
