//! Rows with timestamps, as slices. The files of one rocprofv3 run share threads, queues and launches.

use super::agents::{self, GpuAgent};
use super::columns::Role;
use super::rows::Row;
use super::shape::{Layout, Shape};
use crate::container::folder_of;
use crate::issues::NO_TIME;
use crate::track_registry::{TrackRegistry, copy_track_name};
use crate::vocabulary::AttributeKeys;
use foldhash::HashMap;
use std::collections::BTreeMap;
use tracedock_capture::{
    CaptureBuilder, Event, FlowId, FlowRole, IssueKind, Nesting, Owner, SliceKind, SourceId, StringId,
    TrackId,
};

const ROUNDED_TIMES: IssueKind = IssueKind::warning(
    "timestamps_unusable",
    "Timestamps are not plain integers, as after saving from a spreadsheet, so these dispatches are not on the timeline",
);

const BEFORE_DISPATCH: IssueKind = IssueKind::warning(
    "before_dispatch",
    "A kernel's BeginNs is earlier than its DispatchNs, so it is shown from its dispatch on",
);
/// The two times come from different clocks, which may disagree by this much.
const CLOCK_SKEW_NS: i64 = 1_000_000;

/// What rocprofv3 and `rocpd convert` call their tables, in the names of files.
const TABLES: [&str; 13] = [
    "counter_collection",
    "kernel",
    "memory_copy",
    "memory_allocation",
    "scratch_memory",
    "rocdecode_api",
    "rocjpeg_api",
    "hip_api",
    "hsa_api",
    "marker_api",
    "rccl_api",
    "regions",
    "agent_info",
];

#[derive(Default)]
struct Run {
    /// Whether its tables say `GPU 0` where others say `Agent 2`.
    counts_gpus_alone: bool,
    registry: TrackRegistry,
    /// The file that each kernel was first seen in, by queue and start: a run that also collects counters
    /// lists its kernels twice.
    kernels: HashMap<(TrackId, i64), SourceId>,
}

/// By folder, and by what is left of a file's name without its table: the process or the rank.
#[derive(Default)]
pub struct SharedState {
    runs: BTreeMap<String, Run>,
    agents: BTreeMap<String, Vec<GpuAgent>>,
}

pub struct Timeline<'a> {
    pub run_name: String,
    /// Another file has the table's kernels, so only its counters are read.
    pub is_repeated: bool,
    run: &'a mut Run,
    launches: FlowId,
    attribute_keys: AttributeKeys,
    /// The columns that become arguments.
    details: Vec<(usize, StringId)>,
    dispatch_time: Option<usize>,
    operation: Option<usize>,
}

/// A file that is named after no table is a run by itself if it `stands_alone`, and else goes with its folder.
fn run_of(path: &str, stands_alone: bool) -> String {
    let (folder, file) = path.rsplit_once('/').unwrap_or(("", path));
    // The name that the user chose comes first, and may hold a table's name too.
    let last_table = TABLES.iter().filter_map(|table| Some((file.rfind(table)?, table.len()))).max();
    match last_table {
        Some((start, length)) => {
            let rest = &file[start + length..];
            format!("{folder}/{}{}", &file[..start], rest.strip_prefix("_trace").unwrap_or(rest))
        }
        None if stands_alone => format!("{folder}/{file}"),
        None => format!("{folder}/"),
    }
}

impl SharedState {
    pub fn add_agents(&mut self, path: &str, gpus: Vec<GpuAgent>) {
        self.agents.insert(run_of(path, false), gpus);
    }

    /// A run with no list of its own takes one from its folder, which is that of its machine, or from a folder around it.
    pub fn name_gpus(&self, builder: &mut CaptureBuilder) {
        for (key, run) in &self.runs {
            let of_folder = || self.agents.iter().find(|(other, _)| folder_of(other) == folder_of(key));
            let of_outer_folder = || {
                self.agents.iter().rfind(|(other, _)| {
                    other.ends_with('/') && key.starts_with(other.trim_start_matches('/'))
                })
            };
            let listed = self.agents.get_key_value(key).or_else(of_folder).or_else(of_outer_folder);
            let Some((_, listed)) = listed else { continue };
            let mut gpus: Vec<_> = run.registry.gpus().collect();
            gpus.sort();
            for gpu in gpus {
                if let Some(agent) = agents::find(listed, builder.gpu_mut(gpu).number, run.counts_gpus_alone)
                {
                    let gpu = builder.gpu_mut(gpu);
                    gpu.name = Some(agent.product.clone());
                    gpu.architecture = Some(agent.architecture.clone());
                    gpu.compute_units = agent.compute_units;
                    builder.add_metadata("gpu_name", agent.product.as_str());
                    builder.add_metadata("gpu_architecture", agent.architecture.as_str());
                }
            }
        }
    }

    pub fn timeline(&mut self, shape: &Shape, path: &str, builder: &mut CaptureBuilder) -> Timeline<'_> {
        let run = run_of(path, shape.layout == Layout::Compute);
        let is_detail =
            |index: &usize| matches!(shape.roles[*index], Role::Detail | Role::Dispatch | Role::Correlation);
        let details = (0..shape.roles.len())
            .filter(is_detail)
            .map(|index| (index, builder.intern(&shape.headings[index])));
        Timeline {
            run_name: run.clone(),
            is_repeated: false,
            launches: FlowId::new(&run, 0),
            attribute_keys: AttributeKeys::default(),
            details: details.collect(),
            dispatch_time: shape.column_named("dispatchns"),
            operation: shape.column_named("operation"),
            run: self.runs.entry(run).or_default(),
        }
    }
}

fn times(row: &Row) -> Option<(i64, i64)> {
    row.shape.mark.timestamp(row.text(Role::Start)).zip(row.shape.mark.timestamp(row.text(Role::End)))
}

impl Timeline<'_> {
    pub fn dispatch(&mut self, row: &Row, sample: Option<u64>, builder: &mut CaptureBuilder) {
        if self.is_repeated || row.shape.column(Role::Start).is_none() {
            return;
        }
        // A spreadsheet may also write its six digits out in full.
        let is_exact = |&(start, end): &(i64, i64)| start != end || start == 0 || start % 1_000_000 != 0;
        let Some((start, end)) = times(row).filter(is_exact) else { return builder.issue(ROUNDED_TIMES) };
        let start = self.start_after_dispatch(row, start, end, builder);
        self.run.counts_gpus_alone |= row.text(Role::Gpu).starts_with("GPU");
        let queue = format!("Queue {}", row.int(Role::Queue).unwrap_or(0));
        let track = self.run.registry.queue(builder, row.int(Role::Gpu).unwrap_or(0), &queue);
        if *self.run.kernels.entry((track, start)).or_insert(builder.source()) != builder.source() {
            return sample.into_iter().for_each(|sample| builder.sample_at(track, start, sample));
        }
        self.slice(row, track, (start, end), SliceKind::Kernel, builder);
        sample.into_iter().for_each(|sample| builder.last_is_sample(sample));
    }

    /// rocprof may leave an earlier kernel's start in a row. Where passes were joined, the dispatch time is of
    /// another pass and lies on one side of the whole kernel, which is no fault.
    fn start_after_dispatch(&self, row: &Row, start: i64, end: i64, builder: &mut CaptureBuilder) -> i64 {
        match self.dispatch_time.and_then(|column| row.shape.mark.timestamp(&row.cells[column])) {
            Some(dispatched) if dispatched.saturating_sub(start) > CLOCK_SKEW_NS && dispatched <= end => {
                builder.issue_about(BEFORE_DISPATCH, row.text(Role::Name), 1);
                dispatched
            }
            _ => start,
        }
    }

    pub fn trace_row(&mut self, row: &Row, builder: &mut CaptureBuilder) {
        let domain = row.text(Role::Domain).to_ascii_uppercase();
        let kind = match domain.split('_').next() {
            Some("KERNEL") => return self.dispatch(row, None, builder),
            Some("HIP" | "HSA") => SliceKind::Api,
            Some("MARKER") => SliceKind::Marker,
            _ if domain == "MEMORY_COPY" => SliceKind::Copy,
            _ => SliceKind::Other,
        };
        let Some(times) = times(row) else { return builder.issue(NO_TIME) };
        let track = if kind == SliceKind::Copy {
            let queue = copy_track_name(row.text(Role::Name));
            let gpu = row.int(if queue.ends_with("to host") { Role::SourceAgent } else { Role::Gpu });
            self.run.registry.queue(builder, gpu.unwrap_or(0), queue)
        } else if kind == SliceKind::Other && row.shape.column(Role::Process).is_none() {
            // Such a table names no thread, and its agent may be a CPU.
            if !row.text(Role::Gpu).is_empty() {
                builder.text_arg("Agent_Id", row.text(Role::Gpu));
            }
            let name = match domain.as_str() {
                "MEMORY_ALLOCATION" => "Memory allocations",
                "SCRATCH_MEMORY" => "Scratch memory",
                other => other,
            };
            self.run.registry.slices(builder, Owner::Global, name, Nesting::Flat)
        } else {
            self.run.registry.thread_track(
                builder,
                row.int(Role::Process).unwrap_or(0),
                row.int(Role::Thread).unwrap_or(0),
            )
        };
        self.slice(row, track, times, kind, builder);
    }

    fn slice(
        &mut self,
        row: &Row,
        track: TrackId,
        (start, end): (i64, i64),
        kind: SliceKind,
        builder: &mut CaptureBuilder,
    ) {
        for (column, key) in &self.details {
            match row.shape.mark.integer(&row.cells[*column]) {
                Some(value) => self.attribute_keys.write_int(*key, value, builder),
                None => builder.args.text(*key, row.cells[*column].as_bytes()),
            }
        }
        let (name, domain) = (row.text(Role::Name), row.text(Role::Domain));
        let operation = self.operation.map_or("", |column| &row.cells[column]);
        let name =
            builder.intern([name, operation].into_iter().find(|name| !name.is_empty()).unwrap_or(domain));
        let category = (!domain.is_empty()).then(|| builder.intern(domain));
        let event = Event { category, args: builder.args.finish(), ..Event::new(name, kind) };
        builder.slice(track, start, end, event);
        let role = if kind == SliceKind::Api {
            Some(FlowRole::Launch)
        } else {
            kind.is_gpu_work().then_some(FlowRole::Launched)
        };
        if let Some((role, id)) = role.zip(row.int(Role::Correlation).filter(|id| *id != 0)) {
            let process = crate::track_registry::scope_of(row.text(Role::Guid));
            builder.link_last(self.launches.plus(process.wrapping_add(id) as u64), role);
        }
    }
}
