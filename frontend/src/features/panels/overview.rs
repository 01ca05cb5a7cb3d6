//! The first screen. It answers two questions apart: can the capture be trusted, and where does the time go?

use super::availability::{is_offered, shortcut};
use super::critical_path::colored;
use super::devices::devices;
use super::first_findings::{advice, failures};
use super::table::{Cell, Column, Table, TableRow};
use super::{draws, frames, kernels};
use crate::features::viewer::Viewer;
use crate::widgets::markdown::{copy_button, with_link};
use crate::widgets::{Remote, note, parts, verdict_badge};
use leptos::prelude::*;
use tracedock_shared::diagnosis::{OperatorRow, Operators};
use tracedock_shared::insight::{Overview, Total};
use tracedock_shared::markdown::escaped;
use tracedock_shared::report::{Report, Status};
use tracedock_shared::request::{OperatorsRequest, OverviewRequest, PathPartsRequest};
use tracedock_shared::units;
use tracedock_shared::view::Panel;

const BOUND_RULE: &str = "advice/what-bounds-the-run";
const KERNEL_RULE: &str = "advice/what-bounds-the-kernels";
const TOP_OPERATORS: usize = 5;

fn trust(viewer: Viewer, report: Option<Report>) -> AnyView {
    let answer = match &report {
        Some(report) => {
            view! { {verdict_badge(report.verdict)}<span>{report.headline()}</span>{shortcut(viewer, Panel::Verdict, "Details")} }.into_any()
        }
        None => note("The rules are running…"),
    };
    view! {
        <div class="toolbar"><h2>"Can it be trusted?"</h2>{answer}</div>
        {report.map(|report| failures(viewer, &report))}
    }
    .into_any()
}

fn extent(viewer: Viewer, overview: &Overview) -> AnyView {
    let length = units::duration(overview.duration as f64);
    let outline = viewer.outline();
    let (figure, remark) = match overview.step {
        // Their own sections have the figures that count.
        _ if ["serialised", "frame"].into_iter().any(|kind| outline.has_kind(kind)) => return ().into_any(),
        _ if !viewer.has_timeline()
            && ["dispatch", "draw"].into_iter().any(|kind| outline.has_kind(kind)) =>
        {
            return ().into_any();
        }
        _ if !viewer.has_timeline() => (units::counted(outline.sample_count, "sample"), None),
        None => (length, None),
        Some(step) => {
            let noun = if step.is_frame { "frame" } else { "step" };
            let remark = format!("{} in {length}", units::counted(step.count, noun));
            (format!("{} a {noun}", units::duration(step.dur)), Some(remark))
        }
    };
    view! { <strong class="figure">{figure}</strong>{remark.map(note)} }.into_any()
}

/// The rule's statement is of the whole run, so an area has none.
fn bound_statement(viewer: Viewer, has_area: bool) -> String {
    if has_area {
        return "The critical path in this area:".to_owned();
    }
    statement(viewer, BOUND_RULE).unwrap_or_default()
}

/// The message of a rule that passed.
fn statement(viewer: Viewer, rule: &str) -> Option<String> {
    viewer.report.with(|report| {
        let mut results = report.as_ref()?.results.iter();
        Some(
            results.find(|result| result.status == Status::Pass && result.full_id() == rule)?.message.clone(),
        )
    })?
}

fn kernel_statement(viewer: Viewer) -> Option<AnyView> {
    let text = statement(viewer, KERNEL_RULE)?;
    Some(view! { <p>{text}</p> }.into_any())
}

/// The critical path by cause, and what bounds the run.
fn breakdown(viewer: Viewer) -> AnyView {
    let has_area = viewer.memo(|view| view.area.range.is_some());
    let statement = move || bound_statement(viewer, has_area.get());
    viewer.query(|view| PathPartsRequest { range: view.area.range }).show_fading(move |path| {
        if path.is_empty() {
            return ().into_any();
        }
        let parts = colored(&path);
        let shares = parts::describe(&parts);
        let copied = Callback::new(move |()| with_link(&format!("{}\n\n{shares}\n", escaped(&statement())), None));
        view! {
            <section class="bound" aria-label="What bounds the run">
                <p>{statement}" "{shortcut(viewer, Panel::CriticalPath, "Critical path")}" "{copy_button("the breakdown", copied)}</p>
                {parts::bar(&parts)}
                {parts::legend(&parts)}
            </section>
        }
        .into_any()
    })
}

/// Advice is a pack like any other, so its silence means nothing unless it ran.
fn findings(viewer: Viewer, report: &Report) -> Option<AnyView> {
    let is_missing = viewer.outline().has_kind("kernel")
        && report.results.iter().all(|result| result.full_id() != BOUND_RULE);
    advice(viewer, report).or_else(|| {
        is_missing.then(|| {
            note("This report has no advice. To see it, check with the pack “advice” under Verdict.")
        })
    })
}

fn top_table(viewer: Viewer, name: &'static str, titles: [&str; 3], rows: Vec<TableRow>) -> Option<AnyView> {
    if rows.is_empty() {
        return None;
    }
    let columns = titles.into_iter().map(Column::new).chain([Column::new("Share").with_bar()]).collect();
    Some(view! { <div class="top">{Table::new(viewer, name, columns, rows, RwSignal::new(None)).view()}</div> }.into_any())
}

fn top_operators(viewer: Viewer) -> AnyView {
    let reply: Remote<Operators> =
        viewer.query(|view| OperatorsRequest { range: view.area.range, is_by_name: true });
    let table = move |operators: &Operators| {
        let whole = super::operators::gpu_dur(operators);
        let row = |row: &OperatorRow| {
            let name = Cell::Name(row.label.clone(), row.place.clone());
            TableRow::new([
                name,
                Cell::Count(row.count),
                Cell::Duration(row.gpu_dur),
                Cell::Share(row.gpu_dur, whole),
            ])
        };
        let rows = operators.rows.iter().take(TOP_OPERATORS).map(row).collect();
        top_table(viewer, "leading operators", ["Top operators", "Calls", "GPU time"], rows)
    };
    (move || reply.with(table).flatten().or_else(|| reply.failure())).into_any()
}

fn top_slices(viewer: Viewer, overview: &Overview) -> Option<AnyView> {
    let row = |total: &Total| {
        let name = Cell::Name(total.label.clone(), total.place.clone());
        TableRow::new([
            name,
            Cell::Count(total.count),
            Cell::Duration(total.dur),
            Cell::Share(total.dur, overview.top_total),
        ])
    };
    let (name, time) = if overview.is_top_on_gpu {
        (if viewer.outline().has_kind("kernel") { "Top kernels" } else { "Top render stages" }, "Total")
    } else {
        ("Top slices", "Self time")
    };
    top_table(viewer, "top", [name, "Count", time], overview.top.iter().map(row).collect())
}

pub fn panel(viewer: Viewer) -> AnyView {
    let overview = viewer.query(|view| OverviewRequest { range: view.area.range });
    let outline = viewer.outline();
    let has_dispatches = outline.has_kind("dispatch");
    let is_serialised = outline.has_kind("serialised");
    let draw_costs = outline.has_kind("draw").then(|| draws::leading(viewer));
    let app_frames = outline.has_kind("frame").then(|| frames::leading(viewer));
    let frame_figures = move || {
        let frames = app_frames?.get()??;
        Some(view! { <p>{frames.apps[frames.app].title.clone()}</p><p>{frames::figures(&frames)}</p> })
    };
    let late_frames = move || frames::ranking(viewer, &app_frames?.get()??);
    let has_late_frames = Memo::new(move |_| {
        app_frames.and_then(|frames| frames.get()?).is_some_and(|frames| !frames.late.is_empty())
    });
    // What ranks the capture's work, side by side with the findings. One with nothing to show renders nothing.
    let rankings = vec![
        has_dispatches.then(|| kernels::ranking(viewer)).into_any(),
        (move || draws::ranking(viewer, &draw_costs?.get()?)).into_any(),
        late_frames.into_any(),
        (outline.has_kind("kernel") && !is_serialised).then(|| top_operators(viewer)).into_any(),
        (move || {
            overview
                .with(|overview| {
                    top_slices(viewer, overview).filter(|_| !is_serialised && !has_late_frames.get())
                })
                .flatten()
        })
        .into_any(),
    ];
    view! {
        <div class="overview">
            <section class="trust" aria-label="Verdict">{viewer.report.show(move |report| trust(viewer, report))}</section>
            <section class="time" aria-label="Time">
                <div class="stack">
                    <div>
                        <div class="toolbar"><h2>"Where does the time go?"</h2>{move || overview.with(|overview| extent(viewer, overview))}</div>
                        {is_offered(viewer, Panel::CriticalPath).then(|| breakdown(viewer))}
                        {move || kernel_statement(viewer)}
                        {draw_costs.map(|costs| costs.show(|costs| draws::breakdown(&costs)))}
                        {frame_figures}
                    </div>
                    {move || viewer.report.with(|report| findings(viewer, report.as_ref()?)).flatten()}
                    <section aria-label="Devices">
                        {overview.show_fading(move |overview| devices(viewer, &overview))}
                        <p class="toolbar">
                            {shortcut(viewer, Panel::Kernels, "What bounds each kernel?")}
                            {shortcut(viewer, Panel::Draws, "All draws")}
                            {shortcut(viewer, Panel::Frames, "Why were frames late?")}
                            {shortcut(viewer, Panel::Idle, "Why is the GPU idle?")}
                            {shortcut(viewer, Panel::Ranges, "Time by range")}
                            {shortcut(viewer, Panel::Charts, "Counters")}
                        </p>
                    </section>
                </div>
                <div class="rankings">{rankings}</div>
            </section>
        </div>
    }
    .into_any()
}
