//! The mouse and the trackpad: drag to pan, wheel or pinch to zoom, click to select, rest for a tooltip.

use super::Stage;
use super::layout::{AXIS_HEIGHT, LANE_HEIGHT, TRACK_PADDING};
use leptos::{prelude::Track as _, prelude::*, task::spawn_local};
use tracedock_shared::text::shortened;
use tracedock_shared::tile::{SliceItem, Tile};
use tracedock_shared::timeline::Track;
use tracedock_shared::view::{EventRef, Panel};
use tracedock_shared::viewport::Viewport;
use tracedock_shared::{Timestamp, units};
use web_sys::{Element, PointerEvent, WheelEvent};

/// Less movement than this is a click.
const DRAG_THRESHOLD: f64 = 4.0;
/// How far beside a thin slice a click still hits it.
const REACH_PX: f64 = 4.0;
const WHEEL_DOUBLING_PX: f64 = 200.0;
/// A pinch arrives as a wheel with Ctrl held, in far smaller steps.
const PINCH_DOUBLING_PX: f64 = 50.0;

#[derive(Clone, Copy)]
struct Drag {
    from: (f64, f64),
    viewport: Viewport,
    scroll: f64,
    has_moved: bool,
}

#[derive(Clone, Copy)]
pub struct Pointer {
    stage: Stage,
    /// Where the keyboard zooms towards.
    pub x: StoredValue<Option<f64>>,
    drag: StoredValue<Option<Drag>>,
    /// On the canvas, and in the window.
    resting: RwSignal<Option<[(f64, f64); 2]>>,
    /// Counts clicks, so that the answer to an earlier one is ignored.
    clicks: StoredValue<u32>,
    is_picking: RwSignal<bool>,
}

fn position(event: &web_sys::MouseEvent) -> (f64, f64) {
    (event.offset_x().into(), event.offset_y().into())
}

impl Pointer {
    pub fn new(stage: Stage) -> Self {
        let (x, drag, clicks) = Default::default();
        let pointer =
            Self { stage, x, drag, clicks, resting: RwSignal::new(None), is_picking: RwSignal::new(false) };
        stage.viewer.wait_for(pointer.is_picking);
        pointer
    }

    pub fn down(self, event: &PointerEvent) {
        if event.button() == 0 {
            let _ = event_target::<Element>(event).set_pointer_capture(event.pointer_id());
            let (viewport, scroll) = untrack(|| (self.stage.viewport(), self.stage.scroll.get()));
            self.drag.set_value(Some(Drag { from: position(event), viewport, scroll, has_moved: false }));
        }
    }

    pub fn moved(self, event: &PointerEvent) {
        let (x, y) = position(event);
        self.x.set_value(Some(x));
        let Some(drag) = self.drag.get_value() else {
            return self.resting.set(Some([(x, y), (event.client_x().into(), event.client_y().into())]));
        };
        let (right, down) = (x - drag.from.0, y - drag.from.1);
        if drag.has_moved || right.hypot(down) >= DRAG_THRESHOLD {
            self.drag.set_value(Some(Drag { has_moved: true, ..drag }));
            self.resting.set(None);
            self.stage.move_to(|_| drag.viewport.panned(-right));
            self.stage.scroll_to(drag.scroll - down);
        }
    }

    pub fn up(self, event: &PointerEvent) {
        if self.drag.try_update_value(Option::take).flatten().is_some_and(|drag| !drag.has_moved) {
            untrack(|| self.select(position(event)));
        }
    }

    pub fn leave(self) {
        self.x.set_value(None);
        self.drag.set_value(None);
        self.resting.set(None);
    }

    /// The plain wheel scrolls, as in Perfetto. It zooms over the axis, and where there is nothing to scroll.
    pub fn wheel(self, event: &WheelEvent) {
        let px_per_unit = if event.delta_mode() == WheelEvent::DOM_DELTA_PIXEL { 1.0 } else { 30.0 };
        let ((x, y), right, down) =
            (position(event), event.delta_x() * px_per_unit, event.delta_y() * px_per_unit);
        let can_scroll = self.stage.layout.with_untracked(|layout| layout.height)
            > self.stage.size.get_untracked().1 - AXIS_HEIGHT;
        let is_pinch = event.ctrl_key() && down.abs() < 40.0;
        if right.abs() > down.abs() || event.shift_key() {
            self.stage.move_to(|viewport| viewport.panned(if right == 0.0 { down } else { right }));
        } else if event.ctrl_key() || event.meta_key() || y < AXIS_HEIGHT || !can_scroll {
            self.stage.move_to(|viewport| {
                viewport
                    .zoomed((down / if is_pinch { PINCH_DOUBLING_PX } else { WHEEL_DOUBLING_PX }).exp2(), x)
            });
        } else {
            return self.resting.set(None);
        }
        event.prevent_default();
    }

    /// The track and the lane at a height on the canvas.
    fn lane_at(self, y: f64) -> Option<(Track, usize)> {
        let (layout, y) = (
            self.stage.layout.read(),
            Some(y - AXIS_HEIGHT).filter(|y| *y >= 0.0)? + self.stage.scroll.get(),
        );
        let row = layout.rows_in(y..y).first()?;
        let track = layout.track(row)?;
        Some((
            track.clone(),
            (((y - row.top - TRACK_PADDING) / LANE_HEIGHT) as usize).min(track.lanes.len().checked_sub(1)?),
        ))
    }

    /// The server finds the event, since a crowded pixel's tile does not say which it holds.
    fn select(self, (x, y): (f64, f64)) {
        let (stage, viewport, click) = (self.stage, self.stage.viewport(), self.clicks.get_value() + 1);
        let Some((track, lane)) = self.lane_at(y) else { return };
        let at = EventRef {
            track: track.key,
            lane: lane as u32,
            ts: Timestamp(stage.viewer.bounds.start.0.saturating_add(viewport.offset_from_px(x))),
        };
        self.clicks.set_value(click);
        self.is_picking.set(true);
        spawn_local(async move {
            let found = stage.viewer.event_near(&at, (REACH_PX * viewport.ns_per_px()).ceil() as i64).await;
            if self.clicks.try_get_value() != Some(click) {
                return;
            }
            stage.viewer.notice.set(found.as_ref().err().map(|problem| problem.detail.clone()));
            if let Ok(event) = found {
                stage.update_in_place(|view| {
                    view.panel = if event.is_some() { Panel::Selection } else { view.panel };
                    view.selection = event.map(|event| event.at);
                });
            }
            self.is_picking.set(false);
        });
    }

    /// What is under the pointer, and how long or how much it is.
    fn describe(self, (x, y): (f64, f64)) -> Option<(String, String)> {
        let (viewport, (track, lane)) = (self.stage.viewport(), self.lane_at(y)?);
        let (at, reach) = (viewport.offset_from_px(x), (REACH_PX * viewport.ns_per_px()) as i64);
        let (_, loaded) = self
            .stage
            .tiles
            .pieces(track.lanes[lane], viewport.level(), at..at.saturating_add(1), &mut Vec::new())
            .pop()?;
        match (&loaded.tile, &track.counter) {
            (Tile::Counter(items), Some(counter)) => {
                let item = if counter.looks_backwards {
                    items.iter().find(|item| item.at >= at)
                } else {
                    items.iter().rfind(|item| item.at <= at)
                }?;
                Some((track.name.clone(), units::quantity(item.held, counter.unit.as_deref())))
            }
            (Tile::Slices(items), _) => {
                let distance =
                    |item: &&SliceItem| (item.start() - at).max(at - item.end(loaded.level)).max(0);
                Some(match items.iter().filter(|item| distance(item) <= reach).min_by_key(distance)? {
                    SliceItem::Many { count, .. } => {
                        (units::counted(*count, "slice"), "zoom in to tell them apart".to_owned())
                    }
                    SliceItem::One { name, dur, unended, .. } => {
                        let length = if *unended {
                            "never ended".to_owned()
                        } else if *dur == 0 {
                            "instant".to_owned()
                        } else {
                            units::duration(*dur as f64)
                        };
                        (shortened(&loaded.names[*name as usize].0, 240).into_owned(), length)
                    }
                })
            }
            _ => None,
        }
    }

    pub fn tooltip(self) -> Option<AnyView> {
        let [on_canvas, (x, y)] = self.resting.get()?;
        self.stage.tiles.arrived.track();
        let (name, amount) = self.describe(on_canvas)?;
        let is_at_right = on_canvas.0 > self.stage.size.get().0 / 2.0;
        let tooltip = view! {
            <div class="tooltip" class:flipped=is_at_right role="tooltip" style:left=format!("{x}px") style:top=format!("{y}px")>
                <strong>{amount}</strong>" "{name}
            </div>
        };
        Some(tooltip.into_any())
    }
}
