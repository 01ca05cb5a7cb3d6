//! Has the server check a capture again, and tells its verdict from what another pack says.

use crate::api;
use crate::widgets::{Mutation, Offer, Remote, verdict_badge};
use leptos::prelude::*;
use tracedock_shared::api::{Capture, CheckRequest, PACK_UNAVAILABLE};

#[derive(Clone, Copy)]
pub struct Recheck {
    capture: Remote<Capture>,
    pub mutation: Mutation,
}

impl Recheck {
    pub fn new(capture: Remote<Capture>) -> Self {
        Self { capture, mutation: Mutation::new() }
    }

    /// `rules` replace the capture's packs, and an empty list stands for those that apply.
    pub fn run(self, rules: Option<Vec<String>>, then: impl FnOnce() + 'static) {
        let Some(path) = self.capture.with(|capture| format!("/captures/{}/check", capture.id)) else {
            return;
        };
        let body = api::json(&CheckRequest { rules });
        self.mutation.run(async move { api::post::<Capture>(&path, body).await }, move |_| {
            self.capture.reload();
            then();
        });
    }

    pub fn failure(self) -> AnyView {
        self.mutation.failure_with(move |code| match code {
            PACK_UNAVAILABLE => {
                vec![Offer::new("Check with the packs that apply", move || self.run(Some(Vec::new()), || ()))]
            }
            _ => Vec::new(),
        })
    }
}

/// Stands above any report but the capture's current one. `what` says which one that is.
pub fn not_the_verdict(capture: Remote<Capture>, what: String, show_verdict: impl Fn() + 'static) -> AnyView {
    view! {
        <div class="done preview">
            <span>{what}" The capture's verdict is "{move || capture.with(|capture| capture.verdict.map(verdict_badge))}</span>
            <button on:click=move |_| show_verdict()>"Show the verdict"</button>
        </div>
    }
    .into_any()
}
