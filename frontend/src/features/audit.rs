//! The audit log, a page at a time.

use crate::widgets::Remote;
use crate::{api, browser};
use leptos::prelude::*;
use tracedock_shared::team::{AuditEntry, AuditLog};

fn row(entry: AuditEntry) -> AnyView {
    let cells = [
        browser::local_time(entry.created_at),
        entry.actor,
        entry.action,
        entry.project.unwrap_or_default(),
        entry.target.unwrap_or_default(),
        entry.address,
    ];
    view! { <tr>{cells.into_iter().map(|cell| view! { <td>{cell}</td> }).collect_view()}</tr> }.into_any()
}

/// `path` is the log's, in the API.
pub fn section(path: String) -> AnyView {
    let cursor = RwSignal::new(None::<String>);
    let log = Remote::new(move || {
        let path =
            cursor.get().map_or(path.clone(), |cursor| format!("{path}?cursor={}", api::encoded(&cursor)));
        async move { api::get::<AuditLog>(&path).await }
    });
    let table = log.show(move |log| {
        let headings = ["When", "Who", "What", "Project", "Target", "From"].map(|title| view! { <th scope="col">{title}</th> });
        view! {
            <table class="rows" aria-label="Audit log"><thead><tr>{headings}</tr></thead><tbody>{log.items.into_iter().map(row).collect_view()}</tbody></table>
            <p class="toolbar table-tools">
                <button on:click=move |_| cursor.set(None)>"Show the newest"</button>
                {log.next.map(|next| view! { <button on:click=move |_| cursor.set(Some(next.clone()))>"Older"</button> })}
            </p>
        }
        .into_any()
    });
    view! { <section><h2>"Audit log"</h2>{table}</section> }.into_any()
}
