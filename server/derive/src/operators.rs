//! Gives GPU work to the operator that launched it, and a category.

use crate::knowledge::{Category, KernelFacts, Knowledge, OperatorFacts, OperatorInputs, Peaks, Precision};
use crate::rows::{Row, stored_row, visit_sorted};
use crate::speedups::{Measured, saved_without_shapes};
use foldhash::HashMap;
use std::path::Path;
use tracedock_capture::{Capture, Extension, Result, Role, Slice, SliceKind, SliceReader, Sorter, StringId};
use tracedock_store::{TableRef, TableWriter};

stored_row! {
    /// One call of an operator that launched work. The table is sorted by `slice_id`.
    pub struct OperatorCall {
        pub slice_id: u64,
        /// The row of its `OperatorGroup`.
        pub group: u64,
        pub gpu_dur: i64,
        /// Of kernels and copies.
        pub work_count: i64,
        /// The longest of those.
        pub work_slice_id: u64,
    }
}

stored_row! {
    /// The calls of one operator with the same inputs, on one model of GPU.
    pub struct OperatorGroup {
        pub name: Option<StringId>,
        pub shapes: Option<StringId>,
        pub data_type: Option<StringId>,
        /// That of its longest kernel.
        pub category: Category,
        /// What the operator's own name says.
        pub own_category: Option<Category>,
        /// The first GPU of that model.
        pub gpu: usize,
        pub count: i64,
        pub gpu_dur: i64,
        /// The longest call.
        pub slice_id: u64,
        /// This and `bytes` are those of one call.
        pub flops: Option<i64>,
        pub bytes: Option<i64>,
        /// Per second, in the type in which it computes.
        pub peak_flops: Option<i64>,
        pub peak_bandwidth: Option<i64>,
        pub unaligned_size: Option<i64>,
        /// The estimates of `gpu_dur` in a 16-bit type, and with aligned dimensions, where either would be shorter.
        pub half_precision_dur: Option<i64>,
        pub aligned_dur: Option<i64>,
        /// The part of `gpu_dur` that fusing it with the kernels before it would take away.
        pub fusable_dur: i64,
        pub precision: Option<Precision>,
    }
}

stored_row! {
    /// What the name of a kernel says. The table is sorted by `name`.
    pub struct KernelName {
        pub name: Option<StringId>,
        pub category: Option<Category>,
    }
}

stored_row! {
    /// The work of one category on one GPU.
    pub struct CategoryTotal {
        pub gpu: usize,
        pub category: Category,
        pub count: i64,
        pub gpu_dur: i64,
    }
}

/// The innermost operator around a slice on the host.
pub fn operator_around(slice: &Slice, slices: &mut SliceReader) -> Result<Option<Slice>> {
    let mut inner = *slice;
    while inner.role != Role::Operator {
        let Some(parent) = slices.parent(&inner)? else { return Ok(None) };
        inner = parent;
    }
    Ok(Some(inner))
}

/// A convolution also transposes its inputs, and a matrix product adds up its parts, so those operators decide.
pub fn category_of(work: &Slice, by_name: Option<Category>, by_operator: Option<Category>) -> Category {
    match by_operator {
        _ if work.role == Role::Collective => Category::Communication,
        _ if work.kind == SliceKind::Copy => Category::Copy,
        Some(category) if category.has_flops() => category,
        _ => by_name.or(by_operator).unwrap_or(Category::Other),
    }
}

/// The name, shapes, types, scalars and strides of a call, and the first GPU of its model.
type GroupKey = ([Option<StringId>; 5], usize);

pub(crate) struct Group {
    pub row: OperatorGroup,
    pub facts: OperatorFacts,
    longest_work: i64,
    uses_tensor_cores: bool,
}

/// What `Operators::add` found out about a piece of work.
#[derive(Clone, Copy)]
pub(crate) struct Classified {
    pub category: Category,
    /// The operator's slice, and the index of its group.
    pub operator: Option<(Slice, usize)>,
    /// What a 16-bit type would save, where only the kernel's name says that it computes in fp32.
    pub precision_saving: Option<i64>,
}

pub(crate) struct Operators<'a> {
    capture: &'a Capture,
    knowledge: &'a dyn Knowledge,
    slices: SliceReader<'a>,
    /// For each GPU.
    peaks: &'a [Option<Peaks>],
    /// For each GPU, the first with its name.
    models: Vec<usize>,
    kernels: HashMap<Option<StringId>, KernelFacts>,
    groups: Vec<Group>,
    group_of_key: HashMap<GroupKey, usize>,
    /// A row for each piece of work, which `finish` adds up.
    parts: Sorter<{ OperatorCall::COLUMNS }>,
    totals: Vec<CategoryTotal>,
}

pub(crate) struct OperatorTables {
    pub calls: TableRef,
    pub kernel_names: TableRef,
    pub categories: TableRef,
}

impl<'a> Operators<'a> {
    pub fn new(
        capture: &'a Capture,
        knowledge: &'a dyn Knowledge,
        peaks: &'a [Option<Peaks>],
        scratch: &Path,
    ) -> Result<Self> {
        let gpus = &capture.manifest().gpus;
        let mut first_of_name = HashMap::default();
        let models =
            gpus.iter().enumerate().map(|(index, gpu)| *first_of_name.entry(&gpu.name).or_insert(index));
        let totals_of = |gpu| {
            Category::ALL.iter().map(move |category| CategoryTotal {
                gpu,
                category: *category,
                count: 0,
                gpu_dur: 0,
            })
        };
        Ok(Self {
            capture,
            knowledge,
            slices: capture.slices(),
            peaks,
            models: models.collect(),
            kernels: HashMap::default(),
            groups: Vec::new(),
            group_of_key: HashMap::default(),
            parts: Sorter::new(scratch)?,
            totals: (0..gpus.len()).flat_map(totals_of).collect(),
        })
    }

    fn kernel_facts(&mut self, name: Option<StringId>) -> Result<KernelFacts> {
        if let Some(facts) = self.kernels.get(&name) {
            return Ok(*facts);
        }
        let facts = self.knowledge.kernel(self.capture.name(name)?);
        self.kernels.insert(name, facts);
        Ok(facts)
    }

    fn group_of(&mut self, operator: &Slice, gpu: usize) -> Result<usize> {
        let capture = self.capture;
        let own = capture.attributes(operator)?;
        let key = ([operator.name, own.shapes, own.input_types, own.scalars, own.strides], self.models[gpu]);
        if let Some(index) = self.group_of_key.get(&key) {
            return Ok(*index);
        }
        let inputs = OperatorInputs {
            shapes: capture.name(own.shapes)?,
            types: capture.name(own.input_types)?,
            scalars: capture.name(own.scalars)?,
            strides: capture.name(own.strides)?,
        };
        let facts = self.knowledge.operator(capture.name(operator.name)?, &inputs);
        let row = OperatorGroup {
            name: operator.name,
            shapes: own.shapes,
            data_type: own.data_type,
            category: Category::Other,
            own_category: facts.category,
            gpu: self.models[gpu],
            count: 0,
            gpu_dur: 0,
            slice_id: operator.id,
            flops: facts.flops,
            bytes: facts.bytes,
            peak_flops: None,
            peak_bandwidth: None,
            unaligned_size: facts.unaligned_size,
            half_precision_dur: None,
            aligned_dur: None,
            fusable_dur: 0,
            precision: None,
        };
        self.groups.push(Group { row, facts, longest_work: -1, uses_tensor_cores: false });
        self.group_of_key.insert(key, self.groups.len() - 1);
        Ok(self.groups.len() - 1)
    }

    pub fn add(&mut self, gpu: usize, work: &Slice, launch: Option<&Slice>) -> Result<Classified> {
        let kernel = self.kernel_facts(work.name)?;
        let mut classified = Classified {
            category: category_of(work, kernel.category, None),
            operator: None,
            precision_saving: None,
        };
        if let Some(launch) = launch
            && let Some(operator) = operator_around(launch, &mut self.slices)?
        {
            let index = self.group_of(&operator, gpu)?;
            let group = &mut self.groups[index];
            let category = category_of(work, kernel.category, group.facts.category);
            group.uses_tensor_cores |= kernel.uses_tensor_cores;
            if work.dur > group.longest_work {
                group.longest_work = work.dur;
                group.row.category = category;
            }
            let part = OperatorCall {
                slice_id: operator.id,
                group: index as u64,
                gpu_dur: work.dur,
                work_count: 1,
                work_slice_id: work.id,
            };
            self.parts.push(0, part.to_cells());
            classified = Classified { category, operator: Some((operator, index)), ..classified };
        }
        let has_flops = classified.operator.is_some_and(|(_, index)| self.groups[index].row.flops.is_some());
        if kernel.is_fp32_product && !has_flops {
            classified.precision_saving =
                self.peaks[gpu].and_then(|peaks| saved_without_shapes(work.dur, &peaks));
        }
        let total = &mut self.totals[gpu * Category::ALL.len() + classified.category as usize];
        total.count += 1;
        total.gpu_dur = total.gpu_dur.saturating_add(work.dur);
        Ok(classified)
    }

    /// The groups are not stored yet, as the replay adds to them.
    pub fn finish(self, extension: &mut Extension) -> Result<(OperatorTables, Vec<Group>)> {
        let mut groups = self.groups;
        let calls = join_parts(self.parts, &mut groups, extension)?;
        for group in &mut groups {
            group.hold_against(self.peaks[group.row.gpu].unwrap_or_default());
        }
        let mut names: Vec<_> = self
            .kernels
            .iter()
            .map(|(name, facts)| KernelName { name: *name, category: facts.category }.to_cells())
            .collect();
        names.sort_unstable();
        let tables = OperatorTables {
            calls,
            kernel_names: extension.add_table(names),
            categories: extension
                .add_table(self.totals.iter().filter(|total| total.count > 0).map(Row::to_cells)),
        };
        Ok((tables, groups))
    }
}

/// Writes a row for each call, and adds the calls to their groups.
fn join_parts(
    parts: Sorter<{ OperatorCall::COLUMNS }>,
    groups: &mut [Group],
    extension: &mut Extension,
) -> Result<TableRef> {
    let mut table = TableWriter::default();
    let mut longest_calls = vec![-1; groups.len()];
    let mut write = |call: OperatorCall| {
        let group = &mut groups[call.group as usize].row;
        group.count += 1;
        group.gpu_dur = group.gpu_dur.saturating_add(call.gpu_dur);
        if call.gpu_dur > longest_calls[call.group as usize] {
            longest_calls[call.group as usize] = call.gpu_dur;
            group.slice_id = call.slice_id;
        }
        table.push(call.to_cells(), extension.segment());
    };
    let mut open: Option<OperatorCall> = None;
    let mut longest_work = 0;
    visit_sorted(&parts.finish()?, 0, |part: OperatorCall| {
        match &mut open {
            Some(call) if call.slice_id == part.slice_id => {
                call.gpu_dur = call.gpu_dur.saturating_add(part.gpu_dur);
                call.work_count += 1;
                if part.gpu_dur > longest_work {
                    longest_work = part.gpu_dur;
                    call.work_slice_id = part.work_slice_id;
                }
            }
            _ => {
                open.replace(part).into_iter().for_each(&mut write);
                longest_work = part.gpu_dur;
            }
        }
        Ok(())
    })?;
    open.into_iter().for_each(write);
    Ok(table.finish(extension.segment()))
}

impl Group {
    /// A product of fp32 tensors may run in TF32, which shows in its kernel's name, or in a rate that fp32 cannot reach.
    fn precision(&self, peaks: &Peaks) -> Option<Precision> {
        let flops = self.row.flops.unwrap_or(0) as f64 * self.row.count as f64;
        let is_beyond_fp32 = peaks.fp32.is_some_and(|peak| flops * 1e9 > peak * self.row.gpu_dur as f64);
        match self.facts.precision? {
            Precision::Fp32 if peaks.tf32.is_some() && (self.uses_tensor_cores || is_beyond_fp32) => {
                Some(Precision::Tf32)
            }
            precision => Some(precision),
        }
    }

    fn measured(&self) -> Option<Measured> {
        let calls = self.row.count as f64;
        Some(Measured {
            calls,
            dur: self.row.gpu_dur as f64,
            flops: self.row.flops? as f64 * calls,
            bytes: self.row.bytes? as f64 * calls,
            peak_flops: self.row.peak_flops? as f64,
            peak_bandwidth: self.row.peak_bandwidth? as f64,
        })
    }

    fn hold_against(&mut self, peaks: Peaks) {
        let precision = self.precision(&peaks);
        let peak_flops = precision.and_then(|precision| peaks.flops(precision));
        self.row.precision = precision;
        self.row.peak_flops = peak_flops.map(|rate| rate as i64);
        self.row.peak_bandwidth = peaks.bandwidth.map(|rate| rate as i64);
        let Some(measured) = self.measured() else { return };
        if let (Some(precision @ (Precision::Fp32 | Precision::Tf32)), Some(peak)) =
            (precision, peaks.half_precision())
        {
            self.row.half_precision_dur = measured.in_half_precision(precision, peak);
        }
        // Plain fp32 kernels hardly mind.
        if self.row.unaligned_size.is_some() && precision != Some(Precision::Fp32) {
            self.row.aligned_dur = measured.when_aligned();
        }
    }
}
