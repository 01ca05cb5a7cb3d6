//! Names, categories and argument keys, each stored once.

use crate::progress::Counts;
use hashbrown::HashTable;
use serde::{Deserialize, Serialize};
use std::hash::BuildHasher;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use tracedock_store::{IndexError, Result};
use tracedock_store::{Segment, SegmentWriter};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StringId(NonZeroU32);

impl StringId {
    /// As a table holds it: 0 for none.
    #[inline]
    pub fn to_cell(id: Option<Self>) -> i64 {
        id.map_or(0, |id| id.0.get().into())
    }

    #[inline]
    pub fn from_cell(cell: i64) -> Option<Self> {
        NonZeroU32::new(cell as u32).map(Self)
    }

    #[inline]
    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }

    fn from_index(index: usize) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index as u32))
    }
}

pub struct Interner {
    text: String,
    /// String `i` lies between entries `i` and `i + 1`.
    edges: Vec<usize>,
    ids: HashTable<StringId>,
    hasher: foldhash::fast::RandomState,
    pub counts: Arc<Counts>,
    pub max_bytes: usize,
    /// How many were longer than that.
    pub cut: u64,
}

impl Default for Interner {
    fn default() -> Self {
        Self {
            text: String::new(),
            edges: vec![0],
            ids: HashTable::new(),
            hasher: Default::default(),
            counts: Arc::default(),
            max_bytes: usize::MAX,
            cut: 0,
        }
    }
}

impl Interner {
    pub fn get(&self, id: StringId) -> &str {
        &self.text[self.edges[id.index()]..self.edges[id.index() + 1]]
    }

    /// Bytes that are not UTF-8 become U+FFFD.
    #[inline]
    pub fn intern(&mut self, bytes: &[u8]) -> StringId {
        let hash = self.hasher.hash_one(bytes);
        let Self { text, edges, ids, .. } = self;
        let stored = |id: &StringId| &text.as_bytes()[edges[id.index()]..edges[id.index() + 1]];
        ids.find(hash, |id| stored(id) == bytes).copied().unwrap_or_else(|| self.insert(hash, bytes))
    }

    fn insert(&mut self, hash: u64, bytes: &[u8]) -> StringId {
        let Ok(new) = str::from_utf8(bytes) else {
            return self.intern(String::from_utf8_lossy(bytes).as_bytes());
        };
        if new.len() > self.max_bytes {
            self.cut += 1;
            return self.intern(&bytes[..new.floor_char_boundary(self.max_bytes)]);
        }
        self.counts.names.fetch_add(1, Relaxed);
        let Self { text, edges, ids, hasher, .. } = self;
        let id = StringId::from_index(edges.len() - 1);
        text.push_str(new);
        edges.push(text.len());
        ids.insert_unique(hash, id, |id| {
            hasher.hash_one(&text.as_bytes()[edges[id.index()]..edges[id.index() + 1]])
        });
        id
    }

    pub fn write(&self, segment: &mut SegmentWriter) -> StringsRef {
        let text = segment.append(self.text.as_bytes());
        let edges = segment.position();
        for edge in &self.edges {
            segment.append(&(text + *edge as u64).to_le_bytes());
        }
        StringsRef { edges, count: self.edges.len() - 1 }
    }
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct StringsRef {
    edges: u64,
    count: usize,
}

impl StringsRef {
    pub fn ids(self) -> impl Iterator<Item = StringId> {
        (0..self.count).map(StringId::from_index)
    }

    pub fn get(self, segment: &Segment, id: StringId) -> Result<&str> {
        let entry = self.edges + 8 * id.index() as u64;
        let (start, end) = (segment.word(entry)?, segment.word(entry + 8)?);
        let bytes = segment.bytes(start, end.wrapping_sub(start) as usize)?;
        str::from_utf8(bytes).map_err(|_| IndexError::Damaged("a string is not UTF-8"))
    }
}
