//! Fetches the marks of the critical path for the time in view, while it is lit.

use crate::features::viewer::Viewer;
use crate::widgets::Remote;
use leptos::prelude::*;
use tracedock_shared::TimeRange;
use tracedock_shared::diagnosis::PathMarks;
use tracedock_shared::request::PathMarksRequest;
use tracedock_shared::viewport::Viewport;

/// A request covers whole pages of so many steps of its resolution, so that a short pan needs no new one.
const PAGE: i64 = 512;

fn request_for(viewport: Viewport, origin: i64) -> PathMarksRequest {
    let resolution = 2_i64.saturating_pow(u32::from(viewport.level()) + 1);
    let page = resolution.saturating_mul(PAGE);
    let covered = viewport.covered();
    let start = covered.start / page * page;
    let end = (covered.end / page + 1).saturating_mul(page);
    PathMarksRequest {
        range: TimeRange::new(origin.saturating_add(start), origin.saturating_add(end)),
        resolution,
    }
}

/// The reply is `None` while the path is not lit. `size` is that of the canvas.
pub fn path_marks(viewer: Viewer, size: RwSignal<(f64, f64)>) -> Remote<Option<PathMarks>> {
    let request = viewer.memo(move |view| {
        let viewport = Viewport::new(view.range, viewer.bounds, size.get().0);
        if view.shows_path { Some(request_for(viewport, viewer.bounds.start.0)) } else { None }
    });
    let marks = Remote::new(move || {
        let response = request.get().map(|request| viewer.send(request));
        async move { if let Some(response) = response { response.await.map(Some) } else { Ok(None) } }
    });
    viewer.track_loading(marks.is_loading);
    marks
}
