//! Tables of totals and findings, worked out when a query reads them.

use super::virtual_table::{Access, Definition, Filter, Scan, int, interned, text};
use crate::gpu::{self, Explainer, Explanation, Gap, Gaps, Work};
use crate::steps;
use rusqlite::types::ValueRef;
use std::ops::Range;
use tracedock_capture::*;

pub static SLICE_SUMMARY: Definition = Definition {
    name: "slice_summary",
    columns: "track_id INT, name TEXT, kind TEXT, count INT, total_dur INT, self_dur INT, min_dur INT, max_dur INT",
    description: "Totals of the ended slices, by track and name. Far quicker than adding up slice.",
    indexed: &[(0, Access::Share(0.05)), (2, Access::Share(0.3))],
    rows: |capture| capture.slice_count().isqrt(),
    open: |capture| {
        Box::new(SummaryScan { capture, tracks: 0..0, kind: None, track: 0, summaries: Vec::new() })
    },
};

pub static GPU_SUMMARY: Definition = Definition {
    name: "gpu_summary",
    columns: "ugpu INT, start_ts INT, end_ts INT, busy_dur INT, count INT",
    description: "For each GPU with work: from when to when, and how long any of its queues was busy.",
    indexed: &[],
    rows: |capture| capture.manifest().gpus.len() as u64,
    open: |capture| Integers::open(capture, gpu_summary),
};

pub static STEP: Definition = Definition {
    name: "step",
    columns: "slice_id INT, track_id INT, number INT, ts INT, dur INT",
    description: "The marker that the program repeats, such as ProfilerStep. number counts from 0 on each track.",
    indexed: &[],
    rows: |capture| capture.slice_count().min(100),
    open: |capture| Integers::open(capture, step_rows),
};

pub static GPU_GAP: Definition = Definition {
    name: "gpu_gap",
    columns: "ugpu INT, ts INT, dur INT, next_slice_id INT, next_dur INT, cause TEXT, launch_slice_id INT, host_slice_id INT",
    description: "The times between a GPU's work in which all of its queues were idle, and why.",
    indexed: &[(0, Access::Share(0.5)), (2, Access::Share(0.5))],
    rows: |capture| capture.slice_count().div_ceil(4),
    open: |capture| {
        Box::new(GapScan {
            capture,
            gpus: Vec::new(),
            durations: 0..0,
            gaps: None,
            explainer: None,
            current: None,
        })
    },
};

struct SummaryScan<'a> {
    capture: &'a Capture,
    tracks: Range<u64>,
    kind: Option<SliceKind>,
    track: u64,
    /// What is left of the track's, the current one last.
    summaries: Vec<NameSummary>,
}

impl Scan for SummaryScan<'_> {
    fn start(&mut self, filter: &Filter) -> Result<()> {
        self.tracks = filter.ids(0, self.capture.manifest().tracks.len() as u64);
        self.kind = SliceKind::ALL.into_iter().find(|kind| filter.text(2) == Some(kind.as_str()));
        self.summaries.clear();
        Ok(())
    }

    fn next(&mut self) -> Result<Option<i64>> {
        let manifest = self.capture.manifest();
        self.summaries.pop();
        while self.summaries.is_empty() {
            let Some(id) = self.tracks.next().and_then(|index| manifest.track_id(index as i64)) else {
                return Ok(None);
            };
            let has_kind = |kind| manifest.lanes_of(id).iter().any(|lane| lane.kinds.contains(kind));
            if matches!(manifest.track(id).content, Content::Slices(_)) && self.kind.is_none_or(has_kind) {
                (self.track, self.summaries) = (id.index() as u64, self.capture.name_summaries(id)?);
            }
        }
        Ok(Some((self.track << 32) as i64 + self.summaries.len() as i64))
    }

    fn cell(&mut self, column: usize) -> Result<ValueRef<'_>> {
        let Some(summary) = self.summaries.last() else { return Ok(ValueRef::Null) };
        let NameSummary { name, kind, count, total_dur, self_dur, min_dur, max_dur, .. } = *summary;
        Ok(match column {
            0 => int(Some(self.track)),
            1 => interned(self.capture, name)?,
            2 => text(Some(kind.as_str())),
            _ => int([count, total_dur, self_dur, min_dur, max_dur].get(column - 3).copied()),
        })
    }
}

type IntegerRows = fn(&Capture) -> Result<Vec<[i64; 5]>>;

/// A small table of integers, made once for each query.
struct Integers<'a> {
    capture: &'a Capture,
    make: IntegerRows,
    rows: Option<Vec<[i64; 5]>>,
    read: usize,
}

impl Integers<'_> {
    fn open(capture: &Capture, make: IntegerRows) -> Box<dyn Scan + '_> {
        Box::new(Integers { capture, make, rows: None, read: 0 })
    }

    fn current(&self) -> Option<&[i64; 5]> {
        self.rows.as_ref()?.get(self.read.checked_sub(1)?)
    }
}

impl Scan for Integers<'_> {
    fn start(&mut self, _: &Filter) -> Result<()> {
        self.rows = Some(self.rows.take().map_or_else(|| (self.make)(self.capture), Ok)?);
        self.read = 0;
        Ok(())
    }

    fn next(&mut self) -> Result<Option<i64>> {
        self.read += 1;
        Ok(self.current().map(|_| self.read as i64))
    }

    fn cell(&mut self, column: usize) -> Result<ValueRef<'_>> {
        Ok(int(self.current().and_then(|row| row.get(column).copied())))
    }
}

fn gpu_summary(capture: &Capture) -> Result<Vec<[i64; 5]>> {
    let row = |id: GpuId| {
        Ok(gpu::activity(capture, id, ALL_TIME)?
            .map(|all| [id.index() as i64, all.start, all.end, all.busy, all.count]))
    };
    capture.manifest().gpu_ids().filter_map(|id| row(id).transpose()).collect()
}

fn step_rows(capture: &Capture) -> Result<Vec<[i64; 5]>> {
    let steps =
        steps::step_family(capture)?.map_or(Ok(Vec::new()), |family| steps::steps(capture, &family))?;
    let by_track = steps.chunk_by(|a, b| capture.track_of(a) == capture.track_of(b));
    let row = |(number, step): (i64, &Slice)| {
        [step.id as i64, capture.track_of(step).index() as i64, number, step.ts, step.dur]
    };
    Ok(by_track.flat_map(|steps| (0..).zip(steps).map(row)).collect())
}

struct GapScan<'a> {
    capture: &'a Capture,
    /// What is left, the current one last.
    gpus: Vec<GpuId>,
    durations: Range<i64>,
    gaps: Option<Gaps<'a>>,
    explainer: Option<Explainer<'a>>,
    current: Option<(Gap, Option<Explanation>)>,
}

impl Scan for GapScan<'_> {
    fn start(&mut self, filter: &Filter) -> Result<()> {
        self.gpus = self
            .capture
            .manifest()
            .gpu_ids()
            .filter(|gpu| filter.range(0).contains(&(gpu.index() as i64)))
            .collect();
        self.gpus.reverse();
        (self.durations, self.gaps) = (filter.range(2), None);
        Ok(())
    }

    fn next(&mut self) -> Result<Option<i64>> {
        while let Some(gpu) = self.gpus.last() {
            let gaps = self
                .gaps
                .take()
                .map_or_else(|| Work::new(self.capture, *gpu, ALL_TIME).map(Gaps::new), Ok)?;
            let gaps = self.gaps.insert(gaps);
            while let Some(gap) = gaps.next_gap()? {
                if self.durations.contains(&gap.dur()) {
                    self.current = Some((gap, None));
                    return Ok(Some(gap.next.id as i64));
                }
            }
            self.gpus.pop();
            self.gaps = None;
        }
        Ok(None)
    }

    fn cell(&mut self, column: usize) -> Result<ValueRef<'_>> {
        let Some((gap, explanation)) = &mut self.current else { return Ok(ValueRef::Null) };
        if column >= 5 && explanation.is_none() {
            let explainer = self.explainer.take().map_or_else(|| Explainer::new(self.capture), Ok)?;
            *explanation = Some(self.explainer.insert(explainer).explain(gap)?);
        }
        Ok(match column {
            0 => int(self.gpus.last().map(|gpu| gpu.index())),
            1 => int(Some(gap.ts)),
            2 => int(Some(gap.dur())),
            3 => int(Some(gap.next.id)),
            4 => int(Some(gap.next.dur)),
            5 => text(explanation.map(|why| why.cause.as_str())),
            6 => int(explanation.and_then(|why| why.launch).map(|slice| slice.id)),
            _ => int(explanation.and_then(|why| why.host).map(|slice| slice.id)),
        })
    }
}
