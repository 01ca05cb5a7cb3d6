//! Each device's memory: what makes up its peak, and what it grows by.

use super::table::{Cell, Column, Sorting, Table, TableRow};
use crate::features::findings::evidence_link;
use crate::features::viewer::Viewer;
use crate::widgets::parts::{self, Part};
use crate::widgets::{note, note_with_code};
use leptos::prelude::*;
use tracedock_shared::diagnosis::{Blocks, Memory, MemoryUse};
use tracedock_shared::request::MemoryRequest;
use tracedock_shared::units;

fn size(bytes: i64) -> String {
    units::size(bytes as f64)
}

fn parts_of(device: &MemoryUse) -> Vec<Part> {
    let reserved = device.reserved_bytes.unwrap_or(0).max(device.peak_bytes);
    vec![
        Part { title: "Allocated".into(), color: "--counter", amount: device.peak_bytes },
        Part {
            title: "Reserved, unused".into(),
            color: "--series-2",
            amount: reserved.saturating_sub(device.peak_bytes),
        },
        Part {
            title: "Free".into(),
            color: "--line",
            amount: device.capacity_bytes.map_or(0, |all| all.saturating_sub(reserved).max(0)),
        },
    ]
}

fn summary(viewer: Viewer, device: &MemoryUse) -> AnyView {
    let reserved = device.reserved_bytes.map(|bytes| format!(", with {} reserved", size(bytes)));
    let capacity = device.capacity_bytes.map(|bytes| format!(", of the device's {}", size(bytes)));
    let growth = match (device.growth_bytes, device.steps_left) {
        (None, _) => note("To see whether it grows, record at least four steps."),
        (Some(..=0), _) => view! { <p>"It does not grow from step to step."</p> }.into_any(),
        (Some(bytes), left) => {
            let outlook = left.map(|steps| {
                format!(
                    " At that rate the device is full in {}.",
                    units::counted(steps.unsigned_abs(), "more step")
                )
            });
            view! { <p>"It grows by "<strong>{size(bytes)}</strong>" in each step."{outlook}</p> }.into_any()
        }
    };
    let parts = parts_of(device);
    view! {
        <section aria-label="Peak">
            <p>
                {format!("{} peaks at ", device.title)}
                <strong>{evidence_link(&device.peak, &viewer.id(), Some(viewer), size(device.peak_bytes))}</strong>
                {reserved}{capacity}"."
            </p>
            {parts::bar(&parts)}
            {parts::legend(&parts)}
            {growth}
        </section>
    }
    .into_any()
}

fn devices(viewer: Viewer, memory: &Memory, sorting: Sorting) -> AnyView {
    let row = |device: &MemoryUse| {
        TableRow::new([
            Cell::Text(device.title.clone(), Some(device.peak.clone())),
            Cell::size(Some(device.peak_bytes)),
            Cell::size(device.reserved_bytes),
            Cell::size(device.growth_bytes),
        ])
    };
    let columns = vec![
        Column::new("Device").explained("Click a row to see its blocks"),
        Column::new("Peak"),
        Column::new("Reserved"),
        Column::new("Growth").explained("In each step"),
    ];
    let keys: Vec<_> = memory.devices.iter().map(|device| device.key.clone()).collect();
    let chosen = memory.chosen;
    let choose =
        Callback::new(move |index: usize| viewer.view.update(|view| view.panel_choice = keys[index].clone()));
    Table::new(viewer, "devices", columns, memory.devices.iter().map(row).collect(), sorting)
        .without_empty_columns()
        .choosing(Memo::new(move |_| Some(chosen)), choose)
        .view()
}

fn taker(blocks: &Blocks) -> Cell {
    let place = Some(blocks.place.clone());
    match blocks.label.clone() {
        Some(label) => Cell::Name(label, place),
        None => Cell::Remainder("(outside any operator)", place),
    }
}

fn at_peak(viewer: Viewer, memory: &Memory, peak: i64, sorting: Sorting) -> AnyView {
    let row = |name: Cell, count: Cell, bytes: i64| {
        TableRow::new([name, count, Cell::size(Some(bytes)), Cell::Share(bytes, peak)])
    };
    let mut rows: Vec<_> = memory
        .at_peak
        .iter()
        .map(|blocks| row(taker(blocks), Cell::Count(blocks.count), blocks.bytes))
        .collect();
    if memory.earlier_bytes > 0 {
        rows.push(row(Cell::Remainder("(before the recording)", None), Cell::Empty, memory.earlier_bytes));
    }
    let columns = vec![
        Column::new("At the peak, from")
            .explained("The operator that took the blocks. A name leads to the largest"),
        Column::new("Blocks"),
        Column::new("Size"),
        Column::new("Share").with_bar(),
    ];
    Table::new(viewer, "peak", columns, rows, sorting).omitting(memory.omitted_at_peak, None).view()
}

fn kept(viewer: Viewer, memory: &Memory, sorting: Sorting) -> AnyView {
    if memory.kept.is_empty() {
        return note(
            "Every block taken here before the last step is freed again. A cache that is replaced by a larger one grows like this.",
        );
    }
    let row = |blocks: &Blocks| {
        let in_a_step = Cell::size(blocks.bytes.checked_div(memory.kept_steps.cast_signed()));
        TableRow::new([taker(blocks), Cell::Count(blocks.count), Cell::size(Some(blocks.bytes)), in_a_step])
    };
    let columns = vec![
        Column::new("Never freed, from")
            .explained("Blocks that were taken before the last step, and are still there at the end"),
        Column::new("Blocks"),
        Column::new("Size").with_bar(),
        Column::new("A step"),
    ];
    Table::new(viewer, "growth", columns, memory.kept.iter().map(row).collect(), sorting)
        .without_empty_columns()
        .omitting(memory.omitted_kept, None)
        .view()
}

pub fn panel(viewer: Viewer) -> AnyView {
    let device_sorting = RwSignal::new(None);
    let peak_sorting = RwSignal::new(Some((2, true)));
    let kept_sorting = RwSignal::new(Some((2, true)));
    let reply =
        viewer.query(|view| MemoryRequest { range: view.area.range, device: view.panel_choice.clone() });
    reply.show_fading(move |memory| {
        let Some(device) = memory.devices.get(memory.chosen) else {
            return note_with_code(if memory.has_blocks && untrack(|| viewer.view.read().area.range.is_some()) {
                "No total of device memory was recorded up to here."
            } else {
                "The capture has no totals of device memory. Record with `profile_memory=True` in `torch.profiler`."
            });
        };
        let peak = if memory.has_blocks {
            at_peak(viewer, &memory, device.peak_bytes, peak_sorting)
        } else {
            note_with_code("To see which operators hold the memory, record with `profile_memory=True`.")
        };
        let grows = memory.has_blocks && device.growth_bytes > Some(0);
        view! {
            <div class="split narrow-left">
                <div>{summary(viewer, device)}{(memory.devices.len() > 1).then(|| devices(viewer, &memory, device_sorting))}</div>
                <div>{peak}</div>
                {grows.then(|| view! { <div>{kept(viewer, &memory, kept_sorting)}</div> })}
            </div>
        }
        .into_any()
    })
}
