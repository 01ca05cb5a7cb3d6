//! The projects, and one project's people, tokens and retention.

use crate::features::session::CurrentUser;
use crate::features::top_bar::TopBar;
use crate::features::{audit, tokens};
use crate::router::{Router, href};
use crate::widgets::{Mutation, Remote, note, on_submit, options, select};
use crate::{api, browser};
use leptos::prelude::*;
use tracedock_shared::api::{List, Project};
use tracedock_shared::team::{Member, NewProject, Retention, Role};

const ROLES: [(&str, &str); 3] = [("viewer", "Viewer"), ("member", "Member"), ("admin", "Admin")];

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

fn people(path: StoredValue<String>, is_admin: bool) -> AnyView {
    let mutation = Mutation::new();
    let name = RwSignal::new(String::new());
    let role = RwSignal::new("member".to_owned());
    let members = Remote::new(move || {
        mutation.track();
        async move { api::get::<List<Member>>(&format!("{}/members", path.get_value())).await }
    });
    let path_of = move |name: &str| format!("{}/members/{}", path.get_value(), api::encoded(name.trim()));
    let set_role = move |of: String, role: &str| {
        let path = path_of(&of);
        let body = api::json(&Member { name: of, role: Role::named(role).unwrap_or(Role::Viewer) });
        mutation.run(async move { api::put::<Member>(&path, body).await }, move |_| name.set(String::new()));
    };
    let entry = move |member: Member| {
        let name = StoredValue::new(member.name);
        let role = member.role.as_str();
        let remove =
            move |_| mutation.run(async move { api::delete(&path_of(&name.get_value())).await }, drop);
        let tools = if is_admin {
            (
                select("Role", options(&ROLES), Signal::stored(role.to_owned()), move |role| {
                    set_role(name.get_value(), &role)
                }),
                view! { <button on:click=remove>"Remove"</button> },
            )
                .into_any()
        } else {
            view! { <span class="tag">{role}</span> }.into_any()
        };
        view! { <li><strong>{name.get_value()}</strong><span class="actions">{tools}</span></li> }
    };
    view! {
        <section>
            <h2>"People"</h2>
            {note("Viewers read and download. Members also upload, comment, share and delete. Admins also manage the project, as the installation's admins do.")}
            {members.show(move |list| view! { <ul class="entries">{list.items.into_iter().map(entry).collect_view()}</ul> }.into_any())}
            <form class="toolbar" class:absent=!is_admin on:submit=on_submit(move || set_role(name.get(), &role.get()))>
                <input required aria-label="Account to add" placeholder="An account's name" bind:value=name/>
                {select("Role to give", options(&ROLES), role.into(), move |value| role.set(value))}
                <button>"Add"</button>
            </form>
            {mutation.failure()}
        </section>
    }
    .into_any()
}

fn retention(path: StoredValue<String>, project: &Project) -> AnyView {
    let mutation = Mutation::new();
    let saved = RwSignal::new(project.retention_days);
    let days = RwSignal::new(project.retention_days.map(|days| days.to_string()).unwrap_or_default());
    let submit = on_submit(move || {
        let body = api::json(&Retention { days: days.get().parse().ok() });
        mutation.run(
            async move { api::put::<Project>(&format!("{}/retention", path.get_value()), body).await },
            move |project| saved.set(project.retention_days),
        );
    });
    let state = move || match saved.get() {
        None => "Captures are kept for ever.".to_owned(),
        Some(days) => format!(
            "Captures are deleted after {}, unless they are starred, a baseline, or have comments.",
            tracedock_shared::units::counted(days.into(), "day")
        ),
    };
    view! {
        <section>
            <h2>"Retention"</h2>
            <p role="status">{state}</p>
            <form class="toolbar" class:absent={project.role != Some(Role::Admin)} on:submit=submit>
                <label>"Days, or empty for ever "<input type="number" min="1" max="65535" bind:value=days/></label>
                <button>"Save"</button>
            </form>
            {mutation.failure()}
        </section>
    }
    .into_any()
}

#[component]
pub fn ProjectPage(name: String) -> impl IntoView {
    browser::set_title(&name);
    let content = Remote::new(|| api::get::<List<Project>>("/projects")).show(move |list| {
        let Some(project) = list.items.into_iter().find(|project| project.name == name) else {
            return note("There is no such project, or you are not in it.");
        };
        let path = StoredValue::new(format!("/projects/{name}"));
let is_admin = project.role == Some(Role::Admin);
let has_accounts = CurrentUser::get().has_accounts();
        view! {
            <div class="toolbar">
                <h1>{name.clone()}</h1>
                <span class="actions"><a href=href(&format!("/?project={name}"))>"Captures"</a><a href=href(&format!("/rules?project={name}"))>"Its rules"</a></span>
            </div>
            {has_accounts.then(|| (people(path, is_admin), tokens::section(Some(name.clone()))))}
            {retention(path, &project)}
            {is_admin.then(|| audit::section(format!("{}/audit", path.get_value())))}
        }
        .into_any()
    });
    view! { <TopBar/><main class="page settings">{content}</main> }
}
