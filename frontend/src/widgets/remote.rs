use super::message::{alert, note};
use crate::api::Answer;
use crate::browser;
use leptos::prelude::*;

/// What the server last answered. It is asked again when a signal that the question reads changes.
pub struct Remote<T: 'static> {
    answer: RwSignal<Option<Answer<T>>>,
    pub is_loading: RwSignal<bool>,
    again: Trigger,
}

impl<T> Clone for Remote<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Remote<T> {}

impl<T: Clone + PartialEq + Send + Sync> Remote<T> {
    pub fn new<F: Future<Output = Answer<T>> + 'static>(ask: impl Fn() -> F + 'static) -> Self {
        let remote =
            Self { answer: RwSignal::new(None), is_loading: RwSignal::new(true), again: Trigger::new() };
        Effect::new(move || {
            remote.again.track();
            remote.is_loading.set(true);
            let asked = ask();
            browser::spawn(async move {
                let answer = Some(asked.await);
                remote
                    .answer
                    .maybe_update(|known| *known != answer && std::mem::replace(known, answer) != *known);
                remote.is_loading.set(false);
            });
        });
        remote
    }

    pub fn reload(self) {
        self.again.notify();
    }

    pub fn with<U>(self, read: impl FnOnce(&T) -> U) -> Option<U> {
        self.answer.with(|answer| answer.as_ref()?.as_ref().ok().map(read))
    }

    pub fn get(self) -> Option<T> {
        self.with(T::clone)
    }

    /// The server answered, and asking again would change nothing.
    pub fn is_refused(self) -> bool {
        self.answer
            .with(|answer| matches!(answer, Some(Err(problem)) if (400..500).contains(&problem.status)))
    }

    pub fn fault(self) -> Option<String> {
        self.answer.with(|answer| Some(answer.as_ref()?.as_ref().err()?.detail.clone()))
    }

    /// Nothing unless the question failed.
    pub fn failure(self) -> Option<AnyView> {
        Some(alert(self.fault()?, move || self.reload()))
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
