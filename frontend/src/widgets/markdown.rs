//! Copies a finding, a table or a chart as Markdown, for a pull request.

use crate::browser;
use gloo_timers::future::TimeoutFuture;
use leptos::{prelude::*, task::spawn_local};
use tracedock_shared::markdown::linked;

const CONFIRMATION_MS: u32 = 1500;

/// Ends a text with a link: to `address`, or else to the page as it is now.
pub fn with_link(text: &str, address: Option<String>) -> String {
    let address = address.or_else(|| location().href().ok());
    format!("{text}\n{}\n", linked("Open in tracedock", address.as_ref()))
}

pub fn copy_button(subject: &str, text: Callback<(), String>) -> AnyView {
    let is_copied = RwSignal::new(false);
    let copy = move |_| {
        let text = text.run(());
        spawn_local(async move {
            is_copied.try_set(browser::copy(&text).await);
            TimeoutFuture::new(CONFIRMATION_MS).await;
            is_copied.try_set(false);
        });
    };
    view! {
        <button class="copy" aria-label=format!("Copy {subject} as Markdown") title="Copy as Markdown, with a link" on:click=copy>
            {move || if is_copied.get() { "Copied" } else { "Markdown" }}
        </button>
    }
    .into_any()
}
