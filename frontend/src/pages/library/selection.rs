//! Compares, labels, moves, deletes and restores the captures that are ticked.

use super::edit::{AFTER_A_MOVE, typed_labels};
use super::rows::Rows;
use crate::api;
use crate::features::captures::title_of;
use crate::router::href;
use crate::widgets::{Dialog, Draft, Mutation, note, on_submit, select};
use leptos::prelude::*;
use tracedock_shared::api::{Capture, CaptureChange, Problem};
use tracedock_shared::team::{Move, Role};
use tracedock_shared::units::counted;

#[derive(Clone)]
pub enum Action {
    Delete,
    Restore,
    Change(CaptureChange),
    Move(Move),
}

impl Action {
    async fn apply(&self, id: &str) -> api::Result<()> {
        let path = format!("/captures/{id}");
        match self {
            Self::Delete => api::delete(&path).await,
            Self::Restore => api::trigger(&format!("{path}/restore")).await,
            Self::Change(change) => api::patch::<Capture>(&path, api::json(change)).await.map(drop),
            Self::Move(to) => api::post::<Capture>(&format!("{path}/move"), api::json(to)).await.map(drop),
        }
    }

    /// Goes on after a failure. Returns the captures for which it succeeded, and the first failure.
    pub async fn apply_to_all(&self, captures: Vec<Capture>) -> (Vec<Capture>, api::Result<()>) {
        let count = captures.len();
        let mut done = Vec::new();
        let mut failure = None;
        for capture in captures {
            match self.apply(&capture.id).await {
                Ok(()) => done.push(capture),
                Err(problem) => _ = failure.get_or_insert((title_of(&capture), problem)),
            }
        }
        let Some((title, problem)) = failure else { return (done, Ok(())) };
        let share = if count > 1 {
            format!("That failed for {} of {count}. ", count - done.len())
        } else {
            String::new()
        };
        (done, Err(Problem { detail: format!("{share}{title}: {}", problem.detail), ..problem }))
    }
}

/// The newest is the candidate, with the other runs of its commit if that leaves a baseline.
fn comparison_of(captures: &[Capture]) -> String {
    let commit = captures.first().and_then(Capture::commit);
    let is_by_commit = commit.is_some() && captures.iter().any(|capture| capture.commit() != commit);
    let side = |(index, capture): (usize, &Capture)| {
        let is_candidate = if is_by_commit { capture.commit() == commit } else { index == 0 };
        format!("{}={}", if is_candidate { "candidate" } else { "baseline" }, capture.id)
    };
    format!("/compare?{}", captures.iter().enumerate().map(side).collect::<Vec<_>>().join("&"))
}

fn label_dialog(captures: Vec<Capture>, on_close: Callback<()>) -> AnyView {
    let mutation = Mutation::new();
    let labels = Draft::new("labels of several".to_owned(), String::new());
    let heading = format!("Label {}", counted(captures.len() as u64, "capture"));
    let submit = on_submit(move || {
        let typed = typed_labels(&labels.text.get());
        let captures = captures.clone();
        let request = async move {
            let labels =
                typed?.into_iter().map(|(name, value)| (name, Some(value).filter(|value| !value.is_empty())));
            let change = CaptureChange { labels: labels.collect(), ..CaptureChange::default() };
            Action::Change(change).apply_to_all(captures).await.1
        };
        mutation.run(labels.saved_by(request), move |()| on_close.run(()));
    });
    view! {
        <Dialog title="Label the captures" on_close>
            <h2>{heading}</h2>
            <form class="form" on:submit=submit>
                <label>"Labels, one KEY=VALUE a line"<textarea required rows="3" spellcheck="false" placeholder="experiment=bf16" bind:value=labels.text/></label>
                {note("Their other labels stay. KEY= with no value removes that label.")}
                {mutation.failure()}
                <p><button class="primary">"Save"</button></p>
            </form>
        </Dialog>
    }
    .into_any()
}

fn move_dialog(captures: Vec<Capture>, mut projects: Vec<String>, on_close: Callback<()>) -> AnyView {
    let mutation = Mutation::new();
    projects.retain(|name| captures.iter().any(|capture| capture.project != *name));
    let project = RwSignal::new(projects.first().cloned().unwrap_or_default());
    let options = projects.into_iter().map(|name| (name.clone(), name)).collect();
    let heading = format!("Move {}", counted(captures.len() as u64, "capture"));
    let submit = on_submit(move || {
        let action = Action::Move(Move { project: project.get() });
        let captures = captures.clone();
        mutation.run(async move { action.apply_to_all(captures).await.1 }, move |()| on_close.run(()));
    });
    view! {
        <Dialog title="Move the captures" on_close>
            <h2>{heading}</h2>
            <form class="form" on:submit=submit>
                <label>"Project"{select("Project to move to", options, project.into(), move |name| project.set(name))}</label>
                {note(AFTER_A_MOVE)}
                {mutation.failure()}
                <p><button class="primary">"Move"</button></p>
            </form>
        </Dialog>
    }
    .into_any()
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Label,
    Move,
}

/// Offers what the user may do to all of them. `projects` are those that the user may upload to.
pub fn bar(rows: Rows, projects: Memo<Vec<String>>) -> AnyView {
    let chosen = Memo::new(move |_| {
        let listed = rows.list.get().map(|list| list.items).unwrap_or_default();
        let latest =
            |ticked: &Capture| listed.iter().find(|own| own.id == ticked.id).unwrap_or(ticked).clone();
        let mut captures: Vec<_> = rows.ticked.read().iter().map(latest).collect();
        captures.sort_by_key(|capture| std::cmp::Reverse(capture.created_at));
        captures
    });
    let form = RwSignal::new(None);
    let close = Callback::new(move |()| {
        form.set(None);
        rows.list.reload();
    });
    let dialog = move || {
        form.get().map(|form| {
            untrack(|| match form {
                Form::Label => label_dialog(chosen.get(), close),
                Form::Move => move_dialog(chosen.get(), projects.get(), close),
            })
        })
    };
    let tools = move || {
        let captures = chosen.get();
        let role = captures.iter().map(|capture| capture.role).min()?;
        let is_deleted = captures[0].purged_at.is_some();
        let may_change = role >= Some(Role::Member) && !is_deleted;
        let may_restore = role >= Some(Role::Member) && is_deleted;
        let may_move = may_change && role == Some(Role::Admin) && projects.read().len() > 1;
        let may_compare =
            !is_deleted && captures.len() > 1 && captures.iter().all(|capture| capture.status.has_index());
        Some(view! {
            <div class="selection" role="group" aria-label="Selection">
                <strong>{format!("{} selected", captures.len())}</strong>
                <a class="button primary" class:absent=!may_compare href=href(&comparison_of(&captures)) title="The newest against the others">"Compare"</a>
                <button class:absent=!may_change on:click=move |_| form.set(Some(Form::Label))>"Label…"</button>
                <button class:absent=!may_move on:click=move |_| form.set(Some(Form::Move))>"Move…"</button>
                <button class:absent=!may_change on:click=move |_| rows.delete(chosen.get())>"Delete"</button>
                <button class:absent=!may_restore on:click=move |_| rows.restore(chosen.get())>"Restore"</button>
                <button class="quiet" on:click=move |_| rows.ticked.set(Vec::new())>"Clear"</button>
            </div>
        })
    };
    (tools, dialog).into_any()
}
