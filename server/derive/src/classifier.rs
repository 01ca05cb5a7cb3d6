//! Looks up in the stored tables what the import found out about one piece of GPU work.

use crate::knowledge::Category;
use crate::operators::{KernelName, OperatorCall, OperatorGroup, category_of, operator_around};
use crate::rows::{Cell, Rows};
use crate::stored::Derived;
use tracedock_capture::{Capture, FlowReader, Result, Slice, SliceReader};

pub struct Classifier<'a> {
    slices: SliceReader<'a>,
    flows: FlowReader,
    calls: Rows<OperatorCall>,
    groups: Rows<OperatorGroup>,
    kernel_names: Rows<KernelName>,
}

impl<'a> Classifier<'a> {
    pub fn new(capture: &'a Capture, derived: &Derived) -> Self {
        Self {
            slices: capture.slices(),
            flows: capture.flows(),
            calls: derived.operator_calls(capture),
            groups: derived.operator_groups(capture),
            kernel_names: derived.kernel_names(capture),
        }
    }

    /// `None` for a slice that is not the innermost operator around any launch.
    pub fn call(&mut self, operator: &Slice) -> Result<Option<(OperatorCall, OperatorGroup)>> {
        let Some(call) = self.calls.by_id(operator.id)? else { return Ok(None) };
        Ok(Some((call, self.groups.get(call.group)?)))
    }

    /// The call of the operator that launched the work.
    pub fn launcher(&mut self, work: &Slice) -> Result<Option<(OperatorCall, OperatorGroup)>> {
        if self.calls.count() == 0 {
            return Ok(None);
        }
        let Some(launch) = self.flows.launch_of(work, &mut self.slices)? else { return Ok(None) };
        let Some(operator) = operator_around(&launch, &mut self.slices)? else { return Ok(None) };
        self.call(&operator)
    }

    pub fn category(&mut self, work: &Slice, launcher: Option<&OperatorGroup>) -> Result<Category> {
        let row = self.kernel_names.first_from(work.name.to_cell())?;
        let mut by_name = None;
        if row < self.kernel_names.count() {
            let kernel = self.kernel_names.get(row)?;
            if kernel.name == work.name {
                by_name = kernel.category;
            }
        }
        Ok(category_of(work, by_name, launcher.and_then(|group| group.own_category)))
    }
}
