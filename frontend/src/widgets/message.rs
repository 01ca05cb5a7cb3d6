//! Notes and error messages.

use leptos::prelude::*;

/// A button that leads on from an error.
pub struct Offer(&'static str, Box<dyn Fn()>);

impl Offer {
    pub fn new(text: &'static str, act: impl Fn() + 'static) -> Self {
        Self(text, Box::new(act))
    }
}

pub fn error_with(message: String, offers: Vec<Offer>) -> AnyView {
    let button = |Offer(text, act)| view! { <button type="button" on:click=move |_| act()>{text}</button> };
    view! { <div class="alert" role="alert"><span>{message}</span>{offers.into_iter().map(button).collect_view()}</div> }.into_any()
}

pub fn alert(message: String, retry: impl Fn() + 'static) -> AnyView {
    error_with(message, vec![Offer::new("Retry", retry)])
}

/// Stays at the bottom of the window, wherever the page is scrolled to.
pub fn notice(content: AnyView) -> AnyView {
    view! { <div class="notices">{content}</div> }.into_any()
}

pub fn error_text(message: String) -> AnyView {
    view! { <p class="alert" role="alert">{message}</p> }.into_any()
}

pub fn note(text: impl Into<String>) -> AnyView {
    view! { <p class="note">{text.into()}</p> }.into_any()
}

/// A note in which what stands between backticks is code.
pub fn note_with_code(text: &str) -> AnyView {
    view! { <p class="note">{with_code(text)}</p> }.into_any()
}

/// What stands between backticks is shown as code.
pub fn with_code(text: &str) -> AnyView {
    let part = |(index, part): (usize, &str)| match index % 2 {
        0 => part.to_owned().into_any(),
        _ => view! { <code>{part.to_owned()}</code> }.into_any(),
    };
    text.split('`').enumerate().map(part).collect_view().into_any()
}
