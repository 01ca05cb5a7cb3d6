//! Form controls.

use super::message::note;
use crate::browser;
use leptos::ev::SubmitEvent;
use leptos::prelude::*;

/// Something that is shown once, to be copied now. It takes the focus, which scrolls it into view.
pub fn secret(label: &'static str, text: String, remark: String) -> AnyView {
    let is_copied = RwSignal::new(false);
    let text = StoredValue::new(text);
    let copy = move |_| {
        leptos::task::spawn_local(
            async move { _ = is_copied.try_set(browser::copy(&text.get_value()).await) },
        )
    };
    let field = NodeRef::<leptos::html::Input>::new();
    browser::effect(move || field.get()?.focus().ok());
    view! {
        <div class="secret">
            <input node_ref=field readonly aria-label=label value=text.get_value()/>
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

/// A form's handler that keeps the browser from sending the form itself.
pub fn on_submit(act: impl Fn() + 'static) -> impl Fn(SubmitEvent) {
    move |submit| {
        submit.prevent_default();
        act();
    }
}
