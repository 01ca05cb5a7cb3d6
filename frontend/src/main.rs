//! The viewer: a library of captures, a page for each, comparisons and trends, and the editor of rule packs.

mod api;
mod browser;
mod capture;
mod compare;
mod library;
mod panels;
mod plot;
mod router;
mod rules;
mod team;
mod timeline;
mod trends;
mod widgets;

fn main() {
    console_error_panic_hook::set_once();
    leptos::mount::mount_to_body(router::App);
}
