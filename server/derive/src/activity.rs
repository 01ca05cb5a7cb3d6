//! How long a GPU was busy, and with what. Each time is a union of intervals, so work on two queues counts once.

use crate::work::Work;
use serde::{Deserialize, Serialize};
use std::ops::Range;
use tracedock_capture::{Capture, Result, Role, Slice, SliceKind};

/// The length of a union of intervals that arrive in the order of their starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
struct Union {
    length: i64,
    end: i64,
}

impl Union {
    const EMPTY: Self = Self { length: 0, end: i64::MIN };

    fn add(&mut self, start: i64, end: i64) {
        self.length += (end - start.max(self.end)).max(0);
        self.end = self.end.max(end);
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Activity {
    pub start: i64,
    pub count: i64,
    all: Union,
    kernels: Union,
    compute: Union,
    collectives: Union,
}

impl Activity {
    /// Counts the part of `work` that lies in `times`.
    pub(crate) fn add(total: &mut Option<Self>, work: &Slice, times: &Range<i64>) {
        let start = work.ts.max(times.start);
        let end = work.end().min(times.end);
        let none = Union::EMPTY;
        let total = total.get_or_insert(Self {
            start,
            count: 0,
            all: none,
            kernels: none,
            compute: none,
            collectives: none,
        });
        total.count += 1;
        total.all.add(start, end);
        if work.kind == SliceKind::Kernel {
            total.kernels.add(start, end);
            let own = if work.role == Role::Collective { &mut total.collectives } else { &mut total.compute };
            own.add(start, end);
        }
    }

    pub fn end(&self) -> i64 {
        self.all.end
    }

    pub fn busy(&self) -> i64 {
        self.all.length
    }

    fn if_kernels_were_recorded(&self, time: i64) -> Option<i64> {
        if self.kernels == Union::EMPTY { None } else { Some(time) }
    }

    /// How long a kernel ran that is no collective.
    pub fn compute(&self) -> Option<i64> {
        self.if_kernels_were_recorded(self.compute.length)
    }

    pub fn communication(&self) -> Option<i64> {
        self.if_kernels_were_recorded(self.collectives.length)
    }

    /// How long a collective ran with no other kernel beside it.
    pub fn exposed_communication(&self) -> Option<i64> {
        self.if_kernels_were_recorded(self.kernels.length - self.compute.length)
    }
}

/// Of the GPU with these lanes. `None` if it did no work in `times`.
pub fn activity_in(capture: &Capture, lanes: &[usize], times: Range<i64>) -> Result<Option<Activity>> {
    let mut work = Work::new(capture, lanes, times.clone())?;
    let mut total = None;
    while let Some(slice) = work.next_slice()? {
        Activity::add(&mut total, &slice, &times);
    }
    Ok(total)
}
