//! What the categories of track events, and the stages of a GPU's work, say about their slices.

use super::Parser;
use crate::proto::{COMPUTE_STAGE, GpuSpecification};
use crate::vocabulary::CATEGORY_ROLES;
use foldhash::HashMap;
use tracedock_capture::{CaptureBuilder, Role, SliceKind, StringId};

const KINDS: [(SliceKind, &[&str]); 6] = [
    (SliceKind::Api, &["hip_api", "hsa_api", "rocm_hip_api", "rocm_hsa_api", "rocm_hip", "rocm_hsa"]),
    (SliceKind::Kernel, &["kernel_dispatch", "rocm_kernel_dispatch"]),
    (SliceKind::Copy, &["memory_copy", "rocm_memory_copy"]),
    (SliceKind::Marker, &["marker_api", "rocm_marker_api", "rocm_roctx"]),
    // PyTorch's own export.
    (SliceKind::Api, &["cuda_runtime", "cuda_driver", "xpu_runtime", "xpu_driver"]),
    (SliceKind::Marker, &["user_annotation"]),
];

/// In lower case and without separators: the starts of the names of stages that copy or fill memory.
const COPY_STAGES: [&str; 5] = ["memcpy", "memset", "memorycopy", "memorytransfer", "memoryset"];

#[derive(Clone, Copy)]
enum Meaning {
    Fixed(SliceKind, Role),
    /// Omnitrace has one category for all GPU work, and an annotation that tells it apart.
    ByOperation,
    /// rocprofiler-systems has one for all that is on a HIP stream, and only names tell that apart.
    ByName,
}

pub struct Categories {
    meanings: HashMap<StringId, Meaning>,
    omnitrace_operation: StringId,
}

impl Categories {
    pub fn new(builder: &mut CaptureBuilder) -> Self {
        let mut meanings = HashMap::default();
        for (name, role) in CATEGORY_ROLES {
            meanings.insert(builder.intern(name), Meaning::Fixed(SliceKind::Other, role));
        }
        for (kind, names) in KINDS {
            meanings
                .extend(names.iter().map(|name| (builder.intern(name), Meaning::Fixed(kind, Role::None))));
        }
        meanings.insert(builder.intern("device_hip"), Meaning::ByOperation);
        meanings.insert(builder.intern("rocm_hip_stream"), Meaning::ByName);
        Self { meanings, omnitrace_operation: builder.intern("debug.op") }
    }
}

pub fn kind_of_stage(stage: &GpuSpecification) -> SliceKind {
    let letters = stage.name().iter().filter(|byte| byte.is_ascii_alphabetic());
    let name: Vec<_> = letters.map(u8::to_ascii_lowercase).collect();
    if COPY_STAGES.iter().any(|start| name.starts_with(start.as_bytes())) {
        SliceKind::Copy
    } else if stage.category() == COMPUTE_STAGE {
        SliceKind::Kernel
    } else {
        SliceKind::RenderStage
    }
}

impl Parser<'_> {
    pub(super) fn meaning_of(
        &mut self,
        category: Option<StringId>,
        name: Option<StringId>,
        event: &[u8],
    ) -> (SliceKind, Role) {
        let kind = match category.and_then(|category| self.categories.meanings.get(&category).copied()) {
            None => SliceKind::Other,
            Some(Meaning::Fixed(kind, role)) => return (kind, role),
            Some(Meaning::ByOperation) => {
                match self.annotation_text(event, self.categories.omnitrace_operation) {
                    Some(b"DISPATCH") => SliceKind::Kernel,
                    Some(b"COPY") => SliceKind::Copy,
                    _ => SliceKind::Other,
                }
            }
            Some(Meaning::ByName) => match name.map_or("", |name| self.builder.string(name)) {
                name if name.starts_with("MEMORY_COPY_") => SliceKind::Copy,
                name if name.is_empty() || name.starts_with("SCRATCH_MEMORY_") => SliceKind::Other,
                _ => SliceKind::Kernel,
            },
        };
        (kind, Role::None)
    }
}
