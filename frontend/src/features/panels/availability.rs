//! Which panels a capture has something for.

use crate::features::viewer::Viewer;
use tracedock_shared::view::Panel;

pub fn is_log_on_top(viewer: Viewer) -> bool {
    let outline = viewer.outline();
    !viewer.has_timeline() && outline.measured.is_empty() && outline.log_line_count > 0
}

/// Whether the capture has anything for the panel to show.
pub fn is_offered(viewer: Viewer, panel: Panel) -> bool {
    let outline = viewer.outline();
    match panel {
        Panel::Overview | Panel::Verdict | Panel::Selection | Panel::Sql | Panel::Info => true,
        Panel::Log => outline.log_line_count > 0 && !is_log_on_top(viewer),
        // Without a timeline, the counters have its place.
        _ if !viewer.has_timeline() => false,
        // These say what to record where their input is missing.
        Panel::CriticalPath | Panel::Operators | Panel::Ranks | Panel::Memory => outline.has_kind("kernel"),
        Panel::Idle => outline.timed_tracks().any(|track| track.shows_gaps),
        Panel::Ranges => outline.has_kind("marker"),
        Panel::Steps => outline.has_kind("marker") || outline.has_kind("kernel"),
        Panel::Names => outline.timed_tracks().any(|track| track.counter.is_none() && !track.shows_stacks),
        Panel::Flame => outline.timed_tracks().any(|track| track.counter.is_none()),
        Panel::Charts => {
            !outline.measured.is_empty() || outline.timed_tracks().any(|track| track.counter.is_some())
        }
        Panel::Comments => true,
    }
}
