//! `.rpd`, the database of rocmProfileData.

use super::rpd_devices;
use super::schema::{Cells, Schema, Tables};
use crate::error::Result;
use crate::importer::Context;
use crate::issues::NO_TIME;
use crate::track_registry::TrackRegistry;
use crate::vocabulary::AttributeKeys;
use rusqlite::Connection;
use std::collections::BTreeMap;
use tracedock_capture::{
    CaptureBuilder, CounterSpec, Event, FlowId, FlowRole, GpuId, Nesting, Owner, Position, SliceKind, TrackId,
};

const KERNEL_ARGS: [&str; 9] = [
    "stream",
    "gridX",
    "gridY",
    "gridZ",
    "workgroupX",
    "workgroupY",
    "workgroupZ",
    "groupSegmentSize",
    "privateSegmentSize",
];
const COPY_ARGS: [&str; 6] = ["stream", "size", "srcDevice", "dstDevice", "sync", "pinned"];

struct Reader<'a> {
    tables: Tables<'a>,
    builder: &'a mut CaptureBuilder,
    registry: TrackRegistry,
    launches: FlowId,
    attribute_keys: AttributeKeys,
}

pub fn import(connection: &Connection, schema: &Schema, context: &mut Context) -> Result<()> {
    let (tables, builder) = (Tables { connection, schema, suffix: "" }, &mut context.builder);
    tables.select("metadata", &["value"], "WHERE t.tag = 'schema_version'", |row| {
        builder.add_metadata("rpd_schema_version", &*row.text(0));
    })?;
    let mut reader = Reader {
        tables,
        launches: FlowId::new(builder.source(), 0),
        builder,
        registry: TrackRegistry::default(),
        attribute_keys: AttributeKeys::default(),
    };
    reader.read_calls()?;
    reader.read_operations(&mut context.measured)?;
    reader.read_monitors()
}

fn call_kind(name: &str) -> SliceKind {
    let has_prefix =
        |prefix| name.strip_prefix(prefix).is_some_and(|rest| rest.starts_with(char::is_uppercase));
    match name {
        "UserMarker" => SliceKind::Marker,
        _ if ["hip", "__hip", "cuda", "cu"].into_iter().any(has_prefix) || name.starts_with("hsa_") => {
            SliceKind::Api
        }
        _ => SliceKind::Other,
    }
}

fn operation_kind(operation: &str) -> SliceKind {
    match operation {
        "Task" => SliceKind::Kernel,
        _ if operation.to_ascii_lowercase().contains("kernel") => SliceKind::Kernel,
        _ if ["Copy", "Mem", "MEMORY_COPY", "Fill"].iter().any(|prefix| operation.starts_with(prefix)) => {
            SliceKind::Copy
        }
        _ => SliceKind::Other,
    }
}

impl Reader<'_> {
    fn text(&self, table: &str, id: &str) -> String {
        format!("={}", self.tables.lookup(table, "string", id))
    }

    /// The row starts with its id, start and end.
    fn slice(&mut self, row: Cells, track: TrackId, name: &str, kind: SliceKind) -> bool {
        let event = Event { args: self.builder.args.finish(), ..Event::new(self.builder.intern(name), kind) };
        self.builder.position = Position::Row(row.int(0).unwrap_or(0));
        let times = row.int(1).zip(row.int(2));
        match times {
            Some((start, end)) => self.builder.slice(track, start, end, event),
            None => self.builder.issue(NO_TIME),
        }
        times.is_some()
    }

    fn read_calls(&mut self) -> Result<()> {
        let args_table = if self.tables.has("ustring") { "ustring" } else { "string" };
        let (name, args) = (self.text("string", "t.apiName_id"), self.text(args_table, "t.args_id"));
        let (tables, args_key) = (self.tables, self.builder.intern("args"));
        tables.select("api", &["id", "start", "end", "pid", "tid", &name, &args], "", |row| {
            let track =
                self.registry.thread_track(self.builder, row.int(3).unwrap_or(0), row.int(4).unwrap_or(0));
            let (name, args, kind) = (row.text(5), row.text(6), call_kind(&row.text(5)));
            if kind == SliceKind::Marker {
                self.slice(row, track, &args, kind);
                return;
            }
            row.write_args(6, &[args_key], &mut self.attribute_keys, self.builder);
            if self.slice(row, track, &name, kind) {
                self.builder.link_last(self.launches.plus(row.int(0).unwrap_or(0) as u64), FlowRole::Launch);
            }
        })
    }

    /// By the number that operations give them. One that cannot be matched with a monitored device stays apart from
    /// all of those, so that it never shows another's readings.
    fn working_gpus(&mut self) -> Result<BTreeMap<i64, GpuId>> {
        let mut nodes = Vec::new();
        self.tables.select("op", &["gpuId"], "GROUP BY 1", |row| nodes.push(row.int(0).unwrap_or(0)))?;
        let mut peak_clocks = BTreeMap::<i64, f64>::new();
        self.tables.select("monitor", &["deviceType", "deviceId", "monitorType", "value"], "", |row| {
            if row.text(0).eq_ignore_ascii_case("gpu") {
                let peak = peak_clocks.entry(row.int(1).unwrap_or(0)).or_default();
                if row.text(2) == "sclk" {
                    *peak = peak.max(row.real(3).unwrap_or(0.0));
                }
            }
        })?;
        let offset = rpd_devices::node_offset(&nodes, &peak_clocks);
        let gpu = |node: i64| match offset {
            Some(offset) => (node, self.registry.gpu(self.builder, node - offset)),
            None => (node, self.builder.add_gpu(node)),
        };
        Ok(nodes.into_iter().map(gpu).collect())
    }

    fn read_operations(&mut self, measured: &mut TrackRegistry) -> Result<()> {
        let tables = self.tables;
        let (operation, description) =
            (self.text("string", "t.opType_id"), self.text("string", "t.description_id"));
        let (mut joins, mut extra_columns, mut keys) = (String::new(), Vec::new(), Vec::new());
        let launch = if tables.has("api_ops") { "=link.api_id" } else { "=NULL" };
        if tables.has("api_ops") {
            joins += "LEFT JOIN (SELECT op_id, min(api_id) AS api_id FROM rocpd_api_ops GROUP BY 1) link ON link.op_id = t.id";
            for (table, columns) in [("kernelapi", &KERNEL_ARGS[..]), ("copyapi", &COPY_ARGS)] {
                if tables.has(table) {
                    joins += &format!(" LEFT JOIN rocpd_{table} {table} ON {table}.api_ptr_id = link.api_id");
                }
                for column in columns.iter().filter(|column| tables.has_column(table, column)) {
                    extra_columns.push(format!("={table}.{column}"));
                    keys.push(self.builder.intern(column));
                }
            }
        }
        let is_measured =
            if tables.has("counter") { "=t.id IN (SELECT op_id FROM rocpd_counter)" } else { "=0" };
        let mut columns =
            vec!["id", "start", "end", "gpuId", "queueId", &operation, &description, launch, is_measured];
        let first_arg = columns.len();
        columns.extend(extra_columns.iter().map(String::as_str));
        let mut samples = foldhash::HashMap::default();
        let gpus = self.working_gpus()?;
        tables.select("op", &columns, &joins, |row| {
            let queue = format!("Queue {}", row.int(4).unwrap_or(0));
            let node = row.int(3).unwrap_or(0);
            let Some(gpu) = gpus.get(&node) else { return };
            let track = self.registry.slices(self.builder, Owner::Gpu(*gpu), &queue, Nesting::Flat);
            self.builder.track_mut(track).gpu_in_file = Some(node);
            let (operation, description, kind) = (row.text(5), row.text(6), operation_kind(&row.text(5)));
            let name =
                if kind == SliceKind::Copy || description.is_empty() { operation } else { description };
            row.write_args(first_arg, &keys, &mut self.attribute_keys, self.builder);
            if !self.slice(row, track, &name, kind) {
                return;
            }
            row.int(7)
                .into_iter()
                .for_each(|call| self.builder.link_last(self.launches.plus(call as u64), FlowRole::Launched));
            if row.int(8) == Some(1) {
                let name = self.builder.intern(&*name);
                let sample = *samples.entry(row.int(0)).or_insert(self.builder.add_sample(Some(name)));
                self.builder.last_is_sample(sample);
            }
        })?;
        tables.select("counter", &["op_id", &self.text("string", "t.name_id"), "value"], "", |row| {
            if let Some(sample) = samples.get(&row.int(0)) {
                let track = measured.measurement(self.builder, &row.text(1), CounterSpec::default);
                self.builder.measurement(track, *sample, row.real(2));
            }
        })
    }

    fn read_monitors(&mut self) -> Result<()> {
        let tables = self.tables;
        tables.select(
            "monitor",
            &["id", "start", "end", "deviceType", "deviceId", "monitorType", "value"],
            "",
            |row| {
                self.builder.position = Position::Row(row.int(0).unwrap_or(0));
                let Some((ts, value)) = row.int(1).zip(row.real(6)) else {
                    return self.builder.issue_about(
                        crate::issues::UNREAD,
                        "monitor readings that are not numbers",
                        1,
                    );
                };
                let is_gpu = row.text(3).eq_ignore_ascii_case("gpu");
                let owner = if is_gpu {
                    Owner::Gpu(self.registry.gpu(self.builder, row.int(4).unwrap_or(0)))
                } else {
                    Owner::Global
                };
                let name = row.text(5);
                let spec = || CounterSpec::in_unit(if name.ends_with("clk") { "MHz" } else { "" });
                let track = self.registry.counter(self.builder, owner, &*name, spec);
                self.builder.counter(track, ts, value);
            },
        )
    }
}
