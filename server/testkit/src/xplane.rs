//! Synthetic XPlane profiles, with their fields in the order in which XLA writes them.

use tracedock_shared::varint;

#[derive(Clone, Copy)]
pub enum Stat<'a> {
    Int(i64),
    Text(&'a str),
    /// A text that is stored once, as the name of a stat.
    Reference(&'a str),
    Bytes(&'a [u8]),
}

/// Zero is left out, as in proto3.
fn number(out: &mut Vec<u8>, field: u64, value: i64) {
    if value != 0 {
        varint::write(out, field << 3);
        varint::write(out, value as u64);
    }
}

fn bytes(out: &mut Vec<u8>, field: u64, value: impl AsRef<[u8]>) {
    varint::write(out, field << 3 | 2);
    varint::write_bytes(out, value.as_ref());
}

#[derive(Default)]
pub struct Plane {
    name: String,
    lines: Vec<Vec<u8>>,
    /// The name of each, and its other fields.
    events: Vec<(String, Vec<u8>)>,
    stat_names: Vec<String>,
    stats: Vec<u8>,
}

impl Plane {
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    fn stat_id(&mut self, name: &str) -> i64 {
        let known = self.stat_names.iter().position(|known| known == name);
        known.unwrap_or_else(|| {
            self.stat_names.push(name.to_owned());
            self.stat_names.len() - 1
        }) as i64
    }

    fn event_id(&mut self, name: &str) -> usize {
        self.events.iter().position(|(known, _)| known == name).unwrap_or_else(|| {
            self.events.push((name.to_owned(), Vec::new()));
            self.events.len() - 1
        })
    }

    fn encode_stats(&mut self, field: u64, stats: &[(&str, Stat)]) -> Vec<u8> {
        let mut out = Vec::new();
        for (name, value) in stats {
            let mut stat = Vec::new();
            number(&mut stat, 1, self.stat_id(name));
            match value {
                Stat::Int(0) => stat.extend([4 << 3, 0]),
                Stat::Int(value) => number(&mut stat, 4, *value),
                Stat::Text(text) => bytes(&mut stat, 5, text),
                Stat::Bytes(content) => bytes(&mut stat, 6, content),
                Stat::Reference(text) => number(&mut stat, 7, self.stat_id(text)),
            }
            bytes(&mut out, field, stat);
        }
        out
    }

    pub fn stats(&mut self, stats: &[(&str, Stat)]) -> &mut Self {
        self.stats = self.encode_stats(6, stats);
        self
    }

    /// What all events of this name share.
    pub fn describe(&mut self, name: &str, display_name: &str, stats: &[(&str, Stat)]) -> &mut Self {
        let mut fields = Vec::new();
        bytes(&mut fields, 4, display_name);
        fields.extend(self.encode_stats(5, stats));
        let id = self.event_id(name);
        self.events[id].1 = fields;
        self
    }

    pub fn line(&mut self, id: i64, name: &str, start_ns: i64) -> &mut Self {
        let mut line = Vec::new();
        number(&mut line, 1, id);
        bytes(&mut line, 2, name);
        number(&mut line, 3, start_ns);
        self.lines.push(line);
        self
    }

    /// Adds to the last line. The times are nanoseconds from its start.
    pub fn event(&mut self, name: &str, offset: i64, dur: i64, stats: &[(&str, Stat)]) -> &mut Self {
        self.event_in_ps(name, offset * 1000, dur * 1000, stats)
    }

    pub fn event_in_ps(&mut self, name: &str, offset: i64, dur: i64, stats: &[(&str, Stat)]) -> &mut Self {
        let mut event = Vec::new();
        number(&mut event, 1, self.event_id(name) as i64);
        number(&mut event, 2, offset);
        number(&mut event, 3, dur);
        event.extend(self.encode_stats(4, stats));
        bytes(self.lines.last_mut().expect("a line"), 4, event);
        self
    }

    /// A file is its planes, one after the other, and then its texts.
    pub fn to_bytes(&self) -> Vec<u8> {
        let entry = |id: usize, name: &str, other_fields: &[u8]| {
            let mut metadata = Vec::new();
            number(&mut metadata, 1, id as i64);
            bytes(&mut metadata, 2, name);
            metadata.extend(other_fields);
            let mut entry = Vec::new();
            number(&mut entry, 1, id as i64);
            bytes(&mut entry, 2, metadata);
            entry
        };
        let mut plane = Vec::new();
        bytes(&mut plane, 2, &self.name);
        for line in &self.lines {
            bytes(&mut plane, 3, line);
        }
        for (id, (name, other_fields)) in self.events.iter().enumerate() {
            bytes(&mut plane, 4, entry(id, name, other_fields));
        }
        for (id, name) in self.stat_names.iter().enumerate() {
            bytes(&mut plane, 5, entry(id, name, &[]));
        }
        plane.extend(&self.stats);
        top_level(1, plane)
    }
}

fn top_level(field: u64, content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut out = Vec::new();
    bytes(&mut out, field, content);
    out
}

pub fn error(message: &str) -> Vec<u8> {
    top_level(2, message)
}

pub fn warning(message: &str) -> Vec<u8> {
    top_level(3, message)
}

/// What ends a file.
pub fn environment(host: &str, start_ns: i64) -> Vec<u8> {
    let plane =
        Plane::new("Task Environment").stats(&[("profile_start_time", Stat::Int(start_ns))]).to_bytes();
    [plane, top_level(4, host)].concat()
}

const STEP_NS: i64 = 100_000;
/// Each kernel's name, instruction and scope.
const KERNELS: [[&str; 3]; 2] = [
    ["gemm", "custom-call.1", "jit(update)/mlp/dot_general"],
    ["loop_add", "loop_add.2", "jit(update)/mlp/add"],
];

pub fn jax_device(steps: i64) -> Vec<u8> {
    let mut gpu = Plane::new("/device:GPU:0");
    gpu.stats(&[("gpu_device_name", Stat::Text("Synthetic GPU")), ("core_count", Stat::Int(4))]);
    gpu.line(14, "Stream #14(Compute,MemcpyH2D)", 1000);
    for step in 0..steps {
        let details = Stat::Reference("kind_src:pinned kind_dst:device size:4096 dest:0 async:1");
        let stats = [("correlation_id", Stat::Int(3 * step + 1)), ("memcpy_details", details)];
        gpu.event("MemcpyH2D", step * STEP_NS + 10_000, 2000, &stats);
        for (index, [name, instruction, scope]) in (0..).zip(KERNELS) {
            let stats = [
                ("correlation_id", Stat::Int(3 * step + 2 + index)),
                (
                    "kernel_details",
                    Stat::Reference("regs:26 static_shared:0 grid:64,2,1 block:128,1,1 occ_pct:100"),
                ),
                ("tf_op", Stat::Reference("XlaModule:")),
                ("name", Stat::Reference(scope)),
                ("hlo_op", Stat::Reference(instruction)),
                ("hlo_module", Stat::Reference("jit_update")),
            ];
            gpu.event(name, step * STEP_NS + 30_000 + index * 20_000, 15_000, &stats);
        }
    }
    gpu.to_bytes()
}

pub fn jax_host(steps: i64) -> Vec<u8> {
    let mut host = Plane::new("/host:CPU");
    host.stats(&[("process_id", Stat::Int(77))]).line(-5_000_000_000, "python3/-5000000000", 1000);
    for step in 0..steps {
        let at = |ns: i64| step * STEP_NS + ns;
        let call = |index: i64| [("correlation_id", Stat::Int(3 * step + index))];
        let memory = [
            ("allocator_name", Stat::Reference("GPU_0_bfc")),
            ("bytes_allocated", Stat::Int(4096 * (step + 1))),
        ];
        host.event("train", at(0), 90_000, &[("_r", Stat::Int(1)), ("step_num", Stat::Int(step))])
            .event("$train.py:12 step", at(100), 80_000, &[])
            .event("MemoryAllocation", at(4000), 0, &memory)
            .event("MemcpyH2D", at(5000), 1000, &call(1))
            .event("PjitFunction(update)", at(15_000), 14_000, &[])
            .event("PjitFunction(update)", at(15_100), 13_000, &[])
            .event("ParseArguments", at(15_200), 100, &[])
            .event(
                "jit_update:XLA GPU module",
                at(16_000),
                10_000,
                &[("_src", Stat::Reference("gpu_executable.cc"))],
            );
        for (index, [name, instruction, _]) in (0..).zip(KERNELS) {
            host.event(instruction, at(17_000 + index * 4000), 3000, &[]);
            host.event(name, at(18_000 + index * 4000), 1000, &call(2 + index));
        }
    }
    host.to_bytes()
}

/// JAX on one GPU. Each step has one copy and two kernels.
pub fn jax(steps: i64) -> Vec<u8> {
    let programs = Plane::new("/host:metadata")
        .stats(&[("jax_version", Stat::Text("0.0.1"))])
        .describe("jit_update(1)", "", &[("Hlo Proto", Stat::Bytes(b"/home/someone/train.py"))])
        .to_bytes();
    [programs, jax_device(steps), jax_host(steps), environment("node-a", 1_700_000_000_000_000_000)].concat()
}
