//! Why the GPU was idle: by cause, and gap by gap.

use super::table::{Cell, Column, Table, TableRow};
use crate::features::viewer::Viewer;
use crate::widgets::note;
use leptos::prelude::*;
use tracedock_shared::insight::{IdleGap, Total};
use tracedock_shared::request::IdleRequest;

pub fn panel(viewer: Viewer) -> AnyView {
    let cause_sorting = RwSignal::new(Some((2, true)));
    let gap_sorting = RwSignal::new(Some((0, true)));
    viewer.query(|view| IdleRequest { range: view.area.range }).show_fading(move |idle| {
        if idle.gaps.is_empty() && idle.outside.is_empty() {
            return note("No GPU was idle here.");
        }
        let has_several_gpus = idle.gaps.windows(2).any(|pair| pair[0].gpu != pair[1].gpu);
        let cause = |cause: &Total| TableRow::new([Cell::Text(cause.label.text.clone(), cause.place.clone()), Cell::Count(cause.count), Cell::Duration(cause.dur)]);
        let gap = |gap: &IdleGap| {
            let cells = [
                Cell::Duration(gap.dur),
                Cell::Text(gap.cause.clone(), Some(gap.place.clone())),
                Cell::named(gap.host.as_ref()),
                Cell::named(gap.range.as_ref()),
                Cell::named(Some(&gap.next)),
                gap.place.ts.map_or(Cell::Empty, |ts| Cell::Time(ts.0)),
            ];
            TableRow::new(cells.into_iter().chain(has_several_gpus.then(|| Cell::Text(gap.gpu.clone(), None))))
        };
        let cause_columns = vec![Column::new("Cause"), Column::new("Gaps"), Column::new("Idle").with_bar()];
        let gap_columns = [
            Column::new("Gap").with_bar(),
            Column::new("Cause"),
            Column::new("Host was in"),
            Column::new("Range").explained("The marker around the launch of the next work"),
            Column::new("Next work"),
            Column::new("At"),
        ];
        let gap_columns = gap_columns.into_iter().chain(has_several_gpus.then(|| Column::new("GPU"))).collect();
        let omitted = idle.causes.iter().map(|cause| cause.count as usize).sum::<usize>() - idle.gaps.len();
        view! {
            <div class="split narrow-left">
                <div>
                    {Table::new(viewer, "causes", cause_columns, idle.causes.iter().chain(&idle.outside).map(cause).collect(), cause_sorting).view()}
                    {note("A gap lies between a GPU's first and last work, when none of its queues had any.")}
                </div>
                <div>{Table::new(viewer, "gaps", gap_columns, idle.gaps.iter().map(gap).collect(), gap_sorting).omitting(omitted, None).view()}</div>
            </div>
        }
        .into_any()
    })
}
