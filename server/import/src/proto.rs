//! The parts of Perfetto's schema that tracedock reads or writes, as prost messages.
//!
//! It is proto2, where absent differs from 0, so every single field is optional. Strings are bytes, since
//! they need not be UTF-8, and enums are integers.

/// `Name { 1 field: type, 2 list: [type], }`
macro_rules! messages {
    ($($name:ident { $($body:tt)* })*) => { $(message!($name [] $($body)*);)* };
}

macro_rules! message {
    ($name:ident [$($done:tt)*]) => {
        #[derive(Clone, PartialEq, prost::Message)]
        pub struct $name { $($done)* }
    };
    ($name:ident $done:tt $tag:tt $field:ident: $type:tt, $($rest:tt)*) => {
        field_type!($type, $name $done $tag $field, $($rest)*);
    };
    (@add ($($how:tt)*) ($($type:tt)*) $name:ident [$($done:tt)*] $tag:tt $field:ident, $($rest:tt)*) => {
        message!($name [$($done)* #[prost($($how)*, tag = $tag)] pub $field: $($type)*,] $($rest)*);
    };
}

macro_rules! field_type {
    (u64, $($rest:tt)*) => { message!(@add (uint64, optional) (Option<u64>) $($rest)*); };
    (u32, $($rest:tt)*) => { message!(@add (uint32, optional) (Option<u32>) $($rest)*); };
    (i64, $($rest:tt)*) => { message!(@add (int64, optional) (Option<i64>) $($rest)*); };
    (i32, $($rest:tt)*) => { message!(@add (int32, optional) (Option<i32>) $($rest)*); };
    (f64, $($rest:tt)*) => { message!(@add (double, optional) (Option<f64>) $($rest)*); };
    (bool, $($rest:tt)*) => { message!(@add (bool, optional) (Option<bool>) $($rest)*); };
    (text, $($rest:tt)*) => { message!(@add (bytes = "vec", optional) (Option<Vec<u8>>) $($rest)*); };
    ([u64], $($rest:tt)*) => { message!(@add (uint64, repeated, packed = "false") (Vec<u64>) $($rest)*); };
    ([i64], $($rest:tt)*) => { message!(@add (int64, repeated) (Vec<i64>) $($rest)*); };
    ([fixed64], $($rest:tt)*) => { message!(@add (fixed64, repeated, packed = "false") (Vec<u64>) $($rest)*); };
    ([text], $($rest:tt)*) => { message!(@add (bytes = "vec", repeated) (Vec<Vec<u8>>) $($rest)*); };
    ([$message:tt], $($rest:tt)*) => { message!(@add (message, repeated) (Vec<$message>) $($rest)*); };
    ($message:tt, $($rest:tt)*) => { message!(@add (message, optional) (Option<$message>) $($rest)*); };
}

// Written with prost, but read in place (see `wire`).
messages! {
    TracePacket {
        8 timestamp: u64, 58 clock_id: u32, 10 sequence_id: u32, 13 sequence_flags: u32,
        42 previous_packet_dropped: u32, 98 machine_id: u32, 69 service_event: ServiceEvent,
        107 remote_clock_sync: RemoteClockSync, 12 interned_data: InternedData, 59 defaults: PacketDefaults,
        1 ftrace_events: FtraceBundle, 2 process_tree: ProcessTree, 6 clock_snapshot: ClockSnapshot,
        11 track_event: TrackEvent, 35 trace_stats: TraceStats, 45 system_info: SystemInfo,
        50 compressed_packets: text, 52 gpu_counter_event: GpuCounterEvent, 53 render_stage: RenderStageEvent,
        76 frame_timeline_event: FrameTimelineEvent,
        60 track_descriptor: TrackDescriptor, 65 vulkan_api_event: VulkanApiEvent, 128 gpu_info: GpuInfo,
        66 perf_sample: PerfSample, 135 stack_sample: StackSample,
    }
    TrackEvent {
        9 event_type: i32, 11 track_uuid: u64, 10 name_iid: u64, 23 name: text, 22 categories: [text],
        4 annotations: [DebugAnnotation], 30 counter_value: i64, 44 double_counter_value: f64,
        47 flow_ids: [fixed64], 48 terminating_flow_ids: [fixed64], 6 legacy_event: LegacyEvent,
        3000 gpu_correlation: GpuCorrelation,
    }
    GpuCorrelation { 1 submitted_ids: [u64], 2 awaited_ids: [u64], }
    DebugAnnotation {
        1 name_iid: u64, 10 name: text, 4 int_value: i64, 5 double_value: f64, 6 string_value: text,
        9 json_value: text, 11 dict_entries: [DebugAnnotation], 12 array_values: [DebugAnnotation],
    }
}

// Sequences and clocks.
messages! {
    PacketDefaults { 58 clock_id: u32, 11 track_event: TrackEventDefaults, }
    TrackEventDefaults { 11 track_uuid: u64, 31 extra_counter_uuids: [u64], 45 extra_double_counter_uuids: [u64], }
    InternedData {
        1 categories: [InternedName], 2 event_names: [InternedName], 3 annotation_names: [InternedName],
        29 annotation_strings: [InternedName], 4 source_locations: [SourceLocation],
        23 gpu_contexts: [GpuContext], 24 gpu_specifications: [GpuSpecification],
        47 gpu_counter_descriptors: [InternedCounterDescriptor], 1000 gpu_kernels: [GpuKernel],
        1001 compute_arg_names: [InternedName], 5 function_names: [InternedName], 17 mapping_paths: [InternedName],
        6 frames: [InternedFrame], 7 callstacks: [Callstack], 19 mappings: [Mapping], 48 tasks: [Task],
    }
    InternedName { 1 iid: u64, 2 name: text, }
    SourceLocation { 1 iid: u64, 2 file: text, 3 function: text, 4 line: u32, }
    ClockSnapshot { 1 clocks: [Clock], 2 primary_trace_clock: u32, }
    RemoteClockSync { 1 exchanges: [SyncedClocks], }
    SyncedClocks { 2 client: ClockSnapshot, 3 host: ClockSnapshot, }
    Clock { 1 id: u32, 2 timestamp: u64, 3 is_incremental: bool, 4 unit_ns: u64, }
}

// Tracks.
messages! {
    TrackDescriptor {
        1 uuid: u64, 5 parent_uuid: u64, 2 name: text, 10 static_name: text, 13 atrace_name: text,
        14 description: text, 3 process: ProcessDescriptor, 4 thread: ThreadDescriptor,
        8 counter: CounterDescriptor, 9 disallow_merging_with_system_tracks: bool, 11 child_ordering: i32,
        12 sibling_order_rank: i32, 15 sibling_merge_behavior: i32, 16 sibling_merge_key: text,
        17 sibling_merge_key_int: u64, 6 chrome_process: ChromeProcess, 7 chrome_thread: ChromeThread,
    }
    ProcessDescriptor { 1 pid: i32, 6 name: text, 4 chrome_type: i32, }
    ThreadDescriptor {
        1 pid: i32, 2 tid: i64, 5 name: text, 6 reference_timestamp_us: i64, 7 reference_thread_time_us: i64,
    }
    CounterDescriptor {
        1 builtin_type: i32, 3 unit: i32, 6 unit_name: text, 4 unit_multiplier: i64, 5 is_incremental: bool,
    }
    ChromeProcess { 1 process_type: i32, }
    ChromeThread { 1 thread_type: i32, 3 is_sandboxed_tid: bool, }
    LegacyEvent {
        2 phase: i32, 1 name_iid: u64, 3 duration_us: i64, 6 unscoped_id: u64, 10 local_id: u64,
        11 global_id: u64, 7 id_scope: text, 8 bind_id: u64, 12 bind_to_enclosing: bool,
        13 flow_direction: i32, 14 instant_scope: i32, 18 pid_override: i32, 19 tid_override: i32,
    }
}

// GPUs.
messages! {
    GpuCounterEvent {
        1 descriptor: GpuCounterDescriptor, 4 descriptor_iid: u64, 2 counters: [GpuCounterValue], 3 gpu_id: i32,
    }
    GpuCounterValue { 1 counter_id: u32, 2 int_value: i64, 3 double_value: f64, }
    GpuCounterDescriptor { 1 specs: [GpuCounterSpec], }
    GpuCounterSpec {
        1 counter_id: u32, 2 name: text, 3 description: text, 7 numerator_units: [u64],
        8 denominator_units: [u64], 10 groups: [u64], 11 value_direction: i32,
    }
    InternedCounterDescriptor { 1 iid: u64, 2 descriptor: GpuCounterDescriptor, 3 gpu_id: i32, }
    RenderStageEvent {
        1 event_id: u64, 2 duration: u64, 13 queue_iid: u64, 14 stage_iid: u64, 11 gpu_id: i32, 5 context: u64,
        10 submission_id: u32, 12 command_buffer: u64, 9 render_pass: u64, 8 render_target: u64,
        15 subpass_masks: [u64], 6 extra_data: [NameAndValue], 17 name: text, 20 name_iid: u64,
        18 awaited_ids: [u64], 19 kernel_iid: u64, 21 launch: KernelLaunch, 3 queue_index: i32,
        4 stage_index: i32, 7 specifications: StageSpecifications,
    }
    NameAndValue { 1 name: text, 2 value: text, }
    StageSpecifications { 2 queues: [NameAndValue], 3 stages: [NameAndValue], }
    KernelLaunch { 1 grid: Dimensions, 2 workgroup: Dimensions, 3 args: [ComputeArg], }
    ComputeArg {
        1 name_iid: u64, 2 name: text, 3 int_value: i64, 4 uint_value: u64, 5 double_value: f64,
        6 string_value: text, 7 string_value_iid: u64,
    }
    Dimensions { 1 x: u64, 2 y: u64, 3 z: u64, }
    GpuSpecification { 1 iid: u64, 2 name: text, 4 category: i32, }
    GpuContext { 1 iid: u64, 2 pid: i32, }
    GpuKernel { 1 iid: u64, 2 name: text, 3 demangled_name: text, 4 arch: text, 5 args: [ComputeArg], }
    VulkanApiEvent { 1 object_name: VulkanObjectName, 2 queue_submit: VulkanQueueSubmit, }
    VulkanObjectName { 3 object_type: i32, 4 object: u64, 5 name: text, }
    VulkanQueueSubmit {
        1 duration_ns: u64, 2 pid: u32, 3 tid: u32, 4 queue: u64, 5 command_buffers: [u64], 6 submission_id: u32,
    }
    GpuLog { 1 severity: i32, 2 tag: text, 3 message: text, }
    GpuMemory { 1 gpu_id: u32, 2 pid: u32, 3 size: u64, }
    GpuFrequency { 1 gpu_id: u32, 2 khz: u32, }
    GpuInfo { 1 gpus: [GpuDescription], }
    GpuDescription { 1 name: text, 2 vendor: text, 3 model: text, 4 architecture: text, }
}

// Stack samples.
messages! {
    PerfSample {
        1 cpu: u32, 2 pid: u32, 3 tid: u32, 4 callstack_iid: u64, 17 records_lost: u64, 18 skipped_reason: i32,
        19 producer_event: text,
    }
    StackSample { 1 task: Task, 2 task_iid: u64, 5 callstack: InlineCallstack, 6 callstack_iid: u64, }
    Task { 1 iid: u64, 2 pid: u32, 3 tid: u32, }
    InlineCallstack { 1 frames: [InlineFrame], }
    InlineFrame { 1 function: text, }
    InternedFrame { 1 iid: u64, 2 function_name_id: u64, 3 mapping_id: u64, }
    Callstack { 1 iid: u64, 2 frame_ids: [u64], }
    Mapping { 1 iid: u64, 7 path_string_ids: [u64], }
}

// The kernel and the system.
messages! {
    FtraceBundle {
        1 cpu: u32, 2 events: [text], 3 lost_events: bool, 4 compact_sched: CompactSched, 5 clock: i32,
        6 ftrace_timestamp: i64, 7 boot_timestamp: i64, 9 last_read_timestamp: u64, 10 previous_bundle_end: u64,
    }
    CompactSched {
        1 switch_timestamps: [u64], 2 prev_states: [i64], 3 next_pids: [i64], 6 next_comm_indexes: [u64],
        5 comms: [text], 7 waking_timestamps: [u64], 8 waking_pids: [i64], 11 waking_comm_indexes: [u64],
    }
    FtraceEvent {
        1 timestamp: u64, 2 tid: u32, 3 print: Print, 4 sched_switch: SchedSwitch, 20 sched_waking: CommAndPid,
        11 cpu_frequency: StateAndId, 13 cpu_idle: StateAndId, 235 task_newtask: NewTask,
        236 task_rename: TaskRename, 240 sched_process_free: CommAndPid, 331 zero: ZeroEvent,
        332 gpu_frequency: GpuFrequency, 340 gpu_memory: GpuMemory, 509 kgsl_frequency: StateAndId,
    }
    Print { 2 text: text, }
    SchedSwitch { 1 prev_comm: text, 2 prev_pid: i32, 4 prev_state: i64, 5 next_comm: text, 6 next_pid: i32, }
    CommAndPid { 1 comm: text, 2 pid: i32, }
    StateAndId { 1 state: u32, 2 id: u32, }
    NewTask { 1 pid: i32, 2 comm: text, 3 clone_flags: u64, }
    TaskRename { 1 pid: i32, 3 comm: text, }
    ZeroEvent { 1 flag: i32, 2 name: text, 3 pid: i32, 4 value: i64, }
    FtraceStats { 1 phase: i32, 2 cpus: [FtraceCpuStats], 8 preserve_buffer: bool, }
    FtraceCpuStats { 1 cpu: u64, 3 overrun: u64, }
    ServiceEvent { 2 tracing_started: bool, }
    ProcessTree { 1 processes: [TreeProcess], 2 threads: [TreeThread], }
    TreeProcess { 1 pid: i32, 2 ppid: i32, 3 cmdline: [text], 9 cmdline_is_comm: bool, }
    TreeThread { 1 tid: i32, 2 name: text, 3 tgid: i32, }
    FrameTimelineEvent {
        1 expected_display: DisplayFrame, 2 actual_display: DisplayFrame, 3 expected_surface: SurfaceFrame,
        4 actual_surface: SurfaceFrame, 5 end: FrameEnd,
    }
    DisplayFrame { 1 cookie: i64, 2 token: i64, 3 pid: i32, 4 present_type: i32, 7 jank_type: i32, }
    SurfaceFrame {
        1 cookie: i64, 2 token: i64, 3 display_token: i64, 4 pid: i32, 5 layer_name: text, 6 present_type: i32,
        9 jank_type: i32,
    }
    FrameEnd { 1 cookie: i64, }
    SystemInfo {
        1 utsname: Utsname, 2 android_build_fingerprint: text, 4 tracing_service_version: text,
        5 android_sdk_version: u64, 9 android_soc_model: text, 14 android_device_manufacturer: text,
    }
    Utsname { 1 name: text, 2 version: text, 3 release: text, 4 machine: text, }
    TraceStats { 1 buffers: [BufferStats], 14 flushes_failed: u64, 15 final_flush_outcome: i32, }
    BufferStats {
        3 chunks_overwritten: u64, 13 bytes_overwritten: u64, 18 chunks_discarded: u64, 6 patches_failed: u64,
        9 abi_violations: u64, 19 writer_packet_loss: u64,
    }
}

pub const SLICE_BEGIN: i32 = 1;
pub const SLICE_END: i32 = 2;
pub const INSTANT: i32 = 3;
pub const COUNTER: i32 = 4;

/// The category of a render stage that is a kernel.
pub const COMPUTE_STAGE: i32 = 2;

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

pub fn optional_text(bytes: &Option<Vec<u8>>) -> Option<String> {
    bytes.as_deref().map(text)
}
