//! rocpd's timed rows: calls and ranges on threads, kernels and copies on GPUs.

use super::rocpd_memory::DeviceMemory;
use super::rocpd_reader::Reader;
use super::schema::{Cells, Tables};
use crate::error::Result;
use crate::issues::{MISSING_NAME, NO_TIME};
use crate::track_registry::copy_track_name;
use foldhash::HashMap;
use tracedock_capture::{
    CaptureBuilder, Event, FlowRole, IssueKind, Nesting, Owner, Position, Role, SliceKind, StringId, TrackId,
};

const REPEATED: IssueKind =
    IssueKind::info("repeated_rows", "Regions that only repeat a kernel, copy or allocation were left out");
const REPEATED_CATEGORIES: [&str; 3] = ["rocm_kernel_dispatch", "rocm_memory_copy", "rocm_memory_allocate"];

/// Every query here starts with these columns.
const COMMON: [&str; 6] = ["id", "start", "end", "event_id", "=e.category_id", "=e.stack_id"];
const EVENT_ID: usize = 3;
const OWN: usize = COMMON.len();

const KERNEL_ARGS: [&str; 12] = [
    "dispatch_id",
    "stream_id",
    "grid_size_x",
    "grid_size_y",
    "grid_size_z",
    "workgroup_size_x",
    "workgroup_size_y",
    "workgroup_size_z",
    "private_segment_size",
    "group_segment_size",
    "graph_exec_id",
    "graph_node_id",
];
const SYMBOL_ARGS: [&str; 3] = ["arch_vgpr_count", "accum_vgpr_count", "sgpr_count"];
const COPY_ARGS: [&str; 6] =
    ["size", "stream_id", "src_address", "dst_address", "graph_exec_id", "graph_node_id"];

fn kind_of(category: &str) -> SliceKind {
    let is_api = |prefix| category.starts_with(prefix) && category.trim_end_matches("_EXT").ends_with("_API");
    match category {
        "MARKER_CORE_RANGE_API" | "MARKER_CORE_API" | "rocm_marker_api" => SliceKind::Marker,
        "rocm_hip_api" | "rocm_hsa_api" => SliceKind::Api,
        _ if is_api("HIP_") || is_api("HSA_") => SliceKind::Api,
        _ => SliceKind::Other,
    }
}

fn select_events(
    tables: Tables,
    table: &str,
    columns: &[&str],
    rest: &str,
    visit: impl FnMut(Cells),
) -> Result<()> {
    let join = format!("LEFT JOIN {} e ON e.id = t.event_id {rest}", tables.name("event"));
    tables.select(table, &[&COMMON, columns].concat(), &join, visit)
}

/// rocprofv3 keeps a marker's label in the JSON of its event.
fn label_in(extdata: &str) -> Option<String> {
    Some(serde_json::from_str::<serde_json::Value>(extdata).ok()?.get("message")?.as_str()?.to_owned())
}

pub type Categories = HashMap<i64, (StringId, SliceKind)>;

/// The rows of `arg`, in the order of their events. That table has no index, so it is merged, not joined.
struct CallArgs<'a> {
    rows: Option<rusqlite::Rows<'a>>,
    next: Option<(i64, String, String)>,
    failure: Option<rusqlite::Error>,
}

impl CallArgs<'_> {
    fn write(&mut self, event: i64, builder: &mut CaptureBuilder) {
        while let Some(rows) =
            self.rows.as_mut().filter(|_| self.next.as_ref().is_none_or(|next| next.0 <= event))
        {
            if let Some((_, name, value)) = self.next.take().filter(|next| next.0 == event) {
                builder.text_arg(&name, value);
            }
            match rows.next() {
                Ok(Some(row)) => {
                    self.next = Some(Cells(row))
                        .map(|row| (row.int(0).unwrap_or(i64::MIN), row.text(1).into(), row.text(2).into()))
                }
                end => (self.failure, self.rows) = (end.err(), None),
            }
        }
    }
}

impl Reader<'_> {
    pub fn categories(&mut self) -> Result<Categories> {
        let names = if self.tables.has("info_category") {
            self.names("info_category", "name")?
        } else {
            self.strings.clone()
        };
        Ok(names.into_iter().map(|(id, name)| (id, (name, kind_of(self.builder.string(name))))).collect())
    }

    fn keys(&mut self, names: &[&str]) -> Vec<StringId> {
        names.iter().map(|name| self.builder.intern(name)).collect()
    }

    /// Writes the row's slice with the arguments collected so far, and links it by its stack id.
    fn slice(&mut self, row: Cells, track: TrackId, event: Event, role: Option<FlowRole>) -> bool {
        let event = Event { args: self.builder.args.finish(), ..event };
        self.rows.advance(1);
        self.builder.position = Position::Row(row.int(0).unwrap_or(0));
        if event.name.is_none() && row.int(1) != row.int(2) {
            self.builder.issue(MISSING_NAME);
        }
        let (Some(start), end) = (row.int(1), row.int(2)) else {
            self.builder.issue(NO_TIME);
            return false;
        };
        match end {
            Some(end) => self.builder.slice(track, start, end, event),
            None => self.builder.begin(track, start, event),
        }
        if let Some((role, stack)) = role.zip(row.int(5).filter(|stack| *stack != 0)) {
            self.builder.link_last(self.launches.plus(stack as u64), role);
        }
        true
    }

    fn event(
        &mut self,
        row: Cells,
        categories: &Categories,
        name: Option<StringId>,
        extdata: usize,
    ) -> Event {
        let (category, kind) = row.int(4).and_then(|id| categories.get(&id).copied()).unzip();
        let label = if kind == Some(SliceKind::Marker) { label_in(&row.text(extdata)) } else { None };
        let name = label.map(|label| self.builder.intern(label)).or(name);
        Event { name, category, kind: kind.unwrap_or_default(), ..Event::default() }
    }

    pub fn read_regions(&mut self, categories: &Categories) -> Result<()> {
        let (tables, repeated) = (self.tables, self.keys(&REPEATED_CATEGORIES));
        let has_gpu_work = tables.has_rows("kernel_dispatch")? || tables.has_rows("memory_copy")?;
        let args_sql =
            format!("SELECT event_id, name, value FROM {} ORDER BY event_id, position", tables.name("arg"));
        let mut statement =
            tables.has_rows("arg")?.then(|| tables.connection.prepare(&args_sql)).transpose()?;
        let mut args = CallArgs {
            rows: statement.as_mut().map(|args| args.query([])).transpose()?,
            next: None,
            failure: None,
        };
        let order = if args.rows.is_some() { "ORDER BY t.event_id" } else { "" };
        select_events(tables, "region", &["tid", "name_id", "=e.extdata"], order, |row| {
            let event = self.event(row, categories, self.string(row.int(OWN + 1)), OWN + 2);
            if event.category.is_some_and(|category| repeated.contains(&category)) {
                return self.builder.issue(REPEATED);
            }
            row.int(EVENT_ID).into_iter().for_each(|event| args.write(event, self.builder));
            let thread = self.thread(row.int(OWN));
            let track = self.builder.thread_track(thread, Nesting::ByTime);
            self.slice(
                row,
                track,
                event,
                (has_gpu_work && event.kind == SliceKind::Api).then_some(FlowRole::Launch),
            );
        })?;
        args.failure.map_or(Ok(()), |error| Err(error.into()))
    }

    /// Samples that are neither counter readings nor repeats of a region: marks, and calls that took no time.
    pub fn read_marks(&mut self, categories: &Categories) -> Result<()> {
        let tables = self.tables;
        let absent_from = |table: &str, own: &str, column: &str| {
            let condition = format!(
                " AND t.{own} NOT IN (SELECT {column} FROM {} WHERE {column} IS NOT NULL)",
                tables.name(table)
            );
            if tables.has_column(table, column) { condition } else { String::new() }
        };
        let rest = [
            format!("LEFT JOIN {} e ON e.id = t.event_id WHERE 1", tables.name("event")),
            absent_from("pmc_event", "event_id", "event_id"),
            absent_from("pmc_event", "id", "sample_id"),
            absent_from("region", "event_id", "event_id"),
        ];
        let columns = [
            "id",
            "timestamp",
            "timestamp",
            "event_id",
            "=e.category_id",
            "=0",
            "tid",
            "name_id",
            "=e.extdata",
        ];
        tables.select("sample", &columns, &rest.concat(), |row| {
            let event = self.event(row, categories, self.string(row.int(OWN + 1)), OWN + 2);
            let track = match row.int(OWN).and_then(|thread| self.threads.get(&thread)) {
                Some(thread) => self.builder.thread_track(*thread, Nesting::ByTime),
                None => self.registry.slices(
                    self.builder,
                    Owner::Process(self.process),
                    "Samples",
                    Nesting::ByTime,
                ),
            };
            self.slice(row, track, event, None);
        })
    }

    pub fn read_kernels(&mut self, categories: &Categories) -> Result<()> {
        let tables = self.tables;
        let (keys, symbol_keys) = (self.keys(&KERNEL_ARGS), self.keys(&SYMBOL_ARGS));
        let mut symbols = HashMap::default();
        tables.select(
            "info_kernel_symbol",
            &[&["id", "display_name", "kernel_name"], &SYMBOL_ARGS[..]].concat(),
            "",
            |row| {
                let name = row.filled(1).or(row.filled(2)).map(|name| self.builder.intern(name));
                symbols.insert(row.int(0), (name, [row.int(3), row.int(4), row.int(5)]));
            },
        )?;
        let is_measured = if tables.has_rows("pmc_event")? {
            let filter =
                if tables.has_column("pmc_event", "sample_id") { "WHERE sample_id IS NULL" } else { "" };
            format!("=t.event_id IN (SELECT event_id FROM {} {filter})", tables.name("pmc_event"))
        } else {
            "=0".to_owned()
        };
        let columns = [&["agent_id", "queue_id", "kernel_id", &is_measured], &KERNEL_ARGS[..]].concat();
        let mut queues = HashMap::default();
        select_events(tables, "kernel_dispatch", &columns, "", |row| {
            let (name, registers) = symbols.get(&row.int(OWN + 2)).copied().unwrap_or_default();
            let measured = row.int(EVENT_ID).filter(|_| row.int(OWN + 3) == Some(1));
            let sample = measured
                .map(|event| *self.samples.entry(event).or_insert_with(|| self.builder.add_sample(name)));
            if self.is_repeated {
                return;
            }
            let (agent, queue) = (row.int(OWN), row.int(OWN + 1).unwrap_or(0));
            let track = *queues
                .entry((agent, queue))
                .or_insert_with(|| self.queue([agent, None], &format!("Queue {queue}")));
            row.write_args(OWN + 4, &keys, &mut self.attribute_keys, self.builder);
            for (key, count) in
                symbol_keys.iter().zip(registers).filter_map(|(key, count)| Some((key, count?)))
            {
                self.builder.args.int(*key, count);
            }
            let event = Event { kind: SliceKind::Kernel, ..self.event(row, categories, name, usize::MAX) };
            let is_written = self.slice(row, track, event, Some(FlowRole::Launched));
            if let Some(sample) = sample.filter(|_| is_written) {
                self.builder.last_is_sample(sample);
            }
        })
    }

    pub fn read_copies(&mut self, categories: &Categories) -> Result<()> {
        let keys = self.keys(&COPY_ARGS);
        let columns = [&["dst_agent_id", "src_agent_id", "name_id"], &COPY_ARGS[..]].concat();
        let mut tracks = HashMap::default();
        select_events(self.tables, "memory_copy", &columns, "", |row| {
            let (agents, name) = ([row.int(OWN), row.int(OWN + 1)], self.string(row.int(OWN + 2)));
            let track = *tracks.entry((agents, name)).or_insert_with(|| {
                self.queue(agents, copy_track_name(name.map_or("", |name| self.builder.string(name))))
            });
            row.write_args(OWN + 3, &keys, &mut self.attribute_keys, self.builder);
            let event = Event { kind: SliceKind::Copy, ..self.event(row, categories, name, usize::MAX) };
            self.slice(row, track, event, Some(FlowRole::Launched));
        })
    }

    pub fn read_allocations(&mut self, categories: &Categories) -> Result<()> {
        let keys = self.keys(&["level", "address", "size"]);
        let track = self.registry.slices(
            self.builder,
            Owner::Process(self.process),
            "Memory allocations",
            Nesting::Flat,
        );
        let mut memory = DeviceMemory::default();
        select_events(
            self.tables,
            "memory_allocate",
            &["type", "level", "address", "size", "agent_id"],
            "",
            |row| {
                row.write_args(OWN + 1, &keys, &mut self.attribute_keys, self.builder);
                let name = Some(self.builder.intern(&*row.text(OWN)));
                let change = match (&*row.text(OWN + 1), &*row.text(OWN), row.int(OWN + 2)) {
                    ("REAL", "ALLOC", Some(address)) => {
                        let gpu = row.int(OWN + 4).and_then(|agent| self.gpus.get(&agent));
                        gpu.zip(row.int(OWN + 3)).map(|(gpu, bytes)| memory.take(*gpu, address, bytes))
                    }
                    ("REAL", "FREE", Some(address)) => memory.free(address),
                    _ => None,
                };
                let mut role = Role::None;
                if let (Some(change), Some(ts)) = (change, row.int(1)) {
                    change.write(ts, self.process, &mut self.registry, self.builder);
                    role = Role::Allocation;
                }
                let event =
                    Event { kind: SliceKind::Other, role, ..self.event(row, categories, name, usize::MAX) };
                self.slice(row, track, event, None);
            },
        )
    }
}
