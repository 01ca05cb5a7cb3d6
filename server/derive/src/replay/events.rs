//! Puts what each rank did in the order of its host's time. Work depends only on work that was launched before it, so
//! one pass in this order meets every dependency before it is needed.

use crate::attribution::Attribution;
use crate::knowledge::Category;
use crate::operators::Classified;
use crate::rows::{Row, coded_enum, stored_row};
use crate::steps::Steps;
use foldhash::HashSet;
use std::ops::Range;
use std::path::Path;
use tracedock_capture::{Capture, Owner, Result, Role, Slice, SliceKind, Sorted, Sorter, TrackId};

/// A call that takes this long may have waited for the GPU, though that is not its purpose.
const SLOW_CALL_NS: i64 = 100_000;

coded_enum! {
    pub enum EventKind {
        Kernel = "kernel",
        Copy = "copy",
        /// A copy whose call returns only when the copy is done or staged.
        BlockingCopy = "blocking_copy",
        Wait = "wait",
        /// A call such as `cudaFree`, or a launch into a full queue.
        SlowCall = "slow_call",
        DataLoading = "data_loading",
        Compile = "compile",
    }
}

stored_row! {
    pub struct Event {
        /// For work, when its call began.
        pub host_ts: i64,
        pub ts: i64,
        pub dur: i64,
        pub kind: EventKind,
        pub slice_id: u64,
        /// The fields from here on describe work.
        pub queue: usize,
        pub category: Category,
        pub call_id: Option<u64>,
        pub call_dur: i64,
        pub operator_id: Option<u64>,
        pub group: Option<usize>,
        pub precision_saving: Option<i64>,
    }
}

impl Event {
    fn on_host(slice: &Slice, kind: EventKind) -> Self {
        Self {
            host_ts: slice.ts,
            // A call sorts before the work that it launches, whatever the GPU's clock says.
            ts: i64::MIN,
            dur: slice.dur,
            kind,
            slice_id: slice.id,
            queue: 0,
            category: Category::Other,
            call_id: None,
            call_dur: 0,
            operator_id: None,
            group: None,
            precision_saving: None,
        }
    }
}

/// What is known of a rank before its replay.
#[derive(Clone, Default)]
pub struct Outline {
    /// From its first launch to the end of its last work.
    pub work_times: Option<Range<i64>>,
    /// For each step, when its last kernel was launched.
    pub last_launches: Vec<i64>,
    /// The tracks that launch its kernels.
    pub threads: Vec<TrackId>,
}

pub struct Events {
    /// A stream for each rank.
    pub sorted: Sorted<{ Event::COLUMNS }>,
    pub outlines: Vec<Outline>,
}

pub struct EventWriter<'a> {
    capture: &'a Capture,
    events: Sorter<{ Event::COLUMNS }>,
    outlines: Vec<Outline>,
    launching_threads: HashSet<TrackId>,
    /// The GPU of the last work that had a launch, and the time of that launch.
    last_launch: Option<(usize, i64)>,
}

impl<'a> EventWriter<'a> {
    pub fn new(capture: &'a Capture, steps: &Steps, scratch: &Path) -> Result<Self> {
        let outline = |count| Outline { last_launches: vec![i64::MIN; count], ..Outline::default() };
        Ok(Self {
            capture,
            events: Sorter::new(scratch)?,
            outlines: steps.ranks.iter().map(|rank| outline(rank.steps.len())).collect(),
            launching_threads: HashSet::default(),
            last_launch: None,
        })
    }

    /// Takes each GPU's work in the order of `Work`.
    pub fn add_work(&mut self, gpu: usize, work: &Slice, attribution: &Attribution, classified: &Classified) {
        let Some(rank) = attribution.rank else { return };
        let outline = &mut self.outlines[rank];
        let host_ts = match (&attribution.launch, self.last_launch) {
            (Some(launch), _) => launch.ts,
            (None, _) if attribution.is_leftover => i64::MIN,
            (None, Some((last_gpu, ts))) if last_gpu == gpu && attribution.has_lost_launch => ts,
            (None, _) => work.ts,
        };
        if !attribution.is_leftover {
            let known = outline.work_times.get_or_insert(host_ts..work.end());
            *known = known.start.min(host_ts)..known.end.max(work.end());
        }
        let mut is_blocking = false;
        if let Some(launch) = &attribution.launch {
            self.last_launch = Some((gpu, launch.ts));
            is_blocking = [work.role, launch.role].contains(&Role::BlockingCopy);
            let thread = self.capture.track_of(launch);
            if work.kind != SliceKind::Copy && self.launching_threads.insert(thread) {
                outline.threads.push(thread);
            }
        }
        let kind = match work.kind {
            SliceKind::Copy if is_blocking => EventKind::BlockingCopy,
            SliceKind::Copy => EventKind::Copy,
            _ => EventKind::Kernel,
        };
        if let (Some(at), EventKind::Kernel) = (attribution.step, kind) {
            outline.last_launches[at.step] = outline.last_launches[at.step].max(host_ts);
        }
        let event = Event {
            host_ts,
            ts: work.ts,
            dur: work.dur,
            kind,
            slice_id: work.id,
            queue: self.capture.track_of(work).index(),
            category: classified.category,
            call_id: attribution.launch.map(|launch| launch.id),
            call_dur: attribution.launch.map_or(0, |launch| launch.dur),
            operator_id: classified.operator.map(|(operator, _)| operator.id),
            group: classified.operator.map(|(_, group)| group),
            precision_saving: classified.precision_saving,
        };
        self.events.push(rank, event.to_cells());
    }

    /// Adds what the host did. Only a thread that launches kernels or marks the steps can hold the GPU up: a thread that
    /// loads data ahead, or watches collectives, does not.
    pub fn finish(mut self, steps: &Steps) -> Result<Events> {
        let manifest = self.capture.manifest();
        for (index, rank) in steps.ranks.iter().enumerate() {
            let threads = &mut self.outlines[index].threads;
            let is_other_thread = |track: &TrackId| {
                !threads.contains(track) && !matches!(manifest.track(*track).owner, Owner::Gpu(_))
            };
            if let Some(track) = rank.track.filter(is_other_thread) {
                threads.push(track);
            }
            for lane in threads.iter().flat_map(|track| manifest.track(*track).lanes.clone()) {
                add_lane(self.capture, lane, |event| self.events.push(index, event.to_cells()))?;
            }
        }
        Ok(Events { sorted: self.events.finish()?, outlines: self.outlines })
    }
}

fn add_lane(capture: &Capture, index: usize, mut push: impl FnMut(Event)) -> Result<()> {
    const ROLES: [Role; 3] = [Role::Wait, Role::DataLoading, Role::Compile];
    let lane = &capture.manifest().lanes[index];
    let has_roles = ROLES.iter().any(|role| lane.roles.contains(*role));
    if !has_roles && !lane.kinds.contains(SliceKind::Api) {
        return Ok(());
    }
    capture.slices().for_each(index, 0..lane.rows(), |slice| {
        let kind = match slice.role {
            _ if slice.unended => return Ok(()),
            Role::Wait => EventKind::Wait,
            Role::DataLoading => EventKind::DataLoading,
            Role::Compile => EventKind::Compile,
            _ if slice.kind == SliceKind::Api && slice.dur >= SLOW_CALL_NS => EventKind::SlowCall,
            _ => return Ok(()),
        };
        push(Event::on_host(&slice, kind));
        Ok(())
    })
}
