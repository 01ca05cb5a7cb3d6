//! Radeon GPU Profiler files, in both containers, and the log of the panel that records them.

mod chunked;
mod panel_line;
mod panel_log;
mod profile;
mod rdf;

pub use chunked::import as import_chunked;
pub use panel_line::is_log;
pub use panel_log::import as import_log;
pub use rdf::import as import_rdf;

const FORMAT: &str = "rgp";

/// Little-endian fields. One that lies past the end reads as 0.
#[derive(Clone, Copy)]
struct Fields<'a>(&'a [u8]);

impl<'a> Fields<'a> {
    fn from(self, at: usize) -> &'a [u8] {
        self.0.get(at..).unwrap_or_default()
    }

    fn array<const N: usize>(self, at: usize) -> [u8; N] {
        self.from(at).first_chunk().copied().unwrap_or([0; N])
    }

    fn u8(self, at: usize) -> u8 {
        self.array::<1>(at)[0]
    }

    fn u32(self, at: usize) -> u32 {
        u32::from_le_bytes(self.array(at))
    }

    fn u64(self, at: usize) -> u64 {
        u64::from_le_bytes(self.array(at))
    }

    fn text(self, at: usize, length: usize) -> String {
        let bytes: Vec<_> =
            self.from(at).iter().copied().take(length).take_while(|byte| *byte != 0).collect();
        String::from_utf8_lossy(&bytes).trim().to_owned()
    }
}
