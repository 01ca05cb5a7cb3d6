//! Makes, lists and revokes tokens.

use crate::router::href;
use crate::widgets::{Mutation, Remote, note, on_submit, options, secret, select};
use crate::{api, browser};
use leptos::prelude::*;
use tracedock_shared::api::List;
use tracedock_shared::team::{NewToken, Token, TokenScope};

const SCOPES: [(&str, &str); 4] =
    [("upload", "Upload only"), ("read", "Read"), ("write", "Read and write"), ("admin", "Admin")];
const LIFETIMES: [(&str, &str); 4] =
    [("365", "For a year"), ("90", "For 90 days"), ("30", "For 30 days"), ("", "For ever")];

fn entry(token: Token, mutation: Mutation) -> AnyView {
    let path = StoredValue::new(format!("/tokens/{}", token.id));
    let prompt = format!("Revoke {}? Whatever uses it stops working.", token.name);
    let revoke = move |_| {
        if browser::confirm(&prompt) {
            mutation.run(async move { api::delete(&path.get_value()).await }, drop);
        }
    };
    let facts = [
        format!("{}'s", token.account),
        token.project.unwrap_or_else(|| "all projects".to_owned()),
        token
            .used_at
            .map_or("never used".to_owned(), |time| format!("last used {}", browser::local_time(time))),
        token
            .expires_at
            .map_or("never expires".to_owned(), |time| format!("until {}", browser::local_time(time))),
    ];
    view! {
        <li>
            <strong>{token.name.clone()}</strong>
            <span class="tag">{token.scope.as_str()}</span>
            {note(facts.join(" · "))}
            <span class="actions"><button aria-label=format!("Revoke {}", token.name) on:click=revoke>"Revoke"</button></span>
        </li>
    }
    .into_any()
}

/// The tokens of one project or, without one, all tokens that the user may see.
pub fn section(project: Option<String>) -> AnyView {
    let project = StoredValue::new(project);
    let mutation = Mutation::new();
    let made = RwSignal::new(None::<Token>);
    let first_scope = if project.read_value().is_some() { "upload" } else { "read" };
    let name = RwSignal::new(String::new());
    let scope = RwSignal::new(first_scope.to_owned());
    let days = RwSignal::new("365".to_owned());
    let tokens = Remote::new(move || {
        mutation.track();
        api::get::<List<Token>>("/tokens")
    });
    let submit = on_submit(move || {
        let scope = TokenScope::named(&scope.get()).unwrap_or(TokenScope::Read);
        let body = api::json(&NewToken {
            name: name.get(),
            scope,
            project: project.get_value(),
            days: days.get().parse().ok(),
        });
        mutation.run(api::post("/tokens", body), move |token| {
            made.set(Some(token));
            name.set(String::new());
        });
    });
    let list = tokens.show(move |list| {
        let shown = list
            .items
            .into_iter()
            .filter(|token| project.read_value().is_none() || token.project == project.get_value());
        view! { <ul class="entries">{shown.map(|token| entry(token, mutation)).collect_view()}</ul> }
            .into_any()
    });
    let made = move || {
        let token = made.get()?;
        let server = location().origin().unwrap_or_default() + &href("");
        let command = (token.scope != TokenScope::Read)
            .then(|| view! { <pre>{format!("tracedock upload trace.json --server {server}")}</pre> });
        Some((
            secret(
                "New token",
                token.secret?,
                "It is shown only now. Keep it as the secret TRACEDOCK_TOKEN of your pipeline.".to_owned(),
            ),
            command,
        ))
    };
    let reach = if project.read_value().is_some() { "this project" } else { "all your projects" };
    view! {
        <section>
            <h2>"Tokens"</h2>
            {note(format!("A token made here lets a script act for you in {reach}, with no more rights than you have at the time."))}
            {list}
            <form class="toolbar" on:submit=submit>
                <input required aria-label="Name of the token" placeholder="Where it is used" bind:value=name/>
                {select("Scope", options(&SCOPES), scope.into(), move |value| scope.set(value))}
                {select("Lifetime", options(&LIFETIMES), days.into(), move |value| days.set(value))}
                <button>"Make token"</button>
            </form>
            {mutation.failure()}
            {made}
        </section>
    }
    .into_any()
}
