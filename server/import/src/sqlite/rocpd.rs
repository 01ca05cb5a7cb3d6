//! rocpd, as rocprofv3 and rocprofiler-systems write it: the tables that describe processes and devices.

use super::schema::{Schema, Tables};
use crate::error::Result;
use crate::issues::UNREAD;
use crate::places::Places;
use crate::session::{ClockDomain, Session};
use foldhash::HashMap;
use rusqlite::Connection;
use tracedock_capture::*;

const ENVIRONMENT: IssueKind = IssueKind::warning(
    "environment_stored",
    "The original file holds the process's environment variables, which may include secrets. tracedock does not \
     read them, but whoever downloads the original gets them",
);

const UNKNOWN_VERSION: IssueKind = IssueKind::warning(
    "unknown_version",
    "The database was read like those of schemas 3 and 4, though its own is",
);
const SEVERAL_MACHINES: IssueKind = IssueKind::warning(
    "clocks_assumed",
    "The database holds several machines and no offset between their clocks, so times are as recorded",
);

/// One process's tables. Every key here is a row id, which means nothing outside them.
pub struct Reader<'a> {
    pub tables: Tables<'a>,
    pub builder: &'a mut CaptureBuilder,
    pub measured: &'a mut Places,
    pub rows: &'a Meter,
    pub places: Places,
    pub strings: HashMap<i64, StringId>,
    pub gpus: HashMap<i64, GpuId>,
    pub threads: HashMap<i64, ThreadId>,
    pub process: ProcessId,
    /// Added to the names of a GPU's tracks, where processes share it.
    pub label: String,
    pub launches: FlowId,
    /// The sample number of each dispatch with counters, by its event.
    pub samples: HashMap<i64, u64>,
    /// The GPUs of this process's machine.
    pub machine: &'a mut Places,
}

pub fn import(
    connection: &Connection,
    schema: &Schema,
    suffixes: &[&str],
    session: &mut Session,
) -> Result<()> {
    let all: Vec<_> = suffixes.iter().map(|suffix| Tables { connection, schema, suffix }).collect();
    let hosts =
        all.iter().map(|tables| read_node(*tables, &mut session.builder)).collect::<Result<Vec<_>>>()?;
    let has_several_hosts = hosts.iter().any(|host| *host != hosts[0]);
    for (tables, table) in all
        .iter()
        .flat_map(|tables| ["region", "kernel_dispatch", "memory_copy"].map(|table| (tables, table)))
    {
        tables
            .select(table, &["=count(*)"], "", |row| session.rows.expect(row.int(0).unwrap_or(0) as u64))?;
    }
    let mut machines = HashMap::<_, Places>::default();
    for (tables, host) in all.into_iter().zip(&hosts) {
        let builder = &mut session.builder;
        let (process, threads) = read_processes(tables, builder)?;
        let label = if suffixes.len() > 1 {
            format!(" (pid {})", builder.process_mut(process).pid)
        } else {
            String::new()
        };
        let (places, strings, gpus, samples) = Default::default();
        let (launches, machine) =
            (FlowId::new((builder.source(), tables.suffix), 0), machines.entry(host).or_default());
        let measured = &mut session.measured;
        let mut reader = Reader {
            tables,
            builder,
            measured,
            rows: &session.rows,
            places,
            strings,
            gpus,
            threads,
            process,
            label,
            launches,
            samples,
            machine,
        };
        reader.read_agents(Some(host).filter(|_| has_several_hosts))?;
        reader.read_all()?;
    }
    if has_several_hosts {
        session.builder.issue(SEVERAL_MACHINES);
        session
            .builder
            .add_metadata("clock_alignment", "the machines of a merged database keep their own clocks");
    }
    session.set_clock(ClockDomain { unix_offset: None, host: hosts.into_iter().next() });
    Ok(())
}

/// Returns the machine's name.
fn read_node(tables: Tables, builder: &mut CaptureBuilder) -> Result<String> {
    tables.select("metadata", &["value"], "WHERE t.tag = 'schema_version'", |row| {
        builder.add_metadata("rocpd_schema_version", &*row.text(0));
        if !matches!(row.text(0).split('.').next(), Some("3" | "4")) {
            builder.issue_about(UNKNOWN_VERSION, &row.text(0), 1);
        }
    })?;
    let mut host = String::new();
    tables.select("info_node", &["hostname", "system_name", "release", "hardware_name"], "", |row| {
        host = row.text(0).into_owned();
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
    builder: &mut CaptureBuilder,
) -> Result<(ProcessId, HashMap<i64, ThreadId>)> {
    let (mut processes, mut first) = (HashMap::default(), None);
    let has_environment =
        format!("=length({}) > length('{{}}')", tables.column("info_process", "environment"));
    tables.select("info_process", &["id", "pid", "command", &has_environment], "", |row| {
        let process = builder.add_process(row.int(1).unwrap_or(0));
        // The arguments are left out: like the environment, they may hold secrets.
        let program =
            row.text(2).split_whitespace().next().and_then(|path| path.rsplit('/').next()).map(str::to_owned);
        builder.process_mut(process).name = program;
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
    fn read_agents(&mut self, host: Option<&String>) -> Result<()> {
        let columns = ["id", "type", "type_index", "product_name", "name"];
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
            (gpu.name, gpu.host) = (product, host.cloned());
        })
    }

    fn read_all(&mut self) -> Result<()> {
        self.strings = self.names("string", "string")?;
        let categories = self.categories()?;
        self.read_regions(&categories)?;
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

    /// A table's texts by row id.
    pub fn names(&mut self, table: &str, column: &str) -> Result<HashMap<i64, StringId>> {
        let mut names = HashMap::default();
        self.tables.select(table, &["id", column], "", |row| {
            names.insert(row.int(0).unwrap_or(0), self.builder.intern(&*row.text(1)));
        })?;
        Ok(names)
    }

    pub fn string(&self, id: Option<i64>) -> Option<StringId> {
        self.strings.get(&id?).copied()
    }

    /// For a thread that the file does not describe, its row id stands in for its number.
    pub fn thread(&mut self, id: Option<i64>) -> ThreadId {
        let id = id.unwrap_or(0);
        *self.threads.entry(id).or_insert_with(|| self.builder.add_thread(id, Some(self.process)))
    }

    pub fn queue(&mut self, agents: [Option<i64>; 2], name: &str) -> TrackId {
        let known = agents.into_iter().find_map(|agent| self.gpus.get(&agent?).copied());
        let gpu = known.unwrap_or_else(|| self.machine.gpu(self.builder, 0));
        self.places.slices(self.builder, Owner::Gpu(gpu), format!("{name}{}", self.label), Nesting::Flat)
    }
}
