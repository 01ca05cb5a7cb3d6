//! The audit log, a page at a time.

use crate::router::href;
use crate::widgets::{Remote, note};
use crate::{api, browser};
use leptos::prelude::*;
use tracedock_shared::team::{AuditEntry, AuditLog};

fn target(entry: &AuditEntry) -> AnyView {
    let target = entry.target.clone().unwrap_or_default();
    let Some(name) = entry.capture_name.clone() else { return target.into_any() };
    let (id, detail) = target.split_at(target.find(':').unwrap_or(target.len()));
    let name = if name.is_empty() { id.to_owned() } else { name };
    view! { <a href=href(&format!("/c/{id}"))>{name}</a>{detail.to_owned()} }.into_any()
}

fn row(entry: AuditEntry) -> AnyView {
    let target = target(&entry);
    view! {
        <tr>
            <td>{browser::local_time(entry.created_at)}</td>
            <td>{entry.actor}</td>
            <td>{entry.action}</td>
            <td>{entry.project}</td>
            <td>{target}</td>
            <td>{entry.address}</td>
        </tr>
    }
    .into_any()
}

/// `path` is the log's, in the API.
pub fn section(path: String) -> AnyView {
    let cursor = RwSignal::new(String::new());
    let words = RwSignal::new(String::new());
    let actor = RwSignal::new(String::new());
    let log = Remote::new(move || {
        let [cursor, words, actor] = [cursor, words, actor].map(|field| api::encoded(field.get().trim()));
        let path = format!("{path}?cursor={cursor}&q={words}&actor={actor}");
        async move { api::get::<AuditLog>(&path).await }
    });
    let filter = move |label: &'static str, placeholder: &'static str, field: RwSignal<String>| {
        let change = move |input| {
            cursor.set(String::new());
            field.set(event_target_value(&input));
        };
        view! { <input type="search" aria-label=label placeholder=placeholder on:input=change/> }
    };
    let show_newest = move |_| {
        cursor.set(String::new());
        log.reload();
    };
    let table = log.show_fading(move |log| {
        if log.items.is_empty() {
            return note("No entry matches.");
        }
        let headings = ["When", "Who", "What", "Project", "Target", "From"].map(|title| view! { <th scope="col">{title}</th> });
        view! {
            <table class="rows audit" aria-label="Audit log"><thead><tr>{headings}</tr></thead><tbody>{log.items.into_iter().map(row).collect_view()}</tbody></table>
            <p class="toolbar table-tools">
                <button on:click=show_newest>"Show the newest"</button>
                {log.next.map(|next| view! { <button on:click=move |_| cursor.set(next.clone())>"Older"</button> })}
            </p>
        }
        .into_any()
    });
    view! {
        <section>
            <h2>"Audit log"</h2>
            <div class="toolbar" role="search" aria-label="Filters of the log">
                {filter("Search the log", "Action, capture, address", words)}
                {filter("Only this account", "Account", actor)}
            </div>
            {table}
        </section>
    }
    .into_any()
}
