//! Ranks that a script merged into one file. Their GPU numbers and flow ids repeat, and only `pid` tells them apart: by
//! a label, as in SGLang's `[TP00-DP01] 410` or `rank1_410`, or by what an earlier reading of the file found.

use super::scanner::Raw;
use crate::names::first_number;
use crate::pid_ranks::{PidRank, PidRanks};
use foldhash::{HashMap, HashSet};
use std::ops::Range;
use tracedock_capture::{CaptureBuilder, GpuId};

/// The position of a rank's label among those of the file.
pub type RankIndex = usize;

#[derive(Default)]
pub struct MergedRanks {
    labels: HashMap<String, RankIndex>,
    /// The first number in each label.
    stated_numbers: Vec<Option<i64>>,
    by_pid: HashMap<Vec<u8>, Option<RankIndex>>,
    by_number: PidRanks,
    gpus: HashMap<(RankIndex, i64), GpuId>,
}

fn label_in(pid: &str) -> Option<Range<usize>> {
    if pid.starts_with('[')
        && let Some(end) = pid.find("] ")
    {
        return Some(0..end + 1);
    }
    let start = pid.to_ascii_lowercase().find("rank")?;
    let from_number = pid[start + "rank".len()..].trim_start_matches([' ', '_', '-', '=', ':']);
    let rest = from_number.trim_start_matches(|c: char| c.is_ascii_digit());
    if rest.len() < from_number.len() { Some(start..pid.len() - rest.len()) } else { None }
}

pub fn without_label(pid: &str) -> String {
    let label = label_in(pid).unwrap_or_default();
    [&pid[..label.start], &pid[label.end..]].concat()
}

impl MergedRanks {
    pub fn new(by_number: PidRanks) -> Self {
        let count = by_number.values().map(|known| known.rank + 1).max().unwrap_or(0);
        Self { stated_numbers: vec![None; count], by_number, ..Self::default() }
    }

    #[inline(always)]
    pub fn numbered(&self, pid: Raw) -> Option<PidRank> {
        if self.by_number.is_empty() { None } else { self.by_number.get(&pid.integer()?).copied() }
    }

    #[inline(always)]
    pub fn rank_of(&mut self, pid: Raw) -> Option<RankIndex> {
        if let Some(known) = self.numbered(pid) {
            return Some(known.rank);
        }
        if pid.0.starts_with(b"\"") { self.look_up(pid) } else { None }
    }

    fn look_up(&mut self, pid: Raw) -> Option<RankIndex> {
        if let Some(rank) = self.by_pid.get(pid.bare()) {
            return *rank;
        }
        let text = pid.string();
        let rank = label_in(&text).map(|label| {
            let label = &text[label];
            *self.labels.entry(label.to_owned()).or_insert_with(|| {
                self.stated_numbers.push(first_number(label));
                self.stated_numbers.len() - 1
            })
        });
        self.by_pid.insert(pid.bare().to_vec(), rank);
        rank
    }

    pub fn gpu(&mut self, builder: &mut CaptureBuilder, rank: RankIndex, number: i64) -> GpuId {
        *self.gpus.entry((rank, number)).or_insert_with(|| builder.add_gpu(number))
    }

    pub fn gpus(&self) -> impl Iterator<Item = (RankIndex, GpuId)> {
        self.gpus.iter().map(|((rank, _), gpu)| (*rank, *gpu))
    }

    /// The number of each rank. Where the labels' own numbers repeat, as along several axes of parallelism, ranks
    /// count in the file's order.
    pub fn numbers(&self) -> Vec<i64> {
        let stated: Vec<_> = self.stated_numbers.iter().flatten().copied().collect();
        let count = self.stated_numbers.len();
        if stated.iter().collect::<HashSet<_>>().len() == count {
            stated
        } else {
            (0..count as i64).collect()
        }
    }

    pub fn known_rank_of(&self, pid: &[u8]) -> Option<RankIndex> {
        self.numbered(Raw(pid)).map(|known| known.rank).or_else(|| *self.by_pid.get(pid)?)
    }
}
