//! Reads and changes the address, and follows links without a reload.

use leptos::{ev, prelude::*};
use wasm_bindgen::{JsCast, JsValue};
use web_sys::{Element, MouseEvent};

/// The path prefix that the server lives under, if any.
fn root() -> String {
    document().document_element().and_then(|page| page.get_attribute("data-root")).unwrap_or_default()
}

/// Adds the server's path prefix. Paths within the app leave it out.
pub fn href(path: &str) -> String {
    root() + path
}

fn without_root(address: &str) -> String {
    Some(address.strip_prefix(&root()).unwrap_or(address))
        .filter(|path| !path.is_empty())
        .unwrap_or("/")
        .to_owned()
}

pub fn current_path() -> String {
    without_root(&location().pathname().unwrap_or_default())
}

/// Notified whenever the address changes other than by `record`.
#[derive(Clone, Copy)]
pub struct Router(Trigger);

impl Router {
    /// Starts following links and the history. The app calls this once.
    pub fn provide() -> Self {
        let router = Self(Trigger::new());
        provide_context(router);
        window_event_listener(ev::popstate, move |_| router.0.notify());
        window_event_listener(ev::click, move |click| _ = router.follow_link(&click));
        router
    }

    pub fn get() -> Self {
        expect_context()
    }

    pub fn navigate(self, address: &str) {
        record(address, true);
        self.0.notify();
    }

    /// Like `navigate`, but adds no entry to the history.
    pub fn replace(self, address: &str) {
        record(address, false);
        self.0.notify();
    }

    pub fn path(self) -> String {
        self.0.track();
        current_path()
    }

    pub fn query(self) -> String {
        self.0.track();
        location().search().unwrap_or_default()
    }

    pub fn pairs(self) -> Vec<(String, String)> {
        form_urlencoded::parse(self.query().trim_start_matches('?').as_bytes()).into_owned().collect()
    }

    /// The page's address with these keys set, or left out where their value is empty.
    pub fn with(self, changes: &[(&str, &str)]) -> String {
        let kept =
            self.pairs().into_iter().filter(|(key, _)| changes.iter().all(|(changed, _)| changed != key));
        let mut query = form_urlencoded::Serializer::new(String::new());
        query.extend_pairs(kept).extend_pairs(changes.iter().filter(|(_, value)| !value.is_empty()));
        format!("{}?{}", current_path(), query.finish()).trim_end_matches('?').to_owned()
    }

    /// The part of the query string that has these keys.
    pub fn query_of(self, keys: &[&str]) -> String {
        form_urlencoded::Serializer::new(String::new())
            .extend_pairs(self.pairs().into_iter().filter(|(key, _)| keys.contains(&key.as_str())))
            .finish()
    }

    pub fn all(self, name: &str) -> Vec<String> {
        self.pairs().into_iter().filter(|(key, _)| key == name).map(|(_, value)| value).collect()
    }

    pub fn parameter(self, name: &str) -> Option<String> {
        self.all(name).into_iter().next()
    }

    fn follow_link(self, click: &MouseEvent) -> Option<()> {
        let wants_new_tab = click.button() != 0 || click.ctrl_key() || click.meta_key() || click.shift_key();
        let link = click
            .target()?
            .dyn_into::<Element>()
            .ok()?
            .closest("a[href^='/']:not([download], [rel=external])")
            .ok()??;
        if !wants_new_tab && !click.default_prevented() {
            click.prevent_default();
            self.navigate(&without_root(&link.get_attribute("href")?));
        }
        Some(())
    }
}

/// Puts an address in the bar without acting on it.
pub fn record(address: &str, is_new_entry: bool) {
    let Ok(history) = window().history() else { return };
    let address = &if address.starts_with('/') { href(address) } else { address.to_owned() };
    // Browsers refuse changes that come too quickly. The next one catches up.
    let _ = if is_new_entry {
        history.push_state_with_url(&JsValue::NULL, "", Some(address))
    } else {
        history.replace_state_with_url(&JsValue::NULL, "", Some(address))
    };
}

/// Goes to the sign-in page, which comes back to this view afterwards.
pub fn redirect_to_sign_in() {
    if current_path() != "/sign-in" {
        let here = current_path() + &location().search().unwrap_or_default();
        let next = js_sys::encode_uri_component(&here);
        let _ = location().replace(&href(&format!("/sign-in?next={next}")));
    }
}
