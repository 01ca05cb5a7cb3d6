//! Bounds on what one upload may cost.

use crate::error::{Error, Result};
use serde::{Deserialize, Serialize};
use std::io::{self, Read};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use tracedock_capture::Counts;

/// So little is harmless at any ratio.
const RATIO_APPLIES_FROM: u64 = 64 << 20;

/// The first six refuse the capture. The others cost it one record, with an issue that names the flag.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Limits {
    /// Summed over all layers of compression.
    pub unpacked_mb: u64,
    pub unpacked_ratio: u64,
    pub archive_members: u64,
    pub archive_depth: u64,
    pub tracks: u64,
    pub names: u64,
    /// Of JSON and of Perfetto's annotations.
    pub nesting: u64,
    /// One value of a JSON trace, or one event or entry of an XPlane.
    pub event_mb: u64,
    /// A name, a line of a log, or a row of a table.
    pub text_kb: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            unpacked_mb: 524_288,
            unpacked_ratio: 1000,
            archive_members: 100_000,
            archive_depth: 8,
            tracks: 2_000_000,
            names: 20_000_000,
            nesting: 128,
            event_mb: 256,
            text_kb: 1024,
        }
    }
}

impl Limits {
    /// Both are read by recursion, and the stack holds this much.
    pub const HIGHEST_ARCHIVE_DEPTH: u64 = 64;
    pub const HIGHEST_NESTING: u64 = 512;

    /// For a capture that was admitted once, and so must open again whatever the limits have become.
    pub fn without_refusals(self) -> Self {
        let [unpacked_mb, unpacked_ratio, archive_members, tracks, names] = [u64::MAX; 5];
        let archive_depth = Self::HIGHEST_ARCHIVE_DEPTH;
        Self { unpacked_mb, unpacked_ratio, archive_members, archive_depth, tracks, names, ..self }
    }

    pub(crate) fn levels(self) -> usize {
        self.nesting.min(Self::HIGHEST_NESTING) as usize
    }

    pub(crate) fn event_bytes(self) -> usize {
        self.event_mb.saturating_mul(1 << 20) as usize
    }

    pub(crate) fn text_bytes(self) -> usize {
        self.text_kb.saturating_mul(1 << 10) as usize
    }

    pub(crate) fn too_deep(self) -> String {
        format!("the limit is {} levels (--max-nesting)", self.levels())
    }

    pub(crate) fn too_long(self) -> String {
        format!("the limit is {} KB (--max-text-kb)", self.text_kb)
    }
}

/// What an import has used. Once that is too much, each of its streams ends.
#[derive(Default)]
pub struct Budget {
    pub limits: Limits,
    counts: Arc<Counts>,
    upload_bytes: AtomicU64,
    unpacked_bytes: AtomicU64,
    members: AtomicU64,
    depth: AtomicU64,
    /// Kept, since a ratio may sink again.
    passed: OnceLock<(String, &'static str)>,
}

impl Budget {
    pub fn new(limits: Limits, counts: Arc<Counts>) -> Self {
        Self { limits, counts, ..Self::default() }
    }

    pub fn add_upload_bytes(&self, bytes: u64) {
        self.upload_bytes.fetch_add(bytes, Relaxed);
    }

    pub fn add_member(&self) -> Result<()> {
        self.members.fetch_add(1, Relaxed);
        self.check()
    }

    pub fn enter(&self, depth: u64) -> Result<()> {
        self.depth.fetch_max(depth, Relaxed);
        self.check()
    }

    pub fn check(&self) -> Result<()> {
        self.check_with_pending(0, 0)
    }

    /// Also counts the tracks and names that an importer holds, and has not yet added.
    pub fn check_with_pending(&self, tracks: u64, names: u64) -> Result<()> {
        let (limits, unpacked) = (self.limits, self.unpacked_bytes.load(Relaxed));
        let ratio =
            if unpacked > RATIO_APPLIES_FROM { unpacked / self.upload_bytes.load(Relaxed).max(1) } else { 0 };
        let depth = limits.archive_depth.min(Limits::HIGHEST_ARCHIVE_DEPTH);
        let uses = [
            (unpacked.div_ceil(1 << 20), limits.unpacked_mb, "MB when unpacked", "--max-unpacked-mb"),
            (ratio, limits.unpacked_ratio, "times its own size when unpacked", "--max-unpacked-ratio"),
            (self.members.load(Relaxed), limits.archive_members, "files", "--max-archive-members"),
            (self.depth.load(Relaxed), depth, "layers of archives and compression", "--max-archive-depth"),
            (self.counts.tracks.load(Relaxed) + tracks, limits.tracks, "tracks", "--max-tracks"),
            (self.counts.names.load(Relaxed) + names, limits.names, "distinct names", "--max-names"),
        ];
        if let Some((_, limit, unit, flag)) = uses.into_iter().find(|(used, limit, ..)| used > limit) {
            self.passed.get_or_init(|| (format!("{limit} {unit}"), flag));
        }
        self.passed.get().cloned().map_or(Ok(()), |(limit, flag)| Err(Error::PastLimit { limit, flag }))
    }

    /// Counts what a decompressor gives.
    pub fn unpacking<R: Read>(&self, source: R) -> impl Read {
        Charged { source, budget: self, account: Some(&self.unpacked_bytes) }
    }

    /// A pipe's size is only known by reading it.
    pub fn reading<R: Read>(&self, source: R, is_pipe: bool) -> impl Read {
        Charged { source, budget: self, account: is_pipe.then_some(&self.upload_bytes) }
    }
}

struct Charged<'a, R> {
    source: R,
    budget: &'a Budget,
    account: Option<&'a AtomicU64>,
}

impl<R: Read> Read for Charged<'_, R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.budget.check().map_err(io::Error::other)?;
        let length = self.source.read(out)?;
        self.account.map(|account| account.fetch_add(length as u64, Relaxed));
        Ok(length)
    }
}
