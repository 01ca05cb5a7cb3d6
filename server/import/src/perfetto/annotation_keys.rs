//! The keys under which debug annotations are stored as arguments.

pub const PREFIX: &[u8] = b"debug.";

pub fn escaped(name: &[u8]) -> impl Iterator<Item = u8> {
    name.iter().map(|byte| if matches!(byte, b'.' | b'[' | b']') { b'_' } else { *byte })
}

pub fn key_of(name: &[u8]) -> Vec<u8> {
    PREFIX.iter().copied().chain(escaped(name)).collect()
}
