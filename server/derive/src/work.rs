//! A GPU's kernels, copies and render stages, across its queues, in the order of their starts.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use tracedock_capture::{Capture, Owner, Result, Slice, SliceReader};

/// For each GPU, the lanes that hold its work.
pub fn lanes_by_gpu(capture: &Capture) -> Vec<Vec<usize>> {
    let manifest = capture.manifest();
    let mut lanes = vec![Vec::new(); manifest.gpus.len()];
    for &index in capture.slice_lanes() {
        let lane = &manifest.lanes[index];
        if let Owner::Gpu(gpu) = manifest.track(lane.track).owner
            && lane.kinds.has_gpu_work()
        {
            lanes[gpu.index()].push(index);
        }
    }
    lanes
}

pub struct Work<'a> {
    slices: SliceReader<'a>,
    /// Start, lane, row, and the lane's last row.
    heads: BinaryHeap<Reverse<(i64, usize, u64, u64)>>,
}

impl<'a> Work<'a> {
    /// The work of these lanes that starts in `times` or reaches into it.
    pub fn new(capture: &'a Capture, lanes: &[usize], times: Range<i64>) -> Result<Self> {
        let mut slices = capture.slices();
        let mut heads = BinaryHeap::new();
        for &lane in lanes {
            let rows = slices.rows_touching(lane, times.clone())?;
            if !rows.is_empty() {
                heads.push(Reverse((slices.ts(lane, rows.start)?, lane, rows.start, rows.end - 1)));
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
