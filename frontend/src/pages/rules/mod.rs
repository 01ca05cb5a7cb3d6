//! The rule packs: a list, and beside it one pack's editor.

mod code;
mod editor;
mod management;
mod packs;
mod template;
mod trial;

use crate::features::top_bar::TopBar;
use crate::router::{Router, href};
use crate::widgets::{Mutation, Remote, note, select};
use crate::{api, browser};
use editor::editor;
use leptos::prelude::*;
use packs::Packs;
use tracedock_shared::api::{DEFAULT_PROJECT, List, PackDetails, PackInfo, Project};

#[component]
pub fn RulesPage(name: Option<String>) -> impl IntoView {
    browser::set_title(name.as_deref().unwrap_or("Rules"));
    let router = Router::get();
    let name = StoredValue::new(name);
    let projects = Remote::new(|| api::get::<List<Project>>("/projects"));
    let project = Memo::new(move |_| {
        let fallback = || {
            projects.with(|list| {
                list.items.iter().min_by_key(|own| own.name != DEFAULT_PROJECT).map(|own| own.name.clone())
            })?
        };
        router.parameter("project").or_else(fallback).unwrap_or_default()
    });
    let role = Memo::new(move |_| {
        projects.with(|list| list.items.iter().find(|own| own.name == project.get())?.role)?
    });
    let mutation = Mutation::new();
    let list = Remote::new(move || {
        mutation.track();
        let path = format!("/packs?project={}", api::encoded(&project.get()));
        async move { api::get(&path).await }
    });
    let packs = Packs { list, project, role, mutation, opened: Trigger::new() };
    let import = move |change| {
        let Some(file) = browser::take_files(&change).pop() else { return };
        let name = file.name();
        let read = async move {
            file.text().await.map_err(|_| api::problem(format!("{} cannot be read.", file.name())))
        };
        mutation.run(read, move |text| {
            packs.open_as_new(
                router,
                name.strip_suffix(".json").unwrap_or(&name),
                &text.as_string().unwrap_or_default(),
            );
        });
    };
    let query = Memo::new(move |_| router.query());
    let is_loaded = Memo::new(move |was_loaded| {
        was_loaded == Some(&true) || projects.with(|_| ()).is_some() && list.with(|_| ()).is_some()
    });
    let drafts = move || {
        query.track();
        project.track();
        list.is_loading.track();
        packs.drafts()
    };
    let main = move || {
        query.track();
        packs.opened.track();
        if !is_loaded.get() {
            return ().into_any();
        }
        untrack(|| match name.get_value() {
            Some(name) => stored(name, router.parameter("version").unwrap_or_default(), packs),
            None if router.parameter("new").is_some() => new_pack(router, packs),
            None => overview(packs),
        })
    };
    view! {
        <TopBar/>
        <main class="page wide rules" class:editing=move || name.read_value().is_some() || router.parameter("new").is_some()>
            <aside aria-label="Packs">
                <h1>"Rules"</h1>
                <div class="toolbar" class:absent=move || !packs.may_manage()>
                    <a class="button primary" href=move || href(&packs.address("/rules?new"))>"New pack"</a>
                    <label class="button">"Import"<input type="file" class="visually-hidden" accept=".toml,.json" on:change=import/></label>
                </div>
                {projects.show(move |list| project_picker(list.items, project, router))}
                {list.show(move |list| {
                    let entry = |pack: PackInfo| packs.entry(pack.clone(), name.get_value() == Some(pack.name));
                    view! { <ul class="packs">{list.items.into_iter().map(entry).collect_view()}</ul> }.into_any()
                })}
                {drafts}
            </aside>
            <section>{main}</section>
            {mutation.floating_failure()}
        </main>
    }
}

fn project_picker(projects: Vec<Project>, project: Memo<String>, router: Router) -> AnyView {
    let shown = project.get();
    if projects.is_empty() {
        return note("You are in no project, so these are the installation's packs.");
    }
    let is_known = projects.iter().any(|own| own.name == shown);
    let mut options: Vec<_> = projects.into_iter().map(|own| (own.name.clone(), own.name)).collect();
    if !is_known {
        options.insert(0, (shown.clone(), format!("{shown} (you are not in it)")));
    }
    // Another project may not have the pack that is open.
    let open = move |name: String| router.navigate(&format!("/rules?project={}", api::encoded(&name)));
    view! { <label class="note">"Ticked packs run, where they apply, on new captures of the project "{select("Project", options, project.into(), open)}</label> }.into_any()
}

fn new_pack(router: Router, packs: Packs) -> AnyView {
    let [name, sql, capture] = ["name", "sql", "capture"].map(|key| router.parameter(key));
    let key = match (&name, &sql) {
        (None, Some(sql)) => packs.key_of_new("sql", sql),
        _ => packs.key_of_new("name", name.as_deref().unwrap_or_default()),
    };
    let unused = packs.unused_name("my-rules");
    let text = Remote::new(move || {
        let (unused, sql, capture) = (unused.clone(), sql.clone(), capture.clone());
        async move { Ok(template::new_pack(&unused, sql, capture).await) }
    });
    text.show(move |text| {
        untrack(|| editor(packs, key.clone(), name.clone().unwrap_or_default(), text, None))
    })
}

/// `version` is empty for the latest.
fn stored(name: String, version: String, packs: Packs) -> AnyView {
    let path = format!(
        "/packs/{name}?version={}&project={}",
        api::encoded(&version),
        api::encoded(&packs.project.get())
    );
    let key = path.clone();
    let pack = Remote::new(move || {
        let path = path.clone();
        async move { api::get::<PackDetails>(&path).await }
    });
    pack.show(move |pack| untrack(|| editor(packs, key.clone(), name.clone(), pack.text.clone(), Some(pack))))
}

fn overview(packs: Packs) -> AnyView {
    let row = move |pack: PackInfo| {
        view! { <tr><th scope="row"><a href=href(&packs.address(&format!("/rules/{}", pack.name)))>{pack.name.clone()}</a></th><td>{pack.description}</td></tr> }
    };
    view! {
        <h2>"What is checked"</h2>
        <p>"A pack is a TOML file of SQL rules, or a rule file of rocprofiler-systems. Each runs on the captures that it applies to."</p>
        <table class="facts">{move || packs.list.get().map(|list| list.items.into_iter().map(row).collect_view())}</table>
    }
    .into_any()
}
