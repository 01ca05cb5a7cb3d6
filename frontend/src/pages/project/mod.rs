//! One project: its people, tokens, limits and log.

mod roles;
mod settings;

use crate::features::session::CurrentUser;
use crate::features::top_bar::TopBar;
use crate::features::{audit, tokens};
use crate::router::href;
use crate::widgets::{Remote, note};
use crate::{api, browser};
use leptos::prelude::*;
use roles::Holders;
use tracedock_shared::api::{DEFAULT_PROJECT, List, Project};
use tracedock_shared::team::Role;

fn content(project: &Project) -> AnyView {
    let name = &project.name;
    let path = StoredValue::new(format!("/projects/{name}"));
    let is_admin = project.role == Some(Role::Admin);
    let user = CurrentUser::get();
    let mut sections = Vec::new();
    if user.has_accounts() {
        sections.push(roles::section(Holders::People, path, is_admin));
        if user.0.with(|session| session.has_single_sign_on) == Some(true) {
            sections.push(roles::section(Holders::Groups, path, is_admin));
        }
        sections.push(tokens::section(Some(project)));
    }
    sections.extend([settings::retention(path, project), settings::quota(path)]);
    if user.is_admin() && name != DEFAULT_PROJECT {
        sections.push(settings::name(path, name.clone()));
    }
    if is_admin {
        sections.push(audit::section(format!("{}/audit", path.get_value())));
    }
    view! {
        <div class="toolbar">
            <h1>{name.clone()}</h1>
            <span class="actions"><a href=href(&format!("/?project={name}"))>"Captures"</a><a href=href(&format!("/rules?project={name}"))>"Its rules"</a></span>
        </div>
        {sections}
    }
    .into_any()
}

#[component]
pub fn ProjectPage(name: String) -> impl IntoView {
    browser::set_title(&name);
    let content = Remote::new(|| api::get::<List<Project>>("/projects")).show(move |list| {
        match list.items.iter().find(|project| project.name == name) {
            Some(project) => content(project),
            None => note("There is no such project, or you are not in it."),
        }
    });
    view! { <TopBar/><main class="page settings">{content}</main> }
}
