//! The costliest draws of a frame, and the frame's time by the stage that limits them.

use super::table::{Cell, Column, Table, TableRow};
use crate::features::viewer::Viewer;
use crate::widgets::parts::{self, Part};
use crate::widgets::{Remote, note, with_code};
use leptos::prelude::*;
use tracedock_shared::bottlenecks::{DrawCosts, DrawRow, StageTotal};
use tracedock_shared::request::DrawCostsRequest;
use tracedock_shared::units;

const TOP: usize = 8;
const ALL: usize = 5000;
/// In the pipeline's order.
const COLORS: [&str; 9] = [
    "--series-3",
    "--pass",
    "--series-6",
    "--counter",
    "--found",
    "--series-4",
    "--series-5",
    "--series-2",
    "--gap",
];
const NO_TIMES: &str = "These draws have no times. Collect the counter GPUTime or GPU Duration.";
const NO_STAGES: &str = "The counters cannot tell which stage limits a draw. On an AMD GPU, collect VsGsBusy, PSBusy, CSBusy, \
    TexUnitBusy and MemUnitBusy.";

fn color(stage: &StageTotal) -> &'static str {
    stage.number.map_or("--line", |number| COLORS[number % COLORS.len()])
}

fn has_stages(costs: &DrawCosts) -> bool {
    costs.stages.iter().any(|stage| stage.number.is_some())
}

fn table(viewer: Viewer, name: &'static str, costs: &DrawCosts, has_counts: bool) -> Table {
    let row = |row: &DrawRow| {
        let stage = costs.stages.get(row.stage).filter(|_| has_stages(costs));
        let count = |count: Option<f64>| Cell::quantity(count.filter(|_| has_counts), None);
        TableRow::new([
            Cell::named(Some(&row.draw)),
            Cell::Duration(row.dur),
            Cell::Share(row.dur, costs.dur),
            stage.map_or(Cell::Empty, |stage| Cell::Keyed(color(stage), stage.title.clone(), None)),
            if row.reason.is_empty() { Cell::Empty } else { Cell::Text(row.reason.clone(), None) },
            count(row.vertices),
            count(row.pixels),
            count(row.threads.filter(|threads| *threads > 0.0)),
        ])
    };
    let columns = vec![
        Column::new("Costliest draws"),
        Column::new("Time").explained("The mean over the frames"),
        Column::new("Share").with_bar(),
        Column::new("Limited by"),
        Column::new("Counters").explained("In the frame in which the draw took longest"),
        Column::new("Vertices"),
        Column::new("Pixels"),
        Column::new("Threads").explained("Of a compute shader"),
    ];
    Table::new(viewer, name, columns, costs.rows.iter().map(row).collect(), RwSignal::new(None))
        .without_empty_columns()
}

/// The frame's total, and a bar of it by limiting stage.
pub fn breakdown(costs: &DrawCosts) -> AnyView {
    if costs.dur == 0 {
        return note(NO_TIMES);
    }
    let part = |stage: &StageTotal| Part {
        title: stage.title.clone().into(),
        color: color(stage),
        amount: stage.dur,
    };
    let all: Vec<_> = costs.stages.iter().map(part).collect();
    let mut major = costs.stages.iter().filter(|stage| stage.dur >= costs.dur / 4);
    let remedy = major
        .find_map(|stage| Some((stage.title.clone(), stage.remedy.as_ref()?)))
        .map(|(title, remedy)| view! { <p class="note">{title}": "{with_code(remedy)}</p> });
    let stages = if has_stages(costs) {
        (parts::bar(&all), parts::legend(&all), remedy).into_any()
    } else {
        note(NO_STAGES)
    };
    let frames = if costs.frame_count > 1 {
        format!(", in the mean of {} frames", costs.frame_count)
    } else {
        String::new()
    };
    view! {
        <section class="bound" aria-label="The frame's time">
            <p>"A frame takes "<strong>{units::duration(costs.dur as f64)}</strong>{format!(" in {}{frames}.", units::counted(costs.draw_count, "draw"))}</p>
            {stages}
        </section>
    }
    .into_any()
}

/// For the first screen.
pub fn leading(viewer: Viewer) -> Remote<DrawCosts> {
    viewer.query(|_| DrawCostsRequest { limit: TOP })
}

pub fn ranking(viewer: Viewer, costs: &DrawCosts) -> Option<AnyView> {
    (costs.dur > 0).then(|| {
        view! { <div class="top">{table(viewer, "leading draws", costs, false).view()}</div> }.into_any()
    })
}

pub fn panel(viewer: Viewer) -> AnyView {
    viewer.query(|_| DrawCostsRequest { limit: ALL }).show(move |costs| {
        view! {
            <div class="split narrower-left draws">
                <div>{breakdown(&costs)}</div>
                <div>{(costs.dur > 0).then(|| table(viewer, "costliest draws", &costs, true).omitting(costs.omitted, None).view())}</div>
            </div>
        }
        .into_any()
    })
}
