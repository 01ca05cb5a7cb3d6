//! Keeps the view and the address bar in step.

use crate::browser;
use crate::router::{self, Router};
use gloo_timers::future::TimeoutFuture;
use leptos::prelude::*;
use tracedock_shared::view::ViewState;

/// Browsers limit how often the address may change, so it follows once the view has come to rest.
const REST_MS: u32 = 60;
/// Changes closer together than this are one step in the history.
const STEP_MS: f64 = 700.0;

/// Returns the view, and whether the address has yet to catch up with it.
pub fn view_in_address(notice: RwSignal<Option<String>>) -> (RwSignal<ViewState>, RwSignal<bool>) {
    let router = Router::get();
    let read = move || {
        let parsed = ViewState::from_query(&router.query());
        notice.set(parsed.as_ref().err().map(ToString::to_string));
        parsed.unwrap_or_default()
    };
    let (view, is_behind) = (RwSignal::new(untrack(read)), RwSignal::new(false));
    let (recorded, last_change) = (StoredValue::new(view.get_untracked()), StoredValue::new(0.0));
    let path = untrack(|| router.path());
    Effect::watch(
        read,
        move |from_address: &ViewState, _, _| {
            recorded.set_value(from_address.clone());
            view.set(from_address.clone());
        },
        false,
    );
    Effect::new(move || {
        let (current, path) = (view.get(), path.clone());
        is_behind.set(recorded.with_value(|recorded| *recorded != current));
        if is_behind.get_untracked() {
            browser::spawn(async move {
                TimeoutFuture::new(REST_MS).await;
                let query = current.to_query();
                let address = if query.is_empty() { path } else { format!("{path}?{query}") };
                router::record(&address, browser::now_ms() - last_change.get_value() > STEP_MS);
                last_change.set_value(browser::now_ms());
                recorded.set_value(current);
                is_behind.set(false);
            });
        }
    });
    (view, is_behind)
}
