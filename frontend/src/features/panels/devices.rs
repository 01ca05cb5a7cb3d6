//! The devices on the first screen, and how busy each was.

use super::availability::{is_offered, shortcut};
use crate::features::viewer::Viewer;
use crate::widgets::note;
use leptos::prelude::*;
use tracedock_shared::insight::{GpuUse, Overview};
use tracedock_shared::units;
use tracedock_shared::view::Panel;

/// The Ranks panel has the others.
const LISTED_GPUS: usize = 8;

fn device(gpu: &GpuUse) -> AnyView {
    let duration = gpu.span;
    let working = gpu.busy - gpu.communicating;
    let remark = if gpu.communicating > 0 {
        let share = units::share(gpu.communicating, duration);
        view! { "; "<strong>{share}</strong>" in collectives alone, with their waits" }.into_any()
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

pub fn devices(viewer: Viewer, overview: &Overview) -> AnyView {
    let outline = viewer.outline();
    // Under counters, the time between kernels is the profiler's, and so a busy share would mislead.
    let has_shares = viewer.has_timeline() && !outline.has_kind("serialised");
    let described = if has_shares { &overview.gpus[..] } else { &[] };
    let is_device = |(name, _): &&(String, String)| {
        matches!(name.as_str(), "gpu_name" | "android_soc_model" | "android_build_fingerprint")
    };
    let devices = outline
        .metadata
        .iter()
        .filter(is_device)
        .filter(|(_, name)| described.iter().all(|gpu| !gpu.title.contains(name)));
    let (gpus, idle): (Vec<_>, Vec<_>) = described.iter().partition(|gpu| gpu.has_worked);
    let listed = if is_offered(viewer, Panel::Ranks) { LISTED_GPUS } else { gpus.len() };
    view! {
        {devices.map(|(_, name)| view! { <p>{name.clone()}</p> }).collect_view()}
        {gpus.iter().take(listed).map(|gpu| device(gpu)).collect_view()}
        {(gpus.len() > listed).then(|| view! {
            <p class="device note">{format!("And {}. ", units::counted((gpus.len() - listed) as u64, "more GPU"))}{shortcut(viewer, Panel::Ranks, "All ranks")}</p>
        })}
        {idle_devices(&idle, !gpus.is_empty())}
    }
    .into_any()
}
