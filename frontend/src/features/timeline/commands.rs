//! All that a key or the palette can do. The sheet of keys is made from the same list.

use super::navigation::{follow_backwards, follow_forwards, frame, frame_flow};
use super::state::{Modal, TimelineState};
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
    pub run: fn(TimelineState),
}

const fn command(title: &'static str, keys: &'static [&'static str], run: fn(TimelineState)) -> Command {
    Command { title, keys, run }
}

pub static COMMANDS: &[Command] = &[
    command("Show the whole capture", &["0"], |timeline| timeline.move_to(|_| timeline.viewer.bounds)),
    command("Frame the selection or the area", &["F"], |timeline| {
        if let Some(area) = area_without_selection(timeline) {
            timeline.move_to(|_| surroundings(area));
        }
        timeline.with_selection(frame);
    }),
    command("Frame both ends of the selection's flow", &["Shift+F"], |timeline| {
        timeline.with_selection(frame_flow)
    }),
    command("Follow back: kernel, launch, operator, range", &["["], |timeline| {
        timeline.with_selection(follow_backwards)
    }),
    command("Follow on: range, launch, kernel", &["]"], |timeline| timeline.with_selection(follow_forwards)),
    command("Select the previous slice, or pan", &["←", ","], |timeline| {
        arrow(timeline, Relation::Previous, -1.0, 0.0)
    }),
    command("Select the next slice, or pan", &["→", "."], |timeline| {
        arrow(timeline, Relation::Next, 1.0, 0.0)
    }),
    command("Select the parent, or scroll", &["↑"], |timeline| {
        arrow(timeline, Relation::Parent, 0.0, -1.0)
    }),
    command("Select the first child, or scroll", &["↓"], |timeline| {
        arrow(timeline, Relation::FirstChild, 0.0, 1.0)
    }),
    command("Light the critical path", &["K"], |timeline| timeline.viewer.toggle_path()),
    command("Mark the selection or the area", &["M"], mark),
    command("Make the selection the area", &["R"], |timeline| {
        timeline.with_selection(|timeline, event| {
            timeline.viewer.set_area(Scope { range: Some(event.range()), tracks: Vec::new() })
        })
    }),
    command("Make the time in view the area", &["Shift+R"], |timeline| {
        timeline.viewer.set_area(Scope { range: Some(timeline.viewport().range()), tracks: Vec::new() })
    }),
    command("Clear the selection, then the area, then the search", &["Escape"], clear),
    command("Search", &["/"], |_| browser::focus("#search")),
    command("Go to the next match", &["Enter"], |timeline| timeline.step_through_matches(true)),
    command("Go to the previous match", &["Shift+Enter"], |timeline| timeline.step_through_matches(false)),
    command("Type a time range", &["T"], |_| browser::focus("#range")),
    command("Filter the tracks", &["Shift+T"], |_| browser::focus("#filter")),
    command("Pin or unpin the selection's track", &["Shift+P"], |timeline| {
        timeline.with_selection(|timeline, event| {
            timeline.update_in_place(|view| toggle(&mut view.tracks.pinned, &event.at.track))
        })
    }),
    command("Go to the next evidence", &["N"], |timeline| timeline.viewer.step_through_marks(true)),
    command("Go to the previous evidence", &["P"], |timeline| timeline.viewer.step_through_marks(false)),
    command("Comment on the selection, the area or the time at the pointer", &["C"], comment),
    command("Hide or show the panel", &["Q"], |timeline| {
        timeline.update_in_place(|view| view.panel_percent = (view.panel_percent != Some(0)).then_some(0))
    }),
    command("Fold all groups", &[], |timeline| set_all_open(timeline, false)),
    command("Unfold all groups", &[], |timeline| set_all_open(timeline, true)),
    command("Reset the tracks", &[], |timeline| {
        timeline.viewer.view.update(|view| view.tracks = Arrangement::default())
    }),
    command("Save or apply a layout", &["L"], |timeline| {
        timeline.modal.set(timeline.viewer.has_role(Role::Viewer).then_some(Modal::Layouts))
    }),
    command("Open the command palette", &["Ctrl+K", "Ctrl+Shift+P"], |timeline| {
        timeline.modal.set(Some(Modal::Commands))
    }),
    command("List the keys", &["?"], |timeline| timeline.modal.set(Some(Modal::Keys))),
];

/// A command acts on the area only if nothing is selected.
fn area_without_selection(timeline: TimelineState) -> Option<TimeRange> {
    timeline.viewer.view.with(|view| if view.selection.is_none() { view.area.range } else { None })
}

fn arrow(timeline: TimelineState, relation: Relation, right: f64, down: f64) {
    if timeline.viewer.view.with(|view| view.selection.is_some()) {
        timeline.step_to(relation);
    } else {
        timeline.move_to(|viewport| viewport.panned(right * ARROW_PAN_PX));
        timeline.scroll_to(timeline.scroll.get() + down * ARROW_SCROLL_PX);
    }
}

fn mark(timeline: TimelineState) {
    let flip = move |span: TimeRange| {
        timeline.update_in_place(|view| view.marked = Some(span).filter(|span| view.marked != Some(*span)))
    };
    if let Some(area) = area_without_selection(timeline) {
        flip(area);
    }
    timeline.with_selection(move |_, event| flip(event.range()));
}

fn clear(timeline: TimelineState) {
    timeline.update_in_place(|view| {
        if view.selection.is_some() || view.marked.is_some() || view.highlighted_track.is_some() {
            view.selection = None;
            view.marked = None;
            view.highlighted_track = None;
        } else if std::mem::take(&mut view.area).range.is_none() {
            view.search.clear();
        }
    });
}

fn comment(timeline: TimelineState) {
    let at = timeline.pointer_x.get_value().map(|x| timeline.viewport().ts_from_px(x));
    timeline.update_in_place(|view| {
        if view.selection.is_none() && view.area.range.is_none() {
            view.marked = at.map(|at| TimeRange { start: at, end: at }).or(view.marked);
        }
        view.open(Panel::Comments);
    });
    browser::focus("#comment");
}

fn set_all_open(timeline: TimelineState, is_open: bool) {
    let outline = timeline.viewer.outline();
    let keys = outline
        .groups
        .iter()
        .filter(|group| !is_open || group.folded)
        .map(|group| group.key.clone())
        .chain(outline.ranks.iter().map(|rank| rank.summary.key.clone()))
        .collect();
    timeline.viewer.view.update(|view| {
        (view.tracks.opened, view.tracks.closed) =
            if is_open { (keys, Vec::new()) } else { (Vec::new(), keys) };
        view.highlighted_track = None;
    });
}

/// A key's name, as `COMMANDS` spells it. Shift and AltGr count only where they did not help to type the character.
fn name_of(key: &KeyboardEvent) -> String {
    let name = match key.key().as_str() {
        "ArrowLeft" => "←".to_owned(),
        "ArrowRight" => "→".to_owned(),
        "ArrowUp" => "↑".to_owned(),
        "ArrowDown" => "↓".to_owned(),
        letter if letter.len() == 1 => letter.to_uppercase(),
        other => other.to_owned(),
    };
    let is_symbol = name.len() == 1 && !name.starts_with(char::is_alphabetic);
    let is_bracket = name == "[" || name == "]";
    let modifiers = [
        ("Ctrl+", key.meta_key() || (key.ctrl_key() && !key.get_modifier_state("AltGraph"))),
        ("Alt+", key.alt_key() && !is_bracket),
        ("Shift+", key.shift_key() && !is_symbol),
    ];
    modifiers.into_iter().filter_map(|(prefix, is_down)| is_down.then_some(prefix)).collect::<String>()
        + &name
}

pub fn run_for(timeline: TimelineState, key: &KeyboardEvent) {
    let name = name_of(key);
    let belongs_elsewhere = (browser::is_typing(key) && !name.starts_with("Ctrl+"))
        || (name.ends_with("Enter") && browser::is_within(key, "a, button, summary"))
        || (key.key().starts_with("Arrow") && browser::is_within(key, ".panel"));
    if let Some(command) =
        COMMANDS.iter().find(|command| !belongs_elsewhere && command.keys.contains(&name.as_str()))
    {
        key.prevent_default();
        untrack(|| (command.run)(timeline));
    }
}
