//! The steps of each rank, with their times.

use serde::{Deserialize, Serialize};
use tracedock_capture::{ProcessId, Role, Slice, SourceId, TrackId};

/// What some GPU work adds up to.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Totals {
    pub count: i64,
    /// A sum, so work on two queues at once counts twice.
    pub gpu_dur: i64,
    /// The collectives' part of that.
    pub comm_dur: i64,
}

impl Totals {
    pub(crate) fn add(&mut self, work: &Slice) {
        self.count += 1;
        self.gpu_dur = self.gpu_dur.saturating_add(work.dur);
        if work.role == Role::Collective {
            self.comm_dur = self.comm_dur.saturating_add(work.dur);
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Step {
    /// The marker, or the call or kernel that begins the step. `None` where the whole capture is the step.
    pub slice_id: Option<u64>,
    pub ts: i64,
    /// The marker's, or the time until the next step begins.
    pub dur: i64,
    /// The end of the marker or of the last GPU work that the step launched, whichever is later.
    pub end: i64,
    /// From the step's start or the previous step's end, whichever is later, to `end`.
    pub wall_dur: i64,
    /// What it launched.
    pub work: Totals,
    /// Steps that run the same kernels have the same kind. A rank's kinds are numbered as they first come.
    pub kind: i64,
}

/// One process of a job, with the GPUs that it uses.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Rank {
    /// As the file states it, or else by the order of the files. A process that runs alone has none.
    pub number: Option<i64>,
    pub source: SourceId,
    pub process: Option<ProcessId>,
    /// The track that holds its steps.
    pub track: Option<TrackId>,
    /// One of its queues.
    pub queue: Option<TrackId>,
    /// What begins from here on belongs to no step.
    pub(crate) limit: i64,
    /// All of its work, within the steps or not.
    pub work: Totals,
    /// Whether most of that work has its launch.
    pub is_linked: bool,
    /// For a straggler, how much longer than the usual rank it takes in a usual step, or in all if there are no steps.
    pub delay: Option<i64>,
    /// They are stored as a table.
    #[serde(skip)]
    pub steps: Vec<Step>,
}

impl Rank {
    /// The step in which something starts. A pause between two markers belongs to the step before it.
    pub fn step_at(&self, ts: i64) -> Option<usize> {
        if ts >= self.limit {
            return None;
        }
        self.steps.partition_point(|step| step.ts <= ts).checked_sub(1)
    }

    /// Work that was launched before the recording is the end of the step before the first.
    pub(crate) fn set_wall_times(&mut self, leftover_end: Option<i64>) {
        let mut previous_end = leftover_end.unwrap_or(i64::MIN);
        for step in &mut self.steps {
            step.wall_dur = (step.end - step.ts.max(previous_end)).max(0);
            previous_end = previous_end.max(step.end);
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Steps {
    /// What the program repeats. `None` if it repeats nothing.
    pub name: Option<String>,
    /// Whether each step is a range. Otherwise a step lasts from one call or kernel to the next of its name.
    pub is_marked: bool,
    pub is_frames: bool,
    /// In the order of their numbers.
    pub ranks: Vec<Rank>,
    pub(crate) rank_of_track: Vec<Option<u32>>,
}

impl Steps {
    /// An index into `ranks`. The tracks that `derive` adds have none.
    pub fn rank_of(&self, track: TrackId) -> Option<usize> {
        Some((*self.rank_of_track.get(track.index())?)? as usize)
    }
}
