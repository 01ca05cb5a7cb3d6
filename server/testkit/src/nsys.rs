//! An export of Nsight Systems, with the tables and columns of its schema 3.20.

use crate::large::Totals;
use rusqlite::{Connection, Params, Result};
use std::ops::Range;
use std::path::Path;

/// The value of a variable in each of the three places that store the environment.
pub const NSYS_SECRET: &str = "synthetic-token";

const ON_GPU: &str = "start, end, deviceId, contextId, greenContextId, streamId, correlationId, globalPid";
const GPU_TABLES: [(&str, &str); 4] = [
    (
        "KERNEL",
        "demangledName, shortName, mangledName, launchType, cacheConfig, registersPerThread, gridX, gridY, gridZ, \
         blockX, blockY, blockZ, staticSharedMemory, dynamicSharedMemory, localMemoryPerThread, localMemoryTotal, \
         gridId, sharedMemoryExecuted, graphNodeId, sharedMemoryLimitConfig",
    ),
    ("MEMCPY", "bytes, copyKind, srcKind, dstKind"),
    ("MEMSET", "value, bytes, memKind"),
    ("GRAPH_TRACE", "graphId, graphExecId"),
];
const TABLES: [(&str, &str); 21] = [
    ("StringIds", "id INTEGER PRIMARY KEY, value UNIQUE"),
    ("META_DATA_EXPORT", "name, value"),
    ("META_DATA_CAPTURE", "name, value"),
    ("TARGET_INFO_SYSTEM_ENV", "name, value"),
    ("TARGET_INFO_SESSION_START_TIME", "utcEpochNs"),
    ("TARGET_INFO_GPU", "id, name, totalMemory, chipName, cuDevice"),
    ("TARGET_INFO_CUDA_DEVICE", "gpuId, cudaId, pid"),
    ("TARGET_INFO_CUDA_CONTEXT_INFO", "processId, deviceId"),
    ("PROCESSES", "globalPid, pid, name"),
    ("ThreadNames", "nameId, globalTid"),
    ("DIAGNOSTIC_EVENT", "timestamp, severity, text, globalPid"),
    (
        "CUPTI_ACTIVITY_KIND_RUNTIME",
        "start, end, eventClass, globalTid, correlationId, nameId, returnValue, callchainId",
    ),
    ("NVTX_EVENTS", "start, end, eventType, rangeId, text, globalTid, textId, domainId, int64Value"),
    ("OSRT_API", "start, end, eventClass, globalTid, nameId"),
    ("PROFILER_OVERHEAD", "start, end, globalTid, nameId"),
    ("TARGET_INFO_GPU_METRICS", "typeId, metricId, metricName"),
    ("GPU_METRICS", "timestamp, typeId, metricId, value"),
    (
        "CUDA_GPU_MEMORY_USAGE_EVENTS",
        "start, globalPid, deviceId, address, bytes, memKind, memoryOperationType, correlationId",
    ),
    ("COMPOSITE_EVENTS", "id INTEGER PRIMARY KEY, start, globalTid, cpuCycles"),
    ("SAMPLING_CALLCHAINS", "id, symbol, module, unresolved, stackDepth, PRIMARY KEY (id, stackDepth)"),
    ("SCHED_EVENTS", "start, cpu, isSchedIn, globalTid, threadState"),
];

/// Nothing is stored until `finish`.
pub struct Nsys(Connection);

/// Adds the events of a process's main thread, and of stream 7 on its GPU.
#[derive(Clone, Copy)]
pub struct NsysProcess<'a> {
    export: &'a Nsys,
    pid: i64,
    device: i64,
}

impl Nsys {
    /// The machine has one GPU.
    pub fn create(path: &Path) -> Result<Self> {
        let export = Self(Connection::open(path)?);
        export.0.execute_batch("PRAGMA synchronous = OFF; BEGIN")?;
        for (table, columns) in TABLES {
            export.execute(&format!("CREATE TABLE {table} ({columns})"), [])?;
        }
        for (table, columns) in GPU_TABLES {
            export.execute(&format!("CREATE TABLE CUPTI_ACTIVITY_KIND_{table} ({ON_GPU}, {columns})"), [])?;
        }
        export.0.execute_batch(&format!(
            "INSERT INTO META_DATA_EXPORT VALUES ('EXPORT_PRODUCT_VERSION', '2025.3.2.0'), ('EXPORT_SCHEMA_VERSION', '3.20.3');
            INSERT INTO META_DATA_CAPTURE VALUES ('CAPTURE_EVENT_TYPE', 'Cuda'),
              ('PROCESS_0:ARGUMENT_0', '--token={NSYS_SECRET}'), ('PROCESS_0:ENVIRONMENT_VARIABLE', 'TOKEN={NSYS_SECRET}');
            INSERT INTO TARGET_INFO_SYSTEM_ENV VALUES ('Hostname', 'node'), ('DeviceEnvironment', 'A=1;TOKEN={NSYS_SECRET}');
            INSERT INTO TARGET_INFO_SESSION_START_TIME VALUES (1700000000000000000);
            INSERT INTO TARGET_INFO_GPU VALUES (0, 'Synthetic GPU', 1 << 30, 'GH100', 0);
            INSERT INTO PROCESSES VALUES (1 << 48 | 1 << 24, 1, 'init');"
        ))?;
        export.string(&format!("A=1\0TOKEN={NSYS_SECRET}\0"))?;
        Ok(export)
    }

    /// Returns the id of the row inserted.
    pub fn execute(&self, sql: &str, values: impl Params) -> Result<i64> {
        self.0.prepare_cached(sql)?.execute(values)?;
        Ok(self.0.last_insert_rowid())
    }

    pub fn string(&self, text: &str) -> Result<i64> {
        let sql = "INSERT INTO StringIds(value) VALUES (?) ON CONFLICT DO UPDATE SET id = id RETURNING id";
        self.0.prepare_cached(sql)?.query_row([text], |row| row.get(0))
    }

    /// `device` is CUDA's number for its GPU.
    pub fn process(&self, pid: i64, device: i64) -> Result<NsysProcess<'_>> {
        let process = NsysProcess { export: self, pid, device };
        self.execute("INSERT INTO PROCESSES VALUES (?, ?, 'python3')", [process.global_pid(), pid])?;
        self.execute("INSERT INTO ThreadNames VALUES (?, ?)", [self.string("main")?, process.global_tid()])?;
        self.execute("INSERT INTO TARGET_INFO_CUDA_CONTEXT_INFO VALUES (?, ?)", [pid, device])?;
        Ok(process)
    }

    pub fn finish(self) -> Result<()> {
        self.0.execute_batch("COMMIT")
    }
}

impl NsysProcess<'_> {
    pub fn global_pid(self) -> i64 {
        1 << 48 | self.pid << 24
    }

    pub fn global_tid(self) -> i64 {
        self.global_pid() | self.pid
    }

    pub fn call(self, name: &str, times: Range<i64>, correlation: i64) -> Result<i64> {
        self.export.execute(
            "INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME VALUES (?, ?, 0, ?, ?, ?, 0, NULL)",
            [times.start, times.end, self.global_tid(), correlation, self.export.string(name)?],
        )
    }

    /// `values` are the SQL for the columns of the table's own.
    pub fn work(self, table: &str, times: Range<i64>, correlation: i64, values: &str) -> Result<i64> {
        self.export.execute(
            &format!("INSERT INTO CUPTI_ACTIVITY_KIND_{table} VALUES (?, ?, ?, 1, 0, 7, ?, ?, {values})"),
            [times.start, times.end, self.device, correlation, self.global_pid()],
        )
    }

    fn kernel_values(name: &str) -> String {
        format!(
            "{name}, {name}, {name}, 1, 1, 32, 128, 2, 1, 256, 1, 1, 0, 24, 0, 250000000, 5000, 32768, NULL, 0"
        )
    }

    pub fn kernel(self, name: &str, times: Range<i64>, correlation: i64) -> Result<i64> {
        self.work("KERNEL", times, correlation, &Self::kernel_values(&self.export.string(name)?.to_string()))
    }

    pub fn nvtx(self, event_type: i64, text: &str, start: i64, end: Option<i64>) -> Result<i64> {
        self.export.execute(
            "INSERT INTO NVTX_EVENTS VALUES (?, ?, ?, NULL, ?, ?, NULL, 0, NULL)",
            (start, end, event_type, text, self.global_tid()),
        )
    }

    pub fn range(self, text: &str, times: Range<i64>) -> Result<i64> {
        self.nvtx(59, text, times.start, Some(times.end))
    }

    /// The outermost function comes first. One that starts with `0x` is unresolved, and lies in the driver.
    pub fn sample(self, ts: i64, functions: &[&str]) -> Result<i64> {
        let export = self.export;
        let id =
            export.execute("INSERT INTO COMPOSITE_EVENTS VALUES (NULL, ?, ?, 1)", [ts, self.global_tid()])?;
        for (depth, function) in (0..).zip(functions.iter().rev()) {
            let is_address = function.starts_with("0x");
            let module = export.string(if is_address { "/usr/lib/libcuda.so" } else { "/opt/app/train" })?;
            export.execute(
                "INSERT INTO SAMPLING_CALLCHAINS VALUES (?, ?, ?, ?, ?)",
                [id, export.string(function)?, module, is_address.into(), depth],
            )?;
        }
        Ok(id)
    }

    pub fn diagnostic(self, severity: i64, text: &str) -> Result<i64> {
        self.export
            .execute("INSERT INTO DIAGNOSTIC_EVENT VALUES (0, ?, ?, ?)", (severity, text, self.global_pid()))
    }

    /// Steps of a millisecond. The GPU idles while the host decodes, which three of a step's five samples show.
    pub fn steps(self, count: i64) -> Result<()> {
        for step in 0..count {
            let at = |us: i64| step * 1_000_000 + us * 1000;
            self.range("step", at(0)..at(990))?;
            self.call("cudaLaunchKernel_v7000", at(500)..at(510), 2 * step + 1)?;
            self.kernel("gemm(float *, int)", at(520)..at(970), 2 * step + 1)?;
            self.call("cudaDeviceSynchronize_v3020", at(515)..at(980), 2 * step + 2)?;
            self.sample(at(100), &["main", "load_batch", "decode_jpeg"])?;
            self.sample(at(200), &["main", "load_batch", "decode_jpeg"])?;
            self.sample(at(300), &["decode_jpeg"])?;
            self.sample(at(400), &["main", "load_batch", "resize"])?;
            self.sample(at(700), &["main", "cudaDeviceSynchronize", "0x7f10", "0x7f20"])?;
        }
        Ok(())
    }

    /// A row in each of the remaining tables, within the first millisecond.
    pub fn one_of_everything(self) -> Result<()> {
        let [pid, tid] = [self.global_pid(), self.global_tid()];
        let [poll, flush] = [self.export.string("poll")?, self.export.string("CUPTI Buffer flush")?];
        self.call("cudaMemcpyAsync_v3020", 440_000..450_000, 1001)?;
        self.work("MEMCPY", 460_000..470_000, 1001, "4096, 1, 0, 2")?;
        self.call("cudaMemsetAsync_v3020", 452_000..454_000, 1002)?;
        self.work("MEMSET", 471_000..472_000, 1002, "0, 64, 2")?;
        self.call("cudaGraphLaunch_v10000", 456_000..458_000, 1003)?;
        self.work("GRAPH_TRACE", 475_000..490_000, 1003, "3, 4")?;
        self.diagnostic(1, "Number of CUPTI events produced: \t9, CUPTI buffers: 50.")?;
        self.export.0.execute_batch(&format!(
            "INSERT INTO OSRT_API VALUES (10000, 20000, 27, {tid}, {poll}), (30000, 30000, 31, {tid}, {poll});
            INSERT INTO PROFILER_OVERHEAD VALUES (40000, 45000, {tid}, {flush});
            INSERT INTO TARGET_INFO_GPU_METRICS VALUES (1 << 48, 0, 'GPC Clock Frequency [MHz]'), (1 << 48, 1, 'SMs Active [Throughput %]');
            INSERT INTO GPU_METRICS VALUES (0, 1 << 48, 0, 1980000000), (0, 1 << 48, 1, 0), (520000, 1 << 48, 1, 97);
            INSERT INTO CUDA_GPU_MEMORY_USAGE_EVENTS VALUES (9000, {pid}, 0, 16, 100, 2, 1, 0), (5000, {pid}, 0, 16, 100, 2, 0, 0),
              (6000, {pid}, 0, 32, 50, 2, 0, 0), (7000, {pid}, 0, 48, 999, 1, 0, 0), (8000, {pid}, 0, 64, 777, 2, 1, 0);
            INSERT INTO SCHED_EVENTS VALUES (10000, 3, 0, {tid}, 2), (1000, 3, 1, {tid}, 0), (20000, 4, 1, {tid}, 0);"
        ))
    }

    /// Launches with their kernels, a hundred to a step. Before each is a call that launches nothing, as in a real run.
    pub fn launches(self, count: i64) -> Result<Totals> {
        let export = self.export;
        let [query, launch] = [export.string("cuKernelGetName")?, export.string("cudaLaunchKernel_v7000")?];
        let first_kernel = export.string("kernel_0")?;
        for number in 1..40 {
            export.string(&format!("kernel_{number}"))?;
        }
        let each = "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i + 1 < ?1)";
        let [pid, tid] = [self.global_pid(), self.global_tid()];
        let start = "8000000000 + 10000 * i";
        let call =
            format!("{start}, {start} + 5000, 0, {tid}, i + 1, iif(i % 2, {launch}, {query}), 0, NULL");
        export.execute(
            &format!("{each} INSERT INTO CUPTI_ACTIVITY_KIND_RUNTIME SELECT {call} FROM n"),
            [2 * count],
        )?;
        let start = "8000016000 + 20000 * i";
        let values = Self::kernel_values(&format!("{first_kernel} + i % 40"));
        let kernel =
            format!("{start}, {start} + 3000 + i * 7919 % 1000, 0, 1, 0, 7, 2 * i + 2, {pid}, {values}");
        export.execute(
            &format!("{each} INSERT INTO CUPTI_ACTIVITY_KIND_KERNEL SELECT {kernel} FROM n"),
            [count],
        )?;
        let steps = count / 100;
        for start in (0..steps).map(|step| 8_000_000_000 + step * 2_000_000) {
            self.range("step", start..start + 2_000_000)?;
        }
        let total_dur = (0..count).map(|i| 13_000 + i * 7919 % 1000).sum::<i64>() + steps * 2_000_000;
        Ok(Totals { slices: (3 * count + steps) as u64, total_dur: total_dur as u64 })
    }
}

/// The bytes of an export that `fill` has filled. It has the process 500, on GPU 0.
pub fn nsys<T>(fill: impl FnOnce(&Nsys, NsysProcess) -> Result<T>) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().expect("a temporary file");
    let export = Nsys::create(file.path()).expect("valid SQL");
    export.process(500, 0).and_then(|process| fill(&export, process)).expect("valid SQL");
    export.finish().expect("room for the export");
    std::fs::read(file).expect("the export")
}

/// Four steps, and one of everything else.
pub fn nsys_run() -> Vec<u8> {
    nsys(|_, process| process.steps(4).and_then(|()| process.one_of_everything()))
}
