//! Saves the arrangement of the tracks for the project, and applies one that was saved.

use super::state::TimelineState;
use crate::api;
use crate::widgets::{Dialog, Remote, error_text, note};
use leptos::{prelude::*, task::spawn_local};
use tracedock_shared::api::{List, SavedLayout};
use tracedock_shared::arrangement::Arrangement;

pub fn layouts(timeline: TimelineState) -> AnyView {
    let viewer = timeline.viewer;
    let project = untrack(|| viewer.capture.with(|capture| capture.project.clone())).unwrap_or_default();
    let path = StoredValue::new(format!("/projects/{project}/layouts"));
    let saved = Remote::new(move || async move { api::get::<List<SavedLayout>>(&path.get_value()).await });
    let name = RwSignal::new(String::new());
    let is_default = RwSignal::new(false);
    let failure = RwSignal::new(None);
    let path_of = move |name: &str| format!("{}/{}", path.get_value(), api::encoded(name));
    let settle = move |response: api::Result<()>| {
        failure.try_set(response.err().map(|problem| problem.detail));
        saved.reload();
    };
    let save = move |submit: leptos::ev::SubmitEvent| {
        submit.prevent_default();
        let tracks = viewer.view.with(|view| view.tracks.by_name(&viewer.outline()));
        let layout = SavedLayout { name: name.get().trim().to_owned(), is_default: is_default.get(), tracks };
        let path = path_of(&layout.name);
        spawn_local(
            async move { settle(api::put::<SavedLayout>(&path, api::json(&layout)).await.map(drop)) },
        );
    };
    let apply = move |tracks: Arrangement| {
        viewer.view.update(|view| {
            view.tracks = tracks;
            view.top = None;
        });
        timeline.modal.set(None);
    };
    let entry = move |layout: SavedLayout| {
        let path = path_of(&layout.name);
        let tracks = layout.tracks.by_key(&viewer.outline());
        let missing = layout.tracks.pinned.len() - tracks.pinned.len();
        let delete = move |_| {
            let path = path.clone();
            spawn_local(async move { settle(api::delete(&path).await) });
        };
        view! {
            <li>
                <strong>{layout.name.clone()}</strong>
                {layout.is_default.then(|| view! { <span class="tag">"default"</span> })}
                {(missing > 0).then(|| note(format!("This capture lacks {missing} of its pinned tracks.")))}
                <span class="actions">
                    <button aria-label=format!("Apply {}", layout.name) on:click=move |_| apply(tracks.clone())>"Apply"</button>
                    <button aria-label=format!("Delete {}", layout.name) on:click=delete>"Delete"</button>
                </span>
            </li>
        }
    };
    view! {
        <Dialog title="Layouts" on_close=Callback::new(move |()| timeline.modal.set(None))>
            <h2>"Layouts"</h2>
            {note("A layout holds pins, order, sizes, folds, hidden tracks, the filter and pinned statements. It finds its tracks by name, in any capture of the project.")}
            <form class="toolbar" on:submit=save>
                <input aria-label="Name of the layout" placeholder="Name" required maxlength="100" bind:value=name/>
                <label><input type="checkbox" bind:checked=is_default/>" Open captures with it"</label>
                <button class="primary">"Save these tracks"</button>
                <button type="button" on:click=move |_| apply(Arrangement::default())>"Reset the tracks"</button>
            </form>
            {move || failure.get().map(error_text)}
            {saved.show(move |list| view! { <ul class="entries">{list.items.into_iter().map(entry).collect_view()}</ul> }.into_any())}
        </Dialog>
    }
    .into_any()
}
