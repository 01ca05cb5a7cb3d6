//! Edits, saves and exports the text of one pack.

use super::code::CodeArea;
use super::management::OpenPack;
use super::packs::{Packs, packs_path};
use super::trial::Trial;
use crate::features::session::CurrentUser;
use crate::router::Router;
use crate::widgets::{Draft, Mutation, Offer, note};
use crate::{api, browser};
use leptos::prelude::*;
use tracedock_shared::api::{PACK_EXISTS, PackDetails, PackInfo, STALE};

#[derive(Clone, Copy)]
struct Editing {
    pack: OpenPack,
    draft: Draft,
    /// Names a JSON pack, which has no name of its own.
    name: RwSignal<String>,
    /// A new pack is then the installation's, and not the project's own.
    is_for_all: RwSignal<bool>,
    then_enable: RwSignal<bool>,
}

fn latest_version(pack: &PackDetails) -> i64 {
    pack.versions.first().map_or(pack.info.version, |latest| latest.version)
}

impl Editing {
    fn is_json(self) -> bool {
        self.draft.text.read().trim_start().starts_with('{')
    }

    /// With `overwrites`, the text becomes the next version of whatever is stored under its name.
    fn save(self, overwrites: bool) {
        let OpenPack { packs, router, stored, .. } = self.pack;
        let text = self.draft.text.get();
        let project = packs.project.get();
        let is_new = stored.read().is_none();
        let path = match stored.get().map(|pack| pack.info) {
            Some(PackInfo { name, project: None, .. }) => format!("/packs/{name}"),
            Some(PackInfo { name, project, .. }) => format!("{}/{name}/text", packs_path(project.as_deref())),
            None => {
                let owner = if self.is_for_all.get() { None } else { Some(project.as_str()) };
                let name = if self.is_json() { self.name.get() } else { String::new() };
                format!("{}?name={}&replace={overwrites}", packs_path(owner), api::encoded(&name))
            }
        };
        let base_version = if overwrites { None } else { Some(self.draft.version.get()) };
        let then_enable = is_new && self.then_enable.get();
        let request = self.draft.saved_by(async move {
            let saved: PackDetails = if is_new {
                api::post(&path, text).await?
            } else {
                api::put(&api::made_from(&path, base_version), text).await?
            };
            if then_enable {
                Packs::enable(&project, &saved.info.name, true).await?;
            }
            Ok(saved)
        });
        self.pack.done.set(String::new());
        self.pack.mutation.run(request, move |saved| {
            let PackInfo { name, version, .. } = saved.info.clone();
            self.draft.set_saved(saved.text.clone(), version);
            self.pack.show_stored(saved);
            self.pack.done.set(format!(
                "Saved as version {version}. New captures use it; earlier reports keep the version that they ran."
            ));
            if is_new || router.parameter("version").is_some() {
                router.navigate(&packs.address(&format!("/rules/{name}")));
            }
        });
    }

    fn offers(self, code: &str) -> Vec<Offer> {
        let overwrite = move || self.save(true);
        match code {
            PACK_EXISTS => vec![Offer::new("Replace its rules with these", overwrite)],
            STALE => vec![
                Offer::new("Show theirs", move || self.show_theirs()),
                Offer::new("Replace theirs with mine", overwrite),
            ],
            _ => Vec::new(),
        }
    }

    /// The draft stays with this address, so Back returns to it.
    fn show_theirs(self) {
        let OpenPack { packs, router, stored, mutation, .. } = self.pack;
        let Some(name) = stored.get().map(|pack| pack.info.name) else { return };
        let path = format!("/packs/{name}?project={}", api::encoded(&packs.project.get()));
        mutation.run(async move { api::get::<PackDetails>(&path).await }, move |theirs| {
            router.navigate(&packs.address(&format!("/rules/{name}?version={}", theirs.info.version)));
        });
    }

    fn copy(self) {
        let Some(name) = self.pack.stored.get().map(|pack| pack.info.name) else { return };
        let own = self.pack.packs.unused_name(&format!("my-{name}"));
        let mut text = self.draft.text.get();
        for quote in ['"', '\''] {
            text = text.replacen(
                &format!("name = {quote}{name}{quote}"),
                &format!("name = {quote}{own}{quote}"),
                1,
            );
        }
        self.draft.discard();
        self.pack.packs.open_as_new(self.pack.router, &own, &text);
    }

    fn export(self) {
        let name = self.pack.stored.get().map_or("rules".to_owned(), |pack| pack.info.name);
        let extension = if self.is_json() { "json" } else { "toml" };
        let _ = browser::download(&format!("{name}.{extension}"), &self.draft.text.get());
    }

    fn main_button(self) -> AnyView {
        let packs = self.pack.packs;
        if self.pack.stored.read().as_ref().map_or(packs.may_manage(), |pack| packs.may_edit(&pack.info)) {
            view! { <button class="primary" on:click=move |_| self.save(false)>"Save"</button> }.into_any()
        } else if packs.may_manage() {
            view! { <button class="primary" title="This pack is built in, or the installation's" on:click=move |_| self.copy()>"Make a copy to edit"</button> }.into_any()
        } else {
            note("You can try changes here. An admin of the project saves them.")
        }
    }

    fn status(self) -> String {
        match self.pack.stored.read().as_ref() {
            _ if !self.draft.is_edited() => self.pack.done.get(),
            Some(pack) if self.draft.version.get() < latest_version(pack) => format!(
                "Not saved. These are changes to version {}, and version {} has been saved since.",
                self.draft.version.get(),
                latest_version(pack)
            ),
            _ => "Not saved.".to_owned(),
        }
    }
}

/// `text` is that of `stored`, or what a new pack starts with. Its draft is kept under `draft_key`.
pub fn editor(
    packs: Packs,
    draft_key: String,
    name: String,
    text: String,
    stored: Option<PackDetails>,
) -> AnyView {
    let draft = Draft::of_version(draft_key, text, stored.as_ref().map_or(0, latest_version));
    let stored = RwSignal::new(stored);
    let mutation = Mutation::new();
    let pack = OpenPack { stored, done: RwSignal::default(), mutation, packs, router: Router::get() };
    let name = RwSignal::new(name);
    let is_for_all = RwSignal::new(untrack(|| !CurrentUser::get().has_accounts()));
    let then_enable = RwSignal::new(true);
    let editing = Editing { pack, draft, name, is_for_all, then_enable };
    let text = draft.text;
    let is_new = move || stored.read().is_none();
    let discard = move |_| {
        draft.discard();
        mutation.problem.set(None);
    };
    view! {
        <div class="toolbar">{move || pack.heading()}</div>
        <CodeArea text error_line=Signal::derive(move || mutation.problem.read().as_ref()?.line)/>
        <div class="toolbar">
            <label class:absent=move || !(is_new() && editing.is_json())>"Name "<input type="text" bind:value=name/></label>
            {move || editing.main_button()}
            <Show when=move || is_new() && packs.may_manage()>
                <label><input type="checkbox" bind:checked=then_enable/>" and run it on new captures of "{packs.project}</label>
                <label class:absent=move || !CurrentUser::get().is_admin()><input type="checkbox" bind:checked=is_for_all/>" Every project may read and use it"</label>
            </Show>
            <button class:absent=move || !draft.is_edited() on:click=discard>"Discard changes"</button>
            <button on:click=move |_| editing.export()>"Export"</button>
            <span class="note" role="status">{move || editing.status()}</span>
        </div>
        {mutation.failure_with(move |code| editing.offers(code))}
        <Trial name text problem=mutation.problem/>
    }
    .into_any()
}
