//! Tables of totals and findings, worked out when a query reads them.

use super::virtual_table::{Access, Definition, Filter, Scan, int, interned, text};
use crate::gpu::{self, Cause, Explainer, Explanation, Gap};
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

const AROUND_TS: usize = 5;

pub static STEP: Definition = Definition {
    name: "step",
    columns: "slice_id INT, track_id INT, number INT, ts INT, dur INT, around_ts INT HIDDEN",
    description: "The marker that the program repeats, such as ProfilerStep. number counts from 0 on each track.",
    indexed: &[(1, Access::Share(0.5)), (AROUND_TS, Access::Key)],
    rows: |capture| capture.slice_count().min(100),
    open: |capture| Integers::open(capture, step_rows),
};

pub static GPU_GAP: Definition = Definition {
    name: "gpu_gap",
    columns: "ugpu INT, ts INT, dur INT, next_slice_id INT, next_dur INT, cause TEXT, launch_slice_id INT, host_slice_id INT",
    description: "The times between a GPU's work in which all of its queues were idle, and why.",
    indexed: &[(0, Access::Share(0.5)), (2, Access::Share(0.5)), (5, Access::Share(0.5))],
    rows: |capture| capture.slice_count().div_ceil(4),
    open: |capture| {
        let (lanes, durations, other_causes, explainer, current) = Default::default();
        Box::new(GapScan { slices: capture.slices(), lanes, durations, other_causes, explainer, current })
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
    left: Range<usize>,
    /// For steps, the time that they must hold.
    around_ts: Option<i64>,
}

impl Integers<'_> {
    fn open(capture: &Capture, make: IntegerRows) -> Box<dyn Scan + '_> {
        Box::new(Integers { capture, make, rows: None, left: 0..0, around_ts: None })
    }
}

impl Scan for Integers<'_> {
    fn start(&mut self, filter: &Filter) -> Result<()> {
        let rows = self.rows.take().map_or_else(|| (self.make)(self.capture), Ok)?;
        let (rows, track) = (self.rows.insert(rows), filter.equal(1));
        self.around_ts = filter.equal(AROUND_TS);
        self.left = match track.zip(self.around_ts) {
            Some(place) => {
                let after = rows.partition_point(|[_, track, _, ts, _]| (*track, *ts) <= place);
                after.saturating_sub(1)..after
            }
            None => 0..rows.len(),
        };
        Ok(())
    }

    fn next(&mut self) -> Result<Option<i64>> {
        let rows = self.rows.as_deref().unwrap_or_default();
        let holds =
            |[.., ts, dur]: [i64; 5]| self.around_ts.is_none_or(|time| (ts..=ts + dur).contains(&time));
        Ok(self.left.find(|row| holds(rows[*row])).map(|row| row as i64))
    }

    fn cell(&mut self, column: usize) -> Result<ValueRef<'_>> {
        let row = self.rows.as_ref().and_then(|rows| rows.get(self.left.start - 1));
        Ok(int(row.and_then(|row| row.get(column).copied()).or(self.around_ts)))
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

/// Reads the lanes of gaps that the import wrote.
struct GapScan<'a> {
    slices: SliceReader<'a>,
    /// What is left, the current one last.
    lanes: Vec<(GpuId, usize, Range<u64>)>,
    durations: Range<i64>,
    /// The names of long gaps with another cause than the one asked for.
    other_causes: Vec<StringId>,
    explainer: Option<Explainer<'a>>,
    current: Option<(Gap, Option<Explanation>)>,
}

impl Scan for GapScan<'_> {
    fn start(&mut self, filter: &Filter) -> Result<()> {
        let (capture, manifest) = (self.slices.capture(), self.slices.capture().manifest());
        (self.lanes, self.durations, self.other_causes) = (Vec::new(), filter.range(2), Vec::new());
        for id in manifest.track_ids().filter(|id| manifest.track(*id).content == Content::Idle) {
            let Owner::Gpu(gpu) = manifest.track(id).owner else { continue };
            let lanes =
                manifest.track(id).lanes.clone().filter(|_| filter.range(0).contains(&(gpu.index() as i64)));
            self.lanes.extend(lanes.map(|lane| (gpu, lane, 0..manifest.lanes[lane].rows())));
            for name in capture.name_summaries(id)?.into_iter().filter_map(|summary| summary.name) {
                let title = capture.string(name)?;
                let is_other = |cause: &Cause| {
                    cause.title() == title && filter.text(5).is_some_and(|wanted| wanted != cause.as_str())
                };
                self.other_causes.extend(Cause::ALL.iter().any(is_other).then_some(name));
            }
        }
        self.lanes.reverse();
        Ok(())
    }

    fn next(&mut self) -> Result<Option<i64>> {
        while let Some((_, lane, rows)) = self.lanes.last_mut() {
            let Some(row) = self.slices.find_dur(*lane, rows, &self.durations)? else {
                self.lanes.pop();
                continue;
            };
            if self.slices.name(*lane, row)?.is_none_or(|name| !self.other_causes.contains(&name)) {
                let gap = self.slices.at(*lane, row)?;
                let next = self.slices.after_gap(&gap)?;
                self.current = Some((Gap { ts: gap.ts, next }, None));
                return Ok(Some(next.id as i64));
            }
        }
        Ok(None)
    }

    fn cell(&mut self, column: usize) -> Result<ValueRef<'_>> {
        let Some((gap, explanation)) = &mut self.current else { return Ok(ValueRef::Null) };
        if column >= 5 && explanation.is_none() {
            let explainer =
                self.explainer.take().map_or_else(|| Explainer::new(self.slices.capture()), Ok)?;
            *explanation = Some(self.explainer.insert(explainer).explain(gap)?);
        }
        Ok(match column {
            0 => int(self.lanes.last().map(|(gpu, ..)| gpu.index())),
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
