use crate::widgets::Remote;
use crate::{api, browser};
use gloo_timers::future::TimeoutFuture;
use leptos::prelude::*;
use tracedock_shared::api::Capture;

const POLL_MS: u32 = 200;
const RECONNECT_MS: u32 = 2000;

/// Polls the capture for as long as the server is importing or checking it.
pub fn watch_capture(id: StoredValue<String>) -> Remote<Capture> {
    let capture =
        Remote::new(
            move || async move { api::get::<Capture>(&format!("/captures/{}", id.get_value())).await },
        );
    Effect::new(move || {
        capture.with(|capture| browser::set_title(&capture.name));
        if !capture.is_loading.get()
            && capture.with(|capture| capture.status.is_settled()) != Some(true)
            && !capture.is_client_error()
        {
            browser::spawn(async move {
                TimeoutFuture::new(if capture.with(|_| ()).is_some() { POLL_MS } else { RECONNECT_MS }).await;
                capture.reload();
            });
        }
    });
    capture
}
