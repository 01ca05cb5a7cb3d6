//! Renames, labels and moves a capture.

use crate::api;
use crate::widgets::{Dialog, Mutation, note, on_submit, select};
use leptos::prelude::*;
use tracedock_shared::api::{Capture, CaptureChange, parse_label};
use tracedock_shared::team::{Move, Role};

/// `projects` are those that the user may upload to.
pub fn dialog(capture: Capture, mut projects: Vec<String>, on_close: Callback<()>) -> AnyView {
    let home = StoredValue::new(capture.project.clone());
    let project = RwSignal::new(capture.project.clone());
    if capture.role != Some(Role::Admin) {
        projects.clear();
    }
    let choice = (projects.len() > 1).then(|| {
        let options = projects.into_iter().map(|name| (name.clone(), name)).collect();
        view! { <label>"Project"{select("Project of the capture", options, project.into(), move |name| project.set(name))}</label> }
    });
    let is_moved = move || project.get() != home.get_value();
    let mutation = Mutation::new();
    let name = RwSignal::new(capture.name.clone());
    let is_baseline = RwSignal::new(capture.is_baseline);
    let labels = RwSignal::new(
        capture.labels.iter().map(|(name, value)| format!("{name}={value}\n")).collect::<String>(),
    );
    let submit = on_submit(move || {
        let typed: Result<Vec<_>, _> =
            labels.get().lines().filter(|line| !line.trim().is_empty()).map(parse_label).collect();
        let path = format!("/captures/{}", capture.id);
        let removed: Vec<_> = capture.labels.keys().map(|name| (name.clone(), None)).collect();
        let name = Some(name.get());
        let is_baseline = Some(is_baseline.get());
        let destination = if is_moved() { Some(Move { project: project.get() }) } else { None };
        let save = async move {
            let labels = removed
                .into_iter()
                .chain(typed.map_err(api::problem)?.into_iter().map(|(name, value)| (name, Some(value))))
                .collect();
            api::patch::<Capture>(
                &path,
                api::json(&CaptureChange { name, is_baseline, is_starred: None, labels }),
            )
            .await?;
            if let Some(destination) = destination {
                api::post::<Capture>(&format!("{path}/move"), api::json(&destination)).await?;
            }
            Ok(())
        };
        mutation.run(save, move |()| on_close.run(()));
    });
    view! {
        <Dialog title="Edit the capture" on_close>
            <h2>"Edit the capture"</h2>
            <form class="form" on:submit=submit>
                <label>"Name"<input required maxlength="255" bind:value=name/></label>
                <label>"Labels, one KEY=VALUE a line"<textarea rows="5" spellcheck="false" placeholder="device=MI300X" bind:value=labels/></label>
                <label><input type="checkbox" bind:checked=is_baseline/>" A baseline, which retention spares"</label>
                {choice}
                <Show when=is_moved>{note("Its share links stop, and only the people of that project can open it. It keeps its verdict, even if a pack of that verdict does not run there.")}</Show>
                {mutation.failure()}
                <p><button class="primary">"Save"</button></p>
            </form>
        </Dialog>
    }
    .into_any()
}
