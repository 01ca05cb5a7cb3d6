//! The keyboard. It works wherever the focus is, except in a field.

use super::commands;
use super::state::TimelineState;
use crate::browser;
use leptos::{ev, prelude::*};

/// By position, so that they are a cross on any keyboard.
const MOVING_KEYS: [&str; 4] = ["KeyW", "KeyA", "KeyS", "KeyD"];
/// A tap moves as far as holding a key for this long.
const TAP_MS: f64 = 110.0;
const ZOOM_DOUBLING_MS: f64 = 180.0;
const PAN_PX_PER_MS: f64 = 1.1;

#[derive(Clone, Copy)]
struct Motion {
    timeline: TimelineState,
    /// Each key that is down, and until when it has been acted on.
    held: StoredValue<Vec<(String, f64)>>,
}

impl Motion {
    fn step(self, key: &str, ms: f64) {
        let pointer_x = self.timeline.pointer_x.get_value();
        self.timeline.move_to(|viewport| match key {
            "KeyW" | "KeyS" => {
                let doublings = if key == "KeyW" { -ms } else { ms } / ZOOM_DOUBLING_MS;
                viewport.zoomed(doublings.exp2(), pointer_x.unwrap_or(viewport.width / 2.0))
            }
            _ => viewport.panned(if key == "KeyA" { -ms } else { ms } * PAN_PX_PER_MS),
        });
    }

    fn press(self, key: String) {
        let held = self.held.get_value();
        if held.iter().all(|(known, _)| *known != key) {
            self.step(&key, TAP_MS);
            self.held.update_value(|held| held.push((key, browser::now_ms() + TAP_MS)));
            if held.is_empty() {
                request_animation_frame(move || self.animate());
            }
        }
    }

    fn animate(self) {
        let Some(held) = self.held.try_get_value().filter(|held| !held.is_empty()) else { return };
        let now = browser::now_ms();
        for (key, until) in held.iter().filter(|(_, until)| now > *until) {
            self.step(key, (now - until).min(TAP_MS));
        }
        self.held.update_value(|held| {
            for (_, until) in held {
                *until = until.max(now);
            }
        });
        request_animation_frame(move || self.animate());
    }
}

pub fn listen(timeline: TimelineState, is_active: Option<Signal<bool>>) {
    let motion = Motion { timeline, held: StoredValue::new(Vec::new()) };
    browser::listen(ev::keydown, move |key| match key.code() {
        code if is_active
            .is_some_and(|is_active| !is_active.get_untracked() || !MOVING_KEYS.contains(&code.as_str())) => {
        }
        _ if key.ctrl_key() || key.meta_key() || key.alt_key() => commands::run_for(timeline, &key),
        _ if browser::is_typing(&key) => {}
        code if MOVING_KEYS.contains(&code.as_str()) => motion.press(code),
        _ => commands::run_for(timeline, &key),
    });
    browser::listen(ev::keyup, move |key| {
        motion.held.update_value(|held| held.retain(|(code, _)| *code != key.code()))
    });
    // A key that is released in another window sends nothing here.
    browser::listen(ev::blur, move |_| motion.held.set_value(Vec::new()));
}
