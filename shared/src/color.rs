//! A name has the same colour in every capture.

pub const PALETTE_SIZE: u8 = 24;

/// The palette entry of a slice name (FNV-1a).
pub fn color_of_name(name: &str) -> u8 {
    let hash =
        name.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    ((hash ^ hash >> 16) % u32::from(PALETTE_SIZE)) as u8
}
