//! Finds the slices whose recorded times cannot be true. The ends of each lane and the totals by name say where to
//! look, so a sound capture's slices are hardly read.

use crate::work::Work;
use foldhash::{HashMap, HashSet};
use std::collections::BTreeMap;
use std::ops::Range;
use tracedock_capture::{
    Capture, Content, NameSummary, Nesting, Owner, Result, Role, Slice, SliceKind, SliceReader, SourceId,
    TrackId,
};

const MICROSECOND: i64 = 1_000;
const MILLISECOND: i64 = 1_000_000;
const SECOND: i64 = 1_000_000_000;
const HOUR: i64 = 3_600 * SECOND;
const DAY: i64 = 24 * HOUR;
/// What a difference of 32-bit timestamps is off by when it wraps.
const WRAP: i64 = 1 << 32;
/// For each cause. A report stops counting before this.
const MAX_KEPT: usize = 100_001;
/// For each thread. Finding a call's caller reads all the thread's lanes.
const MAX_CALLS_TRIED: usize = 512;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Impossibility {
    /// GPU work starts at 0, on a clock that does not start with the run.
    NoStart,
    /// A kernel takes no time, and rounding does not explain it.
    NoLength,
    /// A slice lasts many times as long as all else that its file records, or GPU work ends long after it.
    LongerThanRun,
    /// GPU work starts long before all the calls of its file, or long after the host and the GPUs fell silent.
    OutsideRun,
    /// GPU work goes on while later kernels of its queue start and end.
    AcrossSuccessors,
    /// A call goes on long after its caller returned.
    OutlivesCaller,
}

impl Impossibility {
    pub(crate) const ALL: [Self; 6] = [
        Self::NoStart,
        Self::NoLength,
        Self::LongerThanRun,
        Self::OutsideRun,
        Self::AcrossSuccessors,
        Self::OutlivesCaller,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::NoStart => "no_start",
            Self::NoLength => "no_length",
            Self::LongerThanRun => "longer_than_run",
            Self::OutsideRun => "outside_run",
            Self::AcrossSuccessors => "across_successors",
            Self::OutlivesCaller => "outlives_caller",
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct ImpossibleTime {
    pub slice_id: u64,
    pub cause: Impossibility,
    /// False where a sound capture could look the same, or too few slices are affected to change a total.
    pub is_certain: bool,
    /// The successor, caller or wait that contradicts the slice.
    pub other_slice_id: Option<u64>,
}

#[derive(Clone, Copy)]
struct Span {
    start: i64,
    end: i64,
}

impl Span {
    fn widen(span: &mut Option<Self>, start: i64, end: i64) {
        let span = span.get_or_insert(Self { start, end });
        span.start = span.start.min(start);
        span.end = span.end.max(end);
    }

    fn length(self) -> i64 {
        self.end.saturating_sub(self.start)
    }
}

/// What one file records, leaving out the times that are in doubt: starts at zero, and the ends of GPU work.
#[derive(Clone, Copy, Default)]
struct Run {
    /// Where the file's time 0 lies on the capture's clock.
    zero: i64,
    span: Option<Span>,
    /// The span of the slices' starts, in which no false end has a part.
    starts: Option<Span>,
    /// The span of the lanes that hold API calls.
    calls: Option<Span>,
    kernel_count: i64,
    has_timed_kernel: bool,
}

struct Finder<'a> {
    capture: &'a Capture,
    slices: SliceReader<'a>,
    found: Vec<ImpossibleTime>,
    /// A slice gets only its first cause.
    found_ids: HashSet<u64>,
    counts: [usize; Impossibility::ALL.len()],
}

pub fn find(capture: &Capture) -> Result<Vec<ImpossibleTime>> {
    let manifest = capture.manifest();
    let runs = runs(capture)?;
    let mut finder = Finder {
        capture,
        slices: capture.slices(),
        found: Vec::new(),
        found_ids: HashSet::default(),
        counts: Default::default(),
    };
    let mut gpu_lanes = BTreeMap::<_, Vec<_>>::new();
    for id in manifest.track_ids() {
        let track = manifest.track(id);
        let Some(run) = runs.get(&track.source) else { continue };
        match (track.owner, &track.content) {
            (Owner::Thread(_), Content::Slices(_)) => {
                finder.long_host_slices(id, run)?;
                finder.calls_that_outlive_callers(id)?;
            }
            (Owner::Gpu(_), Content::Slices(nesting)) => {
                let mut names = capture.name_summaries(id)?;
                names.retain(|name| name.kind.is_gpu_work());
                finder.work_without_start(id, run)?;
                finder.kernels_without_length(id, run, &names)?;
                finder.work_outside_run(id, run)?;
                finder.work_of_hours(id, run, &names)?;
                if *nesting == Nesting::Flat {
                    finder.work_across_successors(id, &names)?;
                }
                finder.work_that_outlasts_run(id, run, &names)?;
                let lanes = manifest.track(id).lanes.clone();
                gpu_lanes.entry(track.source).or_default().extend(lanes);
            }
            _ => {}
        }
    }
    for (source, lanes) in &gpu_lanes {
        finder.work_after_silence(lanes, &runs[source])?;
    }
    Ok(finder.found)
}

fn runs(capture: &Capture) -> Result<HashMap<SourceId, Run>> {
    let manifest = capture.manifest();
    let mut runs = HashMap::<_, Run>::default();
    for id in manifest.track_ids() {
        let track = manifest.track(id);
        if !matches!(track.content, Content::Slices(_)) {
            continue;
        }
        let is_on_gpu = matches!(track.owner, Owner::Gpu(_));
        let run = runs.entry(track.source).or_default();
        run.zero = manifest.sources.get(track.source.index()).map_or(0, |source| source.shift_ns);
        let mut slices = capture.slices();
        for index in track.lanes.clone() {
            let lane = &manifest.lanes[index];
            let at_zero = slices.rows_starting(index, run.zero..run.zero + 1)?;
            let first_timed_row = if at_zero.start == 0 { at_zero.end } else { 0 };
            if first_timed_row < lane.rows() {
                let first_start = slices.ts(index, first_timed_row)?;
                Span::widen(&mut run.starts, first_start, slices.ts(index, lane.rows() - 1)?);
            }
            let first_row = if is_on_gpu { first_timed_row } else { 0 };
            if first_row == lane.rows() {
                continue;
            }
            let start = slices.ts(index, first_row)?;
            let last = slices.at(index, lane.rows() - 1)?;
            let end = if is_on_gpu || last.unended { last.ts } else { last.end() };
            Span::widen(&mut run.span, start, end);
            if lane.kinds.contains(SliceKind::Api) {
                Span::widen(&mut run.calls, start, end);
            }
        }
        if is_on_gpu {
            for name in capture.name_summaries(id)?.iter().filter(|name| name.kind == SliceKind::Kernel) {
                run.kernel_count += name.count;
                run.has_timed_kernel |= name.max_dur > 0;
            }
        }
    }
    add_calls_of_other_files(capture, &mut runs)?;
    Ok(runs)
}

/// The tables of one run have the kernels in one file, and the calls that launched them in another.
fn add_calls_of_other_files(capture: &Capture, runs: &mut HashMap<SourceId, Run>) -> Result<()> {
    let manifest = capture.manifest();
    let mut slices = capture.slices();
    let mut flows = capture.flows();
    for lane in capture.slice_lanes().iter().map(|index| &manifest.lanes[*index]) {
        let source = manifest.track(lane.track).source;
        if lane.kinds.has_gpu_work()
            && runs.get(&source).is_some_and(|run| run.calls.is_none())
            && let Some(id) = flows.next_target(lane.first_id)?
            && id < lane.first_id + lane.rows()
            && let Some(work) = slices.by_id(id)?
            && let Some(launch) = flows.launch_of(&work, &mut slices)?
            && let Some(Run { calls: Some(calls), .. }) =
                runs.get(&manifest.track(capture.track_of(&launch)).source).copied()
            && let Some(run) = runs.get_mut(&source)
        {
            run.calls = Some(calls);
            Span::widen(&mut run.span, calls.start, calls.end);
        }
    }
    Ok(())
}

/// The shortest time that work of this name took, if the queue has the name more than once.
fn shortest_of_name(work: &Slice, names: &[NameSummary]) -> Option<i64> {
    let own = names.iter().find(|name| name.name == work.name && name.count > 1);
    own.map(|name| name.min_dur.max(MICROSECOND))
}

impl Finder<'_> {
    fn add(&mut self, slice: &Slice, cause: Impossibility, is_certain: bool, other: Option<&Slice>) {
        let count = &mut self.counts[cause as usize];
        if *count < MAX_KEPT && self.found_ids.insert(slice.id) {
            *count += 1;
            let other_slice_id = other.map(|other| other.id);
            self.found.push(ImpossibleTime { slice_id: slice.id, cause, is_certain, other_slice_id });
        }
    }

    fn lanes(&self, track: TrackId) -> Range<usize> {
        self.capture.manifest().track(track).lanes.clone()
    }

    /// Visits the GPU work of a track that starts in `times` and whose duration is in `durations`.
    fn for_each_work(
        &mut self,
        track: TrackId,
        times: Range<i64>,
        durations: Range<i64>,
        mut visit: impl FnMut(&mut Self, Slice) -> Result<()>,
    ) -> Result<()> {
        for lane in self.lanes(track) {
            let mut rows = self.slices.rows_starting(lane, times.clone())?;
            while let Some(row) = self.slices.find_dur(lane, &mut rows, &durations)? {
                let slice = self.slices.at(lane, row)?;
                if slice.kind.is_gpu_work() && !slice.unended {
                    visit(self, slice)?;
                }
            }
        }
        Ok(())
    }

    /// A file may count from its first kernel, so a start at zero is false only if the rest lies elsewhere.
    fn work_without_start(&mut self, track: TrackId, run: &Run) -> Result<()> {
        let lead = run.span.map(|span| span.start.saturating_sub(run.zero));
        let mut flows = self.capture.flows();
        self.for_each_work(track, run.zero..run.zero + 1, 0..i64::MAX, |finder, work| {
            let launch = flows.launch_of(&work, &mut finder.slices)?;
            let is_false = lead.is_some_and(|lead| lead > HOUR)
                || launch.is_some_and(|launch| launch.ts.saturating_sub(work.ts) > MILLISECOND)
                || (work.dur == 0 && lead.is_none_or(|lead| lead > MILLISECOND));
            if is_false {
                finder.add(&work, Impossibility::NoStart, true, None);
            }
            Ok(())
        })
    }

    /// Some writers cut times to whole microseconds, which leaves the shortest kernels of a sound run no length.
    fn kernels_without_length(&mut self, track: TrackId, run: &Run, names: &[NameSummary]) -> Result<()> {
        if !names.iter().any(|name| name.kind == SliceKind::Kernel && name.min_dur == 0) {
            return Ok(());
        }
        let mut is_rounded = true;
        let mut empty_count = 0;
        let mut shortest = HashMap::default();
        for lane in self.lanes(track) {
            let rows = 0..self.capture.manifest().lanes[lane].rows();
            self.slices.for_each_duration(lane, rows, |name, kind, dur| {
                is_rounded &= dur % MICROSECOND == 0;
                if dur > 0 {
                    let known = shortest.entry(name).or_insert(dur);
                    *known = dur.min(*known);
                } else if kind == SliceKind::Kernel {
                    empty_count += 1;
                }
            })?;
        }
        let is_all = !run.has_timed_kernel && run.kernel_count >= 3;
        let is_certain = empty_count >= 2 && empty_count * 100 >= run.kernel_count;
        self.for_each_work(track, i64::MIN..i64::MAX, 0..1, |finder, work| {
            let is_long_otherwise = shortest.get(&work.name).is_some_and(|dur| *dur >= 10 * MICROSECOND);
            if work.kind == SliceKind::Kernel && (is_all || !is_rounded || is_long_otherwise) {
                finder.add(&work, Impossibility::NoLength, is_all || is_certain, None);
            }
            Ok(())
        })
    }

    fn work_outside_run(&mut self, track: TrackId, run: &Run) -> Result<()> {
        let Some(calls) = run.calls else { return Ok(()) };
        let margin = calls.length().saturating_mul(10).max(HOUR);
        for times in
            [i64::MIN..calls.start.saturating_sub(margin), calls.end.saturating_add(margin)..i64::MAX]
        {
            self.for_each_work(track, times, 0..i64::MAX, |finder, work| {
                // A driver's render stages may be on a clock of their own, which is a finding about clocks.
                if work.kind != SliceKind::RenderStage {
                    finder.add(&work, Impossibility::OutsideRun, true, None);
                }
                Ok(())
            })?;
        }
        Ok(())
    }

    /// The GPU may go on long after the last call, but it does not stand idle while launched work waits.
    fn work_after_silence(&mut self, lanes: &[usize], run: &Run) -> Result<()> {
        let Some(calls) = run.calls else { return Ok(()) };
        let mut flows = self.capture.flows();
        let mut tail = Work::new(self.capture, lanes, calls.end..i64::MAX)?;
        let mut busy_until = calls.end;
        while let Some(work) = tail.next_slice()? {
            let silence = work.ts.saturating_sub(busy_until);
            let mut is_late = silence >= SECOND && work.kind != SliceKind::RenderStage;
            if is_late
                && flows
                    .launch_of(&work, &mut self.slices)?
                    .is_none_or(|launch| launch.kind != SliceKind::Api)
            {
                // A launch that was not recorded may have come later, but hardly long after all those that were.
                let lane = &self.capture.manifest().lanes[work.lane];
                is_late = silence >= calls.length().max(SECOND).saturating_mul(10)
                    && flows.count_entering(lane.first_id..lane.first_id + lane.rows())? > 0;
            }
            if is_late {
                self.add(&work, Impossibility::OutsideRun, silence >= 10 * SECOND, None);
            } else {
                busy_until = busy_until.max(work.end());
            }
        }
        Ok(())
    }

    /// Such work also lies across its successors, which says less about it.
    fn work_of_hours(&mut self, track: TrackId, run: &Run, names: &[NameSummary]) -> Result<()> {
        let limit = run.span.map_or(0, Span::length).saturating_mul(10).max(HOUR);
        if names.iter().all(|name| name.max_dur < limit) {
            return Ok(());
        }
        self.for_each_work(track, i64::MIN..i64::MAX, limit..i64::MAX, |finder, work| {
            finder.add(&work, Impossibility::LongerThanRun, true, None);
            Ok(())
        })
    }

    /// Without the host's calls, nothing contradicts a last kernel of some seconds.
    fn work_that_outlasts_run(&mut self, track: TrackId, run: &Run, names: &[NameSummary]) -> Result<()> {
        const LEAST_OVERSHOOT: i64 = 100 * MILLISECOND;
        let (Some(span), Some(_)) = (run.span, run.calls) else { return Ok(()) };
        if names.iter().all(|name| name.max_dur < LEAST_OVERSHOOT) {
            return Ok(());
        }
        self.for_each_work(track, i64::MIN..i64::MAX, LEAST_OVERSHOOT..i64::MAX, |finder, work| {
            let overshoot = work.end().saturating_sub(span.end);
            if overshoot < LEAST_OVERSHOOT {
                return Ok(());
            }
            // A collective waits for other ranks, so no length is unusual for it.
            let is_unusual = work.role != Role::Collective
                && (shortest_of_name(&work, names).is_some_and(|dur| work.dur / dur >= 1000)
                    || (work.dur - WRAP).abs() < 10 * MILLISECOND);
            let wait = finder.wait_after_launch(&work)?;
            let is_far_longer = work.dur >= span.length().saturating_mul(100).max(SECOND);
            let is_contradicted =
                if overshoot >= SECOND { is_unusual || wait.is_some() } else { is_unusual && wait.is_some() };
            if is_far_longer || is_contradicted {
                finder.add(&work, Impossibility::LongerThanRun, is_unusual, wait.as_ref());
            }
            Ok(())
        })
    }

    /// A call in which the launching thread waited for the GPU after it had launched the work.
    fn wait_after_launch(&mut self, work: &Slice) -> Result<Option<Slice>> {
        let Some(launch) = self.capture.flows().launch_of(work, &mut self.slices)? else { return Ok(None) };
        for lane in self.lanes(self.capture.track_of(&launch)) {
            if !self.capture.manifest().lanes[lane].roles.contains(Role::Wait) {
                continue;
            }
            for row in self.slices.rows_starting(lane, launch.end()..i64::MAX)?.rev().take(MAX_CALLS_TRIED) {
                let call = self.slices.at(lane, row)?;
                if call.role == Role::Wait && !call.unended {
                    return Ok(Some(call));
                }
            }
        }
        Ok(None)
    }

    /// A program may hang in a call, or sleep in a range, for hours. Only a day, or a caller that returned, rules
    /// that out.
    fn long_host_slices(&mut self, track: TrackId, run: &Run) -> Result<()> {
        if self.capture.name_summaries(track)?.iter().all(|name| name.max_dur < SECOND) {
            return Ok(());
        }
        let limit = run.starts.map_or(i64::MAX, |starts| starts.length().saturating_mul(10).max(HOUR));
        for lane in self.lanes(track) {
            let mut rows = 0..self.capture.manifest().lanes[lane].rows();
            while let Some(row) = self.slices.find_dur(lane, &mut rows, &(SECOND..i64::MAX))? {
                let slice = self.slices.at(lane, row)?;
                let is_call = slice.kind == SliceKind::Api;
                if slice.unended || (!is_call && slice.dur < limit) {
                    continue;
                }
                let is_caller = |other: &Slice| other.kind == SliceKind::Api || other.role == Role::Operator;
                let caller = self.innermost_around(track, &slice, is_caller)?;
                let outlived = caller.filter(|caller| slice.end() - caller.end() >= SECOND.max(caller.dur));
                let is_certain = slice.dur >= DAY || (is_call && outlived.is_some());
                if slice.dur >= limit && (is_certain || is_call) {
                    self.add(&slice, Impossibility::LongerThanRun, is_certain, None);
                } else if is_call && outlived.is_some() {
                    self.add(&slice, Impossibility::OutlivesCaller, true, outlived.as_ref());
                }
            }
        }
        Ok(())
    }

    /// Neighbours overlap a little in sound captures, and so do the branches of a graph, or streams that share a
    /// hardware queue. So the work must also be far longer than is usual for it.
    fn work_across_successors(&mut self, track: TrackId, names: &[NameSummary]) -> Result<()> {
        if self.lanes(track).len() < 2 || names.iter().all(|name| name.max_dur < MILLISECOND) {
            return Ok(());
        }
        self.for_each_work(track, i64::MIN..i64::MAX, MILLISECOND..i64::MAX, |finder, work| {
            let shortest = shortest_of_name(&work, names);
            let is_very_long = work.dur >= SECOND;
            let is_as_usual = !is_very_long && shortest.is_some_and(|dur| work.dur / dur < 20);
            if work.kind == SliceKind::RenderStage || is_as_usual {
                return Ok(());
            }
            let successors = finder.kernels_within(track, &work)?;
            let Some(first) = successors.iter().min_by_key(|successor| successor.ts) else { return Ok(()) };
            let ratio = work.dur / shortest.unwrap_or(first.dur.max(MICROSECOND));
            // A collective waits for other ranks, so its length varies, and other streams go on beside it.
            let is_collective = work.role == Role::Collective;
            let is_certain =
                !is_collective && (is_very_long || (work.dur >= 10 * MILLISECOND && ratio >= 100));
            if is_certain || (!is_collective && ratio >= 20 && successors.len() >= 3) {
                finder.add(&work, Impossibility::AcrossSuccessors, is_certain, Some(first));
            }
            Ok(())
        })
    }

    /// The first few kernels of the queue that start after `work` and end before it.
    fn kernels_within(&mut self, track: TrackId, work: &Slice) -> Result<Vec<Slice>> {
        let mut kernels = Vec::new();
        for lane in self.lanes(track).take(64) {
            for row in self.slices.rows_starting(lane, work.ts + 1..work.end())?.take(8) {
                let other = self.slices.at(lane, row)?;
                if other.kind == SliceKind::Kernel && other.end() < work.end() {
                    kernels.push(other);
                }
            }
        }
        Ok(kernels)
    }

    /// A profiler that misses a return ends the call when it stops, together with all else that is still open. Each
    /// such call is the last of its lane.
    fn calls_that_outlive_callers(&mut self, track: TrackId) -> Result<()> {
        let manifest = self.capture.manifest();
        let has_overlaps = manifest.lanes_of(track).iter().filter(|lane| lane.depth == 0).count() > 1;
        if !has_overlaps {
            return Ok(());
        }
        let mut by_end = BTreeMap::<_, Vec<_>>::new();
        for lane in self.lanes(track) {
            if let Some(last) = self.slices.last_from(lane, i64::MAX)?
                && !last.unended
                && last.kind != SliceKind::Marker
            {
                by_end.entry(last.end()).or_default().push(last);
            }
        }
        let Some(mut calls) = by_end.into_values().max_by_key(Vec::len) else { return Ok(()) };
        calls.sort_by_key(|call| call.ts);
        let mut outliving = Vec::new();
        for call in calls.iter().take(MAX_CALLS_TRIED) {
            let is_alike = |other: &Slice| (other.kind, other.category) == (call.kind, call.category);
            if let Some(caller) = self.innermost_around(track, call, is_alike)?
                && call.end() - caller.end() > caller.dur
            {
                outliving.push((call, caller));
            }
        }
        let callers: HashSet<_> = outliving.iter().map(|(_, caller)| caller.id).collect();
        if calls.len() >= 2 {
            for (call, caller) in &outliving {
                self.add(call, Impossibility::OutlivesCaller, callers.len() >= 3, Some(caller));
            }
        }
        Ok(())
    }

    /// The innermost of the wanted slices in which the call starts.
    fn innermost_around(
        &mut self,
        track: TrackId,
        call: &Slice,
        is_wanted: impl Fn(&Slice) -> bool,
    ) -> Result<Option<Slice>> {
        let mut caller: Option<Slice> = None;
        for lane in self.lanes(track) {
            if let Some(other) = self.slices.last_from(lane, call.ts - 1)?
                && other.end() > call.ts
                && is_wanted(&other)
                && caller.is_none_or(|caller| other.ts > caller.ts)
            {
                caller = Some(other);
            }
        }
        Ok(caller)
    }
}
