//! The table of captures, and the buttons of each row.

use super::cells::{cells, file_facts, remark};
use super::filters::path_with;
use super::selection::Action;
use crate::features::captures::title_of;
use crate::router::{Router, href};
use crate::widgets::{Mutation, Remote};
use crate::{api, browser};
use leptos::prelude::*;
use tracedock_shared::api::{Capture, CaptureChange, CaptureList};
use tracedock_shared::team::Role;
use tracedock_shared::units;

#[derive(Clone, Copy)]
pub struct Rows {
    pub router: Router,
    pub list: Remote<CaptureList>,
    pub mutation: Mutation,
    pub now_ms: Signal<f64>,
    pub edited: RwSignal<Option<Capture>>,
    /// Those that were deleted last, to be undone.
    pub deleted: RwSignal<Vec<Capture>>,
    /// They stay ticked through a search, and on other pages of the list.
    pub ticked: RwSignal<Vec<Capture>>,
}

impl Rows {
    fn is_ticked(self, id: &str) -> bool {
        self.ticked.read().iter().any(|capture| capture.id == id)
    }

    /// No action fits both deleted captures and others, so ticking one kind unticks the other.
    fn tick(self, captures: Vec<Capture>, is_ticked: bool) {
        let replaces = |new: &Capture, old: &Capture| {
            new.id == old.id || new.purged_at.is_some() != old.purged_at.is_some()
        };
        let mut ticked = self.ticked.write();
        ticked.retain(|old| !captures.iter().any(|new| replaces(new, old)));
        if is_ticked {
            ticked.extend(captures);
        }
    }

    fn apply(self, action: Action, captures: Vec<Capture>) {
        let subject: String = captures.iter().map(|capture| capture.id.as_str()).collect();
        let request = async move {
            let (done, outcome) = action.apply_to_all(captures).await;
            if matches!(action, Action::Delete | Action::Restore) {
                let is_done = |id: &String| done.iter().any(|capture| capture.id == *id);
                self.ticked.try_update(|ticked| ticked.retain(|capture| !is_done(&capture.id)));
                self.deleted.try_update(|deleted| deleted.retain(|capture| !is_done(&capture.id)));
            }
            if matches!(action, Action::Delete) && !done.is_empty() {
                self.deleted.try_set(done);
            }
            outcome
        };
        self.mutation.run_for(&subject, request, drop);
    }

    pub fn delete(self, captures: Vec<Capture>) {
        self.apply(Action::Delete, captures);
    }

    pub fn restore(self, captures: Vec<Capture>) {
        self.apply(Action::Restore, captures);
    }

    pub fn undo(self) -> Option<AnyView> {
        let subject = match &self.deleted.get()[..] {
            [] => return None,
            [only] => title_of(only),
            several => units::counted(several.len() as u64, "capture"),
        };
        let view = view! {
            <p class="done" role="status">
                <span>{format!("Deleted {subject}.")}</span>
                <button on:click=move |_| self.restore(self.deleted.get())>"Undo"</button>
                <button class="quiet" aria-label="Dismiss" on:click=move |_| self.deleted.set(Vec::new())>"✕"</button>
            </p>
        };
        Some(view.into_any())
    }

    fn purge(self, capture: &Capture) {
        let path = format!("/captures/{}/purge", capture.id);
        let title = title_of(capture);
        if browser::confirm(&format!(
            "Delete {title} for good, with its original file? This cannot be undone."
        )) {
            let request = async move { api::trigger(&path).await };
            self.mutation.run_for(&capture.id, request, move |()| self.deleted.set(Vec::new()));
        }
    }

    fn tools(self, capture: &Capture) -> Vec<AnyView> {
        let button = |text: &'static str, act: fn(Self, Capture)| {
            let own = capture.clone();
            view! { <button class="quiet" aria-label=format!("{text} {}", capture.name) on:click=move |_| act(self, own.clone())>{text}</button> }.into_any()
        };
        let mut tools = Vec::new();
        if capture.role >= Some(Role::Member) && capture.purged_at.is_none() {
            tools.push(button("Edit", |rows, capture| rows.edited.set(Some(capture))));
            tools.push(button("Delete", |rows, capture| rows.delete(vec![capture])));
        } else if capture.role >= Some(Role::Member) {
            tools.push(button("Restore", |rows, capture| rows.restore(vec![capture])));
            if capture.role == Some(Role::Admin) {
                tools.push(button("Purge", |rows, capture| rows.purge(&capture)));
            }
        }
        tools
    }

    fn row(self, capture: Capture) -> AnyView {
        let id = StoredValue::new(capture.id.clone());
        let own = capture.clone();
        let star = move |_| {
            let change = CaptureChange { is_starred: Some(!own.is_starred), ..CaptureChange::default() };
            self.apply(Action::Change(change), vec![own.clone()]);
        };
        let own = capture.clone();
        let tick = move |change| self.tick(vec![own.clone()], event_target_checked(&change));
        let Capture { name, is_starred, .. } = &capture;
        let is_fixed = capture.role < Some(Role::Member) || capture.purged_at.is_some();
        view! {
            <td class="marks">
                <input type="checkbox" aria-label=format!("Select {name}") prop:checked=move || self.is_ticked(&id.read_value()) on:change=tick/>
                <button class="quiet star" aria-label=format!("Star {name}") aria-pressed=is_starred.to_string() disabled=is_fixed on:click=star>{if *is_starred { "★" } else { "☆" }}</button>
            </td>
            {cells(self.router, &capture, self.now_ms)}
            <td class="second-line">{remark(&capture)}{file_facts(&capture)}<span class="tools">{self.tools(&capture)}</span></td>
        }
        .into_any()
    }

    /// A row stays its capture's, so the focus never passes to another capture's button.
    fn keyed_row(self, id: String) -> AnyView {
        let capture =
            Memo::new(move |_| self.list.with(|list| list.items.iter().find(|own| own.id == id).cloned())?);
        view! { <tr>{move || capture.get().map(|capture| self.row(capture))}</tr> }.into_any()
    }

    fn page_links(self) -> AnyView {
        let link = |text: &'static str, cursor: &str| {
            view! { <a class="button" href=href(&path_with(self.router, |_, _| false, ("cursor", cursor)))>{text}</a> }
        };
        let newest = self.router.parameter("cursor").map(|_| link("Newest captures", ""));
        let older =
            self.list.with(|list| list.next.clone()).flatten().map(|cursor| link("Older captures", &cursor));
        view! { <p class="toolbar">{newest}{older}</p> }.into_any()
    }

    pub fn table(self) -> AnyView {
        let ids = move || {
            self.list
                .with(|list| list.items.iter().map(|capture| capture.id.clone()).collect::<Vec<_>>())
                .unwrap_or_default()
        };
        // A column that no capture of the page fills gives its room to the names.
        let none_has = move |has: fn(&Capture) -> bool| {
            move || self.list.with(|list| list.items.iter().any(has)) != Some(true)
        };
        let are_all_ticked = move || ids().iter().all(|id| self.is_ticked(id));
        let tick_all = move |change| {
            self.tick(
                self.list.get().map(|list| list.items).unwrap_or_default(),
                event_target_checked(&change),
            )
        };
        view! {
            <table
                class="captures library"
                class:no-source=none_has(|capture| capture.labels.contains_key("branch") || capture.commit().is_some())
                class:no-gate=none_has(|capture| capture.gate.is_some())
            >
                <thead>
                    <tr>
                        <th class="marks"><input type="checkbox" aria-label="Select all" prop:checked=are_all_ticked on:change=tick_all/></th>
                        <th>"Name"</th>
                        <th class="source">"Branch, commit"</th>
                        <th>"Device"</th>
                        <th class="number">"Step"</th>
                        <th class="number" title="Of the time from a GPU's first work to its last">"GPU busy"</th>
                        <th>"Verdict"</th>
                        <th class="gate">"Gate"</th>
                        <th class="number">"Added"</th>
                        <th class="visually-hidden">"First finding and actions"</th>
                    </tr>
                </thead>
                <tbody><For each=ids key=String::clone children=move |id| self.keyed_row(id)/></tbody>
            </table>
            {move || self.page_links()}
        }
        .into_any()
    }
}
