//! One trace event, as slices of the text.

use super::attributes::RawAttributes;
use super::scanner::{Raw, Scan, Scanner};

#[derive(Default)]
pub struct RawEvent<'a> {
    /// 0 if it has none, as in `{}`.
    pub phase: u8,
    pub name: Option<Raw<'a>>,
    pub category: Option<Raw<'a>>,
    pub pid: Raw<'a>,
    pub tid: Raw<'a>,
    pub ts_ns: Option<i64>,
    pub dur_ns: Option<i64>,
    pub id: Option<Raw<'a>>,
    pub id2: Option<Raw<'a>>,
    pub instant_scope: Raw<'a>,
    pub binds_to_enclosing: bool,
    pub bind_id: Option<Raw<'a>>,
    pub flow_in: bool,
    pub flow_out: bool,
    pub args: Raw<'a>,
    /// `args.correlation`, or XLA's `args.correlation_id`.
    pub correlation: Option<Raw<'a>>,
    pub has_decimal_comma: bool,
    pub attributes: RawAttributes<'a>,
}

impl<'a> RawEvent<'a> {
    pub fn read(scanner: &mut Scanner<'a>) -> Scan<Self> {
        let mut event = Self::default();
        scanner.object(|scanner, key| {
            if key == b"args" && scanner.peek()? == b'{' {
                event.args = scanner.object(|scanner, key| {
                    let value = scanner.member_value()?;
                    if key == b"correlation" || key == b"correlation_id" {
                        event.correlation = Some(value);
                    } else {
                        event.attributes.see(key, value);
                    }
                    Ok(())
                })?;
                return Ok(());
            }
            let value = scanner.member_value()?;
            match key {
                b"ph" => event.phase = value.bare().first().copied().unwrap_or(0),
                b"name" => event.name = Some(value).filter(|name| name.0 != b"null"),
                b"cat" => event.category = Some(value),
                b"pid" => event.pid = value,
                b"tid" => event.tid = value,
                b"ts" => event.ts_ns = value.micros_as_ns(),
                b"dur" => event.dur_ns = value.micros_as_ns(),
                b"id" => event.id = Some(value),
                b"id2" => event.id2 = Some(value),
                b"s" => event.instant_scope = value,
                b"bp" => event.binds_to_enclosing = value.bare() == b"e",
                b"bind_id" => event.bind_id = Some(value),
                b"flow_in" => event.flow_in = value.0 == b"true",
                b"flow_out" => event.flow_out = value.0 == b"true",
                _ => {}
            }
            Ok(())
        })?;
        event.has_decimal_comma = scanner.has_decimal_comma;
        Ok(event)
    }

    /// Whether an object's first key is one that events have. It tells a damaged event from a part of one.
    pub fn starts(text: &[u8]) -> bool {
        let keys: [&[u8]; 9] = [b"ph", b"name", b"cat", b"pid", b"tid", b"ts", b"dur", b"id", b"args"];
        text.strip_prefix(b"{")
            .is_some_and(|rest| Scanner::new(rest).key().is_ok_and(|key| keys.contains(&key)))
    }

    /// The `tid`, except that ONNX Runtime writes -1 there for GPU work, and the stream as an argument.
    #[inline(always)]
    pub fn queue(&self) -> Raw<'a> {
        if self.tid.0 == b"-1" && self.category() == b"Kernel" {
            self.args.member("stream").unwrap_or(self.tid)
        } else {
            self.tid
        }
    }

    pub fn name(&self) -> &'a [u8] {
        self.name.unwrap_or_default().bare()
    }

    pub fn category(&self) -> &'a [u8] {
        self.category.unwrap_or_default().bare()
    }
}
