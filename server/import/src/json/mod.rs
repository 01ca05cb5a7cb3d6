//! Chrome's trace-event JSON, streamed: the document's frame around the events.

mod attributes;
mod call_times;
mod dialects;
mod event;
mod gpu_use;
mod header;
mod losses;
mod merged_ranks;
mod places;
mod scanner;
mod writer;
mod xla;

pub use call_times::CallTimes;
pub use dialects::{Dialect, dialect_of};

use crate::container::Member;
use crate::error::Result;
use crate::importer::{ClockDomain, Context, FileRole, Head, Importer, Trace};
use crate::issues::{DAMAGED, TRUNCATED};
use crate::limits::Limits;
use crate::parallel_decode::decode_in_order;
use crate::window::Window;
use event::RawEvent;
use scanner::{Scan, Scanner, Stop};
use tracedock_capture::{IssueKind, Position};
use writer::Writer;

const MALFORMED: IssueKind = IssueKind::loss("malformed_event", "Events that are not JSON were skipped");
const TOO_LARGE: IssueKind =
    IssueKind::loss("malformed_event", "Values that are too deep, too long or never closed were skipped");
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

#[derive(Default)]
pub struct ChromeJson {
    detected: Option<Dialect>,
}

impl Importer for ChromeJson {
    fn detect(&mut self, head: Head) -> Result<Option<FileRole>> {
        self.detected = dialect_of(head.bytes).filter(|dialect| *dialect != Dialect::ClIntercept);
        Ok(self.detected.map(|_| FileRole::Trace))
    }

    fn read(&mut self, _: Member, content: &mut Window, context: &mut Context) -> Result<Option<Trace>> {
        let (clock, _) = import(content, self.detected.unwrap_or(Dialect::General), context);
        Ok(Some(Trace { format: "chrome-json", clock }))
    }
}

/// Only a CLIntercept trace gives call times.
pub fn import(window: &mut Window, dialect: Dialect, context: &mut Context) -> (ClockDomain, CallTimes) {
    let source = context.builder.source();
    let ranks = context.known.merged_ranks.get(&source).cloned().unwrap_or_default();
    let mut writer = Writer::new(&mut context.builder, &mut context.measured, dialect, ranks);
    let limits = context.budget.limits;
    let mut state = State::Start;
    let mut wanted = 1;
    loop {
        let offset = window.offset();
        let (text, read_on) = window.peek_ahead(wanted, context.chunk_sizes.block);
        let is_last = text.len() < wanted;
        let mut cursor = Cursor { text, offset, used: 0, state, limits, is_starved: false };
        if let Some(size) = context.chunk_sizes.piece_of(text) {
            let scan = |start, events: &mut _| scan_ahead(text, start..start + size, limits, events);
            decode_in_order((0..text.len()).step_by(size), scan, read_on, |events| {
                events.iter().for_each(|event| cursor.take(event, &mut writer));
            });
        } else {
            drop(read_on);
        }
        cursor.read_up_to(usize::MAX, &mut writer);
        let used = cursor.used;
        state = cursor.state;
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
            writer.builder.position = Position::Nowhere;
            if dialect == Dialect::General
                && let Some(ranks) = std::mem::take(&mut writer.merge_signs).finish(writer.builder)
            {
                context.merged_ranks.insert(source, ranks);
            }
            let call_times = std::mem::take(&mut writer.call_times);
            return (writer.finish(), call_times);
        }
        wanted = 2 * left + 1;
    }
}

/// What was scanned ahead on a guess. It counts only if the reading arrives just there, among the events.
struct Guess<'a> {
    event: RawEvent<'a>,
    is_repaired: bool,
    start: usize,
    /// After the comma and the white space that follow it.
    next: usize,
}

/// Scans the objects that start in `piece`, from the first that follows another.
fn scan_ahead<'a>(
    text: &'a [u8],
    piece: std::ops::Range<usize>,
    limits: Limits,
    guesses: &mut Vec<Guess<'a>>,
) {
    let follows_object = |at: &usize| {
        let before = text[at.saturating_sub(64)..*at].trim_ascii_end();
        before.strip_suffix(b",").is_some_and(|before| before.trim_ascii_end().ends_with(b"}"))
    };
    let (mut from, end) = (piece.start, piece.end.min(text.len()));
    while from < end {
        let Some(mut start) =
            memchr::memchr_iter(b'{', &text[from..end]).map(|at| from + at).find(follows_object)
        else {
            return;
        };
        while start < end && text[start] == b'{' {
            let mut scanner = Scanner::within(&text[start..], limits.levels());
            let Ok(event) = RawEvent::read(&mut scanner) else { return };
            let is_repaired = scanner.is_repaired;
            let _ = scanner.take(b',').and_then(|_| scanner.peek());
            guesses.push(Guess { event, is_repaired, start, next: start + scanner.at });
            start += scanner.at;
        }
        from = start;
    }
}

struct Cursor<'a> {
    text: &'a [u8],
    offset: u64,
    used: usize,
    state: State,
    limits: Limits,
    /// Nothing more can be read without more text.
    is_starved: bool,
}

impl Cursor<'_> {
    fn read_up_to(&mut self, limit: usize, writer: &mut Writer) {
        let text = self.text;
        while !self.is_starved {
            self.used = text.len() - text[self.used..].trim_ascii_start().len();
            if self.used >= limit {
                return;
            }
            writer.builder.position = Position::Byte(self.offset + self.used as u64);
            let mut scanner = Scanner::within(&text[self.used..], self.limits.levels());
            match scanner.peek().and_then(|_| step(self.state, &mut scanner, writer)) {
                Ok(next) => (self.state, self.used) = (next, self.used + scanner.at),
                Err(Stop::Incomplete) if text.len() - self.used < self.limits.event_bytes() => {
                    self.is_starved = true
                }
                Err(stop) => {
                    (self.state, self.used) =
                        (skip_damage(self.state, stop, self.limits, writer), self.used + 1)
                }
            }
        }
    }

    #[inline(always)]
    fn take(&mut self, guess: &Guess, writer: &mut Writer) {
        if self.used < guess.start {
            self.read_up_to(guess.start, writer);
        }
        if self.used == guess.start && matches!(self.state, State::Events { .. }) {
            writer.builder.position = Position::Byte(self.offset + self.used as u64);
            writer.event(&guess.event, guess.is_repaired);
            self.used = guess.next;
        }
    }
}

/// Reads one event, member or piece of punctuation. Nothing is written if the text is incomplete.
fn step(state: State, scanner: &mut Scanner, writer: &mut Writer) -> Scan<State> {
    Ok(match state {
        State::Events { .. } if scanner.peek()? == b'{' => {
            let event = RawEvent::read(scanner)?;
            writer.event(&event, scanner.is_repaired);
            state
        }
        State::Lost { in_object } if scanner.peek()? == b'{' => {
            let looks_like_event = RawEvent::starts(scanner.rest());
            match RawEvent::read(scanner) {
                Ok(event) if event.phase != 0 => {
                    writer.event(&event, scanner.is_repaired);
                    State::Events { in_object }
                }
                Err(stop @ (Stop::Invalid | Stop::TooDeep)) if looks_like_event => {
                    writer.builder.issue(MALFORMED);
                    return Err(stop);
                }
                other => return Err(other.err().unwrap_or(Stop::Invalid)),
            }
        }
        // An object after a colon is part of the damaged event, unless it is a whole event that was written into it.
        State::Lost { .. } if scanner.take(b':')? => {
            match RawEvent::read(&mut scanner.clone()) {
                Err(Stop::Incomplete) => return Err(Stop::Incomplete),
                Ok(event) if event.phase != 0 => {}
                _ => _ = scanner.take(b'{')?,
            }
            state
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
                writer.header.member(
                    key,
                    scanner.member_value()?,
                    &mut writer.places.registry,
                    writer.builder,
                );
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
fn skip_damage(state: State, stop: Stop, limits: Limits, writer: &mut Writer) -> State {
    match (state, stop) {
        (State::Lost { .. }, _) => return state,
        (_, Stop::TooDeep) => writer.builder.issue_about(TOO_LARGE, &limits.too_deep(), 1),
        (_, Stop::Incomplete) => {
            writer.builder.issue_about(
                TOO_LARGE,
                &format!("the limit is {} MB (--max-event-mb)", limits.event_mb),
                1,
            );
        }
        (State::Events { .. }, _) => writer.builder.issue(MALFORMED),
        _ => writer.builder.issue_about(DAMAGED, "text that is not JSON was skipped", 1),
    }
    State::Lost { in_object: state != State::Events { in_object: false } }
}
