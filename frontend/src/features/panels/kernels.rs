//! What bounds each kernel that has counters, beside a roofline of its dispatches.

use super::roofline::{Point, roofline};
use super::table::{Cell, Column, Table, TableRow};
use crate::features::viewer::Viewer;
use crate::widgets::{note, note_with_code, with_code};
use leptos::prelude::*;
use tracedock_shared::bottlenecks::{DispatchPoint, KernelRow, Kernels};
use tracedock_shared::report::Status;
use tracedock_shared::request::KernelsRequest;
use tracedock_shared::text::shortened;
use tracedock_shared::units;

const TOP: usize = 8;
const ALL: usize = 2000;
const MISSING_RULE: &str = "advice/bounds-can-be-told";
const ROOM: &str = "The most that tuning could save: its time less that at 85% of its nearer peak";

fn percent(value: Option<f64>) -> Cell {
    Cell::quantity(value.map(|value| (value * 10.0).round() / 10.0), Some("%"))
}

fn leading_cells(row: &KernelRow) -> [Cell; 7] {
    [
        Cell::named(Some(&row.kernel)),
        Cell::Count(row.count),
        row.dur.map_or(Cell::Empty, Cell::Duration),
        row.room_dur.map_or(Cell::Empty, Cell::Duration),
        row.bound.clone().map_or(Cell::Empty, |bound| Cell::Text(bound, None)),
        percent(row.of_compute_peak),
        percent(row.of_memory_peak),
    ]
}

fn leading_columns(title: &str, kernels: &Kernels) -> [Column; 7] {
    let at_least = if kernels.rows.iter().any(|row| row.has_lower_limits) { " ≥" } else { "" };
    [
        Column::new(title),
        Column::new("Calls"),
        Column::new("Time"),
        Column::new("Room").with_bar().explained(ROOM),
        Column::new("Bound"),
        Column::new(&format!("Compute{at_least}")).explained("Its share of the compute peak"),
        Column::new(&format!("Memory{at_least}")).explained("Its share of the memory peak"),
    ]
}

/// For the first screen.
pub fn ranking(viewer: Viewer) -> AnyView {
    viewer.query(|_| KernelsRequest { limit: TOP, has_points: false }).show(move |kernels| {
        let rows = kernels.rows.iter().map(|row| TableRow::new(leading_cells(row))).collect();
        let table = Table::new(
            viewer,
            "leading kernels",
            leading_columns("Kernels to tune", &kernels).into(),
            rows,
            RwSignal::new(None),
        );
        view! { <div class="top">{table.without_empty_columns().view()}</div> }.into_any()
    })
}

fn table(viewer: Viewer, kernels: &Kernels, chosen: Memo<Option<usize>>) -> AnyView {
    let row = |row: &KernelRow| {
        let rates = [Cell::quantity(row.flops, None), Cell::quantity(row.bytes, Some("B/s"))];
        TableRow::new(
            leading_cells(row)
                .into_iter()
                .chain(rates)
                .chain([row.l1_hits, row.l2_hits, row.occupancy].map(percent)),
        )
    };
    let more = [
        Column::new("FLOP/s"),
        Column::new("Bandwidth").explained("To and from device memory"),
        Column::new("L1").explained("The share of the requests that hit the L1 cache"),
        Column::new("L2").explained("The share of the requests that hit the L2 cache"),
        Column::new("Occ.").explained("Occupancy: the share of the slots for waves that were in use"),
    ];
    let columns = leading_columns("Kernel", kernels).into_iter().chain(more).collect();
    let places: Vec<_> = kernels.rows.iter().map(|row| row.kernel.place.clone()).collect();
    let choose = Callback::new(move |index: usize| viewer.show(&places[index]));
    Table::new(viewer, "kernels", columns, kernels.rows.iter().map(row).collect(), RwSignal::new(None))
        .without_empty_columns()
        .omitting(kernels.omitted, None)
        .choosing(chosen, choose)
        .view()
}

fn chart(viewer: Viewer, kernels: &Kernels) -> Option<AnyView> {
    let point = |point: &DispatchPoint| {
        let row = &kernels.rows[point.row];
        let [flops, bytes] = [point.flops, point.bytes].map(|amount| amount * 1e9 / point.dur as f64);
        let description = format!(
            "{}: {}, {} TFLOP/s, {}",
            shortened(&row.kernel.label.text, 30),
            units::duration(point.dur as f64),
            units::quantity(flops / 1e12, None),
            units::quantity(bytes, Some("B/s"))
        );
        let series = row.bound.clone().unwrap_or("Unclear".to_owned());
        Point { flops, bytes, dur: point.dur, series, description, place: Some(point.place.clone()) }
    };
    roofline(
        viewer,
        kernels.points.iter().map(point).collect(),
        &kernels.roofs,
        "Click a point to go to its dispatch.",
    )
}

fn explanation(row: &KernelRow) -> AnyView {
    view! {
        <p><strong>{shortened(&row.kernel.label.text, 60).into_owned()}</strong>" "{row.reason.clone()}</p>
        {row.remedy.as_ref().map(|remedy| view! { <p class="note">"Try: "{with_code(remedy)}</p> })}
    }
    .into_any()
}

fn missing_counters(viewer: Viewer) -> Option<AnyView> {
    viewer.report.with(|report| {
        let result = report
            .as_ref()?
            .results
            .iter()
            .find(|result| result.status == Status::Fail && result.full_id() == MISSING_RULE)?;
        Some(note_with_code(&format!("{} {}", result.message, result.remedy.as_deref().unwrap_or(""))))
    })?
}

pub fn panel(viewer: Viewer) -> AnyView {
    viewer.query(|_| KernelsRequest { limit: ALL, has_points: true }).show(move |kernels| {
        let kernels = StoredValue::new(kernels);
        let chosen = viewer.memo(move |view| {
            kernels.try_with_value(|kernels| {
                let of_rows = kernels.rows.iter().map(|row| &row.kernel.place).enumerate();
                let mut places = of_rows.chain(kernels.points.iter().map(|point| (point.row, &point.place)));
                places.find(|(_, place)| place.sample == view.marked_sample).map_or(0, |(row, _)| row)
            })
        });
        let all = kernels.read_value();
        let devices = (!all.devices.is_empty()).then(|| note(format!("On {}.", all.devices.join(" and "))));
        view! {
            <div class="filling">
                <section class="reason" aria-label="What bounds it">
                    {move || kernels.read_value().rows.get(chosen.get()?).map(explanation)}
                    {move || missing_counters(viewer)}
                </section>
                <div class="split wide-left">
                    <div>{table(viewer, &all, chosen)}{devices}</div>
                    {chart(viewer, &all).map(|chart| view! { <div>{chart}</div> })}
                </div>
            </div>
        }
        .into_any()
    })
}
