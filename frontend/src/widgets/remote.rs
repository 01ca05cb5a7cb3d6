use super::message::{alert, note};
use crate::{api, browser};
use leptos::prelude::*;

/// What the server last answered. It is asked again when a signal that the question reads changes.
pub struct Remote<T: 'static> {
    response: RwSignal<Option<api::Result<T>>>,
    pub is_loading: RwSignal<bool>,
    reloaded: Trigger,
}

impl<T> Clone for Remote<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Remote<T> {}

impl<T: Clone + PartialEq + Send + Sync> Remote<T> {
    pub fn new<F: Future<Output = api::Result<T>> + 'static>(fetch: impl Fn() -> F + 'static) -> Self {
        let remote =
            Self { response: RwSignal::new(None), is_loading: RwSignal::new(true), reloaded: Trigger::new() };
        Effect::new(move || {
            remote.reloaded.track();
            remote.is_loading.set(true);
            let request = fetch();
            browser::spawn(async move {
                let response = Some(request.await);
                remote
                    .response
                    .maybe_update(|known| *known != response && std::mem::replace(known, response) != *known);
                remote.is_loading.set(false);
            });
        });
        remote
    }

    pub fn reload(self) {
        self.reloaded.notify();
    }

    pub fn with<U>(self, read: impl FnOnce(&T) -> U) -> Option<U> {
        self.response.with(|response| response.as_ref()?.as_ref().ok().map(read))
    }

    pub fn get(self) -> Option<T> {
        self.with(T::clone)
    }

    /// The server answered, and asking again would change nothing.
    pub fn is_client_error(self) -> bool {
        self.response
            .with(|response| matches!(response, Some(Err(problem)) if (400..500).contains(&problem.status)))
    }

    pub fn error(self) -> Option<String> {
        self.response.with(|response| Some(response.as_ref()?.as_ref().err()?.detail.clone()))
    }

    /// Nothing unless the question failed.
    pub fn failure(self) -> Option<AnyView> {
        Some(alert(self.error()?, move || self.reload()))
    }

    /// The answer as `render` draws it, or else that it is loading or has failed.
    pub fn show(self, render: impl Fn(T) -> AnyView + Send + 'static) -> AnyView {
        (move || self.get().map(&render).or_else(|| self.failure()).unwrap_or_else(|| note("Loading…")))
            .into_any()
    }

    /// The same, and pale for as long as it is the answer to an earlier question.
    pub fn show_fading(self, render: impl Fn(T) -> AnyView + Send + 'static) -> AnyView {
        view! { <div class="fading" aria-busy=move || self.is_loading.get().to_string()>{self.show(render)}</div> }.into_any()
    }
}
