//! rocpd, as rocprofv3 and rocprofiler-systems write it: the tables that describe processes and devices.

use super::rocpd_reader::Reader;
use super::schema::{Schema, Tables};
use crate::error::Result;
use crate::importer::{ClockDomain, Context};
use crate::issues::{ENVIRONMENT, UNREAD};
use crate::track_registry::TrackRegistry;
use crate::vocabulary::AttributeKeys;
use foldhash::HashMap;
use rusqlite::Connection;
use tracedock_capture::{CaptureBuilder, FlowId, HostId, IssueKind, Position, ProcessId, ThreadId};

const UNKNOWN_VERSION: IssueKind = IssueKind::warning(
    "unknown_version",
    "The database was read like those of schemas 3 and 4, though its own is",
);
const SEVERAL_MACHINES: IssueKind = IssueKind::warning(
    "clocks_assumed",
    "The database holds several machines and no offset between their clocks, so times are as recorded",
);

pub fn import(
    connection: &Connection,
    schema: &Schema,
    suffixes: &[&str],
    context: &mut Context,
) -> Result<ClockDomain> {
    let all: Vec<_> = suffixes.iter().map(|suffix| Tables { connection, schema, suffix }).collect();
    let hosts =
        all.iter().map(|tables| read_node(*tables, &mut context.builder)).collect::<Result<Vec<_>>>()?;
    let has_several_hosts = hosts.iter().any(|host| *host != hosts[0]);
    for (tables, table) in all
        .iter()
        .flat_map(|tables| ["region", "kernel_dispatch", "memory_copy"].map(|table| (tables, table)))
    {
        tables
            .select(table, &["=count(*)"], "", |row| context.rows.expect(row.int(0).unwrap_or(0) as u64))?;
    }
    let mut machines = HashMap::<_, TrackRegistry>::default();
    for (tables, host) in all.into_iter().zip(&hosts) {
        let builder = &mut context.builder;
        let (process, threads) = read_processes(tables, *host, &mut context.parent_pids, builder)?;
        let label = if suffixes.len() > 1 {
            format!(" (pid {})", builder.process_mut(process).pid)
        } else {
            String::new()
        };
        let (launches, machine) =
            (FlowId::new((builder.source(), tables.suffix), 0), machines.entry(host).or_default());
        let measured = &mut context.measured;
        let is_repeated = context.known.repeats.contains_key(&builder.source());
        let mut reader = Reader {
            tables,
            builder,
            measured,
            rows: &context.rows,
            attribute_keys: AttributeKeys::default(),
            registry: TrackRegistry::default(),
            strings: HashMap::default(),
            gpus: HashMap::default(),
            threads,
            process,
            label,
            launches,
            samples: HashMap::default(),
            is_repeated,
            machine,
        };
        if is_repeated {
            reader.read_kernels(&Default::default())?;
            reader.read_counters()?;
        } else {
            reader.read_agents(*host)?;
            reader.read_all()?;
        }
    }
    if has_several_hosts {
        context.builder.issue(SEVERAL_MACHINES);
        context
            .builder
            .add_metadata("clock_alignment", "the machines of a merged database keep their own clocks");
    }
    Ok(ClockDomain { unix_offset: None, host: hosts.first().copied().flatten() })
}

/// Returns the machine, if it has a name.
fn read_node(tables: Tables, builder: &mut CaptureBuilder) -> Result<Option<HostId>> {
    tables.select("metadata", &["value"], "WHERE t.tag = 'schema_version'", |row| {
        builder.add_metadata("rocpd_schema_version", &*row.text(0));
        if !matches!(row.text(0).split('.').next(), Some("3" | "4")) {
            builder.issue_about(UNKNOWN_VERSION, &row.text(0), 1);
        }
    })?;
    let mut host = None;
    tables.select("info_node", &["hostname", "system_name", "release", "hardware_name"], "", |row| {
        host = row.filled(0).map(|name| builder.host(&name));
        for (index, name) in
            ["hostname", "system_name", "system_release", "system_machine"].into_iter().enumerate()
        {
            row.filled(index).into_iter().for_each(|value| builder.add_metadata(name, value));
        }
    })?;
    Ok(host)
}

fn read_processes(
    tables: Tables,
    host: Option<HostId>,
    parent_pids: &mut HashMap<ProcessId, i64>,
    builder: &mut CaptureBuilder,
) -> Result<(ProcessId, HashMap<i64, ThreadId>)> {
    let (mut processes, mut first) = (HashMap::default(), None);
    let has_environment =
        format!("=length({}) > length('{{}}')", tables.column("info_process", "environment"));
    tables.select("info_process", &["id", "pid", "command", &has_environment, "ppid"], "", |row| {
        let process = builder.add_process(row.int(1).unwrap_or(0));
        // The arguments are left out: like the environment, they may hold secrets.
        let program =
            row.text(2).split_whitespace().next().and_then(|path| path.rsplit('/').next()).map(str::to_owned);
        builder.process_mut(process).name = program;
        builder.process_mut(process).host = host;
        parent_pids.extend(row.int(4).map(|parent| (process, parent)));
        first.get_or_insert(process);
        processes.insert(row.int(0), process);
        if row.int(3) == Some(1) {
            builder.issue(ENVIRONMENT);
        }
    })?;
    let process = first.unwrap_or_else(|| builder.add_process(0));
    let mut threads = HashMap::default();
    tables.select("info_thread", &["id", "tid", "pid", "name"], "", |row| {
        let thread = builder
            .add_thread(row.int(1).unwrap_or(0), Some(*processes.get(&row.int(2)).unwrap_or(&process)));
        builder.thread_mut(thread).name = row.filled(3);
        threads.insert(row.int(0).unwrap_or(0), thread);
    })?;
    Ok((process, threads))
}

impl Reader<'_> {
    fn read_agents(&mut self, host: Option<HostId>) -> Result<()> {
        let columns = ["id", "type", "type_index", "product_name", "name", "extdata"];
        self.tables.select("info_agent", &columns, "", |row| {
            let product = row.filled(3).or(row.filled(4));
            if row.text(1) != "GPU" {
                return product.into_iter().for_each(|name| {
                    self.builder.add_metadata(&format!("{}_name", row.text(1).to_lowercase()), name)
                });
            }
            let gpu = self.machine.gpu(self.builder, row.int(2).unwrap_or(0));
            self.gpus.insert(row.int(0).unwrap_or(0), gpu);
            product.iter().for_each(|name| self.builder.add_metadata("gpu_name", name.as_str()));
            row.filled(4).into_iter().for_each(|name| self.builder.add_metadata("gpu_architecture", name));
            let gpu = self.builder.gpu_mut(gpu);
            gpu.name = product;
            gpu.architecture = row.filled(4);
            let properties = serde_json::from_str::<serde_json::Value>(&row.text(5));
            gpu.compute_units = properties.ok().and_then(|properties| properties["cu_count"].as_i64());
            gpu.host = host;
        })
    }

    fn read_all(&mut self) -> Result<()> {
        self.strings = self.names("string", "string")?;
        let categories = self.categories()?;
        self.read_regions(&categories)?;
        self.read_stack_samples(&categories)?;
        self.read_marks(&categories)?;
        self.read_kernels(&categories)?;
        self.read_copies(&categories)?;
        self.read_allocations(&categories)?;
        self.read_counters()?;
        self.builder.position = Position::Nowhere;
        for table in ["graph_launch", "hip_event"] {
            self.tables.select(table, &["=count(*)"], "", |row| {
                if let Some(count @ 1..) = row.int(0) {
                    self.builder.issue_about(
                        UNREAD,
                        &format!("rows of the table rocpd_{table}"),
                        count as u64,
                    );
                }
            })?;
        }
        Ok(())
    }
}
