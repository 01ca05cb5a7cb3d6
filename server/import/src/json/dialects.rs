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
}

/// `None` unless this is a JSON trace.
pub fn dialect_of(head: &[u8]) -> Option<Dialect> {
    let has = |text: &str| find(head, text.as_bytes()).is_some();
    let opens = |bracket: u8| head.trim_ascii_start().strip_prefix(&[bracket]).map(<[u8]>::trim_ascii_start);
    let is_object = opens(b'{').is_some() && has("\"traceEvents\"");
    let is_array = opens(b'[').is_some_and(|rest| rest.starts_with(b"{")) && has("\"ph\"");
    let start = &head[..head.len().min(64 << 10)];
    let is_rocprof = ["\"CPU HIP API\"", "\"CPU HSA API\"", "\"Markers and Ranges\"", "\"BeginNs\""];
    (is_object || is_array).then(|| match () {
        () if find(start, b"\"clintercept_start_time\"").is_some() => Dialect::ClIntercept,
        () if is_rocprof.iter().any(|text| find(start, text.as_bytes()).is_some()) => Dialect::Rocprof,
        () => Dialect::General,
    })
}

/// Where on a GPU a slice belongs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Lane {
    Work,
    /// Spans over the work, which nest.
    Annotations,
    /// The time that commands spent queued.
    Waiting,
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
pub fn kineto_meaning(category: &[u8]) -> Meaning {
    Meaning::of(match category {
        b"kernel" | b"Kernel" => SliceKind::Kernel,
        b"gpu_memcpy" | b"gpu_memset" | b"Memcpy" | b"Memset" => SliceKind::Copy,
        b"cuda_runtime" | b"cuda_driver" | b"Runtime" => SliceKind::Api,
        b"user_annotation" => SliceKind::Marker,
        _ => {
            let known = CATEGORY_ROLES.iter().find(|(name, _)| name.as_bytes() == category);
            let role = known.map_or(Role::None, |(_, role)| *role);
            let lane = if role == Role::Annotation { Some(Lane::Annotations) } else { None };
            return Meaning { kind: SliceKind::Other, role, lane };
        }
    })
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
    let is_transfer = ["Read", "Write", "Copy", "Fill", "Map", "Memcpy", "Memset", "MemFill", "Unmap"];
    match name {
        [b'(', ..] if event.tid.bare().iter().all(u8::is_ascii_digit) => Meaning::of(SliceKind::Other),
        _ if event.tid.bare().iter().all(u8::is_ascii_digit) => Meaning::of(SliceKind::Api),
        _ if STAGES[1..].iter().any(|stage| name.ends_with(stage)) => {
            Meaning { kind: SliceKind::Other, role: Role::None, lane: Some(Lane::Waiting) }
        }
        _ if !name.starts_with(b"clEnqueue") => Meaning::of(SliceKind::Kernel),
        _ if is_transfer.iter().any(|verb| find(name, verb.as_bytes()).is_some()) => {
            Meaning::of(SliceKind::Copy)
        }
        _ => Meaning { kind: SliceKind::Other, role: Role::None, lane: Some(Lane::Work) },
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
