//! The usual packet, a track event that changes no state, decoded ahead on any core into a few words.

use super::Parser;
use super::packet::{Envelope, NEEDS_STATE, TRACK_EVENT};
use super::track_event::{ARGS, CATEGORIES, TrackEvent};
use tracedock_shared::varint;

/// Where something lies in the block.
#[derive(Clone, Copy, Default)]
pub struct Span(u32, u32);

impl Span {
    #[inline(always)]
    pub fn within(block: &[u8], part: &[u8]) -> Self {
        let start = part.as_ptr().addr().wrapping_sub(block.as_ptr().addr());
        if part.is_empty() { Self(0, 0) } else { Self(start as u32, (start + part.len()) as u32) }
    }

    #[inline(always)]
    pub fn of(self, block: &[u8]) -> &[u8] {
        &block[self.0 as usize..self.1 as usize]
    }
}

/// An event hardly ever has two of these.
#[derive(Clone, Copy, Default)]
enum Label {
    #[default]
    None,
    NameIid,
    Name,
    Value,
}

#[derive(Clone, Copy, Default)]
pub struct FastPacket {
    event: Span,
    timestamp: u64,
    track_uuid: u64,
    label_word: u64,
    sequence: u32,
    clock: u16,
    label: Label,
    event_type: u8,
    has_clock: bool,
    has_track: bool,
    needs_state: bool,
    extras: u8,
}

/// Takes a field's tag off the front, if it is this one.
#[inline(always)]
fn takes<const N: usize>(rest: &mut &[u8], tag: [u8; N]) -> bool {
    rest.strip_prefix(&tag).map(|after| *rest = after).is_some()
}

impl FastPacket {
    /// Knows only the commonest fields, in any order. Testing for each in turn is predicted far better than a jump by
    /// the field's number.
    #[inline(always)]
    pub fn read_common(block: &[u8], mut rest: &[u8]) -> Option<Self> {
        let (mut fast_packet, mut timestamp, mut event) = (Self::default(), None, None);
        while let length @ 1.. = rest.len() {
            if takes(&mut rest, [8 << 3]) {
                timestamp = Some(varint::read(&mut rest)?);
            }
            if takes(&mut rest, [10 << 3]) {
                fast_packet.sequence = varint::read(&mut rest)? as u32;
            }
            fast_packet.needs_state |= takes(&mut rest, [13 << 3, NEEDS_STATE as u8]);
            if takes(&mut rest, [11 << 3 | 2]) {
                event = Some(varint::read_bytes(&mut rest)?);
            }
            if rest.len() == length {
                // The writer's user and process, which the tracing service adds.
                (takes(&mut rest, [3 << 3]) || takes(&mut rest, [0xf8, 0x04]))
                    .then(|| varint::read(&mut rest))??;
            }
        }
        (fast_packet.timestamp, fast_packet.event, rest) = (timestamp?, Span::within(block, event?), event?);
        while let length @ 1.. = rest.len() {
            if takes(&mut rest, [9 << 3]) {
                fast_packet.event_type = varint::read(&mut rest)?.try_into().ok()?;
            }
            if takes(&mut rest, [10 << 3]) {
                fast_packet.set_label(Label::NameIid, varint::read(&mut rest)?)?;
            }
            if takes(&mut rest, [11 << 3]) {
                (fast_packet.has_track, fast_packet.track_uuid) = (true, varint::read(&mut rest)?);
            }
            if takes(&mut rest, [4 << 3 | 2]) {
                fast_packet.extras |= varint::read_bytes(&mut rest).map(|_| ARGS)?;
            }
            if rest.len() < length {
                continue;
            }
            if takes(&mut rest, [3 << 3]) {
                fast_packet.extras |= varint::read(&mut rest).map(|_| CATEGORIES)?;
            } else {
                let value = takes(&mut rest, [0xf0, 0x01]).then(|| varint::read(&mut rest))??;
                fast_packet.set_label(Label::Value, (value as i64 as f64).to_bits())?;
            }
        }
        Some(fast_packet)
    }

    #[inline(always)]
    fn set_label(&mut self, label: Label, word: u64) -> Option<()> {
        matches!(self.label, Label::None).then(|| (self.label, self.label_word) = (label, word))
    }

    #[inline(always)]
    pub fn read_any(block: &[u8], packet: &[u8]) -> Option<Self> {
        let envelope = Envelope::read(packet)?;
        let Envelope {
            kind: TRACK_EVENT,
            flags: 0 | NEEDS_STATE,
            machine: 0,
            follows_loss: false,
            interned: None,
            defaults: None,
            ..
        } = envelope
        else {
            return None;
        };
        let event = TrackEvent::read(envelope.payload).filter(|event| event.legacy.is_none())?;
        let (label, label_word) =
            match (event.name_iid, event.name.map(|name| Span::within(block, name)), event.value) {
                (None, None, None) => (Label::None, 0),
                (Some(iid), None, None) => (Label::NameIid, iid),
                (None, Some(Span(start, end)), None) => {
                    (Label::Name, u64::from(start) << 32 | u64::from(end))
                }
                (None, None, Some(value)) => (Label::Value, value.to_bits()),
                _ => return None,
            };
        Some(Self {
            event: Span::within(block, event.bytes),
            timestamp: envelope.timestamp?,
            track_uuid: event.track_uuid.unwrap_or(0),
            label_word,
            sequence: envelope.sequence,
            clock: envelope.clock.unwrap_or(0).try_into().ok()?,
            label,
            event_type: event.event_type.try_into().ok()?,
            has_clock: envelope.clock.is_some(),
            has_track: event.track_uuid.is_some(),
            needs_state: envelope.flags != 0,
            extras: event.extras,
        })
    }
}

impl Parser<'_> {
    #[inline(always)]
    pub(super) fn brief_packet(&mut self, fast_packet: &FastPacket, block: &[u8]) {
        let (bytes, word) = (fast_packet.event.of(block), fast_packet.label_word);
        let envelope = Envelope {
            timestamp: Some(fast_packet.timestamp),
            clock: fast_packet.has_clock.then_some(fast_packet.clock.into()),
            sequence: fast_packet.sequence,
            flags: if fast_packet.needs_state { NEEDS_STATE } else { 0 },
            kind: TRACK_EVENT,
            payload: bytes,
            ..Envelope::default()
        };
        let event = TrackEvent {
            bytes,
            event_type: fast_packet.event_type.into(),
            track_uuid: fast_packet.has_track.then_some(fast_packet.track_uuid),
            name_iid: matches!(fast_packet.label, Label::NameIid).then_some(word),
            name: matches!(fast_packet.label, Label::Name)
                .then(|| Span((word >> 32) as u32, word as u32).of(block)),
            value: matches!(fast_packet.label, Label::Value).then_some(f64::from_bits(word)),
            extras: fast_packet.extras,
            legacy: None,
        };
        self.sequences.select(fast_packet.sequence);
        if let Some(time) = self.admit(&envelope) {
            self.track_event(&event, time);
        }
    }
}
