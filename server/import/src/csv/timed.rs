//! Rows with timestamps, as slices. The files of one rocprofv3 run share threads, queues and launches.

use super::columns::Role;
use super::rows::Row;
use super::shape::{Layout, Shape};
use crate::issues::NO_TIME;
use crate::track_registry::{TrackRegistry, copy_track_name};
use crate::vocabulary::AttributeKeys;
use foldhash::HashMap;
use tracedock_capture::*;

const ROUNDED_TIMES: IssueKind = IssueKind::warning(
    "timestamps_unusable",
    "Timestamps are not plain integers, as after saving from a spreadsheet, so these dispatches are not on the timeline",
);

#[derive(Default)]
struct Run {
    places: TrackRegistry,
    /// The file that each kernel was first seen in, by queue and start: a run that also collects counters
    /// lists its kernels twice.
    kernels: HashMap<(TrackId, i64), SourceId>,
}

/// By folder, and by what is left of a file's name without its table: the process or the rank.
#[derive(Default)]
pub struct SharedState(HashMap<String, Run>);

pub struct Timeline<'a> {
    run: &'a mut Run,
    launches: FlowId,
    attribute_keys: AttributeKeys,
    /// The columns that become arguments.
    details: Vec<(usize, StringId)>,
}

impl SharedState {
    pub fn timeline(&mut self, shape: &Shape, path: &str, builder: &mut CaptureBuilder) -> Timeline<'_> {
        let (folder, file) = path.rsplit_once('/').unwrap_or(("", path));
        let tables =
            ["counter_collection", "kernel", "memory_copy", "hip_api", "hsa_api", "marker_api", "rccl_api"];
        let own_part =
            tables.iter().find(|table| file.contains(*table)).map(|table| file.replacen(table, "", 1));
        let own_part = own_part.map(|part| part.replacen("_trace", "", 1));
        let run = format!(
            "{folder}/{}",
            own_part.as_deref().unwrap_or(if shape.layout == Layout::Compute { file } else { "" })
        );
        let is_detail =
            |index: &usize| matches!(shape.roles[*index], Role::Detail | Role::Dispatch | Role::Correlation);
        let details = (0..shape.roles.len())
            .filter(is_detail)
            .map(|index| (index, builder.intern(&shape.headings[index])));
        Timeline {
            launches: FlowId::new(&run, 0),
            attribute_keys: AttributeKeys::default(),
            details: details.collect(),
            run: self.0.entry(run).or_default(),
        }
    }
}

fn times(row: &Row) -> Option<(i64, i64)> {
    row.shape.mark.integer(row.text(Role::Start)).zip(row.shape.mark.integer(row.text(Role::End)))
}

impl Timeline<'_> {
    pub fn dispatch(&mut self, row: &Row, sample: Option<u64>, builder: &mut CaptureBuilder) {
        if row.shape.column(Role::Start).is_none() {
            return;
        }
        // A spreadsheet may also write its six digits out in full.
        let is_exact = |&(start, end): &(i64, i64)| start != end || start == 0 || start % 1_000_000 != 0;
        let Some((start, end)) = times(row).filter(is_exact) else { return builder.issue(ROUNDED_TIMES) };
        let queue = format!("Queue {}", row.int(Role::Queue).unwrap_or(0));
        let track = self.run.places.queue(builder, row.int(Role::Gpu).unwrap_or(0), &queue);
        if *self.run.kernels.entry((track, start)).or_insert(builder.source()) != builder.source() {
            return sample.into_iter().for_each(|sample| builder.sample_at(track, start, sample));
        }
        self.slice(row, track, (start, end), SliceKind::Kernel, builder);
        sample.into_iter().for_each(|sample| builder.last_is_sample(sample));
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
            self.run.places.queue(builder, gpu.unwrap_or(0), queue)
        } else {
            self.run.places.thread_track(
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
        let name = builder.intern(if name.is_empty() { domain } else { name });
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
