//! The counters that the project computes by formulas, and the dialog that adds and removes them.

use crate::api;
use crate::features::viewer::Viewer;
use crate::widgets::{Dialog, Draft, Mutation, Remote, note, note_with_code, on_submit};
use leptos::prelude::*;
use tracedock_shared::api::{DerivedCounter, List};
use tracedock_shared::insight::DerivedTracks;
use tracedock_shared::request::DerivedCountersRequest;
use tracedock_shared::team::Role;

const SYNTAX: &str = "A formula has counters, numbers, `+ - * /`, brackets, `min`, `max` and `abs`. Put a name with spaces in \
    double quotes. `dur` is the time of a draw or dispatch, in nanoseconds.";

#[derive(Clone, Copy)]
pub struct DerivedCounters {
    viewer: Viewer,
    path: StoredValue<String>,
    change: Mutation,
    kept: Remote<Vec<DerivedCounter>>,
    pub tracks: Remote<DerivedTracks>,
}

impl DerivedCounters {
    pub fn of(viewer: Viewer) -> Self {
        let project = untrack(|| viewer.capture.with(|capture| capture.project.clone())).unwrap_or_default();
        let path = StoredValue::new(format!("/projects/{}/counters", api::encoded(&project)));
        let change = Mutation::new();
        let kept = Remote::new(move || {
            change.track();
            let path = path.get_value();
            // A share link opens one capture, and nothing of its project.
            let may_read = viewer.has_role(Role::Viewer);
            async move {
                Ok(if may_read { api::get::<List<DerivedCounter>>(&path).await?.items } else { Vec::new() })
            }
        });
        let tracks = Remote::new(move || {
            let counters = kept.get().filter(|counters| !counters.is_empty());
            let request = counters.map(|counters| viewer.send(DerivedCountersRequest { counters }));
            async move { if let Some(request) = request { request.await } else { Ok(DerivedTracks::default()) } }
        });
        viewer.track_loading(kept.is_loading);
        viewer.track_loading(tracks.is_loading);
        Self { viewer, path, change, kept, tracks }
    }

    /// A counter that is removed goes back into the form, so that it can be changed or added again.
    fn entry(self, counter: DerivedCounter, fields: [RwSignal<String>; 3]) -> AnyView {
        let name = counter.name.clone();
        let lacking = move || {
            let input =
                self.tracks.with(|tracks| tracks.absent.iter().find(|(own, _)| *own == name).cloned())??.1;
            let text = if self.kept.with(|kept| kept.iter().any(|other| other.name == input))? {
                format!("A formula cannot use a derived counter. Write out that of {input}.")
            } else {
                format!("This capture lacks {input}.")
            };
            Some(view! { <span class="note">{text}</span> })
        };
        let DerivedCounter { name, formula, .. } = counter.clone();
        let remove = move |_| {
            let DerivedCounter { name, formula, unit } = counter.clone();
            let path = format!("{}/{}", self.path.get_value(), api::encoded(&name));
            self.change.run(async move { api::delete(&path).await }, move |()| {
                if fields.iter().all(|field| field.read_untracked().is_empty()) {
                    for (field, text) in fields.into_iter().zip([name, formula, unit]) {
                        field.set(text);
                    }
                }
            });
        };
        let button = self
            .viewer
            .has_role(Role::Member)
            .then(|| view! { <button aria-label=format!("Remove {name}") on:click=remove>"Remove"</button> });
        view! { <li><strong>{name.clone()}</strong><code>{formula}</code>{lacking}{button}</li> }.into_any()
    }

    fn form(self, fields: [RwSignal<String>; 3]) -> AnyView {
        let add = on_submit(move || {
            let [name, formula, unit] = fields.map(|field| field.read().trim().to_owned());
            let body = api::json(&DerivedCounter { name, formula, unit });
            let path = self.path.get_value();
            self.change.run(async move { api::post::<DerivedCounter>(&path, body).await }, move |_| {
                for field in fields {
                    field.set(String::new());
                }
            });
        });
        let [name, formula, unit] = fields;
        view! {
            <form class="derived-form" on:submit=add>
                <label>"Name"<input required bind:value=name/></label>
                <label>"Unit"<input placeholder="%, bytes, ns…" bind:value=unit/></label>
                <label class="formula">"Formula"<input required spellcheck="false" bind:value=formula/></label>
                {note_with_code(SYNTAX)}
                {self.change.failure()}
                <p><button>"Add"</button></p>
            </form>
        }
        .into_any()
    }

    pub fn button(self) -> Option<AnyView> {
        if !self.viewer.has_role(Role::Viewer) {
            return None;
        }
        let is_open = RwSignal::new(false);
        let draft = |field| Draft::new(format!("{} {field}", self.path.get_value()), String::new()).text;
        let fields = ["name", "formula", "unit"].map(draft);
        let list = move |counters: Vec<DerivedCounter>| {
            if counters.is_empty() {
                return note(
                    "The project has none yet. Each appears in all its captures that have the counters it names.",
                );
            }
            let entries = counters.into_iter().map(|counter| self.entry(counter, fields)).collect_view();
            view! { <ul class="derived-list">{entries}</ul> }.into_any()
        };
        let dialog = move || {
            view! {
                <Dialog title="Derived counters" on_close=Callback::new(move |()| is_open.set(false))>
                    <h2>"Derived counters"</h2>
                    {self.kept.show(list)}
                    {self.viewer.has_role(Role::Member).then(|| self.form(fields))}
                </Dialog>
            }
        };
        Some(view! { <button on:click=move |_| is_open.set(true)>"Derived counters"</button>{move || is_open.get().then(dialog)} }.into_any())
    }
}
