use super::message::{alert, note};
use crate::{api, browser};
use gloo_timers::future::TimeoutFuture;
use leptos::prelude::*;

/// The server's latest response. The request is sent again when a signal that it reads changes.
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
                if remote.response.with_untracked(|known| *known != response) {
                    remote.response.set(response);
                }
                remote.is_loading.set(false);
            });
        });
        remote
    }

    pub fn reload(self) {
        self.reloaded.notify();
    }

    /// Reloads for as long as `pause_ms` gives a pause after each response. A hidden tab waits until it is shown.
    pub fn poll(self, pause_ms: impl Fn() -> Option<u32> + 'static) {
        browser::effect(move || {
            if self.is_loading.get() {
                return None;
            }
            let pause_ms = pause_ms()?;
            browser::spawn(async move {
                TimeoutFuture::new(pause_ms).await;
                while document().hidden() {
                    TimeoutFuture::new(pause_ms).await;
                }
                self.reload();
            });
            Some(())
        });
    }

    pub fn with<U>(self, read: impl FnOnce(&T) -> U) -> Option<U> {
        self.response.with(|response| response.as_ref()?.as_ref().ok().map(read))
    }

    pub fn get(self) -> Option<T> {
        self.with(T::clone)
    }

    /// Whether the status was 4xx, in which case a retry would change nothing.
    pub fn is_client_error(self) -> bool {
        self.response
            .with(|response| matches!(response, Some(Err(problem)) if (400..500).contains(&problem.status)))
    }

    pub fn error(self) -> Option<String> {
        self.response.with(|response| Some(response.as_ref()?.as_ref().err()?.detail.clone()))
    }

    /// An alert with a Retry button, if the request failed.
    pub fn failure(self) -> Option<AnyView> {
        Some(alert(self.error()?, move || self.reload()))
    }

    /// The response as `render` draws it, or a message that it is loading or has failed.
    pub fn show(self, render: impl Fn(T) -> AnyView + Send + 'static) -> AnyView {
        (move || self.get().map(&render).or_else(|| self.failure()).unwrap_or_else(|| note("Loading…")))
            .into_any()
    }

    /// Like `show`, but faded while a newer request is in flight.
    pub fn show_fading(self, render: impl Fn(T) -> AnyView + Send + 'static) -> AnyView {
        view! { <div class="fading" aria-busy=move || self.is_loading.get().to_string()>{self.show(render)}</div> }.into_any()
    }
}
