//! When a GPU worked, when it did not, and why not.

use crate::*;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

/// Shorter gaps are what any launch costs, and so many that the lane of gaps does not explain each.
pub const SHORT_GAP_NS: i64 = 10_000;
pub const SHORT_GAP: &str = "Gap under 10 µs";

/// Slices that a profiler writes about its own work.
const PROFILER_WORK: [&str; 7] = [
    "Activity Buffer Request",
    "Buffer Flush",
    "Instrumentation",
    "::writeRows",
    "rpdflush",
    "(device timing overhead)",
    "(chrome trace flush overhead)",
];

/// A GPU's kernels, copies and render stages, across its queues, by their start.
pub struct Work<'a> {
    slices: SliceReader<'a>,
    /// Start, lane, row, and the lane's last row.
    heads: BinaryHeap<Reverse<(i64, usize, u64, u64)>>,
}

impl<'a> Work<'a> {
    /// What starts in `times` or reaches into it.
    pub fn new(capture: &'a Capture, gpu: GpuId, times: Range<i64>) -> Result<Self> {
        let (manifest, mut slices, mut heads) = (capture.manifest(), capture.slices(), BinaryHeap::new());
        for &index in capture.slice_lanes() {
            let lane = &manifest.lanes[index];
            if lane.kinds.has_gpu_work() && manifest.track(lane.track).owner == Owner::Gpu(gpu) {
                let rows = slices.rows_touching(index, times.clone())?;
                if !rows.is_empty() {
                    heads.push(Reverse((slices.at(index, rows.start)?.ts, index, rows.start, rows.end - 1)));
                }
            }
        }
        Ok(Self { slices, heads })
    }

    pub fn next_slice(&mut self) -> Result<Option<Slice>> {
        while let Some(Reverse((_, lane, row, last))) = self.heads.pop() {
            let slice = self.slices.at(lane, row)?;
            if row < last {
                self.heads.push(Reverse((self.slices.ts(lane, row + 1)?, lane, row + 1, last)));
            }
            if slice.kind.is_gpu_work() && !slice.unended {
                return Ok(Some(slice));
            }
        }
        Ok(None)
    }
}

/// A time in which no queue of a GPU had work, and the work that ended it.
#[derive(Debug, Clone, Copy)]
pub struct Gap {
    pub ts: i64,
    pub next: Slice,
}

impl Gap {
    pub fn dur(&self) -> i64 {
        self.next.ts - self.ts
    }
}

pub struct Gaps<'a> {
    work: Work<'a>,
    so_far: Option<Activity>,
}

impl<'a> Gaps<'a> {
    pub fn new(work: Work<'a>) -> Self {
        Self { work, so_far: None }
    }

    /// Of the work that has been passed.
    pub fn activity(&self) -> Option<Activity> {
        self.so_far
    }

    pub fn next_gap(&mut self) -> Result<Option<Gap>> {
        while let Some(next) = self.work.next_slice()? {
            let idle_since = self.so_far.map(|so_far| so_far.end).filter(|end| *end < next.ts);
            Activity::add(&mut self.so_far, next.ts, next.end());
            if let Some(ts) = idle_since {
                return Ok(Some(Gap { ts, next }));
            }
        }
        Ok(None)
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Activity {
    pub start: i64,
    pub end: i64,
    /// A union of intervals, so work on two queues at once counts once.
    pub busy: i64,
    pub count: i64,
}

impl Activity {
    fn add(total: &mut Option<Self>, start: i64, end: i64) {
        let total = total.get_or_insert(Self { start, end: start, busy: 0, count: 0 });
        total.busy += (end - start.max(total.end)).max(0);
        (total.end, total.count) = (total.end.max(end), total.count + 1);
    }
}

/// `None` for a GPU that did no work in `times`.
pub fn activity(capture: &Capture, gpu: GpuId, times: Range<i64>) -> Result<Option<Activity>> {
    if times == ALL_TIME {
        return Ok(capture.manifest().activities.get(gpu.index()).copied().flatten());
    }
    let (mut work, mut total) = (Work::new(capture, gpu, times.clone())?, None);
    while let Some(slice) = work.next_slice()? {
        Activity::add(&mut total, slice.ts.max(times.start), slice.end().min(times.end));
    }
    Ok(total)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// The next work's launch is not in the capture.
    Unknown,
    /// It had been launched already, and waited for the GPU or for another device.
    Queued,
    LateLaunch,
    Synchronisation,
    Copy,
    Profiler,
    /// The wait let the GPU run dry, but most of the gap came after it.
    LateAfterSynchronisation,
    LateAfterCopy,
}

impl Cause {
    pub const ALL: [Self; 8] = [
        Self::Unknown,
        Self::Queued,
        Self::LateLaunch,
        Self::Synchronisation,
        Self::Copy,
        Self::Profiler,
        Self::LateAfterSynchronisation,
        Self::LateAfterCopy,
    ];

    pub fn title(self) -> &'static str {
        match self {
            Self::Unknown => "No link to its launch",
            Self::Queued => "Launched in time, but held up",
            Self::LateLaunch => "Late launch",
            Self::Synchronisation => "Synchronisation",
            Self::Copy => "Blocking copy",
            Self::Profiler => "The profiler's own work",
            Self::LateAfterSynchronisation => "Late launch after a synchronisation",
            Self::LateAfterCopy => "Late launch after a blocking copy",
        }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Unknown => "unknown",
            Self::Queued => "queued",
            Self::LateLaunch => "late_launch",
            Self::Synchronisation | Self::LateAfterSynchronisation => "synchronisation",
            Self::Copy | Self::LateAfterCopy => "copy",
            Self::Profiler => "profiler",
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Explanation {
    pub cause: Cause,
    pub launch: Option<Slice>,
    /// What the host did meanwhile.
    pub host: Option<Slice>,
    /// What it did for most of the gap, which differs after a wait that ended early.
    pub mostly: Option<Slice>,
}

pub struct Explainer<'a> {
    capture: &'a Capture,
    slices: SliceReader<'a>,
    flows: FlowReader,
    /// Each track with slices of the profiler's own, and their name.
    profiler_work: Vec<(TrackId, Option<StringId>)>,
}

fn overlap(slice: &Slice, times: &Range<i64>) -> i64 {
    slice.end().min(times.end) - slice.ts.max(times.start)
}

impl<'a> Explainer<'a> {
    pub fn new(capture: &'a Capture) -> Result<Self> {
        let mut profiler_work = Vec::new();
        for track in capture.manifest().track_ids() {
            for summary in capture.name_summaries(track)? {
                let name = capture.name(summary.name)?;
                profiler_work.extend(
                    PROFILER_WORK.iter().any(|known| name.ends_with(known)).then_some((track, summary.name)),
                );
            }
        }
        Ok(Self { capture, slices: capture.slices(), flows: capture.flows(), profiler_work })
    }

    pub fn explain(&mut self, gap: &Gap) -> Result<Explanation> {
        let launch = self.flows.launch_of(&gap.next, &mut self.slices)?;
        let (cause, host, mostly) = match launch {
            None => (Cause::Unknown, None, None),
            // The host was ahead if its call had returned before half of the gap was over.
            Some(launch) if launch.end() <= gap.ts + gap.dur() / 2 => (Cause::Queued, None, None),
            Some(launch) => self.host_cause(self.capture.track_of(&launch), gap.ts..gap.next.ts)?,
        };
        Ok(Explanation { cause, launch, host, mostly })
    }

    fn host_cause(
        &mut self,
        thread: TrackId,
        times: Range<i64>,
    ) -> Result<(Cause, Option<Slice>, Option<Slice>)> {
        let (manifest, middle) = (self.capture.manifest(), times.start.midpoint(times.end));
        let covers_half = |slice: &Slice| 2 * overlap(slice, &times) >= times.end - times.start;
        for (track, name) in &self.profiler_work {
            for lane in manifest.track(*track).lanes.clone() {
                if let Some(slice) = self
                    .slices
                    .last_from(lane, middle)?
                    .filter(|slice| slice.name == *name && covers_half(slice))
                {
                    return Ok((Cause::Profiler, Some(slice), Some(slice)));
                }
            }
        }
        let (mut innermost, mut wait) = (None, None);
        for lane in manifest.track(thread).lanes.clone() {
            // A call that was waiting when the GPU ran dry is what kept the host from running ahead.
            let waiting = self.slices.last_from(lane, times.start)?;
            if let Some(call) =
                waiting.filter(|call| call.kind == SliceKind::Api && call.end() >= times.start)
            {
                let name = self.capture.name(call.name)?;
                if ["Synchronize", "clFinish", "clWaitForEvents"].iter().any(|part| name.contains(part)) {
                    wait = wait.or(Some((call, Cause::Synchronisation, Cause::LateAfterSynchronisation)));
                } else if name.contains("Memcpy") {
                    wait = wait.or(Some((call, Cause::Copy, Cause::LateAfterCopy)));
                }
            }
            let busy = self.slices.last_from(lane, middle)?.filter(covers_half);
            innermost = [innermost, busy].into_iter().flatten().min_by_key(|slice: &Slice| slice.dur);
        }
        Ok(match wait {
            Some((call, cause, _)) if covers_half(&call) => (cause, Some(call), Some(call)),
            Some((call, _, cause)) => (cause, Some(call), innermost.or(Some(call))),
            None => (Cause::LateLaunch, innermost, innermost),
        })
    }
}
