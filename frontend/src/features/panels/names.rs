//! Durations by name.

use super::table::{Cell, Column, Table, TableRow};
use crate::features::viewer::Viewer;
use crate::widgets::{choices, note};
use leptos::prelude::*;
use tracedock_shared::insight::NameRow;
use tracedock_shared::request::NamesRequest;

const FIRST_ROWS: usize = 1000;
const ALL_ROWS: usize = 100_000;

fn row(row: &NameRow) -> TableRow {
    let durations =
        [row.total, row.self_dur, row.total / row.count.max(1) as i64, row.median, row.p95, row.max]
            .map(Cell::Duration);
    let leading = [
        Cell::Name(row.label.clone(), row.place.clone()),
        Cell::Text(row.kind.clone(), None),
        Cell::Count(row.count),
    ];
    TableRow::new(leading.into_iter().chain(durations).chain([Cell::Histogram(
        row.histogram.clone(),
        row.min,
        row.max,
    )]))
}

pub fn panel(viewer: Viewer) -> AnyView {
    let sorting = RwSignal::new(Some((3, true)));
    let limit = RwSignal::new(FIRST_ROWS);
    let kind = viewer.memo(|view| view.panel_choice.clone());
    let table = viewer.query(move |view| NamesRequest {
        scope: view.area.clone(),
        kind: Some(view.panel_choice.clone()).filter(|kind| !kind.is_empty()),
        pattern: view.search.clone(),
        limit: limit.get(),
    });
    let all_kinds = [
        ("kernel", "Kernels"),
        ("render_stage", "Render stages"),
        ("copy", "Copies"),
        ("api", "API calls"),
        ("marker", "Markers"),
        ("other", "Other"),
        ("sched", "CPU time"),
    ];
    let outline = viewer.outline();
    let kinds =
        [("", "All")].into_iter().chain(all_kinds.into_iter().filter(|(kind, _)| outline.has_kind(kind)));
    let choose =
        Callback::new(move |kind: &str| viewer.view.update(|view| view.panel_choice = kind.to_owned()));
    let search = viewer.memo(|view| view.search.clone());
    let content = table.show_fading(move |table| {
        if table.rows.is_empty() {
            return note(if search.with_untracked(String::is_empty) {
                "No slice that ended is here."
            } else {
                "No name here matches the search. This table does not search arguments."
            });
        }
        let columns = vec![
            Column::new("Name").explained("A name leads to its longest slice"),
            Column::new("Kind"),
            Column::new("Count"),
            Column::new("Total").with_bar(),
            Column::new("Self").explained("Without the time of the slices inside"),
            Column::new("Mean"),
            Column::new("Median"),
            Column::new("p95"),
            Column::new("Max"),
            Column::new("Spread").explained("From the shortest to the longest, on a logarithmic scale"),
        ];
        let fetch = (limit.get_untracked() < ALL_ROWS).then(|| Callback::new(move |()| limit.set(ALL_ROWS)));
        Table::new(viewer, "names", columns, table.rows.iter().map(row).collect(), sorting)
            .omitting(table.omitted, fetch)
            .view()
    });
    view! {
        <div class="filling">
            <div class="toolbar">
                {choices("Kind of slice", kinds.collect(), kind.into(), choose)}
                {move || note(if search.with(String::is_empty) { "The search narrows this table." } else { "Only names that match the search." })}
            </div>
            <div class="split"><div>{content}</div></div>
        </div>
    }
    .into_any()
}
