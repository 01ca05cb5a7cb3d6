use crate::store::Table;
use crate::{Capture, Result, Slice, SliceReader};
use std::ops::Range;

/// A call's copies may form a chain. A longer one than this is taken for a loop.
const MAX_CHAIN: usize = 4096;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Flow {
    pub id: u64,
    pub slice_out: u64,
    pub slice_in: u64,
}

pub struct FlowReader {
    by_out: Table<2>,
    by_in: Table<3>,
}

impl Capture {
    pub fn flow_count(&self) -> u64 {
        self.manifest.flows_by_out.rows
    }

    pub fn flows(&self) -> FlowReader {
        FlowReader {
            by_out: self.table(self.manifest.flows_by_out),
            by_in: self.table(self.manifest.flows_by_in),
        }
    }
}

impl FlowReader {
    pub fn by_id(&mut self, id: u64) -> Result<Flow> {
        self.by_out.row(id).map(|[out, into]| Flow { id, slice_out: out as u64, slice_in: into as u64 })
    }

    /// The ids of the flows that leave a slice.
    pub fn leaving(&mut self, slice: u64) -> Result<Range<u64>> {
        Ok(self.by_out.lower_bound(slice as i64)?..self.by_out.lower_bound(slice as i64 + 1)?)
    }

    pub fn entering(&mut self, slice: u64) -> Result<Vec<Flow>> {
        let mut flows = Vec::new();
        for row in self.by_in.lower_bound(slice as i64)?..self.by_in.rows() {
            let [into, out, id] = self.by_in.row(row)?.map(i64::cast_unsigned);
            if into != slice {
                break;
            }
            flows.push(Flow { id, slice_out: out, slice_in: into });
        }
        Ok(flows)
    }

    /// The slice on the host that a kernel, copy or render stage goes back to.
    pub fn launch_of(&mut self, work: &Slice, slices: &mut SliceReader) -> Result<Option<Slice>> {
        let mut id = work.id;
        for _ in 0..MAX_CHAIN {
            let mut earlier_work = None;
            for flow in self.entering(id)? {
                match slices.by_id(flow.slice_out)? {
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
