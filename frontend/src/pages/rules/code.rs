//! A text area with line numbers, one of which can be marked as wrong.

use crate::browser;
use leptos::{html, prelude::*};

#[component]
pub fn CodeArea(text: RwSignal<String>, error_line: Signal<Option<usize>>) -> impl IntoView {
    let lines = Memo::new(move |_| text.with(|text| text.split('\n').count()));
    let frame = NodeRef::<html::Div>::new();
    browser::effect(move || {
        let line = error_line.get()?;
        let frame = frame.get()?;
        let line_height = frame.scroll_height() / lines.get_untracked().max(1) as i32;
        frame.set_scroll_top(line as i32 * line_height - frame.client_height() / 2);
        Some(())
    });
    let number =
        move |line: usize| view! { <div class:invalid=move || error_line.get() == Some(line)>{line}</div> };
    view! {
        <div class="code" node_ref=frame>
            <div class="line-numbers" aria-hidden="true"><For each=move || 1..=lines.get() key=|line| *line children=number/></div>
            <textarea aria-label="Text of the pack" spellcheck="false" wrap="off" rows=move || lines.get() + 1 bind:value=text/>
        </div>
    }
}
