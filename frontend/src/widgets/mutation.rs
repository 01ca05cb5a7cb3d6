use super::message::{Offer, error_with, notice};
use crate::api;
use leptos::{prelude::*, task::spawn_local};
use std::cell::Cell;
use tracedock_shared::api::Problem;
use wasm_bindgen::prelude::*;
use web_sys::{Event, KeyboardEvent, MouseEvent};

thread_local! {
    /// Whether the latest click or key press has started a change.
    static HAS_ACTED: Cell<bool> = const { Cell::new(false) };
}

/// Drops the rest of a double click, and the repeats of a held Enter, once the first has started a change. By then the
/// server may have answered, and another row's button may be under the pointer. The app calls this once.
pub fn ignore_repeated_input() {
    let listener = Closure::<dyn Fn(Event)>::new(|event: Event| {
        let is_repeat = match event.dyn_ref::<KeyboardEvent>() {
            Some(key) => key.repeat() && key.key() == "Enter",
            None => event.dyn_ref::<MouseEvent>().is_some_and(|click| click.detail() > 1),
        };
        if !is_repeat {
            HAS_ACTED.set(false);
        } else if HAS_ACTED.get() {
            event.prevent_default();
            event.stop_propagation();
        }
    })
    .into_js_value();
    for name in ["click", "keydown"] {
        let _ = window().add_event_listener_with_callback_and_bool(name, listener.unchecked_ref(), true);
    }
}

/// Runs the requests by which a part of a page changes things, and shows why the last one failed.
#[derive(Clone, Copy)]
pub struct Mutation {
    pub problem: RwSignal<Option<Problem>>,
    /// The subjects of the requests in flight.
    running: RwSignal<Vec<String>>,
    pub is_running: Signal<bool>,
    done: Trigger,
    refused: Trigger,
}

impl Mutation {
    pub fn new() -> Self {
        let running = RwSignal::new(Vec::new());
        let is_running = Signal::derive(move || !running.read().is_empty());
        Self {
            problem: RwSignal::new(None),
            running,
            is_running,
            done: Trigger::new(),
            refused: Trigger::new(),
        }
    }

    /// A `Remote` that calls this reloads after each change.
    pub fn track(self) {
        self.done.track();
    }

    /// For a control that shows what the server holds, which goes back to `value` when a change is refused.
    pub fn held<T: Clone + Send + Sync + 'static>(self, value: T) -> Signal<T> {
        Signal::derive(move || {
            self.refused.track();
            value.clone()
        })
    }

    /// Puts such controls back, where the user has declined a change.
    pub fn cancel(self) {
        self.refused.notify();
    }

    /// Does nothing while the request before is in flight.
    pub fn run<T>(
        self,
        request: impl Future<Output = api::Result<T>> + 'static,
        then: impl FnOnce(T) + 'static,
    ) {
        self.run_for("", request, then);
    }

    /// Like `run`, for the rows of a list: requests about different subjects do not hold each other up.
    pub fn run_for<T>(
        self,
        subject: &str,
        request: impl Future<Output = api::Result<T>> + 'static,
        then: impl FnOnce(T) + 'static,
    ) {
        let Some(subject) = self.begin(subject) else { return };
        spawn_local(async move {
            let response = request.await;
            if self.end(&subject, response.as_ref().err())
                && let Ok(reply) = response
            {
                then(reply);
            }
        });
    }

    fn begin(self, subject: &str) -> Option<String> {
        HAS_ACTED.set(true);
        let subject = subject.to_owned();
        if self.running.read_untracked().contains(&subject) {
            return None;
        }
        self.running.write().push(subject.clone());
        Some(subject)
    }

    /// Returns whether the page is still there.
    fn end(self, subject: &str, problem: Option<&Problem>) -> bool {
        if self.running.try_update(|running| running.retain(|own| own != subject)).is_none() {
            return false;
        }
        self.problem.set(problem.cloned());
        self.done.notify();
        if problem.is_some() {
            self.refused.notify();
        }
        true
    }

    /// For beside a form's button.
    pub fn failure(self) -> AnyView {
        self.failure_with(|_| Vec::new())
    }

    /// With the ways on that `offers` gives for the problem's code.
    pub fn failure_with(self, offers: impl Fn(&str) -> Vec<Offer> + Send + 'static) -> AnyView {
        let show = move |problem: Problem| {
            let offers = untrack(|| offers(&problem.code.unwrap_or_default()));
            error_with(problem.detail, offers)
        };
        (move || self.problem.get().map(&show)).into_any()
    }

    /// For a list, whose failing row can be anywhere in the page.
    pub fn floating_failure(self) -> AnyView {
        notice(self.dismissable_failure())
    }

    pub fn dismissable_failure(self) -> AnyView {
        self.failure_with(move |_| vec![Offer::new("Dismiss", move || self.problem.set(None))])
    }
}
