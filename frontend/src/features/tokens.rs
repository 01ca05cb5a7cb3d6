//! Makes, lists and revokes tokens.

use crate::router::href;
use crate::widgets::{Mutation, Remote, note, on_submit, options, secret, select};
use crate::{api, browser};
use leptos::prelude::*;
use tracedock_shared::api::{List, Project};
use tracedock_shared::team::{NewToken, Role, Token, TokenScope};

const SCOPES: [(&str, &str); 4] =
    [("upload", "Upload only"), ("read", "Read"), ("write", "Read and write"), ("admin", "Admin")];
const LIFETIMES: [(&str, &str); 4] =
    [("365", "For a year"), ("90", "For 90 days"), ("30", "For 30 days"), ("", "For ever")];

fn entry(token: Token, mutation: Mutation) -> AnyView {
    let path = StoredValue::new(format!("/tokens/{}", token.id));
    let prompt = format!("Revoke {}? Whatever uses it stops working.", token.name);
    let revoke = move |_| {
        if browser::confirm(&prompt) {
            mutation.run_for(&path.get_value(), async move { api::delete(&path.get_value()).await }, drop);
        }
    };
    let is_expired = token.expires_at.is_some_and(|time| time as f64 <= browser::now_ms());
    let owner = match (token.belongs_to_project, token.account.as_str()) {
        (true, "") => "the project's, made by an account that is now deleted".to_owned(),
        (true, maker) => format!("the project's, made by {maker}"),
        (false, owner) => format!("{owner}'s"),
    };
    let reach = match token.project {
        Some(project) => project,
        None if token.lost_projects.is_empty() => "all projects".to_owned(),
        None => {
            format!("all projects but {}, which its owner has left since", token.lost_projects.join(", "))
        }
    };
    let facts = [
        owner,
        reach,
        token
            .used_at
            .map_or("never used".to_owned(), |time| format!("last used {}", browser::local_time(time))),
        token.expires_at.map_or("never expires".to_owned(), |time| {
            format!("{} {}", if is_expired { "expired" } else { "until" }, browser::local_time(time))
        }),
    ];
    view! {
        <li class:expired=is_expired>
            <strong>{token.name.clone()}</strong>
            <span class="tag">{token.scope.as_str()}</span>
            {note(facts.join(" · "))}
            <span class="actions"><button aria-label=format!("Revoke {}", token.name) on:click=revoke>"Revoke"</button></span>
        </li>
    }
    .into_any()
}

const OWNERS: [(&str, &str); 2] = [("project", "The project's"), ("me", "My own")];

/// The tokens of one project or, without one, all tokens that the user may see.
pub fn section(project: Option<&Project>) -> AnyView {
    let is_admin = project.is_some_and(|project| project.role == Some(Role::Admin));
    // A token for all projects has, in each, no more than its owner's role there.
    let role = project.map_or(Some(Role::Admin), |project| project.role);
    let project = project.map(|project| project.name.clone());
    let owner = RwSignal::new(if is_admin { "project" } else { "me" }.to_owned());
    let belongs_to_project = move || owner.get() == "project";
    let project = StoredValue::new(project);
    let mutation = Mutation::new();
    let made = RwSignal::new(None::<Token>);
    let first_scope =
        if project.read_value().is_some() && role >= Some(Role::Member) { "upload" } else { "read" };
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
            belongs_to_project: belongs_to_project(),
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
    let for_admins =
        if is_admin { " The project's token is for a pipeline, and outlives whoever made it." } else { "" };
    let set_owner = move |value: String| {
        owner.set(value);
        if belongs_to_project() && scope.get() == "admin" {
            scope.set("upload".to_owned());
        }
    };
    let scopes = move || {
        let mut offered = options(&SCOPES);
        offered.retain(|(scope, _)| {
            let needed = TokenScope::named(scope).and_then(TokenScope::highest_role).unwrap_or(Role::Member);
            role >= Some(needed) && (needed != Role::Admin || !belongs_to_project())
        });
        select("Scope", offered, scope.into(), move |value| scope.set(value))
    };
    let reach = if project.read_value().is_some() { "this project" } else { "all your projects" };
    view! {
        <section>
            <h2>"Tokens"</h2>
            {note(format!("Your own token lets a script act for you in {reach}. It has no more rights than you have at the time, and stops when you leave.{for_admins}"))}
            {list}
            <form class="toolbar" on:submit=submit>
                <input required aria-label="Name of the token" placeholder="Where it is used" bind:value=name/>
                {is_admin.then(|| select("Owner", options(&OWNERS), owner.into(), set_owner))}
                {scopes}
                {select("Lifetime", options(&LIFETIMES), days.into(), move |value| days.set(value))}
                <button disabled=mutation.is_running>"Make token"</button>
            </form>
            {mutation.floating_failure()}
            {made}
        </section>
    }
    .into_any()
}
