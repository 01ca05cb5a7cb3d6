//! The list of packs, and which of them a project runs.

use crate::api;
use crate::features::session::CurrentUser;
use crate::router::href;
use crate::widgets::Remote;
use leptos::{prelude::*, task::spawn_local};
use tracedock_shared::api::{DEFAULT_PROJECT, List, PackInfo, PackSwitch};
use tracedock_shared::team::Role;

#[derive(Clone, Copy)]
pub struct Packs {
    pub list: Remote<List<PackInfo>>,
    /// The project that the page shows and acts on. Empty until that is known, or where the user is in none.
    pub project: Memo<String>,
    /// The user's, in that project.
    pub role: Memo<Option<Role>>,
    pub failure: RwSignal<Option<String>>,
}

impl Packs {
    pub fn address(self, path: &str) -> String {
        let project = self.project.get();
        let separator = if path.contains('?') { '&' } else { '?' };
        if project == DEFAULT_PROJECT || project.is_empty() {
            path.to_owned()
        } else {
            format!("{path}{separator}project={}", api::encoded(&project))
        }
    }

    pub fn may_manage(self) -> bool {
        self.role.get() == Some(Role::Admin)
    }

    pub fn may_edit(self, pack: &PackInfo) -> bool {
        !pack.builtin
            && if pack.project.is_some() { self.may_manage() } else { CurrentUser::get().is_admin() }
    }

    pub async fn enable(self, project: &str, name: &str, enabled: bool) {
        let response = api::put::<PackSwitch>(
            &format!("/projects/{project}/packs/{name}"),
            api::json(&PackSwitch { enabled }),
        )
        .await;
        self.failure.try_set(response.err().map(|problem| problem.detail));
        self.list.reload();
    }

    pub fn entry(self, pack: PackInfo, is_current: bool) -> AnyView {
        let name = pack.name.clone();
        let kind = match pack.project {
            _ if pack.builtin => "built in".to_owned(),
            Some(_) => format!("own, v{}", pack.version),
            None => format!("v{}", pack.version),
        };
        let toggle = move |change| {
            let project = self.project.get();
            let name = name.clone();
            let enabled = event_target_checked(&change);
            spawn_local(async move { self.enable(&project, &name, enabled).await });
        };
        view! {
            <li>
                <input type="checkbox" aria-label=format!("Run {} by default", pack.name) prop:checked=pack.enabled disabled=move || !self.may_manage() on:change=toggle/>
                <a href=href(&self.address(&format!("/rules/{}", pack.name))) aria-current=is_current.then_some("page")>{pack.name.clone()}</a>
                <span class="note">{kind}</span>
            </li>
        }
        .into_any()
    }
}
