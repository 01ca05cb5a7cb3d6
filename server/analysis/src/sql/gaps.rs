//! The table `gpu_gap`, over the lanes of gaps that `derive` wrote.

use super::virtual_table::{Access, Definition, Filter, Scan, int, text};
use rusqlite::types::ValueRef;
use std::ops::Range;
use tracedock_capture::{Capture, Content, GpuId, Owner, Result, SliceReader};
use tracedock_derive::{Derived, Explainer, Explanation, Gap, GapNames};

const UGPU: usize = 0;
const DUR: usize = 2;
const CAUSE: usize = 5;

pub static GPU_GAP: Definition = Definition {
    name: "gpu_gap",
    columns: "ugpu INT, ts INT, dur INT, next_slice_id INT, next_dur INT, cause TEXT, launch_slice_id INT, host_slice_id INT",
    description: "The times between a GPU's work in which all of its queues were idle, and why.",
    indexed: &[(UGPU, Access::Share(0.5)), (DUR, Access::Share(0.5)), (CAUSE, Access::Share(0.5))],
    orders: &[],
    rows: |capture| capture.slice_count().div_ceil(4),
    open: |capture| Box::new(GapScan::new(capture)),
};

struct GapScan<'a> {
    slices: SliceReader<'a>,
    explainer: Explainer<'a>,
    names: Option<GapNames>,
    /// What is left, the current one last.
    lanes: Vec<(GpuId, usize, Range<u64>)>,
    durations: Range<i64>,
    cause: Option<String>,
    current: Option<(Gap, Option<Explanation>)>,
}

impl<'a> GapScan<'a> {
    fn new(capture: &'a Capture) -> Self {
        Self {
            slices: capture.slices(),
            explainer: Explainer::new(capture),
            names: None,
            lanes: Vec::new(),
            durations: 0..0,
            cause: None,
            current: None,
        }
    }
}

impl Scan for GapScan<'_> {
    fn start(&mut self, filter: &Filter) -> Result<()> {
        let capture = self.slices.capture();
        let manifest = capture.manifest();
        if self.names.is_none() {
            self.names = Some(Derived::of(capture)?.gap_names);
        }
        self.durations = filter.range(DUR);
        self.cause = filter.text(CAUSE).map(str::to_owned);
        self.lanes.clear();
        let gpus = filter.range(UGPU);
        for track in manifest.tracks.iter().rev().filter(|track| track.content == Content::Idle) {
            if let Owner::Gpu(gpu) = track.owner
                && gpus.contains(&(gpu.index() as i64))
            {
                self.lanes.extend(
                    track.lanes.clone().rev().map(|lane| (gpu, lane, 0..manifest.lanes[lane].rows())),
                );
            }
        }
        Ok(())
    }

    fn next(&mut self) -> Result<Option<i64>> {
        while let Some((_, lane, rows)) = self.lanes.last_mut() {
            let Some(row) = self.slices.find_dur(*lane, rows, &self.durations)? else {
                self.lanes.pop();
                continue;
            };
            let name = self.slices.name(*lane, row)?;
            if let Some(wanted) = &self.cause
                && let Some(stored) = self.names.and_then(|names| names.cause(name))
                && stored.as_str() != wanted
            {
                continue;
            }
            let gap = self.slices.at(*lane, row)?;
            let next = self.slices.after_gap(&gap)?;
            self.current = Some((Gap { ts: gap.ts, next }, None));
            return Ok(Some(next.id as i64));
        }
        Ok(None)
    }

    fn cell(&mut self, column: usize) -> Result<ValueRef<'_>> {
        let Some((gap, explanation)) = &mut self.current else { return Ok(ValueRef::Null) };
        if column >= CAUSE && explanation.is_none() {
            *explanation = Some(self.explainer.explain(gap)?);
        }
        Ok(match column {
            UGPU => int(self.lanes.last().map(|(gpu, ..)| gpu.index())),
            1 => int(Some(gap.ts)),
            DUR => int(Some(gap.dur())),
            3 => int(Some(gap.next.id)),
            4 => int(Some(gap.next.dur)),
            CAUSE => text(explanation.map(|why| why.cause.as_str())),
            6 => int(explanation.and_then(|why| why.launch).map(|slice| slice.id)),
            _ => int(explanation.and_then(|why| why.host).map(|slice| slice.id)),
        })
    }
}
