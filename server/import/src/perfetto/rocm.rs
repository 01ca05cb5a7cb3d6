//! ROCm's profilers write plain track events. Their categories and track names say what those are.

use super::Parser;
use crate::track_registry::TrackRegistry;
use crate::vocabulary::CATEGORY_ROLES;
use foldhash::HashMap;
use tracedock_capture::*;

const KINDS: [(SliceKind, &[&str]); 4] = [
    (SliceKind::Api, &["hip_api", "hsa_api", "rocm_hip_api", "rocm_hsa_api", "rocm_hip", "rocm_hsa"]),
    (SliceKind::Kernel, &["kernel_dispatch", "rocm_kernel_dispatch"]),
    (SliceKind::Copy, &["memory_copy", "rocm_memory_copy"]),
    (SliceKind::Marker, &["marker_api", "rocm_marker_api", "rocm_roctx"]),
];

pub struct Categories {
    kinds: HashMap<StringId, (SliceKind, Role)>,
    /// Omnitrace has one category for all GPU work, and an annotation that tells it apart.
    omnitrace_device: StringId,
    omnitrace_operation: StringId,
}

impl Categories {
    pub fn new(builder: &mut CaptureBuilder) -> Self {
        let categories =
            KINDS.iter().flat_map(|(kind, names)| names.iter().map(move |name| (*name, (*kind, Role::None))));
        let categories =
            categories.chain(CATEGORY_ROLES.map(|(name, role)| (name, (SliceKind::Other, role))));
        Self {
            kinds: categories.map(|(name, kind)| (builder.intern(name), kind)).collect(),
            omnitrace_device: builder.intern("device_hip"),
            omnitrace_operation: builder.intern("debug.op"),
        }
    }
}

impl Parser<'_> {
    pub(super) fn meaning_of(&mut self, category: Option<StringId>, event: &[u8]) -> (SliceKind, Role) {
        if category != Some(self.rocm.omnitrace_device) {
            return category.and_then(|category| self.rocm.kinds.get(&category).copied()).unwrap_or_default();
        }
        let kind = match self.annotation_text(event, self.rocm.omnitrace_operation) {
            Some(b"DISPATCH") => SliceKind::Kernel,
            Some(b"COPY") => SliceKind::Copy,
            _ => SliceKind::Other,
        };
        (kind, Role::None)
    }
}

/// The first number in a name such as `GPU Kernel Dispatch [0] Queue 1` or `HIP Activity Device 0, Queue 2`.
fn first_number(name: &str) -> Option<i64> {
    name.split(|c: char| !c.is_ascii_digit()).find_map(|digits| digits.parse().ok())
}

/// Puts tracks of GPU work under their GPU. tracedock's own export names it in the parent.
pub fn place_queues(builder: &mut CaptureBuilder, places: &mut TrackRegistry, tracks: &[TrackId]) {
    let mut number_of = |id: TrackId| {
        let parent = builder.track_mut(id).parent.and_then(|parent| builder.track_mut(parent).name.clone());
        let parent = parent.filter(|name| name.starts_with("GPU "));
        let track = builder.track_mut(id);
        track.parent = track.parent.filter(|_| parent.is_none());
        // rocprofv3 names a copy by where it goes, and the host is an agent too.
        parent
            .as_ref()
            .or(track.name.as_ref())
            .filter(|name| !name.ends_with("(CPU)"))
            .and_then(|name| first_number(name))
    };
    let numbers: Vec<_> = tracks.iter().map(|track| number_of(*track)).collect();
    let first = numbers.iter().flatten().min().copied().unwrap_or(0);
    for (track, number) in tracks.iter().zip(numbers) {
        builder.track_mut(*track).owner = Owner::Gpu(places.gpu(builder, number.unwrap_or(first)));
    }
}

/// rocprofiler-systems names its amd-smi counters like `GPU Power [0] (S)`.
pub fn place_counter(builder: &mut CaptureBuilder, places: &mut TrackRegistry, track: TrackId) {
    let name = builder
        .track_mut(track)
        .name
        .as_deref()
        .filter(|name| name.starts_with("GPU ") && name.ends_with("(S)"));
    let Some(number) = name.and_then(first_number) else { return };
    let gpu = places.gpu(builder, number);
    let track = builder.track_mut(track);
    track.owner = Owner::Gpu(gpu);
    if let Content::Counter(spec) = &mut track.content {
        spec.origin = Some("amd-smi".to_owned());
    }
}
