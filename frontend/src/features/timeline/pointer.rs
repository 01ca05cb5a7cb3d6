//! The mouse, the trackpad and fingers: click to select, drag out an area or pan, wheel or pinch to zoom.

use super::hover::{HIT_SLOP_PX, Hover, comment_at};
use super::labels::toggle_fold;
use super::state::{AXIS_HEIGHT, TimelineState};
use crate::browser;
use leptos::prelude::*;
use tracedock_shared::insight::Scope;
use tracedock_shared::layout::{Item, Row};
use tracedock_shared::tile::{SliceItem, Tile};
use tracedock_shared::timeline::LaneId;
use tracedock_shared::view::Panel;
use tracedock_shared::viewport::Viewport;
use tracedock_shared::{EventRef, TimeRange, Timestamp};
use web_sys::{PointerEvent, WheelEvent};

/// Less movement than this is a click.
const DRAG_THRESHOLD: f64 = 4.0;
const SNAP_PX: f64 = 6.0;
const WHEEL_DOUBLING_PX: f64 = 200.0;
/// A trackpad's pinch arrives as a wheel with Ctrl held, in far smaller steps.
const PINCH_DOUBLING_PX: f64 = 50.0;
const MIDDLE_BUTTON: i16 = 1;

#[derive(Clone, Copy)]
enum Gesture {
    Pan {
        viewport: Viewport,
        scroll: f64,
    },
    /// The edge that stays, and its place in the layout unless it is on the axis.
    Area {
        anchor: Timestamp,
        position: Option<f64>,
    },
    /// Each finger's id and place, when the second came down.
    Pinch {
        viewport: Viewport,
        fingers: [(i32, f64); 2],
        now: [f64; 2],
    },
}

#[derive(Clone, Copy)]
struct Drag {
    pointer: i32,
    from: (f64, f64),
    last_x: f64,
    gesture: Gesture,
    has_moved: bool,
}

#[derive(Clone, Copy)]
pub struct Pointer {
    timeline: TimelineState,
    drag: StoredValue<Option<Drag>>,
    pub hovered: RwSignal<Option<Hover>>,
}

fn position(event: &web_sys::MouseEvent) -> (f64, f64) {
    (event.offset_x().into(), event.offset_y().into())
}

impl Pointer {
    pub fn new(timeline: TimelineState) -> Self {
        Self { timeline, drag: StoredValue::new(None), hovered: RwSignal::new(None) }
    }

    pub fn down(self, event: &PointerEvent) {
        let timeline = self.timeline;
        let (x, y) = position(event);
        let is_touch = event.pointer_type() == "touch";
        let viewport = timeline.viewport();
        let gesture = match self.drag.get_value() {
            _ if event.button() > MIDDLE_BUTTON => return,
            Some(first) if is_touch => Gesture::Pinch {
                viewport,
                fingers: [(first.pointer, first.last_x), (event.pointer_id(), x)],
                now: [first.last_x, x],
            },
            _ if y < AXIS_HEIGHT && event.button() != MIDDLE_BUTTON && !event.shift_key() => {
                // Near an edge of the area, the drag moves that edge.
                let is_near = |ts| (viewport.px_from_ts(ts) - x).abs() <= SNAP_PX;
                let area = timeline
                    .viewer
                    .view
                    .with(|view| view.area.range)
                    .filter(|area| is_near(area.start) || is_near(area.end));
                let anchor = area.map(|area| if is_near(area.end) { area.start } else { area.end });
                Gesture::Area { anchor: anchor.unwrap_or_else(|| self.snapped(event)), position: None }
            }
            _ if is_touch
                || event.button() == MIDDLE_BUTTON
                || event.shift_key() != timeline.drag_pans.get() =>
            {
                Gesture::Pan { viewport, scroll: timeline.scroll.get() }
            }
            _ => Gesture::Area { anchor: self.snapped(event), position: Some(timeline.position_at(y)) },
        };
        browser::capture_pointer(event);
        let has_moved = matches!(gesture, Gesture::Pinch { .. });
        self.drag.set_value(Some(Drag {
            pointer: event.pointer_id(),
            from: (x, y),
            last_x: x,
            gesture,
            has_moved,
        }));
    }

    pub fn moved(self, event: &PointerEvent) {
        let timeline = self.timeline;
        let (x, y) = position(event);
        timeline.pointer_x.set_value(Some(x));
        let Some(mut drag) = self.drag.get_value() else {
            return self.hovered.set(Some(Hover {
                x,
                y,
                in_window: (event.client_x().into(), event.client_y().into()),
            }));
        };
        let right = x - drag.from.0;
        let down = y - drag.from.1;
        if !drag.has_moved && right.hypot(down) < DRAG_THRESHOLD {
            return;
        }
        self.hovered.set(None);
        match &mut drag.gesture {
            Gesture::Pan { viewport, scroll } => {
                timeline.move_to(|_| viewport.panned(-right));
                timeline.scroll_to(*scroll - down);
            }
            Gesture::Area { anchor, position } => {
                let edge = self.snapped(event);
                let here = timeline.position_at(y.max(AXIS_HEIGHT));
                let tracks =
                    position.map(|from| timeline.layout.read().keys_in(from.min(here)..from.max(here)));
                let range = TimeRange { start: edge.min(*anchor), end: edge.max(*anchor) };
                timeline.dragged.set(Some(Scope { range: Some(range), tracks: tracks.unwrap_or_default() }));
            }
            Gesture::Pinch { viewport, fingers, now } => {
                now[usize::from(fingers[1].0 == event.pointer_id())] = x;
                timeline.move_to(|_| viewport.pinched(fingers.map(|(_, x)| x), *now));
            }
        }
        self.drag.set_value(Some(Drag { has_moved: true, last_x: x, ..drag }));
    }

    pub fn up(self, event: &PointerEvent) {
        let timeline = self.timeline;
        let drag = self.drag.try_update_value(Option::take).flatten();
        if let Some(area) = timeline.dragged.try_update(Option::take).flatten() {
            timeline.update_in_place(|view| view.selection = None);
            timeline.viewer.set_area(area);
        } else if drag.is_some_and(|drag| !drag.has_moved) {
            self.click(position(event));
        }
    }

    pub fn leave(self) {
        self.timeline.pointer_x.set_value(None);
        self.hovered.set(None);
    }

    pub fn cancel(self) {
        self.drag.set_value(None);
        self.timeline.dragged.set(None);
    }

    /// The plain wheel scrolls, as in Perfetto. It zooms over the axis, and where there is nothing to scroll.
    pub fn wheel(self, event: &WheelEvent) {
        let px_per_unit = if event.delta_mode() == WheelEvent::DOM_DELTA_PIXEL { 1.0 } else { 30.0 };
        let (x, y) = position(event);
        let right = event.delta_x() * px_per_unit;
        let down = event.delta_y() * px_per_unit;
        let can_scroll = self.timeline.layout.read().height > self.timeline.visible();
        let is_pinch = event.ctrl_key() && down.abs() < 40.0;
        if right.abs() > down.abs() || event.shift_key() {
            self.timeline.move_to(|viewport| viewport.panned(if right == 0.0 { down } else { right }));
        } else if event.ctrl_key() || event.meta_key() || y < AXIS_HEIGHT || !can_scroll {
            self.timeline.move_to(|viewport| {
                viewport
                    .zoomed((down / if is_pinch { PINCH_DOUBLING_PX } else { WHEEL_DOUBLING_PX }).exp2(), x)
            });
        } else {
            return self.hovered.set(None);
        }
        event.prevent_default();
    }

    fn click(self, (x, y): (f64, f64)) {
        let timeline = self.timeline;
        let viewport = self.timeline.viewport();
        match timeline.lane_at(y).filter(|hit| !matches!(hit.row.item, Item::Rank { .. })) {
            Some(hit) => {
                let at = EventRef { track: hit.row.key, lane: hit.lane as u32, ts: viewport.ts_from_px(x) };
                timeline.pick(at, (HIT_SLOP_PX * viewport.ns_per_px()).ceil() as i64);
            }
            None if y >= AXIS_HEIGHT => {
                let at = timeline.position_at(y);
                let row = timeline.layout.read().rows_in(at..at).first().cloned();
                if let Some(row) = &row {
                    toggle_fold(timeline, row);
                }
            }
            None if comment_at(timeline, x).is_some() => {
                timeline.viewer.view.update(|view| view.open(Panel::Comments))
            }
            None => {}
        }
    }

    /// The nearest edge of a slice in the lane under the pointer or, from the axis, in any lane in view.
    fn snapped(self, event: &PointerEvent) -> Timestamp {
        let timeline = self.timeline;
        let (x, y) = position(event);
        let layout = self.timeline.layout.read();
        let viewport = timeline.viewport();
        let lanes: Vec<(Row, LaneId)> = match timeline.lane_at(y) {
            _ if event.alt_key() => Vec::new(),
            Some(hit) => vec![(hit.row, hit.track.lanes[hit.lane])],
            None => {
                let rows = layout.rows_shown(timeline.scroll.get(), timeline.visible());
                let tracks = rows.filter_map(|(row, _)| Some((row, layout.track(row)?)));
                tracks.flat_map(|(row, track)| track.lanes.iter().map(|lane| (row.clone(), *lane))).collect()
            }
        };
        let at = viewport.offset_from_px(x);
        let slop = (SNAP_PX * viewport.ns_per_px()) as i64;
        let mut edges = Vec::new();
        for (row, lane) in &lanes {
            for (_, loaded) in
                [at - slop, at + slop].into_iter().filter_map(|at| timeline.tile_at(row, *lane, at.max(0)))
            {
                let Tile::Slices(items) = &loaded.tile else { continue };
                let exact = items.iter().filter(|item| matches!(item, SliceItem::One { .. }));
                edges.extend(exact.flat_map(|item| [item.start(), item.end(loaded.level)]));
            }
        }
        let nearest =
            edges.into_iter().filter(|edge| (edge - at).abs() <= slop).min_by_key(|edge| (edge - at).abs());
        nearest.map_or(viewport.ts_from_px(x), |edge| Timestamp(timeline.viewer.bounds.start.0 + edge))
    }
}
