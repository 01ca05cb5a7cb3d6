//! Says what will stop for good before someone's access is ended.

use crate::api;
use crate::widgets::{Dialog, Remote, note};
use leptos::prelude::*;
use tracedock_shared::team::Revocation;
use tracedock_shared::units::counted;

/// An end of someone's access, which waits for a confirmation.
#[derive(Clone)]
pub struct Departure {
    /// Such as `Disable dev`. It is the question, and the button's text.
    pub action: String,
    /// The route that says what would stop.
    pub preview: String,
    /// What does not change.
    pub kept: &'static str,
    pub confirm: Callback<()>,
}

fn consequences(revocation: Revocation) -> AnyView {
    let mut stopped = Vec::new();
    for (count, noun) in [
        (revocation.sessions, "session"),
        (revocation.share_links, "share link"),
        (revocation.password_links, "password link"),
    ] {
        if count > 0 {
            stopped.push(counted(count, noun));
        }
    }
    stopped.extend(revocation.tokens.iter().map(|name| format!("The token “{name}”")));
    let lead = if stopped.is_empty() {
        "No session, token or link of theirs stops."
    } else {
        "These stop for good, even if the person comes back:"
    };
    let seen = revocation.project_tokens.iter().map(|name| {
        note(format!("They made the project token “{name}”, which keeps working. Replace it if they may still have its secret."))
    });
    view! {
        <p>{lead}</p>
        <ul class="consequences">{stopped.into_iter().map(|item| view! { <li>{item}</li> }).collect_view()}</ul>
        {seen.collect_view()}
    }
    .into_any()
}

pub fn dialog(pending: RwSignal<Option<Departure>>) -> impl IntoView {
    move || {
        let Departure { action, preview, kept, confirm } = pending.get()?;
        let revocation = Remote::new(move || {
            let path = preview.clone();
            async move { api::get::<Revocation>(&path).await }
        });
        let close = Callback::new(move |()| pending.set(None));
        let go_ahead = move |_| {
            confirm.run(());
            close.run(());
        };
        Some(view! {
            <Dialog title="End access" on_close=close>
                <h2>{format!("{action}?")}</h2>
                {revocation.show(consequences)}
                {note(kept)}
                <p class="toolbar">
                    <button on:click=move |_| close.run(())>"Cancel"</button>
                    <button class="primary" disabled=move || revocation.with(|_| ()).is_none() on:click=go_ahead>{action.clone()}</button>
                </p>
            </Dialog>
        })
    }
}
