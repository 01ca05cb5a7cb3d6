//! What is under the pointer: a tooltip, and each counter's value at that time. None of it is on the canvas,
//! so that the canvas stays the same for everyone.

use super::state::{AXIS_HEIGHT, TimelineState};
use leptos::{prelude::Track as _, prelude::*};
use tracedock_shared::api::Comment;
use tracedock_shared::layout::Row;
use tracedock_shared::text::shortened;
use tracedock_shared::tile::{SliceItem, Tile};
use tracedock_shared::timeline::Track;
use tracedock_shared::units;

/// How far beside a thin slice the pointer still hits it.
pub const HIT_SLOP_PX: f64 = 4.0;
const FLAG_PX: f64 = 14.0;
const MAX_TEXT: usize = 240;

#[derive(Clone, Copy)]
pub struct Hover {
    pub x: f64,
    pub y: f64,
    pub in_window: (f64, f64),
}

pub fn comment_at(timeline: TimelineState, x: f64) -> Option<Comment> {
    let is_hit = |comment: &&Comment| {
        comment
            .place
            .ts
            .is_some_and(|ts| (-HIT_SLOP_PX..FLAG_PX).contains(&(x - timeline.viewport().px_from_ts(ts))))
    };
    timeline.viewer.comments.with(|comments| comments.iter().rfind(is_hit).cloned())?
}

fn counter_value(timeline: TimelineState, row: &Row, track: &Track, at: i64) -> Option<String> {
    let counter = track.counter.as_ref()?;
    let (_, loaded) = timeline.tile_at(row, *track.lanes.first()?, at)?;
    let Tile::Counter(items) = &loaded.tile else { return None };
    let quantity = |value| units::quantity(value, counter.unit.as_deref());
    let crowded = items.iter().find(|item| item.count > 1 && item.at >> loaded.level == at >> loaded.level);
    Some(match crowded.filter(|item| item.min < item.max) {
        Some(item) => format!("{} to {}", quantity(item.min), quantity(item.max)),
        None if counter.looks_backwards => {
            quantity(crowded.or(items.iter().find(|item| item.at >= at))?.held)
        }
        None => quantity(items.iter().rfind(|item| item.at <= at)?.held),
    })
}

/// The duration or value of what is under the pointer, and its name.
fn describe(timeline: TimelineState, Hover { x, y, .. }: Hover) -> Option<(String, String)> {
    let viewport = timeline.viewport();
    if y < AXIS_HEIGHT {
        let comment =
            comment_at(timeline, x).map(|comment| (comment.author.unwrap_or_default(), comment.text));
        return comment.or_else(|| {
            Some((timeline.viewer.time_text(viewport.ts_from_px(x).0), "· drag to measure".to_owned()))
        });
    }
    let hit = timeline.lane_at(y)?;
    let at = viewport.offset_from_px(x);
    let slop = (HIT_SLOP_PX * viewport.ns_per_px()) as i64;
    let (_, loaded) = timeline.tile_at(&hit.row, hit.track.lanes[hit.lane], at)?;
    let Tile::Slices(items) = &loaded.tile else {
        return Some((counter_value(timeline, &hit.row, &hit.track, at)?, hit.track.name));
    };
    let distance = |item: &&SliceItem| (item.start() - at).max(at - item.end(loaded.level)).max(0);
    Some(match items.iter().filter(|item| distance(item) <= slop).min_by_key(distance)? {
        SliceItem::Many { count, .. } => (
            units::counted(*count, if hit.track.shows_gaps { "gap" } else { "slice" }),
            "zoom in to tell them apart".to_owned(),
        ),
        SliceItem::One { name, dur, unended, .. } => {
            let length = match dur {
                _ if *unended => "never ended".to_owned(),
                0 => "instant".to_owned(),
                _ => units::duration(*dur as f64),
            };
            (length, loaded.names[*name as usize].0.to_string())
        }
    })
}

pub fn hover(timeline: TimelineState, hovered: Hover) -> AnyView {
    timeline.tiles.arrived.track();
    let layout = timeline.layout.read();
    let at = timeline.viewport().offset_from_px(hovered.x);
    let (left, top) = hovered.in_window;
    let is_at_right = hovered.x > timeline.size.get().0 / 2.0;
    let fixed = layout.fixed_height(timeline.visible());
    let px = |value: f64| format!("{value}px");
    let readings = layout.rows_shown(timeline.scroll.get(), timeline.visible()).filter_map(|(row, y)| {
        let is_clear =
            (y >= fixed || row.is_pinned) && !(y..y + row.height).contains(&(hovered.y - AXIS_HEIGHT));
        if !is_clear {
            return None;
        }
        let value = counter_value(timeline, row, layout.track(row)?, at)?;
        Some(view! { <span class="reading" style:top=px(AXIS_HEIGHT + y + row.height / 2.0)>{value}</span> })
    });
    let tooltip = describe(timeline, hovered).map(|(amount, name)| {
        view! {
            <div class="tooltip" class:flipped=is_at_right role="tooltip" style:left=px(left) style:top=px(top)>
                <strong>{amount}</strong>" "{shortened(&name, MAX_TEXT).into_owned()}
            </div>
        }
    });
    view! { <div class="cursor-line" class:flipped=is_at_right style:left=px(left)>{readings.collect_view()}</div>{tooltip} }.into_any()
}
