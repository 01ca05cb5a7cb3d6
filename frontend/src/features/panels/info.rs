//! What the capture holds, where it is from, and what the import had to say.

use super::details::facts_table;
use crate::features::viewer::Viewer;
use leptos::prelude::*;
use tracedock_shared::units;

const MAX_FILES: usize = 500;

#[component]
pub fn Info(viewer: Viewer) -> impl IntoView {
    let outline = viewer.outline();
    let counts = [
        ("Slices", outline.slice_count),
        ("Tracks", outline.timed_tracks().count() as u64),
        ("Draws or dispatches", outline.sample_count),
    ];
    let counts = counts
        .into_iter()
        .filter(|(_, count)| *count > 0)
        .map(|(name, count)| (name.to_owned(), units::grouped(count as i64), None));
    let duration = outline
        .bounds
        .map(|bounds| ("Duration".to_owned(), units::duration(bounds.duration_ns() as f64), None));
    let metadata = outline.metadata.iter().map(|(name, value)| (name.clone(), value.clone(), None));
    let labels = untrack(|| viewer.capture.get())
        .into_iter()
        .flat_map(|capture| [("project".to_owned(), capture.project)].into_iter().chain(capture.labels));
    let files = outline.sources.iter().take(MAX_FILES).map(|file| {
        let kind = file.format.clone().unwrap_or_else(|| "attachment".to_owned());
        (kind, format!("{} ({})", file.path, units::size(file.size as f64)), None)
    });
    let more = outline
        .sources
        .len()
        .checked_sub(MAX_FILES)
        .map(|count| ("…".to_owned(), format!("and {count} more"), None));
    let issues = outline.issues.iter().map(|issue| {
        (
            format!("{} × {}", units::grouped(issue.count as i64), issue.severity.replace('_', " ")),
            issue.message.clone(),
            Some(issue.code.clone()),
        )
    });
    view! {
        <div class="columns">
            {facts_table("Capture", duration.into_iter().chain(counts).chain(metadata).collect())}
            {facts_table("Labels", labels.map(|(name, value)| (name, value, None)).collect())}
            {facts_table("Files", files.chain(more).collect())}
            {facts_table("Skipped, repaired or doubted by the import", issues.collect())}
        </div>
    }
}
