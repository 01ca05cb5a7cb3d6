//! Hands a capture to Perfetto's UI, from window to window: it is the one thing that leaves our host.

use crate::{api, browser};
use gloo_timers::future::TimeoutFuture;
use js_sys::{Array, Object, Reflect};
use leptos::{ev, prelude::*, task::spawn_local};
use std::cell::Cell;
use std::rc::Rc;
use tracedock_shared::api::Capture;
use wasm_bindgen::JsValue;
use web_sys::Window;

const PERFETTO: &str = "https://ui.perfetto.dev";
const PING_MS: u32 = 100;
const MAX_PINGS: u32 = 600;

/// Messages to a page that is still loading are lost, so the page is pinged until it replies.
async fn until_listening(other: &Window) -> bool {
    let has_answered = Rc::new(Cell::new(false));
    let answered = has_answered.clone();
    let listener = window_event_listener(ev::message, move |message| {
        answered.set(answered.get() || (message.origin() == PERFETTO && message.data() == "PONG"));
    });
    for _ in (0..MAX_PINGS).take_while(|_| !has_answered.get() && !other.closed().unwrap_or(true)) {
        // Until it has loaded, the window is of another origin, and naming Perfetto's would log an error.
        let _ = other.post_message(&"PING".into(), "*");
        TimeoutFuture::new(PING_MS).await;
    }
    listener.remove();
    has_answered.get()
}

async fn hand_over(other: Option<Window>, id: String, name: String) -> Result<(), String> {
    let other = other.ok_or("The browser blocked the new window. Allow pop-ups for this site.")?;
    let buffer = api::buffer(&format!("/captures/{id}/perfetto")).await.map_err(|problem| problem.detail)?;
    if !until_listening(&other).await {
        return Err(format!("{PERFETTO} did not answer, so nothing was sent."));
    }
    let object = |fields: &[(&str, &JsValue)]| {
        let object = Object::new();
        for (key, value) in fields {
            drop(Reflect::set(&object, &(*key).into(), value));
        }
        JsValue::from(object)
    };
    let message = object(&[("perfetto", &object(&[("buffer", &buffer), ("title", &name.into())]))]);
    other
        .post_message_with_transfer(&message, PERFETTO, &Array::of1(&buffer))
        .map_err(|_| "The capture is too large to hand over.".to_owned())
}

pub fn button(capture: &Capture) -> AnyView {
    let id = capture.id.clone();
    let name = capture.name.clone();
    let is_busy = RwSignal::new(false);
    let failure = RwSignal::new(None);
    let open = move |_| {
        let handing = hand_over(window().open_with_url(PERFETTO).ok().flatten(), id.clone(), name.clone());
        is_busy.set(true);
        failure.set(None);
        spawn_local(async move {
            failure.try_set(handing.await.err());
            is_busy.try_set(false);
        });
    };
    let dismiss = move |_| {
        failure.set(None);
        browser::focus(".top-bar button");
    };
    view! {
        <button class="optional" title="Opens ui.perfetto.dev and gives that page the capture" disabled=is_busy on:click=open>"Open in Perfetto"</button>
        {move || failure.get().map(|text: String| view! { <div class="alert floating" role="alert"><span>{text}</span><button on:click=dismiss>"Dismiss"</button></div> })}
    }
    .into_any()
}
