//! GPU time by category and by operator, and how close each operator comes to its device's peak.

use super::modes::modes;
use super::roofline::{Point, roofline};
use super::table::{Cell, Column, Sorting, Table, TableRow};
use crate::features::viewer::Viewer;
use crate::widgets::{note, note_with_code};
use leptos::prelude::*;
use tracedock_shared::diagnosis::{OperatorRow, Operators};
use tracedock_shared::insight::Total;
use tracedock_shared::request::OperatorsRequest;
use tracedock_shared::text::shortened;
use tracedock_shared::units;

const BY_NAME: &str = "names";
const ROOFLINE: &str = "roofline";
const MODES: [(&str, &str); 3] = [("shapes", "By shapes"), (BY_NAME, "By name"), (ROOFLINE, "Roofline")];

pub fn gpu_dur(operators: &Operators) -> i64 {
    operators.categories.iter().fold(0, |sum, total| sum.saturating_add(total.dur))
}

fn categories(viewer: Viewer, operators: &Operators, sorting: Sorting) -> AnyView {
    let whole = gpu_dur(operators);
    let row = |total: &Total| {
        let name = Cell::Text(total.label.text.clone(), None);
        TableRow::new([name, Cell::Duration(total.dur), Cell::Share(total.dur, whole)])
    };
    let columns = vec![
        Column::new("Category"),
        Column::new("GPU time").explained("A sum over all GPUs and queues"),
        Column::new("Share").with_bar(),
    ];
    Table::new(viewer, "categories", columns, operators.categories.iter().map(row).collect(), sorting).view()
}

fn unattributed(operators: &Operators) -> Option<AnyView> {
    if !operators.has_operators || operators.unattributed == 0 {
        return None;
    }
    let time = units::duration(operators.unattributed as f64);
    let share = units::share(operators.unattributed, gpu_dur(operators));
    Some(note(format!("{time} of GPU time ({share}) was launched by no operator.")))
}

fn table(viewer: Viewer, operators: &Operators, sorting: Sorting) -> AnyView {
    let whole = gpu_dur(operators);
    let unless_empty = |text: &str, cell: fn(String) -> Cell| {
        if text.is_empty() { Cell::Empty } else { cell(text.to_owned()) }
    };
    let row = |row: &OperatorRow| {
        let rates = row.rates;
        TableRow::new([
            Cell::Name(row.label.clone(), row.place.clone()),
            unless_empty(&row.shapes, Cell::Long),
            unless_empty(&row.data_type, |text| Cell::Text(text, None)),
            row.device.clone().map_or(Cell::Empty, |device| Cell::Text(device, None)),
            Cell::Count(row.count),
            Cell::Duration(row.gpu_dur),
            Cell::Share(row.gpu_dur, whole),
            Cell::quantity(rates.flops.map(|flops| flops / 1e12), None),
            Cell::quantity(rates.bytes, Some("B/s")),
            Cell::quantity(rates.of_peak.map(|(share, _)| 100.0 * share), Some("%")),
            rates.of_peak.map_or(Cell::Empty, |(_, bound)| Cell::Text(bound.as_str().to_owned(), None)),
        ])
    };
    let columns = vec![
        Column::new("Operator")
            .explained("The innermost operator around a launch. A name leads to its longest call"),
        Column::new("Shapes"),
        Column::new("Type"),
        Column::new("GPU"),
        Column::new("Calls"),
        Column::new("GPU time"),
        Column::new("Share").with_bar(),
        Column::new("TFLOP/s"),
        Column::new("Bytes/s").explained("The sizes of the inputs and outputs over the GPU time"),
        Column::new("Of peak")
            .explained("Against the roof that binds it. Data that stays in a cache can exceed 100%"),
        Column::new("Roof").explained("Which of the device's peaks binds it"),
    ];
    Table::new(viewer, "operators", columns, operators.rows.iter().map(row).collect(), sorting)
        .without_empty_columns()
        .omitting(operators.omitted, None)
        .view()
}

/// What to record or to set in order to see more.
fn missing_input(operators: &Operators) -> Option<String> {
    if !operators.has_operators {
        let text = "No operator launched this GPU work. To see operators, record the CPU's activity too, with \
                    `torch.profiler` and `record_shapes=True`, and without replaying a graph.";
        Some(text.to_owned())
    } else if !operators.has_shapes {
        Some("For shapes, rates and the roofline, record with `record_shapes=True`.".to_owned())
    } else if operators.unknown_devices.is_empty() {
        None
    } else {
        let devices = operators.unknown_devices.join(" and ").replace('`', "'");
        Some(format!("The peaks of {devices} are not known. Add them with `TRACEDOCK_DEVICES`."))
    }
}

fn point(row: &OperatorRow) -> Option<Point> {
    let flops = row.rates.flops?;
    let of_peak = row.rates.of_peak.map(|(share, _)| format!(", {:.0}% of peak", 100.0 * share));
    let description = format!(
        "{} {} {}: {}, {} TFLOP/s{}",
        shortened(&row.label.text, 40),
        shortened(&row.shapes, 50),
        row.data_type,
        units::duration(row.gpu_dur as f64),
        units::quantity(flops / 1e12, None),
        of_peak.unwrap_or_default(),
    );
    let series = row.category.clone();
    Some(Point {
        flops,
        bytes: row.rates.bytes?,
        dur: row.gpu_dur,
        series,
        description,
        place: row.place.clone(),
    })
}

fn chart(viewer: Viewer, operators: &Operators) -> AnyView {
    /// A row with less than one part in so many of the largest one's time is left out, or it would stretch the axes.
    const NEGLIGIBLE_PART: i64 = 200;
    let mut points: Vec<_> = operators.rows.iter().filter_map(point).collect();
    let longest = points.first().map_or(0, |point| point.dur);
    points.retain(|point| point.dur >= longest / NEGLIGIBLE_PART);
    let hint = "A point's area is its GPU time. Click one to go to its longest call.";
    roofline(viewer, points, &operators.roofs, hint).unwrap_or_else(|| {
        note("The roofline shows matrix products, convolutions and attention whose shapes were recorded. None is here.")
    })
}

pub fn panel(viewer: Viewer) -> AnyView {
    let category_sorting = RwSignal::new(Some((1, true)));
    let sorting = RwSignal::new(Some((5, true)));
    let reply = viewer
        .query(|view| OperatorsRequest { range: view.area.range, is_by_name: view.panel_choice == BY_NAME });
    let (mode, buttons) = modes(viewer, &MODES);
    let has_operators = move || reply.with(|operators| operators.has_operators) == Some(true);
    let content = reply.show_fading(move |operators| {
        if operators.categories.is_empty() {
            return note("No GPU work is here.");
        }
        let right = match mode.get() {
            _ if !operators.has_operators => ().into_any(),
            _ if operators.rows.is_empty() => note("No operator launched the GPU work here."),
            ROOFLINE => chart(viewer, &operators),
            _ => table(viewer, &operators, sorting),
        };
        view! {
            <div class="split narrower-left">
                <div>{categories(viewer, &operators, category_sorting)}</div>
                <div>{right}</div>
            </div>
        }
        .into_any()
    });
    view! {
        <div class="filling">
            <div class="toolbar">
                <span class:absent=move || !has_operators()>{buttons}</span>
                {move || reply.with(missing_input).flatten().map(|text| note_with_code(&text))}
                {move || reply.with(unattributed).flatten()}
            </div>
            {content}
        </div>
    }
    .into_any()
}
