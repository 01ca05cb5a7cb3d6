use super::message::error_text;
use crate::api;
use leptos::{prelude::*, task::spawn_local};

/// Runs the requests by which a part of a page changes things, and shows why the last one failed.
#[derive(Clone, Copy)]
pub struct Mutation {
    failure: RwSignal<Option<String>>,
    pub is_running: RwSignal<bool>,
    done: Trigger,
}

impl Mutation {
    pub fn new() -> Self {
        Self { failure: RwSignal::new(None), is_running: RwSignal::new(false), done: Trigger::new() }
    }

    /// A `Remote` that calls this reloads after each change.
    pub fn track(self) {
        self.done.track();
    }

    pub fn run<T>(
        self,
        request: impl Future<Output = api::Result<T>> + 'static,
        then: impl FnOnce(T) + 'static,
    ) {
        self.is_running.set(true);
        spawn_local(async move {
            let response = request.await;
            // The page may have been left meanwhile.
            if self.is_running.try_set(false).is_none() {
                self.failure.set(response.as_ref().err().map(|problem| problem.detail.clone()));
                self.done.notify();
                if let Ok(reply) = response {
                    then(reply);
                }
            }
        });
    }

    pub fn failure(self) -> impl IntoView {
        move || self.failure.get().map(error_text)
    }
}
