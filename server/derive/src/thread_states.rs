//! How a thread spent a span of time: on a CPU, waiting for one, or asleep.

use foldhash::HashMap;
use std::ops::Range;
use tracedock_capture::{Capture, Content, Result};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ThreadStates {
    pub running_dur: Option<i64>,
    /// These two need the thread's wake-ups.
    pub runnable_dur: Option<i64>,
    pub sleeping_dur: Option<i64>,
}

struct SchedSlice {
    start: i64,
    end: i64,
    runnable_dur: Option<i64>,
}

/// The scheduling of a few threads.
pub(crate) struct Schedule {
    by_thread: HashMap<usize, Vec<SchedSlice>>,
    /// The time in which scheduling was recorded.
    span: Option<Range<i64>>,
}

fn overlap(start: i64, end: i64, span: &Range<i64>) -> i64 {
    (end.min(span.end) - start.max(span.start)).max(0)
}

impl Schedule {
    pub fn of(capture: &Capture, threads: impl Iterator<Item = usize>) -> Result<Self> {
        let manifest = capture.manifest();
        let mut by_thread: HashMap<_, _> = threads.map(|thread| (thread, Vec::new())).collect();
        let mut span = None::<Range<i64>>;
        let mut slices = capture.slices();
        let of_cpus = manifest.tracks.iter().filter(|track| track.content == Content::Sched { idle: false });
        for lane in of_cpus.flat_map(|track| track.lanes.clone()) {
            slices.for_each(lane, 0..manifest.lanes[lane].rows(), |slice| {
                let known = span.get_or_insert(slice.ts..slice.end());
                *known = known.start.min(slice.ts)..known.end.max(slice.end());
                if let Some(own) = by_thread.get_mut(&slice.scheduled_thread().index()) {
                    own.push(SchedSlice {
                        start: slice.ts,
                        end: slice.end(),
                        runnable_dur: slice.runnable_dur(),
                    });
                }
                Ok(())
            })?;
        }
        for own in by_thread.values_mut() {
            own.sort_unstable_by_key(|slice| slice.start);
        }
        Ok(Self { by_thread, span })
    }

    pub fn states(&self, thread: usize, span: Range<i64>) -> ThreadStates {
        let is_recorded =
            self.span.as_ref().is_some_and(|all| all.start <= span.start && span.end <= all.end);
        let Some(slices) = self.by_thread.get(&thread).filter(|_| is_recorded) else {
            return ThreadStates::default();
        };
        let first = slices.partition_point(|slice| slice.end <= span.start);
        // The first slice after the span may have been waited for within it.
        let last = slices.partition_point(|slice| slice.start < span.end);
        let mut running = 0;
        let mut runnable = Some(0);
        let mut accounted_until = span.start;
        for slice in slices.iter().take(last + 1).skip(first) {
            running += overlap(slice.start, slice.end, &span);
            if slice.start > accounted_until && accounted_until < span.end {
                let waited = slice
                    .runnable_dur
                    .map(|dur| overlap((slice.start - dur).max(accounted_until), slice.start, &span));
                runnable = runnable.zip(waited).map(|(sum, waited)| sum + waited);
            }
            accounted_until = slice.end;
        }
        ThreadStates {
            running_dur: Some(running),
            runnable_dur: runnable,
            sleeping_dur: runnable.map(|runnable| (span.end - span.start - running - runnable).max(0)),
        }
    }
}
