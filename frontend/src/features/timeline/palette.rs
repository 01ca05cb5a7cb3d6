//! The command palette, and the sheet of keys.

use super::commands::COMMANDS;
use super::state::TimelineState;
use crate::widgets::Dialog;

use leptos::prelude::*;
use tracedock_shared::view::Panel;
use tracedock_shared::{text::shortened, units};
use web_sys::KeyboardEvent;

const SHOWN: usize = 12;
const GESTURES: [(&str, &[&str]); 7] = [
    ("Zoom towards the pointer", &["W", "S", "Ctrl+wheel", "pinch"]),
    ("Pan", &["A", "D", "Shift+drag", "Shift+wheel"]),
    ("Select an event; frame it", &["click", "double click"]),
    ("Measure and analyse an area; on the axis, of all tracks", &["drag"]),
    ("The same, without snapping to edges", &["Alt+drag"]),
    ("Move a track; resize it at its lower edge", &["drag its name"]),
    ("Step through views", &["Back", "Forward"]),
];

#[derive(Clone, PartialEq)]
enum Action {
    Command(usize),
    Panel(Panel),
    Track(String),
    Span(i64, i64),
    Search(String),
}

fn entries(timeline: TimelineState, text: &str) -> Vec<(String, Action)> {
    let words = text.to_lowercase();
    let outline = timeline.viewer.outline();
    let commands = COMMANDS
        .iter()
        .enumerate()
        .map(|(index, command)| (command.title.to_owned(), Action::Command(index)));
    let panels = Panel::ALL.map(|panel| (format!("Open panel: {}", panel.title()), Action::Panel(panel)));
    let tracks = outline.groups.iter().flat_map(|group| {
        group.tracks.iter().map(|track| {
            (format!("Go to track: {} › {}", group.name, track.name), Action::Track(track.key.clone()))
        })
    });
    let matching = commands.chain(panels).chain(tracks).filter(|(title, _)| {
        let title = title.to_lowercase();
        words.split_whitespace().all(|word| title.contains(word))
    });
    let span =
        units::parse_span(text).map(|(start, end)| (format!("Go to {text}"), Action::Span(start, end)));
    let search =
        (!text.trim().is_empty()).then(|| (format!("Search for “{text}”"), Action::Search(text.to_owned())));
    span.into_iter().chain(matching).take(SHOWN).chain(search).collect()
}

fn run(timeline: TimelineState, action: Action) {
    let view = timeline.viewer.view;
    timeline.modal.set(None);
    // The dialog must be gone before a command can move the focus.
    request_animation_frame(move || match action {
        Action::Command(index) => untrack(|| (COMMANDS[index].run)(timeline)),
        Action::Panel(panel) => view.update(|view| view.open(panel)),
        Action::Track(key) => view.update(|view| {
            view.highlighted_track = Some(key);
            view.top = None;
        }),
        Action::Span(start, end) => {
            let viewer = timeline.viewer;
            if let Some(span) = viewer.span_of(start, end) {
                viewer.go_to(span);
            }
        }
        Action::Search(text) => {
            view.update(|view| view.search = text);
            timeline.step_through_matches(true);
        }
    });
}

fn key_caps(keys: &[&'static str]) -> AnyView {
    view! { <span class="keys">{keys.iter().map(|key| view! { <kbd>{*key}</kbd> }).collect_view()}</span> }
        .into_any()
}

pub fn commands(timeline: TimelineState) -> AnyView {
    let text = RwSignal::new(String::new());
    let current = RwSignal::new(0_usize);
    let found = Memo::new(move |_| entries(timeline, &text.get()));
    let on_key = move |key: KeyboardEvent| {
        let count = found.with(Vec::len).max(1);
        match key.key().as_str() {
            "ArrowDown" => current.update(|index| *index = (*index + 1) % count),
            "ArrowUp" => current.update(|index| *index = (*index + count - 1) % count),
            "Enter" => {
                if let Some((_, action)) = found.get().into_iter().nth(current.get()) {
                    run(timeline, action);
                }
            }
            _ => return,
        }
        key.prevent_default();
        key.stop_propagation();
    };
    let option = move |(index, (title, action)): (usize, (String, Action))| {
        let keys = if let Action::Command(command) = action { COMMANDS[command].keys } else { &[] };
        view! {
            <li id=format!("command-{index}") role="option" aria-selected=move || (current.get() == index).to_string() on:click=move |_| run(timeline, action.clone())>
                <span>{shortened(&title, 120).into_owned()}</span>
                {key_caps(keys)}
            </li>
        }
    };
    view! {
        <Dialog title="Commands" on_close=Callback::new(move |()| timeline.modal.set(None))>
            <input
                class="palette"
                role="combobox"
                aria-label="Command"
                aria-expanded="true"
                aria-controls="commands"
                aria-activedescendant=move || format!("command-{}", current.get())
                placeholder="A command, a track, a time range, or a name to search for"
                on:input=move |input| { text.set(event_target_value(&input)); current.set(0); }
                on:keydown=on_key
            />
            <ul id="commands" role="listbox" aria-label="Commands">{move || found.get().into_iter().enumerate().map(option).collect_view()}</ul>
        </Dialog>
    }
    .into_any()
}

pub fn keys(timeline: TimelineState) -> AnyView {
    let all = GESTURES.into_iter().chain(COMMANDS.iter().map(|command| (command.title, command.keys)));
    let rows = all
        .filter(|(_, keys)| !keys.is_empty())
        .map(|(title, keys)| view! { <li><span>{title}</span>{key_caps(keys)}</li> });
    let rows = rows.collect_view();
    view! {
        <Dialog title="Keys" on_close=Callback::new(move |()| timeline.modal.set(None))>
            <h2>"Keys"</h2>
            <ul class="key-sheet">{rows}</ul>
        </Dialog>
    }
    .into_any()
}
