//! Notices a PyTorch trace that has no GPU activity although the program used a GPU.

use super::dialects::Meaning;
use crate::issues::NO_GPU_ACTIVITY;
use crate::vocabulary::implies_gpu_work;
use foldhash::HashSet;
use tracedock_capture::{CaptureBuilder, IssueKind, Role, SliceKind, StringId};

const PERHAPS_MISSING: IssueKind = IssueKind::info(
    "no_gpu_activity",
    "The trace has no GPU activity, although the profiler had loaded its GPU tracer",
);

#[derive(Default)]
pub struct GpuUse {
    pub has_tracer: bool,
    has_activity: bool,
    /// The first sign that the program used a GPU.
    sign: Option<String>,
    checked_names: HashSet<StringId>,
}

impl GpuUse {
    pub fn note_sign(&mut self, sign: impl FnOnce() -> String) {
        self.sign.get_or_insert_with(sign);
    }

    #[inline(always)]
    pub fn see_slice(&mut self, name: Option<StringId>, meaning: Meaning, builder: &CaptureBuilder) {
        self.has_activity |= meaning.lane.is_some();
        if !self.has_activity
            && (meaning.role == Role::Operator || meaning.kind == SliceKind::Api)
            && let Some(name) = name
            && self.checked_names.insert(name)
            && implies_gpu_work(builder.string(name))
        {
            self.note_sign(|| format!("it called {}", builder.string(name)));
        }
    }

    pub fn report(&self, builder: &mut CaptureBuilder) {
        if self.has_activity {
            return;
        }
        if let Some(sign) = &self.sign {
            builder.issue_about(NO_GPU_ACTIVITY, sign, 1);
        } else if self.has_tracer && !self.checked_names.is_empty() {
            builder.issue(PERHAPS_MISSING);
        }
    }
}
