use crate::browser;
use leptos::html;
use leptos::prelude::*;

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
