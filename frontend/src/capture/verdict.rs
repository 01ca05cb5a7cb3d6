//! The verdict beside the timeline, with a choice of packs and a way through the evidence.

use super::{Viewer, report_view};
use crate::api;
use crate::widgets::{Remote, error_text, note, verdict_badge};
use leptos::{prelude::*, task::spawn_local};
use tracedock_shared::api::{Capture, CheckRequest, List, PackInfo};
use tracedock_shared::report::Report;

#[component]
pub fn VerdictPanel(viewer: Viewer) -> impl IntoView {
    let headline =
        |report: Report| view! { {verdict_badge(report.verdict)}<strong>{report.headline()}</strong> };
    view! {
        <div class="toolbar">
            {move || viewer.report.get().flatten().map(headline)}
            <EvidenceStepper viewer/>
            <span class="actions">
                <PackPicker viewer/>
                <a href=format!("/c/{}/report", viewer.id())>"Full report"</a>
            </span>
        </div>
        {viewer.report.show(move |report| match report {
            Some(report) => report_view(&report, &viewer.id(), Some(viewer)),
            None => note("The rules are running…"),
        })}
    }
}

#[component]
fn EvidenceStepper(viewer: Viewer) -> impl IntoView {
    let label = Memo::new(move |_| {
        viewer.marks.with(|marks| match marks.iter().position(|(_, evidence)| viewer.is_showing(evidence)) {
            Some(index) => format!("Evidence {} of {}", index + 1, marks.len()),
            None => format!("Evidence: {}", marks.len()),
        })
    });
    view! {
        <Show when=move || viewer.marks.with(|marks| !marks.is_empty())>
            <span class="stepper">
                <button aria-label="Previous evidence" title="Previous evidence (P)" on:click=move |_| viewer.step_through_marks(false)>"‹"</button>
                <span>{label}</span>
                <button aria-label="Next evidence" title="Next evidence (N)" on:click=move |_| viewer.step_through_marks(true)>"›"</button>
            </span>
        </Show>
    }
}

#[component]
fn PackPicker(viewer: Viewer) -> impl IntoView {
    let packs = Remote::new(|| api::get::<List<PackInfo>>("/packs"));
    let chosen =
        Memo::new(move |_| viewer.capture.with(|capture| capture.rules.join(", ")).unwrap_or_default());
    let (failure, is_checking) = (RwSignal::new(None), RwSignal::new(false));
    viewer.wait_for(is_checking);
    let check = move |change| {
        let rules = event_target_value(&change)
            .split(", ")
            .filter(|name| !name.is_empty())
            .map(str::to_owned)
            .collect();
        let path = format!("/captures/{}/check?wait=true", viewer.id());
        is_checking.set(true);
        spawn_local(async move {
            failure.try_set(
                api::post::<Capture>(&path, api::json(&CheckRequest { rules }))
                    .await
                    .err()
                    .map(|problem| problem.detail),
            );
            viewer.capture.reload();
            viewer.report.reload();
            is_checking.try_set(false);
        });
    };
    let options = move || {
        let mut names: Vec<_> =
            packs.get().into_iter().flat_map(|list| list.items).map(|pack| pack.name).collect();
        names.insert(0, String::new());
        if !names.contains(&chosen.get()) {
            names.push(chosen.get());
        }
        let option = |name: String| {
            let (text, is_chosen) = (
                if name.is_empty() { "the packs that apply".to_owned() } else { name.clone() },
                name == chosen.get(),
            );
            view! { <option value=name prop:selected=is_chosen>{text}</option> }
        };
        names.into_iter().map(option).collect_view()
    };
    view! {
        {move || failure.get().map(error_text)}
        <label>"Check with "<select on:change=check disabled=is_checking>{options}</select></label>
    }
}
