//! The whole capture in a strip: how busy the GPUs and the host were, and which part is in view.

use super::paint::Painter;
use super::state::TimelineState;
use crate::api::{self, TileRequest};
use crate::browser;
use crate::widgets::Remote;
use crate::widgets::theme::Theme;
use leptos::{html, prelude::*};
use tracedock_shared::tile::{Tile, TileKey};
use tracedock_shared::viewport::{Viewport, level_for};
use tracedock_shared::{TimeRange, units};
use web_sys::PointerEvent;

const HEIGHT: f64 = 26.0;
/// The same at any width, so that the browser's cache has it.
const BUCKETS: f64 = 250.0;
const GRIP_PX: f64 = 4.0;

#[derive(Clone, Copy)]
enum Drag {
    /// How far the pointer is from the left edge of the part in view.
    Move(f64),
    /// Where the edge is that stays.
    Span(f64),
}

fn draw(
    timeline: TimelineState,
    canvas: &web_sys::HtmlCanvasElement,
    theme: &Theme,
    tiles: &[(TileKey, Tile)],
) -> Option<()> {
    let viewer = timeline.viewer;
    let width = timeline.size.get().0;
    let painter = Painter::new(canvas, theme, Viewport::new(None, viewer.bounds, width), HEIGHT)?;
    painter.set_fill(theme.background, 1.0);
    painter.rect(0.0, 0.0, width + 1.0, HEIGHT);
    let has_items = |(_, tile): &&(TileKey, Tile)| matches!(tile, Tile::Counter(items) if !items.is_empty());
    let lanes = viewer.outline().activity.into_iter().zip([theme.series[2], theme.counter]);
    let lanes: Vec<_> =
        lanes.filter(|(lane, _)| tiles.iter().filter(has_items).any(|(key, _)| key.lane == *lane)).collect();
    let height = (HEIGHT - 4.0) / lanes.len() as f64;
    for (place, (lane, color)) in lanes.into_iter().enumerate() {
        painter.set_fill(color, 0.75);
        for (key, tile) in tiles.iter().filter(|(key, _)| key.lane == lane) {
            painter.activity(tile, key.level, &key.span(), 2.0 + place as f64 * height, height - 1.0);
        }
    }
    let (left, shown) = painter.extent(timeline.viewport().range());
    painter.set_fill(theme.background, 0.62);
    painter.rect(-1.0, 0.0, left + 1.0, HEIGHT);
    painter.rect(left + shown, 0.0, width, HEIGHT);
    if let Some((_, matches)) = timeline.matches.get().flatten() {
        let part_width = width / matches.parts.len() as f64;
        painter.set_fill(theme.found, 1.0);
        for (part, _) in matches.parts.iter().enumerate().filter(|(_, has_match)| **has_match) {
            painter.rect(part as f64 * part_width, HEIGHT - 7.0, 2.0, 7.0);
        }
    }
    if let Some((left, width)) = viewer.view.with(|view| view.area.range).map(|area| painter.extent(area)) {
        painter.set_fill(theme.accent, 0.25);
        painter.rect(left, 0.0, width, HEIGHT);
    }
    painter.set_fill(theme.faint_text, 1.0);
    painter.frame((left + 1.0, (shown - 2.0).max(1.0)), 0.5, HEIGHT - 1.0, 1.0);
    Some(())
}

#[component]
pub fn Minimap(timeline: TimelineState) -> impl IntoView {
    let viewer = timeline.viewer;
    let canvas = NodeRef::<html::Canvas>::new();
    let theme = Theme::current();
    let drag = StoredValue::new(None);
    let tiles = Remote::new(move || {
        let length = viewer.bounds.duration_ns();
        let source = viewer.tile_source(None);
        let level = level_for(length as f64 / BUCKETS);
        let request = TileRequest {
            level,
            indexes: TileKey::indexes(level, 0, length),
            lanes: viewer.outline().activity.into(),
        };
        async move { Ok(api::tiles(&source, &request, None).await?.tiles) }
    });
    viewer.track_loading(tiles.is_loading);
    // The timeline's own message and retry stand for this request too.
    Effect::new(move || {
        if timeline.tiles.failure.get().is_none() && untrack(|| tiles.error().is_some()) {
            tiles.reload();
        }
    });
    browser::effect(move || {
        let canvas = canvas.get()?;
        tiles
            .with(|tiles| draw(timeline, &canvas, &theme.get(), tiles))
            .or_else(|| Some(draw(timeline, &canvas, &theme.get(), &[])))
    });
    let whole = move || Viewport::new(None, viewer.bounds, timeline.size.get().0);
    let centre_at = move |x: f64| {
        timeline.move_to(|viewport| {
            viewport.panned(viewport.px_from_ts(whole().ts_from_px(x)) - viewport.width / 2.0)
        })
    };
    let down = move |event: PointerEvent| {
        let x = f64::from(event.offset_x());
        let shown = timeline.viewport().range();
        let [left, right] = [shown.start, shown.end].map(|ts| whole().px_from_ts(ts));
        browser::capture_pointer(&event);
        let kind = match right - left > 4.0 * GRIP_PX {
            true if (x - left).abs() < GRIP_PX => Drag::Span(right),
            true if (x - right).abs() < GRIP_PX => Drag::Span(left),
            _ if shown != viewer.bounds && (left - GRIP_PX..right + GRIP_PX).contains(&x) => {
                Drag::Move(x - left)
            }
            _ => Drag::Span(x),
        };
        drag.set_value(Some((kind, false)));
    };
    let moved = move |event: PointerEvent| {
        let (x, Some((kind, _))) = (f64::from(event.offset_x()), drag.get_value()) else { return };
        match kind {
            Drag::Move(grip) => timeline
                .move_to(|viewport| viewport.panned(viewport.px_from_ts(whole().ts_from_px(x - grip)))),
            Drag::Span(from) if (x - from).abs() < GRIP_PX => return,
            Drag::Span(from) => {
                let span = TimeRange {
                    start: whole().ts_from_px(from.min(x)),
                    end: whole().ts_from_px(from.max(x)),
                };
                timeline.move_to(|viewport| if span.duration_ns() > 0 { span } else { viewport.range() });
            }
        }
        drag.set_value(Some((kind, true)));
    };
    let up = move |event: PointerEvent| {
        if let Some(Some((_, false))) = drag.try_update_value(Option::take) {
            centre_at(event.offset_x().into());
        }
    };
    let hidden = viewer.memo(|view| view.tracks.hidden.len());
    view! {
        <div class="minimap">
            <span class="beside-names note">
                {move || match hidden.get() {
                    0 => format!("{} in all", units::duration(viewer.bounds.duration_ns() as f64)).into_any(),
                    count => view! { <button on:click=move |_| timeline.update_in_place(|view| view.tracks.hidden.clear())>{format!("Show {count} hidden")}</button> }.into_any(),
                }}
            </span>
            <canvas
                node_ref=canvas
                role="img"
                aria-label="Minimap"
                title="The whole capture: GPU work in green, the rest in blue. Drag to choose what is in view"
                style:width=move || format!("{}px", timeline.size.get().0)
                style:height=format!("{HEIGHT}px")
                on:pointerdown=down
                on:pointermove=moved
                on:pointerup=up
                on:pointercancel=move |_| drag.set_value(None)
            />
        </div>
    }
}
