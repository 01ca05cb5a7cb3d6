use crate::features::captures::title_of;
use crate::widgets::Remote;
use crate::{api, browser};
use leptos::prelude::*;
use tracedock_shared::api::Capture;

const BUSY_POLL_MS: u32 = 200;
const RECONNECT_MS: u32 = 2000;
/// A colleague may rename the capture, or check it again.
const IDLE_POLL_MS: u32 = 5000;

/// Follows the capture for as long as its page is open.
pub fn watch_capture(id: StoredValue<String>) -> Remote<Capture> {
    let settled = StoredValue::new(None::<Capture>);
    let capture = Remote::new(move || async move {
        match api::get::<Capture>(&format!("/captures/{}", id.get_value())).await {
            Ok(capture) => {
                settled.set_value(Some(capture.clone()).filter(|capture| capture.status.is_settled()));
                Ok(capture)
            }
            Err(problem) if (400..500).contains(&problem.status) => Err(problem),
            // Nobody waits for this answer, so a lost connection leaves the page as it is.
            Err(problem) => settled.get_value().ok_or(problem),
        }
    });
    browser::effect(move || capture.with(|capture| browser::set_title(&title_of(capture))));
    capture.poll(move || match capture.with(|capture| capture.status.is_settled()) {
        Some(true) => Some(IDLE_POLL_MS),
        Some(false) => Some(BUSY_POLL_MS),
        None if capture.is_client_error() => None,
        None => Some(RECONNECT_MS),
    });
    capture
}
