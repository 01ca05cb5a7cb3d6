//! Finds the parts of JSON text in place. It forgives what profilers get wrong, which is why this is not
//! serde_json: bare quotes, line breaks and backslashes in strings, and bare words for values.

use crate::limits::Limits;
use std::borrow::Cow;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stop {
    /// The text ends too early to tell.
    Incomplete,
    Invalid,
    TooDeep,
}

pub type Scan<T> = Result<T, Stop>;

/// A value as written.
#[derive(Debug, Clone, Copy, Default)]
pub struct Raw<'a>(pub &'a [u8]);

#[derive(Clone)]
pub struct Scanner<'a> {
    text: &'a [u8],
    pub at: usize,
    /// How many more brackets may open.
    levels_left: usize,
    /// Set once something had to be forgiven.
    pub is_repaired: bool,
    /// Set once a number was written as in `2,5`.
    pub has_decimal_comma: bool,
}

const fn repeated(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// The position of the first quote, backslash, control character or byte beyond ASCII, eight bytes at a time.
#[inline(always)]
fn next_special(text: &[u8], mut at: usize) -> Option<usize> {
    while let Some(word) = text.get(at..)?.first_chunk().map(|word| u64::from_le_bytes(*word)) {
        let below = |word: u64, limit: u8| word.wrapping_sub(repeated(limit)) & !word;
        let found =
            (below(word ^ repeated(b'"'), 1) | below(word ^ repeated(b'\\'), 1) | below(word, b' ') | word)
                & repeated(0x80);
        if found != 0 {
            return Some(at + found.trailing_zeros() as usize / 8);
        }
        at += 8;
    }
    text[at..]
        .iter()
        .position(|byte| matches!(byte, b'"' | b'\\' | ..b' ' | 0x80..))
        .map(|offset| at + offset)
}

#[inline(always)]
fn leading_digits(word: u64) -> usize {
    let values = word ^ repeated(b'0');
    ((values.wrapping_add(repeated(0x76)) | values) & repeated(0x80)).trailing_zeros() as usize / 8
}

impl<'a> Scanner<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self::within(text, Limits::HIGHEST_NESTING as usize)
    }

    pub fn within(text: &'a [u8], levels: usize) -> Self {
        Self { text, at: 0, levels_left: levels, is_repaired: false, has_decimal_comma: false }
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.text[self.at..]
    }

    /// The next byte that is not white space.
    #[inline(always)]
    pub fn peek(&mut self) -> Scan<u8> {
        let mut at = self.at;
        let next = loop {
            match self.text.get(at) {
                Some(&byte) if byte > b' ' || !matches!(byte, b' ' | b'\n' | b'\r' | b'\t') => {
                    break Ok(byte);
                }
                Some(_) => at += 1,
                None => break Err(Stop::Incomplete),
            }
        };
        self.at = at;
        next
    }

    #[inline(always)]
    pub fn take(&mut self, byte: u8) -> Scan<bool> {
        let is_next = self.peek()? == byte;
        self.at += usize::from(is_next);
        Ok(is_next)
    }

    #[inline(always)]
    fn expect(&mut self, byte: u8) -> Scan<()> {
        if self.take(byte)? { Ok(()) } else { Err(Stop::Invalid) }
    }

    /// A member's name, and the colon after it.
    #[inline(always)]
    pub fn key(&mut self) -> Scan<&'a [u8]> {
        self.expect(b'"')?;
        let start = self.at;
        loop {
            let special = next_special(self.text, self.at).ok_or(Stop::Incomplete)?;
            self.at = special + 1;
            match self.text[special] {
                b'"' => return self.expect(b':').map(|()| &self.text[start..special]),
                b'\\' => self.at += 1,
                b'\n' => return Err(Stop::Invalid),
                _ => {}
            }
        }
    }

    /// Calls `member` with each key. It must take the value.
    #[inline(always)]
    pub fn object(&mut self, mut member: impl FnMut(&mut Self, &'a [u8]) -> Scan<()>) -> Scan<Raw<'a>> {
        self.list([b'{', b'}'], |scanner| {
            let key = scanner.key()?;
            member(scanner, key)
        })
    }

    #[inline(always)]
    fn list(&mut self, [open, close]: [u8; 2], mut item: impl FnMut(&mut Self) -> Scan<()>) -> Scan<Raw<'a>> {
        self.expect(open)?;
        let start = self.at - 1;
        self.levels_left = self.levels_left.checked_sub(1).ok_or(Stop::TooDeep)?;
        let mut is_closed = self.take(close)?;
        while !is_closed {
            item(self)?;
            if self.take(b',')? {
                is_closed = self.take(close)?;
                self.is_repaired |= is_closed;
            } else {
                self.expect(close)?;
                is_closed = true;
            }
        }
        self.levels_left += 1;
        Ok(Raw(&self.text[start..self.at]))
    }

    #[inline(always)]
    pub fn value(&mut self) -> Scan<Raw<'a>> {
        match self.peek()? {
            b'"' => self.string(),
            b'{' | b'[' => self.container(),
            _ => self.word(),
        }
    }

    /// The value of an object's member. A name must follow its comma, so a digit there goes on with the number.
    #[inline(always)]
    pub fn member_value(&mut self) -> Scan<Raw<'a>> {
        let value = self.value()?;
        if self.is_at_decimal_comma() { self.rest_of_number(value) } else { Ok(value) }
    }

    #[inline(always)]
    fn is_at_decimal_comma(&self) -> bool {
        matches!(self.text.get(self.at..), Some([b',', b'0'..=b'9', ..]))
    }

    #[cold]
    fn rest_of_number(&mut self, whole: Raw<'a>) -> Scan<Raw<'a>> {
        if whole.0.starts_with(b"\"") || whole.real().is_none() {
            return Ok(whole);
        }
        let start = self.at - whole.0.len();
        while self.is_at_decimal_comma() {
            self.at += 1;
            self.word()?;
        }
        self.has_decimal_comma = true;
        Ok(Raw(&self.text[start..self.at]))
    }

    fn container(&mut self) -> Scan<Raw<'a>> {
        match self.peek()? {
            b'{' => self.object(|scanner, _| scanner.member_value().map(drop)),
            _ => self.list([b'[', b']'], |scanner| scanner.value().map(drop)),
        }
    }

    #[inline(always)]
    fn word(&mut self) -> Scan<Raw<'a>> {
        let rest = &self.text[self.at..];
        let is_numeric = |byte: &u8| matches!(byte, b'0'..=b'9' | b'.' | b'-' | b'+' | b'e' | b'E');
        let digits = rest.first_chunk().map_or(0, |word| leading_digits(u64::from_le_bytes(*word)));
        if (1..8).contains(&digits) && matches!(rest[digits], b',' | b']') {
            self.at += digits;
            return Ok(Raw(&rest[..digits]));
        }
        let mut length = rest.iter().position(|byte| !is_numeric(byte)).ok_or(Stop::Incomplete)?;
        if length == 0 || !matches!(rest[length], b',' | b'}' | b']' | ..=b' ') {
            length = rest
                .iter()
                .position(|byte| matches!(byte, b',' | b'}' | b']' | b'{' | b'"' | b'\n'))
                .ok_or(Stop::Incomplete)?;
            self.is_repaired |= !matches!(rest[..length].trim_ascii_end(), b"true" | b"false" | b"null");
        }
        self.at += length;
        Ok(Raw(rest[..length].trim_ascii_end()))
    }

    /// A quote ends the string only where the text can go on from there.
    #[inline(always)]
    fn string(&mut self) -> Scan<Raw<'a>> {
        let (start, mut is_ascii) = (self.at, true);
        self.at += 1;
        loop {
            let special = next_special(self.text, self.at).ok_or(Stop::Incomplete)?;
            self.at = special + 1;
            let byte = self.text[special];
            match byte {
                b'"' if matches!(self.peek()?, b',' | b'}' | b']') => {
                    let raw = &self.text[start..=special];
                    self.is_repaired |= !is_ascii && str::from_utf8(raw).is_err();
                    return Ok(Raw(raw));
                }
                b'\\' => {
                    let escaped = self.text.get(self.at).ok_or(Stop::Incomplete)?;
                    self.is_repaired |= !b"\"\\/bfnrtu".contains(escaped);
                    self.at += 1;
                }
                0x80.. => is_ascii = false,
                // What looks like the next event or member is not part of the string.
                b'\n' if matches!(self.peek()?, b'{') => return Err(Stop::Invalid),
                b'"' if self.peek()? == b':' => return Err(Stop::Invalid),
                _ => self.is_repaired = true,
            }
        }
    }
}

/// What a member's name says, with its escapes resolved.
pub fn key_text(key: &[u8]) -> String {
    Raw(&[b"\"", key, b"\""].concat()).string()
}

impl<'a> Raw<'a> {
    /// Without its quotes, if it has any: writers put numbers in strings.
    #[inline(always)]
    pub fn bare(self) -> &'a [u8] {
        if let [b'"', inner @ .., b'"'] = self.0 { inner } else { self.0 }
    }

    /// A string with a bad escape is taken as written, since that is a Windows path.
    #[inline(always)]
    pub fn text(self) -> Cow<'a, [u8]> {
        let unescaped =
            || serde_json::from_str::<String>(&String::from_utf8_lossy(self.0)).ok().map(String::into_bytes);
        self.0.contains(&b'\\').then(unescaped).flatten().map_or(self.bare().into(), Cow::Owned)
    }

    pub fn string(self) -> String {
        String::from_utf8_lossy(&self.text()).into_owned()
    }

    /// `100.0` counts: pandas writes ids back so.
    pub fn integer(self) -> Option<i64> {
        let text = str::from_utf8(self.bare()).ok()?;
        text.parse().ok().or_else(|| text.trim_end_matches('0').strip_suffix('.')?.parse().ok())
    }

    pub fn real(self) -> Option<f64> {
        self.with_decimal_comma().or_else(|| str::from_utf8(self.bare()).ok()?.parse().ok())
    }

    /// The value of a number such as `2,5`.
    pub fn with_decimal_comma(self) -> Option<f64> {
        let (whole, fraction) = str::from_utf8(self.0).ok()?.split_once(',')?;
        format!("{whole}.{fraction}").parse().ok()
    }

    /// Microseconds as nanoseconds, rounded to the nearest, straight from the digits.
    #[inline]
    pub fn micros_as_ns(self) -> Option<i64> {
        self.usual_micros_as_ns().or_else(|| self.any_micros_as_ns())
    }

    /// Up to sixteen digits, and up to three after the point.
    #[inline(always)]
    fn usual_micros_as_ns(self) -> Option<i64> {
        let point = self.0.iter().rev().take(4).position(|byte| *byte == b'.');
        let (whole, fraction) = point.map_or((self.0, &[][..]), |decimals| {
            (&self.0[..self.0.len() - decimals - 1], &self.0[self.0.len() - decimals..])
        });
        let add = |sum: u64, byte: &u8| byte.is_ascii_digit().then(|| sum * 10 + u64::from(byte - b'0'));
        let micros = Some(whole).filter(|whole| (1..=16).contains(&whole.len()))?.iter().try_fold(0, add)?;
        (fraction.iter().try_fold(micros, add)? * [1000, 100, 10, 1][fraction.len()]).try_into().ok()
    }

    #[inline(never)]
    fn any_micros_as_ns(self) -> Option<i64> {
        let (is_negative, text) =
            self.bare().strip_prefix(b"-").map_or((false, self.bare()), |rest| (true, rest));
        let (mut digits, mut exponent, mut has_point, mut has_digit) = (0_u128, 3_i32, false, false);
        for (index, byte) in text.iter().enumerate() {
            match byte {
                // Digits past the thirty-seventh only add magnitude.
                b'0'..=b'9' if digits >= u128::MAX / 100 => exponent += i32::from(!has_point),
                b'0'..=b'9' => {
                    (digits, has_digit) = (digits * 10 + u128::from(byte - b'0'), true);
                    exponent -= i32::from(has_point);
                }
                b'.' | b',' if !has_point => has_point = true,
                b'e' | b'E' => {
                    exponent =
                        exponent.checked_add(str::from_utf8(&text[index + 1..]).ok()?.parse().ok()?)?;
                    break;
                }
                _ => return None,
            }
        }
        let ns = match (exponent, 10_u128.checked_pow(exponent.unsigned_abs())) {
            (0.., scale) => digits.checked_mul(scale?)?,
            (_, Some(scale)) => (digits + scale / 2) / scale,
            (_, None) => 0,
        };
        i64::try_from(ns).ok().filter(|_| has_digit).map(|ns| if is_negative { -ns } else { ns })
    }

    /// Nothing unless it is an object.
    pub fn members(self) -> Vec<(&'a [u8], Raw<'a>)> {
        let mut members = Vec::new();
        let _ = Scanner::new(self.0)
            .object(|scanner, key| scanner.member_value().map(|value| members.push((key, value))));
        members
    }

    pub fn member(self, name: &str) -> Option<Raw<'a>> {
        self.members().into_iter().find(|(key, _)| *key == name.as_bytes()).map(|(_, value)| value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn microseconds_are_converted_exactly() {
        let ns = |text: &str| Raw(text.as_bytes()).micros_as_ns();
        assert_eq!(ns("1773239776677148.251"), Some(1_773_239_776_677_148_251));
        let texts = ["\"12\"", "1e-06", "0.0005", "-1.5E3", "1e99", "N/A", ""];
        assert_eq!(texts.map(ns), [Some(12_000), Some(0), Some(1), Some(-1_500_000), None, None, None]);
    }

    proptest! {
        #[test]
        fn digits_are_counted_as_one_by_one(mut bytes: [u8; 8], digits in 0..9_usize) {
            bytes[..digits].iter_mut().for_each(|byte| *byte = b'0' + *byte % 10);
            prop_assert_eq!(leading_digits(u64::from_le_bytes(bytes)), bytes.iter().take_while(|byte| byte.is_ascii_digit()).count());
        }

        #[test]
        fn the_usual_times_are_read_as_any_would_be(whole: u64, digits in 0..20_u32, rest in prop::collection::vec(prop::sample::select(&b"0189..e-"[..]), 0..6)) {
            let text = [(whole / 10_u64.pow(digits)).to_string().into_bytes(), rest].concat();
            prop_assert_eq!(Raw(&text).micros_as_ns(), Raw(&text).any_micros_as_ns());
        }

        #[test]
        fn valid_json_needs_no_repair_and_every_prefix_is_incomplete(name: String, number: i64, cut: prop::sample::Index) {
            let text = serde_json::json!({"name": name, "list": [number, null, {"x": 1.5}]}).to_string();
            let mut scanner = Scanner::new(text.as_bytes());
            prop_assert_eq!(scanner.value().unwrap().member("name").unwrap().string(), name);
            prop_assert!(!scanner.is_repaired);
            prop_assert_eq!(Scanner::new(&text.as_bytes()[..cut.index(text.len())]).value().err(), Some(Stop::Incomplete));
        }
    }
}
