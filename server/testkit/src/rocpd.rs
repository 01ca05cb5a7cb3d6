//! One process's tables of a rocpd database, with the columns that tracedock reads.

use rusqlite::{Connection, Params, Result};
use std::ops::Range;
use std::path::Path;

const TABLES: [(&str, &str); 15] = [
    ("metadata", "tag, value"),
    ("string", "string UNIQUE"),
    ("info_node", "hostname"),
    ("info_process", "pid, command, environment"),
    ("info_thread", "pid, tid, name"),
    ("info_agent", "type, type_index, name, product_name"),
    ("info_kernel_symbol", "display_name UNIQUE"),
    ("info_pmc", "name UNIQUE, agent_id, units"),
    ("event", "category_id, stack_id, extdata, call_stack"),
    ("arg", "event_id, position, name, value"),
    ("region", "tid, start, end, name_id, event_id"),
    ("sample", "track_id, timestamp, event_id"),
    ("pmc_event", "event_id, pmc_id, value"),
    ("kernel_dispatch", "agent_id, queue_id, kernel_id, start, end, grid_size_x, event_id"),
    ("memory_copy", "dst_agent_id, name_id, start, end, size, event_id"),
];

/// It has one thread, of row id 1, and one GPU. Nothing is stored until `finish`.
pub struct Rocpd {
    connection: Connection,
    suffix: String,
}

impl Rocpd {
    /// On a file that exists, this adds a process, as merging does.
    pub fn create(path: &Path, pid: i64, host: &str) -> Result<Self> {
        let database = Self { connection: Connection::open(path)?, suffix: format!("_{host}_{pid}") };
        database.connection.execute_batch("PRAGMA synchronous = OFF; BEGIN")?;
        for (table, columns) in TABLES.into_iter().chain([("track", "tid")]) {
            database
                .execute(&format!("CREATE TABLE rocpd_{table}# (id INTEGER PRIMARY KEY, {columns})"), [])?;
            database.execute(
                &format!("CREATE VIEW IF NOT EXISTS rocpd_{table} AS SELECT * FROM rocpd_{table}#"),
                [],
            )?;
        }
        database.execute("INSERT INTO rocpd_metadata# VALUES (1, 'schema_version', '3')", [])?;
        database.execute("INSERT INTO rocpd_info_node# VALUES (1, ?)", [host])?;
        database.execute(
            "INSERT INTO rocpd_info_process# VALUES (1, ?, '/opt/app/train --steps 3', '{}')",
            [pid],
        )?;
        database.execute("INSERT INTO rocpd_info_thread# VALUES (1, 1, ?, 'main')", [pid])?;
        database
            .execute("INSERT INTO rocpd_info_agent# VALUES (0, 'GPU', 0, 'gfx942', 'Synthetic GPU')", [])?;
        database.execute("INSERT INTO rocpd_track# VALUES (1, 1)", [])?;
        Ok(database)
    }

    /// `#` stands for the suffix of the tables. Returns the id of the row inserted.
    pub fn execute(&self, sql: &str, values: impl Params) -> Result<i64> {
        self.connection.prepare_cached(&sql.replace('#', &self.suffix))?.execute(values)?;
        Ok(self.connection.last_insert_rowid())
    }

    fn id_of(&self, table: &str, column: &str, text: &str) -> Result<i64> {
        let sql = format!(
            "INSERT INTO rocpd_{table}{}({column}) VALUES (?) ON CONFLICT DO UPDATE SET id = id RETURNING id",
            self.suffix
        );
        self.connection.prepare_cached(&sql)?.query_row([text], |row| row.get(0))
    }

    fn event(&self, category: &str, stack: i64, extdata: &str) -> Result<i64> {
        self.execute(
            "INSERT INTO rocpd_event# VALUES (NULL, ?, ?, ?, NULL)",
            (self.id_of("string", "string", category)?, stack, extdata),
        )
    }

    /// Returns its event.
    pub fn region(
        &self,
        category: &str,
        name: &str,
        times: Range<i64>,
        stack: i64,
        extdata: &str,
    ) -> Result<i64> {
        let (event, name) = (self.event(category, stack, extdata)?, self.id_of("string", "string", name)?);
        self.execute(
            "INSERT INTO rocpd_region# VALUES (NULL, 1, ?, ?, ?, ?)",
            [times.start, times.end, name, event],
        )
        .map(|_| event)
    }

    pub fn call(&self, name: &str, times: Range<i64>, stack: i64) -> Result<i64> {
        self.region("HIP_RUNTIME_API", name, times, stack, "{}")
    }

    /// As rocprofv3 writes one.
    pub fn range(&self, label: &str, times: Range<i64>) -> Result<i64> {
        self.region(
            "MARKER_CORE_RANGE_API",
            "roctxThreadRangeA",
            times,
            0,
            &serde_json::json!({ "message": label }).to_string(),
        )
    }

    pub fn mark(&self, label: &str, ts: i64) -> Result<i64> {
        let event =
            self.event("MARKER_CORE_RANGE_API", 0, &serde_json::json!({ "message": label }).to_string())?;
        self.execute("INSERT INTO rocpd_sample# VALUES (NULL, 1, ?, ?)", [ts, event])
    }

    /// Returns its event.
    pub fn kernel(&self, name: &str, times: Range<i64>, stack: i64) -> Result<i64> {
        let (event, symbol) = (
            self.event("KERNEL_DISPATCH", stack, "{}")?,
            self.id_of("info_kernel_symbol", "display_name", name)?,
        );
        self.execute(
            "INSERT INTO rocpd_kernel_dispatch# VALUES (NULL, 0, 1, ?, ?, ?, 1024, ?)",
            [symbol, times.start, times.end, event],
        )?;
        Ok(event)
    }

    pub fn copy(&self, times: Range<i64>, stack: i64) -> Result<i64> {
        let (event, name) = (
            self.event("MEMORY_COPY", stack, "{}")?,
            self.id_of("string", "string", "MEMORY_COPY_HOST_TO_DEVICE")?,
        );
        self.execute(
            "INSERT INTO rocpd_memory_copy# VALUES (NULL, 0, ?, ?, ?, 4096, ?)",
            [name, times.start, times.end, event],
        )
    }

    pub fn measure(&self, event: i64, counter: &str, value: f64) -> Result<i64> {
        let counter = self.id_of("info_pmc", "name", counter)?;
        self.execute("UPDATE rocpd_info_pmc# SET agent_id = 0 WHERE id = ?", [counter])?;
        self.execute("INSERT INTO rocpd_pmc_event# VALUES (NULL, ?, ?, ?)", (event, counter, value))
    }

    /// One event with a sample for each value, as rocprofiler-systems writes it.
    pub fn poll(&self, ts: i64, values: &[(&str, f64)]) -> Result<()> {
        let event = self.event("amd_smi", 0, "{}")?;
        values.iter().try_for_each(|(counter, value)| {
            self.execute("INSERT INTO rocpd_sample# VALUES (NULL, 1, ?, ?)", [ts, event])?;
            self.measure(event, counter, *value).map(drop)
        })
    }

    /// Steps of a millisecond, each with two nested ranges that launch a kernel. Returns the kernels' total time.
    pub fn steps(&self, count: i64) -> Result<i64> {
        for step in 0..count {
            let at = |us: i64| 1_000_000_000 + step * 1_000_000 + us * 1_000;
            self.range("step", at(0)..at(990))?;
            for (stack, (label, kernel, start)) in
                (2 * step + 1..).zip([("forward", "gemm_kernel", 10), ("backward", "reduce_kernel", 500)])
            {
                self.range(label, at(start)..at(start + 480))?;
                self.call("hipLaunchKernel", at(start + 5)..at(start + 15), stack)?;
                self.kernel(kernel, at(start + 20)..at(start + 470), stack)?;
            }
        }
        Ok(count * 2 * 450_000)
    }

    /// Fills an empty database with launches and their kernels, a thousand to a step.
    pub fn launches(&self, count: i64) -> Result<crate::large::Totals> {
        let [api, dispatch, name] = ["HIP_RUNTIME_API", "KERNEL_DISPATCH", "hipLaunchKernel"]
            .map(|text| self.id_of("string", "string", text));
        (0..40).try_for_each(|number| {
            self.id_of("info_kernel_symbol", "display_name", &format!("kernel_{number}")).map(drop)
        })?;
        let each = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?1)";
        let event = format!(
            "{each} INSERT INTO rocpd_event# SELECT NULL, iif(i % 2, ?2, ?3), (i + 1) / 2, '{{}}', NULL FROM n"
        );
        self.execute(&event, [2 * count, api?, dispatch?])?;
        let (start, dur) = ("1000000000000 + 20000 * i", "17000 + i * 7919 % 2000");
        self.execute(&format!("{each} INSERT INTO rocpd_region# SELECT NULL, 1, {start}, {start} + 5000, ?2, 2 * i - 1 FROM n"), [count, name?])?;
        let kernel = format!("NULL, 0, 1, 1 + i % 40, {start} + 9000, {start} + 9000 + {dur}, 1024, 2 * i");
        self.execute(&format!("{each} INSERT INTO rocpd_kernel_dispatch# SELECT {kernel} FROM n"), [count])?;
        let steps = (0..count / 1000).map(|step| 1_000_000_010_000 + step * 20_000_000);
        steps.clone().try_for_each(|start| self.range("step", start..start + 20_000_000).map(drop))?;
        let total_dur =
            (1..=count).map(|i| 22_000 + i * 7919 % 2000).chain(steps.map(|_| 20_000_000)).sum::<i64>();
        Ok(crate::large::Totals { slices: (2 * count + count / 1000) as u64, total_dur: total_dur as u64 })
    }

    pub fn finish(self) -> Result<()> {
        self.connection.execute_batch("COMMIT")
    }
}

/// The bytes of a database that `fill` has filled.
pub fn rocpd(
    fill: impl FnOnce(&Rocpd) -> rusqlite::Result<()>,
) -> Result<Vec<u8>, Box<dyn std::error::Error>> {
    let file = tempfile::NamedTempFile::new()?;
    let database = Rocpd::create(file.path(), 500, "node")?;
    fill(&database)?;
    database.finish()?;
    Ok(std::fs::read(file)?)
}
