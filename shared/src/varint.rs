//! Base-128 integers, as in protobuf. Tiles, packed arguments and Perfetto traces all use them.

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
pub fn write_signed(out: &mut Vec<u8>, value: i64) {
    write(out, ((value << 1) ^ (value >> 63)) as u64);
}

pub fn read_signed(input: &mut &[u8]) -> Option<i64> {
    read(input).map(|coded| (coded >> 1) as i64 ^ -((coded & 1) as i64))
}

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
