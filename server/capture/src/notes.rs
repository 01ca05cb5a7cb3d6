//! What a file says in words about a draw or dispatch. Each note points at the one before it, so that a sample's
//! notes may come at any time and none stays in memory.

use tracedock_shared::varint;
use tracedock_store::{IndexError, Result, Segment, SegmentWriter};

const CUT: IndexError = IndexError::Damaged("a note is cut off");

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NoteKind {
    /// Describes the launch, as its grid does.
    Fact,
    /// What the profiler recommends.
    Advice,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Note {
    pub kind: NoteKind,
    pub title: String,
    pub text: String,
}

/// Where the last note of a sample is. The default is none.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct LastNote(pub i64);

impl LastNote {
    pub fn append(&mut self, note: &Note, segment: &mut SegmentWriter) {
        let mut record = Vec::new();
        varint::write(&mut record, self.0 as u64);
        varint::write(&mut record, note.kind as u64);
        varint::write_bytes(&mut record, note.title.as_bytes());
        record.extend(note.text.as_bytes());
        self.0 = segment.append_with(|out| varint::write_bytes(out, &record)) as i64 + 1;
    }

    /// In the order in which they were added.
    pub fn read_all(self, segment: &Segment) -> Result<Vec<Note>> {
        let mut notes = Vec::new();
        let mut next = self.0 as u64;
        while next > 0 {
            let mut record = segment.prefixed_bytes(next - 1)?;
            next = varint::read(&mut record).ok_or(CUT)?;
            let is_advice = varint::read(&mut record).ok_or(CUT)? == NoteKind::Advice as u64;
            let title = varint::read_bytes(&mut record).ok_or(CUT)?;
            notes.push(Note {
                kind: if is_advice { NoteKind::Advice } else { NoteKind::Fact },
                title: String::from_utf8_lossy(title).into_owned(),
                text: String::from_utf8_lossy(record).into_owned(),
            });
        }
        notes.reverse();
        Ok(notes)
    }
}
