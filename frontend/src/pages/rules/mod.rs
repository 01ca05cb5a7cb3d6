//! The rule packs: a list, and beside it one pack's editor.

mod code;
mod editor;
mod packs;
mod trial;

use crate::features::top_bar::TopBar;
use crate::router::{Router, href};
use crate::widgets::{Remote, error_text, note, select};
use crate::{api, browser};
use editor::{Draft, Editor};
use leptos::{prelude::*, task::spawn_local};
use packs::Packs;
use tracedock_shared::api::{DEFAULT_PROJECT, List, PackDetails, PackInfo, Project};

const EXAMPLE_SQL: &str = "SELECT id AS slice_id, name, dur FROM slice WHERE kind = 'kernel' AND dur > 5e6";

fn new_pack(sql: Option<String>) -> Draft {
    let needs = if sql.is_some() { "" } else { "needs = \"SELECT 1 FROM slice WHERE kind = 'kernel'\"\n" };
    let sql =
        sql.as_deref().unwrap_or(EXAMPLE_SQL).trim().replace('\\', "\\\\").replace("\"\"\"", "\"\"\\\"");
    let message = if sql.contains("name") && sql.contains("dur") {
        "{name} took {dur}."
    } else {
        "This row should not exist."
    };
    let text = format!(
        "name = \"my-rules\"\ndescription = \"What these rules check.\"\n\n\
         # Each row that the query gives is a violation. Its slice_id, track_id, ts or sample becomes a link.\n\
         [[rule]]\nid = \"first-rule\"\nseverity = \"error\"\n{needs}violations = \"\"\"\n{sql}\n\"\"\"\n\
         message = \"{message}\"\nremedy = \"What to try.\"\n"
    );
    Draft { text, file_name: String::new(), stored: None }
}

#[component]
pub fn RulesPage(name: Option<String>) -> impl IntoView {
    browser::set_title(name.as_deref().unwrap_or("Rules"));
    let router = Router::get();
    let name = StoredValue::new(name);
    let imported = RwSignal::new(None);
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
    let list = Remote::new(move || {
        let path = format!("/packs?project={}", api::encoded(&project.get()));
        async move { api::get(&path).await }
    });
    let packs = Packs { list, project, role, failure: RwSignal::new(None) };
    let import = move |change| {
        let Some(file) = browser::take_files(&change).pop() else { return };
        spawn_local(async move {
            let text = file.text().await.ok().and_then(|text| text.as_string()).unwrap_or_default();
            imported.try_set(Some(Draft { text, file_name: file.name(), stored: None }));
        });
    };
    let query = Memo::new(move |_| router.query());
    Effect::watch(move || query.get(), move |_, _, _| imported.set(None), false);
    let main = move || {
        query.track();
        if projects.with(|_| ()).is_none() {
            return ().into_any();
        }
        let parameter = |key: &str| untrack(|| router.parameter(key));
        match (imported.get(), name.get_value()) {
            (Some(draft), _) => view! { <Editor draft packs/> }.into_any(),
            (None, Some(name)) => stored(name, parameter("version"), packs),
            (None, None) if parameter("new").is_some() => {
                view! { <Editor draft=new_pack(parameter("sql")) packs/> }.into_any()
            }
            (None, None) => overview(packs),
        }
    };
    view! {
        <TopBar/>
        <main class="page wide rules">
            <aside aria-label="Packs">
                <h1>"Rules"</h1>
                <div class="toolbar" class:absent=move || !packs.may_manage()>
                    <a class="button primary" href=move || href(&packs.address("/rules?new"))>"New pack"</a>
                    <label class="button">"Import"<input type="file" class="visually-hidden" accept=".toml,.json" on:change=import/></label>
                </div>
                {projects.show(move |list| project_picker(list.items, project, router))}
                {move || packs.failure.get().map(error_text)}
                {list.show(move |list| {
                    let entry = |pack: PackInfo| packs.entry(pack.clone(), name.get_value() == Some(pack.name));
                    view! { <ul class="packs">{list.items.into_iter().map(entry).collect_view()}</ul> }.into_any()
                })}
            </aside>
            <section>{main}</section>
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

fn stored(name: String, version: Option<String>, packs: Packs) -> AnyView {
    let version = api::encoded(&version.unwrap_or_default());
    let path = format!("/packs/{name}?version={version}&project={}", api::encoded(&packs.project.get()));
    let pack = Remote::new(move || {
        let path = path.clone();
        async move { api::get::<PackDetails>(&path).await }
    });
    pack.show(move |pack| view! { <Editor draft=Draft { text: pack.text.clone(), file_name: pack.info.name.clone(), stored: Some(pack) } packs/> }.into_any())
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
