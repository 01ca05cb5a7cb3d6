//! What every command prints through, and the exit statuses that commands share.

use std::io::{self, IsTerminal, Write};

/// Wrong usage, or input that cannot be read.
pub const UNREADABLE: u8 = 2;

/// The server could not be reached, refused the caller, or failed.
pub const SERVER_FAILED: u8 = 4;

/// A reader that has seen enough, such as `head`, is no error.
pub fn unless_closed(outcome: io::Result<()>) -> io::Result<()> {
    outcome.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

pub fn print(document: &str) -> io::Result<()> {
    unless_closed(stdout().write_all(document.as_bytes()))
}

/// A table keeps a capture's text exact, but a terminal would obey the escape codes in it.
pub fn stdout() -> Box<dyn Write> {
    let out = io::stdout().lock();
    if out.is_terminal() { Box::new(anstream::StripStream::new(out)) } else { Box::new(out) }
}
