//! Links for people who have no account.

use crate::widgets::{Dialog, Mutation, Remote, note, on_submit, options, secret, select};
use crate::{api, browser};
use leptos::prelude::*;
use tracedock_shared::api::{Capture, List};
use tracedock_shared::team::{NewShare, Share};

const LIFETIMES: [(&str, &str); 5] = [
    ("1", "For an hour"),
    ("24", "For a day"),
    ("168", "For a week"),
    ("720", "For 30 days"),
    ("8760", "For a year"),
];

fn dialog(path: StoredValue<String>, is_open: RwSignal<bool>) -> AnyView {
    let mutation = Mutation::new();
    let hours = RwSignal::new("168".to_owned());
    let allows_original = RwSignal::new(false);
    let made = RwSignal::new(None);
    let shares = Remote::new(move || {
        mutation.track();
        async move { api::get::<List<Share>>(&path.get_value()).await }
    });
    let submit = on_submit(move || {
        let body =
            api::json(&NewShare { hours: hours.get().parse().ok(), allows_original: allows_original.get() });
        let with_view = |url: String| url + &location().search().unwrap_or_default();
        mutation.run(async move { api::post::<Share>(&path.get_value(), body).await }, move |share| {
            made.set(share.url.map(with_view))
        });
    });
    let entry = move |share: Share| {
        let own = StoredValue::new(format!("{}/{}", path.get_value(), share.id));
        view! {
            <li>
                <span>{format!("Until {}", browser::local_time(share.expires_at))}</span>
                {share.allows_original.then(|| view! { <span class="tag">"with the original"</span> })}
                {share.account.map(|name| note(format!("by {name}")))}
                <span class="actions"><button on:click=move |_| mutation.run_for(&own.get_value(), async move { api::delete(&own.get_value()).await }, move |()| made.set(None))>"Revoke"</button></span>
            </li>
        }
    };
    view! {
        <Dialog title="Share" on_close=Callback::new(move |()| is_open.set(false))>
            <h2>"Share outside the project"</h2>
            {note("Anyone with the link can read this capture's events, report, labels and comments, without signing in. It opens at this view.")}
            <form class="toolbar" on:submit=submit>
                {select("Lifetime", options(&LIFETIMES), hours.into(), move |value| hours.set(value))}
                <label><input type="checkbox" bind:checked=allows_original/>" Allow downloading the original"</label>
                <button class="primary">"Make link"</button>
            </form>
            {mutation.failure()}
            {move || made.get().map(|url| secret("Share link", url, "It is shown only now.".to_owned()))}
            {shares.show(move |list| view! { <ul class="entries">{list.items.into_iter().map(entry).collect_view()}</ul> }.into_any())}
        </Dialog>
    }
    .into_any()
}

pub fn button(capture: &Capture) -> AnyView {
    let path = StoredValue::new(format!("/captures/{}/shares", capture.id));
    let is_open = RwSignal::new(false);
    view! { <button on:click=move |_| is_open.set(true)>"Share"</button>{move || is_open.get().then(|| dialog(path, is_open))} }.into_any()
}
