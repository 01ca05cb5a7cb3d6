//! The members of a zip archive that a later one of the same name hides. The `zip` crate lists only the last.

use foldhash::HashMap;
use std::io::{self, Read, Seek, SeekFrom};

const DIRECTORY_RECORD: &[u8] = b"PK\x01\x02";
const STORED: u64 = 0;
const DEFLATED: u64 = 8;
const ENCRYPTED: u64 = 1;
/// Stands for a number that only the 64-bit extension holds.
const IN_EXTENSION: u64 = u32::MAX as u64;

pub struct HiddenMember {
    pub name: Vec<u8>,
    /// Counts those of its name from 1.
    pub number: usize,
    pub size: u64,
    pub checksum: u32,
    flags: u64,
    method: u64,
    packed_size: u64,
    header_start: u64,
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |sum, byte| sum << 8 | u64::from(*byte))
}

pub fn hidden_members(file: &mut (impl Read + Seek), directory_start: u64) -> io::Result<Vec<HiddenMember>> {
    let mut hidden = Vec::new();
    let mut last_of_name = HashMap::<Vec<u8>, HiddenMember>::default();
    let mut record = [0; 46];
    file.seek(SeekFrom::Start(directory_start))?;
    while file.read_exact(&mut record).is_ok() && record.starts_with(DIRECTORY_RECORD) {
        let field = |start: usize, length: usize| little_endian(&record[start..start + length]);
        let mut name = vec![0; field(28, 2) as usize];
        file.read_exact(&mut name)?;
        file.seek_relative((field(30, 2) + field(32, 2)) as i64)?;
        let member = HiddenMember {
            name: name.clone(),
            number: last_of_name.get(&name).map_or(1, |earlier| earlier.number + 1),
            size: field(24, 4),
            checksum: field(16, 4) as u32,
            flags: field(8, 2),
            method: field(10, 2),
            packed_size: field(20, 4),
            header_start: field(42, 4),
        };
        hidden.extend(last_of_name.insert(name, member));
    }
    hidden.retain(|member| !member.name.ends_with(b"/"));
    Ok(hidden)
}

impl HiddenMember {
    /// `None` if it is packed in an unusual way, or cannot be found.
    pub fn open<'a>(
        &self,
        file: &'a mut (impl Read + Seek + Send),
        archive_start: u64,
    ) -> Option<Box<dyn Read + Send + 'a>> {
        if self.flags & ENCRYPTED != 0 || [self.packed_size, self.header_start].contains(&IN_EXTENSION) {
            return None;
        }
        let mut header = [0; 30];
        file.seek(SeekFrom::Start(archive_start + self.header_start)).ok()?;
        file.read_exact(&mut header).ok()?;
        file.seek_relative((little_endian(&header[26..28]) + little_endian(&header[28..30])) as i64).ok()?;
        let packed = file.take(self.packed_size);
        match self.method {
            STORED => Some(Box::new(packed)),
            DEFLATED => Some(Box::new(flate2::read::DeflateDecoder::new(packed))),
            _ => None,
        }
    }
}
