use crate::browser;
use leptos::html;
use leptos::prelude::*;

/// A modal dialog, which exists only while it is open.
#[component]
pub fn Dialog(title: &'static str, on_close: Callback<()>, children: Children) -> impl IntoView {
    let dialog = NodeRef::<html::Dialog>::new();
    browser::effect(move || dialog.get()?.show_modal().ok());
    let close = move || {
        if let Some(dialog) = dialog.get() {
            dialog.close();
        }
    };
    // A selection of text that is dragged out of the dialog ends with a click on the backdrop too.
    let began_outside = StoredValue::new(false);
    let press =
        move |press: web_sys::PointerEvent| began_outside.set_value(press.target() == press.current_target());
    let close_on_backdrop = move |click: web_sys::MouseEvent| {
        if began_outside.get_value() && click.target() == click.current_target() && click.detail() == 1 {
            close();
        }
    };
    view! {
        <dialog node_ref=dialog aria-label=title on:close=move |_: web_sys::Event| on_close.run(()) on:pointerdown=press on:click=close_on_backdrop>
            <div class="dialog-body">
                {children()}
                <button class="quiet close" aria-label="Close" on:click=move |_| close()>"✕"</button>
            </div>
        </dialog>
    }
}
