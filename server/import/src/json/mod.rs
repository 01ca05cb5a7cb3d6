//! Chrome's trace-event JSON, streamed: the document's frame around the events.

mod dialects;
mod event;
mod header;
mod scanner;
mod writer;

pub use dialects::{Dialect, dialect_of};

use crate::error::Result;
use crate::issues::{DAMAGED, TRUNCATED};
use crate::session::Session;
use crate::window::Window;
use event::RawEvent;
use scanner::{Scan, Scanner, Stop};
use tracedock_capture::{IssueKind, Position};
use writer::Writer;

/// Beyond this, one value is taken for a string or bracket that was never closed.
const MAX_VALUE: usize = 256 << 20;

const MALFORMED: IssueKind = IssueKind::loss("malformed_event", "Events that are not JSON were skipped");
const REPAIRED: IssueKind = IssueKind::warning(
    "repaired_event",
    "Events with bare quotes, backslashes, line breaks or words, or with invalid UTF-8, were repaired",
);
const UNCLOSED: IssueKind =
    IssueKind::info("unclosed_array", "The list of events has no closing bracket, which the format allows");

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum State {
    Start,
    /// Among the members of the outer object.
    Members,
    Events {
        in_object: bool,
    },
    /// After damage, until something reads as an event again.
    Lost {
        in_object: bool,
    },
    Done,
}

pub fn import(window: &mut Window, dialect: Dialect, session: &mut Session) -> Result<&'static str> {
    let mut writer = Writer::new(&mut session.builder, dialect);
    let (mut state, mut wanted) = (State::Start, 1);
    loop {
        let offset = window.offset();
        let text = window.peek(wanted);
        let (is_last, mut used) = (text.len() < wanted, 0);
        loop {
            used = text.len() - text[used..].trim_ascii_start().len();
            writer.builder.position = Position::Byte(offset + used as u64);
            let mut scanner = Scanner::new(&text[used..]);
            match scanner.peek().and_then(|_| step(state, &mut scanner, &mut writer)) {
                Ok(next) => (state, used) = (next, used + scanner.at),
                Err(Stop::Incomplete) if text.len() - used < MAX_VALUE => break,
                Err(_) => (state, used) = (lose_way(state, &mut writer), used + 1),
            }
        }
        let left = text.len() - used;
        window.advance(used);
        if is_last {
            match state {
                State::Done => {}
                State::Events { in_object: false } if left == 0 => writer.builder.issue(UNCLOSED),
                State::Lost { .. } if left == 0 => {}
                _ if left > 0 && state != State::Members => {
                    writer.builder.issue_about(TRUNCATED, "it ends inside an event", 1)
                }
                _ => writer.builder.issue_about(TRUNCATED, "it ends before its closing brace", 1),
            }
            let (call_times, clock) = (std::mem::take(&mut writer.call_times), writer.finish());
            session.set_clock(clock);
            if dialect != Dialect::ClIntercept {
                return Ok("chrome-json");
            }
            session.call_times.push((session.builder.source(), call_times));
            return Ok(crate::clintercept::FORMAT);
        }
        wanted = 2 * left + 1;
    }
}

/// Reads one event, member or piece of punctuation. Nothing is written unless it succeeds.
#[inline(always)]
fn step(state: State, scanner: &mut Scanner, writer: &mut Writer) -> Scan<State> {
    Ok(match state {
        State::Events { .. } | State::Lost { .. } if scanner.peek()? == b'{' => {
            let event = RawEvent::read(scanner)?;
            let next = match state {
                State::Lost { .. } if event.phase == 0 => return Err(Stop::Invalid),
                State::Lost { in_object } => State::Events { in_object },
                _ => state,
            };
            if scanner.is_repaired {
                writer.builder.issue(REPAIRED);
            }
            writer.event(&event, scanner.is_repaired);
            next
        }
        State::Lost { .. } => return Err(Stop::Invalid),
        State::Events { .. } | State::Members if scanner.take(b',')? => state,
        State::Events { in_object } if scanner.take(b']')? => {
            if in_object {
                State::Members
            } else {
                State::Done
            }
        }
        State::Members if scanner.take(b'}')? => State::Done,
        State::Members => match scanner.key()? {
            b"traceEvents" if scanner.take(b'[')? => State::Events { in_object: true },
            key => {
                writer.header(key, scanner.value()?);
                state
            }
        },
        // Files that were joined end to end are read one after the other.
        State::Start | State::Done if scanner.take(b'{')? => State::Members,
        State::Start | State::Done if scanner.take(b'[')? => State::Events { in_object: false },
        _ => return Err(Stop::Invalid),
    })
}

#[cold]
fn lose_way(state: State, writer: &mut Writer) -> State {
    match state {
        State::Lost { .. } => return state,
        State::Events { .. } => writer.builder.issue(MALFORMED),
        _ => writer.builder.issue_about(DAMAGED, "text that is not JSON was skipped", 1),
    }
    State::Lost { in_object: state != State::Events { in_object: false } }
}
