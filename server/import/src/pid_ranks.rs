//! Ranks that a script merged into one JSON trace with no label: it added an offset to each `pid`, or nothing at all.
//! PyTorch traces one process, so several that launch work under the same ids, or GPUs whose `pid` is not their
//! number, give the merge away. That shows only at the file's end, so the file is then read again.

use foldhash::HashMap;
use tracedock_capture::{CaptureBuilder, IssueKind};

const MIXED_RANKS: IssueKind = IssueKind::warning(
    "mixed_ranks",
    "The file holds several processes whose launches have the same ids, and whose GPUs cannot be told apart",
);
/// A process's first launches are remembered, and after those a sample.
const REMEMBERED_LAUNCHES: u64 = 4096;
const SAMPLED_ID_STEP: i64 = 256;

#[derive(Debug, Clone, Copy)]
pub struct PidRank {
    /// Ranks count in the order of their processes' `pid`.
    pub rank: usize,
    /// For a GPU's `pid`, the number that its rank knows it by.
    pub device: Option<i64>,
}

pub type PidRanks = HashMap<i64, PidRank>;

/// Where in the file the launches or the work of one `pid` lie.
struct Extent {
    pid: i64,
    first: u64,
    last: u64,
    count: u64,
    device: Option<i64>,
}

#[derive(Default)]
struct Extents {
    list: Vec<Extent>,
    by_pid: HashMap<i64, usize>,
}

impl Extents {
    fn see(&mut self, pid: i64, position: u64, device: impl FnOnce() -> Option<i64>) -> &Extent {
        let index = *self.by_pid.entry(pid).or_insert_with(|| {
            self.list.push(Extent { pid, first: position, last: position, count: 0, device: device() });
            self.list.len() - 1
        });
        let extent = &mut self.list[index];
        extent.last = position;
        extent.count += 1;
        extent
    }
}

#[derive(Default)]
pub struct MergeSigns {
    position: u64,
    processes: Extents,
    gpus: Extents,
    pid_of_launch: HashMap<i64, i64>,
    has_repeated_ids: bool,
}

impl MergeSigns {
    #[inline]
    pub fn see_launch(&mut self, pid: i64, id: i64) {
        self.position += 1;
        let count = self.processes.see(pid, self.position, || None).count;
        if self.processes.list.len() > 1 {
            self.has_repeated_ids |= self.pid_of_launch.get(&id).is_some_and(|known| *known != pid);
        }
        if !self.has_repeated_ids && id != 0 && (count <= REMEMBERED_LAUNCHES || id % SAMPLED_ID_STEP == 0) {
            self.pid_of_launch.insert(id, pid);
        }
    }

    #[inline]
    pub fn see_work(&mut self, pid: i64, device: impl FnOnce() -> Option<i64>) {
        self.position += 1;
        self.gpus.see(pid, self.position, device);
    }

    /// `None` for a file that is not merged, or whose GPUs cannot be given to its processes.
    pub fn finish(self, builder: &mut CaptureBuilder) -> Option<PidRanks> {
        if self.gpus.list.is_empty() {
            return None;
        }
        let has_repeated_ids = self.has_repeated_ids;
        let ranks = self.ranks();
        if ranks.is_none() && has_repeated_ids {
            builder.issue(MIXED_RANKS);
        }
        ranks
    }

    fn ranks(self) -> Option<PidRanks> {
        let mut processes = self.processes.list;
        let mut gpus = self.gpus.list;
        let is_interleaved = processes.windows(2).any(|pair| pair[1].first < pair[0].last);
        let has_offsets = gpus.iter().any(|gpu| gpu.device.is_some_and(|device| device != gpu.pid));
        if processes.len() < 2 || !(self.has_repeated_ids || (has_offsets && !is_interleaved)) {
            return None;
        }
        let owners: Vec<_> = if gpus.len() == processes.len() {
            // Where the events were sorted by time, only the order of the numbers is left to go by.
            if is_interleaved {
                processes.sort_by_key(|process| process.pid);
                gpus.sort_by_key(|gpu| gpu.pid);
            }
            processes.iter().collect()
        } else if is_interleaved {
            return None;
        } else {
            gpus.iter().map(|gpu| process_beside(gpu, &processes)).collect::<Option<_>>()?
        };
        let mut pids: Vec<_> = processes.iter().map(|process| process.pid).collect();
        pids.sort_unstable();
        let rank_of = |process: &Extent| pids.partition_point(|pid| *pid < process.pid);
        let mut ranks = PidRanks::default();
        for process in &processes {
            ranks.insert(process.pid, PidRank { rank: rank_of(process), device: None });
        }
        for (gpu, owner) in gpus.iter().zip(owners) {
            let rank = rank_of(owner);
            // A process may have the `pid` of a GPU, but not of another rank's.
            if ranks
                .insert(gpu.pid, PidRank { rank, device: gpu.device })
                .is_some_and(|other| other.rank != rank)
            {
                return None;
            }
        }
        Some(ranks)
    }
}

/// The process in whose part of the file all of the GPU's work lies.
fn process_beside<'a>(gpu: &Extent, processes: &'a [Extent]) -> Option<&'a Extent> {
    let index = processes.partition_point(|process| process.first <= gpu.last).saturating_sub(1);
    if index > 0 && gpu.first < processes[index - 1].last { None } else { processes.get(index) }
}
