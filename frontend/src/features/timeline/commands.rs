//! All that a key or the palette can do. The sheet of keys is made from the same list.

use super::navigation::{follow_backwards, follow_forwards, frame, frame_flow};
use super::stage::{Sheet, Stage};
use crate::browser;
use leptos::prelude::*;
use tracedock_shared::TimeRange;
use tracedock_shared::arrangement::{Arrangement, toggle};
use tracedock_shared::insight::Scope;
use tracedock_shared::team::Role;
use tracedock_shared::timeline::Relation;
use tracedock_shared::view::{Panel, surroundings};
use web_sys::KeyboardEvent;

const ARROW_PAN_PX: f64 = 120.0;
const ARROW_SCROLL_PX: f64 = 60.0;

pub struct Command {
    pub title: &'static str,
    pub keys: &'static [&'static str],
    pub run: fn(Stage),
}

const fn command(title: &'static str, keys: &'static [&'static str], run: fn(Stage)) -> Command {
    Command { title, keys, run }
}

pub static COMMANDS: &[Command] = &[
    command("Show the whole capture", &["0"], |stage| stage.move_to(|_| stage.viewer.bounds)),
    command("Frame the selection or the area", &["F"], |stage| {
        let area = stage.viewer.view.with(|view| view.area.range.filter(|_| view.selection.is_none()));
        area.inspect(|area| stage.move_to(|_| surroundings(*area)));
        stage.with_selection(frame);
    }),
    command("Frame both ends of the selection's flow", &["Shift+F"], |stage| {
        stage.with_selection(frame_flow)
    }),
    command("Follow back: kernel, launch, range", &["["], |stage| stage.with_selection(follow_backwards)),
    command("Follow on: range, launch, kernel", &["]"], |stage| stage.with_selection(follow_forwards)),
    command("Select the previous slice, or pan", &["←", ","], |stage| {
        arrow(stage, Relation::Previous, -1.0, 0.0)
    }),
    command("Select the next slice, or pan", &["→", "."], |stage| arrow(stage, Relation::Next, 1.0, 0.0)),
    command("Select the parent, or scroll", &["↑"], |stage| arrow(stage, Relation::Parent, 0.0, -1.0)),
    command("Select the first child, or scroll", &["↓"], |stage| {
        arrow(stage, Relation::FirstChild, 0.0, 1.0)
    }),
    command("Mark the selection or the area", &["M"], mark),
    command("Make the selection the area", &["R"], |stage| {
        stage.with_selection(|stage, event| {
            stage.viewer.set_area(Scope { range: Some(event.range()), tracks: Vec::new() })
        })
    }),
    command("Make the time in view the area", &["Shift+R"], |stage| {
        stage.viewer.set_area(Scope { range: Some(stage.viewport().range()), tracks: Vec::new() })
    }),
    command("Clear the selection, then the area, then the search", &["Escape"], clear),
    command("Search", &["/"], |_| browser::focus("#search")),
    command("Go to the next match", &["Enter"], |stage| stage.step_through_matches(true)),
    command("Go to the previous match", &["Shift+Enter"], |stage| stage.step_through_matches(false)),
    command("Type a time range", &["T"], |_| browser::focus("#range")),
    command("Filter the tracks", &["Shift+T"], |_| browser::focus("#filter")),
    command("Pin or unpin the selection's track", &["Shift+P"], |stage| {
        stage.with_selection(|stage, event| {
            stage.update_in_place(|view| toggle(&mut view.tracks.pinned, &event.at.track))
        })
    }),
    command("Go to the next evidence", &["N"], |stage| stage.viewer.step_through_marks(true)),
    command("Go to the previous evidence", &["P"], |stage| stage.viewer.step_through_marks(false)),
    command("Comment on the selection, the area or the time at the pointer", &["C"], comment),
    command("Hide or show the panel", &["Q"], |stage| {
        stage.update_in_place(|view| view.panel_percent = (view.panel_percent != Some(0)).then_some(0))
    }),
    command("Fold all groups", &[], |stage| set_all_open(stage, false)),
    command("Unfold all groups", &[], |stage| set_all_open(stage, true)),
    command("Reset the tracks", &[], |stage| {
        stage.viewer.view.update(|view| view.tracks = Arrangement::default())
    }),
    command("Save or apply a layout", &["L"], |stage| {
        stage.sheet.set(stage.viewer.may(Role::Viewer).then_some(Sheet::Layouts))
    }),
    command("Open the command palette", &["Ctrl+K", "Ctrl+Shift+P"], |stage| {
        stage.sheet.set(Some(Sheet::Commands))
    }),
    command("List the keys", &["?"], |stage| stage.sheet.set(Some(Sheet::Keys))),
];

fn arrow(stage: Stage, relation: Relation, right: f64, down: f64) {
    if stage.viewer.view.with(|view| view.selection.is_some()) {
        stage.step_to(relation);
    } else {
        stage.move_to(|viewport| viewport.panned(right * ARROW_PAN_PX));
        stage.scroll_to(stage.scroll.get() + down * ARROW_SCROLL_PX);
    }
}

fn mark(stage: Stage) {
    let flip = move |span: TimeRange| {
        stage.update_in_place(|view| view.marked = Some(span).filter(|span| view.marked != Some(*span)))
    };
    stage.viewer.view.with(|view| view.area.range.filter(|_| view.selection.is_none())).map(flip);
    stage.with_selection(move |_, event| flip(event.range()));
}

fn clear(stage: Stage) {
    stage.update_in_place(|view| {
        if view.selection.is_some() || view.marked.is_some() || view.highlighted_track.is_some() {
            (view.selection, view.marked, view.highlighted_track) = (None, None, None);
        } else if std::mem::take(&mut view.area).range.is_none() {
            view.search.clear();
        }
    });
}

fn comment(stage: Stage) {
    let at = stage.pointer_x.get_value().map(|x| stage.viewport().ts_from_px(x));
    stage.update_in_place(|view| {
        if view.selection.is_none() && view.area.range.is_none() {
            view.marked = at.map(|at| TimeRange { start: at, end: at }).or(view.marked);
        }
        view.open(Panel::Comments);
    });
    browser::focus("#comment");
}

fn set_all_open(stage: Stage, is_open: bool) {
    let outline = stage.viewer.outline();
    let keys = outline
        .groups
        .iter()
        .filter(|group| !is_open || group.folded)
        .map(|group| group.key.clone())
        .collect();
    stage.viewer.view.update(|view| {
        (view.tracks.opened, view.tracks.closed) =
            if is_open { (keys, Vec::new()) } else { (Vec::new(), keys) };
        view.highlighted_track = None;
    });
}

/// As `COMMANDS` spells it. Shift and AltGr count only where they did not help to type the character.
fn name_of(key: &KeyboardEvent) -> String {
    let name = match key.key().as_str() {
        "ArrowLeft" => "←".to_owned(),
        "ArrowRight" => "→".to_owned(),
        "ArrowUp" => "↑".to_owned(),
        "ArrowDown" => "↓".to_owned(),
        letter if letter.len() == 1 => letter.to_uppercase(),
        other => other.to_owned(),
    };
    let (is_symbol, is_bracket) =
        (name.len() == 1 && !name.starts_with(char::is_alphabetic), name == "[" || name == "]");
    let modifiers = [
        ("Ctrl+", key.meta_key() || (key.ctrl_key() && !key.get_modifier_state("AltGraph"))),
        ("Alt+", key.alt_key() && !is_bracket),
        ("Shift+", key.shift_key() && !is_symbol),
    ];
    modifiers.into_iter().filter_map(|(prefix, is_down)| is_down.then_some(prefix)).collect::<String>()
        + &name
}

pub fn run_for(stage: Stage, key: &KeyboardEvent) {
    let name = name_of(key);
    let belongs_elsewhere = (browser::is_typing(key) && !name.starts_with("Ctrl+"))
        || (name.ends_with("Enter") && browser::is_within(key, "a, button, summary"))
        || (key.key().starts_with("Arrow") && browser::is_within(key, ".panel"));
    if let Some(command) =
        COMMANDS.iter().find(|command| !belongs_elsewhere && command.keys.contains(&name.as_str()))
    {
        key.prevent_default();
        untrack(|| (command.run)(stage));
    }
}
