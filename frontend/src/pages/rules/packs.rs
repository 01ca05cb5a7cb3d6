//! The list of packs, and which of them a project runs.

use crate::features::session::CurrentUser;
use crate::router::{Router, href};
use crate::widgets::{Draft, Mutation, Remote};
use crate::{api, browser};
use leptos::prelude::*;
use tracedock_shared::api::{DEFAULT_PROJECT, List, PackInfo, PackSwitch};
use tracedock_shared::team::Role;
use tracedock_shared::text::shortened;

#[derive(Clone, Copy)]
pub struct Packs {
    pub list: Remote<List<PackInfo>>,
    /// The project that the page shows and acts on. Empty until that is known, or where the user is in none.
    pub project: Memo<String>,
    /// The user's, in that project.
    pub role: Memo<Option<Role>>,
    pub mutation: Mutation,
    /// Notified when a new pack has been given its text.
    pub opened: Trigger,
}

/// Where the packs of this project are changed or, without one, those of the installation.
pub fn packs_path(project: Option<&str>) -> String {
    project.map_or("/packs".to_owned(), |project| format!("/projects/{project}/packs"))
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

    pub async fn enable(project: &str, name: &str, enabled: bool) -> api::Result<()> {
        let path = format!("/projects/{project}/packs/{name}");
        api::put::<PackSwitch>(&path, api::json(&PackSwitch { enabled })).await.map(drop)
    }

    /// `wanted`, or that with a number, so that saving a new pack replaces none.
    pub fn unused_name(self, wanted: &str) -> String {
        let is_taken =
            |name: &str| self.list.with(|list| list.items.iter().any(|pack| pack.name == name)) == Some(true);
        let mut name = wanted.to_owned();
        let mut number = 1;
        while is_taken(&name) {
            number += 1;
            name = format!("{wanted}-{number}");
        }
        name
    }

    fn prefix_of_new(self) -> String {
        format!("new pack in {} of ", self.project.get_untracked())
    }

    /// A parameter of its address tells new packs apart: the `name` of an imported or copied one, or its `sql`.
    pub fn key_of_new(self, parameter: &str, value: &str) -> String {
        format!("{}{parameter}={value}", self.prefix_of_new())
    }

    /// Links to the new packs that are not saved yet.
    pub fn drafts(self) -> Option<AnyView> {
        let entry = |rest: &String| {
            let (parameter, value) = rest.split_once('=')?;
            let address = self.address(&format!("/rules?new&{parameter}={}", api::encoded(value)));
            let title = if value.is_empty() { "Unnamed".into() } else { shortened(value, 30) };
            Some(
                view! { <li><a href=href(&address)>{title.into_owned()}</a><span class="note">"not saved"</span></li> },
            )
        };
        let entries: Vec<_> = Draft::keys_after(&self.prefix_of_new()).iter().filter_map(entry).collect();
        (!entries.is_empty())
            .then(|| view! { <ul class="packs" aria-label="Drafts">{entries}</ul> }.into_any())
    }

    /// Opens an imported or copied text as a draft with an address of its own.
    pub fn open_as_new(self, router: Router, name: &str, text: &str) {
        let key = self.key_of_new("name", name);
        let keeps_earlier = Draft::kept(&key).is_some_and(|earlier| earlier != text)
            && !browser::confirm(&format!("You have a draft of {name} that is not saved. Replace it?"));
        if !keeps_earlier && Draft::keep(&key, text, 0).is_none() {
            self.mutation
                .problem
                .set(Some(api::problem(format!("The browser has no room to keep {name} as a draft."))));
            return;
        }
        router.navigate(&self.address(&format!("/rules?new&name={}", api::encoded(name))));
        self.opened.notify();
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
            let own = name.clone();
            let enabled = event_target_checked(&change);
            self.mutation.run_for(&name, async move { Self::enable(&project, &own, enabled).await }, drop);
        };
        view! {
            <li>
                <input type="checkbox" aria-label=format!("Run {} by default", pack.name) prop:checked=self.mutation.held(pack.enabled) disabled=move || !self.may_manage() on:change=toggle/>
                <a href=href(&self.address(&format!("/rules/{}", pack.name))) aria-current=is_current.then_some("page")>{pack.name.clone()}</a>
                <span class="note">{kind}</span>
            </li>
        }
        .into_any()
    }
}
