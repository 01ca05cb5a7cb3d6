//! A name has the same colour in every capture.

pub const PALETTE_SIZE: u8 = 24;

/// The palette entry of a slice name (FNV-1a).
pub fn color_of_name(name: &str) -> u8 {
    let hash =
        name.bytes().fold(0x811c_9dc5_u32, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193));
    ((hash ^ hash >> 16) % u32::from(PALETTE_SIZE)) as u8
}

/// How a frame reached the display. Each has an entry of the palette after those of names, with Perfetto's hue.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum FrameColor {
    OnTime = PALETTE_SIZE as isize,
    Idle,
    Unspecified,
    Queued,
    Dropped,
    System,
    App,
}

const FRAME_COLORS: [Rgb; 7] = [
    [0x4c, 0xaf, 0x6a],
    [0xd5, 0xd9, 0xdf],
    [0xf2, 0xa7, 0xc8],
    [0xc6, 0xe4, 0x7f],
    [0x5a, 0xa9, 0xf0],
    [0xf5, 0xcf, 0x3d],
    [0xf4, 0x6a, 0x5e],
];

/// Such a frame gets a mark, so that colour alone does not have to tell.
pub fn is_of_late_frame(color: u8) -> bool {
    color >= FrameColor::Queued as u8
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
    (0..PALETTE_SIZE).map(color).chain(FRAME_COLORS).collect()
}

fn rgb_from_hsl(hue: f64, saturation: f64, lightness: f64) -> Rgb {
    [0.0, 8.0, 4.0].map(|phase| {
        let sector = (phase + hue / 30.0) % 12.0;
        let swing =
            saturation * lightness.min(1.0 - lightness) * (sector - 3.0).min(9.0 - sector).clamp(-1.0, 1.0);
        (255.0 * (lightness - swing)).round() as u8
    })
}
