//! Which panels a capture has something for, and what to record for the others.

use crate::features::viewer::Viewer;
use leptos::prelude::*;
use tracedock_shared::view::Panel;

const NO_KERNELS: &str = "This capture has no kernels with times. Record the GPU's activity, with \
    `torch.profiler` and `ProfilerActivity.CUDA`, `nsys profile --trace=cuda,nvtx` or `rocprofv3 --runtime-trace`.";
const NO_GAPS: &str =
    "This capture has no pause between a GPU's work. Gaps require kernels or render stages with times.";
const NO_MARKERS: &str = "This capture has no range markers. Mark parts of the program with `record_function`, NVTX or ROCTx, and trace those.";
const NO_STEPS: &str = "This capture has no markers and no kernels. Call `prof.step()` in each iteration, or put a marker around it.";
const NO_SLICES: &str = "This capture has no slices. Record a trace of calls, markers or GPU work.";
const NO_COUNTERS: &str = "This capture has no counters. Record them with Perfetto's `gpu.counters`, \
    `rocprofv3 --pmc`, `nsys profile --gpu-metrics-devices=all` or Nsight Compute.";
const NO_DISPATCHES: &str = "This capture has no counters for its kernels. Record them with \
    `rocprof-compute profile --name run --roof-only -- PROGRAM` or `ncu --set full --csv --page raw PROGRAM`.";
const NO_DRAWS: &str = "This capture has no counters for draws. Export them from RenderDoc's counter viewer, or write them with GPUPerfAPI.";
const NO_FRAMES: &str = "This capture has no frame timeline. On Android 12 or later, record the data source `android.surfaceflinger.frametimeline`.";
const SERIALISED: &str = "Under counters, kernels run one at a time, so the time between them is the profiler's. \
    To see why the GPU waits, record a trace without counters.";
const NO_LOG: &str = "This capture has no log. Upload that of CLIntercept or of the Radeon Developer Panel, alone or with its trace.";
const NO_TIMES: &str =
    "A comment is pinned to a time, and this capture has none. Upload a trace together with it.";

pub fn is_log_on_top(viewer: Viewer) -> bool {
    let outline = viewer.outline();
    !viewer.has_timeline() && outline.measured.is_empty() && outline.log_line_count > 0
}

/// Whether the panel has the place of a timeline that the capture lacks, and so has no tab.
pub fn is_on_top(viewer: Viewer, panel: Panel) -> bool {
    !viewer.has_timeline() && panel == if is_log_on_top(viewer) { Panel::Log } else { Panel::Charts }
}

/// What to record, if the capture has nothing for the panel to show.
pub fn missing_input(viewer: Viewer, panel: Panel) -> Option<&'static str> {
    let outline = viewer.outline();
    let has_times = viewer.has_timeline();
    let has_kind = |kind| has_times && outline.has_kind(kind);
    let mut tracks = outline.timed_tracks().filter(|_| has_times);
    let (has_input, remedy) = match panel {
        Panel::Overview | Panel::Verdict | Panel::Selection | Panel::Sql | Panel::Info => return None,
        Panel::Log => (outline.log_line_count > 0, NO_LOG),
        Panel::Kernels => (outline.has_kind("dispatch"), NO_DISPATCHES),
        Panel::Draws => (outline.has_kind("draw"), NO_DRAWS),
        Panel::Frames => (outline.has_kind("frame"), NO_FRAMES),
        Panel::CriticalPath | Panel::Ranks | Panel::Idle | Panel::Steps if outline.has_kind("serialised") => {
            (false, SERIALISED)
        }
        // With kernels, these say themselves what else they lack.
        Panel::CriticalPath | Panel::Operators | Panel::Ranks | Panel::Memory => {
            (has_kind("kernel"), NO_KERNELS)
        }
        Panel::Idle => (tracks.any(|track| track.shows_gaps), NO_GAPS),
        Panel::Ranges => (has_kind("marker"), NO_MARKERS),
        Panel::Steps => (has_kind("marker") || has_kind("kernel"), NO_STEPS),
        Panel::Names => (tracks.any(|track| track.counter.is_none() && !track.shows_stacks), NO_SLICES),
        Panel::Flame => (tracks.any(|track| track.counter.is_none()), NO_SLICES),
        Panel::Charts => {
            (!outline.measured.is_empty() || tracks.any(|track| track.counter.is_some()), NO_COUNTERS)
        }
        Panel::Comments => (has_times, NO_TIMES),
    };
    if has_input { None } else { Some(remedy) }
}

/// Whether the panel has a tab with something to show.
pub fn is_offered(viewer: Viewer, panel: Panel) -> bool {
    !is_on_top(viewer, panel) && missing_input(viewer, panel).is_none()
}

/// A link that opens the panel, if that is offered.
pub fn shortcut(viewer: Viewer, panel: Panel, text: &'static str) -> Option<AnyView> {
    let open = move |_| viewer.view.update(|view| view.open(panel));
    is_offered(viewer, panel).then(|| view! { <button class="link" on:click=open>{text}</button> }.into_any())
}
