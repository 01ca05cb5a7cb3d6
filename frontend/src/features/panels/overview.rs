//! The first panel: whether the capture can be trusted, what slows the run down, how busy its GPUs were, and with what.

use super::availability::is_offered;
use super::critical_path::colored;
use super::first_findings::first_findings;
use super::table::{Cell, Column, Table, TableRow};
use crate::features::viewer::Viewer;
use crate::widgets::{note, parts, verdict_badge};
use leptos::prelude::*;
use tracedock_shared::insight::{GpuUse, Overview, Total};
use tracedock_shared::report::{Report, RuleResult, Status};
use tracedock_shared::request::{OverviewRequest, PathPartsRequest};
use tracedock_shared::units;
use tracedock_shared::view::Panel;

const BOUND_RULE: &str = "advice/what-bounds-the-run";
/// The Ranks panel has the others.
const LISTED_GPUS: usize = 8;

fn shortcut(viewer: Viewer, panel: Panel, text: &'static str) -> Option<AnyView> {
    let open = move |_| viewer.view.update(|view| view.open(panel));
    is_offered(viewer, panel).then(|| view! { <button class="link" on:click=open>{text}</button> }.into_any())
}

fn verdict(viewer: Viewer, report: Option<Report>) -> AnyView {
    let Some(report) = report else { return note("The rules are running…") };
    view! {
        <p class="toolbar">{verdict_badge(report.verdict)}<span>{report.headline()}</span>{shortcut(viewer, Panel::Verdict, "Details")}</p>
        {first_findings(viewer, &report)}
    }
    .into_any()
}

/// What bounds the run, and the critical path by cause. The rule's statement is of the whole run, so an area has none.
fn bound(viewer: Viewer) -> AnyView {
    let path = viewer.query(|view| PathPartsRequest { range: view.area.range });
    let has_area = viewer.memo(|view| view.area.range.is_some());
    let statement = move || {
        if has_area.get() {
            return Some("The critical path in this area:".to_owned());
        }
        let stated = viewer.report.with(|report| {
            let is_statement =
                |result: &&RuleResult| result.status == Status::Pass && result.full_id() == BOUND_RULE;
            Some(report.as_ref()?.results.iter().find(is_statement)?.message.clone())
        });
        stated.flatten()
    };
    path.show_fading(move |path| {
        if path.is_empty() {
            return ().into_any();
        }
        let parts = colored(&path);
        view! {
            <section class="bound" aria-label="What bounds the run">
                <p>{statement}" "{shortcut(viewer, Panel::CriticalPath, "Critical path")}</p>
                {parts::bar(&parts)}
                {parts::legend(&parts)}
            </section>
        }
        .into_any()
    })
}

fn device(gpu: &GpuUse) -> AnyView {
    let duration = gpu.span;
    let working = gpu.busy - gpu.communicating;
    let remark = if gpu.communicating > 0 {
        let share = units::share(gpu.communicating, duration);
        view! { "; "<strong>{share}</strong>" in collectives alone, which includes waiting for other ranks" }
            .into_any()
    } else if gpu.count > 0 && gpu.active.saturating_mul(100) < duration.saturating_mul(99) {
        view! { "; "<strong>{units::share(gpu.busy, gpu.active)}</strong>" from its first work to its last" }
            .into_any()
    } else {
        ().into_any()
    };
    let word = if gpu.communicating > 0 { "working" } else { "busy" };
    view! {
        <div class="device">
            <p>{gpu.title.clone()}</p>
            <meter aria-label="Busy share" max=duration value=working/>
            <p title="Time in which any queue had work. Work on two queues at once counts once">
                <strong>{format!("{} {word}", units::share(working, duration))}</strong>
                <span class="note">{format!(" ({})", units::duration(working as f64))}</span>
                {remark}
            </p>
            {(gpu.leftover > 0).then(|| note(format!("This leaves out {} of work that was launched before the recording began.", units::duration(gpu.leftover as f64))))}
        </div>
    }
    .into_any()
}

/// One line for all GPUs of which the capture has no work.
fn idle_devices(idle: &[&GpuUse], are_others: bool) -> Option<AnyView> {
    let text = match idle {
        [] => return None,
        [gpu] => format!("No work was recorded on {}.", gpu.title),
        _ => {
            format!("No work was recorded on {} {}GPUs.", idle.len(), if are_others { "other " } else { "" })
        }
    };
    let titles: Vec<_> = idle.iter().map(|gpu| gpu.title.as_str()).collect();
    Some(view! { <p class="device note" title=titles.join("\n")>{text}</p> }.into_any())
}

fn summary(viewer: Viewer, overview: &Overview) -> AnyView {
    let outline = viewer.outline();
    let extent = if viewer.has_timeline() {
        units::duration(overview.duration as f64)
    } else {
        units::counted(outline.sample_count, "sample")
    };
    let is_device = |(name, _): &&(String, String)| {
        matches!(name.as_str(), "gpu_name" | "android_soc_model" | "android_build_fingerprint")
    };
    let devices = outline
        .metadata
        .iter()
        .filter(is_device)
        .filter(|(_, name)| overview.gpus.iter().all(|gpu| !gpu.title.contains(name)));
    let (gpus, idle): (Vec<_>, Vec<_>) = overview.gpus.iter().partition(|gpu| gpu.has_worked);
    let listed = if is_offered(viewer, Panel::Ranks) { LISTED_GPUS } else { gpus.len() };
    view! {
        <p class="toolbar">
            <strong class="figure">{extent}</strong>
            {shortcut(viewer, Panel::Idle, "Why is the GPU idle?")}
            {shortcut(viewer, Panel::Ranges, "Time by range")}
            {shortcut(viewer, Panel::Charts, "Counters")}
        </p>
        {devices.map(|(_, name)| view! { <p>{name.clone()}</p> }).collect_view()}
        {gpus.iter().take(listed).map(|gpu| device(gpu)).collect_view()}
        {(gpus.len() > listed).then(|| view! {
            <p class="device note">{format!("And {}. ", units::counted((gpus.len() - listed) as u64, "more GPU"))}{shortcut(viewer, Panel::Ranks, "All ranks")}</p>
        })}
        {idle_devices(&idle, !gpus.is_empty())}
    }
    .into_any()
}

fn top(viewer: Viewer, overview: &Overview) -> Option<AnyView> {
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
    let columns =
        vec![Column::new(name), Column::new("Count"), Column::new(time), Column::new("Share").with_bar()];
    (!overview.top.is_empty()).then(|| {
        Table::new(viewer, "top", columns, overview.top.iter().map(row).collect(), RwSignal::new(None)).view()
    })
}

pub fn panel(viewer: Viewer) -> AnyView {
    let overview = viewer.query(|view| OverviewRequest { range: view.area.range });
    view! {
        <div class="overview">
            <div class="stack">
                <section aria-label="Verdict">{viewer.report.show(move |report| verdict(viewer, report))}</section>
                <section aria-label="Devices">{overview.show_fading(move |overview| summary(viewer, &overview))}</section>
            </div>
            <div>{is_offered(viewer, Panel::CriticalPath).then(|| bound(viewer))}{move || overview.get().and_then(|overview| top(viewer, &overview))}</div>
        </div>
    }
    .into_any()
}
