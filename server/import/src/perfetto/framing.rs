//! Finds the packets in a file, and the next sound one after damage.

use super::Parser;
use super::fast_packet::{FastPacket, Span};
use crate::issues::{DAMAGED, TRUNCATED};
use crate::parallel_decode::decode_in_order;
use crate::window::Window;
use crate::wire;
use tracedock_capture::{IssueKind, Position};
use tracedock_shared::varint;

const PACKET_TAG: u8 = 0x0a;
/// Perfetto itself writes no longer packet.
const MAX_PACKET: u64 = 256 << 20;
const MAX_HEADER: usize = 20;
/// How much must look sound before reading resumes after damage.
const RESUME_PACKETS: usize = 4;
const RESUME_BYTES: usize = 256 << 10;

const STRAY_BYTE: IssueKind = IssueKind::info("stray_byte", "Zero bytes between packets were skipped");

enum Frame<'a> {
    Packet(&'a [u8]),
    OtherField,
    StrayZero,
    /// The bytes needed to go on.
    Incomplete(usize),
    Invalid,
}

/// Takes one top-level field off `input`, if it is whole.
#[inline(always)]
fn next_frame<'a>(input: &mut &'a [u8]) -> Frame<'a> {
    let mut rest = *input;
    match rest.split_off_first() {
        None => return Frame::Incomplete(1),
        Some(0) => {
            *input = rest;
            return Frame::StrayZero;
        }
        Some(&PACKET_TAG) => {}
        Some(_) => return other_field(input),
    }
    match varint::read(&mut rest) {
        Some(length) if length as usize <= rest.len() => {
            let (packet, after) = rest.split_at(length as usize);
            *input = after;
            Frame::Packet(packet)
        }
        Some(length) if length <= MAX_PACKET => Frame::Incomplete(input.len() - rest.len() + length as usize),
        None if input.len() < MAX_HEADER => Frame::Incomplete(input.len() + 1),
        _ => Frame::Invalid,
    }
}

/// A field counts only if a packet, or the end, follows it. Otherwise any garbage would pass for fields.
#[cold]
fn other_field<'a>(input: &mut &'a [u8]) -> Frame<'a> {
    let mut fields = wire::fields(input);
    for _ in 0..RESUME_PACKETS {
        if fields.next().is_none() {
            break;
        }
        let rest = &input[input.len() - fields.remaining()..];
        if rest.is_empty() || sound_packets(rest, 1) == 1 {
            *input = rest;
            return Frame::OtherField;
        }
    }
    if input.len() < RESUME_BYTES { Frame::Incomplete(input.len() + 1) } else { Frame::Invalid }
}

/// How many well-formed packets, up to `wanted`, `input` starts with.
fn sound_packets(mut input: &[u8], wanted: usize) -> usize {
    let mut next_is_sound = || {
        let is_packet = input.first() == Some(&PACKET_TAG);
        is_packet && matches!(next_frame(&mut input), Frame::Packet(packet) if is_well_formed(packet))
    };
    (0..wanted).take_while(|_| next_is_sound()).count()
}

fn is_well_formed(packet: &[u8]) -> bool {
    let mut fields = wire::fields(packet);
    fields.by_ref().count() > 0 && fields.is_whole()
}

/// The format has no magic number, so this decodes. Text, which can open with a line feed too, is ruled out.
pub fn is_trace(mut head: &[u8], is_whole_file: bool) -> bool {
    if head.iter().take(4096).all(|byte| *byte >= b' ' || byte.is_ascii_whitespace()) {
        return false;
    }
    loop {
        let starts_a_packet = head.first() == Some(&PACKET_TAG);
        match next_frame(&mut head) {
            Frame::Packet([]) if !head.is_empty() => {}
            Frame::Packet(packet) => return is_well_formed(packet),
            Frame::Incomplete(_) => return starts_a_packet && !is_whole_file,
            _ => return false,
        }
    }
}

/// What can be known of a frame without those before it.
enum Decoded {
    FastPacket(FastPacket),
    Packet(Span),
    StrayZero,
}

/// Takes whole frames off `rest`, until they make a piece of that size.
fn next_piece<'a>(rest: &mut &'a [u8], size: usize) -> Option<&'a [u8]> {
    let (all, mut at) = (*rest, 0);
    while at < size {
        at = match all[at..] {
            [PACKET_TAG, length @ ..0x80, ..] if at + 2 + usize::from(length) <= all.len() => {
                at + 2 + usize::from(length)
            }
            _ => {
                let mut after = &all[at..];
                // Another field is judged by what follows it, so it is left to the plain loop.
                if !matches!(next_frame(&mut after), Frame::Packet(_) | Frame::StrayZero) {
                    break;
                }
                all.len() - after.len()
            }
        };
    }
    rest.split_off(..at).filter(|piece| !piece.is_empty())
}

/// Each frame comes with its place in the block.
fn decode_piece(block: &[u8], mut piece: &[u8], frames: &mut Vec<(u32, Decoded)>) {
    while !piece.is_empty() {
        let at = (piece.as_ptr().addr() - block.as_ptr().addr()) as u32;
        // Each arm pushes for itself: a value that several make passes through memory, and reading it back stalls.
        match next_frame(&mut piece) {
            Frame::Packet(packet) => match FastPacket::read_common(block, packet) {
                Some(fast_packet) => frames.push((at, Decoded::FastPacket(fast_packet))),
                None => decode_other(block, packet, at, frames),
            },
            Frame::StrayZero => frames.push((at, Decoded::StrayZero)),
            _ => return,
        }
    }
}

#[inline(never)]
fn decode_other(block: &[u8], packet: &[u8], at: u32, frames: &mut Vec<(u32, Decoded)>) {
    match FastPacket::read_any(block, packet) {
        Some(fast_packet) => frames.push((at, Decoded::FastPacket(fast_packet))),
        None => frames.push((at, Decoded::Packet(Span::within(block, packet)))),
    }
}

impl Parser<'_> {
    /// Reads the frames that `block` starts with on all cores, and returns what is left.
    fn read_ahead<'a>(
        &mut self,
        block: &'a [u8],
        start: u64,
        depth: usize,
        meanwhile: impl FnOnce() + Send,
    ) -> &'a [u8] {
        let (Some(size), mut rest) = (self.chunk_sizes.piece_of(block).filter(|_| depth == 0), block) else {
            return block;
        };
        let pieces = std::iter::from_fn(|| next_piece(&mut rest, size));
        decode_in_order(
            pieces,
            |piece, frames| decode_piece(block, piece, frames),
            meanwhile,
            |frames| {
                for (at, frame) in frames {
                    self.builder.position = Position::Byte(start + u64::from(*at));
                    match frame {
                        Decoded::FastPacket(fast_packet) => self.brief_packet(fast_packet, block),
                        Decoded::Packet(packet) => self.packet(packet.of(block), 0),
                        Decoded::StrayZero => self.builder.issue(STRAY_BYTE),
                    }
                }
            },
        );
        rest
    }

    /// `depth` is 0 for the file, and more for the content of a compressed packet.
    pub(super) fn read_packets(&mut self, window: &mut Window, depth: usize) {
        let mut wanted = 1;
        loop {
            let start = window.offset();
            let (available, read_on) = window.peek_ahead(wanted, self.chunk_sizes.block);
            let is_last = available.len() < wanted;
            let mut rest = self.read_ahead(available, start, depth, read_on);
            let stop = loop {
                if depth == 0 {
                    self.builder.position = Position::Byte(start + (available.len() - rest.len()) as u64);
                }
                match next_frame(&mut rest) {
                    Frame::Packet(packet) => self.packet(packet, depth),
                    Frame::OtherField => {}
                    Frame::StrayZero => self.builder.issue(STRAY_BYTE),
                    stop => break stop,
                }
            };
            let (used, next_byte) = (available.len() - rest.len(), rest.first().copied());
            let needed = if let Frame::Incomplete(needed) = stop { Some(needed) } else { None };
            window.advance(used);
            wanted = match needed {
                Some(needed) if !is_last => needed,
                _ if next_byte.is_none() => return,
                Some(_) if next_byte == Some(PACKET_TAG) && !resumes_later(window) => {
                    return self.builder.issue_about(TRUNCATED, "it ends inside a packet", 1);
                }
                _ => {
                    self.builder.issue_about(DAMAGED, "bytes that are not packets were skipped", 1);
                    skip_damage(window);
                    1
                }
            };
        }
    }
}

fn resume_point(bytes: &[u8], searched: usize) -> Option<usize> {
    let mut tags = memchr::memchr_iter(PACKET_TAG, &bytes[..searched]);
    tags.find(|at| {
        *at > 0
            && sound_packets(&bytes[*at..], RESUME_PACKETS) == RESUME_PACKETS
            && is_sequenced(&bytes[*at..])
    })
}

/// Repeated fields inside a packet can look like packets, but have no sequence id.
fn is_sequenced(mut input: &[u8]) -> bool {
    let has_sequence_id = |packet| wire::fields(packet).any(|field| field.number == 10 && field.int != 0);
    matches!(next_frame(&mut input), Frame::Packet(packet) if has_sequence_id(packet))
}

/// Tells a damaged length, which has sound packets behind it, from a file that is cut off.
fn resumes_later(window: &mut Window) -> bool {
    let rest = window.peek(1);
    resume_point(rest, rest.len()).is_some()
}

fn skip_damage(window: &mut Window) {
    loop {
        let bytes = window.peek(2 * RESUME_BYTES);
        let is_last = bytes.len() < 2 * RESUME_BYTES;
        let searched = if is_last { bytes.len() } else { RESUME_BYTES };
        let found = resume_point(bytes, searched);
        window.advance(found.unwrap_or(if is_last { searched } else { searched - 1 }));
        if found.is_some() || is_last {
            return;
        }
    }
}
