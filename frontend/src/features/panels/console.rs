//! SQL over the capture, with the schema beside it.

use super::results::ResultTable;
use crate::features::viewer::{Viewer, result_track};
use crate::router::href;
use crate::widgets::{Draft, Mutation, Remote, note};
use crate::{api, browser};
use leptos::prelude::*;
use tracedock_shared::api::List;
use tracedock_shared::query::{QueryRequest, QueryResult, TableInfo};
use tracedock_shared::team::Role;
use web_sys::KeyboardEvent;

const SHOWN_ROWS: usize = 1000;
const SLICE_EXAMPLE: &str = "SELECT id AS slice_id, name, ts, dur FROM slice ORDER BY dur DESC LIMIT 20";
const MEASUREMENT_EXAMPLE: &str =
    "SELECT sample, sample_name, counter, value, unit FROM measurement LIMIT 100";

#[component]
pub fn Console(viewer: Viewer) -> impl IntoView {
    let last_run = viewer.memo(|view| view.sql.clone());
    let mutation = Mutation::new();
    let example = if viewer.has_timeline() { SLICE_EXAMPLE } else { MEASUREMENT_EXAMPLE };
    // A draft belongs to the statement that it was made from, so that a link to another one shows that one.
    let key = move || format!("SQL in {} after {}", viewer.id(), last_run.get());
    let shown =
        move || Some(last_run.get()).filter(|sql| !sql.is_empty()).unwrap_or_else(|| example.to_owned());
    let typed = untrack(|| Draft::new(key(), shown()));
    let draft = typed.text;
    Effect::watch(
        move || (key(), shown()),
        move |(key, shown), _, _| typed.open(key.clone(), shown.clone(), 0),
        false,
    );
    let send = move |request: QueryRequest| {
        let path = format!("/captures/{}/query", viewer.id());
        async move { api::post::<QueryResult>(&path, api::json(&request)).await }
    };
    let response = Remote::new(move || {
        let request = Some(last_run.get())
            .filter(|sql| !sql.is_empty())
            .map(|sql| send(QueryRequest { sql, limit: Some(SHOWN_ROWS), places: true }));
        async move { if let Some(request) = request { request.await.map(Some) } else { Ok(None) } }
    });
    let run = move || {
        let sql = draft.get_untracked();
        mutation.problem.set(None);
        typed.set_saved(sql.clone(), 0);
        viewer.view.update(|view| view.sql = sql);
        response.reload();
    };
    let download = move |_| {
        let request = send(QueryRequest { sql: draft.get_untracked(), ..QueryRequest::default() });
        mutation.run_for("download", request, |result| _ = browser::download("query.csv", &result.to_csv()));
    };
    let pin = move |_| {
        let id = viewer.id();
        let sql = draft.get_untracked();
        let request = async move {
            result_track(&id, sql.clone()).await?;
            viewer
                .view
                .try_update(|view| (!view.tracks.sql.contains(&sql)).then(|| view.tracks.sql.push(sql)));
            Ok(())
        };
        mutation.run(request, drop);
    };
    let on_key = move |key: KeyboardEvent| {
        if key.key() == "Enter" && (key.ctrl_key() || key.meta_key()) {
            key.prevent_default();
            run();
        }
    };
    view! {
        <div class="console">
            <div class="console-main">
                <textarea aria-label="SQL" rows="2" spellcheck="false" bind:value=draft on:keydown=on_key/>
                <div class="toolbar">
                    <button class="primary" title="Ctrl+Enter" on:click=move |_| run()>"Run"</button>
                    <button on:click=download>"Download CSV"</button>
                    {viewer.has_timeline().then(|| view! { <button title="Needs ts or slice_id; may have dur and name, or value" on:click=pin>"Pin as track"</button> })}
                    <a class="button" class:absent=!viewer.has_role(Role::Admin) href=move || href(&format!("/rules?new&project={}&capture={}&sql={}", viewer.capture.with(|capture| capture.project.clone()).unwrap_or_default(), viewer.id(), api::encoded(&draft.get())))>"Save as rule"</a>
                    <span class="note" role="status">{move || response.is_loading.get().then_some("Running…")}</span>
                </div>
                {mutation.failure()}
                {response.show(move |result| match result {
                    Some(result) => view! { <ResultTable viewer result/> }.into_any(),
                    None => note("Rows with a slice_id, track_id, ts or sample column link to their place in the capture."),
                })}
            </div>
            <Schema/>
        </div>
    }
}

#[component]
fn Schema() -> impl IntoView {
    let table = |table: TableInfo| {
        view! {
            <details>
                <summary><code>{table.name}</code></summary>
                <p class="note">{table.description}</p>
                <p><code>{table.columns.join(", ")}</code></p>
            </details>
        }
    };
    let tables = Remote::new(|| api::get::<List<TableInfo>>("/schema"));
    view! {
        <aside class="schema optional" aria-label="Tables">
            <h3>"Tables"</h3>
            {tables.show(move |list| list.items.into_iter().map(table).collect_view().into_any())}
        </aside>
    }
}
