//! Plays a PyTorch program on a host and one GPU, and writes what `torch.profiler` would. The host runs ahead of
//! the GPU until it waits for it. Times are microseconds.

use std::fmt::Write;

const LAUNCH_US: f64 = 5.0;
const COLLECTIVE: &str = "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)";

pub struct Recorder {
    /// Where the host is.
    pub now: f64,
    pub pid: u32,
    /// Whether markers are repeated on the GPU's annotation track, as they are by default.
    pub repeats_markers: bool,
    /// The rank and the world's size.
    pub rank: Option<(u32, u32)>,
    pub device: &'static str,
    /// The stream on which it launches.
    pub stream: i64,
    /// When that stream's work ends.
    pub gpu_free_at: f64,
    /// What its allocator has handed out, and the most that it ever has.
    pub allocated: i64,
    pub reserved: i64,
    /// The start of each piece of GPU work.
    work_starts: Vec<f64>,
    events: String,
}

impl Default for Recorder {
    fn default() -> Self {
        Self {
            now: 1000.0,
            pid: 10,
            repeats_markers: true,
            rank: None,
            device: "Synthetic GPU",
            stream: 7,
            gpu_free_at: 0.0,
            allocated: 0,
            reserved: 0,
            work_starts: Vec::new(),
            events: String::new(),
        }
    }
}

impl Recorder {
    pub fn of_rank(rank: u32, world_size: u32) -> Self {
        Self { pid: 100 + rank, rank: Some((rank, world_size)), ..Self::default() }
    }

    fn write(
        &mut self,
        (pid, tid): (i64, i64),
        category: &str,
        name: &str,
        (ts, end): (f64, f64),
        args: &str,
    ) {
        // Rounding each end keeps neighbours from overlapping.
        let [ts, end] = [ts, end].map(|us| (us * 1000.0).round() / 1000.0);
        let dur = end - ts;
        let _ = writeln!(
            self.events,
            r#"{{"ph": "X", "cat": "{category}", "name": "{name}", "pid": {pid}, "tid": {tid}, "ts": {ts:.3}, "dur": {dur:.3}, "args": {{{args}}}}},"#
        );
    }

    fn on_host(&mut self, category: &str, name: &str, end: f64, args: &str) {
        self.write((self.pid.into(), self.pid.into()), category, name, (self.now, end), args);
        self.now = end;
    }

    /// An operator that launches nothing.
    pub fn host(&mut self, name: &str, dur: f64) {
        self.on_host(
            "cpu_op",
            name,
            self.now + dur,
            r#""Input Dims": [[8, 512], []], "Input type": ["float", "Scalar"]"#,
        );
    }

    /// Time in which the profiler works in a thread of its own, and holds the host up.
    pub fn profiler_work(&mut self, dur: f64) {
        self.write((-1, 0), "overhead", "Activity Buffer Request", (self.now, self.now + dur), "");
        self.now += dur;
    }

    /// Puts work on the stream. A call that `blocks` returns when the work is done.
    fn submit(&mut self, call: &str, blocks: bool, (category, name): (&str, &str), dur: f64, args: &str) {
        let correlation = format!(r#""correlation": {}"#, self.work_starts.len() + 1);
        let launched = self.now + LAUNCH_US;
        let start = launched.max(self.gpu_free_at);
        self.gpu_free_at = start + dur;
        self.on_host("cuda_runtime", call, if blocks { start + dur } else { launched }, &correlation);
        self.work_starts.push(start);
        let args = format!(r#"{correlation}, "device": 0, "stream": {}, {args}"#, self.stream);
        self.write((0, self.stream), category, name, (start, start + dur), &args);
    }

    /// As `launch`, with the kernel's other arguments as members of a JSON object.
    pub fn launch_with(&mut self, kernel: &str, dur: f64, args: &str) {
        self.submit("cudaLaunchKernel", false, ("kernel", kernel), dur, args);
    }

    pub fn launch(&mut self, kernel: &str, dur: f64) {
        self.launch_with(kernel, dur, r#""grid": [128, 2, 1], "block": [256, 1, 1]"#);
    }

    /// A copy to the device. One from pageable memory holds the host up.
    pub fn upload(&mut self, is_pageable: bool, dur: f64) {
        let name = format!("Memcpy HtoD ({} -> Device)", if is_pageable { "Pageable" } else { "Pinned" });
        self.submit("cudaMemcpyAsync", is_pageable, ("gpu_memcpy", &name), dur, r#""bytes": 4194304"#);
    }

    /// A call of an operator, with its arguments as members of a JSON object.
    pub fn operator_with(&mut self, name: &str, args: &str, inside: impl FnOnce(&mut Self)) {
        let start = self.now;
        self.now += 1.0;
        inside(self);
        self.now += 1.0;
        self.write((self.pid.into(), self.pid.into()), "cpu_op", name, (start, self.now), args);
    }

    /// An operator whose inputs are tensors of one type.
    pub fn operator(
        &mut self,
        name: &str,
        shapes: &[&[u64]],
        data_type: &str,
        inside: impl FnOnce(&mut Self),
    ) {
        let types = vec![data_type; shapes.len()];
        self.operator_with(name, &format!(r#""Input Dims": {shapes:?}, "Input type": {types:?}"#), inside);
    }

    /// Takes a block of device memory, or frees it if `bytes` is negative.
    pub fn allocate(&mut self, address: u64, bytes: i64) {
        self.allocated += bytes;
        self.reserved = self.reserved.max(self.allocated);
        self.now += 1.0;
        let Self { pid, now, allocated, reserved, .. } = *self;
        let _ = writeln!(
            self.events,
            r#"{{"ph": "i", "cat": "cpu_instant_event", "s": "t", "name": "[memory]", "pid": {pid}, "tid": {pid}, "ts": {now:.3},
            "args": {{"Total Reserved": {reserved}, "Total Allocated": {allocated}, "Bytes": {bytes}, "Addr": {address}, "Device Id": 0, "Device Type": 1}}}},"#
        );
        self.now += 1.0;
    }

    /// A collective, which ends on all ranks at once.
    pub fn all_reduce(&mut self, end: f64) {
        self.collective(("allreduce", "0"), self.rank.map_or(1, |(_, size)| size), end);
    }

    /// A collective of a million floats, by its operation and its group's name.
    pub fn collective(&mut self, (operation, group): (&str, &str), group_size: u32, end: f64) {
        let args = format!(
            r#""Collective name": "{operation}", "In msg nelems": 1000000, "Group size": {group_size}, "dtype": "Float", "Process Group Name": "{group}""#
        );
        self.launch_with(COLLECTIVE, end - (self.now + LAUNCH_US).max(self.gpu_free_at), &args);
    }

    /// Waits for the GPU in a call of this name.
    pub fn wait_in(&mut self, call: &str) {
        self.on_host("cuda_runtime", call, self.now.max(self.gpu_free_at) + LAUNCH_US, "");
    }

    pub fn synchronise(&mut self) {
        self.wait_in("cudaDeviceSynchronize");
    }

    /// A range that ends now.
    pub fn marker_since(&mut self, name: &str, start: f64) {
        self.write((self.pid.into(), self.pid.into()), "user_annotation", name, (start, self.now), "");
    }

    /// As `record_function`.
    pub fn range(&mut self, name: &str, inside: impl FnOnce(&mut Self)) {
        let start = self.now;
        let first_work = self.work_starts.len();
        inside(self);
        self.marker_since(name, start);
        if let Some(&first_start) = self.work_starts.get(first_work)
            && self.repeats_markers
        {
            self.write((0, 7), "gpu_user_annotation", name, (first_start, self.gpu_free_at), "");
        }
    }

    /// Steps of a profiler's schedule. `step` is given each one's position; their markers count from 6.
    pub fn steps(mut self, count: usize, mut step: impl FnMut(&mut Self, usize)) -> Self {
        for position in 0..count {
            self.range(&format!("ProfilerStep#{}", position + 6), |recorder| step(recorder, position));
        }
        self
    }

    /// The machine has two GPUs, of which the first is used.
    pub fn to_json(&self) -> Vec<u8> {
        let job = self.rank.map_or(String::new(), |(rank, size)| {
            let ranks: Vec<_> = (0..size).collect();
            format!(
                r#""distributedInfo": {{"backend": "nccl", "rank": {rank}, "world_size": {size}, "pg_count": 1,
                "pg_config": [{{"pg_name": "0", "pg_desc": "default_pg", "pg_size": {size}, "ranks": {ranks:?}}}]}},"#
            )
        });
        let device =
            |id| format!(r#"{{"id": {id}, "name": "{}", "totalGlobalMem": {}}}"#, self.device, 80_u64 << 30);
        let devices = format!(r#""deviceProperties": [{}, {}]"#, device(0), device(1));
        let events = self.events.trim_end().trim_end_matches(',');
        format!("{{\"schemaVersion\": 1, {devices}, {job} \"traceEvents\": [\n{events}]}}").into()
    }
}

/// An archive with a trace for each rank.
pub fn job(ranks: impl IntoIterator<Item = Recorder>) -> Vec<u8> {
    let traces = ranks
        .into_iter()
        .enumerate()
        .map(|(rank, recorder)| (format!("rank-{rank}.json"), recorder.to_json()));
    let files: Vec<_> = traces.collect();
    crate::archive::tar(&files.iter().map(|(name, trace)| (name.as_str(), &trace[..])).collect::<Vec<_>>())
}

/// Five steps of data-parallel training, in which each rank loads its batch for so long, computes for 2 ms, and
/// spends 1 ms more than its wait in a collective.
pub fn data_parallel(loading: &[f64]) -> Vec<u8> {
    let step = loading.iter().copied().fold(0.0, f64::max) + 3010.0;
    let rank = |(rank, own): (u32, &f64)| {
        Recorder::of_rank(rank, loading.len() as u32).steps(5, |recorder, _| {
            let start = recorder.now;
            recorder.range("load_batch", |recorder| recorder.host("aten::stack", *own));
            recorder.launch("gemm", 2000.0);
            recorder.all_reduce(start + step - LAUNCH_US);
            recorder.synchronise();
        })
    };
    job((0..).zip(loading).map(rank))
}
