//! Base-128 integers, as in protobuf. Tiles, packed arguments and Perfetto traces all use them.

#[inline]
pub fn write(out: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        out.push(value as u8 | 0x80);
        value >>= 7;
    }
    out.push(value as u8);
}

/// Takes one integer off the front of `input`. `None` if it is cut off or longer than ten bytes.
#[inline(always)]
pub fn read(input: &mut &[u8]) -> Option<u64> {
    let (&first, rest) = input.split_first()?;
    if first < 0x80 {
        *input = rest;
        return Some(first.into());
    }
    if let Some(word) = input.first_chunk().map(|word| u64::from_le_bytes(*word))
        && let stops @ 1.. = !word & 0x8080_8080_8080_8080
    {
        *input = &input[stops.trailing_zeros() as usize / 8 + 1..];
        // Closes the gaps between groups of 7 bits, then of 14, then of 28.
        let bits = word & (stops ^ (stops - 1));
        let bits = bits & 0x007f_007f_007f_007f | (bits & 0x7f00_7f00_7f00_7f00) >> 1;
        let bits = bits & 0x0000_3fff_0000_3fff | (bits & 0x3fff_0000_3fff_0000) >> 2;
        return Some(bits & 0x0fff_ffff | (bits >> 32) << 28);
    }
    let mut value = u64::from(first & 0x7f);
    for (index, &byte) in rest.iter().take(9).enumerate() {
        value |= u64::from(byte & 0x7f) << (7 * (index + 1));
        if byte < 0x80 {
            *input = &rest[index + 1..];
            return Some(value);
        }
    }
    None
}

/// Zigzag coding, which keeps small negative numbers short.
#[inline]
pub fn write_signed(out: &mut Vec<u8>, value: i64) {
    write(out, ((value << 1) ^ (value >> 63)) as u64);
}

pub fn read_signed(input: &mut &[u8]) -> Option<i64> {
    read(input).map(|coded| (coded >> 1) as i64 ^ -((coded & 1) as i64))
}

#[inline]
pub fn write_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    write(out, bytes.len() as u64);
    out.extend_from_slice(bytes);
}

/// Takes a length and that many bytes off the front of `input`.
#[inline(always)]
pub fn read_bytes<'a>(input: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = usize::try_from(read(input)?).ok()?;
    input.split_off(..length)
}

pub fn read_array<const N: usize>(input: &mut &[u8]) -> Option<[u8; N]> {
    input.split_off(..N)?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn padded_forms_are_read_and_cut_ones_are_not() {
        assert_eq!(read(&mut &[0x85, 0x80, 0x80, 0x00][..]), Some(5));
        assert_eq!(read(&mut &[0x85, 0x80][..]), None);
        assert_eq!(read(&mut &[0xff; 11][..]), None);
    }

    proptest! {
        #[test]
        fn reading_a_word_at_once_gives_what_was_written(value: u64, shift in 0..64, after: [u8; 8]) {
            let mut bytes = Vec::new();
            write(&mut bytes, value >> shift);
            bytes.extend(after);
            let mut rest = &bytes[..];
            prop_assert_eq!((read(&mut rest), rest), (Some(value >> shift), &after[..]));
        }

        #[test]
        fn integers_round_trip(unsigned: u64, signed: i64) {
            let mut bytes = Vec::new();
            write(&mut bytes, unsigned);
            write_signed(&mut bytes, signed);
            let mut input = &bytes[..];
            prop_assert_eq!((read(&mut input), read_signed(&mut input)), (Some(unsigned), Some(signed)));
            prop_assert!(input.is_empty());
        }
    }
}
