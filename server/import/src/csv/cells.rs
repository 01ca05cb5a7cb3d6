//! Splits text into cells.

use csv::ByteRecord;
use std::borrow::Cow;
use std::io::Read;

pub fn reader<R: Read>(source: R, delimiter: u8) -> csv::Reader<R> {
    csv::ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(source)
}

/// Trimmed. What is not UTF-8 comes from Windows, which writes `µ` as one byte.
pub fn cells_of(record: &ByteRecord) -> impl Iterator<Item = Cow<'_, str>> {
    record.iter().map(|cell| match str::from_utf8(cell) {
        Ok(text) => text.trim().into(),
        Err(_) => encoding_rs::WINDOWS_1252.decode_without_bom_handling(cell.trim_ascii()).0,
    })
}
