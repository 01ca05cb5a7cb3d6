//! Saves the arrangement of the tracks for the project, and applies one that was saved.

use super::state::TimelineState;
use crate::api;
use crate::widgets::{Dialog, Mutation, Offer, Remote, note, on_submit};
use leptos::prelude::*;
use tracedock_shared::api::{List, STALE, SavedLayout};
use tracedock_shared::arrangement::Arrangement;
use tracedock_shared::team::Role;

pub fn layouts(timeline: TimelineState) -> AnyView {
    let viewer = timeline.viewer;
    let may_change = viewer.has_role(Role::Member);
    let project = untrack(|| viewer.capture.with(|capture| capture.project.clone())).unwrap_or_default();
    let path = StoredValue::new(format!("/projects/{project}/layouts"));
    let mutation = Mutation::new();
    let saved = Remote::new(move || {
        mutation.track();
        async move { api::get::<List<SavedLayout>>(&path.get_value()).await }
    });
    let name = RwSignal::new(String::new());
    let is_default = RwSignal::new(false);
    let deleted = RwSignal::new(None::<SavedLayout>);
    let last_sent = StoredValue::new(None::<SavedLayout>);
    let path_of = move |name: &str| format!("{}/{}", path.get_value(), api::encoded(name));
    // A version of 0 is refused where the name is taken.
    let store = move |layout: SavedLayout, base_version: i64| {
        let path = api::made_from(&path_of(&layout.name), Some(base_version));
        let body = api::json(&layout);
        last_sent.set_value(Some(layout));
        mutation.run(async move { api::put::<SavedLayout>(&path, body).await }, move |_| deleted.set(None));
    };
    let save = on_submit(move || {
        let tracks = viewer.view.with(|view| view.tracks.by_name(&viewer.outline()));
        store(
            SavedLayout {
                name: name.get().trim().to_owned(),
                is_default: is_default.get(),
                tracks,
                version: 0,
            },
            0,
        );
    });
    let replace = move || {
        let Some(layout) = last_sent.get_value() else { return };
        let listed = saved.with(|list| Some(list.items.iter().find(|own| own.name == layout.name)?.version));
        store(layout, listed.flatten().unwrap_or(0));
    };
    let offers = move |code: &str| match code {
        STALE => vec![Offer::new("Replace it", replace)],
        _ => Vec::new(),
    };
    let undo = move |layout: SavedLayout| {
        view! { <p class="done" role="status"><span>{format!("Deleted {}.", layout.name)}</span><button on:click=move |_| store(layout.clone(), 0)>"Undo"</button></p> }
    };
    let apply = move |tracks: Arrangement| {
        viewer.view.update(|view| {
            view.tracks = tracks;
            view.top = None;
        });
        timeline.modal.set(None);
    };
    let entry = move |layout: SavedLayout| {
        let tracks = layout.tracks.by_key(&viewer.outline());
        let missing = layout.tracks.pinned.len() - tracks.pinned.len();
        let own = layout.clone();
        let delete = move |_| {
            let layout = own.clone();
            let path = path_of(&layout.name);
            mutation.run_for(&own.name, async move { api::delete(&path).await }, move |()| {
                deleted.set(Some(layout))
            });
        };
        view! {
            <li>
                <strong>{layout.name.clone()}</strong>
                {layout.is_default.then(|| view! { <span class="tag">"default"</span> })}
                {(missing > 0).then(|| note(format!("This capture lacks {missing} of its pinned tracks.")))}
                <span class="actions">
                    <button aria-label=format!("Apply {}", layout.name) on:click=move |_| apply(tracks.clone())>"Apply"</button>
                    <button class:absent=!may_change aria-label=format!("Delete {}", layout.name) on:click=delete>"Delete"</button>
                </span>
            </li>
        }
    };
    view! {
        <Dialog title="Layouts" on_close=Callback::new(move |()| timeline.modal.set(None))>
            <h2>"Layouts"</h2>
            {note("A layout holds pins, order, sizes, folds, hidden tracks, the filter and pinned statements. It finds its tracks by name, in any capture of the project.")}
            <form class="toolbar" on:submit=save>
                <input class:absent=!may_change aria-label="Name of the layout" placeholder="Name" required maxlength="100" bind:value=name/>
                <label class:absent=!may_change><input type="checkbox" bind:checked=is_default/>" Open captures with it"</label>
                <button class="primary" class:absent=!may_change>"Save these tracks"</button>
                <button type="button" on:click=move |_| apply(Arrangement::default())>"Reset the tracks"</button>
            </form>
            {mutation.failure_with(offers)}
            {saved.show(move |list| view! { <ul class="entries">{list.items.into_iter().map(entry).collect_view()}</ul> }.into_any())}
            {move || deleted.get().map(undo)}
        </Dialog>
    }
    .into_any()
}
