//! A panel's choice among a few ways to show its data, which the link holds.

use crate::features::viewer::Viewer;
use crate::widgets::choices;
use leptos::prelude::*;

/// Each mode is a value and its title, and the first is the default. Returns the chosen value and the buttons.
pub fn modes(viewer: Viewer, all: &'static [(&'static str, &'static str)]) -> (Memo<&'static str>, AnyView) {
    let chosen = viewer.memo(move |view| {
        all.iter()
            .find(|(value, _)| *value == view.panel_choice)
            .or(all.first())
            .map_or("", |(value, _)| *value)
    });
    let choose =
        Callback::new(move |value: &str| viewer.view.update(|view| view.panel_choice = value.to_owned()));
    (chosen, choices("What is shown", all.to_vec(), Signal::derive(move || chosen.get().to_owned()), choose))
}
