//! How the results are kept in the index: what can be large as tables, and the rest in the manifest.

use crate::activity::Activity;
use crate::collectives::Collective;
use crate::dispatches::Dispatch;
use crate::draws::Draw;
use crate::frames::{Frame, FrameThread};
use crate::gaps::GapNames;
use crate::impossible_times::{Impossibility, ImpossibleTime};
use crate::kernels::{DispatchSlice, Kernel};
use crate::knowledge::Peaks;
use crate::memory::{Allocation, MemorySummary};
use crate::operators::{CategoryTotal, KernelName, OperatorCall, OperatorGroup};
use crate::replay::{Gain, PathSegment, PathStretch, PathTotal};
use crate::rows::Rows;
use crate::steps::{Rank, Step, Steps, Totals};
use serde::{Deserialize, Serialize};
use tracedock_capture::{Capture, Extension, GpuId, IndexError, Result};
use tracedock_store::TableRef;

const STEP_COLUMNS: usize = 10;

/// A GPU that the capture has something of. Devices that a process merely saw are not among them.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Device {
    pub gpu: GpuId,
    /// The number of the one rank that uses it.
    pub rank: Option<i64>,
    /// `None` if it did no work.
    pub activity: Option<Activity>,
    /// The work at the start that was launched before the recording began. `activity` leaves it out.
    pub leftover: Option<Activity>,
    /// `None` for a model that is not known.
    pub peaks: Option<Peaks>,
}

/// Where the tables of a diagnosis are.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Tables {
    pub operator_calls: TableRef,
    pub operator_groups: TableRef,
    pub kernel_names: TableRef,
    pub category_totals: TableRef,
    pub collectives: TableRef,
    pub allocations: TableRef,
    pub memory_summaries: TableRef,
    pub path: TableRef,
    pub path_stretches: TableRef,
    pub path_totals: TableRef,
    pub gains: TableRef,
    pub roofline: TableRef,
    pub dispatch_slices: TableRef,
    pub kernels: TableRef,
    pub draws: TableRef,
    pub frames: TableRef,
    pub frame_threads: TableRef,
}

macro_rules! readers {
    ($($row:ty: $table:ident,)*) => {
        impl Derived {$(
            pub fn $table(&self, capture: &Capture) -> Rows<$row> {
                Rows::new(capture.table::<{ <$row>::COLUMNS }>(self.tables.$table))
            }
        )*}
    };
}

readers! {
    OperatorCall: operator_calls,
    OperatorGroup: operator_groups,
    KernelName: kernel_names,
    CategoryTotal: category_totals,
    Collective: collectives,
    Allocation: allocations,
    MemorySummary: memory_summaries,
    PathSegment: path,
    PathStretch: path_stretches,
    PathTotal: path_totals,
    Gain: gains,
    Dispatch: roofline,
    DispatchSlice: dispatch_slices,
    Kernel: kernels,
    Draw: draws,
    Frame: frames,
    FrameThread: frame_threads,
}

/// What is small enough to be read at once.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Derived {
    pub devices: Vec<Device>,
    /// What could be the step, the likeliest first.
    pub step_candidates: Vec<String>,
    pub gap_names: GapNames,
    /// Its ranks lack their steps, which are in the table.
    steps: Steps,
    step_table: TableRef,
    impossible_time_table: TableRef,
    tables: Tables,
}

impl Derived {
    pub(crate) fn new(
        devices: Vec<Device>,
        step_candidates: Vec<String>,
        gap_names: GapNames,
        steps: Steps,
        tables: Tables,
    ) -> Self {
        Self { devices, step_candidates, gap_names, steps, tables, ..Self::default() }
    }

    pub(crate) fn encode(
        mut self,
        impossible_times: &[ImpossibleTime],
        allocations: TableRef,
        extension: &mut Extension,
    ) -> Result<Vec<u8>> {
        let rows = (0..)
            .zip(&self.steps.ranks)
            .flat_map(|(index, rank)| rank.steps.iter().map(move |step| row_of(index, step)));
        self.step_table = extension.add_table(rows);
        self.tables.allocations = allocations;
        self.impossible_time_table = extension.add_table(impossible_times.iter().map(|time| {
            let other_slice_id = time.other_slice_id.map_or(-1, u64::cast_signed);
            [time.slice_id.cast_signed(), time.cause as i64, time.is_certain.into(), other_slice_id]
        }));
        Ok(postcard::to_stdvec(&self).map_err(std::io::Error::other)?)
    }

    /// Empty for an index that holds a query's result rather than a capture.
    pub fn of(capture: &Capture) -> Result<Self> {
        match &capture.manifest().derived[..] {
            [] => Ok(Self::default()),
            bytes => postcard::from_bytes(bytes)
                .map_err(|_| IndexError::Damaged("the derived tables cannot be read")),
        }
    }

    /// Whether kernels ran one at a time under counters, so that the time between them says nothing of the program.
    pub fn is_serialised(&self, capture: &Capture) -> Result<bool> {
        for kernel in self.kernels(capture).iter() {
            if kernel?.slice_id.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn step_name(&self) -> Option<&str> {
        self.steps.name.as_deref()
    }

    pub fn step_count(&self) -> u64 {
        self.step_table.rows
    }

    /// Without their steps.
    pub fn ranks(&self) -> &[Rank] {
        &self.steps.ranks
    }

    /// As `Steps::rank_of`.
    pub fn rank_of(&self, track: tracedock_capture::TrackId) -> Option<usize> {
        self.steps.rank_of(track)
    }

    pub fn rank_count(&self) -> u64 {
        self.steps.ranks.len() as u64
    }
}

fn row_of(rank: i64, step: &Step) -> [i64; STEP_COLUMNS] {
    let slice_id = step.slice_id.map_or(-1, u64::cast_signed);
    let Totals { count, gpu_dur, comm_dur } = step.work;
    [rank, slice_id, step.ts, step.dur, step.end, step.wall_dur, count, gpu_dur, comm_dur, step.kind]
}

impl ImpossibleTime {
    pub fn all_of(capture: &Capture) -> Result<Vec<Self>> {
        let mut table = capture.table::<4>(Derived::of(capture)?.impossible_time_table);
        let mut times = Vec::new();
        for row in 0..table.rows() {
            let [slice_id, cause, is_certain, other_slice_id] = table.row(row)?;
            let cause = Impossibility::ALL.get(cause as usize);
            times.push(Self {
                slice_id: slice_id.cast_unsigned(),
                cause: *cause.ok_or(IndexError::Damaged("an impossible time has no cause"))?,
                is_certain: is_certain != 0,
                other_slice_id: other_slice_id.try_into().ok(),
            });
        }
        Ok(times)
    }
}

impl Steps {
    /// As the import found them.
    pub fn of(capture: &Capture) -> Result<Self> {
        let Derived { mut steps, step_table, .. } = Derived::of(capture)?;
        let mut table = capture.table::<STEP_COLUMNS>(step_table);
        for row in 0..table.rows() {
            let [rank, slice_id, ts, dur, end, wall_dur, count, gpu_dur, comm_dur, kind] = table.row(row)?;
            let rank = steps.ranks.get_mut(rank as usize).ok_or(IndexError::Damaged("a step has no rank"))?;
            let work = Totals { count, gpu_dur, comm_dur };
            rank.steps.push(Step { slice_id: slice_id.try_into().ok(), ts, dur, end, wall_dur, work, kind });
        }
        Ok(steps)
    }
}
