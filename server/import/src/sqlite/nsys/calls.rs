//! What the host's threads called, and the profiler's own work on them.

use super::ids::{GlobalPid, GlobalTid};
use super::memory::MemoryCalls;
use super::reader::Reader;
use super::tables::Scanner;
use super::work::Launches;
use crate::error::Result;
use foldhash::HashMap;
use tracedock_capture::{Event, FlowRole, Nesting, Owner, Role, SliceKind, StringId};

pub const RUNTIME: &str = "CUPTI_ACTIVITY_KIND_RUNTIME";
const OS_CALLS: &str = "OSRT_API";
/// The `eventClass` of a call there. The others note that a thread began or ended.
const OS_CALL: i64 = 27;

/// Each with its category.
const LIBRARIES: [(&str, &str); 3] =
    [(OS_CALLS, "os_runtime"), ("CUBLAS_EVENTS", "cublas"), ("CUDNN_EVENTS", "cudnn")];
const OVERHEADS: [&str; 2] = ["PROFILER_OVERHEAD", "CUPTI_ACTIVITY_KIND_OVERHEAD"];

/// `cudaMalloc_v3020` is `cudaMalloc` as of CUDA 3.2, but the `_v2` of `cuMemAlloc_v2` is part of its name.
fn without_version(name: &str) -> &str {
    match name.rsplit_once("_v") {
        Some((stem, digits))
            if matches!(digits.len(), 4 | 5) && digits.bytes().all(|byte| byte.is_ascii_digit()) =>
        {
            stem
        }
        _ => name,
    }
}

impl Reader<'_> {
    pub fn read_calls(
        &mut self,
        scanner: &mut Scanner,
        launches: &Launches,
        memory_calls: &mut MemoryCalls,
    ) -> Result<()> {
        self.read_cuda_calls(scanner, launches, memory_calls)?;
        for (table, category) in LIBRARIES {
            self.read_library_calls(scanner, table, category)?;
        }
        OVERHEADS.into_iter().try_for_each(|table| self.read_overhead(scanner, table))
    }

    fn call_name(&mut self, id: Option<i64>) -> Option<StringId> {
        let written = self.strings.get(id, self.builder)?;
        let name = without_version(self.builder.string(written)).to_owned();
        Some(self.builder.intern(name))
    }

    fn read_cuda_calls(
        &mut self,
        scanner: &mut Scanner,
        launches: &Launches,
        memory_calls: &mut MemoryCalls,
    ) -> Result<()> {
        let [correlation_key, result_key] =
            ["correlationId", "returnValue"].map(|key| self.builder.intern(key));
        let mut names = HashMap::default();
        let mut correlations = launches.of(GlobalPid::of(0));
        let columns = ["start", "end", "globalTid", "nameId", "correlationId", "returnValue"];
        scanner.scan(RUNTIME, &columns, "", |row| {
            let thread = GlobalTid(row.or_zero(2));
            if correlations.process != thread.process() {
                correlations = launches.of(thread.process());
            }
            let track = self.thread_track(thread);
            let name = *names.entry(row.or_zero(3)).or_insert_with(|| self.call_name(row.get(3)));
            let id = row.or_zero(4);
            if let Some(caller) = memory_calls.get_mut(&(thread.process(), id)) {
                *caller = Some(track);
            }
            let flow = if id > 0 { launches.flow_of(correlations, id) } else { None };
            if id > 0 {
                self.builder.args.int(correlation_key, id);
            }
            if row.or_zero(5) != 0 {
                self.builder.args.int(result_key, row.or_zero(5));
            }
            if self.slice(
                track,
                row.get(0),
                row.get(1),
                Event { name, kind: SliceKind::Api, ..Event::default() },
            ) && let Some(flow) = flow
            {
                self.builder.link_last(flow, FlowRole::Launch);
            }
        })
    }

    fn read_library_calls(
        &mut self,
        scanner: &mut Scanner,
        table: &'static str,
        category: &str,
    ) -> Result<()> {
        let category = Some(self.builder.intern(category));
        scanner.scan(table, &["start", "end", "globalTid", "nameId", "eventClass"], "", |row| {
            if table == OS_CALLS && row.get(4).is_some_and(|class| class != OS_CALL) {
                return;
            }
            let track = self.thread_track(GlobalTid(row.or_zero(2)));
            let name = self.strings.get(row.get(3), self.builder);
            self.slice(track, row.get(0), row.get(1), Event { name, category, ..Event::default() });
        })
    }

    /// One track for each process, since this work does not nest with the calls that it interrupts.
    fn read_overhead(&mut self, scanner: &mut Scanner, table: &'static str) -> Result<()> {
        let tid_key = self.builder.intern("tid");
        scanner.scan(table, &["start", "end", "globalTid", "nameId"], "", |row| {
            let thread = GlobalTid(row.or_zero(2));
            let owner = Owner::Process(self.process(thread.process()));
            let track = self.registry.slices(self.builder, owner, "Profiler overhead", Nesting::ByTime);
            let name = self.strings.get(row.get(3), self.builder);
            self.builder.args.int(tid_key, thread.tid());
            let event = Event { name, role: Role::Profiler, scope: thread.tid(), ..Event::default() };
            self.slice(track, row.get(0), row.get(1), event);
        })
    }
}
