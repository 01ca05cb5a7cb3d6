//! Where each rank's time goes, the collectives, and who came last to them.

use super::critical_path::colored;
use super::modes::modes;
use super::table::{Cell, Column, Sorting, Table, TableRow};
use crate::features::viewer::Viewer;
use crate::widgets::note;
use crate::widgets::parts::{self, Part};
use crate::widgets::theme::path_color;
use leptos::prelude::*;
use tracedock_shared::diagnosis::{CollectiveRow, LastRank, PathKind, RankReport, RankTime, path_dur};
use tracedock_shared::request::RanksRequest;
use tracedock_shared::units;
use web_sys::{Element, MouseEvent};

const COLLECTIVES: &str = "collectives";
const MODES: [(&str, &str); 2] = [("last", "Who was last"), (COLLECTIVES, "Collectives")];
/// With more ranks than this, a chart shows them all above the table.
const FEW_RANKS: usize = 8;
/// So that each column of that chart is a few pixels wide.
const MOST_COLUMNS: usize = 128;

fn parts_of(time: &RankTime) -> [Part; 4] {
    [
        Part { title: "Compute".into(), color: path_color(PathKind::Compute), amount: time.compute },
        Part {
            title: "Exposed communication".into(),
            color: path_color(PathKind::Communication),
            amount: time.communication,
        },
        Part { title: "Copies".into(), color: path_color(PathKind::Copy), amount: time.copies },
        Part { title: "Idle".into(), color: "--line", amount: time.idle },
    ]
}

fn shares_of(time: &RankTime) -> [f64; 4] {
    let amounts = parts_of(time).map(|part| part.amount as f64);
    let whole = amounts.iter().sum::<f64>().max(1.0);
    amounts.map(|amount| amount / whole)
}

/// One rank for each column of the chart. Of ranks that must share a column, it is the one furthest from the mean.
fn columns_of(times: &[RankTime]) -> Vec<RankTime> {
    let mut mean = [0.0; 4];
    for shares in times.iter().map(shares_of) {
        for (sum, share) in mean.iter_mut().zip(shares) {
            *sum += share / times.len() as f64;
        }
    }
    let distance =
        |time: &RankTime| shares_of(time).iter().zip(mean).map(|(own, mean)| (own - mean).abs()).sum::<f64>();
    let columns = times.chunks(times.len().div_ceil(MOST_COLUMNS).max(1));
    columns
        .filter_map(|ranks| ranks.iter().max_by(|a, b| distance(a).total_cmp(&distance(b))))
        .cloned()
        .collect()
}

/// The outline of the first `count` parts of each column, in a box that is one unit high.
fn outline(times: &[RankTime], count: usize) -> String {
    let step = |time: &RankTime| format!("V{:.3}h1", 1.0 - shares_of(time)[..count].iter().sum::<f64>());
    format!("M0 1{}V1z", times.iter().map(step).collect::<String>())
}

fn chart(viewer: Viewer, all: &[RankTime]) -> AnyView {
    let times = columns_of(all);
    let sharing = if times.len() < all.len() { ". A column shows the most unusual of its ranks" } else { "" };
    let overall = format!("{} in order{sharing}", units::counted(all.len() as u64, "rank"));
    let Some(first) = times.first() else { return ().into_any() };
    let layer = |(index, part): (usize, Part)| {
        view! { <path d=outline(&times, index + 1) style:color=format!("var({})", part.color)/> }
    };
    let layers = parts_of(first).into_iter().enumerate().rev().map(layer).collect_view();
    let count = times.len();
    let times = StoredValue::new(times);
    let hovered = RwSignal::new(None::<RankTime>);
    let under = move |pointer: &MouseEvent| {
        let frame = event_target::<Element>(pointer).get_bounding_client_rect();
        let share = (f64::from(pointer.client_x()) - frame.left()) / frame.width();
        times.read_value().get((share * count as f64) as usize).cloned()
    };
    let go = move |click: MouseEvent| {
        if let Some(time) = under(&click) {
            viewer.show(&time.place);
        }
    };
    let caption = move || match hovered.get() {
        Some(time) => format!("{}: {}", time.title, parts::describe(&parts_of(&time))),
        None => overall.clone(),
    };
    view! {
        <figure class="rank-chart">
            <div role="img" aria-label="Chart of all ranks" on:mousemove=move |pointer| hovered.set(under(&pointer)) on:mouseleave=move |_| hovered.set(None) on:click=go>
                <svg viewBox=format!("0 0 {count} 1") preserveAspectRatio="none">{layers}</svg>
            </div>
            <figcaption class="note">{caption}</figcaption>
        </figure>
    }
    .into_any()
}

fn times(viewer: Viewer, report: &RankReport, sorting: Sorting) -> AnyView {
    let row = |time: &RankTime| {
        let parts = parts_of(time);
        let leading = [Cell::Text(time.title.clone(), Some(time.place.clone())), Cell::Parts(parts.to_vec())];
        TableRow::new(leading.into_iter().chain(parts.map(|part| Cell::unless_zero(part.amount))))
    };
    let keyed = |title: &str, kind| Column::new(title).keyed(path_color(kind));
    let columns = vec![
        Column::new("Rank"),
        Column::new("Shares"),
        keyed("Compute", PathKind::Compute).explained("A kernel ran that is no collective"),
        keyed("Comm.", PathKind::Communication)
            .explained("Exposed communication: a collective ran, and no other kernel. It includes waiting for other ranks"),
        keyed("Copies", PathKind::Copy).explained("A copy ran, and no kernel"),
        Column::new("Idle").keyed("--line").explained("Between the GPU's first work and its last, or within the area"),
    ];
    let chart = (report.times.len() > FEW_RANKS).then(|| chart(viewer, &report.times));
    let rows = report.times.iter().map(row).collect();
    (chart, Table::new(viewer, "ranks", columns, rows, sorting).view()).into_any()
}

fn collectives(viewer: Viewer, report: &RankReport, sorting: Sorting) -> AnyView {
    let row = |row: &CollectiveRow| {
        let group = match (row.group.as_str(), row.group_size) {
            ("", None) => Cell::Empty,
            (name, None) => Cell::Text(name.to_owned(), None),
            (name, Some(size)) => Cell::Text(format!("{name} ({size} ranks)").trim_start().to_owned(), None),
        };
        TableRow::new([
            Cell::Name(row.label.clone(), row.place.clone()),
            group,
            Cell::size(row.bytes),
            Cell::Count(row.count),
            Cell::Duration(row.dur),
            row.wait_dur.map_or(Cell::Empty, Cell::Duration),
            row.transfer_dur.map_or(Cell::Empty, Cell::Duration),
            Cell::quantity(row.bus_bandwidth, Some("B/s")),
        ])
    };
    let columns = vec![
        Column::new("Collective").explained("A name leads to its longest kernel"),
        Column::new("Group"),
        Column::new("Size"),
        Column::new("Kernels").explained("This and the times are sums over the ranks"),
        Column::new("Total"),
        Column::new("Waiting").with_bar().explained("For the rank that came last"),
        Column::new("Transfer"),
        Column::new("Bus")
            .explained("Bus bandwidth: what each rank must send, over the time of the transfer"),
    ];
    Table::new(viewer, "collectives", columns, report.collectives.iter().map(row).collect(), sorting)
        .without_empty_columns()
        .omitting(report.omitted_collectives, None)
        .view()
}

fn last_ranks(viewer: Viewer, report: &RankReport, sorting: Sorting) -> AnyView {
    let row = |last: &LastRank| {
        let pause = last.pause.as_ref().map(|pause| {
            let label = pause.range.as_ref().or(pause.slice.as_ref()).map(|named| named.label.clone());
            let place = Some(pause.place.clone());
            let name = match label {
                Some(label) => Cell::Name(label, place),
                None => Cell::Remainder("(code that is not traced)", place),
            };
            [name, Cell::Duration(pause.dur)]
        });
        let leading = [
            Cell::Text(format!("Rank {}", last.rank), last.place.clone()),
            Cell::Count(last.count),
            Cell::Duration(last.wait_dur),
            Cell::unless_zero(path_dur(&last.parts)),
            if last.parts.is_empty() { Cell::Empty } else { Cell::Parts(colored(&last.parts)) },
        ];
        TableRow::new(leading.into_iter().chain(pause.unwrap_or([Cell::Empty, Cell::Empty])))
    };
    let columns = vec![
        Column::new("Last")
            .explained("A rank leads to the collective in which the others waited longest for it"),
        Column::new("Times"),
        Column::new("Waited for")
            .with_bar()
            .explained("The sum, over those collectives, of the longest wait in each"),
        Column::new("On path").explained("The time for which the critical path runs on this rank"),
        Column::new("Doing").explained("That part of the critical path, by cause"),
        Column::new("Longest pause").explained("Where its host was in the longest time without a launch"),
        Column::new("Pause"),
    ];
    Table::new(viewer, "last ranks", columns, report.last_ranks.iter().map(row).collect(), sorting)
        .without_empty_columns()
        .view()
}

fn missing_input(report: &RankReport) -> Option<&'static str> {
    match (report.has_collectives, report.times.len()) {
        (false, 0..=1) => Some(
            "This is one rank, with no collectives. For a job of several, put all ranks' traces in one upload, as a zip or tar.",
        ),
        (false, _) => Some("The capture has no collectives."),
        _ if report.collectives.is_empty() => Some("No collective ran here."),
        _ if !report.last_ranks.is_empty() => None,
        (true, 0..=1) => {
            Some("To tell waiting from transfer, put all ranks' traces in one upload, as a zip or tar.")
        }
        (true, _) => Some("No collective here matches another rank's. Record the same steps on all ranks."),
    }
}

pub fn panel(viewer: Viewer) -> AnyView {
    let time_sorting = RwSignal::new(None);
    let collective_sorting = RwSignal::new(Some((4, true)));
    let last_sorting = RwSignal::new(Some((2, true)));
    viewer.query(|view| RanksRequest { range: view.area.range }).show_fading(move |report| {
        let (mode, buttons) = modes(viewer, &MODES);
        let left = times(viewer, &report, time_sorting);
        let heading = match missing_input(&report) {
            Some(text) => note(text),
            None => buttons,
        };
        let right = move || match mode.get() {
            _ if report.collectives.is_empty() => ().into_any(),
            mode if mode == COLLECTIVES || report.last_ranks.is_empty() => collectives(viewer, &report, collective_sorting),
            _ => last_ranks(viewer, &report, last_sorting),
        };
        view! {
            <div class="split ranks">
                <div>{left}</div>
                <div class="filling"><div class="toolbar">{heading}</div><div class="split"><div>{right}</div></div></div>
            </div>
        }
        .into_any()
    })
}
