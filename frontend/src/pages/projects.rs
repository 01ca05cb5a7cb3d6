//! The list of projects.

use crate::features::session::CurrentUser;
use crate::features::top_bar::TopBar;
use crate::router::{Router, href};
use crate::widgets::{Mutation, Remote, note, on_submit};
use crate::{api, browser};
use leptos::prelude::*;
use tracedock_shared::api::{List, Project};
use tracedock_shared::team::NewProject;

#[component]
pub fn ProjectsPage() -> impl IntoView {
    browser::set_title("Projects");
    let router = Router::get();
    let mutation = Mutation::new();
    let name = RwSignal::default();
    let submit = on_submit(move || {
        mutation.run(
            api::post("/projects", api::json(&NewProject { name: name.get() })),
            move |project: Project| router.navigate(&format!("/projects/{}", project.name)),
        );
    });
    let entry = |project: Project| {
        view! {
            <li>
                <a href=href(&format!("/projects/{}", project.name))>{project.name.clone()}</a>
                {project.role.filter(|_| CurrentUser::get().has_accounts()).map(|role| view! { <span class="tag">{role.as_str()}</span> })}
                <span class="actions"><a href=href(&format!("/?project={}", project.name))>"Captures"</a></span>
            </li>
        }
    };
    let list = Remote::new(|| api::get::<List<Project>>("/projects")).show(move |list| {
        if list.items.is_empty() {
            note("You are in no project yet. Ask an admin to add you to one.")
        } else {
            view! { <ul class="entries">{list.items.into_iter().map(entry).collect_view()}</ul> }.into_any()
        }
    });
    view! {
        <TopBar/>
        <main class="page settings">
            <h1>"Projects"</h1>
            {list}
            <form class="toolbar" class:absent=move || !CurrentUser::get().is_admin() on:submit=submit>
                <input required aria-label="Name of the project" placeholder="Name" bind:value=name/>
                <button class="primary">"Make project"</button>
            </form>
            {mutation.failure()}
        </main>
    }
}
