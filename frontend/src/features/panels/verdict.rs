//! The verdict beside the timeline, with a choice of packs and a way through the evidence.

use crate::api;
use crate::features::findings::report_view;
use crate::features::viewer::Viewer;
use crate::router::href;
use crate::widgets::{Mutation, Remote, error_text, note, verdict_badge};
use leptos::{prelude::*, task::spawn_local};
use tracedock_shared::api::{Capture, CheckRequest, List, PackInfo};
use tracedock_shared::report::Report;
use tracedock_shared::team::Role;

#[component]
pub fn VerdictPanel(viewer: Viewer) -> impl IntoView {
    let pack = viewer.memo(|view| view.pack.as_ref().map(|pack| format!("?rules={}", api::encoded(pack))));
    let full_report = move || format!("/c/{}/report{}", viewer.id(), pack.get().unwrap_or_default());
    let left_behind = Memo::new(move |_| {
        viewer.capture.with(|capture| capture.packs_left_behind.clone()).unwrap_or_default()
    });
    let is_outdated =
        Memo::new(move |_| viewer.capture.with(|capture| capture.is_verdict_outdated) == Some(true));
    let headline =
        |report: Report| view! { {verdict_badge(report.verdict)}<strong>{report.headline()}</strong> };
    view! {
        <div class="toolbar">
            {move || viewer.report.get().flatten().map(headline)}
            <EvidenceStepper viewer/>
            <span class="actions">
                {viewer.has_role(Role::Viewer).then(|| view! { <PackPicker viewer/> })}
                <a href=move || href(&full_report())>"Full report"</a>
            </span>
        </div>
        {move || match left_behind.get() {
            names if !names.is_empty() => Some(moved(viewer, &names)),
            _ if is_outdated.get() => Some(outdated(viewer)),
            _ => None,
        }}
        {viewer.report.show(move |report| match report {
            Some(report) => report_view(&report, &viewer.id(), Some(viewer)),
            None => note("The rules are running…"),
        })}
    }
}

fn outdated(viewer: Viewer) -> AnyView {
    let text =
        "An earlier version of tracedock gave this verdict. The timeline and the panels are from this one.";
    check_offer(viewer, text.to_owned(), "Check again", String::new())
}

fn moved(viewer: Viewer, left_behind: &[String]) -> AnyView {
    let text = format!(
        "This verdict is from before the capture was moved, and used packs that do not run here: {}.",
        left_behind.join(", ")
    );
    check_offer(
        viewer,
        text,
        "Check with this project's packs",
        api::json(&CheckRequest { rules: Some(Vec::new()) }),
    )
}

/// A remark on the verdict, with a button that sends `body` to check the capture again.
fn check_offer(viewer: Viewer, text: String, label: &'static str, body: String) -> AnyView {
    let mutation = Mutation::new();
    let check_again = move |_| {
        let path = format!("/captures/{}/check?wait=true", viewer.id());
        let body = body.clone();
        mutation.run(async move { api::post::<Capture>(&path, body).await }, move |_| {
            viewer.report.reload();
            viewer.capture.reload();
        });
    };
    view! {
        <div class="toolbar">
            {note(text)}
            <button class:absent=!viewer.has_role(Role::Member) disabled=mutation.is_running on:click=check_again>{label}</button>
        </div>
        {mutation.failure()}
    }
    .into_any()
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

/// Choosing a pack only changes this view. Making its report the capture's verdict is a step of its own.
#[component]
fn PackPicker(viewer: Viewer) -> impl IntoView {
    let project =
        Memo::new(move |_| viewer.capture.with(|capture| capture.project.clone()).unwrap_or_default());
    let packs = Remote::new(move || {
        let path = format!("/packs?project={}", project.get());
        async move { api::get::<List<PackInfo>>(&path).await }
    });
    let chosen = viewer.memo(|view| view.pack.clone());
    let failure = RwSignal::new(None);
    let stored =
        Memo::new(move |_| viewer.capture.with(|capture| capture.rules.join(", ")).unwrap_or_default());
    let choose = move |change| {
        viewer
            .view
            .update(|view| view.pack = Some(event_target_value(&change)).filter(|name| !name.is_empty()))
    };
    let store = move |_| {
        let path = format!("/captures/{}/check?wait=true", viewer.id());
        let rules = chosen.get().into_iter().collect();
        spawn_local(async move {
            let response = api::post::<Capture>(&path, api::json(&CheckRequest { rules: Some(rules) })).await;
            failure.try_set(response.err().map(|problem| problem.detail));
            viewer.view.try_update(|view| view.pack = None);
            viewer.capture.reload();
            viewer.report.reload();
        });
    };
    let option = move |pack: PackInfo| {
        let name = pack.name.clone();
        view! { <option prop:selected=move || chosen.get().as_ref() == Some(&name)>{pack.name}</option> }
    };
    let store_button = move || match (chosen.get(), stored.get()) {
        (Some(_), _) => {
            Some(("Keep as the verdict", "Make this pack decide the capture's verdict, for everyone"))
        }
        (None, named) if !named.is_empty() => {
            Some(("Use all that apply", "Let the packs that apply decide the verdict, for everyone"))
        }
        _ => None,
    };
    view! {
        {move || failure.get().map(error_text)}
        <label>
            "Check with "
            <select on:change=choose>
                <option value="" prop:selected=move || chosen.get().is_none()>
                    {move || if stored.get().is_empty() { "the packs that apply".to_owned() } else { format!("its own packs: {}", stored.get()) }}
                </option>
                {move || packs.get().map(|list| list.items.into_iter().map(option).collect_view())}
            </select>
        </label>
        {move || store_button().filter(|_| viewer.has_role(Role::Member)).map(|(text, title)| view! { <button title=title on:click=store>{text}</button> })}
    }
}
