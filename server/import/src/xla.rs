//! What the events of XLA's profiler mean, in an XPlane and in the JSON that is made of one. JAX and TensorFlow
//! both record with it.

use memchr::memmem::find;
use std::ops::Range;
use tracedock_capture::{Attribute, CaptureBuilder, Role, SliceKind};

/// The beginnings of the names of XLA's and TensorFlow's own ranges. The file does not tell them from a user's.
const INTERNAL_RANGES: [&str; 36] = [
    "AllocateOutputBuffers",
    "BatchedCopyToDevice",
    "Build buffer allocations",
    "ComputeSemaphoreAcquire",
    "D2H Dispatch",
    "DevicePut",
    "EagerExecute",
    "EagerKernelExecute",
    "EagerLocalExecute",
    "ExecuteReplicated.",
    "ExecutorDoneCallback",
    "ExecutorPropagateOutputs",
    "H2D Dispatch",
    "Handle input",
    "MakeOutputBuffers",
    "MemCpyAsync",
    "MemoryAllocation",
    "MemoryDeallocation",
    "PJRT_",
    "ParseArguments",
    "PrefetchConsume",
    "PrefetchProduce",
    "RecordUsage",
    "RemoteCall",
    "Resolve constant globals",
    "TFE_",
    "ThenExecuteCallback",
    "ValidateInputTypeAndPlacement",
    "Wait for donation holds",
    "Wait for usage holds",
    "_send_",
    "batched_copy_array_",
    "command_buffer::",
    "cpp_pjit_",
    "shard_args",
    "tpu::",
];
/// What CUPTI reports of its own work.
const PROFILER_WORK: [&str; 6] =
    ["<UNKNOWN>", "BUFFER_FLUSH", "ACTIVITY_BUFFER_REQUEST", "INSTRUMENTATION", "RESOURCE", "COMPILER"];
/// Calls inside these ranges add to a graph, and run nothing.
const GRAPH_BUILDING: [&str; 4] =
    ["command_buffer::update", "command_buffer::initialize", "command_buffer::record", "gpu.graph."];
/// The instructions whose time is that of the instructions inside them.
const CONTROL_FLOW: [&str; 4] = ["while", "conditional", "cond", "call"];
const COLLECTIVES: [&str; 6] =
    ["all-reduce", "all-gather", "all-to-all", "ragged-all-to-all", "reduce-scatter", "collective-"];
const JIT_CALL: &[u8] = b"PjitFunction(";
/// Ends the name of the range in which a compiled program launches its work.
pub const GPU_MODULE: &str = ":XLA GPU module";

fn starts_with_any(name: &[u8], beginnings: &[&str]) -> bool {
    beginnings.iter().any(|beginning| name.starts_with(beginning.as_bytes()))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Device {
    pub is_tpu: bool,
    pub number: i64,
}

impl Device {
    /// A plane is named `/device:GPU:0`, perhaps with a host before it or a part of the chip after it.
    pub fn of_plane(name: &str) -> Option<Self> {
        let (kind, rest) = name.split_once("/device:")?.1.split_once(':')?;
        let number = rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()?;
        if kind == "GPU" || kind == "TPU" { Some(Self { is_tpu: kind == "TPU", number }) } else { None }
    }

    /// The device's other lines repeat its work by operator, module or step.
    pub fn works_on(self, line: &str) -> bool {
        if self.is_tpu { line == "XLA Ops" } else { line.starts_with("Stream") }
    }

    pub fn meaning(self, line: &str, name: &[u8], signs: Signs) -> (SliceKind, Role) {
        let instruction = name.split(|byte| *byte == b'.').next().unwrap_or(name);
        let is_control_flow = self.is_tpu && CONTROL_FLOW.iter().any(|known| known.as_bytes() == instruction);
        if !self.works_on(line) || is_control_flow {
            (SliceKind::Other, Role::Annotation)
        } else if self.is_tpu && starts_with_any(instruction, &COLLECTIVES) {
            (SliceKind::Kernel, Role::Collective)
        } else if self.is_tpu || !signs.is_copy(name) {
            (SliceKind::Kernel, Role::None)
        } else if signs.details.is_pageable {
            (SliceKind::Copy, Role::BlockingCopy)
        } else {
            (SliceKind::Copy, Role::None)
        }
    }
}

/// The text of `kernel_details`, `memcpy_details` or `Memset_details`: `regs:26 grid:2,66,1 block:128,1,1`.
#[derive(Debug, Clone, Copy, Default)]
pub struct Details {
    kind: Option<SliceKind>,
    grid: [Option<i64>; 3],
    block: [Option<i64>; 3],
    bytes: Option<i64>,
    is_pageable: bool,
    is_synchronous: bool,
}

impl Details {
    pub fn kind_of_stat(name: &[u8]) -> Option<SliceKind> {
        if name == b"kernel_details" {
            Some(SliceKind::Kernel)
        } else if name.eq_ignore_ascii_case(b"memcpy_details") || name.eq_ignore_ascii_case(b"memset_details")
        {
            Some(SliceKind::Copy)
        } else {
            None
        }
    }

    pub fn parse(kind: SliceKind, text: &[u8]) -> Self {
        let extent = |sizes: &str| {
            let mut sizes = sizes.split(',');
            std::array::from_fn(|_| sizes.next()?.parse().ok())
        };
        let mut details = Self { kind: Some(kind), ..Self::default() };
        for pair in str::from_utf8(text).unwrap_or("").split(' ').filter_map(|pair| pair.split_once(':')) {
            match pair {
                ("grid", sizes) => details.grid = extent(sizes),
                ("block", sizes) => details.block = extent(sizes),
                ("size" | "num_bytes", bytes) => details.bytes = bytes.parse().ok(),
                ("kind_src" | "kind_dst", "pageable") => details.is_pageable = true,
                ("async", "0") => details.is_synchronous = true,
                _ => {}
            }
        }
        details
    }

    /// Only for work on a device: TensorFlow gives a launch details that were never initialised.
    pub fn write_attributes(&self, builder: &mut CaptureBuilder) {
        for axis in 0..3 {
            if let Some(size) = self.grid[usize::from(axis)] {
                builder.args.attribute(Attribute::GridBlocks(axis), size);
            }
            if let Some(size) = self.block[usize::from(axis)] {
                builder.args.attribute(Attribute::Block(axis), size);
            }
        }
        if let Some(bytes) = self.bytes {
            builder.args.attribute(Attribute::Bytes, bytes);
        }
    }
}

/// What an event's stats say of it.
#[derive(Debug, Clone, Copy, Default)]
pub struct Signs {
    pub details: Details,
    pub has_correlation: bool,
    pub has_step_number: bool,
    /// It has a stat that only XLA's own ranges have.
    pub is_internal: bool,
    /// It is one of TensorFlow's operators, or an instruction that ran on the CPU.
    pub is_operator: bool,
}

impl Signs {
    fn is_copy(&self, name: &[u8]) -> bool {
        self.details.kind.map_or(starts_with_any(name, &["Memcpy", "Memset"]), |kind| kind == SliceKind::Copy)
    }
}

/// TensorFlow names the range of an operator `NODE:TYPE`, and displays it as `TYPE`.
pub fn is_tensorflow_operator(name: &[u8], display_name: &[u8]) -> bool {
    !display_name.is_empty()
        && name.strip_suffix(display_name).is_some_and(|node| node.ends_with(b":") && !node.ends_with(b"::"))
}

fn is_internal(name: &[u8]) -> bool {
    let is_cpp_method = find(name, b"::").is_some_and(|at| name[..at].iter().any(u8::is_ascii_uppercase));
    is_cpp_method || starts_with_any(name, &INTERNAL_RANGES)
}

fn is_instruction_name(name: &[u8]) -> bool {
    name.first().is_some_and(u8::is_ascii_lowercase)
        && name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(byte))
}

fn is_api_function(name: &[u8]) -> bool {
    ["cu", "cuda", "hip"].iter().any(|api| {
        name.strip_prefix(api.as_bytes()).and_then(<[u8]>::first).is_some_and(u8::is_ascii_uppercase)
    })
}

/// Follows the ranges of one thread, which come in the order of their starts.
#[derive(Default)]
pub struct HostThread {
    graph_building: Range<i64>,
    module: Range<i64>,
    jit_call: Range<i64>,
    jit_name: Vec<u8>,
}

impl HostThread {
    pub fn meaning(&mut self, name: &[u8], span: Range<i64>, signs: Signs) -> (SliceKind, Role) {
        if signs.has_correlation {
            return (SliceKind::Api, self.role_of_call(name, span.start, signs));
        }
        if starts_with_any(name, &GRAPH_BUILDING) {
            self.graph_building = span.clone();
        }
        if name.ends_with(GPU_MODULE.as_bytes()) {
            // As an operator it is never taken for the step: a pool of threads runs it once for each device.
            self.module = span;
            return (SliceKind::Marker, Role::Operator);
        }
        let is_in_module = self.module.contains(&span.start);
        if name.starts_with(JIT_CALL) {
            // JAX records each call twice, one inside the other.
            if self.jit_call.contains(&span.start) && self.jit_name == name {
                return (SliceKind::Other, Role::None);
            }
            self.jit_call = span;
            name.clone_into(&mut self.jit_name);
        }
        if signs.has_step_number {
            (SliceKind::Marker, Role::Step)
        } else if signs.is_operator {
            (SliceKind::Other, Role::Operator)
        } else if PROFILER_WORK.iter().any(|known| known.as_bytes() == name) {
            (SliceKind::Other, Role::Profiler)
        } else if name.starts_with(JIT_CALL) {
            (SliceKind::Marker, Role::None)
        } else if name.starts_with(b"$") || is_internal(name) || is_api_function(name) {
            // A name that starts with a dollar sign is a Python frame.
            (SliceKind::Other, Role::None)
        } else if is_in_module && is_instruction_name(name) {
            (SliceKind::Other, Role::Operator)
        } else if is_in_module || signs.is_internal {
            (SliceKind::Other, Role::None)
        } else {
            (SliceKind::Marker, Role::None)
        }
    }

    /// A call that starts a kernel or a copy mostly bears the name of that work.
    fn role_of_call(&self, name: &[u8], start: i64, signs: Signs) -> Role {
        let is_fill = find(name, b"Memset").is_some();
        if is_fill || self.graph_building.contains(&start) {
            Role::None
        } else if signs.is_copy(name) {
            if signs.details.is_synchronous { Role::BlockingCopy } else { Role::Copy }
        } else if is_api_function(name) {
            Role::None
        } else {
            Role::Launch
        }
    }
}
