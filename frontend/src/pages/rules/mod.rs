//! The rule packs: a list, and beside it one pack's editor.

mod code;
mod editor;
mod packs;
mod trial;

use crate::features::top_bar::TopBar;
use crate::router::{Router, href};
use crate::widgets::{Remote, error_text};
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
    let project =
        Memo::new(move |_| router.parameter("project").unwrap_or_else(|| DEFAULT_PROJECT.to_owned()));
    let list = Remote::new(move || {
        let path = format!("/packs?project={}", api::encoded(&project.get()));
        async move { api::get(&path).await }
    });
    let packs = Packs { list, project, failure: RwSignal::new(None) };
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
                <div class="toolbar">
                    <a class="button primary" href=move || href(&packs.address("/rules?new"))>"New pack"</a>
                    <label class="button">"Import"<input type="file" class="visually-hidden" accept=".toml,.json" on:change=import/></label>
                </div>
                <ProjectPicker project/>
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

#[component]
fn ProjectPicker(project: Memo<String>) -> impl IntoView {
    let router = Router::get();
    let projects = Remote::new(|| api::get::<List<Project>>("/projects"));
    let option = move |Project { name, .. }| view! { <option prop:selected=name == project.get()>{name.clone()}</option> };
    view! {
        <label class="note">
            "Ticked packs run, where they apply, on new captures of the project "
            <select on:change=move |change| router.navigate(&format!("{}?project={}", untrack(|| router.path()), api::encoded(&event_target_value(&change))))>
                {move || projects.get().map(|list| list.items.into_iter().map(option).collect_view())}
            </select>
        </label>
    }
}

fn stored(name: String, version: Option<String>, packs: Packs) -> AnyView {
    let path = format!(
        "/packs/{name}{}",
        version.map_or(String::new(), |version| format!("?version={}", api::encoded(&version)))
    );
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
