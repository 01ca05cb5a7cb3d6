//! Typed text that is not saved yet. It is kept for the life of the tab, so it outlasts a link, a reload and a sign-in.

use crate::api;
use leptos::prelude::*;
use web_sys::Storage;

fn storage() -> Option<Storage> {
    window().session_storage().ok()?
}

/// The text, and the version that it was made from.
fn read(key: &str) -> Option<(String, i64)> {
    let stored = storage()?.get_item(key).ok()??;
    let (version, text) = stored.split_once('\n')?;
    Some((text.to_owned(), version.parse().ok()?))
}

fn forget(key: &str) -> Option<()> {
    storage()?.remove_item(key).ok()
}

#[derive(Clone, Copy)]
pub struct Draft {
    pub text: RwSignal<String>,
    /// The version that the text was made from, which its save carries.
    pub version: RwSignal<i64>,
    /// What the text is without a change, and its version.
    saved: RwSignal<(String, i64)>,
    key: StoredValue<String>,
}

impl Draft {
    pub fn new(key: String, saved: String) -> Self {
        Self::of_version(key, saved, 0)
    }

    /// The draft that is kept under `key`, or else the saved text.
    pub fn of_version(key: String, saved: String, version: i64) -> Self {
        let draft = Self {
            text: RwSignal::default(),
            version: RwSignal::default(),
            saved: RwSignal::default(),
            key: StoredValue::default(),
        };
        draft.open(key, saved, version);
        Effect::new(move || {
            let key = draft.key.read_value();
            if draft.is_edited() {
                Self::keep(&key, &draft.text.read(), draft.version.get())
            } else {
                forget(&key)
            };
        });
        draft
    }

    /// `None` if the browser has no room for it.
    pub fn keep(key: &str, text: &str, version: i64) -> Option<()> {
        storage()?.set_item(key, &format!("{version}\n{text}")).ok()
    }

    /// The text that is kept under `key`.
    pub fn kept(key: &str) -> Option<String> {
        read(key).map(|(text, _)| text)
    }

    /// What follows `prefix` in each key that has a draft.
    pub fn keys_after(prefix: &str) -> Vec<String> {
        let Some(storage) = storage() else { return Vec::new() };
        let keys = (0..storage.length().unwrap_or(0)).filter_map(|index| storage.key(index).ok()?);
        let mut rests: Vec<_> = keys.filter_map(|key| key.strip_prefix(prefix).map(str::to_owned)).collect();
        rests.sort();
        rests
    }

    /// For signing out, after which the tab may be someone else's.
    pub fn forget_all() {
        storage().map(|storage| storage.clear());
    }

    /// Turns to another subject. The draft of the one before stays where it is kept.
    pub fn open(self, key: String, saved: String, version: i64) {
        let kept = read(&key).filter(|(text, _)| *text != saved);
        let (text, made_from) = kept.unwrap_or_else(|| (saved.clone(), version));
        self.key.set_value(key);
        self.text.set(text);
        self.version.set(made_from);
        self.saved.set((saved, version));
    }

    pub fn is_edited(self) -> bool {
        self.text.read().as_str() != self.saved.read().0
    }

    pub fn discard(self) {
        let (text, version) = self.saved.get_untracked();
        self.text.set(text);
        self.version.set(version);
        forget(&self.key.read_value());
    }

    /// After a save. What was typed since then stays, as a change of the new version.
    pub fn set_saved(self, saved: String, version: i64) {
        self.saved.set((saved, version));
        self.version.set(version);
        forget(&self.key.read_value());
    }

    /// Wraps the request that saves the text. Its success ends the draft, even if the page has been left by then.
    pub fn saved_by<T, F: Future<Output = api::Result<T>>>(
        self,
        request: F,
    ) -> impl Future<Output = api::Result<T>> + use<T, F> {
        let key = self.key.get_value();
        let sent = self.text.get_untracked();
        async move {
            let reply = request.await?;
            if read(&key).is_some_and(|(text, _)| text == sent) {
                forget(&key);
            }
            Ok(reply)
        }
    }
}
