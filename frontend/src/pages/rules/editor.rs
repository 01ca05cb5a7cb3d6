//! Edits, saves, exports and reruns one pack.

use super::code::CodeArea;
use super::packs::Packs;
use super::trial::Trial;
use crate::features::session::CurrentUser;
use crate::router::Router;
use crate::widgets::{error_text, note};
use crate::{api, browser};
use leptos::{prelude::*, task::spawn_local};
use tracedock_shared::api::{List, PACK_EXISTS, PackDetails, PackInfo, PackVersion, Problem, Rerun};
use tracedock_shared::team::{Move, Role};
use tracedock_shared::units;

#[derive(Clone)]
pub struct Draft {
    pub text: String,
    /// Names a JSON pack, which has no name of its own.
    pub file_name: String,
    pub stored: Option<PackDetails>,
}

#[derive(Clone, Copy)]
struct Editing {
    text: RwSignal<String>,
    name: RwSignal<String>,
    problem: RwSignal<Option<Problem>>,
    stored: RwSignal<Option<PackDetails>>,
    done: RwSignal<Option<String>>,
    /// A new pack is then the installation's, and not the project's own.
    is_for_all: RwSignal<bool>,
    draft_key: StoredValue<String>,
    packs: Packs,
    router: Router,
}

/// Unsaved text is kept for the life of the tab, so that following a link loses nothing.
fn keep_draft(key: &str, text: Option<&str>) -> Option<()> {
    let storage = window().session_storage().ok()??;
    text.map_or_else(|| storage.remove_item(key), |text| storage.set_item(key, text)).ok()
}

fn kept_draft(key: &str) -> Option<String> {
    window().session_storage().ok()??.get_item(key).ok()?
}

/// Where the packs of this project are changed or, without one, those of the installation.
fn packs_path(project: Option<&str>) -> String {
    project.map_or("/packs".to_owned(), |project| format!("/projects/{project}/packs"))
}

impl Editing {
    fn is_json(self) -> bool {
        self.text.with(|text| text.trim_start().starts_with('{'))
    }

    fn is_changed(self) -> bool {
        self.stored
            .with(|stored| stored.as_ref().is_none_or(|pack| self.text.with(|text| *text != pack.text)))
    }

    /// Runs a request, and shows what it says or why it failed.
    fn act(self, request: impl Future<Output = api::Result<String>> + 'static) {
        self.done.set(None);
        spawn_local(async move {
            let outcome = request.await;
            self.done.try_set(outcome.as_ref().ok().cloned());
            self.problem.try_set(outcome.err());
        });
    }

    /// Asks whether a pack that is new here was meant as the next version of one that exists.
    async fn create(owner: Option<&str>, name: &str, text: String) -> api::Result<PackDetails> {
        let path = format!("{}?name={}", packs_path(owner), api::encoded(name));
        match api::post(&path, text.clone()).await {
            Err(Problem { code: Some(code), detail, .. })
                if code == PACK_EXISTS
                    && browser::confirm(&format!("{detail}\n\nSave it as the next version?")) =>
            {
                api::post(&format!("{path}&replace=true"), text).await
            }
            response => response,
        }
    }

    fn save(self, then_enable: bool) {
        let text = self.text.get();
        let own = self.stored.get().map(|pack| pack.info);
        let is_for_all = self.is_for_all.get();
        let name = self.name.get();
        let project = self.packs.project.get();
        let list_address = self.packs.address("");
        let draft_key = self.draft_key.get_value();
        self.act(async move {
            let saved: PackDetails = match &own {
                Some(PackInfo { name, project: None, .. }) => api::put(&format!("/packs/{name}"), text).await?,
                Some(PackInfo { name, project, .. }) => api::put(&format!("{}/{name}/text", packs_path(project.as_deref())), text).await?,
                None => Self::create(if is_for_all { None } else { Some(&project) }, &name, text).await?,
            };
            keep_draft(&draft_key, None);
            let name = saved.info.name.clone();
let version = saved.info.version;
            self.stored.try_set(Some(saved));
            if own.is_none() {
                if then_enable {
                    self.packs.enable(&project, &name, true).await;
                }
                self.router.navigate(&format!("/rules/{name}{list_address}"));
            }
            self.packs.list.reload();
            Ok(format!("Saved as version {version}. New captures use it; earlier reports keep the version that they ran."))
        });
    }

    fn copy(self) {
        let Some(pack) = self.stored.get() else { return };
        let name = &pack.info.name;
        self.text.update(|text| {
            for quote in ['"', '\''] {
                *text = text.replacen(
                    &format!("name = {quote}{name}{quote}"),
                    &format!("name = {quote}my-{name}{quote}"),
                    1,
                );
            }
        });
        self.stored.set(None);
    }

    fn rerun(self, name: &str) {
        let path = format!("/packs/{name}/rerun?project={}", api::encoded(&self.packs.project.get()));
        self.act(async move {
            Ok(match api::post::<Rerun>(&path, String::new()).await?.captures {
                0 => {
                    "No capture of this project uses the pack. Tick it in the list to run it on all of them."
                        .to_owned()
                }
                count => format!("Checking {} again.", units::counted(count, "capture")),
            })
        });
    }

    fn make_own(self, name: String) {
        let project = self.packs.project.get();
        self.act(async move {
            let mut others = api::get::<List<String>>(&format!("/packs/{name}/projects")).await?.items;
            others.retain(|other| *other != project);
            let loss = if others.is_empty() {
                "No other project uses it.".to_owned()
            } else {
                format!("These projects use it, and their checks would lose it: {}.", others.join(", "))
            };
            if !browser::confirm(&format!(
                "Make {name} the own pack of {project}? Other projects can then neither read nor run it.\n\n{loss}"
            )) {
                return Ok(String::new());
            }
            self.show_stored(api::post(&format!("/packs/{name}/move"), api::json(&Move { project })).await?);
            Ok("Only this project has the pack now.".to_owned())
        });
    }

    fn share(self, name: &str) {
        let path = format!("{}/{name}/share", packs_path(Some(&self.packs.project.get())));
        if browser::confirm(&format!(
            "Share {name}? Every account and token can then read all its versions, and only an admin of the installation can change it."
        )) {
            self.act(async move {
                self.show_stored(api::post(&path, String::new()).await?);
                Ok("Every project has the pack now.".to_owned())
            });
        }
    }

    fn show_stored(self, pack: PackDetails) {
        self.stored.try_set(Some(pack));
        self.packs.list.reload();
    }

    fn delete(self, PackInfo { name, project, .. }: &PackInfo) {
        let path = format!("{}/{name}", packs_path(project.as_deref()));
        let list = self.packs.address("/rules");
        if browser::confirm(&format!("Delete the pack {name}? Reports that it made are kept.")) {
            self.act(async move {
                api::delete(&path).await.map(|()| self.router.navigate(&list)).map(|()| String::new())
            });
        }
    }

    fn export(self) {
        let name = self
            .stored
            .with(|stored| stored.as_ref().map_or("rules".to_owned(), |pack| pack.info.name.clone()));
        let _ = browser::download(
            &format!("{name}.{}", if self.is_json() { "json" } else { "toml" }),
            &self.text.get(),
        );
    }

    fn heading(self) -> AnyView {
        let Some(pack) = self.stored.get() else { return view! { <h2>"New pack"</h2> }.into_any() };
        let name = StoredValue::new(pack.info.name.clone());
        let shown = pack.info.version;
        let info = StoredValue::new(pack.info.clone());
        let may_edit = self.packs.may_edit(&pack.info);
        let may_move = may_edit && pack.info.project.is_none() && CurrentUser::get().has_accounts();
        let may_share = pack.info.project.is_some() && CurrentUser::get().is_admin();
        let may_rerun = self.packs.role.get() >= Some(Role::Member);
        let option = move |PackVersion { version, created_at }| {
            view! { <option value=version prop:selected=version == shown>{format!("Version {version}, {}", browser::local_time(created_at))}</option> }
        };
        let open = move |change| {
            self.router.navigate(&self.packs.address(&format!(
                "/rules/{}?version={}",
                name.get_value(),
                event_target_value(&change)
            )))
        };
        view! {
            <h2>{pack.info.name}</h2>
            <select aria-label="Version" on:change=open>{pack.versions.into_iter().map(option).collect_view()}</select>
            <span class="actions">
                <button class:absent=!may_rerun title="Check the project's captures again with the latest version" on:click=move |_| self.rerun(&name.get_value())>"Rerun on old captures"</button>
                <button class:absent=!may_move on:click=move |_| self.make_own(name.get_value())>"Keep to this project"</button>
                <button class:absent=!may_share on:click=move |_| self.share(&name.get_value())>"Share with all projects"</button>
                <button class:absent=!may_edit on:click=move |_| self.delete(&info.get_value())>"Delete"</button>
            </span>
        }
        .into_any()
    }
}

#[component]
pub fn Editor(draft: Draft, packs: Packs) -> impl IntoView {
    let name = draft.file_name.strip_suffix(".json").unwrap_or(&draft.file_name).to_owned();
    // A draft belongs to the text that it started from.
    let draft_key = format!("draft of {}", draft.text);
    let text = RwSignal::new(kept_draft(&draft_key).unwrap_or_else(|| draft.text.clone()));
    let opened_with = RwSignal::new(draft.text);
    let draft_key = StoredValue::new(draft_key);
    let then_enable = RwSignal::new(true);
    let name = RwSignal::new(name);
    let stored = RwSignal::new(draft.stored);
    let problem = RwSignal::new(None);
    let done = RwSignal::new(None);
    let is_for_all = RwSignal::new(untrack(|| !CurrentUser::get().has_accounts()));
    let editing =
        Editing { text, name, stored, problem, done, is_for_all, draft_key, packs, router: Router::get() };
    let is_edited = Memo::new(move |_| editing.is_changed() && text.get() != opened_with.get());
    browser::effect(move || {
        let unsaved = if is_edited.get() { Some(text.get()) } else { None };
        keep_draft(&draft_key.get_value(), unsaved.as_deref())
    });
    let main_button = move || {
        if stored.with(|stored| stored.as_ref().map_or(packs.may_manage(), |pack| packs.may_edit(&pack.info)))
        {
            view! { <button class="primary" on:click=move |_| editing.save(then_enable.get())>"Save"</button> }.into_any()
        } else if packs.may_manage() {
            view! { <button class="primary" title="This pack is built in, or the installation's" on:click=move |_| editing.copy()>"Make a copy to edit"</button> }.into_any()
        } else {
            note("You can try changes here. An admin of the project saves them.")
        }
    };
    let discard = move |_| text.set(stored.get().map_or_else(|| opened_with.get(), |pack| pack.text));
    view! {
        <div class="toolbar">{move || editing.heading()}</div>
        <CodeArea text error_line=Signal::derive(move || editing.problem.with(|problem| problem.as_ref()?.line))/>
        <div class="toolbar">
            <Show when=move || editing.is_json() && stored.with(Option::is_none)>
                <label>"Name "<input type="text" bind:value=name/></label>
            </Show>
            {main_button}
            <Show when=move || stored.with(Option::is_none) && packs.may_manage()>
                <label><input type="checkbox" bind:checked=then_enable/>" and run it on new captures of "{packs.project}</label>
                <label class:absent=move || !CurrentUser::get().is_admin()><input type="checkbox" bind:checked=is_for_all/>" Every project may read and use it"</label>
            </Show>
            <Show when=move || is_edited.get()><button on:click=discard>"Discard changes"</button></Show>
            <button on:click=move |_| editing.export()>"Export"</button>
            <span class="note" role="status">{move || editing.done.get().filter(|_| !editing.is_changed())}</span>
        </div>
        {move || editing.problem.get().map(|problem| error_text(problem.detail))}
        <Trial name text problem/>
    }
}
