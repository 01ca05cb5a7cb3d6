//! Why a GPU did nothing between two pieces of work.

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use tracedock_capture::{
    Capture, CaptureBuilder, FlowReader, ProcessId, Result, Role, Slice, SliceKind, SliceReader, SourceId,
    StringId, TrackId,
};

/// Shorter gaps are what any launch costs, and so many that the lane of gaps does not explain each.
pub const SHORT_GAP_NS: i64 = 10_000;

const MOST_SEARCHED_THREADS: usize = 16;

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

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cause {
    /// The next work's launch is not in the capture.
    Unknown,
    /// The work had been launched already, and waited for the GPU or for another device.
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
    const ALL: [Self; 8] = [
        Self::Unknown,
        Self::Queued,
        Self::LateLaunch,
        Self::Synchronisation,
        Self::Copy,
        Self::Profiler,
        Self::LateAfterSynchronisation,
        Self::LateAfterCopy,
    ];

    /// As the column `gpu_gap.cause` has it.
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

/// The names of the slices in a lane of gaps. Each is a code that stands for a cause, or for a short gap.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct GapNames {
    by_cause: [i64; Cause::ALL.len()],
    short: i64,
}

impl GapNames {
    pub(crate) fn intern(builder: &mut CaptureBuilder) -> Self {
        let mut intern = |code: &str| StringId::to_cell(Some(builder.intern(code)));
        Self {
            by_cause: Cause::ALL.map(|cause| intern(&format!("gap:{cause:?}"))),
            short: intern("gap:Short"),
        }
    }

    /// With no cause, the name of a short gap.
    pub(crate) fn name(&self, cause: Option<Cause>) -> Option<StringId> {
        StringId::from_cell(cause.map_or(self.short, |cause| self.by_cause[cause as usize]))
    }

    /// `None` for a gap that is too short to be explained at import.
    pub fn cause(&self, name: Option<StringId>) -> Option<Cause> {
        Cause::ALL.into_iter().find(|cause| self.name(Some(*cause)) == name)
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Explanation {
    pub cause: Cause,
    pub launch: Option<Slice>,
    /// What the host did meanwhile.
    pub host: Option<Slice>,
    /// What the host did for most of the gap, which differs after a wait that ended early.
    pub mostly: Option<Slice>,
}

pub struct Explainer<'a> {
    capture: &'a Capture,
    slices: SliceReader<'a>,
    flows: FlowReader,
    /// The lanes with the profiler's own work, by the file and the process that it holds up. Some profilers write
    /// it under a process of their own, and then it has none here.
    profiler_lanes: HashMap<(SourceId, Option<ProcessId>), Vec<usize>>,
}

fn covers_half(slice: &Slice, times: &Range<i64>) -> bool {
    let overlap = slice.end().min(times.end) - slice.ts.max(times.start);
    overlap >= times.end - times.start - overlap.max(0)
}

impl<'a> Explainer<'a> {
    pub fn new(capture: &'a Capture) -> Self {
        let manifest = capture.manifest();
        let lanes = || capture.slice_lanes().iter().map(|index| (*index, &manifest.lanes[*index]));
        let process_of = |track| manifest.process_of(manifest.track(track).owner);
        let calling: HashSet<_> = lanes()
            .filter(|(_, lane)| lane.kinds.contains(SliceKind::Api))
            .filter_map(|(_, lane)| process_of(lane.track))
            .collect();
        let mut profiler_lanes = HashMap::<_, Vec<_>>::default();
        for (index, lane) in lanes().filter(|(_, lane)| lane.roles.contains(Role::Profiler)) {
            let process = process_of(lane.track).filter(|process| calling.contains(process));
            profiler_lanes.entry((manifest.track(lane.track).source, process)).or_default().push(index);
        }
        Self { capture, slices: capture.slices(), flows: capture.flows(), profiler_lanes }
    }

    pub fn explain(&mut self, gap: &Gap) -> Result<Explanation> {
        let launch = self.flows.launch_of(&gap.next, &mut self.slices)?;
        self.explain_with_launch(gap, launch)
    }

    pub(crate) fn explain_with_launch(&mut self, gap: &Gap, launch: Option<Slice>) -> Result<Explanation> {
        let unexplained = Explanation { cause: Cause::Unknown, launch, host: None, mostly: None };
        let Some(launch) = launch else { return Ok(unexplained) };
        // The host was ahead if its call had returned before half of the gap was over.
        if launch.end() <= gap.ts + gap.dur() / 2 {
            return Ok(Explanation { cause: Cause::Queued, ..unexplained });
        }
        let thread = self.capture.track_of(&launch);
        let times = gap.ts..gap.next.ts;
        if let profiler @ Some(_) = self.profiler_work(thread, &times)? {
            return Ok(Explanation {
                cause: Cause::Profiler,
                host: profiler,
                mostly: profiler,
                ..unexplained
            });
        }
        let innermost = self.innermost(thread, &times)?;
        let Some(call) = self.waiting_call(thread, times.start)? else {
            return Ok(Explanation {
                cause: Cause::LateLaunch,
                host: innermost,
                mostly: innermost,
                ..unexplained
            });
        };
        let lasted = covers_half(&call, &times);
        let cause = match (call.role, lasted) {
            (Role::Wait, true) => Cause::Synchronisation,
            (Role::Wait, false) => Cause::LateAfterSynchronisation,
            (_, true) => Cause::Copy,
            (_, false) => Cause::LateAfterCopy,
        };
        let mostly = if lasted { call } else { innermost.unwrap_or(call) };
        Ok(Explanation { cause, host: Some(call), mostly: Some(mostly), ..unexplained })
    }

    /// What held up a rank's threads for most of a time: the profiler, or else the innermost of their own slices.
    pub(crate) fn activity_in(&mut self, threads: &[TrackId], times: &Range<i64>) -> Result<Option<Slice>> {
        let mut found = Vec::new();
        for thread in threads.iter().take(MOST_SEARCHED_THREADS) {
            if let profiler @ Some(_) = self.profiler_work(*thread, times)? {
                return Ok(profiler);
            }
            let mut innermost = self.innermost(*thread, times)?;
            // A main thread waits so while the backward thread works, which is no cause.
            if let Some(wait) = innermost.filter(|slice| slice.role == Role::ThreadWait && threads.len() > 1)
            {
                innermost = self.slices.parent(&wait)?;
            }
            found.extend(innermost);
        }
        Ok(found.into_iter().min_by_key(|slice| slice.dur))
    }

    /// The number of slices that start in `times`, in those lanes of a rank's threads that hold operators.
    pub(crate) fn operators_in(&mut self, threads: &[TrackId], times: Range<i64>) -> Result<i64> {
        let manifest = self.capture.manifest();
        let lanes = threads
            .iter()
            .take(MOST_SEARCHED_THREADS)
            .flat_map(|thread| manifest.track(*thread).lanes.clone());
        let mut count = 0;
        for lane in lanes.filter(|lane| manifest.lanes[*lane].roles.contains(Role::Operator)) {
            count += self.slices.rows_starting(lane, times.clone())?.count() as i64;
        }
        Ok(count)
    }

    /// Only the profiler of the launching process can have held it up.
    fn profiler_work(&mut self, thread: TrackId, times: &Range<i64>) -> Result<Option<Slice>> {
        let manifest = self.capture.manifest();
        let track = manifest.track(thread);
        let owners = [manifest.process_of(track.owner), None];
        for lane in
            owners.iter().filter_map(|process| self.profiler_lanes.get(&(track.source, *process))).flatten()
        {
            if let Some(slice) = self.slices.last_from(*lane, times.start.midpoint(times.end))?
                && slice.role == Role::Profiler
                && covers_half(&slice, times)
            {
                return Ok(Some(slice));
            }
        }
        Ok(None)
    }

    /// The shortest of the thread's slices that cover half of `times`.
    fn innermost(&mut self, thread: TrackId, times: &Range<i64>) -> Result<Option<Slice>> {
        let mut innermost: Option<Slice> = None;
        for lane in self.capture.manifest().track(thread).lanes.clone() {
            if let Some(slice) = self.slices.last_from(lane, times.start.midpoint(times.end))?
                && covers_half(&slice, times)
                && innermost.is_none_or(|known| slice.dur < known.dur)
            {
                innermost = Some(slice);
            }
        }
        Ok(innermost)
    }

    /// A call that was waiting when the GPU ran dry is what kept the host from running ahead. An asynchronous copy
    /// also waits, where its memory is pageable.
    fn waiting_call(&mut self, thread: TrackId, ts: i64) -> Result<Option<Slice>> {
        const WAITING: [Role; 3] = [Role::Wait, Role::BlockingCopy, Role::Copy];
        let manifest = self.capture.manifest();
        for lane in manifest.track(thread).lanes.clone() {
            if WAITING.iter().any(|role| manifest.lanes[lane].roles.contains(*role))
                && let Some(call) = self.slices.last_from(lane, ts)?
                && WAITING.contains(&call.role)
                && call.end() >= ts
            {
                return Ok(Some(call));
            }
        }
        Ok(None)
    }
}
