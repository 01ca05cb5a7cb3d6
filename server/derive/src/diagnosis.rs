//! The passes that say why a run is slow. They share the one reading of each GPU's work.

use crate::attribution::Attribution;
use crate::collectives::Collectives;
use crate::dispatches::DispatchReader;
use crate::knowledge::{Knowledge, Peaks};
use crate::measurements::Measurements;
use crate::operators::Operators;
use crate::replay::{self, EventWriter};
use crate::rows::Row;
use crate::steps::Steps;
use crate::stored::Tables;
use crate::{draws, frames, kernels, memory};
use std::path::Path;
use tracedock_capture::{Capture, Extension, Result, Role, Slice};
use tracedock_store::{TableRef, TableWriter};

pub struct Diagnosis<'a> {
    capture: &'a Capture,
    knowledge: &'a dyn Knowledge,
    peaks: &'a [Option<Peaks>],
    scratch: &'a Path,
    operators: Operators<'a>,
    collectives: Collectives<'a>,
    events: EventWriter<'a>,
}

impl<'a> Diagnosis<'a> {
    /// `peaks` has an entry for each GPU.
    pub fn new(
        capture: &'a Capture,
        knowledge: &'a dyn Knowledge,
        steps: &Steps,
        peaks: &'a [Option<Peaks>],
        scratch: &'a Path,
    ) -> Result<Self> {
        Ok(Self {
            capture,
            knowledge,
            peaks,
            scratch,
            operators: Operators::new(capture, knowledge, peaks, scratch)?,
            collectives: Collectives::new(capture, knowledge, scratch)?,
            events: EventWriter::new(capture, steps, scratch)?,
        })
    }

    pub fn add(&mut self, gpu: usize, work: &Slice, attribution: &Attribution, steps: &Steps) -> Result<()> {
        let classified = self.operators.add(gpu, work, attribution.launch.as_ref())?;
        if work.role == Role::Collective {
            let operator = classified.operator.map(|(operator, _)| operator);
            self.collectives.add(gpu, work, operator.as_ref(), attribution, steps)?;
        }
        self.events.add_work(gpu, work, attribution, &classified);
        Ok(())
    }

    /// `steps` must have their work by now.
    pub fn finish(self, steps: &mut Steps, extension: &mut Extension) -> Result<Tables> {
        let Self { capture, knowledge, peaks, scratch, .. } = self;
        let (operators, mut groups) = self.operators.finish(extension)?;
        let mut collectives = self.collectives.finish(scratch)?;
        let events = self.events.finish(steps)?;
        let replayed =
            replay::run(capture, steps, &events, &mut groups, &mut collectives, extension, scratch)?;
        let mut collective_table = TableWriter::default();
        for collective in collectives.iter() {
            collective_table.push(collective?.to_cells(), extension.segment());
        }
        let collective_table = collective_table.finish(extension.segment());
        let measurements = &Measurements::new(capture)?;
        let kernels = kernels::write(&DispatchReader { capture, knowledge, measurements, peaks }, extension)?;
        let [frames, frame_threads] = frames::write(capture, knowledge, extension)?;
        Ok(Tables {
            operator_calls: operators.calls,
            operator_groups: extension.add_table(groups.iter().map(|group| group.row.to_cells())),
            kernel_names: operators.kernel_names,
            category_totals: operators.categories,
            collectives: collective_table,
            // They need nothing of the GPUs' work, and are written beside it.
            allocations: TableRef::default(),
            memory_summaries: extension
                .add_table(memory::summaries(capture, steps)?.iter().map(Row::to_cells)),
            path: replayed.path,
            path_stretches: replayed.path_stretches,
            path_totals: replayed.path_totals,
            gains: replayed.gains,
            roofline: kernels.roofline,
            dispatch_slices: kernels.dispatch_slices,
            kernels: kernels.kernels,
            draws: draws::write(capture, knowledge, measurements, extension)?,
            frames,
            frame_threads,
        })
    }
}
