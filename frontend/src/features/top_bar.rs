//! The bar at the top of every page.

use crate::features::session::CurrentUser;
use crate::router::href;
use leptos::prelude::*;

#[component]
pub fn TopBar(#[prop(optional)] children: Option<Children>) -> impl IntoView {
    view! {
        <header class="top-bar">
            <a class="brand" href=href("/")>"tracedock"</a>
            {children.map(|children| children())}
            <nav aria-label="Main">{move || CurrentUser::get().links().into_iter().map(|(path, text)| view! { <a href=href(path)>{text}</a> }).collect_view()}</nav>
        </header>
    }
}
