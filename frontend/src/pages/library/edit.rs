//! Renames, labels and moves a capture.

use crate::api;
use crate::widgets::{Dialog, Draft, Mutation, Offer, note, on_submit, select};
use leptos::prelude::*;
use tracedock_shared::api::{Capture, CaptureChange, STALE, parse_label};
use tracedock_shared::team::{Move, Role};

pub const AFTER_A_MOVE: &str = "A moved capture's share links stop, and only the people of that project can open it. It keeps its verdict, even if a pack of that verdict does not run there.";

/// One KEY=VALUE a line.
pub fn typed_labels(text: &str) -> api::Result<Vec<(String, String)>> {
    let lines = text.lines().filter(|line| !line.trim().is_empty());
    lines.map(|line| parse_label(line).map_err(api::problem)).collect()
}

/// Only what differs from `capture`, so that saving over someone's change undoes no more of it than it must.
fn change_of(capture: &Capture, name: String, labels: &str, is_baseline: bool) -> api::Result<CaptureChange> {
    let mut change = CaptureChange {
        name: Some(name).filter(|name| *name != capture.name),
        is_baseline: Some(is_baseline).filter(|is_baseline| *is_baseline != capture.is_baseline),
        labels: capture.labels.keys().map(|name| (name.clone(), None)).collect(),
        is_starred: None,
    };
    for (name, value) in typed_labels(labels)? {
        if capture.labels.get(&name) == Some(&value) {
            change.labels.remove(&name);
        } else {
            change.labels.insert(name, Some(value));
        }
    }
    Ok(change)
}

/// `projects` are those that the user may upload to.
pub fn dialog(capture: Capture, mut projects: Vec<String>, on_close: Callback<()>) -> AnyView {
    let project = RwSignal::new(capture.project.clone());
    if capture.role != Some(Role::Admin) {
        projects.clear();
    }
    let choice = (projects.len() > 1).then(|| {
        let options = projects.into_iter().map(|name| (name.clone(), name)).collect();
        view! { <label>"Project"{select("Project of the capture", options, project.into(), move |name| project.set(name))}</label> }
    });
    let draft =
        |field: &str, saved| Draft::of_version(format!("{field} of {}", capture.id), saved, capture.version);
    let name = draft("name", capture.name.clone());
    let labels =
        draft("labels", capture.labels.iter().map(|(name, value)| format!("{name}={value}\n")).collect());
    let is_baseline = RwSignal::new(capture.is_baseline);
    let capture = StoredValue::new(capture);
    let is_moved = move || project.get() != capture.read_value().project;
    let mutation = Mutation::new();
    let discard = move || {
        name.discard();
        labels.discard();
        on_close.run(());
    };
    let save = move |base_version: Option<i64>| {
        let path = format!("/captures/{}", capture.read_value().id);
        let change = change_of(&capture.read_value(), name.text.get(), &labels.text.get(), is_baseline.get());
        let destination = if is_moved() { Some(Move { project: project.get() }) } else { None };
        let request = async move {
            let change = change?;
            if change != CaptureChange::default() {
                let saved: Capture =
                    api::patch(&api::made_from(&path, base_version), api::json(&change)).await?;
                // If the move fails, the next try must not take this change for someone else's.
                for draft in [name, labels] {
                    draft.version.try_set(saved.version);
                }
            }
            if let Some(destination) = destination {
                api::post::<Capture>(&format!("{path}/move"), api::json(&destination)).await?;
            }
            Ok(())
        };
        mutation.run(name.saved_by(labels.saved_by(request)), move |()| discard());
    };
    let offers = move |code: &str| match code {
        STALE => vec![Offer::new("Save my changes anyway", move || save(None))],
        _ => Vec::new(),
    };
    view! {
        <Dialog title="Edit the capture" on_close>
            <h2>"Edit the capture"</h2>
            <form class="form" on:submit=on_submit(move || save(Some(name.version.get().min(labels.version.get()))))>
                <label>"Name"<input required maxlength="255" bind:value=name.text/></label>
                <label>"Labels, one KEY=VALUE a line"<textarea rows="5" spellcheck="false" placeholder="device=MI300X" bind:value=labels.text/></label>
                <label><input type="checkbox" bind:checked=is_baseline/>" A baseline, which retention spares"</label>
                {choice}
                {move || is_moved().then(|| note(AFTER_A_MOVE))}
                {mutation.failure_with(offers)}
                <p class="toolbar"><button class="primary">"Save"</button><button type="button" on:click=move |_| discard()>"Cancel"</button></p>
            </form>
        </Dialog>
    }
    .into_any()
}
