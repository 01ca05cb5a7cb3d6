//! A name has the same colour in every capture.

pub const PALETTE_SIZE: u8 = 24;

/// The palette entry of a slice name (FNV-1a).
pub fn color_of_name(name: &str) -> u8 {
    let hash =
        name.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    ((hash ^ hash >> 16) % u32::from(PALETTE_SIZE)) as u8
}

pub type Rgb = [u8; 3];

/// Text on any colour of the palette.
pub const SLICE_TEXT: Rgb = [0x0b, 0x0e, 0x13];

pub fn palette(is_dark: bool) -> Vec<Rgb> {
    let color = |index: u8| {
        let hue = f64::from(index) * 360.0 / f64::from(PALETTE_SIZE);
        let shade = f64::from(index % 2);
        // Blues look darker than other hues of one lightness.
        let lift = 0.07 * shade + 0.09 * (hue - 250.0).to_radians().cos().max(0.0);
        if is_dark { rgb_from_hsl(hue, 0.42, 0.56 + lift) } else { rgb_from_hsl(hue, 0.56, 0.63 + lift) }
    };
    (0..PALETTE_SIZE).map(color).collect()
}

fn rgb_from_hsl(hue: f64, saturation: f64, lightness: f64) -> Rgb {
    [0.0, 8.0, 4.0].map(|phase| {
        let sector = (phase + hue / 30.0) % 12.0;
        let swing =
            saturation * lightness.min(1.0 - lightness) * (sector - 3.0).min(9.0 - sector).clamp(-1.0, 1.0);
        (255.0 * (lightness - swing)).round() as u8
    })
}
