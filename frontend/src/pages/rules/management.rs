//! The heading of a stored pack: its versions, and what can be done to it as a whole.

use super::packs::{Packs, packs_path};
use crate::features::session::CurrentUser;
use crate::router::Router;
use crate::widgets::{Mutation, select};
use crate::{api, browser};
use leptos::prelude::*;
use tracedock_shared::api::{List, PackDetails, PackInfo, PackVersion, Rerun};
use tracedock_shared::team::{Move, Role};
use tracedock_shared::units;

/// The pack that is open, and how its last change went.
#[derive(Clone, Copy)]
pub struct OpenPack {
    /// `None` for a new one.
    pub stored: RwSignal<Option<PackDetails>>,
    pub done: RwSignal<String>,
    pub mutation: Mutation,
    pub packs: Packs,
    pub router: Router,
}

impl OpenPack {
    /// Runs a request, and shows what it says or why it failed.
    pub fn act(self, request: impl Future<Output = api::Result<String>> + 'static) {
        self.done.set(String::new());
        self.mutation.run(request, move |message| self.done.set(message));
    }

    pub fn show_stored(self, pack: PackDetails) {
        self.stored.try_set(Some(pack));
        self.packs.list.reload();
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

    fn delete(self, PackInfo { name, project, .. }: &PackInfo) {
        let path = format!("{}/{name}", packs_path(project.as_deref()));
        let list = self.packs.address("/rules");
        if browser::confirm(&format!("Delete the pack {name}? Reports that it made are kept.")) {
            self.act(async move {
                api::delete(&path).await.map(|()| self.router.navigate(&list)).map(|()| String::new())
            });
        }
    }

    pub fn heading(self) -> AnyView {
        let Some(pack) = self.stored.get() else { return view! { <h2>"New pack"</h2> }.into_any() };
        let name = StoredValue::new(pack.info.name.clone());
        let info = StoredValue::new(pack.info.clone());
        let may_edit = self.packs.may_edit(&pack.info);
        let may_move = may_edit && pack.info.project.is_none() && CurrentUser::get().has_accounts();
        let may_share = pack.info.project.is_some() && CurrentUser::get().is_admin();
        let may_rerun = self.packs.role.get() >= Some(Role::Member);
        let option = |PackVersion { version, created_at }| {
            (version.to_string(), format!("Version {version}, {}", browser::short_time(created_at)))
        };
        let open = move |version: String| {
            self.router
                .navigate(&self.packs.address(&format!("/rules/{}?version={version}", name.get_value())))
        };
        view! {
            <h2>{pack.info.name}</h2>
            {select("Version", pack.versions.into_iter().map(option).collect(), Signal::stored(pack.info.version.to_string()), open)}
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
