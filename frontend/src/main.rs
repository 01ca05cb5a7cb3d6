//! The viewer. Its modules are layers, and each uses only those below it:
//!
//! 1. `app` chooses the page for the address.
//! 2. `pages` has one module for each page. No page uses another.
//! 3. `features` has the parts of pages that load and hold data, such as the timeline and the panels.
//! 4. `widgets` has controls and charts, which know no API route.
//! 5. `api` calls the server.
//! 6. `router` and `browser` wrap the browser's own APIs.

mod api;
mod app;
mod browser;
mod features;
mod pages;
mod router;
mod widgets;

fn main() {
    console_error_panic_hook::set_once();
    leptos::mount::mount_to_body(app::App);
}
