//! Parts that several pages share.

mod changes;
mod remote;

pub use changes::Changes;
pub use remote::Remote;

use crate::browser;
use crate::router::href;
use crate::team::Me;
use leptos::html;
use leptos::prelude::*;
use tracedock_shared::api::{Capture, CaptureStatus};
use tracedock_shared::report::Verdict;

#[component]
pub fn TopBar(#[prop(optional)] children: Option<Children>) -> impl IntoView {
    view! {
        <header class="top-bar">
            <a class="brand" href=href("/")>"tracedock"</a>
            {children.map(|children| children())}
            <nav aria-label="Main">{move || Me::get().links().into_iter().map(|(path, text)| view! { <a href=href(path)>{text}</a> }).collect_view()}</nav>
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
    badge(verdict.as_str(), verdict.word())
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

/// Something that is shown once, to be copied now.
pub fn secret(label: &'static str, text: String, remark: String) -> AnyView {
    let (is_copied, text) = (RwSignal::new(false), StoredValue::new(text));
    let copy = move |_| {
        leptos::task::spawn_local(
            async move { _ = is_copied.try_set(browser::copy(&text.get_value()).await) },
        )
    };
    view! {
        <div class="secret">
            <input readonly aria-label=label value=text.get_value()/>
            <button on:click=copy>{move || if is_copied.get() { "Copied" } else { "Copy" }}</button>
            {note(remark)}
        </div>
    }
    .into_any()
}

/// Each option is a value and its title.
pub fn select(
    label: &'static str,
    options: Vec<(String, String)>,
    current: Signal<String>,
    choose: impl Fn(String) + 'static,
) -> AnyView {
    let option = move |(value, title): (String, String)| {
        let own = value.clone();
        view! { <option value=value prop:selected=move || current.get() == own>{title}</option> }
    };
    view! { <select aria-label=label on:change=move |change| choose(event_target_value(&change))>{options.into_iter().map(option).collect_view()}</select> }.into_any()
}

pub fn options(all: &[(&str, &str)]) -> Vec<(String, String)> {
    all.iter().map(|(value, title)| ((*value).to_owned(), (*title).to_owned())).collect()
}

/// A modal dialog, which exists only while it is open.
#[component]
pub fn Dialog(title: &'static str, on_close: Callback<()>, children: Children) -> impl IntoView {
    let dialog = NodeRef::<html::Dialog>::new();
    browser::effect(move || dialog.get()?.show_modal().ok());
    let close = move || dialog.get().map(|dialog| dialog.close());
    let is_backdrop = |click: &web_sys::MouseEvent| click.target() == click.current_target();
    view! {
        <dialog node_ref=dialog aria-label=title on:close=move |_: web_sys::Event| on_close.run(()) on:click=move |click| _ = is_backdrop(&click).then(close)>
            <div class="dialog-body">
                {children()}
                <button class="quiet close" aria-label="Close" on:click=move |_| _ = close()>"✕"</button>
            </div>
        </dialog>
    }
}

/// Buttons of which one is pressed. Each choice is a value and its title.
pub fn choices(
    label: &'static str,
    all: Vec<(&'static str, &'static str)>,
    current: Signal<String>,
    choose: Callback<&'static str>,
) -> AnyView {
    let button = move |(value, title): (&'static str, &'static str)| {
        view! { <button aria-pressed=move || (current.get() == value).to_string() on:click=move |_| choose.run(value)>{title}</button> }
    };
    view! { <span class="choices" role="group" aria-label=label>{all.into_iter().map(button).collect_view()}</span> }.into_any()
}
