//! What each writer means by its events: their kind, their place, and which call launched which work.

use super::event::RawEvent;
use crate::vocabulary::CATEGORY_ROLES;
use memchr::memmem::find;
use tracedock_capture::{Role, SliceKind};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// PyTorch's Kineto, and all that have no rules of their own.
    General,
    /// The first rocprof, whose processes stand for kinds of event.
    Rocprof,
    ClIntercept,
    /// JAX and TensorFlow 2.
    Xla,
    /// Intel's unitrace.
    Unitrace,
}

/// Texts near the start of a file that give its writer away.
const SIGNS: [(Dialect, &[&str]); 4] = [
    (Dialect::ClIntercept, &["\"clintercept_start_time\""]),
    (Dialect::Rocprof, &["\"CPU HIP API\"", "\"CPU HSA API\"", "\"Markers and Ranges\"", "\"BeginNs\""]),
    (Dialect::Xla, &["\"/host:CPU\"", "\"/device:GPU:0\"", "\"/device:TPU:0\""]),
    (Dialect::Unitrace, &["\"HOST<", " HOST<", "\"DEVICE<", " DEVICE<", "\"gpu_op\""]),
];

/// `None` unless this is a JSON trace.
pub fn dialect_of(head: &[u8]) -> Option<Dialect> {
    let has = |text: &str| find(head, text.as_bytes()).is_some();
    let opens = |bracket: u8| head.trim_ascii_start().strip_prefix(&[bracket]).map(<[u8]>::trim_ascii_start);
    let is_object = opens(b'{').is_some() && has("\"traceEvents\"");
    let first_item = opens(b'[').map(|rest| rest.strip_prefix(b",").unwrap_or(rest).trim_ascii_start());
    let is_array = first_item.is_some_and(|item| item.starts_with(b"{")) && has("\"ph\"");
    if !is_object && !is_array {
        return None;
    }
    let start = &head[..head.len().min(64 << 10)];
    let is_in_start = |sign: &&str| find(start, sign.as_bytes()).is_some();
    let signed = SIGNS.iter().find(|(_, signs)| signs.iter().any(is_in_start));
    Some(signed.map_or(Dialect::General, |(dialect, _)| *dialect))
}

/// Where on a GPU a slice belongs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Lane {
    Work,
    /// Work that holds other work, as a loop on a TPU does.
    NestedWork,
    /// Spans over the work, which nest.
    Annotations,
    /// The time that commands spent queued.
    Waiting,
    /// Events that a stream records, and waits on it.
    Synchronisation,
    /// The kernels of a counter run.
    CounterRanges,
}

#[derive(Debug, Clone, Copy)]
pub struct Meaning {
    pub kind: SliceKind,
    pub role: Role,
    /// `None` on the host.
    pub lane: Option<Lane>,
}

impl Meaning {
    pub fn of(kind: SliceKind) -> Self {
        Self { kind, role: Role::None, lane: kind.is_gpu_work().then_some(Lane::Work) }
    }
}

#[inline(always)]
pub fn kineto_meaning(event: &RawEvent) -> Meaning {
    let category = event.category();
    Meaning::of(match category {
        // ONNX Runtime has one category for all GPU work.
        b"Kernel" if event.name().starts_with(b"Memcpy") || event.name().starts_with(b"Memset") => {
            SliceKind::Copy
        }
        b"kernel" | b"Kernel" => SliceKind::Kernel,
        b"gpu_memcpy" | b"gpu_memset" | b"Memcpy" | b"Memset" => SliceKind::Copy,
        b"cuda_runtime"
        | b"cuda_driver"
        | b"Runtime"
        | b"xpu_runtime"
        | b"xpu_driver"
        | b"mtia_runtime"
        | b"privateuse1_runtime"
        | b"privateuse1_driver" => SliceKind::Api,
        b"user_annotation" => SliceKind::Marker,
        b"mtia_ccp_events" if event.name().starts_with(b"dma") => SliceKind::Copy,
        b"mtia_ccp_events" if event.name().starts_with(b"event_") => return NO_WORK,
        b"mtia_ccp_events" => SliceKind::Kernel,
        _ => {
            let known = CATEGORY_ROLES.iter().find(|(name, _)| name.as_bytes() == category);
            let role = known.map_or(Role::None, |(_, role)| *role);
            let lane = match role {
                Role::Annotation if category == b"gpu_user_annotation" => Some(Lane::Annotations),
                Role::Annotation => Some(Lane::Synchronisation),
                Role::CounterRange => Some(Lane::CounterRanges),
                _ => None,
            };
            return Meaning { kind: SliceKind::Other, role, lane };
        }
    })
}

/// A command on a queue that is neither a kernel nor a copy, such as a barrier.
const NO_WORK: Meaning = Meaning { kind: SliceKind::Other, role: Role::None, lane: Some(Lane::Work) };

/// Whether release 0.1.0 took this GPU track for a thread, whose key the track therefore keeps.
pub fn was_read_as_thread(dialect: Dialect, category: &[u8]) -> bool {
    let always_on_gpu: [&[u8]; 7] =
        [b"kernel", b"Kernel", b"gpu_memcpy", b"gpu_memset", b"Memcpy", b"Memset", b"gpu_user_annotation"];
    !matches!(dialect, Dialect::Rocprof | Dialect::ClIntercept) && !always_on_gpu.contains(&category)
}

/// Whether the `pid` of one of Kineto's counter events stands for a device.
pub fn is_device_counter(event: &RawEvent) -> bool {
    matches!(event.category(), b"hardware_counters" | b"mtia_counters" | b"xpu_scope_profiler")
}

pub fn unitrace_meaning(event: &RawEvent) -> Meaning {
    let name = event.name();
    let is_call_of = |api: &&str| {
        name.strip_prefix(api.as_bytes()).and_then(<[u8]>::first).is_some_and(u8::is_ascii_uppercase)
    };
    match event.category() {
        b"gpu_op" => command_meaning(name),
        b"cpu_op" if ["ze", "zex", "cl", "ur", "pi"].iter().any(is_call_of) => Meaning::of(SliceKind::Api),
        _ => kineto_meaning(event),
    }
}

/// A kernel has its own name on its queue, and any other command that of the call that enqueued it.
fn command_meaning(name: &[u8]) -> Meaning {
    let transfers = ["Read", "Write", "Copy", "Fill", "Map", "Memcpy", "Memset", "MemFill", "Unmap"];
    if !name.starts_with(b"clEnqueue") && !name.starts_with(b"zeCommandList") {
        Meaning::of(SliceKind::Kernel)
    } else if transfers.iter().any(|verb| find(name, verb.as_bytes()).is_some()) {
        Meaning::of(SliceKind::Copy)
    } else {
        NO_WORK
    }
}

/// Kineto's flows from a launch to its kernel are incomplete; `args.correlation` is not.
pub fn is_kineto_launch_flow(event: &RawEvent) -> bool {
    matches!(
        (event.category(), event.name()),
        (b"ac2g" | b"async_gpu" | b"async_cpu_to_gpu", _) | (b"async", b"launch")
    )
}

pub fn rocprof_kind(process: &str) -> SliceKind {
    match process {
        "CPU HIP API" | "CPU HSA API" => SliceKind::Api,
        "COPY" => SliceKind::Copy,
        "Markers and Ranges" => SliceKind::Marker,
        _ if process.starts_with("GPU") => SliceKind::Kernel,
        _ => SliceKind::Other,
    }
}

const STAGES: [&[u8]; 3] = [b" (Execution)", b" (Queued)", b" (Submitted)"];

/// A host thread has a plain number; a queue a fraction, a negative number or a kernel's name.
pub fn clintercept_meaning(event: &RawEvent) -> Meaning {
    let name = event.name();
    match name {
        [b'(', ..] if event.tid.bare().iter().all(u8::is_ascii_digit) => Meaning::of(SliceKind::Other),
        _ if event.tid.bare().iter().all(u8::is_ascii_digit) => Meaning::of(SliceKind::Api),
        _ if STAGES[1..].iter().any(|stage| name.ends_with(stage)) => {
            Meaning { kind: SliceKind::Other, role: Role::None, lane: Some(Lane::Waiting) }
        }
        _ => command_meaning(name),
    }
}

/// The `tid` is `QUEUE.1`, or `COUNT.QUEUE` where commands are split into stages.
pub fn clintercept_queue(event: &RawEvent) -> String {
    let (tid, has_stages) = (event.tid.string(), STAGES.iter().any(|stage| event.name().ends_with(stage)));
    match tid.split_once('.').filter(|(first, _)| first.parse::<i64>().is_ok()) {
        Some((_, queue)) if has_stages => format!("Queue {queue}"),
        Some((queue, _)) => format!("Queue {queue}"),
        None if tid.starts_with('-') => format!("Queue {}", &tid[1..]),
        None => tid,
    }
}
