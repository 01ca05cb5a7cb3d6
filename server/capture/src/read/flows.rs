use crate::{Capture, Result, Slice, SliceReader};
use std::ops::Range;
use tracedock_store::Table;

/// A call's copies may form a chain. A longer one than this is taken for a loop.
const MAX_CHAIN: usize = 4096;
/// The categories of PyTorch's operators. A flow between two of them joins a forward pass to its backward pass.
const OPERATORS: [&str; 2] = ["cpu_op", "Operator"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Flow {
    pub id: u64,
    pub slice_out: u64,
    pub slice_in: u64,
}

/// The range markers that answer for a slice on the host.
pub struct Origin {
    /// Outermost first.
    pub markers: Vec<Slice>,
    /// Set where the slice is part of a backward pass, and the markers are those of this operator.
    pub forward: Option<Slice>,
}

pub struct FlowReader {
    by_out: Table<2>,
    by_in: Table<3>,
    backwards: Table<1>,
}

impl Capture {
    pub fn is_operator(&self, slice: &Slice) -> Result<bool> {
        Ok(OPERATORS.contains(&self.name(slice.category)?))
    }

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
        self.by_out.row(id).map(|[out, into]| Flow { id, slice_out: out as u64, slice_in: into as u64 })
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

    /// PyTorch runs the backward pass on another thread, under no marker. Its flows lead back to the forward pass.
    pub fn origin_of(&mut self, slice: &Slice, slices: &mut SliceReader) -> Result<Origin> {
        let (capture, markers) = (slices.capture(), slices.markers_around(slice)?);
        let mut outer = Some(*slice).filter(|_| markers.is_empty());
        while let Some(inner) = outer {
            for flow in if capture.is_operator(&inner)? { self.entering(inner.id)? } else { Vec::new() } {
                if let Some(source) = slices.by_id(flow.slice_out)?
                    && capture.is_operator(&source)?
                {
                    return Ok(Origin { markers: slices.markers_around(&source)?, forward: Some(source) });
                }
            }
            outer = slices.parent(&inner)?;
        }
        Ok(Origin { markers, forward: None })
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
            for row in self.by_in.lower_bound(id as i64)?..self.by_in.lower_bound(id as i64 + 1)? {
                match slices.by_id(self.by_in.value(row, 1)? as u64)? {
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
