//! Reads the edges between slices, in both directions.

use super::capture::Capture;
use super::slice::Slice;
use super::slices::SliceReader;
use crate::role::{FlowKind, Role};
use std::ops::Range;
use tracedock_store::{Result, Table};

/// A call's copies may form a chain. A longer one than this is taken for a loop.
const MAX_CHAIN: usize = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Flow {
    pub id: u64,
    pub slice_out: u64,
    pub slice_in: u64,
    pub kind: FlowKind,
}

/// The range markers that answer for a slice on the host.
pub struct Origin {
    /// Outermost first.
    pub markers: Vec<Slice>,
    /// Set where the slice is part of a backward pass, and the markers are those of this operator.
    pub forward: Option<Slice>,
}

pub struct FlowReader {
    by_out: Table<3>,
    by_in: Table<4>,
    backwards: Table<1>,
}

impl Capture {
    pub fn flow_count(&self) -> u64 {
        self.manifest.flows.by_out.rows
    }

    pub fn flows(&self) -> FlowReader {
        FlowReader {
            by_out: self.table(self.manifest.flows.by_out),
            by_in: self.table(self.manifest.flows.by_in),
            backwards: self.table(self.manifest.flows.backwards),
        }
    }
}

impl FlowReader {
    pub fn by_id(&mut self, id: u64) -> Result<Flow> {
        let [out, into, kind] = self.by_out.row(id)?;
        Ok(Flow { id, slice_out: out as u64, slice_in: into as u64, kind: FlowKind::from_cell(kind) })
    }

    /// The first flow from `id` on whose target starts before its source.
    pub fn next_backwards(&mut self, id: u64) -> Result<Option<u64>> {
        let row = self.backwards.lower_bound(id as i64)?;
        (row < self.backwards.rows())
            .then(|| self.backwards.value(row, 0).map(i64::cast_unsigned))
            .transpose()
    }

    /// The ids of the flows that leave a slice.
    pub fn leaving(&mut self, slice: u64) -> Result<Range<u64>> {
        self.leaving_any(slice..slice + 1)
    }

    pub fn leaving_any(&mut self, slices: Range<u64>) -> Result<Range<u64>> {
        Ok(self.by_out.lower_bound(slices.start as i64)?..self.by_out.lower_bound(slices.end as i64)?)
    }

    /// The number of flows that lead to any of these slices.
    pub fn count_entering(&mut self, slices: Range<u64>) -> Result<u64> {
        let first = self.by_in.lower_bound(slices.start as i64)?;
        Ok(self.by_in.lower_bound(slices.end as i64)? - first)
    }

    /// The first slice from this id on that a flow leads to.
    pub fn next_target(&mut self, id: u64) -> Result<Option<u64>> {
        let row = self.by_in.lower_bound(id as i64)?;
        if row == self.by_in.rows() { Ok(None) } else { Ok(Some(self.by_in.value(row, 0)? as u64)) }
    }

    /// A backward pass runs on another thread, under no marker, so it takes the markers of its forward pass.
    pub fn origin_of(&mut self, slice: &Slice, slices: &mut SliceReader) -> Result<Origin> {
        let markers = slices.markers_around(slice)?;
        let mut outer = if markers.is_empty() { Some(*slice) } else { None };
        while let Some(inner) = outer {
            if let Some(forward) = self.forward_of(&inner, slices)? {
                return Ok(Origin { markers: slices.markers_around(&forward)?, forward: Some(forward) });
            }
            outer = slices.parent(&inner)?;
        }
        Ok(Origin { markers, forward: None })
    }

    fn forward_of(&mut self, backward: &Slice, slices: &mut SliceReader) -> Result<Option<Slice>> {
        if backward.role != Role::Operator {
            return Ok(None);
        }
        let flows = self.entering(backward.id)?;
        let flow = flows.iter().find(|flow| flow.kind == FlowKind::ForwardToBackward);
        flow.map_or(Ok(None), |flow| slices.by_id(flow.slice_out))
    }

    pub fn entering(&mut self, slice: u64) -> Result<Vec<Flow>> {
        let mut flows = Vec::new();
        for row in self.by_in.lower_bound(slice as i64)?..self.by_in.rows() {
            let [into, out, id, kind] = self.by_in.row(row)?.map(i64::cast_unsigned);
            if into != slice {
                break;
            }
            flows.push(Flow { id, slice_out: out, slice_in: into, kind: FlowKind::from_cell(kind as i64) });
        }
        Ok(flows)
    }

    /// The slice on the host that a kernel, copy or render stage goes back to.
    pub fn launch_of(&mut self, work: &Slice, slices: &mut SliceReader) -> Result<Option<Slice>> {
        let mut id = work.id;
        for _ in 0..MAX_CHAIN {
            let mut earlier_work = None;
            for row in self.by_in.lower_bound(id as i64)?..self.by_in.rows() {
                let [into, out, _, kind] = self.by_in.row(row)?;
                if into as u64 != id {
                    break;
                } else if FlowKind::from_cell(kind) == FlowKind::Synchronisation {
                    continue;
                }
                match slices.by_id(out as u64)? {
                    Some(source) if !source.kind.is_gpu_work() => return Ok(Some(source)),
                    source => earlier_work = earlier_work.or(source),
                }
            }
            let Some(earlier) = earlier_work else { break };
            id = earlier.id;
        }
        Ok(None)
    }
}
