//! Parts that several pages share.

use crate::api::Answer;
use crate::browser;
use leptos::prelude::*;
use tracedock_shared::api::{Capture, CaptureStatus};
use tracedock_shared::report::Verdict;

#[component]
pub fn TopBar(#[prop(optional)] children: Option<Children>) -> impl IntoView {
    view! {
        <header class="top-bar">
            <a class="brand" href="/">"tracedock"</a>
            {children.map(|children| children())}
            <nav aria-label="Main">
                <a href="/">"Library"</a>
                <a href="/rules">"Rules"</a>
            </nav>
        </header>
    }
}

/// An icon and a word, so that it never rests on colour alone.
pub fn badge(tone: &'static str, word: impl Into<String>) -> AnyView {
    let icon = match tone {
        "pass" => "✓",
        "warn" => "!",
        "fail" => "✕",
        "advice" => "i",
        _ => "–",
    };
    view! { <span class=format!("badge {tone}")><span class="icon" aria-hidden="true">{icon}</span>{word.into()}</span> }.into_any()
}

pub fn verdict_badge(verdict: Verdict) -> AnyView {
    let word = match verdict {
        Verdict::Pass => "Pass",
        Verdict::Warn => "Warning",
        Verdict::Fail => "Fail",
    };
    badge(verdict.as_str(), word)
}

pub fn status_badge(capture: &Capture) -> AnyView {
    match (capture.status, capture.verdict, capture.progress) {
        (CaptureStatus::Ready, Some(verdict), _) => verdict_badge(verdict),
        (CaptureStatus::Failed, ..) => badge("fail", "Unreadable"),
        (CaptureStatus::Queued, ..) => badge("busy", "Queued"),
        (CaptureStatus::Importing, _, Some(percent)) => badge("busy", format!("Importing {percent}%")),
        (CaptureStatus::Importing, ..) => badge("busy", "Importing"),
        _ => badge("busy", "Checking"),
    }
}

pub fn alert(message: String, retry: impl Fn() + 'static) -> AnyView {
    view! {
        <div class="alert" role="alert">
            <span>{message}</span>
            <button on:click=move |_| retry()>"Retry"</button>
        </div>
    }
    .into_any()
}

pub fn error_text(message: String) -> AnyView {
    view! { <p class="alert" role="alert">{message}</p> }.into_any()
}

pub fn note(text: impl Into<String>) -> AnyView {
    view! { <p class="note">{text.into()}</p> }.into_any()
}

/// What stands between backticks is shown as code.
pub fn with_code(text: &str) -> AnyView {
    let part = |(index, part): (usize, &str)| match index % 2 {
        0 => part.to_owned().into_any(),
        _ => view! { <code>{part.to_owned()}</code> }.into_any(),
    };
    text.split('`').enumerate().map(part).collect_view().into_any()
}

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

    /// Nothing unless the question failed.
    pub fn failure(self) -> Option<AnyView> {
        let detail = self.answer.with(|answer| Some(answer.as_ref()?.as_ref().err()?.detail.clone()))?;
        Some(alert(detail, move || self.reload()))
    }

    /// The answer as `render` draws it, or else that it is loading or has failed.
    pub fn show(self, render: impl Fn(T) -> AnyView + Send + 'static) -> AnyView {
        (move || self.get().map(&render).or_else(|| self.failure()).unwrap_or_else(|| note("Loading…")))
            .into_any()
    }
}
