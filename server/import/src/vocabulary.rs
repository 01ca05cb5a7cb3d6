//! What vendors and frameworks call things. The names are shared among formats: a HIP call has one name in all of them.

use crate::counters::classify;
use tracedock_capture::{
    Attribute, CaptureBuilder, Content, CounterRole, Role, SliceKind, StringId, without_number,
};

/// Parts of the names of calls in which the host waits for the GPU.
const WAITS: [&str; 13] = [
    "Synchronize",
    "synchronizeStream",
    "clFinish",
    "clWaitForEvents",
    "hsa_signal_wait",
    "hsa_amd_signal_wait",
    "urEventWait",
    "urQueueFinish",
    "piEventsWait",
    "piQueueFinish",
    "vkWaitForFences",
    "vkQueueWaitIdle",
    "vkDeviceWaitIdle",
];
const LAUNCHES: [&str; 3] = ["LaunchKernel", "LaunchCooperativeKernel", "EnqueueKernelLaunch"];
/// Parts of the names of PyTorch's operators, and of calls, that only a program with GPU work makes.
const GPU_ONLY: [&str; 9] = [
    "cudnn_",
    "miopen_",
    "aten::_efficient_attention_",
    "aten::_flash_attention_",
    "triton_poi_",
    "triton_red_",
    "triton_per_",
    "nccl:",
    "GraphLaunch",
];
/// The beginnings of the slices with which Kineto notes when it recorded.
const RECORDING_NOTES: [&str; 3] = ["PyTorch Profiler (", "Iteration Start: ", "Record Window End"];
/// In lower case: the kernels of NCCL, RCCL, MSCCL and oneCCL, and the all-reduce of vLLM and SGLang.
const COLLECTIVES: [&str; 5] = ["nccl", "rccl", "msccl", "oneccl", "cross_device_reduce"];
/// The endings of slices that a profiler writes about its own work.
const PROFILER_WORK: [&str; 7] = [
    "Activity Buffer Request",
    "Buffer Flush",
    "Instrumentation",
    "::writeRows",
    "rpdflush",
    "(device timing overhead)",
    "(chrome trace flush overhead)",
];
/// The beginnings of the slices in which PyTorch and TensorFlow get the next batch.
const DATA_LOADERS: [&str; 3] = ["enumerate(DataLoader)#", "enumerate(DataPipe)#", "IteratorGetNext"];
/// In lower case and without separators: what programs call the range in which they get the next batch.
const DATA_RANGES: [&str; 10] = [
    "dataloader",
    "dataloading",
    "dataload",
    "loaddata",
    "loadbatch",
    "getbatch",
    "nextbatch",
    "fetchbatch",
    "fetchdata",
    "batchgenerator",
];
/// Slices of `torch.compile` and XLA, and calls that compile or load a GPU's code.
const COMPILERS: [&str; 12] = [
    "entire_frame_compile",
    "entire_backward_compile",
    "backend_compile",
    "XlaCompile",
    "PJRT_Client_Compile",
    "cuModuleLoad",
    "cuLibraryLoad",
    "hipModuleLoad",
    "nvrtcCompileProgram",
    "hiprtcCompileProgram",
    "clBuildProgram",
    "zeModuleCreate",
];
/// Libraries that put ranges around their own calls.
const LIBRARIES: [&str; 4] = ["nccl", "gloo", "cublas", "cudnn"];
const THREAD_WAITS: [&str; 5] =
    ["pthread_cond_wait", "pthread_cond_timedwait", "pthread_join", "sem_wait", "futex"];
const FRAMES: [&str; 2] = ["Choreographer#doFrame", "DrawFrames"];
const PRESENTS: [&str; 4] =
    ["vkQueuePresentKHR", "QueuePresentKHR", "eglSwapBuffersWithDamageKHR", "eglSwapBuffers"];
/// In lower case: the words after which a marker's number counts repeats.
const COUNTED_WORDS: [&str; 15] = [
    "step",
    "iter",
    "iteration",
    "batch",
    "epoch",
    "frame",
    "token",
    "request",
    "run",
    "round",
    "loop",
    "trial",
    "repeat",
    "rep",
    "pass",
];

/// What tables call a draw's own time.
const DRAW_TIMES: [&str; 4] = ["GPUTime", "GPU Duration", "Time", "gpu__time_duration.sum"];
/// In lower case: parts of the names of counters that follow a GPU's clock.
const GPU_CLOCKS: [&str; 5] = ["gpufreq", "gpu frequency", "clocks / second", "sclk", "gfx clock"];

pub fn starts_with_any(name: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| name.starts_with(start))
}

pub fn has_any(name: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| name.contains(part))
}

pub fn implies_gpu_work(operator_or_call: &str) -> bool {
    // The CPU's kernels may ask whether cuDNN would take their input.
    has_any(operator_or_call, &GPU_ONLY) && !has_any(operator_or_call, &["_use_", "is_acceptable"])
}

pub fn role_of_name(name: &str, kind: SliceKind) -> Role {
    match kind {
        SliceKind::Kernel if has_any(&name.to_ascii_lowercase(), &COLLECTIVES) => Role::Collective,
        SliceKind::Kernel | SliceKind::RenderStage => Role::None,
        SliceKind::Copy => role_of_copy(&name.to_ascii_lowercase()),
        SliceKind::Api => role_of_call(name),
        SliceKind::Marker | SliceKind::Other => role_of_range(name, kind),
    }
}

fn role_of_copy(name: &str) -> Role {
    if has_any(name, &["memset", "fill"]) {
        Role::Fill
    } else if name.contains("pageable") {
        Role::BlockingCopy
    } else {
        Role::Copy
    }
}

fn role_of_call(name: &str) -> Role {
    if has_any(name, &WAITS) {
        Role::Wait
    } else if has_any(name, &LAUNCHES) {
        Role::Launch
    } else if name.contains("StreamBeginCapture") {
        Role::GraphCaptureStart
    } else if name.contains("StreamEndCapture") {
        Role::GraphCaptureEnd
    } else if name.starts_with("clEnqueue") && name.contains("( blocking") {
        Role::BlockingCopy
    } else if name.contains("Memcpy") {
        // OpenCL's and SYCL's copies take a flag for that, and graphs only record theirs.
        let is_blocking = !has_any(name, &["Async", "Enqueue", "Graph"]);
        if is_blocking { Role::BlockingCopy } else { Role::Copy }
    } else {
        role_of_range(name, SliceKind::Api)
    }
}

fn role_of_range(name: &str, kind: SliceKind) -> Role {
    let stem = without_number(name);
    if stem == Some("ProfilerStep") {
        Role::Step
    } else if name.starts_with("Optimizer.step#") {
        Role::Optimizer
    } else if FRAMES.contains(&stem.unwrap_or(name)) {
        Role::Frame
    } else if PRESENTS.contains(&name) {
        Role::Present
    } else if PROFILER_WORK.iter().any(|ending| name.ends_with(ending)) {
        Role::Profiler
    } else if kind == SliceKind::Other && RECORDING_NOTES.iter().any(|start| name.starts_with(start)) {
        Role::Recording
    } else if kind == SliceKind::Marker && stem.is_some_and(counts_repeats) {
        Role::Iteration
    } else if name.ends_with("(dynamo_timed)") || starts_with_any(name, &COMPILERS) {
        Role::Compile
    } else if kind == SliceKind::Marker && name.starts_with("aten::") && !name.contains(", ") {
        // PyTorch's ranges for other profilers. With an id after its name, each call would be an operator of its own.
        Role::Operator
    } else if kind == SliceKind::Marker && is_library_call(name) {
        Role::LibraryCall
    } else if kind == SliceKind::Other && starts_with_any(name, &THREAD_WAITS) {
        Role::ThreadWait
    } else if loads_data(name, kind) {
        Role::DataLoading
    } else {
        Role::None
    }
}

/// As in `ncclGroupEnd`, `nccl:all_reduce` and `cublasLtMatmul`, but not in a program's own `nccl_benchmark`.
fn is_library_call(name: &str) -> bool {
    let rest = LIBRARIES.iter().find_map(|library| name.strip_prefix(library));
    rest.is_some_and(|rest| rest.starts_with(|next: char| next == ':' || next.is_ascii_uppercase()))
}

fn loads_data(name: &str, kind: SliceKind) -> bool {
    if kind == SliceKind::Marker {
        let letters = name.replace(|c: char| !c.is_ascii_alphanumeric(), "").to_ascii_lowercase();
        if DATA_RANGES.contains(&letters.as_str()) {
            return true;
        }
    }
    starts_with_any(name, &DATA_LOADERS)
}

/// Whether the last word is one of `COUNTED_WORDS`, as in `train_step` and `TrainStep`.
fn counts_repeats(stem: &str) -> bool {
    let last_word = stem.rsplit(|c: char| !c.is_ascii_alphabetic()).next().unwrap_or(stem);
    let last_capital = last_word.rfind(|c: char| c.is_ascii_uppercase()).unwrap_or(0);
    let words = [last_word, &last_word[last_capital..]];
    words.iter().any(|word| COUNTED_WORDS.iter().any(|known| word.eq_ignore_ascii_case(known)))
}

/// PyTorch's categories that give a role. A Perfetto export of its trace keeps them.
pub const CATEGORY_ROLES: [(&str, Role); 7] = [
    ("cpu_op", Role::Operator),
    ("Operator", Role::Operator),
    ("gpu_user_annotation", Role::Annotation),
    ("cuda_sync", Role::Annotation),
    ("cuda_event", Role::Annotation),
    ("xpu_sync", Role::Annotation),
    ("cuda_profiler_range", Role::CounterRange),
];

/// Says what counters measure, and puts the measurements that matter most first.
pub fn describe_counters(builder: &mut CaptureBuilder) {
    for track in builder.tracks_mut() {
        let name = track.name.as_deref().unwrap_or("");
        match &mut track.content {
            Content::Measurement(spec) => {
                track.order =
                    classify(name, true, spec).map_or(0, |place| i64::from(i32::MIN) + place as i64);
            }
            Content::Counter(spec) => _ = classify(name, false, spec),
            _ => {}
        }
        match &mut track.content {
            Content::Measurement(spec) if DRAW_TIMES.contains(&name) => {
                spec.role = Some(CounterRole::Duration)
            }
            Content::Counter(spec) if has_any(&name.to_lowercase(), &GPU_CLOCKS) => {
                spec.role = Some(CounterRole::GpuClock)
            }
            Content::Counter(spec) if ["Memory allocated", "Device memory allocated"].contains(&name) => {
                spec.role = Some(CounterRole::MemoryAllocated)
            }
            Content::Counter(spec) if name == "Memory reserved" => {
                spec.role = Some(CounterRole::MemoryReserved)
            }
            _ => {}
        }
    }
}

/// The attribute that an integer argument of GPU work stands for: `grid_size_x`, `gridX`, `Workgroup_Size`.
fn attribute_of_key(key: &str) -> Option<Attribute> {
    let key = key.to_ascii_lowercase().replace(['_', ' ', '[', ']'], "");
    let key = key.strip_prefix("debug.").unwrap_or(&key);
    let axis_at = |endings: [char; 3]| endings.iter().position(|ending| key.ends_with(*ending));
    let (stem, axis) = match axis_at(['x', 'y', 'z']).or(axis_at(['0', '1', '2'])) {
        Some(axis) => (key[..key.len() - 1].trim_end_matches('.'), axis as u8),
        None => (key, 0),
    };
    Some(match stem {
        "gridsize" | "grd" => Attribute::GridThreads(axis),
        "grid" | "launch.gridsize" => Attribute::GridBlocks(axis),
        "block" | "workgroup" | "workgroupsize" | "wgr" | "launch.workgroupsize" => Attribute::Block(axis),
        "size" | "bytes" | "copybytes" => Attribute::Bytes,
        _ => return None,
    })
}

/// Writes integer arguments, each with the attribute that its key stands for. A key is looked up once.
#[derive(Default)]
pub struct AttributeKeys(foldhash::HashMap<StringId, Option<Attribute>>);

impl AttributeKeys {
    pub fn write_int(&mut self, key: StringId, value: i64, builder: &mut CaptureBuilder) {
        builder.args.int(key, value);
        if let Some(attribute) = *self.0.entry(key).or_insert_with(|| attribute_of_key(builder.string(key))) {
            builder.args.attribute(attribute, value);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_counts_repeats_only_after_a_word_that_says_so() {
        let role = |name| role_of_name(name, SliceKind::Marker);
        for name in ["step 3", "train_step_12", "TrainStep#4", "ITERATION 7", "Frame5"] {
            assert_eq!(role(name), Role::Iteration, "{name}");
        }
        for name in ["layer_3", "model.blocks.11", "filter 2", "prep_1", "conv2", "step"] {
            assert_eq!(role(name), Role::None, "{name}");
        }
    }

    #[test]
    fn a_stream_that_waits_for_an_event_does_not_hold_up_the_host() {
        let roles = [
            "cudaStreamWaitEvent",
            "hipEventSynchronize",
            "hsa_signal_wait_scacquire",
            "hipMemcpyWithStream",
        ];
        assert_eq!(
            roles.map(|name| role_of_name(name, SliceKind::Api)),
            [Role::None, Role::Wait, Role::Wait, Role::BlockingCopy]
        );
    }
}
