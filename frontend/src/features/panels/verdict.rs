//! The verdict beside the timeline, with a choice of packs and a way through the evidence.

use crate::api;
use crate::features::findings::report_view;
use crate::features::recheck::Recheck;
use crate::features::viewer::Viewer;
use crate::router::href;
use crate::widgets::{Remote, note, verdict_badge};
use leptos::prelude::*;
use tracedock_shared::api::{List, PackInfo};
use tracedock_shared::report::Report;
use tracedock_shared::team::Role;

#[component]
pub fn VerdictPanel(viewer: Viewer) -> impl IntoView {
    let pack = viewer.memo(|view| view.pack.as_ref().map(|pack| format!("?rules={}", api::encoded(pack))));
    let full_report = move || format!("/c/{}/report{}", viewer.id(), pack.get().unwrap_or_default());
    let recheck = Recheck::new(viewer.capture);
    let project =
        Memo::new(move |_| viewer.capture.with(|capture| capture.project.clone()).unwrap_or_default());
    let report_number = Memo::new(move |_| viewer.capture.with(|capture| capture.report_number));
    // A share link may not list packs.
    let packs = viewer.has_role(Role::Viewer).then(|| {
        Remote::new(move || {
            report_number.track();
            let path = format!("/packs?project={}", project.get());
            async move { api::get::<List<PackInfo>>(&path).await }
        })
    });
    let caveat = move || {
        let (text, label, rules) = caveat(viewer, packs, pack.read().is_some())?;
        Some(view! {
            <div class="toolbar">
                {note(text)}
                <button class:absent=!viewer.has_role(Role::Member) on:click=move |_| recheck.run(rules.clone(), || ())>{label}</button>
            </div>
        })
    };
    let headline =
        |report: Report| view! { {verdict_badge(report.verdict)}<strong>{report.headline()}</strong> };
    view! {
        <div class="toolbar">
            {move || viewer.report.get().flatten().map(headline)}
            <EvidenceStepper viewer/>
            <span class="actions">
                {packs.map(|packs| view! { <PackPicker viewer packs recheck/> })}
                <a href=move || href(&full_report())>"Full report"</a>
            </span>
        </div>
        {caveat}
        {recheck.failure()}
        {viewer.report.show(move |report| match report {
            Some(report) => report_view(&report, &viewer.id(), Some(viewer)),
            None => note("The rules are running…"),
        })}
    }
}

/// How the first pack of the report differs from what a check would run now, if any does.
fn changed_pack(report: &Report, packs: &[PackInfo], is_named: bool) -> Option<String> {
    report.packs.iter().find_map(|run| {
        let change = match packs.iter().find(|pack| pack.name == run.name) {
            None => "has been deleted",
            Some(pack) if !pack.enabled && !is_named => "no longer runs in this project",
            Some(pack) if run.version.is_some_and(|version| version < pack.version) => "has a newer version",
            Some(_) => return None,
        };
        Some(format!("This verdict used the pack {}, which {change}.", run.name))
    })
}

/// Why another check may give another verdict, with the text of its button and the packs that it would ask for.
fn caveat(
    viewer: Viewer,
    packs: Option<Remote<List<PackInfo>>>,
    is_preview: bool,
) -> Option<(String, &'static str, Option<Vec<String>>)> {
    let capture = viewer.capture.get()?;
    if !capture.packs_left_behind.is_empty() {
        let text = format!(
            "This verdict is from before the capture was moved, and used packs that do not run here: {}.",
            capture.packs_left_behind.join(", ")
        );
        return Some((text, "Check with this project's packs", Some(Vec::new())));
    }
    let text = if capture.is_verdict_outdated {
        "An earlier version of tracedock gave this verdict. The timeline and the panels are from this one."
            .to_owned()
    } else if is_preview || viewer.report.is_loading.get() || packs?.is_loading.get() {
        return None;
    } else {
        let packs = packs?.get()?.items;
        viewer.report.with(|report| changed_pack(report.as_ref()?, &packs, !capture.rules.is_empty()))??
    };
    Some((text, "Check again", None))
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
fn PackPicker(viewer: Viewer, packs: Remote<List<PackInfo>>, recheck: Recheck) -> impl IntoView {
    let chosen = viewer.memo(|view| view.pack.clone());
    let stored =
        Memo::new(move |_| viewer.capture.with(|capture| capture.rules.join(", ")).unwrap_or_default());
    let choose = move |change| {
        viewer
            .view
            .update(|view| view.pack = Some(event_target_value(&change)).filter(|name| !name.is_empty()))
    };
    let store = move |_| {
        recheck.run(Some(chosen.get().into_iter().collect()), move || {
            viewer.view.update(|view| view.pack = None)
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
